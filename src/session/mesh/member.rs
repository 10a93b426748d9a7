//! A member of a mesh. It holds the parts, and carries out what changes several of them: seating, closing and cutting.

use std::time::Duration;

use super::clock::{Clock, Gait};
use super::cut::{self, Cuts};
use super::exchange::{Exchange, Neighbour};
use super::paths::{Path, Paths};
use super::seating;
use super::split::{self, Verdict};
use super::streams::{self, Seating, Streams, Track};
use crate::link::{Identity, LinkId, Standing};
use crate::net::{Net, Topic};
use crate::protocol::history::{Closure, Cut, Relation};
use crate::protocol::message::{Disconnect, JoinRequest, Member, MemberState, Membership, Message, Promotion, Start};
use crate::session::feed::FeedServer;
use crate::session::frames::Frames;
use crate::session::ggrs;
use crate::session::loading::Loading;
use crate::session::local::Local;
use crate::session::outbox::Outbox;
use crate::session::role::Change;
use crate::session::roster::{INTERRUPTION, Player, Roster, Screening};
use crate::{Absence, End, Frame, Offence, PeerId, Reason, Refusal, Seats};

pub(in crate::session) struct Mesh {
    pub(super) frames: Frames,
    pub(super) roster: Roster,
    pub(super) paths: Paths,
    pub(super) streams: Streams,
    pub(super) exchange: Exchange,
    pub(super) clock: Clock,
    pub(super) cuts: Cuts,
    pub(super) feed: FeedServer,
    /// The host keeps it for a guest whose link is replaced before it arrives.
    start: Option<Box<Start>>,
    /// Whether the last check was a mismatch.
    pub(super) disputed: bool,
    /// The longest evidence that the links were last told to accept.
    evidence_limit: usize,
    /// Whether the links or the roster may have changed since the last upkeep began, so that the next cannot wait.
    pub(super) unsettled: bool,
}

impl Mesh {
    fn new(local: &Local, net: &Net, mut frames: Frames, members: Vec<MemberState>, next_id: PeerId) -> Option<Mesh> {
        let (frame, now, count) = (frames.log.confirmed(), net.awake(), members.len());
        let me = members.iter().position(|it| it.member.identity == net.me() && it.closed.is_none())?;
        let own = &members[me].member;
        if own.seats.len() != local.loadouts.len() || own.start < frame {
            return None;
        }
        let clock = Clock::new(local, now, frame, count);
        frames.loading = Loading::of_player(own.start);
        let split = |MemberState { member, closed, end, parting, lost, row }| {
            let (track, lost) = (Track::new(&member, frame, row), lost.then_some(now));
            (Player { closed, end, parting, lost, ..Player::new(member, now) }, track)
        };
        let (players, tracks) = members.into_iter().map(split).unzip();
        Some(Mesh {
            frames,
            roster: Roster::new(players, next_id),
            paths: Paths { to: (0..count).map(|_| Path::default()).collect() },
            streams: Streams::new(tracks, me, frame),
            exchange: Exchange::new(count, frame),
            clock,
            cuts: Cuts::default(),
            feed: FeedServer::default(),
            start: None,
            disputed: false,
            evidence_limit: 0,
            unsettled: true,
        })
    }

