//! A member of a match: it writes one stream, gathers the others', and keeps the roster with them.

mod absence;
mod admission;
mod clock;
mod cut;
mod exchange;
mod outage;
mod paths;
mod peer;
mod roster;

use std::collections::VecDeque;
use std::time::Duration;

pub(super) use admission::RESERVATION;
pub(crate) use clock::Sampler;
pub(super) use cut::BANS;
pub(super) use exchange::PACE_INTERVAL;
pub(super) use outage::Yield;
pub(super) use paths::INTERRUPTION;
pub(super) use peer::Peer;

use super::audience::Audience;
use super::ballot::Ballots;
use super::ggrs::Foreign;
use super::history::{Cut, History};
use super::message::{Farewell, Member, Message, Start};
use super::record::Record;
use super::shared::{Notice, Play, Shared};
use super::{End, Offence, Reason, Refusal};
use crate::link::{LinkId, PublicKey};
use crate::{Frame, PeerId, Seats, Time, limits};

/// What a member works with besides itself.
pub(super) struct Context<'a> {
    pub shared: &'a mut Shared,
    pub play: &'a mut Play,
    pub audience: &'a mut Audience,
}

pub(super) struct Mesh {
    /// In order of id. One that has left stays until another takes its seats.
    pub peers: Vec<Peer>,
    /// This peer's place in `peers`.
    me: usize,
    next_id: PeerId,
    history: History,
    last_cut: Option<Cut>,
    banned: VecDeque<PublicKey>,
    /// Seatings that are held but not yet confirmed: their frame, writer and new member.
    seatings: Vec<(Frame, PeerId, Member)>,
    /// The frames that every member has confirmed.
    pub stable: Frame,
    ballots: Ballots,
    disputed: bool,
    /// Records that wait for a frame.
    outbox: VecDeque<Record>,
    /// The host keeps it for a guest whose link is replaced before it arrives.
    start: Option<Box<Start>>,
    clock: clock::Clock,
    exchange: exchange::Exchange,
    /// What carries the inputs, if the streams do not.
    foreign: Option<Box<dyn Foreign>>,
    /// The confirmed frontier at the last upkeep, when that was, and how long the match had then been held up.
    progress: (Frame, Time, Duration),
    /// The longest inquiry that the links were last told to accept.
    inquiry_limit: usize,
    /// Whether the links or the roster may have changed since the paths were worked out.
    unsettled: bool,
    /// Whether the clock is stopped for an absent player.
    pub waiting: bool,
}

impl Mesh {
    fn new(shared: &Shared, peers: Vec<Peer>, frame: Frame, next_id: PeerId) -> Option<Mesh> {
        let me = peers.iter().position(|peer| peer.member.identity == shared.me() && peer.closed.is_none())?;
        (peers[me].member.seats.len() == shared.local.loadouts.len()).then(|| Mesh {
            peers,
            me,
            next_id,
            history: History::default(),
            last_cut: None,
            banned: VecDeque::new(),
            seatings: Vec::new(),
            stable: frame,
            ballots: Ballots::new(frame),
            disputed: false,
            outbox: VecDeque::with_capacity(32),
            start: None,
            clock: clock::Clock::new(shared),
            exchange: exchange::Exchange::default(),
            foreign: None,
            progress: (frame, shared.awake(), Duration::ZERO),
            inquiry_limit: 0,
            unsettled: true,
            waiting: false,
        })
    }

    pub fn own(&self) -> &Peer {
        &self.peers[self.me]
    }

    fn find(&self, id: PeerId) -> Option<usize> {
        self.peers.iter().position(|peer| peer.member.id == id)
    }

    /// The member at the far end of a link.
    #[inline]
    pub fn at_link(&self, link: LinkId) -> Option<usize> {
        self.peers.iter().position(|peer| peer.link == Some(link))
    }

    /// The members that are not closed, this one included.
    pub fn open(&self) -> impl Iterator<Item = &Peer> {
        self.peers.iter().filter(|peer| peer.closed.is_none())
    }

    /// The longest-standing member seats newcomers.
    pub fn is_arbiter(&self) -> bool {
        self.open().next().is_some_and(|peer| peer.member.id == self.own().member.id)
    }

    pub fn queue(&mut self, record: Record) {
        self.outbox.push_back(record);
    }

    pub fn queued_commands(&self) -> usize {
        self.outbox.iter().filter(|record| matches!(record, Record::Command(_))).count()
    }

