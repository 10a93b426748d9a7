//! What a party tells the game.

#![allow(non_camel_case_types, reason = "these are the names in C")]

use std::ffi::c_char;
use std::fmt::Display;
use std::ptr;

use tickback::party::{Event, Member, MemberId};

use self::TbPartyEventKind::*;
use super::info::{Seating, TbOutcome};
use super::{CParty, TbParty};
use crate::error::TbResult;
use crate::event::TbCause;
use crate::raw::{SizedOut, Texts};

/// What happened, and the fields of `TbPartyEvent` that say more. Skip a kind that you do not know.
#[derive(Clone, Copy)]
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum TbPartyEventKind {
    /// A `member` with a `name` has come. A peer that has just come itself is told of everyone.
    TB_PARTY_EVENT_JOINED = 1,
    /// A `member` with a `name` has gone, for a `cause`.
    TB_PARTY_EVENT_LEFT = 2,
    /// Something of a `member` with a `name` has changed, other than its ping.
    TB_PARTY_EVENT_CHANGED = 3,
    /// A `member` with a `name` has become the host.
    TB_PARTY_EVENT_HOST_CHANGED = 4,
    /// The settings have changed, so nobody is ready.
    TB_PARTY_EVENT_SETTINGS_CHANGED = 5,
    /// A `member` with a `name` has said `text`. It may be this peer.
    TB_PARTY_EVENT_CHAT = 6,
    /// A `member` who played the last match asks for a rematch.
    TB_PARTY_EVENT_REMATCH_REQUESTED = 7,
    /// That `member` takes it back.
    TB_PARTY_EVENT_REMATCH_WITHDRAWN = 8,
    /// A `member` declines, and everyone is back in the lobby.
    TB_PARTY_EVENT_REMATCH_DECLINED = 9,
    /// `TbPartyStatus.current` is a new match, to play or to watch.
    TB_PARTY_EVENT_MATCH_OPENED = 10,
    /// A match has its `outcome`, and the seats have rotated.
    TB_PARTY_EVENT_MATCH_FINISHED = 11,
    /// A match was stopped, or broke off, or its players differ on the result. It does not count.
    TB_PARTY_EVENT_MATCH_ABANDONED = 12,
    /// The current match could not be recorded, and `text` says why.
    TB_PARTY_EVENT_RECORDING_FAILED = 13,
    /// Someone was not let in, for a `cause`.
    TB_PARTY_EVENT_REFUSED = 14,
    /// This peer is out of the party for good, for a `cause`.
    TB_PARTY_EVENT_ENDED = 15,
}

/// Something that happened in a party. What it points to lasts until the next event is taken.
#[repr(C)]
pub struct TbPartyEvent {
    pub size: usize,
    pub kind: TbPartyEventKind,
    pub cause: TbCause,
    pub member: u32,
    /// What other people typed, or the cause in English, or "". Show them only as text.
    pub name: *const c_char,
    pub text: *const c_char,
    /// Null for the other kinds.
    pub outcome: *const TbOutcome,
}

/// What the last event points to.
#[derive(Default)]
pub(super) struct Inbox {
    texts: Texts,
    seating: Seating,
    outcome: Option<TbOutcome>,
}

impl Inbox {
    /// Takes the party's oldest event that C has a name for.
    pub fn next(&mut self, party: &mut CParty) -> Option<TbPartyEvent> {
        std::iter::from_fn(|| party.next_event()).find_map(|event| self.translate(event))
    }

    fn about(&mut self, kind: TbPartyEventKind, member: &Member) -> TbPartyEvent {
        TbPartyEvent { name: self.texts.keep(&member.name), ..by(kind, member.id) }
    }

    fn explain(&mut self, event: TbPartyEvent, cause: TbCause, words: &dyn Display) -> TbPartyEvent {
        TbPartyEvent { cause, text: self.texts.keep(&words.to_string()), ..event }
    }

    fn translate(&mut self, event: Event) -> Option<TbPartyEvent> {
        self.texts.clear();
        Some(match event {
            Event::Joined(member) => self.about(TB_PARTY_EVENT_JOINED, &member),
            Event::Left(member, why) => {
                let event = self.about(TB_PARTY_EVENT_LEFT, &member);
                self.explain(event, TbCause::of_reason(why), &why)
            }
            Event::Changed(member) => self.about(TB_PARTY_EVENT_CHANGED, &member),
            Event::HostChanged(member) => self.about(TB_PARTY_EVENT_HOST_CHANGED, &member),
            Event::SettingsChanged => plain(TB_PARTY_EVENT_SETTINGS_CHANGED),
            Event::Chat { from, name, text, .. } => {
                let (name, text) = (self.texts.keep(&name), self.texts.keep(&text));
                TbPartyEvent { name, text, ..by(TB_PARTY_EVENT_CHAT, from) }
            }
            Event::RematchRequested(member) => by(TB_PARTY_EVENT_REMATCH_REQUESTED, member),
            Event::RematchWithdrawn(member) => by(TB_PARTY_EVENT_REMATCH_WITHDRAWN, member),
            Event::RematchDeclined(member) => by(TB_PARTY_EVENT_REMATCH_DECLINED, member),
            Event::MatchOpened => plain(TB_PARTY_EVENT_MATCH_OPENED),
            Event::MatchFinished(outcome) => {
                let outcome = self.outcome.insert(self.seating.describe(&outcome));
                TbPartyEvent { outcome, ..plain(TB_PARTY_EVENT_MATCH_FINISHED) }
            }
            Event::MatchAbandoned => plain(TB_PARTY_EVENT_MATCH_ABANDONED),
            Event::RecordingFailed(why) => {
                self.explain(plain(TB_PARTY_EVENT_RECORDING_FAILED), TbCause::TB_CAUSE_OTHER, &why)
            }
            Event::Refused(why) => self.explain(plain(TB_PARTY_EVENT_REFUSED), TbCause::of_refusal(&why), &why),
            Event::Ended(end) => self.explain(plain(TB_PARTY_EVENT_ENDED), TbCause::of_end(&end), &end),
            _ => return None,
        })
    }
}

fn by(kind: TbPartyEventKind, member: MemberId) -> TbPartyEvent {
    let (cause, none) = (TbCause::TB_CAUSE_NONE, c"".as_ptr());
    TbPartyEvent { size: 0, kind, cause, member: member.0, name: none, text: none, outcome: ptr::null() }
}

fn plain(kind: TbPartyEventKind) -> TbPartyEvent {
    by(kind, MemberId(0))
}

/// Takes the party's oldest event, or returns `TB_DONE`. A match's own come from `tb_match_next_event`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_next_event(party: *mut TbParty, event: *mut TbPartyEvent) -> TbResult {
    unsafe {
        TbParty::ask(party, |party, kept| {
            let out = SizedOut::new("event", event)?;
            Ok(kept.inbox.next(party).map(|event| out.put(event)).is_some())
        })
    }
}
