//! The host before frame 0: it seats the guests, tells them of each other, and starts when all are ready.

use std::time::Duration;

use super::info::PeerInfo;
use super::local::Local;
use super::outbox::{Notice, Outbox};
use super::role::{Change, Role, Stage};
use super::roster;
use crate::link::{LinkId, Standing};
use crate::net::{Net, Topic};
use crate::protocol::Rules;
use crate::protocol::message::{Entry, Member, Message, Start};
use crate::state::Checksum;
use crate::{End, Frame, PeerId, Refusal, Seats, Time};

/// A host with a seat token starts no new match for this long after a first guest has shown that its network is up,
/// so that the old one's members can find it first. With no guest it waits for the connect timeout.
const RECALL: Duration = Duration::from_secs(2);

pub(super) struct Lobby {
    /// Still without loadouts and with the settings that depend on the first state unset.
    draft: Rules,
    /// How many seats must be taken to start.
    quorum: usize,
    /// The host first, then the guests in order of seats.
    entries: Vec<Entry>,
    proposed: bool,
    lonely_since: Time,
    first_guest: Option<Time>,
}

impl Lobby {
    pub fn new(draft: Rules, quorum: usize) -> Lobby {
        Lobby { draft, quorum, entries: Vec::new(), proposed: false, lonely_since: Time::ZERO, first_guest: None }
    }

    fn seat_guests(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        let entry = |identity, address, loadouts: &Vec<_>, ready| Entry {
            identity,
            address,
            seats: Seats::NONE,
            loadouts: loadouts.clone(),
            ready,
        };
        let mut guests: Vec<(LinkId, Entry)> = Vec::new();
        for contact in &net.contacts {
            // One that was in an earlier match here is looking for that match, not for a new one.
            let request = contact.request.as_ref().filter(|it| it.is_player() && it.resume.is_none());
            let link = net.links.get(contact.link).filter(|link| net.is_up(link));
            if let Some((link, it)) = link.zip(request) {
                // A guest that has restarted takes the place of its former self.
                guests.retain(|(_, old)| old.identity.key != link.remote.key && old.address != Some(link.address));
                guests.push((link.id, entry(link.remote, Some(link.address), &it.loadouts, it.ready)));
            }
        }
        let listed = |entry: &Entry| local.listed.iter().position(|address| Some(*address) == entry.address);
        let seated = |entry: &Entry| self.entries.iter().position(|it| it.identity.key == entry.identity.key);
        guests.sort_by_key(|(_, entry)| listed(entry).or(seated(entry)).unwrap_or(usize::MAX));

        let mut open = Seats::first(self.draft.setup.seats());
        let mut seat = |entry: Entry| {
            let seats = roster::lowest_seats(open, entry.loadouts.len())?;
            open = open - seats;
            Some(Entry { seats, ..entry })
        };
        self.entries = seat(entry(net.me(), None, &local.loadouts, local.ready)).into_iter().collect();
        for (link, guest) in guests {
            let expected = local.listed.is_empty() || listed(&guest).is_some();
            match expected.then(|| seat(guest)).flatten() {
                Some(guest) => self.entries.push(guest),
                None => out.refuse(net, link, Refusal::Full),
            }
        }
    }

    fn tell_guests(&self, local: &Local, net: &mut Net) {
        let mut shown = self.entries.clone();
        // With no addresses, a referee's guests link only to the referee.
        shown.iter_mut().filter(|_| !local.is_player()).for_each(|entry| entry.address = None);
        for entry in &self.entries[1..] {
            if let Some(link) = net.links.to(&entry.identity).map(|link| link.id) {
                net.tell(link, Topic::Match, &shown, || Message::Lobby(shown.clone()));
            }
        }
    }

    pub fn start(&self, rules: Rules, checksum: Checksum) -> Start {
        let found = |(id, entry): (u32, &Entry)| Member {
            id: PeerId(id),
            identity: entry.identity,
            address: entry.address,
            seats: entry.seats,
            start: Frame(0),
        };
        Start { rules, checksum, founders: (0..).zip(&self.entries).map(found).collect() }
    }
}

impl Role for Lobby {
    fn stage(&self, _: Time) -> Stage {
        Stage::Lobby
    }

    fn peers(&self, net: &Net) -> Vec<PeerInfo> {
        PeerInfo::lobby(net, &self.entries)
    }

    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        let mut claims = net.contacts.iter().filter_map(|contact| contact.claim.as_ref());
        if claims.any(|claim| Some(claim.match_id) == local.token_match) {
            return Some(Change::Recalled);
        }
        if self.proposed {
            return None;
        }
        net.prune(|_, _| false);
        self.seat_guests(local, net, out);
        self.tell_guests(local, net);
        // A referee's guests link to no one else.
        let seated = |identity| local.is_player() && self.entries.iter().any(|entry| entry.identity == identity);
        net.set_standings(|contact, _| if seated(contact.identity) { Standing::Member } else { Standing::Onlooker });
        let taken: usize = self.entries.iter().map(|entry| entry.seats.len()).sum();
        let all_listed = self.entries.len() >= local.listed.len();
        self.first_guest = self.first_guest.or((self.entries.len() > 1).then_some(net.awake()));
        let recall = self.first_guest.map_or(local.connect_timeout.into(), |at| at + RECALL);
        let free = local.token_match.is_none() || net.awake() >= recall;
        if free && taken >= self.quorum && all_listed && self.entries.iter().all(|entry| entry.ready) {
            let mut rules = self.draft.clone();
            let loadouts = self.entries.iter().flat_map(|entry| &entry.loadouts);
            rules.setup.loadouts.iter_mut().zip(loadouts).for_each(|(seats, loadout)| seats.clone_from(loadout));
            out.notify(Notice::Propose(Box::new(rules)));
            self.proposed = true;
            return None;
        }
        // An open lobby waits for good, but one that expects certain peers gives up on them.
        if self.entries.len() > 1 && all_listed {
            self.lonely_since = net.awake();
        } else if (local.token_match.is_some() || !all_listed)
            && net.awake().since(self.lonely_since) > local.connect_timeout
        {
            out.finish(End::TimedOut);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::message::JoinRequest;
    use crate::session::fixtures::{dial, local, net, request, rules};

    #[test]
    fn guests_are_seated_in_turn_until_the_match_is_full_and_it_starts_when_all_are_ready() {
        let (mut lobby, local, mut net, mut out) = (Lobby::new(rules(), 4), local(1), net(0), Outbox::default());
        let links = [1, 2, 3].map(|number| dial(&mut net, number));
        for (link, seats) in links.into_iter().zip([2, 2, 1]) {
            net.file_request(link, JoinRequest { ready: seats == 2, ..request(seats) });
        }
        lobby.upkeep(&local, &mut net, &mut out);
        assert!(lobby.entries.iter().map(|entry| entry.seats.0).eq([0b0001, 0b0110, 0b1000]));
        assert!(matches!(out.notices.make_contiguous(), [Notice::Refused(Refusal::Full)]));
        net.file_request(links[2], request(1));
        lobby.upkeep(&local, &mut net, &mut out);
        assert!(matches!(out.notices.back(), Some(Notice::Propose(_))));
    }
}
