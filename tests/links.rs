//! The targets for home connections, played in the lab. Each test prints its rows of `docs/performance.md`, with the
//! worst of as many seeds as `TICKBACK_SEEDS` says.

use tickback::lab::{Outcome, Report, Scenario};
use tickback::math::Rng;
use tickback::state::Tracked;
use tickback::{Game, Setup, Tick};

const MIB: u64 = 1 << 20;
/// When the state is asked for. A player that was killed at 1 s has been dropped by then.
const ARRIVAL_MS: u64 = 3000;

/// A state of random bytes, of which frame 0 changes a share, scattered one by one. It tracks its writes, so that the
/// lab can check every frame of a large one quickly.
struct Noise {
    bytes: u64,
    changed: f64,
}

impl Game for Noise {
    type State = Tracked<u8>;
    type Input = [u8; 2];
    type Effect = ();

    fn id(&self) -> &str {
        "noise"
    }

    fn start(&self, setup: &Setup) -> Tracked<u8> {
        let mut rng = Rng::new(setup.seed);
        Vec::from_iter((0..self.bytes / 8).map(|_| rng.next_u64().to_le_bytes())).into_flattened().into()
    }

    fn step(&self, state: &mut Tracked<u8>, tick: &mut Tick<'_, Self>) {
        if tick.frame().0 == 0 {
            let (mut rng, threshold) = (Rng::new(0), (self.changed * 65536.0) as u64);
            for (byte, draw) in state.iter_mut().zip(std::iter::repeat_with(|| rng.next_u64())) {
                *byte ^= if draw >> 48 < threshold { draw as u8 } else { 0 };
            }
        }
        state[0] = tick.inputs().as_flattened().iter().fold(state[0], |mixed, byte| mixed.rotate_left(3) ^ byte);
    }
}

/// A match of three at 60 ms, played once with updates when the engine asks and once with a 60 Hz display.
#[derive(Clone)]
struct Trial {
    bytes: u64,
    changed: f64,
    kbit: u64,
    queue_ms: u64,
    loss: f64,
    seconds: f64,
    faults: String,
}

impl Trial {
    fn new(bytes: u64, kbit: u64, faults: &str) -> Trial {
        let seconds = (bytes * 8) as f64 / (kbit - 60) as f64 / 1000.0 * 1.7 + 3.0;
        Trial { bytes, changed: 1.0, kbit, queue_ms: 200, loss: 0.0, seconds, faults: faults.into() }
    }

    fn play(&self) -> Vec<Outcome> {
        let Trial { bytes, changed, kbit, queue_ms, loss, seconds, faults } = self;
        let frames = (seconds * 60.0) as u64 + ARRIVAL_MS * 60 / 1000;
        let seeds = std::env::var("TICKBACK_SEEDS").map_or(1, |count| count.parse().unwrap());
        let runs = (1..=seeds).flat_map(|seed| [(seed, 0), (seed, 60)]).map(|(seed, hz): (u64, u32)| {
            let text = format!(
                "seed = {seed}\nframes = {frames}\nseats = [1, 1, 1]\ntimeout_ms = 1500\ndisplay_hz = {hz}\ncheck_every = 600
                fault = [{faults}]
                link = {{rtt_ms = 60, jitter_ms = 2, loss = {loss:?}, uplink_kbit = {kbit}, queue_ms = {queue_ms}}}"
            );
            play(&text, *bytes, *changed)
        });
        runs.collect()
    }
}

fn play(text: &str, bytes: u64, changed: f64) -> Outcome {
    let outcome = text.parse::<Scenario>().unwrap().play_game(|| Noise { bytes, changed }).unwrap();
    assert_eq!(outcome.violation, None, "{text}");
    outcome
}

fn rejoin() -> String {
    format!("{{kind = 'kill', at_ms = 1000, peer = 2}}, {{kind = 'restart', at_ms = {ARRIVAL_MS}, peer = 2}}")
}

fn spectators(count: u64, apart_ms: u64) -> String {
    Vec::from_iter((0..count).map(|nth| format!("{{kind = 'watch', at_ms = {}}}", ARRIVAL_MS + nth * apart_ms)))
        .join(",")
}

fn worst<'a>(reports: impl IntoIterator<Item = &'a Report>, figure: impl Fn(&Report) -> f64) -> f64 {
    reports.into_iter().map(figure).fold(f64::MIN, f64::max)
}

/// With the headers of UDP and IP.
fn sent(report: &Report) -> f64 {
    (report.bytes_sent + 28 * report.packets_sent) as f64
}

/// Checks the frame rate and the round trip of the first `players`.
fn assert_unhurt(name: &str, outcomes: &[Outcome], players: usize) {
    let all = || outcomes.iter().flat_map(|it| it.peers.iter().chain(&it.spectators));
    let others = || outcomes.iter().flat_map(|outcome| &outcome.peers[..players]);
    let (fps, lag) =
        (-worst(others(), |it| -it.transfer_fps.unwrap()), worst(others(), |it| it.transfer_lag_ms.unwrap()));
    let seconds = worst(all(), |it| it.fetch_ms.unwrap_or(0.0)) / 1000.0;
    println!("| {name} | {fps:.2} | {lag:.0} ms | {seconds:.1} s |");
    assert!(fps >= 59.5 && lag <= 30.0 && all().all(|it| it.end == "finished"));
}

