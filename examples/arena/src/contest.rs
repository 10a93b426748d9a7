//! The players, the score and the clock: all of the state but its entities.

use bytemuck::{Contiguous, Pod, Zeroable};
use tickback::kit::{Enum, Flag, Fsm, Machine};
use tickback::math::{Fx, Rect, Rng, Vec2, fx};
use tickback::{Seat, Seats};

use crate::map::square;
use crate::{Banner, Life, Line, Map, Mode, Player, Rules, Score};

/// A place to enter is good if no enemy is this near.
const ELBOW_ROOM: Fx = fx!(450);

/// The part of a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
pub enum Phase {
    /// The countdown, which waits for a second player.
    Lobby,
    /// Players choose where to land, in a mode that has a drop.
    Drop,
    /// The fight.
    Play,
    /// The result.
    End,
}

/// What [`News`] tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
pub enum Deed {
    /// An unused entry.
    Nothing,
    /// `by` killed `to`, or the zone did if they are the same.
    Killed,
    /// `by` took the flag of `to`'s team.
    Stole,
    /// `by` lost it.
    Dropped,
    /// `by` scored with it.
    Captured,
    /// `by` sent it home.
    Returned,
    /// It went home by itself.
    Lapsed,
}

/// Something that all players are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct News {
    /// The [`Contest::age`] at which it happened.
    pub at: u32,
    /// What happened.
    pub deed: Enum<Deed>,
    /// Who did it.
    pub by: Seat,
    /// To whom.
    pub to: Seat,
    spare: u8,
}

/// The plain part of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Contest {
    /// By seat.
    pub players: [Player; 16],
    /// By team: the even seats', then the odd seats'.
    pub flags: [Banner; 2],
    /// The point that the zone closes in on.
    pub eye: Vec2,
    pub(crate) rng: Rng,
    /// Newest first.
    pub chat: [Line; 6],
    /// Newest first.
    pub news: [News; 5],
    /// Frames since the match began, pauses included.
    pub age: u32,
    /// Frames of this round's fight.
    pub elapsed: u32,
    /// Kills since the match began.
    pub kills: u32,
    /// Rounds ended since the match began.
    pub rounds: u32,
    pub(crate) hushed: [u16; 16],
    /// By team.
    pub scores: [u16; 2],
    /// The part of the round.
    pub phase: Fsm<Phase>,
    /// The seats that have a player.
    pub present: Seats,
    /// Who has paused. The game runs if nobody has.
    pub pausers: Seats,
    /// Who won, once the round has ended. Nobody means a draw.
    pub winners: Seats,
    /// What is played.
    pub mode: Enum<Mode>,
    pub(crate) open: Flag,
    /// Whether a new round follows each one.
    pub endless: Flag,
    spare: [u8; 5],
}

impl Machine for Contest {
    type State = Phase;

    fn fsm(&mut self) -> &mut Fsm<Phase> {
        &mut self.phase
    }
}

