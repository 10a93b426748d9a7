//! Games that own their world, through the public API and in virtual time.

mod checks;
mod console;
#[path = "../games/mod.rs"]
mod games;
mod hosts;
mod loops;
#[allow(dead_code)]
#[path = "../matches/rig.rs"]
mod rig;
mod snapshots;
