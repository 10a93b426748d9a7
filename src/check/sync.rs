//! Plays a game with a forced rollback of every depth on every frame.

use std::collections::VecDeque;

use super::{Cause, Divergence, Failure, Trial, confirm_next};
use crate::input::InputLog;
use crate::state::{Checksum, Difference, Portrait, State};
use crate::timeline::{Emitted, Stepper};
use crate::{Frame, Game, Seat, Seats};

/// Plays a trial, and returns how many frames it lasted, or the first frame and the fields that do not repeat.
///
/// After every frame it rolls back by each depth up to the window, first down a wrong prediction and then with the
/// real inputs. It also runs every frame from a state that was saved and loaded, as after a rejoin. `input` is asked
/// once for each seat and frame: pass [`random_inputs`](super::random_inputs), or read a script.
pub fn sync_test<G: Game>(
    game: G,
    trial: &Trial,
    mut input: impl FnMut(Seat, Frame) -> G::Input,
) -> Result<Frame, Failure> {
    let log = trial.log(&game)?;
    // A game that keeps its own state may have room for only one at a time.
    let (portrait, checksum) = {
        let mut first = game.start(&trial.setup);
        (Portrait::of(&first), first.checksum())
    };
    let mut live = game.start(&trial.setup);
    if live.checksum() != checksum {
        return Err(fault(Frame(0), Cause::Start, portrait.differences(&Portrait::of(&live))));
    }
    let (twin, blank) = (live.duplicate(), live.duplicate());
    let mut test = Test { stepper: Stepper::new(game), log, live, twin, blank, past: VecDeque::new() };
    test.remember(Frame(0), None);
    for frame in Frame(0).until(Frame(trial.frames)) {
        confirm_next(&mut test.log, &mut input);
        test.stepper.emitted.clear();
        let winners = test.stepper.step(&mut test.live, &mut test.log, frame, frame);
        if test.past.len() > trial.window as usize {
            test.past.pop_front();
        }
        test.remember(frame + 1, winners);
        (1..test.past.len()).try_for_each(|depth| test.roll_back(depth))?;
        test.round_trip()?;
        if winners.is_some() {
            return Ok(frame + 1);
        }
        test.log.trim(test.past[0].frame);
    }
    Ok(Frame(trial.frames))
}

fn fault(frame: Frame, cause: Cause, differences: Vec<Difference>) -> Failure {
    Failure::Divergence(Divergence { frame, cause, differences })
}

/// The state at a frame as it was first reached, and what the step that led to it gave.
struct Past<G: Game> {
    frame: Frame,
    copy: Option<G::State>,
    bytes: Vec<u8>,
    checksum: Checksum,
    effects: Vec<Emitted<G::Effect>>,
    winners: Option<Seats>,
}

impl<G: Game> Past<G> {
    fn load(&self, state: &mut G::State) -> Result<(), Failure> {
        state.load(&self.bytes).map_err(|error| fault(self.frame, Cause::Refused(error), Vec::new()))
    }

    fn restore(&mut self, state: &mut G::State) -> Result<(), Failure> {
        let Some(copy) = &mut self.copy else { return self.load(state) };
        state.copy_from(copy);
        Ok(())
    }

    /// How `state` differs from this one. It uses `state` up.
    fn differences(&mut self, state: &mut G::State) -> Vec<Difference> {
        let second = Portrait::of(state);
        // A copy that shares a part with its original, through an `Rc`, has changed since it was made.
        let intact = self.copy.as_mut().is_some_and(|copy| copy.checksum() == self.checksum);
        match &self.copy {
            Some(copy) if intact => Portrait::of(copy).differences(&second),
            _ => self.load(state).map_or(Vec::new(), |()| Portrait::of(state).differences(&second)),
        }
    }
}

struct Test<G: Game> {
    stepper: Stepper<G>,
    log: InputLog,
    live: G::State,
    /// Where frames are run again, if there can be a second state, so that `live` is what a lone machine would get.
    twin: Option<G::State>,
    /// The state at frame 0, which is what a peer that joins late loads into.
    blank: Option<G::State>,
    /// The states within the window. The last is that of `live`.
    past: VecDeque<Past<G>>,
}

impl<G: Game> Test<G> {
    fn remember(&mut self, frame: Frame, winners: Option<Seats>) {
        let mut bytes = Vec::new();
        self.live.save(&mut bytes);
        let (checksum, effects) = (self.live.checksum(), self.stepper.emitted.clone());
        self.past.push_back(Past { frame, copy: self.live.duplicate(), bytes, checksum, effects, winners });
    }

    fn roll_back(&mut self, depth: usize) -> Result<(), Failure> {
        let (from, state) = (self.past.len() - 1 - depth, self.twin.as_mut().unwrap_or(&mut self.live));
        let start = self.past[from].frame;
        if depth > 1 {
            // The next frame's inputs, a frame early, stand in for a wrong prediction.
            self.past[from].restore(state)?;
            self.stepper.step(state, &mut self.log, start + 1, start);
        }
        self.past[from].restore(state)?;
        for past in self.past.range_mut(from + 1..) {
            run_again(&mut self.stepper, &mut self.log, state, past, Cause::Rollback(depth as u32))?;
        }
        Ok(())
    }

    /// Runs the last frame again from saved bytes. Then loads the bytes that it led to, for what that alone changes.
    fn round_trip(&mut self) -> Result<(), Failure> {
        let mut fresh = self.blank.as_ref().and_then(State::duplicate);
        let state = fresh.as_mut().unwrap_or(&mut self.live);
        let [.., before, after] = self.past.make_contiguous() else { return Ok(()) };
        let load = |past: &Past<G>, game: &G, state: &mut G::State| {
            past.load(state)?;
            game.validate(state).map_err(|error| fault(past.frame, Cause::Refused(error), Vec::new()))
        };
        load(before, &self.stepper.game, state)?;
        if let Err(mut failure) = run_again(&mut self.stepper, &mut self.log, state, after, Cause::Load) {
            before.load(state)?;
            let lost = before.differences(state);
            if let (Failure::Divergence(fault), false) = (&mut failure, lost.is_empty()) {
                fault.cause = if fault.cause == Cause::Load { Cause::Lost(lost) } else { fault.cause.clone() };
            }
            return Err(failure);
        }
        load(after, &self.stepper.game, state)?;
        if state.checksum() == after.checksum {
            Ok(())
        } else {
            Err(fault(before.frame, Cause::Load, after.differences(state)))
        }
    }
}

/// Runs the frame that first led to `past`, and compares.
fn run_again<G: Game>(
    stepper: &mut Stepper<G>,
    log: &mut InputLog,
    state: &mut G::State,
    past: &mut Past<G>,
    cause: Cause,
) -> Result<(), Failure> {
    let frame = past.frame - 1;
    stepper.emitted.clear();
    let winners = stepper.step(state, log, frame, frame);
    if state.checksum() != past.checksum {
        Err(fault(frame, cause, past.differences(state)))
    } else if stepper.emitted != past.effects {
        let same = stepper.emitted.iter().zip(&past.effects).take_while(|(again, first)| again == first).count();
        Err(fault(frame, Cause::Effect(same), Vec::new()))
    } else if winners != past.winners {
        Err(fault(frame, Cause::Result, Vec::new()))
    } else {
        Ok(())
    }
}
