//! The confirmed frames of all seats as one stream, which spectators, joiners and a referee's players follow.

mod client;
mod format;
mod server;
#[cfg(test)]
mod tests;

pub(super) use client::{CATCH_UP, FeedClient, play_out};
#[cfg(any(test, fuzzing))]
pub(super) use format::follow;
pub(super) use format::row_width;
pub(super) use server::{Cursor, FeedServer};
