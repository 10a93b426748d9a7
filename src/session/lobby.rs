//! The host before frame 0: it seats the guests, tells them of each other, and starts when all are ready.

use std::time::Duration;

use super::message::{Entry, Member, Message, Start};
use super::shared::{Notice, Shared};
use super::{Charter, End, Refusal};
use crate::link::LinkId;
use crate::state::Checksum;
use crate::{Frame, PeerId, Seat, Seats, Time};

/// A host with a seat token starts no new match for this long, so that the old one's members can find it first.
const RECALL: Duration = Duration::from_secs(2);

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
        let mut shown = self.entries.clone();
        // With no addresses, a referee's guests link only to the referee.
        shown.iter_mut().filter(|_| shared.local.loadouts.is_empty()).for_each(|entry| entry.place = None);
        let message = Message::Lobby(shown);
        for entry in &self.entries[1..] {
            if let Some(link) = shared.links.to(&entry.identity).map(|link| link.id) {
                shared.tell(link, &message);
            }
        }
        let taken: usize = self.entries.iter().map(|entry| entry.seats.len()).sum();
        let all_listed = self.entries.len() >= shared.local.listed.len();
        let free = shared.local.token_match.is_none() || shared.awake() >= RECALL.into();
        if free && taken >= self.quorum && all_listed && self.entries.iter().all(|entry| entry.ready) {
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
        let mut guests: Vec<(LinkId, Entry)> = Vec::new();
        for contact in &shared.contacts {
            // One that was in an earlier match here is looking for that match, not for a new one.
            let application = contact.application.as_ref().filter(|it| it.is_player() && it.resume.is_none());
            let link = shared.links.get(contact.link).filter(|link| link.probe.is_up(shared.links.now));
            if let Some((link, it)) = link.zip(application) {
                // A guest that has restarted takes the place of its former self.
                guests.retain(|(_, old)| old.identity.key != link.remote.key && old.place != Some(link.place));
                guests.push((link.id, entry(link.remote, Some(link.place), &it.loadouts, it.ready)));
            }
        }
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
