//! The referee: it seats the clients, closes each frame on time, and sends the feed.

use std::time::Duration;

use super::steering;
use super::terms::{Judge, LEAD, PACKET_RATE, REFEREE};
use super::uplink::Uplink;
use crate::input::Kind;
use crate::link::{self, Identity, Lane, LinkId, Payload, Wire};
use crate::net::{Net, Topic};
use crate::protocol::message::{Disconnect, JoinRequest, Lineup, Listing, Member, Message, Start, Transfer};
use crate::protocol::packet::{self, Section, Source};
use crate::protocol::record::{Record, Ruling};
use crate::session::feed::{Cursor, FeedServer};
use crate::session::frames::Frames;
use crate::session::info::PeerInfo;
use crate::session::loading::Loading;
use crate::session::local::Local;
use crate::session::outbox::{Notice, Outbox};
use crate::session::role::{Change, POLL, Role, Stage};
use crate::session::roster::{Player, Return, Roster, Screening};
use crate::session::sender::Sender;
use crate::{Absence, End, Frame, Offence, PeerId, Reason, Refusal, Seats, Time, codec, limits};

/// Bytes in a client's question about a desync: a checksum for each frame between two checks.
const QUESTION: usize = 24 * limits::CHECK_EVERY as usize;
/// Frame 0 waits for this many frames from every founder, so that the slowest starts with some to spare.
const HEAD_START: Frame = Frame(3);

#[derive(Clone, Copy, PartialEq)]
enum Clock {
    /// The games have loaded, and the first frame waits for the clients to set off, until then at most.
    Gathering(Time),
    /// No one is present, someone is waited for, or the games are loading.
    Stopped,
    Running,
}

pub(in crate::session) struct Referee {
    frames: Frames,
    /// No two of its players share a seat.
    roster: Roster,
    /// One for each player, at its index in the roster.
    uplinks: Vec<Uplink>,
    feed: FeedServer,
    clock: Clock,
    /// Kept for a founder whose link is replaced before it arrives.
    start: Box<Start>,
    neutral: Vec<u8>,
    /// Rises with each change that the clients must hear of.
    version: u64,
    /// The seats whose floods the next frame will report.
    floods: Seats,
    /// Those whose players have given up since the last frame.
    resigned: Seats,
    /// The frames that were closed when packets last went out, and when they go again at the latest.
    sent: (Frame, Time),
    parsed: Vec<Record>,
}

/// How long a lost client goes on trying to get back in, at the least.
fn patience(net: &Net) -> Duration {
    net.timeout * 2
}

impl Referee {
    pub fn found(local: &Local, net: &mut Net, mut start: Box<Start>) -> Referee {
        // Clients have no use for each other's addresses.
        start.founders.iter_mut().for_each(|member| member.address = None);
        let (clients, now) = (&start.founders[1..], net.awake());
        let mut frames = Frames::new(start.rules.clone(), local.neutral.len(), Frame(0), start.seated());
        frames.loading = Loading::of_player(Frame(0));
        frames.rulings.reserve(LEAD as usize);
        let mut uplinks: Vec<_> =
            clients.iter().map(|it| Uplink::new(it, &local.neutral, Cursor::new(Frame(0)), now)).collect();
        uplinks.iter_mut().for_each(|uplink| uplink.present = true);
        let players = clients.iter().map(|member| Player::new(member.clone(), now)).collect();
        let mut referee = Referee {
            frames,
            roster: Roster::new(players, PeerId(start.founders.len() as u32)),
            uplinks,
            feed: FeedServer::default(),
            clock: Clock::Stopped,
            start,
            neutral: local.neutral.clone(),
            version: 0,
            floods: Seats::NONE,
            resigned: Seats::NONE,
            sent: (Frame(0), Time::ZERO),
            parsed: Vec::new(),
        };
        referee.roster.banned = referee.start.banned.iter().copied().collect();
        referee.handle_opened(net);
        referee
    }

    /// The clients that are not out.
    fn open(&self) -> impl Iterator<Item = &Uplink> {
        self.uplinks.iter().zip(&self.roster.players).filter(|(_, player)| player.is_open()).map(|(uplink, _)| uplink)
    }

