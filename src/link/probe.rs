//! Measures a link: round trip, jitter, loss, and whether it works both ways.

use std::time::Duration;

use super::Now;
use crate::Time;
use crate::codec::{Malformed, Reader};

/// The time between probes: every fourth packet at 60 Hz.
pub(crate) const INTERVAL: Duration = Duration::from_millis(55);
/// A link whose probes go unanswered for this long is down.
const PATIENCE: Duration = Duration::from_millis(400);
/// A round trip that is this much longer than the path's own shows a queue.
const QUEUE: Duration = Duration::from_millis(80);
/// A round trip that stays longer counts as the path's own after about this many samples, a minute's.
const NEW_PATH: u32 = 1024;
/// Stands for a probe that was held too long to time.
const HELD_TOO_LONG: u8 = u8::MAX;

pub(crate) struct Probe {
    sent: Box<[Option<Time>; 256]>,
    number: u8,
    pub(super) due: Time,
    /// The time between probes, and how long they may go unanswered.
    pub interval: Duration,
    patience: Duration,
    heard: Option<(u8, Time)>,
    echoed: u8,
    /// When a probe was last answered, in waking time.
    pub answered: Time,
    samples: u32,
    pub round_trip: Duration,
    /// The round trip with no queue.
    calm: Option<Duration>,
    pub jitter: Duration,
    /// The share of the far end's recent packets that did not arrive.
    pub loss: f32,
}

impl Probe {
    pub(super) fn new(now: Now, round_trip: Option<Duration>) -> Probe {
        Probe {
            sent: Box::new([None; 256]),
            number: 0,
            due: now.time,
            interval: INTERVAL,
            patience: PATIENCE,
            heard: None,
            echoed: 0,
            answered: now.awake,
            samples: round_trip.is_some().into(),
            round_trip: round_trip.unwrap_or_default(),
            calm: round_trip,
            jitter: Duration::ZERO,
            loss: 0.0,
        }
    }

    pub fn is_up(&self, now: Now) -> bool {
        now.awake < self.answered + self.patience + self.round_trip.min(PATIENCE) * u32::from(self.echoed == 0)
    }

    /// The round trip, if a queue makes up much of it.
    #[inline]
    pub fn queued_trip(&self) -> Option<Duration> {
        self.calm.and_then(|calm| (self.round_trip > calm + QUEUE).then_some(self.round_trip))
    }

    /// Probes this often from now on. A link that is up stays so until it has had time to answer at the new rate.
    pub fn set_interval(&mut self, now: Now, interval: Duration) {
        if self.is_up(now) {
            self.answered = now.awake;
        }
        (self.interval, self.patience) = (interval, PATIENCE + interval.saturating_sub(INTERVAL) * 6);
        self.due = self.due.min(now.time + interval);
    }

    pub(super) fn write(&mut self, now: Time, out: &mut Vec<u8>) {
        // 0 is left out, as it is the echo of one who has heard nothing.
        self.number = self.number.checked_add(1).unwrap_or(1);
        self.sent[usize::from(self.number)] = Some(now);
        self.due = now + self.interval;
        let (echo, held) = self.heard.map_or((0, 0), |(number, at)| (number, now.since(at).as_millis()));
        out.extend_from_slice(&[self.number, echo, u8::try_from(held).unwrap_or(HELD_TOO_LONG)]);
    }

    /// `newest` is false for a packet that was overtaken, though perhaps only by packets with no probe.
    pub(super) fn read(&mut self, now: Now, newest: bool, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        let [number, echo, held] = reader.array()?;
        if newest || self.heard.is_none_or(|(last, _)| number.wrapping_sub(last) as i8 > 0) {
            self.heard = Some((number, now.time));
        }
        let Some(sent) = self.sent[usize::from(echo)].take() else { return Ok(()) };
        self.echoed = echo;
        self.answered = now.awake;
        // After this peer's own pause the packet has lain in a buffer for an unknown time.
        if held != HELD_TOO_LONG && !now.paused {
            self.sample(now.time.since(sent).saturating_sub(Duration::from_millis(held.into())));
        }
        Ok(())
    }

    fn sample(&mut self, round_trip: Duration) {
        self.samples = (self.samples + 1).min(8);
        if self.samples > 1 {
            self.jitter = (self.jitter * 7 + round_trip.abs_diff(self.round_trip)) / 8;
        }
        self.round_trip = (self.round_trip * (self.samples - 1) + round_trip) / self.samples;
        let calm = self.calm.map_or(self.round_trip, |calm| calm.min(self.round_trip));
        self.calm = Some(calm + (self.round_trip - calm) / NEW_PATH);
    }

    /// Counts a packet that moved the highest counter by `advance`. A late one was counted lost, and is taken back.
    pub(super) fn count(&mut self, advance: u64) {
        const WEIGHT: f32 = 1.0 / 256.0;
        if advance == 0 {
            self.loss = (self.loss - WEIGHT).max(0.0);
            return;
        }
        for _ in 1..advance.min(512) {
            self.loss += (1.0 - self.loss) * WEIGHT;
        }
        // Flushing to zero keeps the arithmetic away from slow subnormal numbers.
        self.loss = if self.loss < 1e-6 { 0.0 } else { self.loss * (1.0 - WEIGHT) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_round_trip_is_a_queue_until_it_has_lasted() {
        let ms = Duration::from_millis;
        let mut probe = Probe::new(Now::default(), Some(ms(50)));
        let mut after = |seconds: u32, round_trip| {
            (0..seconds * 18).for_each(|_| probe.sample(ms(round_trip)));
            probe.queued_trip().is_some()
        };
        assert!(!after(2, 110));
        assert!(after(1, 250));
        assert!(!after(1, 50));
        assert!(after(20, 250));
        assert!(!after(60, 250));
    }
}
