//! The host before frame 0: it seats the guests, tells them of each other, and starts when all are ready and have made
//! the same starting state.

use std::time::Duration;

use super::info::{self, PeerInfo};
use super::local::Local;
use super::outbox::{Notice, Outbox};
use super::role::{Change, Role, Stage};
use super::roster;
use crate::link::{LinkId, PublicKey, Standing};
use crate::net::{Net, Topic};
use crate::protocol::Rules;
use crate::protocol::message::{Built, Disconnect, Entry, Member, Message, Start};
use crate::state::Checksum;
use crate::{End, Frame, PeerId, Reason, Refusal, Seats, Time};

/// A host with a seat token starts no new match for this long after a first guest has shown that its network is up,
/// so that the old one's members can find it first. With no guest it waits for the connect timeout.
const RECALL: Duration = Duration::from_secs(2);
/// How long a guest with another starting state is given to fetch the host's, only to find where the two differ.
const COMPARING: Duration = Duration::from_secs(5);
/// For this long guests are not told who has finished loading, since `Start` usually tells them that all have.
const QUICK_LOAD: Duration = Duration::from_millis(250);

pub(super) struct Lobby {
    /// Still without loadouts and with the settings that depend on the first state unset.
    draft: Rules,
    /// The host first, then the guests in order of seats.
    entries: Vec<Entry>,
    /// There is one while the starting state is being made. The entries then stay, since a game that loads is silent.
    proposal: Option<Proposal>,
    /// The newest first.
    banned: Vec<PublicKey>,
    lonely_since: Time,
    first_guest: Option<Time>,
}

struct Proposal {
    rules: Rules,
    since: Time,
    /// The guests that have been sent the host's starting state, and when.
    shown: Vec<(LinkId, Time)>,
}

impl Lobby {
    pub fn new(draft: Rules) -> Lobby {
        let (entries, proposal, banned, lonely_since, first_guest) = Default::default();
        Lobby { draft, entries, proposal, banned, lonely_since, first_guest }
    }

    fn seat_guests(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        let entry = |identity, address, loadouts: &Vec<_>, ready| Entry {
            identity,
            address,
            seats: Seats::NONE,
            loadouts: loadouts.clone(),
            ready,
            loading: false,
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
            if self.banned.contains(&guest.identity.key) {
                out.refuse(net, link, Refusal::Banned);
                continue;
            }
            match expected.then(|| seat(guest)).flatten() {
                Some(guest) => self.entries.push(guest),
                // The match that this host is coming back to may have a seat for one who is not on its list.
                None if !expected && local.token_match.is_some() => {}
                None => out.refuse(net, link, Refusal::Full),
            }
        }
    }

    /// A crowd changes the list faster than it goes out, and a guest needs only the latest. So only `urgent` news is
    /// added to a laden link.
    fn tell_guests(&self, local: &Local, net: &mut Net, urgent: bool) {
        let mut shown = self.entries.clone();
        // With no addresses, a referee's guests link only to the referee.
        shown.iter_mut().filter(|_| !local.is_player()).for_each(|entry| entry.address = None);
        for entry in &self.entries[1..] {
            if let Some(link) =
                net.links.to(&entry.identity).filter(|link| urgent || !link.is_laden()).map(|link| link.id)
            {
                net.tell(link, Topic::Match, &shown, || Message::Lobby(shown.clone()));
                if let Some(Proposal { rules: Rules { setup, .. }, .. }) = &self.proposal {
                    net.tell(link, Topic::Place, setup, || Message::Load(Box::new(setup.clone())));
                }
            }
        }
    }

