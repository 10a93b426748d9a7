//! Seeded random numbers.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::Fx;

/// The SplitMix64 generator. Keep it in the state, so that it rolls back too. It is not fit for secrets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Rng(u64);

impl Rng {
    /// A generator whose numbers follow from `seed`. Every seed is good, 0 included.
    pub const fn new(seed: u64) -> Rng {
        Rng(seed)
    }

    /// 64 random bits.
    pub const fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number from 0 up to but not including `n`, each as likely as the next to one part in 2³². 0 gives 0.
    pub const fn below(&mut self, n: u32) -> u32 {
        self.scaled(n as u64) as u32
    }

    /// A number from the lower bound up to but not including the higher. Equal bounds give that value.
    pub fn between(&mut self, low: Fx, high: Fx) -> Fx {
        let offset = self.scaled(low.to_bits().abs_diff(high.to_bits()));
        Fx::from_bits(low.min(high).to_bits().wrapping_add_unsigned(offset))
    }

    /// True with this probability: never at 0, always at 1.
    pub fn chance(&mut self, probability: Fx) -> bool {
        self.between(Fx::ZERO, Fx::ONE) < probability
    }

    /// Every draw takes exactly one step, so that a changed bound does not shift the numbers after it.
    const fn scaled(&mut self, span: u64) -> u64 {
        ((self.next_u64() as u128 * span as u128) >> 64) as u64
    }
}
