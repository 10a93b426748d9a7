//! The fixed-point number.

use std::fmt;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use std::str::FromStr;

use bytemuck::{Pod, Zeroable};
use fixed::types::{I32F32, U32F32};
use serde::{Deserialize, Serialize};

use crate::text::quote;

/// The [`Fx`](crate::math::Fx) nearest to a decimal literal, found at compile time without a float: `fx!(-0.35)`.
///
/// ```compile_fail
/// let too_large = tickback::math::fx!(3000000000.0);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __fx {
    ($number:literal) => {
        const { $crate::math::Fx::literal(stringify!($number)) }
    };
}

/// A number between ±2³¹, in steps of 2⁻³².
///
/// Overflow and division by zero saturate, `0 / 0` is 0, and products and quotients round toward zero. So left
/// mirrors right: `(-a) * b == -(a * b)`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Fx(i64);

impl Fx {
    /// 0.
    pub const ZERO: Fx = Fx(0);
    /// 1.
    pub const ONE: Fx = Fx(1 << 32);
    /// The smallest step, 2⁻³².
    pub const EPSILON: Fx = Fx(1);
    /// The largest value, one step below 2³¹.
    pub const MAX: Fx = Fx(i64::MAX);
    /// `-MAX`.
    pub const MIN: Fx = Fx(-i64::MAX);

    /// A whole number.
    pub const fn int(value: i32) -> Fx {
        Fx::from_bits((value as i64) << 32)
    }

    /// What `fx!` calls.
    #[doc(hidden)]
    pub const fn literal(text: &str) -> Fx {
        Fx::from_bits(I32F32::lit(text).to_bits())
    }

    /// The value `bits × 2⁻³²`.
    pub const fn from_bits(bits: i64) -> Fx {
        // The lowest integer has no mirror image.
        if bits == i64::MIN { Fx::MIN } else { Fx(bits) }
    }

    /// The value times 2³².
    pub const fn to_bits(self) -> i64 {
        self.0
    }

    /// The whole part, rounded toward zero.
    pub const fn to_int(self) -> i32 {
        (self.0 / Fx::ONE.0) as i32
    }

    /// The value nearest to a float, for loading assets. Halves go to an even number of steps. It is `None` for NaN
    /// and out of range.
    ///
    /// The same float gives the same value everywhere, but one that was computed may differ between machines.
    ///
    /// ```
    /// use tickback::math::{Fx, fx};
    ///
    /// assert_eq!(Fx::from_f64(0.1), Some(fx!(0.1)));
    /// assert_eq!(Fx::from_f64(1e10), None);
    /// ```
    pub fn from_f64(value: f64) -> Option<Fx> {
        I32F32::checked_from_num(value).map(|it| Fx::from_bits(it.to_bits()))
    }

    /// The nearest float, for drawing.
    pub fn to_f32(self) -> f32 {
        I32F32::from_bits(self.0).to_num()
    }

    /// The largest whole number that is not above this one, or `MIN` if that is out of range.
    pub const fn floor(self) -> Fx {
        Fx::int((self.0 >> 32) as i32)
    }

    /// The nearest whole number. Halves go away from zero.
    pub const fn round(self) -> Fx {
        Fx::signed(self.0 < 0, self.magnitude().saturating_round())
    }

    /// The distance from zero.
    pub const fn abs(self) -> Fx {
        Fx(self.0.saturating_abs())
    }

    /// -1, 0 or 1.
    pub const fn signum(self) -> Fx {
        Fx::int(self.0.signum() as i32)
    }

    /// The square root, rounded down. That of a negative number is 0.
    pub const fn sqrt(self) -> Fx {
        if self.0 <= 0 { Fx::ZERO } else { Fx::signed(false, self.magnitude().sqrt()) }
    }

    /// Moves toward `target` by at most `step`, and never past it.
    pub fn toward(self, target: Fx, step: Fx) -> Fx {
        if self < target { (self + step.abs()).min(target) } else { (self - step.abs()).max(target) }
    }

    /// This value at `amount` 0, and `other` at 1.
    pub fn lerp(self, other: Fx, amount: Fx) -> Fx {
        Fx::saturated(self.wide() + scaled(other.wide() - self.wide(), amount))
    }

    /// The steps, with room for sums that an `Fx` cannot hold.
    #[inline]
    pub(super) fn wide(self) -> i128 {
        self.0.into()
    }

