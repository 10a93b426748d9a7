//! The `physics` program: the game, handed to the launcher.

#[cfg(feature = "window")]
mod view;

use std::ops::RangeInclusive;
use std::process::ExitCode;
use std::time::Duration;

use launcher::Demo;
use physics::{Bot, Football, Hashed, Pad};
use tickback::{Absence, Config, Seat};

#[cfg(feature = "window")]
type Screen = launcher::window::Windowed<view::PitchView>;
#[cfg(not(feature = "window"))]
type Screen = launcher::NoScreen;

#[derive(clap::Args)]
struct PhysicsDemo;

impl Demo for PhysicsDemo {
    type Game = Football;
    type Bot = Bot;

    const NAME: &str = "physics";
    const ABOUT: &str = "Football among crates, moved by rapier and played over tickback";
    const PLAYERS: RangeInclusive<usize> = 2..=8;

    fn game(&self) -> Football {
        Football
    }

    fn configure(&self, config: &mut Config) {
        config.absence = Absence::Wait(Duration::from_secs(60));
        if config.frame_limit.is_some() {
            config.settings = Football::ENDLESS.into();
        }
    }

    fn bot(seed: u64, seat: Seat) -> Bot {
        Bot::new(seed, seat)
    }

    fn play(bot: &mut Bot, world: &Hashed) -> Pad {
        bot.play(world)
    }

    fn tally(world: &Hashed) -> Vec<(&'static str, u64)> {
        vec![("goals", world.score.map(u64::from).iter().sum())]
    }
}

fn main() -> ExitCode {
    launcher::run::<PhysicsDemo, Screen>()
}
