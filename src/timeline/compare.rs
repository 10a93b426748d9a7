//! Names the differences between two saved states.

use super::{Game, Timeline};
use crate::state::{self, Difference, State};

impl<G: Game> Timeline<G> {
    /// The fields that differ, or the bytes if either state has no names or is refused by the game.
    pub fn differences(&mut self, ours: &[u8], theirs: &[u8]) -> Vec<Difference> {
        // A state with no names would be made to load another peer's bytes for nothing.
        let has_names = self.live.fields().is_some();
        let mut text = |bytes: &[u8]| {
            let named = |game: &G, state: &mut G::State| game.validate(state).ok().and_then(|()| state::text(state));
            (has_names && bytes.len() <= state::NAMEABLE).then(|| self.inspect(bytes, named).ok().flatten()).flatten()
        };
        state::explain((text(ours), ours), (text(theirs), theirs))
    }
}
