//! Names the differences between two saved states.

use std::fmt::{Error, Result, Write};

use super::{Game, Timeline};
use crate::state::{self, Difference, State};

/// Larger states are compared as bytes, since their text would take too long to print.
const NAMEABLE: usize = 4 << 20;
/// Bytes in a state's text. Indentation makes that of a deep state thousands of times as long as the state.
const TEXT: usize = 128 << 20;

/// Takes text until there is too much.
struct Page(String);

impl Write for Page {
    fn write_str(&mut self, text: &str) -> Result {
        (self.0.len() + text.len() <= TEXT).then(|| self.0.push_str(text)).ok_or(Error)
    }
}

impl<G: Game> Timeline<G> {
    /// The fields that differ, or the bytes if either state has no names or is refused by the game.
    pub fn differences(&mut self, ours: &[u8], theirs: &[u8]) -> Vec<Difference> {
        // A state with no names would be made to load another peer's bytes for nothing.
        let has_names = self.live.fields().is_some();
        let mut text = |bytes: &[u8]| {
            let named = |game: &G, state: &mut G::State| {
                let (fields, mut page) = (game.validate(state).ok().and(state.fields())?, Page(String::new()));
                write!(page, "{fields:#?}").ok().map(|()| page.0)
            };
            (has_names && bytes.len() <= NAMEABLE).then(|| self.inspect(bytes, named).ok().flatten()).flatten()
        };
        state::explain((text(ours), ours), (text(theirs), theirs))
    }
}
