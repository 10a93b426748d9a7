//! From the map's coordinates to the view's.

use arena::{Contest, Phase};
use launcher::window::VIEW;
use macroquad::prelude::*;
use tickback::math;

use super::style::float;

/// A target that moves further than this at once is another player, or the same in a new life.
const LEAP: f32 = 120.0;

#[derive(Default)]
pub struct Camera {
    target: Vec2,
    /// What is left of the last leap.
    lag: Vec2,
    /// The view's units to one of the map's.
    pub zoom: f32,
}

impl Camera {
    pub fn follow(&mut self, contest: &Contest, target: Vec2, elapsed: f32) {
        let (target, zoom) = match contest.phase.state() {
            Phase::Lobby if contest.rules().drop.is_some() => (Vec2::ZERO, 0.115),
            Phase::Drop => (target, 0.36),
            _ => (target, 0.76),
        };
        let kept = if self.zoom == 0.0 { 0.0 } else { (-elapsed * 9.0).exp() };
        if self.target.distance(target) > LEAP {
            self.lag += self.target - target;
        }
        *self = Camera { target, lag: self.lag * kept, zoom: zoom + (self.zoom - zoom) * kept };
    }

    pub fn project(&self, point: Vec2) -> Vec2 {
        (point - self.target - self.lag) * vec2(self.zoom, -self.zoom) + VIEW / 2.0
    }

    /// Where a point is drawn, if that is in or just beside the view.
    pub fn sees(&self, point: Vec2) -> Option<Vec2> {
        Some(self.project(point)).filter(|at| (*at - VIEW / 2.0).abs().cmplt(VIEW / 2.0 + 60.0).all())
    }

    pub fn area(&self, rect: math::Rect) -> Rect {
        let (low, high) = (self.project(float(rect.min)), self.project(float(rect.max)));
        Rect::new(low.x, high.y, high.x - low.x, low.y - high.y)
    }
}
