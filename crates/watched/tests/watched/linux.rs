//! What Linux can do to a region behind a program's back, and what watching costs in copies and faults.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Mutex, PoisonError};

use tickback::state::{Snapshot, State};
use tickback_watched::Watched;

use crate::snapshot;

const PAGES: usize = 1024;

/// A fork makes every page of the process fault once more, which would spoil a count of faults.
static FORKS: Mutex<()> = Mutex::new(());

fn page() -> usize {
    // SAFETY: it takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn region() -> Watched {
    Watched::zeroed(PAGES * page()).unwrap()
}

/// A region that is really watched, unless the kernel is too old or a sandbox forbids it.
fn watched() -> Option<Watched> {
    let memory = region();
    let Err(cause) = memory.watching() else { return Some(memory) };
    let forbidden = matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported);
    assert!(forbidden || ["userfaultfd", "Linux 6.7"].iter().any(|it| cause.to_string().contains(it)), "{cause}");
    eprintln!("skipped: {cause}");
    None
}

fn faults() -> usize {
    // SAFETY: all zero is a valid `rusage`, and the call writes only to it.
    unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        assert_eq!(libc::getrusage(libc::RUSAGE_THREAD, &mut usage), 0);
        usage.ru_minflt as usize
    }
}

/// Takes a snapshot, and says which pages it copied, by spoiling the last byte of each in the buffer first.
fn copied(memory: &mut Watched, buffer: &mut Snapshot) -> Vec<usize> {
    let (size, mut pages) = (page(), Vec::new());
    buffer.bytes.chunks_mut(size).for_each(|page| page[size - 1] = 1);
    memory.snapshot(buffer).unwrap();
    for (index, page) in buffer.bytes.chunks_mut(size).enumerate() {
        pages.extend((std::mem::take(&mut page[size - 1]) == 0).then_some(index));
    }
    pages
}

/// `change` must alter a region of ones, and both a snapshot and a restore must notice.
fn is_seen(change: impl Fn(&mut Watched)) {
    let mut memory = region();
    memory.fill(1);
    let (ones, mut buffer) = (snapshot(&mut memory), snapshot(&mut memory));
    for _ in 0..3 {
        change(&mut memory);
        memory.snapshot(&mut buffer).unwrap();
        assert!(buffer.bytes != ones.bytes && buffer.bytes == *memory);
        memory.restore(&ones).unwrap();
        assert!(*memory == ones.bytes);
        change(&mut memory);
        memory.restore(&ones).unwrap();
        assert!(*memory == ones.bytes);
        (0..40).for_each(|_| memory.snapshot(&mut buffer).unwrap());
    }
}

#[test]
fn a_write_by_the_kernel_is_seen() {
    is_seen(|memory| {
        let (mut reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"across").unwrap();
        reader.read_exact(&mut memory[9 * page() - 3..][..6]).unwrap();
    });
}

#[test]
fn a_write_through_the_pointer_is_seen() {
    // SAFETY: the byte is within the region, and no slice is in use.
    is_seen(|memory| unsafe { memory.as_mut_ptr().add(77 * page()).write(5) });
}

#[test]
fn pages_that_are_given_back_are_seen_to_be_zero() {
    // Giving all back may free the page tables too.
    for (first, count) in [(3, 2), (0, PAGES)] {
        is_seen(|memory| {
            // SAFETY: the pages are within the region, and no slice is in use.
            let start = unsafe { memory.as_mut_ptr().add(first * page()) };
            // SAFETY: as above.
            assert_eq!(unsafe { libc::madvise(start.cast(), count * page(), libc::MADV_DONTNEED) }, 0);
        });
    }
}

#[test]
fn a_write_to_a_huge_page_is_seen() {
    is_seen(|memory| {
        const MADV_COLLAPSE: libc::c_int = 25;
        for advice in [libc::MADV_HUGEPAGE, MADV_COLLAPSE] {
            // SAFETY: neither changes any contents. A kernel may refuse either.
            unsafe { libc::madvise(memory.as_mut_ptr().cast(), memory.len(), advice) };
        }
        memory[PAGES / 2 * page()] = 2;
    });
}

