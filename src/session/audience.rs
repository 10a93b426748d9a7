//! Serves followers: sends each a state, and the feed from there on. No one ever waits for a follower.

use super::feed::FeedWriter;
use super::message::{Farewell, Message, Parcel};
use super::packet::{Sender, Source};
use super::shared::{Play, Shared};
use super::{Reason, Refusal};
use crate::codec::{self, expand};
use crate::input::InputLog;
use crate::link::{Lane, LinkId, Wire};
use crate::{Frame, Seats, Time, limits};

/// The most frames that go to a follower at once.
pub(super) const BATCH: u64 = 256;

pub(super) struct Follower {
    pub link: LinkId,
    pub player: bool,
    /// The first frame that it lacks. `None` until it is sent a state.
    pub next: Option<Frame>,
    /// Whether it has the state, and has asked for frames.
    asking: bool,
    /// Its input delay, once it is ready for a seat.
    pub ready: Option<u32>,
    /// Where its feed ends, once it is being seated.
    pub until: Option<Frame>,
    pub promoted: bool,
    /// The seats that it was last told the clock is stopped for.
    awaited: Seats,
}

#[derive(Default)]
pub(super) struct Audience {
    pub followers: Vec<Follower>,
    feed: Option<FeedWriter>,
    /// The first frame that a referee's clients lack. They share the feed, but are not followers.
    pub kept: Option<Frame>,
    /// The end of what the feed has offered, and when it was last sent.
    sent: (Frame, Time),
    next_welcome: Time,
}

impl Audience {
    pub fn follower(&mut self, link: LinkId) -> Option<&mut Follower> {
        self.followers.iter_mut().find(|follower| follower.link == link)
    }

    /// Whether any follower is on the way to a seat.
    #[inline]
    pub fn has_players(&self) -> bool {
        self.followers.iter().any(|follower| follower.player)
    }

    pub fn admit(&mut self, shared: &mut Shared, link: LinkId, player: bool) {
        let limit = if player { limits::SEATS } else { limits::SPECTATORS };
        if self.follower(link).is_some() {
        } else if self.followers.iter().filter(|follower| follower.player == player).count() >= limit {
            // The directory goes first, so that a spectator can try elsewhere.
            if shared.links.get(link).is_some_and(|link| link.is_idle(Lane::Control)) {
                shared.refuse(link, Refusal::Full);
            }
        } else {
            shared.links.get_mut(link).into_iter().for_each(|link| link.urgent = player);
            self.followers.push(Follower {
                link,
                player,
                next: None,
                asking: false,
                ready: None,
                until: None,
                promoted: false,
                awaited: Seats::NONE,
            });
        }
    }

    /// Packing a state takes the game's time, so spectators who come close together share one. So do a referee's
    /// players, or one who kept coming back could slow the others' frames.
    pub fn wants_state(&self, now: Time) -> bool {
        let due = |follower: &Follower| (follower.player && self.kept.is_none()) || now >= self.next_welcome;
        self.followers.iter().any(|follower| follower.next.is_none() && due(follower))
    }

    /// Sends the round and state at `play.applied` to all who wait for one.
    pub fn welcome(&mut self, shared: &mut Shared, play: &Play, body: &[u8]) {
        let frame = play.applied;
        self.next_welcome = shared.awake() + std::time::Duration::from_millis(500);
        let feed = self.feed.get_or_insert_with(|| FeedWriter::new(&play.log, frame));
        feed.extend(&play.log);
        let parcel = Parcel::Welcome { charter: play.charter.clone(), frame, row: feed.stream.row_before(frame) };
        let mut packed = Vec::new();
        codec::pack(body, &mut packed);
        for follower in self.followers.iter_mut().filter(|follower| follower.next.is_none()) {
            shared.post_parcel(follower.link, &parcel, &packed);
            follower.next = Some(frame);
        }
    }

    /// Tells the spectators which seats the clock is stopped for, and until when.
    pub fn tell_waiting(&mut self, shared: &mut Shared, (seats, until): (Seats, Time)) {
        for follower in self.followers.iter_mut().filter(|it| it.asking && !it.player && it.awaited != seats) {
            follower.awaited = seats;
            shared.post(follower.link, &Message::Waiting(seats, until.since(shared.awake())));
        }
    }

    /// The feed of a referee, which has one whether or not anyone follows.
    pub fn feed(&mut self, log: &InputLog) -> &mut FeedWriter {
        self.kept.get_or_insert(log.confirmed());
        self.feed.get_or_insert_with(|| FeedWriter::new(log, log.confirmed()))
    }

    pub fn agreed(&mut self, frame: Frame, sum: u32) {
        if let Some(feed) = &mut self.feed {
            feed.checks.push_back((frame, sum));
        }
    }

    pub fn read_ready(&mut self, link: LinkId, delay: u32) {
        if let Some(follower) = self.follower(link).filter(|follower| follower.player) {
            follower.ready = Some(delay.min(limits::DELAY));
        }
    }

    pub fn read_want(&mut self, link: LinkId, low: u16) {
        let end = self.feed.as_ref().map_or(Frame(0), |feed| feed.stream.end());
        if let Some(Follower { next: Some(next), asking, .. }) = self.follower(link) {
            *next = Frame(expand(low, end.0)).clamp(*next, end.max(*next));
            *asking = true;
        }
    }

    /// Whether every follower has the frames before `frame`.
    pub fn has_delivered(&self, frame: Frame) -> bool {
        self.followers.iter().all(|follower| follower.until.is_some() || follower.next >= Some(frame))
    }

    /// The frames that are kept for followers.
    pub fn backlog(&self) -> u64 {
        self.feed.as_ref().map_or(0, |feed| feed.stream.end().since(feed.stream.first()))
    }

    pub fn upkeep(&mut self, shared: &mut Shared, play: &Play) {
        self.followers.retain(|follower| {
            if follower.next.is_some_and(|next| play.log.confirmed().since(next) > limits::BACKLOG) {
                shared.close(follower.link, &Farewell::Dropped(Reason::TimedOut));
            }
            shared.links.get(follower.link).is_some()
        });
        if self.followers.is_empty() && self.kept.is_none() {
            self.feed = None;
        } else if let Some(feed) = &mut self.feed {
            let lacked = self.followers.iter().filter_map(|follower| follower.next).chain(self.kept);
            feed.stream.trim(lacked.fold(play.applied, Frame::min));
        }
    }

    /// Sends each follower what it lacks of the frames before `stable`.
    #[inline]
    pub fn send(&mut self, shared: &mut Shared, wire: &mut dyn Wire, play: &Play, stable: Frame) {
        let Some(feed) = &mut self.feed else { return };
        feed.extend(&play.log);
        // With an input delay the log confirms frames that no player has seen yet.
        let stable = stable.min(play.applied);
        let now = shared.links.now.time;
        // A follower plays behind anyway, so half the packets will do.
        if stable < self.sent.0 + 2 && now < self.sent.1 + play.pacer.period() * 2 {
            return;
        }
        self.sent = (stable, now);
        for follower in self.followers.iter().filter(|follower| follower.asking) {
            let sender = Sender::new(&mut shared.links, wire, follower.link, &mut shared.payload);
            if let (Some(mut sender), Some(next)) = (sender, follower.next) {
                let to = follower.until.map_or(stable, |until| until.min(stable)).min(next + BATCH);
                sender.frames(Source::Feed, &feed.stream, next, to);
                sender.send();
            }
        }
    }
}