    fn present(&self) -> Seats {
        self.uplinks.iter().filter(|uplink| uplink.present).fold(Seats::NONE, |all, one| all | one.seats)
    }

    /// Puts a client out from the first open frame on.
    fn close(&mut self, net: &mut Net, out: &mut Outbox, at: usize, reason: Reason) {
        self.roster.close(net, out, at, reason);
        self.roster.players[at].end = Some(self.frames.log.confirmed());
        if self.roster.players[at].parting.resigned {
            self.resigned = self.resigned | self.uplinks[at].seats;
        }
        self.uplinks[at].present = false;
        self.uplinks[at].commands.clear();
        self.version += 1;
    }

    /// Whether every client has heard that the round may run, and has written its first frames.
    fn has_gathered(&self, net: &Net) -> bool {
        let heard = |player: &Player| Some(net.links.get(player.link?)?.is_idle(Lane::Control));
        self.open().all(|uplink| uplink.stream.end() >= HEAD_START)
            && (self.frames.loading.origin == Frame(0) || self.roster.open().all(|it| heard(it) == Some(true)))
    }

    /// Closes every frame that is due.
    pub fn close_frames(&mut self, net: &mut Net, out: &mut Outbox, judge: &dyn Judge) {
        while self.frames.pacer.is_due() {
            let (frame, present) = (self.frames.log.confirmed(), self.present());
            let before = self.frames.log.present(frame);
            self.clock = match self.clock {
                _ if self.frames.loading.is_on() => Clock::Stopped,
                Clock::Gathering(until) if net.awake() < until && !self.has_gathered(net) => self.clock,
                // A frame on which someone comes or goes is closed even so, or no one would see it.
                _ if before == present && (present.is_empty() || !self.roster.awaited.seats.is_empty()) => {
                    Clock::Stopped
                }
                _ => Clock::Running,
            };
            if self.clock != Clock::Running {
                return self.frames.pacer.hold(self.frames.pacer.period());
            }
            let (log, resigned) = (&mut self.frames.log, std::mem::take(&mut self.resigned));
            log.set_present(frame, present);
            log.mark(frame, before - present - resigned, Kind::Left);
            log.mark(frame, (before - present) & resigned, Kind::Resigned);
            if self.frames.rules.absence != Absence::Continue {
                log.mark(frame, self.roster.awaited.seats - present, Kind::Awaited);
            }
            self.close_frame(net, out, judge);
            self.frames.pacer.tick();
        }
    }

    fn close_frame(&mut self, net: &mut Net, out: &mut Outbox, judge: &dyn Judge) {
        let frame = self.frames.log.confirmed();
        debug_assert_eq!(frame, self.frames.pacer.frame, "a referee predicts nothing");
        let mut ruling = Ruling { floods: std::mem::take(&mut self.floods), ..Ruling::default() };
        for uplink in self.uplinks.iter_mut().filter(|uplink| uplink.present) {
            uplink.play(&mut self.frames, &self.neutral, judge, &mut ruling);
        }
        let feed = self.feed.writer(&self.frames.log);
        self.frames.log.confirm(frame + 1);
        feed.ruling = ruling;
        feed.extend(&self.frames.log);
        if ruling.is_empty() {
            return;
        }
        self.frames.rulings.push_back((frame, ruling));
        for at in 0..self.uplinks.len() {
            let Uplink { seats, strikes, .. } = &mut self.uplinks[at];
            if !((ruling.inputs | ruling.commands) & *seats).is_empty()
                && strikes.add(net.awake())
                && strikes.are_full()
            {
                self.close(net, out, at, Reason::Offence(Offence::Rejected));
            }
        }
    }

    /// Holds a round back until all the clients' games have loaded.
    fn mind_loading(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        if let Some(reason) = self.roster.walkover(&self.frames.rules) {
            return self.give_up(net, out, reason);
        }
        let before = self.frames.loading.seats;
        for at in self.roster.mind_loading(&mut self.frames.loading, net.awake(), local.stall_timeout) {
            self.close(net, out, at, Reason::Loading);
        }
        let loading = &self.frames.loading;
        self.clock = if loading.is_on() { Clock::Stopped } else { Clock::Gathering(net.awake() + net.timeout) };
        self.version += u64::from(loading.seats != before || !loading.is_on());
    }

