//! Plays a [`tickback::Match`] in a Bevy app.
//!
//! The simulation stays a [`Game`], outside the ECS, so nothing of Bevy's is rolled back. Add a [`TickbackPlugin`],
//! set [`LocalInputs`] from a system, and insert a [`Net`] to play. `docs/bevy.md` has a whole example.

mod drive;
mod mirror;

use std::marker::PhantomData;

use bevy_app::{App, Plugin, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;
use tickback::Game;
use tickback::transport::{Transport, Udp};

pub use drive::{LocalInputs, MatchEffect, MatchEvent, Net};
pub use mirror::Mirror;

/// A [`Game`] that Bevy's threads can share. Nearly every game is one already.
pub trait SharedGame:
    Game<State: Send + Sync, Input: Send + Sync, Effect: Send + Sync> + Send + Sync + 'static
{
}

impl<G> SharedGame for G where
    G: Game<State: Send + Sync, Input: Send + Sync, Effect: Send + Sync> + Send + Sync + 'static
{
}

/// The plugin's steps, in order. They run in `RunFixedMainLoop`: after Bevy has read the devices, and before
/// `FixedUpdate` and `Update`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SystemSet)]
#[non_exhaustive]
pub enum TickbackSystems {
    /// For your systems that set [`LocalInputs`].
    Input,
    /// Updates the match, and writes its messages.
    Update,
    /// Brings [`Mirror`] entities in step with the state.
    Mirror,
}

/// Drives the [`Net`] of a game and a transport, while there is one. It goes by `Time<Real>`, so it needs Bevy's
/// `TimePlugin`, which `MinimalPlugins` and `DefaultPlugins` have.
pub struct TickbackPlugin<G, T = Udp> {
    mirrors: Vec<fn(&mut App)>,
    kinds: PhantomData<fn(G, T)>,
}

impl<G, T> Default for TickbackPlugin<G, T> {
    fn default() -> Self {
        TickbackPlugin { mirrors: Vec::new(), kinds: PhantomData }
    }
}

impl<G: SharedGame, T: Transport + Send + Sync + 'static> TickbackPlugin<G, T> {
    /// Keeps an entity with an `M` for each object that `M` finds in the state.
    #[must_use]
    pub fn mirror<M: Mirror<Game = G>>(mut self) -> Self {
        self.mirrors.push(|app| {
            app.add_systems(RunFixedMainLoop, mirror::keep_in_step::<M, T>.in_set(TickbackSystems::Mirror));
        });
        self
    }
}

impl<G: SharedGame, T: Transport + Send + Sync + 'static> Plugin for TickbackPlugin<G, T> {
    fn build(&self, app: &mut App) {
        let steps = (TickbackSystems::Input, TickbackSystems::Update, TickbackSystems::Mirror).chain();
        app.init_resource::<LocalInputs<G>>()
            .add_message::<MatchEvent<G>>()
            .add_message::<MatchEffect<G>>()
            .configure_sets(RunFixedMainLoop, steps.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop))
            .add_systems(RunFixedMainLoop, drive::update::<G, T>.in_set(TickbackSystems::Update))
            .add_systems(RunFixedMainLoop, drive::forget_inputs::<G>.in_set(TickbackSystems::Mirror));
        self.mirrors.iter().for_each(|add| add(app));
    }
}
