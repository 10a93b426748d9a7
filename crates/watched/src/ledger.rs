//! When each page last changed, and the stamps that name such times.

use std::iter;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// Never 0, so that no ledger knows the stamp 0.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// An epoch is the time between two looks at the system's record. A stamp is a ledger's id above an epoch.
pub struct Ledger {
    id: u64,
    epoch: u32,
    /// By page, the last epoch in which it may have been written.
    changed: Vec<u32>,
}

impl Ledger {
    pub fn new(pages: usize) -> Ledger {
        Ledger { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), epoch: 0, changed: vec![0; pages] }
    }

    pub fn pages(&self) -> usize {
        self.changed.len()
    }

    pub fn next_epoch(&mut self) {
        if self.epoch == u32::MAX {
            *self = Ledger::new(self.pages());
        }
        self.epoch += 1;
    }

    pub fn mark(&mut self, pages: Range<usize>) {
        self.changed[pages].fill(self.epoch);
    }

    /// Whether the page was marked in this epoch.
    pub fn is_open(&self, page: usize) -> bool {
        self.changed[page] == self.epoch
    }

    pub fn stamp(&self) -> u64 {
        self.id << 32 | u64::from(self.epoch)
    }

    /// The runs of pages that may have changed since `stamp`, or `None` if it is not one of this ledger's.
    pub fn since(&self, stamp: u64) -> Option<impl Iterator<Item = Range<usize>>> {
        let (then, mut end) = (stamp as u32, 0);
        let runs = iter::from_fn(move || {
            let start = end + self.changed[end..].iter().position(|&epoch| epoch > then)?;
            end = start + self.changed[start..].iter().take_while(|&&epoch| epoch > then).count();
            Some(start..end)
        });
        (stamp >> 32 == self.id && then <= self.epoch).then_some(runs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_from_before_the_epochs_ran_out_are_foreign() {
        let mut ledger = Ledger::new(4);
        ledger.next_epoch();
        let first = ledger.stamp();
        ledger.epoch = u32::MAX;
        ledger.mark(1..3);
        let last = ledger.stamp();
        assert_eq!(ledger.since(first).unwrap().next(), Some(1..3));
        ledger.next_epoch();
        assert!(ledger.since(first).is_none() && ledger.since(last).is_none());
        assert_eq!(ledger.since(ledger.stamp()).unwrap().count(), 0);
    }
}
