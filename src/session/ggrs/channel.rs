//! Carries ggrs's input messages to and from one peer.
//!
//! A message holds consecutive frames, each XORed with the one before, so a frame's bytes are the same in every
//! message. They travel as a stream of bytes, which can be cut to fit a datagram, and of which ggrs is shown only the
//! frames that it lacks. Frames here are ggrs's own.

use super::socket::Body;
use crate::codec::{Malformed, Put, Reader};
use crate::{Seats, limits};

/// Two varints and a length.
const OVERHEAD: usize = 22;
/// Sections that go out at once.
const BURST: usize = 16;

/// How one peer's inputs for a frame are laid out. ggrs holds each seat's padded to the largest size.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    seats: usize,
    size: usize,
}

impl Shape {
    pub fn new(seats: Seats, size: usize) -> Shape {
        Shape { seats: seats.len(), size: size.max(1) }
    }

    /// The bytes that a frame takes in the stream.
    fn row(self) -> u64 {
        (self.seats * self.size) as u64
    }

    fn unpack(self, packed: &[u8], rows: &mut Vec<u8>) {
        let padded = bitfield_rle::decode(packed).expect("this peer's own ggrs encoded these bytes");
        let inputs = padded.chunks(2 + self.seats * limits::INPUT).flat_map(|frame| frame[2..].chunks(limits::INPUT));
        rows.extend(inputs.flat_map(|input| &input[..self.size]));
    }

    fn pack(self, rows: &[u8]) -> Vec<u8> {
        let mut padded = Vec::new();
        for row in rows.chunks(self.row() as usize) {
            padded.put_u16((self.seats * limits::INPUT) as u16);
            for input in row.chunks(self.size) {
                padded.extend(input);
                padded.resize(padded.len() + limits::INPUT - self.size, 0);
            }
        }
        bitfield_rle::encode(padded)
    }
}

pub(super) struct Channel {
    ours: Shape,
    theirs: Shape,
    /// ggrs's newest message, and where it lies in our stream. It is repeated until it is acknowledged, because
    /// ggrs's own repeats wait on the wall clock.
    unsent: Vec<u8>,
    offset: u64,
    acknowledged: u64,
    /// The frames that ggrs has been given, and the bytes that came after them.
    pub frames: u64,
    partial: Vec<u8>,
}

impl Channel {
    pub fn new(ours: Shape, theirs: Shape) -> Channel {
        Channel { ours, theirs, unsent: Vec::new(), offset: 0, acknowledged: 0, frames: 0, partial: Vec::new() }
    }

    /// Takes a message whose first frame is `start`. ggrs leaves out the blank frames before `delay`; here they are
    /// sent, so that no stream can be taken to start late.
    pub fn replace(&mut self, start: u64, delay: u64, packed: &[u8]) {
        let blank = if start == delay { delay } else { 0 };
        self.offset = (start - blank) * self.ours.row();
        self.unsent.clear();
        self.unsent.resize((blank * self.ours.row()) as usize, 0);
        self.ours.unpack(packed, &mut self.unsent);
    }

    fn received(&self) -> u64 {
        self.frames * self.theirs.row() + self.partial.len() as u64
    }

    /// Gives at least one section, each of at most `room` bytes.
    pub fn write(&self, room: usize, mut emit: impl FnMut(&[u8])) {
        let mut offset = self.acknowledged.max(self.offset);
        let mut rest = self.unsent.get((offset - self.offset) as usize..).unwrap_or_default();
        for _ in 0..BURST {
            let (mut section, piece) = (Vec::new(), rest.len().min(room - OVERHEAD));
            section.put_varint(self.received());
            section.put_varint(offset);
            section.put_blob(&rest[..piece]);
            emit(&section);
            (rest, offset) = (&rest[piece..], offset + piece as u64);
            if rest.is_empty() {
                break;
            }
        }
    }

    /// Reads a section, and keeps what continues the stream up to frame `limit`.
    pub fn read(&mut self, reader: &mut Reader<'_>, limit: u64) -> Result<(), Malformed> {
        let (acknowledged, offset, bytes) = (reader.varint()?, reader.varint()?, reader.blob(limits::DATAGRAM)?);
        if acknowledged > self.offset + self.unsent.len() as u64 {
            return Err(Malformed);
        }
        self.acknowledged = self.acknowledged.max(acknowledged);
        let wanted = (limit * self.theirs.row()).saturating_sub(self.received()) as usize;
        let known = self.received().checked_sub(offset).and_then(|known| usize::try_from(known).ok());
        self.partial.extend(known.and_then(|known| bytes.get(known..)).unwrap_or_default().iter().take(wanted));
        Ok(())
    }

    /// The whole frames that are held, whether or not ggrs has been given them.
    pub fn held(&self) -> u64 {
        self.received() / self.theirs.row()
    }

    /// A message with the new frames, if there are any. No peer can write more than `lead` frames past what it holds
    /// of ours, so that much counts as acknowledged: ggrs cannot be made to pile up more than it has room for.
    pub fn take_message(&mut self, players: usize, lead: u64) -> Option<Body> {
        let (start, end) = (self.frames, self.held());
        let rows = &self.partial[..((end - start) * self.theirs.row()) as usize];
        let message = (end > start).then(|| Body::Input {
            statuses: vec![(false, -1); players],
            disconnect: false,
            start: start as i32,
            acknowledged: (self.acknowledged / self.ours.row()).max(end.saturating_sub(lead)) as i32 - 1,
            packed: self.theirs.pack(rows),
        });
        self.partial.drain(..rows.len());
        self.frames = end;
        message
    }
}
