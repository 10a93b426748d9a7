//! The engine's buffer for a state that cannot be duplicated.

/// What [`State::snapshot`](super::State::snapshot) fills. The engine uses a few of them over and over.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Snapshot {
    /// The saved state.
    pub bytes: Vec<u8>,
    /// For a state that knows what was written: its own note of the moment that `bytes` hold. With 0 they may hold
    /// anything. It can come from another instance of the state.
    pub stamp: u64,
}

impl Snapshot {
    /// Empties it, to be filled by something other than a snapshot.
    pub(crate) fn reset(&mut self) -> &mut Vec<u8> {
        self.bytes.clear();
        self.stamp = 0;
        &mut self.bytes
    }
}

/// Why a state could not be saved. It ends the match with [`End::State`](crate::End::State).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the state could not be saved: {0}")]
pub struct SaveFailed(String);

impl SaveFailed {
    /// An error with this cause.
    pub fn new(cause: impl Into<String>) -> SaveFailed {
        SaveFailed(cause.into())
    }
}
