//! Compares the members' checksums of each checked frame.

use std::collections::VecDeque;

use crate::state::Checksum;
use crate::timeline::Ending;
use crate::{Frame, PeerId, limits};

/// What peers compare: the state, and the result too once there is one.
pub(crate) fn vote(checksum: Checksum, ending: Option<Ending>) -> u32 {
    let result =
        ending.map_or(0, |it| Checksum::of([it.frame.0, it.winners.0.into()].map(u64::to_le_bytes).as_flattened()).0);
    (checksum.0 ^ result) as u32
}

/// The members' votes on the state at one frame.
#[derive(Clone, Copy)]
pub(crate) struct Votes {
    pub frame: Frame,
    votes: [(PeerId, u32); limits::SEATS],
    count: usize,
    /// The members from this id on took their states from another, and have not yet agreed with everyone.
    proven: PeerId,
}

impl Votes {
    pub fn of(frame: Frame, cast: impl IntoIterator<Item = (PeerId, u32)>) -> Votes {
        let mut votes = Votes { frame, votes: Default::default(), count: 0, proven: PeerId(u32::MAX) };
        cast.into_iter().for_each(|(peer, vote)| votes.add(peer, vote));
        votes
    }

    /// A member's first vote counts.
    fn add(&mut self, peer: PeerId, vote: u32) {
        if self.vote_of(peer).is_none() && self.count < limits::SEATS {
            self.votes[self.count] = (peer, vote);
            self.count += 1;
            self.votes[..self.count].sort_unstable();
        }
    }

    /// In order of id.
    pub fn all(&self) -> &[(PeerId, u32)] {
        &self.votes[..self.count]
    }

    pub fn vote_of(&self, peer: PeerId) -> Option<u32> {
        self.all().iter().find(|vote| vote.0 == peer).map(|vote| vote.1)
    }

    pub fn is_unanimous(&self) -> bool {
        self.all().iter().all(|vote| vote.1 == self.votes[0].1)
    }

    /// The checksum that more than half of the voters have. A newcomer's state is only its server's word again, so it
    /// has no say where two others can check each other.
    pub fn majority(&self) -> Option<u32> {
        let proven = &self.all()[..self.all().partition_point(|vote| vote.0 < self.proven)];
        let voters = if proven.len() >= 2 { proven } else { self.all() };
        let share = |sum| voters.iter().filter(|vote| vote.1 == sum).count();
        voters.iter().map(|vote| vote.1).find(|&sum| share(sum) * 2 > voters.len())
    }
}

/// The checks that are still open, oldest first.
pub(crate) struct Tally {
    open: VecDeque<Votes>,
    /// The frame of the last check that was closed.
    pub closed: Frame,
    /// The members with lower ids are founders, or have been in a unanimous check.
    pub proven: PeerId,
}

impl Tally {
    pub fn new(closed: Frame) -> Tally {
        Tally { open: VecDeque::with_capacity(32), closed, proven: PeerId(u32::MAX) }
    }

    pub fn vote(&mut self, frame: Frame, peer: PeerId, sum: u32) {
        if frame <= self.closed {
            return;
        }
        let at = self.open.partition_point(|check| check.frame < frame);
        if self.open.get(at).is_none_or(|check| check.frame != frame) {
            self.open.insert(at, Votes::of(frame, []));
        }
        self.open[at].add(peer, sum);
    }

    /// Strikes a member's votes on the frames after `frame`.
    pub fn strike(&mut self, peer: PeerId, frame: Frame) {
        for check in self.open.iter_mut().filter(|check| check.frame > frame) {
            if let Some(at) = check.all().iter().position(|vote| vote.0 == peer) {
                check.votes.copy_within(at + 1.., at);
                check.count -= 1;
            }
        }
    }

    /// Closes the oldest check, if `is_complete` says so.
    #[inline]
    pub fn close_if(&mut self, is_complete: impl FnOnce(&Votes) -> bool) -> Option<Votes> {
        let check = Votes { proven: self.proven, ..self.open.pop_front_if(|check| is_complete(check))? };
        self.closed = check.frame;
        if let Some((newest, _)) = check.all().last().filter(|_| check.is_unanimous()) {
            self.proven = self.proven.max(PeerId(newest.0.saturating_add(1)));
        }
        Some(check)
    }

    pub fn len(&self) -> usize {
        self.open.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_close_in_order_with_each_members_first_vote() {
        let mut tally = Tally::new(Frame(10));
        for (frame, peer, vote) in [(30, 0, 1), (20, 2, 7), (20, 0, 7), (20, 0, 8), (20, 1, 9), (10, 0, 1), (30, 1, 2)]
        {
            tally.vote(Frame(frame), PeerId(peer), vote);
        }
        tally.strike(PeerId(1), Frame(20));
        let (first, second) = (tally.close_if(|_| true).unwrap(), tally.close_if(|_| true).unwrap());
        assert_eq!((first.frame, first.majority(), first.is_unanimous()), (Frame(20), Some(7), false));
        assert_eq!((second.all(), tally.closed, tally.len()), (&[(PeerId(0), 1)][..], Frame(30), 0));
    }
}
