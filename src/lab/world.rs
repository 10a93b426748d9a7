//! The machines of a scenario and the network between them, in virtual time.

use std::time::Duration;

use super::conduct;
use super::expect::Fate;
use super::forecast::{Duty, Forecast};
use super::oracle::{Ledger, Truth, Verdict};
use super::process::{Moment, Process};
use super::report::Report;
use super::rulings::Court;
use super::scenario::{Fault, InvalidScenario, Scenario};
use super::timing::Timing;
use super::wiretap::{Digest, Wiretap};
use crate::math::Rng;
use crate::transport::{Address, Conditions, Network, Trace};
use crate::{Config, Error, Frame, Game, Match, Seat, SeatToken, Snapshots, Time, limits};

/// Keeps virtual time moving whatever a peer asks for.
const LEAST_STEP: Duration = Duration::from_micros(50);

/// The longest one-way trip that a link can be given.
const LONGEST_TRIP: Duration = Duration::from_secs(60);

fn after_ms(ms: u64) -> Time {
    Duration::from_millis(ms).into()
}

fn logged(now: Time, line: &str) -> String {
    format!("{:>6} ms  {line}", now.since(Time::ZERO).as_millis())
}

struct Machine<G: Game> {
    process: Option<Process<G>>,
    /// Zero for a spectator or the referee.
    seats: usize,
    /// Its address now, and the one that its cuts go by.
    address: u64,
    token: Option<SeatToken>,
    /// Whether its router lets anyone in.
    forwarded: bool,
    next: Time,
    /// Its clock read `.1` at `.0`, and runs at `.2`.
    clock: (Time, Time, f64),
    fate: Fate,
}

impl<G: Game> Machine<G> {
    fn local(&self, now: Time) -> Time {
        let (at, read, rate) = self.clock;
        read + if rate == 1.0 { now.since(at) } else { now.since(at).mul_f64(rate) }
    }
}

pub(super) struct World<'a, G: Game> {
    scenario: &'a Scenario,
    game: &'a dyn Fn() -> G,
    truth: Truth<'a, G>,
    network: Network,
    conditions: Conditions,
    rng: Rng,
    machines: Vec<Machine<G>>,
    /// One for each machine that there is or will be.
    duties: Vec<Duty>,
    timing: Timing,
    now: Time,
    /// When a fault last began or ended.
    disturbed: Time,
    /// The newest frame that any process has run.
    front: Frame,
    /// The machines to which a state is on its way.
    fetching: Vec<usize>,
    addresses: u64,
    pub log: Vec<String>,
    pub digest: Digest,
}

impl<'a, G: Game> World<'a, G> {
    pub fn new(
        scenario: &'a Scenario,
        game: &'a dyn Fn() -> G,
        inputs: &'a mut dyn FnMut(Seat, Frame) -> G::Input,
    ) -> Result<Self, InvalidScenario> {
        let (link, span) = (&scenario.link, |ms: f64| Duration::from_secs_f64(ms / 1000.0));
        let network = Network::new(scenario.seed);
        let conditions = Conditions {
            delay: span(link.rtt_ms / 2.0),
            jitter: span(link.jitter_ms),
            loss: link.loss,
            burst: span(link.burst_ms),
            duplicate: link.duplicate,
            corrupt: link.corrupt,
            trace: link
                .trace
                .as_ref()
                .map(|path| Trace::load(path).map_err(|error| InvalidScenario::in_file(path, error)))
                .transpose()?,
            uplink_kbit: link.uplink_kbit,
            queue: link.queue_ms.map(span),
            path_bytes: link.path_bytes,
            router: link.routers,
        };
        network.set_conditions(conditions.clone()).map_err(|error| InvalidScenario(error.to_string()))?;
        let changes = scenario.auto_delay || scenario.faults.iter().any(|fault| matches!(fault, Fault::Delay { .. }));
        let neutral_frames = if changes { limits::DELAY } else { scenario.delay }.into();
        let truth = Truth {
            game: game(),
            inputs,
            neutral_frames,
            frame_limit: Frame(scenario.frames),
            decided: None,
            ledger: Ledger::default(),
            court: scenario.referee.then(Court::default),
        };
        let (now, rng) = (Time::ZERO, Rng::new(!scenario.seed));
        let mut world = World {
            scenario,
            game,
            truth,
            network,
            conditions,
            rng,
            machines: Vec::new(),
            duties: Forecast::of(scenario).duties(),
            timing: Timing::of(scenario),
            now,
            disturbed: now,
            front: Frame(0),
            fetching: Vec::new(),
            addresses: 1000,
            log: Vec::new(),
            digest: Digest::default(),
        };
        for seats in scenario.seats.iter().copied().chain(scenario.referee.then_some(0)) {
            world.add_machine(seats, 0).map_err(|error| InvalidScenario(error.to_string()))?;
        }
        Ok(world)
    }

