//! A node that is out of the world is kept for a rollback, and must hear no signal meanwhile.

use godot::prelude::*;

/// A handler of a signal.
pub(super) struct Connection {
    signal: Signal,
    callable: Callable,
    flags: Variant,
}

impl Connection {
    fn of(listed: VarDictionary) -> Option<Connection> {
        let (signal, callable) = (listed.at("signal").try_to().ok()?, listed.at("callable").try_to().ok()?);
        Some(Connection { signal, callable, flags: listed.at("flags") })
    }

    fn is_made(&self) -> bool {
        self.signal.object().is_some() && self.signal.is_connected(&self.callable)
    }

    fn make(&self) {
        if self.signal.object().is_some() && self.callable.is_valid() && !self.is_made() {
            self.signal.to_variant().call("connect", &[self.callable.to_variant(), self.flags.clone()]);
        }
    }
}

/// The connections by which a node and its children hear from elsewhere. Those of resources are Godot's own.
fn incoming(top: &Gd<Node>) -> Vec<Connection> {
    let is_elsewhere = |it: &Connection| match it.signal.object().map(Gd::try_cast::<Node>) {
        Some(Ok(node)) => node != *top && !top.is_ancestor_of(&node),
        other => other.and_then(Result::err).is_some_and(|object| !object.is_class("Resource")),
    };
    let (mut found, mut waiting) = (Vec::new(), vec![top.clone()]);
    while let Some(node) = waiting.pop() {
        found.extend(node.get_incoming_connections().iter_shared().filter_map(Connection::of).filter(is_elsewhere));
        waiting.extend(node.get_children().iter_shared());
    }
    found
}

pub(super) fn cut(node: &Gd<Node>) -> Vec<Connection> {
    let all = incoming(node);
    all.iter().filter(|it| it.is_made()).for_each(|it| it.signal.disconnect(&it.callable));
    all
}

/// Connects a node that has come back. Godot calls handlers in the order in which they were connected, so they are put
/// in the order of their nodes' `birth`, as on a peer that never rolled back.
pub(super) fn mend(node: &Gd<Node>, cut: &[Connection], birth: impl Fn(&Callable) -> u32) {
    cut.iter().for_each(Connection::make);
    for Connection { signal, .. } in incoming(node) {
        let mut all = Vec::from_iter(signal.connections().iter_shared().filter_map(Connection::of));
        if !all.is_sorted_by_key(|it| birth(&it.callable)) {
            all.sort_by_cached_key(|it| birth(&it.callable));
            all.iter().for_each(|it| signal.disconnect(&it.callable));
            all.iter().for_each(Connection::make);
        }
    }
}
