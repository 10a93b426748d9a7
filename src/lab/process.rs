//! One run of one peer's program, from its start to its exit or death.

use std::time::Duration;

use super::conduct::{self, Conduct};
use super::inputs::chance;
use super::oracle::{Circle, Oracle, Seen, Truth, Verdict};
use super::report::{self, Departure, Report};
use super::scenario::Scenario;
use super::strain::Strain;
use super::wiretap::Wiretap;
use crate::input::Command;
use crate::link::Allowance;
use crate::math::Rng;
use crate::session::Writer;
use crate::state::State;
use crate::{Effect, End, Event, Frame, Game, Match, PeerId, Phase, Progress, Seats, Time, limits};

fn millis(span: Duration) -> f64 {
    span.as_micros() as f64 / 1000.0
}

/// What the scenario demands at the moment of an update.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub now: Time,
    /// The same moment on the process's own clock.
    pub local: Time,
    /// The newest frame that any process has run.
    pub front: Frame,
    /// Whether a state is on its way to any process.
    pub transferring: bool,
    /// How long its game loads for at frame 0.
    pub load: Duration,
    /// The seats that no one may drop yet, and whether this process's machine is as safe.
    pub safe: (Seats, bool),
}

pub(super) struct Process<G: Game> {
    pub peer: Match<G, Wiretap>,
    oracle: Oracle<G>,
    rng: Rng,
    circle: Circle,
    effects: Vec<Effect<G::Effect>>,
    /// The substitutions and rejections of this update.
    rulings: Vec<Event<()>>,
    commands_sent: u64,
    /// Keeps them within what a referee allows, so that none is held back.
    command_rate: Allowance,
    /// The seats that it has had.
    seats: Seats,
    /// Up to when its flood has been sent.
    flooded: Option<Time>,
    pub born: Time,
    /// When its game will have loaded, if it has been a founder.
    loaded: Option<Time>,
    /// When it was first in play, and when its newest frame was first simulated.
    in_play: Option<Time>,
    newest: (Frame, Time),
    /// When it last confirmed a frame, changed its phase or got more of a state.
    pub progressed: Time,
    progress: (Frame, std::mem::Discriminant<Phase>),
    fetched: Option<Progress>,
    /// When the first bytes of a state arrived.
    fetching: Option<Time>,
    pub finished: bool,
    pub end: Option<End>,
    flipped: Option<Time>,
    strain: Strain,
    report: Report,
    /// What has happened since the world last took it.
    pub log: Vec<String>,
}

impl<G: Game> Process<G> {
    pub fn new(mut peer: Match<G, Wiretap>, seed: u64, now: Time) -> Self {
        let oracle = Oracle::new();
        peer.add_tap(Box::new(oracle.journal.clone()));
        Process {
            oracle,
            rng: Rng::new(seed),
            circle: Circle::default(),
            effects: Vec::new(),
            rulings: Vec::new(),
            commands_sent: 0,
            command_rate: Allowance::new(90, 8),
            seats: Seats::NONE,
            flooded: None,
            born: now,
            loaded: None,
            in_play: None,
            newest: (Frame(0), now),
            progressed: now,
            progress: (Frame(0), std::mem::discriminant(&peer.phase())),
            fetched: None,
            fetching: None,
            finished: false,
            end: None,
            flipped: None,
            strain: Strain::default(),
            report: Report::default(),
            log: Vec::new(),
            peer,
        }
    }

