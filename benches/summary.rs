//! Prints the tables of `docs/performance.md` and redraws its charts. Run the other two benchmarks first.

#[expect(dead_code, reason = "only the rigs' traffic is measured here")]
mod rig;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use plotters::prelude::*;
use rig::Inputs;
use rig::game::{Load, Plain};
use rig::ours::Terms;
use tickback::Clock;
use tickback::lab::{Report, Scenario};

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SIZES: [&str; 4] = ["1KiB", "64KiB", "1MiB", "16MiB"];
const PLAYERS: [&str; 4] = ["2", "4", "8", "16"];
const SEEDS: u64 = 16;

/// Criterion's median of the last run, in microseconds.
fn micros(group: &str, engine: &str, case: &str) -> Fallible<f64> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(Path::new(ROOT).join("target"), PathBuf::from);
    let path = target.join(format!("criterion/{group}/{engine}/{case}/new/estimates.json"));
    let text = std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let estimates: serde_json::Value = serde_json::from_str(&text)?;
    Ok(estimates["median"]["point_estimate"].as_f64().ok_or("no median")? / 1000.0)
}

fn heading(first: &str, columns: &[&str]) {
    println!("\n| {first} | {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len()));
}

fn three_digits(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 2.0) as usize)
}

fn row(name: &str, cells: impl IntoIterator<Item = Fallible<f64>>) -> Fallible {
    let cells = cells.into_iter().map(|cell| cell.map(three_digits)).collect::<Fallible<Vec<_>>>()?;
    println!("| {name} | {} |", cells.join(" | "));
    Ok(())
}

/// Each engine's times, and then the first of each pair over the second.
fn table(group: &str, cases: &[&str], engines: &[&str], ratios: &[(&str, &str)]) -> Fallible {
    heading(&format!("`{group}`, µs"), cases);
    engines.iter().try_for_each(|engine| row(engine, cases.iter().map(|case| micros(group, engine, case))))?;
    ratios.iter().try_for_each(|(a, b)| {
        row(&format!("**{a} ÷ {b}**"), cases.iter().map(|case| Ok(micros(group, a, case)? / micros(group, b, case)?)))
    })
}

fn chart(file: &str, title: &str, group: &str, axis: &str, cases: &[&str], engines: &[&str]) -> Fallible {
    let colours = [
        RGBColor(0, 114, 178),
        RGBColor(0, 158, 115),
        RGBColor(213, 94, 0),
        RGBColor(204, 121, 167),
        RGBColor(90, 90, 90),
    ];
    let times = |engine: &&str| cases.iter().map(|case| micros(group, engine, case)).collect::<Fallible<Vec<_>>>();
    let series = engines.iter().map(times).collect::<Fallible<Vec<_>>>()?;
    let (least, most) =
        series.iter().flatten().fold((f64::MAX, 0.0f64), |(least, most), &time| (least.min(time), most.max(time)));
    let path = Path::new(ROOT).join("docs").join(file);
    let area = SVGBackend::new(&path, (720, 400)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(title, ("sans-serif", 20))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d((0..cases.len() - 1).into_segmented(), (least / 2.0..most * 2.0).log_scale())?;
    let label = |at: &SegmentValue<usize>| {
        if let SegmentValue::CenterOf(at) = at { cases[*at].to_string() } else { String::new() }
    };
    (chart.configure_mesh().disable_x_mesh().light_line_style(TRANSPARENT).label_style(("sans-serif", 15)))
        .x_desc(axis)
        .y_desc("µs a tick (lower is better)")
        .x_label_formatter(&label)
        .y_label_formatter(&|time| format!("{time}"))
        .draw()?;
    for ((engine, times), colour) in engines.iter().zip(series).zip(colours) {
        let points = times.into_iter().enumerate().map(|(at, time)| (SegmentValue::CenterOf(at), time));
        let line = LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3);
        chart
            .draw_series(line)?
            .label(*engine)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(3)));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 15))
        .background_style(WHITE)
        .draw()?;
    Ok(area.present()?)
}

