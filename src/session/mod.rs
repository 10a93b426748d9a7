//! Agrees on an input log with other peers. It has no game state, socket, clock or entropy of its own.
//!
//! A module uses only those in the groups above it.

mod foreign;
mod info;
mod loading;
mod local;
mod outbox;
mod pacing;
mod stream;

mod frames;
mod ggrs;
mod sender;

mod repeats;
mod roster;

mod feed;

mod role;

mod join;
mod lobby;
mod mesh;
mod referee;

mod state;

mod machine;

mod queries;

#[cfg(test)]
mod fixtures;
#[cfg(any(test, fuzzing))]
pub(crate) mod parsers;

pub(crate) use feed::FANOUT;
pub use info::{PeerInfo, Progress, Stalls};
pub(crate) use local::{Booking, Local};
pub(crate) use machine::{Opening, Session};
pub(crate) use outbox::Notice;
pub(crate) use referee::Judge;
pub(crate) use role::{Stage, Writer};
pub(crate) use sender::BURST;
