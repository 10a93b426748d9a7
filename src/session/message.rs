//! The reliable messages between two peers. They travel in postcard form, so the order here is part of the protocol.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::history::{Cut, History};
use super::{Backend, Charter, Reason, Refusal};
use crate::link::{Identity, Place, PublicKey};
use crate::state::Checksum;
use crate::{Frame, PeerId, Seats, limits};

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    Apply(Application),
    /// From the host, to each guest before the start.
    Lobby(Vec<Entry>),
    Start(Box<Start>),
    Claim(Claim),
    Status(Status),
    /// From a member, to one who applied.
    Directory(Vec<(Identity, Place)>),
    /// From one who was sent a state: it has loaded it and wants its seats.
    Ready {
        delay: u32,
    },
    Promote(Box<Promotion>),
    /// To a follower: the clock is stopped for these seats, for this long at most. None means that it runs.
    Waiting(Seats, Duration),
    Roster(Roster),
}

/// What must be equal on both sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Build {
    pub game: String,
    pub version: u32,
    pub input_size: u32,
    pub backend: Backend,
}

impl Build {
    pub(super) fn refuse(&self, guest: &Build) -> Option<Refusal> {
        if self.game != guest.game {
            Some(Refusal::GameId { host: self.game.clone(), guest: guest.game.clone() })
        } else if self.version != guest.version {
            Some(Refusal::GameVersion { host: self.version, guest: guest.version })
        } else if self.input_size != guest.input_size {
            Some(Refusal::InputSize { host: self.input_size, guest: guest.input_size })
        } else {
            (self.backend != guest.backend).then_some(Refusal::Backend)
        }
    }
}

/// A wish to play or watch. It is sent again whenever it changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Application {
    pub build: Build,
    /// One for each seat wanted. A spectator has none.
    pub loadouts: Vec<Vec<u8>>,
    pub ready: bool,
    /// The match that this peer has already been in. It will enter no other.
    pub resume: Option<u64>,
    /// The history of the side that this peer yielded to. A side that loses to it does not answer.
    pub standing: Option<History>,
}

impl Application {
    pub fn is_valid(&self) -> bool {
        self.build.game.len() <= limits::GAME_ID && loadouts_are_valid(&self.loadouts)
    }

    pub fn is_player(&self) -> bool {
        !self.loadouts.is_empty()
    }
}

pub(super) fn loadouts_are_valid(loadouts: &[Vec<u8>]) -> bool {
    loadouts.len() <= limits::SEATS && loadouts.iter().all(|loadout| loadout.len() <= limits::LOADOUT)
}

/// A peer in the lobby.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub identity: Identity,
    /// The host does not know its own.
    pub place: Option<Place>,
    pub seats: Seats,
    pub loadouts: Vec<Vec<u8>>,
    pub ready: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Start {
    pub charter: Charter,
    /// Of the state at frame 0.
    pub checksum: Checksum,
    pub founders: Vec<Member>,
}

impl Start {
    /// Whether the host is a referee, which is so if it has no seats.
    pub fn is_refereed(&self) -> bool {
        self.founders.first().is_some_and(|host| host.seats.is_empty())
    }
}

/// What a referee tells a client of its place, and of the others.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Roster {
    pub own: PeerId,
    /// The first frame of the receiver's stream.
    pub start: Frame,
    /// It is news once this many frames are confirmed, so that no one seems to leave before a result that they saw.
    pub after: Frame,
    pub players: Vec<Listing>,
}

impl Roster {
    /// Whether the ids rise from after the referee's, and each client has seats of its own.
    pub fn is_valid(&self, seats: usize) -> bool {
        let next = |(last, free): (PeerId, Seats), it: &Listing| {
            (it.id > last && !it.seats.is_empty() && (it.seats - free).is_empty()).then(|| (it.id, free - it.seats))
        };
        self.players.iter().try_fold((PeerId(0), Seats::first(seats)), next).is_some()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Listing {
    pub id: PeerId,
    pub seats: Seats,
    pub interrupted: bool,
    pub closed: Option<Reason>,
}

/// A peer that writes a stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Member {
    pub id: PeerId,
    pub identity: Identity,
    pub place: Option<Place>,
    pub seats: Seats,
    /// The first frame of its stream.
    pub start: Frame,
}

/// A member's greeting to any key that it knows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub match_id: u64,
    pub kinship: Kinship,
    pub history: History,
}

/// What the receiver of a claim is to its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kinship {
    Fellow,
    /// Not a member, but its key has had seats.
    Former,
    Stranger,
}

/// What a member says of itself. Any peer may pass it on, and the highest version counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Status {
    pub peer: PeerId,
    pub version: u64,
    /// The members to which it has a link that works both ways.
    pub links: Vec<PeerId>,
    /// The members that it has closed and not yet cut, and the end of what it holds of each one's stream.
    pub closed: Vec<(PeerId, Reason, Frame)>,
    /// Whether it has confirmed every frame before the lowest of those ends.
    pub reporting: bool,
    /// How many cuts it has made, and the last of them.
    pub era: u64,
    pub cut: Option<Cut>,
}

/// Turns a follower whose seating is confirmed everywhere into a member.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Promotion {
    /// Where the feed ends and the streams take over.
    pub frame: Frame,
    pub members: Vec<Standing>,
    pub next_id: PeerId,
    pub history: History,
    pub cut: Option<Cut>,
    pub banned: Vec<PublicKey>,
}

/// A member as of a promotion.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Standing {
    pub member: Member,
    pub closed: Option<Reason>,
    pub end: Option<Frame>,
    /// Its stream's last row before the promotion's frame.
    pub row: Vec<u8>,
}

/// A message of the bulk lane. The rest of the message is its packed body.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Parcel {
    /// The body is the round and the state at `frame`. `row` is the feed's last before it.
    Welcome { charter: Charter, frame: Frame, row: Vec<u8> },
    /// The body belongs to the desync inquiry.
    Inquiry,
}

/// Why a link is closed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Farewell {
    /// The sender is gone.
    Leaving(Reason),
    /// The sender has dropped the receiver.
    Dropped(Reason),
    Refused(Refusal),
}
