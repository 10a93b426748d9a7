//! States on their way to one who comes late: slowly, from several servers in turn, on a narrow path, or not at all.

use tickback::state::Boxed;
use tickback::transport::Conditions;
use tickback::{Absence, Config, End, Event, Frame, Game, OnDesync, Phase, Refusal, Seat, Setup, Tick, limits};

use crate::rig::{Role, Table, busy, config, link, ms};

/// Frame 0 fills the state with bytes that do not compress, unless it is `blank`.
#[derive(Clone, Copy)]
struct Heavy {
    words: usize,
    blank: bool,
    /// A frame on which this copy of the game goes wrong.
    bug: Option<Frame>,
}

fn heavy(kib: usize) -> Heavy {
    Heavy { words: kib << 7, blank: false, bug: None }
}

impl Game for Heavy {
    type State = Boxed<[u64]>;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "heavy"
    }

    fn start(&self, _: &Setup) -> Boxed<[u64]> {
        vec![0; self.words].into()
    }

    fn step(&self, words: &mut Boxed<[u64]>, tick: &mut Tick<'_, Self>) {
        if tick.frame() == Frame(0) && !self.blank {
            let mut rng = tickback::math::Rng::new(1);
            words.fill_with(|| rng.next_u64());
        }
        let wrong = u64::from(self.bug == Some(tick.frame()));
        words[0] = tick.inputs().iter().fold(words[0] ^ wrong, |hash, &input| hash.rotate_left(5) ^ u64::from(input));
    }
}

fn thin(kbit: u32) -> Conditions {
    let mut conditions = link(60, 0.0);
    conditions.uplink_kbit = Some(kbit);
    conditions
}

/// Two players who are a second into their match.
fn duel(game: Heavy, conditions: Conditions, host: Role, settings: &Config) -> Table<Heavy> {
    let mut table = Table::new(conditions);
    table.add(game, host, settings.clone());
    (0..if matches!(host, Role::Referee) { 2 } else { 1 })
        .for_each(|_| table.add(game, Role::Join(0), settings.clone()));
    table.run(ms(1000), busy);
    table
}

fn fetched(table: &Table<Heavy>, peer: usize) -> u64 {
    table.peers[peer].net.transfer().map_or(0, |progress| progress.received * 100 / progress.total)
}

fn sent(table: &Table<Heavy>, peer: usize) -> u64 {
    table.peers[peer].net.stats().bytes_sent
}

/// Plays on until the states of all living peers have been compared, and finds no desync.
fn assert_in_step(table: &mut Table<Heavy>) {
    table.run(ms(3000), busy);
    for peer in table.peers.iter().filter(|peer| peer.alive) {
        assert_eq!((peer.net.phase(), peer.net.stats().desyncs, peer.net.transfer()), (Phase::Playing, 0, None));
    }
}

#[test]
fn no_one_times_out_whose_state_is_arriving_or_who_waits_behind_another() {
    let settings =
        config(|it| (it.absence, it.connect_timeout, it.timeout) = (Absence::Wait(ms(2000)), ms(2000), ms(1000)));
    for (host, player) in [(Role::Host, 1), (Role::Referee, 2)] {
        let mut table = duel(heavy(256), thin(256), host, &settings);
        let (mut returning, seats) = (settings.clone(), table.peers[player].net.local_seats());
        (returning.token, table.peers[player].alive) = (table.peers[player].net.seat_token(), false);
        table.add_at(9, heavy(256), Role::Join(0), returning);
        (10..15).for_each(|address| table.add_at(address, heavy(256), Role::Watch(0), settings.clone()));
        let took = table.run_until(busy, |table| table.peers[player + 1].net.local_seats() == seats);
        assert!((ms(8000)..ms(22_000)).contains(&took), "{took:?}");
        assert!((player + 2..player + 7).all(|spectator| fetched(&table, spectator) < 20), "players go first");
        table.run_until(busy, |table| table.peers.iter().all(|it| !it.alive || it.net.phase() == Phase::Playing));
        assert_in_step(&mut table);
    }
}

#[test]
fn a_follower_catches_up_after_a_transfer_that_took_more_frames_than_a_short_number_spans() {
    let settings = config(|it| (it.tick_rate, it.window, it.check_every) = (240, 32, Some(600)));
    let mut table = duel(heavy(4), link(20, 0.0), Role::Host, &settings);
    table.add(heavy(4), Role::Watch(0), settings);
    table.run_until(busy, |table| table.peers[2].net.state().is_some());
    // It stands for a slow transfer by taking the feed at a third of the speed at which that is written.
    for step in 0..19_000 {
        table.peers[2].alive = step % 72 == 0;
        table.step(ms(12), busy);
    }
    table.peers[2].alive = true;
    assert!(table.peers[0].net.frame().since(table.peers[2].net.frame()) > 33_000);
    table.run_until(busy, |table| table.peers[0].net.frame().since(table.peers[2].net.frame()) < 200);
    assert!(!table.peers[2].events.iter().any(|event| matches!(event, Event::StateReplaced(_))));
    assert_in_step(&mut table);
}

