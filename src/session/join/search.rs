//! What a peer with no seat knows of the match: where it is, and whom to believe.

use super::scout::Scout;
use crate::link::{Addr, Identity, LinkId, Standing};
use crate::net::{Contact, Net, Topic};
use crate::protocol::history::History;
use crate::protocol::message::{Bookmark, Disconnect, Entry, JoinRequest, Message};
use crate::session::local::Local;
use crate::session::outbox::Outbox;
use crate::{End, Reason, Refusal, Time, limits};

/// The peers that are remembered: the members, and the relays between them and this peer.
const KNOWN: usize = 2 * limits::SEATS;

pub(in crate::session) struct Search {
    pub player: bool,
    /// Where the match may be found.
    pub addresses: Vec<Addr>,
    /// The guests of the lobby, or the members of the match and then the relays down to this peer's server.
    pub directory: Vec<(Identity, Addr)>,
    /// The match whose members are believed: the one that this peer has been in, or has a token for.
    pub match_id: Option<u64>,
    /// Whether this peer has been in that match, and so will enter no other.
    pub committed: bool,
    /// The history of the side that this peer yielded to, and when.
    pub winner: Option<(History, Time)>,
    /// When this peer was last in touch with the match.
    pub in_touch: Time,
    /// The end to give if the match is not found.
    pub failure: End,
    /// Whether the match went silent as a whole, as a referee's does, and so has most likely ended.
    pub orphaned: bool,
    pub(super) scout: Scout,
}

impl Search {
    pub fn new(local: &Local, net: &Net, addresses: Vec<Addr>) -> Search {
        Search {
            player: local.is_player(),
            addresses,
            directory: Vec::new(),
            match_id: local.booking.as_ref().map(|booking| booking.id).or(local.token_match),
            committed: local.booking.is_some(),
            winner: None,
            in_touch: net.awake(),
            failure: End::TimedOut,
            orphaned: false,
            scout: Scout::new(net.awake()),
        }
    }

    pub fn commit(&mut self, match_id: u64) {
        (self.match_id, self.committed) = (Some(match_id), true);
    }

    /// Whether a link leads to where this peer was told to look.
    pub fn sought(&self, net: &Net, link: LinkId) -> bool {
        net.links.get(link).is_some_and(|link| link.dialled || self.addresses.contains(&link.address))
    }

    /// Whether the contact is one that this peer sought, or a member of its own match. Others are not listened to.
    fn trusts(&self, net: &Net, contact: &Contact) -> bool {
        self.is_member(contact) || self.lists(&contact.identity) || self.sought(net, contact.link)
    }

    /// Whether the contact says that it is a member of this peer's own match. Members look only for players.
    pub fn is_member(&self, contact: &Contact) -> bool {
        self.player && contact.claim.as_ref().is_some_and(|claim| Some(claim.match_id) == self.match_id)
    }

    pub fn trusts_link(&self, net: &Net, link: LinkId) -> bool {
        net.contact(link).is_some_and(|contact| self.trusts(net, contact))
    }

    pub fn lists(&self, identity: &Identity) -> bool {
        self.directory.iter().any(|(listed, _)| listed == identity)
    }

    /// Takes a directory, which leaves out the peer that sent it.
    pub fn handle_directory(&mut self, net: &Net, link: LinkId, directory: Vec<(Identity, Addr)>) {
        let sender = net.links.get(link).filter(|link| self.lists(&link.remote) && self.addresses.len() <= KNOWN);
        let unknown = sender.filter(|link| !self.addresses.iter().any(|address| link.leads_to(address)));
        self.addresses.extend(unknown.map(|link| link.address));
        self.set_directory(net, directory);
    }

    pub fn set_directory(&mut self, net: &Net, mut directory: Vec<(Identity, Addr)>) {
        directory.retain(|(identity, _)| identity.key != net.me().key);
        directory.truncate(if self.player { limits::SEATS } else { KNOWN });
        self.directory = directory;
    }

    /// Takes the parting word of a peer that has a say in whether this one gets in.
    pub fn handle_disconnect(&mut self, net: &Net, out: &mut Outbox, link: LinkId, why: Disconnect) {
        match why {
            // A relay is anyone's machine, and its word ends nothing.
            _ if net.links.get(link).is_some_and(|link| self.scout.is_relay(link)) => {
                self.scout.give_up_relay(net.awake())
            }
            // One peer's full house is no reason to give up while there are others to ask.
            Disconnect::Refused(Refusal::Full) if !self.player && !self.directory.is_empty() => {
                self.addresses = self.directory.iter().map(|(_, address)| *address).collect();
                self.failure = End::Refused(Refusal::Full);
            }
            Disconnect::Refused(refusal) => out.finish(End::Refused(refusal)),
            Disconnect::Dropped(reason) if reason.bans() || reason == Reason::Loading => {
                out.finish(End::Removed(reason))
            }
            Disconnect::Leaving(reason) if !reason.may_return() => {
                let Some(link) = net.links.get(link) else { return };
                self.addresses.retain(|address| !link.leads_to(address));
                self.directory.retain(|(identity, _)| *identity != link.remote);
                self.failure = End::without(reason);
            }
            _ => {}
        }
    }

