//! The world as text, from which the engine names the node and the property in a desync.

use std::fmt::{self, Debug, Formatter};

use godot::builtin::{AnyArray, AnyDictionary};
use godot::global::var_to_str;
use godot::prelude::*;

use super::World;

impl Debug for World {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut world = f.debug_struct("World");
        // Only what can be saved is sure to have an end.
        if self.save(&mut Vec::new()).is_err() {
            return Err(fmt::Error);
        }
        for instance in self.instances().iter() {
            for (part, member) in instance.present() {
                let properties = fmt::from_fn(|f| {
                    let mut node = f.debug_struct("Node");
                    for property in &part.properties {
                        node.field(
                            &property.name.to_string(),
                            &Shown(self, member.alive().map_err(|_| fmt::Error)?.get(&property.name)),
                        );
                    }
                    node.finish()
                });
                world.field(&instance.label(part), &properties);
            }
        }
        let globals = *self.globals.borrow();
        world.field("Tickback", &globals).finish()
    }
}

struct Shown<'a>(&'a World, Variant);

impl Debug for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Shown(world, value) = self;
        let shown = |item| Shown(world, item);
        if let Ok(array) = value.try_to::<AnyArray>() {
            f.debug_list().entries(array.iter_shared().map(shown)).finish()
        } else if let Ok(dictionary) = value.try_to::<AnyDictionary>() {
            f.debug_map().entries(dictionary.iter_shared().map(|(key, item)| (shown(key), shown(item)))).finish()
        } else if let Ok(node) = value.try_to::<Gd<Node>>() {
            write!(f, "<{}>", node.get_name())
        } else if let Ok(resource) = value.try_to::<Gd<Resource>>() {
            write!(f, "<resources[{}]>", world.resources.iter().position(|it| *it == resource).unwrap_or_default())
        } else if value.get_type() == VariantType::OBJECT {
            f.write_str("null")
        } else {
            // Unlike `str`, this shows every digit of a float.
            f.write_str(&var_to_str(value).to_string().replace('\n', "\\n"))
        }
    }
}