    fn add_machine(&mut self, seats: usize, through: usize) -> Result<(), Error> {
        let at = self.machines.len();
        let name = match seats {
            _ if Some(at) == self.scenario.referee_index() => "referee".into(),
            0 => format!("spectator {}", self.others(true).count()),
            _ => format!("peer {}", self.others(false).count()),
        };
        let fate = Fate { name, ..Fate::default() };
        let clock = (self.now, after_ms(self.rng.below(1 << 30).into()), 1.0);
        self.machines.push(Machine {
            process: None,
            seats,
            address: at as u64,
            token: None,
            forwarded: false,
            next: self.now,
            clock,
            fate,
        });
        if at >= self.scenario.seats.len() + usize::from(self.scenario.referee) {
            self.machines[self.scenario.referee_index().unwrap_or(through)].forwarded = true;
        }
        self.set_links();
        self.launch(at, through)
    }

    /// The spectators or the players, without the referee.
    fn others(&self, spectators: bool) -> impl Iterator<Item = &Machine<G>> {
        let machines = self.machines.iter().enumerate().filter(|(at, _)| Some(*at) != self.scenario.referee_index());
        machines.map(|(_, machine)| machine).filter(move |machine| (machine.seats == 0) == spectators)
    }

    /// The machine of the spectator that came `nth`, if it has come.
    fn spectator(&self, nth: usize) -> Option<usize> {
        let watches = |&at: &usize| self.machines[at].seats == 0 && Some(at) != self.scenario.referee_index();
        (0..self.machines.len()).filter(watches).nth(nth)
    }

    /// Gives each link the lag of both its ends, and no router where a port is forwarded.
    fn set_links(&self) {
        let lags = |fault: &Fault| match *fault {
            Fault::Lag { peer, extra_ms, .. } => Some((peer, extra_ms)),
            _ => None,
        };
        let forwarded = (0..self.machines.len()).filter(|&at| self.conditions.router && self.machines[at].forwarded);
        for peer in self.scenario.faults.iter().filter_map(lags).map(|it| it.0).chain(forwarded) {
            for other in 0..self.machines.len() {
                let ms = self.active().filter_map(lags).filter(|it| [peer, other].contains(&it.0)).map(|it| it.1).sum();
                let delay = (self.conditions.delay + Duration::from_millis(ms)).min(LONGEST_TRIP);
                for (from, to) in [(peer, other), (other, peer)] {
                    let router = self.conditions.router && !self.machines.get(to).is_some_and(|it| it.forwarded);
                    self.network
                        .set_link(from as u64, to as u64, Conditions { delay, router, ..self.conditions.clone() })
                        .expect("only the delay is new, and it is in range");
                }
            }
        }
    }

    fn launch(&mut self, at: usize, through: usize) -> Result<(), Error> {
        let (scenario, address) =
            (self.scenario, |at| self.machines.get(at).map_or(at as u64, |it: &Machine<G>| it.address));
        let target = address(scenario.referee_index().unwrap_or(through));
        let founders: Vec<_> =
            scenario.referee_index().into_iter().chain(0..scenario.seats.len()).map(address).collect();
        let machine = &mut self.machines[at];
        let mut endpoint = self.network.endpoint(at as u64);
        endpoint.rebind(machine.address);
        endpoint.set_secure(scenario.link.secure);
        endpoint.set_max_datagram(scenario.link.datagram.unwrap_or(limits::DATAGRAM));
        let endpoint = Wiretap { endpoint, digest: self.digest.clone() };
        let snapshots = [Snapshots::Ring, Snapshots::Trailing][self.rng.below(2) as usize];
        let mut config =
            Config { local_seats: machine.seats.max(1), token: machine.token.clone(), snapshots, ..scenario.config() };
        config.loadouts = scenario.loadouts.get(at).map_or(Vec::new(), |it| vec![it.clone(); machine.seats]);
        super::repeatable(&mut config, self.rng.next_u64());
        let net = match (at, machine.seats) {
            // The list gives peer `n` the same seats whichever hello arrives first.
            _ if Some(at) == scenario.referee_index() => {
                let listed: Vec<_> = founders.iter().map(Address::to_bytes).collect();
                Match::referee_for((self.game)(), config, endpoint, &listed)
            }
            (0, _) if !scenario.referee => Match::connect((self.game)(), config, endpoint, &founders, 0),
            (_, 0) => Match::watch((self.game)(), config, endpoint, target),
            _ => Match::join((self.game)(), config, endpoint, target),
        }?;
        let phase = f64::from(self.rng.below(1000)) / 1000.0 / scenario.display_hz;
        machine.next =
            self.now + if scenario.display_hz > 0.0 { Duration::from_secs_f64(phase) } else { Duration::ZERO };
        machine.process = Some(Process::new(net, self.rng.next_u64(), machine.next));
        Ok(())
    }

