//! The `retro` program: a core and a ROM, handed to the launcher.

#[cfg(feature = "window")]
mod view;

use std::error::Error;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;

use launcher::Demo;
use retro::{Bot, Cartridge, Machine, PORTS, Retro, Settle};
use tickback::{Config, Seat};

#[cfg(feature = "window")]
type Screen = launcher::window::Windowed<view::RetroView>;
#[cfg(not(feature = "window"))]
type Screen = launcher::NoScreen;

#[derive(clap::Args)]
struct RetroDemo {
    /// The libretro core, such as nestopia_libretro.so
    #[arg(long, global = true, value_name = "FILE")]
    core: Option<PathBuf>,
    /// The game
    #[arg(long, global = true, value_name = "FILE")]
    rom: Option<PathBuf>,
    /// Start from this state, which F2 saved; only the host's counts
    #[arg(long, global = true, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Show the game this many frames further on, to hide its own input lag
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    run_ahead: u32,
    /// As host, start at once, and let the other player join late
    #[arg(long, global = true)]
    start_alone: bool,
    /// When to bring the core to rest; the same on all peers [default: what the core is known to need]
    #[arg(long, global = true, value_enum, value_name = "WHEN")]
    settle: Option<Settle>,
    #[arg(skip)]
    game: Option<Retro>,
}

impl Demo for RetroDemo {
    type Game = Retro;
    type Bot = Bot;

    const NAME: &str = "retro";
    const ABOUT: &str = "A libretro core and a ROM, played over tickback";
    const PLAYERS: RangeInclusive<usize> = PORTS..=PORTS;

    fn prepare(&mut self) -> Result<(), Box<dyn Error>> {
        let (core, rom) = self.core.as_ref().zip(self.rom.as_ref()).ok_or("give both --core and --rom")?;
        let mut cartridge = Cartridge::open(core, rom, self.settle)?;
        if let Some(path) = &self.state {
            cartridge.begin_with(path)?;
        }
        self.game = Some(Retro::new(cartridge));
        Ok(())
    }

    fn game(&self) -> Retro {
        self.game.clone().expect("the launcher prepares a demo first")
    }

    fn configure(&self, config: &mut Config) {
        self.game().configure(config);
        config.run_ahead = self.run_ahead;
        config.start_with = self.start_alone.then_some(1);
    }

    fn bot(seed: u64, seat: Seat) -> Bot {
        Bot::new(seed, seat)
    }

    fn play(bot: &mut Bot, _: &Machine) -> u16 {
        bot.play()
    }

    fn play_blind(bot: &mut Bot) -> Option<u16> {
        Some(bot.play())
    }

    fn tally(_: &Machine) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}

fn main() -> ExitCode {
    launcher::run::<RetroDemo, Screen>()
}
