//! Opens links: dials out, and answers those who dial in.

use std::time::Duration;

use super::guard::Turn;
use super::handshake::{self, Greeting, Hello, Nonce, Opening, Unlinked};
use super::keys;
use super::probe::Probe;
use super::terms::Versions;
use super::tunnel::Route;
use super::{Addr, Link, LinkEvent, LinkId, Links, Outlet, Wire};
use crate::codec::Malformed;
use crate::{Refusal, Time};

const MAX_DIALS: usize = 24;
pub(super) const MAX_HALF_OPEN: usize = 32;
/// A half-open link is forgotten after this long.
const HALF_OPEN_LIFE: Duration = Duration::from_secs(5);
/// Two links to one peer that open within this time and a round trip come from dials that crossed. A link cannot go
/// down and be dialled again so soon.
const CROSSING: Duration = Duration::from_millis(400);

/// A handshake that takes longer has lost replies, and says nothing of the round trip.
const LONGEST_TRIP: Duration = Duration::from_secs(1);

const HEAD_START: Duration = Duration::from_millis(300);
/// A dial that has gone unanswered this often is tried through a member as well.
const DIRECT_ATTEMPTS: u64 = 12;
/// The most addresses that a link is known by, besides its own.
const ALIASES: usize = 16;
/// A reply with another password may be a guess at ours, so its dial rests for this long.
const REST: Duration = Duration::from_secs(1);
/// Only the dialler can see that the passwords differ. It says so this often, since nothing is acknowledged.
const MISMATCH_COPIES: usize = 3;

pub(super) struct Dial {
    address: Addr,
    slot: u8,
    opening: Option<Opening>,
    attempts: u64,
    /// When the last attempts went out, to time the reply.
    sent: [Time; 16],
    pub due: Time,
}

/// A hello that was answered. Its sender has not yet shown that it holds the keys.
pub(super) struct HalfOpen {
    pub link: Box<Link>,
    nonce: Nonce,
    answer: Vec<u8>,
    turn: Option<Turn>,
}

/// The sender of a hello.
struct Caller<'a> {
    route: Route<'a>,
    origin: Addr,
    nonce: Nonce,
    versions: Versions,
}

impl Links {
    /// Dials these addresses until each answers, and stops dialling all others. Those in `later` are dialling this peer
    /// too, and get a head start: one handshake will do, unless a router must be opened from this side as well.
    pub fn dial_only(&mut self, addresses: &[Addr], later: &[Addr]) {
        self.dials.retain(|dial| addresses.contains(&dial.address) || later.contains(&dial.address));
        for &address in addresses.iter().chain(later) {
            if self.dials.len() < MAX_DIALS && self.dials.iter().all(|dial| dial.address != address) {
                let due = self.now.time + if addresses.contains(&address) { Duration::ZERO } else { HEAD_START };
                let slot = self.free_slot();
                self.dials.push(Dial { address, slot, opening: None, attempts: 0, sent: [Time::ZERO; 16], due });
            }
        }
    }

    /// Slots are taken in turn, so that a late packet of an old link seldom reaches a new one.
    fn free_slot(&mut self) -> u8 {
        loop {
            self.last_slot = (self.last_slot + 1) % 0x80;
            let slot = self.last_slot;
            if self.open[usize::from(slot)].is_none()
                && self.dials.iter().all(|dial| dial.slot != slot)
                && self.half_open.iter().all(|half| half.link.id.slot != slot)
            {
                return slot;
            }
        }
    }

    fn new_id(&mut self, slot: u8) -> LinkId {
        self.serial += 1;
        LinkId { slot, serial: self.serial }
    }

    pub(super) fn flush_dials(&mut self, wire: &mut dyn Wire) {
        let now = self.now;
        self.half_open.retain(|half| now.awake < half.link.opened.awake + HALF_OPEN_LIFE);
        let is_stuck = |dial: &Dial| now.time >= dial.due && dial.attempts >= DIRECT_ATTEMPTS;
        let carriers = if self.tunnels && self.dials.iter().any(is_stuck) { self.carriers() } else { Vec::new() };
        let mut out = Outlet { wire, now: now.time, buffers: &mut self.buffers };
        for dial in self.dials.iter_mut().filter(|dial| now.time >= dial.due) {
            let opening = dial.opening.get_or_insert_with(|| self.credentials.open(dial.slot));
            let hello = self.credentials.hello(opening, dial.attempts as u8, self.sought);
            out.send(Route { address: &dial.address, via: None }, &hello);
            if let Some(via) = carriers.get(dial.attempts as usize % carriers.len().max(1)).filter(|_| is_stuck(dial)) {
                out.send(Route { address: &dial.address, via: Some(via) }, &hello);
            }
            dial.sent[dial.attempts as usize % 16] = now.time;
            dial.attempts += 1;
            dial.due = now.time + Duration::from_millis(if dial.attempts < 30 { 70 } else { 200 });
        }
    }

