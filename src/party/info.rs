//! What a game can learn about its party.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::link::PublicKey;
use crate::state::Checksum;
use crate::{End, Frame, Reason, Refusal, Seat, Seats};

/// Names a member. It is the same on every machine, and stays when the member comes back with its token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MemberId(pub u32);

impl MemberId {
    /// Nobody hands ids out, so two halves of a party that meet again have none to reconcile.
    pub(super) fn of(key: &PublicKey) -> MemberId {
        MemberId(u32::from_le_bytes(key.as_chunks().0[0]))
    }
}

impl fmt::Display for MemberId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

/// Where a member is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// It plays.
    Seat(Seat),
    /// It watches, and waits for a seat behind this many others.
    Queue(usize),
    /// It only watches.
    Spectator,
}

/// One person in a party.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its id.
    pub id: MemberId,
    /// Its [`Config::name`](crate::Config::name). Two members can have the same.
    pub name: String,
    /// Its loadout, unless picks are blind and it is still secret.
    pub loadout: Option<Vec<u8>>,
    /// Where it is.
    pub place: Place,
    /// Its wins in this set.
    pub wins: u32,
    /// Whether it is ready for the next match. After a result, that is its request for a rematch.
    pub ready: bool,
    /// Whether it is out of reach. It is kept for a minute.
    pub away: bool,
    /// Whether it changes the settings, seats people and kicks.
    pub host: bool,
    /// Whether it is this peer.
    pub local: bool,
    /// Its round trip to the party's host or referee, as of the last two seconds.
    pub ping: Duration,
}

/// A match that was played to its result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// How many the party had finished before it.
    pub number: u32,
    /// Who had each seat.
    pub members: Vec<Option<MemberId>>,
    /// Their names, empty for an open seat.
    pub names: Vec<String>,
    /// The winners, as the game named them.
    pub winners: Seats,
    /// Its length.
    pub frames: Frame,
    /// Of its last state.
    pub checksum: Checksum,
    /// Each seat's wins in the set, this match included.
    pub score: Vec<u32>,
    /// Who won the set, if this match decided it.
    pub set_winners: Seats,
    pub(crate) match_id: u64,
}

/// Where a party stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Looking for the party.
    Connecting,
    /// Before or between matches. The next starts when the seats are taken and their players ready.
    Lobby,
    /// A match is on.
    Playing,
    /// Like `Lobby`, but the last match's players still have their seats, and none has declined a rematch.
    Finished,
    /// This peer is out of the party for good.
    Ended(End),
}

/// Something that happened in a party. A match's own events come from the [match](super::Party::current_mut).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// Someone has come. A peer that has just come itself is told of everyone.
    Joined(Member),
    /// Someone has gone.
    Left(Member, Reason),
    /// Something of a member has changed, other than its ping.
    Changed(Member),
    /// Another member is the host.
    HostChanged(Member),
    /// The settings have changed, so nobody is ready.
    SettingsChanged,
    /// A line of chat, this peer's own included.
    #[non_exhaustive]
    Chat {
        /// Who said it.
        from: MemberId,
        /// Their name.
        name: String,
        /// One line with no control characters. Show it only as text.
        text: String,
    },
    /// A player of the last match asks for a rematch.
    RematchRequested(MemberId),
    /// It takes that back.
    RematchWithdrawn(MemberId),
    /// It declines, and everyone is back in the lobby.
    RematchDeclined(MemberId),
    /// There is a new [current match](super::Party::current), to play or to watch.
    MatchOpened,
    /// A match has its result, and the seats have rotated.
    MatchFinished(Outcome),
    /// A match was stopped, or broke off, or its players differ on the result. It does not count.
    MatchAbandoned,
    /// The current match could not be recorded, for this reason.
    RecordingFailed(String),
    /// Someone was not let in.
    Refused(Refusal),
    /// This peer is out of the party for good.
    Ended(End),
}
