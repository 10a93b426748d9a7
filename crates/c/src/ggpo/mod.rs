//! The drop-in for GGPO: the calls of `include/ggponet.h`.

mod abi;
mod client;
mod extras;
mod gate;
mod keys;
mod log;
mod meeting;
mod options;
mod peer;
mod playback;
mod players;
mod remote;
mod schedule;
mod session;
mod spectator;
mod stats;
mod sync_test;
mod world;

use std::ffi::{c_char, c_int, c_void};
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;
use std::{env, process, ptr, slice, thread};

use self::abi::{Callbacks, Code, Handle, MAX_PLAYERS, NetworkStats, Outcome, Player};
use self::client::Client;
use self::gate::Gate;
use self::peer::Peer;
use self::players::FIRST_PLAYER;
use self::session::{Backend, Kind, Newcomer, Order, Session};
use self::spectator::Spectator;
use self::sync_test::SyncTest;
use crate::error::{Failure, catch};
use crate::raw::{self, Out};

const ANY: usize = c_int::MAX as usize;

#[inline]
fn within(name: &str, value: c_int, range: RangeInclusive<usize>) -> Outcome<usize> {
    let refuse =
        || Failure::argument(name, format!("it is {value}, and must be from {} to {}", range.start(), range.end()));
    Ok(usize::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(refuse)?)
}

/// Like GGPO it takes only numbers, so that no call waits for a name to be looked up.
fn address(ip: &[u8], port: u16) -> Outcome<SocketAddr> {
    let text = String::from_utf8_lossy(ip);
    let refuse = |_| Failure::argument("ip_address", format!("{text:?} is not an IPv4 address such as 192.0.2.1"));
    Ok((text.trim().parse::<Ipv4Addr>().map_err(refuse)?, port).into())
}

/// What every kind of session is started with.
struct Opening {
    out: *mut *mut Session,
    callbacks: *const Callbacks,
    game: *const c_char,
    players: c_int,
    input_size: c_int,
}

