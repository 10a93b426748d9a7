//! One open link, and the part of each packet that belongs to it.

use std::collections::VecDeque;
use std::time::Duration;

use super::channel::{self, Channel};
use super::congestion::Congestion;
use super::handshake::Agreed;
use super::mtu::Mtu;
use super::pipe::{Inflow, LISTED, Outflow};
use super::probe::Probe;
use super::terms::{Capabilities, Terms};
use super::tunnel::{self, Route};
use super::wire::{Addr, Allowance, Now};
use super::{Identity, LinkEvent, LinkId, Outlet};
use crate::Time;
use crate::codec::{Malformed, Put, Reader};

const PROBE: u8 = 0x01;
const RECEIPTS: u8 = 0x02;
const SEGMENT: u8 = 0x04;
const CLOSE: u8 = 0x08;
const ASIDE: u8 = SEGMENT | CLOSE;

/// The flags and a probe.
const HEADROOM: usize = 1 + 3;
/// A segment's offset and lane.
const SEGMENT_HEAD: usize = 8;
/// The runs of the control lane that a receipt lists, so that both lanes' fit in the smallest packet.
const CONTROL_LISTED: usize = 2;
/// A game that updates thousands of times a second would otherwise flood a sender with receipts.
const RECEIPT_SPACING: Duration = Duration::from_millis(1);
const CONTROL_MESSAGE: usize = 32 << 10;
/// About a lobby's list of five peers.
const CONTROL_LIGHT: usize = 400;
/// A far end that lets this many bytes of messages pile up is not reading them.
const CONTROL_BACKLOG: usize = 256 << 10;
/// Packets a second, and in one burst, beyond which a peer is flooding.
pub(crate) const PACKET_RATE: u32 = 10_000;

/// Which of a link's two pipes. A long transfer must not hold up a short message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Control = 0,
    Bulk = 1,
}

/// What the far end of a link may have passed on. The session sets it, and takes it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Onlooker,
    /// It asks for seats, and may reach the members through this peer.
    Applicant,
    /// It has seats. It may use a tunnel, and carry one.
    Member,
}

/// A packet that is about the link itself.
#[derive(Clone, Copy)]
pub(super) enum Aside {
    /// Padding, to see whether a datagram of its size arrives.
    Trial = 0,
    Echo = 1,
    /// An address, and a datagram to pass on to it.
    Forward = 2,
    /// A datagram, after the address that it came from.
    Forwarded = 3,
}

/// What is left of a body once the link has read its own part.
pub(super) enum Rest {
    /// With these flags.
    Payload(u8),
    Forward(Addr),
    Forwarded(Addr),
}

pub(crate) struct Link {
    pub id: LinkId,
    pub remote: Identity,
    pub address: Addr,
    /// Other addresses that were dialled, and led to the same peer.
    pub(super) aliases: Vec<Addr>,
    /// The peer that carries it, if it is a tunnel.
    pub via: Option<Identity>,
    /// Whether this peer sent the hello.
    pub dialled: bool,
    pub opened: Now,
    pub probe: Probe,
    pub standing: Standing,
    /// Whether it leads to a player, whose transfers go before any spectator's.
    pub urgent: bool,
    /// When the bulk lane last got further, in either direction and in waking time.
    pub bulk_moved: Time,
    pub(super) terms: Terms,
    pub(super) channel: Channel,
    pub(super) flood: Allowance,
    outflows: [Outflow; 2],
    inflows: [Inflow; 2],
    /// Whether nobody waits for anything that the control lane holds.
    unhurried: bool,
    pub(super) congestion: Congestion,
    /// Its place in the queue for its peer's budget.
    pub(super) turn: Duration,
    mtu: Mtu,
    /// How many more packets are to carry receipts. Bulk data gets two, since a sender stops for one that is lost.
    owes_receipts: u8,
    last_receipt: Time,
    /// The size of a trial that has arrived.
    owes_echo: Option<u16>,
    pub(super) last_sent: Time,
}