    /// Ends a machine's process. One that is killed loses its transport first, and so says nothing.
    fn stop(&mut self, at: usize, end: &'static str) {
        let machine = &mut self.machines[at];
        let Some(mut process) = machine.process.take() else { return };
        self.fetching.retain(|&other| other != at);
        machine.token = process.peer.seat_token().or(machine.token.take());
        let fate = &mut machine.fate;
        (fate.report, fate.seated) = (process.report(end), process.is_seated());
        fate.end = process.end.take();
        if end == "killed" {
            process.peer.transport = None;
        }
    }

    /// Plays until every process has stopped, or a check fails.
    pub fn play(&mut self) -> Verdict {
        let edges = |(index, fault): (usize, &Fault)| {
            let (at_ms, _, for_ms) = fault.outline();
            [
                Some((after_ms(at_ms), false, index)),
                for_ms.filter(|&ms| ms > 0).map(|ms| (after_ms(at_ms + ms), true, index)),
            ]
        };
        let mut agenda: Vec<_> = self.scenario.faults.iter().enumerate().flat_map(edges).flatten().collect();
        agenda.sort_by_key(|&(at, _, index)| std::cmp::Reverse((at, index)));
        loop {
            let running = self.machines.iter().enumerate().filter(|(_, it)| it.process.is_some());
            let next = running.map(|(at, machine)| (machine.next, at)).min();
            let due = agenda.pop_if(|edge| next.is_none_or(|next| edge.0 <= next.0));
            let Some(now) = due.map(|edge| edge.0).or(next.map(|next| next.0)) else { break };
            self.now = self.now.max(now);
            self.network.set_time(self.now);
            match (due, next) {
                // Once a match has finished and all have gone, there is nothing left to disturb.
                (Some(_), None) if self.machines.iter().any(|it| it.fate.report.end == "finished") => break,
                (Some((_, ending, index)), _) => {
                    self.disturb(&self.scenario.faults[index], ending).map_err(|error| error.to_string())?
                }
                (None, Some((_, at))) => self
                    .update(at)
                    .map_err(|problem| format!("{} at {} ms: {problem}", self.machines[at].fate.name, self.now_ms()))?,
                (None, None) => break,
            }
        }
        // A game that declares its own result makes the scenario that much shorter, and so leaves less time to recover.
        if let Some(frames) = self.truth.decided {
            self.duties = Forecast::of(&Scenario { frames: frames.0, ..self.scenario.clone() }).duties();
        }
        self.scenario.judge(&self.duties, &self.machines.iter().map(|machine| &machine.fate).collect::<Vec<_>>())
    }

    fn now_ms(&self) -> u64 {
        self.now.since(Time::ZERO).as_millis() as u64
    }

    /// The faults that have begun and not ended.
    fn active(&self) -> impl Iterator<Item = &'a Fault> + use<'a, G> {
        let now = self.now_ms();
        self.scenario.faults.iter().filter(move |fault| fault.span().contains(&now))
    }

    fn update(&mut self, at: usize) -> Verdict {
        let (now, scenario) = (self.now, self.scenario);
        let (mut hz, mut flood, mut troubled) = (scenario.display_hz, None, false);
        for fault in self.active() {
            troubled |= fault.outline().2.is_some();
            match *fault {
                Fault::Throttle { peer, hz: slower, .. } if peer == at => {
                    hz = if hz > 0.0 { slower.min(hz) } else { slower }
                }
                Fault::Flood { peer, hz, .. } if peer == at => flood = Some(hz),
                Fault::Freeze { peer, at_ms, for_ms: Some(ms) } if peer == at => {
                    self.machines[at].next = after_ms(at_ms + ms);
                    return Ok(());
                }
                _ => {}
            }
        }
        let safe =
            (conduct::safe_seats(scenario, &self.duties, self.now_ms()), self.now_ms() < self.duties[at].safe_until);
        let machine = &mut self.machines[at];
        let (local, transferring) = (machine.local(now), !self.fetching.is_empty());
        let Some(process) = &mut machine.process else { return Ok(()) };
        process.flood(&mut self.truth, flood, now);
        let load = Duration::from_millis(scenario.load_ms.get(at).copied().unwrap_or(0));
        let moment = Moment { now, local, front: self.front, transferring, load, safe };
        let verdict = process.update(&mut self.truth, scenario, moment);
        self.fetching.retain(|&other| other != at);
        self.fetching.extend(process.peer.transfer().map(|_| at));
        self.log.extend(process.log.drain(..).map(|line| logged(now, &format!("{}: {line}", machine.fate.name))));
        verdict?;
        self.front = self.front.max(process.peer.frame());
        let wait = if hz > 0.0 {
            Duration::from_secs_f64(1.0 / hz)
        } else {
            process.peer.next_update().since(local).div_f64(machine.clock.2)
        };
        machine.next = now + wait.max(LEAST_STEP);
        let idle = now.since(process.progressed.max(self.disturbed));
        if process.peer.is_over() {
            self.stop(at, "left");
        } else if !troubled && idle > Duration::from_secs(1) {
            // Before the first frame, a peer cannot tell another that is dead from one that is loading.
            let loading = (process.peer.confirmed_frame() == Frame(0)).then(|| 2 * Config::default().stall_timeout);
            scenario.check_progress(
                &self.timing,
                idle.saturating_sub(loading.unwrap_or_default()),
                &process.peer.phase(),
            )?;
        }
        Ok(())
    }

