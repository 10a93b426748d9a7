//! What the host decides for everyone.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::Trim;
use crate::{Frame, Seats, Setup, limits};

/// What happens while a player is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Absence {
    /// Play on with the seat empty.
    #[default]
    Continue,
    /// Freeze the game and stop the clock for up to this long. After that a peer left alone ends the match, and two or more play on.
    Wait(Duration),
}

/// What happens when peers' states differ. It is reported in every case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum OnDesync {
    /// Play on.
    Report,
    /// Take the majority's state, or end if there is no majority.
    #[default]
    Repair,
    /// Take the majority's state, or the host's if there is no majority. This lets the host cheat.
    TrustHost,
    /// End the match.
    End,
}

/// What agrees on the inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Backend {
    /// This crate's own session.
    #[default]
    Native,
    /// A `ggrs::P2PSession`. Needs the feature `ggrs`.
    Ggrs,
}

/// All that is fixed for a match, and for its rematches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub id: u64,
    pub setup: Setup,
    /// The seats that had to be taken for the match to start.
    pub quorum: u32,
    pub window: u32,
    pub absence: Absence,
    pub on_desync: OnDesync,
    pub frame_limit: Option<Frame>,
    /// States whose frame is a multiple of this are compared.
    pub check_every: u32,
    /// Whether the frames between two checks are hashed too.
    pub hash_all: bool,
    pub trim: Trim,
}

impl Rules {
    pub fn is_valid(&self) -> bool {
        self.setup.is_valid()
            && self.trim.is_valid()
            && self.window <= limits::WINDOW
            && (1..=limits::CHECK_EVERY).contains(&self.check_every)
            && self.frame_limit != Some(Frame(0))
            && !matches!(self.absence, Absence::Wait(limit) if limit > limits::WAIT)
    }

    /// Whether a peer with these seats may play with no other.
    pub fn may_start_with(&self, seats: Seats) -> bool {
        seats.len() >= self.quorum as usize
    }

    /// The whole frames in `span`.
    pub fn frames_in(&self, span: Duration) -> u64 {
        (span.as_millis() as u64).saturating_mul(self.setup.tick_rate.into()) / 1000
    }
}
