//! A local seat's input while it waits for its frame to be written.

use std::time::Duration;

use crate::{Frame, Time};

/// A sample is merged for at least this long, and about twice as long at most. So a tap in a stall is played, and what was
/// pressed all through a long one does not fire at once.
const LIFE: Duration = Duration::from_millis(200);

pub(super) struct Samples<I> {
    frame: Frame,
    /// Those of the `LIFE` before `since`, and those since.
    older: Option<I>,
    newer: I,
    since: Time,
}

impl<I> Samples<I> {
    /// Adds a sample for `frame` to those that are `kept`.
    #[inline]
    pub fn add(kept: Option<Self>, frame: Frame, now: Time, input: I, merge: impl Fn(I, I) -> I) -> Self {
        match kept.filter(|it| it.frame == frame && now < it.since + LIFE * 2) {
            Some(it) if now < it.since + LIFE => Samples { newer: merge(it.newer, input), ..it },
            kept => Samples { frame, older: kept.map(|it| it.newer), newer: input, since: now },
        }
    }

    /// The input that they make, if they are for `frame`.
    #[inline]
    pub fn into_input(self, frame: Frame, merge: impl Fn(I, I) -> I) -> Option<I> {
        (self.frame == frame).then(|| self.older.into_iter().fold(self.newer, |newer, older| merge(older, newer)))
    }
}