    /// Ends the match for want of a player who left for `reason`.
    fn give_up(&self, net: &mut Net, out: &mut Outbox, reason: Reason) {
        self.roster.open().filter_map(|it| it.link).for_each(|link| net.close(link, &Disconnect::Leaving(reason)));
        out.finish(End::without(reason));
    }

    fn drop_the_lost(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        let now = net.awake();
        for at in 0..self.uplinks.len() {
            let (Player { member, link, liveness, closed, .. }, uplink) =
                (&mut self.roster.players[at], &mut self.uplinks[at]);
            if closed.is_some() {
                continue;
            }
            link.and_then(|link| net.links.get(link)).into_iter().for_each(|link| liveness.hear(link.probe.answered));
            self.version += u64::from(liveness.report(now, false, (member.id, member.seats), out));
            let done = uplink.fed.next.min(uplink.stream.end());
            // Out of reach it is timed by the other rule, and with the clock stopped there is nothing to do.
            if done > uplink.progress.0 || liveness.interrupted || (self.clock != Clock::Running && uplink.present) {
                uplink.progress = (done, now);
            }
            if net.has_timed_out(liveness.reached) {
                self.close(net, out, at, Reason::TimedOut);
            } else if now.since(uplink.progress.1) > local.stall_timeout
                || self.frames.log.confirmed().since(done) > limits::BACKLOG
            {
                self.close(net, out, at, Reason::Stalled);
            }
        }
    }

    /// Works out whom the clock is stopped for, and ends a match that cannot go on.
    fn mind_absence(&mut self, net: &mut Net, out: &mut Outbox) {
        let (present, finished, before) = (self.present(), self.frames.finished, self.roster.awaited);
        let (limit, fewest) = match self.frames.rules.absence {
            Absence::Wait(limit) => (Some(limit), 2),
            Absence::Continue => (present.is_empty().then(|| patience(net)), 1),
        };
        let returning =
            self.feed.returning(&self.frames).or(self.open().any(|uplink| !uplink.present).then(Return::default));
        self.roster.mind_absence(net, limit.filter(|_| !finished), returning);
        self.version += u64::from(self.roster.awaited != before);
        self.tell_clients(net);
        let shown = self.frames.log.present(self.frames.applied) == present;
        if let Some(reason) = self.roster.desertion(fewest).filter(|_| shown && !finished) {
            self.give_up(net, out, reason);
        }
    }

    /// Brings each client up to date on the others.
    fn tell_clients(&mut self, net: &mut Net) {
        let after = if self.frames.finished { self.frames.applied } else { Frame(0) };
        for (Player { member, link, .. }, uplink) in self.roster.players.iter().zip(&mut self.uplinks) {
            let Some(link) = link.filter(|_| uplink.told.replace(self.version) != Some(self.version)) else { continue };
            if member.id.0 < self.start.founders.len() as u32 && !uplink.has_written() {
                net.tell(link, Topic::Match, &self.start, || Message::Start(self.start.clone()));
            }
            let list = |it: &Player| Listing {
                id: it.member.id,
                seats: it.member.seats,
                interrupted: it.liveness.interrupted,
                closed: it.closed,
            };
            let players = self.roster.players.iter().map(list).collect();
            net.post(link, &Message::Roster(Lineup { own: member.id, start: member.start, after, players }));
            net.post(link, &self.roster.awaited.message(net.awake()));
            net.post(link, &Message::Loading(self.frames.loading.cleared, self.frames.loading.seats));
        }
    }

    /// Lets in spectators, and late and returning players.
    fn admit(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        let placed = |link| self.roster.at_link(link).is_some() || self.feed.subscriber(link).is_some();
        let asking = net.contacts.iter().filter(|it| !placed(it.link) && (it.request.is_some() || it.claim.is_some()));
        for (link, identity, request) in asking.map(|it| (it.link, it.identity, it.request.clone())).collect::<Vec<_>>()
        {
            match request {
                Some(request) => self.consider(local, net, out, (link, identity), &request),
                None => net.close(link, &Disconnect::Dropped(self.fate_of(&identity))),
            }
        }
        while let Some((link, fed)) = self.feed.take_ready(self.frames.log.confirmed()) {
            self.seat(net, out, link, fed);
        }
    }

