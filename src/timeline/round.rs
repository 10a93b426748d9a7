//! What a timeline knows of a match besides its state: where it began, how it ended, and who wants another.

use serde::{Deserialize, Serialize};

use super::Setup;
use crate::input::{Command, Kind};
use crate::{Frame, Seats};

/// The last frame of a match, and who won.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub frame: Frame,
    pub winners: Seats,
}

/// The log's frames run on through a result and a rematch. The game counts its own from `origin`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Round {
    pub setup: Setup,
    pub origin: Frame,
    /// Set only once it is confirmed.
    pub ending: Option<Ending>,
    pub votes: Seats,
}

impl Round {
    pub fn first(setup: Setup) -> Round {
        Round { setup, origin: Frame(0), ending: None, votes: Seats::NONE }
    }

    /// Whether a round from a peer or a file can be that of a state at `frame`, with this many seats.
    pub fn is_valid(&self, frame: Frame, seats: usize) -> bool {
        self.setup.is_valid()
            && self.setup.seats() == seats
            && self.origin <= frame
            && self.ending.is_none_or(|ending| self.origin <= ending.frame && ending.frame < frame)
    }

    /// Counts the votes of a confirmed frame after the ending. Returns whether the next round starts after it.
    pub fn vote(&mut self, frame: Frame, present: Seats, commands: &[Command]) -> bool {
        // A vote is for a match with certain players, so none counts once one of them has left.
        if commands.iter().any(|command| matches!(command.kind, Kind::Left | Kind::Resigned)) {
            self.votes = Seats::NONE;
        }
        for command in commands {
            if let Some((_, loadout)) = command.as_vote().filter(|(players, _)| (*players - present).is_empty()) {
                self.votes = self.votes | command.seat.into();
                loadout.clone_into(&mut self.setup.loadouts[command.seat.index()]);
            }
        }
        let agreed = !present.is_empty() && (present - self.votes).is_empty();
        if agreed {
            self.setup.seed = xxhash_rust::xxh3::xxh3_64(&self.setup.seed.to_le_bytes());
            (self.origin, self.ending, self.votes) = (frame + 1, None, Seats::NONE);
        }
        agreed
    }
}
