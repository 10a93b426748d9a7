//! Links between peers: authenticated, measured, and with reliable messages beside the packets.

mod budget;
mod channel;
mod congestion;
mod dial;
mod guard;
mod handshake;
mod keys;
mod mtu;
mod open;
mod password;
mod pipe;
mod probe;
#[cfg(fuzzing)]
mod remembering;
mod terms;
#[cfg(test)]
mod tests;
mod tunnel;
mod wire;

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

pub(crate) use congestion::LEAST_RATE;
pub(crate) use handshake::{Credentials, is_hello};
pub(crate) use keys::{Entropy, Identity, PublicKey, hmac};
pub(crate) use mtu::SAFE as SAFE_DATAGRAM;
pub(crate) use open::{Lane, Link, PACKET_RATE, Standing};
pub(crate) use probe::INTERVAL as PROBE_INTERVAL;
pub(crate) use terms::{Capabilities, Sought};
pub(crate) use wire::{Addr, Allowance, Now, Wire};

use self::channel::Unopened;
use self::open::{Aside, Rest};
use self::tunnel::{Parcel, Route};
use crate::codec::Reader;
use crate::{Refusal, Time, limits};

/// What a lobby sorts peers by. A release that speaks later versions too still shares rooms with this one.
#[cfg(feature = "webrtc")]
pub(crate) const LOWEST_VERSION: u16 = terms::Versions::SPOKEN.lowest;

/// Open links. With the dials and the half-open links they fit in 128 slots.
const MAX_LINKS: usize = 70;
/// A close is not acknowledged, so it is sent this often.
const CLOSE_COPIES: u8 = 8;
const CLOSE_INTERVAL: Duration = Duration::from_millis(25);

/// Names a link. No two links of a peer ever have the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkId {
    slot: u8,
    serial: u64,
}

pub(crate) enum LinkEvent {
    Opened(LinkId),
    Message(LinkId, Lane, Vec<u8>),
    /// The far end closed the link, for this reason.
    Closed(LinkId, Vec<u8>),
    /// A genuine packet broke the format.
    Malformed(LinkId),
    Flooded(LinkId),
    /// A dial was rejected, for its password or its protocol version.
    Rejected {
        address: Addr,
        refusal: Refusal,
    },
    /// A hello was rejected here.
    TurnedAway(Refusal),
}

/// What one datagram held for the session, besides events.
pub(crate) struct Payload<'a> {
    pub link: LinkId,
    pub kinds: u8,
    pub reader: Reader<'a>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Traffic {
    pub packets_sent: u64,
    pub bytes_sent: u64,
    pub invalid: u64,
    pub replayed: u64,
}

struct Buffers {
    body: Vec<u8>,
    datagram: [u8; limits::DATAGRAM],
    parcels: Vec<Parcel>,
    traffic: Traffic,
}

struct Outlet<'a> {
    wire: &'a mut dyn Wire,
    now: Time,
    buffers: &'a mut Buffers,
}

impl Outlet<'_> {
    fn send(&mut self, to: Route<'_>, datagram: &[u8]) {
        self.buffers.datagram[..datagram.len()].copy_from_slice(datagram);
        self.send_sealed(to, datagram.len());
    }

    #[inline]
    fn send_sealed(&mut self, Route { address: to, via }: Route<'_>, length: usize) {
        if let Some(&via) = via {
            let bytes = [to, &self.buffers.datagram[..length]].concat();
            return self.buffers.parcels.push(Parcel { via, kind: Aside::Forward, bytes });
        }
        self.buffers.traffic.packets_sent += 1;
        self.buffers.traffic.bytes_sent += length as u64;
        self.wire.send(self.now, to, &self.buffers.datagram[..length]);
    }
}

struct Closing {
    link: Box<Link>,
    reason: Vec<u8>,
    copies: u8,
}

