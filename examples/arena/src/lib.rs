//! The simulation of `arena`, a top-down shooter for 2 to 16. It has no window, clock or float.
//!
//! A player is 36 units wide. The origin is the middle of the map, y rises upward, and times are in frames at 60 Hz.

mod bot;
mod combat;
mod command;
mod contest;
mod flags;
mod gear;
mod map;
mod modes;
mod pad;
mod player;
mod things;
mod validate;
mod world;
mod zone;

use tickback::input::History;
use tickback::state::InvalidState;
use tickback::{Game, Seat, Setup, Tick};

pub use bot::{Bot, Intent};
pub use command::{Command, Line};
pub use contest::{Contest, Deed, News, Phase};
pub use flags::{Banner, Whereabouts};
pub use gear::{Item, LOOT, Power, Rarity, Tier, Weapon, WeaponData};
pub use map::Map;
pub use modes::{Mode, Rules, SECOND, Score, Settings, ZoneRules};
pub use pad::Pad;
pub use player::{Life, Player};
pub use things::{Shot, Spring, Things};
pub use world::World;

/// The entities that a match has room for. Sixteen players who all hold the trigger need about half.
pub const ROOM: usize = 512;

/// The rules.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arena;

/// What is shown but never read back. Places are coarse, so that a rollback which moves one a little leaves it alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// This seat fired this weapon.
    Fired(Seat, Weapon),
    /// This seat was hurt by that one, or by the zone if they are the same.
    Hurt(Seat, Seat),
    /// This seat lost its last health.
    Died(Seat),
    /// This seat picked this up.
    Took(Seat, Item),
    /// A shot struck a wall near here.
    Spark([i16; 2]),
    /// A rocket burst near here.
    Blast([i16; 2]),
}

impl Game for Arena {
    type State = World;
    type Input = Pad;
    type Effect = Effect;

    fn id(&self) -> &str {
        "arena"
    }

    fn version(&self) -> u32 {
        1
    }

    fn start(&self, setup: &Setup) -> World {
        World::new(Settings::of(setup), setup.seed)
    }

    fn step(&self, world: &mut World, tick: &mut Tick<'_, Arena>) {
        world.step(tick);
    }

    fn merge(&self, earlier: Pad, later: Pad) -> Pad {
        earlier.merge(later)
    }

    fn predict(&self, _: Seat, history: &History<'_, Pad>) -> Pad {
        history.last().eased(history.ahead())
    }

    fn validate(&self, world: &World) -> Result<(), InvalidState> {
        world.validate()
    }

    fn permits_input(&self, _: Seat, pad: &Pad) -> bool {
        pad.spare == 0
    }

    fn permits_command(&self, _: Seat, bytes: &[u8]) -> bool {
        Command::parse(bytes).is_some()
    }
}
