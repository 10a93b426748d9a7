//! A player under a referee: it follows the feed, and predicts the frames between that and its own inputs.

use std::time::Duration;

use super::steering::{self, Answers, Delay};
use super::terms::{LEAD, REFEREE};
use super::writer::OwnStream;
use crate::desync::Votes;
use crate::input::{Command, Kind, command};
use crate::link::{Addr, Identity, LinkId, Payload, Wire};
use crate::net::{Net, Topic};
use crate::protocol::message::{Disconnect, Lineup, Listing, Message, Start, Transfer};
use crate::protocol::packet::{self, Section, Source};
use crate::session::feed::{self, CATCH_UP, FeedClient};
use crate::session::frames::{Frames, Sampler};
use crate::session::info::{PeerInfo, Stalls};
use crate::session::loading::Loading;
use crate::session::local::Local;
use crate::session::outbox::{Notice, Outbox};
use crate::session::role::{Change, POLL, Role, Stage, Writer};
use crate::session::roster::Liveness;
use crate::{Absence, End, Frame, Offence, PeerId, Reason, Refusal, Seats, Time, codec, limits};

/// With no new frame for this long, the referee's clock may have stopped, and its answers no longer hold.
const STALE: Duration = Duration::from_millis(300);

/// The referee, as its client sees it.
struct Remote {
    identity: Identity,
    address: Addr,
    liveness: Liveness,
    /// Whether it has said that it gave this peer up.
    dropped: bool,
    /// The confirmed frames, and when they last grew.
    fed: (Frame, Time),
    stalls: Stalls,
    stalled: bool,
}

pub(in crate::session) struct Client {
    id: PeerId,
    frames: Frames,
    feed: FeedClient,
    own: OwnStream,
    referee: Remote,
    /// The players that the game has been told of, and a newer list that is not yet due.
    players: Vec<Listing>,
    lineup: Option<Lineup>,
    /// The frame of the last check that was compared, and whether it differed.
    checked: (Frame, bool),
    /// The round after which it last voted for a rematch.
    voted: Option<Frame>,
    answers: Answers,
    delay: Delay,
}

impl Client {
    /// A client from frame 0, or `None` if the referee's list makes no sense.
    pub fn found(local: &Local, net: &Net, start: &Start) -> Option<Client> {
        let (referee, founders) = start.founders.split_first()?;
        let own = founders.iter().find(|member| member.identity == net.me())?.id;
        let players =
            founders.iter().map(|it| Listing { id: it.id, seats: it.seats, interrupted: false, closed: None });
        let lineup = Lineup { own, start: Frame(0), after: Frame(0), players: players.collect() };
        let frames = Frames::new(start.rules.clone(), local.neutral.len(), Frame(0), start.seated());
        let row = vec![0; feed::row_width(start.rules.setup.seats(), local.neutral.len())];
        let feed = FeedClient::new(
            net.links.to(&referee.identity)?.id,
            Frame(0),
            row,
            start.rules.frames_in(local.playback_delay),
        );
        let mut client = Client::new(local, net, frames, feed, lineup)?;
        client.own.neutral_until = Frame(local.delay.into());
        Some(client)
    }

    /// A client from where a follower stands, or `None` if the lineup makes no sense.
    pub fn new(local: &Local, net: &Net, mut frames: Frames, mut feed: FeedClient, lineup: Lineup) -> Option<Client> {
        let seats = lineup.players.iter().find(|it| it.id == lineup.own && it.closed.is_none())?.seats;
        let recent = frames.log.confirmed().since(lineup.start) <= 2 * limits::BACKLOG;
        if !lineup.is_valid(frames.all_seats()) || seats.len() != local.loadouts.len() || !recent {
            return None;
        }
        let (link, now) = (net.links.get(feed.server)?, net.awake());
        let lead = frames.pacer.frames_in(link.probe.round_trip).min(LEAD as f64) as u32 + 4;
        (feed.own, frames.loading) = (seats, Loading::of_player(lineup.start));
        frames.rulings.reserve(LEAD as usize);
        Some(Client {
            id: lineup.own,
            feed,
            own: OwnStream::new(seats, lineup.start, frames.log.input_size()),
            referee: Remote {
                identity: link.remote,
                address: link.address,
                liveness: Liveness::new(now),
                dropped: false,
                fed: (frames.log.confirmed(), now),
                stalls: Stalls::default(),
                stalled: false,
            },
            players: lineup.players,
            lineup: None,
            checked: (Frame(0), false),
            voted: None,
            answers: Answers::default(),
            delay: Delay::new(lead.saturating_sub(frames.rules.window)),
            frames,
        })
    }