#[test]
#[ignore = "plays long matches"]
fn a_rejoin_on_a_thin_uplink_costs_the_others_nothing() {
    for (kbit, queue_ms) in [(1000, 50), (1000, 1000), (256, 50), (256, 1000)] {
        let outcomes = Trial { queue_ms, ..Trial::new(MIB, kbit, &rejoin()) }.play();
        assert_unhurt(&format!("A rejoin, {kbit} kbit/s, queue of {queue_ms} ms"), &outcomes, 2);
    }
}

#[test]
#[ignore = "plays long matches"]
fn four_spectators_at_once_cost_the_players_nothing() {
    for queue_ms in [50, 1000] {
        let outcomes = Trial { queue_ms, seconds: 60.0, ..Trial::new(MIB, 1000, &spectators(4, 0)) }.play();
        assert_unhurt(&format!("Four spectators, 1000 kbit/s, queue of {queue_ms} ms"), &outcomes, 3);
    }
}

fn assert_fills_the_link(mib: u64, mbit: u64) {
    let trial = Trial { loss: 0.01, ..Trial::new(mib * MIB, mbit * 1000, &spectators(1, 0)) };
    // The same match with a state that needs no sending shows what else the host sends.
    let (outcomes, idle) = (trial.play(), Trial { bytes: 64, ..trial.clone() }.play());
    let free = (mbit * 125_000) as f64 - sent(&idle[0].peers[1]) / idle[0].peers[1].play_ms * 1000.0;
    let allowed = 1.5 * trial.bytes as f64 / free + 1.0;
    let spectators = || outcomes.iter().map(|it| &it.spectators[0]);
    // The request for the state, and its first bytes, take a round trip between them.
    let seconds = (worst(spectators(), |it| it.transfer_ms.unwrap()) + 60.0) / 1000.0;
    let whole = worst(spectators(), |it| it.fetch_ms.unwrap()) / 1000.0;
    // The feed is not sent while the state is, so the time that it would have taken is added back.
    let feed = (sent(&idle[0].peers[0]) - sent(&idle[0].peers[1])) / trial.seconds * seconds;
    let extra = outcomes.iter().zip(&idle).map(|(with, without)| sent(&with.peers[0]) - sent(&without.peers[0]));
    let ratio = (extra.fold(0.0, f64::max) + feed) / trial.bytes as f64;
    println!("| {mib} MiB, {mbit} Mbit/s | {seconds:.2} s | {allowed:.2} s | {whole:.2} s | {ratio:.3} |");
    assert!(seconds <= allowed && ratio <= 1.15);
}

#[test]
#[ignore = "plays long matches"]
fn a_transfer_of_one_mib_uses_what_the_link_has_free() {
    [1, 3, 10, 50].into_iter().for_each(|mbit| assert_fills_the_link(1, mbit));
}

#[test]
#[ignore = "plays long matches"]
fn a_transfer_of_sixteen_mib_uses_what_the_link_has_free() {
    [50, 10, 1].into_iter().for_each(|mbit| assert_fills_the_link(16, mbit));
}

#[test]
#[ignore = "plays long matches"]
fn a_large_state_that_has_changed_little_is_soon_fetched() {
    let outcomes = Trial { changed: 0.01, seconds: 4.0, ..Trial::new(16 * MIB, 10_000, &rejoin()) }.play();
    let seconds = worst(outcomes.iter().map(|it| &it.peers[2]), |it| it.start_ms) / 1000.0;
    println!("| 16 MiB of which 1% has changed, 10 Mbit/s | back in its seat in {seconds:.2} s |");
    assert!(seconds < 2.5 && outcomes.iter().all(|it| it.peers[2].end == "finished"));
}

#[test]
#[ignore = "plays long matches"]
fn two_hundred_spectators_cost_a_player_little_and_stay_near_live() {
    for apart_ms in [100, 0] {
        let Outcome { peers, spectators, .. } = play(
            &format!("frames = 2400\ndisplay_hz = 60\nlink.rtt_ms = 60\nfault = [{}]", spectators(200, apart_ms)),
            64,
            0.0,
        );
        let (mean, peak) =
            (worst(&peers, |it| sent(it) / it.play_ms), worst(&peers, |it| it.peak_bytes as f64 / 1000.0));
        let (behind, start) = (worst(&spectators, |it| it.behind_ms), worst(&spectators, |it| it.start_ms));
        println!(
            "| 200 spectators, {apart_ms} ms apart | {mean:.1} kB/s | {peak:.1} kB | {behind:.0} ms | {start:.0} ms |"
        );
        assert!(spectators.iter().all(|it| it.end == "finished" && it.checksum == peers[0].checksum));
        assert!(peak <= 20.0 && behind <= 2000.0);
    }
}
