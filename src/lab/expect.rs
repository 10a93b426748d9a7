//! What a scenario's faults excuse, and so what must be true when it is over.

use std::time::Duration;

use super::oracle::{Verdict, ensure};
use super::report::Report;
use super::scenario::{AbsenceRule, DesyncRule, Fault, Scenario};
use crate::{End, Reason, Refusal, Time};

/// How a machine's last process came to its end.
pub(super) struct Fate {
    pub name: String,
    pub report: Report,
    pub end: Option<End>,
    pub finished: Option<Time>,
    pub dropped: Option<Reason>,
    /// Whether it holds a seat from the start or by its token, and nothing was done to put it out.
    pub entitled: bool,
    /// Whether the faults may keep it from its referee for longer than it tries to get back in.
    pub cut_off: bool,
    /// Whether it was kicked or removed. It may not hear of that, and play on alone.
    pub put_out: bool,
}

impl Scenario {
    /// How long the peers may take to come together again once the last fault is over.
    pub(super) fn settling_ms(&self) -> u64 {
        let link = &self.link;
        let pace = u64::from(self.window + self.delay + 10) * 1000 / u64::from(self.tick_rate);
        let rejoin =
            6 * (link.rtt_ms + 2.0 * link.jitter_ms + link.burst_ms) as u64 + pace + self.state_bytes as u64 / 20;
        self.timeout_ms + 1000 + rejoin * self.seats.len() as u64 / 2
    }

    /// Whether the link is good enough that a peer on it must never be lost.
    fn has_fair_link(&self) -> bool {
        let link = &self.link;
        let worst_gap = 3.0 * link.rtt_ms + 4.0 * link.jitter_ms + 4.0 * link.burst_ms + 400.0;
        link.loss + link.corrupt <= 0.25
            && link.trace.is_none()
            && worst_gap < self.timeout_ms as f64
            && self.wait_ms >= 5000
            && (self.display_hz == 0.0 || self.display_hz >= 20.0)
    }

    /// The longest that the faults can keep two peers apart, or `None` if they can cost someone a seat anyway.
    fn outage_ms(&self) -> Option<u64> {
        let rebinds = self.faults.iter().filter(|fault| matches!(fault, Fault::Rebind { .. })).count();
        let outage = |fault: &Fault| match *fault {
            Fault::Cut { for_ms, .. } | Fault::Freeze { for_ms, .. } | Fault::Throttle { for_ms, .. } => for_ms,
            Fault::Spike { extra_ms, .. } | Fault::Lag { extra_ms, .. } => Some(2 * extra_ms),
            // A referee dials no one, so it is followed only by packets that show who sent them.
            Fault::Rebind { peer, .. } if Some(peer) == self.referee_index() && self.link.secure => None,
            // A peer is followed only once it has been found, and two that move at once lose each other.
            Fault::Rebind { at_ms, .. } => (rebinds == 1 && at_ms > 1000 + 5 * self.link.rtt_ms as u64).then_some(0),
            Fault::Clock { .. } | Fault::Delay { .. } | Fault::Watch { .. } | Fault::Flood { .. } => Some(0),
            _ => None,
        };
        self.faults.iter().map(outage).sum()
    }

    /// Whether the faults between a client and its referee span the timeout, and the two more for which it tries on.
    pub(super) fn may_cut_off(&self, client: usize) -> bool {
        let Some(referee) = self.referee_index() else { return false };
        let between = self.faults.iter().filter(|fault| match **fault {
            Fault::Cut { from, to, .. } => [from, to] == [client, referee] || [to, from] == [client, referee],
            Fault::Freeze { peer, .. } => peer == referee,
            _ => false,
        });
        let spans = between.map(Fault::outline).map(|(at_ms, _, for_ms)| (at_ms, at_ms + for_ms.unwrap_or(0)));
        let whole = spans.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        whole.is_some_and(|(from, to)| to - from + self.settling_ms() > 4 * self.timeout_ms)
    }

