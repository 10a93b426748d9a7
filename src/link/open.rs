//! One open link, and the part of each packet that belongs to it.

use std::collections::VecDeque;
use std::time::Duration;

use super::channel::{self, Channel};
use super::handshake::Agreed;
use super::pipe::Pipe;
use super::probe::Probe;
use super::terms::{Capabilities, Terms};
use super::wire::{Addr, Allowance, Now};
use super::{Identity, LinkEvent, LinkId, Outlet};
use crate::Time;
use crate::codec::{Malformed, Put, Reader};

const PROBE: u8 = 0x01;
const RECEIPTS: u8 = 0x02;
const SEGMENT: u8 = 0x04;
const CLOSE: u8 = 0x08;

/// The flags, a probe, two receipts and a segment's number.
const HEADROOM: usize = 1 + 3 + 40 + 10;
const CONTROL_MESSAGE: usize = 32 << 10;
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

pub(crate) struct Link {
    pub id: LinkId,
    pub remote: Identity,
    pub address: Addr,
    /// Whether this peer sent the hello.
    pub dialled: bool,
    pub opened: Now,
    pub probe: Probe,
    /// Whether it leads to a player, whose transfers go before any spectator's.
    pub urgent: bool,
    pub(super) terms: Terms,
    pub(super) channel: Channel,
    pub(super) flood: Allowance,
    pipes: [Pipe; 2],
    bulk_rate: Allowance,
    owes_receipts: bool,
    pub(super) last_sent: Time,
}

impl Link {
    pub(super) fn new(id: LinkId, Agreed { channel, remote, terms }: Agreed, address: Addr, now: Now) -> Link {
        Link {
            id,
            remote,
            address,
            dialled: false,
            urgent: false,
            opened: now,
            probe: Probe::new(now, None),
            terms,
            channel,
            flood: Allowance::new(PACKET_RATE, PACKET_RATE),
            pipes: [Pipe::new(CONTROL_MESSAGE), Pipe::new(CONTROL_MESSAGE)],
            bulk_rate: Allowance::new(300, 8),
            owes_receipts: false,
            last_sent: now.time,
        }
    }

    /// Whether both ends offered all of `capabilities`.
    pub fn supports(&self, capabilities: Capabilities) -> bool {
        self.terms.capabilities.shared_with(capabilities) == capabilities
    }

    /// The longest payload that fits in one packet.
    pub fn room(&self) -> usize {
        self.channel.datagram - channel::OVERHEAD - HEADROOM
    }

    pub fn post(&mut self, lane: Lane, message: &[u8]) {
        self.pipes[lane as usize].push(message);
    }

    /// Lets the far end send what unpacks to `limit` bytes. At first it can make this peer hold only a short message.
    pub fn accept_bulk(&mut self, limit: usize) {
        self.pipes[Lane::Bulk as usize].limit = limit + limit / 128 + CONTROL_MESSAGE;
    }

    /// Lowers the packets a second, and in one burst, beyond which the far end is flooding.
    pub fn limit_packets(&mut self, rate: u32) {
        self.flood = Allowance::new(rate, rate);
    }

    pub fn is_idle(&self, lane: Lane) -> bool {
        self.pipes[lane as usize].is_idle()
    }

    /// Whether part of a message has arrived.
    pub fn is_receiving(&self, lane: Lane) -> bool {
        self.pipes[lane as usize].is_receiving()
    }

    /// The bytes that have not yet gone out.
    pub fn backlog(&self, lane: Lane) -> usize {
        self.pipes[lane as usize].backlog()
    }

    pub(super) fn is_clogged(&self) -> bool {
        self.backlog(Lane::Control) > CONTROL_BACKLOG
    }

