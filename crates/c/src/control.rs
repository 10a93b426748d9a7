//! What a game can ask of its match.

use std::ffi::{c_char, c_void};

use tickback::{PeerId, Seat, limits};

use crate::error::{Failure, TbResult};
use crate::handle::Opaque;
use crate::net::Net;
use crate::raw::{self, TbBytes};
use crate::replay::recorder;
use crate::start::TbMatch;

/// Makes a call on the match that cannot fail.
unsafe fn tell(this: *mut TbMatch, order: impl FnOnce(&mut dyn Net)) -> TbResult {
    unsafe {
        TbMatch::with(this, |live| {
            order(live.owner.net()?);
            Ok(())
        })
    }
}

/// Says whether this peer is ready to start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_set_ready(r#match: *mut TbMatch, ready: bool) -> TbResult {
    unsafe { tell(r#match, |net| net.set_ready(ready)) }
}

/// Sets the loadout of this peer's `index`th seat, for the start or for the next rematch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_set_loadout(
    r#match: *mut TbMatch,
    index: usize,
    data: *const c_void,
    length: usize,
) -> TbResult {
    let loadout = TbBytes { data, length };
    unsafe {
        TbMatch::with(r#match, |live| {
            Ok(live.owner.net()?.set_loadout(index, loadout.get("data", limits::LOADOUT)?)?)
        })
    }
}

/// Changes this peer's input delay, at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_set_delay(r#match: *mut TbMatch, frames: u32) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| Ok(live.owner.net()?.set_delay(frames)?)) }
}

/// Changes `TbConfig.run_ahead`. Lowering it holds the state still for the difference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_set_run_ahead(r#match: *mut TbMatch, frames: u32) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| Ok(live.owner.net()?.set_run_ahead(frames)?)) }
}

/// Has every peer go on from this saved state. Only the host or referee can. Play goes on while it is sent, and then all
/// get `TB_EVENT_STATE_REPLACED` on the same frame, or else `TB_EVENT_LOAD_REFUSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_load_state(r#match: *mut TbMatch, data: *const c_void, length: usize) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let state = TbBytes { data, length }.get("data", limits::STATE)?;
            Ok(live.drive(|net| net.load_state(state))??)
        })
    }
}

/// Says whether an automatic delay may change now, as it may at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_allow_delay_change(r#match: *mut TbMatch, allowed: bool) -> TbResult {
    unsafe { tell(r#match, |net| net.allow_delay_change(allowed)) }
}

/// Sends up to 256 bytes from a local seat. Every peer's step sees them on the same frame, in the order sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_send_command(
    r#match: *mut TbMatch,
    seat: u8,
    data: *const c_void,
    length: usize,
) -> TbResult {
    let command = TbBytes { data, length };
    unsafe {
        TbMatch::with(r#match, |live| {
            Ok(live.owner.net()?.send_command(Seat(seat), command.get("data", limits::COMMAND)?)?)
        })
    }
}

/// Asks to play again after a result. The rematch starts when every player still there has asked, and never
/// against no one. Call it again after `tb_match_set_loadout` to change a pick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_rematch(r#match: *mut TbMatch) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| Ok(live.owner.net()?.rematch()?)) }
}

/// Removes another peer from the lobby or the match, and bans its seat token. Only the host can, or its successor, or a referee.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_kick(r#match: *mut TbMatch, peer: u32) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| Ok(live.owner.net()?.kick(PeerId(peer))?)) }
}

/// Says goodbye, and so resigns a match that is being played. Keep updating until `TbStatus.over`, so that it gets through a bad link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_leave(r#match: *mut TbMatch) -> TbResult {
    unsafe { tell(r#match, |net| net.leave()) }
}

/// Writes the line of text that lets a new process take over this peer's seats, as `TbConfig.token`. Keep it secret.
/// A player has one from `TB_EVENT_STARTED` on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_seat_token(r#match: *mut TbMatch, buffer: *mut c_char, capacity: usize) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let token =
                live.owner.net()?.seat_token().ok_or_else(|| Failure::not_now("this peer has no seat token now"))?;
            raw::put_text(&token.to_string(), buffer, capacity)
        })
    }
}

/// Records the confirmed frames from now on to a new file. A thread of its own writes it, and calls no callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_record(r#match: *mut TbMatch, path: *const c_char) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            live.owner.net()?.record(recorder(path)?);
            Ok(())
        })
    }
}

/// Closes every recording, waits until it is written, and returns the first failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_stop_recording(r#match: *mut TbMatch) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| Ok(live.owner.net()?.stop_recording()?)) }
}

/// Writes the report of the last `TB_EVENT_DESYNC`, and the seconds that led to it, to a new replay file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_save_desync(r#match: *mut TbMatch, path: *const c_char) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let path = raw::text("path", path)?;
            let replay = live.inbox.desync.as_ref().ok_or_else(|| Failure::not_now("no desync has left a replay"))?;
            replay.save(path).map_err(|error| Failure::from(error).about(path))
        })
    }
}
