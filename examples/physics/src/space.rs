//! rapier's part of the state.

use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};

/// All that rapier carries from one step to the next in a game with no joints or soft bodies. Its own `PhysicsWorld`
/// cannot be cloned.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Space {
    /// Everything that moves.
    pub bodies: RigidBodySet,
    /// Their shapes, and the walls.
    pub colliders: ColliderSet,
    // These look like caches, but they decide the order of the solver and its first guess.
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    narrow_phase: NarrowPhase,
}

impl Space {
    pub(crate) fn add(&mut self, body: RigidBodyBuilder, collider: ColliderBuilder) -> RigidBodyHandle {
        let handle = self.bodies.insert(body);
        self.colliders.insert_with_parent(collider, handle, &mut self.bodies);
        handle
    }

    /// Moves on by a sixtieth of a second. The pipeline is new each time, so it holds nothing from an undone frame.
    pub(crate) fn step(&mut self) {
        PhysicsPipeline::new().step(
            Vector::ZERO,
            &IntegrationParameters::default(),
            &mut self.islands,
            &mut self.broad_phase,
            &mut self.narrow_phase,
            &mut self.bodies,
            &mut self.colliders,
            &mut ImpulseJointSet::new(),
            &mut MultibodyJointSet::new(),
            &mut SoftBodySet::default(),
            &mut CCDSolver::new(),
            &(),
            &(),
        );
    }
}
