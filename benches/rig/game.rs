//! The game that every engine plays.

use std::hint::black_box;
use std::marker::PhantomData;

use tickback::state::{Boxed, Checksum, InvalidState, SaveFailed, Snapshot, State, Tracked};
use tickback::{Game, Setup, Tick};
use tickback_watched::Watched;

/// A state's size, and the work of one step on it.
#[derive(Clone, Copy)]
pub struct Load {
    /// Scattered writes reach the largest power of two within it.
    pub bytes: usize,
    /// The share of the blocks in which a step writes one word. It is never less than one block.
    pub percent: f64,
    /// Multiplications, each waiting for the last, that stand for the game's own logic.
    pub thinking: u32,
    /// Entities of four words at the state's start, all of which each step moves.
    pub entities: usize,
    /// The words in a block.
    pub block: usize,
    /// The frames for which the steps keep to the same blocks, whatever the inputs. With 0, each has its own.
    pub dwell: u64,
}

impl Load {
    pub const fn new(bytes: usize) -> Load {
        Load { bytes, percent: 1.0, thinking: 0, entities: 0, block: 32, dwell: 0 }
    }

    /// Writes to distinct blocks, scattered by the frame and the inputs.
    #[inline(never)]
    pub fn step(&self, words: &mut impl Words, frame: u64, inputs: impl Iterator<Item = u16>) {
        let mix = |value: u64, more: u64| (value ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        let mut value = inputs.map(u64::from).fold(frame, mix);
        value = (0..black_box(self.thinking)).map(u64::from).fold(value, mix);
        (0..self.entities * 4).for_each(|index| *words.word(index) ^= value);
        let blocks: usize = 1 << (self.bytes / 8 / self.block).ilog2();
        let place = frame.checked_div(self.dwell).map_or(value, |spell| mix(mix(spell, 1), 2));
        let (mut block, stride, word) = (place as usize, (place >> 32) as usize | 1, frame as usize & (self.block - 1));
        for _ in 0..((blocks as f64 * self.percent) as usize).div_ceil(100) {
            block = block.wrapping_add(stride) & (blocks - 1);
            *words.word(block * self.block + word) ^= value;
        }
    }
}

pub trait Words: State + 'static {
    /// A state with the same checksums.
    type Untimed: Words;

    fn zeroed(bytes: usize) -> Self;
    fn word(&mut self, index: usize) -> &mut u64;
}

pub type Plain = Boxed<[u64]>;

impl Words for Plain {
    type Untimed = Plain;

    fn zeroed(bytes: usize) -> Self {
        touched(bytes).into()
    }

    #[inline]
    fn word(&mut self, index: usize) -> &mut u64 {
        &mut self[index]
    }
}

impl Words for Tracked<u64> {
    type Untimed = Self;

    fn zeroed(bytes: usize) -> Self {
        touched(bytes).into()
    }

    #[inline]
    fn word(&mut self, index: usize) -> &mut u64 {
        &mut self[index]
    }
}

/// A world that can only be saved and loaded, each by a copy.
pub struct Own(Plain);

impl State for Own {
    fn save(&self, out: &mut Vec<u8>) {
        self.0.save(out);
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        copy(bytemuck::cast_slice_mut(&mut self.0), bytes);
        Ok(())
    }

    fn checksum(&mut self) -> Checksum {
        self.0.checksum()
    }

    fn hashes_saved_bytes(&self) -> bool {
        true
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        into.bytes.resize(size_of_val(&self.0[..]), 0);
        copy(&mut into.bytes, bytemuck::cast_slice(&self.0));
        Ok(())
    }
}

/// In the pieces that `copy_from` uses, which is how the other engines' games copy here.
fn copy(to: &mut [u8], from: &[u8]) {
    let piece = if from.len() < 1 << 20 { 2048 } else { from.len() };
    to.chunks_mut(piece).zip(from.chunks(piece)).for_each(|(to, from)| to.copy_from_slice(from));
}

impl Words for Own {
    type Untimed = Plain;

    fn zeroed(bytes: usize) -> Self {
        Own(Words::zeroed(bytes))
    }

    #[inline]
    fn word(&mut self, index: usize) -> &mut u64 {
        &mut self.0[index]
    }
}

impl Words for Watched {
    type Untimed = Plain;

    fn zeroed(bytes: usize) -> Self {
        let mut region = Watched::zeroed(bytes).unwrap();
        black_box(&mut region[..]).fill(0);
        region
    }

    #[inline]
    fn word(&mut self, index: usize) -> &mut u64 {
        &mut self.view_mut()[index]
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
