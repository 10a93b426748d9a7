//! Who has which seat: admission, bans, liveness and absence. A mesh and a referee keep the same roster.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use super::frames::Frames;
use super::loading::Loading;
use super::outbox::{Notice, Outbox};
use crate::link::{Identity, LinkId, PublicKey};
use crate::net::Net;
use crate::protocol::Rules;
use crate::protocol::history::Parting;
use crate::protocol::message::{Disconnect, JoinRequest, Member, Message};
use crate::{Frame, PeerId, Reason, Seats, Time};

/// A peer that is out of reach for this long is reported as interrupted.
pub(super) const INTERRUPTION: Duration = Duration::from_millis(500);
/// For this much play, the seats of a lost player go to no one else.
const RESERVATION: Duration = Duration::from_secs(60);
/// How many removed players' keys are remembered.
pub(super) const BANS: usize = 64;

/// The lowest `count` of the `open` seats, if there are as many.
pub(super) fn lowest_seats(open: Seats, count: usize) -> Option<Seats> {
    (open.len() >= count).then(|| open.iter().take(count).collect())
}

/// Whether a peer is within reach.
pub(super) struct Liveness {
    /// When it was last known to be.
    pub reached: Time,
    /// When it was last interrupted.
    pub missed: Time,
    pub interrupted: bool,
}

impl Liveness {
    pub fn new(now: Time) -> Liveness {
        Liveness { reached: now, missed: Time::ZERO, interrupted: false }
    }

    pub fn hear(&mut self, at: Time) {
        self.reached = self.reached.max(at);
    }

    /// Tells the game if the peer has gone out of reach, or come back, and returns whether it has. One that is
    /// `excused` is not expected to answer.
    pub fn report(&mut self, now: Time, excused: bool, (id, seats): (PeerId, Seats), out: &mut Outbox) -> bool {
        let interrupted = !excused && now.since(self.reached) > INTERRUPTION;
        let changed = std::mem::replace(&mut self.interrupted, interrupted) != interrupted;
        if interrupted {
            self.missed = now;
        }
        if changed {
            out.notify(if interrupted { Notice::Interrupted(id, seats) } else { Notice::Resumed(id, seats) });
        }
        changed
    }
}

/// The seats that the clock is stopped for, and until when at most.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Awaited {
    pub seats: Seats,
    pub until: Time,
}

impl Awaited {
    pub fn message(self, now: Time) -> Message {
        Message::Waiting(self.seats, self.until.since(now))
    }
}

/// How a player that is on its way back is getting on.
#[derive(Clone, Copy, Default)]
pub(super) struct Return {
    /// When it last got further.
    pub progressed: Time,
    /// What its state takes on the slowest link. One that drags that out is waited for no longer.
    pub longest: Duration,
}

pub(super) struct Player {
    pub member: Member,
    /// Set for good once nothing more is read from it.
    pub closed: Option<Reason>,
    /// The first frame on which its seats are empty, once that is decided.
    pub end: Option<Frame>,
    pub parting: Parting,
    /// Its game has loaded the rounds that begin before this frame.
    pub loaded: Frame,
    pub link: Option<LinkId>,
    pub liveness: Liveness,
    /// Since when it has been missing, while the match may wait for it.
    pub lost: Option<Time>,
}

impl Player {
    pub fn new(member: Member, now: Time) -> Player {
        let (parting, loaded) = Default::default();
        Player {
            member,
            closed: None,
            end: None,
            parting,
            loaded,
            link: None,
            liveness: Liveness::new(now),
            lost: None,
        }
    }

    pub fn is_open(&self) -> bool {
        self.closed.is_none()
    }

    /// Whether it is closed, and its last frame is still to be decided.
    pub fn is_leaving(&self) -> bool {
        self.closed.is_some() && self.end.is_none()
    }

    pub fn is_loading(&self, loading: &Loading) -> bool {
        self.is_open() && loading.awaits(self.member.start, self.loaded)
    }

    /// Pairs it with the link to its identity, on which it may send `bulk` bytes at once. Returns whether that changed.
    pub fn bind(&mut self, net: &mut Net, bulk: usize) -> bool {
        let id = net.links.to(&self.member.identity).filter(|_| self.is_open()).map(|link| link.id);
        if let Some(link) = id.and_then(|id| net.links.get_mut(id)) {
            link.accept_bulk(bulk);
            link.urgent = true;
        }
        std::mem::replace(&mut self.link, id) != id
    }
}

/// What to do about a request to join or watch.
#[derive(Debug, PartialEq)]
pub(super) enum Screening {
    Banned,
    /// It is looking for another match.
    Ignored,
    /// It may come in. A new process with a player's key replaces that player.
    Passed {
        replaces: Option<usize>,
    },
}

pub(super) struct Roster {
    /// In order of id. One that has left stays until another takes its seats.
    pub players: Vec<Player>,
    pub next_id: PeerId,
    /// The newest first.
    pub banned: VecDeque<PublicKey>,
    pub awaited: Awaited,
}

impl Roster {
    pub fn new(players: Vec<Player>, next_id: PeerId) -> Roster {
        Roster { players, next_id, banned: VecDeque::new(), awaited: Awaited::default() }
    }

    pub fn find(&self, id: PeerId) -> Option<usize> {
        self.players.iter().position(|player| player.member.id == id)
    }

    pub fn find_open(&self, id: PeerId) -> Option<usize> {
        self.find(id).filter(|&at| self.players[at].is_open())
    }

    /// The player at the far end of a link.
    #[inline]
    pub fn at_link(&self, link: LinkId) -> Option<usize> {
        self.players.iter().position(|player| player.link == Some(link))
    }

