//! Games that take seconds to load: in `Game::start`, or after it with or without polling.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickback::{
    Config, End, Event, Frame, Game, Match, PeerId, Phase, Reason, Refusal, Seat, Seats, Setup, Tick, Time,
};

use crate::rig::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Load {
    InStart,
    Blocking,
    Polling,
}

const LOADS: [Load; 3] = [Load::InStart, Load::Blocking, Load::Polling];

/// Nothing that its peer sends after `start` gets out, until the test lets it.
struct Heavy(Option<Arc<Mutex<Tamper>>>);

impl Game for Heavy {
    type State = [u64; 1];
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "heavy"
    }

    fn start(&self, _: &Setup) -> [u64; 1] {
        self.0.iter().for_each(|tamper| tamper.lock().unwrap().fail_sends = true);
        [0]
    }

    fn step(&self, [sum]: &mut [u64; 1], tick: &mut Tick<'_, Self>) {
        *sum += tick.players().map(|(_, &input)| u64::from(input)).sum::<u64>();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Open,
    Listed,
    Refereed,
}

const SHAPES: [Shape; 3] = [Shape::Open, Shape::Listed, Shape::Refereed];

/// A table at which some peers load for a while at every start.
struct Loaders {
    table: Table<Heavy>,
    how: Load,
    spans: Vec<Duration>,
    /// For each peer, until when it loads, and how many starts it has seen.
    busy: Vec<(Time, usize)>,
}

impl Loaders {
    fn new(shape: Shape, how: Load, seconds: &[u64], change: impl Fn(&mut Config)) -> Loaders {
        let (mut table, addresses) = (Table::new(link(60, 0.02)), Vec::from_iter(0..seconds.len() as u64));
        for (me, &span) in seconds.iter().enumerate() {
            let mut config = config(|it| it.seats = seconds.len() - usize::from(shape == Shape::Refereed));
            change(&mut config);
            table.seat(me as u64, config, |config, socket| {
                let game = Heavy((how == Load::InStart && span > 0).then(|| socket.tamper.clone()));
                match (shape, me) {
                    (Shape::Listed, _) => Match::connect(game, config, socket, &addresses, me),
                    (Shape::Open, 0) => Match::host(game, config, socket),
                    (Shape::Refereed, 0) => Match::referee(game, config, socket),
                    _ => Match::join(game, config, socket, 0),
                }
                .unwrap()
            });
        }
        let spans = seconds.iter().map(|&span| Duration::from_secs(span)).collect();
        Loaders { table, how, spans, busy: vec![(Time::ZERO, 0); seconds.len()] }
    }

    fn step(&mut self) {
        self.table.pass(FRAME);
        let now = self.table.now;
        for ((peer, (until, starts)), &span) in self.table.peers.iter_mut().zip(&mut self.busy).zip(&self.spans) {
            if now >= *until {
                peer.tamper.lock().unwrap().fail_sends = false;
                peer.net.update(now, 1);
            } else if self.how == Load::Polling {
                peer.net.poll(now);
            }
            peer.events.extend(peer.net.events());
            let started = peer.events.iter().filter(|event| **event == Event::Started).count();
            let begins = match self.how {
                Load::InStart => now >= *until && peer.tamper.lock().unwrap().fail_sends,
                _ => std::mem::replace(starts, started) < started,
            };
            if begins {
                *until = now + span;
            }
        }
    }

    fn run(&mut self, span: Duration) {
        (0..span.as_nanos() / FRAME.as_nanos()).for_each(|_| self.step());
    }

