//! One update of a party: receive, upkeep, send, and then its match.

use std::time::Duration;

use super::info::MemberId;
use super::membership::Role;
use super::message::Step;
use super::{Party, detour, port};
use crate::link::{Addr, LinkId};
use crate::transport::Transport;
use crate::{Game, Time, limits};

/// The time between two upkeeps when nothing happens.
const UPKEEP: Duration = Duration::from_millis(50);
/// Between matches nothing else wakes a loop that sleeps, and a start waits for each message in turn.
const POLL: Duration = Duration::from_millis(4);
/// One change can lead to another, as from a ready to a reveal to a start, but never to more than this many.
const ROUNDS: usize = 6;

impl<G: Game, T: Transport> Party<G, T> {
    /// Does all that is due at `now`, and [updates](crate::Match::update) the current match with `input`.
    pub fn update(&mut self, now: Time, input: G::Input) {
        self.poll(now);
        if let Some(current) = self.current_mut() {
            current.update(now, input);
            self.settle();
        }
    }

    /// Does all that is due in the party, but leaves its match alone. Update [that](Party::current_mut) right after,
    /// in any of a match's ways, and with the same clock. A referee needs only `update`.
    pub fn poll(&mut self, now: Time) {
        let elapsed = self.last_poll.map_or(Duration::ZERO, |last| now.since(last));
        self.elapse(now);
        let (shared, tag) = (self.wire.shared.clone(), self.wire.tag);
        shared.read(elapsed, port::DATAGRAMS, |from, datagram| match port::unwrap(datagram) {
            Some((theirs, rest)) if *theirs == tag => self.receive_own(from, rest),
            Some(_) => {}
            None => self.receive_match(from, datagram),
        });
        self.settle();
    }

    /// When the next update has work, for a loop that can sleep.
    pub fn next_update(&self) -> Time {
        let (links, shared) = (&self.membership.net.links, &self.wire.shared);
        let held = shared.with(|transport| transport.next_due()).filter(|&held| held > shared.now());
        let waits = [links.next_due().map(|due| due.since(links.now.time)), self.matches.until_due()];
        let wait = waits.into_iter().flatten().map(|wait| wait.max(POLL / 4)).fold(POLL, Duration::min);
        let own = self.last_poll.unwrap_or_default() + held.map_or(wait, |held| wait.min(held.since(shared.now())));
        self.current()
            .filter(|_| self.matches.live_id().is_some())
            .map_or(own, |current| own.min(current.next_update()))
    }

    pub(super) fn elapse(&mut self, now: Time) {
        let elapsed = self.last_poll.replace(now).map_or(Duration::ZERO, |last| now.since(last));
        self.membership.net.links.now.advance(elapsed);
        self.matches.elapse(elapsed);
    }

    pub(super) fn receive_match(&mut self, from: Addr, datagram: &[u8]) {
        if self.matches.receive(from, datagram) {
            self.upkeep_due = Time::ZERO;
        }
    }

    pub(super) fn receive_own(&mut self, from: Addr, datagram: &[u8]) {
        if matches!(self.membership.role, Role::Ended(_)) {
            return;
        }
        let mut body = [0; limits::DATAGRAM];
        let payload = self.membership.net.links.receive(&mut self.wire, from, datagram, &mut body);
        while let Some(event) = self.membership.net.links.events.front() {
            // The link takes the head's last view with it.
            if matches!(event, crate::link::LinkEvent::Closed(..)) {
                self.membership.take_view();
            }
            self.upkeep_due = Time::ZERO;
            self.membership.net.poll().into_iter().for_each(|news| self.membership.handle(news));
        }
        if let Some(payload) = payload
            && let Some((id, datagram)) = detour::parse(payload.reader.0)
        {
            self.receive_detoured(payload.link, id, datagram);
        }
    }

    fn receive_detoured(&mut self, link: LinkId, id: MemberId, datagram: &[u8]) {
        let (me, net) = (self.id(), &mut self.membership.net);
        let Some(sender) = net.all.iter().find(|contact| contact.link == link) else { return };
        let (from, is_member) = (MemberId::of(&sender.identity.key), sender.wish.is_some());
        let carries = self.membership.view.as_ref().is_some_and(|view| !view.terms.refereed);
        match &self.membership.role {
            Role::Guest(guest) if guest.head == sender.identity => self.receive_match(port::detour(id), datagram),
            Role::Head(_) if is_member && id == me => self.receive_match(port::detour(from), datagram),
            Role::Head(_) if is_member && carries && self.detours.affords(net.now(), datagram) => {
                let onward = detour::link_to(net, id).into_iter();
                onward.for_each(|link| self.detours.send(net, &mut self.wire, link, (from, datagram)));
            }
            _ => {}
        }
    }

    /// Acts on all that has happened, and sends what is due.
    pub(super) fn settle(&mut self) {
        if self.membership.net.links.now.time >= self.upkeep_due || self.progress().1 != self.reported {
            self.upkeep();
        }
        let (me, net) = (self.id(), &mut self.membership.net);
        let head = if let Role::Guest(guest) = &self.membership.role { net.links.to(&guest.head) } else { None };
        let head = head.map(|link| link.id);
        self.matches.flush(|to, datagram| {
            let way = head.map(|link| (link, to)).or_else(|| Some((detour::link_to(net, to)?, me)));
            way.into_iter().for_each(|(link, id)| self.detours.send(net, &mut self.wire, link, (id, datagram)));
        });
        net.links.flush(&mut self.wire);
    }

    fn progress(&self) -> (u64, Step) {
        let playing = self.view().and_then(|view| view.fixture()).map(|fixture| fixture.rules.id);
        playing.map_or((0, Step::Loading), |id| (id, self.matches.step_in(id)))
    }

    pub(super) fn upkeep(&mut self) {
        self.upkeep_due = self.membership.net.links.now.time + UPKEEP;
        for _ in 0..ROUNDS {
            self.membership.take_view();
            let (standpoint, ended) = (self.membership.standpoint(), self.membership.end().is_some());
            if let Some(view) = self.membership.view.as_ref().filter(|_| !ended) {
                self.matches.follow(view, standpoint, &self.own, &mut self.membership.events);
                self.own.follow(view);
            }
            let wish = self.own.wish(self.view(), self.progress());
            self.reported = wish.progress.1;
            if !self.membership.upkeep(&wish) {
                break;
            }
        }
        if self.membership.end().is_some() {
            self.matches.close(&mut self.membership.events);
            self.membership.mind_leaving();
        }
        self.events.extend(self.membership.events.drain(..));
        self.events.drain(..self.events.len().saturating_sub(limits::EVENTS));
    }
}
