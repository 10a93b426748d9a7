//! Weapons, power-ups and the loot tables.

use bytemuck::Contiguous;
use tickback::math::{Fx, Rng, fx};

use crate::SECOND;

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Weapon {
    Pistol,
    Smg,
    Shotgun,
    Rifle,
    Rockets,
}

/// A weapon's numbers.
#[derive(Clone, Copy, Debug)]
pub struct WeaponData {
    /// Of one bullet, out of 100.
    pub damage: u8,
    /// Bullets in one shot.
    pub pellets: u8,
    /// Frames from one shot to the next.
    pub interval: u8,
    /// A bullet's travel in one frame.
    pub speed: Fx,
    /// The frames that it flies for.
    pub flight: u8,
    /// How far it may stray to either side, for each unit ahead.
    pub spread: Fx,
    /// A bullet's radius.
    pub calibre: Fx,
    /// The reach of its blast, if it bursts.
    pub blast: Option<Fx>,
    /// The shots in one pickup, unless it never runs out. A player carries two pickups' worth.
    pub ammo: Option<u16>,
}

const PISTOL: WeaponData = WeaponData {
    damage: 16,
    pellets: 1,
    interval: 15,
    speed: fx!(20),
    flight: 30,
    spread: fx!(0.02),
    calibre: fx!(3),
    blast: None,
    ammo: None,
};

#[rustfmt::skip]
const WEAPONS: [WeaponData; 5] = [
    PISTOL,
    WeaponData { damage: 10, interval: 5, speed: fx!(22), flight: 25, spread: fx!(0.08), ammo: Some(80), ..PISTOL },
    WeaponData { damage: 12, pellets: 7, interval: 42, flight: 17, spread: fx!(0.2), ammo: Some(10), ..PISTOL },
    WeaponData { damage: 70, interval: 55, speed: fx!(150), flight: 7, spread: Fx::ZERO, ammo: Some(8), ..PISTOL },
    WeaponData {
        damage: 90, interval: 55, speed: fx!(12), flight: 60, calibre: fx!(7), blast: Some(fx!(120)), ammo: Some(5),
        ..PISTOL
    },
];

impl Weapon {
    /// Every weapon.
    pub const ALL: [Weapon; 5] = [Weapon::Pistol, Weapon::Smg, Weapon::Shotgun, Weapon::Rifle, Weapon::Rockets];

    /// Its numbers.
    pub fn data(self) -> &'static WeaponData {
        &WEAPONS[self as usize]
    }
}

/// What a power-up does while it lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    /// Walk faster by two fifths.
    Haste,
    /// Deal double damage.
    Rage,
    /// Take half damage.
    Shield,
}

impl Power {
    /// Every power.
    pub const ALL: [Power; 3] = [Power::Haste, Power::Rage, Power::Shield];
    /// How long one lasts.
    pub const FRAMES: u16 = 12 * SECOND;
}

/// What can be picked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Item {
    Medkit,
    Armour,
    Smg,
    Shotgun,
    Rifle,
    Rockets,
    Haste,
    Rage,
    Shield,
}

/// How seldom an item is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Rarity {
    Common,
    Rare,
    Legendary,
}

/// The loot table of one rarity.
#[derive(Clone, Copy, Debug)]
pub struct Tier {
    /// Its name.
    pub rarity: Rarity,
    /// Its weight among the tables.
    pub weight: u32,
    /// Its items, each with its weight in this table.
    pub items: &'static [(Item, u32)],
    /// How long a spring takes to bring one of them back.
    pub restock: u16,
}

/// The loot tables.
pub const LOOT: [Tier; 3] = [
    Tier {
        rarity: Rarity::Common,
        weight: 70,
        items: &[(Item::Medkit, 2), (Item::Armour, 2), (Item::Smg, 3), (Item::Shotgun, 3)],
        restock: 10 * SECOND,
    },
    Tier {
        rarity: Rarity::Rare,
        weight: 24,
        items: &[(Item::Rifle, 2), (Item::Haste, 1), (Item::Shield, 1)],
        restock: 20 * SECOND,
    },
    Tier { rarity: Rarity::Legendary, weight: 6, items: &[(Item::Rockets, 2), (Item::Rage, 1)], restock: 30 * SECOND },
];

impl Item {
    /// Draws a table, and then an item from it.
    pub fn loot(rng: &mut Rng) -> Item {
        let tier = weighted(rng, &LOOT, |tier| tier.weight);
        weighted(rng, tier.items, |entry| entry.1).0
    }

    /// The table that holds it.
    pub fn tier(self) -> &'static Tier {
        LOOT.iter().find(|tier| tier.items.iter().any(|entry| entry.0 == self)).unwrap_or(&LOOT[0])
    }

    /// The weapon that it is, if any.
    pub fn weapon(self) -> Option<Weapon> {
        match self {
            Item::Smg => Some(Weapon::Smg),
            Item::Shotgun => Some(Weapon::Shotgun),
            Item::Rifle => Some(Weapon::Rifle),
            Item::Rockets => Some(Weapon::Rockets),
            _ => None,
        }
    }

    /// The power that it gives, if any.
    pub fn power(self) -> Option<Power> {
        match self {
            Item::Haste => Some(Power::Haste),
            Item::Rage => Some(Power::Rage),
            Item::Shield => Some(Power::Shield),
            _ => None,
        }
    }
}

fn weighted<'a, T>(rng: &mut Rng, entries: &'a [T], weight: impl Fn(&T) -> u32) -> &'a T {
    let (drawn, mut passed) = (rng.below(entries.iter().map(&weight).sum()), 0);
    let reached = |entry: &&T| {
        passed += weight(entry);
        drawn < passed
    };
    entries.iter().find(reached).expect("a draw is below the sum of the weights")
}
