//! How fast a path takes bulk data without making the inputs beside it wait.
//!
//! As in LEDBAT, a rising delay is the sign to yield, and it comes long before a queue overflows. As in BBR, data is
//! paced at a rate, and loss that does not depend on the rate is no reason to slow down. The rate stays just under
//! what the path has free, so its queue is empty most of the time.

use std::time::Duration;

use crate::Time;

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
/// A train is sized to take this long at most.
const TRAIN: Duration = Duration::from_millis(50);
/// Peers that read once a frame cannot time anything more finely.
const FRAME: Duration = Duration::from_millis(17);

/// A mean delay of this much, besides the path's noise, shows a queue. The mean is of that much sending.
const QUEUE: (Duration, Duration) = (Duration::from_millis(11), Duration::from_millis(45));
/// The share of the ceiling that the rate falls to.
const BACK_OFF: f64 = 0.85;
/// The share by which the rate grows in a round trip: the first near the ceiling, and up to the second far from it.
const GAIN: (f64, f64) = (0.02, 0.16);
/// The share after a long train, which may have seemed twice as slow as it was.
const FIRST_GAIN: f64 = 0.1;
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
    /// The shortest and the longest round trip.
    trips: Option<(Duration, Duration)>,
    /// Whether there was more to send than the rate allowed.
    limited: bool,
}

impl Round {
    fn loss(&self) -> f64 {
        self.lost as f64 / (self.lost + self.delivered).max(1) as f64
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
    /// How much one round trip differs from the next, and how much of that is more than a frame. A queue that grows
    /// or drains hardly adds to this.
    noise: (Duration, Duration),
    /// The mean of the recent round trips, and the lowest that it has been. Peers that read once a frame give round
    /// trips in whole frames, of which only a mean shows a short queue.
    mean: Option<(Duration, Time)>,
    calm: Duration,
    ambient_loss: f64,
    /// How long to send nothing, so that the queue drains.
    pub pause: Duration,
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
            noise: Default::default(),
            undo: (0.0, None),
            mean: None,
            calm: Duration::MAX,
            ambient_loss: 0.0,
            pause: Duration::ZERO,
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
            // With no receipts coming, it stops.
            _ => in_flight as f64 <= self.rate * (self.fastest.min(self.latest) * 2 + TRAIN * 2).as_secs_f64(),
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

    pub fn handle_loss(&mut self, sent: Time, length: usize) {
        self.round.lost += if sent >= self.backed_off { length } else { 0 };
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
            let step = round_trip.abs_diff(self.latest).min(self.noise.0 * 2 + FRAME * 2);
            self.noise = ((self.noise.0 * 7 + step) / 8, (self.noise.1 * 15 + step.saturating_sub(FRAME)) / 16);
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
        let Round { delivered, lost, trips, .. } = self.round;
        let (spread, arrived) = (trips.map_or(Duration::ZERO, |it| it.1 - it.0), delivered.min(bytes) as f64);
        // The spread may be a frame too short, and leaves out the first segment's time.
        let timed = arrived - self.segment_size().min(FIRST_TRAIN) as f64;
        let rate =
            (arrived / (spread + FRAME).as_secs_f64()).max(timed / (spread + FRAME / 3).max(FRAME).as_secs_f64());
        let slow = spread > FRAME * 3 / 2 || lost > delivered / 2;
        if (slow && (repeat || bytes >= SURE_TRAIN)) || bytes >= LONGEST_TRAIN {
            self.set_rate(rate * BACK_OFF);
            (self.phase, self.ceiling) = (Phase::Paced, Some(rate).filter(|_| bytes < SURE_TRAIN / 4));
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
        QUEUE.0 + (self.noise.0 * 2).min(QUEUE.0 / 2) + self.noise.1 * 4
    }

    /// The round trip with no queue. The fastest one bounds it, in case there has been a queue all along.
    fn calm(&self) -> Duration {
        self.calm.min(self.fastest.saturating_add(FRAME + self.noise.0 * 2))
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
        self.calm = self.calm.min(self.mean.map_or(Duration::MAX, |mean| mean.0));
        let (loss, Round { lost, limited, .. }) = (round.loss(), round);
        // Loss that is still there just after backing off is the path's own.
        if self.rounds <= 1 || loss < self.ambient_loss {
            let weight = if loss < self.ambient_loss { 0.1 } else { 0.5 };
            self.ambient_loss += (loss.min(MOST_AMBIENT_LOSS) - self.ambient_loss) * weight;
        }
        let several = lost > 4 * self.segment_size().min(FIRST_TRAIN);
        if several && loss > 2.0 * self.ambient_loss + 0.05 {
            return self.back_off(now, (1.0 - loss + self.ambient_loss).max(0.6));
        }
        if limited {
            self.set_rate(self.rate * (1.0 + self.gain()));
        }
        self.rounds = self.rounds.saturating_add(1);
    }

    fn gain(&self) -> f64 {
        let Some(distance) = self.ceiling.map(|ceiling| (self.rate / ceiling - 1.0).abs()) else { return FIRST_GAIN };
        (GAIN.0 + (distance - (1.0 - BACK_OFF)) / 4.0).clamp(GAIN.0, GAIN.1)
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
