//! A computer player. It stands outside the simulation and works a pad like anyone else.

mod route;

use bytemuck::{Contiguous, Zeroable};
use tickback::Seat;
use tickback::kit::{Fsm, Machine};
use tickback::math::{Fx, Ray, Rng, Vec2, fx};

use crate::map::square;
use crate::{Contest, Life, Map, Pad, Phase, Player, SECOND, Weapon, Whereabouts, World};

/// How far it sees each way, which is about what a player's screen shows.
const SIGHT: Vec2 = Vec2::int(520, 320);
/// How far it goes out of its way for an item.
const GREED: Fx = fx!(300);
/// The frames from seeing an enemy to firing.
const REACTION: u16 = 14;
/// How far its aim may be off, for each unit of distance.
const WOBBLE: Fx = fx!(0.13);

/// What a bot is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
pub enum Intent {
    /// It roams, and picks up what it can use.
    Patrol,
    /// It runs to where it last saw an enemy that is out of sight or range.
    Chase,
    /// It circles an enemy and shoots.
    Attack,
}

/// The same seed and sights give the same play.
#[derive(Clone, Debug)]
pub struct Bot {
    seat: Seat,
    rng: Rng,
    intent: Fsm<Intent>,
    /// Where it patrols to, or where it last saw its enemy.
    goal: Vec2,
    enemy: Option<Seat>,
    /// Which way it circles, and how its aim is off. Both change now and then.
    sidestep: Fx,
    error: Fx,
    buttons: u16,
}

impl Machine for Bot {
    type State = Intent;

    fn fsm(&mut self) -> &mut Fsm<Intent> {
        &mut self.intent
    }
}

impl Bot {
    /// A bot for one seat. Each seat plays differently from the same seed.
    pub fn new(seed: u64, seat: Seat) -> Bot {
        let rng = Rng::new(Rng::new(seed ^ u64::from(seat.0) << 56).next_u64());
        let (intent, goal, error, buttons) = Zeroable::zeroed();
        Bot { seat, rng, intent, goal, enemy: None, sidestep: Fx::ONE, error, buttons }
    }

    /// What it is doing.
    pub fn intent(&self) -> Intent {
        self.intent.state()
    }

    /// The input for the next frame.
    pub fn play<const N: usize>(&mut self, world: &World<N>) -> Pad {
        let (contest, me) = (&world.contest, world.contest.player(self.seat));
        let mut pad = Pad::default();
        match me.life.state() {
            _ if !contest.pausers.is_empty() => {}
            Life::Alive if contest.phase.state() == Phase::Play => pad = self.fight(world),
            Life::Dropping => {
                let loot = self.loot(world, Fx::MAX).unwrap_or(me.position);
                pad.stick = stick((loot - me.position) / fx!(100), Pad::FULL);
            }
            _ => self.go_for(Intent::Patrol, 0),
        }
        // All but the trigger work on a press, so they must come up in between.
        pad.buttons &= !self.buttons | Pad::FIRE;
        self.buttons = pad.buttons;
        pad
    }

    fn fight<const N: usize>(&mut self, world: &World<N>) -> Pad {
        let (contest, me) = (&world.contest, world.contest.player(self.seat));
        let enemy = self.decide(contest, me).filter(|_| self.intent() == Intent::Attack);
        if self.rng.below(40) == 0 {
            self.sidestep = -self.sidestep;
        }
        if self.rng.below(10) == 0 {
            self.error = self.rng.between(-WOBBLE, WOBBLE);
        }
        let toward = |goal: Vec2| (route::waypoint(contest.map(), me.position, goal) - me.position).normalized();
        let duty = self.duty(contest, me);
        let way = match (duty, enemy) {
            (Some(goal), _) => toward(goal),
            (None, Some(enemy)) => {
                let (gap, liked) = (enemy.position - me.position, range(me.weapon.get()) * fx!(0.4));
                let closing = ((gap.length() - liked) / 60).clamp(-Fx::ONE, Fx::ONE);
                (gap * closing + left_of(gap) * self.sidestep).normalized()
            }
            (None, None) => toward(self.loot(world, GREED).unwrap_or(self.goal)),
        };
        let mut pad = Pad { stick: stick(way, Pad::FULL), ..Pad::default() };
        if let Some(enemy) = enemy {
            let frames = me.position.distance(enemy.position) / me.weapon.get().data().speed;
            let line = enemy.position + (enemy.position - enemy.previous) * frames * fx!(0.7) - me.position;
            pad.aim = stick((line + left_of(line) * self.error).normalized(), i8::MAX);
        }
        let best = Weapon::ALL.into_iter().rfind(|weapon| me.can_use(*weapon));
        let hurried = contest.flags.iter().any(|flag| flag.carrier() == Some(self.seat));
        let buttons = [
            (Pad::FIRE, enemy.is_some() && self.intent.frames() >= REACTION),
            (Pad::DASH, hurried || ((enemy.is_some() || duty.is_some()) && self.rng.below(120) == 0)),
            (Pad::SWITCH, best != Some(me.weapon.get())),
            (Pad::HEAL, me.health <= Player::FULL - Player::REFILL),
        ];
        pad.buttons = buttons.into_iter().filter(|(_, wanted)| *wanted).map(|(button, _)| button).sum();
        pad
    }

