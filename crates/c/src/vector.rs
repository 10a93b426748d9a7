//! `Vec2`, with the same bits as in Rust.

use bytemuck::{Pod, Zeroable, cast};
use tickback::math::{Angle, Vec2};

use crate::math::{TbFx, fx};

/// A point or a direction in the plane. Angles go from the x axis toward the y axis, in whole turns.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TbVec2 {
    pub x: TbFx,
    pub y: TbFx,
}

pub(crate) fn vec2(vector: TbVec2) -> Vec2 {
    cast(vector)
}

/// a + b.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_add(a: TbVec2, b: TbVec2) -> TbVec2 {
    cast(vec2(a) + vec2(b))
}

/// a - b.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_sub(a: TbVec2, b: TbVec2) -> TbVec2 {
    cast(vec2(a) - vec2(b))
}

/// a * factor.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_mul(a: TbVec2, factor: TbFx) -> TbVec2 {
    cast(vec2(a) * fx(factor))
}

/// a / divisor.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_div(a: TbVec2, divisor: TbFx) -> TbVec2 {
    cast(vec2(a) / fx(divisor))
}

/// The dot product. Each of its two products is rounded, but only their sum saturates.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_dot(a: TbVec2, b: TbVec2) -> TbFx {
    vec2(a).dot(vec2(b)).to_bits()
}

/// The cross product: positive if `b` lies at a larger angle, by less than half a turn.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_cross(a: TbVec2, b: TbVec2) -> TbFx {
    vec2(a).cross(vec2(b)).to_bits()
}

/// The length, rounded down.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_length(a: TbVec2) -> TbFx {
    vec2(a).length().to_bits()
}

/// The distance between two points, rounded down.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_distance(a: TbVec2, b: TbVec2) -> TbFx {
    vec2(a).distance(vec2(b)).to_bits()
}

/// The vector of length 1 that points the same way. The zero vector stays zero.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_normalized(a: TbVec2) -> TbVec2 {
    cast(vec2(a).normalized())
}

/// The vector of length 1 at this angle. `tb_fx_atan2` is the way back.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_from_angle(turns: TbFx) -> TbVec2 {
    cast(Vec2::from_angle(Angle::turns(fx(turns))))
}

/// The vector turned by an angle.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_rotated(a: TbVec2, turns: TbFx) -> TbVec2 {
    cast(vec2(a).rotated(Angle::turns(fx(turns))))
}

/// `a` at `amount` 0, and `b` at 1.
#[unsafe(no_mangle)]
pub extern "C" fn tb_vec2_lerp(a: TbVec2, b: TbVec2, amount: TbFx) -> TbVec2 {
    cast(vec2(a).lerp(vec2(b), fx(amount)))
}
