//! Checks a state from another peer or a file. Stepping is safe on any bytes; this also keeps out what would make a
//! frame slow, or what drawing is not made for.

use tickback::Seat;
use tickback::math::{Fx, Vec2, fx};
use tickback::state::InvalidState;

use crate::map::grown;
use crate::{Life, Player, Power, World};

fn require(sound: bool, fault: &str) -> Result<(), InvalidState> {
    if sound { Ok(()) } else { Err(InvalidState::new(fault)) }
}

fn is_seat(seat: Seat) -> bool {
    seat.index() < 16
}

fn within(velocity: Vec2, limit: Fx) -> bool {
    velocity.x.abs().max(velocity.y.abs()) <= limit
}

impl<const N: usize> World<N> {
    /// Refuses a state that no match could have reached, as far as that is quick to tell.
    pub fn validate(&self) -> Result<(), InvalidState> {
        let (contest, things) = (&self.contest, &self.things);
        require(contest.mode.is_valid() && contest.phase.is_valid(), "the mode or the phase is unknown")?;
        let on_map = |at: Vec2| grown(contest.map().bounds, Fx::ONE).contains(at);
        require(on_map(contest.eye), "the zone is off the map")?;
        for (seat, player) in (0..).map(Seat).zip(&contest.players) {
            let known = player.life.is_valid() && player.weapon.is_valid() && is_seat(player.attacker);
            require(known, "a player's life, weapon or attacker is unknown")?;
            let there = player.life.state() != Life::Absent;
            require(there == contest.present.contains(seat), "a player is both present and absent")?;
            require(on_map(player.position) && on_map(player.previous), "a player is off the map")?;
            require(within(player.velocity, fx!(24)), "a player is too fast")?;
            let fair = player.health.max(player.armour) <= Player::FULL
                && player.medkits <= Player::MEDKITS
                && player.winded <= Player::DASH_INTERVAL
                && player.powers.iter().all(|left| *left <= Power::FRAMES);
            require(fair, "a player has too much of something")?;
        }
        for flag in &contest.flags {
            require(flag.whereabouts.is_valid() && is_seat(flag.bearer) && on_map(flag.position), "a flag is lost")?;
        }
        let known = contest.news.iter().all(|news| news.deed.is_valid() && is_seat(news.by) && is_seat(news.to));
        require(known && contest.chat.iter().all(|line| is_seat(line.seat)), "a message is from nobody")?;

        let entities = &things.entities;
        let placed = entities.join(&*things.positions).filter(|(_, at)| on_map(**at)).count();
        require(placed == entities.len(), "an entity is off the map")?;
        for (_, (shot, velocity)) in entities.join((&*things.shots, &*things.velocities)) {
            require(shot.weapon.is_valid() && is_seat(shot.owner), "a shot's weapon or owner is unknown")?;
            require(within(*velocity, shot.weapon.get().data().speed * 2), "a shot is too fast")?;
        }
        let sprung = entities.join(&*things.springs).map(|(_, spring)| &spring.item);
        let mut items = entities.join(&*things.items).map(|(_, item)| item).chain(sprung);
        require(items.all(|item| item.is_valid()), "an item is unknown")
    }
}
