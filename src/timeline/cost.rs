//! What a game's steps and snapshots take. The timings choose between ways to the same result, and never change one.

/// One in this many calls is timed. It is odd so as not to fall in with the window.
const SAMPLE_EVERY: u32 = 31;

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

    pub fn nanos(&self) -> Option<u64> {
        self.recent.iter().flatten().copied().min()
    }
}

#[derive(Default)]
pub(super) struct Costs {
    pub step: Cost,
    pub save: Cost,
    pub restore: Cost,
}
