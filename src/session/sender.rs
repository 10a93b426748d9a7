//! Cuts what is due on one link into packets.

use std::ops::Range;
use std::time::Duration;

use super::foreign::Foreign;
use super::stream::Stream;
use crate::codec::Put;
use crate::link::{Capabilities, LinkId, Links, Wire};
use crate::net::Net;
use crate::protocol::packet::{BLOCK, BLOCK_SECTION, FOREIGN, PACE, PIECE_SECTION, Pace, Source, WANT, WANT_SECTION};
use crate::{Frame, Time};

/// A section's head, and a want's frame or a piece's frame, total, offset and length.
const SECTION_OVERHEAD: usize = 16;
/// Packets on one link in one burst.
pub(crate) const BURST: u8 = 32;

/// Fills and sends the packets of one link. Sections that have a flag must come first, in the flags' order.
pub(super) struct Sender<'a> {
    links: &'a mut Links,
    wire: &'a mut dyn Wire,
    link: LinkId,
    payload: &'a mut Vec<u8>,
    kinds: u8,
    room: usize,
    packets_left: u8,
    /// Send each packet twice.
    pub twice: bool,
    /// The link's round trip, if a queue stands on its path.
    pub queued_trip: Option<Duration>,
}

impl<'a> Sender<'a> {
    #[inline]
    pub fn new(net: &'a mut Net, wire: &'a mut dyn Wire, link: LinkId) -> Option<Self> {
        let (links, payload) = (&mut net.links, &mut net.scratch);
        let (room, queued_trip) = links.get(link).map(|link| (link.room(), link.probe.queued_trip()))?;
        payload.clear();
        Some(Sender { links, wire, link, payload, kinds: 0, room, packets_left: BURST, twice: false, queued_trip })
    }

    pub fn now(&self) -> Time {
        self.links.now.time
    }

    pub fn supports(&self, capabilities: Capabilities) -> bool {
        self.links.get(self.link).is_some_and(|link| link.supports(capabilities))
    }

    /// Comes before all else. The last section leaves room for a pace and a want in its packet.
    pub fn foreign(&mut self, foreign: &dyn Foreign, to: usize) {
        foreign.write(to, self.room - 6, &mut |section| {
            self.send();
            self.kinds = FOREIGN;
            self.payload.extend_from_slice(section);
        });
    }

    pub fn pace(&mut self, pace: Pace) {
        self.kinds |= PACE;
        self.payload.put_u16(pace.position);
        self.payload.put_u16(pace.lead as u16);
    }

    #[inline]
    pub fn want(&mut self, source: Source, frame: Frame) {
        if source == Source::Direct {
            self.kinds |= WANT;
        } else {
            if self.payload.len() + SECTION_OVERHEAD > self.room {
                self.send();
            }
            source.put_head(WANT_SECTION, self.payload);
        }
        self.payload.put_u16(frame.0 as u16);
    }

    /// Sends the frames of `stream` from `from` up to `to`, in as many packets as they take. Returns where the
    /// burst ran out, if it did.
    #[inline]
    pub fn frames(&mut self, source: Source, stream: &Stream, mut from: Frame, to: Frame) -> Option<Frame> {
        while from < to && self.packets_left > 0 {
            let start = self.payload.len();
            if source != Source::Direct {
                source.put_head(BLOCK_SECTION, self.payload);
            }
            let reached = stream.write_block(from, to, self.room.saturating_sub(self.payload.len()), self.payload);
            if reached == from {
                self.payload.truncate(start);
                if start == 0 {
                    self.pieces(source, from, stream.entry_at(from));
                    from += 1;
                }
            } else {
                self.kinds |= if source == Source::Direct { BLOCK } else { 0 };
                from = reached;
            }
            if from < to {
                self.send_full();
            }
        }
        (from < to).then_some(from)
    }

    /// Adds all of `frames` as one block, if that takes at most `most` bytes and fits. Returns whether it did.
    pub fn whole_block(&mut self, source: Source, stream: &Stream, frames: Range<Frame>, most: usize) -> bool {
        let start = self.payload.len();
        source.put_head(BLOCK_SECTION, self.payload);
        let room = self.room.saturating_sub(self.payload.len()).min(most);
        let whole = stream.write_block(frames.start, frames.end, room, self.payload) == frames.end;
        if !whole {
            self.payload.truncate(start);
        }
        whole
    }

    /// Sends a packet that had no room for all there was.
    #[cold]
    fn send_full(&mut self) {
        self.links.get_mut(self.link).into_iter().for_each(|link| link.want_room());
        self.send();
    }

    /// The pieces of one frame may exceed the burst, or a frame could be too long ever to arrive.
    fn pieces(&mut self, source: Source, frame: Frame, entry: &[u8]) {
        let size = self.room - SECTION_OVERHEAD;
        for (index, piece) in entry.chunks(size).enumerate() {
            source.put_head(PIECE_SECTION, self.payload);
            self.payload.put_u16(frame.0 as u16);
            self.payload.put_varint(entry.len() as u64);
            self.payload.put_varint((index * size) as u64);
            self.payload.put_blob(piece);
            self.send_full();
        }
    }

    /// Sends what has been gathered.
    #[inline]
    pub fn send(&mut self) {
        if !self.payload.is_empty() {
            for _ in 0..=u8::from(self.twice) {
                self.links.send(self.wire, self.link, self.kinds, self.payload);
            }
            self.payload.clear();
            self.kinds = 0;
            self.packets_left = self.packets_left.saturating_sub(1);
        }
    }
}
