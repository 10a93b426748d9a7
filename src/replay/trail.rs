//! The states that a player keeps around where it is, so that going back a little costs little.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Snapshot;
use crate::Frame;

/// Frames between two states.
pub(super) const SPACING: u64 = 8;
/// The most states and bytes that are kept, though never fewer than two states.
const STATES: usize = 512;
const MEMORY: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Trail {
    states: BTreeMap<Frame, Snapshot>,
    /// The bytes of a recent state.
    pub size: usize,
}

impl Trail {
    fn room(&self) -> usize {
        (MEMORY / self.size.max(1)).clamp(2, STATES)
    }

    /// Whether the state at `frame` should be kept by a player on its way to `goal`.
    pub fn wants(&self, frame: Frame, goal: Frame) -> bool {
        let is_near = goal.since(frame) < self.room() as u64 * SPACING;
        frame.0.is_multiple_of(SPACING) && is_near && !self.states.contains_key(&frame)
    }

    /// Keeps a state, in place of those that are furthest from `goal` if there is no room.
    pub fn add(&mut self, snapshot: Snapshot, goal: Frame) {
        self.size = snapshot.state.len();
        self.states.insert(snapshot.frame, snapshot);
        while self.states.len() > self.room() {
            let ends = [self.states.keys().next(), self.states.keys().next_back()].into_iter().flatten();
            let furthest = ends.copied().max_by_key(|frame| frame.0.abs_diff(goal.0));
            self.states.remove(&furthest.unwrap_or_default());
        }
    }

    pub fn last_in(&self, frames: Range<Frame>) -> Option<&Snapshot> {
        self.states.range(frames.start..frames.end.max(frames.start)).next_back().map(|(_, snapshot)| snapshot)
    }

    /// The next state that is missing within `frames`, if there is room for all from their start to `goal`.
    pub fn gap(&self, frames: Range<Frame>, goal: Frame) -> Option<Frame> {
        let from = self.last_in(frames.clone()).map_or(frames.start, |kept| kept.frame);
        let next = from - from.0 % SPACING + SPACING;
        (next < frames.end && goal.since(frames.start) < self.room() as u64 * SPACING).then_some(next)
    }
}
