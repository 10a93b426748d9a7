//! The whole state, and the course of a frame and a round.

use bytemuck::Zeroable;
use tickback::kit::Machine;
use tickback::math::{Rng, Vec2, fx};
use tickback::{Game, Seat, Seats, Tick, impl_state};

use crate::combat::Crowd;
use crate::map::square;
use crate::{Banner, Contest, Effect, Item, Life, Pad, Phase, Player, ROOM, SECOND, Settings, Things};

/// How long the result is shown before another round.
const END_FRAMES: u16 = 5 * SECOND;

/// Everything that a frame changes, with room for `N` entities.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct World<const N: usize = ROOM> {
    /// The players, the score and the clock.
    pub contest: Contest,
    /// The entities.
    pub things: Things<N>,
}

macro_rules! states {
    ($($room:expr),+) => {$(
        impl_state!(Things<{ $room }> { entities, positions, velocities, shots, items, springs, lifetimes });
        impl_state!(World<{ $room }> { contest, things });
    )+};
}
// The game's own size, and the benchmark's two.
states!(ROOM, 2048, 20_480);

impl<const N: usize> World<N> {
    /// The start of a match. Players enter on the first frame that has them.
    pub fn new(settings: Settings, seed: u64) -> Self {
        let mut world = World { contest: Contest::zeroed(), things: Things::new() };
        let contest = &mut world.contest;
        (contest.mode, contest.open, contest.endless) =
            (settings.mode.into(), settings.open.into(), settings.endless.into());
        contest.rng = Rng::new(seed);
        world.new_round();
        world
    }

    /// Runs a frame for [`Arena`](crate::Arena), or for any game that wraps it.
    pub fn step<G: Game<Input = Pad, Effect = Effect>>(&mut self, tick: &mut Tick<'_, G>) {
        tick.commands().for_each(|(seat, bytes)| self.obey(seat, bytes));
        self.advance(tick.inputs(), tick.present(), &mut |effect| tick.emit(effect));
        if let Some(winners) = self.result() {
            tick.finish(winners);
        }
    }

    /// The winners, once the match is over.
    pub fn result(&self) -> Option<Seats> {
        (self.contest.phase.state() == Phase::End && !self.contest.endless.get()).then_some(self.contest.winners)
    }

    /// Plays one frame, with an input for each seat.
    pub fn advance(&mut self, pads: &[Pad], present: Seats, emit: &mut impl FnMut(Effect)) {
        let contest = &mut self.contest;
        contest.age = contest.age.saturating_add(1);
        contest.hushed = contest.hushed.map(|left| left.saturating_sub(1));
        contest.players.iter_mut().for_each(|player| player.previous = player.position);
        self.take_roll(present);
        if !self.contest.pausers.is_empty() {
            return;
        }
        let (contest, pad) = (&mut self.contest, |seat: Seat| pads.get(seat.index()).copied().unwrap_or_default());
        let (rules, map, due) = (contest.rules(), contest.map(), contest.phase.tick());
        present.iter().for_each(|seat| contest.players[seat.index()].turn(pad(seat)));
        match (contest.phase.state(), rules.drop) {
            (Phase::Lobby, _) if present.len() < 2 => contest.go_for(Phase::Lobby, rules.lobby),
            (Phase::Lobby, Some(frames)) if due => {
                contest.go_for(Phase::Drop, frames);
                present.iter().for_each(|seat| contest.admit(seat));
            }
            (Phase::Lobby, None) if due => contest.go(Phase::Play),
            (Phase::Drop, _) if due => {
                contest.go(Phase::Play);
                for player in contest.players.iter_mut().filter(|it| it.life.state() == Life::Dropping) {
                    player.begin(Life::Alive, map.clear(player.position));
                }
            }
            (Phase::Drop, _) => present.iter().for_each(|seat| contest.players[seat.index()].glide(pad(seat), map)),
            (Phase::Play, _) => self.fight(pad, emit),
            (Phase::End, _) if due => self.new_round(),
            (Phase::Lobby | Phase::End, _) => {}
        }
    }

    /// Takes those who have left off the floor, and lets in those who have come.
    fn take_roll(&mut self, present: Seats) {
        let before = std::mem::replace(&mut self.contest.present, present);
        self.contest.pausers = self.contest.pausers & present;
        for seat in (before - present).iter() {
            if self.contest.player(seat).is_alive() {
                self.despoil(seat);
            }
            self.contest.players[seat.index()].go(Life::Absent);
        }
        (present - before).iter().for_each(|seat| self.contest.admit(seat));
    }

    fn fight(&mut self, pad: impl Fn(Seat) -> Pad, emit: &mut impl FnMut(Effect)) {
        let (rules, map) = (self.contest.rules(), self.contest.map());
        self.contest.elapsed = self.contest.elapsed.saturating_add(1);
        for seat in self.contest.present.iter() {
            let player = &mut self.contest.players[seat.index()];
            match (player.life.tick(), player.life.state()) {
                (true, Life::Waiting) => self.contest.place(seat, Life::Alive),
                (_, Life::Alive) => {
                    player.act(pad(seat), map);
                    if pad(seat).fires() {
                        self.fire(seat, emit);
                    }
                }
                _ => {}
            }
        }
        let crowd = Crowd::of(&self.contest);
        self.contest.jostle(&crowd);
        self.fly(&crowd, emit);
        self.things.age();
        self.things.hand_out(&mut self.contest, &crowd, emit);
        if let Some(zone) = rules.zone {
            self.contest.burn(zone, emit);
        }
        self.bury(emit);
        if let Some(frames) = rules.flag_return {
            self.contest.tend_flags(frames);
        }
        if let Some(winners) = self.contest.verdict() {
            (self.contest.winners, self.contest.rounds) = (winners, self.contest.rounds.saturating_add(1));
            self.contest.go_for(Phase::End, END_FRAMES);
            self.things.entities.retain(&*self.things.shots, |_, _| false);
        }
    }

    pub(crate) fn new_round(&mut self) {
        let (contest, things) = (&mut self.contest, &mut self.things);
        let (rules, map) = (contest.rules(), contest.map());
        (contest.players, contest.flags) = ([Player::zeroed(); 16], [0, 1].map(Banner::at_home));
        (contest.news, contest.elapsed, contest.scores, contest.winners) = Zeroable::zeroed();
        contest.eye = map.anywhere(square(Vec2::ZERO, fx!(600)), &mut contest.rng);
        contest.go_for(Phase::Lobby, rules.lobby);
        contest.present.iter().for_each(|seat| contest.admit(seat));

        things.entities.retain(&*things.positions, |_, _| false);
        let field = contest.zone().map_or(map.bounds, |zone| square(zone.center, zone.radius * fx!(0.8)));
        let mut loot = (0..rules.loot).map(|_| (Item::loot(&mut contest.rng), map.anywhere(field, &mut contest.rng)));
        // A world too small for all its items plays with those that fit.
        let _ = map.springs.iter().try_for_each(|&(at, item)| things.add_spring(item, at));
        let _ = loot.try_for_each(|(item, at)| things.lay(item, at, None).map(drop));
    }
}
