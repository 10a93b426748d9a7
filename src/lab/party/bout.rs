//! The game of the lab's parties. Its inputs name their match, so its state shows any that came from another.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Frame, Game, Seat, Setup, Tick, codec};

#[derive(Clone, Copy)]
pub(super) struct Bout;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tally {
    pub seed: u64,
    hash: u64,
    /// The inputs that were another match's, and all that were not their player's for their frame.
    pub foreign: u32,
    pub wrong: u32,
}

pub(super) fn input(seed: u64, seat: Seat, frame: Frame) -> u32 {
    (seed as u32 | 1) << 8 | u32::from(xxh3_64_with_seed(&[seat.0], seed ^ (frame.0 / 4)) as u8)
}

impl Game for Bout {
    type State = Tally;
    type Input = u32;
    type Effect = ();

    fn id(&self) -> &str {
        "bout"
    }

    fn start(&self, setup: &Setup) -> Tally {
        Tally { seed: setup.seed, hash: codec::hash(setup, &mut Vec::new()), foreign: 0, wrong: 0 }
    }

    fn step(&self, tally: &mut Tally, tick: &mut Tick<'_, Self>) {
        for (seat, &given) in tick.players() {
            let right = input(tally.seed, seat, tick.frame());
            tally.foreign += u32::from(given != 0 && given >> 8 != right >> 8);
            tally.wrong += u32::from(given != right);
            tally.hash = xxh3_64_with_seed(&given.to_le_bytes(), tally.hash);
        }
        // The seat after the last stands for a draw.
        if tick.frame().0 >= 10 + tally.seed % 50 {
            let winner = Seat((tally.hash % (tick.inputs().len() as u64 + 1)) as u8);
            tick.finish(tick.present() & winner.into());
        }
    }
}