/// It runs in real time, since ggrs sends its reports and keep-alives by the wall clock.
fn bytes_on_the_wire() {
    const TICKS: u64 = 1800;
    heading("One way, with 28-byte headers", &["Bytes a second", "Packets a second"]);
    let (game, inputs) = (Load::new(256), &Inputs::recorded());
    let mut rigs = [
        ("tickback, encrypted", rig::ours::rig::<Plain>(game, 2, Terms::Defaults, inputs)),
        ("ggrs", rig::ggrs::rig(game, 2, false, inputs)),
    ];
    rigs.iter_mut().for_each(|(_, rig)| rig.sent = [0; 2]);
    let clock = Clock::start();
    for tick in 1..=TICKS {
        rigs.iter_mut().for_each(|(_, rig)| _ = rig.play(1));
        clock.sleep_until((Duration::from_secs(tick) / 60).into());
    }
    let rates = rigs.map(|(name, rig)| {
        let [packets, bytes] = rig.sent.map(|count| count as f64 * 60.0 / TICKS as f64);
        println!("| {name} | {:.0} | {packets:.0} |", bytes + 28.0 * packets);
        bytes + 28.0 * packets
    });
    println!("| **tickback ÷ ggrs** | {:.2} | |", rates[0] / rates[1]);
}

/// The peers' reports, seed by seed.
fn play(text: &str, seeds: u64) -> Fallible<Vec<Vec<Report>>> {
    let one = |seed| {
        let outcome = format!("seed = {seed}\n{text}").parse::<Scenario>()?.play()?;
        outcome.violation.map_or(Ok([outcome.peers, outcome.spectators].concat()), |violation| Err(violation.into()))
    };
    (0..seeds).map(one).collect()
}

fn link_row(name: &str, text: &str, seeds: u64) -> Fallible {
    let runs = play(text, seeds)?;
    let mean =
        |of: &dyn Fn(&Report) -> f64| runs.iter().flatten().map(of).sum::<f64>() / runs.iter().flatten().count() as f64;
    let rate = |it: &Report| (it.frames - 1) as f64 * 1000.0 / it.play_ms;
    let slowest = runs.iter().flatten().map(rate).fold(f64::MAX, f64::min);
    let gap = runs.iter().map(|peers| (peers[0].mean_depth - peers[1].mean_depth).abs()).fold(0.0, f64::max);
    let bytes = mean(&|it| (it.bytes_sent + 28 * it.packets_sent) as f64 * 1000.0 / it.play_ms);
    println!(
        "| {name} | {:.2} | {slowest:.2} | {:.2} | {gap:.2} | {bytes:.0} |",
        mean(&rate),
        mean(&|it| it.mean_depth)
    );
    Ok(())
}

fn links() -> Fallible {
    heading("Link", &["Frames a second", "Slowest run", "Mean depth", "Widest gap in depth", "Bytes a second"]);
    for (display, name) in [(0, ""), (60, ", 60 Hz display")] {
        for (rtt, loss) in [(60, 0), (150, 0), (250, 0), (250, 5), (250, 20)] {
            let text = format!(
                "display_hz = {display}\nlink = {{rtt_ms = {rtt}, jitter_ms = 5, loss = {:?}}}",
                f64::from(loss) / 100.0
            );
            link_row(&format!("{rtt} ms ± 5, {loss}% loss{name}"), &text, SEEDS)?;
        }
    }
    link_row(
        "60 ms ± 5, one clock 1% fast",
        "link = {rtt_ms = 60, jitter_ms = 5}\nfault = [{at_ms = 0, kind = 'clock', peer = 1, rate = 1.01}]",
        SEEDS,
    )?;
    link_row(
        "300 ms ± 20, 5% loss, automatic delay",
        "auto_delay = true\nlink = {rtt_ms = 300, jitter_ms = 20, loss = 0.05}",
        SEEDS,
    )?;
    for players in [4, 16] {
        link_row(
            &format!("100 ms, {players} players"),
            &format!("seats = {:?}\nlink = {{rtt_ms = 100}}", vec![1; players]),
            2,
        )?;
    }
    let Ok(data) = std::env::var("TICKBACK_DATA") else { return Ok(()) };
    for (kind, size) in [("digital", 2), ("analog", 8)] {
        let text = format!(
            "input_bytes = {size}\ninputs = {:?}\nlink = {{rtt_ms = 100}}",
            format!("{data}/inputs/match03.{kind}.txt")
        );
        link_row(&format!("100 ms, recorded {kind} inputs"), &text, 1)?;
    }
    ["5g_n78_a", "5g_n78_b", "5g_n8_a", "starlink_a"].iter().try_for_each(|trace| {
        let text = format!("link = {{rtt_ms = 60, trace = {:?}}}", format!("{data}/net/{trace}.txt"));
        link_row(&format!("60 ms plus the trace `{trace}`"), &text, 4)
    })
}

