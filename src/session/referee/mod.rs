//! A match under a referee. Each client sends its own stream up, and follows the referee's feed.

mod terms;

mod steering;
mod uplink;
mod writer;

mod client;
mod server;

#[cfg(test)]
mod tests;

pub(super) use client::Client;
pub(super) use server::Referee;
pub(crate) use terms::Judge;
