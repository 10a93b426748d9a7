//! When to run a frame. Floats here decide timing only, never what a frame holds.

use std::time::Duration;

use crate::Frame;
use crate::protocol::packet::Pace;

/// The time between two reports of a peer's clock.
pub(super) const PACE_INTERVAL: Duration = Duration::from_millis(55);
/// The parts of a frame in which positions go on the wire.
pub(super) const UNITS: f64 = 16.0;
/// Offsets that are remembered for each peer: about half a second's.
const SAMPLES: usize = 8;
/// In steady play the speed bends by this much for each frame of offset, and by no more than the limit.
const GAIN: f64 = 0.014;
/// Each sample moves the estimate of the clocks' difference in rate by this much for each frame of offset. The
/// estimate also fades, so that two peers cannot drift off the tick rate together.
const DRIFT_GAIN: f64 = 0.0003;
const DRIFT_FADE: f64 = 0.998;
const STEADY_LIMIT: f64 = 0.0095;
/// Beyond this many frames of lasting offset the speed bends harder.
const APART: f64 = 1.0;
const HARD_GAIN: f64 = 0.03;
const HARD_LIMIT: f64 = 0.15;
/// How early or late a frame may run, in frames, to keep to one for each display frame.
const SNAP: f64 = 0.35;
/// Frames are kept to the display only if its rate is within this share of the tick rate. On another, that would move
/// them all the time, and no blend could hide it.
const SNAP_RATES: f64 = 0.03;
/// The share of its speed by which the blend makes up for a frame that ran early or late.
const BLEND_SLEW: f64 = 0.02;
/// Frames that a stall may leave owing. More than two, so that a peer can run with one input sent ahead.
const STALL_DEBT: f64 = 2.5;
/// The most time that is made up after a hitch.
const HITCH_DEBT: Duration = Duration::from_millis(100);

/// The `lead` of one who has heard no position.
const NO_LEAD: i16 = i16::MIN;

/// How far this peer's clock is ahead of one other's.
///
/// Each side sees the other's clock late by the trip, so half the difference of the two leads is the offset. Leads
/// are taken when a packet is read, not when it arrives, and so even out the frames that each side has to predict.
#[derive(Default)]
pub(super) struct Offset {
    lead: Option<i16>,
    samples: [f32; SAMPLES],
    count: usize,
    /// The mean without the two highest and lowest samples.
    pub typical: f64,
    /// The least that all samples agree on.
    lasting: f64,
    /// The bend that makes up for clocks that run at different rates.
    drift: f64,
}

impl Offset {
    pub fn pace(&self, position: u16) -> Pace {
        Pace { position, lead: self.lead.unwrap_or(NO_LEAD) }
    }

    pub fn read(&mut self, position: u16, theirs: Pace) {
        let lead = *self.lead.insert(position.wrapping_sub(theirs.position) as i16);
        if theirs.lead == NO_LEAD {
            return;
        }
        self.samples[self.count % SAMPLES] = (f32::from(lead) - f32::from(theirs.lead)) / (2.0 * UNITS as f32);
        self.count = self.count.wrapping_add(1);
        let mut sorted = self.samples;
        sorted.sort_unstable_by(f32::total_cmp);
        self.typical = f64::from(sorted[2..SAMPLES - 2].iter().sum::<f32>()) / (SAMPLES - 4) as f64;
        self.lasting = f64::from(sorted[0].max(0.0) + sorted[SAMPLES - 1].min(0.0));
        // An offset too large for the steady limit comes from a hitch, and says nothing of rates.
        let evidence = if (self.typical * GAIN).abs() < STEADY_LIMIT { self.typical } else { 0.0 };
        self.drift = (self.drift * DRIFT_FADE + evidence * DRIFT_GAIN).clamp(-STEADY_LIMIT, STEADY_LIMIT);
    }

    /// The change of speed that closes this offset.
    pub fn bend(&self) -> f64 {
        let excess = self.lasting - self.lasting.clamp(-APART, APART);
        let bend = (self.typical * GAIN + self.drift).clamp(-STEADY_LIMIT, STEADY_LIMIT) + excess * HARD_GAIN;
        -bend.clamp(-HARD_LIMIT, HARD_LIMIT)
    }
}

/// This peer's frame clock.
pub(crate) struct Pacer {
    /// The frames that the timeline should have run.
    pub frame: Frame,
    /// 1 at the nominal tick rate.
    pub speed: f64,
    rate: f64,
    period: Duration,
    /// Frames that are due. One is run at 1.
    owed: f64,
    /// What must be owed for this update's next frame to run.
    threshold: f64,
    /// Whether updates come about once a frame.
    snapping: bool,
    /// The frames between two updates, smoothed.
    cadence: f64,
    /// How far the blend is ahead of the clock.
    blend_lead: f64,
    ticked: bool,
    pub stalled: bool,
}

