//! A saved state as its difference from what its receiver has: the starting state, and any blocks that it holds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::codec::{Malformed, Put, Reader};
use crate::limits;

/// Bytes of a state that are coded together.
pub(crate) const BLOCK: usize = 16 << 10;
/// Bytes in the longest list of blocks that are held.
pub(crate) const HOLDINGS: usize = 16 * (limits::STATE / BLOCK);

const UNCHANGED: u8 = 0;
const HELD: u8 = 1;
const WHOLE: u8 = 2;
const PATCH: u8 = 3;

/// The saved state at frame 0, which every peer can make for itself.
#[derive(Default)]
pub(crate) struct Baseline {
    bytes: Vec<u8>,
    hash: u64,
}

impl Baseline {
    pub fn new(bytes: Vec<u8>) -> Baseline {
        Baseline { hash: xxh3_64(&bytes), bytes }
    }

    fn block(&self, index: usize) -> &[u8] {
        self.bytes.chunks(BLOCK).nth(index).unwrap_or_default()
    }

    /// What one who has this and the bytes of `held` need not be sent.
    pub fn holdings(&self, held: &[u8]) -> Holdings {
        let blocks = (0..).zip(held.chunks(BLOCK)).take(limits::STATE / BLOCK);
        let changed = blocks.filter(|&(index, block)| block != self.block(index as usize));
        Holdings { baseline: Some(self.hash), blocks: changed.map(|(index, block)| (index, xxh3_64(block))).collect() }
    }
}

/// What a receiver has already.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Holdings {
    /// The hash of its baseline.
    baseline: Option<u64>,
    /// The index and hash of each other block that it has, in order.
    blocks: Vec<(u32, u64)>,
}

/// What a receiver must know before the blocks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub length: u64,
    hash: u64,
}

impl Outline {
    pub fn of(state: &[u8]) -> Outline {
        Outline { length: state.len() as u64, hash: xxh3_64(state) }
    }
}

/// Codes a state block by block, so that a large one costs no update much.
pub(crate) struct Encoder<S> {
    state: S,
    baseline: Arc<Baseline>,
    held: Vec<(u32, u64)>,
    next: usize,
}

impl<S: AsRef<[u8]>> Encoder<S> {
    pub fn new(state: S, baseline: &Arc<Baseline>, holdings: Holdings) -> Encoder<S> {
        let shared = holdings.baseline == Some(baseline.hash);
        let baseline = if shared { Arc::clone(baseline) } else { Arc::default() };
        Encoder { state, baseline, held: holdings.blocks, next: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.next * BLOCK >= self.state.as_ref().len()
    }

    /// Appends the next block in its shortest form.
    pub fn write_block(&mut self, out: &mut Vec<u8>) {
        let Some(block) = self.state.as_ref().chunks(BLOCK).nth(self.next) else { return };
        let (base, held) = (self.baseline.block(self.next), self.held.binary_search_by_key(&self.next, |it| it.0 as _));
        self.next += 1;
        if block == base {
            return out.push(UNCHANGED);
        } else if held.is_ok_and(|at| self.held[at].1 == xxh3_64(block)) {
            return out.push(HELD);
        }
        let patch = patch(base, block).map(|patch| (PATCH, lz4_flex::block::compress(&patch)));
        let sparse = patch.as_ref().is_some_and(|patch| patch.1.len() < block.len() / 16);
        let whole = (!sparse).then(|| (WHOLE, lz4_flex::block::compress(block)));
        if let Some((kind, bytes)) = whole.into_iter().chain(patch).min_by_key(|form| form.1.len()) {
            out.push(kind);
            out.put_blob(&bytes);
        }
    }

    /// All the blocks at once.
    pub fn finish(mut self) -> Vec<u8> {
        let mut blocks = Vec::new();
        while !self.is_done() {
            self.write_block(&mut blocks);
        }
        blocks
    }
}

/// The runs in which `block` differs from `base`, each as the bytes before it and a blob, if that is the shorter.
fn patch(base: &[u8], block: &[u8]) -> Option<Vec<u8>> {
    let (mut patch, mut done) = (Vec::new(), 0);
    let same = |at: usize| base.get(at).is_some_and(|byte| block.get(at) == Some(byte));
    while let Some(start) = (done..block.len()).find(|&at| !same(at)) {
        // A gap of one or two bytes is shorter than the start of another run.
        let end = (start..block.len()).find(|&at| same(at) && same(at + 1) && same(at + 2)).unwrap_or(block.len());
        patch.put_varint((start - done) as u64);
        patch.put_blob(&block[start..end]);
        done = end;
    }
    (patch.len() < block.len()).then_some(patch)
}

/// Puts a state together, over the bytes that were held.
pub(crate) struct Decoder {
    outline: Outline,
    /// The bytes that are in place.
    pub done: usize,
}

impl Decoder {
    pub fn new(outline: Outline, limit: usize) -> Result<Decoder, Malformed> {
        (outline.length <= limit as u64).then_some(Decoder { outline, done: 0 }).ok_or(Malformed)
    }

    pub fn length(&self) -> usize {
        self.outline.length as usize
    }

