//! Makes a whole scenario from a seed.

use std::ops::RangeInclusive;

use super::dice::Dice;
use super::forecast::Forecast;
use super::scenario::{AbsenceRule, DesyncRule, Fault, Link, Scenario};
use super::timing::Timing;
use crate::limits;
use crate::math::Rng;

/// Which faults a generated scenario may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mix {
    /// Bad links, clocks and hitches, all too short to cost anyone a seat, and spectators.
    Network,
    /// Those, and outages, crashes, returns, newcomers and desyncs.
    Roster,
    /// Those of either kind under a referee, with lagging, flooding and cheating clients, and the referee's own faults.
    Referee,
}

impl Scenario {
    /// The scenario of this seed: 2 to 16 peers, their settings, a link and faults. Every fault ends, and
    /// the match then lasts long enough for all to recover.
    pub fn generate(seed: u64, mix: Mix) -> Scenario {
        Scenario::generate_for(seed, mix, 2..=limits::SEATS)
    }

    /// The same for a game that takes only so many seats. The range is cut to 2 to 16.
    pub fn generate_for(seed: u64, mix: Mix, seats: RangeInclusive<usize>) -> Scenario {
        let least = (*seats.start()).clamp(2, limits::SEATS);
        let most = (*seats.end()).clamp(least, limits::SEATS);
        let dice = &mut Dice(Rng::new(seed ^ (mix as u64) << 62));
        let referee = mix == Mix::Referee;
        let upheavals = mix == Mix::Roster || (referee && !dice.one_in(3));
        // Small matches are commoner, since a match costs the square of its size.
        let peers = match dice.range(0, 99) {
            0..34 => 2,
            34..72 => 3,
            72..92 => 4,
            92..99 => dice.range(5, 6),
            _ => dice.range(7, 16),
        } as usize;
        let peers = peers.clamp(least, most);
        let mut seats = vec![1; peers];
        for _ in 0..dice.pick(&[0, 0, 0, 1, 2, 12]).min(most - peers) {
            seats[dice.index(peers)] += 1;
        }
        let room = most - seats.iter().sum::<usize>();
        let mut scenario = Scenario {
            seed,
            seats,
            open_seats: if upheavals { dice.pick(&[0, 0, 1, 2]).min(room) } else { 0 },
            delay: dice.pick(&[0, 0, 0, 1, 2, 3, 8]),
            auto_delay: dice.one_in(10),
            window: dice.pick(&[8, 8, 8, 8, 8, 8, 0, 1, 3, 16, 32]),
            tick_rate: dice.pick(&[60, 60, 60, 60, 30, 30, 30, 120]),
            check_every: dice.one_in(6).then(|| dice.pick(&[1, 7, 60])),
            input_bytes: dice.pick(&[2, 2, 2, 8, 64]),
            state_bytes: dice.pick(&[16, 16, 64, 64, 64, 64, 64, 64, 64, 256, 256, 3000, 17_000]),
            state_changed: dice.pick(&[0.0, 0.01, 1.0, 1.0]),
            change_rate: dice.pick(&[0.02, 0.16, 0.16, 0.4, 1.0]),
            command_rate: dice.pick(&[0.0, 0.02, 0.2]),
            timeout_ms: 10_000,
            absence: dice.pick(&[AbsenceRule::Continue, AbsenceRule::Continue, AbsenceRule::Wait]),
            on_desync: dice.pick(&[
                DesyncRule::Repair,
                DesyncRule::Repair,
                DesyncRule::TrustHost,
                DesyncRule::Report,
                DesyncRule::End,
            ]),
            display_hz: dice.pick(&[0.0, 60.0, 60.0, 60.0, 59.94, 144.0, 30.0, 30.0]),
            link: link(dice),
            referee,
            ..Scenario::default()
        };
        // A thin uplink is put to the test by a state, and only if the inputs leave it thin.
        if scenario.link.uplink_kbit.is_some() && !dice.one_in(4) {
            let state_bytes = if dice.one_in(20) { 40_000 } else { dice.pick(&[3000, 3000, 17_000]) };
            (scenario.input_bytes, scenario.state_bytes, scenario.state_changed) = (2, state_bytes, 1.0);
        }
        // A narrow window on a long link crawls, and would spend the run on waiting.
        let trip = (scenario.link.rtt_ms / 2000.0 * f64::from(scenario.tick_rate)) as u32;
        scenario.delay = scenario.delay.max((trip / 2).saturating_sub(scenario.window));
        if dice.one_in(8) {
            scenario.load_ms = (0..peers).map(|_| dice.pick(&[0, 0, 1, 8]) * dice.range(0, 500)).collect();
        }
        add_hiccups(dice, &mut scenario, upheavals);
        if !dice.one_in(20) {
            let peer = dice.one_in(2).then(|| dice.index(peers));
            scenario.faults.push(Fault::Watch { at_ms: dice.pick(&[0, 1]) * dice.range(0, 1000), peer });
        }
        if dice.one_in(25) {
            add_crowd(dice, &mut scenario);
        }
        let spare = dice.pick(&[2.0, 2.0, 3.0, 20.0]);
        fit_uplink(&mut scenario, spare);
        if upheavals {
            add_upheavals(dice, &mut scenario);
        }
        if referee {
            scenario.faults.iter_mut().for_each(|fault| involve_referee(dice, fault, peers));
        }
        fit_uplink(&mut scenario, spare);
        let forecast = Forecast::of(&scenario);
        let (outlasting, recovered) = (forecast.absence() + forecast.timing.recovery, forecast.recovered());
        let last = scenario.faults.iter().map(|fault| fault.span().end).fold(forecast.started().max(3000), u64::max);
        let ms = recovered.max(last + forecast.timing.relink);
        let enough = outlasting.max(6000).max(forecast.started() + forecast.timing.arrival);
        scenario.wait_ms = if dice.one_in(12) { dice.range(6000, 12_000) } else { enough };
        // The twentieth on top is for a clock that runs fast.
        scenario.frames = (ms + ms / 20) * u64::from(scenario.tick_rate) / 1000 + dice.range(1, 30);
        scenario
    }
}

