//! The safe zone. It follows from the round's clock and the point that it closes in on.

use tickback::Seat;
use tickback::math::{Circle, Fx, Vec2};

use crate::{Contest, Effect, SECOND, ZoneRules};

impl ZoneRules {
    /// The stage that the zone is in or is shrinking to.
    fn stage(&self, elapsed: u32) -> usize {
        ((elapsed / self.period) as usize).min(self.stages.len() - 1)
    }

    /// The middle moves toward `eye` in step with the radius, so each circle lies within those before it.
    fn circle(&self, radius: Fx, eye: Vec2) -> Circle {
        let [first, last] = [0, self.stages.len() - 1].map(|stage| self.radius(stage));
        Circle::new(eye * ((first - radius) / (first - last)), radius)
    }

    fn radius(&self, stage: usize) -> Fx {
        Fx::int(self.stages[stage].0)
    }
}

impl Contest {
    /// Where it is safe, if the mode has a zone.
    pub fn zone(&self) -> Option<Circle> {
        let zone = self.rules().zone?;
        let stage = zone.stage(self.elapsed);
        let closed = (self.elapsed - stage as u32 * zone.period).min(zone.closing);
        let progress = Fx::int(closed as i32) / zone.closing as i32;
        Some(zone.circle(zone.radius(stage.saturating_sub(1)).lerp(zone.radius(stage), progress), self.eye))
    }

    /// Where it will be safe next, and the frames until the zone sets off there, which are 0 while it moves.
    pub fn next_zone(&self) -> Option<(Circle, u32)> {
        let zone = self.rules().zone?;
        let stage = zone.stage(self.elapsed);
        let since = self.elapsed - stage as u32 * zone.period;
        let (next, wait) = match stage > 0 && since < zone.closing {
            true => (stage, 0),
            false => (stage + 1, zone.period.saturating_sub(since)),
        };
        (next < zone.stages.len()).then(|| (zone.circle(zone.radius(next), self.eye), wait))
    }

    /// Hurts those outside once a second, whatever protects them.
    pub(crate) fn burn(&mut self, rules: ZoneRules, emit: &mut impl FnMut(Effect)) {
        let Some(zone) = self.elapsed.is_multiple_of(SECOND.into()).then(|| self.zone()).flatten() else { return };
        let (_, damage) = rules.stages[rules.stage(self.elapsed)];
        for (seat, player) in (0..).map(Seat).zip(&mut self.players) {
            if player.is_alive() && player.health > 0 && !zone.contains(player.position) {
                (player.health, player.attacker) = (player.health.saturating_sub(damage), seat);
                emit(Effect::Hurt(seat, seat));
            }
        }
    }
}
