//! Whole matches through the public API, in virtual time unless a test says otherwise.

mod checks;
mod life;
mod referee;
mod rig;
mod rollback;
mod roster;
mod security;
mod sockets;
mod time;
