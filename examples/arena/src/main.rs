//! The `arena` program: the game, handed to the launcher.

#[cfg(feature = "window")]
mod view;

use std::ops::RangeInclusive;
use std::process::ExitCode;

use arena::{Arena, Bot, Mode, Pad, Settings, World};
use launcher::Demo;
use tickback::{Absence, Config, Seat};

#[cfg(feature = "window")]
type Screen = launcher::window::Windowed<view::ArenaView>;
#[cfg(not(feature = "window"))]
type Screen = launcher::NoScreen;

#[derive(clap::Args)]
struct ArenaDemo {
    /// What to play; the host's holds for all [default: deathmatch, until player 1 picks another in the menu]
    #[arg(long, global = true, value_enum)]
    mode: Option<Mode>,
}

impl Demo for ArenaDemo {
    type Game = Arena;
    type Bot = Bot;

    const NAME: &str = "arena";
    const ABOUT: &str = "A top-down shooter for up to sixteen, played over tickback";
    const PLAYERS: RangeInclusive<usize> = 2..=16;

    fn game(&self) -> Arena {
        Arena
    }

    fn configure(&self, config: &mut Config) {
        let (mode, endless) = (self.mode.unwrap_or_default(), config.frame_limit.is_some());
        config.settings = Settings { mode, open: self.mode.is_none() && !endless, endless }.to_bytes();
        config.absence = Absence::Continue;
    }

    fn mode(&self) -> String {
        self.mode.map_or(String::new(), |mode| format!("{mode:?}").to_lowercase())
    }

    fn bot(seed: u64, seat: Seat) -> Bot {
        Bot::new(seed, seat)
    }

    fn play(bot: &mut Bot, world: &World) -> Pad {
        bot.play(world)
    }

    fn tally(world: &World) -> Vec<(&'static str, u64)> {
        vec![("kills", world.contest.kills.into()), ("rounds", world.contest.rounds.into())]
    }
}

fn main() -> ExitCode {
    launcher::run::<ArenaDemo, Screen>()
}