impl Link {
    pub(super) fn new(id: LinkId, Agreed { channel, remote, terms }: Agreed, route: Route<'_>, now: Now) -> Link {
        let mut link = Link {
            id,
            remote,
            address: *route.address,
            aliases: Vec::new(),
            via: None,
            dialled: false,
            opened: now,
            probe: Probe::new(now, None),
            standing: Standing::Onlooker,
            urgent: false,
            bulk_moved: Time::ZERO,
            terms,
            mtu: Mtu::new(channel.datagram, 0),
            channel,
            flood: Allowance::new(PACKET_RATE, PACKET_RATE),
            outflows: Default::default(),
            inflows: [Inflow::new(CONTROL_MESSAGE), Inflow::new(CONTROL_MESSAGE)],
            unhurried: false,
            congestion: Congestion::new(),
            turn: Duration::ZERO,
            owes_receipts: 0,
            last_receipt: Time::ZERO,
            owes_echo: None,
            last_sent: now.time,
        };
        link.set_carrier(route.via);
        link
    }

    pub(super) fn set_carrier(&mut self, via: Option<&Identity>) {
        self.via = via.copied();
        self.mtu = Mtu::new(self.channel.datagram, if via.is_some() { tunnel::WRAPPING } else { 0 });
    }

    /// Leaves room for this many bytes that the wire puts around each datagram.
    pub fn leave_room(&mut self, wrapping: usize) {
        self.mtu = Mtu::new(self.channel.datagram, wrapping);
    }

    pub fn leads_to(&self, address: &Addr) -> bool {
        self.address == *address || self.aliases.contains(address)
    }

    /// Whether both ends offered all of `capabilities`.
    pub fn supports(&self, capabilities: Capabilities) -> bool {
        self.terms.capabilities.shared_with(capabilities) == capabilities
    }

    /// The longest payload that fits in one packet.
    #[inline]
    pub fn room(&self) -> usize {
        self.mtu.size - channel::OVERHEAD - HEADROOM
    }

    /// Says that something had to be cut to fit, so that a larger datagram is worth a trial.
    pub fn want_room(&mut self) {
        self.mtu.cramped = true;
    }

    pub fn post(&mut self, lane: Lane, message: &[u8]) {
        self.unhurried &= lane != Lane::Control;
        self.outflows[lane as usize].push(message);
    }

    /// Posts a control message that nobody waits for, and that is therefore repeated only once its receipt is overdue.
    pub fn post_unhurried(&mut self, message: &[u8]) {
        self.unhurried |= self.is_idle(Lane::Control);
        self.outflows[Lane::Control as usize].push(message);
    }

    /// Lets the far end send what unpacks to `limit` bytes. At first it can make this peer hold only a short message.
    pub fn accept_bulk(&mut self, limit: usize) {
        self.inflows[Lane::Bulk as usize].limit = limit + limit / 128 + CONTROL_MESSAGE;
    }

    /// Lowers the packets a second, and in one burst, beyond which the far end is flooding.
    pub fn limit_packets(&mut self, rate: u32) {
        self.flood = Allowance::new(rate, rate);
    }

    #[inline]
    pub fn is_idle(&self, lane: Lane) -> bool {
        self.outflows[lane as usize].is_idle()
    }

    /// The bytes that have not yet gone out.
    pub fn backlog(&self, lane: Lane) -> usize {
        self.outflows[lane as usize].backlog()
    }

    /// Whether so much of the control lane awaits a receipt that copies of it, sent to many, could fill an uplink.
    pub fn is_laden(&self) -> bool {
        self.outflows[Lane::Control as usize].unacknowledged() > CONTROL_LIGHT
    }

    pub(super) fn is_clogged(&self) -> bool {
        self.backlog(Lane::Control) > CONTROL_BACKLOG
    }

    /// Starts a body that has room for `length` more bytes. Receipts that would not leave that much wait.
    #[inline]
    fn begin(&mut self, out: &mut Outlet<'_>, flags: u8, length: usize) {
        let body = &mut out.buffers.body;
        body.clear();
        body.push(flags);
        if out.now >= self.probe.due {
            body[0] |= PROBE;
            self.probe.write(out.now, body);
        }
        if self.owes_receipts > 0 {
            let before = body.len();
            self.inflows.iter().zip([CONTROL_LISTED, LISTED]).for_each(|(it, listed)| it.write_receipt(listed, body));
            if body.len() - before + length > self.room() {
                return body.truncate(before);
            }
            body[0] |= RECEIPTS;
            (self.owes_receipts, self.last_receipt) = (self.owes_receipts - 1, out.now);
        }
    }

    /// Sends the body, and returns the datagram's length.
    #[inline]
    fn finish(&mut self, out: &mut Outlet<'_>) -> usize {
        let length = self.channel.seal(&out.buffers.body, &mut out.buffers.datagram);
        out.send_sealed(Route { address: &self.address, via: self.via.as_ref() }, length);
        self.last_sent = out.now;
        length
    }

