//! Writes this peer's frames, and moves its clock as far as the window allows.

use std::time::Duration;

use super::{Context, Mesh};
use crate::input::InputLog;
use crate::session::ballot::Ballots;
use crate::session::follow::CATCH_UP;
use crate::session::message::Member;
use crate::session::record::{self, Record};
use crate::session::shared::{Play, Shared};
use crate::{Frame, PeerId, Seat, Time, limits};

/// An automatic delay changes no more often than this.
const DELAY_HOLD: Duration = Duration::from_secs(5);

/// Fills in the input of a local seat for a frame.
pub(crate) type Sampler<'a> = &'a mut dyn FnMut(Seat, Frame, &mut [u8]);

pub(super) struct Clock {
    /// The input delay in force.
    pub delay: u32,
    /// The frames added to the chosen delay to suit the link, and when that may next change.
    extra: u32,
    extra_held: Time,
    pub period: Duration,
    /// Whether the host still waits to hear from all its guests.
    gathering: bool,
    /// Whether any frame has been written.
    writing: bool,
    row: Vec<u8>,
    records: Vec<u8>,
}

impl Clock {
    pub fn new(shared: &Shared) -> Clock {
        Clock {
            delay: shared.local.delay,
            extra: 0,
            extra_held: Time::ZERO,
            period: Duration::ZERO,
            gathering: true,
            writing: false,
            row: Vec::new(),
            records: Vec::with_capacity(2 * record::PER_FRAME),
        }
    }
}

/// Acts on a record of `writer`'s stream.
pub(super) fn enter(
    record: Record,
    frame: Frame,
    writer: PeerId,
    log: &mut InputLog,
    ballots: &mut Ballots,
    seatings: &mut Vec<(Frame, PeerId, Member)>,
) {
    match record {
        Record::Command(command) => log.add_command(crate::input::Command { frame, ..command }),
        Record::Check(checked, sum) => ballots.vote(checked, writer, sum),
        Record::Seating(member) => seatings.push((frame, writer, *member)),
        Record::Ruling(_) => {}
    }
}

impl Mesh {
    pub fn delay(&self) -> u32 {
        self.clock.delay
    }

    /// Whether this peer's clock runs with the others', as opposed to waiting for or catching up with them.
    pub fn has_begun(&self, play: &Play) -> bool {
        self.clock.writing && play.pacer.frame >= self.own().member.start
    }

    /// Runs every frame that is due and allowed. `elapsed` is the time since the last call.
    #[inline]
    pub fn run_clock(&mut self, cx: &mut Context<'_>, elapsed: Duration, sampler: Sampler<'_>) {
        if !self.clock.writing && !self.warm_up(cx) {
            return;
        }
        self.clock.delay = (cx.shared.local.delay + self.clock.extra).min(limits::DELAY);
        let was_stalled = cx.play.pacer.stalled;
        let window = u64::from(cx.play.charter.window);
        while cx.play.pacer.is_due() {
            let last = cx.play.pacer.frame + self.clock.delay.into();
            if self.own().stream.end() <= last {
                // While the clock is stopped, a peer only draws level with the one that got furthest.
                if self.waiting && self.open().all(|peer| peer.clock() < Some(cx.play.pacer.frame)) {
                    cx.play.pacer.hold(self.clock.period);
                    cx.play.pacer.stalled = false;
                    return;
                }
                self.own().stream.end().until(last + 1).for_each(|frame| self.write(cx, frame, sampler));
                self.confirm(cx);
            }
            // The input is written before this test, so that a stall never holds back what the others need.
            if cx.play.pacer.frame >= cx.play.log.confirmed() + window {
                self.count_stall(cx.play, !was_stalled || !cx.play.pacer.stalled, elapsed);
                cx.play.pacer.stalled = true;
                return;
            }
            cx.play.pacer.tick();
        }
    }

