//! Why a call failed.

use std::io;

/// Why a call failed. Nothing has changed when one is returned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an argument is out of range.
    #[error("bad `{name}`: {problem}")]
    #[non_exhaustive]
    Setting {
        /// Its name.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// The call makes no sense now, or for this peer.
    #[error("{0}")]
    NotNow(&'static str),
    /// The session's back end cannot do this.
    #[error("the ggrs back end does not support {0}")]
    Unsupported(&'static str),
    /// The transport or the system failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}