    fn disturb(&mut self, fault: &Fault, ending: bool) -> Result<(), Error> {
        self.disturbed = self.now;
        self.log.push(logged(self.now, &format!("{}{fault:?}", if ending { "end of " } else { "" })));
        let first_running = self.machines.iter().position(|it| it.process.is_some()).unwrap_or(0);
        let (now, [peer, _]) = (self.now, fault.outline().1);
        let at = peer.unwrap_or(first_running);
        match *fault {
            Fault::Cut { from, to, .. } => {
                let cut = self
                    .active()
                    .any(|other| matches!(other, Fault::Cut { .. }) && other.outline().1 == [Some(from), Some(to)]);
                self.network.set_cut(from as u64, to as u64, cut);
            }
            Fault::Spike { .. } => {
                let extra =
                    self.active().map(|fault| if let Fault::Spike { extra_ms, .. } = fault { *extra_ms } else { 0 });
                self.network.set_extra_delay(Duration::from_millis(extra.sum()));
            }
            Fault::Lag { .. } => self.set_links(),
            _ if ending => {}
            Fault::Kill { .. } | Fault::Freeze { for_ms: None, .. } => self.stop(at, "killed"),
            Fault::Restart { .. } => {
                self.stop(at, "killed");
                self.launch(at, 0)?;
            }
            Fault::Kick { .. } => self.kick(at),
            Fault::Clock { rate, .. } => self.machines[at].clock = (now, self.machines[at].local(now), rate),
            Fault::Watch { .. } => self.add_machine(0, at)?,
            Fault::Unwatch { spectator, crash, .. } => match self.spectator(spectator) {
                Some(at) if crash => self.stop(at, "killed"),
                Some(at) => self.disturb_process(at, &Fault::Leave { at_ms: 0, peer: at })?,
                None => {}
            },
            Fault::Join { .. } => self.add_machine(1, at)?,
            _ => self.disturb_process(at, fault)?,
        }
        Ok(())
    }

    /// Asks each process in turn to kick a machine's. Two sides of a split may give one id to different peers.
    fn kick(&mut self, at: usize) {
        let Some(net) = self.machines[at].process.as_ref().map(|process| &process.peer) else { return };
        let Some(target) = net.peers().into_iter().find(|peer| peer.local && !net.local_seats().is_empty()) else {
            return;
        };
        for net in self.machines.iter_mut().filter_map(|machine| Some(&mut machine.process.as_mut()?.peer)) {
            let known = net.peers().iter().any(|peer| (peer.id, peer.seats) == (target.id, target.seats));
            if known && net.kick(target.id).is_ok() {
                return;
            }
        }
    }

    fn disturb_process(&mut self, at: usize, fault: &Fault) -> Result<(), Error> {
        let machine = &mut self.machines[at];
        let Some(process) = &mut machine.process else { return Ok(()) };
        match *fault {
            Fault::Leave { .. } => {
                process.peer.leave();
                machine.next = self.now;
            }
            Fault::Rebind { .. } => {
                self.addresses += 1;
                machine.address = self.addresses;
                process.peer.transport_mut().into_iter().for_each(|tap| tap.endpoint.rebind(self.addresses));
            }
            Fault::Delay { frames, .. } => process.peer.set_delay(frames)?,
            Fault::Desync { .. } => process.flip(&mut self.truth, self.now),
            _ => {}
        }
        Ok(())
    }

    /// The reports of the peers, the spectators and the referee. Processes that still run are killed.
    pub fn reports(mut self) -> (Vec<Report>, Vec<Report>, Option<Report>) {
        (0..self.machines.len()).for_each(|at| self.stop(at, "killed"));
        let of = |spectators| self.others(spectators).map(|it| it.fate.report.clone()).collect();
        (of(false), of(true), self.scenario.referee_index().map(|at| self.machines[at].fate.report.clone()))
    }
}
