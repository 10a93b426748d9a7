//! The ggrs back end plays the same matches as the native one, and says what it cannot do.
#![cfg(feature = "ggrs")]

use std::time::Duration;

use tickback::input::Script;
use tickback::math::Rng;
use tickback::state::Checksum;
use tickback::transport::{Conditions, Endpoint, Network};
use tickback::*;

const FRAMES: u64 = 300;

/// Mixes every input into its state, and emits the state on each frame: the confirmed effects are its history.
#[derive(Clone, Copy, Default)]
struct Mixer<const N: usize> {
    faulty_frame: Option<Frame>,
}

impl<const N: usize> Game for Mixer<N> {
    type State = u64;
    type Input = [u8; N];
    type Effect = u64;

    fn id(&self) -> &str {
        "mixer"
    }

    fn neutral(&self) -> [u8; N] {
        [0x80; N]
    }

    fn start(&self, _: &Setup) -> u64 {
        0
    }

    fn step(&self, state: &mut u64, tick: &mut Tick<'_, Self>) {
        let fault = u64::from(self.faulty_frame == Some(tick.frame()));
        *state = Checksum::of(&[&state.to_le_bytes(), tick.inputs().as_flattened()].concat()).0 ^ fault;
        tick.emit(*state);
    }
}

/// Noise that each seat holds for a few frames.
fn noise<const N: usize>(seat: Seat, frame: Frame) -> [u8; N] {
    let mut rng = Rng::new(frame.0 / (3 + u64::from(seat.0)) * 16 + u64::from(seat.0));
    [(); N].map(|()| rng.below(256) as u8)
}

fn config(backend: Backend, change: impl FnOnce(&mut Config)) -> Config {
    let mut config = Config::default();
    (config.backend, config.seed, config.frame_limit) = (backend, Some(0), Some(Frame(FRAMES)));
    change(&mut config);
    config
}

fn network(round_trip_ms: u64, loss: f64) -> Network {
    let (network, mut conditions) = (Network::new(round_trip_ms), Conditions::default());
    conditions.delay = Duration::from_millis(round_trip_ms / 2);
    (conditions.jitter, conditions.loss, conditions.duplicate) = (conditions.delay / 5, loss, loss);
    network.set_conditions(conditions).unwrap();
    network
}

struct Peer<const N: usize> {
    net: Match<Mixer<N>, Endpoint>,
    history: Vec<u64>,
    events: Vec<Event<u64>>,
}

impl<const N: usize> Peer<N> {
    fn new(net: Result<Match<Mixer<N>, Endpoint>, Error>) -> Self {
        Peer { net: net.unwrap(), history: Vec::new(), events: Vec::new() }
    }

    fn update(&mut self, now: Time, input: &impl Fn(Seat, Frame) -> [u8; N]) {
        self.net.update_with(now, input);
        for event in self.net.events() {
            match event {
                Event::Effect(it) if it.status == EffectStatus::Confirmed => self.history.push(it.value),
                Event::Effect(_) => {}
                event => self.events.push(event),
            }
        }
    }
}

/// One peer for each configuration, at addresses from 0 up.
fn gather<const N: usize>(network: &Network, configs: impl IntoIterator<Item = Config>) -> Vec<Peer<N>> {
    let configs: Vec<_> = configs.into_iter().collect();
    let addresses: Vec<u64> = (0..configs.len() as u64).collect();
    let connect = |(me, config)| Match::connect(Mixer::default(), config, network.endpoint(me as u64), &addresses, me);
    configs.into_iter().enumerate().map(connect).map(Peer::new).collect()
}

/// Updates the peers 125 times a second, until `done` holds for all of them.
#[track_caller]
fn play<const N: usize>(
    network: &Network,
    peers: &mut [Peer<N>],
    input: impl Fn(Seat, Frame) -> [u8; N],
    done: impl Fn(&Match<Mixer<N>, Endpoint>) -> bool,
) {
    while !peers.iter().all(|peer| done(&peer.net)) {
        let now = network.time() + Duration::from_millis(8);
        let standing = || peers.iter().map(|peer| (peer.net.phase(), peer.net.frame())).collect::<Vec<_>>();
        assert!(now < Duration::from_secs(600).into(), "stuck at {:?}", standing());
        network.set_time(now);
        peers.iter_mut().for_each(|peer| peer.update(now, &input));
    }
}

