//! The recent confirmed checksums and states, kept so that a mismatch can be traced and mended.

use std::collections::VecDeque;

use crate::Frame;
use crate::protocol::Rules;
use crate::state::{Checksum, State};
use crate::timeline::{Confirmed, SMALL_STATE};

/// Frames that can pass before a check has been compared and asked about.
const LAG: usize = 110;
/// The most bytes of large states that are kept.
const MEMORY: usize = 256 << 20;

#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub sums: VecDeque<(Frame, Checksum)>,
    states: VecDeque<(Frame, Vec<u8>)>,
    spare: Vec<Vec<u8>>,
    check_every: usize,
    /// Whether the states between two checks are kept too.
    dense: bool,
    /// Of the last state kept.
    pub size: usize,
}

impl Evidence {
    pub fn new(rules: &Rules, size: usize) -> Evidence {
        let check_every = rules.check_every as usize;
        let mut evidence =
            Evidence { check_every, dense: rules.hash_all && size <= SMALL_STATE, size, ..Evidence::default() };
        evidence.sums.reserve(check_every + LAG);
        evidence.states.reserve(evidence.room());
        evidence.spare = (0..evidence.room()).map(|_| Vec::with_capacity(size)).collect();
        evidence
    }

    fn room(&self) -> usize {
        if self.dense {
            self.check_every + LAG
        } else {
            (2 + LAG / self.check_every).min(MEMORY / self.size.max(1)).max(2)
        }
    }

    #[inline]
    pub fn keep<S: State>(&mut self, frame: Frame, checksum: Checksum, state: &Confirmed<'_, S>, checked: bool) {
        if self.sums.len() >= self.check_every + LAG {
            self.sums.pop_front();
        }
        self.sums.push_back((frame, checksum));
        if self.dense || checked {
            while self.states.len() >= self.room() {
                self.spare.clear();
                self.spare.extend(self.states.pop_front().map(|(_, bytes)| bytes));
            }
            let mut bytes = self.spare.pop().unwrap_or_default();
            bytes.clear();
            state.save(&mut bytes);
            self.size = bytes.len();
            // A state with `Vec`s may outgrow being kept on every frame.
            self.dense &= self.size <= 4 * SMALL_STATE;
            self.states.push_back((frame, bytes));
        }
    }

    /// The earliest state kept at or after `frame`.
    pub fn state_from(&self, frame: Frame) -> Option<&(Frame, Vec<u8>)> {
        self.states.iter().find(|(at, _)| *at >= frame)
    }

    /// A copy of what lies between the check at `frame` and the one before it.
    pub fn leading_to(&self, frame: Frame) -> Evidence {
        let span = frame - self.check_every as u64..=frame;
        Evidence {
            sums: self.sums.iter().filter(|(at, _)| span.contains(at)).copied().collect(),
            states: self.states.iter().filter(|(at, _)| span.contains(at) && at != span.start()).cloned().collect(),
            spare: Vec::new(),
            ..*self
        }
    }

    /// Forgets all but a state to start from, which a replay of the first frames will need.
    pub fn begin(&mut self, frame: Frame, save: impl FnOnce(&mut Vec<u8>)) {
        self.sums.clear();
        self.spare.extend(self.states.drain(..).map(|(_, bytes)| bytes));
        let mut bytes = self.spare.pop().unwrap_or_default();
        bytes.clear();
        save(&mut bytes);
        self.states.push_back((frame, bytes));
    }
}