/// All of one peer's links.
pub(crate) struct Links {
    pub credentials: Credentials,
    /// The match that this peer's hellos name, and that it holds others' hellos to.
    pub sought: Sought,
    /// Whether a dial that gets no answer is also tried through a member.
    pub tunnels: bool,
    pub now: Now,
    pub events: VecDeque<LinkEvent>,
    open: Vec<Option<Box<Link>>>,
    /// The slots of `open` that are in use, oldest first.
    slots: Vec<u8>,
    closing: Vec<Closing>,
    dials: Vec<dial::Dial>,
    half_open: Vec<dial::HalfOpen>,
    /// Hellos that became links, whose late copies need no answer.
    answered: VecDeque<handshake::Nonce>,
    last_slot: u8,
    serial: u64,
    handshakes: Allowance,
    /// The handshakes of those who come to a running match for the first time.
    newcomers: Allowance,
    /// The bytes that are passed on for all who have no seat.
    forwarding: Allowance,
    complaints: Allowance,
    /// Only a peer with a password has one.
    guard: Option<Box<guard::Guard>>,
    knocks: Vec<tunnel::Knock>,
    budget: budget::Budget,
    buffers: Buffers,
}

impl Links {
    pub fn new(mut credentials: Credentials) -> Links {
        Links {
            guard: credentials.has_password().then(|| Box::new(guard::Guard::new(&mut credentials.entropy))),
            credentials,
            sought: Sought::Any,
            tunnels: false,
            now: Now::default(),
            events: VecDeque::new(),
            open: std::iter::repeat_with(|| None).take(0x80).collect(),
            slots: Vec::new(),
            closing: Vec::new(),
            dials: Vec::new(),
            half_open: Vec::new(),
            answered: VecDeque::new(),
            last_slot: 0,
            serial: 0,
            handshakes: Allowance::new(100, dial::MAX_HALF_OPEN as u32),
            newcomers: Allowance::new(10, 4),
            forwarding: Allowance::new(64_000, 8_000),
            complaints: Allowance::new(1, 1),
            knocks: Vec::new(),
            budget: budget::Budget::default(),
            buffers: Buffers {
                body: Vec::with_capacity(limits::DATAGRAM),
                datagram: [0; limits::DATAGRAM],
                parcels: Vec::new(),
                traffic: Traffic::default(),
            },
        }
    }

    /// Makes later handshakes offer these versions and capabilities, as another release would.
    #[cfg(test)]
    pub fn pose_as(&mut self, versions: std::ops::RangeInclusive<u16>, capabilities: Capabilities) {
        self.credentials.versions = terms::Versions { lowest: *versions.start(), highest: *versions.end() };
        self.credentials.capabilities = capabilities;
    }

    pub fn traffic(&self) -> Traffic {
        self.buffers.traffic
    }

    pub fn get(&self, id: LinkId) -> Option<&Link> {
        self.open[usize::from(id.slot)].as_deref().filter(|link| link.id == id)
    }

