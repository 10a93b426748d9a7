//! What a game can ask of its party.

use std::ffi::{c_char, c_void};
use std::io;

use tickback::party::MemberId;
use tickback::replay::Recorder;
use tickback::{Seat, limits};

use super::{CParty, TbParty};
use crate::error::{Failure, TbResult};
use crate::raw::{self, TbBytes};
use crate::replay::recorder;

/// In place of a seat: the member only watches.
pub const TB_NO_SEAT: u8 = 0xff;

/// Names the new file for the match that will have this `TbOutcome.number`. The path is read before the call into the
/// party goes on.
pub type TbPathFn = Option<unsafe extern "C" fn(user: *mut c_void, number: u32) -> *const c_char>;

/// Makes a call on the party that cannot fail.
unsafe fn tell(this: *mut TbParty, order: impl FnOnce(&mut CParty)) -> TbResult {
    unsafe {
        TbParty::act(this, |party| {
            order(party);
            Ok(())
        })
    }
}

/// Says that this peer is ready for the next match, or takes that back. A start and a change of settings clear it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_set_ready(party: *mut TbParty, ready: bool) -> TbResult {
    unsafe { TbParty::act(party, |party| Ok(party.set_ready(ready)?)) }
}

/// Sets this peer's loadout for its next match, of up to 256 bytes. A change takes its ready back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_set_loadout(party: *mut TbParty, data: *const c_void, length: usize) -> TbResult {
    let loadout = TbBytes { data, length };
    unsafe { TbParty::act(party, |party| Ok(party.set_loadout(loadout.get("data", limits::LOADOUT)?)?)) }
}

/// Joins the back of the queue, or gives up this peer's seat or place in it. A player keeps its seat to the end of a match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_set_playing(party: *mut TbParty, playing: bool) -> TbResult {
    unsafe { tell(party, |party| party.set_playing(playing)) }
}

/// Asks for a rematch in `TB_PARTY_FINISHED`, or withdraws that. It starts once all its players have asked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_request_rematch(party: *mut TbParty, wanted: bool) -> TbResult {
    unsafe { TbParty::act(party, |party| Ok(party.request_rematch(wanted)?)) }
}

/// Turns a rematch down, which takes everyone back to the lobby.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_decline_rematch(party: *mut TbParty) -> TbResult {
    unsafe { TbParty::act(party, |party| Ok(party.decline_rematch()?)) }
}

/// Says one line of up to 256 bytes to all members, at any time. A member may say one a second, and five at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_say(party: *mut TbParty, line: *const c_char) -> TbResult {
    unsafe { TbParty::act(party, |party| Ok(party.say(raw::text("line", line)?)?)) }
}

/// Gives a member a seat between matches, or `TB_NO_SEAT`. Whoever had that seat gets the member's own, or else the
/// front of the queue. Only the host or referee can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_seat(party: *mut TbParty, member: u32, seat: u8) -> TbResult {
    let seat = (seat != TB_NO_SEAT).then_some(Seat(seat));
    unsafe { TbParty::act(party, |party| Ok(party.seat(MemberId(member), seat)?)) }
}

/// Removes another member, and bans its token. Only the host or referee can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_kick(party: *mut TbParty, member: u32) -> TbResult {
    unsafe { TbParty::act(party, |party| Ok(party.kick(MemberId(member))?)) }
}

/// Abandons the match that is on, and takes everyone back to the lobby. Only the host or referee can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_stop_match(party: *mut TbParty) -> TbResult {
    unsafe { TbParty::act(party, |party| Ok(party.stop_match()?)) }
}

/// A callback with its first argument.
struct Namer(unsafe extern "C" fn(*mut c_void, u32) -> *const c_char, *mut c_void);

// It runs only within a call on its handle, which one thread uses at a time.
unsafe impl Send for Namer {}
unsafe impl Sync for Namer {}

impl Namer {
    fn open(&self, number: u32) -> io::Result<Recorder> {
        unsafe { recorder(self.0(self.1, number)) }.map_err(|failure| io::Error::other(failure.1))
    }
}

/// Records each match that opens from now on, with its players' names. One that is abandoned leaves its number to the
/// next, which needs another path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_record(party: *mut TbParty, path: TbPathFn, user: *mut c_void) -> TbResult {
    unsafe {
        TbParty::act(party, |party| {
            let namer = Namer(path.ok_or_else(|| raw::null("path"))?, user);
            party.record(move |number| namer.open(number));
            Ok(())
        })
    }
}

/// Writes what lets a new process come back as this member, as `TbConfig.token`. Keep it secret, and keep the party's
/// addresses with it. There is one once this peer is in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_seat_token(party: *mut TbParty, buffer: *mut c_char, capacity: usize) -> TbResult {
    unsafe {
        TbParty::ask(party, |party, _| {
            let token = party.seat_token().ok_or_else(|| Failure::not_now("this peer has no seat token now"))?;
            raw::put_text(&token.to_string(), buffer, capacity)
        })
    }
}

/// Says goodbye, to the match too. Keep updating until `TbPartyStatus.over`, so that it gets through a bad link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_leave(party: *mut TbParty) -> TbResult {
    unsafe { tell(party, CParty::leave) }
}
