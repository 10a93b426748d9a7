//! Plain data on the heap.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};
use std::slice;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::{Checksum, InvalidState, State, copy, load_exact};

/// Plain data, or a slice of it, that is too big for the stack and never passes through it. Its saved bytes and
/// checksum are those of the data itself.
///
/// ```
/// use tickback::state::Boxed;
///
/// let mut tiles = Boxed::<[u32; 1 << 22]>::zeroed();
/// tiles[7] = 1;
/// let heights = Boxed::from(vec![0u16; 1000]);
/// assert_eq!(heights.len(), 1000);
/// ```
#[derive(PartialEq, Eq)]
pub struct Boxed<T: ?Sized>(Box<T>);

impl<T: Pod> Boxed<T> {
    /// A value whose bytes are all zero.
    pub fn zeroed() -> Boxed<T> {
        Boxed(bytemuck::zeroed_box())
    }

    fn bytes(&self) -> &[u8] {
        cast_slice(slice::from_ref(&*self.0))
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        cast_slice_mut(slice::from_mut(&mut *self.0))
    }
}

impl<T: Pod> Boxed<[T]> {
    fn bytes(&self) -> &[u8] {
        cast_slice(&self.0)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        cast_slice_mut(&mut self.0)
    }
}

impl<T: Pod> From<Box<T>> for Boxed<T> {
    fn from(value: Box<T>) -> Boxed<T> {
        Boxed(value)
    }
}

impl<T: Pod> From<Vec<T>> for Boxed<[T]> {
    fn from(items: Vec<T>) -> Boxed<[T]> {
        Boxed(items.into())
    }
}

/// Copies bytes, because an unoptimised build may put a `T` that is assigned or cloned on the stack first.
impl<T: Pod> Clone for Boxed<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        copy(self.bytes_mut(), source.bytes());
    }
}

impl<T: Pod> Clone for Boxed<[T]> {
    fn clone(&self) -> Self {
        Boxed(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        if self.len() == source.len() { copy(self, source) } else { *self = source.clone() }
    }
}

macro_rules! state_of_bytes {
    ($($data:ty),*) => {$(
        impl<T: Pod + Debug> State for Boxed<$data> {
            fn save(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(self.bytes());
            }

            fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
                load_exact(self.bytes_mut(), bytes)
            }

            fn checksum(&mut self) -> Checksum {
                Checksum::of(self.bytes())
            }

            fn duplicate(&self) -> Option<Self> {
                Some(self.clone())
            }

            fn copy_from(&mut self, source: &mut Self) {
                self.clone_from(source);
            }

            fn fields(&self) -> Option<&dyn Debug> {
                Some(self)
            }

            fn plain_bytes(&self) -> Option<&[u8]> {
                Some(self.bytes())
            }
        }
    )*};
}
state_of_bytes!(T, [T]);

impl<T: ?Sized> Deref for Boxed<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> DerefMut for Boxed<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Debug + ?Sized> Debug for Boxed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
