//! The draws that scenarios are generated from.

use crate::math::Rng;

pub(super) struct Dice(pub Rng);

impl Dice {
    pub fn range(&mut self, least: u64, most: u64) -> u64 {
        least + u64::from(self.0.below((most - least + 1) as u32))
    }

    pub fn index(&mut self, count: usize) -> usize {
        self.0.below(count as u32) as usize
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.0.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())]
    }
}
