//! Which of this machine's addresses each peer sends to.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use crate::Time;

/// Several times the players and spectators that one peer can have.
const CAPACITY: usize = 256;
/// After this much silence the system chooses again, so that a peer whose route has changed can dial anew.
const LIFE: Duration = Duration::from_secs(3);

struct Entry {
    peer: SocketAddr,
    local: IpAddr,
    heard: Time,
    /// Orders the datagrams of one update, which all have the same time.
    serial: u64,
    /// Datagrams sent to it. Anyone can be heard, but only a peer is sent to again and again.
    sent: u8,
}

impl Entry {
    fn is_live(&self, now: Time) -> bool {
        now.since(self.heard) < LIFE
    }
}

pub(super) struct Sources {
    entries: Vec<Entry>,
    serial: u64,
}

impl Sources {
    pub fn new() -> Sources {
        Sources { entries: Vec::with_capacity(CAPACITY), serial: 0 }
    }

    /// Notes that a datagram from `peer` has arrived at `local`.
    pub fn hear(&mut self, now: Time, peer: SocketAddr, local: IpAddr) {
        self.serial += 1;
        let new = Entry { peer, local, heard: now, serial: self.serial, sent: 0 };
        if let Some(known) = self.entries.iter_mut().find(|it| it.peer == peer) {
            *known = Entry { sent: known.sent, ..new };
        } else if self.entries.len() < CAPACITY {
            self.entries.push(new);
        } else if let Some(least) = self.entries.iter_mut().min_by_key(|it| (it.is_live(now), it.sent, it.serial)) {
            *least = new;
        }
    }

    /// The address that the next datagram to `peer` must leave from.
    pub fn pick(&mut self, now: Time, peer: SocketAddr) -> Option<IpAddr> {
        let entry = self.entries.iter_mut().find(|it| it.peer == peer).filter(|it| it.is_live(now))?;
        entry.sent = entry.sent.saturating_add(1);
        Some(entry.local)
    }

    pub fn forget(&mut self, peer: SocketAddr) {
        self.entries.retain(|it| it.peer != peer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(127, 0, 0, 2));

    fn peer(port: u16) -> SocketAddr {
        ([127, 0, 0, 1], port).into()
    }

    #[test]
    fn a_flood_of_strangers_who_are_each_answered_evicts_no_live_peer() {
        let (mut sources, now) = (Sources::new(), Time::ZERO);
        sources.hear(now, peer(1), LOCAL);
        (0..60).for_each(|_| _ = sources.pick(now, peer(1)));
        for stranger in (2..10_000).map(peer) {
            sources.hear(now, stranger, LOCAL);
            assert_eq!(sources.pick(now, stranger), Some(LOCAL));
        }
        assert_eq!(sources.pick(now, peer(1)), Some(LOCAL));
        assert_eq!((sources.entries.len(), sources.entries.capacity()), (CAPACITY, CAPACITY));
    }

    #[test]
    fn peers_that_have_fallen_silent_make_room() {
        let (mut sources, later) = (Sources::new(), Time::ZERO + LIFE);
        for old in (0..CAPACITY as u16).map(peer) {
            sources.hear(Time::ZERO, old, LOCAL);
            sources.pick(Time::ZERO, old);
        }
        assert_eq!(sources.pick(later, peer(0)), None);
        [1000, 1001].into_iter().for_each(|port| sources.hear(later, peer(port), LOCAL));
        assert_eq!([1000, 1001].map(|port| sources.pick(later, peer(port))), [Some(LOCAL); 2]);
    }
}