#[test]
fn an_error_in_mid_match_ends_the_watch_and_loses_nothing() {
    let Some(mut memory) = watched() else { return };
    memory.fill(1);
    let (ones, mut buffer) = (snapshot(&mut memory), snapshot(&mut memory));
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED);
    // SAFETY: it swaps the region's first page for a zeroed one, and no slice is in use.
    assert_ne!(unsafe { libc::mmap(memory.as_mut_ptr().cast(), page(), access, kind, -1, 0) }, libc::MAP_FAILED);
    memory.snapshot(&mut buffer).unwrap();
    assert!(memory.watching().unwrap_err().to_string().starts_with("PAGEMAP_SCAN"));
    assert!(buffer.bytes[0] == 0 && buffer.bytes == *memory);
    memory.restore(&ones).unwrap();
    assert!(*memory == ones.bytes);
}

/// Whether `check` holds in a forked child.
fn in_a_child(check: impl FnOnce() -> bool) -> bool {
    let _alone = FORKS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut status = -1;
    // SAFETY: the child takes no lock but the allocator's, which a fork resets, and it leaves without unwinding.
    unsafe {
        match libc::fork() {
            0 => {
                libc::_exit(i32::from(!std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).unwrap_or(false)))
            }
            child => child > 0 && libc::waitpid(child, &mut status, 0) == child && status == 0,
        }
    }
}

#[test]
fn a_forked_child_sees_its_own_writes_and_hides_none_of_its_parents() {
    let mut memory = region();
    let mut buffer = snapshot(&mut memory);
    memory[page()] = 1;
    assert!(in_a_child(|| {
        memory[5 * page()] = 2;
        (0..8).all(|_| memory.snapshot(&mut buffer).is_ok() && buffer.bytes == *memory) && memory.watching().is_err()
    }));
    memory[9 * page()] = 3;
    memory.snapshot(&mut buffer).unwrap();
    assert_eq!([1, 5, 9].map(|index| buffer.bytes[index * page()]), [1, 0, 3]);
}

#[test]
fn it_needs_no_privilege() {
    let Some(_) = watched() else { return };
    assert!(in_a_child(|| {
        // SAFETY: neither takes a pointer. The first fails for all but root, and the second undoes a side effect of it.
        unsafe { (libc::setuid(65534), libc::prctl(libc::PR_SET_DUMPABLE, 1)) };
        region().watching().is_ok()
    }));
}

#[test]
fn only_written_pages_are_copied_and_reading_does_not_count() {
    let Some(mut memory) = watched() else { return };
    let (mut buffer, mut older) = (snapshot(&mut memory), snapshot(&mut memory));
    assert!(memory.iter().step_by(page()).all(|&byte| byte == 0));
    assert_eq!(copied(&mut memory, &mut buffer).len(), 0);
    [0, 700, PAGES - 1].into_iter().for_each(|index| memory[index * page()] = 1);
    assert_eq!(copied(&mut memory, &mut buffer), [0, 700, PAGES - 1]);
    (0..4).for_each(|_| memory.snapshot(&mut buffer).unwrap());
    assert_eq!(copied(&mut memory, &mut buffer).len(), 0);

    // A restore that copied an unwritten page would bring this byte along.
    older.bytes[page()] = 9;
    memory.restore(&older).unwrap();
    assert!(memory.iter().all(|&byte| byte == 0));
}

#[test]
fn the_most_scattered_writes_are_all_found() {
    let Some(_) = watched() else { return };
    for first in [0, 1] {
        // More runs than the kernel gathers in one pass.
        let mut memory = Watched::zeroed(3001 * page()).unwrap();
        let (mut buffer, pages) = (snapshot(&mut memory), Vec::from_iter((first..3001).step_by(2)));
        pages.iter().for_each(|index| memory[index * page()] = 1);
        assert_eq!(copied(&mut memory, &mut buffer), pages);
    }
}

#[test]
fn pages_that_are_always_written_seldom_fault_and_are_watched_again_when_they_go_quiet() {
    let _alone = FORKS.lock().unwrap_or_else(PoisonError::into_inner);
    for (stride, most_faults) in [(16, 128 * 4), (1, PAGES / 4)] {
        let Some(mut memory) = watched() else { return };
        let mut buffer = snapshot(&mut memory);
        let mut faults_in = |ticks: u8| {
            let before = faults();
            for tick in 0..ticks {
                memory.restore(&buffer).unwrap();
                memory.iter_mut().step_by(stride * page()).for_each(|byte| *byte = tick);
                memory.snapshot(&mut buffer).unwrap();
            }
            faults() - before
        };
        assert!(faults_in(4) >= PAGES / stride);
        let count = faults_in(128);
        assert!(count <= most_faults, "{count} faults");
        (0..64).for_each(|_| memory.snapshot(&mut buffer).unwrap());
        assert_eq!(copied(&mut memory, &mut buffer).len(), 0);
    }
}
