//! The state, and one frame of play.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};
use tickback::state::InvalidState;
use tickback::{Seat, Seats, Setup, limits};

use crate::pitch::{self, BALL, BODIES, CORNER, GOAL};
use crate::{Effect, Football, Pad, Space};

/// The speed that a held key adds in a frame.
const THRUST: f32 = 0.6;
/// The speed that a blast gives to what is nearest.
const BLAST_SPEED: f32 = 26.0;
/// The speed that the ball gains in a frame beside the goals' lane, where the pitch slopes so that it cannot be pinned.
const SLOPE: f32 = 0.3;

/// Everything that a step changes.
#[derive(Clone, Serialize, Deserialize)]
pub struct World {
    /// The bodies.
    pub space: Space,
    /// Which of them is the ball.
    pub ball: RigidBodyHandle,
    /// By seat.
    pub players: Vec<Player>,
    /// The goals of the even seats, and of the odd ones.
    pub score: [u32; 2],
    /// Whether play goes on at any score.
    pub endless: bool,
}

/// One seat's piece.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Player {
    /// Its body.
    pub body: RigidBodyHandle,
    /// The frames until it can blast again.
    pub recharge: u8,
}

impl Player {
    /// The frames between two blasts.
    pub const RECHARGE: u8 = 50;
    /// How far a blast reaches.
    pub const REACH: f32 = 4.0;
}

impl World {
    /// The goals that win.
    pub const GOALS: u32 = 3;

    /// The world at kick-off.
    pub fn new(setup: &Setup) -> World {
        World::fresh(setup.seed, setup.seats(), setup.settings == Football::ENDLESS)
    }

    fn fresh(seed: u64, seats: usize, endless: bool) -> World {
        let (space, ball, bodies) = pitch::build(seed, seats);
        let players = bodies.into_iter().map(|body| Player { body, recharge: 0 }).collect();
        World { space, ball, players, score: [0; 2], endless }
    }

    /// Plays one frame, with a pad for each seat.
    pub fn advance(&mut self, pads: &[Pad], emit: &mut dyn FnMut(Effect)) {
        // rapier trusts the indices in a world that it loaded, and they are private, so `validate` cannot check them.
        // All who hold such a world fail on the same frame, and set the pitch up again alike.
        if catch_unwind(AssertUnwindSafe(|| self.play(pads, emit))).is_err() {
            *self = World { score: self.score, ..World::fresh(0, self.players.len(), self.endless) };
        }
    }

    fn play(&mut self, pads: &[Pad], emit: &mut dyn FnMut(Effect)) {
        for ((seat, player), pad) in (0..).map(Seat).zip(&mut self.players).zip(pads) {
            push(&mut self.space.bodies[player.body], pad.direction() * THRUST);
            player.recharge = player.recharge.saturating_sub(1);
            if pad.holds(Pad::BLAST) && player.recharge == 0 {
                player.recharge = Player::RECHARGE;
                blast(&mut self.space.bodies, player.body);
                emit(Effect::Blast(seat));
            }
        }
        let ball = &mut self.space.bodies[self.ball];
        if ball.translation().y.abs() > GOAL {
            push(ball, Vector::NEG_Y * SLOPE.copysign(ball.translation().y));
        }
        self.space.step();
        let ball = self.space.bodies[self.ball].translation();
        if ball.x.abs() > CORNER.x - BALL - 0.5 && ball.y.abs() < GOAL {
            let team = usize::from(ball.x < 0.0);
            self.score[team] = self.score[team].saturating_add(1);
            self.kick_off();
            emit(Effect::Goal(team));
        }
    }

    /// The crates stay where they lie.
    fn kick_off(&mut self) {
        let players = self.players.iter().enumerate().map(|(seat, player)| (player.body, pitch::spot(seat)));
        for (handle, at) in players.chain([(self.ball, Vector::ZERO)]) {
            let body = &mut self.space.bodies[handle];
            body.set_translation(at, true);
            body.set_linvel(Vector::ZERO, true);
        }
    }

    /// The team that has won, if one has.
    pub fn winners(&self) -> Option<Seats> {
        let team = self.score.iter().position(|&goals| goals >= World::GOALS && !self.endless)?;
        Some(Seats::first(self.players.len()).iter().filter(|seat| seat.index() % 2 == team).collect())
    }

    /// Refuses a world that the bots, the view or the rules could not read.
    pub fn validate(&self) -> Result<(), InvalidState> {
        let Space { bodies, colliders, .. } = &self.space;
        let mut named = self.players.iter().map(|player| player.body).chain([self.ball]);
        let is_plain =
            |collider: &Collider| matches!(collider.shape().shape_type(), ShapeType::Ball | ShapeType::Cuboid);
        let is_sane = |body: &RigidBody| {
            let is_small = |vector: Vector| vector.length() < 1000.0;
            is_small(body.translation()) && is_small(body.linvel()) && body.additional_solver_iterations() == 0
        };
        let cause = match () {
            _ if self.players.len() > limits::SEATS => "it has too many players",
            _ if bodies.iter().count() != BODIES => "it has the wrong number of bodies",
            _ if !named.all(|handle| bodies.contains(handle)) => "the ball or a player has no body",
            _ if !bodies.iter().all(|(_, body)| is_sane(body)) => "a body is too far, too fast or too costly",
            _ if !colliders.iter().all(|(_, collider)| is_plain(collider)) => "a shape is neither a ball nor a box",
            _ => return Ok(()),
        };
        Err(InvalidState::new(cause))
    }
}

fn push(body: &mut RigidBody, speed: Vector) {
    if speed != Vector::ZERO {
        body.set_linvel(body.linvel() + speed, true);
    }
}

/// Uses only arithmetic and square roots, which give the same bits on every machine.
fn blast(bodies: &mut RigidBodySet, source: RigidBodyHandle) {
    let centre = bodies[source].translation();
    let reached = bodies.iter().filter(|(_, body)| body.translation().distance(centre) < Player::REACH);
    for handle in Vec::from_iter(reached.map(|(handle, _)| handle)) {
        let away = bodies[handle].translation() - centre;
        push(&mut bodies[handle], away.normalize_or_zero() * BLAST_SPEED * (1.0 - away.length() / Player::REACH));
    }
}
