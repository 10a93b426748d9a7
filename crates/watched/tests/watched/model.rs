//! Random writes, snapshots, restores and loads, against plain vectors.

use std::io;

use tickback::math::Rng;
use tickback::state::{Checksum, Serde, Snapshot, State};
use tickback_watched::{Watched, WithFields};

use crate::saved;

/// Two states share the buffers, so that each meets the other's stamps.
fn play<S: State>(seed: u64, make: impl Fn(usize) -> S, write: impl Fn(&mut S, usize, u8)) {
    let mut rng = Rng::new(seed);
    let mut below = |bound: usize| rng.below(bound as u32) as usize;
    let len = [1, 4096, 4097, 16 << 12, (48 << 12) - 5][below(5)];
    let mut states = [make(len), make(len)];
    let mut models = [vec![0; len], vec![0; len]];
    let mut buffers: [(Snapshot, Option<Vec<u8>>); 4] = Default::default();
    let mut burst = 1;
    for turn in 0..1200 {
        // Long quiet and busy spells take the watch into its rest and out again.
        if turn % 200 == 0 {
            burst = [1, 1, 8, 150][below(4)];
        }
        let which = usize::from(below(40) == 0);
        let (state, model, (buffer, held)) = (&mut states[which], &mut models[which], &mut buffers[below(4)]);
        match (below(100), &*held) {
            (0..35, _) => {
                for _ in 0..burst {
                    let (at, value) = (below(len), below(256) as u8);
                    write(state, at, value);
                    model[at] = value;
                }
            }
            (35..75, _) | (_, None) => {
                state.snapshot(buffer).unwrap();
                assert!(buffer.bytes == saved(state), "seed {seed}, turn {turn}");
                *held = Some(buffer.bytes.clone());
            }
            (75..98, Some(bytes)) => {
                state.restore(buffer).unwrap();
                assert!(saved(state) == *bytes, "seed {seed}, turn {turn}");
                model.copy_from_slice(&bytes[..len]);
            }
            (98, Some(bytes)) => {
                state.load(bytes).unwrap();
                model.copy_from_slice(&bytes[..len]);
                assert_eq!(state.checksum(), Checksum::of(bytes));
            }
            _ => (buffer.bytes, buffer.stamp, *held) = (vec![9; [len, below(2 * len)][below(2)]], 0, None),
        }
        assert!(saved(state)[..len] == *model, "seed {seed}, turn {turn}");
    }
}

fn alone(make: fn(usize) -> io::Result<Watched>, seed: u64) {
    play(seed, |len| make(len).unwrap(), |memory, at, value| memory[at] = value);
}

#[test]
fn a_watched_region_is_like_a_vector() {
    (0..40).for_each(|seed| alone(Watched::zeroed, seed));
}

#[test]
fn so_is_an_unwatched_one() {
    (0..8).for_each(|seed| alone(Watched::unwatched, seed));
}

#[test]
fn so_is_one_with_fields_whose_length_changes() {
    for seed in 100..116 {
        let make = |len| WithFields { memory: Watched::zeroed(len).unwrap(), fields: Serde(Vec::new()) };
        play(seed, make, |state, at, value| {
            state.memory[at] = value;
            state.fields.resize(at % 30, value);
        });
    }
}
