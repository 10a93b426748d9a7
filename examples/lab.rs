//! Plays a scenario file in the lab, or any number of generated scenarios.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use tickback::lab::{InvalidScenario, Mix, Outcome, Rule, Scenario, play_party};

/// Plays matches in virtual time under scripted faults, and checks every frame.
#[derive(Parser)]
struct Call {
    /// A scenario file.
    #[arg(required_unless_present_any = ["seeds", "print"], conflicts_with_all = ["seeds", "print"])]
    file: Option<PathBuf>,
    /// Print the report as one JSON object.
    #[arg(long, requires = "file")]
    json: bool,
    /// Print every fault and event to standard error.
    #[arg(long, requires = "file")]
    log: bool,
    /// Play this many generated scenarios, and print the file of each that fails.
    #[arg(long, value_name = "COUNT")]
    seeds: Option<u64>,
    /// The first of their seeds.
    #[arg(long, default_value_t = 0, value_name = "SEED")]
    from: u32,
    /// Print the scenario file of one seed. A party has none, so its run is printed.
    #[arg(long, value_name = "SEED", conflicts_with = "seeds")]
    print: Option<u32>,
    /// Which faults are generated.
    #[arg(long, value_enum, default_value_t = Faults::Roster)]
    faults: Faults,
    /// Threads to play on. By default, one for each core.
    #[arg(long)]
    jobs: Option<std::num::NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Faults {
    /// Bad links, clocks, hitches and spectators.
    Network,
    /// Those, and outages, crashes, returns, newcomers and desyncs.
    Roster,
    /// Either, under a referee, with lagging, flooding and cheating clients.
    Referee,
    /// A party's actions and faults, over many matches.
    Party,
}

/// Prints a line. A reader that has gone, such as `head`, ends the program.
macro_rules! say {
    ($($line:tt)*) => {
        if let Err(error) = writeln!(std::io::stdout(), $($line)*) {
            eprintln!("lab: cannot write the output: {error}");
            std::process::exit(2);
        }
    };
}

fn print_table(outcome: &Outcome) {
    say!(
        "              end         frames  checksum          rollbacks  depth  start ms  play ms  bytes sent  delay  substituted"
    );
    let (peers, spectators) = (&outcome.peers[..], &outcome.spectators[..]);
    for (kind, reports) in [("peer", peers), ("spectator", spectators), ("referee", outcome.referee.as_slice())] {
        for (index, it) in reports.iter().enumerate() {
            say!(
                "{:<13} {:<9} {:>8}  {}  {:>9}  {:>5.2}  {:>8.0}  {:>7.0}  {:>10}  {:>5}  {:>11}",
                if kind == "referee" { kind.into() } else { format!("{kind} {index}") },
                it.end,
                it.frames,
                it.checksum,
                it.rollbacks,
                it.mean_depth,
                it.start_ms,
                it.play_ms,
                it.bytes_sent,
                it.delay,
                it.substituted,
            );
        }
    }
}

fn play_file(file: &PathBuf, call: &Call) -> Result<bool, InvalidScenario> {
    let outcome = Scenario::load(file)?.play()?;
    outcome.log.iter().filter(|_| call.log).for_each(|line| eprintln!("{line}"));
    if call.json {
        say!("{}", serde_json::json!(outcome));
    } else {
        print_table(&outcome);
    }
    outcome.violation.iter().for_each(|violation| eprintln!("lab: {violation}"));
    Ok(outcome.ok)
}

/// With no `mix` they are parties.
fn play_seeds(from: u64, count: u64, mix: Option<Mix>, jobs: usize) -> bool {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
    let (bar, next, failed) = (ProgressBar::new(count).with_style(style), AtomicU64::new(0), AtomicU64::new(0));
    let (digest, applied): (_, Vec<_>) = (AtomicU64::new(0), Rule::ALL.iter().map(|_| AtomicU64::new(0)).collect());
    let work = || {
        while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count) {
            let (seed, scenario) = (from + index, mix.map(|mix| Scenario::generate(from + index, mix)));
            for (&rule, count) in Rule::ALL.iter().zip(&applied) {
                count.fetch_add(scenario.as_ref().is_some_and(|it| it.demands(rule)).into(), Ordering::Relaxed);
            }
            let outcome = scenario.as_ref().map_or_else(|| Ok(play_party(seed)), Scenario::play);
            digest.fetch_add(outcome.as_ref().map_or(0, |it| it.digest), Ordering::Relaxed);
            if let Some(violation) = outcome.map_or_else(|error| Some(error.to_string()), |it| it.violation) {
                failed.fetch_add(1, Ordering::Relaxed);
                let file = scenario.map_or(String::new(), |scenario| scenario.to_string());
                bar.suspend(|| say!("# Seed {seed}: {}\n{file}", violation.replace('\n', " ")));
            }
            bar.inc(1);
        }
    };
    std::thread::scope(|threads| (0..jobs).for_each(|_| drop(threads.spawn(work))));
    bar.finish_and_clear();
    for (rule, applied) in Rule::ALL.iter().zip(applied).filter(|_| mix.is_some()) {
        eprintln!("{rule:<18} applied to {} of {count}", applied.into_inner());
    }
    eprintln!("digest {:016x}", digest.into_inner());
    let failed = failed.into_inner();
    eprintln!("{} passed, {failed} failed", count - failed);
    failed == 0
}

fn main() -> ExitCode {
    let call = Call::parse();
    let mix = match call.faults {
        Faults::Network => Some(Mix::Network),
        Faults::Roster => Some(Mix::Roster),
        Faults::Referee => Some(Mix::Referee),
        Faults::Party => None,
    };
    let ok = if let Some(file) = &call.file {
        play_file(file, &call).unwrap_or_else(|error| {
            eprintln!("lab: {error}");
            std::process::exit(2)
        })
    } else if let Some((seed, mix)) = call.print.zip(mix) {
        say!("{}", Scenario::generate(seed.into(), mix).to_string().trim_end());
        true
    } else if let Some(seed) = call.print {
        let outcome = play_party(seed.into());
        outcome.log.iter().chain(&outcome.violation).for_each(|line| say!("{line}"));
        outcome.ok
    } else {
        let jobs = call.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        play_seeds(call.from.into(), call.seeds.unwrap_or(0), mix, jobs)
    };
    if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
