//! One run of one peer's program, from its start to its exit or death.

use std::time::Duration;

use super::inputs::chance;
use super::oracle::{Circle, Oracle, Seen, Truth, Verdict, ensure};
use super::report::{self, Departure, Report};
use super::scenario::Scenario;
use crate::input::Command;
use crate::math::Rng;
use crate::state::State;
use crate::transport::Endpoint;
use crate::{Effect, End, Event, Frame, Game, Match, Phase, Reason, Time, limits};

/// Frames that any one queue may hold while no state is being sent: two windows and delays each way, and the margin
/// that is kept for a repair.
const QUEUE_BOUND: u64 = 1024;

fn millis(span: Duration) -> f64 {
    span.as_micros() as f64 / 1000.0
}

pub(super) struct Process<G: Game> {
    pub net: Match<G, Endpoint>,
    oracle: Oracle<G>,
    rng: Rng,
    circle: Circle,
    effects: Vec<Effect<G::Effect>>,
    commands_sent: u64,
    pub born: Time,
    /// When it was first in play, and when its newest frame was first simulated.
    in_play: Option<Time>,
    newest: (Frame, Time),
    /// When it last confirmed a frame or changed its phase.
    pub progressed: Time,
    progress: (Frame, std::mem::Discriminant<Phase>),
    pub finished: Option<Time>,
    pub end: Option<End>,
    /// The first peer that it dropped before the match had finished.
    pub dropped: Option<Reason>,
    flipped: Option<Time>,
    report: Report,
    /// What has happened since the world last took it.
    pub log: Vec<String>,
}

impl<G: Game> Process<G> {
    pub fn new(mut net: Match<G, Endpoint>, seed: u64, now: Time) -> Self {
        let oracle = Oracle::new();
        net.add_tap(Box::new(oracle.journal.clone()));
        Process {
            oracle,
            rng: Rng::new(seed),
            circle: Circle::default(),
            effects: Vec::new(),
            commands_sent: 0,
            born: now,
            in_play: None,
            newest: (Frame(0), now),
            progressed: now,
            progress: (Frame(0), std::mem::discriminant(&net.phase())),
            finished: None,
            end: None,
            dropped: None,
            flipped: None,
            report: Report::default(),
            log: Vec::new(),
            net,
        }
    }

    /// Updates the match and checks all that came of it. `front` is the newest frame that any process has run.
    pub fn update(
        &mut self,
        truth: &mut Truth<'_, G>,
        scenario: &Scenario,
        (now, local): (Time, Time),
        front: Frame,
    ) -> Verdict {
        self.send_command(scenario);
        self.net.update_with(local, &mut truth.inputs);
        let announced = self.read_events(now)?;
        let member = self.net.session.circle(&mut self.circle.own, &mut self.circle.fellows);
        let progress = (self.net.confirmed_frame(), std::mem::discriminant(&self.net.phase()));
        if progress.1 != self.progress.1 {
            self.log.push(format!("now {:?} at frame {}", self.net.phase(), progress.0));
        }
        let moved = std::mem::replace(&mut self.progress, progress) != progress;
        let seen = Seen {
            effects: &self.effects,
            announced,
            own_seats: self.net.local_seats(),
            own_from: self.net.session.first_frame().unwrap_or_default(),
            circle: member.then_some(&self.circle),
            checksum: if moved { self.net.checksum() } else { None },
        };
        self.oracle.check(truth, &seen)?;
        if moved {
            self.progressed = now;
        }
        self.check_bounds(scenario)?;
        self.time_play(scenario, now, front);
        Ok(())
    }

    fn send_command(&mut self, scenario: &Scenario) {
        let Some((seats, frame)) = self.net.session.next_input().filter(|it| it.1.0 > u64::from(limits::DELAY)) else {
            return;
        };
        // A few at most wait for one frame, so that all of them fit on it.
        let waiting = self.oracle.promised.iter().rev().take_while(|it| it.frame == frame).count();
        if let Some(seat) = seats.iter().next().filter(|_| waiting < 4 && chance(&mut self.rng, scenario.command_rate))
        {
            self.commands_sent += 1;
            let bytes = [frame.0.to_le_bytes(), self.commands_sent.to_le_bytes()].concat();
            if self.net.send_command(seat, &bytes).is_ok() {
                self.oracle.promised.push_back(Command { frame, seat, rematch: false, bytes });
            }
        }
    }

