//! Stand-ins for `bool` and enums, which are not plain data because most of their bit patterns are invalid.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use bytemuck::{Contiguous, Pod, Zeroable};

/// A `bool` in one byte of plain data.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Flag(u8);

impl Flag {
    /// A flag with this value.
    pub const fn new(value: bool) -> Flag {
        Flag(value as u8)
    }

    /// The value. Any byte but 0 is true.
    pub const fn get(self) -> bool {
        self.0 != 0
    }

    /// Changes the value.
    pub const fn set(&mut self, value: bool) {
        self.0 = value as u8;
    }
}

impl From<bool> for Flag {
    fn from(value: bool) -> Flag {
        Flag(value.into())
    }
}

impl Debug for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // States whose bytes differ must not print alike, or a desync report would show no field.
        if self.0 > 1 { write!(f, "true({})", self.0) } else { self.get().fmt(f) }
    }
}

/// An enum without fields, in one byte of plain data. It prints as the variant's name.
///
/// ```
/// use tickback::kit::Enum;
///
/// #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Contiguous)]
/// #[repr(u8)]
/// enum Weapon { Fist, Sword }
///
/// let held: Enum<Weapon> = Weapon::Sword.into();
/// assert!(held.get() == Weapon::Sword && held == Weapon::Sword && held != Weapon::Fist);
/// assert_eq!(format!("{held:?}"), "Sword");
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Enum<E>(u8, PhantomData<E>);

// SAFETY: a transparent `u8`, which holds no `E`.
#[allow(unsafe_code)]
unsafe impl<E> Zeroable for Enum<E> {}
// SAFETY: as above, and the size is checked below.
#[allow(unsafe_code)]
unsafe impl<E: Copy + 'static> Pod for Enum<E> {}
const _: () = assert!(size_of::<Enum<u64>>() == 1);

impl<E: Contiguous<Int = u8>> Enum<E> {
    /// The variant, or the first one if the byte names none.
    pub fn get(self) -> E {
        E::from_integer(self.0).or(E::from_integer(E::MIN_VALUE)).expect("an enum's lowest value is a variant")
    }

    /// Changes the variant.
    pub fn set(&mut self, value: E) {
        *self = value.into();
    }

    /// Whether the byte names a variant.
    pub fn is_valid(self) -> bool {
        E::from_integer(self.0).is_some()
    }
}

impl<E: Contiguous<Int = u8>> From<E> for Enum<E> {
    fn from(value: E) -> Enum<E> {
        Enum(value.into_integer(), PhantomData)
    }
}

impl<E: Contiguous<Int = u8>> PartialEq<E> for Enum<E> {
    fn eq(&self, variant: &E) -> bool {
        self.get().into_integer() == variant.into_integer()
    }
}

/// The first variant.
impl<E: Contiguous<Int = u8>> Default for Enum<E> {
    fn default() -> Enum<E> {
        Enum(E::MIN_VALUE, PhantomData)
    }
}

impl<E: Contiguous<Int = u8> + Debug> Debug for Enum<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_valid() { self.get().fmt(f) } else { write!(f, "invalid({})", self.0) }
    }
}
