//! A computer player.

use rapier2d::math::Vector;
use tickback::Seat;
use tickback::math::Rng;

use crate::pitch::{BALL, CORNER, PLAYER};
use crate::{Pad, World};

/// Gets behind the ball, and blasts it at the goal.
#[derive(Clone, Debug)]
pub struct Bot {
    seat: Seat,
    rng: Rng,
    held: Pad,
}

impl Bot {
    /// A bot for `seat`, whose choices follow from `seed`.
    pub fn new(seed: u64, seat: Seat) -> Bot {
        Bot { seat, rng: Rng::new(seed ^ u64::from(seat.0) << 32), held: Pad::default() }
    }

    /// Its input for the next frame. Like a person, it holds its keys for a few frames.
    pub fn play(&mut self, world: &World) -> Pad {
        if self.rng.below(5) == 0 {
            // A slip now and then keeps two bots from holding each other still.
            let slip = (self.rng.below(6) == 0).then(|| Pad(self.rng.below(16) as u8));
            self.held = slip.or(self.decide(world)).unwrap_or_default();
        }
        self.held
    }

    fn decide(&self, world: &World) -> Option<Pad> {
        let at = |handle| Some(world.space.bodies.get(handle)?.translation());
        let (me, ball) = (at(world.players.get(self.seat.index())?.body)?, at(world.ball)?);
        let goal = Vector::X * CORNER.x * if self.seat.0.is_multiple_of(2) { 1.0 } else { -1.0 };
        let (shot, to_ball) = ((goal - ball).normalize_or_zero(), ball - me);
        let lined_up = to_ball.normalize_or_zero().dot(shot);
        let target = match lined_up {
            0.8.. => ball,
            0.0.. => ball - shot * (BALL + PLAYER),
            // Around the ball, and not through it towards its own goal.
            _ => ball - shot * 2.0 - shot.perp() * 2.0 * to_ball.dot(shot.perp()).signum(),
        };
        let way = (target - me).normalize_or_zero();
        let keys = [
            (Pad::LEFT, way.x < -0.38),
            (Pad::RIGHT, way.x > 0.38),
            (Pad::DOWN, way.y < -0.38),
            (Pad::UP, way.y > 0.38),
            (Pad::BLAST, lined_up > 0.3 && to_ball.length() < 2.2),
        ];
        Some(Pad(keys.iter().filter(|(_, held)| *held).map(|(key, _)| key).sum()))
    }
}
