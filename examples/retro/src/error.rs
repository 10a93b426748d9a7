//! Why a file cannot be used.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A core, a ROM or a state file that cannot be used, and the cause.
#[derive(Debug, thiserror::Error)]
#[error("the {kind} {path:?}: {cause}")]
pub struct Error {
    kind: &'static str,
    path: PathBuf,
    cause: String,
}

impl Error {
    pub(crate) fn new(kind: &'static str, path: &Path, cause: impl Display) -> Error {
        Error { kind, path: path.into(), cause: cause.to_string() }
    }
}

/// Reads a file of 1 to `limit` bytes.
pub(crate) fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)? {
        0 => Err(io::Error::other("it is empty")),
        length if length > limit => Err(io::Error::other(format!("it is longer than the limit of {limit} bytes"))),
        _ => Ok(bytes),
    }
}
