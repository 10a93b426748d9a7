//! How far one receiver has come in the feed, and how it is sent the rest.

use crate::Frame;
use crate::codec::expand;
use crate::link::{Capabilities, Lane, LinkId, Wire};
use crate::net::Net;
use crate::protocol::message::Transfer;
use crate::protocol::packet::Source;
use crate::session::repeats::Repeats;
use crate::session::sender::Sender;
use crate::session::stream::{MAX_ENTRY, Stream};

/// The most frames that are sent past a client's last want.
pub(super) const BATCH: u64 = 256;
/// The same for a follower. Its frames go only once, so the window must last while a lost one is sent again and again.
pub(super) const WINDOW: u64 = 1024;
/// The most bytes of the feed that go to a follower in a packet. More than that is bulk.
const LIVE: usize = 520;

pub(in crate::session) struct Cursor {
    /// The first frame that it has not asked past.
    pub next: Frame,
    /// Where the last burst ran out, if it did.
    resume: Option<Frame>,
    repeats: Repeats,
    /// The end of what the bulk lane has been given.
    posted: Frame,
}

impl Cursor {
    pub fn new(next: Frame) -> Cursor {
        Cursor { next, resume: None, repeats: Repeats::default(), posted: next }
    }

    /// Takes a want for a feed that has reached `end`.
    pub fn acknowledge(&mut self, low: u16, end: Frame) {
        self.next = Frame(expand(low, self.next.0)).clamp(self.next, end.max(self.next));
    }

    /// Sends a referee's client what it lacks of the frames before `end`, after whatever `sender` holds. To a client
    /// the feed is the others' inputs, so it waits for no budget.
    ///
    /// If that takes more than a burst, the bursts go round it in turn. Starting each at the first frame lacked would
    /// move only one burst in a round trip, and a wide feed on a narrow path would fall ever further behind.
    #[inline]
    pub fn send(&mut self, mut sender: Sender<'_>, feed: &Stream, end: Frame) {
        debug_assert!(feed.first() <= self.next, "the feed is kept for as long as anyone lacks it");
        let resume = self.resume.filter(|_| sender.supports(Capabilities::EARLY_FEED));
        let end = end.min(self.next + BATCH);
        let first = self.repeats.first(&mut sender, feed, self.next..end);
        let from = resume.map_or(first, |resume| resume.max(self.next));
        self.resume = sender.frames(Source::Feed, feed, from, end);
        self.resume = self.resume.or_else(|| sender.frames(Source::Feed, feed, first, from));
        sender.send();
    }

    /// Sends a follower what it lacks. If that is little, each packet repeats it all, so that a loss costs no pause.
    /// Otherwise the follower is catching up or the feed is wide, and each frame goes once, as the budget allows.
    pub fn send_to_follower(&mut self, net: &mut Net, wire: &mut dyn Wire, link: LinkId, feed: &Stream, end: Frame) {
        let end = end.min(self.next + WINDOW);
        let Some(mut sender) = Sender::new(net, wire, link).filter(|_| self.next < end) else { return };
        if sender.whole_block(Source::Feed, feed, self.next..end, LIVE) {
            return sender.send();
        }
        self.posted = self.posted.max(self.next);
        while self.posted < end && net.links.get(link).is_some_and(|link| link.backlog(Lane::Bulk) < 2 * MAX_ENTRY) {
            let mut block = Vec::new();
            self.posted = feed.write_block(self.posted, end, 2 * MAX_ENTRY, &mut block);
            net.post_transfer(link, &Transfer::Feed, &block);
        }
    }
}
