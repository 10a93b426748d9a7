//! Who is in a session of peers, and how GGPO's numbered players become the engine's peers and seats.

use std::ffi::c_int;
use std::net::{Ipv4Addr, SocketAddr};

use super::abi::{Code, Handle, MAX_SPECTATORS, Outcome};
use super::client::Client;
use super::gate::Gate;
use super::remote::Remote;
use super::schedule::Schedule;
use super::session::Newcomer;
use crate::transport::TbAddress;

/// The handles of the first player and of the first spectator.
pub(super) const FIRST_PLAYER: Handle = 1;
const FIRST_SPECTATOR: Handle = 1000;

pub(super) enum Player {
    Missing,
    Local(Schedule),
    Remote(Remote),
}

pub(super) struct Players {
    /// By number, from 0.
    pub all: Vec<Player>,
    pub spectators: Vec<Remote>,
}

/// The index of the player with this number.
pub(super) fn index_of(number: c_int, players: usize) -> Outcome<usize> {
    let refuse =
        || Code::PlayerOutOfRange.because(format_args!("`player_num` is {number}, and must be from 1 to {players}"));
    (1..=players as c_int).contains(&number).then(|| number as usize - 1).ok_or_else(refuse)
}

impl Players {
    pub fn new(count: usize) -> Players {
        Players { all: (0..count).map(|_| Player::Missing).collect(), spectators: Vec::new() }
    }

    /// In a room, which has no `gate`, addresses are ignored.
    pub fn add(&mut self, newcomer: Newcomer, gate: Option<&Gate>) -> Outcome<Handle> {
        let admit = |address: Outcome<SocketAddr>| gate.map(|gate| Ok::<_, Code>(gate.admit(address?)?)).transpose();
        let (number, address) = match newcomer {
            Newcomer::Spectator(_) if gate.is_none() => {
                return Err(Code::Unsupported.because("a room has no spectators"));
            }
            Newcomer::Spectator(_) if self.spectators.len() == MAX_SPECTATORS => {
                return Err(Code::TooManySpectators.because("a session serves 32 spectators"));
            }
            Newcomer::Spectator(address) => {
                let handle = FIRST_SPECTATOR + self.spectators.len() as Handle;
                self.spectators.push(Remote::new(handle, admit(address)?));
                return Ok(handle);
            }
            Newcomer::Local(number) => (number, None),
            Newcomer::Remote(number, address) => (number, Some(address)),
        };
        let index = index_of(number, self.all.len())?;
        let handle = FIRST_PLAYER + index as Handle;
        self.all[index] = match (&self.all[index], address) {
            (Player::Missing, None) => Player::Local(Schedule::new()),
            (Player::Missing, Some(address)) => Player::Remote(Remote::new(handle, admit(address)?)),
            _ => return Err(Code::InvalidRequest.because(format_args!("player {number} has been added already"))),
        };
        Ok(handle)
    }

    pub fn is_complete(&self) -> bool {
        !self.all.iter().any(|player| matches!(player, Player::Missing))
    }

    #[inline]
    pub fn locals(&self) -> impl Iterator<Item = (usize, &Schedule)> {
        self.all
            .iter()
            .enumerate()
            .filter_map(|(index, it)| if let Player::Local(it) = it { Some((index, it)) } else { None })
    }

    /// The remote players that are still there.
    #[inline]
    pub fn remotes(&mut self) -> impl Iterator<Item = (usize, &mut Remote)> {
        let remote = |(index, it)| if let &mut Player::Remote(ref mut it) = it { Some((index, it)) } else { None };
        self.all.iter_mut().enumerate().filter_map(remote).filter(|(_, it)| !it.is_gone())
    }

    /// The peers that are still there in the order of their first players, and which of them this one is. All come to the
    /// same order, though each has its own addresses for the others.
    pub fn peers(&self) -> (Vec<TbAddress>, usize) {
        let (own, mut peers) = (TbAddress::of((Ipv4Addr::UNSPECIFIED, 0).into()), Vec::<TbAddress>::new());
        for player in &self.all {
            let address = match player {
                Player::Remote(remote) => remote.address.filter(|_| !remote.is_gone()),
                _ => Some(own),
            };
            peers.extend(address.filter(|new| peers.iter().all(|known| known.bytes != new.bytes)));
        }
        let me = peers.iter().position(|it| it.bytes == own.bytes).unwrap_or(0);
        (peers, me)
    }

    /// Tells the game that these remote players are gone, and so are any others at their machines. None can come back.
    pub fn disconnect(&mut self, client: &Client, gate: &Gate, chosen: impl Fn(usize) -> bool) {
        let chosen = Vec::from_iter(self.remotes().filter(|it| chosen(it.0)).map(|(index, it)| (index, it.address)));
        let place = |address: Option<TbAddress>| address.map(|it| it.bytes);
        for (index, remote) in self.remotes() {
            if chosen.iter().any(|it| it.0 == index || (it.1.is_some() && place(it.1) == place(remote.address))) {
                remote.disconnect(client);
                remote.address.into_iter().for_each(|address| gate.shut_out(address));
            }
        }
    }
}
