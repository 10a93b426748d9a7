//! A value's saved form: its type's number, and then its parts in little-endian order.
//!
//! An object is saved only as a reference to a node that rolls back or to a registered resource, so reading makes none.

use bytemuck::Pod;
use godot::builtin::{AnyArray, AnyDictionary};
use godot::meta::PackedElement;
use godot::prelude::*;

use super::{NodeId, World};
use crate::Fallible;

/// The most bytes in a state. Godot can take some 25 times as much memory for what they hold.
pub(super) const LARGEST: usize = 8 << 20;
/// The most containers within each other.
const DEEPEST: u32 = 32;

/// In place of a type's number.
const NODE: u8 = 0xfe;
const RESOURCE: u8 = 0xff;

pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: usize) -> Fallible<&'a [u8]> {
        Ok(self.0.split_off(..count).ok_or("it is cut short")?)
    }

    pub fn plain<T: Pod>(&mut self) -> Fallible<T> {
        self.bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// The number of things that follow, each of which takes a byte at least.
    pub fn count(&mut self) -> Fallible<usize> {
        Ok(Some(self.plain::<u32>()? as usize).filter(|&count| count <= self.0.len()).ok_or("it is cut short")?)
    }
}

pub(super) fn put<T: Pod>(out: &mut Vec<u8>, value: T) {
    out.extend_from_slice(bytemuck::bytes_of(&value));
}

/// A type that holds no object.
trait Data: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(from: &mut Reader) -> Fallible<Self>;
}

macro_rules! numbers {
    ($($kind:ty)*) => {$(
        impl Data for $kind {
            fn write(&self, out: &mut Vec<u8>) {
                put(out, *self);
            }

            fn read(from: &mut Reader) -> Fallible<Self> {
                from.plain()
            }
        }
    )*};
}

macro_rules! structs {
    ($($kind:ident { $($field:ident)* })*) => {$(
        impl Data for $kind {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            fn read(from: &mut Reader) -> Fallible<Self> {
                Ok($kind { $($field: Data::read(from)?),* })
            }
        }
    )*};
}

macro_rules! texts {
    ($($kind:ty)*) => {$(
        impl Data for $kind {
            fn write(&self, out: &mut Vec<u8>) {
                let text = self.to_string();
                put(out, text.len() as u32);
                out.extend_from_slice(text.as_bytes());
            }

            fn read(from: &mut Reader) -> Fallible<Self> {
                let length = from.count()?;
                Ok(Some(str::from_utf8(from.bytes(length)?)?).filter(|it| !it.contains('\0')).ok_or("a text holds a zero")?.into())
            }
        }
    )*};
}

numbers!(u8 i32 i64 f32 f64);
texts!(GString StringName);
structs! {
    Vector2 { x y } Vector2i { x y } Vector3 { x y z } Vector3i { x y z } Vector4 { x y z w } Vector4i { x y z w }
    Rect2 { position size } Rect2i { position size } Aabb { position size } Plane { normal d } Color { r g b a }
    Quaternion { x y z w } Basis { rows } Transform2D { a b origin } Transform3D { basis origin }
}

impl Data for bool {
    fn write(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }

    fn read(from: &mut Reader) -> Fallible<bool> {
        Ok(from.plain::<u8>()? != 0)
    }
}

impl Data for [Vector3; 3] {
    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|row| row.write(out));
    }

    fn read(from: &mut Reader) -> Fallible<Self> {
        Ok([Data::read(from)?, Data::read(from)?, Data::read(from)?])
    }
}

impl<T: Data + PackedElement> Data for PackedArray<T> {
    fn write(&self, out: &mut Vec<u8>) {
        put(out, self.len() as u32);
        self.as_slice().iter().for_each(|item| item.write(out));
    }

    fn read(from: &mut Reader) -> Fallible<Self> {
        (0..from.count()?).map(|_| T::read(from)).collect()
    }
}

macro_rules! data_types {
    ($($tag:ident $kind:ty,)*) => {
        fn is_data(kind: VariantType) -> bool {
            matches!(kind, $(VariantType::$tag)|*)
        }

        #[inline]
        fn write_data(kind: VariantType, value: &Variant, out: &mut Vec<u8>) -> Fallible {
            match kind {
                $(VariantType::$tag => value.try_to::<$kind>()?.write(out),)*
                _ => return Err(format!("a value of type {kind:?} cannot roll back").into()),
            }
            Ok(())
        }

        #[inline]
        fn read_data(kind: VariantType, from: &mut Reader) -> Fallible<Variant> {
            match kind {
                $(VariantType::$tag => Ok(<$kind as Data>::read(from)?.to_variant()),)*
                _ => Err("it has a value of an unknown type".into()),
            }
        }
    };
}

data_types! {
    BOOL bool, INT i64, FLOAT f64, STRING GString, STRING_NAME StringName, COLOR Color,
    VECTOR2 Vector2, VECTOR2I Vector2i, VECTOR3 Vector3, VECTOR3I Vector3i, VECTOR4 Vector4, VECTOR4I Vector4i,
    RECT2 Rect2, RECT2I Rect2i, AABB Aabb, PLANE Plane, QUATERNION Quaternion, BASIS Basis,
    TRANSFORM2D Transform2D, TRANSFORM3D Transform3D,
    PACKED_BYTE_ARRAY PackedByteArray, PACKED_INT32_ARRAY PackedInt32Array, PACKED_INT64_ARRAY PackedInt64Array,
    PACKED_FLOAT32_ARRAY PackedFloat32Array, PACKED_FLOAT64_ARRAY PackedFloat64Array,
    PACKED_STRING_ARRAY PackedStringArray, PACKED_VECTOR2_ARRAY PackedVector2Array,
    PACKED_VECTOR3_ARRAY PackedVector3Array, PACKED_COLOR_ARRAY PackedColorArray,
}