    /// Sends one packet. `kinds` is the payload's half of the flags.
    pub(super) fn send(&mut self, out: &mut Outlet<'_>, kinds: u8, payload: &[u8]) {
        self.begin(out, kinds, payload.len());
        out.buffers.body.extend_from_slice(payload);
        let length = self.finish(out);
        self.mtu.handle_sent(length);
    }

    pub(super) fn send_close(&mut self, out: &mut Outlet<'_>, reason: &[u8]) {
        self.send(out, CLOSE, reason);
    }

    /// It may be longer than [`room`](Link::room), and so is no place for a probe, which would be lost with it.
    pub(super) fn send_aside(&mut self, out: &mut Outlet<'_>, kind: Aside, bytes: &[u8]) {
        if self.channel.overhead() + 2 + bytes.len() <= self.mtu.most {
            out.buffers.body.clear();
            out.buffers.body.extend([ASIDE, kind as u8].iter().chain(bytes));
            let keep_alive = self.last_sent;
            self.finish(out);
            self.last_sent = keep_alive;
        }
    }

    /// When this link wants to send although the session has nothing for it. The budget is free from `free` on.
    pub(super) fn next_due(&self, now: Now, free: Time) -> Time {
        let busy = !self.is_idle(Lane::Control) || self.owes_receipts > 0;
        let due = self.last_sent + if busy { Duration::from_millis(16) } else { self.probe.interval };
        // Receipts are timed by when they are read.
        let listening = now.time + Duration::from_millis(4);
        match self.has_bulk(now) {
            true if self.may_send_bulk(now) => due.min(listening).min(free),
            true => due.min(listening),
            false => due,
        }
    }

    /// Sends the control segments, trials, receipts and keep-alives that are due.
    #[inline]
    pub(super) fn flush(&mut self, out: &mut Outlet<'_>) {
        if !self.is_idle(Lane::Control) {
            let patience = self.control_patience();
            self.outflows[Lane::Control as usize].expire(out.now, patience, patience, |_| ());
            for _ in 0..4 {
                if self.outflows[Lane::Control as usize].has_segment() {
                    self.send_segment(out, Lane::Control, usize::MAX);
                }
            }
        }
        if let Some(size) = self.owes_echo.take() {
            self.send_aside(out, Aside::Echo, &size.to_le_bytes());
        }
        if !self.mtu.is_idle()
            && let Some(size) = self.mtu.poll_trial(out.now, self.patience())
        {
            self.send_aside(out, Aside::Trial, &[0; crate::limits::DATAGRAM][..size - self.channel.overhead() - 2]);
        }
        // Full segments have no room for receipts. If those had to wait for a pause, two ends could repeat them for ever.
        let receipt_is_due = self.owes_receipts > 0 && out.now >= self.last_receipt + RECEIPT_SPACING;
        if receipt_is_due || out.now >= self.last_sent + self.probe.interval {
            self.send(out, 0, &[]);
        }
    }

    /// Most control messages are short and waited for, so they are repeated before a receipt could have come.
    fn control_patience(&self) -> Duration {
        if self.unhurried || self.is_laden() {
            return self.patience();
        }
        let copies = if self.probe.loss > 0.0 { 4 } else { 2 };
        (self.probe.round_trip / copies).max(Duration::from_millis(30))
    }

    /// How long an answer can take.
    fn patience(&self) -> Duration {
        let round_trip = self.probe.round_trip.max(self.congestion.round_trip());
        round_trip + round_trip / 4 + self.probe.jitter * 4 + Duration::from_millis(50)
    }

    /// Whether a transfer is under way. A link that has stopped answering may have been moved to an address that
    /// never asked for one.
    #[inline]
    pub(super) fn has_bulk(&self, now: Now) -> bool {
        !self.is_idle(Lane::Bulk) && self.probe.is_up(now)
    }

    pub(super) fn may_send_bulk(&self, now: Now) -> bool {
        let bulk = &self.outflows[Lane::Bulk as usize];
        bulk.has_segment() && self.probe.is_up(now) && self.congestion.may_send(bulk.in_flight())
    }

