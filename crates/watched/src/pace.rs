//! Which pages to arm again, and when to stop watching.
//!
//! An open page is copied by every snapshot and restore. An armed one costs nothing until it is written, and then a
//! fault that takes about as long as a copy or two. So a page that is written all the time is best left open. The only way
//! to learn whether it still is, is to arm it: each snapshot arms some open pages, and more next time if they stay armed.

use std::ops::Range;

use crate::ledger::Ledger;

/// A snapshot arms at least one in so many of the open pages.
const LEAST: usize = 64;
/// It arms at most one in so many of all pages, which bounds what faults can add to a plain copy.
const MOST: usize = 8;
/// The snapshots that a rest lasts.
const REST: u32 = 32;

/// What a snapshot does to the watch.
pub enum Plan {
    Nothing,
    Arm(Range<usize>),
    Disarm,
}

#[derive(Default)]
pub struct Pace {
    /// Whether the open pages are the game's own doing, and not those of a start or a load.
    settled: bool,
    /// The snapshots left for which everything is copied, and the system is not asked.
    rest: u32,
    /// How many pages to arm.
    quota: usize,
    /// Where to look for them.
    cursor: usize,
    /// The open pages that the last snapshot armed.
    sample: Vec<usize>,
}

impl Pace {
    pub fn new(pages: usize) -> Pace {
        Pace { sample: Vec::with_capacity(pages.div_ceil(MOST)), ..Pace::default() }
    }

    pub fn is_resting(&self) -> bool {
        self.rest > 0
    }

    /// Notes that a load has written every page.
    pub fn unsettle(&mut self) {
        self.settled = false;
    }

    /// Plans for a snapshot that found `open` pages, which are marked in the ledger.
    pub fn plan(&mut self, ledger: &Ledger, open: usize) -> Plan {
        let pages = ledger.pages();
        let (armed, reopened) = (self.sample.len(), self.sample.drain(..).filter(|&it| ledger.is_open(it)).count());
        if self.is_resting() {
            self.rest -= 1;
            return Plan::Nothing;
        }
        if !self.settled {
            self.settled = true;
            return Plan::Arm(0..pages);
        }
        // Two fifths of the pages, copied one by one, take as long as all of them in one piece.
        if open * 5 > pages * 2 && reopened * 6 > armed {
            (self.rest, self.quota) = (REST, 0);
            return Plan::Disarm;
        }
        let wanted = if reopened * 2 > armed { self.quota / 2 } else { self.quota * 2 };
        self.quota = wanted.clamp(open.div_ceil(LEAST), pages.div_ceil(MOST));
        self.choose(ledger, open)
    }

    /// Takes the next open pages, in turn.
    fn choose(&mut self, ledger: &Ledger, open: usize) -> Plan {
        let cursor = if open <= self.quota { 0 } else { self.cursor };
        for start in [cursor, 0] {
            self.sample.extend((start..ledger.pages()).filter(|&page| ledger.is_open(page)).take(self.quota));
            if let (Some(&first), Some(&last)) = (self.sample.first(), self.sample.last()) {
                self.cursor = last + 1;
                return Plan::Arm(first..last + 1);
            }
        }
        Plan::Nothing
    }
}