    pub fn get_mut(&mut self, id: LinkId) -> Option<&mut Link> {
        self.open[usize::from(id.slot)].as_deref_mut().filter(|link| link.id == id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Link> {
        self.slots.iter().filter_map(|&slot| self.open[usize::from(slot)].as_deref())
    }

    pub fn to(&self, remote: &Identity) -> Option<&Link> {
        self.iter().find(|link| link.remote == *remote)
    }

    /// Whether a link to `address` works both ways.
    pub fn reaches(&self, address: &Addr) -> bool {
        self.iter().any(|link| link.leads_to(address) && link.probe.is_up(self.now))
    }

    /// The same, if that link is no tunnel.
    pub fn reaches_directly(&self, address: &Addr) -> bool {
        self.iter().any(|link| link.leads_to(address) && link.via.is_none() && link.probe.is_up(self.now))
    }

    /// Drops a link without a word.
    pub fn forget(&mut self, id: LinkId) -> Option<Box<Link>> {
        self.get(id)?;
        self.slots.retain(|&slot| slot != id.slot);
        self.open[usize::from(id.slot)].take()
    }

    /// Drops a link and tells the far end why.
    pub fn close(&mut self, id: LinkId, reason: Vec<u8>) {
        if let Some(link) = self.forget(id).filter(|link| reason.len() <= link.room() && self.closing.len() < MAX_LINKS)
        {
            self.closing.push(Closing { link, reason, copies: 0 });
        }
    }

    /// Closes every link, and becomes a new incarnation of the same key.
    pub fn start_over(&mut self, reason: &[u8]) {
        while let Some(id) = self.slots.first().and_then(|&slot| Some(self.open[usize::from(slot)].as_ref()?.id)) {
            self.close(id, reason.to_vec());
        }
        self.dials.clear();
        self.half_open.clear();
        self.knocks.clear();
        self.events.clear();
        self.credentials.identity.incarnation = self.credentials.entropy.number();
    }

    pub fn is_closing(&self) -> bool {
        !self.closing.is_empty()
    }

    /// Reads one datagram. Handle the `events` that it raised before its payload, which is written to `body`.
    pub fn receive<'a>(
        &mut self,
        wire: &mut dyn Wire,
        from: Addr,
        datagram: &[u8],
        body: &'a mut [u8],
    ) -> Option<Payload<'a>> {
        let (link, rest, at) = match self.read(wire, Route { address: &from, via: None }, datagram, body)? {
            (carrier, Rest::Forwarded(from), at) => self.unwrap(wire, carrier, from, at, body)?,
            direct => direct,
        };
        match rest {
            Rest::Payload(kinds) if kinds != 0 || !at.is_empty() => {
                return Some(Payload { link, kinds, reader: Reader(&body[at]) });
            }
            Rest::Forward(to) => self.forward(link.slot, &to, &body[at]),
            _ => {}
        }
        None
    }

    /// Reads the datagram that a member has passed on, which lies `at` that place in `body`.
    #[cold]
    fn unwrap(
        &mut self,
        wire: &mut dyn Wire,
        carrier: LinkId,
        from: Addr,
        at: Range<usize>,
        body: &mut [u8],
    ) -> Option<(LinkId, Rest, Range<usize>)> {
        let carrier = self.get(carrier).filter(|link| link.standing == Standing::Member)?.remote;
        let datagram = body[at].to_vec();
        self.read(wire, Route { address: &from, via: Some(&carrier) }, &datagram, body)
    }

    /// Returns a packet's link, what is left of its body, and where in `body` that lies.
    #[inline]
    fn read(
        &mut self,
        wire: &mut dyn Wire,
        from: Route<'_>,
        datagram: &[u8],
        body: &mut [u8],
    ) -> Option<(LinkId, Rest, Range<usize>)> {
        let result = match datagram.first() {
            _ if datagram.len() > limits::DATAGRAM => Err(Unopened::Invalid),
            Some(&slot) if slot < 0x80 => self.open_packet(slot, from, datagram, body),
            _ if datagram == tunnel::KNOCK => Ok(None),
            _ => self.greet(wire, from, datagram).map(|()| None).map_err(|_| Unopened::Invalid),
        };
        result.unwrap_or_else(|why| {
            match why {
                Unopened::Invalid => self.buffers.traffic.invalid += 1,
                Unopened::Replayed => self.buffers.traffic.replayed += 1,
            }
            None
        })
    }