    /// A member at frame 0, or `None` if the host's list makes no sense.
    pub fn found(local: &Local, net: &mut Net, start: Box<Start>) -> Option<Mesh> {
        let (founders, next_id) = (&start.founders, PeerId(start.founders.len() as u32));
        let sound =
            seating::is_sound(founders.iter().map(|it| (it, false)), Seats::first(start.rules.setup.seats()), next_id);
        if !sound || founders.iter().any(|member| member.start != Frame(0)) {
            return None;
        }
        let members = founders.iter().enumerate().map(|(at, member)| MemberState {
            member: Member { address: local.listed.get(at).copied().or(member.address), ..member.clone() },
            closed: None,
            end: None,
            parting: Default::default(),
            lost: false,
            row: vec![0; streams::row_width(member, local.neutral.len())],
        });
        let frames = Frames::new(start.rules.clone(), local.neutral.len(), Frame(0), start.seated());
        let mut mesh = Mesh::new(local, net, frames, members.collect(), next_id)?;
        let seats: Vec<_> = founders.iter().map(|member| member.seats).collect();
        mesh.streams.foreign = ggrs::open(local, &seats, mesh.streams.me, start.rules.window);
        (mesh.streams.pending.tally.proven, mesh.roster.banned) = (next_id, start.banned.iter().copied().collect());
        if mesh.streams.me == 0 {
            for founder in founders {
                if let Some(link) = net.links.to(&founder.identity).map(|link| link.id) {
                    net.tell(link, Topic::Match, &start, || Message::Start(start.clone()));
                }
            }
            mesh.start = Some(start);
        }
        Some(mesh)
    }

    /// A member from the frame at which its feed ended, or `None` if the promotion makes no sense.
    pub fn promoted(local: &Local, net: &Net, mut frames: Frames, promotion: Promotion) -> Option<Mesh> {
        if !seating::fits(&promotion, &frames) {
            return None;
        }
        let Promotion { frame, members, next_id, proven, history, cut, banned } = promotion;
        frames.log.seat(frame, frames.all_seats(), false);
        for MemberState { member, end, .. } in members.iter().filter(|it| !it.is_gone_by(frame)) {
            frames.log.seat(member.start.max(frame), member.seats, true);
            end.inspect(|&end| frames.log.seat(end, member.seats, false));
        }
        for MemberState { member, end, parting, .. } in &members {
            end.inspect(|&end| parting.enter(&mut frames.log, member.seats, end));
        }
        let mut mesh = Mesh::new(local, net, frames, members, next_id)?;
        mesh.streams.pending.tally.proven = proven;
        (mesh.cuts, mesh.roster.banned) = (Cuts { history, last: cut }, banned.into());
        Some(mesh)
    }

    fn promotion(&self, frame: Frame) -> Promotion {
        let state = |(player, track): (&Player, &Track)| {
            let Player { ref member, closed, end, parting, lost, .. } = *player;
            MemberState {
                member: member.clone(),
                closed,
                end,
                parting,
                lost: lost.is_some(),
                row: track.stream.row_before(frame),
            }
        };
        Promotion {
            frame,
            members: self.roster.players.iter().zip(&self.streams.of).map(state).collect(),
            next_id: self.roster.next_id,
            proven: self.streams.pending.tally.proven,
            history: self.cuts.history.clone(),
            cut: self.cuts.last.clone(),
            banned: self.roster.banned.iter().copied().collect(),
        }
    }

    pub fn into_frames(self) -> Frames {
        self.frames
    }

