//! A seat's recent inputs, as a predictor sees them.

use super::Input;

/// How many of a seat's last inputs a predictor can look at.
pub(crate) const DEPTH: usize = 16;

/// The last real inputs of one seat, for [`Game::predict`](crate::Game::predict).
pub struct History<'a, I> {
    pub(crate) lookup: &'a dyn Fn(usize) -> Option<I>,
    pub(crate) last: I,
    pub(crate) ahead: u32,
}

impl<I: Input> History<'_, I> {
    /// The newest real input, or the neutral one if there is none yet.
    pub fn last(&self) -> I {
        self.last.clone()
    }

    /// Up to 16 real inputs, newest first.
    pub fn iter(&self) -> impl Iterator<Item = I> {
        (0..DEPTH).map_while(self.lookup)
    }

    /// How far the frame to predict lies past the newest real input: 1 for the very next frame.
    pub fn ahead(&self) -> u32 {
        self.ahead
    }
}
