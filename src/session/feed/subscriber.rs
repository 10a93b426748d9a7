//! A follower, as its server sees it: from the offer of a state, through its blocks, to the feed.

use std::sync::Arc;

use super::cursor::Cursor;
use crate::link::{Lane, LinkId};
use crate::net::Net;
use crate::protocol::delta::{Encoder, Holdings};
use crate::protocol::message::Transfer;
use crate::{Frame, Seats, Time};

/// Blocks are coded until this many bytes wait for the link, which is more than it sends in an update.
const AHEAD: usize = 320 << 10;
/// The most blocks in one message. A receiver can show progress, and resume, only by whole messages.
const BLOCKS: usize = 64;
const MESSAGE: usize = 4 << 10;

/// A saved state, which all who are sent it share.
#[derive(Clone)]
pub(super) struct Shared(pub Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// How far the sending of its state has come.
pub(super) enum Upload {
    /// It has yet to say what it holds.
    Offered,
    Due(Holdings),
    Coding(Encoder<Shared>),
    Posted,
}

pub(in crate::session) struct Subscriber {
    pub link: LinkId,
    pub player: bool,
    pub(super) upload: Upload,
    /// There is none until it is sent a state.
    pub(super) cursor: Option<Cursor>,
    /// Whether it has the state, and has asked for frames.
    pub(super) asking: bool,
    /// Its input delay, once it is ready for a seat.
    pub ready: Option<u32>,
    /// Where its feed ends, once it is being seated.
    pub until: Option<Frame>,
    pub(super) promoted: bool,
    /// The seats that it was last told the clock is stopped for.
    pub(super) awaited: Seats,
    /// Whether it may yet offer to relay.
    pub(super) willing: bool,
    /// The spectators that it is thought to relay to, with theirs, once it has offered to.
    pub(super) audience: Option<u32>,
    /// What it lacked at the last upkeep, and when it last got further with the state or the feed.
    pub(super) progress: (Option<Frame>, Time),
}

impl Subscriber {
    pub(super) fn new(link: LinkId, player: bool, upload: Upload, now: Time) -> Subscriber {
        let (cursor, asking, ready, until, promoted, awaited, willing, audience) = Default::default();
        let progress = (None, now);
        Subscriber {
            link,
            player,
            upload,
            cursor,
            asking,
            ready,
            until,
            promoted,
            awaited,
            willing,
            audience,
            progress,
        }
    }

    /// The first frame that it lacks.
    pub fn next(&self) -> Option<Frame> {
        self.cursor.as_ref().map(|cursor| cursor.next)
    }

    pub(super) fn note_progress(&mut self, net: &Net) {
        let moved = net.links.get(self.link).map_or(Time::ZERO, |link| link.bulk_moved);
        let at = if self.next() > self.progress.0 { net.awake() } else { self.progress.1.max(moved) };
        self.progress = (self.next(), at);
    }

    /// Gives the link the blocks that it will soon need, as far as `work` allows.
    #[cold]
    pub(super) fn code_blocks(&mut self, net: &mut Net, work: &mut usize) {
        let Upload::Coding(encoder) = &mut self.upload else { return };
        let is_hungry = |net: &Net| net.links.get(self.link).is_some_and(|link| link.backlog(Lane::Bulk) < AHEAD);
        while *work > 0 && !encoder.is_done() && is_hungry(net) {
            let mut blocks = Vec::new();
            for _ in 0..BLOCKS.min(*work) {
                if blocks.len() < MESSAGE {
                    encoder.write_block(&mut blocks);
                    *work -= 1;
                }
            }
            net.post_transfer(self.link, &Transfer::Blocks, &blocks);
        }
        if encoder.is_done() {
            self.upload = Upload::Posted;
        }
    }
}
