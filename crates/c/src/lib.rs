//! The C API of tickback. `include/tickback.h` is generated from these items and their comments.

#![allow(unsafe_code, reason = "this is the boundary with C")]
#![allow(clippy::missing_safety_doc, reason = "one contract holds for all, at the top of the header")]

mod check;
mod config;
mod control;
mod error;
mod event;
mod game;
mod handle;
mod math;
mod raw;
mod replay;
mod start;
mod state;
mod status;
mod tick;
mod transport;
mod update;

// Only C uses these.
pub use {config::TB_TEXT_CAPACITY, math::TB_FX_ONE};