    /// The frame of the last check that all members have been heard on.
    pub fn checked(&self) -> Frame {
        self.ballots.closed
    }

    /// The longest of the queues that grow with the distance between peers.
    pub fn backlog(&self) -> u64 {
        let streams = self.peers.iter().map(|peer| peer.stream.end().since(peer.stream.first()));
        streams
            .chain([self.ballots.len(), self.outbox.len(), self.peers.len()].map(|count| count as u64))
            .max()
            .unwrap_or(0)
    }

    pub fn on_message(&mut self, link: LinkId, message: Message) -> Result<(), Offence> {
        match message {
            Message::Status(status) => match self.at_link(link) {
                Some(_) => self.read_status(status),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    pub fn on_farewell(&mut self, cx: &mut Context<'_>, link: LinkId, farewell: Farewell) {
        let Some(at) = self.at_link(link) else {
            // A peer that was put out during an outage hears of it only when it has dropped the sender in turn.
            let sender = cx.shared.links.get(link).and_then(|link| self.by_key(&link.remote));
            if let (Farewell::Dropped(reason), Some(at)) = (farewell, sender)
                && reason.bans()
                && self.is_missed(at)
            {
                cx.shared.finish(End::Removed(reason));
            }
            return;
        };
        match farewell {
            Farewell::Leaving(reason) => self.close(cx, at, reason),
            Farewell::Refused(refusal) => {
                self.close(cx, at, Reason::Goodbye);
                if refusal == Refusal::StartingState && self.open().count() == 1 {
                    cx.shared.finish(End::Refused(refusal));
                } else {
                    cx.shared.notices.push_back(Notice::Refused(refusal));
                }
            }
            // Closing the sender in turn would spread, and put it out of a match that it is rightly in.
            Farewell::Dropped(Reason::TimedOut) => {}
            Farewell::Dropped(reason) => cx.shared.finish(End::Removed(reason)),
        }
    }

    /// Everything that need not happen on every tick. Returns a side to yield to, if one has won.
    pub fn upkeep(&mut self, cx: &mut Context<'_>, stirred: bool) -> Option<Yield> {
        self.unsettled |= stirred;
        self.watch_links(cx);
        if self.unsettled || self.is_cutting() {
            self.bind_links(cx);
            self.find_routes();
        }
        self.drop_the_lost(cx);
        if self.unsettled || self.is_cutting() {
            self.settle(cx);
            self.share_statuses(cx);
        }
        let yielded = self.meet_strangers(cx);
        self.admit(cx);
        self.dial(cx);
        self.mind_absence(cx);
        cx.audience.tell_waiting(cx.shared, self.awaited());
        self.tidy(cx);
        self.adapt_delay(cx);
        // What this upkeep itself changed is seen by the next, which `stirred` brings on at once.
        self.unsettled = false;
        yielded
    }

    /// Whether this upkeep has to run on every update.
    pub fn is_cutting(&self) -> bool {
        self.peers.iter().any(Peer::is_pending)
    }

    /// Judges the checks that are complete.
    pub fn count_ballots(&mut self, cx: &mut Context<'_>) {
        // A member writes its check within a window and a delay of the frame, unless it was being repaired.
        let overdue = cx.play.log.confirmed() - u64::from(2 * (cx.play.charter.window + limits::DELAY));
        while let Some(ballot) = self.ballots.close_if(|ballot| {
            let mut voters = self.peers.iter().filter(|peer| peer.end.is_none() && peer.member.start < ballot.frame);
            // Until a cut is made, the survivors do not hold the same votes of those who are leaving.
            let settled = !self.peers.iter().any(Peer::is_pending);
            settled && (ballot.frame < overdue || voters.all(|peer| ballot.vote_of(peer.member.id).is_some()))
        }) {
            if let Some(sum) = ballot.majority() {
                cx.audience.agreed(ballot.frame, sum);
            }
            if std::mem::replace(&mut self.disputed, !ballot.is_unanimous()) || self.disputed {
                cx.shared.notices.push_back(Notice::Ballot(Box::new(ballot)));
            }
        }
    }

    /// The seats that the clock is stopped for, and until when at most.
    pub fn awaited(&self) -> (Seats, Time) {
        let awaited = self.peers.iter().filter_map(|peer| Some((peer.member.seats, peer.awaited_until?)));
        awaited.fold((Seats::NONE, Time::ZERO), |all, one| (all.0 | one.0, all.1.max(one.1)))
    }
}