    pub fn into_frames(self) -> Frames {
        self.frames
    }

    fn time_in_frames(&self, net: &Net) -> f64 {
        self.frames.pacer.frames_in(net.links.now.time.since(Time::ZERO))
    }

    /// Tells the game what has changed, once the last lineup is due.
    fn read_lineup(&mut self, out: &mut Outbox) {
        let Some(lineup) = self.lineup.take_if(|it| it.after <= self.frames.applied) else { return };
        for old in self.players.iter().filter(|old| old.closed.is_none() && old.id != self.id) {
            let new = lineup.players.iter().find(|new| new.id == old.id);
            out.notices.extend(match new.map(|new| (new.closed, new.interrupted)) {
                // The lineup that gave the reason was lost with a link.
                None => Some(Notice::Dropped(old.id, old.seats, Reason::TimedOut)),
                Some((Some(reason), _)) => Some(Notice::Dropped(old.id, old.seats, reason)),
                Some((None, true)) if !old.interrupted => Some(Notice::Interrupted(old.id, old.seats)),
                Some((None, false)) if old.interrupted => Some(Notice::Resumed(old.id, old.seats)),
                Some(_) => None,
            });
        }
        self.players = lineup.players;
    }

    /// Has the game stand still on the frames that it predicts, while the referee waits for a player. Either the
    /// referee's word or its last frame may be the first to tell, and the last.
    fn predict_the_wait(&mut self) {
        let Frames { log, rules, .. } = &mut self.frames;
        if rules.absence == Absence::Continue {
            return;
        }
        let (next, last) = (log.confirmed(), log.confirmed() - 1);
        let seats = self.feed.awaited.seats | command::awaited(log.commands(last), log.present(last));
        next.until(next + rules.window.into()).for_each(|frame| log.mark(frame, seats, Kind::Awaited));
    }

    /// Moves the game towards `due`, as far as the window allows.
    fn tick(&mut self, due: Frame) {
        let shown = self.frames.pacer.frame;
        let behind = due.min(self.frames.window_end()).since(shown);
        self.frames.pacer.tick();
        self.frames.pacer.frame = shown + behind.min(2 + behind / 4).min(CATCH_UP);
        let Remote { stalls, stalled, liveness, .. } = &mut self.referee;
        let was_stalled = std::mem::replace(stalled, due > shown && behind == 0 && self.feed.awaited.seats.is_empty());
        if *stalled {
            stalls.count += u64::from(!was_stalled);
            *(if liveness.interrupted { &mut stalls.interrupted } else { &mut stalls.late }) +=
                self.frames.pacer.period();
        }
    }
}

impl Role for Client {
    fn stage(&self, now: Time) -> Stage {
        let seated = !(self.frames.log.present(self.frames.applied - 1) & self.own.seats).is_empty();
        if seated { Stage::running(self.feed.awaited, now) } else { Stage::Joining }
    }

    fn peers(&self, net: &Net) -> Vec<PeerInfo> {
        let referee =
            PeerInfo { stalls: self.referee.stalls, ..PeerInfo::linked(net, REFEREE, &self.referee.identity) };
        let clients = self.players.iter().filter(|it| it.closed.is_none()).map(|it| PeerInfo {
            id: it.id,
            seats: it.seats,
            local: it.id == self.id,
            ready: true,
            ..PeerInfo::default()
        });
        [referee].into_iter().chain(clients).collect()
    }

    fn frames(&self) -> Option<&Frames> {
        Some(&self.frames)
    }

    fn frames_mut(&mut self) -> Option<&mut Frames> {
        Some(&mut self.frames)
    }

    fn host(&self) -> Option<PeerId> {
        Some(REFEREE)
    }

    fn id(&self) -> Option<PeerId> {
        Some(self.id)
    }

    fn writer(&self) -> Option<Writer> {
        Some(Writer { seats: self.own.seats, start: self.own.start, next: self.own.stream.end() })
    }

    fn delay(&self, local: &Local) -> u32 {
        self.delay.frames.max(local.delay)
    }

    fn queued_commands(&self) -> Option<usize> {
        Some(self.own.outbox.len())
    }

