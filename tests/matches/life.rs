//! A match from its settings to its rematch.

use std::time::Duration;

use tickback::transport::{Endpoint, Udp};
use tickback::{Absence, Config, End, Event, Frame, Game, Match, Phase, Refusal, Seat, Seats, Setup, Tick};

use crate::rig::*;

const _: fn() = || {
    fn is_send<T: Send>() {}
    is_send::<Match<Mix, Udp>>();
    is_send::<Match<Mix, Endpoint>>();
};

#[test]
fn a_bad_setting_is_named() {
    type Change = fn(&mut Config);
    let cases: [(&str, Change); 14] = [
        ("seats", |it| it.seats = 17),
        ("seats", |it| it.seats = 0),
        ("local_seats", |it| it.local_seats = 3),
        ("start_with", |it| it.start_with = Some(3)),
        ("window", |it| it.window = 33),
        ("delay", |it| it.delay = 31),
        ("tick_rate", |it| it.tick_rate = 0),
        ("check_every", |it| it.check_every = Some(0)),
        ("frame_limit", |it| it.frame_limit = Some(Frame(0))),
        ("settings", |it| it.settings = vec![0; 4097]),
        ("loadouts", |it| it.loadouts = vec![vec![0; 257]]),
        ("loadouts", |it| it.loadouts = vec![Vec::new(); 2]),
        ("timeout", |it| it.timeout = Duration::ZERO),
        ("absence", |it| it.absence = Absence::Wait(Duration::MAX)),
    ];
    let network = tickback::transport::Network::new(0);
    for (name, change) in cases {
        let error = Match::host(MIX, config(change), network.endpoint(0)).err().unwrap().to_string();
        assert!(error.starts_with(&format!("bad `{name}")), "{error}");
    }
    let twice = Match::connect(MIX, Config::default(), network.endpoint(0), &[4, 4], 0).err().unwrap();
    assert_eq!(twice.to_string(), "bad `peers`: 4 is listed twice");
}

fn refusal_on_both_sides(host: &Peer, guest_phase: Phase) -> Refusal {
    let Phase::Ended(End::Refused(refusal)) = guest_phase else { panic!("{guest_phase:?}") };
    let told = [Event::Refused(refusal.clone()), Event::Ended(End::Refused(refusal.clone()))];
    assert!(host.events.iter().any(|event| told.contains(event)), "{:?}", host.events);
    assert_eq!(host.net.frame(), Frame(0));
    refusal
}

#[test]
fn both_sides_learn_what_differs() {
    let refusal = |game: Mix, password: Option<&str>| {
        let mut table = Table::new(link(60, 0.1));
        table.add(MIX, Role::Host, config(|_| ()));
        table.add(game, Role::Join(0), config(|it| it.password = password.map(String::from)));
        table.run(ms(1500), busy);
        refusal_on_both_sides(&table.peers[0], table.peers[1].net.phase())
    };
    assert_eq!(
        refusal(Mix { id: "other", ..MIX }, None),
        Refusal::GameId { host: "mix".into(), guest: "other".into() }
    );
    assert_eq!(refusal(Mix { version: 3, ..MIX }, None), Refusal::GameVersion { host: 0, guest: 3 });
    assert_eq!(refusal(Mix { salt: 1, ..MIX }, None), Refusal::StartingState);
    assert_eq!(refusal(MIX, Some("guess")), Refusal::Password);
}

/// Takes inputs of `N` bytes, and sums them.
struct Wide<const N: usize>;

impl<const N: usize> Game for Wide<N> {
    type State = u64;
    type Input = [u8; N];
    type Effect = ();

    fn id(&self) -> &str {
        "mix"
    }

    fn start(&self, _: &Setup) -> u64 {
        0
    }

    fn step(&self, sum: &mut u64, tick: &mut Tick<'_, Self>) {
        *sum += tick.inputs().as_flattened().iter().map(|&byte| u64::from(byte)).sum::<u64>();
    }
}

#[test]
fn both_sides_learn_of_another_input_size() {
    let mut table = Table::new(link(0, 0.0));
    table.add(MIX, Role::Host, config(|_| ()));
    let mut guest = Match::join(Wide::<8>, Config::default(), table.network.endpoint(1), 0).unwrap();
    for _ in 0..30 {
        table.step(FRAME, busy);
        guest.update(table.now, [0; 8]);
    }
    assert_eq!(refusal_on_both_sides(&table.peers[0], guest.phase()), Refusal::InputSize { host: 2, guest: 8 });
}

#[test]
fn inputs_that_outgrow_a_datagram_all_arrive() {
    let mut table = Table::new(link(100, 0.1));
    table.add(
        Wide::<256>,
        Role::Host,
        config(|it| (it.seats, it.local_seats, it.frame_limit) = (16, 9, Some(Frame(120)))),
    );
    table.add(Wide::<256>, Role::Join(0), config(|it| it.local_seats = 7));
    table.add(Wide::<256>, Role::Watch(1), config(|_| ()));
    assert_eq!(table.finish(|_, frame| [frame.0 as u8; 256]), 16 * 256 * 119 * 120 / 2);
    assert!(table.peers[0].tamper.lock().unwrap().sent.iter().all(|datagram| datagram.len() <= 1200));
}

