//! Plays any [`Game`] on many peers in virtual time, under scripted faults, and checks every frame.
//!
//! ```
//! let scenario: tickback::lab::Scenario = "frames = 300\n[link]\nrtt_ms = 100\nloss = 0.05".parse()?;
//! let outcome = scenario.play()?;
//! assert_eq!(outcome.violation, None);
//! assert_eq!(outcome.peers[0].checksum, outcome.peers[1].checksum);
//! # Ok::<(), tickback::lab::InvalidScenario>(())
//! ```

mod conduct;
mod dice;
mod expect;
mod forecast;
mod generate;
#[cfg(any(test, fuzzing))]
pub mod hostile;
mod inputs;
mod mixer;
mod oracle;
mod party;
mod process;
mod report;
mod rulings;
mod scenario;
mod strain;
#[cfg(test)]
mod tests;
mod timing;
mod wiretap;
mod world;

use std::panic::{self, AssertUnwindSafe};

pub use expect::Rule;
pub use generate::Mix;
pub use party::play_party;
pub use report::{Departure, Outcome, Report};
pub use scenario::{AbsenceRule, DesyncRule, Fault, InvalidScenario, Link, Scenario};

use self::mixer::Mixer;
use self::world::World;
use crate::{Config, Frame, Game, Seat};

impl Scenario {
    /// Plays the lab's own game, which mixes every input into its state.
    pub fn play(&self) -> Result<Outcome, InvalidScenario> {
        let Scenario { state_bytes, state_changed, reject_rate, .. } = *self;
        match self.input_bytes {
            2 => self.play_game(|| Mixer::<2> { state_bytes, state_changed, reject_rate }),
            8 => self.play_game(|| Mixer::<8> { state_bytes, state_changed, reject_rate }),
            _ => self.play_game(|| Mixer::<64> { state_bytes, state_changed, reject_rate }),
        }
    }

    /// Plays the game that `game` makes, with the scenario's script or with random bytes as inputs.
    pub fn play_game<G: Game>(&self, game: impl Fn() -> G) -> Result<Outcome, InvalidScenario> {
        self.play_with(game, inputs::of(self)?)
    }

    /// Plays it with other inputs. `inputs` must give the same answer whenever it is asked the same question.
    pub fn play_with<G: Game>(
        &self,
        game: impl Fn() -> G,
        mut inputs: impl FnMut(Seat, Frame) -> G::Input,
    ) -> Result<Outcome, InvalidScenario> {
        self.validate()?;
        let mut world = World::new(self, &game, &mut inputs)?;
        let verdict = unpanicked(|| world.play());
        let log = std::mem::take(&mut world.log);
        let digest = world.digest.clone();
        log.iter().for_each(|line| digest.add(line.as_bytes()));
        let digest = digest.value();
        // After a panic a match may be in no state to report on itself.
        let (peers, spectators, referee) =
            panic::catch_unwind(AssertUnwindSafe(|| world.reports())).unwrap_or_default();
        Ok(Outcome { ok: verdict.is_ok(), violation: verdict.err(), peers, spectators, referee, log, digest })
    }
}

/// Takes a panic as a check that has failed.
fn unpanicked(play: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    panic::catch_unwind(AssertUnwindSafe(play)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("a panic: {}", message.unwrap_or("it gave no message")))
    })
}

/// Draws a peer's keys and random seed from `seed`, so that a test in virtual time repeats exactly.
/// Anyone who guesses the seed can read and forge that peer's packets: never use this in a real match.
pub fn repeatable(config: &mut Config, seed: u64) {
    let mut entropy = [0; 32];
    entropy[..8].copy_from_slice(&seed.to_le_bytes());
    config.entropy = Some(entropy);
}
