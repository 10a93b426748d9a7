//! Two checks for a game's own tests: [`sync_test`] finds what does not survive a rollback, and [`budget`] measures
//! what a rollback costs.
//!
//! ```
//! # use tickback::{Game, Setup, Tick};
//! # struct Race;
//! # impl Game for Race {
//! #     type State = u32;
//! #     type Input = u8;
//! #     type Effect = ();
//! #     fn id(&self) -> &str { "race" }
//! #     fn start(&self, _: &Setup) -> u32 { 0 }
//! #     fn step(&self, sum: &mut u32, tick: &mut Tick<'_, Self>) { *sum += u32::from(tick.inputs()[0]) }
//! # }
//! use tickback::check::{Trial, random_inputs, sync_test};
//!
//! sync_test(Race, &Trial::default(), random_inputs(1))?;
//! # Ok::<(), tickback::check::Failure>(())
//! ```

#[cfg(not(target_family = "wasm"))]
mod budget;
mod failure;
mod rerun;
mod sync;

#[cfg(not(target_family = "wasm"))]
pub use budget::{Budget, budget};
pub use failure::{Cause, Divergence, Failure};
pub use sync::sync_test;

use crate::input::{Command, Input, InputLog};
use crate::math::Rng;
use crate::replay::Header;
use crate::{Frame, Game, Seat, Seats, Setup, limits};

/// The match that a check plays. Make it with `default()`, and then set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// What it starts from: by default two seats and seed 0.
    pub setup: Setup,
    /// How long it lasts unless the game finishes first, 1,800 frames by default.
    pub frames: u64,
    /// The deepest rollback, 8 by default.
    pub window: u32,
    /// Commands, each with its frame and seat.
    pub commands: Vec<(Frame, Seat, Vec<u8>)>,
    /// Frames from which on only these seats have a player. At first all have.
    pub present: Vec<(Frame, Seats)>,
}

impl Default for Trial {
    fn default() -> Trial {
        Trial { setup: Setup::new(2), frames: 1800, window: 8, commands: Vec::new(), present: Vec::new() }
    }
}

impl Trial {
    /// A log with the commands and the changes of seats in it.
    fn log<G: Game>(&self, game: &G) -> Result<InputLog, Failure> {
        let seats = Seats::first(self.setup.seats());
        let fits = |(_, seat, bytes): &(Frame, Seat, Vec<u8>)| seats.contains(*seat) && bytes.len() <= limits::COMMAND;
        let problem = match () {
            _ if !self.setup.is_valid() => "the setup is outside `limits`",
            _ if !Header::new(game, self.setup.clone(), None).is_valid() => "the game's id or input is over `limits`",
            _ if !(1..=limits::WINDOW).contains(&self.window) => "the window must be from 1 to 32",
            _ if self.frames == 0 => "it has no frames",
            _ if !self.commands.iter().all(fits) => "a command is too long, or from a seat that the setup lacks",
            _ => {
                let mut log = InputLog::new(seats.len(), game.input_size(), Frame(0), seats);
                for (frame, seat, bytes) in self.commands.iter().cloned() {
                    log.add_command(Command::message(frame, seat, bytes));
                }
                for &(frame, present) in &self.present {
                    log.seat(frame, seats - present, false);
                    log.seat(frame, seats & present, true);
                }
                return Ok(log);
            }
        };
        Err(Failure::Trial(problem))
    }
}

/// Confirms the next frame of a log, with the inputs that `input` gives for it.
fn confirm_next<I: Input>(log: &mut InputLog, mut input: impl FnMut(Seat, Frame) -> I) {
    let (frame, bytes) = (log.confirmed(), &mut [0; limits::INPUT][..log.input_size()]);
    for seat in Seats::first(log.seats()).iter() {
        input(seat, frame).encode(bytes);
        log.set(frame, seat, bytes);
    }
    log.confirm(frame + 1);
}

/// Inputs of random bytes, each held for a few frames. They follow from the seed, the seat and the frame.
///
/// Few random bytes are a valid [`Bounded`](crate::input::Bounded) input, so make those yourself.
pub fn random_inputs<I: Input>(seed: u64) -> impl Fn(Seat, Frame) -> I {
    move |seat, frame| {
        let stream = Rng::new(seed).next_u64() ^ u64::from(seat.0) << 56;
        let changes = |at: &u64| Rng::new(stream ^ at).below(6) == 0;
        let mut rng = Rng::new(!stream ^ (0..=frame.0).rev().find(changes).unwrap_or(0));
        let bytes: Vec<u8> = (0..I::SIZE).map(|_| rng.next_u64() as u8).collect();
        I::decode(&bytes).unwrap_or_else(I::blank)
    }
}
