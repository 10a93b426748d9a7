//! Keeps a game's state in step with an input log.

mod game;

pub use game::{Game, Setup, Tick};