    fn has_shared(&self, _: &Net, frame: Frame, compared: bool) -> bool {
        !compared || self.checked.0 >= frame
    }

    fn has_member(&self, peer: PeerId) -> bool {
        peer == REFEREE
    }

    fn link_to(&self, peer: PeerId) -> Option<LinkId> {
        (peer == REFEREE).then_some(self.feed.server)
    }

    fn until_due(&self) -> Duration {
        if self.frames.loading.is_on() { POLL } else { self.frames.pacer.until_due() }
    }

    fn backlog(&self) -> u64 {
        self.own.stream.end().since(self.own.stream.first())
    }

    fn depends_on(&self, _: &Net, link: LinkId) -> bool {
        link == self.feed.server
    }

    /// Follows the referee to a link that has replaced the last.
    fn handle_opened(&mut self, net: &mut Net) {
        net.links.to(&self.referee.identity).into_iter().for_each(|link| self.feed.server = link.id);
    }

    fn handle_message(
        &mut self,
        net: &mut Net,
        out: &mut Outbox,
        link: LinkId,
        message: Message,
    ) -> Result<(), Offence> {
        match message {
            _ if link != self.feed.server => {}
            Message::Waiting(seats, left) => self.feed.handle_waiting(seats, net.awake() + left),
            Message::Loading(cleared, seats) => {
                let loading = &mut self.frames.loading;
                (loading.cleared, loading.seats) = (loading.cleared.max(cleared), seats);
            }
            Message::Roster(lineup) if !lineup.is_valid(self.frames.all_seats()) => return Err(Offence::Malformed),
            Message::Roster(lineup) => {
                self.lineup = Some(lineup);
                self.read_lineup(out);
            }
            _ => {}
        }
        Ok(())
    }

    fn handle_transfer(
        &mut self,
        _: &mut Net,
        out: &mut Outbox,
        link: LinkId,
        (transfer, packed): (Transfer, &[u8]),
    ) -> Result<(), Offence> {
        match transfer {
            _ if link != self.feed.server => {}
            // A client has one question open at most.
            Transfer::Evidence if out.unread_evidence(REFEREE) == 0 => {
                out.notify(Notice::Evidence(REFEREE, codec::unpack(packed, self.frames.evidence_limit())?));
            }
            _ => {}
        }
        Ok(())
    }

