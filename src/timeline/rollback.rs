//! Moves the live state: back to a snapshot, and on frame by frame.

use super::snapshots::Saved;
use super::{Ending, Game, Hints, Tick, Timeline, Witness};
use crate::input::InputLog;
use crate::state::State;
use crate::{Frame, Seats, limits};

/// A trailing state stops following after this many frames in a row that needed no prediction.
const TRAILING_PATIENCE: u32 = 30;

/// How far an advance goes.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    /// The frames that the live state is to have run. It is within the window.
    pub target: Frame,
    /// The hints that a step gets if they are true of it.
    pub hints: Hints,
    /// Whether the caller runs the last of them, if that is a new one.
    pub open: bool,
}

impl From<Frame> for Goal {
    fn from(target: Frame) -> Goal {
        Goal { target, hints: Hints::PLAYED, open: false }
    }
}

impl<G: Game> Timeline<G> {
    /// Takes in all that the log has learned, and runs up to the goal. It first closes a frame that the caller has run.
    pub fn advance(&mut self, log: &mut InputLog, goal: impl Into<Goal>, mut witness: impl Witness<G::State>) {
        let (goal, witness) = (goal.into(), &mut witness);
        if std::mem::take(&mut self.open) {
            self.note_step(self.frame);
            self.close_frame(log, witness);
        }
        let goal = Goal { target: goal.target.max(self.frame), ..goal };
        let wrong = log.take_changed();
        let right = wrong.map_or(log.confirmed(), |(frame, _)| frame.min(log.confirmed()));
        self.saves = 0;
        // A poll plans for the frame that will follow it.
        self.scheme.play.depth = goal.target.max(self.frame + 1).since(log.confirmed());
        while self.confirmed < right.min(self.frame) && self.stop.is_none() && self.pass_snapshot(log) {
            self.confirm(log, witness);
        }
        if self.stop.is_some() {
            return;
        }
        let wrong = wrong.filter(|(frame, _)| *frame < self.frame);
        if let Some((frame, seat)) = wrong.filter(|(frame, _)| self.ending.is_none_or(|it| it.frame >= *frame)) {
            let depth = self.frame.since(frame).min(limits::WINDOW.into());
            self.depths[seat.index()][depth as usize] += 1;
            self.scheme.count_rollback(depth);
            self.ending = self.round.ending;
        }
        let refresh = self.confirmed < right.min(self.frame) || (wrong.is_none() && self.lags(goal.target));
        let back_to = if refresh { Some(self.confirmed) } else { wrong.map(|(frame, _)| frame) };
        if let Some(frame) = back_to {
            self.rewind(log, frame, witness);
        }
        // A rollback in a poll is part of the tick whose new frame follows it.
        let (mut steps, reached) = (goal.target.since(self.frame), self.reached);
        if back_to.is_none() {
            (steps, self.saves) = (steps + self.polled.0, self.saves + self.polled.1);
        }
        while self.frame < goal.target && self.round.origin < self.cleared && self.stop.is_none() && !self.open {
            self.save_if_due(log, steps, back_to.is_some());
            self.run_frame(log, goal, witness);
        }
        if self.reached != reached {
            self.polled = (0, 0);
        } else if back_to.is_some() {
            self.polled = (steps, self.saves);
        }
    }

    /// Moves the first snapshot past the next frame to be confirmed, as far as it can follow. Returns false if the
    /// state after that frame is needed, and only a rollback can get it.
    fn pass_snapshot(&mut self, log: &InputLog) -> bool {
        let next = self.confirmed + 1;
        if self.snapshots.frame(1) == Some(next) {
            self.snapshots.drop_first();
        } else if !self.snapshots.copies {
            return next == self.frame || !self.is_checked(next);
        } else if next == self.frame && self.scheme.ring {
            self.snapshots.drop_first();
        } else {
            self.step_trailing(log);
        }
        true
    }

    /// Whether the first snapshot is so far behind that a rollback in the next tick would run too long.
    fn lags(&self, target: Frame) -> bool {
        let Some((spacing, first)) = self.scheme.spacing.zip(self.snapshots.frame(0)) else { return false };
        first < self.confirmed && self.confirmed < self.frame && target.since(first) >= spacing.reach
    }

    /// Takes the live state back to `wrong`, or to a frame before it.
    fn rewind(&mut self, log: &InputLog, wrong: Frame, witness: &mut impl Witness<G::State>) {
        if self.scheme.ring || !self.snapshots.copies {
            self.snapshots.drop_after(wrong);
        } else {
            self.snapshots.drop_after(self.confirmed);
            self.ending = self.round.ending;
            while self.confirmed < log.confirmed().min(self.frame) && self.stop.is_none() {
                self.step_trailing(log);
                self.confirm(log, witness);
            }
        }
        match self.scheme.costs.restore.time(|| self.snapshots.restore(&mut self.live)) {
            Ok(Some(frame)) => {
                // The frames that are run again get new guesses, and may not end the match as the old ones did.
                self.ending = self.ending.filter(|ending| ending.frame < frame).or(self.round.ending);
                self.frame = frame;
            }
            // A rematch on the way leaves no snapshot, and the live state already right.
            Ok(None) => {}
            Err(error) => self.fail(error),
        }
    }