impl Opening {
    unsafe fn open<B: Backend + 'static>(self, kind: Kind, make: impl FnOnce(Rc<Client>) -> Outcome<B>) -> Code {
        let opened = catch(|| {
            unsafe { Out::new("session", self.out) }?.put(ptr::null_mut());
            let calls = *unsafe { self.callbacks.as_ref() }.ok_or_else(|| raw::null("cb"))?;
            calls.on_event.ok_or_else(|| raw::null("on_event"))?;
            let players = within("num_players", self.players, 1..=MAX_PLAYERS)?;
            let client =
                Rc::new(Client::new(calls, players, within("input_size", self.input_size, 1..=keys::MAX_INPUT)?));
            let backend = Box::new(make(Rc::clone(&client))?);
            if env::var("ggpo.log").is_ok_and(|value| !["", "0"].contains(&value.trim())) {
                client.log.open(&format!("log-{}.log", process::id()), true);
            }
            unsafe { self.out.write(Box::into_raw(Box::new(Session::new(client, kind, backend)))) };
            calls.begin_game.into_iter().for_each(|begin| _ = unsafe { begin(self.game) });
            Ok(())
        });
        opened.map_err(Code::from).flatten().err().unwrap_or(Code::Ok)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_start_session(
    out: *mut *mut Session,
    callbacks: *const Callbacks,
    game: *const c_char,
    players: c_int,
    input_size: c_int,
    port: u16,
) -> Code {
    let make = |client: Rc<Client>| client.require_saves().and_then(|()| Ok(Peer::new(client, Gate::bind(port)?)));
    unsafe { Opening { out, callbacks, game, players, input_size }.open(Kind::Peers, make) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_start_synctest(
    out: *mut *mut Session,
    callbacks: *const Callbacks,
    game: *const c_char,
    players: c_int,
    input_size: c_int,
    frames: c_int,
) -> Code {
    let make = |client: Rc<Client>| {
        client.require_saves()?;
        Ok(SyncTest::new(client, within("frames", frames, 0..=ANY)?))
    };
    unsafe { Opening { out, callbacks, game, players, input_size }.open(Kind::Other, make) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_start_spectating(
    out: *mut *mut Session,
    callbacks: *const Callbacks,
    game: *const c_char,
    players: c_int,
    input_size: c_int,
    port: u16,
    host_ip: *const c_char,
    host_port: u16,
) -> Code {
    let make = |client| {
        let host = address(unsafe { raw::text("host_ip", host_ip) }?.as_bytes(), host_port)?;
        Ok(Spectator::new(client, Gate::bind(port)?, host)?)
    };
    unsafe { Opening { out, callbacks, game, players, input_size }.open(Kind::Other, make) }
}

/// Reads only the fields that its kind has.
unsafe fn newcomer(player: *const Player) -> Outcome<Newcomer> {
    if player.is_null() {
        return Err(raw::null("player").into());
    }
    let remote = || {
        let ip = unsafe { &raw const (*player).ip }.cast::<u8>();
        let bytes = (0..size_of::<[c_char; 32]>()).map(|at| unsafe { ip.add(at).read() });
        address(&Vec::from_iter(bytes.take_while(|&byte| byte != 0)), unsafe { (*player).port })
    };
    match unsafe { (*player).kind } {
        abi::LOCAL => Ok(Newcomer::Local(unsafe { (*player).number })),
        abi::REMOTE => Ok(Newcomer::Remote(unsafe { (*player).number }, remote())),
        abi::SPECTATOR => Ok(Newcomer::Spectator(remote())),
        other => Err(Failure::argument("type", format!("{other} is no `GGPOPlayerType`")).into()),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_add_player(session: *mut Session, player: *const Player, handle: *mut Handle) -> Code {
    let add = |session: &Session| {
        let newcomer = unsafe { newcomer(player) }?;
        // GGPO gives a spectator no handle here, so there need be no place for one.
        if handle.is_null() && !matches!(newcomer, Newcomer::Spectator(_)) {
            return Err(raw::null("handle").into());
        }
        let given = session.call(Err(Code::InRollback), |backend| backend.add_player(newcomer))?;
        unsafe { Out::new("handle", handle) }.into_iter().for_each(|out| out.put(given));
        Ok(())
    };
    unsafe { Session::enter(session, add) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_close_session(session: *mut Session) -> Code {
    let close = |session: &Session| {
        session.client.closed.set(true);
        Ok(())
    };
    unsafe { Session::enter(session, close) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_idle(session: *mut Session, timeout: c_int) -> Code {
    let idle = |session: &Session| {
        // Loops spin on this call until the next frame is due, and count on GGPO's sleep here.
        if session.call_and_tell(Ok(false), |backend| backend.idle())? && timeout > 0 {
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    };
    unsafe { Session::enter(session, idle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_add_local_input(
    session: *mut Session,
    player: Handle,
    values: *const c_void,
    size: c_int,
) -> Code {
    let add = |session: &Session| {
        let expected = session.client.input_size;
        let input = unsafe { raw::items("values", values.cast(), within("size", size, expected..=expected)?, ANY) }?;
        let busy = if session.kind == Kind::Peers { Err(Code::InRollback) } else { Ok(()) };
        session.call(busy, |backend| backend.add_local_input(player, input))
    };
    unsafe { Session::enter(session, add) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_synchronize_input(
    session: *mut Session,
    values: *mut c_void,
    size: c_int,
    disconnect_flags: *mut c_int,
) -> Code {
    let synchronize = |session: &Session| {
        let client = &session.client;
        let size = within("size", size, client.players * client.input_size..=ANY)?;
        if values.is_null() {
            return Err(raw::null("values").into());
        } else if !client.in_rollback.get() {
            session.call(Err(Code::InRollback), |backend| backend.synchronize())?;
        }
        let gone = client.read_row(unsafe { slice::from_raw_parts_mut(values.cast(), size) });
        if !disconnect_flags.is_null() {
            unsafe { disconnect_flags.write(gone) };
        }
        Ok(())
    };
    unsafe { Session::enter(session, synchronize) }
}

/// Inside a rollback it has nothing to do: the frame is over when the callback returns.
#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_advance_frame(session: *mut Session) -> Code {
    unsafe { Session::enter(session, |session| session.call_and_tell(Ok(()), |backend| backend.advance())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_get_network_stats(session: *mut Session, player: Handle, stats: *mut NetworkStats) -> Code {
    let get = |session: &Session| {
        let out = unsafe { Out::new("stats", stats) }?;
        let player = if session.kind == Kind::Peers { session.client.player(player, FIRST_PLAYER)? } else { 0 };
        session.call(Ok(()), |backend| {
            backend.measure();
            Ok(())
        })?;
        out.put(session.client.stats.get()[player]);
        Ok(())
    };
    unsafe { Session::enter(session, get) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_set_frame_delay(session: *mut Session, player: Handle, frames: c_int) -> Code {
    let frames = || within("frame_delay", frames, 0..=schedule::MAX_DELAY);
    unsafe { Session::enter(session, |session| session.order(Order::Delay(player, frames()?))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_disconnect_player(session: *mut Session, player: Handle) -> Code {
    unsafe { Session::enter(session, |session| session.order(Order::Disconnect(player))) }
}

fn milliseconds(timeout: c_int) -> Outcome<Duration> {
    within("timeout", timeout, 0..=ANY).map(|timeout| Duration::from_millis(timeout as u64))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_set_disconnect_timeout(session: *mut Session, timeout: c_int) -> Code {
    unsafe { Session::enter(session, |session| session.order(Order::Timeout(milliseconds(timeout)?))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_set_disconnect_notify_start(session: *mut Session, timeout: c_int) -> Code {
    unsafe { Session::enter(session, |session| session.order(Order::NotifyStart(milliseconds(timeout)?))) }
}

/// Some versions of GGPO's header have this and the next. A socket here starts Winsock itself.
#[unsafe(no_mangle)]
extern "C" fn ggpo_initialize_winsock() -> Code {
    Code::Ok
}

#[unsafe(no_mangle)]
extern "C" fn ggpo_deinitialize_winsock() -> Code {
    Code::Ok
}
