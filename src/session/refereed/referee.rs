//! The referee's roster: who is within reach, who is out, and whom the clock is stopped for.

use std::collections::VecDeque;
use std::time::Duration;

use super::player::Player;
use super::{LEAD, PACKET_RATE, REFEREE};
use crate::link::{self, LinkId, PublicKey};
use crate::session::mesh::{BANS, Context, INTERRUPTION};
use crate::session::message::{Farewell, Listing, Message, Roster, Start};
use crate::session::record::Record;
use crate::session::shared::{Notice, Play, Shared};
use crate::session::{Absence, End, Offence, PeerInfo, Reason};
use crate::{Frame, PeerId, Seats, Time, codec, limits};

/// Bytes in a client's question about a desync: a checksum for each frame between two checks.
const QUESTION: usize = 24 * limits::CHECK_EVERY as usize;

pub(in crate::session) struct Referee {
    /// In order of id. One that is out stays until another takes any of its seats, so no two share a seat.
    pub(super) players: Vec<Player>,
    pub(super) next_id: PeerId,
    pub(super) banned: VecDeque<PublicKey>,
    /// Kept for a founder whose link is replaced before it arrives.
    pub(super) start: Box<Start>,
    /// Until when frame 0 waits for the founders' first inputs.
    pub(super) gathering: Option<Time>,
    pub(super) stopped: bool,
    /// The seats that the clock is stopped for, and until when at most.
    pub awaited: (Seats, Time),
    /// Rises with each change that the clients must hear of.
    pub(super) version: u64,
    /// The seats whose floods the next frame will report.
    pub(super) floods: Seats,
    /// The frames that were closed when packets last went out, and when they go again at the latest.
    pub(super) sent: (Frame, Time),
    pub(super) parsed: Vec<Record>,
}

impl Referee {
    pub fn found(shared: &mut Shared, mut start: Box<Start>) -> (Referee, Play) {
        // Clients have no use for each other's addresses.
        start.founders.iter_mut().for_each(|member| member.place = None);
        let mut players: Vec<_> =
            start.founders[1..].iter().map(|member| Player::new(shared, member.clone(), Frame(0))).collect();
        players.iter_mut().for_each(|player| player.present = true);
        let seated = players.iter().fold(Seats::NONE, |seats, player| seats | player.member.seats);
        let mut play = Play::new(start.charter.clone(), shared.local.neutral.len(), Frame(0), seated);
        play.rulings.reserve(LEAD as usize);
        let mut referee = Referee {
            players,
            next_id: PeerId(start.founders.len() as u32),
            banned: VecDeque::new(),
            start,
            gathering: Some(shared.awake() + shared.local.timeout),
            stopped: true,
            awaited: (Seats::NONE, Time::ZERO),
            version: 0,
            floods: Seats::NONE,
            sent: (Frame(0), Time::ZERO),
            parsed: Vec::new(),
        };
        referee.bind_links(shared);
        (referee, play)
    }

    pub fn at_link(&self, link: LinkId) -> Option<usize> {
        self.players.iter().position(|player| player.link == Some(link))
    }

    pub(super) fn open(&self) -> impl Iterator<Item = &Player> {
        self.players.iter().filter(|player| player.is_open())
    }

    pub(super) fn present(&self) -> Seats {
        self.players.iter().filter(|player| player.present).fold(Seats::NONE, |all, one| all | one.member.seats)
    }

    /// The place of a client that is in the match.
    pub fn find(&self, id: PeerId) -> Option<usize> {
        self.players.iter().position(|player| player.member.id == id && player.is_open())
    }

    pub fn link_to(&self, id: PeerId) -> Option<LinkId> {
        self.players[self.find(id)?].link
    }

    /// Pairs clients with links by their identities.
    pub fn bind_links(&mut self, shared: &mut Shared) {
        for player in self.players.iter_mut().filter(|player| player.is_open()) {
            let link = shared.links.to(&player.member.identity).map(|link| link.id);
            if std::mem::replace(&mut player.link, link) != link
                && let Some(link) = link.and_then(|link| shared.links.get_mut(link))
            {
                link.limit_packets(PACKET_RATE);
                link.accept_bulk(QUESTION);
                (link.urgent, player.told) = (true, None);
            }
        }
    }