    pub(super) fn greet(&mut self, wire: &mut dyn Wire, from: Route<'_>, datagram: &[u8]) -> Result<(), Malformed> {
        match Greeting::parse(datagram)? {
            Greeting::Hello { nonce, versions, signed, rest } => {
                let caller = Caller { route: from, origin: wire.origin(from.address), nonce, versions };
                let answer = self.handle_hello(&caller, signed, rest)?;
                Outlet { wire, now: self.now.time, buffers: &mut self.buffers }.send(from, &answer);
            }
            Greeting::Challenge { nonce, cookie } => {
                let at = self.find_dial(nonce)?;
                let dial = &mut self.dials[at];
                // Only the first is answered at once, or a cookie that is never taken would go back and forth.
                if dial.opening.as_mut().is_some_and(|opening| opening.cookie.replace(cookie).is_none()) {
                    dial.due = self.now.time;
                }
            }
            Greeting::Reply { nonce, attempt, answer } => self.handle_reply(wire, from, nonce, attempt, answer)?,
            Greeting::Reject { nonce, .. }
                if self.half_open.iter().any(|it| it.nonce == nonce && it.turn.is_some()) =>
            {
                self.complain(Refusal::Password);
            }
            Greeting::Reject { nonce, version } => {
                let address = self.dials[self.find_dial(nonce)?].address;
                let refusal = self.credentials.versions.refusal(version);
                self.events.push_back(LinkEvent::Rejected { address, refusal });
            }
        }
        Ok(())
    }

    /// The greeting that answers a hello, if any does.
    fn handle_hello(&mut self, caller: &Caller<'_>, signed: &[u8], rest: &[u8]) -> Result<Vec<u8>, Malformed> {
        let ours = self.credentials.versions;
        let Some(common) = ours.common(caller.versions) else {
            self.ration(caller)?;
            return Ok(self.reject(caller, ours.highest));
        };
        let hello = Hello::parse(rest)?;
        let newcomer = self.sought.rules_out(hello.tag);
        if hello.only && newcomer {
            return Err(Malformed);
        }
        match self.guard.as_ref().map(|guard| guard.cookie(self.now.time, &caller.origin, &caller.nonce)) {
            None if !handshake::is_open(signed) => return Ok(self.reject(caller, common)),
            None => {}
            Some(cookie) if keys::same(&cookie, hello.cookie) => hello.share().map(drop)?,
            Some(cookie) => {
                self.ration(caller)?;
                let open = handshake::is_open(signed);
                return Ok(if open {
                    self.reject(caller, common)
                } else {
                    handshake::challenge(caller.nonce, &cookie)
                });
            }
        }
        Ok(handshake::reply(caller.nonce, hello.attempt, self.answer(caller, &hello, newcomer)?))
    }

    fn handle_reply(
        &mut self,
        wire: &mut dyn Wire,
        from: Route<'_>,
        nonce: Nonce,
        attempt: u8,
        answer: &[u8],
    ) -> Result<(), Malformed> {
        let at = self.find_dial(nonce)?;
        match self.credentials.finish(&mut self.dials[at].opening, answer) {
            Err(Unlinked::Ignored) => return Err(Malformed),
            Err(Unlinked::Unfit) => {
                self.dials.swap_remove(at);
                return Err(Malformed);
            }
            Err(Unlinked::Mismatch) => {
                self.dials[at].due = self.now.time + REST;
                self.events
                    .push_back(LinkEvent::Rejected { address: self.dials[at].address, refusal: Refusal::Password });
                let reject = handshake::reject(nonce, self.credentials.versions.highest);
                let mut out = Outlet { wire, now: self.now.time, buffers: &mut self.buffers };
                // Like any answer, they are no longer than what drew them.
                (0..MISMATCH_COPIES.min(answer.len() / reject.len())).for_each(|_| out.send(from, &reject));
            }
            Ok(agreed) => {
                let dial = self.dials.swap_remove(at);
                // The far end may have moved since the hello reached it, and only its new address can be answered.
                let mut link = Box::new(Link::new(self.new_id(dial.slot), agreed, from, self.now));
                let round_trip = self.now.time.since(dial.sent[usize::from(attempt) % 16]);
                link.probe = Probe::new(self.now, Some(round_trip).filter(|_| !self.now.paused));
                link.dialled = true;
                link.aliases.extend(Some(dial.address).filter(|address| address != from.address));
                // The far end opens the link on its first packet, so that must not wait for a keep-alive.
                link.last_sent = Time::ZERO;
                self.establish(link);
            }
        }
        Ok(())
    }