    /// Has everyone make the starting state, if the lobby is complete.
    fn propose(&mut self, local: &Local, net: &Net, out: &mut Outbox) {
        let taken = self.entries.iter().map(|entry| entry.seats.len() as u32).sum();
        let all_listed = self.entries.len() >= local.listed.len();
        self.first_guest = self.first_guest.or((self.entries.len() > 1).then_some(net.awake()));
        let recall = self.first_guest.map_or(local.connect_timeout.into(), |at| at + RECALL);
        let free = local.token_match.is_none() || net.awake() >= recall;
        if free && taken >= self.draft.quorum && all_listed && self.entries.iter().all(|entry| entry.ready) {
            let quorum = if local.listed.is_empty() { self.draft.quorum } else { taken };
            let mut rules = Rules { quorum, ..self.draft.clone() };
            let loadouts = self.entries.iter().flat_map(|entry| &entry.loadouts);
            rules.setup.loadouts.iter_mut().zip(loadouts).for_each(|(seats, loadout)| seats.clone_from(loadout));
            self.entries.iter_mut().for_each(|entry| entry.loading = true);
            out.notify(Notice::Load(Box::new(rules.setup.clone())));
            (self.proposal, self.lonely_since) =
                (Some(Proposal { rules, since: net.awake(), shown: Vec::new() }), net.awake());
        } else if self.entries.len() > 1 && all_listed {
            self.lonely_since = net.awake();
        } else if (local.token_match.is_some() || !all_listed)
            && net.awake().since(self.lonely_since) > local.connect_timeout
        {
            // An open lobby waits for good, but one that expects certain peers gives up on them.
            out.finish(End::TimedOut);
        }
    }

    /// Starts the match once all have made the starting state. A guest that cannot make it leaves its seats to another.
    fn mind_loading(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        let Some((Proposal { rules, since, shown }, own)) = self.proposal.as_mut().zip(local.built) else { return };
        if own != Built::of(&rules.setup, own.checksum) {
            return;
        }
        let (overdue, mut broken) = (net.awake().since(*since) > local.stall_timeout, false);
        self.entries[0].loading = false;
        for (id, entry) in (0..).zip(&mut self.entries).skip(1) {
            let link = net.links.to(&entry.identity).map(|link| link.id);
            let built = link.and_then(|link| net.contact(link)?.request.as_ref()?.built);
            match built.filter(|built| built.setup == own.setup).zip(link) {
                Some((built, link))
                    if built.checksum != own.checksum
                        && !built.compared
                        && is_comparing(local, net, out, shown, link) => {}
                // No one else can take a listed guest's seats, so the match starts, and that guest finds out then.
                Some((built, link)) if built.checksum != own.checksum && local.listed.is_empty() => {
                    out.refuse(net, link, Refusal::StartingState);
                    broken = true;
                }
                Some(_) => entry.loading = false,
                None if overdue && entry.loading => {
                    link.into_iter().for_each(|link| net.close(link, &Disconnect::Dropped(Reason::Loading)));
                    out.notify(Notice::Dropped(PeerId(id), entry.seats, Reason::Loading));
                    out.end = out.end.take().or((!local.listed.is_empty()).then_some(End::Abandoned(Reason::Loading)));
                    broken = true;
                }
                None => broken |= has_restarted(net, entry),
            }
        }
        if broken {
            (self.proposal, self.lonely_since) = (None, net.awake());
        } else if self.entries.iter().all(|entry| !entry.loading) {
            out.notify(Notice::Propose(Box::new(rules.clone())));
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
        Start { rules, checksum, founders: (0..).zip(&self.entries).map(found).collect(), banned: self.banned.clone() }
    }
}

/// Has the host's starting state sent to a guest that has made another. Returns whether that is still waited for.
fn is_comparing(local: &Local, net: &Net, out: &mut Outbox, shown: &mut Vec<(LinkId, Time)>, link: LinkId) -> bool {
    let Some(&(_, since)) = shown.iter().find(|it| it.0 == link) else {
        out.notify(Notice::Differs(link));
        shown.push((link, net.awake()));
        return true;
    };
    match net.links.get(link).filter(|_| local.offers_state) {
        Some(link) => net.awake().since(link.bulk_moved.max(since)) <= local.stall_timeout,
        None => net.awake().since(since) <= COMPARING,
    }
}

/// Whether a later process asks for seats with a guest's key, or from its address.
fn has_restarted(net: &Net, guest: &Entry) -> bool {
    let later = net.contacts.iter().rev().take_while(|contact| contact.identity != guest.identity);
    let asking = later.filter(|contact| net.applicant(contact.link).is_some());
    let mut links = asking.filter_map(|contact| net.links.get(contact.link)).filter(|link| net.is_up(link));
    links.any(|link| link.remote.key == guest.identity.key || Some(link.address) == guest.address)
}

impl Role for Lobby {
    fn stage(&self, _: Time) -> Stage {
        Stage::Lobby
    }