impl Contest {
    /// The numbers of the mode.
    pub fn rules(&self) -> &'static Rules {
        self.mode.get().rules()
    }

    /// The map of the mode.
    pub fn map(&self) -> &'static Map {
        Map::of(self.mode.get())
    }

    /// A seat's player. A seat past the last wraps around, so that a stray byte in the state is harmless.
    pub fn player(&self, seat: Seat) -> &Player {
        &self.players[seat.index() % 16]
    }

    /// Those on the floor.
    pub fn living(&self) -> impl Iterator<Item = (Seat, &Player)> {
        (0..).map(Seat).zip(&self.players).filter(|(_, player)| player.is_alive())
    }

    /// The kills or captures that count for a seat: its team's if it has one.
    pub fn score(&self, seat: Seat) -> u16 {
        if self.rules().teams { self.scores[seat.index() % 2] } else { self.player(seat).kills }
    }

    /// Frames until the time is up, if the mode has a limit.
    pub fn frames_left(&self) -> Option<u32> {
        self.rules().time.map(|time| time.saturating_sub(self.elapsed))
    }

    pub(crate) fn credit_team(&mut self, seat: Seat) {
        self.scores[seat.index() % 2] = self.scores[seat.index() % 2].saturating_add(1);
    }

    pub(crate) fn report(&mut self, deed: Deed, by: Seat, to: Seat) {
        self.news.rotate_right(1);
        self.news[0] = News { at: self.age, deed: deed.into(), by, to, spare: 0 };
    }

    /// The winners, if the round is decided. Only those who are there can win, and a tie at the goal plays on.
    pub(crate) fn verdict(&self) -> Option<Seats> {
        let (Score::Kills(goal) | Score::Captures(goal)) = self.rules().score else { return self.survivor() };
        let (best, leader) = self.lead(self.present);
        if self.frames_left() == Some(0) { leader.or(Some(Seats::NONE)) } else { leader.filter(|_| best >= goal) }
    }

    /// The last alive. Of the last few who fall on one frame, it is the one with the most kills.
    fn survivor(&self) -> Option<Seats> {
        let living: Seats = self.living().map(|(seat, _)| seat).collect();
        let just_fell = |seat: &Seat| {
            let life = &self.player(*seat).life;
            life.previous() == Life::Alive && life.frames() == 0
        };
        match living.len() {
            0 => self.lead(self.present.iter().filter(just_fell).collect()).1.or(Some(Seats::NONE)),
            count => (count == 1).then_some(living),
        }
    }

    /// The best score among these seats, and who has it, unless two sides do.
    fn lead(&self, among: Seats) -> (u16, Option<Seats>) {
        let best = among.iter().map(|seat| self.score(seat)).max().unwrap_or(0);
        let leaders: Seats = among.iter().filter(|seat| self.score(*seat) == best).collect();
        (best, leaders.iter().all(|seat| (leaders - self.rules().side(seat)).is_empty()).then_some(leaders))
    }

    /// Brings a seat into the round as far as its phase allows.
    pub(crate) fn admit(&mut self, seat: Seat) {
        let rules = self.rules();
        match (self.phase.state(), rules.respawn) {
            (Phase::Lobby, _) if rules.drop.is_some() => self.players[seat.index()].go(Life::Waiting),
            (Phase::Lobby, _) => self.place(seat, Life::Alive),
            (Phase::Drop, _) => self.place(seat, Life::Dropping),
            // As long as after a death, or leaving would be a way to dodge one.
            (Phase::Play, Some(frames)) => self.players[seat.index()].go_for(Life::Waiting, frames),
            (Phase::Play, None) | (Phase::End, _) => self.players[seat.index()].go(Life::Out),
        }
    }

    /// Starts a life away from enemies, and on the team's own side.
    pub(crate) fn place(&mut self, seat: Seat, life: Life) {
        let (rules, map, mut rng) = (self.rules(), self.map(), self.rng);
        let Rect { min, max } = map.bounds;
        let area = match self.zone() {
            Some(zone) => square(zone.center, zone.radius * fx!(0.7)),
            None if !rules.teams => map.bounds,
            None => {
                // In a corner, so that a team cannot keep coming back to life on top of its flag.
                let corner = Rect::new(Vec2::new(min.x, max.y * fx!(0.55)), Vec2::new(min.x * fx!(0.35), max.y));
                let area =
                    if rng.below(2) == 0 { corner } else { corner.moved(Vec2::new(Fx::ZERO, min.y - corner.min.y)) };
                if seat.index().is_multiple_of(2) { area } else { area.mirrored() }
            }
        };
        let room = |at: &Vec2| {
            let placed = |it: &Player| matches!(it.life.state(), Life::Alive | Life::Dropping);
            let enemies = (self.present - rules.side(seat)).iter().map(|it| self.player(it)).filter(|it| placed(it));
            enemies.map(|enemy| (enemy.position - *at).length_squared()).fold(ELBOW_ROOM * ELBOW_ROOM, Fx::min)
        };
        let at = (0..8).map(|_| map.anywhere(area, &mut rng)).max_by_key(room).unwrap_or_default();
        self.rng = rng;
        self.players[seat.index()].begin(life, at);
    }
}
