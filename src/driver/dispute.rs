//! Carries out a dispute: the peers trade evidence, the game gets a report, and a state is repaired.

use super::event::{DesyncReport, Event};
use super::running::Running;
use crate::desync::{Deadline, Note, Open, Votes, vote};
use crate::link::{Lane, Link};
use crate::net::Net;
use crate::protocol::delta::{Delta, Holdings};
use crate::protocol::message::Transfer;
use crate::replay::Tape;
use crate::session::Session;
use crate::state::{Checksum, Difference, State};
use crate::timeline::Round;
use crate::{End, Frame, Game, OnDesync, PeerId, Refusal, codec, limits};

/// A peer that keeps asking gets no answer while this many bytes of the last are still to go out.
const UNSENT: usize = 64 << 10;

fn link_to<'a>(session: &Session, net: &'a Net, peer: PeerId) -> Option<&'a Link> {
    net.links.get(session.link_to(peer)?)
}

fn send(session: &Session, net: &mut Net, peer: PeerId, note: &Note) {
    if let Some(link) = session.link_to(peer) {
        let mut packed = Vec::new();
        codec::pack(&codec::encode(note), &mut packed);
        net.post_transfer(link, &Transfer::Evidence, &packed);
    }
}

impl<G: Game> Running<G> {
    pub(super) fn handle_votes(&mut self, session: &mut Session, net: &mut Net, votes: &Votes) {
        let Some(frames) = session.frames() else { return };
        let policy = match frames.rules.on_desync {
            // A referee is always right, and its vote is the host's.
            OnDesync::Repair if session.is_client() => OnDesync::TrustHost,
            policy => policy,
        };
        let (own, linked) =
            (session.id().and_then(|id| votes.vote_of(id)), |peer| link_to(session, net, peer).is_some());
        let Some(question) = self.dispute.handle_votes(votes, own, policy, linked) else { return };
        let (frame, peer, truth) = (votes.frame, question.peer, question.truth);
        let tape = (!self.dispute.reported).then(|| self.lead_up(&frames.log, frame)).flatten();
        let evidence = self.checks.evidence.leading_to(frame);
        let deadline = Deadline::new(net.awake(), evidence.size, linked(peer));
        if let Some(refusal) = truth.and(Refusal::of_state(evidence.size)) {
            self.report(&mut Open { frame, peer, truth, evidence, deadline, tape }, frame, Vec::new());
            return session.finish(net, End::Refused(refusal));
        }
        let (sums, holdings) = (evidence.sums.iter().copied().collect(), self.baseline.holdings(&[]));
        send(session, net, peer, &Note::Ask { frame, sums, repair: truth.is_some(), holdings });
        self.dispute.fatal = question.fatal.then_some((deadline, peer));
        // A referee asks nothing in return.
        self.dispute.answered |= session.is_client();
        self.dispute.open = Some(Open { frame, peer, truth, evidence, deadline, tape });
    }

    pub(super) fn handle_note(&mut self, session: &mut Session, net: &mut Net, peer: PeerId, bytes: &[u8]) {
        let room = link_to(session, net, peer).is_some_and(|link| link.backlog(Lane::Bulk) < UNSENT);
        match codec::decode(bytes) {
            Ok(Note::Ask { frame, sums, repair, holdings }) if room => {
                send(session, net, peer, &self.answer(session, peer, frame, &sums, (repair, holdings)));
            }
            Ok(Note::Answer { frame, first, states, round }) => {
                let Some(mut open) = self.dispute.open.take_if(|open| (open.peer, open.frame) == (peer, frame)) else {
                    return;
                };
                let limit = session.frames().map_or(0, |frames| frames.evidence_limit()).min(limits::STATE);
                let apply = |(at, delta): &(Frame, Delta)| Some((*at, delta.apply(&self.baseline, limit).ok()?));
                let states: Vec<_> = states.iter().take(2).filter_map(apply).collect();
                let both = states
                    .first()
                    .and_then(|(at, theirs)| Some((open.evidence.state_from(*at).filter(|it| it.0 == *at)?, theirs)));
                let differences =
                    both.map_or(Vec::new(), |((_, ours), theirs)| self.timeline.differences(ours, theirs));
                self.report(&mut open, first, differences);
                if let (Some(truth), Some((_, state))) = (open.truth, states.iter().find(|(at, _)| *at == frame)) {
                    self.repair(session, net, frame, truth, round, state);
                }
            }
            _ => {}
        }
    }

    fn answer(
        &mut self,
        session: &Session,
        peer: PeerId,
        frame: Frame,
        sums: &[(Frame, Checksum)],
        (repair, holdings): (bool, Holdings),
    ) -> Note {
        let frozen = self.dispute.open.as_ref().filter(|open| open.frame == frame).map(|open| &open.evidence);
        let evidence = frozen.unwrap_or(&self.checks.evidence);
        let differs = |&&(at, sum): &&(Frame, Checksum)| {
            evidence.sums.binary_search_by_key(&at, |it| it.0).is_ok_and(|found| evidence.sums[found].1 != sum)
        };
        let differing = sums.iter().find(differs).map(|it| it.0);
        let first = differing.unwrap_or(frame);
        let mut states: Vec<_> =
            [Some(first), repair.then_some(frame)].iter().filter_map(|at| evidence.state_from((*at)?)).collect();
        states.dedup_by_key(|state| state.0);
        let mut round = self.timeline.round().clone();
        round.ending.take_if(|ending| ending.frame >= frame);
        let sendable = states.into_iter().filter(|(_, state)| state.len() <= limits::STATE);
        let states = sendable.map(|(at, state)| (at, Delta::new(state, &self.baseline, holdings.clone()))).collect();
        let answer = Note::Answer { frame, first, states, round };
        self.dispute.answered = true;
        // A referee sees no votes, so this is how it learns that a client has gone astray.
        if session.is_referee() && differing.is_some() {
            let agreed = sums.iter().map(|it| it.0).filter(|&at| at < first).max().unwrap_or(first - self.check_every);
            self.report_desync(agreed, first, Some(peer), Vec::new(), None);
        }
        answer
    }

