//! Who can reach whom: detours around broken links, and the dropping of members that no one reaches.

use std::time::Duration;

use super::{Context, Mesh, Peer};
use crate::session::message::{Kinship, Message, Status};
use crate::session::shared::Notice;
use crate::session::{Offence, Reason};
use crate::{PeerId, limits};

/// A member out of reach for this long is reported as interrupted.
pub(in crate::session) const INTERRUPTION: Duration = Duration::from_millis(500);

impl Mesh {
    /// Notices links that have come up or gone down.
    pub(super) fn watch_links(&mut self, cx: &mut Context<'_>) {
        let links = &cx.shared.links;
        for peer in &mut self.peers {
            let link = peer.link.and_then(|link| links.get(link));
            let direct = peer.greeted && link.is_some_and(|link| link.probe.is_up(links.now));
            self.unsettled |= direct != peer.direct || link.is_none() != peer.link.is_none();
            if let Some(link) = link {
                peer.member.place = Some(link.place);
                if direct {
                    peer.reached = peer.reached.max(link.probe.answered);
                }
            }
        }
        self.unsettled |= std::mem::replace(&mut self.inquiry_limit, cx.play.inquiry_limit()) != self.inquiry_limit;
        self.steer(cx.play);
    }

    /// Pairs members with links by their identities.
    pub(in crate::session) fn bind_links(&mut self, cx: &mut Context<'_>) {
        let now = cx.shared.links.now;
        for peer in &mut self.peers {
            let contact =
                cx.shared.contacts.iter().find(|it| it.identity == peer.member.identity && peer.closed.is_none());
            let link = contact.and_then(|contact| cx.shared.links.get_mut(contact.link));
            if peer.link != link.as_ref().map(|link| link.id) {
                peer.told.clear();
            }
            let claim = contact.and_then(|contact| contact.claim.as_ref());
            peer.link = link.as_ref().map(|link| link.id);
            peer.greeted = link.is_some()
                && claim.is_some_and(|it| it.kinship == Kinship::Fellow && it.match_id == cx.play.charter.id);
            peer.direct = peer.greeted && link.as_ref().is_some_and(|link| link.probe.is_up(now));
            if let Some(link) = link {
                link.accept_bulk(cx.play.inquiry_limit());
                link.urgent = true;
            }
        }
    }

    /// Finds the shortest way to each member, over links that both their ends vouch for.
    pub(super) fn find_routes(&mut self) {
        let lists =
            |peer: &Peer, other: &Peer| peer.status.as_ref().is_some_and(|it| it.links.contains(&other.member.id));
        self.peers.iter_mut().for_each(|peer| peer.via = peer.direct.then_some(peer.member.id));
        let mut reached: Vec<usize> = (0..self.peers.len()).filter(|&at| self.peers[at].direct).collect();
        let mut next = 0;
        while let Some(&from) = reached.get(next).filter(|_| self.foreign.is_none()) {
            next += 1;
            for at in 0..self.peers.len() {
                let (near, far) = (&self.peers[from], &self.peers[at]);
                if at != self.me && far.closed.is_none() && far.via.is_none() && lists(near, far) && lists(far, near) {
                    self.peers[at].via = self.peers[from].via;
                    reached.push(at);
                }
            }
        }
        self.exchange.detours.clear();
        for peer in self.peers.iter_mut().filter(|peer| !peer.direct && !peer.is_complete()) {
            if peer.closed.is_some() || peer.via.is_some() {
                self.exchange.detours.push((peer.member.id, peer.via));
            }
            peer.offset = Default::default();
        }
    }

