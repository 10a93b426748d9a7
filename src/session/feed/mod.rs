//! The confirmed frames of all seats as one stream, which spectators, joiners and a referee's players follow.

mod bookmark;
mod client;
mod cursor;
mod format;
mod relay;
mod server;
mod subscriber;
#[cfg(test)]
mod tests;

pub(super) use bookmark::bookmark;
pub(super) use client::{CATCH_UP, FeedClient, play_out};
pub(super) use cursor::Cursor;
#[cfg(any(test, fuzzing))]
pub(super) use format::follow;
pub(super) use format::row_width;
pub(crate) use relay::FANOUT;
pub(super) use server::FeedServer;
