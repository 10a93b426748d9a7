//! A broad phase: finds what may be near, so that exact tests run on few pairs.

use bytemuck::{Pod, Zeroable};

use super::Full;
use crate::math::{Fx, Rect, Vec2};

/// One id in one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    id: u32,
    /// The cell's entry before this one, counted from 1.
    earlier: u32,
    /// The lowest cell of the id's box.
    corner: [u16; 2],
}

/// `SIDE` × `SIDE` square cells, with room for `N` entries. A box takes one entry for each cell that it touches.
///
/// Fill one once with what stands still, and a new one in each step with what moves.
///
/// ```
/// use tickback::kit::Grid;
/// use tickback::math::{Rect, Vec2};
///
/// let square = |x, y, half| Rect::around(Vec2::int(x, y), Vec2::int(half, half));
/// let mut grid = Grid::<16, 64>::new(square(0, 0, 500));
/// grid.insert(7, square(-300, 0, 20))?;
/// grid.insert(8, square(300, 0, 20))?;
/// assert_eq!(grid.near(square(290, 10, 5)).collect::<Vec<_>>(), [8]);
/// # Ok::<(), tickback::kit::Full>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Grid<const SIDE: usize, const N: usize> {
    /// Each cell's newest entry, counted from 1.
    cells: [[u32; SIDE]; SIDE],
    entries: [Entry; N],
    len: u32,
    origin: [i32; 2],
    /// A cell's side is 2 to this power.
    shift: u32,
}

// SAFETY: every field is plain data.
#[allow(unsafe_code)]
unsafe impl<const SIDE: usize, const N: usize> Zeroable for Grid<SIDE, N> {}
// SAFETY: every field is plain data with an alignment of 4, which leaves no padding whatever `SIDE` and `N` are.
#[allow(unsafe_code)]
unsafe impl<const SIDE: usize, const N: usize> Pod for Grid<SIDE, N> {}
const _: () = assert!(size_of::<Grid<3, 5>>() == 4 * 3 * 3 + 12 * 5 + 16);

impl<const SIDE: usize, const N: usize> Grid<SIDE, N> {
    /// An empty grid. Its cells' side is the least power of two that covers `area`. What lies outside is still
    /// found, since it counts as in the nearest cell.
    pub fn new(area: Rect) -> Self {
        let size = area.max - area.min;
        let side = (whole(size.x.max(size.y)).max(1) as u32).div_ceil(Self::LAST + 1).next_power_of_two();
        Grid { origin: [area.min.x, area.min.y].map(whole), shift: side.ilog2(), ..Self::zeroed() }
    }

    const LAST: u32 = {
        assert!(0 < SIDE && SIDE <= 1 << 16 && N < u32::MAX as usize, "a grid's side is 1 to 65,536 cells");
        SIDE as u32 - 1
    };

    /// Enters `id` in every cell that `bounds` touches, or in none if they do not all fit.
    pub fn insert(&mut self, id: u32, bounds: Rect) -> Result<(), Full> {
        let (corner, [right, top]) = self.span(bounds);
        let [left, bottom] = corner;
        let needed = (u64::from(right - left) + 1) * (u64::from(top - bottom) + 1);
        if u64::from(self.len) + needed > N as u64 {
            return Err(Full);
        }
        for row in &mut self.cells[bottom.into()..=top.into()] {
            for cell in &mut row[left.into()..=right.into()] {
                self.entries[self.len as usize] = Entry { id, earlier: *cell, corner };
                self.len += 1;
                *cell = self.len;
            }
        }
        Ok(())
    }

    /// Each id whose box shares a cell with `bounds`, once. That includes all whose boxes overlap or touch it. The
    /// order follows from the calls alone.
    #[inline]
    pub fn near(&self, bounds: Rect) -> impl Iterator<Item = u32> {
        let ([left, bottom], [right, top]) = self.span(bounds);
        let (mut x, mut y) = (left, bottom);
        let mut next = self.cells[usize::from(y)][usize::from(x)];
        std::iter::from_fn(move || {
            loop {
                while let Some(entry) = self.entries.get((next as usize).wrapping_sub(1)) {
                    // A list leads only to earlier entries, so stray bytes cannot make it a loop.
                    next = if entry.earlier < next { entry.earlier } else { 0 };
                    // Of the cells that two boxes share, only the lowest reports.
                    if [entry.corner[0].max(left), entry.corner[1].max(bottom)] == [x, y] {
                        return Some(entry.id);
                    }
                }
                (x, y) = match (x < right, y < top) {
                    (true, _) => (x + 1, y),
                    (false, true) => (left, y + 1),
                    (false, false) => return None,
                };
                next = self.cells[usize::from(y)][usize::from(x)];
            }
        })
    }

    /// The lowest and the highest cell of a box.
    #[inline]
    fn span(&self, bounds: Rect) -> ([u16; 2], [u16; 2]) {
        let (low, high) = (self.cell(bounds.min), self.cell(bounds.max));
        (low, [high[0].max(low[0]), high[1].max(low[1])])
    }

    #[inline]
    fn cell(&self, point: Vec2) -> [u16; 2] {
        let along = |at: Fx, origin: i32| {
            ((i64::from(whole(at)) - i64::from(origin)) >> (self.shift % 32)).max(0).min(Self::LAST.into()) as u16
        };
        [along(point.x, self.origin[0]), along(point.y, self.origin[1])]
    }
}

/// Rounds down, so that the cells around zero are no wider than the rest.
#[inline]
fn whole(value: Fx) -> i32 {
    (value.to_bits() >> 32) as i32
}
