//! The lab's own game. Any wrong input, seat or command changes its state for good.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::math::Rng;
use crate::state::Boxed;
use crate::{Game, Seat, Setup, Tick};

pub(super) struct Mixer<const INPUT: usize> {
    pub state_bytes: usize,
    /// The share of its bytes that frame 0 changes.
    pub state_changed: f64,
    /// The share of all inputs and commands that it does not permit.
    pub reject_rate: f64,
}

impl<const INPUT: usize> Mixer<INPUT> {
    /// Changes single bytes all over the state, which is the worst case for a difference.
    fn scatter(&self, words: &mut [u64]) {
        let (mut rng, threshold) = (Rng::new(words[0]), (self.state_changed * 65536.0) as u64);
        for half in bytemuck::cast_slice_mut::<_, [u8; 2]>(words) {
            let draws: [u32; 2] = bytemuck::cast(rng.next_u64());
            for (byte, draw) in half.iter_mut().zip(draws).filter(|&(_, draw)| u64::from(draw >> 16) < threshold) {
                *byte ^= draw as u8;
            }
        }
    }

    fn permits(&self, seat: Seat, bytes: &[u8]) -> bool {
        f64::from(xxh3_64_with_seed(bytes, seat.0.into()) as u32) >= self.reject_rate * 2f64.powi(32)
    }
}

impl<const INPUT: usize> Game for Mixer<INPUT> {
    type State = Boxed<[u64]>;
    type Input = [u8; INPUT];
    type Effect = u8;

    fn id(&self) -> &str {
        "lab"
    }

    fn start(&self, setup: &Setup) -> Boxed<[u64]> {
        let mut rng = Rng::new(setup.seed);
        (0..self.state_bytes / 8).map(|_| rng.next_u64()).collect::<Vec<_>>().into()
    }

    fn step(&self, words: &mut Boxed<[u64]>, tick: &mut Tick<'_, Self>) {
        if tick.frame().0 == 0 && self.state_changed > 0.0 {
            self.scatter(words);
        }
        let inputs = xxh3_64_with_seed(
            tick.inputs().as_flattened(),
            u64::from(tick.present().0) | u64::from(tick.resigned().0) << 16,
        );
        let mut hash = xxh3_64_with_seed(&inputs.to_le_bytes(), words[0] ^ tick.frame().0);
        for (seat, bytes) in tick.commands() {
            hash = xxh3_64_with_seed(bytes, hash ^ u64::from(seat.0));
        }
        let at = 1 + (hash % (words.len() as u64 - 1)) as usize;
        words[at] ^= hash;
        words[0] = hash;
        // Few values, so that corrections keep, remove, add and repeat effects.
        (0..[0, 0, 0, 0, 0, 1, 1, 3][hash as usize % 8]).for_each(|n| tick.emit((hash >> (8 + n)) as u8 % 2));
        if hash >> 60 == 0 {
            tick.emit_keyed(hash >> 16 & 1, (hash >> 17) as u8);
        }
    }

    fn permits_input(&self, seat: Seat, input: &[u8; INPUT]) -> bool {
        *input == self.neutral() || self.permits(seat, input)
    }

    fn permits_command(&self, seat: Seat, bytes: &[u8]) -> bool {
        self.permits(seat, bytes)
    }
}
