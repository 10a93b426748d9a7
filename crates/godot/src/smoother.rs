//! Smooth drawing between frames and over corrections.

use std::time::Duration;

use godot::prelude::*;
use tickback::Frame;
use tickback::kit::Smoother;

/// Follows its parent smoothly, between frames and over the jumps of a rollback. Put the parent's sprites beneath it.
///
/// It is only for drawing: its position differs between peers, so a tick must not read it or that of its children.
#[derive(GodotClass)]
#[class(init, base = Node2D)]
pub(crate) struct TickbackSmoother2D {
    /// The seconds in which half of a correction is made up.
    #[export(range = (0.0, 1.0, 0.005))]
    #[init(val = 0.04)]
    half_life: f64,
    /// A correction that is longer than this is shown at once.
    #[export]
    #[init(val = 200.0)]
    snap_distance: f32,
}

/// Follows its parent smoothly, between frames and over the jumps of a rollback. Put the parent's meshes beneath it.
///
/// It is only for drawing: its position differs between peers, so a tick must not read it or that of its children.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub(crate) struct TickbackSmoother3D {
    /// The seconds in which half of a correction is made up.
    #[export(range = (0.0, 1.0, 0.005))]
    #[init(val = 0.04)]
    half_life: f64,
    /// A correction that is longer than this is shown at once.
    #[export]
    #[init(val = 3.0)]
    snap_distance: f32,
}

/// Where a smoother's parent has been.
pub(crate) struct Trail {
    node: Gd<Node>,
    smoother: Smoother<3>,
    snap: f32,
    /// The position before the step of this frame.
    before: Option<(Frame, Vector3)>,
}

impl Trail {
    /// There is none unless the node is a smoother.
    pub fn new(node: &Gd<Node>) -> Option<Trail> {
        let flat =
            node.clone().try_cast::<TickbackSmoother2D>().map(|it| (it.bind().half_life, it.bind().snap_distance));
        let deep =
            || node.clone().try_cast::<TickbackSmoother3D>().map(|it| (it.bind().half_life, it.bind().snap_distance));
        let (half_life, snap) = flat.or_else(|_| deep()).ok()?;
        let smoother = Smoother::new(Duration::try_from_secs_f64(half_life).unwrap_or_default(), snap);
        Some(Trail { node: node.clone(), smoother, snap, before: None })
    }

    fn parent_position(&self) -> Option<Vector3> {
        let parent =
            (self.node.is_instance_valid() && self.node.is_inside_tree()).then(|| self.node.get_parent())??;
        match parent.try_cast::<Node2D>() {
            Ok(flat) => Some(Vector3::new(flat.get_global_position().x, flat.get_global_position().y, 0.0)),
            Err(parent) => Some(parent.try_cast::<Node3D>().ok()?.get_global_position()),
        }
    }

    pub fn mark(&mut self, frame: Frame) {
        self.before = self.parent_position().map(|position| (frame, position));
    }

    pub fn draw(&mut self, frame: Frame, blend: f32, elapsed: Duration) {
        let Some(now) = self.parent_position() else { return };
        let before = self.before.filter(|it| it.0 + 1 == frame && it.1.distance_to(now) <= self.snap);
        self.smoother.update(frame, before.map_or(now, |it| it.1).to_array(), now.to_array(), elapsed);
        let [x, y, z] = self.smoother.at(blend);
        match self.node.clone().try_cast::<Node2D>() {
            Ok(mut flat) => flat.set_global_position(Vector2::new(x, y)),
            Err(node) => node.cast::<Node3D>().set_global_position(Vector3::new(x, y, z)),
        }
    }
}
