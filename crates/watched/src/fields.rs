//! A watched region beside a small state.

use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Watched;

/// A state of a watched region and some small fields, such as an emulator's RAM and its registers.
///
/// Its saved bytes are the region's and then the fields'. Its checksum is of those bytes, so equal fields must save
/// alike.
#[derive(Debug)]
pub struct WithFields<S> {
    /// Copied where it was written.
    pub memory: Watched,
    /// Saved and loaded whole.
    pub fields: S,
}

impl<S: State> WithFields<S> {
    fn go_to(&mut self, bytes: &[u8], stamp: u64) -> Result<(), InvalidState> {
        let Some((memory, fields)) = bytes.split_at_checked(self.memory.len()) else {
            return Err(InvalidState::new(format!("it ends inside its region of {} bytes", self.memory.len())));
        };
        self.fields.load(fields)?;
        self.memory.go_to(memory, stamp)
    }
}

impl<S: State> State for WithFields<S> {
    fn save(&self, out: &mut Vec<u8>) {
        self.memory.save(out);
        self.fields.save(out);
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.go_to(bytes, 0)
    }

    fn checksum(&mut self) -> Checksum {
        let (mut hash, mut fields) = (Xxh3Default::new(), Vec::new());
        self.fields.save(&mut fields);
        hash.update(&self.memory);
        hash.update(&fields);
        Checksum(hash.digest())
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        into.bytes.truncate(self.memory.len());
        self.memory.snapshot(into)?;
        self.fields.save(&mut into.bytes);
        Ok(())
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), InvalidState> {
        self.go_to(&from.bytes, from.stamp)
    }

    fn hashes_saved_bytes(&self) -> bool {
        true
    }
}
