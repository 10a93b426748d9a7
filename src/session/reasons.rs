//! Why a peer is refused or dropped, and why a match ends.

use serde::{Deserialize, Serialize};

/// Why a peer was not let into a match. Both sides get the same one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Refusal {
    #[error("the host speaks protocol version {host} and the guest {guest}")]
    ProtocolVersion { host: u16, guest: u16 },
    #[error("the password is wrong")]
    Password,
    #[error("the host's game id is {host:?} and the guest's {guest:?}")]
    GameId { host: String, guest: String },
    #[error("the host has simulation version {host} and the guest {guest}")]
    GameVersion { host: u32, guest: u32 },
    #[error("the host's input size is {host} bytes and the guest's {guest}")]
    InputSize { host: u32, guest: u32 },
    #[error("the host and the guest use different session back ends")]
    Backend,
    #[error("the host and the guest have different starting states")]
    StartingState,
    #[error("the game refused the state that it was sent")]
    InvalidState,
    #[error("the match has no room")]
    Full,
    #[error("this player was removed from the match")]
    Banned,
    #[error("the ggrs back end takes no spectators and no late or returning players")]
    Closed,
    #[error("the guest {0}")]
    Offence(Offence),
    #[error("that peer plays under a referee, and only the referee lets anyone in")]
    NotReferee,
}

/// A way of breaking the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Offence {
    #[error("sent a malformed or oversized packet")]
    Malformed,
    #[error("rewrote its own input")]
    RewroteInput,
    #[error("sent a stream that it was not asked for")]
    UnaskedStream,
    #[error("ran further ahead than the window allows")]
    TooFarAhead,
    #[error("flooded the link")]
    Flood,
    #[error("kept sending inputs or commands that the game does not permit")]
    Rejected,
}

/// Why a peer is no longer in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Reason {
    #[error("said goodbye")]
    Goodbye,
    #[error("could not be reached")]
    TimedOut,
    #[error("stopped playing its frames")]
    Stalled,
    #[error("was kicked")]
    Kicked,
    #[error("was replaced by another process with its seat token")]
    Replaced,
    #[error("left over a desync")]
    Desync,
    #[error("{0}")]
    Offence(Offence),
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
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum End {
    #[error("refused: {0}")]
    Refused(Refusal),
    #[error("timed out: no answer from the other side")]
    TimedOut,
    #[error("this peer left")]
    Left,
    #[error("the other side {0}")]
    Abandoned(Reason),
    #[error("removed from the match: this peer {0}")]
    Removed(Reason),
    #[error("the peers' states differ")]
    Desync,
}

impl End {
    /// The end for one who cannot go on without a peer that was dropped for `reason`.
    pub(super) fn without(reason: Reason) -> End {
        match reason {
            Reason::TimedOut | Reason::Replaced => End::TimedOut,
            Reason::Desync => End::Desync,
            reason => End::Abandoned(reason),
        }
    }
}