    /// Updates the match and checks all that came of it.
    pub fn update(&mut self, truth: &mut Truth<'_, G>, scenario: &Scenario, moment: Moment) -> Verdict {
        let Moment { now, local, front, transferring, load, safe } = moment;
        self.send_command(truth, scenario, now);
        let stateless = self.peer.state().is_none();
        if self.loaded.is_some_and(|loaded| now < loaded) {
            self.peer.poll(local);
            conduct::check_loading(safe.1, front)?;
        } else {
            self.peer.update_with(local, &mut truth.inputs);
        }
        if stateless && self.peer.session.writer().is_some_and(|writer| writer.start == Frame(0)) {
            self.loaded = Some(now + load);
        }
        self.seats = self.seats | self.peer.local_seats();
        if stateless && self.peer.confirmed_frame() > Frame(0) {
            self.report.fetch_ms = Some(millis(now.since(self.born)));
            self.report.transfer_ms = Some(millis(now.since(self.fetching.unwrap_or(now))));
        }
        self.fetching = self.fetching.or(self.peer.transfer().map(|_| now));
        let announced = self.read_events(truth, now, safe)?;
        self.circle.own = self.peer.net.me().incarnation;
        let member = self.peer.session.list_members(&self.peer.net, &mut self.circle.fellows);
        let progress = (self.peer.confirmed_frame(), std::mem::discriminant(&self.peer.phase()));
        if progress.1 != self.progress.1 {
            self.log.push(format!("now {:?} at frame {}", self.peer.phase(), progress.0));
        }
        let moved = std::mem::replace(&mut self.progress, progress) != progress;
        let seen = Seen {
            effects: &self.effects,
            announced,
            own_seats: self.peer.local_seats(),
            own_from: self.peer.session.writer().map_or(Frame(0), |writer| writer.start),
            circle: member.then_some(&self.circle),
            checksum: if moved { self.peer.checksum() } else { None },
        };
        self.oracle.check(truth, &seen)?;
        if let Some(court) = &truth.court {
            let (frame, over) = self.oracle.reached();
            let due = if over || self.end.is_some() { Frame(u64::MAX) } else { frame - scenario.tick_rate.into() };
            self.oracle.debts.settle(court, &self.rulings, due)?;
        }
        if std::mem::replace(&mut self.fetched, self.peer.transfer()) != self.fetched || moved {
            self.progressed = now;
        }
        conduct::check_bounds(scenario, self.peer.frame().since(progress.0), self.peer.session.backlog())?;
        self.time_play(scenario, now, front);
        let playing = self.in_play.is_some() && !self.finished && !self.peer.local_seats().is_empty();
        self.strain.note(now, self.peer.frame(), &self.peer.net.links, playing && transferring);
        Ok(())
    }

    /// Sends the packets of a flood at `hz` that are due. With no rate the flood is over.
    pub fn flood(&mut self, truth: &mut Truth<'_, G>, hz: Option<f64>, now: Time) {
        self.flooded = hz.zip(truth.court.as_mut()).map(|(hz, court)| {
            // A process that was frozen sent nothing meanwhile.
            let from = self.flooded.unwrap_or(now).max(now.earlier(Duration::from_secs(1)));
            let packets = (now.since(from).as_secs_f64() * hz).floor();
            court.guilty = court.guilty | self.seats;
            let Match { session, net, transport, .. } = &mut self.peer;
            if let Some(link) = session.link_to(PeerId(0)).filter(|_| session.is_client()) {
                (0..packets as u64).for_each(|_| net.links.send(transport, link, 0, &[]));
            }
            from + Duration::from_secs_f64(packets / hz)
        });
    }

    fn send_command(&mut self, truth: &mut Truth<'_, G>, scenario: &Scenario, now: Time) {
        let Some(Writer { seats, next: frame, .. }) =
            self.peer.session.writer().filter(|it| it.next.0 > u64::from(limits::DELAY))
        else {
            return;
        };
        // A few at most wait for one frame, so that all of them fit on it.
        let waiting = self.oracle.promised.iter().rev().take_while(|it| it.frame == frame).count();
        let room = !scenario.referee || (self.oracle.promised.len() < 32 && self.command_rate.has_room(now));
        let sending = waiting < 4 && room && chance(&mut self.rng, scenario.command_rate);
        if let Some(seat) = seats.iter().next().filter(|_| sending) {
            self.commands_sent += 1;
            self.command_rate.spend(now);
            let bytes = [frame.0.to_le_bytes(), self.commands_sent.to_le_bytes()].concat();
            let sent = self.peer.send_command(seat, &bytes).is_ok();
            match &mut truth.court {
                Some(court) if !truth.game.permits_command(seat, &bytes) => court.guilty = court.guilty | seat.into(),
                _ => self.oracle.promised.extend(sent.then_some(Command::message(frame, seat, bytes))),
            }
        }
    }