/// Makes a thin uplink this many times what the match needs.
fn fit_uplink(scenario: &mut Scenario, spare: f64) {
    let kbit = (scenario.load_kbit() * spare).ceil() as u32;
    scenario.link.uplink_kbit.iter_mut().for_each(|uplink| *uplink = kbit);
}

/// Adds so many spectators that some must relay, and has a few of the first leave.
fn add_crowd(dice: &mut Dice, scenario: &mut Scenario) {
    let spread = dice.pick(&[0, 300, 2000]);
    (0..dice.range(3, 7)).for_each(|_| scenario.faults.push(Fault::Watch { at_ms: dice.range(0, spread), peer: None }));
    for _ in 0..dice.range(0, 2) {
        let (at_ms, spectator, crash) = (dice.range(500, 5000), dice.index(3), dice.one_in(2));
        scenario.faults.push(Fault::Unwatch { at_ms, spectator, crash });
    }
}

/// Adds the faults that cost no one a seat by themselves.
fn add_hiccups(dice: &mut Dice, scenario: &mut Scenario, upheavals: bool) {
    let peers = scenario.seats.len();
    let (most, longest) = if upheavals { (dice.pick(&[1, 3]), 500) } else { (4, 900) };
    (0..dice.range(0, most)).for_each(|_| scenario.faults.push(hiccup(dice, peers, longest)));
    if scenario.referee {
        scenario.reject_rate = if dice.one_in(10) { dice.pick(&[0.02, 0.3]) } else { 0.0 };
        (0..dice.range(0, 2)).for_each(|_| scenario.faults.push(nuisance(dice, peers)));
    }
    // Behind routers, a peer that moves can be found by no one.
    if scenario.link.routers && !dice.one_in(10) {
        scenario.faults.retain(|fault| !matches!(fault, Fault::Rebind { .. }));
    }
    // A founder that moves before the start is no longer the one that the host was told to expect.
    let started = Forecast::of(scenario).started();
    for fault in &mut scenario.faults {
        if let Fault::Rebind { at_ms, .. } = fault {
            *at_ms += if dice.one_in(10) { 0 } else { started };
        }
    }
}

