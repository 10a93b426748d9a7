//! Carries a match's datagrams by way of the head, between two members that cannot reach each other.
//!
//! A packet's payload is a member's id and a datagram: whom it is for on the way to the head, and whose on the way back.

use super::contacts::Contacts;
use super::info::MemberId;
use crate::Time;
use crate::link::{Allowance, LinkId, Wire};

/// The bytes a second that a head passes on in all, and in one burst.
const RATE: (u32, u32) = (256_000, 32_000);

pub(super) struct Detours {
    allowance: Allowance,
    payload: Vec<u8>,
}

pub(super) fn parse(payload: &[u8]) -> Option<(MemberId, &[u8])> {
    payload.split_first_chunk().map(|(id, datagram)| (MemberId(u32::from_le_bytes(*id)), datagram))
}

/// The link to a member, if this peer is its head.
pub(super) fn link_to(net: &Contacts, id: MemberId) -> Option<LinkId> {
    net.all.iter().rfind(|it| it.wish.is_some() && MemberId::of(&it.identity.key) == id).map(|it| it.link)
}

impl Detours {
    pub fn new() -> Detours {
        Detours { allowance: Allowance::new(RATE.0, RATE.1), payload: Vec::new() }
    }

    /// Counts a datagram that the head is to pass on, unless it has passed on too many.
    pub fn affords(&mut self, now: Time, datagram: &[u8]) -> bool {
        let room = self.allowance.has_room(now);
        self.allowance.charge(now, if room { datagram.len() as u32 + 64 } else { 0 });
        room
    }

    /// One that does not fit is lost, and the match's own link learns the size from that.
    pub fn send(&mut self, net: &mut Contacts, wire: &mut dyn Wire, link: LinkId, (id, datagram): (MemberId, &[u8])) {
        self.payload.clear();
        self.payload.extend(id.0.to_le_bytes().iter().chain(datagram));
        match net.links.get_mut(link) {
            Some(link) if link.room() < self.payload.len() => link.want_room(),
            _ => net.links.send(wire, link, 0, &self.payload),
        }
    }
}