    /// Reports a desync once, however many checks it lasts. `first` is the first state known to differ.
    fn report(&mut self, open: &mut Open, first: Frame, differences: Vec<Difference>) {
        if !std::mem::replace(&mut self.dispute.reported, true) {
            let known = !differences.is_empty() && first <= open.frame;
            let first = if known { first } else { open.frame };
            let earlier = open.evidence.sums.iter().map(|it| it.0).filter(|&at| at < first);
            let agreed = if known { earlier.max() } else { None }.unwrap_or(open.frame - self.check_every);
            self.report_desync(agreed.min(first - 1), first, Some(open.peer), differences, open.tape.take());
        }
    }

    /// Tells the game that the states were equal at `agreed` and are not at `first`.
    pub(super) fn report_desync(
        &mut self,
        agreed: Frame,
        first: Frame,
        peer: Option<PeerId>,
        differences: Vec<Difference>,
        tape: Option<Tape>,
    ) {
        let origin = self.timeline.round().origin.0;
        let mut report = DesyncReport { frames: agreed - origin..=first - 1 - origin, peer, differences, replay: None };
        report.replay = tape.and_then(|tape| tape.into_replay(&report.to_string()));
        tracing::warn!(%report, "desync");
        self.desyncs += 1;
        self.news.push(Event::Desync(Box::new(report)));
    }

    /// Takes a state if it is the one that was voted for. If not, the next check asks again.
    fn repair(&mut self, session: &mut Session, net: &mut Net, frame: Frame, truth: u32, round: Round, state: &[u8]) {
        if !self.may_repair(session, net) {
            return;
        }
        let held =
            session.frames().is_some_and(|frames| frames.log.first() <= frame && frame <= self.timeline.confirmed());
        let voted =
            |game: &G, state: &mut G::State| game.validate(state).map(|()| vote(state.checksum(), round.ending));
        let genuine = self.timeline.inspect(state, voted).flatten() == Ok(truth);
        // Only the result was voted on. The rest follows from the log, and is right here already.
        let genuine = genuine && round.origin == self.timeline.round().origin;
        let round = Round { ending: round.ending, ..self.timeline.round().clone() };
        let confirmed = self.timeline.confirmed();
        // A state that the host has loaded since, or is about to, mends this one as well.
        let follows = frame > self.loads.last && self.timeline.stop.is_none();
        if held && follows && genuine && self.replace(frame, round, state, true).is_ok() {
            (self.dispute.mended, self.dispute.reported) = (confirmed, false);
            self.repairs.count(net.awake());
        }
    }

    /// Ends the match instead, if there have been too many repairs of late.
    fn may_repair(&mut self, session: &mut Session, net: &mut Net) -> bool {
        if !self.repairs.allow_another(net.awake()) {
            session.finish(net, End::Desync);
        }
        session.end().is_none()
    }

    /// Reports that a follower's state at `frame` is not the members', and fetches another if the policy says so.
    pub(super) fn handle_astray(&mut self, session: &mut Session, net: &mut Net, frame: Frame) {
        if !std::mem::replace(&mut self.dispute.disputed, true) {
            let tape = session.frames().and_then(|frames| self.lead_up(&frames.log, frame));
            self.report_desync(frame - self.check_every, frame, None, Vec::new(), tape);
            match session.frames().map(|frames| frames.rules.on_desync) {
                Some(OnDesync::End) => session.finish(net, End::Desync),
                Some(OnDesync::Repair | OnDesync::TrustHost)
                    if self.may_repair(session, net) && session.refetch(net) =>
                {
                    self.repairs.count(net.awake());
                }
                _ => {}
            }
        }
    }

    /// Gives up on an answer that is overdue, and ends the match once both sides have their reports.
    pub(super) fn mind_dispute(&mut self, session: &mut Session, net: &mut Net) {
        let is_late = |deadline: Deadline, peer| {
            deadline.has_passed(net.awake(), link_to(session, net, peer).map(|link| link.bulk_moved))
        };
        let over = session.end().is_some() || session.id().is_none();
        if let Some(mut open) = self
            .dispute
            .open
            .take_if(|open| over || is_late(open.deadline, open.peer) || !session.has_member(open.peer))
        {
            let first = open.frame;
            self.report(&mut open, first, Vec::new());
        }
        if let (Some((deadline, peer)), None) = (self.dispute.fatal, &self.dispute.open)
            && (over
                || is_late(deadline, peer)
                || link_to(session, net, peer).is_none_or(|link| link.is_idle(Lane::Bulk) && self.dispute.answered))
        {
            self.dispute.fatal = None;
            session.finish(net, End::Desync);
        }
    }
}
