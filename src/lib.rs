//! Deterministic rollback netcode for fighting and action games.

mod ids;
pub mod input;
pub mod kit;
pub mod math;
pub mod state;
mod text;
mod timeline;
pub mod transport;

pub use ids::{Frame, PeerId, Seat, Seats, Time};
pub use timeline::{Game, Setup, Tick};