    /// The members that are not closed, this one included.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.roster.open().map(|player| &player.member)
    }

    #[inline]
    pub(super) fn own(&self) -> &Member {
        &self.roster.players[self.streams.me].member
    }

    /// The host is the member that has been there longest.
    pub(super) fn is_host(&self) -> bool {
        self.members().next().is_some_and(|member| member.id == self.own().id)
    }

    pub(super) fn is_cutting(&self) -> bool {
        self.roster.players.iter().any(Player::is_leaving)
    }

    /// Whether this peer's clock runs with the others', as opposed to waiting for or catching up with them.
    #[inline]
    pub(super) fn has_begun(&self) -> bool {
        self.clock.gait == Gait::Running && self.frames.pacer.frame >= self.own().start
    }

    /// Whether its clock is one that the others can keep pace with.
    #[inline]
    pub(super) fn is_in_step(&self) -> bool {
        self.has_begun() && !self.clock.waiting && !self.frames.loading.is_on()
    }

    /// Confirms every frame of which all streams are held, and applies the seatings on them.
    #[inline]
    pub(super) fn confirm(&mut self, net: &mut Net, out: &mut Outbox) {
        while let Some(seating) = self.streams.confirm(&self.roster.players, &mut self.frames.log) {
            self.seat(net, out, seating);
        }
    }

    #[cold]
    fn seat(&mut self, net: &mut Net, out: &mut Outbox, seating: Seating) {
        if !seating::is_valid(&seating, &self.roster, self.frames.all_seats()) {
            if let Some(at) = self.roster.find(seating.writer) {
                self.close(net, out, at, Reason::Offence(Offence::Malformed));
            }
            return;
        }
        let (member, floor) = (seating.member, seating.frame + 1);
        self.frames.log.seat(member.start, member.seats, true);
        self.streams.of.push(Track::new(
            &member,
            floor,
            vec![0; streams::row_width(&member, self.frames.log.input_size())],
        ));
        self.paths.to.push(Path::default());
        self.exchange.with.push(Neighbour::new(floor));
        self.clock.stalls.push(Default::default());
        self.roster.add(Player::new(member, net.awake()));
        self.unsettled = true;
    }

    /// Forgets the frames that no member can need, and a member whose seats have passed to another.
    fn tidy(&mut self) {
        let floor = self.streams.trim(&self.roster.players, self.frames.log.confirmed());
        let past = |player: &Player| player.end.is_some_and(|end| end < floor && player.parting.awaited <= floor);
        let gone = |&at: &usize| past(&self.roster.players[at]) && self.roster.is_superseded(at);
        if let Some(at) = (0..self.roster.players.len()).find(gone) {
            self.roster.players.remove(at);
            self.streams.of.remove(at);
            self.paths.to.remove(at);
            self.exchange.with.remove(at);
            self.clock.stalls.remove(at);
            self.streams.me -= usize::from(at < self.streams.me);
        }
        let entries = [self.streams.of.len(), self.paths.to.len(), self.exchange.with.len(), self.clock.stalls.len()];
        debug_assert_eq!(entries, [self.roster.players.len(); 4], "every part has an entry for every player");
        debug_assert!(self.roster.players[self.streams.me].is_open(), "a member never closes itself");
    }

    /// Stops reading from another member, for good. The others follow when they hear of it.
    pub(super) fn close(&mut self, net: &mut Net, out: &mut Outbox, at: usize, reason: Reason) {
        if at != self.streams.me && self.roster.players[at].is_open() {
            self.roster.close(net, out, at, reason);
            if reason.may_return() && self.wait_limit().is_some() {
                self.roster.players[at].parting.awaited = self.streams.own().end();
            }
            self.paths.to[at] = Path::default();
            self.unsettled = true;
        }
    }

    fn cut(&mut self, cut: Cut) {
        self.cuts.make(cut, &mut self.roster, &mut self.streams, &mut self.frames.log);
        self.clock.held_up = Duration::ZERO;
        self.unsettled = true;
    }

    /// Everything that need not happen on every tick.
    pub(super) fn maintain(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        let loaded = &mut self.roster.players[self.streams.me].loaded;
        self.unsettled |= std::mem::replace(loaded, local.loaded) != local.loaded;
        let limit = self.frames.evidence_limit();
        let resized = std::mem::replace(&mut self.evidence_limit, limit) != limit;
        let changed = std::mem::take(&mut self.unsettled) | self.paths.watch(&mut self.roster, net) | resized;
        self.frames.pacer.speed = self.exchange.speed(&self.paths);
        if changed || self.is_cutting() {
            self.paths.bind(&mut self.roster, net, &self.frames);
            self.paths.route(&self.roster.players, self.streams.me, self.streams.foreign.is_none());
            self.exchange.plan_detours(&self.roster, &self.paths, &self.streams);
        }
        self.drop_the_lost(net, out);
        self.drop_the_stalled(local, net, out);
        if changed || self.is_cutting() {
            self.agree_on_cuts(net, out);
            self.paths.share(&self.roster.players, self.streams.me, net);
        }
        self.mind_loading(local, net, out);
        let change = self.answer_claims(net, out, changed);
        self.admit(local, net, out, changed);
        split::dial(&self.roster, &self.paths, self.streams.me, &self.frames, net);
        self.mind_absence(net, out);
        self.tidy();
        self.clock.adapt_delay(local, &self.roster, net, &self.frames);
        change
    }

    /// Holds a round back until every game has loaded it, and the others have heard that this one has.
    fn mind_loading(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        let now = net.awake();
        if !self.frames.loading.is_on() {
            return;
        } else if let Some(reason) = self.roster.walkover(&self.frames.rules) {
            return out.finish(End::without(reason));
        }
        for (at, (player, path)) in self.roster.players.iter_mut().zip(&mut self.paths.to).enumerate() {
            player.loaded = path.status.iter().fold(player.loaded, |loaded, status| loaded.max(status.loaded));
            // The host's word waits a round trip for its guests to greet. Theirs need not, since it passes them on.
            let is_told = path.greeted || (at != 0 && self.streams.me != 0);
            if is_told && std::mem::replace(&mut path.told_loaded, local.loaded) != local.loaded {
                let trip = player.link.and_then(|link| net.links.get(link)).map(|link| link.probe.round_trip / 2);
                self.clock.heard = self.clock.heard.max(now + trip.unwrap_or_default());
            }
        }
        for at in self.roster.mind_loading(&mut self.frames.loading, now, local.stall_timeout) {
            self.close(net, out, at, Reason::Loading);
        }
        self.frames.pacer.hold(self.clock.heard.since(now));
    }

    /// Closes the members that have been out of reach for the timeout.
    fn drop_the_lost(&mut self, net: &mut Net, out: &mut Outbox) {
        let (now, fed) = (net.awake(), self.streams.stable.min(self.frames.applied));
        for at in 0..self.roster.players.len() {
            let (Player { member, liveness, closed, .. }, path) = (&mut self.roster.players[at], &self.paths.to[at]);
            if at == self.streams.me || closed.is_some() {
                continue;
            }
            // A newcomer cannot speak as a member until its seating is confirmed everywhere, and fed to it.
            if fed < self.streams.of[at].floor && path.status.is_none() && self.streams.of[at].clock().is_none() {
                liveness.hear(now);
            }
            let expected = path.status.is_some() || self.frames.pacer.frame >= member.start;
            liveness.report(now, path.via.is_some() || !expected, (member.id, member.seats), out);
            if path.via.is_some() {
                // The others report a dead link a moment after this peer sees it, so a detour is old news.
                liveness.hear(now.earlier(INTERRUPTION));
            } else if net.has_timed_out(liveness.reached) {
                self.close(net, out, at, Reason::TimedOut);
            }
        }
    }

    /// Closes the members that the others have waited for too long: for their frames, or for their word on a cut.
    fn drop_the_stalled(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        let (me, confirmed) = (self.streams.me, self.frames.log.confirmed());
        if !self.clock.has_stalled_out(local, &self.roster, net.awake(), &self.frames) {
            return;
        }
        let reporting = self.paths.to[me].status.as_ref().is_some_and(|status| status.reporting);
        for at in 0..self.roster.players.len() {
            let lags = self.streams.of[at].stream.end() == confirmed && self.streams.own().end() > confirmed;
            if if reporting { !cut::agrees(&self.paths, me, at) } else { lags } {
                self.close(net, out, at, Reason::Stalled);
            }
        }
    }

    /// Takes up what the others have closed and cut, reports this peer's view, and cuts if all views are the same.
    fn agree_on_cuts(&mut self, net: &mut Net, out: &mut Outbox) {
        for at in 0..self.roster.players.len() {
            let Some(status) = self.paths.to[at].status.as_ref().filter(|_| at != self.streams.me) else { continue };
            let cut = status.cut.clone().filter(|_| status.era.checked_sub(1) == Some(self.cuts.history.era()));
            for Closure { peer, reason, .. } in status.closed.clone() {
                self.roster.find(peer).into_iter().for_each(|closed| self.close(net, out, closed, reason));
            }
            if let Some(cut) = cut.filter(|cut| cut::took_part(cut, &self.roster, &self.streams)) {
                self.cut(cut);
            }
        }
        self.report(net, out);
        if let Some(cut) = cut::agreed(&self.roster, &self.paths, self.streams.me, net.woke, net.awake()) {
            self.cut(cut);
            self.report(net, out);
        }
    }

    fn report(&mut self, net: &mut Net, out: &mut Outbox) {
        self.confirm(net, out);
        self.cuts.report(&self.roster, &mut self.paths, &self.streams, self.frames.log.confirmed());
    }

    /// Greets every contact whose key is known, and weighs the claims of those on another side.
    fn answer_claims(&mut self, net: &mut Net, out: &mut Outbox, changed: bool) -> Option<Change> {
        let (match_id, finished, mut next) = (self.frames.rules.id, self.frames.finished, 0);
        while let Some(contact) = net.contacts.get_mut(next) {
            next += 1;
            let (link, identity, known) = (contact.link, contact.identity, self.roster.by_key(&contact.identity));
            contact.known |= known.is_some();
            let claim = contact.claim.as_ref().filter(|claim| claim.match_id == match_id);
            let Some(at) = known else {
                // One who was seated on another side may yield to this one, but cannot be trusted to win.
                if !finished && claim.is_some() {
                    split::claim(net, link, match_id, Membership::Unknown, &self.cuts.history);
                }
                continue;
            };
            let current = self.roster.players[at].link == Some(link);
            if if current { self.paths.to[at].greeted && !changed } else { finished && contact.request.is_none() } {
                continue;
            }
            if let Some(claim) = claim.filter(|claim| !(current && claim.membership == Membership::Current)).cloned() {
                if let Some(reason) = self.roster.players[at].closed.filter(|reason| !reason.may_return()) {
                    net.close(link, &Disconnect::Dropped(reason));
                    continue;
                }
                match split::weigh(&self.cuts.history, &self.roster, finished, (at, identity), &claim) {
                    Verdict::Yield => {
                        return Some(Change::Yielded(split::addresses(&self.roster, net, &identity), claim.history));
                    }
                    Verdict::Close => self.close(net, out, at, Reason::TimedOut),
                    Verdict::Stand => {}
                }
            }
            let membership =
                if current && self.roster.players[at].is_open() { Membership::Current } else { Membership::Former };
            split::claim(net, link, match_id, membership, &self.cuts.history);
        }
        None
    }

    /// Lets in spectators, and late and returning players.
    fn admit(&mut self, local: &Local, net: &mut Net, out: &mut Outbox, changed: bool) {
        let greeted = |link| self.roster.at_link(link).is_some_and(|at| self.paths.to[at].greeted);
        self.feed.subscribers.retain(|subscriber| !greeted(subscriber.link));
        let served = |link| !changed && self.feed.subscriber(link).is_some_and(|it| !it.player);
        let asking = net.contacts.iter().filter(|it| !greeted(it.link) && !served(it.link));
        for (link, identity, request) in
            asking.filter_map(|it| Some((it.link, it.identity, it.request.clone()?))).collect::<Vec<_>>()
        {
            self.consider(local, net, out, (link, identity), &request);
        }
        net.set_standings(|contact, _| match self.roster.at_link(contact.link) {
            Some(_) => Standing::Member,
            None if contact.introduced => Standing::Applicant,
            None => Standing::Onlooker,
        });
        if self.feed.has_players() {
            if self.is_host() {
                seating::write(&self.roster, &mut self.streams, (&mut self.feed, &self.frames), net, out);
            }
            self.promote(net);
        }
        net.prune(|_, contact| self.roster.at_link(contact.link).is_some());
        self.feed.upkeep(net, &self.frames);
    }

    fn consider(
        &mut self,
        local: &Local,
        net: &mut Net,
        out: &mut Outbox,
        (link, identity): (LinkId, Identity),
        request: &JoinRequest,
    ) {
        if let Some(at) = self.roster.players.iter().position(|it| it.member.identity == identity && it.is_open()) {
            let founder = self.roster.players[at].member.start == Frame(0) && self.paths.to[at].status.is_none();
            if let Some(start) = self.start.as_ref().filter(|_| founder) {
                net.tell(link, Topic::Match, start, || Message::Start(start.clone()));
            }
            return;
        }
        match self.roster.screen(&identity, request, self.frames.rules.id) {
            _ if self.streams.foreign.is_some() => return out.refuse(net, link, Refusal::Closed),
            Screening::Banned => return out.refuse(net, link, Refusal::Banned),
            Screening::Ignored => return,
            Screening::Passed { replaces: Some(at) } => self.close(net, out, at, Reason::Replaced),
            Screening::Passed { replaces: None } => {}
        }
        let outranks = |winner| matches!(self.cuts.history.compare(winner), Relation::Loses | Relation::Behind);
        if request.winner.as_ref().is_some_and(outranks) {
            return;
        }
        let others = self.members().filter(|member| member.identity != net.me());
        let directory: Vec<_> = others.filter_map(|member| Some((member.identity, member.address?))).collect();
        net.tell(link, Topic::Match, &directory, || Message::Directory(directory.clone()));
        if !request.is_player() {
            return self.feed.admit(local, net, out, &self.frames, link);
        }
        split::introduce(&self.roster, net, link);
        if self.is_host() && self.streams.promised().all(|member| member.identity.key != identity.key) {
            match seating::seats_for(&self.roster, &self.streams, &self.frames, (identity, request.loadouts.len())) {
                Some(_) => self.feed.admit(local, net, out, &self.frames, link),
                None => out.refuse(net, link, Refusal::Full),
            }
        }
    }

    /// Hands a follower the roster once every member has confirmed its seating.
    fn promote(&mut self, net: &mut Net) {
        while let Some((link, frame)) = self.feed.poll_promotion(self.streams.stable) {
            match self.roster.at_link(link) {
                Some(_) => net.post(link, &Message::Promote(Box::new(self.promotion(frame)))),
                None => net.close(link, &Disconnect::Dropped(Reason::TimedOut)),
            }
        }
    }

    /// How long a missing player is waited for, if one is.
    fn wait_limit(&self) -> Option<Duration> {
        match self.frames.rules.absence {
            Absence::Wait(limit) if !self.frames.finished && self.streams.foreign.is_none() => Some(limit),
            _ => None,
        }
    }

    /// Stops the clock for a missing player where the game has asked for that, and ends a match that cannot go on.
    fn mind_absence(&mut self, net: &mut Net, out: &mut Outbox) {
        let (frames, limit) = (&self.frames, self.wait_limit());
        // Time between a result and its rematch does not count against one who is missing.
        for player in self.roster.players.iter_mut().filter(|_| frames.finished) {
            player.lost = player.lost.and(Some(net.awake()));
        }
        self.roster.mind_absence(net, limit, self.feed.returning(frames));
        self.feed.tell_waiting(net, self.roster.awaited);
        // The frames around a cut or a seating must still be written, or neither would ever take effect. They are
        // marked, so that the game stands still on them.
        let coming = self.members().filter(|member| member.start > self.streams.own().end());
        let coming = coming.fold(Seats::NONE, |seats, member| seats | member.seats);
        self.streams.awaited = (self.streams.awaited & coming) | self.roster.awaited.seats;
        let at_rest = || {
            seating::is_at_rest(&self.roster, &self.streams, frames)
                && frames.applied + 1 >= frames.log.confirmed().min(frames.pacer.frame)
        };
        self.clock.waiting = !self.roster.awaited.seats.is_empty() && at_rest();
        let desertion = match limit {
            // Another back end cannot do without any of its peers.
            _ if self.streams.foreign.is_some() && !frames.finished => self.roster.desertion(usize::MAX),
            Some(_) => self.roster.desertion(2).filter(|_| at_rest()),
            None => None,
        };
        desertion.into_iter().for_each(|reason| out.finish(End::without(reason)));
    }
}