    /// What to tell one who believes that it is still a client.
    fn fate_of(&self, identity: &Identity) -> Reason {
        match self.roster.by_key(identity).map(|at| &self.roster.players[at]) {
            Some(player) if player.member.identity == *identity => player.closed.unwrap_or(Reason::TimedOut),
            _ if self.roster.banned.contains(&identity.key) => Reason::Kicked,
            Some(player) if player.is_open() => Reason::Replaced,
            _ => Reason::TimedOut,
        }
    }

    fn consider(
        &mut self,
        local: &Local,
        net: &mut Net,
        out: &mut Outbox,
        (link, identity): (LinkId, Identity),
        request: &JoinRequest,
    ) {
        match self.roster.screen(&identity, request, self.frames.rules.id) {
            Screening::Banned => return out.refuse(net, link, Refusal::Banned),
            Screening::Ignored => return,
            Screening::Passed { replaces } => {
                replaces.into_iter().for_each(|at| self.close(net, out, at, Reason::Replaced))
            }
        }
        match self.roster.seats_for(&identity, request.loadouts.len(), &self.frames, Seats::NONE) {
            Some(_) => self.feed.admit(local, net, out, &self.frames, link),
            None => out.refuse(net, link, Refusal::Full),
        }
    }

    /// Makes a client of a follower.
    fn seat(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, fed: Cursor) {
        // A later incarnation of its key has voided its request, or it has changed its mind.
        let Some((identity, count)) = net.applicant(link) else {
            return net.close(link, &Disconnect::Dropped(Reason::Replaced));
        };
        let former = self.roster.by_key(&identity);
        let free = former.is_none_or(|at| !self.roster.players[at].is_open()) && self.roster.next_id.0 < u32::MAX;
        let Some(seats) = self.roster.seats_for(&identity, count, &self.frames, Seats::NONE).filter(|_| free) else {
            return out.refuse(net, link, Refusal::Full);
        };
        let member =
            Member { id: self.roster.next_id, identity, address: None, seats, start: self.frames.log.confirmed() };
        let mut uplink = Uplink::new(&member, &self.neutral, fed, net.awake());
        let mut player = Player::new(member, net.awake());
        // Coming back neither clears a record nor starts a wait afresh.
        if let Some(at) = former {
            (uplink.strikes, player.lost) =
                (std::mem::take(&mut self.uplinks[at].strikes), self.roster.players[at].lost.take());
        }
        self.roster.players.retain(|former| (former.member.seats & seats).is_empty());
        self.uplinks.retain(|former| (former.seats & seats).is_empty());
        self.roster.add(player);
        self.uplinks.push(uplink);
        debug_assert!(
            self.uplinks.iter().map(|it| it.seats).eq(self.roster.players.iter().map(|it| it.member.seats)),
            "each player has its uplink"
        );
        self.handle_opened(net);
        self.version += 1;
    }

    /// Sends each client what it lacks of the feed.
    fn send_to_clients(&mut self, net: &mut Net, wire: &mut dyn Wire) {
        let (closed, feed) = (self.frames.log.confirmed(), &self.feed.writer(&self.frames.log).stream);
        for (player, uplink) in self.roster.players.iter().zip(&mut self.uplinks) {
            // All that a client lacks goes out on every frame, which is wasted on one that has stopped answering.
            let behind = closed.since(uplink.fed.next) > u64::from(self.frames.rules.setup.tick_rate);
            let heeded = |&link: &_| !behind || net.links.get(link).is_some_and(|link| net.is_up(link));
            let Some(mut sender) = player.link.filter(heeded).and_then(|link| Sender::new(net, wire, link)) else {
                continue;
            };
            // Until then it may still be a plain follower, which reads nothing but the feed.
            if uplink.has_written() {
                uplink.echo.take().into_iter().for_each(|echo| sender.pace(echo));
                sender.want(Source::Direct, uplink.stream.end());
            }
            uplink.fed.send(sender, feed, closed);
        }
    }
}

