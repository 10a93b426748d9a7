//! The pitch, and what stands on it at first.

use rapier2d::prelude::*;
use tickback::math::Rng;

use crate::Space;

/// The corner of the pitch.
pub const CORNER: Vector = Vector::new(19.0, 10.0);
/// Half the width of a goal.
pub const GOAL: f32 = 3.5;
/// How far along each wall the corners are cut off, so that the ball cannot lodge in one.
pub const BEVEL: f32 = 3.0;
/// The ball, the players and the crates.
pub const BODIES: usize = 200;
/// The ball's radius.
pub const BALL: f32 = 0.7;
/// A player's radius.
pub const PLAYER: f32 = 0.8;

/// Half a wall's thickness, which is more than anything moves in a frame.
const WALL: f32 = 2.0;

/// Where a seat starts.
pub(crate) fn spot(seat: usize) -> Vector {
    let row = [0.0, 2.0, -2.0, 4.0, -4.0, 6.0, -6.0, 8.0][seat / 2 % 8];
    Vector::new(if seat.is_multiple_of(2) { -14.0 } else { 14.0 }, row)
}

/// A full pitch, with its ball and each seat's body.
pub(crate) fn build(seed: u64, seats: usize) -> (Space, RigidBodyHandle, Vec<RigidBodyHandle>) {
    let mut space = Space::default();
    add_walls(&mut space);
    let ball = space.add(
        RigidBodyBuilder::dynamic().linear_damping(0.5).angular_damping(1.0),
        ColliderBuilder::ball(BALL).restitution(0.8),
    );
    let players = Vec::from_iter((0..seats).map(|seat| {
        let body = RigidBodyBuilder::dynamic().translation(spot(seat)).linear_damping(3.0).lock_rotations();
        space.add(body, ColliderBuilder::ball(PLAYER).density(3.0))
    }));
    add_crates(&mut space, Rng::new(seed));
    (space, ball, players)
}

fn add_walls(space: &mut Space) {
    let mut wall = |shape: ColliderBuilder, at| space.colliders.insert(shape.translation(at).restitution(0.6));
    for side in [-1.0, 1.0] {
        wall(ColliderBuilder::cuboid(WALL, CORNER.y + 2.0 * WALL), Vector::X * side * (CORNER.x + WALL));
        wall(ColliderBuilder::cuboid(CORNER.x + 2.0 * WALL, WALL), Vector::Y * side * (CORNER.y + WALL));
        for end in [-1.0, 1.0] {
            let half = BEVEL * std::f32::consts::FRAC_1_SQRT_2;
            let diamond = ColliderBuilder::cuboid(half, half).rotation(std::f32::consts::FRAC_PI_4);
            wall(diamond, CORNER * Vector::new(side, end));
        }
    }
}

/// Two banks of them, one in each half.
fn add_crates(space: &mut Space, mut rng: Rng) {
    for index in 0..BODIES - space.bodies.len() {
        let (side, column, row) = ([-1.0, 1.0][index % 2], index / 2 / 20, index / 2 % 20);
        let at = Vector::new(side * (5.0 + column as f32 * 0.95), (row as f32 - 9.5) * 0.95);
        let [width, height] = [(); 2].map(|()| 0.22 + rng.below(20) as f32 / 100.0);
        let body = RigidBodyBuilder::dynamic().translation(at).linear_damping(1.5).angular_damping(1.5);
        space.add(body, ColliderBuilder::cuboid(width, height).density(0.4));
    }
}