/// The history of an offline match, in which each seat is neutral for its delay.
fn offline<const N: usize>(delays: &[u32], frames: u64, input: impl Fn(Seat, Frame) -> [u8; N]) -> Vec<u64> {
    let config = config(Backend::Native, |it| (it.seats, it.frame_limit) = (delays.len(), Some(Frame(frames))));
    let (mut net, mut history) = (Match::offline(Mixer::<N>::default(), config).unwrap(), Vec::new());
    let delayed = |seat: Seat, frame: Frame| {
        if frame < Frame(delays[seat.index()].into()) { [0x80; N] } else { input(seat, frame) }
    };
    for frame in 1..=frames {
        net.tick(Time::ZERO, delayed);
        assert_eq!(net.confirmed_frame(), Frame(frame));
        history.extend(net.state());
    }
    history
}

/// Plays a match on both back ends between peers with these seats and delays. Returns ggrs's deepest rollback.
#[track_caller]
fn all_agree<const N: usize>(sides: &[(usize, u32)], window: u32, round_trip_ms: u64, loss: f64) -> u32 {
    let delays: Vec<u32> = sides.iter().flat_map(|&(seats, delay)| vec![delay; seats]).collect();
    let expected = offline(&delays, FRAMES, noise::<N>);
    let deepest = [Backend::Native, Backend::Ggrs].map(|backend| {
        let network = network(round_trip_ms, loss);
        let configure = |&(seats, delay)| {
            config(backend, |it| (it.seats, it.local_seats, it.delay, it.window) = (delays.len(), seats, delay, window))
        };
        let mut peers = gather::<N>(&network, sides.iter().map(configure));
        play(&network, &mut peers, noise, Match::is_over);
        for peer in &peers {
            assert!(peer.history == expected, "{backend:?} {sides:?} {window} {round_trip_ms}: {:?}", peer.events);
            assert_eq!((peer.net.phase(), peer.net.stats().desyncs), (Phase::Finished(Seats::NONE), 0));
        }
        peers.iter().map(|peer| peer.net.stats().max_depth()).max().unwrap()
    });
    deepest[1]
}

#[test]
fn every_confirmed_frame_is_the_same_on_both_back_ends_and_offline() {
    for window in [0, 1, 8, 32] {
        for (round_trip_ms, loss) in [(0, 0.0), (100, 0.05), (250, 0.2)] {
            for delays in [[0, 0], [2, 5], [30, 0], [30, 30]] {
                assert!(all_agree::<2>(&delays.map(|delay| (1, delay)), window, round_trip_ms, loss) <= window);
            }
        }
    }
}

#[test]
fn rollbacks_reach_the_window_and_no_further() {
    assert_eq!(all_agree::<2>(&[(1, 0); 2], 8, 300, 0.05), 8);
    assert_eq!(all_agree::<2>(&[(1, 0); 2], 32, 1200, 0.05), 32);
}

#[test]
fn many_seats_and_inputs_of_any_size_work() {
    all_agree::<8>(&[(2, 0), (1, 3), (3, 1), (1, 0)], 8, 100, 0.05);
    all_agree::<1>(&[(1, 0); 16], 8, 60, 0.0);
    all_agree::<256>(&[(6, 1), (1, 0)], 8, 100, 0.05);
    all_agree::<0>(&[(1, 0); 2], 8, 100, 0.05);
}

#[test]
fn a_link_within_the_window_and_delay_plays_at_full_speed() {
    for (window, delay, round_trip_ms) in [(8, 0, 150), (0, 5, 100)] {
        let network = network(round_trip_ms, 0.0);
        let config = config(Backend::Ggrs, |it| (it.window, it.delay) = (window, delay));
        let mut peers = gather::<2>(&network, [config.clone(), config]);
        play(&network, &mut peers, noise, |net| net.frame() >= Frame(50));
        let start = network.time();
        play(&network, &mut peers, noise, |net| net.frame() >= Frame(290));
        assert!(network.time().since(start) < Duration::from_millis(4080), "window {window}");
    }
}

