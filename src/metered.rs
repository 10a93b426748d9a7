//! Reads postcard values from a peer or a file, within limits that postcard itself does not have.
//!
//! Postcard reads the numbers and strings. What holds other values is taken apart here, so that it can be counted.

use postcard::de_flavors::Slice;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use crate::limits;

type Result<T, E = postcard::Error> = std::result::Result<T, E>;

/// Why bytes were not read.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error(transparent)]
    Malformed(postcard::Error),
    #[error("it nests enums, options and collections more than {} deep", limits::NESTING)]
    Depth,
    #[error("its collections have more items than it has bytes, by over {}", limits::EMPTY_ITEMS)]
    Items,
    #[error("it would take more than {} MiB of memory", limits::LOADED >> 20)]
    Memory,
}

/// A game's value from the front of `bytes`, and what follows it.
pub(crate) fn take<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Unreadable> {
    take_within(bytes, limits::LOADED)
}

/// The same for a value whose collections and boxes may fill `memory` bytes. Strings and lists of bytes are not
/// counted, since they are no longer than the input.
pub(crate) fn take_within<T: DeserializeOwned>(bytes: &[u8], memory: usize) -> Result<(T, &[u8]), Unreadable> {
    let (inner, items) = (postcard::Deserializer::from_bytes(bytes), bytes.len() + limits::EMPTY_ITEMS);
    let mut meter = Meter { inner, depth: limits::NESTING, items, memory, holder: size_of::<T>(), excess: None };
    let value = T::deserialize(&mut meter);
    match meter.excess {
        Some(excess) => Err(excess),
        None => value.and_then(|value| Ok((value, meter.inner.finalize()?))).map_err(Unreadable::Malformed),
    }
}

/// A deserializer, and what is left of each limit.
struct Meter<'de> {
    inner: postcard::Deserializer<'de, Slice<'de>>,
    depth: usize,
    items: usize,
    memory: usize,
    /// The size of the place that is being filled. A value that is larger can only be in a box.
    holder: usize,
    /// Kept here, because postcard's error has no room for a cause.
    excess: Option<Unreadable>,
}

impl<'de> Meter<'de> {
    #[cold]
    fn refuse<T>(&mut self, excess: Unreadable) -> Result<T> {
        self.excess = Some(excess);
        Err(postcard::Error::SerdeDeCustom)
    }

    /// Pays for `size` bytes, unless `count` of that size would be too much.
    #[inline]
    fn spend(&mut self, size: usize, count: usize) -> Result<()> {
        if size.saturating_mul(count) > self.memory {
            return self.refuse(Unreadable::Memory);
        }
        self.memory -= size;
        Ok(())
    }

    /// Reads a value that has parts.
    #[inline]
    fn fill<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if size_of::<T>() > self.holder {
            self.spend(size_of::<T>(), 1)?;
        }
        self.holder = size_of::<T>();
        read(self)
    }

    /// Reads one part into its place.
    #[inline]
    fn part<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.holder = size_of::<S::Value>();
        seed.deserialize(self)
    }

    /// Reads a value whose parts the input chooses. Only through such a one can a type hold itself.
    #[inline]
    fn nest<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let Some(depth) = self.depth.checked_sub(1) else { return self.refuse(Unreadable::Depth) };
        self.depth = depth;
        let value = self.fill(read);
        self.depth += 1;
        value
    }

    /// Reads the length of a collection, which is counted before any room is made for it.
    fn count(&mut self) -> Result<usize> {
        let count = usize::deserialize(&mut self.inner)?;
        let Some(items) = self.items.checked_sub(count) else { return self.refuse(Unreadable::Items) };
        self.items = items;
        Ok(count)
    }
}

macro_rules! leave_to_postcard {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.inner.$method(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Meter<'de> {
    type Error = postcard::Error;

    leave_to_postcard! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 deserialize_f32
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 deserialize_f64
        deserialize_bool deserialize_char deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf
        deserialize_unit deserialize_identifier deserialize_any deserialize_ignored_any
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nest(|meter| match u8::deserialize(&mut meter.inner)? {
            0 => visitor.visit_none(),
            1 => visitor.visit_some(meter),
            _ => Err(postcard::Error::DeserializeBadOption),
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        self.nest(|meter| visitor.visit_enum(meter))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nest(|meter| visitor.visit_seq(Items { left: meter.count()?, meter }))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nest(|meter| visitor.visit_map(Items { left: meter.count()?, meter }))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.fill(|meter| visitor.visit_newtype_struct(meter))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, left: usize, visitor: V) -> Result<V::Value> {
        self.fill(|meter| visitor.visit_seq(Fields { meter, left }))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, fields: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }
}

impl<'de> de::EnumAccess<'de> for &mut Meter<'de> {
    type Error = postcard::Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let index = u32::deserialize(&mut self.inner)?;
        seed.deserialize(index.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Meter<'de> {
    type Error = postcard::Error;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.part(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, left: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(Fields { meter: self, left })
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value> {
        self.tuple_variant(fields.len(), visitor)
    }
}

/// The parts of a struct, a tuple or an array, whose number the type fixes.
struct Fields<'a, 'de> {
    meter: &'a mut Meter<'de>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Fields<'_, 'de> {
    type Error = postcard::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.meter.part(seed).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// The parts of a collection, whose number the input gives.
struct Items<'a, 'de> {
    meter: &'a mut Meter<'de>,
    left: usize,
}

impl<'de> Items<'_, 'de> {
    #[inline]
    fn read<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let size = size_of::<S::Value>();
        if size > 1 {
            self.meter.spend(size, self.left + 1)?;
        }
        self.meter.part(seed)
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = postcard::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.read(seed).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = postcard::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.read(seed)
    }

    fn size_hint(&self) -> Option<usize> {
        de::SeqAccess::size_hint(self)
    }
}