    /// Returns whether a replacement of the state was announced.
    fn read_events(&mut self, now: Time) -> Result<bool, String> {
        let mut announced = false;
        self.effects.clear();
        for event in self.net.events() {
            let event: Event<()> = match event.into_effect() {
                Ok(effect) => {
                    self.effects.push(effect);
                    continue;
                }
                Err(event) => event,
            };
            self.log.push(format!("{event:?}"));
            match event {
                Event::StateReplaced(_) => {
                    announced = true;
                    self.report.repair_ms =
                        self.flipped.take().map(|at| millis(now.since(at))).or(self.report.repair_ms);
                }
                Event::Left(seats, frame) => {
                    self.report.departures.extend(seats.iter().map(|seat| Departure { seat: seat.0, frame: frame.0 }));
                }
                Event::Dropped(peer, _, reason) => {
                    ensure!(!matches!(reason, Reason::Offence(_)), "it dropped honest peer {peer}, which {reason}");
                    self.dropped = self.dropped.or(Some(reason).filter(|_| self.finished.is_none()));
                }
                Event::Refused(crate::Refusal::Offence(offence)) => {
                    return Err(format!("it refused an honest peer, which {offence}"));
                }
                Event::Finished(_) => self.finished = Some(now),
                Event::Ended(end) => {
                    let accused = matches!(end, End::Removed(Reason::Offence(_)) | End::Abandoned(Reason::Offence(_)));
                    ensure!(!accused, "it ended over an offence among honest peers: {end}");
                    self.end = Some(end);
                }
                _ => {}
            }
        }
        Ok(announced)
    }

    fn check_bounds(&self, scenario: &Scenario) -> Verdict {
        let predicted = self.net.frame().since(self.net.confirmed_frame());
        ensure!(predicted <= u64::from(scenario.window), "it predicted {predicted} frames");
        let (steady, transfer) = self.net.session.backlog();
        let patience = u64::from(scenario.tick_rate) * scenario.timeout_ms / 1000;
        ensure!(steady <= QUEUE_BOUND + patience, "a queue grew to {steady} frames");
        ensure!(transfer <= limits::BACKLOG + QUEUE_BOUND, "it kept {transfer} frames for a transfer");
        Ok(())
    }

    fn time_play(&mut self, scenario: &Scenario, now: Time, front: Frame) {
        let frame = self.net.frame();
        if frame > self.newest.0 {
            self.newest = (frame, now);
        }
        // A spectator is live when it is no further behind than the feed and its playback delay make it.
        let lag = || {
            u64::from(scenario.window + scenario.delay)
                + ((scenario.link.rtt_ms + 200.0) * f64::from(scenario.tick_rate) / 1000.0) as u64
        };
        let live = || !self.net.local_seats().is_empty() || front.since(frame) <= lag();
        if self.in_play.is_none()
            && frame > Frame(0)
            && matches!(self.net.phase(), Phase::Playing | Phase::Finished(_))
            && live()
        {
            self.in_play = Some(now);
        }
    }

    /// Flips one bit of the confirmed state, in a place where the game accepts the result.
    pub fn flip(&mut self, truth: &mut Truth<'_, G>, now: Time) {
        let Some(timeline) = self.net.running.as_mut().map(|running| &mut running.timeline) else { return };
        for _ in 0..64 {
            let (mut bytes, before) = (Vec::new(), timeline.checksum());
            timeline.save_confirmed(&mut bytes);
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
        let (stats, in_play) = (self.net.stats(), self.in_play.unwrap_or(self.newest.1));
        Report {
            end: match self.net.phase() {
                Phase::Finished(_) => "finished",
                Phase::Ended(end) => report::end_word(&end),
                _ => unfinished,
            },
            frames: self.net.confirmed_frame().0,
            checksum: self.net.checksum().unwrap_or_default().to_string(),
            rollbacks: stats.rollbacks(),
            max_depth: stats.max_depth(),
            mean_depth: stats.mean_depth(),
            start_ms: millis(in_play.since(self.born)),
            play_ms: millis(self.newest.1.since(in_play)),
            bytes_sent: stats.bytes_sent,
            packets_sent: stats.packets_sent,
            desyncs: stats.desyncs,
            repairs: stats.repairs,
            ..self.report.clone()
        }
    }
}
