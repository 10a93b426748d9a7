//! When a moving point or shape first meets another, so that nothing is too fast to hit.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::approach::{Approach, offset};
use super::{Circle, Fx, Rect, Vec2};

/// The straight path of a point, which is at `from` at time 0 and at `to` at time 1.
///
/// A hit is the time at which the point enters a shape, and 0 if it starts inside. A path that only touches a shape,
/// runs along its edge or ends on it does not hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Ray {
    /// Where it starts.
    pub from: Vec2,
    /// Where it ends.
    pub to: Vec2,
}

impl Ray {
    /// The path between two points.
    pub const fn new(from: Vec2, to: Vec2) -> Ray {
        Ray { from, to }
    }

    /// Where the point is at `time`.
    pub fn at(self, time: Fx) -> Vec2 {
        self.from.lerp(self.to, time)
    }

    /// The least box that contains the path.
    #[inline]
    pub fn bounds(self) -> Rect {
        let Ray { from, to } = self;
        Rect::new(Vec2::new(from.x.min(to.x), from.y.min(to.y)), Vec2::new(from.x.max(to.x), from.y.max(to.y)))
    }

    /// When the path enters `rect`, rounded down. Whether it does is exact.
    #[inline]
    pub fn hit_rect(self, rect: Rect) -> Option<Fx> {
        let x = Passage::new(self.from.x, self.to.x, rect.min.x, rect.max.x)?;
        let y = Passage::new(self.from.y, self.to.y, rect.min.y, rect.max.y)?;
        (x.starts_before_end_of(y) && y.starts_before_end_of(x)).then(|| x.start().max(y.start()))
    }

    /// When the path enters `circle`. Whether it does is exact. The point [`at`](Ray::at) that time is not inside, and
    /// is as close to the edge as one part in 2²⁶ of the longest length involved.
    pub fn hit_circle(self, circle: Circle) -> Option<Fx> {
        self.approach(circle).hit()
    }

    /// A cheaper [`hit_circle`](Ray::hit_circle), for a shot that ends where it hits. It may be wrong by one part in
    /// 2²⁶ of the longest length either way, so the point may lie inside.
    pub fn hit_circle_roughly(self, circle: Circle) -> Option<Fx> {
        self.approach(circle).rough_hit()
    }

    fn approach(self, Circle { center, radius }: Circle) -> Approach {
        Approach { travel: offset(self.from, self.to), center: offset(self.from, center), radius: radius.wide().max(0) }
    }
}

impl Rect {
    /// When this box, moved by `travel` from time 0 to time 1, starts to overlap `other`. It is as exact as
    /// [`Ray::hit_rect`], so a box that is moved by `travel * time` overlaps nothing, and can slide along `other`.
    #[inline]
    pub fn sweep(self, travel: Vec2, other: Rect) -> Option<Fx> {
        let offsets = Rect::new(other.min - self.max, other.max - self.min);
        Ray::new(Vec2::ZERO, travel).hit_rect(offsets).filter(|_| self.overlaps(self) && other.overlaps(other))
    }
}

impl Circle {
    /// When this disc, moved by `travel` from time 0 to time 1, starts to overlap `other`. If both move, pass this
    /// one's travel less the other's. It is as exact as [`Ray::hit_circle`], so a disc that is moved by
    /// `travel * time` does not overlap `other`, and can leave.
    pub fn sweep(self, travel: Vec2, other: Circle) -> Option<Fx> {
        if self.radius.min(other.radius) <= Fx::ZERO {
            return None;
        }
        let radius = self.radius.wide() + other.radius.wide();
        Approach { travel: offset(Vec2::ZERO, travel), center: offset(self.center, other.center), radius }.hit()
    }
}

/// The time that a path spends between two bounds on one axis: from `enter / length` to `leave / length`.
#[derive(Clone, Copy)]
struct Passage {
    enter: u64,
    leave: u64,
    length: u64,
}

impl Passage {
    #[inline]
    fn new(from: Fx, to: Fx, low: Fx, high: Fx) -> Option<Passage> {
        let (first, last) = (from.min(to), from.max(to));
        if last <= low || high <= first || high <= low {
            return None;
        }
        let run = |until: Fx| from.to_bits().abs_diff(until.max(first).min(last).to_bits());
        Some(match run(to) {
            0 => Passage { enter: 0, leave: 1, length: 1 },
            length => Passage { enter: run(low).min(run(high)), leave: run(low).max(run(high)), length },
        })
    }

    #[inline]
    fn starts_before_end_of(self, other: Passage) -> bool {
        u128::from(self.enter) * u128::from(other.length) < u128::from(other.leave) * u128::from(self.length)
    }

    fn start(self) -> Fx {
        Fx::fraction(self.enter, self.length)
    }
}
