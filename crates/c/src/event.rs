//! What a match tells the game.

#![allow(non_camel_case_types, reason = "these are the names in C")]

use std::ffi::{CString, c_char};
use std::fmt::Display;

use tickback::replay::Replay;
use tickback::{EffectStatus, End, Event, Frame, PeerId, Reason, Refusal, Rejection, Seats};

use self::TbCause::*;
use self::TbEventKind::*;
use crate::error::TbResult;
use crate::handle::Opaque;
use crate::raw::{self, SizedOut, TbBytes};
use crate::start::{Live, TbMatch};
use crate::tick::Spark;

/// In place of a peer's id, where there is none.
pub const TB_NO_PEER: u32 = 0xffff_ffff;

/// What happened, and the fields of `TbEvent` that say more. Skip a kind that you do not know.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum TbEventKind {
    /// There is a state: the match or a rematch has started, or this peer has come in late. One that has come
    /// late, or back, has no seats until `TB_EVENT_JOINED`.
    TB_EVENT_STARTED = 1,
    /// An `effect` happened on `frame`, as far as this peer knows. Play it now.
    TB_EVENT_EFFECT_PREDICTED = 2,
    /// That `effect` happened on every peer.
    TB_EVENT_EFFECT_CONFIRMED = 3,
    /// That `effect` did not happen after all.
    TB_EVENT_EFFECT_CANCELLED = 4,
    /// A `peer` with `seats` is out of reach.
    TB_EVENT_INTERRUPTED = 5,
    /// It is within reach again.
    TB_EVENT_RESUMED = 6,
    /// A `peer` with `seats` is out of the match, for a `cause`.
    TB_EVENT_DROPPED = 7,
    /// The `seats` are empty from `frame` on.
    TB_EVENT_LEFT = 8,
    /// The `seats` are taken from `frame` on.
    TB_EVENT_JOINED = 9,
    /// Someone was not let in, for a `cause`. The match or its lobby goes on.
    TB_EVENT_REFUSED = 10,
    /// The referee replaced the input of `seats` from `frame` to `last_frame`.
    TB_EVENT_SUBSTITUTED = 11,
    /// The referee threw out something from `seats`, for a `cause`.
    TB_EVENT_REJECTED = 12,
    /// The state came apart from that of `peer` on a frame from `frame` to `last_frame`. `text` has the byte offsets.
    TB_EVENT_DESYNC = 13,
    /// The state was replaced at `frame`, by another peer's or a loaded one. Drop whatever was built from earlier states.
    TB_EVENT_STATE_REPLACED = 14,
    /// A recording has stopped, and `text` says why.
    TB_EVENT_RECORDING_FAILED = 15,
    /// The match has a confirmed result, and `seats` have won.
    TB_EVENT_FINISHED = 16,
    /// This peer's match has stopped for good, for a `cause`.
    TB_EVENT_ENDED = 17,
    /// This guest's starting state is not the host's, and `text` has the byte offsets. It is then refused.
    TB_EVENT_START_DIFFERS = 18,
    /// The players of `seats` would not take the state of `tb_match_load_state`.
    TB_EVENT_LOAD_REFUSED = 19,
}

/// Why a peer was refused or dropped, something was rejected, or a match ended. More may come.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum TbCause {
    TB_CAUSE_NONE = 0,
    /// Only the text says.
    TB_CAUSE_OTHER = 1,
    /// This peer left.
    TB_CAUSE_LEFT = 2,
    /// The other peer left.
    TB_CAUSE_GOODBYE = 3,
    TB_CAUSE_TIMED_OUT = 4,
    /// It was within reach, but stopped playing its frames.
    TB_CAUSE_STALLED = 5,
    /// It was kicked, now or earlier.
    TB_CAUSE_KICKED = 6,
    /// Another process came with its seat token.
    TB_CAUSE_REPLACED = 7,
    TB_CAUSE_DESYNC = 8,
    /// It broke the protocol, or kept sending what the game does not permit.
    TB_CAUSE_OFFENCE = 9,
    TB_CAUSE_PASSWORD = 10,
    /// The two sides have different games, versions or states.
    TB_CAUSE_INCOMPATIBLE = 11,
    TB_CAUSE_FULL = 12,
    /// An input that the game does not permit.
    TB_CAUSE_INPUT = 13,
    /// A command that the game does not permit.
    TB_CAUSE_COMMAND = 14,
    TB_CAUSE_FLOOD = 15,
    /// A peer needs the state, and that is too large to be sent.
    TB_CAUSE_STATE_TOO_LARGE = 16,
    /// Its game took too long to load.
    TB_CAUSE_LOADING = 17,
    /// The game could not save its state.
    TB_CAUSE_STATE = 18,
    /// No room has this code, or has it any longer.
    TB_CAUSE_NO_ROOM = 19,
    /// The room's match has started, and can only be watched.
    TB_CAUSE_STARTED = 20,
    /// The lobby has too much to do, in all or from this address.
    TB_CAUSE_BUSY = 21,
    /// One side is a party, and the other asked for a single match.
    TB_CAUSE_PARTY = 22,
}

