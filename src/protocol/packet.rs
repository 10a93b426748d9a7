//! The session's part of a packet: timing, wants and frames.

use crate::codec::{Malformed, Put, Reader};
use crate::{PeerId, limits};

pub(crate) const PACE: u8 = 0x10;
pub(crate) const WANT: u8 = 0x20;
pub(crate) const BLOCK: u8 = 0x40;
/// The payload starts with a section of another back end.
pub(crate) const FOREIGN: u8 = 0x80;

pub(crate) const WANT_SECTION: u64 = 0;
pub(crate) const BLOCK_SECTION: u64 = 1;
pub(crate) const PIECE_SECTION: u64 = 2;

/// What a peer says of its clock, in sixteenths of a frame.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub position: u16,
    /// How far its clock was past the receiver's last `position` when that arrived.
    pub lead: i16,
}

/// Which stream a section is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The sender's for frames, and the receiver's for a want.
    Direct,
    /// The confirmed frames of all seats, for one who follows.
    Feed,
    Member(PeerId),
}

impl Source {
    /// Appends the head of a section about this stream.
    pub fn put_head(self, kind: u64, out: &mut Vec<u8>) {
        let source = match self {
            Source::Direct => 0,
            Source::Feed => 1,
            Source::Member(id) => u64::from(id.0) + 2,
        };
        out.put_varint(source << 2 | kind);
    }
}

/// How frames come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Block,
    /// Part of one frame that fits in no packet.
    Piece,
}

pub(crate) enum Section {
    Pace(Pace),
    /// Asks for a stream from the frame with these low bits on, and so acknowledges all before it.
    Want(Source, u16),
    /// The stream itself reads what follows.
    Frames(Source, Form),
}

/// The next section of a payload. `kinds` holds the flags of those not yet read.
#[inline(always)]
pub(crate) fn next_section(kinds: &mut u8, reader: &mut Reader<'_>) -> Result<Option<Section>, Malformed> {
    let mut take = |flag: u8| std::mem::replace(kinds, *kinds & !flag) & flag != 0;
    if take(PACE) {
        return Ok(Some(Section::Pace(Pace { position: reader.u16()?, lead: reader.u16()? as i16 })));
    } else if take(WANT) {
        return Ok(Some(Section::Want(Source::Direct, reader.u16()?)));
    } else if take(BLOCK) {
        return Ok(Some(Section::Frames(Source::Direct, Form::Block)));
    }
    while !reader.is_empty() {
        let head = reader.varint()?;
        let source = match head >> 2 {
            0 => Ok(Source::Direct),
            1 => Ok(Source::Feed),
            id => u32::try_from(id - 2).map(|id| Source::Member(PeerId(id))).map_err(|_| Malformed),
        };
        match head & 3 {
            WANT_SECTION => return Ok(Some(Section::Want(source?, reader.u16()?))),
            BLOCK_SECTION => return Ok(Some(Section::Frames(source?, Form::Block))),
            PIECE_SECTION => return Ok(Some(Section::Frames(source?, Form::Piece))),
            // An extension of a later release gives its length.
            _ => _ = reader.blob(limits::DATAGRAM)?,
        }
    }
    Ok(None)
}
