//! A member's answers to its session, and the path that every tick takes: read, confirm, write, send.

use std::time::Duration;

use super::clock::Gait;
use super::member::Mesh;
use crate::codec::{self, Malformed};
use crate::input::Command;
use crate::link::{LinkId, Payload, Wire};
use crate::net::Net;
use crate::protocol::message::{Disconnect, Message, Transfer};
use crate::protocol::packet::{self, Section, Source};
use crate::protocol::record::Record;
use crate::session::feed::FeedServer;
use crate::session::frames::{Frames, Sampler};
use crate::session::info::PeerInfo;
use crate::session::local::Local;
use crate::session::outbox::{Notice, Outbox};
use crate::session::role::{Change, POLL, Role, Stage, Writer};
use crate::{End, Frame, Offence, PeerId, Reason, Refusal, Time};

/// What comes before a member's first frame is written. Returns whether it is over.
#[cold]
fn warm_up(mesh: &mut Mesh, local: &Local, net: &Net) -> bool {
    let Mesh { clock, roster, streams, frames, .. } = mesh;
    let own = &roster.players[streams.me].member;
    if own.start > Frame(0) {
        return clock.catch_up(roster, streams, net, frames);
    }
    if !frames.pacer.is_due() {
        return false;
    }
    clock.adapt_delay(local, roster, net, frames);
    clock.follow_delay(local);
    for _ in 0..clock.delay {
        streams.write(own, &mut frames.log, clock.delay, &mut |_, _, input| input.copy_from_slice(&local.neutral));
    }
    true
}

impl Role for Mesh {
    fn stage(&self, now: Time) -> Stage {
        if self.frames.applied > self.own().start || self.own().start == Frame(0) {
            Stage::running(self.roster.awaited, now)
        } else {
            Stage::Joining
        }
    }

    fn peers(&self, net: &Net) -> Vec<PeerInfo> {
        let open = self.roster.players.iter().enumerate().filter(|(_, player)| player.is_open());
        let carrier = |link| Some(self.roster.players[self.roster.by_key(&net.links.get(link)?.via?)?].member.id);
        let members = open.map(|(at, player)| PeerInfo {
            detour: if self.paths.to[at].direct { player.link.and_then(carrier) } else { self.paths.to[at].via },
            advantage: self.exchange.with[at].offset.typical as f32,
            stalls: self.clock.stalls[at],
            ..PeerInfo::member(net, &player.member)
        });
        members.collect()
    }

    #[inline]
    fn frames(&self) -> Option<&Frames> {
        Some(&self.frames)
    }

    #[inline]
    fn frames_mut(&mut self) -> Option<&mut Frames> {
        Some(&mut self.frames)
    }

    #[inline]
    fn feed(&self) -> Option<&FeedServer> {
        Some(&self.feed)
    }

    fn feed_mut(&mut self) -> Option<(&mut FeedServer, &Frames)> {
        Some((&mut self.feed, &self.frames))
    }

    fn host(&self) -> Option<PeerId> {
        self.members().next().map(|member| member.id)
    }

    fn id(&self) -> Option<PeerId> {
        Some(self.own().id)
    }

    #[inline]
    fn writer(&self) -> Option<Writer> {
        Some(Writer { seats: self.own().seats, start: self.own().start, next: self.streams.own().end() })
    }

    fn delay(&self, _: &Local) -> u32 {
        self.clock.delay
    }

    fn queued_commands(&self) -> Option<usize> {
        Some(self.streams.outbox.iter().filter(|record| matches!(record, Record::Command(_))).count())
    }

    fn has_shared(&self, _: &Net, frame: Frame, compared: bool) -> bool {
        let shared = self.streams.stable >= frame && (!compared || self.streams.pending.tally.closed >= frame);
        shared || self.members().count() == 1
    }

    fn has_member(&self, peer: PeerId) -> bool {
        self.roster.find_open(peer).is_some()
    }

    fn link_to(&self, peer: PeerId) -> Option<LinkId> {
        self.roster.players[self.roster.find_open(peer).filter(|&at| self.paths.to[at].direct)?].link
    }

    fn backlog(&self) -> u64 {
        self.streams.backlog()
    }

