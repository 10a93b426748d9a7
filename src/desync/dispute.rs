//! What follows a mismatch: whom to ask, what to answer, and when to give up.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::votes::Votes;
use crate::link::LEAST_RATE;
use crate::protocol::delta::{Delta, Holdings};
use crate::replay::Tape;
use crate::state::Checksum;
use crate::timeline::Round;
use crate::{Frame, OnDesync, PeerId, Time};

/// How long an answer is waited for, from the question or from the last of it that arrived.
const PATIENCE: Duration = Duration::from_secs(3);
/// A peer that needs more repairs than this in a minute has a fault that no state can mend.
const REPAIRS: usize = 3;
const MINUTE: Duration = Duration::from_secs(60);

/// The body of an evidence transfer.
#[derive(Serialize, Deserialize)]
pub(crate) enum Note {
    /// The asker's checksums up to the check at `frame`, whether it wants the state there, and its baseline.
    Ask { frame: Frame, sums: Vec<(Frame, Checksum)>, repair: bool, holdings: Holdings },
    /// The first frame whose checksums differ, the state there or soon after, and the state at `frame` if wanted.
    Answer { frame: Frame, first: Frame, states: Vec<(Frame, Delta)>, round: Round },
}

/// What to do about a mismatch.
#[derive(Debug, PartialEq)]
pub(crate) struct Question {
    pub peer: PeerId,
    /// The vote of the state to take, if this peer's is the wrong one.
    pub truth: Option<u32>,
    /// Whether the match ends once both sides have their reports.
    pub fatal: bool,
}

/// A question that waits for its answer.
pub(crate) struct Open {
    pub frame: Frame,
    pub peer: PeerId,
    pub truth: Option<u32>,
    pub evidence: Evidence,
    pub deadline: Deadline,
    /// The replay for the report.
    pub tape: Option<Tape>,
}

#[derive(Default)]
pub(crate) struct Dispute {
    pub open: Option<Open>,
    /// Whether the last check that was compared was a mismatch.
    pub disputed: bool,
    /// Whether the game has been told of this desync, which is done once however many checks it lasts.
    pub reported: bool,
    /// When the match ends at the latest, and the peer that must first get its answer.
    pub fatal: Option<(Deadline, PeerId)>,
    pub answered: bool,
    /// This peer's votes up to here were cast before its last repair.
    pub mended: Frame,
}

impl Dispute {
    /// The frame from which the log must be kept, to run it again after a repair.
    pub fn needs(&self) -> Option<Frame> {
        self.open.as_ref().map(|open| open.frame)
    }

    pub fn is_busy(&self) -> bool {
        self.open.is_some() || self.fatal.is_some()
    }

    /// Takes the votes on a check, of which `own` is this peer's. It asks a peer that is `linked` if it can.
    pub fn handle_votes(
        &mut self,
        votes: &Votes,
        own: Option<u32>,
        policy: OnDesync,
        linked: impl Fn(PeerId) -> bool,
    ) -> Option<Question> {
        self.disputed = !votes.is_unanimous();
        self.reported &= self.disputed || self.open.is_some();
        let own = own.filter(|_| self.disputed && !self.is_busy() && votes.frame > self.mended)?;
        let truth = match policy {
            OnDesync::Repair => votes.majority(),
            OnDesync::TrustHost => votes.majority().or(votes.all().first().map(|vote| vote.1)),
            OnDesync::Report | OnDesync::End => None,
        };
        let fatal = truth.is_none() && policy != OnDesync::Report;
        let truth = truth.filter(|&truth| truth != own);
        if self.reported && truth.is_none() && !fatal {
            return None;
        }
        let others = votes.all().iter().filter(|vote| truth.map_or(vote.1 != own, |truth| vote.1 == truth));
        others.min_by_key(|vote| !linked(vote.0)).map(|&(peer, _)| Question { peer, truth, fatal })
    }
}

/// When to stop waiting for an answer.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    earliest: Time,
    latest: Time,
}

impl Deadline {
    /// For an answer with two states of this many bytes, which can come only from a peer that is `linked`.
    pub fn new(now: Time, state_size: usize, linked: bool) -> Deadline {
        let earliest = now + if linked { PATIENCE } else { Duration::ZERO };
        Deadline { earliest, latest: earliest + Duration::from_secs(2 * state_size as u64 / LEAST_RATE) }
    }

    /// Whether it has passed, if the link's bulk lane last `moved` then.
    pub fn has_passed(self, now: Time, moved: Option<Time>) -> bool {
        now >= moved.map_or(self.earliest, |moved| (moved + PATIENCE).clamp(self.earliest, self.latest))
    }
}

/// The states that this peer has taken to mend its own.
#[derive(Default)]
pub(crate) struct Repairs {
    pub total: u64,
    recent: Vec<Time>,
}

impl Repairs {
    pub fn allow_another(&mut self, now: Time) -> bool {
        self.recent.retain(|&at| now.since(at) < MINUTE);
        self.recent.len() < REPAIRS
    }

    pub fn count(&mut self, now: Time) {
        self.recent.push(now);
        self.total += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What peer `me` makes of these votes. It has no link to peer 0.
    fn question(sums: &[u32], me: usize, policy: OnDesync) -> Option<(u32, Option<u32>, bool)> {
        let votes = Votes::of(Frame(30), (0..).map(PeerId).zip(sums.iter().copied()));
        let question = Dispute::default().handle_votes(&votes, Some(sums[me]), policy, |peer| peer != PeerId(0));
        question.map(|it| (it.peer.0, it.truth, it.fatal))
    }

    #[test]
    fn the_policy_decides_whose_state_is_taken() {
        assert_eq!(question(&[7, 7, 7], 0, OnDesync::Repair), None);
        assert_eq!(question(&[7, 7, 8], 2, OnDesync::Repair), Some((1, Some(7), false)));
        assert_eq!(question(&[7, 7, 8], 1, OnDesync::Repair), Some((2, None, false)));
        assert_eq!(question(&[7, 8], 1, OnDesync::Repair), Some((0, None, true)));
        assert_eq!(question(&[7, 8], 1, OnDesync::TrustHost), Some((0, Some(7), false)));
        assert_eq!(question(&[7, 7, 8], 2, OnDesync::Report), Some((1, None, false)));
        assert_eq!(question(&[7, 7, 8], 2, OnDesync::End), Some((1, None, true)));
    }

    #[test]
    fn a_fourth_repair_must_wait_for_a_minute() {
        let mut repairs = Repairs::default();
        (0..3).for_each(|_| repairs.count(Time::ZERO));
        assert!(!repairs.allow_another(Time::ZERO + MINUTE / 2) && repairs.allow_another(Time::ZERO + MINUTE));
    }
}
