//! Lets in spectators, and late and returning players.

use std::time::Duration;

use super::roster::{MAX_NOTICE, MAX_PEERS};
use super::{Context, Mesh, Peer};
use crate::link::{Identity, LinkId};
use crate::session::history::Relation;
use crate::session::message::{Application, Farewell, Member, Message};
use crate::session::record::Record;
use crate::session::{Backend, Reason, Refusal};
use crate::{Seats, limits};

/// For this much play, the seats of a lost player go to no one else.
pub(in crate::session) const RESERVATION: Duration = Duration::from_secs(60);
/// A follower is seated only when it lacks less of the feed than this.
const NEARLY_LIVE: Duration = Duration::from_secs(1);

impl Mesh {
    pub(super) fn admit(&mut self, cx: &mut Context<'_>) {
        let greeted = |link| self.at_link(link).is_some_and(|at| self.peers[at].greeted);
        cx.audience.followers.retain(|follower| !greeted(follower.link));
        let settled = |link| cx.audience.followers.iter().any(|it| it.link == link && !it.player) && !self.unsettled;
        let applying = cx.shared.contacts.iter().filter(|it| !greeted(it.link) && !settled(it.link));
        let applicants: Vec<_> =
            applying.filter_map(|it| Some((it.link, it.identity, it.application.clone()?))).collect();
        for (link, identity, application) in applicants {
            self.consider(cx, link, identity, &application);
        }
        if cx.audience.followers.iter().any(|follower| follower.player) {
            self.write_seating(cx);
            self.promote(cx);
        }
        cx.shared.prune(|contact| self.at_link(contact.link).is_some());
        cx.audience.upkeep(cx.shared, cx.play);
    }

    fn consider(&mut self, cx: &mut Context<'_>, link: LinkId, identity: Identity, application: &Application) {
        let former = self.by_key(&identity);
        let seated = |peer: &&Peer| peer.member.identity == identity && peer.closed.is_none();
        if let Some(peer) = former.map(|at| &self.peers[at]).filter(seated) {
            if let Some(start) = self.start.as_ref().filter(|_| peer.member.start.0 == 0 && peer.status.is_none()) {
                cx.shared.tell(link, &Message::Start(start.clone()));
            }
            return;
        }
        if cx.shared.local.build.backend != Backend::Native {
            return cx.shared.refuse(link, Refusal::Closed);
        }
        if self.banned.contains(&identity.key) {
            return cx.shared.refuse(link, Refusal::Banned);
        }
        if let Some(at) = former.filter(|&at| application.is_player() && self.peers[at].member.identity != identity) {
            self.close(cx, at, Reason::Replaced);
        }
        let outranked = |standing| matches!(self.history.compare(standing), Relation::Loses | Relation::Behind);
        if application.standing.as_ref().is_some_and(outranked)
            || application.resume.is_some_and(|id| id != cx.play.charter.id)
        {
            return;
        }
        let directory = self.open().filter_map(|peer| Some((peer.member.identity, peer.member.place?)));
        let me = cx.shared.me();
        cx.shared.tell(link, &Message::Directory(directory.filter(|(identity, _)| *identity != me).collect()));
        if !application.is_player() {
            cx.audience.admit(cx.shared, link, false);
        } else if self.is_arbiter() && !self.is_seating(&identity) {
            match self.seats_for(cx, &identity, application.loadouts.len()) {
                Some(_) => cx.audience.admit(cx.shared, link, true),
                None => cx.shared.refuse(link, Refusal::Full),
            }
        }
    }

    /// The seatings that this peer has queued or holds, and that are not yet confirmed.
    pub(super) fn unconfirmed_seatings(&self) -> impl Iterator<Item = &Member> {
        let queued = self
            .outbox
            .iter()
            .filter_map(|record| if let Record::Seating(member) = record { Some(&**member) } else { None });
        queued.chain(self.seatings.iter().map(|(_, _, member)| member))
    }

    fn is_seating(&self, identity: &Identity) -> bool {
        self.unconfirmed_seatings().any(|member| member.identity.key == identity.key)
    }

