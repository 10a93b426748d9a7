//! A match in figures.

use super::Match;
use crate::transport::Transport;
use crate::{Game, PeerInfo, Seats, Snapshots, limits};

/// This peer's totals since it was made. [`Match::peers`] has the figures of each link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Entry `n` counts the rollbacks that resimulated `n` frames.
    pub depths: Vec<u64>,
    /// The input delay in force.
    pub delay: u32,
    /// The snapshot scheme in use.
    pub snapshots: Snapshots,
    /// Datagrams sent.
    pub packets_sent: u64,
    /// Their bytes, without the transport's headers.
    pub bytes_sent: u64,
    /// Datagrams dropped as damaged, forged, or of no present link.
    pub packets_invalid: u64,
    /// Datagrams dropped as repeated or too old.
    pub packets_replayed: u64,
    /// Desyncs reported.
    pub desyncs: u64,
    /// States taken to mend one.
    pub repairs: u64,
    /// Inputs that a referee substituted: those of every seat on the referee, and its own on a client.
    pub substituted: u64,
}

impl Stats {
    /// The number of rollbacks.
    pub fn rollbacks(&self) -> u64 {
        self.depths.iter().sum()
    }

    /// The frames resimulated by the deepest rollback.
    pub fn max_depth(&self) -> u32 {
        self.depths.iter().rposition(|&count| count > 0).unwrap_or(0) as u32
    }

    /// The frames resimulated per rollback.
    pub fn mean_depth(&self) -> f64 {
        (0..).zip(&self.depths).map(|(depth, count)| depth * count).sum::<u64>() as f64 / self.rollbacks().max(1) as f64
    }
}

impl<G: Game, T: Transport> Match<G, T> {
    fn depths(&self, seats: Seats) -> Vec<u64> {
        let of =
            |seat: crate::Seat, depth| self.running.as_ref().map_or(0, |it| it.timeline.depths[seat.index()][depth]);
        (0..=limits::WINDOW as usize).map(|depth| seats.iter().map(|seat| of(seat, depth)).sum()).collect()
    }

    fn substituted(&self, seats: Seats) -> u64 {
        self.running.as_ref().map_or(0, |it| seats.iter().map(|seat| it.rulings.substituted[seat.index()]).sum())
    }

    /// This peer's totals.
    pub fn stats(&self) -> Stats {
        let (traffic, running) = (self.net.links.traffic(), self.running.as_ref());
        let scheme = |ring| if ring { Snapshots::Ring } else { Snapshots::Trailing };
        Stats {
            depths: self.depths(Seats::first(limits::SEATS)),
            delay: self.session.delay(),
            snapshots: running.map_or(self.preferences.snapshots, |it| scheme(it.timeline.uses_ring())),
            packets_sent: traffic.packets_sent,
            bytes_sent: traffic.bytes_sent,
            packets_invalid: traffic.invalid,
            packets_replayed: traffic.replayed,
            desyncs: running.map_or(0, |it| it.desyncs),
            repairs: running.map_or(0, |it| it.repairs.total),
            substituted: self.substituted(Seats::first(limits::SEATS)),
        }
    }

    /// The peers in the lobby or the match, this one included, in order of id. A referee comes first, and has no
    /// seats. A spectator sees none.
    pub fn peers(&self) -> Vec<PeerInfo> {
        let mut peers = self.session.peers(&self.net);
        for peer in &mut peers {
            peer.depths = self.depths(peer.seats);
            peer.substituted = self.substituted(peer.seats);
            if let Some(setup) = self.setup() {
                peer.loadouts =
                    peer.seats.iter().filter_map(|seat| setup.loadouts.get(seat.index()).cloned()).collect();
            }
        }
        peers
    }
}
