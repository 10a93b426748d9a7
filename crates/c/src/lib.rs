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
mod sizes;
mod start;
mod state;
mod status;
mod tick;
mod transport;
mod update;
mod world;
mod writer;

// Only C uses these.
pub use {config::TB_TEXT_CAPACITY, math::TB_FX_ONE};

/// The same in every release, since a program that was built for one runs with all later ones.
pub const TB_API_VERSION: u32 = 1;
/// Rises with each release that adds to this header. The first had no such number.
pub const TB_API_REVISION: u32 = 2;

/// The `TB_API_VERSION` of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn tb_api_version() -> u32 {
    TB_API_VERSION
}

/// The `TB_API_REVISION` of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn tb_api_revision() -> u32 {
    TB_API_REVISION
}
