//! Windows' write watch.

use std::io;
use std::ops::Range;
use std::ptr::{self, NonNull};

use windows_sys::Win32::System::Memory::{
    GetWriteWatch, MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, ResetWriteWatch, VirtualAlloc, VirtualFree,
};

use super::{Region, because};

/// `windows-sys` has this only behind a large feature.
const MEM_WRITE_WATCH: u32 = 0x20_0000;

pub fn page_size() -> usize {
    4096
}

pub fn allocate(size: usize) -> io::Result<NonNull<u8>> {
    // SAFETY: with no address given, this touches no memory that is in use.
    let with = |flags| unsafe { VirtualAlloc(ptr::null(), size, MEM_RESERVE | MEM_COMMIT | flags, PAGE_READWRITE) };
    // Without the flag, the first use of a watch fails and says why.
    let base = NonNull::new(with(MEM_WRITE_WATCH)).or_else(|| NonNull::new(with(0)));
    base.map(NonNull::cast).ok_or_else(io::Error::last_os_error)
}

/// # Safety
///
/// `base` came from `allocate`, and is not used again.
pub unsafe fn free(base: NonNull<u8>, _: usize) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(base.as_ptr().cast(), 0, MEM_RELEASE) };
}

pub struct Watch {
    /// Room for the address of every page.
    written: Vec<usize>,
}

impl Watch {
    pub fn new(region: &Region) -> io::Result<Watch> {
        Ok(Watch { written: vec![0; region.pages()] })
    }

    pub fn open_pages(&mut self, region: &Region, mut open: impl FnMut(Range<usize>)) -> io::Result<()> {
        let (base, size) = (region.base(), region.pages() * region.page_size());
        let (list, mut count, mut unit) = (self.written.as_mut_ptr().cast(), self.written.len(), 0);
        // SAFETY: it writes `count`, `unit`, and at most `count` addresses to `list`.
        if unsafe { GetWriteWatch(0, base.cast(), size, list, &mut count, &mut unit) } != 0 {
            return Err(because("GetWriteWatch", io::Error::last_os_error()));
        }
        if unit as usize != region.page_size() {
            return Err(io::Error::other(format!("GetWriteWatch counts in pages of {unit} bytes")));
        }
        let pages = self.written[..count].iter().map(|address| (address - base.addr()) / region.page_size());
        pages.for_each(|page| open(page..page + 1));
        Ok(())
    }

    pub fn arm(&mut self, region: &Region, pages: Range<usize>) -> io::Result<()> {
        let start = region.base().wrapping_add(pages.start * region.page_size());
        // SAFETY: it changes only the system's record of these pages.
        match unsafe { ResetWriteWatch(start.cast(), pages.len() * region.page_size()) } {
            0 => Ok(()),
            _ => Err(because("ResetWriteWatch", io::Error::last_os_error())),
        }
    }

    /// Only a write opens a page here.
    pub fn disarm(&mut self, _: &Region) -> io::Result<()> {
        Ok(())
    }
}
