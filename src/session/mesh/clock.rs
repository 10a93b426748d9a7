//! When a member starts to write, how far ahead it writes, and who keeps it waiting.

use std::time::Duration;

use super::paths::Paths;
use super::streams::Streams;
use crate::net::Net;
use crate::session::feed::CATCH_UP;
use crate::session::frames::Frames;
use crate::session::info::Stalls;
use crate::session::local::Local;
use crate::session::roster::Roster;
use crate::{Frame, Time, limits};

/// An automatic delay changes no more often than this.
const DELAY_HOLD: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gait {
    /// A founder waits for frame 0 to fall due, and a newcomer catches up with the others' clocks.
    Starting,
    Running,
}

pub(super) struct Clock {
    pub gait: Gait,
    /// Whether it is stopped for an absent player.
    pub waiting: bool,
    /// When the others will have heard that this peer's game has loaded. Starting then, all run in step.
    pub heard: Time,
    /// The input delay in force.
    pub delay: u32,
    /// The frames added to the chosen delay to suit the link, and when that may next change.
    extra: u32,
    extra_held: Time,
    pub stalls: Vec<Stalls>,
    /// The confirmed frames at the last upkeep, and when that was.
    watched: (Frame, Time),
    /// How long the match has been held up by members within reach.
    pub held_up: Duration,
}

impl Clock {
    pub fn new(local: &Local, now: Time, confirmed: Frame, members: usize) -> Clock {
        Clock {
            gait: Gait::Starting,
            heard: now,
            waiting: false,
            delay: local.delay,
            extra: 0,
            extra_held: Time::ZERO,
            stalls: vec![Stalls::default(); members],
            watched: (confirmed, now),
            held_up: Duration::ZERO,
        }
    }

    #[inline]
    pub fn follow_delay(&mut self, local: &Local) {
        self.delay = (local.delay + self.extra).min(limits::DELAY);
    }

    /// Moves a newcomer towards the others' clocks. Returns whether it is time to write its first frame.
    pub fn catch_up(&self, roster: &Roster, streams: &Streams, net: &Net, frames: &mut Frames) -> bool {
        let open = roster.players.iter().zip(&streams.of).filter(|(player, _)| player.is_open());
        let clocks = open.filter_map(|(player, track)| {
            // The others' clocks are past what has arrived from them by the trip.
            let trip = player.link.and_then(|link| net.links.get(link)).map(|link| link.probe.round_trip / 2);
            Some(track.clock()? + (1.5 + frames.pacer.frames_in(trip.unwrap_or_default())) as u64)
        });
        let (start, before) = (roster.players[streams.me].member.start, frames.pacer.frame);
        let first = start - self.delay.into();
        let allowed = frames.window_end().min(before + CATCH_UP).min(first);
        // A member that lowers its delay writes nothing for a while, so its stream stops showing its clock. Once only
        // this peer's frames are missing, its own clock has to carry it on, or each would wait for the other.
        let awaited = frames.log.confirmed() >= start;
        let own = before + u64::from(awaited && frames.pacer.is_due());
        frames.pacer.frame = clocks.max().unwrap_or(allowed).max(own).min(allowed).max(before);
        if frames.pacer.frame > before || !awaited {
            frames.pacer.hold(frames.pacer.period());
        }
        frames.pacer.frame >= first
    }

    /// Puts a stall down to the members whose frames are missing: a new one, or `more` time of the last.
    pub fn count_stall(
        &mut self,
        roster: &Roster,
        paths: &Paths,
        streams: &Streams,
        confirmed: Frame,
        more: Option<Duration>,
    ) {
        for (at, (player, track)) in roster.players.iter().zip(&streams.of).enumerate() {
            let stalls = &mut self.stalls[at];
            match (more, player.closed, paths.to[at].via) {
                _ if track.is_complete(player) || track.stream.end() != confirmed => {}
                (None, ..) => stalls.count += 1,
                (Some(more), Some(_), _) => stalls.leaving += more,
                (Some(more), None, None) => stalls.interrupted += more,
                (Some(more), None, Some(_)) => stalls.late += more,
            }
        }
    }

    /// Whether the match has just been held up for the stall timeout.
    pub fn has_stalled_out(&mut self, local: &Local, roster: &Roster, now: Time, frames: &Frames) -> bool {
        let confirmed = frames.log.confirmed();
        let (frame, since) = std::mem::replace(&mut self.watched, (confirmed, now));
        if confirmed > frame || self.waiting || frames.loading.is_on() {
            self.held_up = Duration::ZERO;
        } else if !roster.open().any(|player| player.liveness.interrupted) {
            // An interruption has its own timeout. It only stops this one: a reset would let a flaky link excuse a
            // member for ever.
            self.held_up += now.since(since);
        }
        let over = self.held_up > local.stall_timeout;
        if over {
            self.held_up = Duration::ZERO;
        }
        over
    }

    /// Adds as much delay as it takes for the slowest link's inputs to arrive within the window.
    pub fn adapt_delay(&mut self, local: &Local, roster: &Roster, net: &Net, frames: &Frames) {
        let (now, running) = (net.awake(), self.gait == Gait::Running);
        if !local.auto_delay || (running && (!local.delay_may_change || now < self.extra_held)) {
            return;
        }
        let probes = roster.open().filter_map(|player| Some(&net.links.get(player.link?)?.probe));
        let trips = probes.map(|probe| {
            let resend = if probe.loss > 0.01 { 1.0 } else { 0.0 };
            frames.pacer.frames_in(probe.round_trip / 2 + probe.jitter) + resend
        });
        let needed = trips.fold(0.0, f64::max) - f64::from(frames.rules.window + local.delay);
        let extra = needed.ceil().clamp(0.0, limits::DELAY.into()) as u32;
        // It falls only when a whole frame and a half is to spare, so that a link on the edge does not flap.
        if extra > self.extra || (extra < self.extra && needed < f64::from(self.extra) - 1.5) {
            self.extra = extra;
            // The first guess rests on one round trip, and may be put right soon.
            self.extra_held = now + if running { DELAY_HOLD } else { DELAY_HOLD / 5 };
        }
    }
}
