//! States that go through serde.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Checksum, InvalidState, State};
use crate::metered;

/// A state with `Vec`s, enums or anything else that serde can write. Its saved bytes are its postcard form, and its
/// checksum is theirs. Snapshots use [`Clone::clone_from`], so write that by hand to keep them from allocating.
///
/// Equal values must serialize alike, so use `BTreeMap` and not `HashMap`. Loading refuses a value past
/// [`limits::NESTING`](crate::limits::NESTING) or [`limits::LOADED`](crate::limits::LOADED), or with over 65,536 items
/// that take no bytes.
///
/// # Panics
///
/// Saving and hashing panic if postcard cannot write the type, as with `#[serde(flatten)]`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

const UNWRITABLE: &str = "postcard cannot write this `Serde` state";

impl<T: Serialize + DeserializeOwned + Clone + Debug> State for Serde<T> {
    fn save(&self, out: &mut Vec<u8>) {
        postcard::to_io(&self.0, out).expect(UNWRITABLE);
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        let (value, rest) = metered::take(bytes).map_err(|error| InvalidState::new(error.to_string()))?;
        super::composite::end(rest)?;
        self.0 = value;
        Ok(())
    }

    fn checksum(&mut self) -> Checksum {
        hash(&self.0)
    }

    fn duplicate(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn copy_from(&mut self, source: &mut Self) {
        self.0.clone_from(&source.0);
    }

    fn fields(&self) -> Option<&dyn Debug> {
        Some(&self.0)
    }
}

pub(super) fn hash(value: &(impl Serialize + ?Sized)) -> Checksum {
    postcard::serialize_with_flavor(value, Hashing(Xxh3Default::new())).expect(UNWRITABLE)
}

/// Hashes what postcard writes, without keeping it.
struct Hashing(Xxh3Default);

impl Flavor for Hashing {
    type Output = Checksum;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.update(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Checksum> {
        Ok(Checksum(self.0.digest()))
    }
}

impl<T> Deref for Serde<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Serde<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Debug> Debug for Serde<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
