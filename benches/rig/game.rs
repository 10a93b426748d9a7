//! The game that every engine plays.

use std::hint::black_box;
use std::marker::PhantomData;

use tickback::state::{Boxed, State, Tracked};
use tickback::{Game, Setup, Tick};

/// Words in a 256-byte block.
const BLOCK: usize = 32;

/// A state's size, and the work of one step on it.
#[derive(Clone, Copy)]
pub struct Load {
    /// Scattered writes reach the largest power of two within it.
    pub bytes: usize,
    /// The share of the blocks in which a step writes one word. It is never less than one block.
    pub percent: usize,
    /// Multiplications, each waiting for the last, that stand for the game's own logic.
    pub thinking: u32,
    /// Entities of four words at the state's start, all of which each step moves.
    pub entities: usize,
}

impl Load {
    pub const fn new(bytes: usize) -> Load {
        Load { bytes, percent: 1, thinking: 0, entities: 0 }
    }

    /// Writes to distinct blocks, scattered by the frame and the inputs.
    #[inline(never)]
    pub fn step(&self, words: &mut impl Words, frame: u64, inputs: impl Iterator<Item = u16>) {
        let mix = |value: u64, more: u64| (value ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        let mut value = inputs.map(u64::from).fold(frame, mix);
        value = (0..black_box(self.thinking)).map(u64::from).fold(value, mix);
        (0..self.entities * 4).for_each(|index| *words.word(index) ^= value);
        let blocks: usize = 1 << (self.bytes / 8 / BLOCK).ilog2();
        let (mut block, stride, word) = (value as usize, (value >> 32) as usize | 1, frame as usize % BLOCK);
        for _ in 0..(blocks * self.percent).div_ceil(100) {
            block = block.wrapping_add(stride) & (blocks - 1);
            *words.word(block * BLOCK + word) ^= value;
        }
    }
}

pub trait Words: State + 'static {
    fn zeroed(bytes: usize) -> Self;
    fn word(&mut self, index: usize) -> &mut u64;
}

pub type Plain = Boxed<[u64]>;

impl Words for Plain {
    fn zeroed(bytes: usize) -> Self {
        touched(bytes).into()
    }

    #[inline]
    fn word(&mut self, index: usize) -> &mut u64 {
        &mut self[index]
    }
}

impl Words for Tracked<u64> {
    fn zeroed(bytes: usize) -> Self {
        touched(bytes).into()
    }

    #[inline]
    fn word(&mut self, index: usize) -> &mut u64 {
        &mut self[index]
    }
}

/// Memory that was never written is all one shared page, which is unfairly quick to read.
fn touched(bytes: usize) -> Vec<u64> {
    let mut words = vec![1; bytes / 8];
    black_box(&mut words).fill(0);
    words
}

pub struct Scribble<W>(pub Load, pub PhantomData<W>);

impl<W: Words> Game for Scribble<W> {
    type State = W;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "scribble"
    }

    fn start(&self, _: &Setup) -> W {
        W::zeroed(self.0.bytes)
    }

    fn step(&self, state: &mut W, tick: &mut Tick<'_, Self>) {
        self.0.step(state, tick.frame().0, tick.inputs().iter().copied());
    }
}
