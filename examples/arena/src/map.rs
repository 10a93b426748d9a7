//! The two maps. They never change, so they are not in the state.

use std::sync::LazyLock;

use tickback::kit::Grid;
use tickback::math::{Fx, Ray, Rect, Rng, Vec2, fx};

use crate::{Item, Mode, Player};

/// The middle and half the size of each wall in one half of the yard. The other half is this one turned around.
const YARD_WALLS: [[i32; 4]; 12] = [
    [-760, 0, 18, 110],
    [-880, 320, 100, 18],
    [-880, -320, 100, 18],
    [-560, 220, 55, 55],
    [-560, -220, 55, 55],
    [-600, 520, 18, 70],
    [-600, -520, 18, 70],
    [-330, 0, 36, 100],
    [-270, 410, 120, 18],
    [-270, -410, 120, 18],
    [0, 190, 100, 18],
    [0, 560, 40, 40],
];

const YARD_SPRINGS: [(i32, i32, Item); 9] = [
    (-540, 0, Item::Shotgun),
    (-900, 540, Item::Smg),
    (-900, -540, Item::Smg),
    (-270, 560, Item::Rifle),
    (-270, -560, Item::Rockets),
    (-400, 290, Item::Medkit),
    (-400, -290, Item::Armour),
    (0, 370, Item::Haste),
    (-200, 0, Item::Shield),
];

/// Walls, and where items come from.
#[derive(Debug)]
pub struct Map {
    /// The floor.
    pub bounds: Rect,
    /// Boxes that stop players and shots, the four around the floor included. A player fits between any two others.
    pub walls: Vec<Rect>,
    /// The places where an item comes back after it is taken.
    pub springs: Vec<(Vec2, Item)>,
    grid: Grid<32, 768>,
}

impl Map {
    /// Where each team's flag stands.
    pub const BASES: [Vec2; 2] = [Vec2::int(-900, 0), Vec2::int(900, 0)];

    /// The map that a mode is played on.
    pub fn of(mode: Mode) -> &'static Map {
        static YARD: LazyLock<Map> = LazyLock::new(Map::yard);
        static ISLAND: LazyLock<Map> = LazyLock::new(Map::island);
        if mode == Mode::Royale { &ISLAND } else { &YARD }
    }

    fn yard() -> Map {
        let both = |[x, y, w, h]: [i32; 4]| [1, -1].map(|by| Rect::around(Vec2::int(x * by, y * by), Vec2::int(w, h)));
        let springs = YARD_SPRINGS.iter().flat_map(|&(x, y, item)| [1, -1].map(|by| (Vec2::int(x * by, y * by), item)));
        let springs = springs.chain([(Vec2::ZERO, Item::Rage)]).collect();
        Map::new(Vec2::int(1040, 700), YARD_WALLS.into_iter().flat_map(both).collect(), springs)
    }

    /// One wall in each of 12 × 12 plots.
    fn island() -> Map {
        const SHAPES: [[i32; 2]; 5] = [[40, 40], [60, 60], [100, 18], [18, 100], [70, 36]];
        let mut rng = Rng::new(1);
        let wall = |plot: i32| {
            let half = SHAPES[rng.below(SHAPES.len() as u32) as usize];
            let mut place = |plot: i32, half: i32| {
                let play = 125 - half;
                plot * 330 - 1815 + rng.below(2 * play as u32) as i32 - play
            };
            Rect::around(Vec2::int(place(plot % 12, half[0]), place(plot / 12, half[1])), Vec2::int(half[0], half[1]))
        };
        Map::new(Vec2::int(2000, 2000), (0..144).map(wall).collect(), Vec::new())
    }

    fn new(half: Vec2, mut walls: Vec<Rect>, springs: Vec<(Vec2, Item)>) -> Map {
        let (bounds, edge) = (Rect::around(Vec2::ZERO, half), fx!(20));
        for by in [1, -1] {
            walls.push(Rect::around(Vec2::new((half.x + edge) * by, Fx::ZERO), Vec2::new(edge, half.y + edge * 2)));
            walls.push(Rect::around(Vec2::new(Fx::ZERO, (half.y + edge) * by), Vec2::new(half.x + edge * 2, edge)));
        }
        let mut grid = Grid::new(bounds);
        (0..).zip(&walls).for_each(|(id, wall)| grid.insert(id, *wall).expect("the grid has room for both maps"));
        Map { bounds, walls, springs, grid }
    }

    /// The walls that may touch `area`.
    pub fn walls_near(&self, area: Rect) -> impl Iterator<Item = Rect> {
        self.grid.near(area).map(|id| self.walls[id as usize])
    }

    /// When a ray first hits a wall.
    pub fn cast(&self, ray: Ray) -> Option<Fx> {
        self.walls_near(ray.bounds()).filter_map(|wall| ray.hit_rect(wall)).min()
    }

    /// Where a player gets to who tries to move by `travel`. One axis at a time, so that they slide along walls.
    pub fn slide(&self, mut at: Vec2, travel: Vec2) -> Vec2 {
        let reach = grown(Ray::new(at, at + travel).bounds(), Player::RADIUS);
        if !self.walls_near(reach).any(|wall| wall.overlaps(reach)) {
            return at + travel;
        }
        for leg in [Vec2::new(travel.x, Fx::ZERO), Vec2::new(Fx::ZERO, travel.y)] {
            let body = square(at, Player::RADIUS);
            at += leg * self.walls_near(reach).filter_map(|wall| body.sweep(leg, wall)).min().unwrap_or(Fx::ONE);
        }
        at
    }

    /// The nearest place on the floor, were there no walls on it.
    pub fn confine(&self, at: Vec2) -> Vec2 {
        let Rect { min, max } = grown(self.bounds, -Player::RADIUS);
        Vec2::new(at.x.clamp(min.x, max.x), at.y.clamp(min.y, max.y))
    }

    /// The nearest place where a player can stand.
    pub fn clear(&self, at: Vec2) -> Vec2 {
        let at = self.confine(at);
        let body = square(at, Player::RADIUS);
        let Some(wall) = self.walls_near(body).find(|wall| wall.overlaps(body)) else { return at };
        let Rect { min, max } = grown(wall, Player::RADIUS);
        let exits = [Vec2::new(min.x, at.y), Vec2::new(max.x, at.y), Vec2::new(at.x, min.y), Vec2::new(at.x, max.y)];
        exits.into_iter().min_by_key(|exit| (*exit - at).length_squared()).unwrap_or(at)
    }

    /// Any place in `area`, or just beside it, where a player can stand.
    pub fn anywhere(&self, area: Rect, rng: &mut Rng) -> Vec2 {
        self.clear(Vec2::new(rng.between(area.min.x, area.max.x), rng.between(area.min.y, area.max.y)))
    }
}

pub(crate) fn square(center: Vec2, half: Fx) -> Rect {
    Rect::around(center, Vec2::new(half, half))
}

pub(crate) fn grown(rect: Rect, by: Fx) -> Rect {
    Rect::new(rect.min - Vec2::new(by, by), rect.max + Vec2::new(by, by))
}
