//! Serves followers: sends each a state, and the feed from there on. No one ever waits for a follower.

use std::time::Duration;

use super::format::FeedWriter;
use crate::codec::{self, expand};
use crate::input::InputLog;
use crate::link::{Capabilities, Lane, LinkId, Wire};
use crate::net::Net;
use crate::protocol::message::{Disconnect, Transfer, Welcome};
use crate::protocol::packet::Source;
use crate::session::frames::Frames;
use crate::session::outbox::Outbox;
use crate::session::roster::Awaited;
use crate::session::sender::Sender;
use crate::session::stream::Stream;
use crate::{Frame, Reason, Refusal, Seats, Time, limits};

/// The most frames that go to a follower at once.
const BATCH: u64 = 256;
/// Followers that come within this long of the last state's sending wait to share the next.
const SHARING: Duration = Duration::from_millis(500);

/// How far one receiver has come in the feed, be it a follower or a referee's client.
pub(in crate::session) struct Cursor {
    /// The first frame that it lacks.
    pub next: Frame,
    /// Where the last burst ran out, if it did.
    resume: Option<Frame>,
}

impl Cursor {
    pub fn new(next: Frame) -> Cursor {
        Cursor { next, resume: None }
    }

    /// Takes a want for a feed that has reached `end`.
    pub fn acknowledge(&mut self, low: u16, end: Frame) {
        self.next = Frame(expand(low, end.0)).clamp(self.next, end.max(self.next));
    }

    /// Sends what it lacks of the frames before `end`, after whatever `sender` holds.
    ///
    /// If that takes more than a burst, the bursts go round it in turn. Starting each at the first frame lacked would
    /// move only one burst in a round trip, and a wide feed on a narrow path would fall ever further behind.
    #[inline]
    pub fn send(&mut self, mut sender: Sender<'_>, feed: &Stream, end: Frame) {
        debug_assert!(feed.first() <= self.next, "the feed is kept for as long as anyone lacks it");
        let resume = self.resume.filter(|_| sender.supports(Capabilities::EARLY_FEED));
        let from = resume.map_or(self.next, |resume| resume.max(self.next));
        self.resume = sender.frames(Source::Feed, feed, from, end.min(self.next + BATCH));
        self.resume = self.resume.or_else(|| sender.frames(Source::Feed, feed, self.next, from));
        sender.send();
    }
}

/// A follower, as its server sees it.
pub(in crate::session) struct Subscriber {
    pub link: LinkId,
    pub player: bool,
    /// There is none until it is sent a state.
    cursor: Option<Cursor>,
    /// Whether it has the state, and has asked for frames.
    asking: bool,
    /// Its input delay, once it is ready for a seat.
    pub ready: Option<u32>,
    /// Where its feed ends, once it is being seated.
    pub until: Option<Frame>,
    promoted: bool,
    /// The seats that it was last told the clock is stopped for.
    awaited: Seats,
}

impl Subscriber {
    /// The first frame that it lacks.
    pub fn next(&self) -> Option<Frame> {
        self.cursor.as_ref().map(|cursor| cursor.next)
    }
}

#[derive(Default)]
pub(in crate::session) struct FeedServer {
    pub subscribers: Vec<Subscriber>,
    /// There is one only while anyone needs it.
    writer: Option<FeedWriter>,
    /// The first frame that a referee's clients lack. They share the feed, but are not subscribers.
    pub kept: Option<Frame>,
    /// The end of what the feed has offered, and when it was last sent.
    sent: (Frame, Time),
    next_welcome: Time,
}

impl FeedServer {
    pub fn subscriber(&self, link: LinkId) -> Option<&Subscriber> {
        self.subscribers.iter().find(|subscriber| subscriber.link == link)
    }

    /// Whether any follower is on the way to a seat.
    #[inline]
    pub fn has_players(&self) -> bool {
        self.subscribers.iter().any(|subscriber| subscriber.player)
    }

    pub fn admit(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, player: bool) {
        let limit = if player { limits::SEATS } else { limits::SPECTATORS };
        let Some(open) = net.links.get_mut(link).filter(|_| self.subscriber(link).is_none()) else { return };
        if self.subscribers.iter().filter(|subscriber| subscriber.player == player).count() < limit {
            open.urgent = player;
            let (cursor, asking, ready, until, promoted, awaited) = Default::default();
            self.subscribers.push(Subscriber { link, player, cursor, asking, ready, until, promoted, awaited });
        } else if open.is_idle(Lane::Control) {
            // The directory has gone first, so that a spectator can try elsewhere.
            out.refuse(net, link, Refusal::Full);
        }
    }

    /// Packing a state takes the game's time, so spectators who come close together share one. So do a referee's
    /// players, or one who kept coming back could slow the others' frames.
    #[inline]
    pub fn wants_state(&self, now: Time) -> bool {
        let due = |subscriber: &Subscriber| (subscriber.player && self.kept.is_none()) || now >= self.next_welcome;
        self.subscribers.iter().any(|subscriber| subscriber.cursor.is_none() && due(subscriber))
    }