    fn handle_packet(&mut self, net: &mut Net, payload: Payload<'_>) -> Result<(), Offence> {
        let Payload { link, mut kinds, mut reader } = payload;
        if link != self.feed.server {
            return Ok(());
        }
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            match section {
                Section::Pace(answer) => {
                    self.answers.read(answer, self.time_in_frames(net), self.frames.log.confirmed())
                }
                Section::Want(Source::Direct, low) => self.own.handle_want(low),
                Section::Frames(Source::Feed, form) => {
                    self.feed.read(&mut self.frames, form, &mut reader)?;
                    self.predict_the_wait();
                }
                _ => return Err(Offence::UnaskedStream),
            }
        }
        Ok(())
    }

    fn handle_disconnect(&mut self, _: &mut Net, out: &mut Outbox, link: LinkId, why: Disconnect) {
        match why {
            _ if link != self.feed.server => {}
            Disconnect::Dropped(Reason::TimedOut) => self.referee.dropped = true,
            Disconnect::Dropped(reason) => out.finish(End::Removed(reason)),
            Disconnect::Refused(refusal) => out.finish(End::Refused(refusal)),
            Disconnect::Leaving(reason) => {
                // The result may lie in the frames that the delay has held back.
                self.frames.pacer.frame = self.frames.pacer.frame.max(self.frames.log.confirmed());
                out.finish(End::without(reason));
            }
        }
    }

    /// Compares this peer's checks with the referee's.
    fn digest(&mut self, _: &mut Net, out: &mut Outbox) -> bool {
        while let Some((frame, theirs, ours)) = self.feed.checks.next_pair() {
            if std::mem::replace(&mut self.checked, (frame, theirs != ours)).1 || theirs != ours {
                out.notify(Notice::Votes(Box::new(Votes::of(frame, [(REFEREE, theirs), (self.id, ours)]))));
            }
        }
        self.frames.loading.is_on()
    }

    /// Keeps the link to the referee.
    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        self.read_lineup(out);
        self.predict_the_wait();
        // The referee's game loads too, and the frame on which a rematch is agreed may be lost just before it does.
        let loads = self.frames.loading.is_on() || self.voted == Some(self.frames.loading.origin);
        let (referee, server, match_id) = (&mut self.referee, self.feed.server, self.frames.rules.id);
        let awake = net.awake();
        if let Some(link) = net.links.get_mut(server) {
            referee.address = link.address;
            let excused = loads && link.probe.answered + local.stall_timeout > awake;
            referee.liveness.hear(if excused { awake } else { link.probe.answered });
            link.accept_bulk(self.frames.evidence_limit());
        }
        net.greet(server, match_id);
        net.tell(server, Topic::Place, &local.loaded, || Message::Loaded(local.loaded));
        referee.liveness.report(net.awake(), false, (REFEREE, Seats::NONE), out);
        if referee.dropped || net.has_timed_out(referee.liveness.reached) {
            out.notify(Notice::Dropped(REFEREE, Seats::NONE, Reason::TimedOut));
            return Some(Change::RefereeLost(referee.address));
        }
        let down = !net.links.reaches(&referee.address);
        net.links.dial_only(down.then_some(referee.address).as_slice(), &[]);
        while let Some(caller) = net.contacts.iter().find(|it| it.link != server && it.request.is_some()) {
            out.refuse(net, caller.link, Refusal::NotReferee);
        }
        net.prune(|_, contact| contact.link == server);
        self.own.trim();
        None
    }

    /// Writes the frames that are due, and moves the game to the delay behind them.
    ///
    /// Writing does not stop when the window is full, or a lost packet of the feed would make inputs late too.
    fn run_clock(&mut self, local: &Local, net: &mut Net, _: &mut Outbox, elapsed: Duration, sampler: Sampler<'_>) {
        let (confirmed, awake, now) = (self.frames.log.confirmed(), net.awake(), self.time_in_frames(net));
        if confirmed > self.referee.fed.0 {
            self.referee.fed = (confirmed, awake);
        }
        let stale = awake.since(self.referee.fed.1).max(elapsed) > STALE + self.frames.pacer.period() * 2;
        if stale || !self.feed.awaited.seats.is_empty() || self.frames.loading.is_on() {
            self.answers.forget();
        }
        if self.frames.loading.is_on() {
            return self.frames.pacer.hold(Duration::ZERO);
        }
        let steered = self.answers.target(now);
        // With no answer to go by, the referee is a trip past the feed, and a packet takes another.
        let target = steered.unwrap_or_else(|| {
            let round_trip = net.links.get(self.feed.server).map(|link| link.probe.round_trip + link.probe.jitter);
            confirmed.0 as f64 + self.frames.pacer.frames_in(round_trip.unwrap_or_default()) + 1.5
        });
        while self.frames.pacer.is_due() {
            let (first, overdue) = (self.own.stream.end(), self.frames.pacer.overdue());
            self.own.stamp.get_or_insert(steering::stamp(now - overdue));
            // Frame 0 waits for everyone, so no one is late before it.
            let late = (target - first.0 as f64 - overdue).min(if confirmed == Frame(0) { 0.0 } else { f64::MAX });
            let end = (first + steering::frames_to_write(late)).min(confirmed + LEAD);
            first.until(end).for_each(|_| self.own.write(&mut self.frames, &local.neutral, sampler));
            if steered.is_some() {
                // A tick that writes nothing comes off the delay, so that the game need not pause for it.
                let spare = end == first && late < 0.0 && local.delay_may_change;
                self.delay.frames = self.delay.frames.saturating_sub(spare.into());
                self.delay.count(end.since(confirmed), self.frames.rules.window, local.delay_may_change);
            }
            self.frames.pacer.speed = if steered.is_some() { steering::speed(late) } else { 1.0 };
            self.tick(end - self.delay(local).into());
        }
    }

    fn send(&mut self, net: &mut Net, wire: &mut dyn Wire) {
        self.own.send(net, wire, self.feed.server, self.frames.log.confirmed(), self.frames.pacer.period());
    }

    fn command(&mut self, command: Command) {
        if command.kind == Kind::Vote {
            self.voted = Some(self.frames.loading.origin);
        }
        self.own.outbox.push_back(command);
    }

    fn vote(&mut self, frame: Frame, vote: u32) {
        self.feed.checks.add_own(frame, vote);
    }
}