/// Shortens the timeout as far as the link allows, and adds the faults that change the roster.
fn add_upheavals(dice: &mut Dice, scenario: &mut Scenario) {
    scenario.timeout_ms = Timing::of(scenario).relink + dice.range(1000, 1600);
    let forecast = Forecast::of(scenario);
    let arrivals = scenario.faults.iter().filter(|fault| fault.is_arrival()).map(|fault| forecast.let_in(fault));
    let gathered = arrivals.fold(forecast.started(), u64::max);
    // A few strike while peers are still finding each other, though less can be demanded then.
    let mut at_ms = if dice.one_in(16) { 0 } else { gathered } + dice.range(0, 1500);
    for _ in 0..dice.pick(&[1, 1, 1, 1, 2, 2, 3, 4]) {
        upheaval(dice, at_ms, scenario);
        // Faults often come while the last is still being settled.
        at_ms += dice.pick(&[0, 0, 0, 1]) * scenario.timeout_ms + dice.range(0, 500);
    }
}

fn link(dice: &mut Dice) -> Link {
    let rtt_ms = dice.pick(&[0.0, 10.0, 40.0, 60.0, 100.0, 100.0, 150.0, 250.0]);
    let loss = dice.pick(&[0.0, 0.0, 0.01, 0.05, 0.05, 0.1, 0.2]);
    let thin = dice.one_in(4);
    Link {
        rtt_ms,
        jitter_ms: dice.pick(&[0.0, 2.0, 5.0, 25.0]),
        loss,
        burst_ms: if loss <= 0.05 { dice.pick(&[0.0, 0.0, 50.0, 120.0]) } else { 0.0 },
        duplicate: dice.pick(&[0.0, 0.0, 0.05]),
        corrupt: dice.pick(&[0.0, 0.0, 0.0, 0.03]),
        trace: None,
        secure: !dice.one_in(3),
        datagram: dice.one_in(8).then(|| dice.pick(&[256, 500])),
        // The rate is set once it is known what the match needs.
        uplink_kbit: thin.then_some(u32::MAX),
        queue_ms: thin.then(|| dice.pick(&[30.0, 50.0, 200.0, 1000.0])),
        path_bytes: dice.one_in(4).then(|| dice.pick(&[548, 548, 972, 1199])),
        routers: dice.one_in(5),
    }
}

/// Two different peers.
fn pair(dice: &mut Dice, peers: usize) -> (usize, usize) {
    let from = dice.index(peers);
    (from, (from + 1 + dice.index(peers - 1)) % peers)
}

fn hiccup(dice: &mut Dice, peers: usize, longest: u64) -> Fault {
    let (at_ms, (peer, to), for_ms) = (dice.range(0, 3500), pair(dice, peers), Some(dice.range(10, longest)));
    match dice.range(0, 7) {
        0 | 1 => Fault::Cut { at_ms, from: peer, to, for_ms },
        2 => Fault::Spike { at_ms, extra_ms: dice.range(10, 300), for_ms },
        3 => Fault::Freeze { at_ms, peer, for_ms },
        4 => Fault::Throttle { at_ms, peer, hz: dice.pick(&[10.0, 25.0, 55.0]), for_ms },
        5 => Fault::Clock { at_ms, peer, rate: dice.pick(&[0.97, 0.99, 1.001, 1.01, 1.03]) },
        6 => Fault::Rebind { at_ms, peer },
        _ => Fault::Delay { at_ms, peer, frames: dice.pick(&[0, 1, 2, 6, 12, 30]) },
    }
}

