//! Points and directions in the plane.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::number::{assign, scaled};
use super::{Angle, Fx};

/// A point or a direction in the plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Vec2 {
    /// The first coordinate. Angles are measured from its axis.
    pub x: Fx,
    /// The second coordinate.
    pub y: Fx,
}

impl Vec2 {
    /// The origin.
    pub const ZERO: Vec2 = Vec2::int(0, 0);

    /// A vector from its coordinates.
    pub const fn new(x: Fx, y: Fx) -> Vec2 {
        Vec2 { x, y }
    }

    /// A vector from whole numbers.
    pub const fn int(x: i32, y: i32) -> Vec2 {
        Vec2::new(Fx::int(x), Fx::int(y))
    }

    /// The vector of length 1 that points this way.
    pub fn from_angle(angle: Angle) -> Vec2 {
        Vec2::new(angle.cos(), angle.sin())
    }

    /// The way this vector points. That of the zero vector is 0.
    pub fn angle(self) -> Angle {
        Angle::atan2(self.y, self.x)
    }

    /// The dot product. Each of its two products is rounded, but only their sum saturates.
    pub fn dot(self, other: Vec2) -> Fx {
        Fx::saturated(scaled(self.x.wide(), other.x) + scaled(self.y.wide(), other.y))
    }

    /// The cross product: positive if `other` lies at a larger angle, by less than half a turn.
    pub fn cross(self, other: Vec2) -> Fx {
        Fx::saturated(scaled(self.x.wide(), other.y) - scaled(self.y.wide(), other.x))
    }

    /// The squared length. It saturates for lengths above 46,340, which [`length`](Vec2::length) does not.
    pub fn length_squared(self) -> Fx {
        self.dot(self)
    }

    /// The length, rounded down.
    pub fn length(self) -> Fx {
        Fx::from_bits(i64::try_from(self.wide_distance_squared(Vec2::ZERO).isqrt()).unwrap_or(i64::MAX))
    }

    /// The distance to `other`, rounded down.
    pub fn distance(self, other: Vec2) -> Fx {
        (other - self).length()
    }

    /// The vector of length 1 that points the same way. The zero vector stays zero.
    pub fn normalized(self) -> Vec2 {
        // At a fixed scale the length neither saturates nor loses a tiny vector's direction to rounding.
        let (x, y) = (self.x.to_bits(), self.y.to_bits());
        let spare = (x.unsigned_abs() | y.unsigned_abs()).leading_zeros();
        let scale = |bits: i64| Fx::from_bits(((i128::from(bits) << spare) / 4) as i64);
        let scaled = Vec2::new(scale(x), scale(y));
        scaled / scaled.length()
    }

    /// This vector turned by `angle`.
    pub fn rotated(self, angle: Angle) -> Vec2 {
        let (sin, cos) = (angle.sin(), angle.cos());
        Vec2::new(self.x * cos - self.y * sin, self.x * sin + self.y * cos)
    }

    /// This point at `amount` 0, and `other` at 1.
    pub fn lerp(self, other: Vec2, amount: Fx) -> Vec2 {
        Vec2::new(self.x.lerp(other.x, amount), self.y.lerp(other.y, amount))
    }

    /// The nearest floats, for drawing.
    pub fn to_f32(self) -> [f32; 2] {
        [self.x.to_f32(), self.y.to_f32()]
    }

    /// The squared distance times 2⁶⁴, exact wherever it is below the square of any sum of two `Fx`.
    pub(super) fn wide_distance_squared(self, other: Vec2) -> u128 {
        let squared = |a: Fx, b: Fx| u128::from(a.to_bits().abs_diff(b.to_bits())).pow(2);
        squared(self.x, other.x).saturating_add(squared(self.y, other.y))
    }
}

impl Neg for Vec2 {
    type Output = Vec2;
    #[inline]
    fn neg(self) -> Vec2 {
        Vec2::new(-self.x, -self.y)
    }
}

impl Add for Vec2 {
    type Output = Vec2;
    #[inline]
    fn add(self, other: Vec2) -> Vec2 {
        Vec2::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Vec2;
    #[inline]
    fn sub(self, other: Vec2) -> Vec2 {
        Vec2::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<Fx> for Vec2 {
    type Output = Vec2;
    #[inline]
    fn mul(self, factor: Fx) -> Vec2 {
        Vec2::new(self.x * factor, self.y * factor)
    }
}

impl Div<Fx> for Vec2 {
    type Output = Vec2;
    #[inline]
    fn div(self, divisor: Fx) -> Vec2 {
        Vec2::new(self.x / divisor, self.y / divisor)
    }
}

assign!(Vec2: AddAssign add_assign + Vec2, SubAssign sub_assign - Vec2);
assign!(Vec2: MulAssign mul_assign * Fx, DivAssign div_assign / Fx);
