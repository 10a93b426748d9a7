//! What a game can learn about its peers.

use std::time::Duration;

use crate::link::Identity;
use crate::net::Net;
use crate::protocol::message::{Entry, Member};
use crate::{PeerId, Seats};

/// The times that the window was full for want of one peer's input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stalls {
    /// How many there were.
    pub count: u64,
    /// Time lost while the link worked, but the input was late.
    pub late: Duration,
    /// Time lost while the peer was out of reach.
    pub interrupted: Duration,
    /// Time lost while the survivors agreed on the peer's last frame.
    pub leaving: Duration,
}

/// How much of a state has arrived, in bytes of the saved state. What this peer could make for itself counts too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes that are in place.
    pub received: u64,
    /// All of them.
    pub total: u64,
}

/// A peer with seats or a referee, this one included, and the link to it. The figures are zero where there is no link.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PeerInfo {
    /// Its id. In the lobby it may still change.
    pub id: PeerId,
    /// Its seats, of which a referee has none. In the lobby they may still change.
    pub seats: Seats,
    /// Whether it is this peer.
    pub local: bool,
    /// Whether it has said that it is ready to start.
    pub ready: bool,
    /// Its seats' loadouts.
    pub loadouts: Vec<Vec<u8>>,
    /// The peer that forwards its inputs, while there is no direct link.
    pub detour: Option<PeerId>,
    /// The smoothed round trip, with the time that packets wait to be read.
    pub round_trip: Duration,
    /// The round trip's mean deviation.
    pub jitter: Duration,
    /// The share of its recent packets that were lost, from 0 to 1.
    pub loss: f32,
    /// How many frames this peer's clock is ahead of its clock.
    pub advantage: f32,
    /// The stalls that it caused.
    pub stalls: Stalls,
    /// The rollbacks that its inputs caused: entry `n` counts those of `n` frames.
    pub depths: Vec<u64>,
    /// Its seats' inputs that a referee substituted. Only the referee and the peer itself count them.
    pub substituted: u64,
}

/// The seats that a lobby is waiting for to make the starting state.
pub(super) fn loading(entries: &[Entry]) -> Seats {
    entries.iter().filter(|entry| entry.loading).fold(Seats::NONE, |seats, entry| seats | entry.seats)
}

impl PeerInfo {
    /// What the link to a peer shows of it.
    pub(super) fn linked(net: &Net, id: PeerId, identity: &Identity) -> PeerInfo {
        let info = PeerInfo { id, local: *identity == net.me(), ready: true, ..PeerInfo::default() };
        match net.links.to(identity).map(|link| &link.probe) {
            Some(probe) => PeerInfo { round_trip: probe.round_trip, jitter: probe.jitter, loss: probe.loss, ..info },
            None => info,
        }
    }

    pub(super) fn member(net: &Net, member: &Member) -> PeerInfo {
        PeerInfo { seats: member.seats, ..PeerInfo::linked(net, member.id, &member.identity) }
    }

    pub(super) fn lobby(net: &Net, entries: &[Entry]) -> Vec<PeerInfo> {
        let waiting = (0..).zip(entries).map(|(id, entry)| PeerInfo {
            seats: entry.seats,
            ready: entry.ready,
            loadouts: entry.loadouts.clone(),
            ..PeerInfo::linked(net, PeerId(id), &entry.identity)
        });
        waiting.collect()
    }
}
