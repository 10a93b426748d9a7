//! The worst tick of a match with a round trip of 220 ms, beside the least that such a tick can cost: nine runs of
//! the core, one save and one load.
//!
//! Two cores play on the simulated network, in virtual time. The same match is played several times, and each tick
//! counts with its least time, so that what the machine does meanwhile drops out.

#[path = "../tests/roms/mod.rs"]
mod roms;

use std::path::Path;
use std::time::{Duration, Instant};

use clap::Parser;
use retro::{Bot, Calls, Core, Retro, Settle};
use roms::System;
use tickback::transport::{Conditions, Endpoint, Network};
use tickback::{Config, Match, Seat};

const ROUND_TRIP: Duration = Duration::from_millis(220);
/// The floor is timed between ticks, this often.
const FLOOR_EVERY: usize = 20;

#[derive(Parser)]
struct Options {
    #[arg(default_value = "bsnes", value_parser = ["bsnes", "nestopia", "gambatte"])]
    core: String,
    /// Ticks in a match
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    ticks: u32,
    /// How often it is played
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// In place of what the core is known to need
    #[arg(long, value_enum)]
    settle: Option<Settle>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy)]
struct Sample {
    time: Duration,
    calls: Calls,
}

fn calls(peer: &Match<Retro, Endpoint>) -> Calls {
    peer.state().and_then(|machine| machine.core().map(|core| core.calls())).unwrap_or_default()
}

/// Like a tick, it takes the picture of its last run alone.
fn floor(core: &mut Core, state: &[u8], saved: &mut Vec<u8>) -> Duration {
    let start = Instant::now();
    assert!(core.load(state));
    for run in 0..9 {
        while !core.run([0; 2], run == 8) {}
        assert!(run > 0 || core.save(saved));
    }
    start.elapsed()
}

/// The host's ticks from its first frame on, and the floor at intervals.
fn play(system: System, folder: &Path, options: &Options) -> (Vec<Sample>, Vec<Duration>) {
    let (network, mut conditions) = (Network::new(1), Conditions::default());
    conditions.delay = ROUND_TRIP / 2;
    network.set_conditions(conditions).unwrap();
    let (game, mut config) = (Retro::new(system.cartridge(folder, options.settle)), Config::default());
    game.configure(&mut config);
    config.seed = Some(1);
    let period = Duration::from_secs_f64(1.0 / game.cartridge().frame_rate());
    let mut host = Match::host(game.clone(), config.clone(), network.endpoint(0)).unwrap();
    let mut guest = Match::join(game, config, network.endpoint(1), 0).unwrap();
    let mut bots = [0, 1].map(|seat| Bot::new(1, Seat(seat)));

    let (mut bare, mut state, mut saved) = (system.bare_core(folder), Vec::new(), Vec::new());
    (0..30).for_each(|_| _ = bare.run([0; 2], false));
    assert!(bare.save(&mut state));

    let (mut ticks, mut floors) = (Vec::new(), Vec::new());
    while ticks.len() < options.ticks as usize {
        assert!(!host.is_over(), "{:?}", host.phase());
        network.set_time(network.time() + period);
        let ([near, far], before, playing) = (bots.each_mut().map(Bot::play), calls(&host), host.frame().0 > 0);
        let start = Instant::now();
        host.update(network.time(), near);
        host.events().for_each(drop);
        let (time, after) = (start.elapsed(), calls(&host));
        guest.update(network.time(), far);
        if playing {
            if ticks.len() % FLOOR_EVERY == 0 {
                floors.push(floor(&mut bare, &state, &mut saved));
            }
            let (runs, saves, loads) =
                (after.runs - before.runs, after.saves - before.saves, after.loads - before.loads);
            ticks.push(Sample { time, calls: Calls { runs, saves, loads } });
        }
    }
    assert_eq!(host.stats().desyncs, 0);
    (ticks, floors)
}

fn main() {
    let (options, folder) = (Options::parse(), tempfile::tempdir().unwrap());
    let system = match options.core.as_str() {
        "nestopia" => roms::NESTOPIA,
        "gambatte" => roms::GAMBATTE,
        _ => roms::BSNES,
    };
    let (matches, floors): (Vec<_>, Vec<_>) =
        (0..options.repeats).map(|_| play(system, folder.path(), &options)).unzip();
    let least = |tick: usize| matches.iter().map(|it| it[tick]).min_by_key(|sample| sample.time).unwrap();
    let ticks: Vec<Sample> = (0..matches[0].len()).map(least).collect();
    let mut floor: Vec<_> = (0..floors[0].len()).map(|at| floors.iter().map(|it| it[at]).min().unwrap()).collect();
    floor.sort();
    let (median, millis) = (floor[floor.len() / 2], |time: Duration| time.as_secs_f64() * 1000.0);
    let describe = |Calls { runs, saves, loads }| format!("{runs} runs, {saves} saves, {loads} loads");

    let (at, worst) = ticks.iter().enumerate().max_by_key(|(_, sample)| sample.time).unwrap();
    println!("{} at {ROUND_TRIP:?}: {} ticks, each the least of {}", options.core, ticks.len(), options.repeats);
    println!("worst tick  {:.2} ms  {} (tick {at})", millis(worst.time), describe(worst.calls));
    let (low, high) = (millis(floor[0]), millis(floor[floor.len() - 1]));
    println!("floor       {:.2} ms  9 runs, 1 save, 1 load (median; from {low:.2} to {high:.2})", millis(median));
    println!("ratio       {:.3}", worst.time.as_secs_f64() / median.as_secs_f64());
    // The engine plans by the clock, so one repeat may do more than another, and the least time would hide that.
    let busiest = matches.iter().flatten().map(|it| it.calls).max_by_key(|it| (it.runs, it.saves, it.loads)).unwrap();
    println!("busiest tick of any repeat: {}", describe(busiest));
    println!("mean tick   {:.2} ms", millis(ticks.iter().map(|it| it.time).sum()) / ticks.len() as f64);
}
