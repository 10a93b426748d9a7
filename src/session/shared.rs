//! What a session has whatever its role: links, the log, the clock, and news for the driver.

use std::collections::VecDeque;
use std::time::Duration;

use super::ballot::Ballot;
use super::message::{Application, Build, Claim, Farewell, Message, Parcel};
use super::pacing::Pacer;
use super::refereed::Ruling;
use super::{Charter, End, Reason, Refusal};
use crate::codec;
use crate::input::InputLog;
use crate::link::{Identity, Lane, Link, LinkId, Links, Place};
use crate::state::Checksum;
use crate::{Frame, PeerId, Seats, Time};

/// This peer's own choices.
pub(crate) struct Local {
    pub build: Build,
    /// One for each local seat. A spectator has none, and so has a referee.
    pub loadouts: Vec<Vec<u8>>,
    pub ready: bool,
    pub neutral: Vec<u8>,
    pub delay: u32,
    pub auto_delay: bool,
    /// Whether the game lets an automatic delay change now.
    pub delay_may_change: bool,
    pub playback_delay: Duration,
    pub timeout: Duration,
    pub stall_timeout: Duration,
    pub connect_timeout: Duration,
    /// The match that the seat token is for.
    pub token_match: Option<u64>,
    /// The peers' addresses in order of seats, if a platform's lobby gave them.
    pub listed: Vec<Place>,
}

/// What the driver must hear of.
pub(crate) enum Notice {
    /// The lobby is complete. Build the first state from this, and call `found`.
    Propose(Box<Charter>),
    /// The host has started. Build the first state, compare it, and call `accept_start`.
    Start(Box<Charter>, Checksum),
    /// Here are the round and state at a frame. Load them, and call `accept_welcome`.
    Welcome(Box<Charter>, Frame, Vec<u8>),
    Refused(Refusal),
    Interrupted(PeerId, Seats),
    Resumed(PeerId, Seats),
    Dropped(PeerId, Seats, Reason),
    /// The members do not agree on a state, or agree again after that.
    Ballot(Box<Ballot>),
    /// A follower's state at this frame is not the members'.
    Astray(Frame),
    Inquiry(PeerId, Vec<u8>),
}

/// What is known of the far end of a link. Roles act on this, so a message is never lost to a change of role.
pub(super) struct Contact {
    pub link: LinkId,
    pub identity: Identity,
    pub application: Option<Application>,
    pub claim: Option<Claim>,
    /// Whether its key has had seats in this match.
    pub known: bool,
    /// Hashes of the last application or claim, and the last lobby, start or directory, that it was sent.
    told: [u64; 2],
}

/// A match under way.
pub(crate) struct Play {
    pub charter: Charter,
    pub log: InputLog,
    pub pacer: Pacer,
    /// The frames that the timeline has confirmed. A state can be sent only from there.
    pub applied: Frame,
    /// Whether the timeline has a confirmed result.
    pub finished: bool,
    /// Whether this peer has yielded, so that nothing more of this log may be confirmed.
    pub abandoned: bool,
    /// The bytes of a recent saved state.
    pub state_size: usize,
    /// A referee's rulings that concern this peer, until the timeline has confirmed their frames.
    pub rulings: VecDeque<(Frame, Ruling)>,
}

impl Play {
    pub(super) fn new(charter: Charter, input_size: usize, frame: Frame, seated: Seats) -> Play {
        Play {
            log: InputLog::new(charter.setup.seats(), input_size, frame, seated),
            pacer: Pacer::new(frame, charter.setup.tick_rate),
            applied: frame,
            finished: false,
            abandoned: false,
            state_size: 0,
            rulings: VecDeque::new(),
            charter,
        }
    }

    /// The longest inquiry: two states that may have grown apart from this one, and what goes with them.
    pub(super) fn inquiry_limit(&self) -> usize {
        (8 * self.state_size + (1 << 20)).min(crate::limits::PARCEL)
    }
}

pub(super) struct Shared {
    pub local: Local,
    pub links: Links,
    pub contacts: Vec<Contact>,
    pub notices: VecDeque<Notice>,
    pub end: Option<End>,
    /// Set by whatever happens that a role's upkeep should see at once.
    pub stirred: bool,
    /// When this peer last woke from a pause in which the others may have dropped it.
    pub woke: Time,
    pub payload: Vec<u8>,
    #[cfg(any(test, fuzzing))]
    pub meddling: super::rogue::Meddling,
}

