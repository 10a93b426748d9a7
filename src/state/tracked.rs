//! Plain data that knows which of its blocks were written.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};
use std::slice::{self, SliceIndex};
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::{Checksum, InvalidState, State, copy, load_exact};

const BLOCK: usize = 256;

/// It starts on a cache line, so that it lies in four and not five.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Block([u8; BLOCK]);

/// Each block has one byte of marks, so that a write costs a single store. Bit `n` below `PAIRS` says that the block
/// was written since the last copy to or from pair `n`'s other half, and bit `UNHASHED` since the last checksum.
const WRITTEN: u8 = 0xff;
const PAIRS: usize = 7;
const UNHASHED: usize = 7;

/// The marks of 64 blocks, which are scanned together.
type Marks = [u8; 64];

/// A fixed number of plain items, whose snapshots and checksums cost what was written and not what is held.
///
/// It reads as a slice. Borrowing items mutably counts as writing the 256-byte blocks that they lie in, so borrow
/// only those that change. [`impl_state!`](crate::impl_state) puts it beside other fields.
///
/// ```
/// use tickback::state::Tracked;
///
/// let mut health = Tracked::from(vec![100u32; 50_000]);
/// health[7] -= 10;
/// health[100..110].fill(0);
/// assert_eq!(health.iter().filter(|&&points| points < 100).count(), 11);
/// ```
pub struct Tracked<T> {
    blocks: Box<[Block]>,
    len: usize,
    items: PhantomData<T>,
    marks: Box<[Marks]>,
    /// Each block's share of the checksum when it was last hashed, and the sum of the shares.
    shares: Box<[u64]>,
    sum: u64,
    pairs: [Pair; PAIRS],
    copies: u64,
}

/// Two containers that hold the same token differ only in blocks that one of them has marked for that pair.
#[derive(Clone, Copy, Default)]
struct Pair {
    /// 0 for none.
    token: u64,
    last_copy: u64,
}

impl<T: Pod> Tracked<T> {
    /// `len` items whose bytes are all zero.
    pub fn zeroed(len: usize) -> Tracked<T> {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 64, "items need a size, and an alignment up to 64") };
        let count = len.saturating_mul(size_of::<T>()).div_ceil(BLOCK);
        let mut marks = vec![[0; 64]; count.div_ceil(64)];
        marks.as_flattened_mut()[..count].fill(WRITTEN);
        let (blocks, marks, shares) = (bytemuck::zeroed_slice_box(count), marks.into(), vec![0; count].into());
        Tracked { blocks, len, items: PhantomData, marks, shares, sum: 0, pairs: Default::default(), copies: 0 }
    }

    /// An item or a range of them to write, or `None` if it is out of bounds.
    #[inline]
    pub fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
        let base = self.blocks.as_ptr().addr();
        Some(mark(&mut self.marks, base, items_mut(&mut self.blocks, self.len).get_mut(index)?))
    }

    /// All items to write. It marks them all at once, and the loop then runs as on a plain slice.
    pub fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self[..].iter_mut()
    }

    /// The place in each container's `pairs` of the pair that they form. A new pair differs in every block.
    fn pair_with(&mut self, other: &mut Self) -> (usize, usize) {
        static NEXT_TOKEN: AtomicU64 = AtomicU64::new(1);
        let known = self.pairs.iter().enumerate().filter(|(_, pair)| pair.token != 0).find_map(|(mine, pair)| {
            Some((pair.token, mine, other.pairs.iter().position(|theirs| theirs.token == pair.token)?))
        });
        let (token, mine, theirs) = known.unwrap_or_else(|| {
            let mine = self.stalest_pair();
            self.marks.as_flattened_mut()[..self.shares.len()].fill(WRITTEN);
            (NEXT_TOKEN.fetch_add(1, Ordering::Relaxed), mine, other.stalest_pair())
        });
        for (side, place) in [(self, mine), (other, theirs)] {
            side.copies += 1;
            side.pairs[place] = Pair { token, last_copy: side.copies };
        }
        (mine, theirs)
    }

    fn stalest_pair(&self) -> usize {
        (0..PAIRS).min_by_key(|&place| self.pairs[place].last_copy).unwrap_or(0)
    }
}