    /// Plays a round of 120 frames whose start takes `span`, and checks that no one lost any of it.
    #[track_caller]
    fn play_after(&mut self, span: Duration, players: u64, case: &str) {
        self.run(span);
        for peer in self.table.peers.iter().filter(|peer| !matches!(peer.net.phase(), Phase::Finished(_))) {
            assert_eq!(peer.net.frame(), Frame(0), "{case}");
        }
        self.run(ms(3500));
        for peer in &self.table.peers {
            let uneventful = peer.events.iter().all(|it| matches!(it, Event::Started | Event::Finished(_)));
            assert!(matches!(peer.net.phase(), Phase::Finished(_)) && uneventful, "{case}: {:?}", peer.events);
            assert_eq!(peer.net.state(), Some(&[120 * players]), "{case}");
        }
    }
}

#[test]
fn no_clock_runs_until_every_game_has_loaded_and_the_same_holds_for_a_rematch() {
    for (shape, how) in SHAPES.into_iter().flat_map(|shape| LOADS.map(|how| (shape, how))) {
        for seconds in [[0, 0, 8], [8, 0, 0], [8, 8, 3]] {
            let refereed = shape == Shape::Refereed;
            // A referee only ever polls, so that cannot be its loading screen.
            if refereed && how == Load::Polling && seconds[1..] == [0, 0] {
                continue;
            }
            let (case, players) = (format!("{shape:?} {how:?} {seconds:?}"), 3 - u64::from(refereed));
            let mut it = Loaders::new(shape, how, &seconds, |it| (it.frame_limit, it.delay) = (Some(Frame(120)), 0));
            it.table.network.set_conditions(link(60, if refereed { 0.0 } else { 0.02 })).unwrap();
            it.play_after(ms(7900), players, &case);
            it.table.peers[usize::from(refereed)..].iter_mut().for_each(|peer| peer.net.rematch().unwrap());
            it.play_after(ms(7900), players, &format!("{case}, rematch"));
        }
    }
}

#[test]
fn every_peer_can_show_who_is_still_loading() {
    for (shape, how) in SHAPES.into_iter().flat_map(|shape| LOADS.map(|how| (shape, how))) {
        let mut it = Loaders::new(shape, how, &[0, 0, 8], |_| ());
        it.run(ms(4000));
        let slow = Seats::from(Seat(if shape == Shape::Refereed { 1 } else { 2 }));
        assert_eq!([0, 1].map(|at| it.table.peers[at].net.loading()), [slow; 2], "{shape:?} {how:?}");
        it.run(ms(5500));
        for peer in &it.table.peers {
            assert!(peer.net.loading().is_empty() && peer.net.frame() > Frame(0), "{shape:?} {how:?} {:?}", peer.net);
        }
    }
}

#[test]
fn a_game_that_loads_for_too_long_is_dropped_with_the_cause_and_no_one_plays_alone() {
    for (shape, how) in SHAPES.into_iter().flat_map(|shape| LOADS.map(|how| (shape, how))) {
        let seconds: &[u64] = if shape == Shape::Refereed { &[0, 0, 12] } else { &[0, 12] };
        let mut it = Loaders::new(shape, how, seconds, |it| it.stall_timeout = ms(10_000));
        it.run(ms(13_000));
        let (case, host) = (format!("{shape:?} {how:?}"), &it.table.peers[0]);
        assert!(host.events.iter().any(|it| matches!(it, Event::Dropped(_, _, Reason::Loading))), "{case}");
        let goes_on = how == Load::InStart && shape != Shape::Listed;
        let phase = if goes_on { Phase::Lobby } else { Phase::Ended(End::Abandoned(Reason::Loading)) };
        assert_eq!((host.net.phase(), host.net.frame()), (phase, Frame(0)), "{case}");
        assert_eq!(it.table.peers.last().unwrap().net.phase(), Phase::Ended(End::Removed(Reason::Loading)), "{case}");
    }
}

#[test]
fn two_play_on_when_a_third_does_not_load() {
    let mut it = Loaders::new(Shape::Open, Load::Polling, &[0, 0, 60], |it| it.stall_timeout = ms(3000));
    it.run(ms(5000));
    for peer in &it.table.peers[..2] {
        assert_eq!(peer.departures(), [(Seat(2).into(), Frame(0))]);
        assert!(peer.net.confirmed_frame() > Frame(30));
    }
}

