//! Picks the cheaper way to keep snapshots. The choice never changes a result, so it may depend on a clock.

use super::cost::Costs;
use super::spacing::{Play, Spacing};
use crate::state::Snapshot;

/// How snapshots are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Snapshots {
    /// Measure the game as it runs, and choose by what its steps and snapshots cost.
    #[default]
    Auto,
    /// Save every predicted frame. Best when a step costs more than a copy.
    Ring,
    /// Keep a confirmed state behind the predicted one, and few others or none. Best for large states.
    Trailing,
}

/// Frames between two choices of scheme, and between two plans of spacing.
const PERIOD: u32 = 120;
const REPLAN: u32 = 8;
/// The rollbacks for each frame that are assumed at first, and the weight of the latest frames in their mean.
const USUAL_RATE: f64 = 0.15;
const RATE_GAIN: f64 = 1.0 / 8.0;
/// With this many slices, copying and hashing one costs less than a save.
const FEWEST_SLICES: usize = 4;
/// From this many bytes on, a save to a buffer that is not in the cache makes a tick stand out.
const COLD_SAVE_SHOWS: usize = 256 << 10;

/// What a state is like.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub copies: bool,
    pub tracked: bool,
    pub small: bool,
}

pub(super) struct Scheme {
    /// Whether every predicted frame is saved.
    pub ring: bool,
    /// For a state that cannot be duplicated.
    pub spacing: Option<Spacing>,
    pub costs: Costs,
    pub play: Play,
    automatic: bool,
    frames: u32,
    rollbacks: u64,
    resimulated: u64,
    /// The rollbacks since the last plan.
    recent: u32,
}

impl Scheme {
    pub fn new(wanted: Snapshots, Traits { copies, tracked, small }: Traits, window: u32, hash_all: bool) -> Scheme {
        let ring = if wanted == Snapshots::Auto { small && !tracked } else { wanted == Snapshots::Ring };
        let play = Play { full: u64::from(window) + 1, depth: 0, rate: USUAL_RATE, hash_all };
        Scheme {
            ring,
            spacing: (!copies).then(|| if ring { Spacing::EVERY_FRAME } else { Spacing::sparse(play.full) }),
            costs: Costs::default(),
            play,
            // A tracked state copies cheaply only to and from one twin.
            automatic: wanted == Snapshots::Auto && !(copies && tracked),
            frames: 0,
            rollbacks: 0,
            resimulated: 0,
            recent: 0,
        }
    }

    pub fn count_rollback(&mut self, depth: u64) {
        self.rollbacks += 1;
        self.recent += 1;
        self.resimulated += depth;
    }

    /// Counts a confirmed frame.
    #[inline]
    pub fn count_frame(&mut self) {
        self.frames += 1;
        if self.frames.is_multiple_of(REPLAN) && self.spacing.is_some() {
            let rate = f64::from(std::mem::take(&mut self.recent).min(REPLAN)) / f64::from(REPLAN);
            self.play.rate += (rate - self.play.rate) * RATE_GAIN;
            self.replan();
        } else if self.frames == 1 && self.spacing.is_some() {
            // The first plan was made before any step had been timed.
            self.replan();
        }
        if self.frames == PERIOD {
            if let Some((step, copy)) = self.step_and_copy().filter(|_| self.automatic && self.spacing.is_none()) {
                self.decide(step, copy);
            }
            (self.frames, self.rollbacks, self.resimulated) = (0, 0, 0);
        }
    }

    pub fn replan(&mut self) {
        if let Some(spacing) = Spacing::measured(&self.costs, self.play).filter(|_| self.automatic) {
            (self.spacing, self.ring) = (Some(spacing), spacing.every == 1);
        }
    }

    fn step_and_copy(&self) -> Option<(u64, u64)> {
        let Costs { step, save, restore } = &self.costs;
        step.nanos().zip(restore.nanos().into_iter().chain(save.nanos()).min())
    }

    /// Whether one more copy would make a full rollback a quarter slower.
    pub fn copy_would_show(&self) -> bool {
        let shows = |(step, copy): (u64, u64)| 4 * copy > self.play.full * step + copy;
        !self.ring && self.step_and_copy().is_none_or(shows)
    }

    /// For how many frames rollbacks can do without a newer snapshot, if this one is worth copying out in that time.
    /// One with a stamp is not, since it is saved by its changes alone.
    pub fn may_lend(&self, snapshot: &Snapshot) -> Option<usize> {
        let worth = self.automatic && snapshot.stamp == 0 && snapshot.bytes.len() >= COLD_SAVE_SHOWS;
        let frames = self.spacing.filter(|_| worth && !self.ring)?.reach.saturating_sub(self.play.full + 1);
        Some(frames as usize).filter(|&frames| frames >= FEWEST_SLICES)
    }

    /// Compares what each scheme adds to the steps and restores that both need.
    fn decide(&mut self, step: u64, copy: u64) {
        let frames = u64::from(self.frames);
        let ring = copy * (frames + self.resimulated - self.rollbacks);
        let trailing = step * frames.saturating_sub(self.rollbacks);
        self.ring = if self.ring { ring * 3 < trailing * 4 } else { ring * 4 < trailing * 3 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choice(ring_at_first: bool, step: u64, copy: u64) -> bool {
        let traits = Traits { copies: true, tracked: false, small: ring_at_first };
        let mut scheme = Scheme::new(Snapshots::Auto, traits, 8, false);
        (scheme.frames, scheme.rollbacks, scheme.resimulated) = (120, 18, 60);
        scheme.decide(step, copy);
        scheme.ring
    }

    #[test]
    fn the_cheaper_scheme_wins_and_a_near_tie_changes_nothing() {
        assert!(choice(false, 100_000, 2_000));
        assert!(!choice(true, 200, 2_000));
        assert!(choice(true, 3_200, 2_000));
        assert!(!choice(false, 3_200, 2_000));
    }
}
