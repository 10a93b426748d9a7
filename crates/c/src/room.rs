//! A lobby's rooms, which lead to matches over WebRTC.

#![allow(non_camel_case_types, reason = "these are the names in C")]

use std::ffi::c_char;

use crate::config::{self, TbConfig};
use crate::error::{Failure, Fallible, TbResult};
use crate::event::TbCause;
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque, opaque};
use crate::party::TbParty;
use crate::raw::{self, SizedOut, Texts};
use crate::start::TbMatch;
use crate::transport::Wire;
use crate::webrtc::Room;

/// Any room that waits for the same game, version, mode and number of seats.
pub const TB_WISH_MATCHMAKING: u32 = 0;
/// A new room, for those who are given its code.
pub const TB_WISH_PRIVATE: u32 = 1;
/// A new room, listed under `name`.
pub const TB_WISH_PUBLIC: u32 = 2;
/// The room with `code`, to play. With a `TbConfig.token` its match may be running.
pub const TB_WISH_JOIN: u32 = 3;
/// The room with `code`, to spectate.
pub const TB_WISH_WATCH: u32 = 4;

/// A new room holds one match and its rematches.
pub const TB_GATHERING_MATCH: u32 = 0;
/// It holds a party, with this peer as its first host.
pub const TB_GATHERING_PARTY: u32 = 1;
/// It holds a party, with this peer as its referee.
pub const TB_GATHERING_REFEREED_PARTY: u32 = 2;

/// What to ask of which lobby. Zero it, and set `size`, `lobby` and what differs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbRequest {
    pub size: usize,
    /// The lobby's URL, which starts with http://, https://, ws:// or wss://. A room's link will do.
    pub lobby: *const c_char,
    /// One of `TB_WISH_`.
    pub wish: u32,
    /// A room's code or its link, as it was typed or pasted.
    pub code: *const c_char,
    pub name: *const c_char,
    /// Matchmaking pairs only equal modes.
    pub mode: *const c_char,
    /// The room that `TbConfig.token` is from. If its match is still on, this peer returns there whatever its wish.
    pub former_code: *const c_char,
    /// Up to 8 servers to use in place of those that the lobby names, such as "stun:example.org:3478".
    pub ice_urls: *const *const c_char,
    pub ice_count: usize,
    /// For the TURN servers among them.
    pub ice_username: *const c_char,
    pub ice_password: *const c_char,
    /// One of `TB_GATHERING_`.
    pub gathering: u32,
}

/// What a room waits for.
#[derive(Clone, Copy, PartialEq)]
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum TbRoomPhase {
    /// The lobby. If an attempt has failed, `text` says why, and the next follows by itself.
    TB_ROOM_CONNECTING = 0,
    /// Players.
    TB_ROOM_WAITING = 1,
    /// Nothing: call `tb_room_start`, or `tb_room_start_party` if it holds a `party`.
    TB_ROOM_READY = 2,
    /// There will be no match, for a `cause`.
    TB_ROOM_FAILED = 3,
}

/// Where a room stands. Its texts are never null, and last until the next poll.
#[repr(C)]
pub struct TbRoomStatus {
    pub size: usize,
    pub phase: TbRoomPhase,
    pub cause: TbCause,
    /// While it waits for players: the seats that are taken, and all of them.
    pub taken: u32,
    pub seats: u32,
    /// The code and the link to share, or "" until this peer is in. Keep the code with the seat token.
    pub code: *const c_char,
    pub link: *const c_char,
    /// What has gone wrong, in English, or "".
    pub text: *const c_char,
    /// Whether it holds a party, once this peer is in.
    pub party: bool,
}

/// How a match from a room is connected.
#[repr(C)]
pub struct TbPaths {
    pub size: usize,
    /// False while the lobby is out of reach. Play goes on without it, but nobody can enter.
    pub lobby: bool,
    /// The peers that are reached directly, and through a TURN server.
    pub direct: u32,
    pub relayed: u32,
}

