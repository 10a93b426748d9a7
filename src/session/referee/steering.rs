//! When a client writes each frame, and how far behind that it shows the game. All times here are in frames.
//!
//! A client stamps packets with a clock that nothing steers, and the referee answers with the first frame for which
//! such a packet is safely in time. So an answer stays true whatever the client did while it was on its way, and a
//! correction cannot overshoot.

use crate::Frame;
use crate::protocol::packet::Pace;
use crate::session::pacing::{Pacer, UNITS};

/// Answers that are remembered: about a second's.
const ANSWERS: usize = 16;
/// A client aims to be this early, and up to `SLACK` more. The slack is over a frame, since a client that is updated
/// once a frame can move its packets only by whole frames.
const MARGIN: f64 = 0.25;
const SLACK: f64 = 1.25;
/// Later than this a client writes several frames at once, and earlier than this it writes none.
const JUMP: f64 = 1.25;
const HOLD: f64 = SLACK + 2.0;
/// In between, its speed bends by this much for each frame.
const HURRY: f64 = 0.04;
const DAWDLE: f64 = 0.02;
/// Ticks over which the delay is judged.
const TICKS: usize = 32;
/// The delay falls once the frames that it had to spare, at each judging in a row, add up to this.
const SURPLUS: u32 = 10;

/// The referee's answer to a stamp. It leaves time for as many more packets as the link's loss calls for.
pub(super) fn answer(stamp: Pace, pacer: &Pacer, loss: f32) -> Pace {
    let resends = 1 + [0.03, 0.1, 0.18].iter().filter(|&&share| loss > share).count();
    let ahead = ((pacer.overdue() + resends as f64) * UNITS).round() as i16;
    Pace { position: units(pacer.frame).wrapping_add_signed(ahead), lead: stamp.position as i16 }
}

pub(super) fn stamp(time: f64) -> Pace {
    Pace { position: (time * UNITS) as i64 as u16, lead: 0 }
}

fn units(frame: Frame) -> u16 {
    (frame.0 as u16).wrapping_mul(UNITS as u16)
}

/// How many frames to write on a tick that comes this late.
pub(super) fn frames_to_write(late: f64) -> u64 {
    if late > JUMP { (late + 1.5) as u64 } else { u64::from(late > -HOLD) }
}

pub(super) fn speed(late: f64) -> f64 {
    1.0 + late.clamp(0.0, JUMP) * HURRY + (late + SLACK).clamp(SLACK - HOLD, 0.0) * DAWDLE
}

/// The referee's last answers, each as the frame to be written less the time.
#[derive(Default)]
pub(super) struct Answers {
    offsets: [f64; ANSWERS],
    count: usize,
    offset: Option<f64>,
}

impl Answers {
    pub fn read(&mut self, answer: Pace, now: f64, confirmed: Frame) {
        let apart = |a: u16, b: u16| f64::from(a.wrapping_sub(b) as i16) / UNITS;
        let frame = confirmed.0 as f64 + apart(answer.position, units(confirmed));
        self.offsets[self.count % ANSWERS] = frame - (now + apart(answer.lead as u16, stamp(now).position));
        self.count += 1;
        let mut sorted = self.offsets;
        let sorted = &mut sorted[..self.count.min(ANSWERS)];
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        // One spike is ignored. The trips that were not sampled may be slower still, the more so the more they vary.
        let (high, middle) = (sorted[usize::from(sorted.len() > 3)], sorted[sorted.len() / 2]);
        self.offset = Some(high + ((high - middle) / 2.0).min(1.0) + MARGIN);
    }

    pub fn forget(&mut self) {
        (self.count, self.offset) = (0, None);
    }

    /// The frame that should be written at `now`, if there is an answer to go by.
    pub fn target(&self, now: f64) -> Option<f64> {
        self.offset.map(|offset| now + offset)
    }
}

/// The input delay that keeps a client's predictions within the window.
pub(super) struct Delay {
    pub frames: u32,
    leads: [u8; TICKS],
    ticks: usize,
    surplus: u32,
}

impl Delay {
    pub fn new(frames: u32) -> Delay {
        Delay { frames, leads: [0; TICKS], ticks: 0, surplus: 0 }
    }

    /// Counts a tick on which the client had written `lead` frames that were not confirmed.
    pub fn count(&mut self, lead: u64, window: u32, may_fall: bool) {
        self.leads[self.ticks] = lead.try_into().unwrap_or(u8::MAX);
        self.ticks = (self.ticks + 1) % TICKS;
        if self.ticks > 0 {
            return;
        }
        self.leads.sort_unstable();
        // The frame on top lets one packet of the feed be lost without a stall.
        let needed = (u32::from(self.leads[TICKS * 3 / 4]) + 1).saturating_sub(window);
        self.surplus = if needed < self.frames && may_fall { self.surplus + self.frames - needed } else { 0 };
        if needed > self.frames || self.surplus >= SURPLUS {
            (self.frames, self.surplus) = (needed, 0);
        }
    }
}
