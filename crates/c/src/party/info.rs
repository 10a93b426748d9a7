//! What a game can learn about its party.

#![allow(non_camel_case_types, reason = "these are the names in C")]

use std::ffi::c_char;
use std::ptr;

use tickback::party::{Outcome, Phase, Place};
use tickback::{Seat, Seats};

use super::event::Inbox;
use super::{TbParty, party_of};
use crate::config::nanos;
use crate::error::TbResult;
use crate::event::TbCause;
use crate::handle::Opaque;
use crate::raw::{Out, SizedOut, TbBytes, Texts};
use crate::start::TbMatch;
use crate::transport::TbAddress;

/// What the last struct of each kind points to.
#[derive(Default)]
pub(crate) struct Described {
    pub(super) settings: Vec<u8>,
    member: (Texts, Vec<u8>),
    outcome: Seating,
    pub(super) inbox: Inbox,
}

/// The part of its life that a party is in.
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum TbPartyPhase {
    /// Looking for the party.
    TB_PARTY_CONNECTING = 0,
    /// Before or between matches. The next starts when the seats are taken and their players ready.
    TB_PARTY_LOBBY = 1,
    /// A match is on.
    TB_PARTY_PLAYING = 2,
    /// Like the lobby, but the last match's players still have their seats, and none has declined a rematch.
    TB_PARTY_FINISHED = 3,
    /// This peer is out of the party for good.
    TB_PARTY_ENDED = 4,
}

/// Where a party stands.
#[repr(C)]
pub struct TbPartyStatus {
    pub size: usize,
    pub phase: TbPartyPhase,
    /// Why it ended, if it has.
    pub cause: TbCause,
    /// This peer's id as a member. A referee is none.
    pub id: u32,
    /// The UDP port that is bound, or 0.
    pub port: u16,
    /// Whether it has ended, and this peer has said all that it had to.
    pub over: bool,
    /// The match that this peer plays or watches, or null before the first. It stays after its end, to be drawn, and
    /// the same pointer then stands for the next. The party frees it.
    pub current: *mut TbMatch,
    /// When the next update has work, for a loop that can sleep.
    pub next_update: u64,
}

/// Says where the party stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_status(party: *mut TbParty, status: *mut TbPartyStatus) -> TbResult {
    unsafe {
        TbParty::with(party, |live| {
            let (port, it) = (live.owner.port(), party_of(&mut live.owner)?);
            let phase = it.phase();
            SizedOut::new("status", status)?.put(TbPartyStatus {
                size: 0,
                phase: match phase {
                    Phase::Lobby => TbPartyPhase::TB_PARTY_LOBBY,
                    Phase::Playing => TbPartyPhase::TB_PARTY_PLAYING,
                    Phase::Finished => TbPartyPhase::TB_PARTY_FINISHED,
                    Phase::Ended(_) => TbPartyPhase::TB_PARTY_ENDED,
                    _ => TbPartyPhase::TB_PARTY_CONNECTING,
                },
                cause: if let Phase::Ended(end) = &phase { TbCause::of_end(end) } else { TbCause::TB_CAUSE_NONE },
                id: it.id().0,
                port,
                over: it.is_over(),
                current: it.current().map_or(ptr::null_mut(), |_| &raw mut (*party).0),
                next_update: nanos(it.next_update().into()),
            });
            Ok(())
        })
    }
}

/// Where a member is.
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum TbPlace {
    /// It only watches.
    TB_PLACE_SPECTATOR = 0,
    /// It plays, and its `position` is its seat.
    TB_PLACE_SEAT = 1,
    /// It watches, and waits for a seat behind `position` others.
    TB_PLACE_QUEUE = 2,
}

/// One person in a party. What it points to lasts until the next call of `tb_party_member`.
#[repr(C)]
pub struct TbMember {
    pub size: usize,
    /// The same on every machine, and after a return with its token.
    pub id: u32,
    /// Its wins in this set.
    pub wins: u32,
    pub place: TbPlace,
    pub position: u32,
    /// What it typed: show it only as text. Two members can have the same.
    pub name: *const c_char,
    /// Empty while it is `secret`, as with blind picks.
    pub loadout: TbBytes,
    pub secret: bool,
    /// Whether it is ready for the next match. After a result, that is its request for a rematch.
    pub ready: bool,
    /// Whether it is out of reach. It is kept for a minute.
    pub away: bool,
    /// Whether it changes the settings, seats people and kicks.
    pub host: bool,
    /// Whether it is this peer.
    pub local: bool,
    /// Its round trip to the party's host or referee.
    pub ping: u64,
}

