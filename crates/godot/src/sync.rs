//! Marks properties in the inspector.

use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo, PropertyUsageFlags};

/// Marks properties of its parent, so that they roll back.
///
/// In a script, `func _rollback_properties() -> PackedStringArray` does the same. With no properties it still makes its
/// parent known to the match, as a container for spawned scenes must be.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub(crate) struct TickbackSync {
    /// The names of the parent's properties. Mark all that a tick changes, or reads and that can differ between matches.
    #[export]
    pub properties: PackedStringArray,
    base: Base<Node>,
}

#[godot_api]
impl INode for TickbackSync {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let Some(parent) = self.base().get_parent().filter(|_| property.property_name == "properties") else { return };
        let shown = (PropertyUsageFlags::EDITOR | PropertyUsageFlags::SCRIPT_VARIABLE).ord();
        // In the editor a node lacks what its script does not export.
        let scripted = parent.get_script().map(|script| script.get_script_property_list()).unwrap_or_default();
        let mut names = Vec::new();
        for it in scripted.iter_shared().chain(parent.get_property_list().iter_shared()) {
            let name = it.at("name").to_string();
            if it.at("usage").try_to::<i64>().is_ok_and(|usage| usage as u64 & shown != 0) && !names.contains(&name) {
                names.push(name);
            }
        }
        // Each entry of the list becomes a menu of those names.
        let (kind, menu) = (VariantType::STRING.ord(), PropertyHint::ENUM_SUGGESTION.ord());
        property.hint_info.hint = PropertyHint::TYPE_STRING;
        property.hint_info.hint_string = GString::from(&format!("{kind}/{menu}:{}", names.join(",")));
    }
}