    /// Returns whether a replacement of the state was announced.
    fn read_events(&mut self, truth: &Truth<'_, G>, now: Time, (safe, bound): (Seats, bool)) -> Result<bool, String> {
        let mut announced = false;
        self.effects.clear();
        self.rulings.clear();
        let guilty = truth.court.as_ref().map_or(Seats::NONE, |court| court.guilty);
        let mut conduct = Conduct { refereed: truth.court.is_some(), guilty, safe, own: self.seats, bound };
        conduct.bound &= !self.finished;
        for event in self.peer.events() {
            let event: Event<()> = match event.into_effect() {
                Ok(effect) => {
                    self.effects.push(effect);
                    continue;
                }
                Err(event) => event,
            };
            self.log.push(format!("{event:?}"));
            conduct.check(&event)?;
            match event {
                Event::StateReplaced(_) => {
                    announced = true;
                    self.report.repair_ms =
                        self.flipped.take().map(|at| millis(now.since(at))).or(self.report.repair_ms);
                }
                Event::Left(seats, frame) => {
                    self.report.departures.extend(seats.iter().map(|seat| Departure { seat, frame }));
                }
                Event::Substituted(..) | Event::Rejected(..) => self.rulings.push(event),
                Event::Finished(_) => (self.finished, conduct.bound) = (true, false),
                Event::Ended(end) => self.end = Some(end),
                _ => {}
            }
        }
        conduct.check_seats(self.peer.local_seats()).map(|()| announced)
    }

    /// Whether it has seats, and they were present on the last frame that did anything.
    pub fn is_seated(&self) -> bool {
        !self.seats.is_empty() && (self.seats & self.oracle.present) != Seats::NONE
    }

    fn time_play(&mut self, scenario: &Scenario, now: Time, front: Frame) {
        let frame = self.peer.frame();
        if frame > self.newest.0 {
            self.newest = (frame, now);
        }
        // A spectator is live when it is no further behind than the feed and the playback delays above it make it.
        let lag = || {
            u64::from(scenario.window + scenario.delay)
                + ((scenario.link.rtt_ms + 200.0) * scenario.relay_depth() as f64 * f64::from(scenario.tick_rate)
                    / 1000.0) as u64
        };
        let live =
            || !self.peer.local_seats().is_empty() || self.peer.session.is_referee() || front.since(frame) <= lag();
        if self.in_play.is_none()
            && frame > Frame(0)
            && matches!(self.peer.phase(), Phase::Playing | Phase::Finished(_))
            && live()
        {
            self.in_play = Some(now);
        }
        if self.in_play.is_some() {
            let behind = front.since(frame) as f64 * 1000.0 / f64::from(scenario.tick_rate);
            self.report.behind_ms = self.report.behind_ms.max(behind);
        }
    }

    /// Flips one bit of the confirmed state, in a place where the game accepts the result.
    pub fn flip(&mut self, truth: &mut Truth<'_, G>, now: Time) {
        let Some(timeline) = self.peer.running.as_mut().map(|running| &mut running.timeline) else { return };
        let log = self.peer.session.log();
        let Some((saved, before)) = timeline.save_confirmed(log).zip(timeline.checksum(log)) else { return };
        for _ in 0..64 {
            let mut bytes = saved.clone();
            let at = self.rng.below(bytes.len().max(1) as u32) as usize;
            bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << self.rng.below(8));
            if timeline.inspect(&bytes, |game, state| game.validate(state).is_ok() && state.checksum() != before)
                == Ok(true)
            {
                timeline.tamper(&bytes);
                self.oracle.tamper(truth, &bytes);
                self.flipped = Some(now);
                return;
            }
        }
    }

    /// The report so far. `unfinished` is its end if the match has neither finished nor ended.
    pub fn report(&mut self, unfinished: &'static str) -> Report {
        self.strain.fill(&mut self.report);
        let (stats, in_play) = (self.peer.stats(), self.in_play.unwrap_or(self.newest.1));
        Report {
            end: match self.peer.phase() {
                Phase::Finished(_) => "finished",
                Phase::Ended(end) => report::end_word(&end),
                _ => unfinished,
            },
            frames: self.peer.confirmed_frame().0,
            checksum: self.peer.checksum().unwrap_or_default().to_string(),
            rollbacks: stats.rollbacks(),
            max_depth: stats.max_depth(),
            mean_depth: stats.mean_depth(),
            start_ms: millis(in_play.since(self.born)),
            play_ms: millis(self.newest.1.since(in_play)),
            bytes_sent: stats.bytes_sent,
            packets_sent: stats.packets_sent,
            desyncs: stats.desyncs,
            repairs: stats.repairs,
            substituted: stats.substituted,
            delay: stats.delay,
            ..self.report.clone()
        }
    }
}
