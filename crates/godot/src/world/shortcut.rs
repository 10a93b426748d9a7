//! The quick way to the commonest properties. It writes and reads the same bytes as `value.rs` does.

#![allow(
    unsafe_code,
    reason = "this calls Godot's C interface, where the bindings would check the thread at each step"
)]

use std::mem::MaybeUninit;
use std::ptr;

use godot::prelude::*;
use godot::sys::{self, interface_fn};

use super::instance::Member;

/// The most bytes that a `Variant` holds with no allocation, and so with nothing to free.
type Inline = [u64; 2];

/// It is only for nodes of the class that it was made for. Like them, it cannot leave the main thread.
pub(super) struct Shortcut {
    kind: VariantType,
    size: usize,
    way: Way,
    godot: &'static sys::GDExtensionInterface,
}

enum Way {
    /// By name, with Godot's conversions out of a `Variant` and into one.
    Named {
        unpack: unsafe extern "C" fn(sys::GDExtensionUninitializedTypePtr, sys::GDExtensionVariantPtr),
        pack: unsafe extern "C" fn(sys::GDExtensionUninitializedVariantPtr, sys::GDExtensionTypePtr),
    },
    /// By its getter and setter. By name, Godot would search all of the node's script first.
    Native([sys::GDExtensionMethodBindPtr; 2]),
}

/// The classes that have a `position`, with its type and the hashes by which Godot's API knows its getter and setter.
const POSITIONS: [(&str, VariantType, [i64; 2]); 2] = [
    ("Node2D", VariantType::VECTOR2, [3_341_600_327, 743_155_724]),
    ("Node3D", VariantType::VECTOR3, [3_360_562_783, 3_460_891_852]),
];

impl Shortcut {
    /// There is one for a property whose type has a small, fixed size.
    pub fn of(node: &Gd<Node>, name: &StringName, kind: VariantType) -> Option<Shortcut> {
        use VariantType as Type;
        let size = match kind {
            Type::BOOL => 1,
            Type::INT | Type::FLOAT | Type::VECTOR2 | Type::VECTOR2I => 8,
            Type::VECTOR3 | Type::VECTOR3I => 12,
            Type::VECTOR4 | Type::VECTOR4I | Type::RECT2 | Type::RECT2I | Type::QUATERNION | Type::COLOR => 16,
            _ => return None,
        };
        let way = match POSITIONS.iter().find(|it| *name == "position" && kind == it.1 && node.is_class(it.0)) {
            Some(&(class, _, [get, set])) => {
                let bind = |method: &str, hash| unsafe {
                    let [class, method] = [class, method].map(StringName::from);
                    interface_fn!(classdb_get_method_bind)(class.string_sys(), method.string_sys(), hash)
                };
                Way::Native(
                    Some([bind("get_position", get), bind("set_position", set)])
                        .filter(|it| !it.contains(&ptr::null()))?,
                )
            }
            None => unsafe {
                let unpack = interface_fn!(get_variant_to_type_constructor)(kind.sys())?;
                Way::Named { unpack, pack: interface_fn!(get_variant_from_type_constructor)(kind.sys())? }
            },
        };
        Some(Shortcut { kind, size, way, godot: unsafe { sys::get_interface() } })
    }

    /// Appends the property's saved form, unless the node has been deleted or the value is not of its type.
    #[inline]
    pub fn write(&self, member: &Member, name: &StringName, out: &mut Vec<u8>) -> Option<()> {
        let mut bytes = Inline::default();
        match self.way {
            Way::Native([get, _]) => unsafe {
                (self.godot.object_method_bind_ptrcall)(
                    get,
                    self.object(member)?,
                    ptr::null(),
                    bytes.as_mut_ptr().cast(),
                );
            },
            Way::Named { unpack, .. } => unsafe {
                // Godot itself looks whether the node is still there, and always makes a value.
                let (mut value, mut valid) = (MaybeUninit::<Variant>::uninit(), Default::default());
                (self.godot.variant_get_named)(
                    member.variant.var_sys(),
                    name.string_sys(),
                    value.as_mut_ptr().cast(),
                    &mut valid,
                );
                if (self.godot.variant_get_type)(value.as_ptr().cast()) != self.kind.sys() {
                    value.assume_init_drop();
                    return None;
                }
                unpack(bytes.as_mut_ptr().cast(), value.as_mut_ptr().cast());
            },
        }
        // A copy of fixed length is quicker, even with the cut.
        out.push(self.kind.ord as u8);
        out.extend_from_slice(bytemuck::bytes_of(&bytes));
        out.truncate(out.len() - size_of::<Inline>() + self.size);
        Some(())
    }

    /// Sets the property from the start of `saved`, and returns the rest, unless that holds no value of its type.
    #[inline]
    pub fn read<'a>(&self, member: &Member, name: &StringName, saved: &'a [u8]) -> Option<&'a [u8]> {
        let (&tag, saved) = saved.split_first()?;
        let (given, rest) = saved.split_at_checked(self.size).filter(|_| i32::from(tag) == self.kind.ord)?;
        let mut bytes: Inline = match (given, saved.first_chunk::<16>()) {
            ([flag], _) => [(*flag != 0).into(), 0],
            (_, Some(chunk)) => bytemuck::pod_read_unaligned(chunk),
            _ => return None,
        };
        match self.way {
            Way::Native([_, set]) => unsafe {
                let arguments = [bytes.as_ptr().cast()];
                (self.godot.object_method_bind_ptrcall)(set, self.object(member)?, arguments.as_ptr(), ptr::null_mut());
            },
            Way::Named { pack, .. } => unsafe {
                let (mut value, mut valid) = (MaybeUninit::<Variant>::uninit(), Default::default());
                pack(value.as_mut_ptr().cast(), bytes.as_mut_ptr().cast());
                // It changes the node, and not the `Variant` that points to that.
                let node = member.variant.var_sys().cast_mut();
                (self.godot.variant_set_named)(node, name.string_sys(), value.as_ptr().cast(), &mut valid);
            },
        }
        Some(rest)
    }

    fn object(&self, member: &Member) -> Option<sys::GDExtensionObjectPtr> {
        Some(unsafe { (self.godot.object_get_instance_from_id)(member.id.to_i64() as u64) }).filter(|it| !it.is_null())
    }
}
