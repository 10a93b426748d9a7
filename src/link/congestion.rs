//! How fast a path takes bulk data without making the inputs beside it wait.
//!
//! As in LEDBAT, a rising delay is the sign to yield, and it comes long before a queue overflows. As in BBR, data is
//! paced at a rate, and loss that does not depend on the rate is no reason to slow down. The rate stays just under
//! what the path has free, so its queue is empty most of the time.

use std::time::Duration;

use super::pipe::Loss;
use crate::{Time, limits};

/// Bytes a second. A transfer moves at least this fast, and at most that.
pub(crate) const LEAST_RATE: u64 = 4_000;
const MOST_RATE: f64 = 16e6;
/// Under the rate at which a link counts packets as a flood.
const LEAST_SPACING: Duration = Duration::from_micros(140);
/// What the link, UDP and IP add to a segment.
const OVERHEAD: usize = 52;
/// A segment takes this long to leave, unless it would then be shorter than that. An input may be right behind it.
const SEGMENT: (Duration, usize) = (Duration::from_millis(10), 200);

const FIRST_TRAIN: usize = 1200;
/// A train shorter than this is easily mistimed, so a slow one is sent again before it is believed.
const SURE_TRAIN: usize = 16 << 10;
const LONGEST_TRAIN: usize = 256 << 10;
const SHAPERS_BURST: f64 = 2400.0;
/// A train is sized to take this long at most.
const TRAIN: Duration = Duration::from_millis(55);
/// Peers that read once a frame cannot time anything more finely.
const FRAME: Duration = Duration::from_millis(17);

/// A mean delay of this much, besides the path's noise, shows a queue. The mean is of that much sending.
const QUEUE: (Duration, Duration) = (Duration::from_millis(11), Duration::from_millis(45));
/// The share of the ceiling that the rate falls to.
const BACK_OFF: f64 = 0.85;
/// The share by which the rate grows in a round trip: the first near the ceiling, and up to the second far from it.
const GAIN: (f64, f64) = (0.02, 0.16);
/// How far from the ceiling, as a share of it, counts as near.
const NEAR: f64 = 0.2;
/// The share after a long train, which may have seemed twice as slow as it was.
const FIRST_GAIN: f64 = 0.12;
const SHARED_GAIN: f64 = 0.025;
/// Loss beyond this is never taken to be the path's own.
const MOST_AMBIENT_LOSS: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    /// Sends this many bytes at once, and learns from how far apart they arrive. Doubling a rate until the delay
    /// rises would learn of the overshoot a round trip late, and so fill the queue by more than a round trip.
    Train {
        bytes: usize,
        sent: bool,
        repeat: bool,
    },
    Paced,
    /// Backing off has not helped, so it lets all that is in flight arrive.
    Draining,
    /// Times the path afresh with a few short segments. Its fastest round trip was this before.
    Remeasuring(Duration),
}

/// What has become of the segments sent since a round trip began.
#[derive(Default)]
struct Round {
    began: Time,
    delivered: usize,
    lost: usize,
    /// How many segments the lost bytes were in, and how many runs of segments.
    losses: u32,
    runs: u32,
    /// The shortest and the longest round trip.
    trips: Option<(Duration, Duration)>,
    /// Whether there was more to send than the rate allowed.
    limited: bool,
}

impl Round {
    fn loss(&self) -> f64 {
        self.lost as f64 / (self.lost + self.delivered).max(1) as f64
    }

    /// Whether more was lost than chance explains, on a path that loses the `ambient` share whatever the rate.
    fn overflowed(&self, ambient: f64) -> bool {
        let losses = f64::from(self.losses);
        let expected = losses / self.loss() * (1.3 * ambient + 0.02);
        self.losses > 1 && losses > expected + 3.0 * expected.sqrt()
    }
}

pub(super) struct Congestion {
    phase: Phase,
    /// In bytes a second, for as long as this link has its peer's whole budget.
    rate: f64,
    round: Round,
    /// The rate at which the path last seemed full.
    ceiling: Option<f64>,
    /// When it last backed off, and the round trips since. What went out before says nothing of the new rate.
    backed_off: Time,
    rounds: u32,
    /// The rate and the ceiling from before that, in case the delay was not this link's doing.
    undo: (f64, Option<f64>),
    fastest: Duration,
    latest: Duration,
    /// How much one round trip differs from the next. A queue that grows or drains hardly adds to this.
    noise: Duration,
    /// How much of that is more than a frame, and so is the path's and not the peers'.
    jitter: Duration,
    /// The mean of the recent round trips, and what that is with no queue. Peers that read once a frame give round
    /// trips in whole frames, of which only a mean shows a short queue.
    mean: Option<(Duration, Time)>,
    calm: Duration,
    ambient_loss: f64,
    /// How long to send nothing, so that the queue drains.
    pub pause: Duration,
    /// Whether other transfers are under way. Each then has fewer receipts to go by, so none grows fast.
    pub shared: bool,
}

