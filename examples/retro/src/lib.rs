//! A libretro core and a ROM as a tickback game.
//!
//! [`Retro`] is the game, [`Machine`] is its state, and an input is a joypad: one bit for each of libretro's buttons.

mod bot;
mod cartridge;
mod error;
mod game;
mod libretro;
mod machine;
mod picture;
mod quirks;
mod state_file;

pub use bot::Bot;
pub use cartridge::Cartridge;
pub use error::Error;
pub use game::Retro;
pub use libretro::{Calls, Core, PORTS};
pub use machine::Machine;
pub use picture::Picture;
pub use quirks::Settle;
