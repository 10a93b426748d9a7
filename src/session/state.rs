//! The states that a session can be in.

use super::join::{Follower, Joiner};
use super::lobby::Lobby;
use super::mesh::Mesh;
use super::referee::{Client, Referee};
use super::role::{Role, Stage};
use crate::{End, Time};

pub(super) enum State {
    /// A host or referee before frame 0.
    Lobby(Box<Lobby>),
    /// Looking for a match, or waiting in its lobby.
    Joining(Box<Joiner>),
    /// A spectator, or a player on the way to a seat.
    Following(Box<Follower>),
    Mesh(Box<Mesh>),
    Referee(Box<Referee>),
    Client(Box<Client>),
    /// The state that it ended in stays, for the game to ask about.
    Ended(End, Option<Box<State>>),
}

/// The role of a session that ended between two states.
struct Nobody;

impl Role for Nobody {
    fn stage(&self, _: Time) -> Stage {
        Stage::Connecting
    }
}

/// Evaluates `$call` with the state's role. Each arm calls its own type, so a tick pays for no dynamic dispatch.
macro_rules! with_role {
    ($state:expr, $role:ident => $call:expr, $ended:pat => $otherwise:expr) => {
        match $state {
            State::Mesh($role) => $call,
            State::Client($role) => $call,
            State::Referee($role) => $call,
            State::Following($role) => $call,
            State::Joining($role) => $call,
            State::Lobby($role) => $call,
            $ended => $otherwise,
        }
    };
}
pub(super) use with_role;

impl State {
    pub fn role(&self) -> &dyn Role {
        with_role!(self, role => &**role, State::Ended(_, last) => last.as_deref().map_or(&Nobody, State::role))
    }

    /// The role, unless the session has ended.
    pub fn active(&mut self) -> Option<&mut dyn Role> {
        with_role!(self, role => Some(&mut **role), State::Ended(..) => None)
    }

    pub fn take(&mut self) -> State {
        std::mem::replace(self, State::Ended(End::Left, None))
    }
}