    pub(super) fn expire_bulk(&mut self, now: Now) {
        let overtaken = self.congestion.round_trip() + self.probe.jitter * 3 + Duration::from_millis(2);
        let (patience, bulk) = (self.patience(), &mut self.outflows[Lane::Bulk as usize]);
        bulk.expire(now.time, overtaken, patience, |loss| self.congestion.handle_loss(loss));
        if bulk.in_flight() == 0 {
            self.congestion.handle_quiet(now.time);
        }
    }

    /// Takes a turn: pauses, or sends a segment or a whole train. Returns how much of the budget that took.
    pub(super) fn send_bulk(&mut self, out: &mut Outlet<'_>) -> Duration {
        let mut cost = std::mem::take(&mut self.congestion.pause);
        while cost.is_zero() || self.congestion.is_train() {
            let length = self.send_segment(out, Lane::Bulk, self.congestion.segment_size());
            let bulk = &self.outflows[Lane::Bulk as usize];
            cost += self.congestion.handle_sent(length, bulk.in_flight(), bulk.has_segment());
            if !bulk.has_segment() || !self.congestion.may_send(bulk.in_flight()) {
                break;
            }
        }
        cost
    }

    /// Sends a segment of at most `most` bytes, and returns how many it had.
    fn send_segment(&mut self, out: &mut Outlet<'_>, lane: Lane, most: usize) -> usize {
        let room = self.room() - SEGMENT_HEAD;
        let bytes = self.outflows[lane as usize].cut(out.now, most.min(room));
        let length = (bytes.end - bytes.start) as usize;
        self.mtu.cramped |= lane == Lane::Bulk && length == room;
        self.begin(out, SEGMENT, length + SEGMENT_HEAD);
        out.buffers.body.put_varint(bytes.start << 1 | lane as u64);
        self.outflows[lane as usize].copy(&bytes, &mut out.buffers.body);
        let sent = self.finish(out);
        self.mtu.handle_sent(sent);
        length
    }

    /// Reads this layer's part of a body, and leaves the rest in `reader`.
    #[inline]
    pub(super) fn read(
        &mut self,
        now: Now,
        newest: bool,
        reader: &mut Reader<'_>,
        events: &mut VecDeque<LinkEvent>,
    ) -> Result<Rest, Malformed> {
        let (length, flags) = (reader.0.len(), reader.u8()?);
        if flags & PROBE != 0 {
            self.probe.read(now, newest, reader)?;
        }
        if flags & RECEIPTS != 0 {
            self.read_receipts(now, reader)?;
        }
        match flags & ASIDE {
            0 => return Ok(Rest::Payload(flags & 0xf0)),
            CLOSE => events.push_back(LinkEvent::Closed(self.id, reader.0.to_vec())),
            SEGMENT => self.read_segment(now, reader, events)?,
            _ => match reader.u8()? {
                kind if kind == Aside::Trial as u8 => self.owes_echo = Some((length + self.channel.overhead()) as u16),
                kind if kind == Aside::Echo as u8 => self.mtu.handle_echo(reader.u16()?.into()),
                kind if kind == Aside::Forward as u8 => return reader.array().map(Rest::Forward),
                kind if kind == Aside::Forwarded as u8 => return reader.array().map(Rest::Forwarded),
                _ => {}
            },
        }
        reader.0 = &[];
        Ok(Rest::Payload(0))
    }

    #[cold]
    fn read_receipts(&mut self, now: Now, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        self.outflows[Lane::Control as usize].read_receipt(reader)?;
        let delivery = self.outflows[Lane::Bulk as usize].read_receipt(reader)?;
        if delivery.bytes > 0 {
            self.bulk_moved = now.awake;
            self.congestion.expect_loss(self.probe.loss);
            // After this peer's own pause the receipt has lain in a buffer for an unknown time.
            self.congestion.handle_receipt(now.time, delivery.bytes, delivery.sent.filter(|_| !now.paused));
        }
        Ok(())
    }

    #[cold]
    fn read_segment(
        &mut self,
        now: Now,
        reader: &mut Reader<'_>,
        events: &mut VecDeque<LinkEvent>,
    ) -> Result<(), Malformed> {
        let head = reader.varint()?;
        let (id, lane) = (self.id, if head & 1 == 0 { Lane::Control } else { Lane::Bulk });
        self.owes_receipts = self.owes_receipts.max(1 + lane as u8);
        let deliver = |message| events.push_back(LinkEvent::Message(id, lane, message));
        if self.inflows[lane as usize].receive(head >> 1, reader.0, deliver)? && lane == Lane::Bulk {
            self.bulk_moved = now.awake;
        }
        Ok(())
    }
}
