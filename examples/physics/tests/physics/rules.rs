//! The game itself.

use physics::World;
use physics::pitch::BODIES;
use rapier2d::math::Vector;
use tickback::Setup;

use crate::{bots_play, endless};

#[test]
fn bots_scatter_the_crates_and_play_to_a_result() {
    let (first, (last, _)) = (World::new(&Setup::new(2)), bots_play(&Setup::new(2), 20_000));
    let pairs = first.space.bodies.iter().zip(last.space.bodies.iter());
    let moved = pairs.filter(|((_, then), (_, now))| then.translation().distance(now.translation()) > 1.0).count();
    assert!(first.space.bodies.len() == 200 && moved > BODIES / 4, "{moved}");
    assert!(last.winners().is_some_and(|winners| winners.len() == 1) && last.validate().is_ok(), "{:?}", last.score);
}

#[test]
fn a_world_that_the_game_could_not_read_is_refused() {
    let refusal = |spoil: fn(&mut World)| {
        let mut world = World::new(&endless());
        spoil(&mut world);
        world.validate().unwrap_err().to_string()
    };
    assert!(refusal(|world| world.ball = Default::default()).contains("has no body"));
    assert!(refusal(|world| world.space = Default::default()).contains("number of bodies"));
    assert!(refusal(|world| world.space.bodies[world.ball].set_linvel(Vector::NAN, true)).contains("too fast"));
}
