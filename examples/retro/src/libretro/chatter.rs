//! Keeps what a core prints out of standard output, where the report goes.

/// Runs `work` with standard output sent to standard error.
#[cfg(unix)]
pub fn diverted<R>(work: impl FnOnce() -> R) -> R {
    use std::os::fd::{AsFd, AsRawFd};

    // The lock keeps the program's own output, and other diversions, out of the way.
    let stdout = std::io::stdout().lock();
    let Ok(real) = stdout.as_fd().try_clone_to_owned() else { return work() };
    // SAFETY: standard output stays open throughout, and a null stream flushes all of C's.
    unsafe {
        libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
        let result = work();
        libc::fflush(std::ptr::null_mut());
        libc::dup2(real.as_raw_fd(), libc::STDOUT_FILENO);
        result
    }
}

#[cfg(not(unix))]
pub fn diverted<R>(work: impl FnOnce() -> R) -> R {
    work()
}
