//! Grows the tree of spectators: a peer serves a few, and sends each later one on to one of those.

use super::subscriber::Subscriber;
use crate::link::LinkId;
use crate::net::{Net, Topic};
use crate::protocol::message::Message;

/// The spectators that a peer serves before it sends any on.
pub(crate) const FANOUT: usize = 3;

/// The spectators below a peer, at every depth.
pub(super) fn audience(subscribers: &[Subscriber]) -> u32 {
    subscribers.iter().fold(0, |all, it| all.saturating_add(1).saturating_add(it.audience.unwrap_or(0)))
}

/// Sends a newcomer on to the relay with the smallest audience, or has it wait for one that is nearly ready. Returns
/// false if it is to be served here.
pub(super) fn send_on(subscribers: &mut [Subscriber], net: &mut Net, newcomer: LinkId) -> bool {
    let Some((key, address)) = net.links.get(newcomer).map(|link| (link.remote.key, link.address)) else { return true };
    let relay = |it: &Subscriber| {
        let link = net.links.get(it.link).filter(|link| !it.player && net.is_up(link) && link.remote.key != key);
        link.map(|link| link.address)
    };
    if subscribers.iter().filter_map(relay).count() < FANOUT {
        return false;
    }
    let ready = subscribers.iter_mut().filter_map(|it| Some((it.audience?, relay(it)?, it)));
    if let Some((audience, relay, subscriber)) = ready.min_by_key(|it| it.0) {
        subscriber.audience = Some(audience.saturating_add(1));
        net.post(subscriber.link, &Message::Expect(address));
        net.answer(newcomer, &Message::Refer(relay));
        return true;
    }
    let is_coming = |it: &Subscriber| it.willing && !it.asking && !net.has_timed_out(it.progress.1);
    let waits = subscribers.iter().any(|it| is_coming(it) && relay(it).is_some());
    if waits {
        net.tell(newcomer, Topic::Place, &(), || Message::Queued);
    }
    waits
}
