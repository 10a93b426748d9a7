//! What a party's host decides between matches.

use serde::{Deserialize, Serialize};

use crate::driver::within;
use crate::{Config, Error, limits};

/// The most wins that a set can take.
const LONGEST_SET: u32 = 99;

/// Who gives up their seat when a set is decided. They go to the back of the queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Rotation {
    /// Nobody.
    #[default]
    Fixed,
    /// Those who have lost it.
    WinnerStays,
    /// Those who have won it.
    LoserStays,
    /// Everyone.
    InTurn,
}

/// What the host decides between matches, and every member sees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Seats in a match. A member takes one.
    pub seats: usize,
    /// A match may start once this many are taken. By default, all.
    pub start_with: Option<usize>,
    /// [`Setup::settings`](crate::Setup::settings).
    pub game: Vec<u8>,
    /// Who plays next.
    pub rotation: Rotation,
    /// The wins that decide a set, 1 by default.
    pub first_to: u32,
    /// Whether a match with no winners counts for the player who has been seated longest. By default it counts for nobody.
    pub challenger_loses_draws: bool,
    /// Whether loadouts stay secret, even from the host's machine, until every player's is fixed.
    pub blind_picks: bool,
    /// Under a referee, whether the member who has been there longest is the host, as by default, or nobody is.
    pub has_host: bool,
}

impl Settings {
    /// Those that a party begins with: the `seats`, `start_with` and `settings` of `config`, and the defaults.
    pub fn new(config: &Config) -> Settings {
        Settings {
            seats: config.seats,
            start_with: config.start_with,
            game: config.settings.clone(),
            rotation: Rotation::default(),
            first_to: 1,
            challenger_loses_draws: false,
            blind_picks: false,
            has_host: true,
        }
    }

    pub(super) fn quorum(&self) -> usize {
        self.start_with.unwrap_or(self.seats)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        within("seats", self.seats, 1, limits::SEATS)?;
        within("start_with", self.quorum(), 1, self.seats)?;
        within("game (bytes)", self.game.len(), 0, limits::SETTINGS)?;
        within("first_to", self.first_to, 1, LONGEST_SET)
    }
}
