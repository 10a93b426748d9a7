//! A deathmatch of sixteen that is kept full of entities.

use arena::{Arena, Effect, Item, Pad, Phase, Settings, Shot, Weapon, World};
use tickback::input::History;
use tickback::math::{Angle, Fx, Rng, Vec2};
use tickback::state::State;
use tickback::{Frame, Game, Seat, Seats, Setup, Tick};

/// Every player circles, turns and fires, so that no input is ever the one before.
pub fn pad(seat: Seat, frame: Frame) -> Pad {
    let stick = |degrees: u64| {
        let way = Vec2::from_angle(Angle::degrees((frame.0 * degrees + u64::from(seat.0) * 50) as i32));
        [way.x, way.y].map(|axis| (axis * i32::from(Pad::FULL)).to_int() as i8)
    };
    Pad { buttons: Pad::FIRE, stick: stick(3), aim: stick(7), ..Pad::default() }
}

/// Has room for `N` entities, and at least `live` after every step.
#[derive(Clone, Copy)]
pub struct Crowded<const N: usize> {
    pub live: usize,
}

impl<const N: usize> Crowded<N> {
    /// A fight that has just begun. A quarter of the entities are items.
    pub fn world(self) -> World<N> {
        let (mut world, mut rng) = (World::new(Settings::default(), 1), Rng::new(1));
        while world.contest.phase.state() != Phase::Play {
            world.advance(&[], Seats::first(16), &mut drop);
        }
        let map = world.contest.map();
        for _ in 0..self.live / 4 {
            world.things.lay(Item::loot(&mut rng), map.anywhere(map.bounds, &mut rng), None).unwrap();
        }
        self.refill(&mut world);
        world
    }

    /// Replaces what has gone with shots. They hit and spark like any others, but kill nobody, so all sixteen play on.
    pub fn refill(self, world: &mut World<N>) {
        let (map, mut rng) = (world.contest.map(), Rng::new(world.contest.age.into()));
        let shot = Shot { owner: Seat(rng.below(16) as u8), weapon: Weapon::Pistol.into(), damage: 0, age: 0 };
        for _ in world.things.entities.len()..self.live {
            let [x, y] = [(); 2].map(|()| rng.between(-Fx::ONE, Fx::ONE) * Weapon::Pistol.data().speed);
            let shot = Shot { age: rng.below(8) as u8, ..shot };
            world.things.launch(shot, map.anywhere(map.bounds, &mut rng), Vec2::new(x, y)).unwrap();
        }
    }
}

impl<const N: usize> Game for Crowded<N>
where
    World<N>: State,
{
    type State = World<N>;
    type Input = Pad;
    type Effect = Effect;

    fn id(&self) -> &str {
        "crowd"
    }

    fn start(&self, _: &Setup) -> World<N> {
        self.world()
    }

    fn step(&self, world: &mut World<N>, tick: &mut Tick<'_, Self>) {
        world.step(tick);
        self.refill(world);
    }

    fn predict(&self, seat: Seat, history: &History<'_, Pad>) -> Pad {
        Arena.predict(seat, history)
    }
}
