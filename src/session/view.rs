//! What a game can learn about its peers.

use std::time::Duration;

use super::shared::Shared;
use super::{Role, Session};
use crate::link::{Identity, Wire};
use crate::{Frame, PeerId, Seats};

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

impl PeerInfo {
    /// What the link to a peer shows of it.
    pub(super) fn of(shared: &Shared, identity: &Identity) -> PeerInfo {
        let info = PeerInfo { local: *identity == shared.me(), ..PeerInfo::default() };
        match shared.links.to(identity).map(|link| &link.probe) {
            Some(probe) => PeerInfo { round_trip: probe.round_trip, jitter: probe.jitter, loss: probe.loss, ..info },
            None => info,
        }
    }
}

impl Session {
    /// For the lab: this member's life and those of the members that it has not closed. False if it is no member.
    pub fn circle(&self, own: &mut u64, fellows: &mut Vec<u64>) -> bool {
        *own = self.shared.me().life;
        fellows.clear();
        fellows.extend(self.mesh().iter().flat_map(|mesh| mesh.open()).map(|peer| peer.member.identity.life));
        // A referee is the only member of its match.
        fellows.extend(Some(*own).filter(|_| self.is_referee()));
        self.mesh().is_some() || self.is_referee()
    }

    /// For the lab: where this member's stream starts.
    pub fn first_frame(&self) -> Option<Frame> {
        match &self.role {
            Role::Client(client) => Some(client.start),
            _ => self.mesh().map(|mesh| mesh.own().member.start),
        }
    }

    /// For the lab: sends a client's referee this many packets that are genuine, and hold nothing.
    pub fn flood(&mut self, wire: &mut dyn Wire, packets: u64) {
        if let Role::Client(client) = &self.role {
            (0..packets).for_each(|_| self.shared.links.send(wire, client.following.sponsor, 0, &[]));
        }
    }

    /// For the lab: the longest queue of steady play, and the longest that grows while a state is sent, in frames.
    pub fn backlog(&self) -> (u64, u64) {
        let log = self.play.as_ref().map_or(0, |play| play.log.confirmed().since(play.log.first()));
        let steady = match &self.role {
            Role::Member(mesh) => mesh.backlog(),
            Role::Referee(referee) => referee.backlog(),
            Role::Client(client) => client.stream.end().since(client.stream.first()),
            Role::Host(_) | Role::Visitor(_) => 0,
        };
        (steady, log.max(self.audience.backlog()))
    }

    /// The peers that have seats, and their referee. What the timeline knows of them is left empty.
    pub fn peers(&self) -> Vec<PeerInfo> {
        let linked = |identity: &Identity| PeerInfo::of(&self.shared, identity);
        let entries = match &self.role {
            Role::Host(lobby) => &lobby.entries,
            Role::Visitor(visitor) => &visitor.lobby,
            Role::Referee(referee) => return referee.peers(&self.shared),
            Role::Client(client) => return client.peers(&self.shared),
            Role::Member(mesh) => {
                let members = mesh.open().map(|peer| PeerInfo {
                    id: peer.member.id,
                    seats: peer.member.seats,
                    ready: true,
                    detour: peer.via.filter(|_| !peer.direct),
                    advantage: peer.offset.typical as f32,
                    stalls: peer.stalls,
                    ..linked(&peer.member.identity)
                });
                return members.collect();
            }
        };
        let waiting = (0..).zip(entries).map(|(id, entry)| PeerInfo {
            id: PeerId(id),
            seats: entry.seats,
            ready: entry.ready,
            loadouts: entry.loadouts.clone(),
            ..linked(&entry.identity)
        });
        waiting.collect()
    }
}