    /// Closes the members that have been out of reach for too long, or that hold everyone up.
    pub(super) fn drop_the_lost(&mut self, cx: &mut Context<'_>) {
        let (now, confirmed) = (cx.shared.awake(), cx.play.log.confirmed());
        for at in 0..self.peers.len() {
            let peer = &mut self.peers[at];
            if at == self.me || peer.closed.is_some() {
                continue;
            }
            // A newcomer cannot speak as a member until its seating is confirmed everywhere, and fed to it.
            if self.stable.min(cx.play.applied) < peer.floor && peer.status.is_none() && peer.clock().is_none() {
                peer.reached = now;
            }
            let silence = now.since(peer.reached);
            let expected = peer.status.is_some() || cx.play.pacer.frame >= peer.member.start;
            let interrupted = silence > INTERRUPTION && peer.via.is_none() && expected;
            if std::mem::replace(&mut peer.interrupted, interrupted) != interrupted {
                let notice = if interrupted { Notice::Interrupted } else { Notice::Resumed };
                cx.shared.notices.push_back(notice(peer.member.id, peer.member.seats));
            }
            if peer.via.is_some() {
                // The others report a dead link a moment after this peer sees it, so a detour is old news.
                peer.reached = peer.reached.max(now.earlier(INTERRUPTION));
            } else if silence > cx.shared.local.timeout {
                self.close(cx, at, Reason::TimedOut);
            }
        }
        // An interruption has its own timeout. It only stops this one, or a flaky link could excuse a member for ever.
        let (frame, since, held_up) = self.progress;
        let counted = if self.open().any(|peer| peer.interrupted) { Duration::ZERO } else { now.since(since) };
        self.progress =
            (confirmed, now, if confirmed > frame || self.waiting { Duration::ZERO } else { held_up + counted });
        if self.progress.2 > cx.shared.local.stall_timeout {
            self.progress.2 = Duration::ZERO;
            for at in (0..self.peers.len()).filter(|&at| self.holds_up(at, cx)).collect::<Vec<_>>() {
                self.close(cx, at, Reason::Stalled);
            }
        }
    }

    /// Whether it is this member that the others wait for: for its frames, or for its word on a cut.
    fn holds_up(&self, at: usize, cx: &Context<'_>) -> bool {
        let (peer, confirmed) = (&self.peers[at], cx.play.log.confirmed());
        if at == self.me || peer.closed.is_some() {
            false
        } else if self.own().status.as_ref().is_some_and(|status| status.reporting) {
            !self.agrees(peer)
        } else {
            peer.stream.end() == confirmed && self.own().stream.end() > confirmed
        }
    }

    pub(super) fn read_status(&mut self, status: Status) -> Result<(), Offence> {
        let cut = status.cut.iter().flat_map(|cut| [cut.ends.len(), cut.survivors.len()]);
        if cut.chain([status.links.len(), status.closed.len()]).any(|count| count > limits::SEATS) {
            return Err(Offence::Malformed);
        }
        let me = self.own().member.id;
        let Some(at) = self.find(status.peer).filter(|&at| at != self.me) else { return Ok(()) };
        let peer = &mut self.peers[at];
        if peer.closed.is_none() && peer.status.as_ref().is_none_or(|held| held.version < status.version) {
            // One that has closed this peer is on another side. It is out of reach, and nothing it says counts.
            let estranged = status.closed.iter().any(|it| it.0 == me)
                || status
                    .cut
                    .as_ref()
                    .is_some_and(|cut| status.era > self.history.era() && !cut.survivors.contains(&me));
            peer.status = Some(if estranged {
                Status { peer: status.peer, version: u64::MAX, ..Status::default() }
            } else {
                status
            });
        }
        Ok(())
    }

    /// Sends each neighbour this peer's status, and the statuses of the members to which it has no link.
    pub(super) fn share_statuses(&mut self, cx: &mut Context<'_>) {
        for to in 0..self.peers.len() {
            let Some(link) = self.peers[to].link.filter(|_| self.peers[to].greeted) else { continue };
            for at in
                (0..self.peers.len()).filter(|&at| at != to && self.peers[at].closed.is_none()).collect::<Vec<_>>()
            {
                let Some(status) = self.peers[at].status.as_ref().filter(|status| status.version < u64::MAX) else {
                    continue;
                };
                let (id, version): (PeerId, u64) = (status.peer, status.version);
                let neighbour = &self.peers[to];
                let cut_off = neighbour
                    .status
                    .as_ref()
                    .is_some_and(|theirs| !theirs.links.contains(&id) || !status.links.contains(&theirs.peer));
                if (at == self.me || cut_off) && !neighbour.told.contains(&(id, version)) {
                    cx.shared.post(link, &Message::Status(status.clone()));
                    let told = &mut self.peers[to].told;
                    told.retain(|it| it.0 != id);
                    told.drain(..told.len().saturating_sub(super::roster::MAX_PEERS));
                    told.push((id, version));
                }
            }
        }
    }
}
