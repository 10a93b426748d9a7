//! One player's input.

use bytemuck::{Pod, Zeroable};
use rapier2d::math::Vector;

/// The keys that a player holds. Bits with no name here do nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pad(pub u8);

#[allow(missing_docs)]
impl Pad {
    pub const LEFT: u8 = 1;
    pub const RIGHT: u8 = 1 << 1;
    pub const DOWN: u8 = 1 << 2;
    pub const UP: u8 = 1 << 3;
    pub const BLAST: u8 = 1 << 4;
}

impl Pad {
    pub(crate) fn holds(self, key: u8) -> bool {
        self.0 & key != 0
    }

    /// A unit vector, or zero.
    pub(crate) fn direction(self) -> Vector {
        let axis = |less, more| f32::from(self.holds(more)) - f32::from(self.holds(less));
        Vector::new(axis(Pad::LEFT, Pad::RIGHT), axis(Pad::DOWN, Pad::UP)).normalize_or_zero()
    }
}