    /// The latest player with this identity's key.
    pub fn by_key(&self, identity: &Identity) -> Option<usize> {
        self.players.iter().rposition(|player| player.member.identity.key == identity.key)
    }

    pub fn open(&self) -> impl Iterator<Item = &Player> {
        self.players.iter().filter(|player| player.is_open())
    }

    /// Whether a later player has taken any of this one's seats.
    pub fn is_superseded(&self, at: usize) -> bool {
        self.players[at + 1..].iter().any(|later| !(later.member.seats & self.players[at].member.seats).is_empty())
    }

    /// Whether a player that is gone may come back to its seats.
    pub fn is_missed(&self, at: usize) -> bool {
        self.players[at].closed.is_some_and(Reason::may_return) && !self.is_superseded(at)
    }

    pub fn add(&mut self, player: Player) {
        debug_assert_eq!(player.member.id, self.next_id, "an id is never used twice");
        let mut staying = self.players.iter().filter(|it| it.end.is_none());
        debug_assert!(staying.all(|it| (it.member.seats & player.member.seats).is_empty()), "a seat has one player");
        self.next_id.0 += 1;
        self.players.push(player);
    }

    /// Stops reading from a player for good, tells it and the game why, and bans its key if the reason calls for that.
    pub fn close(&mut self, net: &mut Net, out: &mut Outbox, at: usize, reason: Reason) {
        let player = &mut self.players[at];
        debug_assert!(player.is_open(), "a player is dropped once");
        if let Some(link) = net.links.to(&player.member.identity).map(|link| link.id) {
            player.parting.resigned = net.contact(link).is_some_and(|contact| contact.resigned);
            net.close(link, &Disconnect::Dropped(reason));
        }
        if reason.bans() {
            self.banned.push_front(player.member.identity.key);
            self.banned.truncate(BANS);
        }
        (player.closed, player.link) = (Some(reason), None);
        player.lost = player.lost.or(Some(net.awake())).filter(|_| reason.may_return());
        out.notify(Notice::Dropped(player.member.id, player.member.seats, reason));
    }

    pub fn screen(&self, identity: &Identity, request: &JoinRequest, match_id: u64) -> Screening {
        if self.banned.contains(&identity.key) {
            Screening::Banned
        } else if request.resume.is_some_and(|id| id != match_id) {
            Screening::Ignored
        } else {
            let replaces = self.by_key(identity).filter(|&at| request.is_player() && self.players[at].is_open());
            Screening::Passed { replaces }
        }
    }

    /// The seats that a player held before, if they are still free, and otherwise the lowest open ones. Those that are
    /// `promised` are not open.
    pub fn seats_for(&self, identity: &Identity, count: usize, frames: &Frames, promised: Seats) -> Option<Seats> {
        let own = self.by_key(identity).filter(|&at| self.is_missed(at)).map(|at| self.players[at].member.seats);
        let expiry = frames.log.confirmed() - frames.rules.frames_in(RESERVATION);
        let held = self.players.iter().enumerate().filter(|&(at, player)| {
            player.is_open() || (self.is_missed(at) && player.end.is_none_or(|end| end >= expiry))
        });
        let open = held.fold(frames.all_seats() - promised, |open, (_, player)| open - player.member.seats);
        own.filter(|seats| seats.len() == count).or(lowest_seats(open, count))
    }

    /// Works out whom the clock is stopped for: each lost player for `limit`, and with no limit no one. While someone
    /// is `returning`, it waits for as long as that one gets further, and a timeout more.
    pub fn mind_absence(&mut self, net: &Net, limit: Option<Duration>, returning: Option<Return>) {
        self.awaited = Awaited::default();
        for at in 0..self.players.len() {
            let Some(until) = self.players[at].lost.zip(limit).map(|(since, limit)| since + limit) else { continue };
            let last = returning.map_or(until, |it| it.progressed.clamp(until, until + it.longest) + net.timeout);
            if net.awake() < last && !self.is_superseded(at) {
                let seats = self.awaited.seats | self.players[at].member.seats;
                self.awaited = Awaited { seats, until: self.awaited.until.max(until) };
            } else {
                self.players[at].lost = None;
            }
        }
    }

    /// Lets a round run once all its players have loaded. Until then it returns those who have had their `limit`.
    ///
    /// A game that loads may not update at all, so its silence counts for nothing.
    pub fn mind_loading(&mut self, loading: &mut Loading, now: Time, limit: Duration) -> Vec<usize> {
        let slow: Vec<_> = (0..self.players.len()).filter(|&at| self.players[at].is_loading(loading)).collect();
        slow.iter().for_each(|&at| self.players[at].liveness.hear(now));
        let seats = slow.iter().fold(Seats::NONE, |seats, &at| seats | self.players[at].member.seats);
        if loading.wait_for(seats, now, limit) { slow } else { Vec::new() }
    }

    /// Why a round cannot begin, if all but one of its players have gone for good, and that one may not play alone.
    pub fn walkover(&self, rules: &Rules) -> Option<Reason> {
        let alone = self.open().any(|player| rules.may_start_with(player.member.seats));
        self.desertion(2).filter(|reason| !reason.may_return() && !alone)
    }

    /// Why the last player to leave did so, if that left fewer than `fewest` and no one is waited for.
    pub fn desertion(&self, fewest: usize) -> Option<Reason> {
        let last = self.players.iter().filter(|player| !player.is_open()).max_by_key(|player| player.end)?;
        let reason = last.closed.filter(|_| self.awaited.seats.is_empty() && self.open().count() < fewest)?;
        Some(if reason.may_return() { Reason::TimedOut } else { reason })
    }
}
