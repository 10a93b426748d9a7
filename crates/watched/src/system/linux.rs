//! Linux 6.7's asynchronous write protection: the kernel lifts it by itself on a write, and a scan finds where.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::process;
use std::ptr::{self, NonNull};

use super::{Region, because};

// From <linux/userfaultfd.h>.
const UFFD_API: u64 = 0xaa;
const UFFD_USER_MODE_ONLY: libc::c_int = 1;
const UFFD_FEATURE_WP_UNPOPULATED: u64 = 1 << 13;
const UFFD_FEATURE_WP_ASYNC: u64 = 1 << 15;
const UFFDIO_REGISTER_MODE_WP: u64 = 1 << 1;
const UFFDIO_API: libc::Ioctl = libc::_IOWR::<[u64; 3]>(0xaa, 0x3f);
const UFFDIO_REGISTER: libc::Ioctl = libc::_IOWR::<[u64; 4]>(0xaa, 0x00);
const UFFDIO_WRITEPROTECT: libc::Ioctl = libc::_IOWR::<[u64; 3]>(0xaa, 0x06);

// From <linux/fs.h>.
const PAGEMAP_SCAN: libc::Ioctl = libc::_IOWR::<Scan>(b'f' as u32, 16);
const PM_SCAN_WP_MATCHING: u64 = 1 << 0;
const PM_SCAN_CHECK_WPASYNC: u64 = 1 << 1;
const PAGE_IS_WRITTEN: u64 = 1 << 1;
const PAGE_IS_PRESENT: u64 = 1 << 3;
const PAGE_IS_SWAPPED: u64 = 1 << 4;

/// `struct pm_scan_arg`.
#[derive(Default)]
#[repr(C)]
struct Scan {
    size: u64,
    flags: u64,
    start: u64,
    end: u64,
    walk_end: u64,
    vec: u64,
    vec_len: u64,
    max_pages: u64,
    category_inverted: u64,
    category_mask: u64,
    category_anyof_mask: u64,
    return_mask: u64,
}

impl Scan {
    /// It fails if any of the pages is no longer watched, as when something else was mapped over it.
    fn of(region: &Region, pages: Range<usize>) -> Scan {
        let [start, end] =
            [pages.start, pages.end].map(|page| (region.base().addr() + page * region.page_size()) as u64);
        Scan { size: size_of::<Scan>() as u64, flags: PM_SCAN_CHECK_WPASYNC, start, end, ..Scan::default() }
    }
}

pub fn page_size() -> usize {
    // SAFETY: it takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn allocate(size: usize) -> io::Result<NonNull<u8>> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: with no address given, this touches no memory that is in use.
    let base = unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) };
    NonNull::new(base.cast()).filter(|_| base != libc::MAP_FAILED).ok_or_else(io::Error::last_os_error)
}

/// # Safety
///
/// `base` came from `allocate(size)`, and is not used again.
pub unsafe fn free(base: NonNull<u8>, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(base.as_ptr().cast(), size) };
}

pub struct Watch {
    faults: OwnedFd,
    pagemap: File,
    process: u32,
    /// Room for the most runs that a scan can find, each a `struct page_region`: start, end and categories.
    runs: Vec<[u64; 3]>,
}