#[test]
#[ignore = "needs the recorded data"]
fn a_recorded_match_agrees_with_offline_play() {
    let path = format!("{}/inputs/match03.analog.txt", std::env::var("TICKBACK_DATA").unwrap());
    let script: Script = std::fs::read_to_string(path).unwrap().parse().unwrap();
    let input = |seat, frame| script.input::<[u8; 8]>(seat, frame);
    let (network, config) = (network(100, 0.05), config(Backend::Ggrs, |it| it.frame_limit = Some(Frame(4900))));
    let mut peers = gather(&network, [config.clone(), config]);
    play(&network, &mut peers, input, Match::is_over);
    let expected = offline(&[0, 0], 4900, input);
    assert!(peers.iter().all(|peer| peer.history == expected));
}

#[test]
fn a_desync_is_reported_with_its_frame() {
    let (network, config) = (network(100, 0.05), config(Backend::Ggrs, |_| {}));
    let host = Match::host(Mixer::<2>::default(), config.clone(), network.endpoint(0));
    let guest = Match::join(Mixer { faulty_frame: Some(Frame(100)) }, config, network.endpoint(1), 0);
    let mut peers = [host, guest].map(Peer::new);
    play(&network, &mut peers, noise, Match::is_over);
    for peer in &peers {
        let reported = |event: &_| matches!(event, Event::Desync(it) if it.frames == (Frame(100)..=Frame(100)));
        assert!(peer.events.iter().any(reported), "{:?}", peer.events);
        assert_eq!(peer.net.phase(), Phase::Ended(End::Desync));
    }
}

#[test]
fn a_peer_that_vanishes_unevenly_ends_the_match_for_the_others() {
    let expected = offline(&[0; 3], FRAMES, noise::<2>);
    for (lead, vanishes) in [(0, true), (1, true), (4, true), (4, false)] {
        let network = network(60, 0.0);
        let mut peers = gather::<2>(&network, vec![config(Backend::Ggrs, |it| it.seats = 3); 3]);
        play(&network, &mut peers, noise, |net| net.frame() >= Frame(100));
        network.set_cut(2, 1, true);
        play(&network, &mut peers, noise, |net| net.frame() >= Frame(100 + lead));
        if vanishes {
            network.set_cut(2, 0, true);
            peers.pop();
        }
        play(&network, &mut peers, noise, Match::is_over);
        assert!(network.time() < Duration::from_secs(15).into());
        for peer in &peers {
            assert!(matches!(peer.net.phase(), Phase::Ended(End::TimedOut | End::Abandoned(_))), "{:?}", peer.events);
            assert!(peer.history.len() > 90 && expected.starts_with(&peer.history));
        }
    }
}

#[test]
fn what_ggrs_cannot_do_is_a_clear_error() {
    let network = network(0, 0.0);
    let mut peers = gather::<2>(&network, vec![config(Backend::Ggrs, |_| {}); 2]);
    peers[0].net.set_delay(2).unwrap();
    play(&network, &mut peers, noise, |net| net.frame() >= Frame(10));
    let (game, net) = (Mixer::<2>::default(), &mut peers[0].net);
    let join = |config| Match::join(game, config, network.endpoint(5), 0);
    let refused = [
        ("commands", net.send_command(Seat(0), b"pause")),
        ("delay", net.set_delay(3)),
        ("rematch", net.rematch()),
        ("spectators", Match::watch(game, config(Backend::Ggrs, |_| {}), network.endpoint(5), 0).map(drop)),
        ("`auto_delay`", join(config(Backend::Ggrs, |it| it.auto_delay = true)).map(drop)),
        ("`token`", join(config(Backend::Ggrs, |it| it.token = net.seat_token())).map(drop)),
        ("`absence`", join(config(Backend::Ggrs, |it| it.absence = Absence::Wait(Duration::ZERO))).map(drop)),
    ];
    for (what, result) in refused {
        assert!(matches!(result, Err(Error::Unsupported(message)) if message.contains(what)), "{what}");
    }
    for (backend, refusal) in [(Backend::Ggrs, Refusal::Closed), (Backend::Native, Refusal::Backend)] {
        peers.push(Peer::new(join(config(backend, |_| {}))));
        play(&network, &mut peers, noise, |net| net.is_over() || net.state().is_some());
        assert_eq!(peers.pop().unwrap().net.phase(), Phase::Ended(End::Refused(refusal)));
    }
    play(&network, &mut peers, noise, Match::is_over);
    let expected = offline(&[2, 0], FRAMES, noise::<2>);
    assert!(peers.iter().all(|peer| peer.history == expected));
}
