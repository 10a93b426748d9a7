//! One test program, since each would compile rapier's serialization again.

mod alarms;
#[expect(dead_code, reason = "no test here expects a failure")]
#[path = "../../../launcher/testing/process.rs"]
mod process;
mod processes;
mod rules;

use physics::{Bot, Football, Pad, World};
use tickback::{Frame, Seat, Setup};

fn endless() -> Setup {
    let mut setup = Setup::new(2);
    setup.settings = Football::ENDLESS.into();
    setup
}

/// Lets two bots play, and returns the world that they leave and their inputs.
fn bots_play(setup: &Setup, frames: usize) -> (World, impl Fn(Seat, Frame) -> Pad + use<>) {
    let (mut world, mut bots) = (World::new(setup), [0, 1].map(|seat| Bot::new(setup.seed, Seat(seat))));
    let mut rows = Vec::new();
    while rows.len() < frames && world.winners().is_none() {
        let pads = bots.each_mut().map(|bot| bot.play(&world));
        world.advance(&pads, &mut drop);
        rows.push(pads);
    }
    (world, move |seat: Seat, frame: Frame| rows.get(frame.0 as usize).map_or(Pad(0), |row| row[seat.index()]))
}
