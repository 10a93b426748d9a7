//! Finds lost members again, and decides which side stands when two have dropped each other.

use super::{Context, Mesh, Peer};
use crate::link::{Identity, LinkId, Place};
use crate::session::Reason;
use crate::session::history::{History, Relation};
use crate::session::message::{Claim, Farewell, Kinship, Message};

/// This peer's side has lost. It must give up its history and join the other.
pub(in crate::session) struct Yield {
    pub places: Vec<Place>,
    pub standing: History,
}

impl Mesh {
    /// The latest member with this key.
    pub(super) fn by_key(&self, identity: &Identity) -> Option<usize> {
        self.peers.iter().rposition(|peer| peer.member.identity.key == identity.key)
    }

    /// Whether a member that is gone has seats that no one has taken since.
    pub(super) fn is_missed(&self, at: usize) -> bool {
        let peer = &self.peers[at];
        peer.closed.is_some_and(Reason::may_return)
            && self.peers[at + 1..].iter().all(|later| (later.member.seats & peer.member.seats).is_empty())
    }

    /// Dials the members whose links are down, and those that were lost.
    pub(super) fn dial(&mut self, cx: &mut Context<'_>) {
        let links = &cx.shared.links;
        let sought = |&at: &usize| {
            let peer = &self.peers[at];
            // One that is being seated dials for itself, and a new link would cost it its feed.
            let member = peer.closed.is_none()
                && !peer.direct
                && (peer.member.start <= cx.play.pacer.frame || peer.status.is_some());
            let linked =
                || links.iter().any(|link| link.remote.key == peer.member.identity.key && link.probe.is_up(links.now));
            at != self.me && (member || (!cx.play.finished && self.is_missed(at))) && !linked()
        };
        let (mut places, mut later) = (Vec::new(), Vec::new());
        for peer in (0..self.peers.len()).filter(sought).map(|at| &self.peers[at]) {
            let founding =
                peer.status.is_none() && peer.closed.is_none() && peer.member.identity.key < cx.shared.me().key;
            if founding { &mut later } else { &mut places }
                .extend(peer.member.place.filter(|place| !links.reaches(place)));
        }
        cx.shared.links.dial_only(&places, &later);
    }

    /// Greets every contact whose key is known, and weighs the claims of those on another side.
    pub(super) fn meet_strangers(&mut self, cx: &mut Context<'_>) -> Option<Yield> {
        let mut next = 0;
        while let Some(contact) = cx.shared.contacts.get(next) {
            next += 1;
            let (link, identity) = (contact.link, contact.identity);
            let Some(at) = self.by_key(&identity) else {
                // One who was seated on another side may yield to this one, but cannot be trusted to win.
                if !cx.play.finished && contact.claim.as_ref().is_some_and(|claim| claim.match_id == cx.play.charter.id)
                {
                    self.claim(cx, link, Kinship::Stranger);
                }
                continue;
            };
            cx.shared.contacts[next - 1].known = true;
            let (contact, peer) = (&cx.shared.contacts[next - 1], &self.peers[at]);
            let fellow = peer.link == Some(link);
            if (fellow && peer.greeted && !self.unsettled)
                || (!fellow && cx.play.finished && contact.application.is_none())
            {
                continue;
            }
            let claim = contact.claim.as_ref().filter(|claim| claim.match_id == cx.play.charter.id);
            match (claim.filter(|claim| !(fellow && claim.kinship == Kinship::Fellow)), peer.closed) {
                (None, _) => {}
                (Some(_), Some(reason)) if !reason.may_return() => {
                    cx.shared.close(link, &Farewell::Dropped(reason));
                    continue;
                }
                (Some(claim), _) => {
                    if let Some(yielded) = self.weigh(cx, at, identity, claim.clone()) {
                        return Some(yielded);
                    }
                }
            }
            let fellow = fellow && self.peers[at].closed.is_none();
            self.claim(cx, link, if fellow { Kinship::Fellow } else { Kinship::Former });
        }
        None
    }

    fn claim(&self, cx: &mut Context<'_>, link: LinkId, kinship: Kinship) {
        // A fellow needs no history, and so no new claim after each cut.
        let history = if kinship == Kinship::Fellow { History::default() } else { self.history.clone() };
        cx.shared.tell(link, &Message::Claim(Claim { match_id: cx.play.charter.id, kinship, history }));
    }

    /// Compares this side's history with that of a peer on another.
    fn weigh(&mut self, cx: &mut Context<'_>, at: usize, identity: Identity, claim: Claim) -> Option<Yield> {
        let theirs = claim.history;
        let members = self.peers.iter().filter(|peer| peer.end.is_none()).count();
        let relation = self.history.compare(&theirs);
        // No one yields to a history that is behind its own, so it is always safe to give that one up.
        let beaten = relation == Relation::Loses || (relation == Relation::Behind && theirs.survivors() * 2 >= members);
        // The other side would never yield to one made up only of players that it has not met.
        let unheard_of = claim.kinship == Kinship::Stranger
            && self.peers[at].end.is_some_and(|end| self.open().all(|peer| peer.member.start > end));
        if (beaten || unheard_of) && !cx.play.finished {
            let first = cx.shared.links.to(&identity).map(|link| link.place);
            let others = self
                .peers
                .iter()
                .filter_map(|peer: &Peer| peer.member.place.filter(|_| peer.member.identity != cx.shared.me()));
            return Some(Yield { places: first.into_iter().chain(others).collect(), standing: theirs });
        }
        if relation != Relation::Contains && self.peers[at].member.identity == identity {
            self.close(cx, at, Reason::TimedOut);
        }
        None
    }
}
