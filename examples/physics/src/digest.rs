//! What peers compare: the part of a world that a player could see.

use std::fmt::{self, Debug};

use rapier2d::prelude::*;
use serde::Serialize;
use tickback::state::Checksum;

use crate::{Player, World};

#[derive(Debug, Serialize)]
struct Digest<'a> {
    score: [u32; 2],
    endless: bool,
    ball: RigidBodyHandle,
    players: &'a [Player],
    bodies: Vec<Motion>,
}

#[derive(Debug, Serialize)]
struct Motion {
    position: [f32; 2],
    /// A cosine and a sine.
    rotation: [f32; 2],
    velocity: [f32; 2],
    spin: f32,
    asleep: bool,
}

impl<'a> Digest<'a> {
    fn of(World { space, ball, players, score, endless }: &'a World) -> Digest<'a> {
        // Machines may differ in the sign of a zero. Adding zero makes it positive.
        let plain = |numbers: [f32; 2]| numbers.map(|number| number + 0.0);
        let bodies = space.bodies.iter().map(|(_, body)| Motion {
            position: plain(body.translation().into()),
            rotation: plain([body.rotation().re, body.rotation().im]),
            velocity: plain(body.linvel().into()),
            spin: body.angvel() + 0.0,
            asleep: body.is_sleeping(),
        });
        Digest { score: *score, endless: *endless, ball: *ball, players, bodies: bodies.collect() }
    }
}

impl World {
    /// A hash of the score, the players and every body's motion.
    pub fn digest(&self) -> Checksum {
        Checksum::of_value(&Digest::of(self))
    }
}

/// Shows what is hashed, so that a desync report names the body that differs.
impl Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Digest::of(self).fmt(f)
    }
}
