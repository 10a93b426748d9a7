//! The session's part of a packet: timing, wants and frames.

use super::ggrs::Foreign;
use super::pacing::Pace;
use super::stream::Stream;
use crate::codec::{Malformed, Put, Reader};
use crate::link::{LinkId, Links, Wire};
use crate::{Frame, PeerId};

const PACE: u8 = 0x10;
const WANT: u8 = 0x20;
const BLOCK: u8 = 0x40;
/// The payload starts with a section of another back end.
pub(super) const FOREIGN: u8 = 0x80;

const WANT_SECTION: u64 = 0;
const BLOCK_SECTION: u64 = 1;
const PIECE_SECTION: u64 = 2;
/// A section's head, and a want's frame or a piece's frame, total, offset and length.
const SECTION_OVERHEAD: usize = 16;
/// Packets on one link in one burst.
const BURST: u8 = 32;

/// Which stream a section is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// The sender's for frames, and the receiver's for a want.
    Direct,
    /// The confirmed frames of all seats, for one who follows.
    Feed,
    Member(PeerId),
}

pub(super) enum Section {
    Pace(Pace),
    /// Asks for a stream from the frame with these low bits on, and so acknowledges all before it.
    Want(Source, u16),
    /// The stream itself reads what follows.
    Block(Source),
    Piece(Source),
}

/// The next section of a payload. `kinds` holds the flags of those not yet read.
#[inline(always)]
pub(super) fn next_section(kinds: &mut u8, reader: &mut Reader<'_>) -> Result<Option<Section>, Malformed> {
    let mut take = |flag: u8| std::mem::replace(kinds, *kinds & !flag) & flag != 0;
    Ok(Some(if take(PACE) {
        Section::Pace(Pace { position: reader.u16()?, lead: reader.u16()? as i16 })
    } else if take(WANT) {
        Section::Want(Source::Direct, reader.u16()?)
    } else if take(BLOCK) {
        Section::Block(Source::Direct)
    } else if reader.is_empty() {
        return Ok(None);
    } else {
        let head = reader.varint()?;
        let source = match head >> 2 {
            0 => Source::Direct,
            1 => Source::Feed,
            id => Source::Member(PeerId(u32::try_from(id - 2).map_err(|_| Malformed)?)),
        };
        match head & 3 {
            WANT_SECTION => Section::Want(source, reader.u16()?),
            BLOCK_SECTION => Section::Block(source),
            PIECE_SECTION => Section::Piece(source),
            _ => return Err(Malformed),
        }
    }))
}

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
}

impl<'a> Sender<'a> {
    pub fn new(links: &'a mut Links, wire: &'a mut dyn Wire, link: LinkId, payload: &'a mut Vec<u8>) -> Option<Self> {
        let room = links.get(link)?.room();
        payload.clear();
        Some(Sender { links, wire, link, payload, kinds: 0, room, packets_left: BURST, twice: false })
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
            self.head(source, WANT_SECTION);
        }
        self.payload.put_u16(frame.0 as u16);
    }

    fn head(&mut self, source: Source, kind: u64) {
        let source = match source {
            Source::Direct => 0,
            Source::Feed => 1,
            Source::Member(id) => u64::from(id.0) + 2,
        };
        self.payload.put_varint(source << 2 | kind);
    }

    /// Sends the frames of `stream` from `from` up to `to`, in as many packets as they take.
    #[inline]
    pub fn frames(&mut self, source: Source, stream: &Stream, mut from: Frame, to: Frame) {
        while from < to && self.packets_left > 0 {
            let start = self.payload.len();
            if source != Source::Direct {
                self.head(source, BLOCK_SECTION);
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
                self.send();
            }
        }
    }

    /// The pieces of one frame may exceed the burst, or a frame could be too long ever to arrive.
    fn pieces(&mut self, source: Source, frame: Frame, entry: &[u8]) {
        let size = self.room - SECTION_OVERHEAD;
        for (index, piece) in entry.chunks(size).enumerate() {
            self.head(source, PIECE_SECTION);
            self.payload.put_u16(frame.0 as u16);
            self.payload.put_varint(entry.len() as u64);
            self.payload.put_varint((index * size) as u64);
            self.payload.put_blob(piece);
            self.send();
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
