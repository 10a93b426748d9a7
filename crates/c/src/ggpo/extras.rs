//! The calls of `include/tickback_ggpo.h`, which GGPO lacks.

use std::ffi::{c_char, c_int};

use super::Opening;
use super::abi::{Callbacks, Code, Outcome};
use super::client::OnDesync;
use super::options::Options;
use super::playback::Playback;
use super::session::{Kind, Session};
use crate::replay::recorder;
use crate::{raw, room};

unsafe fn choose(session: *mut Session, change: impl FnOnce(&Session, &mut Options) -> Outcome) -> Code {
    unsafe { Session::enter(session, |it| it.call(Err(Code::InRollback), |backend| change(it, backend.options()?))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tb_ggpo_set_password(session: *mut Session, password: *const c_char) -> Code {
    unsafe {
        choose(session, |_, options| Ok(raw::text("password", password).map(|it| options.password = Some(it.into()))?))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tb_ggpo_compare_checksums(session: *mut Session, on_desync: Option<OnDesync>) -> Code {
    let compare = |session: &Session, options: &mut Options| {
        session.client.require_saves()?;
        options.on_desync = Some(on_desync.ok_or_else(|| raw::null("on_desync"))?);
        Ok(())
    };
    unsafe { choose(session, compare) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tb_ggpo_save_every_frame(session: *mut Session) -> Code {
    let set = |_: &Session, options: &mut Options| {
        options.saves_every_frame = true;
        Ok(())
    };
    unsafe { choose(session, set) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tb_ggpo_record(session: *mut Session, path: *const c_char) -> Code {
    unsafe { choose(session, |_, options| Ok(recorder(path).map(|it| options.recorder = Some(it))?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tb_ggpo_start_replay(
    out: *mut *mut Session,
    callbacks: *const Callbacks,
    game: *const c_char,
    players: c_int,
    input_size: c_int,
    path: *const c_char,
) -> Code {
    let make = |client| Ok(Playback::open(client, unsafe { raw::text("path", path) }?)?);
    unsafe { Opening { out, callbacks, game, players, input_size }.open(Kind::Other, make) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tb_ggpo_use_room(session: *mut Session, lobby: *const c_char, code: *const c_char) -> Code {
    let enter = |session: &Session, options: &mut Options| {
        if session.kind != Kind::Peers {
            return Err(Code::Unsupported.because("a room has no spectators"));
        } else if !room::tb_has_webrtc() {
            return Err(room::no_webrtc().into());
        }
        let (lobby, code) = unsafe { (raw::text("lobby", lobby)?, raw::optional_text("code", code)?) };
        options.room = Some((raw::c_text(lobby), code.map(raw::c_text)));
        Ok(())
    };
    unsafe { choose(session, enter) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tb_ggpo_room_code(session: *mut Session, buffer: *mut c_char, capacity: usize) -> Code {
    let put = |code: &str| Ok(unsafe { raw::put_text(code, buffer, capacity) }?);
    unsafe { Session::enter(session, |it| it.call(Err(Code::InRollback), |backend| put(backend.room_code()?))) }
}
