//! Codes and messages, and the guard that keeps a panic from reaching C.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};

use tickback::state::InvalidState;
use tickback::{check, replay};

use crate::raw;

/// How a call went. Failures are negative.
#[derive(Clone, Copy, PartialEq)]
#[repr(i32)]
#[allow(non_camel_case_types, reason = "these are the names in C")]
pub enum TbResult {
    /// It worked.
    TB_OK = 0,
    /// There are no more events, peers, effects or frames.
    TB_DONE = 1,
    /// An argument or a setting is wrong. Nothing has changed.
    TB_ERROR_ARGUMENT = -1,
    /// The call makes no sense now or for this peer, or it came from a callback of the same handle.
    TB_ERROR_NOT_NOW = -2,
    /// A socket, a file or the system failed.
    TB_ERROR_IO = -3,
    /// The file is no replay of this game, or is damaged.
    TB_ERROR_REPLAY = -4,
    /// The game does not repeat itself: a sync test, the lab or the check of a replay has failed.
    TB_ERROR_MISMATCH = -5,
    /// The engine met a bug of its own, or a game that broke its contract. The handle can now only be freed.
    TB_ERROR_PANIC = -6,
    /// This build of the library has no WebRTC.
    TB_ERROR_UNSUPPORTED = -7,
}

pub(crate) struct Failure(pub TbResult, pub String);

pub(crate) type Fallible<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn argument(name: &str, problem: impl Display) -> Failure {
        Failure(TbResult::TB_ERROR_ARGUMENT, format!("bad `{name}`: {problem}"))
    }

    pub fn not_now(cause: &str) -> Failure {
        Failure(TbResult::TB_ERROR_NOT_NOW, cause.into())
    }

    /// Makes it what `tb_error_message` gives.
    pub fn report(&self) {
        // A C++ destructor can call in after this thread's storage has gone.
        let _ = MESSAGE.try_with(|kept| kept.replace(raw::c_text(&self.1)));
    }

    pub fn about(self, subject: &str) -> Failure {
        Failure(self.0, format!("{subject}: {}", self.1))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure(TbResult::TB_ERROR_IO, error.to_string())
    }
}

impl From<tickback::Error> for Failure {
    fn from(error: tickback::Error) -> Failure {
        let code = match error {
            tickback::Error::Setting { .. } => TbResult::TB_ERROR_ARGUMENT,
            tickback::Error::Io(_) => TbResult::TB_ERROR_IO,
            _ => TbResult::TB_ERROR_NOT_NOW,
        };
        Failure(code, error.to_string())
    }
}

impl From<InvalidState> for Failure {
    fn from(error: InvalidState) -> Failure {
        Failure(TbResult::TB_ERROR_ARGUMENT, error.to_string())
    }
}

impl From<replay::Error> for Failure {
    fn from(error: replay::Error) -> Failure {
        let code = match error {
            replay::Error::Io(_) => TbResult::TB_ERROR_IO,
            replay::Error::Mismatch(_) => TbResult::TB_ERROR_MISMATCH,
            _ => TbResult::TB_ERROR_REPLAY,
        };
        Failure(code, error.to_string())
    }
}

impl From<check::Failure> for Failure {
    fn from(error: check::Failure) -> Failure {
        let code = match error {
            check::Failure::Trial(_) => TbResult::TB_ERROR_ARGUMENT,
            _ => TbResult::TB_ERROR_MISMATCH,
        };
        Failure(code, error.to_string())
    }
}

/// What the work behind a call gives: nothing, or whether there was one more.
pub(crate) trait Success {
    fn code(self) -> TbResult;
}

impl Success for () {
    fn code(self) -> TbResult {
        TbResult::TB_OK
    }
}

impl Success for bool {
    fn code(self) -> TbResult {
        if self { TbResult::TB_OK } else { TbResult::TB_DONE }
    }
}

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

/// Turns a panic into a failure.
#[inline]
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Fallible<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Failure(TbResult::TB_ERROR_PANIC, message.unwrap_or("a panic with no message").into())
    })
}

/// Runs the work behind a call.
pub(crate) fn guard<S: Success>(work: impl FnOnce() -> Fallible<S>) -> TbResult {
    catch(work).flatten().inspect_err(Failure::report).map_or_else(|failure| failure.0, S::code)
}

/// Why this thread's last failed call failed. It is never null, and lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn tb_error_message() -> *const c_char {
    MESSAGE.try_with(|kept| kept.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