impl Role for Referee {
    fn stage(&self, now: Time) -> Stage {
        Stage::running(self.roster.awaited, now)
    }

    fn peers(&self, net: &Net) -> Vec<PeerInfo> {
        let clients = self.roster.open().zip(self.open()).map(|(player, uplink)| PeerInfo {
            advantage: (self.sent.0.0 as f64 - uplink.stream.end().0 as f64) as f32,
            ..PeerInfo::member(net, &player.member)
        });
        [PeerInfo::linked(net, REFEREE, &net.me())].into_iter().chain(clients).collect()
    }

    fn frames(&self) -> Option<&Frames> {
        Some(&self.frames)
    }

    fn frames_mut(&mut self) -> Option<&mut Frames> {
        Some(&mut self.frames)
    }

    fn feed(&self) -> Option<&FeedServer> {
        Some(&self.feed)
    }

    fn feed_mut(&mut self) -> Option<(&mut FeedServer, &Frames)> {
        Some((&mut self.feed, &self.frames))
    }

    fn host(&self) -> Option<PeerId> {
        Some(REFEREE)
    }

    fn id(&self) -> Option<PeerId> {
        Some(REFEREE)
    }

    /// A referee is needed for as long as a player stays, since that player may ask for a rematch. One that was lost
    /// may yet come back for the last frames.
    fn has_shared(&self, net: &Net, frame: Frame, _: bool) -> bool {
        let sought = |since: Time| net.awake() < since + patience(net);
        let done = |(player, uplink): (&Player, &Uplink)| {
            !player.is_open() && (uplink.fed.next >= frame || !player.lost.is_some_and(sought))
        };
        self.roster.players.iter().zip(&self.uplinks).all(done) && !self.feed.has_players()
    }

    fn link_to(&self, peer: PeerId) -> Option<LinkId> {
        self.roster.players[self.roster.find(peer)?].link
    }

    fn backlog(&self) -> u64 {
        self.uplinks.iter().map(|uplink| uplink.commands.len() as u64).fold(0, u64::max)
    }

    /// A referee steers its clients by when it reads their packets.
    fn until_due(&self) -> Duration {
        self.frames.pacer.until_due().min(POLL * 4)
    }

    fn handle_opened(&mut self, net: &mut Net) {
        for (player, uplink) in self.roster.players.iter_mut().zip(&mut self.uplinks) {
            if player.bind(net, QUESTION) {
                player
                    .link
                    .and_then(|link| net.links.get_mut(link))
                    .into_iter()
                    .for_each(|link| link.limit_packets(PACKET_RATE));
                uplink.told = None;
            }
        }
    }

    /// A client skips what it is told before it has seats, so it is told again.
    fn handle_message(&mut self, _: &mut Net, _: &mut Outbox, link: LinkId, message: Message) -> Result<(), Offence> {
        if let (Message::Loaded(rounds), Some(at)) = (message, self.roster.at_link(link))
            && rounds > self.roster.players[at].loaded
            && rounds <= self.frames.log.confirmed() + 1
        {
            (self.roster.players[at].loaded, self.uplinks[at].told) = (rounds, None);
        }
        Ok(())
    }

    /// An answer to a question about a desync costs a state, so only a few get through.
    fn handle_transfer(
        &mut self,
        net: &mut Net,
        out: &mut Outbox,
        link: LinkId,
        (transfer, packed): (Transfer, &[u8]),
    ) -> Result<(), Offence> {
        if let (Transfer::Evidence, Some(at)) = (transfer, self.roster.at_link(link))
            && self.uplinks[at].questions.spend(net.links.now.time)
        {
            out.notify(Notice::Evidence(self.roster.players[at].member.id, codec::unpack(packed, QUESTION)?));
        }
        Ok(())
    }

