//! Memory from the operating system, and its record of writes. All of the crate's `unsafe` is under this module.
//!
//! Each system has `page_size`, `allocate`, `free` and a `Watch`. A page of a watch is *armed* or *open*. `arm` arms
//! pages, a write opens one, and `open_pages` lists at least all that are not armed. `disarm` may open them all.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "other.rs")]
mod os;

use std::io::{self, ErrorKind};
use std::ptr::NonNull;
use std::slice;

pub use os::Watch;

/// Zeroed whole pages that never move.
pub struct Region {
    base: NonNull<u8>,
    len: usize,
    page: usize,
}

// SAFETY: a region owns its bytes as a `Box<[u8]>` does, and any thread may free them.
unsafe impl Send for Region {}
// SAFETY: a shared reference only reads.
unsafe impl Sync for Region {}

impl Region {
    pub fn zeroed(len: usize) -> io::Result<Region> {
        let page = os::page_size();
        let fits = |size: &usize| (1..=isize::MAX as usize).contains(size);
        let size = len.checked_next_multiple_of(page).filter(fits).ok_or(ErrorKind::InvalidInput.into());
        match size.and_then(os::allocate) {
            Ok(base) => Ok(Region { base, len, page }),
            Err(error) => Err(because(&format!("cannot make a region of {len} bytes"), error)),
        }
    }

    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.base.as_ptr()
    }

    pub fn page_size(&self) -> usize {
        self.page
    }

    pub fn pages(&self) -> usize {
        self.len.div_ceil(self.page)
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `len` initialised bytes are ours until the drop.
        unsafe { slice::from_raw_parts(self.base(), self.len) }
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and `&mut self` excludes every other slice.
        unsafe { slice::from_raw_parts_mut(self.base(), self.len) }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: this is what `allocate` gave for this size, and no slice of it outlives `self`.
        unsafe { os::free(self.base, self.pages() * self.page) }
    }
}

fn because(what: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{what}: {error}"))
}
