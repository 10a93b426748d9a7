//! Which differences between two worlds count as a desync.

use physics::{Effect, Football, Pad, World};
use tickback::check::{Failure, Trial, sync_test};
use tickback::state::{Serde, State};
use tickback::{Frame, Game, Setup, Tick};

use crate::{bots_play, endless};

/// The same game with the checksum that `Serde` gives it.
struct Naive;

impl Game for Naive {
    type State = Serde<World>;
    type Input = Pad;
    type Effect = Effect;

    fn id(&self) -> &str {
        "naive"
    }

    fn start(&self, setup: &Setup) -> Serde<World> {
        Serde(World::new(setup))
    }

    fn step(&self, world: &mut Serde<World>, tick: &mut Tick<'_, Naive>) {
        world.advance(tick.inputs(), &mut drop);
    }
}

fn trial(frames: u64) -> Trial {
    let mut trial = Trial::default();
    (trial.setup, trial.frames, trial.window) = (endless(), frames, 2);
    trial
}

#[test]
fn a_hash_of_all_that_rapier_saves_raises_a_false_alarm() {
    let failure = sync_test(Naive, &trial(300), bots_play(&endless(), 300).1).unwrap_err();
    assert!(matches!(failure, Failure::Divergence(_)), "{failure}");
}

#[test]
fn a_hash_of_what_players_see_raises_none() {
    assert_eq!(sync_test(Football, &trial(300), bots_play(&endless(), 300).1).unwrap(), Frame(300));
}

#[test]
fn the_least_push_to_a_crate_changes_the_hash() {
    let mut world = Football.start(&endless());
    let before = world.checksum();
    world.space.bodies.iter_mut().last().unwrap().1.set_angvel(f32::MIN_POSITIVE, true);
    assert_ne!(world.checksum(), before);
}
