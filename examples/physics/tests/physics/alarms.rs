//! Which differences between two worlds count as a desync.

use physics::Football;
use tickback::check::{Trial, sync_test};
use tickback::state::State;
use tickback::{Frame, Game};

use crate::{bots_play, endless};

fn trial(frames: u64) -> Trial {
    let mut trial = Trial::default();
    (trial.setup, trial.frames, trial.window) = (endless(), frames, 2);
    trial
}

#[test]
fn rollbacks_and_loads_raise_no_alarm() {
    assert_eq!(sync_test(Football, &trial(300), bots_play(&endless(), 300).1).unwrap(), Frame(300));
}

#[test]
fn the_least_push_to_a_crate_changes_the_hash() {
    let mut world = Football.start(&endless());
    let before = world.checksum();
    world.space.bodies.iter_mut().last().unwrap().1.set_angvel(f32::MIN_POSITIVE, true);
    assert_ne!(world.checksum(), before);
}
