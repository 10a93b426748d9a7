//! Consecutive frames from one writer. Each is a row of bytes and some records, kept as what differs from the last.

use std::collections::VecDeque;

use crate::Frame;
use crate::codec::{Malformed, Put, Reader, expand};
use crate::protocol::packet::Form;

/// Bytes in one frame's entry. The feed's are the longest: a row of 16 inputs, and 16 members' records.
pub(super) const MAX_ENTRY: usize = 32 << 10;
/// Frames in one block.
const MAX_BLOCK: u64 = 1024;
/// The first frame, a token and the closing token.
const BLOCK_OVERHEAD: usize = 6;

/// A frame that is not a plain repeat of the one before, and where its entry lies.
#[derive(Clone, Copy)]
struct Change {
    frame: Frame,
    at: usize,
    length: usize,
}

/// What a block held besides new frames.
#[derive(Default)]
pub(super) struct Findings {
    /// A frame that is held came again, and was different.
    pub conflict: bool,
    /// A frame lay at or past the limit.
    pub beyond: bool,
}

pub(super) struct Stream {
    first: Frame,
    end: Frame,
    /// The rows just before `first` and `end`.
    base: Vec<u8>,
    row: Vec<u8>,
    next_row: Vec<u8>,
    changes: VecDeque<Change>,
    entries: Vec<u8>,
    /// The start of the entry for `end`, when that comes in pieces.
    partial: Vec<u8>,
}

/// Reads one entry for rows of `width` bytes. Returns all its bytes, and its records.
#[inline]
fn read_entry<'a>(reader: &mut Reader<'a>, width: usize) -> Result<(&'a [u8], &'a [u8]), Malformed> {
    let whole = reader.0;
    let mask = reader.bytes(width / 8 + 1)?;
    let set: usize = mask.iter().map(|byte| byte.count_ones() as usize).sum();
    let records = match mask[width / 8] >> (width % 8) {
        0 if set > 0 => reader.bytes(set).map(|_| &[][..])?,
        1 => reader.bytes(set - 1).and_then(|_| reader.blob(MAX_ENTRY))?,
        _ => return Err(Malformed),
    };
    Ok((&whole[..whole.len() - reader.0.len()], records))
}

/// Applies an entry that [`read_entry`] accepted.
fn apply(entry: &[u8], row: &mut [u8]) {
    let (mask, values) = entry.split_at(row.len() / 8 + 1);
    let changed = row.iter_mut().enumerate().filter(|(at, _)| mask[at / 8] >> (at % 8) & 1 == 1);
    changed.zip(values).for_each(|((_, byte), value)| *byte = *value);
}

impl Stream {
    /// An empty stream whose first frame will be `first`, and will differ from `row`.
    pub fn new(first: Frame, row: Vec<u8>) -> Stream {
        Stream {
            first,
            end: first,
            base: row.clone(),
            next_row: row.clone(),
            // Room for the usual backlog, so that steady play never allocates.
            changes: VecDeque::with_capacity(128),
            entries: Vec::with_capacity(1024 + 160 * row.len()),
            partial: Vec::new(),
            row,
        }
    }

    /// Makes room for a longer backlog than the usual one.
    pub fn reserve(&mut self, frames: usize) {
        self.changes.reserve(frames);
        self.entries.reserve(2 * frames * (self.row.len() + 2));
    }

    /// The bytes that its entries take.
    pub fn bytes(&self) -> usize {
        self.entries.len()
    }

    /// The bytes that the entries from `frame` on take.
    pub fn bytes_from(&self, frame: Frame) -> usize {
        self.changes_from(frame).next().map_or(0, |change| self.entries.len() - change.at)
    }

    pub fn first(&self) -> Frame {
        self.first
    }

    /// The first frame that is not held.
    pub fn end(&self) -> Frame {
        self.end
    }

    /// The last frame's row.
    pub fn row(&self) -> &[u8] {
        &self.row
    }

    fn entry(&self, change: &Change) -> &[u8] {
        &self.entries[change.at..][..change.length]
    }

    /// The changes at or after `frame`. They are mostly few, and at the back.
    #[inline]
    fn changes_from(&self, frame: Frame) -> impl Iterator<Item = &Change> {
        self.changes.range(if self.end.since(frame) > MAX_BLOCK {
            self.changes.partition_point(|change| change.frame < frame)..
        } else {
            self.changes.iter().rposition(|change| change.frame < frame).map_or(0, |at| at + 1)..
        })
    }

    /// The row that `frame`, which is not before the first, differs from.
    pub fn row_before(&self, frame: Frame) -> Vec<u8> {
        let mut row = self.base.clone();
        self.changes.iter().take_while(|it| it.frame < frame).for_each(|it| apply(self.entry(it), &mut row));
        row
    }

