//! The messages on a party's links. They travel in postcard form, so the order here is part of the protocol.

use serde::{Deserialize, Serialize};

use super::info::{MemberId, Outcome};
use super::lineup::Lineup;
use super::pick::{Pick, Reveal};
use super::settings::Settings;
use super::view::{self, Entry, Line, Stage, Summary, Terms};
use crate::codec::{self, Malformed, Reader};
use crate::driver::Verdict;
use crate::link::{Addr, PublicKey};
use crate::protocol::message::Build;
use crate::{Reason, Refusal, Seat, limits, text};

/// Lines of one member's that can wait for the head.
pub(super) const UNSAID: usize = 8;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    Stance(Stance),
    Wish(Box<Wish>),
    Part(Part),
    /// From the host, to a referee.
    Order(Order),
    /// From the head: each member's round trip in milliseconds, in the order of the last view.
    Pings(Vec<u16>),
    /// To the head: someone is about to dial from this address, so open the router to it.
    Expect(Addr),
}

/// What a peer is to its party. It is said on every link but a member's own to its head, and voids any earlier wish.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Stance {
    Heading(Claim),
    /// Its head is at this address.
    Following(Addr),
    Seeking,
}

/// A head's claim on a party. It is made once on a link, so that two heads weigh the same two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub party: u64,
    pub weight: Weight,
    /// The version that a successor took over, while it would still take a later one.
    pub inherited: Option<u64>,
}

/// Of two heads, the lighter yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Weight {
    pub established: bool,
    /// Whether the receiver is no member here. A head yields to no stranger, so the other has to.
    pub unaware: bool,
    pub followers: u32,
    pub finished: u32,
    /// Higher for a member who has been there longer.
    pub seniority: u32,
}

/// All that a member wants of its head. It is sent again whenever it changes, and to each new head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Wish {
    pub build: Build,
    pub name: String,
    pub pick: Pick,
    pub reveal: Option<Reveal>,
    /// The epochs in which it is ready, and has declined a rematch.
    pub ready: Option<u64>,
    pub declined: Option<u64>,
    /// Whether it wants a seat, and a number that is new for each such request. A process begins with 0.
    pub plays: (bool, u32),
    /// How far it has come in the match with this id.
    pub progress: (u64, Step),
    /// Its lines of chat that it has not yet seen in a view, each with its id.
    pub unsaid: Vec<(u64, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Step {
    /// It has run no frame.
    #[default]
    Loading,
    Running,
    Finished(Verdict),
    Failed,
}

/// A part of a view. The summary comes last, and makes those before it count.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Part {
    Terms(Box<Terms>),
    Banned(Vec<PublicKey>),
    Entry(Entry),
    /// The members' order, and the last departures.
    Roll(Vec<MemberId>, Vec<(MemberId, Reason)>),
    Lineup(Lineup),
    Stage(Stage),
    Outcome(Outcome),
    Line(Line),
    Summary(Summary),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Order {
    Settings(Settings),
    Seat(MemberId, Option<Seat>),
    Kick(MemberId),
    /// Abandons the match with this id.
    Stop(u64),
}

/// Why a link is closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Parting {
    /// The sender leaves the party.
    Goodbye,
    /// The sender has no more use for the link.
    Idle,
    Removed(Reason),
    Refused(Refusal),
    /// The sender has yielded to the head with this key and address.
    Moved(PublicKey, Addr),
}

impl Parting {
    /// A cause that cannot be read may be one of a later release.
    pub fn read(bytes: &[u8]) -> Parting {
        codec::decode(bytes).unwrap_or(Parting::Idle)
    }
}

impl Message {
    const KINDS: u64 = 6;

    /// Reads a message, and checks the limits that hold whatever the party. One of a later release is `None`.
    pub fn read(bytes: &[u8]) -> Result<Option<Message>, Malformed> {
        if Reader(bytes).varint()? >= Message::KINDS {
            return Ok(None);
        }
        let message = codec::decode(bytes)?;
        let valid = match &message {
            Message::Wish(wish) => wish.is_valid(),
            Message::Part(Part::Entry(entry)) => entry.is_valid(),
            Message::Part(Part::Outcome(outcome)) => outcome.is_valid(),
            Message::Part(Part::Line(line)) => text::is_name(&line.name) && view::is_chat(&line.text),
            Message::Part(Part::Roll(order, _)) => order.len() <= limits::PARTY,
            Message::Order(Order::Settings(settings)) => settings.validate().is_ok(),
            _ => true,
        };
        if valid { Ok(Some(message)) } else { Err(Malformed) }
    }
}

impl Wish {
    fn is_valid(&self) -> bool {
        let open = if let Pick::Open(loadout) = &self.pick { Some(loadout) } else { None };
        let mut loadouts = open.into_iter().chain(self.reveal.as_ref().map(|reveal| &reveal.loadout));
        self.build.game.len() <= limits::GAME_ID
            && text::is_name(&self.name)
            && loadouts.all(|loadout| loadout.len() <= limits::LOADOUT)
            && self.unsaid.len() <= UNSAID
            && self.unsaid.iter().all(|(_, text)| view::is_chat(text))
    }

    pub fn step_in(&self, match_id: u64) -> Step {
        if self.progress.0 == match_id { self.progress.1 } else { Step::Loading }
    }
}