#[inline]
fn items<T: Pod>(blocks: &[Block], len: usize) -> &[T] {
    cast_slice(&cast_slice::<_, u8>(blocks)[..len * size_of::<T>()])
}

#[inline]
fn items_mut<T: Pod>(blocks: &mut [Block], len: usize) -> &mut [T] {
    cast_slice_mut(&mut cast_slice_mut::<_, u8>(blocks)[..len * size_of::<T>()])
}

/// Marks the blocks under `part`, which lies in the items that start at address `base`.
#[inline]
fn mark<'a, P: ?Sized>(marks: &mut [Marks], base: usize, part: &'a mut P) -> &'a mut P {
    let (marks, start, size) = (marks.as_flattened_mut(), (&raw const *part).addr() - base, size_of_val(part));
    if size > BLOCK {
        marks[start / BLOCK..=(start + size - 1) / BLOCK].fill(WRITTEN);
    } else if size > 0 {
        marks[start / BLOCK] = WRITTEN;
        // For a single item this is decided at compile time.
        if !(size.is_power_of_two() && start % size == 0) {
            marks[(start + size - 1) / BLOCK] = WRITTEN;
        }
    }
    part
}

/// The blocks among 64 that have mark `bit`, as a set of bits.
#[inline]
fn having(marks: &Marks, bit: usize) -> u64 {
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather = |eight| (u64::from_le_bytes(eight) >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080);
    marks.as_chunks::<8>().0.iter().fold(0, |set, &eight| set >> 8 | gather(eight) & 0xff << 56)
}

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        member
    })
}

fn hash_pair(first: u64, second: u64) -> Checksum {
    Checksum::of([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

impl<T: Pod + Debug> State for Tracked<T> {
    fn save(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(cast_slice(self));
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        load_exact(cast_slice_mut(&mut self[..]), bytes)
    }

    fn checksum(&mut self) -> Checksum {
        let bytes: &[u8] = items(&self.blocks, self.len * size_of::<T>());
        for (group, marks) in self.marks.iter_mut().enumerate() {
            for member in members(having(marks, UNHASHED)) {
                marks[member] &= !(1 << UNHASHED);
                let block = group * 64 + member;
                let hash = Checksum::of(&bytes[block * BLOCK..bytes.len().min((block + 1) * BLOCK)]);
                let share = hash_pair(hash.0, block as u64).0;
                self.sum = self.sum.wrapping_sub(self.shares[block]).wrapping_add(share);
                self.shares[block] = share;
            }
        }
        hash_pair(self.sum, bytes.len() as u64)
    }

    fn duplicate(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn copy_from(&mut self, source: &mut Self) {
        if self.len() != source.len() {
            *self = source.clone();
            return;
        }
        let (mine, theirs) = self.pair_with(source);
        let (to, from) = (&mut self.blocks, &source.blocks);
        // The start of the stretch of groups, just behind the scan, that are each mostly changed.
        let mut dense_from = None;
        for (group, (own, other)) in self.marks.iter_mut().zip(&mut source.marks).enumerate() {
            let (changed, start) = (having(own, mine) | having(other, theirs), group * 64);
            if changed != 0 {
                settle(own, 1 << mine, other, 1 << theirs);
            }
            if changed.count_ones() >= DENSE {
                dense_from.get_or_insert(start);
                continue;
            }
            if let Some(dense) = dense_from.take() {
                copy(&mut to[dense..start], &from[dense..start]);
            }
            members(changed).for_each(|member| to[start + member] = from[start + member]);
        }
        if let Some(dense) = dense_from {
            copy(&mut to[dense..], &from[dense..]);
        }
    }

    fn fields(&self) -> Option<&dyn Debug> {
        Some(self)
    }

    fn written_bytes(&self) -> Option<usize> {
        Some(self.marks.iter().map(|marks| having(marks, UNHASHED).count_ones() as usize * BLOCK).sum())
    }
}

/// From this many changed blocks in 64, one plain copy of them all is quicker than picking them out.
const DENSE: u32 = 32;

/// Updates the marks for a copy: the pair now agrees, and to everyone else a block that was copied over is written.
#[inline]
fn settle(to: &mut Marks, to_bit: u8, from: &mut Marks, from_bit: u8) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = if *to & to_bit | *from & from_bit != 0 { WRITTEN & !to_bit } else { *to };
        *from &= !from_bit;
    }
}

impl<T: Pod> From<Vec<T>> for Tracked<T> {
    fn from(items: Vec<T>) -> Tracked<T> {
        let mut tracked = Tracked::zeroed(items.len());
        tracked[..].copy_from_slice(&items);
        tracked
    }
}

/// A clone is in no pair, since a token may have only two holders.
impl<T: Pod> Clone for Tracked<T> {
    fn clone(&self) -> Self {
        let (blocks, marks, shares) = (self.blocks.clone(), self.marks.clone(), self.shares.clone());
        Tracked { blocks, marks, shares, pairs: Default::default(), ..*self }
    }
}

impl<T: Pod> Deref for Tracked<T> {
    type Target = [T];
    #[inline]
    fn deref(&self) -> &[T] {
        items(&self.blocks, self.len)
    }
}

impl<T: Pod, I: SliceIndex<[T]>> Index<I> for Tracked<T> {
    type Output = I::Output;
    #[inline]
    fn index(&self, index: I) -> &I::Output {
        &(**self)[index]
    }
}

impl<T: Pod, I: SliceIndex<[T]>> IndexMut<I> for Tracked<T> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        let base = self.blocks.as_ptr().addr();
        mark(&mut self.marks, base, &mut items_mut(&mut self.blocks, self.len)[index])
    }
}

