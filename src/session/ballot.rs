//! Compares the members' checksums of each checked frame.

use std::collections::VecDeque;

use crate::{Frame, PeerId, limits};

/// The members' checksums of the state at one frame.
#[derive(Clone, Copy)]
pub(crate) struct Ballot {
    pub frame: Frame,
    votes: [(PeerId, u32); limits::SEATS],
    count: usize,
}

impl Ballot {
    /// A referee's vote and a client's.
    pub(super) fn of_two(frame: Frame, referee: (PeerId, u32), client: (PeerId, u32)) -> Ballot {
        let mut votes = [client; limits::SEATS];
        votes[0] = referee;
        Ballot { frame, votes, count: 2 }
    }

    pub fn votes(&self) -> &[(PeerId, u32)] {
        &self.votes[..self.count]
    }

    pub fn vote_of(&self, peer: PeerId) -> Option<u32> {
        self.votes().iter().find(|vote| vote.0 == peer).map(|vote| vote.1)
    }

    pub fn is_unanimous(&self) -> bool {
        self.votes().iter().all(|vote| vote.1 == self.votes[0].1)
    }

    /// The checksum that more than half of the voters have.
    pub fn majority(&self) -> Option<u32> {
        let share = |sum| self.votes().iter().filter(|vote| vote.1 == sum).count();
        self.votes().iter().map(|vote| vote.1).find(|&sum| share(sum) * 2 > self.count)
    }
}

/// The ballots that are still open, oldest first.
pub(super) struct Ballots {
    open: VecDeque<Ballot>,
    /// The frame of the last ballot that was closed.
    pub closed: Frame,
}

impl Ballots {
    pub fn new(closed: Frame) -> Ballots {
        Ballots { open: VecDeque::with_capacity(32), closed }
    }

    pub fn vote(&mut self, frame: Frame, peer: PeerId, sum: u32) {
        if frame <= self.closed {
            return;
        }
        let at = self.open.partition_point(|ballot| ballot.frame < frame);
        if self.open.get(at).is_none_or(|ballot| ballot.frame != frame) {
            self.open.insert(at, Ballot { frame, votes: Default::default(), count: 0 });
        }
        let ballot = &mut self.open[at];
        if ballot.vote_of(peer).is_none() && ballot.count < limits::SEATS {
            ballot.votes[ballot.count] = (peer, sum);
            ballot.count += 1;
            ballot.votes[..ballot.count].sort_unstable();
        }
    }

    /// Strikes a member's votes on the frames after `frame`.
    pub fn strike(&mut self, peer: PeerId, frame: Frame) {
        for ballot in self.open.iter_mut().filter(|ballot| ballot.frame > frame) {
            if let Some(at) = ballot.votes().iter().position(|vote| vote.0 == peer) {
                ballot.votes.copy_within(at + 1.., at);
                ballot.count -= 1;
            }
        }
    }

    /// Closes the oldest ballot, if `is_complete` says so.
    pub fn close_if(&mut self, is_complete: impl FnOnce(&Ballot) -> bool) -> Option<Ballot> {
        let ballot = self.open.pop_front_if(|ballot| is_complete(ballot))?;
        self.closed = ballot.frame;
        Some(ballot)
    }

    pub fn len(&self) -> usize {
        self.open.len()
    }
}