fn recovery() -> Fallible {
    heading("Recovery", &["Mean", "Worst"]);
    let with = |faults: &str| {
        let scenario = "frames = 900\nseats = [1, 1, 1]\nopen_seats = 1\nstate_bytes = 65536\nstate_changed = 1.0\nlink = {rtt_ms = 100, loss = 0.05}";
        play(&format!("{scenario}\nfault = [{faults}]"), SEEDS)
    };
    let row = |name: &str, values: Vec<f64>| {
        let (sum, worst) = values.iter().fold((0.0, f64::MIN), |(sum, worst), value| (sum + value, worst.max(*value)));
        println!("| {name} | {:.2} | {worst:.2} |", sum / values.len() as f64);
    };
    for (name, peer) in [("guest", 2), ("host", 0)] {
        let runs = with(&format!(
            "{{at_ms = 3000, kind = 'kill', peer = {peer}}}, {{at_ms = 3100, kind = 'restart', peer = {peer}}}"
        ))?;
        row(&format!("A restarted {name} is playing, s"), runs.iter().map(|it| it[peer].start_ms / 1000.0).collect());
    }
    row(
        "A late spectator is live, s",
        with("{at_ms = 3000, kind = 'watch'}")?.iter().map(|it| it[3].start_ms / 1000.0).collect(),
    );
    let flipped = with("{at_ms = 3300, kind = 'desync', peer = 1}")?;
    row(
        "A flipped bit is repaired, s",
        flipped.iter().map(|it| it[1].repair_ms.unwrap_or(f64::NAN) / 1000.0).collect(),
    );
    let (calm, joined) = (with("")?, with("{at_ms = 3000, kind = 'join'}")?);
    let pairs = calm.iter().zip(&joined).flat_map(|(calm, joined)| calm.iter().zip(joined));
    row(
        "Frames that a player loses to a join",
        pairs.map(|(calm, joined)| (joined.play_ms - calm.play_ms) * 0.06).collect(),
    );
    Ok(())
}

fn main() -> Fallible {
    let (ours, tracked, sparse) = ("tickback", "tickback-tracked", "ggrs-sparse");
    let (defaults, own, watched) = ("tickback-defaults", "tickback-own", "tickback-watched");
    let ratios =
        [(ours, "floor"), (sparse, ours), (sparse, defaults), (sparse, own), (sparse, watched), (sparse, tracked)];
    table("worst", &SIZES, &[ours, defaults, own, watched, tracked, "ggrs", sparse, "floor"], &ratios)?;
    let engines = [ours, own, tracked, "ggrs", sparse];
    chart("worst-tick.svg", "A tick that rolls back eight frames", "worst", "State", &SIZES, &engines)?;
    table("checksum", &SIZES, &[ours, own, watched, tracked, sparse], &[(sparse, ours), (sparse, own)])?;
    for engine in [ours, own] {
        let over_worst = |size| Ok(micros("checksum", engine, size)? / micros("worst", engine, size)?);
        row(&format!("**{engine} ÷ its worst tick**"), SIZES.map(over_worst))?;
    }
    table(
        "pages",
        &["1%-same", "1%-new", "9%-new", "100%"],
        &[own, watched, sparse],
        &[(sparse, watched), (watched, own)],
    )?;
    let all = "tickback-tracked-hash-all";
    table("written", &["1%", "10%", "25%", "50%", "100%"], &[ours], &[(tracked, ours), (all, ours)])?;
    table("entities", &["iter_mut", "index", "one-in-ten"], &["plain"], &[("tracked", "plain")])?;
    for group in ["match-light", "match-heavy"] {
        table(group, &SIZES, &[ours, own, watched, "ggrs", sparse], &[])?;
        for engine in [ours, own] {
            let better = |size| {
                Ok(micros(group, "ggrs", size)?.min(micros(group, sparse, size)?) / micros(group, engine, size)?)
            };
            row(&format!("**ggrs's better mode ÷ {engine}**"), SIZES.map(better))?;
        }
    }
    table("growth", &["x1", "x10"], &["state", "entities", "length"], &[])?;
    let engines = [ours, "tickback-secure", defaults, "ggrs", "fortress"];
    for group in ["tick", "deep-tick"] {
        table(group, &PLAYERS, &engines, &[("ggrs", defaults), ("fortress", defaults)])?;
    }
    chart("session-tick.svg", "The session's cost in ordinary play", "tick", "Players", &PLAYERS, &engines)?;
    bytes_on_the_wire();
    links()?;
    recovery()
}
