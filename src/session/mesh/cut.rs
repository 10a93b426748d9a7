//! Closes members, and agrees with the survivors on the frame at which each one's stream ends.

use super::{Context, Mesh, Peer};
use crate::Frame;
use crate::session::Reason;
use crate::session::history::Cut;
use crate::session::message::{Farewell, Status};
use crate::session::shared::Notice;

/// How many removed players' keys are remembered.
pub(in crate::session) const BANS: usize = 64;

impl Mesh {
    /// Stops reading from a member, for good. The others follow when they hear of it.
    pub fn close(&mut self, cx: &mut Context<'_>, at: usize, reason: Reason) {
        let peer = &mut self.peers[at];
        if at == self.me || peer.closed.is_some() {
            return;
        }
        if let Some(link) = cx.shared.links.to(&peer.member.identity).map(|link| link.id) {
            cx.shared.close(link, &Farewell::Dropped(reason));
        }
        if reason.bans() {
            self.banned.push_front(peer.member.identity.key);
            self.banned.truncate(BANS);
        }
        peer.closed = Some(reason);
        (peer.link, peer.greeted, peer.direct, peer.via, peer.status) = (None, false, false, None, None);
        cx.shared.notices.push_back(Notice::Dropped(peer.member.id, peer.member.seats, reason));
        (cx.shared.stirred, self.unsettled) = (true, true);
    }

    /// Takes up what the others have closed and cut, reports this peer's view, and cuts if all views are the same.
    pub(super) fn settle(&mut self, cx: &mut Context<'_>) {
        for at in 0..self.peers.len() {
            let Some(status) = self.peers[at].status.as_ref().filter(|_| at != self.me) else { continue };
            let cut = status.cut.clone().filter(|_| status.era.checked_sub(1) == Some(self.history.era()));
            for (id, reason, _) in status.closed.clone() {
                if let Some(closed) = self.find(id) {
                    self.close(cx, closed, reason);
                }
            }
            if let Some(cut) = cut.filter(|cut| self.took_part(cut)) {
                self.cut(cx, cut);
            }
        }
        self.confirm(cx);
        self.report(cx.play.log.confirmed());
        // An old report may be that of a member that has since dropped this peer. A cut made on it would outrank theirs.
        let in_touch = |peer: &Peer| peer.via.is_some() && peer.reached > cx.shared.woke;
        if let Some(own) = self.own().status.as_ref().filter(|own| own.reporting)
            && self.open().all(|peer| self.agrees(peer) && (peer.member.id == own.peer || in_touch(peer)))
        {
            let cut = Cut { ends: own.closed.clone(), survivors: self.open().map(|peer| peer.member.id).collect() };
            self.cut(cx, cut);
            self.confirm(cx);
            self.report(cx.play.log.confirmed());
        }
    }

    /// Whether a cut that another member made is one that this peer reported for.
    fn took_part(&self, cut: &Cut) -> bool {
        let held =
            |id| self.find(id).map(|at| &self.peers[at]).filter(|peer| peer.is_pending()).map(|peer| peer.stream.end());
        cut.survivors.contains(&self.own().member.id)
            && !cut.ends.is_empty()
            && cut.ends.iter().all(|&(id, _, end)| held(id) == Some(end))
    }

    /// Whether a member's report is the same as this peer's.
    pub(super) fn agrees(&self, peer: &Peer) -> bool {
        let ends = |status: &'_ Status| status.closed.iter().map(|&(id, _, end)| (id, end)).collect::<Vec<_>>();
        let both = self.own().status.as_ref().zip(peer.status.as_ref());
        both.is_some_and(|(own, theirs)| theirs.reporting && theirs.era == own.era && ends(theirs) == ends(own))
    }

    /// Brings this peer's status up to date.
    ///
    /// A report waits until the frames before the cut are confirmed. Every seating among them is then known, so two
    /// equal reports also agree on whose reports are needed.
    fn report(&mut self, confirmed: Frame) {
        let pending = self.peers.iter().filter(|peer| peer.is_pending());
        let closed: Vec<_> =
            pending.filter_map(|peer| Some((peer.member.id, peer.closed?, peer.stream.end()))).collect();
        let old = self.own().status.as_ref();
        let mut status = Status {
            peer: self.own().member.id,
            version: old.map_or(0, |old| old.version),
            links: self.peers.iter().filter(|peer| peer.direct).map(|peer| peer.member.id).collect(),
            reporting: closed.iter().any(|&(_, _, end)| end <= confirmed),
            closed,
            era: self.history.era(),
            cut: self.last_cut.clone(),
        };
        if old != Some(&status) {
            status.version += 1;
            self.peers[self.me].status = Some(status);
        }
    }

    fn cut(&mut self, cx: &mut Context<'_>, cut: Cut) {
        // From the first end on, those who are cut may have confirmed other frames than the survivors will.
        let shared_until = cut.ends.iter().map(|it| it.2).min().unwrap_or_default();
        for &(id, _, end) in &cut.ends {
            self.ballots.strike(id, shared_until);
            if let Some(at) = self.find(id) {
                self.peers[at].end = Some(end);
                cx.play.log.seat(end, self.peers[at].member.seats, false);
            }
        }
        self.history.push(&cut);
        self.last_cut = Some(cut);
        self.progress.2 = Default::default();
        cx.shared.stirred = true;
    }
}