    /// What comes before the first frame is written. Returns whether it is over.
    #[cold]
    fn warm_up(&mut self, cx: &mut Context<'_>) -> bool {
        let pacer = &mut cx.play.pacer;
        self.clock.period = pacer.period();
        let start = self.own().member.start;
        if start == Frame(0) {
            if self.me == 0 && self.clock.gathering {
                let heard = self.open().skip(1).all(|peer| peer.greeted || peer.status.is_some());
                self.clock.gathering = !heard;
                pacer.hold(if heard { Duration::ZERO } else { self.clock.period });
            }
            if !pacer.is_due() {
                return false;
            }
            self.adapt_delay(cx);
            self.clock.delay = (cx.shared.local.delay + self.clock.extra).min(limits::DELAY);
            let neutral = cx.shared.local.neutral.clone();
            for frame in Frame(0).until(Frame(self.clock.delay.into())) {
                self.write(cx, frame, &mut |_, _, input| input.copy_from_slice(&neutral));
            }
        } else {
            // The others' clocks are past what has arrived from them by the trip.
            let trip =
                |peer: &super::Peer| Some(pacer.frames_in(cx.shared.links.get(peer.link?)?.probe.round_trip / 2));
            let present =
                self.open().filter_map(|peer| Some(peer.clock()? + (1.5 + trip(peer).unwrap_or(0.0)) as u64)).max();
            let first = start - self.clock.delay.into();
            let allowed =
                (cx.play.log.confirmed() + cx.play.charter.window.into()).min(pacer.frame + CATCH_UP).min(first);
            pacer.frame = pacer.frame.max(present.map_or(allowed, |present| present.min(allowed)));
            pacer.hold(self.clock.period);
            if pacer.frame < first {
                return false;
            }
        }
        self.clock.writing = true;
        true
    }

    #[inline]
    fn write(&mut self, cx: &mut Context<'_>, frame: Frame, sampler: Sampler<'_>) {
        let (log, clock, own) = (&mut cx.play.log, &mut self.clock, &mut self.peers[self.me]);
        let size = log.input_size();
        clock.row.resize(own.stream.row().len(), 0);
        clock.row[0] = clock.delay as u8;
        for (index, seat) in own.member.seats.iter().enumerate() {
            let input = &mut clock.row[1 + index * size..][..size];
            sampler(seat, frame, input);
            log.set(frame, seat, input);
        }
        if self.foreign.is_some() {
            clock.row[1..].fill(0);
        }
        clock.records.clear();
        while let Some(record) = self.outbox.front() {
            let used = clock.records.len();
            record.put(frame, &mut clock.records);
            if clock.records.len() > record::PER_FRAME {
                clock.records.truncate(used);
                break;
            }
            if let Some(record) = self.outbox.pop_front() {
                enter(record, frame, own.member.id, log, &mut self.ballots, &mut self.seatings);
            }
        }
        own.stream.push(&clock.row, &clock.records);
    }

    fn count_stall(&mut self, play: &Play, new: bool, elapsed: Duration) {
        let lagging = |peer: &&mut super::Peer| !peer.is_complete() && peer.stream.end() == play.log.confirmed();
        for peer in self.peers.iter_mut().filter(lagging) {
            let stalls = &mut peer.stalls;
            let cause = match (peer.closed, peer.via) {
                (Some(_), _) => &mut stalls.leaving,
                (None, None) => &mut stalls.interrupted,
                (None, Some(_)) => &mut stalls.late,
            };
            if new {
                stalls.count += 1;
            } else {
                *cause += elapsed;
            }
        }
    }

    /// Bends this peer's speed towards the middle of the others' clocks.
    pub(super) fn steer(&self, play: &mut Play) {
        let bends = self.open().filter(|peer| peer.direct).map(|peer| peer.offset.bend());
        let range = bends.map(|bend| (bend, bend)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        play.pacer.speed = 1.0 + range.map_or(0.0, |(least, most)| (least + most) / 2.0);
    }

    /// Adds as much delay as it takes for the slowest link's inputs to arrive within the window.
    pub(super) fn adapt_delay(&mut self, cx: &mut Context<'_>) {
        let (local, now) = (&cx.shared.local, cx.shared.awake());
        if !local.auto_delay || (self.clock.writing && (!local.delay_may_change || now < self.clock.extra_held)) {
            return;
        }
        let probes = self.open().filter_map(|peer| Some(&cx.shared.links.get(peer.link?)?.probe));
        let trips = probes.map(|probe| {
            let resend = if probe.loss > 0.01 { 1.0 } else { 0.0 };
            cx.play.pacer.frames_in(probe.round_trip / 2 + probe.jitter) + resend
        });
        let needed = trips.fold(0.0, f64::max) - f64::from(cx.play.charter.window + local.delay);
        let extra = needed.ceil().clamp(0.0, limits::DELAY.into()) as u32;
        // It falls only when a whole frame and a half is to spare, so that a link on the edge does not flap.
        if extra > self.clock.extra || (extra < self.clock.extra && needed < f64::from(self.clock.extra) - 1.5) {
            self.clock.extra = extra;
            // The first guess rests on one round trip, and may be put right soon.
            self.clock.extra_held = now + if self.clock.writing { DELAY_HOLD } else { DELAY_HOLD / 5 };
        }
    }
}
