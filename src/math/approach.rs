//! When a moving point enters a circle.

use super::number::scaled;
use super::wide::Wide;
use super::{Fx, Vec2};

/// A path from the origin, and a circle. All are in steps of an `Fx`, and may be twice as large as one.
#[derive(Clone, Copy)]
pub(super) struct Approach {
    pub travel: [i128; 2],
    pub center: [i128; 2],
    pub radius: i128,
}

/// The way from one point to another, which never saturates.
pub(super) fn offset(from: Vec2, to: Vec2) -> [i128; 2] {
    [to.x.wide() - from.x.wide(), to.y.wide() - from.y.wide()]
}

fn dot(a: [i128; 2], b: [i128; 2]) -> Wide {
    Wide::from(a[0]) * b[0].into() + Wide::from(a[1]) * b[1].into()
}

impl Approach {
    /// A time just before the path enters, at which the point can stop and from which it can go back.
    pub fn hit(self) -> Option<Fx> {
        if self.starts_inside() {
            return Some(Fx::ZERO);
        } else if !self.enters() {
            return None;
        }
        // The estimate stands wherever it can, since recorded matches depend on its bits.
        let estimate = self.estimate();
        if estimate.is_some_and(|time| self.can_stop_at(time)) {
            return estimate;
        }
        // An estimate is seldom late by much, so the search goes back from it in growing strides.
        let (mut early, mut late, mut stride) = (0, estimate.unwrap_or(Fx::ONE).to_bits(), 1i64);
        while late - early > 1 {
            let time = (late - stride).max(early.midpoint(late));
            *(if self.can_stop_at(Fx::from_bits(time)) { &mut early } else { &mut late }) = time;
            stride = stride.saturating_mul(2);
        }
        Some(Fx::from_bits(early))
    }

    /// The time of entry, from the top 30 bits of the lengths.
    pub fn rough_hit(self) -> Option<Fx> {
        if self.starts_inside() { Some(Fx::ZERO) } else { self.estimate() }
    }

    fn starts_inside(self) -> bool {
        let [x, y, radius] = [self.center[0], self.center[1], self.radius].map(|it| it.unsigned_abs().pow(2));
        x.saturating_add(y) < radius
    }

    /// Whether a path that starts outside has a point inside.
    fn enters(self) -> bool {
        let Approach { travel, center, radius } = self;
        let apart =
            |axis: usize| center[axis] - radius >= travel[axis].max(0) || center[axis] + radius <= travel[axis].min(0);
        if apart(0) || apart(1) {
            return false;
        }
        let (length, ahead) = (dot(travel, travel), dot(travel, center));
        if (ahead - length).is_positive() {
            // It is still coming closer when it ends.
            return self.starting_at(travel).starts_inside();
        }
        let (aside, radius) = (dot([-travel[1], travel[0]], center), Wide::from(radius));
        ahead.is_positive() && (radius * radius * length - aside * aside).is_positive()
    }

    /// Whether the point, once moved and rounded as a game would, has neither entered the circle nor passed it.
    fn can_stop_at(self, time: Fx) -> bool {
        let stop = self.travel.map(|length| scaled(length, time));
        !Approach { travel: stop, ..self }.enters() && !dot(self.travel, self.starting_at(stop).center).is_negative()
    }

    fn starting_at(self, point: [i128; 2]) -> Approach {
        Approach { center: [self.center[0] - point[0], self.center[1] - point[1]], ..self }
    }

    fn estimate(self) -> Option<Fx> {
        let lengths = [self.travel[0], self.travel[1], self.center[0], self.center[1], self.radius];
        // At 30 bits, a product of four lengths fits in 128.
        let longest = lengths.iter().fold(0, |all, length| all | length.unsigned_abs());
        let excess = (128 - longest.leading_zeros()).saturating_sub(30);
        let [dx, dy, cx, cy, radius] = lengths.map(|length| (length.abs() >> excess) as i64 * length.signum() as i64);
        let (travel, ahead, aside) = (dx * dx + dy * dy, dx * cx + dy * cy, i128::from(dx * cy - dy * cx));
        let depth = i128::from(radius * radius) * i128::from(travel) - aside * aside;
        if ahead <= 0 || depth <= 0 {
            return None;
        }
        // The root is rounded up, so that a path which ends barely inside still hits.
        let entry = (ahead - ((depth - 1).isqrt() + 1) as i64).max(0);
        let cut_short = || i128::from(ahead - travel).pow(2) < depth;
        (ahead <= travel || cut_short()).then(|| Fx::fraction(entry as u64, travel as u64))
    }
}
