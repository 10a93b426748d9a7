//! A computer player. It stands outside the simulation and presses buttons like anyone else.

use tickback::Seat;
use tickback::math::Rng;

use crate::{Buttons, Guard, World};

/// Buttons for one who faces right, each held for a number of frames.
type Plan = &'static [(u16, u8)];

const BACK: u16 = Buttons::LEFT.0;
const ON: u16 = Buttons::RIGHT.0;
const DOWN: u16 = Buttons::DOWN.0;
const UP: u16 = Buttons::UP.0;
const PUNCH: u16 = Buttons::PUNCH.0;
const KICK: u16 = Buttons::KICK.0;

const WAIT: Plan = &[(0, 12)];
const WALK: Plan = &[(ON, 14)];
const DASH: Plan = &[(0, 2), (ON, 3), (0, 3), (ON, 3), (0, 10)];
const BACKDASH: Plan = &[(0, 2), (BACK, 3), (0, 3), (BACK, 14)];
const BLOCK_HIGH: Plan = &[(BACK, 20)];
const BLOCK_LOW: Plan = &[(BACK | DOWN, 20)];
const JUMP_IN: Plan = &[(UP | ON, 6), (0, 22), (KICK, 3), (0, 18)];
const FIREBALL: Plan = &[(DOWN, 4), (DOWN | ON, 3), (ON, 2), (ON | PUNCH, 2), (0, 34)];
const UPPERCUT: Plan = &[(ON, 2), (DOWN, 2), (DOWN | ON | PUNCH, 2), (0, 40)];
const POKE: Plan = &[(KICK, 3), (0, 26)];
const SWEEP: Plan = &[(DOWN | KICK, 3), (DOWN, 30)];
const HAMMER: Plan = &[(Buttons::HEAVY.0, 3), (0, 32)];
const THROW: Plan = &[(ON, 8), (Buttons::THROW.0, 3), (0, 24)];
const COMBO: Plan = &[(PUNCH, 3), (0, 5), (KICK, 3), (DOWN, 8), (DOWN | ON, 3), (ON | PUNCH, 3), (0, 34)];

const FAR: &[Plan] = &[WALK, WALK, DASH, DASH, FIREBALL, FIREBALL, WAIT];
const MIDDLE: &[Plan] = &[WALK, WALK, DASH, JUMP_IN, JUMP_IN, FIREBALL, BLOCK_HIGH, WAIT];
const NEAR: &[Plan] = &[WALK, WALK, POKE, POKE, SWEEP, HAMMER, BLOCK_LOW, BACKDASH, WAIT];
const CLOSE: &[Plan] = &[COMBO, COMBO, COMBO, THROW, THROW, HAMMER, SWEEP, UPPERCUT, BLOCK_LOW, BACKDASH, WAIT];

/// Picks short plans by distance, and sometimes answers a threat. The same seed and sights give the same play.
#[derive(Clone, Debug)]
pub struct Bot {
    seat: usize,
    rng: Rng,
    plan: Plan,
    held_for: u8,
}

impl Bot {
    /// A bot for one seat. The two seats play differently from the same seed.
    pub fn new(seed: u64, seat: Seat) -> Bot {
        Bot { seat: seat.index() % 2, rng: Rng::new(seed ^ u64::from(seat.0) << 63), plan: &[], held_for: 0 }
    }

    /// The buttons for the next frame.
    pub fn play(&mut self, world: &World) -> Buttons {
        if self.plan.is_empty() {
            self.plan = self.choose(world);
        }
        let (buttons, frames) = self.plan[0];
        self.held_for += 1;
        if self.held_for == frames {
            (self.plan, self.held_for) = (&self.plan[1..], 0);
        }
        if world.fighters[self.seat].faces_left.get() { Buttons(buttons).mirrored() } else { Buttons(buttons) }
    }

    fn choose(&mut self, world: &World) -> Plan {
        let (me, rival) = (&world.fighters[self.seat], &world.fighters[1 - self.seat]);
        let distance = (rival.position.x - me.position.x).abs().to_int();
        let alert = self.rng.below(3) > 0;
        let choices: &[Plan] = match (distance, rival.attacking()) {
            _ if alert && world.fireball(1 - self.seat).is_some() => &[JUMP_IN, BLOCK_LOW],
            (..150, _) if alert && rival.airborne() && !rival.reeling() => &[UPPERCUT, BLOCK_HIGH],
            (..170, Some(attack)) if alert && attack.data().guard == Guard::High => &[BLOCK_HIGH],
            (..170, Some(_)) if alert => &[BLOCK_LOW],
            (..95, _) => CLOSE,
            (95..145, _) => NEAR,
            (145..270, _) => MIDDLE,
            _ => FAR,
        };
        choices[self.rng.below(choices.len() as u32) as usize]
    }
}
