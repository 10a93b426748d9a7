//! The simulation of `physics`: football on a pitch full of crates, moved by rapier. It has no window or clock.
//!
//! Distances are in metres from the centre spot. Even seats attack the right goal, and odd seats the left.

mod bot;
mod digest;
mod pad;
pub mod pitch;
mod space;
mod world;

use tickback::state::{HashedBy, InvalidState, Serde};
use tickback::{Game, Seat, Setup, Tick};

pub use bot::Bot;
pub use pad::Pad;
pub use space::Space;
pub use world::{Player, World};

/// The rules.
#[derive(Clone, Copy, Debug, Default)]
pub struct Football;

impl Football {
    /// The settings under which no score ends the match.
    pub const ENDLESS: &[u8] = b"e";
}

/// A world that is saved whole, but hashed only by what a player could see.
pub type Hashed = HashedBy<Serde<World>>;

/// What is shown but never read back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// This seat set off a blast.
    Blast(Seat),
    /// This team scored.
    Goal(usize),
}

impl Game for Football {
    type State = Hashed;
    type Input = Pad;
    type Effect = Effect;

    fn id(&self) -> &str {
        "physics"
    }

    fn version(&self) -> u32 {
        1
    }

    fn start(&self, setup: &Setup) -> Hashed {
        HashedBy::new(Serde(World::new(setup)), |world| world.digest())
    }

    fn step(&self, world: &mut Hashed, tick: &mut Tick<'_, Football>) {
        world.advance(tick.inputs(), &mut |effect| tick.emit(effect));
        if let Some(winners) = world.winners() {
            tick.finish(winners);
        }
    }

    fn merge(&self, earlier: Pad, later: Pad) -> Pad {
        Pad(earlier.0 & Pad::BLAST | later.0)
    }

    fn validate(&self, world: &Hashed) -> Result<(), InvalidState> {
        world.validate()
    }
}
