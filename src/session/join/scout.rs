//! How a spectator finds a server: it tries one address at a time, and goes where it is sent.

use std::time::Duration;

use crate::link::{Addr, Link, LinkId};
use crate::net::Net;
use crate::protocol::message::Disconnect;
use crate::{Reason, Time};

/// How long one address is tried before the next. Each time round adds as much, for a link that is very slow.
const TURN: Duration = Duration::from_secs(1);
/// How long a relay gets to link up, and any peer to answer a request, besides a few round trips.
const ANSWER: Duration = Duration::from_secs(3);
/// How long to wait for a relay to be ready, before asking to be served directly.
const QUEUE: Duration = Duration::from_secs(30);
/// A tree is never this deep, so a spectator that is sent on more often is being led in circles.
const MAX_REFERRALS: u8 = 12;

/// A relay that this peer was sent to.
struct Referral {
    relay: Addr,
    /// The peer that sent it there, and when.
    by: Addr,
    at: Time,
}

#[derive(Default)]
pub(super) struct Scout {
    /// How many addresses it has given up, and when it took the present one.
    turn: usize,
    turned: Time,
    referral: Option<Referral>,
    referrals: u8,
    /// Where to ask to be served directly, since a relay was of no use.
    fallback: Option<Addr>,
    pub insists: bool,
    /// The server that has said to wait, and when.
    pub queued: Option<(LinkId, Time)>,
}

impl Scout {
    pub fn new(now: Time) -> Scout {
        Scout { turned: now, ..Scout::default() }
    }

    /// Whether a link leads to the relay that this peer was sent to.
    pub fn is_relay(&self, link: &Link) -> bool {
        self.referral.as_ref().is_some_and(|referral| link.leads_to(&referral.relay))
    }

    pub fn handle_referral(&mut self, net: &mut Net, link: LinkId, relay: Addr) {
        let Some(by) = net.links.get(link).map(|link| link.address).filter(|_| !self.insists) else { return };
        net.close(link, &Disconnect::Leaving(Reason::Goodbye));
        // The first to send it on is the nearest to the match, and the likeliest to be within reach.
        let by = self.referral.take().map_or(by, |earlier| earlier.by);
        (self.referral, self.referrals) = (Some(Referral { relay, by, at: net.awake() }), self.referrals + 1);
        if self.referrals > MAX_REFERRALS {
            self.give_up_relay(net.awake());
        }
    }

    pub fn give_up_relay(&mut self, now: Time) {
        if let Some(referral) = self.referral.take() {
            (self.fallback, self.insists, self.turn, self.turned) = (Some(referral.by), true, 0, now);
        }
    }

    /// Dials the next of `addresses`, unless a peer is being asked. Those that are `serving` have answered already.
    /// Where a lobby may be, silence is no reason to look elsewhere, so it is only if the match is `running`.
    pub fn seek(&mut self, net: &mut Net, addresses: &[Addr], entry: Option<&Addr>, serving: &[LinkId], running: bool) {
        let now = net.awake();
        self.insists |= self.queued.is_some_and(|(_, since)| now.since(since) > QUEUE);
        let is_mute = |link: &&Link| {
            let since = now.since(link.opened.awake.max(link.bulk_moved));
            let answered = serving.contains(&link.id) || self.queued.is_some_and(|queued| queued.0 == link.id);
            link.dialled && !answered && since > ANSWER + link.probe.round_trip * 4 && (running || self.is_relay(link))
        };
        let mute = net.links.iter().find(is_mute).map(|link| link.id);
        if let Some(mute) = mute {
            net.close(mute, &Disconnect::Leaving(Reason::TimedOut));
            (self.turn, self.turned) = (self.turn + 1, now);
            self.give_up_relay(now);
        }
        if net.links.iter().any(|link| link.dialled && !net.is_quiet(link.id)) {
            self.turned = now;
            return net.links.dial_only(&[], &[]);
        }
        if self.referral.as_ref().is_some_and(|referral| now.since(referral.at) > ANSWER) {
            self.give_up_relay(now);
        }
        let count = (addresses.len() + usize::from(self.fallback.is_some())).max(1);
        if now.since(self.turned) > TURN * (1 + self.turn / count).min(3) as u32 {
            (self.turn, self.turned) = (self.turn + 1, now);
        }
        let in_turn = self.fallback.iter().chain(addresses).nth(self.turn % count);
        let next = self.referral.as_ref().map(|it| &it.relay).or(in_turn);
        // Routers may keep this peer from all but the `entry` that it came through, and a large match's round takes long.
        let is_slow = self.referral.is_none() && self.turn % count > 1 && now.since(self.turned) > TURN / 2;
        let dialled = next.into_iter().chain(entry.filter(|entry| is_slow && next != Some(entry)));
        net.links.dial_only(&Vec::from_iter(dialled.copied()), &[]);
    }
}
