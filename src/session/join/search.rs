//! What a peer with no seat knows of the match: where it is, and whom to believe.

use std::time::Duration;

use crate::link::{Addr, Identity, Lane, LinkId};
use crate::net::{Contact, Net, Topic};
use crate::protocol::history::History;
use crate::protocol::message::{Disconnect, Entry, JoinRequest, Message};
use crate::session::local::Local;
use crate::session::outbox::Outbox;
use crate::{End, Refusal, Time, limits};

/// How long a spectator tries one address before the next.
const TURN: Duration = Duration::from_secs(1);

pub(in crate::session) struct Search {
    pub player: bool,
    /// Where the match may be found.
    pub addresses: Vec<Addr>,
    /// The guests of the lobby or the members of the match.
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
}

impl Search {
    pub fn new(local: &Local, net: &Net, addresses: Vec<Addr>) -> Search {
        Search {
            player: local.is_player(),
            addresses,
            directory: Vec::new(),
            match_id: local.token_match,
            committed: false,
            winner: None,
            in_touch: net.awake(),
            failure: End::TimedOut,
            orphaned: false,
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

    /// Whether the contact says that it is a member of this peer's own match.
    pub fn is_member(&self, contact: &Contact) -> bool {
        contact.claim.as_ref().is_some_and(|claim| Some(claim.match_id) == self.match_id)
    }

    pub fn trusts_link(&self, net: &Net, link: LinkId) -> bool {
        net.contact(link).is_some_and(|contact| self.trusts(net, contact))
    }

    pub fn lists(&self, identity: &Identity) -> bool {
        self.directory.iter().any(|(listed, _)| listed == identity)
    }

    pub fn set_directory(&mut self, net: &Net, mut directory: Vec<(Identity, Addr)>) {
        directory.retain(|(identity, _)| identity.key != net.me().key);
        directory.truncate(limits::SEATS);
        self.directory = directory;
    }

    /// Takes the parting word of a peer that has a say in whether this one gets in.
    pub fn handle_disconnect(&mut self, net: &Net, out: &mut Outbox, link: LinkId, why: Disconnect) {
        match why {
            // One peer's full house is no reason to give up while there are others to ask.
            Disconnect::Refused(Refusal::Full) if !self.player && !self.directory.is_empty() => {
                self.addresses = self.directory.iter().map(|(_, address)| *address).collect();
                self.failure = End::Refused(Refusal::Full);
            }
            Disconnect::Refused(refusal) => out.finish(End::Refused(refusal)),
            Disconnect::Dropped(reason) if reason.bans() => out.finish(End::Removed(reason)),
            Disconnect::Leaving(reason) if !reason.may_return() => {
                let Some(link) = net.links.get(link) else { return };
                self.addresses.retain(|address| *address != link.address);
                self.directory.retain(|(identity, _)| *identity != link.remote);
                self.failure = End::without(reason);
            }
            _ => {}
        }
    }

    /// Looks for the match anew, first where its members were last known to be.
    pub fn restart(&mut self, now: Time) {
        for (_, address) in &self.directory {
            if !self.addresses.contains(address) {
                self.addresses.insert(0, *address);
            }
        }
        self.addresses.truncate(limits::SEATS + 1);
        self.in_touch = now;
    }

    /// Drops the links and the memories that have gone stale.
    pub fn tidy(&mut self, net: &mut Net) {
        net.prune(|net, contact| net.is_alive(contact.link) && self.trusts(net, contact));
        self.winner.take_if(|(_, since)| net.awake().since(*since) > net.timeout * 2);
    }

    /// Tells every trusted contact what this peer wants. A spectator asks only the one that it dialled.
    pub fn ask(&mut self, local: &Local, net: &mut Net, lobby: &[Entry]) {
        let (resume, winner) = (self.match_id.filter(|_| self.committed), self.winner.as_ref().map(|it| &it.0));
        for at in 0..net.contacts.len() {
            let contact = &net.contacts[at];
            let asked =
                net.links.get(contact.link).filter(|link| link.dialled || (self.player && self.trusts(net, contact)));
            let Some(id) = asked.map(|link| link.id) else { continue };
            net.tell(id, Topic::Own, &(&local.loadouts, local.ready, resume, winner), || {
                let (build, loadouts) = (local.build.clone(), local.loadouts.clone());
                Message::Join(JoinRequest { build, loadouts, ready: local.ready, resume, winner: winner.cloned() })
            });
            let Some(link) = net.links.get_mut(id) else { continue };
            link.accept_bulk(limits::TRANSFER);
            // Waiting in a lobby or for a state is open-ended. Being ignored by a running match is not.
            let host = lobby.first().map_or(self.directory.is_empty(), |host| host.identity == link.remote);
            if ((host && !self.committed) || link.is_receiving(Lane::Bulk)) && link.probe.answered > link.opened.awake {
                self.in_touch = self.in_touch.max(link.probe.answered);
            }
        }
    }

    /// A spectator dials one address at a time, until one answers.
    pub fn dial_in_turn(&self, net: &mut Net) {
        let turn = (net.awake().since(self.in_touch).as_millis() / TURN.as_millis()) as usize;
        let engaged = net.links.iter().any(|link| link.dialled && net.is_up(link));
        let address = self.addresses.get(turn % self.addresses.len().max(1)).filter(|_| !engaged);
        net.links.dial_only(address.copied().as_slice(), &[]);
    }

    /// A player dials `addresses`, and all in the directory to whom it has no link, but never the one to `spare`.
    pub fn dial_all(&self, net: &mut Net, mut addresses: Vec<Addr>, in_lobby: bool, spare: Option<Addr>) {
        let mut later = Vec::new();
        let unlinked = |identity| net.links.to(identity).is_none_or(|link| !net.is_up(link));
        for (identity, address) in self.directory.iter().filter(|(identity, _)| unlinked(identity)) {
            // In a lobby both guests dial each other.
            if in_lobby && identity.key < net.me().key { &mut later } else { &mut addresses }.push(*address);
        }
        addresses.retain(|address| !net.links.reaches(address) && Some(*address) != spare);
        net.links.dial_only(&addresses, &later);
    }
}
