//! Who has a seat, who waits for one, and the score.

use serde::{Deserialize, Serialize};

use super::info::{MemberId, Place};
use super::settings::{Rotation, Settings};
use crate::{Seat, Seats};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lineup {
    pub seats: Vec<Option<MemberId>>,
    /// For each seat. A set starts over whenever a seat changes hands.
    pub wins: Vec<u32>,
    /// The players, in the order in which they sat down.
    tenure: Vec<MemberId>,
    queue: Vec<MemberId>,
}

impl Lineup {
    pub fn place(&self, id: MemberId) -> Place {
        let waiting = || self.queue.iter().position(|&it| it == id).map_or(Place::Spectator, Place::Queue);
        self.seat_of(id).map_or_else(waiting, Place::Seat)
    }

    pub fn seat_of(&self, id: MemberId) -> Option<Seat> {
        self.seats.iter().position(|&it| it == Some(id)).map(|at| Seat(at as u8))
    }

    pub fn players(&self) -> impl Iterator<Item = MemberId> {
        self.seats.iter().flatten().copied()
    }

    /// Whether it has `seats` seats, and nobody but members, each in one place.
    pub fn is_valid(&self, seats: usize, is_member: impl Fn(MemberId) -> bool) -> bool {
        let mut all: Vec<_> = self.players().chain(self.queue.iter().copied()).collect();
        all.sort_unstable();
        (self.seats.len(), self.wins.len(), self.tenure.len()) == (seats, seats, self.players().count())
            && self.players().all(|id| self.tenure.contains(&id))
            && all.windows(2).all(|pair| pair[0] != pair[1])
            && all.into_iter().all(is_member)
    }

    /// Makes a member a spectator.
    pub fn remove(&mut self, id: MemberId) {
        self.queue.retain(|&it| it != id);
        self.tenure.retain(|&it| it != id);
        if let Some(seat) = self.seat_of(id) {
            self.seats[seat.index()] = None;
            self.wins.fill(0);
        }
    }

    /// Puts a spectator at the back of the queue.
    pub fn enqueue(&mut self, id: MemberId) {
        if self.place(id) == Place::Spectator {
            self.queue.push(id);
        }
    }

    /// Takes a player's seat, and makes it the next to get one.
    pub fn bench(&mut self, id: MemberId) {
        self.remove(id);
        self.queue.insert(0, id);
    }

    /// Whoever had the seat gets the member's own, or else is benched.
    pub fn seat(&mut self, id: MemberId, seat: Seat) {
        match (self.seat_of(id), self.seats[seat.index()]) {
            (Some(own), _) if own == seat => return,
            (Some(own), _) => self.seats.swap(own.index(), seat.index()),
            (None, holder) => {
                holder.into_iter().for_each(|holder| self.bench(holder));
                self.remove(id);
                self.seats[seat.index()] = Some(id);
                self.tenure.push(id);
            }
        }
        self.wins.fill(0);
    }

    /// Starts the set over, with this many seats.
    pub fn reset(&mut self, seats: usize) {
        for id in Vec::from_iter(self.seats.iter().skip(seats).rev().flatten().copied()) {
            self.bench(id);
        }
        self.seats.resize(seats, None);
        self.wins = vec![0; seats];
    }

    /// Gives each open seat to the first in the queue who is `present`.
    pub fn fill(&mut self, present: impl Fn(MemberId) -> bool) {
        while let Some(open) = self.seats.iter().position(Option::is_none)
            && let Some(&next) = self.queue.iter().find(|&&id| present(id))
        {
            self.seat(next, Seat(open as u8));
        }
    }

    /// Counts a match of those who are seated. Returns the score, and the set's winners if it is decided. The
    /// rotation has then emptied its seats.
    pub fn score(&mut self, winners: Seats, settings: &Settings) -> (Vec<u32>, Seats) {
        let taken: Seats = self.players().filter_map(|id| self.seat_of(id)).collect();
        let holder = self.tenure.first().and_then(|&id| self.seat_of(id)).filter(|_| settings.challenger_loses_draws);
        let winners = holder.filter(|_| (winners & taken).is_empty()).map_or(winners & taken, Seats::from);
        winners.iter().for_each(|seat| self.wins[seat.index()] = self.wins[seat.index()].saturating_add(1));
        let score = self.wins.clone();
        let champions: Seats = winners.iter().filter(|seat| score[seat.index()] >= settings.first_to).collect();
        if !champions.is_empty() {
            let going = match settings.rotation {
                Rotation::Fixed => Seats::NONE,
                Rotation::WinnerStays => taken - champions,
                Rotation::LoserStays => champions,
                Rotation::InTurn => taken,
            };
            for id in self.tenure.clone() {
                if self.seat_of(id).is_some_and(|seat| going.contains(seat)) {
                    self.remove(id);
                    self.enqueue(id);
                }
            }
            self.wins.fill(0);
        }
        (score, champions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    /// The pairs that members 1 to 3 play in, when the seats in `winners` win in turn. Seat 2 stands for a draw.
    fn pairs(change: impl Fn(&mut Settings), winners: &[u8]) -> Vec<u32> {
        let (mut lineup, mut settings) = (Lineup::default(), Settings::new(&Config::default()));
        change(&mut settings);
        lineup.reset(2);
        (1..=3).for_each(|id| lineup.enqueue(MemberId(id)));
        lineup.fill(|_| true);
        let play = |&winner: &u8| {
            lineup.score(Seat(winner).into(), &settings);
            lineup.fill(|_| true);
            assert!(lineup.is_valid(2, |_| true));
            lineup.players().fold(0, |pair, id| pair * 10 + id.0)
        };
        winners.iter().map(play).collect()
    }

    #[test]
    fn each_rotation_sends_the_right_players_to_the_back() {
        let after = |rotation| pairs(|it| it.rotation = rotation, &[0, 1, 1]);
        assert_eq!(after(Rotation::Fixed), [12, 12, 12]);
        assert_eq!(after(Rotation::WinnerStays), [13, 23, 13]);
        assert_eq!(after(Rotation::LoserStays), [32, 31, 32]);
        assert_eq!(after(Rotation::InTurn), [31, 23, 12]);
    }

    #[test]
    fn a_set_keeps_its_players_until_it_is_decided_and_a_draw_may_count() {
        let set = |it: &mut Settings| (it.rotation, it.first_to) = (Rotation::WinnerStays, 2);
        assert_eq!(pairs(set, &[0, 1, 2, 1, 0, 1, 0]), [12, 12, 12, 32, 32, 32, 31]);
        let strict = |it: &mut Settings| (it.rotation, it.challenger_loses_draws) = (Rotation::WinnerStays, true);
        assert_eq!(pairs(strict, &[2, 1, 2, 2]), [13, 23, 13, 23]);
    }

    #[test]
    fn seating_swaps_players_and_benches_whom_a_spectator_replaces() {
        let mut lineup = Lineup::default();
        lineup.reset(2);
        (1..=4).for_each(|id| lineup.enqueue(MemberId(id)));
        lineup.fill(|id| id != MemberId(2));
        lineup.seat(MemberId(1), Seat(1));
        lineup.seat(MemberId(4), Seat(0));
        let places = [1, 2, 3, 4].map(|id| lineup.place(MemberId(id)));
        assert_eq!(places, [Place::Seat(Seat(1)), Place::Queue(1), Place::Queue(0), Place::Seat(Seat(0))]);
        lineup.reset(1);
        assert!(lineup.place(MemberId(1)) == Place::Queue(0) && lineup.is_valid(1, |_| true));
    }
}
