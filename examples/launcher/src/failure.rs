//! Why a program stops, and its exit status.

use std::fmt::Display;
use std::path::Path;

use tickback::Error;

use crate::Demo;
pub(crate) use crate::platform::say;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The arguments are at fault.
    WrongCall(String),
    Other(String),
}

impl Failure {
    pub fn in_file(path: &Path, cause: impl Display) -> Failure {
        Failure::Other(format!("{path:?}: {cause}"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        match error {
            Error::Setting { .. } | Error::Unsupported(_) => Failure::WrongCall(error.to_string()),
            _ => Failure::Other(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        Failure::Other(error.to_string())
    }
}

/// Tells of a failure in one line, and returns the exit status.
pub(crate) fn status<D: Demo>(outcome: Result<(), Failure>) -> u8 {
    let (status, cause) = match outcome {
        Ok(()) => return 0,
        Err(Failure::Other(cause)) => (1, cause),
        Err(Failure::WrongCall(cause)) => (2, cause),
    };
    crate::platform::fail(D::NAME, &cause);
    status
}
