//! Whole matches through the public API, in virtual time unless a test says otherwise.

mod checks;
mod feel;
mod life;
mod loading;
mod passwords;
mod reach;
mod referee;
mod relays;
mod results;
mod rig;
mod rollback;
mod roster;
mod security;
mod sockets;
mod time;
mod transfers;