#[test]
fn a_transfer_goes_on_from_another_peer_and_shows_its_progress() {
    for (role, crash) in
        [(Role::Watch(0), false), (Role::Watch(0), true), (Role::Join(0), false), (Role::Join(0), true)]
    {
        let settings = config(|it| (it.seats, it.start_with, it.timeout) = (3, Some(2), ms(1500)));
        let mut table = duel(heavy(512), thin(2000), Role::Host, &settings);
        table.add(heavy(512), role, settings);
        table.run_until(busy, |table| fetched(table, 2) >= 75);
        assert_eq!((table.peers[2].net.phase(), table.peers[2].net.state().is_none()), (Phase::Connecting, true));
        if !crash {
            table.peers[0].net.leave();
            table.run(ms(200), busy);
        }
        table.peers[0].alive = false;
        let before = sent(&table, 1);
        table.run_until(busy, |table| table.peers[2].net.phase() == Phase::Playing);
        assert!(sent(&table, 1) - before < (512 << 10) / 3, "{} bytes were sent again", sent(&table, 1) - before);
        assert_in_step(&mut table);
    }
}

#[test]
fn a_transfer_follows_a_path_that_narrows_and_uses_one_that_is_wide() {
    let with_path = |bytes| {
        let mut conditions = thin(4000);
        conditions.path_bytes = Some(bytes);
        conditions
    };
    for (first, then) in [(1200, 1200), (972, 972), (548, 548), (1200, 548), (972, 600)] {
        let mut table = duel(heavy(1024), with_path(first), Role::Host, &config(|_| ()));
        table.add(heavy(1024), Role::Watch(0), config(|_| ()));
        table.run_until(busy, |table| fetched(table, 2) >= 30);
        table.network.set_conditions(with_path(then)).unwrap();
        let took = table.run_until(busy, |table| table.peers[2].net.state().is_some());
        let tamper = table.peers[0].tamper.lock().unwrap();
        let late = tamper.sent.iter().rev().take(200).map(Vec::len).filter(|&length| length <= then).max().unwrap();
        assert!(took < ms(6000) && late > then - 70, "{took:?} in datagrams of {late} on a path of {then}");
        drop(tamper);
        assert_in_step(&mut table);
    }
}

#[test]
fn a_repair_waits_for_evidence_that_comes_slowly() {
    let settings = config(|it| it.on_desync = OnDesync::TrustHost);
    let mut table = Table::new(thin(128));
    table.add(heavy(128), Role::Host, settings.clone());
    table.add(Heavy { bug: Some(Frame(100)), ..heavy(128) }, Role::Join(0), settings);
    table.run_until(busy, |table| table.peers[0].net.frame() > Frame(0));
    let took = table.run_until(busy, |table| table.peers[1].net.stats().repairs == 1);
    let has_fields = |event: &Event<()>| matches!(event, Event::Desync(report) if !report.differences.is_empty());
    assert!(took > ms(10_000) && table.peers[1].events.iter().any(has_fields));
    assert!(table.peers[0].net.frame().0 as f64 > took.as_secs_f64() * 59.0);
}

#[test]
fn whoever_needs_a_state_that_is_over_the_limit_is_refused_at_once_and_the_match_plays_on() {
    let game = Heavy { blank: true, ..heavy((limits::STATE >> 10) + 1024) };
    let refusal = Refusal::StateTooLarge { bytes: 65 << 20 };
    // With no prediction and few checks, the state is seldom copied.
    let mut settings = config(|it| (it.seats, it.start_with, it.window, it.tick_rate) = (4, Some(2), 0, 10));
    (settings.on_desync, settings.check_every) = (OnDesync::TrustHost, Some(25));
    let idle = |_: Seat, _: Frame| 0;
    let mut table = Table::new(link(10, 0.0));
    table.add(game, Role::Host, settings.clone());
    table.add(Heavy { bug: Some(Frame(20)), ..game }, Role::Join(0), settings.clone());
    table.run(ms(500), idle);
    [Role::Watch(0), Role::Join(0)].into_iter().for_each(|role| table.add(game, role, settings.clone()));
    let is_refused =
        |table: &Table<Heavy>, at: usize| table.peers[at].net.phase() == Phase::Ended(End::Refused(refusal.clone()));
    assert!(table.run_until(idle, |table| is_refused(table, 2) && is_refused(table, 3)) < ms(200));
    assert_eq!(table.peers[1].net.phase(), Phase::Playing);
    table.run_until(idle, |table| is_refused(table, 1));
    table.run(ms(500), idle);
    let told = table.peers[0].events.iter().filter(|&event| *event == Event::Refused(refusal.clone()));
    assert_eq!((told.count(), table.peers[0].net.phase()), (3, Phase::Playing));
    assert_eq!(refusal.to_string(), "the state has 68157440 bytes, and at most 67108864 can be sent");
}
