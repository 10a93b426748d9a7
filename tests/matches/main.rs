//! Whole matches through the public API, in virtual time unless a test says otherwise.

mod checks;
mod life;
mod reach;
mod referee;
mod relays;
mod rig;
mod rollback;
mod roster;
mod security;
mod sockets;
mod time;
mod transfers;
