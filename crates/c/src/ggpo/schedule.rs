//! A local player's inputs on the way through GGPO's frame delay, which is each player's own.

use std::collections::VecDeque;

use tickback::input::Input;

use super::keys::Keys;

/// GGPO's own queue overflows a little beyond this.
pub(super) const MAX_DELAY: usize = 100;

pub(super) struct Schedule {
    pub delay: usize,
    /// The frame of the first input.
    first: u64,
    inputs: VecDeque<Keys>,
}

impl Schedule {
    pub fn new() -> Schedule {
        Schedule { delay: 0, first: 0, inputs: VecDeque::with_capacity(8) }
    }

    /// Takes the input that is given on `frame`. If the delay has risen, the last one fills the gap. If it has fallen,
    /// inputs are dropped until the frames have caught up.
    #[inline]
    pub fn add(&mut self, frame: u64, input: &[u8]) {
        while self.first < frame && self.inputs.len() > 1 {
            self.inputs.pop_front();
            self.first += 1;
        }
        let place = (frame - self.first) as usize + self.delay;
        while self.inputs.len() < place {
            self.inputs.push_back(self.inputs.back().copied().unwrap_or_else(Keys::blank));
        }
        if self.inputs.len() == place {
            self.inputs.extend(Keys::decode(input));
        }
    }

    /// The input that is played on `frame`, or the last one if that has none yet.
    #[inline]
    pub fn get(&self, frame: u64) -> Option<&Keys> {
        self.inputs.get(frame.saturating_sub(self.first) as usize).or(self.inputs.back())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_starts_with_zeros_repeats_when_it_rises_and_drops_when_it_falls() {
        let mut schedule = Schedule::new();
        let play = |(frame, delay): (u64, usize)| {
            schedule.delay = delay;
            schedule.add(frame, &[frame as u8 + 1]);
            schedule.get(frame).unwrap().0[0]
        };
        let played = Vec::from_iter((0..).zip([1, 1, 3, 3, 3, 0, 0, 0, 0, 0]).map(play));
        assert_eq!(played, [0, 1, 2, 2, 2, 3, 4, 5, 9, 10]);
    }
}