    /// Puts a client out from the first open frame on.
    pub fn close(&mut self, cx: &mut Context<'_>, at: usize, reason: Reason) {
        let player = &mut self.players[at];
        if let Some(link) = player.link.take() {
            cx.shared.close(link, &Farewell::Dropped(reason));
        }
        if reason.bans() {
            self.banned.push_front(player.member.identity.key);
            self.banned.truncate(BANS);
        }
        (player.closed, player.present) = (Some((reason, cx.play.log.confirmed())), false);
        player.lost = player.lost.or(Some(cx.shared.awake())).filter(|_| reason.may_return());
        player.commands.clear();
        cx.shared.notices.push_back(Notice::Dropped(player.member.id, player.member.seats, reason));
        self.version += 1;
        cx.shared.stirred = true;
    }

    /// Removes a client for an offence. A flood only counts against it, unless it is beyond what any link takes.
    pub fn punish(&mut self, cx: &mut Context<'_>, at: usize, offence: Offence) {
        let player = &mut self.players[at];
        if offence == Offence::Flood {
            // What piled up during the referee's own pause is no one's fault.
            if !cx.shared.links.now.paused && player.strike(cx.shared.awake()) {
                self.floods = self.floods | player.member.seats;
            }
            player.excess += u32::from(!cx.shared.links.now.paused);
            if !player.has_struck_out() && player.excess < link::PACKET_RATE {
                return;
            }
        }
        tracing::warn!(%offence, "a client broke the protocol");
        self.close(cx, at, Reason::Offence(offence));
    }

    pub fn on_farewell(&mut self, cx: &mut Context<'_>, link: LinkId, farewell: Farewell) {
        let Some(at) = self.at_link(link) else { return };
        let reason = match farewell {
            Farewell::Leaving(reason) => reason,
            Farewell::Dropped(_) => Reason::Goodbye,
            Farewell::Refused(refusal) => {
                cx.shared.notices.push_back(Notice::Refused(refusal));
                Reason::Goodbye
            }
        };
        self.close(cx, at, reason);
    }

    /// Passes on a client's question about a desync. An answer costs a state, so only a few get through.
    pub fn on_inquiry(&mut self, shared: &mut Shared, link: LinkId, packed: &[u8]) -> Result<(), Offence> {
        if let Some(player) = self.at_link(link).map(|at| &mut self.players[at])
            && player.inquiries.spend(shared.links.now.time)
        {
            shared.notices.push_back(Notice::Inquiry(player.member.id, codec::unpack(packed, QUESTION)?));
        }
        Ok(())
    }

    /// Everything that need not happen on every tick.
    pub fn upkeep(&mut self, cx: &mut Context<'_>) {
        self.drop_the_lost(cx);
        self.mind_absence(cx);
        self.admit(cx);
        cx.shared.prune(|contact| self.at_link(contact.link).is_some());
        let lacked = self.open().map(|player| player.next).fold(cx.play.log.confirmed(), Frame::min);
        cx.audience.kept = Some(lacked);
        cx.audience.upkeep(cx.shared, cx.play);
        cx.audience.tell_waiting(cx.shared, self.awaited);
    }

    fn drop_the_lost(&mut self, cx: &mut Context<'_>) {
        let now = cx.shared.awake();
        for at in 0..self.players.len() {
            let player = &mut self.players[at];
            if !player.is_open() {
                continue;
            }
            if let Some(link) = player.link.and_then(|link| cx.shared.links.get(link)) {
                player.reached = player.reached.max(link.probe.answered);
            }
            let silence = now.since(player.reached);
            if std::mem::replace(&mut player.interrupted, silence > INTERRUPTION) != player.interrupted {
                let notice = if player.interrupted { Notice::Interrupted } else { Notice::Resumed };
                cx.shared.notices.push_back(notice(player.member.id, player.member.seats));
                self.version += 1;
            }
            let done = player.next.min(player.stream.end());
            // Out of reach it is timed by the other rule, and with the clock stopped there is nothing to do.
            if done > player.progress.0 || player.interrupted || (self.stopped && player.present) {
                player.progress = (done, now);
            }
            if silence > cx.shared.local.timeout {
                self.close(cx, at, Reason::TimedOut);
            } else if now.since(player.progress.1) > cx.shared.local.stall_timeout
                || cx.play.log.confirmed().since(done) > limits::BACKLOG
            {
                self.close(cx, at, Reason::Stalled);
            }
        }
    }