    fn until_due(&self) -> Duration {
        match self.frames.pacer.stalled {
            _ if self.frames.loading.is_on() => POLL,
            false if self.has_begun() => self.frames.pacer.until_due(),
            false => self.frames.pacer.until_due().min(POLL),
            true if self.roster.open().any(|player| player.liveness.interrupted) => POLL * 8,
            true => POLL,
        }
    }

    fn handle_news(&mut self) {
        self.unsettled = true;
    }

    fn handle_opened(&mut self, net: &mut Net) {
        self.paths.bind(&mut self.roster, net, &self.frames);
    }

    fn handle_message(&mut self, _: &mut Net, _: &mut Outbox, link: LinkId, message: Message) -> Result<(), Offence> {
        if let (Message::Status(status), Some(_)) = (message, self.roster.at_link(link)) {
            let me = self.own().id;
            self.paths.handle_status(&self.roster, me, self.cuts.history.era(), status);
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
        // An honest member has at most a question and an answer on the way.
        let sender = self.roster.at_link(link).map(|at| self.roster.players[at].member.id);
        if let (Transfer::Evidence, Some(peer)) = (transfer, sender.filter(|&peer| out.unread_evidence(peer) < 2)) {
            out.notify(Notice::Evidence(peer, codec::unpack(packed, self.frames.evidence_limit())?));
        }
        Ok(())
    }

    #[inline]
    fn handle_packet(&mut self, net: &mut Net, payload: Payload<'_>) -> Result<(), Offence> {
        let Payload { link, mut kinds, mut reader } = payload;
        let sender = self.roster.at_link(link);
        if kinds & packet::FOREIGN != 0 {
            let Some(from) = sender else { return Ok(()) };
            self.streams.foreign.as_mut().ok_or(Malformed)?.read(from, &mut reader)?;
        }
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            match (section, sender) {
                (Section::Want(Source::Feed, low), _) => self.feed.handle_want(link, low),
                // The last of a feed may still be on its way to one who was promoted.
                (Section::Frames(Source::Feed, _), _) | (_, None) => break,
                (Section::Pace(pace), Some(from)) => {
                    if self.is_in_step() && !net.links.now.paused {
                        self.exchange.with[from].offset.read(self.frames.pacer.position(), pace);
                    }
                }
                (Section::Want(source, low), Some(from)) => {
                    self.exchange.handle_want(&self.roster, &self.streams, from, (source, low), net.awake());
                }
                (Section::Frames(source, form), Some(from)) => {
                    let Some(at) = self.exchange.writer(&self.roster, from, source)? else { break };
                    self.streams.read(
                        (at, &self.roster.players[at]),
                        &mut self.frames,
                        at == from,
                        form,
                        &mut reader,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn handle_disconnect(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, why: Disconnect) {
        let missed = net
            .links
            .get(link)
            .and_then(|link| self.roster.by_key(&link.remote))
            .filter(|&at| self.roster.is_missed(at));
        match (why, self.roster.at_link(link)) {
            // A peer that was put out during an outage hears of it only when it has dropped the sender in turn.
            (Disconnect::Dropped(reason), None) if reason.bans() && missed.is_some() => {
                out.finish(End::Removed(reason))
            }
            // Closing the sender in turn would spread, and put it out of a match that it is rightly in.
            (_, None) | (Disconnect::Dropped(Reason::TimedOut), _) => {}
            (Disconnect::Dropped(reason), _) => out.finish(End::Removed(reason)),
            (Disconnect::Leaving(reason), Some(at)) => self.close(net, out, at, reason),
            (Disconnect::Refused(refusal), Some(at)) => {
                self.close(net, out, at, Reason::Goodbye);
                if refusal == Refusal::StartingState && self.members().count() == 1 {
                    out.finish(End::Refused(refusal));
                } else {
                    out.notify(Notice::Refused(refusal));
                }
            }
        }
    }

    fn handle_offence(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, offence: Offence) -> bool {
        let Some(at) = self.roster.at_link(link) else { return false };
        tracing::warn!(%offence, "a member broke the protocol");
        self.close(net, out, at, Reason::Offence(offence));
        true
    }

    #[inline]
    fn digest(&mut self, net: &mut Net, out: &mut Outbox) -> bool {
        self.confirm(net, out);
        self.streams.find_stable(&self.roster.players, &self.frames);
        while let Some(votes) = self.streams.poll_votes(&self.roster.players, &self.frames) {
            votes.majority().into_iter().for_each(|vote| self.feed.agreed(votes.frame, vote));
            if std::mem::replace(&mut self.disputed, !votes.is_unanimous()) || self.disputed {
                out.notify(Notice::Votes(Box::new(votes)));
            }
        }
        self.unsettled || self.is_cutting() || self.feed.has_players() || self.frames.loading.is_on()
    }

    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        self.maintain(local, net, out)
    }

    /// Runs every frame that is due and allowed.
    #[inline]
    fn run_clock(&mut self, local: &Local, net: &mut Net, out: &mut Outbox, elapsed: Duration, sampler: Sampler<'_>) {
        if self.frames.loading.is_on() {
            return self.frames.pacer.hold(self.frames.pacer.period());
        } else if self.clock.gait != Gait::Running {
            if !warm_up(self, local, net) {
                return;
            }
            self.clock.gait = Gait::Running;
            self.confirm(net, out);
        }
        self.clock.follow_delay(local);
        while self.frames.pacer.is_due() {
            let Mesh { clock, roster, streams, frames, .. } = self;
            let (now, last) = (frames.pacer.frame, frames.pacer.frame + clock.delay.into());
            if streams.own().end() <= last {
                // While the clock is stopped, a peer only draws level with the one that got furthest.
                let mut open = streams.of.iter().zip(&roster.players).filter(|(_, player)| player.is_open());
                if clock.waiting && open.all(|(track, _)| track.clock() < Some(now)) {
                    frames.pacer.hold(frames.pacer.period());
                    frames.pacer.stalled = false;
                    return;
                }
                let lagged = streams.own().end() == frames.log.confirmed() || streams.foreign.is_some();
                while streams.own().end() <= last {
                    streams.write(&roster.players[streams.me].member, &mut frames.log, clock.delay, sampler);
                }
                // A new frame of this peer's confirms nothing unless it was the one that lagged.
                if lagged {
                    self.confirm(net, out);
                }
            }
            // The input is written before this test, so that a stall never holds back what the others need.
            if now >= self.frames.window_end() {
                let more = std::mem::replace(&mut self.frames.pacer.stalled, true).then_some(elapsed);
                return self.clock.count_stall(
                    &self.roster,
                    &self.paths,
                    &self.streams,
                    self.frames.log.confirmed(),
                    more,
                );
            }
            self.frames.pacer.tick();
        }
    }

    #[inline]
    fn send(&mut self, net: &mut Net, wire: &mut dyn Wire) {
        // Before its first frame a founder has nothing to send, and nothing to acknowledge.
        let is_idle = self.clock.gait == Gait::Starting && self.streams.own().end() == Frame(0);
        if !is_idle && self.exchange.is_due(&self.streams, net.links.now.time) {
            let in_step = self.is_in_step();
            self.exchange.send((&self.roster, &self.paths, &self.streams), &self.frames, in_step, net, wire);
        }
        let fed = if self.frames.feeds_early { self.frames.log.confirmed() } else { self.streams.stable };
        self.feed.send(net, wire, &self.frames, fed);
    }

    fn command(&mut self, command: Command) {
        self.streams.outbox.push_back(Record::Command(command));
    }

    fn vote(&mut self, frame: Frame, vote: u32) {
        if self.own().start < frame {
            self.streams.outbox.push_back(Record::Check(frame, vote));
        }
    }

    fn disconnect(&mut self, net: &mut Net, out: &mut Outbox, peer: PeerId) {
        self.roster.find_open(peer).into_iter().for_each(|at| self.close(net, out, at, Reason::Kicked));
    }

    fn kick(&mut self, net: &mut Net, out: &mut Outbox, peer: PeerId) -> bool {
        let at = self.roster.find_open(peer).filter(|&at| at != self.streams.me && self.is_host());
        at.inspect(|&at| self.close(net, out, at, Reason::Kicked)).is_some()
    }
}