    pub fn push(&mut self, row: &[u8], records: &[u8]) {
        if !records.is_empty() || !row.iter().eq(&self.row) {
            let (at, width) = (self.entries.len(), row.len());
            self.entries.resize(at + width / 8 + 1, 0);
            for (index, (old, &new)) in self.row.iter_mut().zip(row).enumerate().filter(|(_, (old, new))| *old != *new)
            {
                self.entries[at + index / 8] |= 1 << (index % 8);
                self.entries.push(new);
                *old = new;
            }
            if !records.is_empty() {
                self.entries[at + width / 8] |= 1 << (width % 8);
                self.entries.put_blob(records);
            }
            self.changes.push_back(Change { frame: self.end, at, length: self.entries.len() - at });
        }
        self.end += 1;
    }

    /// Forgets the frames before `frame`.
    pub fn trim(&mut self, frame: Frame) {
        self.first = frame.clamp(self.first, self.end);
        while let Some(change) = self.changes.pop_front_if(|change| change.frame < self.first) {
            apply(&self.entries[change.at..][..change.length], &mut self.base);
        }
        let unused = self.changes.front().map_or(self.entries.len(), |change| change.at);
        if unused > self.entries.len() / 2 {
            self.entries.drain(..unused);
            self.changes.iter_mut().for_each(|change| change.at -= unused);
        }
    }

    /// Appends a block of the frames from `from` towards `to`, in at most `room` bytes. Returns where it stopped,
    /// which is `from` if not even one frame fits.
    #[inline]
    pub fn write_block(&self, from: Frame, to: Frame, room: usize, out: &mut Vec<u8>) -> Frame {
        let (start, mut next, mut to) = (out.len(), from, to.min(from + MAX_BLOCK));
        out.put_u16(from.0 as u16);
        for change in self.changes_from(from) {
            if change.frame >= to || out.len() - start + change.length + BLOCK_OVERHEAD > room {
                to = to.min(change.frame);
                break;
            }
            out.put_varint(change.frame.since(next) << 1 | 1);
            out.extend_from_slice(self.entry(change));
            next = change.frame + 1;
        }
        out.put_varint(to.since(next) << 1);
        if to == from || out.len() - start > room {
            out.truncate(start);
            return from;
        }
        to
    }

    /// The entry of a frame that did not fit in a block.
    pub fn entry_at(&self, frame: Frame) -> &[u8] {
        self.changes_from(frame).next().filter(|change| change.frame == frame).map_or(&[], |change| self.entry(change))
    }

    /// Where the frames in `reader` begin: a frame, and an offset into its entry.
    pub fn position(&self, form: Form, mut reader: Reader<'_>) -> Result<(Frame, usize), Malformed> {
        let frame = Frame(expand(reader.u16()?, self.end.0));
        Ok((frame, if form == Form::Piece { reader.varint().and_then(|_| reader.count(MAX_ENTRY))? } else { 0 }))
    }

    /// The last such position that follows on from what is held.
    pub fn reached(&self) -> (Frame, usize) {
        (self.end, self.partial.len())
    }

    /// Reads frames, and keeps those that follow on from the ones held, up to `limit`. Each is first given to `take`,
    /// as its frame, row and records, and is not kept if `take` refuses it.
    #[inline]
    pub fn read(
        &mut self,
        form: Form,
        reader: &mut Reader<'_>,
        limit: Frame,
        take: impl FnMut(Frame, &[u8], &[u8]) -> Result<(), Malformed>,
    ) -> Result<Findings, Malformed> {
        match form {
            Form::Block => self.read_block(reader, limit, take),
            Form::Piece => self.read_piece(reader, limit, take),
        }
    }

    #[inline]
    fn read_block(
        &mut self,
        reader: &mut Reader<'_>,
        limit: Frame,
        mut take: impl FnMut(Frame, &[u8], &[u8]) -> Result<(), Malformed>,
    ) -> Result<Findings, Malformed> {
        let start = Frame(expand(reader.u16()?, self.end.0));
        let (mut next, mut findings) = (start, Findings::default());
        let follows = start <= self.end;
        // The changes that the block must repeat, as indices.
        let mut repeated = self.changes.len() - self.changes_from(start).count()..self.changes.len();
        loop {
            let token = reader.varint()?;
            next += token >> 1;
            if next.since(start) > MAX_BLOCK {
                return Err(Malformed);
            }
            findings.conflict |= !repeated.is_empty() && self.changes[repeated.start].frame < next;
            while follows && self.end < next.min(limit) {
                take(self.end, &self.row, &[])?;
                self.end += 1;
                self.partial.clear();
            }
            if token & 1 == 0 {
                findings.beyond = next > limit;
                return Ok(findings);
            }
            let is_held = (self.first..self.end).contains(&next);
            let held = if is_held { repeated.next() } else { None }.map(|at| &self.changes[at]);
            // Most entries are repeats. An entry gives its own length, so one that starts like ours is ours.
            match held.filter(|held| held.frame == next).map(|held| self.entry(held)) {
                Some(ours) if reader.0.iter().take(ours.len()).eq(ours) => reader.0 = &reader.0[ours.len()..],
                _ => {
                    let (entry, records) = read_entry(reader, self.row.len())?;
                    findings.conflict |= is_held;
                    if next == self.end && follows && next < limit {
                        self.accept(entry, records, &mut take)?;
                    }
                }
            }
            next += 1;
        }
    }

