//! The rules of progress: who must finish, who must keep a seat, and that no one hangs.

use std::fmt;
use std::time::Duration;

use super::forecast::{Duty, Forecast};
use super::oracle::{Verdict, ensure};
use super::report::Report;
use super::scenario::{FOR_GOOD, Fault, Scenario};
use super::timing::Timing;
use crate::{End, Phase, Refusal};

/// A demand on a match's progress. Whether it is made follows from the scenario alone: see [`Scenario::demands`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The players that the faults leave in the match, or let back in, finish it in their seats.
    PlayersFinish,
    /// The spectators that the faults leave a way to the match follow it to its end.
    SpectatorsFinish,
    /// The players that no fault keeps away for the timeout are never dropped.
    SeatsAreKept,
    /// The others are not dropped before a fault, or the timeout after it, allows.
    NoEarlyDrop,
    /// Those who finish have one state.
    OneResult,
}

impl Rule {
    /// Every rule.
    pub const ALL: &[Rule] =
        &[Rule::PlayersFinish, Rule::SpectatorsFinish, Rule::SeatsAreKept, Rule::NoEarlyDrop, Rule::OneResult];
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Rule::PlayersFinish => "players finish",
            Rule::SpectatorsFinish => "spectators finish",
            Rule::SeatsAreKept => "seats are kept",
            Rule::NoEarlyDrop => "no early drop",
            Rule::OneResult => "one result",
        })
    }
}

/// How a machine's last process came to its end.
#[derive(Default)]
pub(super) struct Fate {
    pub name: String,
    pub report: Report,
    pub end: Option<End>,
    /// Whether it had seats, and they were present on the match's last frame.
    pub seated: bool,
}

impl Scenario {
    /// Whether this scenario holds any of its peers to `rule`.
    pub fn demands(&self, rule: Rule) -> bool {
        if self.validate().is_err() {
            return false;
        }
        let mut duties = Forecast::of(self).duties();
        self.referee_index().map(|referee| duties.remove(referee));
        let count = |holds: fn(&Duty) -> bool| duties.iter().filter(|duty| holds(duty)).count();
        match rule {
            Rule::PlayersFinish => count(|duty| duty.finishes && !duty.spectator) > 0,
            Rule::SpectatorsFinish => count(|duty| duty.finishes && duty.spectator) > 0,
            Rule::SeatsAreKept => count(|duty| duty.safe_until == FOR_GOOD) > 0,
            Rule::NoEarlyDrop => count(|duty| duty.safe_until > 0) > 0,
            Rule::OneResult => count(|duty| duty.finishes && duty.agrees) + usize::from(self.referee) > 1,
        }
    }

    /// Checks a peer that has gone for `idle` without a new frame or phase, since the last fault was over.
    pub(super) fn check_progress(&self, timing: &Timing, idle: Duration, phase: &Phase) -> Verdict {
        // Timeouts count waking time, of which a peer that is seldom updated has less.
        let drowsiness = 8.0 / self.slowest_hz(|for_ms| for_ms.is_none()).min(8.0);
        let waiting = if *phase == Phase::Playing { 0 } else { self.wait_ms + 2 * self.timeout_ms };
        let bad_luck = if timing.fair { 1.0 } else { 10.0 };
        let patience = Duration::from_millis(timing.recovery + 2 * self.timeout_ms + waiting);
        ensure!(idle <= patience.mul_f64(drowsiness * bad_luck), "it has hung for {idle:?} in {phase:?}");
        Ok(())
    }

    /// Checks the ends of all machines against their duties.
    pub(super) fn judge(&self, duties: &[Duty], fates: &[&Fate]) -> Verdict {
        let flips = self.count(|fault| matches!(fault, Fault::Desync { .. })) > 0;
        let mut result: Option<&Fate> = None;
        for (at, (duty, &fate)) in duties.iter().zip(fates).enumerate() {
            let Fate { name, report, end, seated } = fate;
            ensure!(report.max_depth <= self.window, "{name} rolled back {} frames", report.max_depth);
            let desynced = report.desyncs > 0 || *end == Some(End::Desync);
            ensure!(flips || !desynced, "{name} saw a desync that no fault caused");
            if let Some(End::Refused(refusal)) = end {
                ensure!(matches!(refusal, Refusal::Full | Refusal::Banned), "{name} was refused: {refusal}");
            }
            let finished = report.end == "finished";
            ensure!(finished || !duty.finishes, "{name} did not finish: {end:?}");
            let plays = !duty.spectator && Some(at) != self.referee_index();
            ensure!(*seated || !(plays && duty.finishes), "{name} finished without its seats");
            if finished && duty.agrees {
                let first = *result.get_or_insert(fate);
                let same = first.report.checksum == report.checksum;
                ensure!(same, "{} and {name} finished with different states", first.name);
            }
        }
        Ok(())
    }
}