impl Shared {
    pub fn awake(&self) -> Time {
        self.links.now.awake
    }

    pub fn me(&self) -> Identity {
        self.links.credentials.identity
    }

    pub fn add_contact(&mut self, link: LinkId) {
        if let Some(identity) = self.links.get(link).map(|link| link.remote) {
            self.contacts.push(Contact { link, identity, application: None, claim: None, known: false, told: [0; 2] });
        }
    }

    pub fn contact(&mut self, link: LinkId) -> Option<&mut Contact> {
        self.contacts.iter_mut().find(|contact| contact.link == link)
    }

    /// Keeps a contact's application. It voids those of the key's former lives, whose links may not have died yet.
    pub fn file(&mut self, link: LinkId, application: Application) {
        let key = self.contact(link).map(|contact| contact.identity.key);
        for contact in self.contacts.iter_mut().filter(|contact| Some(contact.identity.key) == key) {
            contact.application = (contact.link == link).then(|| application.clone());
        }
    }

    /// How long a link has gone without an answer.
    pub fn silence(&self, link: &Link) -> Duration {
        self.awake().since(link.probe.answered)
    }

    fn encode(&mut self, message: &impl serde::Serialize) -> Vec<u8> {
        let bytes = codec::encode(message);
        #[cfg(any(test, fuzzing))]
        let bytes = self.meddling.apply(bytes);
        bytes
    }

    pub fn post(&mut self, link: LinkId, message: &Message) {
        let bytes = self.encode(message);
        if let Some(link) = self.links.get_mut(link) {
            link.post(Lane::Control, &bytes);
        }
    }

    /// Posts a message that describes a state of affairs, unless it is what the contact was last told.
    pub fn tell(&mut self, link: LinkId, message: &Message) {
        let topic = usize::from(matches!(message, Message::Lobby(_) | Message::Start(_) | Message::Directory(_)));
        let hash = xxhash_rust::xxh3::xxh3_64(&codec::encode(message));
        if self.contact(link).is_some_and(|contact| std::mem::replace(&mut contact.told[topic], hash) != hash) {
            self.post(link, message);
        }
    }

    pub fn post_parcel(&mut self, link: LinkId, parcel: &Parcel, packed: &[u8]) {
        let head = self.encode(parcel);
        if let Some(link) = self.links.get_mut(link) {
            link.post(Lane::Bulk, &[&head, packed].concat());
        }
    }

    pub fn close(&mut self, link: LinkId, farewell: &Farewell) {
        self.links.close(link, codec::encode(farewell));
        self.contacts.retain(|contact| contact.link != link);
        self.stirred = true;
    }

    pub fn refuse(&mut self, link: LinkId, refusal: Refusal) {
        self.close(link, &Farewell::Refused(refusal.clone()));
        self.notices.push_back(Notice::Refused(refusal));
    }

    /// Closes every link. The next ones are those of a new life.
    pub fn start_over(&mut self, farewell: &Farewell) {
        self.links.start_over(&codec::encode(farewell));
        self.contacts.clear();
        self.stirred = true;
    }

    pub fn finish(&mut self, end: End) {
        if self.end.is_none() {
            self.start_over(&match &end {
                End::Refused(refusal) => Farewell::Refused(refusal.clone()),
                End::Desync => Farewell::Leaving(Reason::Desync),
                End::Removed(reason) => Farewell::Leaving(*reason),
                _ => Farewell::Leaving(Reason::Goodbye),
            });
            self.end = Some(end);
        }
    }

    /// Drops the links that are silent or have never said what they want, except those that `needed` keeps.
    pub fn prune(&mut self, needed: impl Fn(&Contact) -> bool) {
        /// Beyond this, the newest links go, to leave room for members that dial again.
        const CROWD: usize = 56;
        let mut at = 0;
        while let Some(contact) = self.contacts.get(at) {
            let idle = |link: &Link| {
                let aimless =
                    contact.application.is_none() && self.awake().since(link.opened.awake) > self.local.timeout;
                aimless || (at >= CROWD && !contact.known) || self.silence(link) > self.local.timeout
            };
            if !needed(contact) && self.links.get(contact.link).is_none_or(idle) {
                self.close(contact.link, &Farewell::Dropped(Reason::TimedOut));
            } else {
                at += 1;
            }
        }
    }
}
