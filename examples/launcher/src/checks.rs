//! The `check` and `cost` commands.

use serde_json::json;
use tickback::check::{self, Trial};
use tickback::input::Script;
use tickback::{Frame, Seat, Seats, Setup, Training};

use crate::cli::Options;
use crate::failure::Failure;
use crate::{Demo, InputOf, report};

/// Frames that are played if neither the options nor a script say.
const FRAMES: u64 = 3600;
/// Every frame's inputs and times are held in memory.
const MOST_FRAMES: u64 = 1_000_000;

impl From<check::Failure> for Failure {
    fn from(failure: check::Failure) -> Failure {
        match failure {
            check::Failure::Trial(_) => Failure::WrongCall(failure.to_string()),
            _ => Failure::Other(failure.to_string()),
        }
    }
}

/// A trial, and every seat's input on each of its frames: the script's, or those of bots that played it beforehand.
pub(crate) struct Plan<D: Demo> {
    trial: Trial,
    inputs: Vec<Vec<InputOf<D>>>,
}

impl<D: Demo> Plan<D> {
    pub fn new(demo: &D, setup: Setup, script: Option<&Script>, options: &Options) -> Result<Self, Failure> {
        let frames = options.frames.unwrap_or(script.map_or(FRAMES, |script| script.frames().min(MOST_FRAMES)));
        if frames > MOST_FRAMES {
            return Err(Failure::WrongCall(format!("bad `frames`: a check plays {MOST_FRAMES} at most")));
        }
        let (mut game, seats) = (Training::new(demo.game(), &setup)?, Seats::first(setup.seats()).iter());
        let mut bots: Vec<_> = seats.map(|seat| (seat, D::bot(setup.seed, seat))).collect();
        let inputs = (0..frames).map(|frame| -> Vec<_> {
            if let Some(script) = script {
                return bots.iter().map(|(seat, _)| script.input(*seat, Frame(frame))).collect();
            }
            let row: Vec<_> = bots.iter_mut().map(|(_, bot)| D::play(bot, game.state())).collect();
            game.step(|seat, _| row[seat.index()].clone());
            row
        });
        let (inputs, mut trial) = (inputs.collect(), Trial::default());
        (trial.setup, trial.frames, trial.window) = (setup, frames, options.window);
        Ok(Plan { trial, inputs })
    }

    fn input(&self) -> impl Fn(Seat, Frame) -> InputOf<D> {
        |seat, frame| self.inputs[frame.0 as usize][seat.index()].clone()
    }

    pub fn check(&self, demo: &D, json: bool) -> Result<(), Failure> {
        let frames = check::sync_test(demo.game(), &self.trial, self.input())?;
        let random_frames = check::sync_test(demo.game(), &self.trial, check::random_inputs(self.trial.setup.seed))?;
        let report = json!({
            "end": "finished",
            "frames": frames,
            "random_frames": random_frames,
            "max_depth": frames.0.min(self.trial.window.into()),
            "desyncs": 0,
        });
        Ok(report::print(&report, json)?)
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn cost(&self, demo: &D, json: bool) -> Result<(), Failure> {
        let budget = check::budget(demo.game(), &self.trial, self.input())?;
        if !json {
            return Ok(crate::platform::print(&format!("{budget}\n"))?);
        }
        let nanos = |time: std::time::Duration| time.as_nanos() as u64;
        let report = json!({
            "frames": budget.frames,
            "state_bytes": budget.state_bytes,
            "step_ns": nanos(budget.step),
            "slowest_step_ns": nanos(budget.slowest_step),
            "save_ns": nanos(budget.save),
            "restore_ns": nanos(budget.restore),
            "checksum_ns": nanos(budget.checksum),
            "window": budget.window,
            "worst_tick_ns": nanos(budget.worst_tick),
            "deepest_rollback": budget.deepest,
        });
        Ok(report::print(&report, true)?)
    }
}
