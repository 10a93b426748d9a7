//! Finds the way around walls. They are boxes with gaps between them, so only the first in the way matters.

use tickback::math::{Fx, Ray, Rect, Vec2, fx};

use crate::map::grown;
use crate::{Map, Player};

const LOOK_AHEAD: Fx = fx!(220);
/// Less than a body, so that one who leans on a wall is not inside it.
const CLEARANCE: Fx = fx!(16);
/// How wide a corner is rounded.
const BERTH: Fx = fx!(12);

/// The point to walk straight at, on the way to `goal`.
pub(super) fn waypoint(map: &Map, from: Vec2, goal: Vec2) -> Vec2 {
    let ahead = Ray::new(from, from + (goal - from).normalized() * from.distance(goal).min(LOOK_AHEAD));
    let walls = map.walls_near(grown(ahead.bounds(), CLEARANCE));
    let hits = walls.filter_map(|wall| Some((ahead.hit_rect(grown(wall, CLEARANCE))?, wall)));
    let Some((_, wall)) = hits.min_by_key(|(time, _)| *time) else { return goal };
    let Rect { min, max } = grown(wall, Player::RADIUS + BERTH);
    let corners = [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)];
    let open = |from, to| Ray::new(from, to).hit_rect(grown(wall, CLEARANCE)).is_none();
    let way_on = |at: usize| {
        let by = |next: Vec2| open(next, goal).then(|| corners[at].distance(next) + next.distance(goal));
        [0, 1, 3].into_iter().filter_map(|turn| by(corners[(at + turn) % 4])).min()
    };
    let useful = |at: &usize| open(from, corners[*at]) && from.distance(corners[*at]) > BERTH;
    let ways = (0..4).filter(useful).filter_map(|at| Some((from.distance(corners[at]) + way_on(at)?, at)));
    ways.min().map_or(goal, |(_, at)| corners[at])
}
