//! Ways to a peer that cannot simply be dialled: knocking to open a router, and a tunnel through a third peer.

use std::time::Duration;

use super::open::{Aside, Standing};
use super::{Addr, Identity, Links, Outlet, Wire, channel};
use crate::Time;

/// What a tunnel puts around a datagram: a packet's header and tag, its flags, a kind and an address.
pub(super) const WRAPPING: usize = channel::OVERHEAD + 2 + size_of::<Addr>();

/// What IPv4 and UDP add to that.
const HEADERS: usize = 28;

/// A datagram that only opens its sender's router.
pub(super) const KNOCK: [u8; 1] = [0x83];
const KNOCK_INTERVAL: Duration = Duration::from_millis(200);
const KNOCKING: Duration = Duration::from_secs(3);
const MAX_KNOCKS: usize = 32;

/// Where a datagram goes to, or comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Route<'a> {
    pub address: &'a Addr,
    /// The peer that carries it, if it does not travel directly.
    pub via: Option<&'a Identity>,
}

/// A datagram that waits to go into a tunnel.
pub(super) struct Parcel {
    pub via: Identity,
    pub kind: Aside,
    /// The far end's address, and the datagram.
    pub bytes: Vec<u8>,
}

pub(super) struct Knock {
    address: Addr,
    pub due: Time,
    until: Time,
}

impl Links {
    /// Writes to an address for a while, starting after `delay`, so that this peer's router lets its hellos in.
    pub fn knock(&mut self, address: Addr, delay: Duration) {
        let (due, until) = (self.now.time + delay, self.now.time + delay + KNOCKING);
        if let Some(knock) = self.knocks.iter_mut().find(|knock| knock.address == address) {
            knock.until = until;
        } else if self.knocks.len() < MAX_KNOCKS && !self.reaches_directly(&address) {
            self.knocks.push(Knock { address, due, until });
        }
    }

    #[cold]
    pub(super) fn flush_knocks(&mut self, wire: &mut dyn Wire) {
        let (now, mut knocks) = (self.now.time, std::mem::take(&mut self.knocks));
        knocks.retain(|knock| now < knock.until && !self.reaches_directly(&knock.address));
        for knock in knocks.iter_mut().filter(|knock| now >= knock.due) {
            let route = Route { address: &knock.address, via: None };
            Outlet { wire, now, buffers: &mut self.buffers }.send(route, &KNOCK);
            knock.due = now + KNOCK_INTERVAL;
        }
        self.knocks = knocks;
    }

    /// The members that could carry a tunnel.
    pub(super) fn carriers(&self) -> Vec<Identity> {
        let direct = self.iter().filter(|link| link.via.is_none() && link.probe.is_up(self.now));
        direct.filter(|link| link.standing == Standing::Member).map(|link| link.remote).collect()
    }

    /// Passes a datagram on between two players, of whom one at least is a member.
    pub(super) fn forward(&mut self, slot: u8, to: &Addr, datagram: &[u8]) {
        let target = self.iter().filter(|link| link.address == *to && link.via.is_none()).last();
        let Some((via, standing)) = target.map(|link| (link.remote, link.standing)) else { return };
        let Some(from) = self.open[usize::from(slot)].as_ref().filter(|link| link.via.is_none()) else { return };
        let allowed = match (from.standing, standing) {
            (Standing::Member, Standing::Member | Standing::Applicant) => true,
            (Standing::Applicant, Standing::Member) => self.forwarding.has_room(self.now.time),
            _ => false,
        };
        if allowed {
            if from.standing == Standing::Applicant {
                self.forwarding.charge(self.now.time, (datagram.len() + WRAPPING + HEADERS) as u32);
            }
            self.buffers.parcels.push(Parcel {
                via,
                kind: Aside::Forwarded,
                bytes: [&from.address, datagram].concat(),
            });
        }
    }

    #[cold]
    pub(super) fn flush_parcels(&mut self, wire: &mut dyn Wire) {
        for Parcel { via, kind, bytes } in std::mem::take(&mut self.buffers.parcels) {
            let mut links = self.open.iter_mut().flatten().chain(self.closing.iter_mut().map(|it| &mut it.link));
            if let Some(link) = links.find(|link| link.remote == via && link.via.is_none()) {
                link.send_aside(&mut Outlet { wire, now: self.now.time, buffers: &mut self.buffers }, kind, &bytes);
            }
        }
    }
}
