//! The game's side of a referee: what it is asked, and how it hears of the rulings.

use super::event::{Event, Rejection};
use crate::input::Input;
use crate::protocol::record::Ruling;
use crate::session::Judge;
use crate::{Frame, Game, Seat, Seats, limits};

impl<G: Game> Judge for G {
    fn input(&self, seat: Seat, bytes: &[u8]) -> bool {
        G::Input::decode(bytes).is_some_and(|input| self.permits_input(seat, &input))
    }

    fn command(&self, seat: Seat, bytes: &[u8]) -> bool {
        self.permits_command(seat, bytes)
    }

    fn repeat_bytes(&self, bytes: &mut [u8]) {
        G::Input::decode(bytes).into_iter().for_each(|input| self.repeat(input).encode(bytes));
    }
}

/// Turns rulings into events, with one event for a run of substitutions.
#[derive(Default)]
pub(super) struct Rulings {
    /// The seats that are in a run, where each one's began, and where they all end so far.
    open: Seats,
    starts: [Frame; limits::SEATS],
    end: Frame,
    /// The seats whose inputs were rejected on the last frame.
    rejected: Seats,
    pub substituted: [u64; limits::SEATS],
}

impl Rulings {
    /// Whether a frame with no ruling would change nothing here.
    #[inline]
    pub fn is_idle(&self) -> bool {
        (self.open | self.rejected).is_empty()
    }

    /// Takes a confirmed frame's ruling. `frame` is the game's own count, and `None` after a result, when inputs do
    /// nothing. A run is reported when it ends, or is `longest` frames long.
    pub fn note<E>(&mut self, ruling: Ruling, frame: Option<Frame>, longest: u64, news: &mut Vec<Event<E>>) {
        let inputs = ruling.inputs - std::mem::replace(&mut self.rejected, ruling.inputs);
        let causes =
            [(inputs, Rejection::Input), (ruling.commands, Rejection::Command), (ruling.floods, Rejection::Flood)];
        news.extend(causes.into_iter().filter(|it| !it.0.is_empty()).map(|(seats, why)| Event::Rejected(seats, why)));
        let Some(frame) = frame else { return };
        let substituted = ruling.late | ruling.inputs;
        self.report(self.open - substituted, news);
        (substituted - self.open).iter().for_each(|seat| self.starts[seat.index()] = frame);
        substituted.iter().for_each(|seat| self.substituted[seat.index()] += 1);
        (self.open, self.end) = (substituted, frame + 1);
        self.report(substituted.iter().filter(|it| self.end.since(self.starts[it.index()]) >= longest).collect(), news);
    }

    /// Reports the runs that are under way, as no frame will end them.
    pub fn flush<E>(&mut self, news: &mut Vec<Event<E>>) {
        self.report(self.open, news);
    }

    fn report<E>(&mut self, seats: Seats, news: &mut Vec<Event<E>>) {
        news.extend(seats.iter().map(|seat| Event::Substituted(seat, self.starts[seat.index()]..self.end)));
        self.open = self.open - seats;
    }
}