    #[inline]
    fn open_packet(
        &mut self,
        slot: u8,
        from: Route<'_>,
        datagram: &[u8],
        body: &mut [u8],
    ) -> Result<Option<(LinkId, Rest, Range<usize>)>, Unopened> {
        let mut half = None;
        let link = match &mut self.open[usize::from(slot)] {
            Some(link) => link,
            None => {
                let at = self.half_open.iter().position(|half| half.link.id.slot == slot).ok_or(Unopened::Invalid)?;
                &mut self.half_open[*half.insert(at)].link
            }
        };
        // Without our own encryption, the sender's address is what the transport vouches for.
        let moved = !link.channel.is_sealed() && *from.address != link.address;
        if moved || (half.is_none() && from.via != link.via.as_ref()) {
            return Err(Unopened::Invalid);
        }
        let opened = link.channel.open(datagram, body)?;
        if let Some(at) = half {
            // Its hellos may have come by several routes, and the dialler has picked this one.
            link.set_carrier(from.via);
            self.complete(at);
        }
        let Some(link) = &mut self.open[usize::from(slot)] else { return Ok(None) };
        if !link.flood.spend(self.now.time) {
            self.events.push_back(LinkEvent::Flooded(link.id));
            return Ok(None);
        }
        if opened.advance > 0 {
            link.address = *from.address;
        }
        link.probe.count(opened.advance);
        let mut reader = Reader(&body[..opened.length]);
        match link.read(self.now, opened.advance > 0, &mut reader, &mut self.events) {
            Ok(rest) => Ok(Some((link.id, rest, opened.length - reader.0.len()..opened.length))),
            Err(_) => {
                self.events.push_back(LinkEvent::Malformed(link.id));
                Ok(None)
            }
        }
    }

    /// Sends a payload of at most [`Link::room`] bytes.
    pub fn send(&mut self, wire: &mut dyn Wire, id: LinkId, kinds: u8, payload: &[u8]) {
        if let Some(link) = self.open[usize::from(id.slot)].as_deref_mut().filter(|link| link.id == id) {
            link.send(&mut Outlet { wire, now: self.now.time, buffers: &mut self.buffers }, kinds, payload);
        }
    }

    /// Sends whatever is due besides payloads. Those have gone first, and bulk data goes last.
    pub fn flush(&mut self, wire: &mut dyn Wire) {
        if !self.dials.is_empty() || !self.half_open.is_empty() {
            self.flush_dials(wire);
        }
        if !self.knocks.is_empty() {
            self.flush_knocks(wire);
        }
        let (mut out, mut bulk) = (Outlet { wire, now: self.now.time, buffers: &mut self.buffers }, false);
        for &slot in &self.slots {
            let Some(link) = &mut self.open[usize::from(slot)] else { continue };
            link.flush(&mut out);
            bulk |= link.has_bulk(self.now);
            if link.is_clogged() {
                self.events.push_back(LinkEvent::Flooded(link.id));
            }
        }
        self.closing.retain_mut(|closing| {
            if closing.copies == 0 || out.now >= closing.link.last_sent + CLOSE_INTERVAL {
                closing.link.send_close(&mut out, &closing.reason);
                closing.copies += 1;
            }
            closing.copies < CLOSE_COPIES
        });
        if bulk {
            self.send_bulk(wire);
        }
        if !self.buffers.parcels.is_empty() {
            self.flush_parcels(wire);
        }
    }

    /// Sends each close three times, and forgets it.
    pub fn hurry(&mut self, wire: &mut dyn Wire) {
        let mut out = Outlet { wire, now: self.now.time, buffers: &mut self.buffers };
        for closing in &mut self.closing {
            (0..3).for_each(|_| closing.link.send_close(&mut out, &closing.reason));
        }
        self.flush_parcels(wire);
        self.closing.clear();
    }

    /// When [`flush`](Links::flush) next has work.
    pub fn next_due(&self) -> Option<Time> {
        let closes = self.closing.iter().map(|closing| closing.link.last_sent + CLOSE_INTERVAL);
        let greetings = self.dials.iter().map(|dial| dial.due).chain(self.knocks.iter().map(|knock| knock.due));
        self.iter().map(|link| link.next_due(self.now, self.budget.free)).chain(closes).chain(greetings).min()
    }
}
