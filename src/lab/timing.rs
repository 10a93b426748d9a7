//! How long things may take in a scenario, at worst. All times are in milliseconds from its start.

use super::scenario::{Fault, Scenario};

/// A run of losses that is less likely than this is taken never to happen.
const NEVER: f64 = 1e-9;

/// Generous bounds that follow from a scenario's link and settings. They hold if the link is fair.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// The longest that a working link goes without an answer.
    pub silence: u64,
    /// From the end of an outage until the link is back in use.
    pub relink: u64,
    /// From a newcomer's first hello until it has a state and knows the other peers.
    pub arrival: u64,
    /// From the last fault until every peer is back in its seat, with the right state.
    pub recovery: u64,
    /// The timeout, as the fastest clock counts it.
    pub timeout: u64,
    /// The match cannot reach its last frame before this.
    pub finish: u64,
    /// Whether the link is good enough that a peer on it must never be lost.
    pub fair: bool,
}

impl Timing {
    pub fn of(scenario: &Scenario) -> Timing {
        let link = &scenario.link;
        let slowest_hz = scenario.slowest_hz(|_| true).min(60.0);
        let trip = (link.rtt_ms + 2.0 * link.jitter_ms + 2000.0 / slowest_hz) as u64 + 2 * scenario.worst_lag_ms();
        let lost = (link.loss + link.corrupt).min(0.5);
        let losses = if lost > 0.0 { NEVER.log(lost).ceil() } else { 0.0 };
        let bad_luck = (losses * link.burst_ms.max(70.0)) as u64;
        let frames_ms = |frames: u32| u64::from(frames) * 1000 / u64::from(scenario.tick_rate);
        let relink = 3 * trip + bad_luck + 150;
        let arrival = relink + 2 * trip + 500 + scenario.state_bytes as u64 / 20;

        let rejoin = 6 * trip + bad_luck / 2 + frames_ms(scenario.window + scenario.longest_delay() + 10);
        let players = (scenario.seats.len() + scenario.count(|fault| matches!(fault, Fault::Join { .. }))) as u64;
        let checks = frames_ms(2 * scenario.check_every.unwrap_or(60));
        let repair = if scenario.count(|fault| matches!(fault, Fault::Desync { .. })) > 0 { checks + 3000 } else { 0 };
        let fastest = scenario.faults.iter().fold(1.0, |fastest: f64, fault| match *fault {
            Fault::Clock { rate, .. } => fastest.max(rate),
            _ => fastest,
        });
        let timeout = (scenario.timeout_ms as f64 / fastest) as u64;
        Timing {
            silence: bad_luck + trip + 70,
            relink,
            arrival,
            recovery: scenario.timeout_ms + arrival + rejoin * players / 2 + repair,
            timeout,
            // Pacing may run a match up to a hundredth fast.
            finish: (scenario.frames as f64 * 1000.0 / f64::from(scenario.tick_rate) / fastest / 1.01) as u64,
            fair: lost <= 0.25 && link.trace.is_none() && slowest_hz >= 10.0 && relink < timeout.min(scenario.wait_ms),
        }
    }
}

impl Scenario {
    pub(super) fn count(&self, kind: impl Fn(&Fault) -> bool) -> usize {
        self.faults.iter().filter(|fault| kind(fault)).count()
    }

    /// The lowest rate at which any peer is updated, under the throttles whose length `counts`.
    pub(super) fn slowest_hz(&self, counts: impl Fn(Option<u64>) -> bool) -> f64 {
        let throttles = self.faults.iter().filter_map(|fault| match *fault {
            Fault::Throttle { hz, for_ms, .. } if counts(for_ms) => Some(hz),
            _ => None,
        });
        throttles.chain(Some(self.display_hz).filter(|&hz| hz > 0.0)).fold(f64::INFINITY, f64::min)
    }

    fn longest_delay(&self) -> u32 {
        self.faults.iter().fold(self.delay, |longest, fault| match *fault {
            Fault::Delay { frames, .. } => longest.max(frames),
            _ => longest,
        })
    }

    /// The most that spikes and lags add to a one-way trip at any one time.
    fn worst_lag_ms(&self) -> u64 {
        let extra = |fault: &Fault| match *fault {
            Fault::Spike { extra_ms, .. } | Fault::Lag { extra_ms, .. } => extra_ms,
            _ => 0,
        };
        let at = |ms| self.faults.iter().filter(|fault| fault.span().contains(&ms)).map(extra).sum();
        self.faults.iter().map(|fault| at(fault.span().start)).max().unwrap_or(0)
    }
}