impl Watch {
    pub fn new(region: &Region) -> io::Result<Watch> {
        // User mode only needs no privilege. The kernel's own writes still count, since no fault waits for a handler.
        // SAFETY: it takes no pointer.
        let faults = unsafe { libc::syscall(libc::SYS_userfaultfd, libc::O_CLOEXEC | UFFD_USER_MODE_ONLY) };
        if faults < 0 {
            return Err(because("userfaultfd", io::Error::last_os_error()));
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        let faults = unsafe { OwnedFd::from_raw_fd(faults as libc::c_int) };
        let mut api = [UFFD_API, UFFD_FEATURE_WP_ASYNC | UFFD_FEATURE_WP_UNPOPULATED, 0];
        // SAFETY: this is a `struct uffdio_api`.
        unsafe { control(&faults, UFFDIO_API, &mut api, "UFFD_FEATURE_WP_ASYNC, which needs Linux 6.7") }?;

        let [start, size] = span(region);
        // One byte written to a huge page would count as 2 MiB. That is slow but right, so a failure does not matter.
        // SAFETY: this advice changes no contents.
        unsafe { libc::madvise(region.base().cast(), size as usize, libc::MADV_NOHUGEPAGE) };
        let mut register = [start, size, UFFDIO_REGISTER_MODE_WP, 0];
        // SAFETY: this is a `struct uffdio_register`, and its mode changes no contents.
        unsafe { control(&faults, UFFDIO_REGISTER, &mut register, "UFFDIO_REGISTER") }?;

        let pagemap = File::open("/proc/self/pagemap").map_err(|error| because("/proc/self/pagemap", error))?;
        Ok(Watch { faults, pagemap, process: process::id(), runs: vec![[0; 3]; region.pages() / 2 + 1] })
    }

    /// Asks for the pages that are armed, and reports the rest. Asking for the written ones would miss those that
    /// `MADV_DONTNEED` has zeroed, which some kernels put in no category.
    pub fn open_pages(&mut self, region: &Region, mut open: impl FnMut(Range<usize>)) -> io::Result<()> {
        self.check_process()?;
        let mut scan = Scan {
            vec: self.runs.as_mut_ptr().expose_provenance() as u64,
            vec_len: self.runs.len() as u64,
            category_inverted: PAGE_IS_WRITTEN,
            category_mask: PAGE_IS_WRITTEN,
            // An armed page that was never touched counts as swapped.
            category_anyof_mask: PAGE_IS_PRESENT | PAGE_IS_SWAPPED,
            return_mask: PAGE_IS_WRITTEN,
            ..Scan::of(region, 0..region.pages())
        };
        // SAFETY: the kernel writes to `scan`, and at most `vec_len` entries to `runs`.
        let found = unsafe { control(&self.pagemap, PAGEMAP_SCAN, &mut scan, "PAGEMAP_SCAN") }?;
        let page = |address: u64| (address as usize - region.base().addr()) / region.page_size();
        let mut next = 0;
        for &[start, end, _] in &self.runs[..found] {
            open(next..page(start));
            next = page(end);
        }
        open(next..region.pages());
        Ok(())
    }

    pub fn arm(&mut self, region: &Region, pages: Range<usize>) -> io::Result<()> {
        self.check_process()?;
        let mut scan = Scan::of(region, pages);
        scan.flags |= PM_SCAN_WP_MATCHING;
        // SAFETY: with no `vec`, the kernel writes only to `scan`.
        unsafe { control(&self.pagemap, PAGEMAP_SCAN, &mut scan, "PAGEMAP_SCAN") }.map(drop)
    }

    pub fn disarm(&mut self, region: &Region) -> io::Result<()> {
        self.check_process()?;
        let [start, size] = span(region);
        // SAFETY: this is a `struct uffdio_writeprotect`, and it changes no contents.
        unsafe { control(&self.faults, UFFDIO_WRITEPROTECT, &mut [start, size, 0], "UFFDIO_WRITEPROTECT") }.map(drop)
    }

    /// After a fork both descriptors still name the parent's memory. A child that used them would miss its own
    /// writes, and hide the parent's from the parent.
    fn check_process(&self) -> io::Result<()> {
        if process::id() == self.process { Ok(()) } else { Err(io::Error::other("the process was forked")) }
    }
}

/// The region as a `struct uffdio_range`.
fn span(region: &Region) -> [u64; 2] {
    [region.base().addr() as u64, (region.pages() * region.page_size()) as u64]
}

/// # Safety
///
/// `argument` has the layout that `request` takes, and any memory that it points to may be written.
unsafe fn control<T>(file: &impl AsRawFd, request: libc::Ioctl, argument: &mut T, name: &str) -> io::Result<usize> {
    // SAFETY: the caller's promise.
    let result = unsafe { libc::ioctl(file.as_raw_fd(), request, ptr::from_mut(argument)) };
    usize::try_from(result).map_err(|_| because(name, io::Error::last_os_error()))
}
