//! Runs one frame of a game from an input log.

use super::game::{Emitted, Hints, Scratch};
use super::{Game, Tick};
use crate::input::{History, Input, InputLog};
use crate::{Frame, Seat, Seats};

pub(crate) struct Stepper<G: Game> {
    pub game: G,
    inputs: Vec<G::Input>,
    scratch: Scratch,
    /// What the steps so far emitted. The caller empties it.
    pub emitted: Vec<Emitted<G::Effect>>,
    /// The winners, if the frame that was last read has finished the match.
    pub winners: Option<Seats>,
    /// For the next steps.
    pub hints: Hints,
}

impl<G: Game> Stepper<G> {
    pub fn new(game: G) -> Self {
        let emitted = Vec::with_capacity(16);
        Stepper { game, inputs: Vec::new(), scratch: Scratch::new(), emitted, winners: None, hints: Hints::PLAYED }
    }

    /// Runs the log's `frame`, which the game knows as `shown`. Returns the winners if the step finished the match.
    #[inline]
    pub fn step(&mut self, state: &mut G::State, log: &InputLog, frame: Frame, shown: Frame) -> Option<Seats> {
        self.read(log, frame);
        let (game, mut tick) = self.tick(log, frame, shown);
        tick.run(game, state);
        self.winners
    }

    /// Forgets the result and the effects of the steps so far.
    pub fn discard(&mut self) {
        self.emitted.clear();
        self.winners = None;
    }

    /// Puts a guess in the log for each input of `frame` that it lacks. A guess goes through bytes too, so that an equal
    /// real input is sure to give an equal step.
    #[inline]
    pub fn predict(&self, log: &mut InputLog, frame: Frame) {
        let game = &self.game;
        for seat in log.present(frame).iter() {
            if frame >= log.known_end(seat) {
                let lookup = |age| log.recent(seat, age).map(|bytes| decode(game, bytes));
                let ahead = frame.since(log.known_end(seat)).saturating_add(1).try_into().unwrap_or(u32::MAX);
                let history = History { last: lookup(0).unwrap_or_else(|| game.neutral()), lookup: &lookup, ahead };
                game.predict(seat, &history).encode(log.input_mut(frame, seat));
            }
        }
    }

    /// Takes the inputs of `frame`, for a [`tick`](Stepper::tick).
    #[inline]
    pub fn read(&mut self, log: &InputLog, frame: Frame) {
        let (game, present) = (&self.game, log.present(frame));
        let input = |seat| if present.contains(seat) { decode(game, log.input(frame, seat)) } else { game.neutral() };
        self.inputs.clear();
        self.inputs.extend((0..log.seats() as u8).map(Seat).map(input));
        self.winners = None;
    }

    #[inline]
    pub fn tick<'a>(&'a mut self, log: &'a InputLog, frame: Frame, shown: Frame) -> (&'a G, Tick<'a, G>) {
        let tick = Tick {
            frame: shown,
            inputs: &self.inputs,
            present: log.present(frame),
            commands: log.commands(frame),
            effects: &mut self.emitted,
            scratch: &mut self.scratch,
            winners: &mut self.winners,
            hints: self.hints,
        };
        (&self.game, tick)
    }
}

fn decode<G: Game>(game: &G, bytes: &[u8]) -> G::Input {
    G::Input::decode(bytes).unwrap_or_else(|| game.neutral())
}
