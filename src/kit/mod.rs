//! Parts that most action games need. All but [`Smoother`] are plain data, to keep in a game's state.
//!
//! Their bytes may come from another machine, so no method panics on any bit pattern.

mod entities;
mod fsm;
mod grid;
mod motion;
mod plain;
mod pool;
mod smoother;

pub use entities::{Column, Entities, Full, Join};
pub use fsm::{Fsm, Machine};
pub use grid::Grid;
pub use motion::{Direction, Motions};
pub use plain::{Enum, Flag};
pub use pool::{Handle, Pool};
pub use smoother::Smoother;