    /// The value nearest to this many steps.
    #[inline]
    pub(super) fn saturated(steps: i128) -> Fx {
        Fx(steps.clamp(Fx::MIN.wide(), Fx::MAX.wide()) as i64)
    }

    /// `part / whole` rounded down, where the part is the smaller.
    pub(super) fn fraction(part: u64, whole: u64) -> Fx {
        Fx::from_bits(((u128::from(part) << 32) / u128::from(whole)) as i64)
    }

    /// `fixed` rounds down, which treats left and right differently, so all rounding is done without the sign.
    const fn magnitude(self) -> U32F32 {
        U32F32::from_bits(self.0.unsigned_abs())
    }

    const fn signed(negative: bool, magnitude: U32F32) -> Fx {
        let bits = if magnitude.to_bits() > i64::MAX as u64 { i64::MAX } else { magnitude.to_bits() as i64 };
        Fx(if negative { -bits } else { bits })
    }
}

/// `steps × factor`, rounded as `*` rounds but not saturated. `steps` may be the difference of two `Fx`.
#[inline]
pub(super) fn scaled(steps: i128, factor: Fx) -> i128 {
    steps * factor.wide() / Fx::ONE.wide()
}

/// The value nearest to a decimal such as `-0.35` or `1e-3`, which is the one that [`fx!`](crate::math::fx) gives.
/// Halves go to an even number of steps, and space around the text is ignored.
impl FromStr for Fx {
    type Err = InvalidNumber;

    fn from_str(text: &str) -> Result<Fx, InvalidNumber> {
        match I32F32::overflowing_from_str(text.trim()) {
            Ok((value, false)) => Ok(Fx::from_bits(value.to_bits())),
            Ok(_) => Err(InvalidNumber(format!("{} is not between -2147483648 and 2147483648", quote(text)))),
            Err(_) => Err(InvalidNumber(format!("{} is not a decimal number such as -0.35", quote(text)))),
        }
    }
}

/// Why a text is not an [`Fx`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidNumber(String);

impl From<i32> for Fx {
    fn from(value: i32) -> Fx {
        Fx::int(value)
    }
}

impl Neg for Fx {
    type Output = Fx;
    #[inline]
    fn neg(self) -> Fx {
        Fx(self.0.saturating_neg())
    }
}

impl Add for Fx {
    type Output = Fx;
    #[inline]
    fn add(self, other: Fx) -> Fx {
        Fx::from_bits(self.0.saturating_add(other.0))
    }
}

impl Sub for Fx {
    type Output = Fx;
    #[inline]
    fn sub(self, other: Fx) -> Fx {
        Fx::from_bits(self.0.saturating_sub(other.0))
    }
}

impl Mul for Fx {
    type Output = Fx;
    #[inline]
    fn mul(self, other: Fx) -> Fx {
        Fx::signed((self.0 < 0) != (other.0 < 0), self.magnitude().saturating_mul(other.magnitude()))
    }
}

impl Div for Fx {
    type Output = Fx;
    #[inline]
    fn div(self, other: Fx) -> Fx {
        if self == Fx::ZERO {
            return Fx::ZERO;
        }
        let quotient = self.magnitude().checked_div(other.magnitude()).unwrap_or(U32F32::MAX);
        Fx::signed((self.0 < 0) != (other.0 < 0), quotient)
    }
}

impl Mul<i32> for Fx {
    type Output = Fx;
    #[inline]
    fn mul(self, other: i32) -> Fx {
        Fx::from_bits(self.0.saturating_mul(other.into()))
    }
}

impl Div<i32> for Fx {
    type Output = Fx;
    #[inline]
    fn div(self, other: i32) -> Fx {
        if other == 0 { self / Fx::ZERO } else { Fx::from_bits(self.0.saturating_div(other.into())) }
    }
}

macro_rules! assign {
    ($left:ty: $($trait:ident $method:ident $op:tt $right:ty),*) => {$(
        impl $trait<$right> for $left {
            #[inline]
            fn $method(&mut self, other: $right) {
                *self = *self $op other;
            }
        }
    )*};
}
pub(super) use assign;
assign!(Fx: AddAssign add_assign + Fx, SubAssign sub_assign - Fx, MulAssign mul_assign * Fx, DivAssign div_assign / Fx);
assign!(Fx: MulAssign mul_assign * i32, DivAssign div_assign / i32);

/// The shortest decimal that tells the value from its neighbours, such as `3.25`.
impl fmt::Display for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&I32F32::from_bits(self.0), f)
    }
}

impl fmt::Debug for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
