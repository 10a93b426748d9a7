//! Inputs that go through serde.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Input;
use crate::metered;

/// An input with enums, options or short lists, whose postcard form takes at most `N` bytes. Unused bytes are
/// zeros, and cost nothing on the wire.
///
/// `T::default()` is the blank input. It must fit, or making the blank input panics.
///
/// ```
/// use tickback::input::Bounded;
///
/// type Orders = Bounded<Vec<(u8, u16)>, 16>;
/// assert_eq!(Orders::new(vec![(1, 500)])?.len(), 1);
/// assert!(Orders::new(vec![(1, 500); 20]).is_err());
/// # Ok::<(), tickback::input::InvalidInput>(())
/// ```
#[derive(Clone)]
pub struct Bounded<T, const N: usize> {
    value: T,
    bytes: [u8; N],
}

impl<T: Serialize + DeserializeOwned, const N: usize> Bounded<T, N> {
    /// Encodes `value`, and holds what the other peers will decode from it.
    pub fn new(value: T) -> Result<Self, InvalidInput> {
        let mut bytes = [0; N];
        let uncarried = |cause: &dyn fmt::Display| InvalidInput(format!("postcard cannot carry its type: {cause}"));
        match postcard::to_slice(&value, &mut bytes) {
            Ok(_) => Ok(Bounded { value: metered::take(&bytes).map_err(|error| uncarried(&error))?.0, bytes }),
            Err(postcard::Error::SerializeBufferFull) => Err(InvalidInput(format!("it takes more than {N} bytes"))),
            Err(error) => Err(uncarried(&error)),
        }
    }
}

impl<T, const N: usize> Bounded<T, N> {
    /// The value inside.
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl<T: Serialize + DeserializeOwned + Default, const N: usize> Default for Bounded<T, N> {
    fn default() -> Self {
        Bounded::new(T::default()).unwrap_or_else(|error| panic!("the default of a `Bounded` input is an {error}"))
    }
}

impl<T: Serialize + DeserializeOwned + Default + Clone, const N: usize> Input for Bounded<T, N> {
    const SIZE: usize = N;

    fn blank() -> Self {
        Self::default()
    }

    fn encode(&self, out: &mut [u8]) {
        out.copy_from_slice(&self.bytes);
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        Some(Bounded { bytes: bytes.try_into().ok()?, value: metered::take(bytes).ok()?.0 })
    }
}

impl<T, const N: usize> Deref for Bounded<T, N> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq, const N: usize> PartialEq for Bounded<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq, const N: usize> Eq for Bounded<T, N> {}

impl<T: fmt::Debug, const N: usize> fmt::Debug for Bounded<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// Why a value cannot be a [`Bounded`] input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid input: {0}")]
pub struct InvalidInput(String);
