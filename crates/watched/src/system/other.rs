//! Systems that do not say which pages were written.

use std::alloc::{self, Layout};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::ptr::NonNull;

use super::Region;

/// Apple's, which is a multiple of most others.
pub fn page_size() -> usize {
    16 << 10
}

pub fn allocate(size: usize) -> io::Result<NonNull<u8>> {
    let layout = Layout::from_size_align(size.max(1), page_size()).map_err(io::Error::other)?;
    // SAFETY: the layout is not empty.
    NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or(ErrorKind::OutOfMemory.into())
}

/// # Safety
///
/// `base` came from `allocate(size)`, and is not used again.
pub unsafe fn free(base: NonNull<u8>, size: usize) {
    // SAFETY: `allocate` checked this layout and allocated with it.
    unsafe { alloc::dealloc(base.as_ptr(), Layout::from_size_align_unchecked(size.max(1), page_size())) }
}

pub enum Watch {}

impl Watch {
    pub fn new(_: &Region) -> io::Result<Watch> {
        Err(io::Error::new(ErrorKind::Unsupported, "only Linux and Windows say which pages were written"))
    }

    pub fn open_pages(&mut self, _: &Region, _: impl FnMut(Range<usize>)) -> io::Result<()> {
        match *self {}
    }

    pub fn arm(&mut self, _: &Region, _: Range<usize>) -> io::Result<()> {
        match *self {}
    }

    pub fn disarm(&mut self, _: &Region) -> io::Result<()> {
        match *self {}
    }
}