#[test]
fn a_player_who_leaves_while_the_other_loads_hands_it_no_match() {
    for shape in SHAPES {
        let seconds: &[u64] = if shape == Shape::Refereed { &[0, 8, 0] } else { &[8, 0] };
        let mut it = Loaders::new(shape, Load::Polling, seconds, |_| ());
        it.run(ms(2000));
        it.table.peers.last_mut().unwrap().net.leave();
        it.run(ms(8000));
        let left = &it.table.peers[seconds.len() - 2].net;
        assert_eq!(
            (left.phase(), left.frame()),
            (Phase::Ended(End::Abandoned(Reason::Goodbye)), Frame(0)),
            "{shape:?}"
        );
    }
}

#[test]
fn a_spectator_outlasts_a_host_that_loads() {
    for how in LOADS {
        let mut it = Loaders::new(Shape::Open, how, &[20, 0], limit(120));
        it.table.add(Heavy(None), Role::Watch(0), config(|_| ()));
        it.spans.push(Duration::ZERO);
        it.busy.push((Time::ZERO, 0));
        for starts in 1..=2 {
            it.run(ms(25_000));
            let spectator = &it.table.peers[2];
            assert_eq!((spectator.net.phase(), spectator.net.state()), (Phase::Finished(Seats::NONE), Some(&[240])));
            assert_eq!(spectator.events.iter().filter(|event| **event == Event::Started).count(), starts, "{how:?}");
            it.table.peers[..2].iter_mut().for_each(|peer| peer.net.rematch().unwrap());
        }
    }
}

#[test]
fn a_guest_with_another_starting_state_is_refused_and_the_lobby_goes_on() {
    for (role, seats) in [(Role::Host, 2), (Role::Host, 3), (Role::Referee, 2)] {
        let mut table = Table::new(link(60, 0.05));
        table.add(MIX, role, config(|it| (it.seats, it.frame_limit) = (seats, Some(Frame(60)))));
        let others = seats - 1 - usize::from(matches!(role, Role::Host));
        (0..others).for_each(|_| table.add(MIX, Role::Join(0), config(|_| ())));
        table.add(Mix { salt: 1, ..MIX }, Role::Join(0), config(|_| ()));
        table.run(ms(2000), busy);
        let stranger = table.peers.last_mut().unwrap();
        assert_eq!(stranger.net.phase(), Phase::Ended(End::Refused(Refusal::StartingState)));
        stranger.alive = false;
        assert_eq!(table.peers[0].events, [Event::Refused(Refusal::StartingState)]);
        assert!(table.peers[..=others].iter().all(|peer| peer.net.phase() == Phase::Lobby));
        table.add(MIX, Role::Join(0), config(|_| ()));
        table.run(ms(3000), busy);
        let net = &table.peers.last().unwrap().net;
        assert_eq!((net.phase(), net.state().unwrap().present), (Phase::Finished(Seats::NONE), Seats::first(seats)));
    }
}

#[test]
fn a_guest_that_is_kicked_from_a_lobby_is_told_so_and_its_seat_is_free() {
    for role in [Role::Host, Role::Referee] {
        let mut table = Table::new(link(60, 0.05));
        table.add(MIX, role, config(|it| (it.seats, it.ready) = (2, false)));
        table.add(MIX, Role::Join(0), config(|_| ()));
        table.run(ms(1000), busy);
        assert!(table.peers[1].net.kick(PeerId(0)).is_err() && table.peers[0].net.kick(PeerId(0)).is_err());
        table.peers[0].net.kick(PeerId(1)).unwrap();
        table.run(ms(1000), busy);
        assert_eq!(table.peers[1].net.phase(), Phase::Ended(End::Removed(Reason::Kicked)));
        assert_eq!((table.peers[0].net.phase(), table.peers[0].net.peers().len()), (Phase::Lobby, 1));
    }
}
