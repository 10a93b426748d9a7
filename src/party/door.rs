//! The links of the next match. They are made while the players choose, so that it starts with no handshake.

use std::time::Duration;

use super::info::MemberId;
use super::port::{self, Port};
use crate::link::{Addr, Identity, LinkId, PROBE_INTERVAL, Sought};
use crate::net::{Incoming, Net};
use crate::protocol::message::{Disconnect, Message};
use crate::transport::Transport;
use crate::{Refusal, Time, limits};

/// The time between two probes while nothing is played.
const PROBE: Duration = Duration::from_secs(1);
/// The messages that are kept from one link. A founder that starts first says only a few things.
const EARLY: usize = 16;

/// Another founder that this peer needs a link to.
pub(super) struct Fellow {
    pub identity: Identity,
    pub address: Option<Addr>,
    /// Whether the head can carry that link.
    pub has_detour: bool,
}

pub(super) struct Door<T> {
    pub match_id: u64,
    net: Net,
    port: Option<Port<T>>,
    early: Vec<(LinkId, Message)>,
    /// When the match was first known to have started.
    called: Option<Time>,
}

impl<T: Transport> Door<T> {
    pub fn new(match_id: u64, mut net: Net, port: Port<T>) -> Door<T> {
        net.links.sought = Sought::Only(match_id);
        Door { match_id, net, port: Some(port), early: Vec::new(), called: None }
    }

    pub fn elapse(&mut self, elapsed: Duration) {
        self.net.elapse(elapsed);
    }

    pub fn port(&mut self) -> Option<&mut Port<T>> {
        self.port.as_mut()
    }

    /// Returns whether the datagram has changed anything that the upkeep looks at.
    pub fn receive(&mut self, from: Addr, datagram: &[u8]) -> bool {
        // Frames that come this early are sent again.
        self.net.links.receive(&mut self.port, from, datagram, &mut [0; limits::DATAGRAM]);
        let (stirred, net) = (!self.net.links.events.is_empty(), &mut self.net);
        while let Some(incoming) = net.poll() {
            match incoming {
                // Those of the party who come back for a seat name the match.
                Incoming::Message(link, Message::Join(it)) if it.is_player() && it.resume.is_none() => {
                    net.close(link, &Disconnect::Refused(Refusal::Party))
                }
                Incoming::Message(link, message) if self.early.iter().filter(|it| it.0 == link).count() < EARLY => {
                    self.early.push((link, message))
                }
                Incoming::Message(link, _) | Incoming::Disconnected(link, _) | Incoming::Offence(link, _) => {
                    net.forget(link)
                }
                _ => {}
            }
        }
        stirred
    }

    pub fn upkeep(&mut self, fellows: &[Fellow]) {
        let (net, mut addresses, mut later) = (&mut self.net, Vec::new(), Vec::new());
        for Fellow { identity, address, has_detour } in fellows {
            let now = net.links.now;
            match net.links.to(identity).filter(|link| net.is_up(link)).map(|link| link.id) {
                Some(link) => {
                    net.greet(link, self.match_id);
                    let fresh = net.links.get_mut(link).filter(|link| link.probe.interval != PROBE);
                    fresh.into_iter().for_each(|link| link.probe.set_interval(now, PROBE));
                }
                // One dial will do, if the other side opens its router.
                None if identity.key < net.me().key => {
                    later.extend(*address);
                    address.iter().for_each(|&address| net.links.knock(address, Duration::ZERO));
                }
                None => {
                    addresses.extend(*address);
                    later.extend(has_detour.then(|| port::detour(MemberId::of(&identity.key))));
                }
            }
        }
        net.links.dial_only(&addresses, &later);
        net.prune(|_, contact| fellows.iter().any(|fellow| fellow.identity == contact.identity));
        self.early.retain(|(link, _)| net.links.get(*link).is_some());
    }

    /// Whether a match that has started can go on from here. A mesh routes around a link that takes too long.
    pub fn is_open(&mut self, fellows: &[Fellow], needs_all: bool) -> bool {
        let (net, since) = (&self.net, *self.called.get_or_insert(self.net.awake()));
        let linked = fellows.iter().filter(|it| net.links.to(&it.identity).is_some_and(|link| net.is_up(link))).count();
        linked == fellows.len() || (linked > 0 && !needs_all && net.awake().since(since) > net.timeout / 2)
    }

    pub fn flush(&mut self) {
        self.net.links.flush(&mut self.port);
    }

    /// How long until it has work.
    pub fn until_due(&self) -> Option<Duration> {
        self.net.links.next_due().map(|due| due.since(self.net.links.now.time))
    }

    /// What the match takes over.
    pub fn into_parts(mut self) -> ((Port<T>, Net), Vec<(LinkId, Message)>) {
        let now = self.net.links.now;
        for contact in &self.net.contacts {
            self.net
                .links
                .get_mut(contact.link)
                .into_iter()
                .for_each(|link| link.probe.set_interval(now, PROBE_INTERVAL));
        }
        ((self.port.expect("a door has its port until now"), self.net), self.early)
    }
}