impl<T: Pod + PartialEq> PartialEq for Tracked<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Pod + Eq> Eq for Tracked<T> {}

impl<T: Pod + Debug> Debug for Tracked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Changes an item behind the marks' back. It then shows whether its block is copied or hashed.
    fn plant(tracked: &mut Tracked<u8>, block: usize) {
        tracked.blocks[block].0[0] ^= 1;
    }

    fn differing_blocks(a: &Tracked<u8>, b: &Tracked<u8>) -> Vec<usize> {
        (0..a.len()).filter(|&at| a[at] != b[at]).map(|at| at / BLOCK).collect()
    }

    #[test]
    fn only_written_blocks_are_copied_even_after_side_copies() {
        let [mut a, mut b, mut side]: [Tracked<u8>; 3] = [200 * BLOCK; 3].map(Tracked::zeroed);
        b.copy_from(&mut a);
        for block in [3, 4, 5, 70, 150] {
            plant(&mut a, block);
        }
        a[4 * BLOCK + 9] = 1;
        b[70 * BLOCK + 9] = 1;
        (0..20).for_each(|_| side.copy_from(&mut a));
        assert_eq!(differing_blocks(&a, &side), [0usize; 0]);
        b.copy_from(&mut a);
        assert_eq!(differing_blocks(&a, &b), [3, 5, 150]);

        a[BLOCK * 10..BLOCK * 50].fill(2);
        b.copy_from(&mut a);
        assert_eq!(differing_blocks(&a, &b), [150], "a mostly written stretch is copied whole");
    }

    #[test]
    fn only_written_blocks_are_hashed() {
        let mut tracked = Tracked::<u8>::zeroed(200 * BLOCK);
        let before = tracked.checksum();
        plant(&mut tracked, 100);
        tracked[99 * BLOCK..100 * BLOCK].fill(0);
        tracked[101 * BLOCK] = 0;
        assert_eq!(tracked.checksum(), before);
        tracked[100 * BLOCK + 1] = 0;
        assert_ne!(tracked.checksum(), before);
    }
}