fn nuisance(dice: &mut Dice, peers: usize) -> Fault {
    let (at_ms, peer) = (dice.range(0, 3000), dice.index(peers));
    if dice.one_in(3) {
        Fault::Flood { at_ms, peer, hz: dice.pick(&[500.0, 4000.0, 12_000.0]), for_ms: Some(dice.range(100, 6000)) }
    } else {
        Fault::Lag { at_ms, peer, extra_ms: dice.pick(&[20, 100, 250, 500]), for_ms: Some(dice.range(100, 4000)) }
    }
}

/// Moves every cut to a link that a refereed match has, and some of the other faults to the referee itself.
fn involve_referee(dice: &mut Dice, fault: &mut Fault, referee: usize) {
    match fault {
        Fault::Cut { from, to, .. } => *(if from < to { to } else { from }) = referee,
        Fault::Freeze { peer, .. }
        | Fault::Throttle { peer, .. }
        | Fault::Clock { peer, .. }
        | Fault::Rebind { peer, .. }
        | Fault::Desync { peer, .. }
            if dice.one_in(4) =>
        {
            *peer = referee
        }
        Fault::Kill { peer, .. } | Fault::Leave { peer, .. } if dice.one_in(12) => *peer = referee,
        _ => {}
    }
}

fn upheaval(dice: &mut Dice, at_ms: u64, scenario: &mut Scenario) {
    let (peers, timeout) = (scenario.seats.len(), scenario.timeout_ms);
    let (peer, other) = pair(dice, peers);
    let span = dice.range(timeout / 2, timeout * 2);
    let faults = &mut scenario.faults;
    match dice.range(0, 15) {
        0 | 1 => faults.push(Fault::Kill { at_ms, peer }),
        2 => faults.push(Fault::Leave { at_ms, peer }),
        3 => faults.push(Fault::Kick { at_ms, peer }),
        4..=6 => {
            faults.extend([Fault::Kill { at_ms, peer }, Fault::Restart { at_ms: at_ms + dice.range(0, span), peer }])
        }
        7 => faults.push(Fault::Freeze { at_ms, peer, for_ms: Some(span) }),
        8 => {
            // Its last frames reach the others unevenly.
            faults.push(Fault::Cut { at_ms, from: peer, to: other, for_ms: Some(400) });
            faults.push(Fault::Kill { at_ms: at_ms + dice.range(10, 200), peer });
        }
        9 => {
            let for_ms = Some(if dice.one_in(3) { 2 * span } else { span });
            faults.push(Fault::Cut { at_ms, from: peer, to: other, for_ms });
            faults.extend(dice.one_in(2).then_some(Fault::Cut { at_ms, from: other, to: peer, for_ms }));
        }
        10 | 11 if faults.len() < 40 => {
            // A split, whose cuts begin and end a little apart.
            let near: Vec<usize> =
                (0..peers).filter(|&it| it == peer || (it != other && peers < 6 && dice.one_in(3))).collect();
            let both_ways = !dice.one_in(4);
            for (inside, outside) in
                near.iter().flat_map(|&it| (0..peers).filter(|far| !near.contains(far)).map(move |far| (it, far)))
            {
                let (at_ms, for_ms) = (at_ms + dice.range(0, 100), Some(span + dice.range(0, 100)));
                faults.push(Fault::Cut { at_ms, from: inside, to: outside, for_ms });
                faults.extend(both_ways.then_some(Fault::Cut { at_ms, from: outside, to: inside, for_ms }));
            }
        }
        12 => faults.push(Fault::Desync { at_ms, peer }),
        13 => faults.push(Fault::Join { at_ms }),
        _ => faults.push(Fault::Watch { at_ms, peer: dice.one_in(2).then_some(peer) }),
    }
}
