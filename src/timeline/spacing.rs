//! On which frames to save a state that cannot be duplicated.
//!
//! A rollback loads the newest snapshot at or before the wrong frame, so each snapshot that is left out costs steps
//! later. The plan keeps every tick close to the least that a full rollback can take, which is a load, a save and the
//! window's steps. Within that bound it makes the mean tick cheapest.

use super::cost::Costs;

/// The share by which a tick may exceed a full rollback.
const SLACK: f64 = 1.0 / 16.0;
/// The most frames by which a snapshot may lag the confirmed frame, besides the window.
pub(crate) const MOST_LAG: u64 = 32;
/// A state that is hashed on every frame is also saved on each, unless a save takes more nanoseconds than this.
const CHEAP_SAVE: u64 = 100_000;

/// What play has been like of late.
#[derive(Clone, Copy)]
pub(super) struct Play {
    /// The steps of a tick that rolls back by the whole window.
    pub full: u64,
    /// The frames that are predicted.
    pub depth: u64,
    /// Rollbacks for each frame.
    pub rate: f64,
    pub hash_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spacing {
    /// The frames from one snapshot to the next.
    pub every: u64,
    /// The most steps that a tick may have to run.
    pub reach: u64,
    /// What a save costs, and what a tick may spend on its steps and saves, both in steps.
    save: f64,
    budget: f64,
}

impl Spacing {
    pub const EVERY_FRAME: Spacing = Spacing { every: 1, reach: u64::MAX, save: 0.0, budget: f64::INFINITY };

    /// For saves that cost far more than steps.
    pub fn sparse(full: u64) -> Spacing {
        Spacing { every: MOST_LAG, reach: full + MOST_LAG, save: 1e6, budget: 1.5e6 }
    }

    /// The plan for these costs, once they are known.
    pub fn measured(costs: &Costs, play: Play) -> Option<Spacing> {
        let save = costs.save.nanos()?;
        if play.hash_all && save <= CHEAP_SAVE {
            return Some(Spacing::EVERY_FRAME);
        }
        let step = costs.step.nanos()?.max(1) as f64;
        Some(Spacing::plan(save as f64 / step, costs.restore.nanos().unwrap_or(save) as f64 / step, play))
    }

    fn plan(save: f64, restore: f64, Play { full, depth, rate, .. }: Play) -> Spacing {
        let slack = SLACK * (full as f64 + save + restore);
        let reach = full + (slack as u64).min(MOST_LAG);
        // A snapshot is of use only if no rollback comes before its frame is confirmed. A frame then costs
        // `save / every`, and `every / 2` more steps in a rollback. The sum is least at this root.
        let useful = rate * (1.0 - rate).powi(depth as i32);
        let best = (2.0 * save / useful.max(1e-9)).sqrt().round() as u64;
        let every = best.min(reach.saturating_sub(depth)).clamp(1, MOST_LAG);
        // A save that is not needed gets only half the slack, since a step's cost is that of the quickest.
        Spacing { every, reach, save, budget: full as f64 + save + slack / 2.0 }
    }

    /// Whether a rollback that passes the confirmed frame is to save it, `lag` frames after the last snapshot. Such a
    /// save is never wasted, so it comes early. With a full window any lag would lengthen the worst tick.
    pub fn moves_up(&self, lag: u64, play: Play) -> bool {
        2 * lag >= self.every || play.depth + 1 >= play.full
    }

    /// Whether a tick with this many steps has time for this many saves.
    pub fn affords(&self, steps: u64, saves: u64) -> bool {
        steps as f64 + saves as f64 * self.save <= self.budget
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(save: f64, depth: u64, rate: f64) -> Spacing {
        Spacing::plan(save, save, Play { full: 9, depth, rate, hash_all: false })
    }

    #[test]
    fn snapshots_thin_out_as_saves_get_dearer() {
        assert_eq!([0.01, 0.5, 20.0, 1000.0].map(|save| plan(save, 3, 0.15).every), [1, 3, 9, 32]);
    }

    #[test]
    fn a_full_rollback_has_time_for_more_saves_only_if_they_are_cheap() {
        let saves = |save| (1..).take_while(|&saves| plan(save, 8, 0.15).affords(9, saves)).count();
        assert_eq!([0.05, 0.3, 1.0, 1000.0].map(saves), [6, 2, 1, 1]);
        assert!(Spacing::sparse(9).affords(9, 1) && !Spacing::sparse(9).affords(9, 2));
    }

    #[test]
    fn with_a_full_window_a_snapshot_lags_only_if_steps_are_cheap() {
        assert_eq!([1.0, 12.0, 1000.0].map(|save| plan(save, 8, 0.15).reach), [9, 11, 41]);
    }
}
