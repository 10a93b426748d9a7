//! Brakes the repeating of frames while a queue stands on their path.
//!
//! Each round of packets repeats all that has no receipt. A queue delays the receipts, so the rounds would grow, and
//! feed the queue. A fixed number of copies in a round trip costs the same however long that trip becomes.

use std::ops::Range;

use super::sender::Sender;
use super::stream::Stream;
use crate::{Frame, Time};

/// How often in a round trip the frames are repeated under the brake.
const COPIES: u32 = 4;
/// So few bytes of frames cost little beside a packet's headers, and are always repeated.
const LIGHT: usize = 100;

/// What has gone out of one stream on one link.
#[derive(Default)]
pub(super) struct Repeats {
    sent: Frame,
    due: Time,
}

impl Repeats {
    /// The first of the `lacked` frames that this round is to carry. Under the brake, no packet goes twice either.
    #[inline]
    pub fn first(&mut self, sender: &mut Sender<'_>, stream: &Stream, lacked: Range<Frame>) -> Frame {
        let sent = std::mem::replace(&mut self.sent, lacked.end);
        let Some(trip) = sender.queued_trip.filter(|_| stream.bytes_from(lacked.start) > LIGHT) else {
            return lacked.start;
        };
        sender.twice = false;
        if sender.now() < self.due {
            return sent.max(lacked.start);
        }
        self.due = sender.now() + trip / COPIES;
        lacked.start
    }
}
