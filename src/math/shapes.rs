//! Boxes and circles. Their tests are exact, and shapes that only touch do not overlap.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{Fx, Vec2};

/// A box with its sides along the axes. It is empty unless `min` is below `max` in both coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Rect {
    /// The corner with the lowest coordinates.
    pub min: Vec2,
    /// The corner with the highest coordinates.
    pub max: Vec2,
}

impl Rect {
    /// The box between two corners.
    pub const fn new(min: Vec2, max: Vec2) -> Rect {
        Rect { min, max }
    }

    /// The box that reaches `half` each way from `center`.
    pub fn around(center: Vec2, half: Vec2) -> Rect {
        Rect::new(center - half, center + half)
    }

    /// The middle.
    pub fn center(self) -> Vec2 {
        let middle = |a: Fx, b: Fx| Fx::from_bits(a.to_bits().midpoint(b.to_bits()));
        Vec2::new(middle(self.min.x, self.max.x), middle(self.min.y, self.max.y))
    }

    /// The box moved by `offset`.
    pub fn moved(self, offset: Vec2) -> Rect {
        Rect::new(self.min + offset, self.max + offset)
    }

    /// The box's image across the y axis, as for a character who faces left.
    pub fn mirrored(self) -> Rect {
        Rect::new(Vec2::new(-self.max.x, self.min.y), Vec2::new(-self.min.x, self.max.y))
    }

    /// Whether `point` is inside or on the edge.
    pub fn contains(self, point: Vec2) -> bool {
        (self.min.x..=self.max.x).contains(&point.x) && (self.min.y..=self.max.y).contains(&point.y)
    }

    /// The area that both boxes cover, if there is any.
    pub fn intersection(self, other: Rect) -> Option<Rect> {
        let min = Vec2::new(self.min.x.max(other.min.x), self.min.y.max(other.min.y));
        let max = Vec2::new(self.max.x.min(other.max.x), self.max.y.min(other.max.y));
        (min.x < max.x && min.y < max.y).then_some(Rect::new(min, max))
    }

    /// Whether the boxes share any area.
    pub fn overlaps(self, other: Rect) -> bool {
        self.intersection(other).is_some()
    }
}

/// A disc. It is empty unless its radius is positive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Circle {
    /// The middle.
    pub center: Vec2,
    /// The distance from the middle to the edge.
    pub radius: Fx,
}

impl Circle {
    /// The disc that reaches `radius` from `center`.
    pub const fn new(center: Vec2, radius: Fx) -> Circle {
        Circle { center, radius }
    }

    /// Whether `point` is inside or on the edge.
    pub fn contains(self, point: Vec2) -> bool {
        self.radius >= Fx::ZERO && self.center.wide_distance_squared(point) <= self.wide_radius().pow(2)
    }

    /// Whether the discs share any area.
    pub fn overlaps(self, other: Circle) -> bool {
        let reach = self.wide_radius() + other.wide_radius();
        self.radius.min(other.radius) > Fx::ZERO && self.center.wide_distance_squared(other.center) < reach.pow(2)
    }

    /// Whether the disc and the box share any area.
    pub fn overlaps_rect(self, rect: Rect) -> bool {
        let x = self.center.x.max(rect.min.x).min(rect.max.x);
        let y = self.center.y.max(rect.min.y).min(rect.max.y);
        rect.overlaps(rect) && self.center.wide_distance_squared(Vec2::new(x, y)) < self.wide_radius().pow(2)
    }

    fn wide_radius(self) -> u128 {
        self.radius.to_bits().max(0) as u128
    }
}
