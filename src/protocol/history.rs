//! The cuts that a side has made, and which of two sides stands after a split.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::input::{InputLog, Kind};
use crate::{Frame, PeerId, Reason, Seats, codec, limits};

/// How many cuts a history remembers.
const KEPT: usize = 32;

/// How a member left. Each survivor reports what it saw, and the cut holds what follows from all their reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Parting {
    /// Whether it gave the match up.
    pub resigned: bool,
    /// The frames before this one were written before anyone knew that they wait for it.
    pub awaited: Frame,
}

impl Parting {
    pub fn join(self, other: Parting) -> Parting {
        Parting { resigned: self.resigned || other.resigned, awaited: self.awaited.max(other.awaited) }
    }

    /// Marks what of it is not yet confirmed in a log, for seats that are empty from `end` on.
    pub fn enter(self, log: &mut InputLog, seats: Seats, end: Frame) {
        if end >= log.confirmed() {
            log.mark(end, seats, if self.resigned { Kind::Resigned } else { Kind::Left });
        }
        let furthest = end + u64::from(limits::WINDOW + limits::DELAY + 1);
        let frames = end.max(log.confirmed()).until(self.awaited.min(furthest));
        frames.for_each(|frame| log.mark(frame, seats, Kind::Awaited));
    }
}

/// A member that has been closed, and the end of its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Closure {
    pub peer: PeerId,
    pub reason: Reason,
    pub end: Frame,
    pub parting: Parting,
}

/// The agreed ends of some members' streams.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub ends: Vec<Closure>,
    pub survivors: Vec<PeerId>,
}

/// Orders cuts: more survivors, then a longer-standing host, then a hash that breaks any tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Rank {
    survivors: u8,
    host: Reverse<PeerId>,
    hash: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct History {
    forgotten: u64,
    ranks: Vec<Rank>,
}

/// How one history relates to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    /// Equal to the other, or the other with more cuts after it.
    Contains,
    /// The other is this one with more cuts after it.
    Behind,
    Wins,
    Loses,
}

impl History {
    pub fn era(&self) -> u64 {
        self.forgotten.saturating_add(self.ranks.len() as u64)
    }

    /// How many peers were left after the last cut.
    pub fn survivors(&self) -> usize {
        self.ranks.last().map_or(0, |rank| rank.survivors.into())
    }

    pub fn push(&mut self, cut: &Cut) {
        // Peers may give different reasons for the same cut.
        let ends: Vec<_> = cut.ends.iter().map(|it| (it.peer, it.end, it.parting)).collect();
        self.ranks.push(Rank {
            survivors: cut.survivors.len() as u8,
            host: Reverse(cut.survivors.first().copied().unwrap_or_default()),
            hash: xxhash_rust::xxh3::xxh3_64(&codec::encode(&(ends, &cut.survivors))),
        });
        if self.ranks.len() > KEPT {
            self.ranks.remove(0);
            self.forgotten = self.forgotten.saturating_add(1);
        }
    }

    /// The first cut that differs decides. Later cuts cannot change that, so two sides never both yield.
    pub fn compare(&self, other: &History) -> Relation {
        let from = self.forgotten.max(other.forgotten);
        let since = |history: &History| usize::try_from(from - history.forgotten).unwrap_or(usize::MAX);
        let mut pairs = self.ranks.iter().skip(since(self)).zip(other.ranks.iter().skip(since(other)));
        match pairs.find(|(ours, theirs)| ours != theirs) {
            Some((ours, theirs)) if ours > theirs => Relation::Wins,
            Some(_) => Relation::Loses,
            None if self.era() < other.era() => Relation::Behind,
            None => Relation::Contains,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(cuts: &[&[u32]]) -> History {
        let mut history = History::default();
        for survivors in cuts {
            history.push(&Cut { ends: Vec::new(), survivors: survivors.iter().copied().map(PeerId).collect() });
        }
        history
    }

    #[test]
    fn size_then_rank_at_the_split_decide_whatever_follows() {
        assert_eq!(after(&[&[1, 2], &[2]]).compare(&after(&[&[0]])), Relation::Wins);
        assert_eq!(after(&[&[0]]).compare(&after(&[&[1, 2], &[2]])), Relation::Loses);
        assert_eq!(after(&[&[0]]).compare(&after(&[&[1]])), Relation::Wins);
        assert_eq!(after(&[]).compare(&after(&[&[1]])), Relation::Behind);
        assert_eq!(after(&[&[1]]).compare(&after(&[])), Relation::Contains);
    }

    #[test]
    fn a_long_history_stays_short_and_comparable() {
        let shared: Vec<&[u32]> = vec![&[0, 1, 2]; 100];
        let (ours, theirs) =
            (after(&[&shared[..], &[&[1, 2]]].concat()), after(&[&shared[..], &[&[0], &[0]]].concat()));
        assert_eq!((ours.era(), ours.ranks.len()), (101, KEPT));
        assert_eq!((ours.compare(&theirs), theirs.compare(&ours)), (Relation::Wins, Relation::Loses));
    }
}