    /// How long a lost client goes on trying to get back in, at the least.
    fn patience(shared: &Shared) -> Duration {
        shared.local.timeout * 2
    }

    /// Works out whom the clock is stopped for, and ends a match that cannot go on.
    fn mind_absence(&mut self, cx: &mut Context<'_>) {
        let (now, present) = (cx.shared.awake(), self.present());
        let (limit, fewest) = match cx.play.charter.absence {
            Absence::Wait(limit) => (Some(limit), 2),
            Absence::Continue => (present.is_empty().then(|| Self::patience(cx.shared)), 1),
        };
        // One who is on the way back is worth a little more than the limit.
        let returning = cx.audience.has_players() || self.open().any(|player| !player.present);
        let grace = if returning { cx.shared.local.timeout } else { Duration::ZERO };
        let mut awaited = (Seats::NONE, Time::ZERO);
        for player in self.players.iter_mut().filter(|_| !cx.play.finished) {
            let Some(until) = player.lost.zip(limit).map(|(since, limit)| since + limit) else { continue };
            if now < until + grace {
                awaited = (awaited.0 | player.member.seats, awaited.1.max(until));
            } else {
                player.lost = None;
            }
        }
        self.version += u64::from(std::mem::replace(&mut self.awaited, awaited) != awaited);
        self.tell(cx.shared, if cx.play.finished { cx.play.applied } else { Frame(0) });

        let last = self.players.iter().filter_map(|player| player.closed).max_by_key(|closed| closed.1);
        let shown = cx.play.log.present(cx.play.applied) == present;
        if let Some((reason, _)) = last
            && (shown && awaited.0.is_empty() && !cx.play.finished && self.open().count() < fewest)
        {
            let reason = if reason.may_return() { Reason::TimedOut } else { reason };
            self.open().filter_map(|it| it.link).for_each(|link| cx.shared.close(link, &Farewell::Leaving(reason)));
            cx.shared.finish(End::without(reason));
        }
    }

    /// Brings each client up to date on the others.
    fn tell(&mut self, shared: &mut Shared, after: Frame) {
        for at in 0..self.players.len() {
            let player = &self.players[at];
            let Some(link) = player.link.filter(|_| player.told != Some(self.version)) else { continue };
            if player.member.id.0 < self.start.founders.len() as u32 && !player.has_written() {
                shared.tell(link, &Message::Start(self.start.clone()));
            }
            let list = |it: &Player| Listing {
                id: it.member.id,
                seats: it.member.seats,
                interrupted: it.interrupted,
                closed: it.closed.map(|closed| closed.0),
            };
            let players = self.players.iter().map(list).collect();
            shared.post(
                link,
                &Message::Roster(Roster { own: player.member.id, start: player.member.start, after, players }),
            );
            shared.post(link, &Message::Waiting(self.awaited.0, self.awaited.1.since(shared.awake())));
            self.players[at].told = Some(self.version);
        }
    }

    /// Whether all players have gone, and none may yet come back for the frames before `frame`.
    pub fn is_deserted(&self, shared: &Shared, frame: Frame) -> bool {
        let sought = |since: Time| shared.awake() < since + Self::patience(shared);
        self.players
            .iter()
            .all(|player| !player.is_open() && (player.next >= frame || !player.lost.is_some_and(sought)))
    }

    /// The longest queue of commands.
    pub fn backlog(&self) -> u64 {
        self.players.iter().map(|player| player.commands.len() as u64).max().unwrap_or(0)
    }

    pub fn peers(&self, shared: &Shared) -> Vec<PeerInfo> {
        let own = PeerInfo { id: REFEREE, ready: true, ..PeerInfo::of(shared, &shared.me()) };
        let clients = self.open().map(|player| PeerInfo {
            id: player.member.id,
            seats: player.member.seats,
            ready: true,
            advantage: (self.sent.0.0 as f64 - player.stream.end().0 as f64) as f32,
            ..PeerInfo::of(shared, &player.member.identity)
        });
        [own].into_iter().chain(clients).collect()
    }
}
