//! The match as a resource: inputs in, and messages out.

use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use tickback::transport::{Transport, Udp};
use tickback::{Effect, Event, Match, Seat, limits};

use crate::SharedGame;

/// The match that is being played. Insert it to start, and remove it to say goodbye.
#[derive(Resource)]
pub struct Net<G: SharedGame, T: Transport + Send + Sync + 'static = Udp>(pub Match<G, T>);

impl<G: SharedGame, T: Transport + Send + Sync> Deref for Net<G, T> {
    type Target = Match<G, T>;

    fn deref(&self) -> &Match<G, T> {
        &self.0
    }
}

impl<G: SharedGame, T: Transport + Send + Sync> DerefMut for Net<G, T> {
    fn deref_mut(&mut self) -> &mut Match<G, T> {
        &mut self.0
    }
}

/// What the players at this machine press. Set it on every display frame: a seat that gets nothing plays the neutral
/// input.
#[derive(Resource)]
pub struct LocalInputs<G: SharedGame> {
    all: Option<G::Input>,
    seats: [Option<G::Input>; limits::SEATS],
}

impl<G: SharedGame> Default for LocalInputs<G> {
    fn default() -> Self {
        LocalInputs { all: None, seats: Default::default() }
    }
}

impl<G: SharedGame> LocalInputs<G> {
    /// Sets the input of every local seat that is given none of its own.
    pub fn set(&mut self, input: G::Input) {
        self.all = Some(input);
    }

    /// Sets the input of one of [`Match::local_seats`]. Any other seat's is ignored.
    pub fn set_for(&mut self, seat: Seat, input: G::Input) {
        if let Some(place) = self.seats.get_mut(seat.index()) {
            *place = Some(input);
        }
    }
}

/// Any event of the match but an effect.
#[derive(Message)]
pub struct MatchEvent<G: SharedGame>(pub Event<G::Effect>);

/// News of an effect: predicted once, and later confirmed or cancelled once.
#[derive(Message)]
pub struct MatchEffect<G: SharedGame>(pub Effect<G::Effect>);

pub(crate) fn update<G: SharedGame, T: Transport + Send + Sync + 'static>(
    net: Option<ResMut<Net<G, T>>>,
    time: Res<Time<Real>>,
    inputs: Res<LocalInputs<G>>,
    mut events: MessageWriter<MatchEvent<G>>,
    mut effects: MessageWriter<MatchEffect<G>>,
) {
    let LocalInputs { all, seats } = &*inputs;
    let Some(mut net) = net else { return };
    let all = all.clone().unwrap_or_else(|| net.game().neutral());
    net.update_each(time.elapsed().into(), |seat| seats[seat.index()].as_ref().unwrap_or(&all).clone());
    for event in net.events() {
        match event {
            Event::Effect(effect) => _ = effects.write(MatchEffect(effect)),
            event => _ = events.write(MatchEvent(event)),
        }
    }
}

/// Apart from `update`, since the plugins of two transports share a game's inputs.
pub(crate) fn forget_inputs<G: SharedGame>(mut inputs: ResMut<LocalInputs<G>>) {
    *inputs = LocalInputs::default();
}