pub(super) fn is_container(kind: VariantType) -> bool {
    matches!(kind, VariantType::ARRAY | VariantType::DICTIONARY)
}

/// Whether a property that is `declared` so can hold a value of this type.
pub(super) fn fits(kind: VariantType, declared: VariantType) -> bool {
    declared == kind || declared == VariantType::NIL || (declared, kind) == (VariantType::OBJECT, VariantType::NIL)
}

pub(super) fn is_supported(kind: VariantType) -> bool {
    matches!(kind, VariantType::NIL | VariantType::OBJECT) || is_container(kind) || is_data(kind)
}

impl World {
    /// Appends a value that lies within `depth` containers. Returns whether it refers to a node that has been freed.
    #[inline]
    pub(super) fn write_value(&self, value: &Variant, out: &mut Vec<u8>, depth: u32) -> Fallible<bool> {
        let kind = value.get_type();
        if kind == VariantType::OBJECT {
            return self.write_object(value, out);
        }
        out.push(kind.ord as u8);
        match kind {
            VariantType::NIL => Ok(false),
            _ if is_container(kind) => self.write_items(value, out, depth),
            _ => write_data(kind, value, out).map(|()| false),
        }
    }

    fn write_object(&self, value: &Variant, out: &mut Vec<u8>) -> Fallible<bool> {
        let object = value.try_to::<Gd<Object>>().ok().map(|it| it.instance_id());
        let id = object.and_then(|object| self.ids.borrow().get(&object).copied());
        if let Some(id) = id.filter(|id| self.node(*id).map(|node| node.instance_id()) == object) {
            out.push(NODE);
            put(out, id);
        } else if let Some(index) = self.resources.iter().position(|it| Some(it.instance_id()) == object) {
            out.push(RESOURCE);
            put(out, index as u32);
        } else if object.is_some() && id.is_none() {
            return Err(format!("{value} is neither a node that rolls back nor among the `resources`").into());
        } else {
            out.push(VariantType::NIL.ord as u8);
            return Ok(id.is_some());
        }
        Ok(false)
    }

    fn write_items(&self, container: &Variant, out: &mut Vec<u8>, depth: u32) -> Fallible<bool> {
        if depth == DEEPEST {
            return Err(format!("it has more than {DEEPEST} containers within each other, or one within itself").into());
        } else if depth > 0 && container.call("is_typed", &[]).booleanize() {
            return Err("a typed container within another would lose its type; use a packed or untyped one".into());
        }
        let items: Vec<Variant> = match container.try_to::<AnyArray>() {
            Ok(array) => array.iter_shared().collect(),
            Err(_) => container.try_to::<AnyDictionary>()?.iter_shared().flat_map(<[_; 2]>::from).collect(),
        };
        put(out, items.len() as u32);
        let mut dangles = false;
        for item in &items {
            dangles |= self.write_value(item, out, depth + 1)?;
            if out.len() > LARGEST {
                return Err(too_large());
            }
        }
        Ok(dangles)
    }

    /// Reads a value of type `wanted`, or with `NIL` of any. A node that is not in the world reads as null.
    #[inline]
    pub(super) fn read_value(&self, from: &mut Reader, wanted: VariantType, depth: u32) -> Fallible<Variant> {
        let tag: u8 = from.plain()?;
        let kind = if tag >= NODE { VariantType::OBJECT } else { VariantType { ord: tag.into() } };
        if !fits(kind, wanted) {
            return Err("it has a value of another type than its property".into());
        }
        match kind {
            VariantType::NIL => Ok(Variant::nil()),
            _ if tag == NODE => Ok(self.node(from.plain::<NodeId>()?).to_variant()),
            _ if tag == RESOURCE => Ok(self
                .resources
                .get(from.plain::<u32>()? as usize)
                .ok_or("it names an unknown resource")?
                .to_variant()),
            _ if is_container(kind) => self.read_items(from, kind, depth),
            _ => read_data(kind, from),
        }
    }

    fn read_items(&self, from: &mut Reader, kind: VariantType, depth: u32) -> Fallible<Variant> {
        if depth == DEEPEST {
            return Err("its containers lie too deep".into());
        }
        let items = (0..from.count()?).map(|_| self.read_value(from, VariantType::NIL, depth + 1));
        let items: Vec<Variant> = items.collect::<Fallible<_>>()?;
        if kind == VariantType::ARRAY {
            return Ok(VarArray::from(&items[..]).to_variant());
        }
        let mut dictionary = VarDictionary::new();
        items.chunks_exact(2).for_each(|pair| dictionary.set(&pair[0], &pair[1]));
        Ok(dictionary.to_variant())
    }

    /// The saved form of a value that belongs to no property, such as an effect's.
    pub fn encode(&self, value: &Variant) -> Fallible<Vec<u8>> {
        let mut out = Vec::new();
        self.write_value(value, &mut out, 0).map(|_| out)
    }

    pub fn decode(&self, bytes: &[u8]) -> Variant {
        self.read_value(&mut Reader(bytes), VariantType::NIL, 0).unwrap_or_default()
    }
}

pub(super) fn too_large() -> Box<dyn std::error::Error> {
    format!("a state can have {} MiB", LARGEST >> 20).into()
}