    /// How long a peer may go without a new frame or phase after the last fault.
    pub(super) fn patience(&self, playing: bool) -> Duration {
        let slowest = self.faults.iter().filter_map(|fault| match *fault {
            Fault::Throttle { hz, for_ms: None, .. } => Some(hz),
            _ => None,
        });
        // Timeouts count waking time, of which a peer that is seldom updated has less.
        let drowsiness = 8.0 / slowest.chain(Some(self.display_hz).filter(|&hz| hz > 0.0)).fold(8.0, f64::min);
        let waiting = if playing { 0 } else { self.wait_ms + 2 * self.timeout_ms };
        let bad_luck = if self.has_fair_link() { 1.0 } else { 10.0 };
        Duration::from_millis(self.settling_ms() + 2 * self.timeout_ms + waiting).mul_f64(drowsiness * bad_luck)
    }

    /// Checks the ends of all machines. `quiet` is when the last fault was over, if all were.
    pub(super) fn judge(&self, fates: &[&Fate], quiet: Time) -> Verdict {
        let has = |kind: fn(&Fault) -> bool| self.faults.iter().any(kind);
        let flips = has(|fault| matches!(fault, Fault::Desync { .. }));
        for Fate { name, report, end, .. } in fates.iter().copied() {
            ensure!(report.max_depth <= self.window, "{name} rolled back {} frames", report.max_depth);
            ensure!(
                flips || (report.desyncs == 0 && *end != Some(End::Desync)),
                "{name} saw a desync that no fault caused"
            );
            let misjudged =
                matches!(end, Some(End::Refused(refusal)) if !matches!(refusal, Refusal::Full | Refusal::Banned));
            ensure!(!misjudged, "{name} ended: {end:?}");
        }
        if !self.has_fair_link() {
            return Ok(());
        }
        let calm = self
            .outage_ms()
            .filter(|_| fates.iter().all(|fate| !fate.put_out))
            .is_some_and(|outage| outage + 1500 + 4 * self.link.rtt_ms as u64 <= self.timeout_ms.min(self.wait_ms));
        let lasting = has(|fault| fault.outline().2.is_none() || matches!(fault, Fault::Rebind { .. }));
        let first_finish = fates.iter().filter_map(|fate| fate.finished).min();
        let healed = first_finish.is_some_and(|at| !lasting && at >= quiet + Duration::from_millis(self.settling_ms()));
        let trusting =
            self.on_desync == DesyncRule::TrustHost || (self.on_desync == DesyncRule::Repair && self.referee);
        let mendable = !flips || (trusting && self.absence == AbsenceRule::Continue);
        let mut finishers = fates.iter().filter(|fate| fate.report.end == "finished" && !fate.put_out);
        if (calm || healed) && (mendable || self.on_desync != DesyncRule::Report) {
            let first = finishers.next();
            if let Some((first, other)) =
                first.and_then(|first| Some((first, finishers.find(|it| it.report.checksum != first.report.checksum)?)))
            {
                return Err(format!(
                    "{} and {} finished with different states on a healed network",
                    first.name, other.name
                ));
            }
        }
        let alone = self.absence == AbsenceRule::Wait && fates.iter().filter(|fate| fate.entitled).count() == 1;
        for Fate { name, report, end, dropped, cut_off, .. } in fates.iter().copied().filter(|fate| fate.entitled) {
            ensure!(!calm || dropped.is_none(), "{name} dropped a peer without cause: {dropped:?}");
            let (started, gave_up) = (report.frames > 0, *cut_off && *end == Some(End::TimedOut));
            // One who is left alone must end the match, though those that it kicked may never hear, and finish.
            let abandoned = alone && matches!(end, Some(End::Abandoned(Reason::Kicked | Reason::Goodbye)));
            ensure!(
                !(calm || (healed && mendable && started && !gave_up && !abandoned)) || report.end == "finished",
                "{name} did not finish: {end:?}"
            );
        }
        Ok(())
    }
}
