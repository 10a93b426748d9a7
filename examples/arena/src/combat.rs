//! Firing, flight, hits and deaths.

use tickback::kit::{Grid, Machine};
use tickback::math::{Circle, Fx, Ray, Rect, Vec2, fx};
use tickback::{Seat, Seats};

use crate::map::{grown, square};
use crate::{Contest, Deed, Effect, Item, Life, Player, Power, SECOND, Score, Shot, World};

/// How long what the dead leave lies, in modes where they come back.
const SPOILS_FRAMES: u16 = 12 * SECOND;

/// Where the living have been during this frame.
pub(crate) struct Crowd(Grid<32, 64>);

impl Crowd {
    pub fn of(contest: &Contest) -> Crowd {
        let mut grid = Grid::new(contest.map().bounds);
        for (seat, player) in contest.living() {
            // A frame's path is shorter than a cell, so each player takes four entries at most. One who is faster,
            // in a state that `validate` would refuse, may be left out and so be missed.
            let _ =
                grid.insert(seat.0.into(), grown(Ray::new(player.previous, player.position).bounds(), Player::RADIUS));
        }
        Crowd(grid)
    }

    pub fn near(&self, area: Rect) -> impl Iterator<Item = Seat> {
        self.0.near(area).map(|id| Seat(id as u8))
    }
}

impl<const N: usize> World<N> {
    /// Fires a player's weapon if it is ready. With no room for a bullet, nothing happens and nothing is spent.
    pub(crate) fn fire(&mut self, seat: Seat, emit: &mut impl FnMut(Effect)) {
        let player = &mut self.contest.players[seat.index()];
        let (weapon, data) = (player.weapon.get(), player.weapon.get().data());
        if player.cooldown > 0 || !player.can_use(weapon) {
            return;
        }
        let (ahead, damage) = (player.facing() * data.speed, data.damage << u8::from(player.has(Power::Rage)));
        let (shot, aside) = (Shot { owner: seat, weapon: player.weapon, damage, age: 0 }, Vec2::new(-ahead.y, ahead.x));
        let launched = (0..data.pellets).map_while(|_| {
            let velocity = ahead + aside * self.contest.rng.between(-data.spread, data.spread);
            // From the middle and not the muzzle, which may stick through a wall.
            self.things.launch(shot, player.position, velocity).ok()
        });
        if launched.count() > 0 {
            player.recoil();
            emit(Effect::Fired(seat, weapon));
        }
    }

    /// Moves every shot along its whole path, up to the first wall or enemy on it.
    pub(crate) fn fly(&mut self, crowd: &Crowd, emit: &mut impl FnMut(Effect)) {
        let (contest, things) = (&mut self.contest, &mut self.things);
        let (map, rules) = (contest.map(), contest.rules());
        let columns = (&mut *things.shots, &mut *things.positions, &*things.velocities);
        things.entities.retain(columns, |_, (shot, position, velocity)| {
            let (data, path) = (shot.weapon.get().data(), Ray::new(*position, *position + *velocity));
            let friends = rules.side(shot.owner);
            let strike = |seat: Seat| {
                let target = Some(contest.player(seat)).filter(|it| it.health > 0 && !friends.contains(seat))?;
                let closing = Ray::new(path.from, path.to - (target.position - target.previous));
                let reach = Circle::new(target.body().center, target.body().radius + data.calibre);
                // Recorded matches depend on these bits, which place a blast.
                Some((closing.hit_circle_roughly(reach)?, Some(seat)))
            };
            let wall = map.cast(path).map(|time| (time, None));
            let hit = crowd.near(grown(path.bounds(), data.calibre)).filter_map(strike).chain(wall).min();
            shot.age = shot.age.saturating_add(1);
            *position = hit.map_or(path.to, |(time, _)| path.at(time));
            if hit.is_none() && shot.age < data.flight {
                return true;
            }
            match (data.blast, hit) {
                (Some(radius), _) => contest.burst(*shot, Circle::new(*position, radius), crowd, emit),
                (None, Some((_, Some(victim)))) => contest.wound(victim, shot.damage, shot.owner, emit),
                (None, Some(_)) => emit(Effect::Spark(coarse(*position))),
                (None, None) => {}
            }
            false
        });
    }