impl TbCause {
    pub(crate) fn of_reason(reason: Reason) -> TbCause {
        match reason {
            Reason::Goodbye => TB_CAUSE_GOODBYE,
            Reason::TimedOut => TB_CAUSE_TIMED_OUT,
            Reason::Stalled => TB_CAUSE_STALLED,
            Reason::Loading => TB_CAUSE_LOADING,
            Reason::Kicked => TB_CAUSE_KICKED,
            Reason::Replaced => TB_CAUSE_REPLACED,
            Reason::Desync => TB_CAUSE_DESYNC,
            Reason::Offence(_) => TB_CAUSE_OFFENCE,
            _ => TB_CAUSE_OTHER,
        }
    }

    pub(crate) fn of_refusal(refusal: &Refusal) -> TbCause {
        match refusal {
            Refusal::Password => TB_CAUSE_PASSWORD,
            Refusal::Party => TB_CAUSE_PARTY,
            Refusal::Full => TB_CAUSE_FULL,
            Refusal::StateTooLarge { .. } => TB_CAUSE_STATE_TOO_LARGE,
            Refusal::Banned => TB_CAUSE_KICKED,
            Refusal::Offence(_) => TB_CAUSE_OFFENCE,
            Refusal::ProtocolVersion { .. }
            | Refusal::GameId { .. }
            | Refusal::GameVersion { .. }
            | Refusal::InputSize { .. }
            | Refusal::Backend
            | Refusal::StartingState
            | Refusal::InvalidState => TB_CAUSE_INCOMPATIBLE,
            _ => TB_CAUSE_OTHER,
        }
    }

    fn of_rejection(rejection: Rejection) -> TbCause {
        match rejection {
            Rejection::Input => TB_CAUSE_INPUT,
            Rejection::Command => TB_CAUSE_COMMAND,
            Rejection::Flood => TB_CAUSE_FLOOD,
            _ => TB_CAUSE_OTHER,
        }
    }

    pub(crate) fn of_end(end: &End) -> TbCause {
        match end {
            End::Refused(refusal) => TbCause::of_refusal(refusal),
            End::Abandoned(reason) | End::Removed(reason) => TbCause::of_reason(*reason),
            End::TimedOut => TB_CAUSE_TIMED_OUT,
            End::Left => TB_CAUSE_LEFT,
            End::Desync => TB_CAUSE_DESYNC,
            End::State(_) => TB_CAUSE_STATE,
            _ => TB_CAUSE_OTHER,
        }
    }
}

/// Something that happened. What it points to lasts until the next call of `tb_match_next_event`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbEvent {
    pub size: usize,
    pub kind: TbEventKind,
    pub cause: TbCause,
    pub peer: u32,
    pub seats: u16,
    pub frame: u64,
    pub last_frame: u64,
    /// What the step gave `tb_tick_emit`, aligned to 8.
    pub effect: TbBytes,
    /// How many equal effects that step emitted before it. With the frame and the bytes, it names the effect.
    pub occurrence: u32,
    /// The cause or the report in English, or "". It may quote another peer: escape it before showing it.
    pub text: *const c_char,
}

impl TbEvent {
    fn new(kind: TbEventKind, seats: Seats) -> TbEvent {
        TbEvent {
            size: 0,
            kind,
            cause: TB_CAUSE_NONE,
            peer: TB_NO_PEER,
            seats: seats.to_bits(),
            frame: 0,
            last_frame: 0,
            effect: TbBytes::NONE,
            occurrence: 0,
            text: c"".as_ptr(),
        }
    }