    /// Moves between patrol, chase and attack, and returns the enemy in sight.
    fn decide<'a>(&mut self, contest: &'a Contest, me: &Player) -> Option<&'a Player> {
        let (friends, map) = (contest.rules().side(self.seat), contest.map());
        let enemies = || contest.living().filter(|(seat, _)| !friends.contains(*seat));
        let in_sight = |(_, enemy): &(Seat, &Player)| {
            let gap = enemy.position - me.position;
            gap.x.abs() < SIGHT.x && gap.y.abs() < SIGHT.y && map.cast(Ray::new(me.position, enemy.position)).is_none()
        };
        // It stays with its enemy unless another is much nearer.
        let distance = |(seat, enemy): &(Seat, &Player)| {
            (enemy.position - me.position).length_squared() / if self.enemy == Some(*seat) { 2 } else { 1 }
        };
        let seen = enemies().filter(in_sight).min_by_key(distance);
        let bored = self.intent.tick() || self.intent.frames_left().is_none();
        let arrived = (self.goal - me.position).length_squared() < fx!(1600);
        let quarry = self.enemy.is_some_and(|seat| contest.player(seat).is_alive());
        match (seen, self.intent()) {
            (Some((seat, enemy)), _) => {
                (self.enemy, self.goal) = (Some(seat), enemy.position);
                if me.position.distance(enemy.position) < range(me.weapon.get()) * fx!(0.8) {
                    self.go(Intent::Attack);
                } else {
                    self.go_for(Intent::Chase, 3 * SECOND);
                }
            }
            (None, Intent::Attack) if quarry => self.go_for(Intent::Chase, 3 * SECOND),
            (None, intent) if bored || arrived || (intent == Intent::Chase && !quarry) => {
                // It drifts toward the nearest enemy as if by ear, unless a zone will bring them together anyway.
                let heard = enemies().min_by_key(distance).filter(|_| contest.zone().is_none());
                let heard = heard.map_or(me.position, |(_, enemy)| enemy.position);
                (self.enemy, self.goal) = (None, map.anywhere(square(heard, fx!(350)), &mut self.rng));
                self.go_for(Intent::Patrol, 4 * SECOND);
            }
            (None, _) => {}
        }
        seen.map(|(_, enemy)| enemy)
    }

    /// Where the mode needs it to be, whatever it meets on the way.
    fn duty(&self, contest: &Contest, me: &Player) -> Option<Vec2> {
        if let Some(zone) = contest.zone() {
            let soon = contest.next_zone().filter(|(_, wait)| *wait < 10 * u32::from(SECOND));
            let safe = soon.map_or(zone, |(next, _)| next);
            return (me.position.distance(safe.center) > safe.radius - fx!(50)).then_some(contest.eye);
        }
        contest.rules().flag_return?;
        let team = self.seat.index() % 2;
        let (ours, theirs) = (&contest.flags[team], &contest.flags[1 - team]);
        let distance = |at: Vec2| me.position.distance(at);
        match (theirs.carrier(), ours.whereabouts.state()) {
            (Some(seat), Whereabouts::Home) if seat == self.seat => Some(Map::BASES[team]),
            (Some(_), Whereabouts::Carried | Whereabouts::Dropped) => Some(ours.position),
            (None, Whereabouts::Carried | Whereabouts::Dropped)
                if distance(ours.position) < distance(theirs.position) =>
            {
                Some(ours.position)
            }
            (Some(_), Whereabouts::Home) => None,
            (None, _) if self.intent() == Intent::Attack && distance(theirs.position) > fx!(500) => None,
            (None, _) => Some(theirs.position),
        }
    }

    /// The nearest item within `reach` that it has room for and that lies in safety.
    fn loot<const N: usize>(&self, world: &World<N>, reach: Fx) -> Option<Vec2> {
        let (me, zone) = (world.contest.player(self.seat), world.contest.zone());
        let distance = |at: &Vec2| (*at - me.position).length_squared();
        let near = world.things.pickups().filter(|(item, at)| distance(at) < reach * reach && me.wants(*item));
        let safe = |at: &Vec2| zone.is_none_or(|zone| at.distance(zone.center) < zone.radius - fx!(50));
        near.map(|(_, at)| at).filter(safe).min_by_key(distance)
    }
}

fn range(weapon: Weapon) -> Fx {
    (weapon.data().speed * i32::from(weapon.data().flight)).min(fx!(700))
}

fn left_of(way: Vec2) -> Vec2 {
    Vec2::new(-way.y, way.x)
}

fn stick(way: Vec2, full: i8) -> [i8; 2] {
    [way.x, way.y].map(|axis| (axis.clamp(-Fx::ONE, Fx::ONE) * i32::from(full)).to_int() as i8)
}