    /// The seats that a player held before, if they are still free, and otherwise the lowest open ones.
    fn seats_for(&self, cx: &Context<'_>, identity: &Identity, count: usize) -> Option<Seats> {
        let own = self.by_key(identity).filter(|&at| self.is_missed(at)).map(|at| self.peers[at].member.seats);
        let expiry = cx.play.log.confirmed() - cx.play.charter.frames_in(RESERVATION);
        let held = |&at: &usize| {
            let peer = &self.peers[at];
            peer.closed.is_none() || (self.is_missed(at) && peer.end.is_none_or(|end| end >= expiry))
        };
        let taken =
            (0..self.peers.len()).filter(held).map(|at| &self.peers[at].member).chain(self.unconfirmed_seatings());
        let open = taken.fold(Seats::first(cx.play.log.seats()), |open, member| open - member.seats);
        let enough = |seats: &Seats| seats.len() == count;
        own.filter(enough).or(Some(open.iter().take(count).collect()).filter(enough))
    }

    /// Whether every leaving and seating so far lies in the confirmed past.
    pub(super) fn is_at_rest(&self, cx: &Context<'_>) -> bool {
        let past = cx.play.log.confirmed().min(cx.play.pacer.frame);
        self.unconfirmed_seatings().next().is_none()
            && self.peers.iter().all(|peer| match peer.closed {
                Some(_) => peer.end.is_some_and(|end| end < past),
                None => peer.member.start < past,
            })
    }

    /// Seats one follower at a time, so that each is a full member before the next is fed.
    fn write_seating(&mut self, cx: &mut Context<'_>) {
        if !self.is_arbiter() || !self.is_at_rest(cx) || self.peers.len() >= MAX_PEERS {
            return;
        }
        let live = self.stable.min(cx.play.applied) - cx.play.charter.frames_in(NEARLY_LIVE);
        let mut waiting = cx.audience.followers.iter().filter(|it| it.until.is_none() && it.next >= Some(live));
        let Some((link, delay)) = waiting.find_map(|follower| Some((follower.link, follower.ready?))) else { return };
        let wanted = cx
            .shared
            .contact(link)
            .and_then(|contact| Some((contact.identity, contact.application.as_ref()?.loadouts.len())));
        let Some((identity, count)) = wanted.filter(|&(_, count)| count > 0) else { return };
        let Some(seats) = self.seats_for(cx, &identity, count) else { return cx.shared.refuse(link, Refusal::Full) };

        // The seating must be confirmed everywhere, which shows a window later. Then the promotion travels, the
        // newcomer greets the others, and their frames come back. The rest is room for a lost packet or two.
        let links = self.open().filter_map(|peer| peer.link).chain([link]).filter_map(|link| cx.shared.links.get(link));
        let round_trip = links.map(|link| link.probe.round_trip + link.probe.jitter * 2).max().unwrap_or_default();
        let travel = cx.play.charter.frames_in(round_trip * 2 + Duration::from_millis(120));
        let notice = (travel + u64::from(cx.play.charter.window + delay + 2)).min(MAX_NOTICE / 2);
        let frame = self.own().stream.end();
        let place = cx.shared.links.get(link).map(|link| link.place);
        // At the front it is sure to ride on the very next frame.
        self.outbox.push_front(Record::Seating(Box::new(Member {
            id: self.next_id,
            identity,
            place,
            seats,
            start: frame + notice,
        })));
        if let Some(follower) = cx.audience.follower(link) {
            follower.until = Some(frame + 1);
        }
    }

    /// Hands over the roster once every member has confirmed the seating.
    fn promote(&mut self, cx: &mut Context<'_>) {
        for follower in cx.audience.followers.iter_mut().filter(|follower| !follower.promoted) {
            let Some(frame) = follower.until.filter(|&until| until <= self.stable) else { continue };
            follower.promoted = true;
            match self.at_link(follower.link) {
                Some(_) => cx.shared.post(follower.link, &Message::Promote(Box::new(self.promotion(frame)))),
                None => cx.shared.close(follower.link, &Farewell::Dropped(Reason::TimedOut)),
            }
        }
    }
}

const _: () = assert!(MAX_NOTICE / 2 > (limits::WINDOW + limits::DELAY) as u64);
