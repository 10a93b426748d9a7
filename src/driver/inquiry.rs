//! What follows a mismatch: the peers trade evidence, the game gets a report, and the policy is applied.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::event::{DesyncReport, Event};
use super::evidence::Evidence;
use super::running::Running;
use crate::replay::Tape;
use crate::session::{Ballot, Session};
use crate::state::{Checksum, Difference, State};
use crate::timeline::{Ending, Round};
use crate::{End, Frame, Game, OnDesync, PeerId, Time, codec};

/// How long an answer is waited for, besides the time that its states take.
const PATIENCE: Duration = Duration::from_secs(3);
const BYTES_A_SECOND: u64 = 100_000;
/// A peer that needs more repairs than this in a minute has a fault that no state can mend.
const REPAIRS: usize = 3;
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
enum Note {
    /// The asker's checksums up to the check at `frame`, and whether it wants the state there.
    Ask { frame: Frame, sums: Vec<(Frame, Checksum)>, repair: bool },
    /// The first frame whose checksums differ, the state there or soon after, and the state at `frame` if wanted.
    Answer { frame: Frame, first: Frame, states: Vec<(Frame, Vec<u8>)>, round: Round },
}

/// What peers compare: the state, and the result too once there is one.
pub(super) fn vote(checksum: Checksum, ending: Option<Ending>) -> u32 {
    let result =
        ending.map_or(0, |it| Checksum::of([it.frame.0, it.winners.0.into()].map(u64::to_le_bytes).as_flattened()).0);
    (checksum.0 ^ result) as u32
}

struct Open {
    frame: Frame,
    peer: PeerId,
    evidence: Evidence,
    /// The checksum of the state to take, if this peer's is the wrong one.
    truth: Option<u32>,
    deadline: Time,
    /// The replay for the report.
    tape: Option<Tape>,
}

#[derive(Default)]
pub(super) struct Inquiry {
    open: Option<Open>,
    /// Whether the last check that was compared was a mismatch.
    pub disputed: bool,
    reported: bool,
    /// When the match ends at the latest, and the peer that must first get its answer.
    fatal: Option<(Time, PeerId)>,
    answered: bool,
    /// This peer's votes up to here were cast before its last repair.
    mended: Frame,
}

impl Inquiry {
    /// The frame from which the log must be kept, to run it again after a repair.
    pub fn needs(&self) -> Option<Frame> {
        self.open.as_ref().map(|open| open.frame)
    }

    pub fn is_busy(&self) -> bool {
        self.open.is_some() || self.fatal.is_some()
    }
}

impl<G: Game> Running<G> {
    pub(super) fn on_ballot(&mut self, session: &mut Session, ballot: &Ballot) {
        let inquiry = &mut self.inquiry;
        inquiry.disputed = !ballot.is_unanimous();
        inquiry.reported &= inquiry.disputed || inquiry.open.is_some();
        let (Some(own), Some(play)) = (session.id().and_then(|id| ballot.vote_of(id)), &session.play) else { return };
        if !inquiry.disputed || inquiry.is_busy() || ballot.frame <= inquiry.mended {
            return;
        }
        let policy = play.charter.on_desync;
        let truth = match policy {
            OnDesync::Repair if !session.is_client() => ballot.majority(),
            // A client's ballot has two votes, and the referee's is the first.
            OnDesync::Repair | OnDesync::TrustHost => ballot.majority().or(ballot.votes().first().map(|vote| vote.1)),
            OnDesync::Report | OnDesync::End => None,
        };
        let fatal = truth.is_none() && policy != OnDesync::Report;
        let truth = truth.filter(|&truth| truth != own);
        if inquiry.reported && truth.is_none() && !fatal {
            return;
        }
        let others = ballot.votes().iter().filter(|vote| truth.map_or(vote.1 != own, |truth| vote.1 == truth));
        let Some(&(peer, _)) = others.min_by_key(|vote| session.parcel_link(vote.0).is_none()) else { return };
        let tape = (!inquiry.reported).then(|| self.lead_up(&play.log, ballot.frame)).flatten();
        let evidence = self.evidence.leading_to(ballot.frame);
        let ask =
            Note::Ask { frame: ballot.frame, sums: evidence.sums.iter().copied().collect(), repair: truth.is_some() };
        session.send_inquiry(peer, &codec::encode(&ask));
        let travel = Duration::from_secs(2 * evidence.size as u64 / BYTES_A_SECOND);
        let deadline = session.now().awake + session.parcel_link(peer).map_or(Duration::ZERO, |_| PATIENCE + travel);
        self.inquiry.fatal = fatal.then_some((deadline, peer));
        // A referee asks nothing in return.
        self.inquiry.answered |= session.is_client();
        self.inquiry.open = Some(Open { frame: ballot.frame, peer, evidence, truth, deadline, tape });
    }

