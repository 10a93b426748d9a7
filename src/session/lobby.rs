//! The host before frame 0: it seats the guests, tells them of each other, and starts when all are ready.

use super::message::{Entry, Member, Message, Start};
use super::shared::{Notice, Shared};
use super::{Charter, End, Refusal};
use crate::link::Identity;
use crate::state::Checksum;
use crate::{Frame, PeerId, Seat, Seats, Time};

pub(super) struct Lobby {
    /// Still without loadouts and with the settings that depend on the first state unset.
    draft: Charter,
    /// How many seats must be taken to start.
    quorum: usize,
    /// The host first, then the guests in order of seats.
    pub entries: Vec<Entry>,
    proposed: bool,
    lonely_since: Time,
}

impl Lobby {
    pub fn new(draft: Charter, quorum: usize) -> Lobby {
        Lobby { draft, quorum, entries: Vec::new(), proposed: false, lonely_since: Time::ZERO }
    }

    /// Whether a member of the match that this host's token is for has found it.
    pub fn is_recalled(&self, shared: &Shared) -> bool {
        let mut claims = shared.contacts.iter().filter_map(|contact| contact.claim.as_ref());
        claims.any(|claim| Some(claim.match_id) == shared.local.token_match)
    }

    pub fn upkeep(&mut self, shared: &mut Shared) {
        if self.proposed {
            return;
        }
        shared.prune(|_| false);
        self.seat_guests(shared);
        for entry in &self.entries[1..] {
            if let Some(link) = shared.links.to(&entry.identity).map(|link| link.id) {
                shared.tell(link, &Message::Lobby(self.entries.clone()));
            }
        }
        let taken: usize = self.entries.iter().map(|entry| entry.seats.len()).sum();
        let all_listed = self.entries.len() >= shared.local.listed.len();
        if taken >= self.quorum && all_listed && self.entries.iter().all(|entry| entry.ready) {
            let mut charter = self.draft.clone();
            let loadouts = self.entries.iter().flat_map(|entry| &entry.loadouts);
            charter.setup.loadouts.iter_mut().zip(loadouts).for_each(|(place, loadout)| place.clone_from(loadout));
            shared.notices.push_back(Notice::Propose(Box::new(charter)));
            self.proposed = true;
        }
        // An open lobby waits for good, but one that expects certain peers gives up on them.
        if self.entries.len() > 1 && all_listed {
            self.lonely_since = shared.awake();
        } else if (shared.local.token_match.is_some() || !all_listed)
            && shared.awake().since(self.lonely_since) > shared.local.connect_timeout
        {
            shared.finish(End::TimedOut);
        }
    }

    fn seat_guests(&mut self, shared: &mut Shared) {
        let local = &shared.local;
        let entry = |identity, place, loadouts: &Vec<_>, ready| Entry {
            identity,
            place,
            seats: Seats::NONE,
            loadouts: loadouts.clone(),
            ready,
        };
        let mut guests: Vec<_> = (shared.contacts.iter())
            .filter_map(|contact| Some((shared.links.get(contact.link)?, contact.application.as_ref()?)))
            .filter(|(_, application)| application.is_player())
            .map(|(link, it)| (link.id, entry(link.remote, Some(link.place), &it.loadouts, it.ready)))
            .collect();
        // A guest that has restarted takes the place of its former self.
        let newest = |identity: Identity| {
            guests.iter().rfind(|(_, it)| it.identity.key == identity.key).map(|(_, it)| it.identity)
        };
        let current: Vec<bool> = guests.iter().map(|(_, it)| newest(it.identity) == Some(it.identity)).collect();
        let mut current = current.into_iter();
        guests.retain(|_| current.next() == Some(true));
        let listed = |entry: &Entry| local.listed.iter().position(|place| Some(*place) == entry.place);
        let seated = |entry: &Entry| self.entries.iter().position(|it| it.identity.key == entry.identity.key);
        guests.sort_by_key(|(_, entry)| listed(entry).or(seated(entry)).unwrap_or(usize::MAX));

        let mut entries = vec![entry(shared.me(), None, &local.loadouts, local.ready)];
        let mut taken = local.loadouts.len();
        let mut refused = Vec::new();
        for (link, entry) in guests {
            let expected = local.listed.is_empty() || listed(&entry).is_some();
            if expected && taken + entry.loadouts.len() <= self.draft.setup.seats() {
                taken += entry.loadouts.len();
                entries.push(entry);
            } else {
                refused.push(link);
            }
        }
        let mut seats = (0..).map(Seat);
        entries.iter_mut().for_each(|entry| entry.seats = seats.by_ref().take(entry.loadouts.len()).collect());
        self.entries = entries;
        refused.into_iter().for_each(|link| shared.refuse(link, Refusal::Full));
    }

    pub fn start(&self, charter: Charter, checksum: Checksum) -> Start {
        let found = |(id, entry): (u32, &Entry)| Member {
            id: PeerId(id),
            identity: entry.identity,
            place: entry.place,
            seats: entry.seats,
            start: Frame(0),
        };
        Start { charter, checksum, founders: (0..).zip(&self.entries).map(found).collect() }
    }
}