    /// Counts an answer that takes no key. Without a password they are not limited.
    fn ration(&mut self, caller: &Caller<'_>) -> Result<(), Malformed> {
        let allowed = self.guard.as_mut().is_none_or(|guard| guard.may_speak(self.now.time, &caller.origin));
        allowed.then_some(()).ok_or(Malformed)
    }

    fn complain(&mut self, refusal: Refusal) {
        if self.complaints.spend(self.now.time) {
            self.events.push_back(LinkEvent::TurnedAway(refusal));
        }
    }

    /// This peer reports the refusal that the dialler will read from the reject.
    fn reject(&mut self, caller: &Caller<'_>, version: u16) -> Vec<u8> {
        self.complain(caller.versions.refusal(version));
        handshake::reject(caller.nonce, version)
    }

    fn find_dial(&self, nonce: Nonce) -> Result<usize, Malformed> {
        self.dials.iter().position(|dial| dial.opening.as_ref().is_some_and(|it| it.nonce == nonce)).ok_or(Malformed)
    }

    /// What the reply to a hello carries. A repeated hello gets the same, at no cost and with no new guess.
    fn answer(&mut self, caller: &Caller<'_>, hello: &Hello<'_>, newcomer: bool) -> Result<&[u8], Malformed> {
        let (now, nonce) = (self.now.time, caller.nonce);
        if let Some(at) = self.half_open.iter().position(|half| half.nonce == nonce) {
            self.ration(caller)?;
            return Ok(&self.half_open[at].answer);
        }
        let turn = self.guard.as_ref().map(|guard| guard.turn(now, caller.origin).ok_or(Malformed)).transpose()?;
        // Even sending a newcomer elsewhere takes a kilobyte, so a crowd that came at once would fill a home uplink.
        if self.answered.contains(&nonce) || (newcomer && !self.newcomers.spend(now)) || !self.handshakes.spend(now) {
            return Err(Malformed);
        }
        if let Some((guard, turn)) = self.guard.as_mut().zip(turn) {
            guard.take(now, turn);
        }
        if self.half_open.len() == MAX_HALF_OPEN {
            self.half_open.remove(0);
        }
        let slot = self.free_slot();
        let (agreed, answer) = self.credentials.answer(nonce, hello, slot)?;
        let link = Box::new(Link::new(self.new_id(slot), agreed, caller.route, self.now));
        self.half_open.push(HalfOpen { link, nonce, answer, turn });
        Ok(&self.half_open[self.half_open.len() - 1].answer)
    }

    /// Opens the half-open link at `at`, on its first genuine packet.
    pub(super) fn complete(&mut self, at: usize) {
        let HalfOpen { mut link, nonce, turn, .. } = self.half_open.remove(at);
        if let Some((guard, turn)) = self.guard.as_mut().zip(turn) {
            guard.give_back(turn);
        }
        if self.answered.len() == 2 * MAX_HALF_OPEN {
            self.answered.pop_front();
        }
        self.answered.push_back(nonce);
        link.probe =
            Probe::new(self.now, Some(self.now.awake.since(link.opened.awake)).filter(|&it| it <= LONGEST_TRIP));
        link.opened = self.now;
        self.establish(link);
    }

    /// A newer link to a peer replaces the older. When dials cross, both ends keep that of the lower key. A dialler
    /// keeps a link that works, if the new one is a tunnel or only leads to another of the peer's addresses.
    fn establish(&mut self, link: Box<Link>) {
        let me = self.credentials.identity;
        if link.remote.key == me.key {
            return;
        }
        let now = self.now;
        if let Some(old) = self.to(&link.remote).map(|old| old.id).and_then(|old| self.get_mut(old)) {
            let sound = old.probe.is_up(now) && old.via.is_none();
            let crossed = old.dialled != link.dialled && now.time < old.opened.time + CROSSING + old.probe.round_trip;
            let dialled = *link.aliases.first().unwrap_or(&link.address);
            if sound && link.dialled && old.dialled && !old.leads_to(&dialled) && old.aliases.len() < ALIASES {
                return old.aliases.push(dialled);
            }
            let kept =
                if link.via.is_some() { link.dialled } else { crossed && old.dialled == (me.key < link.remote.key) };
            if sound && kept {
                return;
            }
            let old = old.id;
            self.forget(old);
        } else if self.slots.len() >= super::MAX_LINKS {
            return;
        }
        self.events.push_back(LinkEvent::Opened(link.id));
        self.slots.push(link.id.slot);
        let slot = usize::from(link.id.slot);
        self.open[slot] = Some(link);
    }
}