    /// Takes those with no health off the floor. It comes after all of a frame's damage, so two can kill each other.
    pub(crate) fn bury(&mut self, emit: &mut impl FnMut(Effect)) {
        let dead: Seats = self.contest.living().filter(|(_, it)| it.health == 0).map(|(seat, _)| seat).collect();
        for seat in dead.iter() {
            self.despoil(seat);
            let (rules, contest) = (self.contest.rules(), &mut self.contest);
            let player = &mut contest.players[seat.index()];
            player.deaths = player.deaths.saturating_add(1);
            match rules.respawn {
                Some(frames) => player.go_for(Life::Waiting, frames),
                None => player.go(Life::Out),
            }
            let killer = player.attacker;
            if killer != seat {
                let tally = &mut contest.players[killer.index() % 16].kills;
                (*tally, contest.kills) = (tally.saturating_add(1), contest.kills.saturating_add(1));
                if rules.teams && matches!(rules.score, Score::Kills(_)) {
                    contest.credit_team(killer);
                }
            }
            contest.report(Deed::Killed, killer, seat);
            emit(Effect::Died(seat));
        }
    }

    /// Lays down the weapons and a medkit of one who dies or leaves. What there is no room for is lost.
    pub(crate) fn despoil(&mut self, seat: Seat) {
        let (player, contest) = (*self.contest.player(seat), &mut self.contest);
        let carried = |item: &Item| item.weapon().map_or(player.medkits > 0, |weapon| player.can_use(weapon));
        let frames = contest.rules().respawn.map(|_| SPOILS_FRAMES);
        for item in [Item::Rockets, Item::Rifle, Item::Shotgun, Item::Smg, Item::Medkit].into_iter().filter(carried) {
            let at = contest.map().anywhere(square(player.position, fx!(36)), &mut contest.rng);
            if self.things.lay(item, at, frames).is_err() {
                break;
            }
        }
    }
}

impl Contest {
    fn wound(&mut self, victim: Seat, damage: u8, attacker: Seat, emit: &mut impl FnMut(Effect)) {
        if self.players[victim.index()].suffer(damage, attacker) {
            emit(Effect::Hurt(victim, attacker));
        }
    }

    /// Hurts the enemies that a blast reaches and no wall shields, less the further away they are.
    fn burst(&mut self, shot: Shot, blast: Circle, crowd: &Crowd, emit: &mut impl FnMut(Effect)) {
        emit(Effect::Blast(coarse(blast.center)));
        let friends = self.rules().side(shot.owner);
        for seat in crowd.near(square(blast.center, blast.radius)).filter(|seat| !friends.contains(*seat)) {
            let at = self.player(seat).position;
            let gap = (at.distance(blast.center) - Player::RADIUS - shot.weapon.get().data().calibre).max(Fx::ZERO);
            let damage = ((Fx::ONE - gap / (blast.radius - Player::RADIUS)) * i32::from(shot.damage)).round().to_int();
            if damage > 0 && self.map().cast(Ray::new(at, blast.center)).is_none() {
                self.wound(seat, damage as u8, shot.owner, emit);
            }
        }
    }

    /// Nudges apart those who stand in each other.
    pub(crate) fn jostle(&mut self, crowd: &Crowd) {
        let mut pushes = [Vec2::ZERO; 16];
        for (seat, player) in self.living() {
            for other in crowd.near(square(player.position, Player::RADIUS)).filter(|other| *other != seat) {
                let away = player.position - self.player(other).position;
                if away.length_squared() < Player::RADIUS * Player::RADIUS * 4 {
                    pushes[seat.index()] += away.normalized();
                }
            }
        }
        for (player, push) in self.players.iter_mut().zip(pushes).filter(|(_, push)| *push != Vec2::ZERO) {
            player.velocity += push.normalized() * fx!(0.5);
        }
    }
}

fn coarse(at: Vec2) -> [i16; 2] {
    [at.x, at.y].map(|axis| ((axis / 8).round() * 8).to_int() as i16)
}