    /// Whether every peer that it knew of has left.
    pub fn has_nowhere_to_look(&self) -> bool {
        self.addresses.is_empty() && self.directory.is_empty() && self.failure != End::TimedOut
    }

    /// Looks for the match anew, first where its members were last known to be.
    pub fn restart(&mut self, now: Time) {
        for (_, address) in &self.directory {
            self.addresses.retain(|known| known != address);
            self.addresses.insert(0, *address);
        }
        self.addresses.truncate(KNOWN + 1);
        self.in_touch = now;
        self.scout = Scout::new(now);
    }

    /// Drops the links and the memories that have gone stale.
    pub fn tidy(&mut self, net: &mut Net) {
        net.prune(|net, contact| net.is_alive(contact.link) && self.trusts(net, contact));
        self.winner.take_if(|(_, since)| net.awake().since(*since) > net.timeout * 2);
    }

    /// Tells every trusted contact what this peer wants. A spectator asks only the one that it dialled.
    pub fn ask(&mut self, local: &Local, net: &mut Net, lobby: &[Entry], bookmark: Option<Bookmark>) {
        let (resume, winner) = (self.match_id.filter(|_| self.committed), self.winner.as_ref().map(|it| &it.0));
        net.set_standings(|contact, link| match contact.request {
            _ if !self.player => Standing::Onlooker,
            _ if link.dialled || self.lists(&contact.identity) || self.is_member(contact) => Standing::Member,
            Some(_) if local.listed_guests().any(|guest| link.leads_to(&guest)) => Standing::Applicant,
            _ => Standing::Onlooker,
        });
        let relay = !self.player && local.relay && !self.scout.insists;
        for at in 0..net.contacts.len() {
            let contact = &net.contacts[at];
            let asked =
                net.links.get(contact.link).filter(|link| link.dialled || (self.player && self.trusts(net, contact)));
            let Some(id) = asked.map(|link| link.id) else { continue };
            net.tell(
                id,
                Topic::Own,
                &(&local.loadouts, local.ready, local.built, resume, winner, relay, bookmark),
                || {
                    let (build, loadouts) = (local.build.clone(), local.loadouts.clone());
                    let (ready, winner) = (local.ready, winner.cloned());
                    Message::Join(JoinRequest {
                        build,
                        loadouts,
                        ready,
                        built: local.built,
                        resume,
                        winner,
                        relay,
                        bookmark,
                    })
                },
            );
            let Some(link) = net.links.get_mut(id) else { continue };
            link.accept_bulk(limits::TRANSFER);
            // Waiting in a lobby is open-ended. Being ignored by a running match is not.
            let first = self.directory.is_empty() && local.listed_guests().all(|guest| !link.leads_to(&guest));
            let host = lobby.first().map_or(first, |host| host.identity == link.remote);
            if host && !self.committed && link.probe.answered > link.opened.awake {
                self.in_touch = self.in_touch.max(link.probe.answered);
            }
        }
    }

    /// Takes what a server says of where a spectator is to be served.
    pub fn handle_placing(&mut self, net: &mut Net, link: LinkId, message: &Message) {
        match *message {
            _ if self.player => {}
            Message::Refer(relay) => self.scout.handle_referral(net, link, relay),
            Message::Queued => self.scout.queued = Some((link, net.awake())),
            _ => {}
        }
    }

    /// A spectator dials one address at a time, until one answers. It does not dial those that are `serving` it
    /// again while they have not timed out, since a new link would throw away what they are sending.
    pub fn dial_in_turn(&mut self, net: &mut Net, serving: &[LinkId]) {
        let listed = self.directory.iter().map(|(_, address)| address).filter(|it| !self.addresses.contains(it));
        let spared =
            |address: &&Addr| serving.iter().any(|&id| net.links.get(id).is_some_and(|it| it.leads_to(address)));
        let addresses: Vec<Addr> = self.addresses.iter().chain(listed).filter(|it| !spared(it)).copied().collect();
        // A directory leaves out the peer that sent it.
        let entry = addresses.iter().find(|address| self.directory.iter().all(|(_, listed)| listed != *address));
        self.scout.seek(net, &addresses, entry, serving, self.committed);
    }

    /// A player dials `addresses`, and all in the directory to whom it has no link, but never the one to `spare`.
    pub fn dial_all(&self, net: &mut Net, mut addresses: Vec<Addr>, in_lobby: bool, spare: Option<LinkId>) {
        let mut later = Vec::new();
        let unlinked = |identity| net.links.to(identity).is_none_or(|link| !net.is_up(link));
        for (identity, address) in self.directory.iter().filter(|(identity, _)| unlinked(identity)) {
            // In a lobby both guests dial each other.
            if in_lobby && identity.key < net.me().key { &mut later } else { &mut addresses }.push(*address);
        }
        let spare = spare.and_then(|link| net.links.get(link));
        addresses.retain(|address| !net.links.reaches(address) && !spare.is_some_and(|link| link.leads_to(address)));
        net.links.dial_only(&addresses, &later);
    }
}