/// A place in a lobby's room, until the match starts. Threads of the library's own do the waiting, and call no callback.
pub struct TbRoom(Handle<(Option<Room>, Texts)>);

opaque!(TbRoom, (Option<Room>, Texts), "room");

fn started() -> Failure {
    Failure::not_now("`tb_room_start` has used the room up")
}

/// Checks that the room can start a party, or else a match.
fn ready(room: &mut Option<Room>, party: bool) -> Fallible {
    let status = room.as_mut().ok_or_else(started)?.poll(&mut Texts::default());
    match (status.phase, status.party) {
        (TbRoomPhase::TB_ROOM_READY, held) if held == party => Ok(()),
        (TbRoomPhase::TB_ROOM_READY, true) => {
            Err(Failure::not_now("the room holds a party: call `tb_room_start_party`"))
        }
        (TbRoomPhase::TB_ROOM_READY, false) => Err(Failure::not_now("the room holds no party: call `tb_room_start`")),
        _ => Err(Failure::not_now("the room is not ready")),
    }
}

pub(crate) fn no_webrtc() -> Failure {
    Failure(TbResult::TB_ERROR_UNSUPPORTED, "this build of the library has no WebRTC".into())
}

/// Whether this build has rooms. Without them, opening one gives `TB_ERROR_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub extern "C" fn tb_has_webrtc() -> bool {
    cfg!(feature = "webrtc")
}

/// Starts to look for a room. A new one has `config`'s seats, and starts when they are taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_room_open(
    game: *const TbGame,
    config: *const TbConfig,
    request: *const TbRequest,
    out: *mut *mut TbRoom,
) -> TbResult {
    unsafe {
        TbRoom::create(out, || {
            let room = Room::open(&CGame::read(game)?, &config::read(config)?, &raw::read("request", request)?)?;
            Ok(TbRoom(Handle::new((Some(room), Texts::default()))))
        })
    }
}

/// Says where the room stands. Call it once a display frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_room_poll(room: *mut TbRoom, status: *mut TbRoomStatus) -> TbResult {
    unsafe {
        TbRoom::with(room, |(room, texts)| {
            SizedOut::new("status", status)?.put(room.as_mut().ok_or_else(started)?.poll(texts.clear()));
            Ok(())
        })
    }
}

/// Starts the match of a room that is ready, which can then only be freed. The room's creator is the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_room_start(
    room: *mut TbRoom,
    game: *const TbGame,
    config: *const TbConfig,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe {
        TbMatch::create(out, || {
            TbRoom::borrow(room, |(room, _)| {
                let (game, config) = (CGame::read(game)?, config::read(config)?);
                ready(room, false)?;
                let local_seats = config.local_seats;
                TbMatch::new((game, config), local_seats, |game, config| {
                    room.take().ok_or_else(started)?.start(game, config, |wire| Wire::Room(Box::new(wire)))
                })
            })
        })
    }
}

/// Opens or joins the party of a room that is ready, which can then only be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_room_start_party(
    room: *mut TbRoom,
    game: *const TbGame,
    config: *const TbConfig,
    out: *mut *mut TbParty,
) -> TbResult {
    unsafe {
        TbParty::create(out, || {
            TbRoom::borrow(room, |(room, _)| {
                let parts = (CGame::read(game)?, config::read(config)?);
                ready(room, true)?;
                TbParty::new(parts, |game, config| {
                    room.take().ok_or_else(started)?.start_party(game, config, |wire| Wire::Room(Box::new(wire)))
                })
            })
        })
    }
}

/// Leaves the room, unless its match has started, and frees it. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_room_free(room: *mut TbRoom) -> TbResult {
    unsafe { TbRoom::free(room) }
}

/// Says how a match from a room is connected, or returns `TB_DONE` for any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_paths(r#match: *mut TbMatch, paths: *mut TbPaths) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let out = SizedOut::new("paths", paths)?;
            let paths = live.owner.on_wire(|wire| if let Wire::Room(wire) = wire { Some(wire.paths()) } else { None });
            Ok(paths.map(|paths| out.put(paths)).is_some())
        })
    }
}
