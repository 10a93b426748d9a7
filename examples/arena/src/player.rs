//! One seat's body, inventory and score.

use bytemuck::{Contiguous, Pod, Zeroable};
use tickback::Seat;
use tickback::kit::{Enum, Fsm, Machine};
use tickback::math::{Circle, Fx, Vec2, fx};

use crate::{Item, Map, Pad, Power, SECOND, Weapon};

const WALK: Fx = fx!(4.4);
const HASTE: Fx = fx!(1.4);
const GLIDE: Fx = fx!(8);
const DASH: Fx = fx!(15);
/// The share of the gap to the wanted velocity that one frame closes.
const GRIP: Fx = fx!(0.22);
const DASH_GRIP: Fx = fx!(0.04);
const SWITCH_FRAMES: u8 = 10;

/// Where a seat is in the round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
pub enum Life {
    /// Nobody has it.
    Absent,
    /// It will enter when its timer or the lobby's runs out.
    Waiting,
    /// It glides over the walls.
    Dropping,
    /// It is on the floor.
    Alive,
    /// It watches until the next round.
    Out,
}

/// One seat's part of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Player {
    /// Where it is.
    pub position: Vec2,
    /// Where it was a frame ago.
    pub previous: Vec2,
    /// How far it means to move in a frame.
    pub velocity: Vec2,
    /// Shots left, by weapon.
    pub ammo: [u16; 5],
    /// Frames left, by power.
    pub powers: [u16; 3],
    /// In this round. Scores outlast a player's absence.
    pub kills: u16,
    /// In this round.
    pub deaths: u16,
    /// In this round.
    pub captures: u16,
    /// Where it is in the round.
    pub life: Fsm<Life>,
    /// The buttons of the frame before, to tell a press from a hold.
    held: u16,
    /// The way it faces, at any length.
    pub aim: [i8; 2],
    /// Up to [`Player::FULL`].
    pub health: u8,
    /// Up to [`Player::FULL`]. It takes half of all damage from weapons, while it lasts.
    pub armour: u8,
    /// Up to [`Player::MEDKITS`].
    pub medkits: u8,
    /// The one in its hands.
    pub weapon: Enum<Weapon>,
    /// Frames until it can fire.
    pub cooldown: u8,
    /// Frames until it can dash.
    pub winded: u8,
    /// Frames for which nothing can hurt it, after it has entered. Firing ends them.
    pub grace: u8,
    /// Who last hurt it, or itself if that was the zone.
    pub attacker: Seat,
}

impl Machine for Player {
    type State = Life;

    fn fsm(&mut self) -> &mut Fsm<Life> {
        &mut self.life
    }
}

impl Player {
    /// The size of its body.
    pub const RADIUS: Fx = fx!(18);
    /// The most health, and the most armour.
    pub const FULL: u8 = 100;
    /// The most medkits that it carries.
    pub const MEDKITS: u8 = 3;
    /// The health that a medkit gives, and the armour that a vest does.
    pub const REFILL: u8 = 50;
    /// The frames from one dash to the next.
    pub const DASH_INTERVAL: u8 = 90;
    const DASH_FRAMES: u8 = 8;

    /// Whether it is on the floor.
    pub fn is_alive(&self) -> bool {
        self.life.state() == Life::Alive
    }

    /// Whether it is in a dash.
    pub fn is_dashing(&self) -> bool {
        self.winded > Player::DASH_INTERVAL - Player::DASH_FRAMES
    }

    /// Whether a power-up is working.
    pub fn has(&self, power: Power) -> bool {
        self.powers[power as usize] > 0
    }

    /// Whether it has a shot for this weapon.
    pub fn can_use(&self, weapon: Weapon) -> bool {
        weapon.data().ammo.is_none() || self.ammo[weapon as usize] > 0
    }

    /// The way it faces, with length 1.
    pub fn facing(&self) -> Vec2 {
        let [x, y] = if self.aim == [0; 2] { [1, 0] } else { self.aim };
        Vec2::int(x.into(), y.into()).normalized()
    }

    /// Whether it has room for an item.
    pub fn wants(&self, item: Item) -> bool {
        match (item, item.weapon()) {
            (_, Some(weapon)) => Some(self.ammo[weapon as usize] / 2) < weapon.data().ammo,
            (Item::Medkit, _) => self.medkits < Player::MEDKITS,
            (Item::Armour, _) => self.armour < Player::FULL,
            _ => true,
        }
    }