    /// Saves the live state before a predicted frame, if the scheme wants that. This advance has `steps` in all.
    #[inline]
    fn save_if_due(&mut self, log: &InputLog, steps: u64, rolled_back: bool) {
        let frame = self.frame;
        let due = frame >= log.confirmed()
            && self.snapshots.last_frame().is_none_or(|last| match self.scheme.spacing {
                _ if last == frame => false,
                None => self.scheme.ring,
                // A rollback can move the first snapshot up, unless a check on the way has just done so.
                Some(spacing) if frame == self.confirmed && self.saves == 0 && rolled_back => {
                    let wanted = spacing.moves_up(frame.since(last), self.scheme.play) && !self.digester.borrows();
                    wanted || steps >= spacing.reach
                }
                Some(spacing) if frame == self.confirmed => frame.since(last) >= spacing.every,
                Some(spacing) => {
                    let wanted = frame.since(last) >= spacing.every || self.is_checked(frame);
                    wanted && spacing.affords(steps, self.saves + 1)
                }
            });
        if due {
            self.save();
        }
    }

    pub(super) fn save(&mut self) {
        let (frame, own) = (self.frame, !self.snapshots.copies);
        if own && frame == self.confirmed {
            self.snapshots.clear();
        }
        let hash = own && (self.options.hash_all || self.is_checked(frame)) && !self.live.hashes_saved_bytes();
        self.saves += 1;
        if let Err(error) = self.scheme.costs.save.time(|| self.snapshots.save(frame, &mut self.live, hash)) {
            self.fail(error);
        }
    }

    #[inline]
    fn run_frame(&mut self, log: &mut InputLog, goal: Goal, witness: &mut impl Witness<G::State>) {
        let (frame, shown) = (self.frame, self.frame - self.round.origin.0);
        if self.stop.is_some() {
            return;
        }
        if frame >= log.confirmed() {
            self.unpredicted = 0;
            self.stepper.predict(log, frame);
        } else if self.snapshots.copies {
            self.unpredicted = self.unpredicted.saturating_add(1);
            if self.scheme.ring || self.unpredicted > TRAILING_PATIENCE {
                self.snapshots.clear();
            }
            self.step_trailing(log);
        }
        let (first_run, last) = (frame >= self.reached, frame + 1 == goal.target);
        self.reached = self.reached.max(frame + 1);
        if self.plays(frame) {
            let is_shown = goal.hints.shown && (last || self.options.frame_limit == Some(shown + 1));
            self.stepper.hints = Hints { first_run: first_run && goal.hints.first_run, shown: is_shown };
            if goal.open && first_run && last {
                self.stepper.read(log, frame);
                self.open = !self.stepper.tick(log, frame, shown).1.waits();
                if self.open {
                    return;
                }
            }
            self.scheme.costs.step.time(|| self.stepper.step(&mut self.live, log, frame, shown));
        }
        self.note_step(frame);
        self.close_frame(log, witness);
    }

    #[inline]
    fn close_frame(&mut self, log: &InputLog, witness: &mut impl Witness<G::State>) {
        self.frame += 1;
        if self.frame == self.confirmed + 1 && self.frame <= log.confirmed() {
            self.confirm(log, witness);
        }
    }

    /// Steps the first snapshot, if there is one, through the next confirmed frame.
    fn step_trailing(&mut self, log: &InputLog) {
        let (frame, plays) = (self.confirmed, self.plays(self.confirmed));
        if let Some((at, Saved::Copy(state))) = self.snapshots.first_mut() {
            *at += 1;
            if plays {
                self.stepper.hints = Hints::HIDDEN;
                self.scheme.costs.step.time(|| self.stepper.step(state, log, frame, frame - self.round.origin.0));
            }
            self.note_step(frame);
        }
    }

    /// Whether `frame` comes before the match's end.
    #[inline]
    pub(super) fn plays(&self, frame: Frame) -> bool {
        self.ending.is_none_or(|ending| frame <= ending.frame)
    }

    /// Takes the result and the effects of a frame that has just been run.
    #[inline]
    fn note_step(&mut self, frame: Frame) {
        let shown = frame - self.round.origin.0;
        let limit = self.options.frame_limit.filter(|&limit| shown + 1 >= limit).map(|_| Seats::NONE);
        if let Some(winners) = self.stepper.winners.take().or(limit).filter(|_| self.plays(frame)) {
            self.ending = Some(Ending { frame, winners });
        }
        if frame < self.heard.max(self.confirmed) {
            self.stepper.emitted.clear();
        }
        if frame >= self.confirmed {
            self.effects.record(shown, &mut self.stepper.emitted);
        }
    }

    pub fn is_open(&self) -> bool {
        self.open
    }

    /// The frame that an advance has left to the caller.
    pub fn open_frame<'a>(&'a mut self, log: &'a InputLog) -> Option<(&'a mut G::State, Tick<'a, G>)> {
        let shown = self.frame - self.round.origin.0;
        self.open.then(|| (&mut *self.live, self.stepper.tick(log, self.frame, shown).1))
    }
}