    /// Reads a piece of one frame's entry. Pieces are kept only in order; the sender repeats them all.
    fn read_piece(
        &mut self,
        reader: &mut Reader<'_>,
        limit: Frame,
        mut take: impl FnMut(Frame, &[u8], &[u8]) -> Result<(), Malformed>,
    ) -> Result<Findings, Malformed> {
        let frame = Frame(expand(reader.u16()?, self.end.0));
        let (total, offset) = (reader.count(MAX_ENTRY)?, reader.count(MAX_ENTRY)?);
        let bytes = reader.blob(total.checked_sub(offset).ok_or(Malformed)?)?;
        if frame == self.end && frame < limit && offset <= self.partial.len() {
            self.partial.extend(bytes.iter().skip(self.partial.len() - offset));
            if self.partial.len() >= total {
                let whole = std::mem::take(&mut self.partial);
                let (entry, records) = read_entry(&mut Reader(&whole), self.row.len())?;
                self.accept(entry, records, &mut take)?;
            }
        }
        Ok(Findings { conflict: false, beyond: frame >= limit })
    }

    fn accept(
        &mut self,
        entry: &[u8],
        records: &[u8],
        take: &mut impl FnMut(Frame, &[u8], &[u8]) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.next_row.copy_from_slice(&self.row);
        apply(entry, &mut self.next_row);
        take(self.end, &self.next_row, records)?;
        std::mem::swap(&mut self.row, &mut self.next_row);
        self.changes.push_back(Change { frame: self.end, at: self.entries.len(), length: entry.len() });
        self.entries.extend_from_slice(entry);
        self.partial.clear();
        self.end += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;

    fn block(stream: &Stream, from: Frame, room: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        stream.write_block(from, stream.end(), room, &mut bytes);
        assert!(bytes.len() <= room);
        bytes
    }

    #[test]
    fn overlapping_blocks_rebuild_the_stream_across_a_wrap_of_the_frame_number() {
        let mut rng = Rng::new(3);
        for width in [1, 3, 7, 8, 9, 65] {
            let first = Frame((1 << 32) - 500);
            let (mut writer, mut reader) = (Stream::new(first, vec![0; width]), Stream::new(first, vec![0; width]));
            let (mut row, mut written, mut read) = (vec![0; width], Vec::new(), Vec::new());
            while read.len() < 1000 {
                for _ in 0..rng.below(3) {
                    row[rng.below(width as u32) as usize] = rng.below(2) as u8;
                    let records = vec![9; rng.below(40).saturating_sub(35) as usize];
                    written.push((writer.end(), row.clone(), records.clone()));
                    writer.push(&row, &records);
                }
                let bytes = block(&writer, (reader.end() - rng.below(9).into()).max(writer.first()), 60);
                if !bytes.is_empty() && rng.below(4) > 0 {
                    let take = |frame, row: &[u8], records: &[u8]| {
                        read.push((frame, row.to_vec(), records.to_vec()));
                        Ok(())
                    };
                    assert!(!reader.read_block(&mut Reader(&bytes), Frame(u64::MAX), take).unwrap().conflict);
                    writer.trim(reader.end() - 20);
                    reader.trim(reader.end() - 4);
                }
            }
            assert_eq!(read, written[..read.len()]);
            assert_eq!(writer.row_before(reader.end()), reader.row());
        }
    }

    #[test]
    fn a_changed_added_or_dropped_entry_is_a_conflict() {
        let stream = |rows: [u8; 3]| {
            let mut stream = Stream::new(Frame(0), vec![0]);
            rows.iter().for_each(|&row| stream.push(&[row], &[]));
            stream
        };
        for (other, conflict) in [([0, 1, 1], false), ([0, 2, 2], true), ([0, 1, 2], true), ([0, 0, 0], true)] {
            let bytes = block(&stream(other), Frame(0), 100);
            let findings = stream([0, 1, 1]).read_block(&mut Reader(&bytes), Frame(9), |_, _, _| Ok(())).unwrap();
            assert_eq!(findings.conflict, conflict, "{other:?}");
        }
    }
}
