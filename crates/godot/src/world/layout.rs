//! What rolls back in a scene: its marked and ticking nodes, in the order of the tree.

use godot::prelude::*;

use super::shortcut::Shortcut;
use super::value;
use crate::Fallible;
use crate::smoother::Trail;
use crate::sync::TickbackSync;

/// The functions that a node's script may have.
#[derive(Clone, Copy)]
pub(crate) enum Hook {
    Start,
    Tick,
    Loaded,
    IsValid,
}

impl Hook {
    pub const NAMES: [&str; 4] = ["_rollback_start", "_rollback_tick", "_rollback_loaded", "_rollback_is_valid"];
}

/// The child indexes that lead from a scene's root to a node.
pub(super) type Route = Vec<i32>;

pub(super) struct Layout {
    /// The first is the root, and each comes after its ancestors.
    pub parts: Vec<Part>,
    pub smoothers: Vec<Route>,
}

/// A node that the match knows.
pub(super) struct Part {
    pub route: Route,
    pub class: GString,
    /// Its path from the root, which is empty for that.
    pub path: String,
    /// The nearest part above it.
    pub above: Option<usize>,
    pub properties: Vec<Property>,
    pub hooks: [bool; Hook::NAMES.len()],
}

pub(super) struct Property {
    pub name: StringName,
    /// `NIL` if it can hold anything.
    pub kind: VariantType,
    /// For a typed array or dictionary, an empty one of its type.
    pub template: Option<Variant>,
    pub shortcut: Option<Shortcut>,
}

impl Property {
    fn of(node: &Gd<Node>, listed: &Array<VarDictionary>, name: &GString) -> Fallible<Property> {
        let found = listed.iter_shared().find(|it| it.at("name").stringify() == *name);
        let kind: VariantType = found.ok_or("there is no such property")?.at("type").try_to()?;
        if *name == "script" || !value::is_supported(kind) {
            return Err("a property of its type cannot roll back".into());
        }
        let name = StringName::from(name);
        let value = node.get(&name);
        let template = (value::is_container(kind) && value.call("is_typed", &[]).booleanize()).then(|| {
            let empty = value.call("duplicate", &[]);
            empty.call("clear", &[]);
            empty
        });
        Ok(Property { shortcut: Shortcut::of(node, &name, kind), name, kind, template })
    }

    pub fn may_hold_nodes(&self) -> bool {
        matches!(self.kind, VariantType::NIL | VariantType::OBJECT) || value::is_container(self.kind)
    }
}

impl Layout {
    pub fn of(root: &Gd<Node>) -> Fallible<Layout> {
        let mut layout = Layout { parts: Vec::new(), smoothers: Vec::new() };
        let mut waiting = vec![(root.clone(), Route::new(), String::new(), None)];
        while let Some((node, route, path, mut above)) = waiting.pop() {
            let marks = marks(&node).map_err(|cause| format!("{}: {cause}", label(root, &path)))?;
            let hooks = Hook::NAMES.map(|hook| node.has_method(hook));
            if route.is_empty() || marks.is_some() || hooks.contains(&true) {
                let listed = node.get_property_list();
                let property = |name| {
                    Property::of(&node, &listed, name)
                        .map_err(|cause| format!("{}.{name}: {cause}", label(root, &path)))
                };
                let properties = marks.iter().flatten().map(property).collect::<Result<_, _>>()?;
                layout.parts.push(Part {
                    route: route.clone(),
                    class: node.get_class(),
                    path: path.clone(),
                    above,
                    properties,
                    hooks,
                });
                above = Some(layout.parts.len() - 1);
            }
            if Trail::new(&node).is_some() {
                layout.smoothers.push(route.clone());
            }
            for index in (0..node.get_child_count()).rev() {
                let Some(child) = node.get_child(index) else { continue };
                let path = format!("{path}{}{}", if path.is_empty() { "" } else { "/" }, child.get_name());
                waiting.push((child, [&route[..], &[index]].concat(), path, above));
            }
        }
        Ok(layout)
    }

    /// All that two peers must have in common to read each other's states. The nodes' names are not part of that.
    pub fn schema(&self) -> String {
        let property = |it: &Property| format!("{} {} ", it.name, it.kind.ord());
        let part = |it: &Part| format!("{:?} {};", it.above, String::from_iter(it.properties.iter().map(property)));
        self.parts.iter().map(part).collect()
    }
}

fn label(root: &Gd<Node>, path: &str) -> String {
    if path.is_empty() { root.get_name().to_string() } else { path.into() }
}

/// The properties that a node's script and its `TickbackSync` children name, if it has either.
fn marks(node: &Gd<Node>) -> Fallible<Option<Vec<GString>>> {
    const IN_CODE: &str = "_rollback_properties";
    let syncs = node.get_children();
    let syncs = syncs.iter_shared().filter_map(|child| child.try_cast::<TickbackSync>().ok());
    let mut lists = Vec::from_iter(syncs.map(|sync| sync.bind().properties.clone()));
    if node.has_method(IN_CODE) {
        let given = node.clone().try_call(IN_CODE, &[]).ok().and_then(|given| given.try_to_relaxed().ok());
        lists.push(given.ok_or_else(|| format!("`{IN_CODE}()` must return a PackedStringArray"))?);
    }
    let mut names = Vec::new();
    for name in lists.iter().flat_map(PackedStringArray::as_slice) {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    Ok((!lists.is_empty()).then_some(names))
}