impl Congestion {
    pub fn new() -> Congestion {
        Congestion {
            phase: Phase::Train { bytes: FIRST_TRAIN, sent: false, repeat: false },
            rate: FIRST_TRAIN as f64 / TRAIN.as_secs_f64(),
            round: Round::default(),
            backed_off: Time::ZERO,
            ceiling: None,
            rounds: u32::MAX,
            fastest: Duration::MAX,
            latest: Duration::ZERO,
            noise: Duration::ZERO,
            jitter: Duration::ZERO,
            undo: (0.0, None),
            mean: None,
            calm: Duration::MAX,
            ambient_loss: 0.0,
            pause: Duration::ZERO,
            shared: false,
        }
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The last round trip of a segment.
    pub fn round_trip(&self) -> Duration {
        self.latest
    }

    /// Whether segments go out back to back.
    pub fn is_train(&self) -> bool {
        matches!(self.phase, Phase::Train { .. })
    }

    pub fn may_send(&self, in_flight: usize) -> bool {
        match self.phase {
            Phase::Train { sent, .. } => !sent,
            Phase::Draining => false,
            Phase::Remeasuring(_) => in_flight < 4 * SEGMENT.1 && self.round.trips.is_none(),
            // Receipts that are late stop it at once, before any of them has been timed.
            _ => {
                in_flight as f64
                    <= self.rate * (self.calm().min(self.latest * 2) + self.threshold() + FRAME).as_secs_f64()
            }
        }
    }

    pub fn segment_size(&self) -> usize {
        match self.phase {
            Phase::Train { bytes, .. } => bytes.div_ceil(6),
            Phase::Remeasuring(_) => 0,
            _ => (self.rate * SEGMENT.0.as_secs_f64()) as usize,
        }
        .max(SEGMENT.1)
    }

    /// Counts a segment that is now in flight, with `more` waiting. Returns how much of the budget it takes.
    pub fn handle_sent(&mut self, length: usize, in_flight: usize, more: bool) -> Duration {
        self.round.limited |= more;
        if let Phase::Train { bytes, sent, .. } = &mut self.phase {
            *sent = in_flight >= *bytes;
        }
        Duration::from_secs_f64((length + OVERHEAD) as f64 / self.rate).max(LEAST_SPACING)
    }

    pub fn handle_loss(&mut self, Loss { sent, length, in_a_row }: Loss) {
        if sent >= self.backed_off {
            self.round.lost += length;
            self.round.losses += 1;
            self.round.runs += u32::from(!in_a_row);
        }
    }

    /// Takes the share of packets that are lost on the way here. This peer's rate has no part in that, and a radio
    /// link loses about as many each way.
    pub fn expect_loss(&mut self, inbound: f32) {
        self.ambient_loss = self.ambient_loss.max(f64::from(inbound).min(MOST_AMBIENT_LOSS));
    }

    /// Takes a receipt for so many bytes, of which the newest went out at `sent`, if that is known.
    pub fn handle_receipt(&mut self, now: Time, bytes: usize, sent: Option<Time>) {
        let Some(sent) = sent else {
            self.round.delivered += bytes;
            return;
        };
        let round_trip = now.since(sent);
        if !self.latest.is_zero() && sent >= self.backed_off {
            let step = round_trip.abs_diff(self.latest).min(self.noise * 2 + FRAME * 2);
            self.noise = (self.noise * 7 + step) / 8;
            self.jitter = (self.jitter * 15 + step.saturating_sub(FRAME)) / 16;
        }
        (self.latest, self.fastest) = (round_trip, self.fastest.min(round_trip));
        if sent < self.backed_off {
            return;
        }
        self.round.delivered += bytes;
        let (shortest, longest) = self.round.trips.unwrap_or((round_trip, round_trip));
        self.round.trips = Some((shortest.min(round_trip), longest.max(round_trip)));
        if self.phase == Phase::Paced {
            self.watch_delay(now, bytes);
        }
        if self.phase == Phase::Paced && sent > self.round.began {
            self.end_round(now);
        }
    }

    /// Says that nothing is in flight.
    pub fn handle_quiet(&mut self, now: Time) {
        match self.phase {
            Phase::Train { bytes, sent: true, repeat } => self.end_train(bytes, repeat),
            Phase::Train { .. } => {}
            Phase::Draining => {
                self.phase = Phase::Remeasuring(self.fastest);
                (self.fastest, self.calm, self.mean) = (Duration::MAX, Duration::MAX, None);
            }
            Phase::Remeasuring(before) if self.round.trips.is_some() => {
                self.phase = Phase::Paced;
                // The path itself has become slower, so both times that it backed off were for nothing.
                if self.fastest > before + self.threshold() * 2 / 3 {
                    let (rate, ceiling) = std::mem::take(&mut self.undo);
                    (self.rate, self.ceiling) = (rate.max(self.rate), ceiling);
                }
            }
            _ => return,
        }
        self.round = Round { began: now, ..Round::default() };
    }

    fn end_train(&mut self, bytes: usize, repeat: bool) {
        let Round { delivered, trips, .. } = self.round;
        let (spread, arrived) = (trips.map_or(Duration::ZERO, |it| it.1 - it.0), delivered.min(bytes) as f64);
        let first = self.segment_size().min(limits::DATAGRAM) as f64;
        let timed = |untimed: f64| (arrived - untimed) / (spread + FRAME / 3).max(FRAME).as_secs_f64();
        let unmistakable = spread > FRAME * 5 / 2 + self.jitter * 4 && bytes > 3 * FIRST_TRAIN / 2;
        let rate = if unmistakable {
            // A shaper lets the front of a train through at once.
            timed(first.max(arrived / 3.0).min(SHAPERS_BURST))
        } else {
            // The spread leaves out the first segment's time, and may be a frame too short.
            timed(first).max(arrived / (spread + FRAME).as_secs_f64())
        };
        let slow = spread > FRAME * 3 / 2 || (self.round.overflowed(self.ambient_loss) && self.round.loss() > 0.25);
        if unmistakable || (slow && delivered > 0 && (repeat || bytes >= SURE_TRAIN)) || bytes >= LONGEST_TRAIN {
            self.set_rate(rate * BACK_OFF);
            (self.phase, self.ceiling) = (Phase::Paced, Some(rate).filter(|_| bytes < SURE_TRAIN * 2 / 3));
        } else {
            let bytes =
                ((rate * TRAIN.as_secs_f64()) as usize).clamp(if slow { FIRST_TRAIN } else { bytes }, LONGEST_TRAIN);
            self.set_rate(bytes as f64 / TRAIN.as_secs_f64());
            self.phase = Phase::Train { bytes, sent: false, repeat: repeat || slow };
        }
    }

    /// Lowers the rate to `most`.
    pub fn cap(&mut self, most: f64) {
        if !self.is_train() {
            self.set_rate(self.rate.min(most));
        }
    }

    fn threshold(&self) -> Duration {
        QUEUE.0 + self.noise * 5 / 4 + self.jitter * 3
    }

    /// The round trip with no queue. The fastest one bounds it, in case there has been a queue all along.
    fn calm(&self) -> Duration {
        self.calm.min(self.fastest.saturating_add(FRAME + self.noise * 2))
    }

    fn watch_delay(&mut self, now: Time, bytes: usize) {
        let (mean, last) = self.mean.unwrap_or((self.latest, now));
        // Receipts that are read together each count for their bytes.
        let span = now.since(last).as_secs_f64().max(bytes as f64 / self.rate);
        let weight = (span / QUEUE.1.as_secs_f64()).min(0.5);
        let mean = mean.mul_f64(1.0 - weight) + self.latest.mul_f64(weight);
        self.mean = Some((mean, now));
        if mean.min(self.latest) > self.calm() + self.threshold() {
            let queue = self.latest - self.calm();
            if self.rounds <= 1 {
                self.phase = Phase::Draining;
            } else {
                self.undo = (self.rate, self.ceiling);
            }
            // The rate and the queue have both grown further while the news was on its way.
            self.back_off(now, 1.0 / (1.0 + 2.0 * self.gain()));
            self.pause = (queue * 3 / 2).min(TRAIN * 4);
        }
    }

    fn end_round(&mut self, now: Time) {
        let round = std::mem::replace(&mut self.round, Round { began: now, ..Round::default() });
        // The lowest mean of all would be a fluke, so it also rises while the rate is well under the ceiling.
        self.calm = match self.mean {
            Some((mean, _)) if mean < self.calm() => (self.calm() + mean) / 2,
            Some((mean, _)) if (1..4).contains(&self.rounds) => self.calm() + (mean - self.calm()) / 4,
            _ => self.calm,
        };
        // A full queue drops a segment now and then. An outage, as on Wi-Fi, takes them all in one run.
        let (loss, overflowed) =
            (round.loss(), round.runs > 2 && round.losses > 3 && round.overflowed(self.ambient_loss));
        // Loss that is still there just after backing off is the path's own.
        if self.rounds <= 1 || loss < self.ambient_loss {
            let weight = if loss < self.ambient_loss { 0.1 } else { 0.5 };
            self.ambient_loss += (loss.min(MOST_AMBIENT_LOSS) - self.ambient_loss) * weight;
        }
        if overflowed {
            return self.back_off(now, (1.0 - loss + self.ambient_loss).max(0.6));
        }
        if round.limited {
            self.set_rate(self.rate * (1.0 + if self.shared { SHARED_GAIN.min(self.gain()) } else { self.gain() }));
        }
        self.rounds = self.rounds.saturating_add(1);
    }

    fn gain(&self) -> f64 {
        let Some(distance) = self.ceiling.map(|ceiling| (self.rate / ceiling - 1.0).abs()) else { return FIRST_GAIN };
        (GAIN.0 + (distance - NEAR) / 10.0).clamp(GAIN.0, GAIN.1)
    }

    /// Takes the ceiling to be this share of the present rate.
    fn back_off(&mut self, now: Time, share: f64) {
        self.ceiling = Some(self.rate * share);
        self.set_rate(self.rate * share * BACK_OFF);
        (self.backed_off, self.rounds, self.mean) = (now, 0, Some((self.calm() + self.threshold() / 2, now)));
        self.round = Round { began: now, ..Round::default() };
    }

    fn set_rate(&mut self, rate: f64) {
        self.rate = rate.clamp(LEAST_RATE as f64, MOST_RATE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// Sends for 20 s through a queue of `depth`, on a path whose bytes a second and delay `path` gives for each
    /// second. Returns the share of the path that was used in the last 5, and the longest wait in the queue in them.
    fn drive(depth: Duration, loss: u32, path: impl Fn(u64) -> (f64, Duration)) -> (f64, Duration) {
        let (mut congestion, mut rng) = (Congestion::new(), crate::math::Rng::new(1));
        let (mut budget, mut uplink, mut flights) = (Time::ZERO, Time::ZERO, Vec::<(Time, usize, Time, bool)>::new());
        let (mut delivered, mut longest) = (0, Duration::ZERO);
        for ms in 1..20_000 {
            let (now, (rate, delay), counted) = (Time::from(MS * ms), path((ms / 1000).into()), ms >= 15_000);
            for (sent, length, _, lost) in flights.extract_if(.., |flight| flight.2 <= now) {
                if lost {
                    congestion.handle_loss(Loss { sent, length, in_a_row: false })
                } else {
                    congestion.handle_receipt(now, length, Some(sent))
                }
                delivered += if counted && !lost { length } else { 0 };
            }
            let mut in_flight = flights.iter().map(|flight| flight.1).sum();
            if in_flight == 0 {
                congestion.handle_quiet(now);
            }
            budget = budget.max(now.earlier(MS)) + std::mem::take(&mut congestion.pause);
            while congestion.may_send(in_flight) && (budget <= now || congestion.is_train()) {
                let (length, overflows) = (congestion.segment_size().min(1150), uplink.since(now) > depth);
                longest = longest.max(uplink.since(now) * u32::from(counted));
                uplink = uplink.max(now)
                    + Duration::from_secs_f64((length + OVERHEAD) as f64 / rate) * u32::from(!overflows);
                flights.push((now, length, uplink + delay, overflows || rng.below(100) < loss));
                in_flight += length;
                budget += congestion.handle_sent(length, in_flight, true);
            }
        }
        (delivered as f64 / 5.0 / path(20).0, longest)
    }

    #[test]
    fn the_rate_follows_a_path_that_changes_and_keeps_its_queue_short() {
        let step = |before, after| move |second| if second < 5 { before } else { after };
        let (slow, fast, far) = ((100e3, MS * 60), (800e3, MS * 60), (800e3, MS * 160));
        for (before, after) in [(slow, slow), (slow, fast), (fast, slow), (fast, far), (far, fast)] {
            let (used, longest) = drive(MS * 1000, 0, step(before, after));
            assert!(used > 0.75 && longest < MS * 45, "{before:?} to {after:?}: {used}, {longest:?}");
        }
    }

    #[test]
    fn loss_slows_it_only_if_the_rate_is_the_cause() {
        let path = |_| (800e3, MS * 60);
        assert!(drive(MS * 1000, 10, path).0 > 0.65);
        // This queue is too short for any delay to show.
        assert!(drive(MS * 3, 0, path).0 > 0.75);
        for (in_a_row, slows) in [(false, true), (true, false)] {
            let (mut congestion, sent) = (Congestion::new(), Time::from(MS * 100));
            (congestion.phase, congestion.rate) = (Phase::Paced, 1e6);
            (0..20).for_each(|_| congestion.handle_loss(Loss { sent, length: 1000, in_a_row }));
            congestion.handle_receipt(sent + MS * 60, 40_000, Some(sent));
            assert_eq!(congestion.rate < 1e6, slows);
        }
    }
}
