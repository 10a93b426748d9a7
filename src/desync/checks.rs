//! Pairs a follower's votes with those that its feed brings.

use std::collections::VecDeque;

use crate::Frame;

/// The most of its own votes that a follower keeps waiting.
const KEPT: usize = 512;

/// The votes that have not yet met their match, oldest first.
pub(crate) struct Checks {
    theirs: VecDeque<(Frame, u32)>,
    own: VecDeque<(Frame, u32)>,
}

impl Checks {
    pub fn new() -> Checks {
        Checks { theirs: VecDeque::with_capacity(64), own: VecDeque::with_capacity(64) }
    }

    pub fn add_theirs(&mut self, frame: Frame, vote: u32) {
        if self.theirs.back().is_none_or(|last| last.0 < frame) {
            self.theirs.push_back((frame, vote));
        }
    }

    pub fn add_own(&mut self, frame: Frame, vote: u32) {
        if self.own.len() == KEPT {
            self.own.pop_front();
        }
        self.own.push_back((frame, vote));
    }

    /// The next frame on which both have voted, with the members' vote and this peer's.
    pub fn next_pair(&mut self) -> Option<(Frame, u32, u32)> {
        loop {
            let (&theirs, &own) = (self.theirs.front()?, self.own.front()?);
            self.theirs.pop_front_if(|it| it.0 <= own.0);
            self.own.pop_front_if(|it| it.0 <= theirs.0);
            if theirs.0 == own.0 {
                return Some((own.0, theirs.1, own.1));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_frames_with_both_votes_are_compared() {
        let mut checks = Checks::new();
        [(10, 1), (30, 3), (20, 9), (40, 4)]
            .into_iter()
            .for_each(|(frame, vote)| checks.add_theirs(Frame(frame), vote));
        [(20, 2), (30, 7)].into_iter().for_each(|(frame, vote)| checks.add_own(Frame(frame), vote));
        assert_eq!((checks.next_pair(), checks.next_pair()), (Some((Frame(30), 3, 7)), None));
        checks.add_own(Frame(40), 4);
        assert_eq!(checks.next_pair(), Some((Frame(40), 4, 4)));
    }
}
