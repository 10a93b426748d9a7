//! The entities: shots, items, and the springs that items come from.

use bytemuck::{Pod, Zeroable};
use tickback::Seat;
use tickback::kit::{Column, Entities, Enum, Full, Handle};
use tickback::math::{Fx, Vec2, fx};
use tickback::state::Boxed;

use crate::combat::Crowd;
use crate::map::square;
use crate::{Contest, Effect, Item, Player, Weapon};

/// How far from a player's edge an item is picked up.
const REACH: Fx = fx!(16);

/// A bullet or a rocket in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Shot {
    /// Who fired it.
    pub owner: Seat,
    /// From what.
    pub weapon: Enum<Weapon>,
    /// What it does to whom it hits.
    pub damage: u8,
    /// The frames that it has flown.
    pub age: u8,
}

/// A place that brings its item back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Spring {
    /// Frames until it does, or 0 while the item is there.
    pub wait: u16,
    /// What it brings.
    pub item: Enum<Item>,
    spare: u8,
}

/// Up to `N` entities, and their components.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Things<const N: usize> {
    /// What there is.
    pub entities: Boxed<Entities<N>>,
    /// Of everything.
    pub positions: Boxed<Column<Vec2, N>>,
    /// Of shots.
    pub velocities: Boxed<Column<Vec2, N>>,
    /// Of shots.
    pub shots: Boxed<Column<Shot, N>>,
    /// Of what can be picked up now.
    pub items: Boxed<Column<Enum<Item>, N>>,
    /// Of springs.
    pub springs: Boxed<Column<Spring, N>>,
    /// The frames left, of what does not lie for ever.
    pub lifetimes: Boxed<Column<u16, N>>,
}

impl<const N: usize> Things<N> {
    pub(crate) fn new() -> Self {
        Things {
            entities: Boxed::zeroed(),
            positions: Boxed::zeroed(),
            velocities: Boxed::zeroed(),
            shots: Boxed::zeroed(),
            items: Boxed::zeroed(),
            springs: Boxed::zeroed(),
            lifetimes: Boxed::zeroed(),
        }
    }

    fn spawn(&mut self, at: Vec2) -> Result<Handle, Full> {
        let entity = self.entities.spawn()?;
        self.entities.attach(entity, &mut self.positions, at);
        Ok(entity)
    }

    /// Sets a shot flying.
    pub fn launch(&mut self, shot: Shot, from: Vec2, velocity: Vec2) -> Result<Handle, Full> {
        let entity = self.spawn(from)?;
        self.entities.attach(entity, &mut self.velocities, velocity);
        self.entities.attach(entity, &mut self.shots, shot);
        Ok(entity)
    }

    /// Lays an item down, for good or for some frames.
    pub fn lay(&mut self, item: Item, at: Vec2, frames: Option<u16>) -> Result<Handle, Full> {
        let entity = self.spawn(at)?;
        self.entities.attach(entity, &mut self.items, item.into());
        if let Some(frames) = frames {
            self.entities.attach(entity, &mut self.lifetimes, frames);
        }
        Ok(entity)
    }

    pub(crate) fn add_spring(&mut self, item: Item, at: Vec2) -> Result<(), Full> {
        let entity = self.lay(item, at, None)?;
        self.entities.attach(entity, &mut self.springs, Spring { wait: 0, item: item.into(), spare: 0 });
        Ok(())
    }

    /// What can be picked up, and where.
    pub fn pickups(&self) -> impl Iterator<Item = (Item, Vec2)> {
        self.entities.join((&*self.items, &*self.positions)).map(|(_, (item, at))| (item.get(), *at))
    }

    /// Removes what has lain too long, and restocks the springs.
    pub(crate) fn age(&mut self) {
        self.entities.retain(&mut *self.lifetimes, |_, left| {
            *left = left.saturating_sub(1);
            *left > 0
        });
        for (entity, spring) in self.entities.join(&mut *self.springs) {
            if spring.wait == 1 {
                self.entities.attach(entity, &mut self.items, spring.item);
            }
            spring.wait = spring.wait.saturating_sub(1);
        }
    }

    /// Gives each item to the nearest player in reach who has room for it. A player takes one a frame.
    pub(crate) fn hand_out(&mut self, contest: &mut Contest, crowd: &Crowd, emit: &mut impl FnMut(Effect)) {
        let mut taken: [Option<Handle>; 16] = [None; 16];
        for (entity, (item, at)) in self.entities.join((&*self.items, &*self.positions)) {
            let bid = |seat: Seat| {
                let player = contest.player(seat);
                let distance = (player.position - *at).length_squared();
                let in_reach = distance < (Player::RADIUS + REACH) * (Player::RADIUS + REACH);
                (in_reach && player.health > 0 && player.wants(item.get())).then_some((distance, seat))
            };
            if let Some((_, seat)) = crowd.near(square(*at, REACH)).filter_map(bid).min() {
                taken[seat.index()].get_or_insert(entity);
            }
        }
        for (seat, entity) in (0..).map(Seat).zip(taken).filter_map(|(seat, entity)| Some((seat, entity?))) {
            let Some(item) = self.entities.detach(entity, &mut self.items).map(Enum::get) else { continue };
            contest.players[seat.index()].take(item);
            emit(Effect::Took(seat, item));
            match self.entities.get(entity, &mut *self.springs) {
                Some(spring) => spring.wait = item.tier().restock,
                None => _ = self.entities.despawn(entity),
            }
        }
    }
}