impl Pacer {
    pub fn new(frame: Frame, rate: f64) -> Pacer {
        let period = Duration::from_secs_f64(1.0 / rate);
        Pacer {
            frame,
            speed: 1.0,
            rate,
            period,
            owed: 1.0,
            threshold: 1.0,
            snapping: false,
            cadence: 1.0,
            blend_lead: 0.0,
            ticked: false,
            stalled: false,
        }
    }

    pub fn period(&self) -> Duration {
        self.period
    }

    pub fn frames_in(&self, span: Duration) -> f64 {
        span.as_secs_f64() * self.rate
    }

    /// Starts an update that comes `elapsed` after the last.
    #[inline]
    pub fn elapse(&mut self, elapsed: Duration) {
        let (frames, hitch) = (self.frames_in(elapsed), self.frames_in(HITCH_DEBT));
        let most = if self.stalled { STALL_DEBT } else { hitch.max(STALL_DEBT) };
        let (lead, slew) = (self.blend() - self.owed, frames * BLEND_SLEW);
        self.owed = (self.owed + frames * self.speed).min(most.max(frames.min(hitch) + 1.0));
        let steady = (0.5..1.5).contains(&frames);
        if steady {
            self.cadence += (frames - self.cadence) / 16.0;
        }
        self.snapping = steady && (self.cadence - 1.0).abs() < SNAP_RATES && (self.ticked || self.snapping);
        self.blend_lead = if self.snapping { lead - lead.min(slew).max(-slew) } else { 0.0 };
        // The margin keeps a wake-up at the very deadline from missing it by a rounding error.
        self.threshold = if self.snapping { 1.0 - SNAP } else { 1.0 - 1e-4 };
        self.ticked = false;
    }

    /// Makes exactly one frame due, for a host that keeps its own time.
    pub fn grant_one(&mut self) {
        (self.owed, self.threshold, self.snapping, self.blend_lead) = (1.0, 1.0, false, 0.0);
    }

    /// Holds the clock so that the next frame is due no sooner than `wait` from now.
    pub fn hold(&mut self, wait: Duration) {
        self.owed = 1.0 - self.frames_in(wait);
    }

    pub fn is_due(&self) -> bool {
        self.owed >= self.threshold
    }

    /// How many frames ago the next frame fell due.
    pub fn overdue(&self) -> f64 {
        self.owed - 1.0
    }

    pub fn tick(&mut self) {
        self.frame += 1;
        self.owed -= 1.0;
        self.ticked = true;
        // After a stall the next input must not be held back for smoothness: the other side is waiting for it.
        if self.snapping && !self.stalled {
            self.threshold = 1.0 + SNAP;
        }
        self.stalled = false;
    }

    pub fn position(&self) -> u16 {
        (self.frame.0 as u16).wrapping_mul(UNITS as u16).wrapping_add((self.owed * UNITS + 1024.5) as u16)
    }

    /// How far the clock is from the last frame to the next.
    pub fn blend(&self) -> f64 {
        (self.owed + self.blend_lead).clamp(0.0, 1.0)
    }

    pub fn until_due(&self) -> Duration {
        Duration::from_secs_f64(((1.0 - self.owed) / (self.rate * self.speed)).max(0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hitch_is_made_up_for_a_tenth_of_a_second_and_a_stall_for_two_frames() {
        let ticks = |stalled| {
            let mut pacer = Pacer::new(Frame(0), 60.0);
            pacer.stalled = stalled;
            (0..100).for_each(|_| pacer.elapse(Duration::from_millis(5)));
            std::iter::from_fn(|| pacer.is_due().then(|| pacer.tick())).count()
        };
        assert_eq!([ticks(false), ticks(true)], [6, 2]);
    }

    #[test]
    fn a_clock_that_is_ahead_slows_down_whatever_the_trip() {
        for (ahead, trip) in [(0, 100), (32, 0), (32, 100), (-32, 100)] {
            let mut offset = Offset::default();
            let theirs = Pace { position: (1000 - ahead - trip) as u16, lead: trip - ahead };
            (0..SAMPLES).for_each(|_| offset.read(1000, theirs));
            assert_eq!(offset.typical, f64::from(ahead) / UNITS);
            assert_eq!(offset.bend().partial_cmp(&0.0), 0.partial_cmp(&ahead));
        }
    }
}
