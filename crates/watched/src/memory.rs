//! The region as a game sees it, and as a state.

use std::fmt::{self, Debug};
use std::io;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};

use crate::system::Region;
use crate::tracker::{Tracker, copy, copy_all};

/// Page-aligned bytes at a fixed address, whose snapshots and restores copy only the pages that were written.
///
/// Its saved bytes and checksum are those of the region itself, so peers agree whether or not their systems watch.
/// It cannot be duplicated.
pub struct Watched {
    region: Region,
    /// Or why everything is copied.
    tracker: io::Result<Tracker>,
}

impl Watched {
    /// A region of this many zero bytes. It fails if there are none or too many, but not if the system will not watch.
    pub fn zeroed(bytes: usize) -> io::Result<Watched> {
        let mut region = Region::zeroed(bytes)?;
        Ok(Watched { tracker: Tracker::new(&mut region), region })
    }

    /// The same, but always copied whole, as on a system that does not watch.
    pub fn unwatched(bytes: usize) -> io::Result<Watched> {
        Ok(Watched { region: Region::zeroed(bytes)?, tracker: Err(io::Error::other("it was made unwatched")) })
    }

    /// Whether the system watches the region, or else why it does not. An error can end a watch at any time.
    pub fn watching(&self) -> Result<(), &io::Error> {
        self.tracker.as_ref().map(drop)
    }

    /// The region as however many whole `T`s fit in it.
    pub fn view<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self[..self.filled_by::<T>()])
    }

    /// The same, for writing.
    pub fn view_mut<T: Pod>(&mut self) -> &mut [T] {
        let end = self.filled_by::<T>();
        bytemuck::cast_slice_mut(&mut self[..end])
    }

    /// The first byte, for foreign code. The pointer is valid until the drop, even if `self` moves.
    ///
    /// Nothing may use it while a slice of the region is in use, or during a call of [`State`]'s.
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.region.base()
    }

    fn filled_by<T>(&self) -> usize {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 4096, "a view's type is empty or over-aligned") };
        self.len() - self.len() % size_of::<T>()
    }

    /// Becomes `bytes`, which it held at `stamp` if that is one of its own.
    pub(crate) fn go_to(&mut self, bytes: &[u8], stamp: u64) -> Result<(), InvalidState> {
        if bytes.len() != self.len() {
            return Err(InvalidState::new(format!("its region has {} bytes, not {}", bytes.len(), self.len())));
        }
        if self.track(|tracker, region| tracker.restore(region, bytes, stamp)).is_none() {
            copy(self, bytes);
        }
        Ok(())
    }

    /// Works with the tracker if there is one, and gives it up for good if that fails.
    fn track<T>(&mut self, work: impl FnOnce(&mut Tracker, &mut Region) -> io::Result<T>) -> Option<T> {
        let result = work(self.tracker.as_mut().ok()?, &mut self.region);
        result.map_err(|cause| self.tracker = Err(cause)).ok()
    }
}

impl State for Watched {
    fn save(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.go_to(bytes, 0)
    }

    fn checksum(&mut self) -> Checksum {
        Checksum::of(self)
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        let stamp = self.track(|tracker, region| tracker.snapshot(region, &mut into.bytes, into.stamp));
        if stamp.is_none() {
            copy_all(&mut into.bytes, self);
        }
        into.stamp = stamp.unwrap_or(0);
        Ok(())
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), InvalidState> {
        self.go_to(&from.bytes, from.stamp)
    }

    fn hashes_saved_bytes(&self) -> bool {
        true
    }
}

impl Deref for Watched {
    type Target = [u8];
    #[inline]
    fn deref(&self) -> &[u8] {
        self.region.bytes()
    }
}

impl DerefMut for Watched {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        self.region.bytes_mut()
    }
}

impl Debug for Watched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watched").field("len", &self.len()).finish_non_exhaustive()
    }
}