    fn handle_packet(&mut self, net: &mut Net, payload: Payload<'_>) -> Result<(), Offence> {
        let Payload { link, mut kinds, mut reader } = payload;
        let (sender, mut overspent) = (self.roster.at_link(link), false);
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            match (section, sender.map(|at| (&mut self.roster.players[at], &mut self.uplinks[at]))) {
                (Section::Want(Source::Feed, low), None) => self.feed.handle_want(link, low),
                (_, None) => break,
                (Section::Want(Source::Direct | Source::Feed, low), Some((_, uplink))) => {
                    uplink.fed.acknowledge(low, self.frames.log.confirmed());
                }
                (Section::Pace(pace), Some((_, uplink))) => {
                    let timed = net.links.get(link).filter(|_| self.clock == Clock::Running && !net.links.now.paused);
                    uplink.echo = timed.map(|link| steering::answer(pace, &self.frames.pacer, link.probe.loss));
                }
                (Section::Frames(Source::Direct, form), Some((player, uplink))) => {
                    let first = !uplink.has_written();
                    overspent |= uplink.read(&self.frames, form, &mut reader, &mut self.parsed)?;
                    if first && uplink.has_written() {
                        // A founder skips any roster that comes before it has built the first state.
                        (uplink.present, uplink.told, player.lost) = (true, None, None);
                    }
                }
                (_, Some(_)) => return Err(Offence::UnaskedStream),
            }
        }
        if overspent { Err(Offence::Flood) } else { Ok(()) }
    }

    fn handle_disconnect(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, why: Disconnect) {
        let Some(at) = self.roster.at_link(link) else { return };
        let reason = if let Disconnect::Leaving(reason) = why { reason } else { Reason::Goodbye };
        if let Disconnect::Refused(refusal) = why {
            out.notify(Notice::Refused(refusal));
        }
        self.close(net, out, at, reason);
    }

    /// A flood only counts against a client, unless it is beyond what any link takes.
    fn handle_offence(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, offence: Offence) -> bool {
        let Some(at) = self.roster.at_link(link) else { return false };
        let Uplink { seats, strikes, excess, .. } = &mut self.uplinks[at];
        // What piled up during the referee's own pause is no one's fault.
        if offence == Offence::Flood && !net.links.now.paused {
            if strikes.add(net.awake()) {
                (self.floods, *excess) = (self.floods | *seats, 0);
            }
            *excess += 1;
        }
        if offence != Offence::Flood || strikes.are_full() || *excess >= link::PACKET_RATE {
            tracing::warn!(%offence, "a client broke the protocol");
            self.close(net, out, at, Reason::Offence(offence));
        }
        true
    }

    /// The upkeep cannot wait while a client has yet to hear of a change, or to load.
    fn digest(&mut self, _: &mut Net, _: &mut Outbox) -> bool {
        let mut clients = self.roster.players.iter().zip(&self.uplinks);
        self.frames.loading.is_on()
            || clients.any(|(player, uplink)| player.link.is_some() && uplink.told != Some(self.version))
    }

    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        if self.frames.loading.is_on() {
            self.mind_loading(local, net, out);
        }
        self.drop_the_lost(local, net, out);
        self.admit(local, net, out);
        self.mind_absence(net, out);
        net.prune(|_, contact| self.roster.at_link(contact.link).is_some());
        self.feed.kept = Some(self.open().map(|uplink| uplink.fed.next).fold(self.frames.log.confirmed(), Frame::min));
        self.feed.upkeep(net, &self.frames);
        self.feed.tell_waiting(net, self.roster.awaited);
        None
    }

    /// Clients are sent packets when there is a new frame, or there has been none for a while.
    fn send(&mut self, net: &mut Net, wire: &mut dyn Wire) {
        let (now, closed) = (net.links.now.time, self.frames.log.confirmed());
        if closed != self.sent.0 || now >= self.sent.1 {
            self.sent = (closed, now + self.frames.pacer.period() * 3 / 2);
            self.send_to_clients(net, wire);
        }
        self.feed.send(net, wire, &self.frames, self.frames.applied);
    }

    fn vote(&mut self, frame: Frame, vote: u32) {
        self.feed.agreed(frame, vote);
    }

    fn kick(&mut self, net: &mut Net, out: &mut Outbox, peer: PeerId) -> bool {
        self.roster.find_open(peer).inspect(|&at| self.close(net, out, at, Reason::Kicked)).is_some()
    }
}