    /// Sends the round and state at `frames.applied` to all who wait for one.
    pub fn welcome(&mut self, net: &mut Net, frames: &Frames, body: &[u8]) {
        let frame = frames.applied;
        self.next_welcome = net.awake() + SHARING;
        let writer = self.writer.get_or_insert_with(|| FeedWriter::new(&frames.log, frame));
        writer.extend(&frames.log);
        let welcome =
            Transfer::Welcome(Welcome { rules: frames.rules.clone(), frame, row: writer.stream.row_before(frame) });
        let mut packed = Vec::new();
        codec::pack(body, &mut packed);
        for subscriber in self.subscribers.iter_mut().filter(|subscriber| subscriber.cursor.is_none()) {
            net.post_transfer(subscriber.link, &welcome, &packed);
            subscriber.cursor = Some(Cursor::new(frame));
        }
    }

    /// Tells the spectators which seats the clock is stopped for, and until when.
    pub fn tell_waiting(&mut self, net: &mut Net, awaited: Awaited) {
        for subscriber in
            self.subscribers.iter_mut().filter(|it| it.asking && !it.player && it.awaited != awaited.seats)
        {
            subscriber.awaited = awaited.seats;
            net.post(subscriber.link, &awaited.message(net.awake()));
        }
    }

    /// The feed of a referee, which has one whether or not anyone follows.
    pub fn writer(&mut self, log: &InputLog) -> &mut FeedWriter {
        self.kept.get_or_insert(log.confirmed());
        self.writer.get_or_insert_with(|| FeedWriter::new(log, log.confirmed()))
    }

    /// Passes on the vote that the members agreed on.
    pub fn agreed(&mut self, frame: Frame, vote: u32) {
        if let Some(writer) = &mut self.writer {
            writer.checks.push_back((frame, vote));
        }
    }

    pub fn handle_ready(&mut self, link: LinkId, delay: u32) {
        if let Some(subscriber) = self.subscribers.iter_mut().find(|it| it.link == link && it.player) {
            subscriber.ready = Some(delay.min(limits::DELAY));
        }
    }

    pub fn handle_want(&mut self, link: LinkId, low: u16) {
        let subscriber = self.subscribers.iter_mut().find(|subscriber| subscriber.link == link);
        if let (Some(Subscriber { cursor: Some(cursor), asking, .. }), Some(writer)) = (subscriber, &self.writer) {
            cursor.acknowledge(low, writer.stream.end());
            *asking = true;
        }
    }

    /// Hands a referee a follower that is ready for its seats.
    pub fn take_ready(&mut self) -> Option<(LinkId, Cursor)> {
        let at = self.subscribers.iter().position(|it| it.ready.is_some() && it.cursor.is_some())?;
        let Subscriber { link, cursor, .. } = self.subscribers.remove(at);
        Some((link, cursor?))
    }

    /// A follower whose seating has become `stable`, and the frame at which its feed ends. Each is given once.
    pub fn poll_promotion(&mut self, stable: Frame) -> Option<(LinkId, Frame)> {
        let due =
            self.subscribers.iter_mut().find(|it| !it.promoted && it.until.is_some_and(|until| until <= stable))?;
        due.promoted = true;
        Some((due.link, due.until?))
    }

    /// Whether every follower has the frames before `frame`.
    pub fn has_delivered(&self, frame: Frame) -> bool {
        self.subscribers.iter().all(|subscriber| subscriber.until.is_some() || subscriber.next() >= Some(frame))
    }

    /// The frames that are kept for followers.
    pub fn backlog(&self) -> u64 {
        self.writer.as_ref().map_or(0, |writer| writer.stream.end().since(writer.stream.first()))
    }

    /// Drops the followers that are gone or too far behind, and the frames that no one lacks.
    pub fn upkeep(&mut self, net: &mut Net, frames: &Frames) {
        self.subscribers.retain(|subscriber| {
            if subscriber.next().is_some_and(|next| frames.log.confirmed().since(next) > limits::BACKLOG) {
                net.close(subscriber.link, &Disconnect::Dropped(Reason::TimedOut));
            }
            net.links.get(subscriber.link).is_some()
        });
        if self.subscribers.is_empty() && self.kept.is_none() {
            self.writer = None;
        } else if let Some(writer) = &mut self.writer {
            let lacked = self.subscribers.iter().filter_map(Subscriber::next).chain(self.kept);
            writer.stream.trim(lacked.fold(frames.applied, Frame::min));
        }
    }

    /// Sends each follower what it lacks of the frames before `stable`.
    #[inline]
    pub fn send(&mut self, net: &mut Net, wire: &mut dyn Wire, frames: &Frames, stable: Frame) {
        let Some(writer) = &mut self.writer else { return };
        writer.extend(&frames.log);
        // With an input delay the log confirms frames that no player has seen yet.
        let (stable, now) = (stable.min(frames.applied), net.links.now.time);
        // A follower plays behind anyway, so half the packets will do.
        if stable < self.sent.0 + 2 && now < self.sent.1 + frames.pacer.period() * 2 {
            return;
        }
        self.sent = (stable, now);
        for Subscriber { link, cursor, until, .. } in self.subscribers.iter_mut().filter(|it| it.asking) {
            if let (Some(cursor), Some(sender)) = (cursor, Sender::new(net, wire, *link)) {
                cursor.send(sender, &writer.stream, until.map_or(stable, |until| until.min(stable)));
            }
        }
    }
}
