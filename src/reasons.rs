//! Why a peer is refused or dropped, and why a match ends.

use serde::{Deserialize, Serialize};

use crate::codec::Malformed;
use crate::limits;

/// Why a peer was not let into a match. Both sides get the same one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are each side's value")]
pub enum Refusal {
    /// They run releases of the engine that cannot meet.
    #[error("the host speaks protocol version {host} and the guest {guest}")]
    ProtocolVersion { host: u16, guest: u16 },
    /// Their passwords differ.
    #[error("the password is wrong")]
    Password,
    /// See [`Game::id`](crate::Game::id).
    #[error("the host's game id is {host:?} and the guest's {guest:?}")]
    GameId { host: String, guest: String },
    /// See [`Game::version`](crate::Game::version).
    #[error("the host has simulation version {host} and the guest {guest}")]
    GameVersion { host: u32, guest: u32 },
    /// Their inputs have different sizes.
    #[error("the host's input size is {host} bytes and the guest's {guest}")]
    InputSize { host: u32, guest: u32 },
    /// See [`Config::backend`](crate::Config::backend).
    #[error("the host and the guest use different session back ends")]
    Backend,
    /// [`Game::start`](crate::Game::start) gave them different states, as with different data files.
    #[error("the host and the guest have different starting states")]
    StartingState,
    /// `load` or [`Game::validate`](crate::Game::validate) refused the state of the running match.
    #[error("the game refused the state that it was sent")]
    InvalidState,
    /// Too few seats are open, or the peer serves all the spectators that it can.
    #[error("the match has no room")]
    Full,
    /// The seat token is that of a player who was kicked or broke the protocol.
    #[error("this player was removed from the match")]
    Banned,
    /// The match is running, on the ggrs back end.
    #[error("the ggrs back end takes no spectators and no late or returning players")]
    Closed,
    /// The guest broke the protocol on its way in.
    #[error("the guest {0}")]
    Offence(Offence),
    /// The address is that of a referee's client.
    #[error("that peer plays under a referee, and only the referee lets anyone in")]
    NotReferee,
    /// The guest needs the state, to come in or to mend its own, and that is over [`limits::STATE`].
    #[error("the state has {bytes} bytes, and at most {} can be sent", limits::STATE)]
    StateTooLarge { bytes: u64 },
    /// The address is that of a [party](crate::party), whose seats go only to its members.
    #[error("that peer is in a party, which has to be joined as one")]
    Party,
}

impl Refusal {
    /// Why a state of this many bytes cannot be sent, if it cannot.
    pub(crate) fn of_state(bytes: usize) -> Option<Refusal> {
        (bytes > limits::STATE).then_some(Refusal::StateTooLarge { bytes: bytes as u64 })
    }
}

/// A way of breaking the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Offence {
    /// A packet or message could not be read.
    #[error("sent a malformed or oversized packet")]
    Malformed,
    /// It sent two different inputs for one frame.
    #[error("rewrote its own input")]
    RewroteInput,
    /// It sent the frames of a peer that it was not to forward.
    #[error("sent a stream that it was not asked for")]
    UnaskedStream,
    /// It sent frames that it could not have reached.
    #[error("ran further ahead than the window allows")]
    TooFarAhead,
    /// It sent far more than play needs.
    #[error("flooded the link")]
    Flood,
    /// A referee threw out too much of what it sent.
    #[error("kept sending inputs or commands that the game does not permit")]
    Rejected,
}

impl From<Malformed> for Offence {
    fn from(_: Malformed) -> Offence {
        Offence::Malformed
    }
}

/// Why a peer is no longer in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// It called [`Match::leave`](crate::Match::leave), or dropped its match.
    #[error("said goodbye")]
    Goodbye,
    /// Nothing was heard from it for the timeout.
    #[error("could not be reached")]
    TimedOut,
    /// It was within reach, but held up the match for `stall_timeout`.
    #[error("stopped playing its frames")]
    Stalled,
    /// See [`Match::kick`](crate::Match::kick).
    #[error("was kicked")]
    Kicked,
    /// A new process came with its seat token, as after a crash.
    #[error("was replaced by another process with its seat token")]
    Replaced,
    /// Its state differed, and was not repaired.
    #[error("left over a desync")]
    Desync,
    /// It broke the protocol.
    #[error("{0}")]
    Offence(Offence),
    /// Its game was not ready for the first frame within `stall_timeout`.
    #[error("took too long to load")]
    Loading,
}

impl Reason {
    /// Whether the player may be on the way back, so that the seats are kept.
    pub(crate) fn may_return(self) -> bool {
        matches!(self, Reason::TimedOut | Reason::Replaced)
    }

    pub(crate) fn bans(self) -> bool {
        matches!(self, Reason::Kicked | Reason::Offence(_))
    }
}

/// Why this peer's match stopped, other than by its result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum End {
    /// This peer was not let in.
    #[error("refused: {0}")]
    Refused(Refusal),
    /// The match was never found, if this peer has no state yet. Otherwise the others were lost, and did not come
    /// back in time.
    #[error("timed out: no answer from the other side")]
    TimedOut,
    /// This peer called [`Match::leave`](crate::Match::leave).
    #[error("this peer left")]
    Left,
    /// A peer that the match cannot go on without is gone for good, for this reason.
    #[error("the other side {0}")]
    Abandoned(Reason),
    /// The others dropped this peer, for this reason.
    #[error("removed from the match: this peer {0}")]
    Removed(Reason),
    /// The states came apart, and [`OnDesync`](crate::OnDesync) allowed no repair.
    #[error("the peers' states differ")]
    Desync,
    /// The game could not save its state, or load what it had saved, for this cause.
    #[error("{0}")]
    State(String),
}

impl End {
    /// The end for one who cannot go on without a peer that was dropped for `reason`.
    pub(crate) fn without(reason: Reason) -> End {
        match reason {
            Reason::TimedOut | Reason::Replaced => End::TimedOut,
            Reason::Desync => End::Desync,
            reason => End::Abandoned(reason),
        }
    }
}