    /// Reads blocks into `held`. Returns whether that is now the whole state.
    pub fn read(&mut self, blocks: &[u8], baseline: &Baseline, held: &mut Vec<u8>) -> Result<bool, Malformed> {
        let mut reader = Reader(blocks);
        while !reader.is_empty() {
            let end = Some(self.length().min(self.done + BLOCK)).filter(|&end| end > self.done).ok_or(Malformed)?;
            held.resize(held.len().max(end), 0);
            read_block(&mut reader, baseline.block(self.done / BLOCK), &mut held[self.done..end])?;
            self.done = end;
        }
        if self.done < self.length() {
            return Ok(false);
        }
        held.truncate(self.done);
        if xxh3_64(held) == self.outline.hash { Ok(true) } else { Err(Malformed) }
    }
}

fn read_block(reader: &mut Reader<'_>, base: &[u8], block: &mut [u8]) -> Result<(), Malformed> {
    let kind = reader.u8()?;
    if matches!(kind, UNCHANGED | PATCH) {
        let shared = base.len().min(block.len());
        block[..shared].copy_from_slice(&base[..shared]);
    }
    let mut expand =
        |into: &mut [u8]| lz4_flex::block::decompress_into(reader.blob(2 * BLOCK)?, into).or(Err(Malformed));
    match kind {
        UNCHANGED | HELD => {}
        WHOLE => _ = expand(block)?,
        PATCH => {
            let mut runs = vec![0; block.len()];
            let (length, mut rest) = (expand(&mut runs)?, block);
            let mut runs = Reader(&runs[..length]);
            while !runs.is_empty() {
                rest.split_off_mut(..runs.count(BLOCK)?).ok_or(Malformed)?;
                let run = runs.blob(BLOCK)?;
                rest.split_off_mut(..run.len()).ok_or(Malformed)?.copy_from_slice(run);
            }
        }
        _ => return Err(Malformed),
    }
    Ok(())
}

/// A whole state that travels inside another message.
#[derive(Serialize, Deserialize)]
pub(crate) struct Delta(Outline, Vec<u8>);

impl Delta {
    pub fn new(state: &[u8], baseline: &Arc<Baseline>, holdings: Holdings) -> Delta {
        Delta(Outline::of(state), Encoder::new(state, baseline, holdings).finish())
    }

    /// The state, if it has at most `limit` bytes.
    pub fn apply(&self, baseline: &Baseline, limit: usize) -> Result<Vec<u8>, Malformed> {
        let mut state = Vec::new();
        Decoder::new(self.0, limit)?.read(&self.1, baseline, &mut state)?.then_some(state).ok_or(Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;

    fn noise(rng: &mut Rng, length: usize) -> Vec<u8> {
        (0..length).map(|_| rng.next_u64() as u8).collect()
    }

    /// The bytes that it takes to send `state` to one who has `theirs` as its baseline, and holds `held`.
    fn cost(state: &[u8], ours: &[u8], theirs: &[u8], mut held: Vec<u8>) -> usize {
        let (ours, theirs) = (Arc::new(Baseline::new(ours.to_vec())), Baseline::new(theirs.to_vec()));
        let blocks = Encoder::new(state, &ours, theirs.holdings(&held)).finish();
        let mut decoder = Decoder::new(Outline::of(state), state.len()).unwrap();
        assert!(decoder.read(&blocks, &theirs, &mut held) == Ok(true) && held == state);
        blocks.len()
    }

    #[test]
    fn a_state_costs_what_its_receiver_lacks() {
        let rng = &mut Rng::new(1);
        let (start, other) = (noise(rng, 10 * BLOCK), noise(rng, 10 * BLOCK));
        let mut state = start.clone();
        assert_eq!(cost(&state, &start, &start, Vec::new()), 10);
        state.iter_mut().step_by(100).for_each(|byte| *byte = !*byte);
        assert!(cost(&state, &start, &start, Vec::new()) < state.len() / 30);
        assert!((state.len()..state.len() * 101 / 100).contains(&cost(&state, &start, &other, Vec::new())));
        assert!(cost(&other, &start, &start, other[..9 * BLOCK + 5].to_vec()) < BLOCK * 101 / 100);
        assert!(cost(&[0; 10 * BLOCK], &start, &start, Vec::new()) < 1000);
    }

    #[test]
    fn states_of_any_length_come_out_whole_and_damage_is_noticed() {
        let rng = &mut Rng::new(2);
        for _ in 0..200 {
            let source = noise(rng, 3 * BLOCK);
            let [state, start, held] = [(); 3].map(|()| {
                let length = [0, 1, BLOCK - 1, BLOCK, rng.below(3 * BLOCK as u32) as usize][rng.below(5) as usize];
                let mut bytes = source[..length].to_vec();
                bytes.iter_mut().step_by(1 + rng.below(40_000) as usize).skip(1).for_each(|byte| *byte ^= 1);
                bytes
            });
            cost(&state, &start, &start, held);
            let start = Arc::new(Baseline::new(start));
            let mut delta = Delta::new(&state, &start, start.holdings(&[]));
            assert!(state.is_empty() || delta.apply(&start, state.len() - 1).is_err());
            let at = rng.below(delta.1.len().clamp(1, 20) as u32) as usize;
            delta.1.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << rng.below(8));
            assert!(delta.apply(&start, state.len()).ok().is_none_or(|bytes| bytes == state));
        }
    }
}