    fn peers(&self, net: &Net) -> Vec<PeerInfo> {
        PeerInfo::lobby(net, &self.entries)
    }

    fn loading(&self) -> Seats {
        info::loading(&self.entries)
    }

    /// A guest that has given up a link for its silence will dial again.
    fn handle_disconnect(&mut self, net: &mut Net, _: &mut Outbox, link: LinkId, why: Disconnect) {
        let seated = net.contact(link).is_some_and(|it| self.entries.iter().any(|entry| entry.identity == it.identity));
        if seated && !matches!(why, Disconnect::Dropped(Reason::TimedOut)) {
            self.proposal = None;
        }
    }

    fn kick(&mut self, net: &mut Net, out: &mut Outbox, peer: PeerId) -> bool {
        let Some(guest) = self.entries.get(peer.0 as usize).filter(|_| peer.0 > 0) else { return false };
        if self.banned.contains(&guest.identity.key) {
            return false;
        }
        if let Some(link) = net.links.to(&guest.identity).map(|link| link.id) {
            net.close(link, &Disconnect::Dropped(Reason::Kicked));
        }
        self.banned.insert(0, guest.identity.key);
        self.banned.truncate(roster::BANS);
        out.notify(Notice::Dropped(peer, guest.seats, Reason::Kicked));
        self.proposal = None;
        true
    }

    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        let mut claims = net.contacts.iter().filter_map(|contact| contact.claim.as_ref());
        if claims.any(|claim| Some(claim.match_id) == local.token_match) {
            return Some(Change::Recalled);
        }
        // The answer to a proposal brings another upkeep at once, so one that fails is not followed by the next.
        let proposed = self.proposal.is_some();
        self.mind_loading(local, net, out);
        let loads = |identity| self.proposal.is_some() && self.entries.iter().any(|entry| entry.identity == identity);
        net.prune(|_, contact| loads(contact.identity));
        if self.proposal.is_none() {
            self.seat_guests(local, net, out);
            if !proposed {
                self.propose(local, net, out);
            }
        }
        if !proposed || self.proposal.as_ref().is_none_or(|proposal| net.awake().since(proposal.since) > QUICK_LOAD) {
            self.tell_guests(local, net, !proposed && self.proposal.is_some());
        }
        // A referee's guests link to no one else.
        let seated = |identity| local.is_player() && self.entries.iter().any(|entry| entry.identity == identity);
        net.set_standings(|contact, _| if seated(contact.identity) { Standing::Member } else { Standing::Onlooker });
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
        let (mut lobby, mut local, mut net, mut out) = (Lobby::new(rules()), local(1), net(0), Outbox::default());
        let links = [1, 2, 3].map(|number| dial(&mut net, number));
        for (link, seats) in links.into_iter().zip([2, 2, 1]) {
            net.file_request(link, JoinRequest { ready: seats == 2, ..request(seats) });
        }
        lobby.upkeep(&local, &mut net, &mut out);
        assert!(lobby.entries.iter().map(|entry| entry.seats.0).eq([0b0001, 0b0110, 0b1000]));
        assert!(matches!(out.notices.make_contiguous(), [Notice::Refused(Refusal::Full)]));
        net.file_request(links[2], request(1));
        lobby.upkeep(&local, &mut net, &mut out);
        let Some(Notice::Load(setup)) = out.notices.pop_back() else { panic!("no one was told to load") };
        local.built = Some(Built::of(&setup, Checksum(5)));
        for (link, seats, loading) in [(links[0], 2, 0b1000), (links[2], 1, 0)] {
            net.file_request(link, JoinRequest { built: local.built, ..request(seats) });
            lobby.upkeep(&local, &mut net, &mut out);
            assert_eq!(lobby.loading(), Seats(loading));
            assert_eq!(matches!(out.notices.back(), Some(Notice::Propose(_))), loading == 0);
        }
    }
}
