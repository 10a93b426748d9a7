//! Picks the cheaper way to keep snapshots. The choice never changes a result, so it may depend on a clock.

/// How snapshots are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Snapshots {
    /// Measure the game as it runs, and use the cheaper of the two.
    #[default]
    Auto,
    /// Save every predicted frame. Best when a step costs more than a copy.
    Ring,
    /// Step a confirmed state behind the predicted one. Best for large states.
    Trailing,
}

/// One in this many steps and copies is timed. It is odd so as not to fall in with the window.
const SAMPLE_EVERY: u32 = 31;
/// Frames between two decisions.
const PERIOD: u32 = 120;

/// The cheapest of the recent timings, since noise only ever adds.
#[derive(Default)]
pub(super) struct Cost {
    countdown: u32,
    recent: [Option<u64>; 4],
}

impl Cost {
    #[inline]
    pub fn time<R>(&mut self, work: impl FnOnce() -> R) -> R {
        // The browser has no `Instant`, and stays with the first guess.
        let started = (self.countdown == 0 && cfg!(not(target_family = "wasm"))).then(std::time::Instant::now);
        self.countdown = self.countdown.wrapping_sub(1);
        let result = work();
        if let Some(started) = started {
            self.recent.rotate_right(1);
            self.recent[0] = Some(started.elapsed().as_nanos() as u64);
            self.countdown = if self.recent.contains(&None) { 0 } else { SAMPLE_EVERY - 1 };
        }
        result
    }

    fn nanos(&self) -> Option<u64> {
        self.recent.iter().flatten().copied().min()
    }
}

pub(super) struct Scheme {
    pub ring: bool,
    automatic: bool,
    pub step: Cost,
    pub copy: Cost,
    frames: u32,
    rollbacks: u64,
    resimulated: u64,
}

impl Scheme {
    pub fn new(wanted: Snapshots, copies: bool, tracked: bool, small: bool) -> Scheme {
        let ring = match wanted {
            _ if !copies => true,
            Snapshots::Auto => small && !tracked,
            pinned => pinned == Snapshots::Ring,
        };
        // A tracked state copies cheaply only to and from one twin.
        let automatic = wanted == Snapshots::Auto && copies && !tracked;
        let (step, copy) = Default::default();
        Scheme { ring, automatic, step, copy, frames: 0, rollbacks: 0, resimulated: 0 }
    }

    pub fn count_rollback(&mut self, depth: u64) {
        self.rollbacks += 1;
        self.resimulated += depth;
    }

    /// Counts a new predicted frame.
    #[inline]
    pub fn count_frame(&mut self) {
        self.frames += 1;
        if self.frames == PERIOD {
            if let (true, Some(step), Some(copy)) = (self.automatic, self.step.nanos(), self.copy.nanos()) {
                self.decide(step, copy);
            }
            (self.frames, self.rollbacks, self.resimulated) = (0, 0, 0);
        }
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
        let mut scheme = Scheme::new(Snapshots::Auto, true, false, ring_at_first);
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
