//! Who presses the buttons of the local seats: a script, people or bots.

use std::rc::Rc;

use tickback::input::Script;
use tickback::state::State;
use tickback::{Frame, Match, Seat};

use crate::{Demo, InputOf, StateOf, Wire};

pub(crate) struct Players<D: Demo> {
    script: Option<Rc<Script>>,
    /// The seed and a copy of the state if there can be one, since the match cannot be read while it asks for inputs.
    sight: Option<(u64, Option<StateOf<D>>)>,
    /// By seat.
    pilots: [Option<Pilot<D>>; tickback::limits::SEATS],
}

/// A bot that moves once a frame, however often it is asked.
struct Pilot<D: Demo> {
    bot: D::Bot,
    latest: Option<(Frame, Option<InputOf<D>>)>,
}

impl<D: Demo> Players<D> {
    pub fn new(script: Option<Rc<Script>>) -> Self {
        Players { script, sight: None, pilots: Default::default() }
    }

    /// Has the bots start afresh.
    pub fn clear(&mut self) {
        (self.sight, self.pilots) = Default::default();
    }

    /// Lets the bots look at the state.
    pub fn prepare<T: Wire>(&mut self, net: &Match<D::Game, T>) {
        if self.script.is_none() && !net.local_seats().is_empty() {
            self.sight = net.setup().map(|setup| setup.seed).zip(net.state().map(State::duplicate));
        }
    }

    /// The script's input if there is one, else the person's, else the bot's once it has seen a state.
    pub fn input(&mut self, seat: Seat, frame: Frame, person: Option<InputOf<D>>) -> Option<InputOf<D>> {
        self.script.as_ref().map(|script| script.input(seat, frame)).or(person).or_else(|| {
            let (seed, state) = self.sight.as_ref()?;
            let Pilot { bot, latest } =
                self.pilots[seat.index()].get_or_insert_with(|| Pilot { bot: D::bot(*seed, seat), latest: None });
            latest.take_if(|(asked, _)| *asked != frame);
            let mut play = || match state {
                Some(state) => Some(D::play(bot, state)),
                None => D::play_blind(bot),
            };
            latest.get_or_insert_with(|| (frame, play())).1.clone()
        })
    }
}