    fn on(self, first: Frame, last: Frame) -> TbEvent {
        TbEvent { frame: first.0, last_frame: last.0, ..self }
    }

    fn of(self, peer: PeerId) -> TbEvent {
        TbEvent { peer: peer.0, ..self }
    }
}

/// What the last event points to, and the last desync's replay.
#[derive(Default)]
pub(crate) struct Inbox {
    spark: Option<Spark>,
    text: CString,
    pub desync: Option<Replay>,
}

impl Inbox {
    fn explain(&mut self, event: TbEvent, cause: TbCause, words: &dyn Display) -> TbEvent {
        self.text = raw::c_text(&words.to_string());
        TbEvent { cause, text: self.text.as_ptr(), ..event }
    }

    fn translate(&mut self, event: Event<Spark>) -> Option<TbEvent> {
        let (new, plain) = (TbEvent::new, |kind| TbEvent::new(kind, Seats::NONE));
        Some(match event {
            Event::Started => plain(TB_EVENT_STARTED),
            Event::Effect(it) => {
                let kind = match it.status {
                    EffectStatus::Predicted => TB_EVENT_EFFECT_PREDICTED,
                    EffectStatus::Confirmed => TB_EVENT_EFFECT_CONFIRMED,
                    EffectStatus::Cancelled => TB_EVENT_EFFECT_CANCELLED,
                };
                let effect = self.spark.insert(it.value).bytes();
                TbEvent { effect, occurrence: it.occurrence, ..plain(kind).on(it.frame, it.frame) }
            }
            Event::Interrupted(peer, seats) => new(TB_EVENT_INTERRUPTED, seats).of(peer),
            Event::Resumed(peer, seats) => new(TB_EVENT_RESUMED, seats).of(peer),
            Event::Dropped(peer, seats, why) => {
                self.explain(new(TB_EVENT_DROPPED, seats).of(peer), TbCause::of_reason(why), &why)
            }
            Event::Left(seats, frame) => new(TB_EVENT_LEFT, seats).on(frame, frame),
            Event::Joined(seats, frame) => new(TB_EVENT_JOINED, seats).on(frame, frame),
            Event::Refused(why) => self.explain(plain(TB_EVENT_REFUSED), TbCause::of_refusal(&why), &why),
            Event::Substituted(seat, frames) => new(TB_EVENT_SUBSTITUTED, seat.into()).on(frames.start, frames.end - 1),
            Event::Rejected(seats, why) => {
                self.explain(new(TB_EVENT_REJECTED, seats), TbCause::of_rejection(why), &why)
            }
            Event::Desync(report) => {
                self.desync.clone_from(&report.replay);
                let event = plain(TB_EVENT_DESYNC).on(*report.frames.start(), *report.frames.end());
                self.explain(report.peer.map_or(event, |peer| event.of(peer)), TB_CAUSE_DESYNC, &report)
            }
            Event::StateReplaced(frame) => plain(TB_EVENT_STATE_REPLACED).on(frame, frame),
            Event::RecordingFailed(why) => self.explain(plain(TB_EVENT_RECORDING_FAILED), TB_CAUSE_OTHER, &why),
            Event::Finished(winners) => new(TB_EVENT_FINISHED, winners),
            Event::Ended(end) => self.explain(plain(TB_EVENT_ENDED), TbCause::of_end(&end), &end),
            Event::StartDiffers(report) => self.explain(plain(TB_EVENT_START_DIFFERS), TB_CAUSE_INCOMPATIBLE, &report),
            Event::LoadRefused(seats) => new(TB_EVENT_LOAD_REFUSED, seats),
            _ => return None,
        })
    }
}

/// Takes the oldest event, or returns `TB_DONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_next_event(r#match: *mut TbMatch, event: *mut TbEvent) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |Live { owner, inbox, .. }| {
            let (out, net) = (SizedOut::new("event", event)?, owner.net()?);
            let event = std::iter::from_fn(|| net.next_event()).find_map(|event| inbox.translate(event));
            Ok(event.map(|event| out.put(event)).is_some())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `tests/api.c` runs under valgrind, which is too slow for a state of that size.
    #[test]
    fn a_state_that_is_too_large_has_a_cause_of_its_own() {
        let end = End::Refused(Refusal::StateTooLarge { bytes: u64::MAX });
        assert!(matches!(TbCause::of_end(&end), TB_CAUSE_STATE_TOO_LARGE));
    }
}
