//! The wait before a match's or a rematch's first frame, until every player's game has loaded.

use std::time::Duration;

use crate::{Frame, Seats, Time};

/// Rounds are named by their origins. Where a frame stands for some rounds, it is those that begin before it.
pub(crate) struct Loading {
    /// The round that the timeline is in.
    pub origin: Frame,
    /// The rounds that may run.
    pub cleared: Frame,
    /// Whose games are still loading.
    pub(super) seats: Seats,
    since: Option<Time>,
}

impl Loading {
    /// For a peer that waits for no one, since it runs only what others have confirmed.
    pub(super) const NEVER: Loading = Loading::before(Frame(u64::MAX));

    const fn before(cleared: Frame) -> Loading {
        Loading { origin: Frame(0), cleared, seats: Seats::NONE, since: None }
    }

    /// For a player whose first frame is `start`.
    pub(super) fn of_player(start: Frame) -> Loading {
        Loading::before(first_origin(start))
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.origin >= self.cleared
    }

    /// Whether the round waits for a player whose first frame is `start`, and who has `loaded` these rounds.
    pub(super) fn awaits(&self, start: Frame, loaded: Frame) -> bool {
        self.is_on() && self.origin >= first_origin(start).max(loaded)
    }

    /// Notes who is still loading, and lets the round run if no one is. Returns whether they have had their `limit`.
    pub(super) fn wait_for(&mut self, seats: Seats, now: Time, limit: Duration) -> bool {
        self.seats = seats;
        if seats.is_empty() {
            (self.cleared, self.since) = (self.origin + 1, None);
            return false;
        }
        now.since(*self.since.get_or_insert(now)) > limit
    }
}

/// One who comes late takes part in loading only the rounds that begin after its first frame.
fn first_origin(start: Frame) -> Frame {
    if start == Frame(0) { start } else { start + 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_waits_for_those_who_were_there_before_it_and_each_has_its_own_limit() {
        let (mut loading, limit) = (Loading::of_player(Frame(0)), Duration::from_secs(30));
        assert!(loading.awaits(Frame(0), Frame(0)));
        assert!(!loading.awaits(Frame(0), Frame(1)) && !loading.awaits(Frame(5), Frame(0)));
        for (origin, from) in [(0, Time::ZERO), (90, (limit * 9).into())] {
            loading.origin = Frame(origin);
            assert!(loading.is_on() && !loading.wait_for(Seats(1), from, limit));
            assert!(loading.awaits(Frame(5), Frame(1)) == (origin > 0) && !loading.awaits(Frame(90), Frame(0)));
            assert!(loading.wait_for(Seats(1), from + limit * 2, limit));
            assert!(!loading.wait_for(Seats::NONE, from + limit * 2, limit) && !loading.is_on());
        }
    }
}
