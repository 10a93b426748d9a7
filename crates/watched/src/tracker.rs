//! Copies between a region and its snapshots, while the system watches.

use std::hint::black_box;
use std::io;
use std::ops::Range;

use crate::ledger::Ledger;
use crate::pace::{Pace, Plan};
use crate::system::{Region, Watch};

/// A page is armed only just after it was marked, so the ledger and the open pages together miss no write.
/// After an error that no longer holds, and the tracker must be dropped.
pub struct Tracker {
    watch: Watch,
    ledger: Ledger,
    pace: Pace,
}

impl Tracker {
    /// Starts to watch a region that is still all zero.
    pub fn new(region: &mut Region) -> io::Result<Tracker> {
        let (watch, pages) = (Watch::new(region)?, region.pages());
        let mut tracker = Tracker { watch, ledger: Ledger::new(pages), pace: Pace::new(pages) };
        // An emulated system may accept the calls and record nothing.
        tracker.watch.arm(region, 0..1)?;
        black_box(region.bytes_mut())[0] = black_box(0);
        tracker.look(region)?;
        if tracker.ledger.is_open(0) { Ok(tracker) } else { Err(io::Error::other("the system missed a trial write")) }
    }

    /// Brings `bytes`, which were the region's at `stamp`, up to date. Returns their new stamp.
    pub fn snapshot(&mut self, region: &Region, bytes: &mut Vec<u8>, stamp: u64) -> io::Result<u64> {
        let (open, live) = (self.look(region)?, region.bytes());
        match self.ledger.since(stamp).filter(|_| bytes.len() == live.len()) {
            Some(runs) => runs.map(|run| span(region, run)).for_each(|at| copy(&mut bytes[at.clone()], &live[at])),
            None => copy_all(bytes, live),
        }
        match self.pace.plan(&self.ledger, open) {
            Plan::Nothing => {}
            Plan::Arm(pages) => self.watch.arm(region, pages)?,
            Plan::Disarm => self.watch.disarm(region)?,
        }
        Ok(self.ledger.stamp())
    }

    /// Gives the region the `bytes` that it had at `stamp`. The next look finds these writes like any others.
    pub fn restore(&mut self, region: &mut Region, bytes: &[u8], stamp: u64) -> io::Result<()> {
        let open = self.look(region)?;
        let Some(runs) = self.ledger.since(stamp) else {
            self.watch.disarm(region)?;
            self.pace.unsettle();
            copy(region.bytes_mut(), bytes);
            return Ok(());
        };
        if open == region.pages() {
            copy(region.bytes_mut(), bytes);
            return Ok(());
        }
        for page in runs.flatten() {
            let at = span(region, page..page + 1);
            let (live, saved) = (&mut region.bytes_mut()[at.clone()], &bytes[at]);
            // Writing an armed page costs a fault, and it may have been open for a while with no write.
            if self.ledger.is_open(page) || live != saved {
                copy(live, saved);
            }
        }
        Ok(())
    }

    /// Marks the open pages in a new epoch, and counts them.
    fn look(&mut self, region: &Region) -> io::Result<usize> {
        self.ledger.next_epoch();
        let mut open = 0;
        let mut mark = |pages: Range<usize>| {
            open += pages.len();
            self.ledger.mark(pages);
        };
        if self.pace.is_resting() {
            mark(0..region.pages())
        } else {
            self.watch.open_pages(region, mark)?
        }
        Ok(open)
    }
}

/// The bytes of some pages. The last page may be short.
fn span(region: &Region, pages: Range<usize>) -> Range<usize> {
    pages.start * region.page_size()..region.bytes().len().min(pages.end * region.page_size())
}

/// On an AMD EPYC one `memcpy` of 2 KiB to 1 MiB is slow if its ends lie 16 bytes apart within their pages, as those
/// of a region and a large `Vec` do.
pub fn copy(to: &mut [u8], from: &[u8]) {
    const PIECE: usize = 2048;
    if from.len() >= 1 << 20 {
        return to.copy_from_slice(from);
    }
    to.chunks_mut(PIECE).zip(from.chunks(PIECE)).for_each(|(to, from)| to.copy_from_slice(from));
}

/// The same for a buffer of any length.
pub fn copy_all(to: &mut Vec<u8>, from: &[u8]) {
    if to.len() == from.len() { copy(to, from) } else { from.clone_into(to) }
}