    /// Puts an item to use or into the inventory. A new weapon goes into its hands if it is the stronger.
    pub fn take(&mut self, item: Item) {
        match (item, item.weapon(), item.power()) {
            (_, Some(weapon), _) => {
                if !self.can_use(weapon) && weapon as u8 > self.weapon.get() as u8 {
                    self.weapon.set(weapon);
                }
                let (ammo, pack) = (&mut self.ammo[weapon as usize], weapon.data().ammo.unwrap_or(0));
                *ammo = ammo.saturating_add(pack).min(2 * pack);
            }
            (_, _, Some(power)) => self.powers[power as usize] = Power::FRAMES,
            (Item::Medkit, ..) => self.medkits = self.medkits.saturating_add(1).min(Player::MEDKITS),
            _ => self.armour = refilled(self.armour),
        }
    }

    /// Starts a life with a pistol and nothing else, facing the middle.
    pub(crate) fn begin(&mut self, life: Life, at: Vec2) {
        let Player { kills, deaths, captures, held, .. } = *self;
        let (aim, grace) = ([if at.x > Fx::ZERO { -1 } else { 1 }, 0], SECOND as u8);
        *self = Player { kills, deaths, captures, held, aim, grace, health: Player::FULL, ..Player::zeroed() };
        (self.position, self.previous) = (at, at);
        self.go(life);
    }

    /// Its body at the start of this frame.
    pub(crate) fn body(&self) -> Circle {
        Circle::new(self.previous, Player::RADIUS)
    }

    pub(crate) fn turn(&mut self, pad: Pad) {
        self.aim = pad.facing().unwrap_or(self.aim);
    }

    pub(crate) fn glide(&mut self, pad: Pad, map: &Map) {
        self.velocity = self.velocity.lerp(pad.walk() * GLIDE, GRIP / 2);
        self.position = map.confine(self.position + self.velocity);
    }

    /// Does all that a frame's input asks for, but fire.
    pub(crate) fn act(&mut self, pad: Pad, map: &Map) {
        let pressed = pad.buttons & !std::mem::replace(&mut self.held, pad.buttons);
        for timer in [&mut self.cooldown, &mut self.winded, &mut self.grace] {
            *timer = timer.saturating_sub(1);
        }
        self.powers = self.powers.map(|left| left.saturating_sub(1));
        if pressed & Pad::SWITCH != 0 {
            let next = Weapon::ALL.into_iter().skip(self.weapon.get() as usize + 1).find(|it| self.can_use(*it));
            self.weapon.set(next.unwrap_or(Weapon::Pistol));
            self.cooldown = self.cooldown.max(SWITCH_FRAMES);
        }
        if pressed & Pad::HEAL != 0 && self.medkits > 0 && self.health < Player::FULL {
            (self.medkits, self.health) = (self.medkits - 1, refilled(self.health));
        }
        let walk = pad.walk();
        if pressed & Pad::DASH != 0 && self.winded == 0 {
            self.velocity = if walk == Vec2::ZERO { self.facing() } else { walk.normalized() } * DASH;
            self.winded = Player::DASH_INTERVAL;
        }
        let wanted = walk * if self.has(Power::Haste) { WALK * HASTE } else { WALK };
        self.velocity = self.velocity.lerp(wanted, if self.is_dashing() { DASH_GRIP } else { GRIP });
        self.position = map.slide(self.position, self.velocity);
    }

    /// Pays for a shot. With its last one, it takes up the best weapon that it has left.
    pub(crate) fn recoil(&mut self) {
        let weapon = self.weapon.get();
        self.ammo[weapon as usize] = self.ammo[weapon as usize].saturating_sub(1);
        (self.cooldown, self.grace) = (weapon.data().interval, 0);
        if !self.can_use(weapon) {
            self.weapon.set(Weapon::ALL.into_iter().rfind(|it| self.can_use(*it)).unwrap_or(Weapon::Pistol));
        }
    }

    /// Takes a weapon's damage, and returns whether it could be hurt.
    pub(crate) fn suffer(&mut self, damage: u8, attacker: Seat) -> bool {
        if self.grace > 0 || self.health == 0 {
            return false;
        }
        let damage = if self.has(Power::Shield) { damage / 2 } else { damage };
        let absorbed = self.armour.min(damage / 2);
        self.armour -= absorbed;
        (self.health, self.attacker) = (self.health.saturating_sub(damage - absorbed), attacker);
        true
    }
}

fn refilled(level: u8) -> u8 {
    level.saturating_add(Player::REFILL).min(Player::FULL)
}