    pub(super) fn on_note(&mut self, session: &mut Session, peer: PeerId, bytes: &[u8]) {
        match codec::decode(bytes) {
            Ok(Note::Ask { frame, sums, repair }) if session.parcel_room(peer) => {
                self.answer(session, peer, frame, &sums, repair)
            }
            Ok(Note::Answer { frame, first, states, round }) => {
                let Some(mut open) = self.inquiry.open.take_if(|open| (open.peer, open.frame) == (peer, frame)) else {
                    return;
                };
                let both = states
                    .first()
                    .and_then(|(at, theirs)| Some((open.evidence.state_from(*at).filter(|it| it.0 == *at)?, theirs)));
                let differences =
                    both.map_or(Vec::new(), |((_, ours), theirs)| self.timeline.differences(ours, theirs));
                self.report(&mut open, first, differences);
                if let (Some(truth), Some((_, state))) = (open.truth, states.iter().find(|(at, _)| *at == frame)) {
                    self.repair(session, frame, truth, round, state);
                }
            }
            _ => {}
        }
    }

    fn answer(&mut self, session: &mut Session, peer: PeerId, frame: Frame, sums: &[(Frame, Checksum)], repair: bool) {
        let frozen = self.inquiry.open.as_ref().filter(|open| open.frame == frame).map(|open| &open.evidence);
        let evidence = frozen.unwrap_or(&self.evidence);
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
        let answer = Note::Answer { frame, first, states: states.into_iter().cloned().collect(), round };
        session.send_inquiry(peer, &codec::encode(&answer));
        self.inquiry.answered = true;
        // A referee sees no votes, so this is how it learns that a client has gone astray.
        if session.is_referee() && differing.is_some() {
            let agreed = sums.iter().map(|it| it.0).filter(|&at| at < first).max().unwrap_or(first - self.check_every);
            self.report_desync(agreed, first, Some(peer), Vec::new(), None);
        }
    }

    /// Reports a desync once, however many checks it lasts. `first` is the first state known to differ.
    fn report(&mut self, open: &mut Open, first: Frame, differences: Vec<Difference>) {
        if !std::mem::replace(&mut self.inquiry.reported, true) {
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
    fn repair(&mut self, session: &mut Session, frame: Frame, truth: u32, round: Round, state: &[u8]) {
        if !self.may_repair(session) {
            return;
        }
        let held =
            session.play.as_ref().is_some_and(|play| play.log.first() <= frame && frame <= self.timeline.confirmed());
        let voted =
            |game: &G, state: &mut G::State| game.validate(state).map(|()| vote(state.checksum(), round.ending));
        let genuine = self.timeline.inspect(state, voted).flatten() == Ok(truth);
        // Only the result was voted on. The rest follows from the log, and is right here already.
        let genuine = genuine && round.origin == self.timeline.round().origin;
        let round = Round { ending: round.ending, ..self.timeline.round().clone() };
        let confirmed = self.timeline.confirmed();
        if held && genuine && self.replace(frame, round, state, true).is_ok() {
            (self.inquiry.mended, self.inquiry.reported) = (confirmed, false);
            self.count_repair(session);
        }
    }

    /// Ends the match instead, if there have been too many repairs of late.
    fn may_repair(&mut self, session: &mut Session) -> bool {
        let now = session.now().awake;
        self.repaired.retain(|&at| now.since(at) < MINUTE);
        if self.repaired.len() >= REPAIRS {
            session.finish(End::Desync);
        }
        session.end().is_none()
    }

    fn count_repair(&mut self, session: &Session) {
        self.repaired.push(session.now().awake);
        self.repairs += 1;
    }

    /// Reports that a follower's state at `frame` is not the members', and fetches another if the policy says so.
    pub(super) fn on_astray(&mut self, session: &mut Session, frame: Frame) {
        if !std::mem::replace(&mut self.inquiry.disputed, true) {
            let tape = session.play.as_ref().and_then(|play| self.lead_up(&play.log, frame));
            self.report_desync(frame - self.check_every, frame, None, Vec::new(), tape);
            if self.may_repair(session) && session.mend() {
                self.count_repair(session);
            }
        }
    }

    /// Gives up on an answer that is overdue, and ends the match once both sides have their reports.
    pub(super) fn mind_inquiry(&mut self, session: &mut Session) {
        let now = session.now().awake;
        let over = session.end().is_some() || session.id().is_none();
        if let Some(mut open) =
            self.inquiry.open.take_if(|open| over || now >= open.deadline || !session.has_member(open.peer))
        {
            let first = open.frame;
            self.report(&mut open, first, Vec::new());
        }
        if let (Some((deadline, peer)), None) = (self.inquiry.fatal, &self.inquiry.open)
            && (over || now >= deadline || session.parcel_link(peer).is_none_or(|idle| idle && self.inquiry.answered))
        {
            self.inquiry.fatal = None;
            session.finish(End::Desync);
        }
    }
}
