//! Runs one frame of a game from an input log.

use super::game::{Emitted, Scratch};
use super::{Game, Tick};
use crate::input::{History, Input, InputLog};
use crate::{Frame, Seat, Seats};

pub(crate) struct Stepper<G: Game> {
    pub game: G,
    inputs: Vec<G::Input>,
    scratch: Scratch,
    /// What the steps so far emitted. The caller empties it.
    pub emitted: Vec<Emitted<G::Effect>>,
}

impl<G: Game> Stepper<G> {
    pub fn new(game: G) -> Self {
        Stepper { game, inputs: Vec::new(), scratch: Scratch::new(), emitted: Vec::with_capacity(16) }
    }

    /// Runs the log's `frame`, which the game knows as `shown`. Returns the winners if the step finished the match.
    #[inline]
    pub fn step(&mut self, state: &mut G::State, log: &mut InputLog, frame: Frame, shown: Frame) -> Option<Seats> {
        let game = &self.game;
        let present = log.present(frame);
        let confirmed = frame < log.confirmed();
        self.inputs.clear();
        for seat in (0..log.seats() as u8).map(Seat) {
            if !present.contains(seat) {
                self.inputs.push(game.neutral());
                continue;
            }
            if !confirmed && frame >= log.known_end(seat) {
                let lookup = |age| log.recent(seat, age).map(|bytes| decode(game, bytes));
                let ahead = frame.since(log.known_end(seat)).saturating_add(1).try_into().unwrap_or(u32::MAX);
                let history = History { last: lookup(0).unwrap_or_else(|| game.neutral()), lookup: &lookup, ahead };
                game.predict(seat, &history).encode(log.input_mut(frame, seat));
            }
            // A guess goes through bytes too, so that an equal real input is sure to give an equal step.
            self.inputs.push(decode(game, log.input(frame, seat)));
        }
        let mut tick = Tick {
            frame: shown,
            inputs: &self.inputs,
            present,
            commands: log.commands(frame),
            effects: &mut self.emitted,
            scratch: &mut self.scratch,
            winners: None,
        };
        tick.run(game, state);
        tick.winners
    }
}

fn decode<G: Game>(game: &G, bytes: &[u8]) -> G::Input {
    G::Input::decode(bytes).unwrap_or_else(|| game.neutral())
}
