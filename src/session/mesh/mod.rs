//! A match with no referee. Each member writes one stream, gathers the others', and keeps the roster with them.
//!
//! Each part keeps its own entry for every player, at the player's index in the roster.

mod paths;
mod streams;

mod clock;
mod cut;
mod exchange;
mod seating;
mod split;

mod member;
mod role;

#[cfg(test)]
mod tests;

pub(super) use member::Mesh;
