//! What rolling back costs one peer, by the size of the state. Every time is that of one tick.

#[expect(dead_code, reason = "fortress-rollback takes part only in the session benchmark")]
mod rig;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use rig::game::{Load, Own, Plain, Words};
use rig::ours::{self, Terms};
use rig::{Inputs, Rig, bench, group, timed};
use tickback::state::{State, Tracked};
use tickback_watched::Watched;

const SIZES: [(&str, usize); 4] = [("1KiB", 1 << 10), ("64KiB", 64 << 10), ("1MiB", 1 << 20), ("16MiB", 16 << 20)];

type Engine = (&'static str, fn(Load, &Inputs) -> Rig);
const TICKBACK: Engine = ("tickback", |load, inputs| ours::rig::<Plain>(load, 2, Terms::Equal, inputs));
const OWN: Engine = ("tickback-own", |load, inputs| ours::rig::<Own>(load, 2, Terms::Equal, inputs));
const WATCHED: Engine = ("tickback-watched", |load, inputs| ours::rig::<Watched>(load, 2, Terms::Equal, inputs));
const DEFAULTS: Engine = ("tickback-defaults", |load, inputs| ours::rig::<Plain>(load, 2, Terms::Defaults, inputs));
const TRACKED: Engine = ("tickback-tracked", |load, inputs| ours::rig::<Tracked<u64>>(load, 2, Terms::Equal, inputs));
const TRACKED_HASH_ALL: Engine =
    ("tickback-tracked-hash-all", |load, inputs| ours::rig::<Tracked<u64>>(load, 2, Terms::DefaultHashing, inputs));
const GGRS: Engine = ("ggrs", |load, inputs| rig::ggrs::rig(load, 2, false, inputs));
const SPARSE: Engine = ("ggrs-sparse", |load, inputs| rig::ggrs::rig(load, 2, true, inputs));

/// Every tick rolls back eight frames. A step writes to 1% of the blocks.
fn worst(criterion: &mut Criterion) {
    let mut group = group(criterion, "worst", 1500);
    for (size, bytes) in SIZES {
        let load = Load::new(bytes);
        for (engine, rig) in [TICKBACK, DEFAULTS, OWN, WATCHED, TRACKED, GGRS, SPARSE] {
            bench(&mut group, (engine, size), || rig(load, &Inputs::Worst), Rig::play);
        }
        let states = || (<Plain as Words>::zeroed(bytes), <Plain as Words>::zeroed(bytes), 0);
        bench(&mut group, ("floor", size), states, |(confirmed, live, frame), ticks| {
            let tick = |_| {
                *frame += 1;
                timed(|| {
                    load.step(confirmed, *frame, [0, 1].into_iter());
                    live.copy_from(confirmed);
                    (1..9).for_each(|ahead| load.step(live, *frame + ahead, [0, *frame as u16].into_iter()));
                })
            };
            (0..ticks).map(tick).sum()
        });
    }
}

/// The worst tick at 1 MiB, by the share of the blocks that a step writes to.
fn written(criterion: &mut Criterion) {
    let mut group = group(criterion, "written", 1000);
    for percent in [1.0, 10.0, 25.0, 50.0, 100.0] {
        let load = Load { percent, ..Load::new(1 << 20) };
        for (engine, rig) in [TICKBACK, TRACKED, TRACKED_HASH_ALL] {
            bench(&mut group, (engine, &format!("{percent}%")), || rig(load, &Inputs::Worst), Rig::play);
        }
    }
}

/// The worst tick at 32 MiB, by the pages that its nine steps write: the same ones for a second, or new ones each time.
fn pages(criterion: &mut Criterion) {
    let mut group = group(criterion, "pages", 1500);
    for (case, percent, dwell) in
        [("1%-same", 1.0, 60), ("1%-new", 1.0 / 9.0, 0), ("9%-new", 1.0, 0), ("100%", 100.0, 60)]
    {
        let load = Load { percent, block: 512, dwell, ..Load::new(32 << 20) };
        for (engine, rig) in [OWN, WATCHED, SPARSE] {
            bench(&mut group, (engine, case), || rig(load, &Inputs::Worst), Rig::play);
        }
    }
}

/// The slowest of each 60 worst ticks, among which is a check of the state.
fn checksum(criterion: &mut Criterion) {
    const CYCLE: usize = rig::HASH_EVERY as usize;
    let mut group = group(criterion, "checksum", 800);
    for (size, bytes) in SIZES {
        for (engine, rig) in [TICKBACK, OWN, WATCHED, TRACKED, SPARSE] {
            let just_before_it = || {
                let mut rig = rig(Load::new(bytes), &Inputs::Worst);
                let times: Vec<Duration> = (0..4 * CYCLE).map(|_| rig.play(1)).collect();
                let slowest = (0..CYCLE).max_by_key(|&tick| times[tick..].iter().step_by(CYCLE).min());
                rig.play(slowest.unwrap() as u64);
                rig
            };
            bench(&mut group, (engine, size), just_before_it, |rig, cycles| {
                (0..cycles).map(|_| [1, CYCLE as u64 - 1].map(|ticks| rig.play(ticks))[0]).sum()
            });
        }
    }
}

/// The mean tick of a whole match at 100 ms. An iteration plays a tenth, so ten samples hold only whole matches.
fn whole_match(criterion: &mut Criterion) {
    let inputs = Inputs::recorded();
    let Inputs::Match(script) = &inputs else { unreachable!() };
    let tenth = script.frames() / 10;
    for (name, thinking) in [("match-light", 0), ("match-heavy", 25_000)] {
        let mut group = group(criterion, name, 500);
        for (size, bytes) in SIZES {
            for (engine, rig) in [TICKBACK, OWN, WATCHED, GGRS, SPARSE] {
                let make = || rig(Load { thinking, ..Load::new(bytes) }, &inputs);
                bench(&mut group, (engine, size), make, |rig, tenths| rig.play(tenths * tenth) / tenth as u32);
            }
        }
    }
}

/// What tracking adds to moving 10,000 entities of 32 bytes: all of them in two ways, and only one in ten.
fn entities(criterion: &mut Criterion) {
    type Entity = [i32; 8];
    let all = || (0..10_000).map(|id| [0, 0, id % 7, id % 5, id % 10, 0, 0, 0]).collect::<Vec<Entity>>();
    let advance = |[x, y, dx, dy, ..]: &mut Entity| (*x, *y) = (x.wrapping_add(*dx), y.wrapping_add(*dy));
    let mut group = group(criterion, "entities", 500);
    macro_rules! loops {
        ($kind:literal, $container:ty) => {
            let mut run = |name, pass: &dyn Fn(&mut $container)| {
                bench(
                    &mut group,
                    ($kind, name),
                    || all().into(),
                    |entities, passes| timed(|| (0..passes).for_each(|_| pass(black_box(entities)))),
                );
            };
            run("iter_mut", &|entities| entities.iter_mut().for_each(advance));
            run("index", &|entities| (0..entities.len()).for_each(|id| advance(&mut entities[id])));
            run("one-in-ten", &|entities| {
                for id in 0..entities.len() {
                    if entities[id][4] == 0 {
                        advance(&mut entities[id]);
                    }
                }
            });
        };
    }
    loops!("plain", Vec<Entity>);
    loops!("tracked", Tracked<Entity>);
}

/// The worst tick at ten times the state and the entities, and an ordinary tick ten times as far into a match.
fn growth(criterion: &mut Criterion) {
    let (mut group, rig) = (group(criterion, "growth", 1000), TICKBACK.1);
    for times in [1, 10] {
        let label = &format!("x{times}");
        bench(&mut group, ("state", label), || rig(Load::new(times << 20), &Inputs::Worst), Rig::play);
        let crowd = Load { entities: times * 2000, ..Load::new(times * 2000 * 32) };
        bench(&mut group, ("entities", label), || rig(crowd, &Inputs::Worst), Rig::play);
        let aged = |(): &mut (), matches| {
            let last_minute = |_| {
                let mut rig = rig(Load::new(1 << 10), &Inputs::recorded());
                rig.play(times as u64 * 18_000 - 3600);
                rig.play(3600) / 3600
            };
            (0..matches).map(last_minute).sum()
        };
        bench(&mut group, ("length", label), || (), aged);
    }
}

criterion_group!(benches, worst, written, pages, checksum, whole_match, entities, growth);
criterion_main!(benches);
