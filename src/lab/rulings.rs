//! Holds a referee to account: it may depart from what a player gave only where it says so, and only with cause.

use std::collections::{BTreeMap, BTreeSet};

use super::oracle::{Verdict, ensure};
use crate::{Event, Frame, Seat, Seats};

/// What is true of a refereed match for all its processes.
#[derive(Default)]
pub(super) struct Court {
    /// The inputs that the referee played in place of the players', and whether the match had no result then.
    pub substitutes: BTreeMap<(Frame, Seat), bool>,
    /// The seats that have flooded, or given something that the game does not permit.
    pub guilty: Seats,
}

/// The reports that one process owes its game.
#[derive(Default)]
pub(super) struct Debts {
    /// Frames on which a seat's input was not its player's, or its command was kept waiting.
    owed: BTreeSet<(Frame, Seat)>,
    /// The first frame that each seat's next report may name.
    reported: [Frame; crate::limits::SEATS],
}

impl Debts {
    pub fn owe(&mut self, frame: Frame, seat: Seat) {
        self.owed.insert((frame, seat));
    }

    /// Sets an update's events against the debts. None may be left from before the frame `due`.
    pub fn settle(&mut self, court: &Court, events: &[Event<()>], due: Frame) -> Verdict {
        for event in events {
            match event {
                Event::Substituted(seat, frames) => {
                    let next = std::mem::replace(&mut self.reported[seat.index()], frames.end);
                    ensure!(next <= frames.start, "it reported seat {seat}'s substitution on {frames:?} twice");
                    self.owed.retain(|(frame, of)| of != seat || !frames.contains(frame));
                }
                Event::Rejected(seats, why) => {
                    ensure!((*seats - court.guilty).is_empty(), "it said that honest seats {seats:?} {why}");
                }
                _ => {}
            }
        }
        match self.owed.first() {
            Some((frame, seat)) if *frame < due => Err(format!(
                "seat {seat}'s input or command on frame {frame} is not what its player gave, and no substitution was reported"
            )),
            _ => Ok(()),
        }
    }
}