    /// Sends one packet. `kinds` is the payload's half of the flags.
    pub(super) fn send(&mut self, out: &mut Outlet<'_>, kinds: u8, payload: &[u8]) {
        let body = &mut out.buffers.body;
        body.clear();
        body.push(kinds);
        if out.now >= self.probe.due {
            body[0] |= PROBE;
            self.probe.write(out.now, body);
        }
        if std::mem::take(&mut self.owes_receipts) {
            body[0] |= RECEIPTS;
            self.pipes.iter().for_each(|pipe| pipe.write_receipt(body));
        }
        body.extend_from_slice(payload);
        let length = self.channel.seal(body, &mut out.buffers.datagram);
        out.send_sealed(&self.address, length);
        self.last_sent = out.now;
    }

    pub(super) fn send_close(&mut self, out: &mut Outlet<'_>, reason: &[u8]) {
        self.send(out, CLOSE, reason);
    }

    /// When this link wants to send although the session has nothing for it.
    pub(super) fn next_due(&self) -> Time {
        let busy = !self.pipes.iter().all(Pipe::is_idle);
        self.last_sent + if busy { Duration::from_millis(16) } else { super::probe::INTERVAL }
    }

    /// Sends the segments, receipts and keep-alives that are due. Bulk goes out only if it is given a rate.
    pub(super) fn flush(&mut self, out: &mut Outlet<'_>, shared_bulk_rate: Option<&mut Allowance>) {
        let now = out.now;
        if !self.is_idle(Lane::Control) {
            let patience = (self.probe.round_trip / 4).max(Duration::from_millis(30));
            for _ in 0..4 {
                if !self.send_segment(out, Lane::Control, patience) {
                    break;
                }
            }
        }
        if let Some(shared_bulk_rate) = shared_bulk_rate {
            let patience = self.probe.round_trip + self.probe.jitter * 2 + Duration::from_millis(40);
            while self.bulk_rate.has_room(now) && shared_bulk_rate.has_room(now) {
                if !self.send_segment(out, Lane::Bulk, patience) {
                    break;
                }
                self.bulk_rate.spend(now);
                shared_bulk_rate.spend(now);
            }
        }
        if self.owes_receipts || now >= self.last_sent + super::probe::INTERVAL {
            self.send(out, 0, &[]);
        }
    }

    fn send_segment(&mut self, out: &mut Outlet<'_>, lane: Lane, patience: Duration) -> bool {
        let room = self.room();
        let Some((number, bytes)) = self.pipes[lane as usize].next_segment(out.now, patience, room) else {
            return false;
        };
        let mut segment = Vec::with_capacity(bytes.len() + 10);
        segment.put_varint(number << 1 | lane as u64);
        segment.extend_from_slice(bytes);
        self.send(out, SEGMENT, &segment);
        true
    }

    /// Reads this layer's part of a body, and leaves the payload in `reader`. Returns the payload's flags.
    pub(super) fn read(
        &mut self,
        now: Now,
        newest: bool,
        reader: &mut Reader<'_>,
        events: &mut VecDeque<LinkEvent>,
    ) -> Result<u8, Malformed> {
        let flags = reader.u8()?;
        if flags & PROBE != 0 {
            self.probe.read(now, newest, reader)?;
        }
        if flags & RECEIPTS != 0 {
            self.pipes.iter_mut().try_for_each(|pipe| pipe.read_receipt(reader))?;
        }
        if flags & CLOSE != 0 {
            events.push_back(LinkEvent::Closed(self.id, std::mem::take(&mut reader.0).to_vec()));
            return Ok(0);
        }
        if flags & SEGMENT != 0 {
            let number = reader.varint()?;
            let (id, lane) = (self.id, if number & 1 == 0 { Lane::Control } else { Lane::Bulk });
            self.owes_receipts = true;
            let deliver = |message| events.push_back(LinkEvent::Message(id, lane, message));
            self.pipes[lane as usize].receive(number >> 1, std::mem::take(&mut reader.0), deliver)?;
            return Ok(0);
        }
        Ok(flags & 0xf0)
    }
}
