//! What the session costs one peer a tick, by the number of players. The game is too small to count.

#[expect(dead_code, reason = "only the summary measures the default terms")]
mod rig;

use criterion::{Criterion, criterion_group, criterion_main};
use rig::game::{Load, Plain};
use rig::ours::Terms;
use rig::{Inputs, Rig, bench, group};

const GAME: Load = Load::new(256);

type Engine = (&'static str, fn(usize, &Inputs) -> Rig);
const ENGINES: [Engine; 5] = [
    ("tickback", |players, inputs| rig::ours::rig::<Plain>(GAME, players, Terms::Equal, inputs)),
    ("tickback-secure", |players, inputs| rig::ours::rig::<Plain>(GAME, players, Terms::Encrypted, inputs)),
    ("tickback-defaults", |players, inputs| rig::ours::rig::<Plain>(GAME, players, Terms::Defaults, inputs)),
    ("ggrs", |players, inputs| rig::ggrs::rig(GAME, players, false, inputs)),
    ("fortress", |players, inputs| rig::fortress::rig(GAME, players, inputs)),
];

/// `tick` is ordinary play at 100 ms. In `deep-tick` every tick rolls back eight frames.
fn ticks(criterion: &mut Criterion) {
    for (name, inputs) in [("tick", Inputs::recorded()), ("deep-tick", Inputs::Worst)] {
        let mut group = group(criterion, name, 1000);
        for players in [2, 4, 8, 16] {
            for (engine, rig) in ENGINES {
                bench(&mut group, (engine, &players.to_string()), || rig(players, &inputs), Rig::play);
            }
        }
    }
}

criterion_group!(benches, ticks);
criterion_main!(benches);
