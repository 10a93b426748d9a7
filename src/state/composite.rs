//! States made of other states. The functions are public only for the macro's sake.

use super::{InvalidState, State};

/// Implements [`State`](crate::state::State) for a `Debug` struct whose fields are states. A field that is left out
/// is a compile error.
///
/// With a [`Tracked`](crate::state::Tracked) field the struct counts as tracking its writes, so keep the other
/// fields small: they are copied and hashed whole.
///
/// ```
/// use tickback::state::{State, Tracked};
///
/// #[derive(Debug)]
/// struct World {
///     score: [u32; 2],
///     tiles: Tracked<u16>,
/// }
/// tickback::impl_state!(World { score, tiles });
///
/// let world = World { score: [0, 0], tiles: Tracked::zeroed(1 << 20) };
/// assert!(world.written_bytes().is_some());
/// ```
#[macro_export]
macro_rules! impl_state {
    ($name:ty { $($field:ident),+ $(,)? }) => {
        impl $crate::state::State for $name {
            fn save(&self, out: &mut ::std::vec::Vec<u8>) {
                $($crate::state::composite::save(&self.$field, out);)+
            }

            fn load(&mut self, mut bytes: &[u8]) -> ::std::result::Result<(), $crate::state::InvalidState> {
                $($crate::state::composite::load(&mut self.$field, stringify!($field), &mut bytes)?;)+
                $crate::state::composite::end(bytes)
            }

            fn checksum(&mut self) -> $crate::state::Checksum {
                let parts = [$($crate::state::State::checksum(&mut self.$field).0.to_le_bytes()),+];
                $crate::state::Checksum::of(parts.as_flattened())
            }

            fn duplicate(&self) -> ::std::option::Option<Self> {
                Some(Self { $($field: $crate::state::State::duplicate(&self.$field)?),+ })
            }

            fn copy_from(&mut self, source: &mut Self) {
                $($crate::state::State::copy_from(&mut self.$field, &mut source.$field);)+
            }

            fn fields(&self) -> ::std::option::Option<&dyn ::std::fmt::Debug> {
                Some(self)
            }

            fn written_bytes(&self) -> ::std::option::Option<usize> {
                [$($crate::state::State::written_bytes(&self.$field)),+].into_iter().flatten().reduce(|a, b| a + b)
            }
        }
    };
}

/// Appends a field's length in eight bytes, lowest first, and then the field.
pub fn save(field: &impl State, out: &mut Vec<u8>) {
    let start = out.len() + 8;
    out.resize(start, 0);
    field.save(out);
    let length = (out.len() - start) as u64;
    out[start - 8..start].copy_from_slice(&length.to_le_bytes());
}

/// Takes one field off the front of `bytes`.
pub fn load(field: &mut impl State, name: &str, bytes: &mut &[u8]) -> Result<(), InvalidState> {
    let (own, rest) = bytes
        .split_first_chunk()
        .and_then(|(length, rest)| rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?))
        .ok_or_else(|| InvalidState(format!("it ends inside `{name}`")))?;
    *bytes = rest;
    field.load(own).map_err(|error| InvalidState(format!("in `{name}`: {}", error.0)))
}

/// Refuses bytes that are left over.
pub fn end(rest: &[u8]) -> Result<(), InvalidState> {
    if rest.is_empty() { Ok(()) } else { Err(InvalidState(format!("{} bytes follow its end", rest.len()))) }
}