/// Describes the `index`th member in the order in which they came, or returns `TB_DONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_member(party: *mut TbParty, index: usize, member: *mut TbMember) -> TbResult {
    unsafe {
        TbParty::ask(party, |party, Described { member: (texts, loadout), .. }| {
            let out = SizedOut::new("member", member)?;
            let Some(it) = party.members().into_iter().nth(index) else { return Ok(false) };
            let (place, position) = match it.place {
                Place::Seat(seat) => (TbPlace::TB_PLACE_SEAT, seat.index()),
                Place::Queue(behind) => (TbPlace::TB_PLACE_QUEUE, behind),
                _ => (TbPlace::TB_PLACE_SPECTATOR, 0),
            };
            let secret = it.loadout.is_none();
            *loadout = it.loadout.unwrap_or_default();
            out.put(TbMember {
                size: 0,
                id: it.id.0,
                wins: it.wins,
                place,
                position: position as u32,
                name: texts.clear().keep(&it.name),
                loadout: TbBytes::of(loadout),
                secret,
                ready: it.ready,
                away: it.away,
                host: it.host,
                local: it.local,
                ping: nanos(it.ping),
            });
            Ok(true)
        })
    }
}

/// A match that was played to its result.
#[repr(C)]
pub struct TbOutcome {
    pub size: usize,
    /// How many the party had finished before it.
    pub number: u32,
    /// The length of the three arrays.
    pub seats: u32,
    /// For each seat that was `taken`: its member, that member's name, and its wins in the set with this match.
    pub members: *const u32,
    pub names: *const *const c_char,
    pub score: *const u32,
    pub taken: u16,
    /// The winners, as the game named them, and those of the set, if this match decided it.
    pub winners: u16,
    pub set_winners: u16,
    /// Its length, and the checksum of its last state.
    pub frames: u64,
    pub checksum: u64,
}

/// What a `TbOutcome` points to.
#[derive(Default)]
pub(super) struct Seating {
    members: Vec<u32>,
    names: Vec<*const c_char>,
    score: Vec<u32>,
    texts: Texts,
}

impl Seating {
    pub fn describe(&mut self, it: &Outcome) -> TbOutcome {
        let (seats, texts) = (it.members.len(), self.texts.clear());
        self.members = it.members.iter().map(|member| member.map_or(0, |member| member.0)).collect();
        // An outcome comes from another machine, and C takes the three to be of one length.
        self.names = (0..seats).map(|seat| texts.keep(it.names.get(seat).map_or("", String::as_str))).collect();
        self.score = (0..seats).map(|seat| it.score.get(seat).copied().unwrap_or(0)).collect();
        let taken = Seats::first(seats).iter().filter(|seat: &Seat| it.members[seat.index()].is_some());
        TbOutcome {
            size: size_of::<TbOutcome>(),
            number: it.number,
            seats: seats as u32,
            members: self.members.as_ptr(),
            names: self.names.as_ptr(),
            score: self.score.as_ptr(),
            taken: taken.collect::<Seats>().to_bits(),
            winners: it.winners.to_bits(),
            set_winners: it.set_winners.to_bits(),
            frames: it.frames.0,
            checksum: it.checksum.0,
        }
    }
}

/// Describes the `index`th of the party's last 100 results, oldest first, or returns `TB_DONE`. What it points to lasts
/// until the next such call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_outcome(party: *mut TbParty, index: usize, outcome: *mut TbOutcome) -> TbResult {
    unsafe {
        TbParty::ask(party, |party, kept| {
            let out = SizedOut::new("outcome", outcome)?;
            Ok(party.outcomes().get(index).map(|it| out.put(kept.outcome.describe(it))).is_some())
        })
    }
}

/// Gives the `index`th address that leads to the party, the host's or referee's first, or returns `TB_DONE`. The host
/// may have left by the time that a new process joins with this peer's token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_address(party: *mut TbParty, index: usize, address: *mut TbAddress) -> TbResult {
    unsafe {
        TbParty::ask(party, |party, _| {
            let out = Out::new("address", address)?;
            Ok(party.addresses().get(index).map(|it| out.put(*it)).is_some())
        })
    }
}