#[test]
fn the_lobby_shows_pings_and_loadouts_and_waits_until_all_are_ready() {
    let mut table = Table::new(link(80, 0.0));
    table.add(MIX, Role::Host, config(|it| (it.seats, it.settings, it.loadouts) = (3, vec![9], vec![vec![1]])));
    table.add(MIX, Role::Join(0), config(|it| it.ready = false));
    table.run(ms(500), busy);
    table.add(MIX, Role::Join(0), config(|it| it.loadouts = vec![vec![3]]));
    table.peers[1].net.set_loadout(0, &[2]).unwrap();
    table.run(ms(2000), busy);
    for (me, peer) in table.peers.iter().enumerate() {
        assert_eq!((peer.net.phase(), peer.net.state()), (Phase::Lobby, None));
        for (at, other) in peer.net.peers().iter().enumerate() {
            assert_eq!((other.local, other.ready, &other.loadouts), (at == me, at != 1, &vec![vec![at as u8 + 1]]));
            assert!(at == me || (ms(80)..=ms(115)).contains(&other.round_trip), "{other:?}");
        }
    }
    table.peers[1].net.set_ready(true);
    table.run(ms(500), busy);
    for (me, peer) in table.peers.iter().enumerate() {
        let setup = peer.net.setup().unwrap();
        assert_eq!((setup.seed, &setup.settings, setup.loadouts.concat()), (7, &vec![9], vec![1, 2, 3]));
        assert_eq!((peer.net.phase(), peer.net.local_seats()), (Phase::Playing, Seat(me as u8).into()));
    }
}

#[test]
fn a_guest_that_restarts_in_the_lobby_takes_its_own_place_and_a_third_is_refused() {
    let mut table = Table::new(link(20, 0.0));
    table.add(MIX, Role::Host, config(|it| (it.ready, it.frame_limit) = (false, Some(Frame(60)))));
    table.add(MIX, Role::Join(0), config(|_| ()));
    table.run(ms(300), busy);
    table.peers[1].alive = false;
    table.add_at(1, MIX, Role::Join(0), config(|_| ()));
    table.run(ms(200), busy);
    table.add(MIX, Role::Join(0), config(|_| ()));
    table.run(ms(300), busy);
    assert_eq!(table.peers[3].net.phase(), Phase::Ended(End::Refused(Refusal::Full)));
    table.peers[3].alive = false;
    table.peers[0].net.set_ready(true);
    assert_eq!(table.finish(busy), offline(2, 60, busy));
}

#[test]
fn sixteen_peers_with_opaque_ids_learn_each_others_addresses_from_the_host() {
    let mut table = Table::new(link(100, 0.0));
    let id = |at: u64| 76_561_197_960_265_728 + at * 977;
    for at in 0..16 {
        table.add_at(
            id(at),
            MIX,
            if at == 0 { Role::Host } else { Role::Join(id(0)) },
            config(|it| (it.seats, it.frame_limit) = (16, Some(Frame(90)))),
        );
    }
    table.run(ms(1200), busy);
    assert!(
        table
            .peers
            .iter()
            .flat_map(|peer| peer.net.peers())
            .all(|it| it.local || (it.detour.is_none() && it.round_trip >= ms(100)))
    );
    assert_eq!(table.finish(busy), offline(16, 90, busy));
}

#[test]
fn a_result_is_reported_only_once_it_is_confirmed() {
    let mut table = Table::of(2, link(200, 0.0), |_| ());
    // Seat 0 wins on frame 51, unless seat 1 has won on frame 50, which peer 0 hears of later.
    let input = |seat: Seat, frame: Frame| if frame.0 == 51 - u64::from(seat.0) { WIN } else { 0 };
    table.finish(input);
    for peer in &table.peers {
        let results: Vec<_> = peer.events.iter().filter(|it| matches!(it, Event::Finished(_))).collect();
        assert_eq!((results, peer.net.frame()), (vec![&Event::Finished(Seat(1).into())], Frame(51)));
    }
}

#[test]
fn a_rematch_keeps_the_links_and_the_spectators_and_takes_new_loadouts() {
    let mut table = Table::of(2, link(100, 0.05), limit(100));
    table.run(ms(500), busy);
    table.add(MIX, Role::Watch(0), config(|_| ()));
    assert!(table.peers[0].net.rematch().is_err());
    let first = table.finish(busy);
    table.peers[0].net.set_loadout(0, &[5]).unwrap();
    table.peers[0].net.rematch().unwrap();
    table.run(ms(1000), busy);
    assert_eq!(table.peers[0].net.phase(), Phase::Finished(Seats::NONE));
    assert!(table.peers[2].net.rematch().is_err());
    table.peers[1].net.rematch().unwrap();
    table.run(ms(1000), busy);
    assert!(table.peers.iter().all(|peer| peer.net.phase() == Phase::Playing && peer.net.frame() < Frame(61)));
    assert_ne!(table.finish(busy), first);
    for peer in &table.peers {
        let setup = peer.net.setup().unwrap();
        assert!(setup.seed != 7 && setup.loadouts[0] == [5] && peer.net.frame() == Frame(100));
        assert_eq!(peer.events.iter().filter(|it| **it == Event::Started).count(), 2);
    }
}

#[test]
fn a_guest_gives_up_on_a_host_that_never_comes() {
    let mut table = Table::new(link(0, 0.0));
    table.add(MIX, Role::Join(9), config(|it| it.connect_timeout = ms(3000)));
    let waited = table.run_until(busy, |table| table.peers[0].net.is_over());
    assert!((ms(3000)..ms(3200)).contains(&waited));
    assert_eq!(table.peers[0].events, [Event::Ended(End::TimedOut)]);
}

#[test]
fn a_guest_with_a_lower_frame_limit_finishes_alone_and_raises_no_alarm() {
    let mut table = Table::new(link(60, 0.0));
    table.add(MIX, Role::Host, config(|_| ()));
    table.add(MIX, Role::Join(0), config(limit(100)));
    table.run_until(busy, |table| table.peers[1].net.is_over());
    table.run(ms(3000), busy);
    assert_eq!(table.peers[1].net.state(), Some(&offline(2, 100, busy)));
    assert_eq!((table.peers[0].net.phase(), table.peers[0].net.stats().desyncs), (Phase::Playing, 0));
}
