//! Plays a trial again in games that are started afresh, for what a rollback within one game cannot show.

use super::{Cause, Failure};
use crate::input::InputLog;
use crate::state::{self, Checksum, Portrait, State};
use crate::timeline::Stepper;
use crate::{Frame, Game, Setup};

pub(super) struct Rerun<'a, G: Game> {
    pub stepper: Stepper<G>,
    pub log: InputLog,
    pub setup: &'a Setup,
    /// Of the state at each frame, as the trial was first played.
    pub checksums: Vec<Checksum>,
}

/// How a run treats its state before each frame.
#[derive(Clone, Copy)]
enum Way {
    Untouched,
    Saved,
    /// At each power of two it is loaded into a new game. What that loses stays lost, and shows whenever it matters.
    Joining,
}

impl<G: Game> Rerun<'_, G> {
    /// Returns how many frames the trial lasted.
    pub fn check(mut self) -> Result<Frame, Failure> {
        let end = Frame(self.checksums.len() as u64 - 1);
        for way in [Way::Saved, Way::Untouched, Way::Joining] {
            if let (reached, Some(portrait)) = self.play(way, end, false)? {
                let cause = match way {
                    Way::Joining => Cause::LateJoin(Frame((reached - 1).0.checked_ilog2().map_or(0, |log| 1 << log))),
                    Way::Untouched => Cause::Saving,
                    Way::Saved => Cause::NewGame,
                };
                let first = self.play(Way::Saved, reached, true)?.1;
                let differences = first.map_or(Vec::new(), |first| first.differences(&portrait));
                return Err(Failure::at(reached - 1, cause, differences));
            }
        }
        Ok(end)
    }

    /// Plays up to `end`, or until the state is not the first run's. Returns that frame, with the state's portrait if it
    /// differs or `always`.
    fn play(&mut self, way: Way, end: Frame, always: bool) -> Result<(Frame, Option<Portrait>), Failure> {
        let mut live = self.stepper.game.start(self.setup);
        for frame in Frame(0).until(end) {
            let fault = |cause| Failure::at(frame, cause, Vec::new());
            let joins = matches!(way, Way::Joining) && frame.0.is_power_of_two();
            if joins || matches!(way, Way::Saved) {
                let saved = state::saved(&mut live).map_err(|error| fault(Cause::Unsaved(error)))?;
                if joins {
                    drop(live);
                    live = self.stepper.game.start(self.setup);
                    live.load(&saved).map_err(|error| fault(Cause::Refused(error)))?;
                }
            }
            self.stepper.step(&mut live, &self.log, frame, frame);
            self.stepper.discard();
            // A checksum may well save, so a run that is not to be saved is hashed only now and then.
            let reached = frame + 1;
            let is_due = !matches!(way, Way::Untouched) || reached == end || reached.0.is_power_of_two();
            if is_due && !always && live.checksum() != self.checksums[reached.0 as usize] {
                return Ok((reached, Some(Portrait::of(&live))));
            }
        }
        Ok((end, always.then(|| Portrait::of(&live))))
    }
}
