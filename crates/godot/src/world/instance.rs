//! The nodes of one scene: the world's own, or one that a tick has spawned.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use godot::prelude::*;
use tickback::Frame;

use super::connections::{self, Connection};
use super::layout::{Layout, Part, Route};
use crate::Fallible;
use crate::smoother::Trail;

/// Names a node in the same way on every peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NodeId {
    /// 0 for the world's own nodes. Spawned scenes count up from 1.
    pub(super) serial: u32,
    pub(super) part: u32,
}

/// What a state says about a spawned scene.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Birth {
    pub serial: u32,
    /// Its place among the registered scenes.
    pub scene: u32,
    pub parent: NodeId,
}

pub(super) struct Instance {
    pub birth: Birth,
    pub name: String,
    pub layout: Rc<Layout>,
    /// One for each part.
    pub members: Vec<Member>,
    pub trails: RefCell<Vec<Trail>>,
    /// When it was taken out of the world, if it has been.
    pub retired: Cell<Option<Frame>>,
}

pub(super) struct Member {
    pub node: Gd<Node>,
    pub id: InstanceId,
    /// The node again, in the form that a `Shortcut` takes.
    pub variant: Variant,
    /// The parent that a tick has taken it from, by freeing it.
    pub taken_from: RefCell<Option<Gd<Node>>>,
    /// The children that its parent had at first.
    family: Rc<[InstanceId]>,
    /// What it listened to before it was taken out.
    pub cut: RefCell<Vec<Connection>>,
    /// Whether it or a part above it has been freed.
    pub gone: Cell<bool>,
}

impl Instance {
    pub fn new(birth: Birth, layout: Rc<Layout>, root: &Gd<Node>) -> Fallible<Instance> {
        let find = |route: &Route| route.iter().try_fold(root.clone(), |node, &index| node.get_child(index));
        let mut families = BTreeMap::new();
        let member = |part: &Part| {
            let node = find(&part.route).filter(|node| node.get_class() == part.class)?;
            let family = part.route.split_last().zip(node.get_parent()).map(|((_, above), parent)| {
                let children = || parent.get_children().iter_shared().map(|child| child.instance_id()).collect();
                Rc::clone(families.entry(above.to_vec()).or_insert_with(children))
            });
            let (id, variant, family, (taken_from, cut, gone)) =
                (node.instance_id(), node.to_variant(), family.unwrap_or_default(), Default::default());
            Some(Member { node, id, variant, taken_from, family, cut, gone })
        };
        let members: Option<_> = layout.parts.iter().map(member).collect();
        let members =
            members.ok_or_else(|| format!("{} has other nodes than when it was registered", root.get_name()))?;
        let trails = Vec::from_iter(layout.smoothers.iter().filter_map(|route| Trail::new(&find(route)?))).into();
        Ok(Instance { birth, name: root.get_name().to_string(), layout, members, trails, retired: None.into() })
    }

    /// The parts that have not been freed.
    pub fn present(&self) -> impl Iterator<Item = (&Part, &Member)> {
        self.layout.parts.iter().zip(&self.members).filter(|(_, member)| !member.gone.get())
    }

    pub fn label(&self, part: &Part) -> String {
        match (self.birth.serial, part.path.as_str()) {
            (_, "") => self.name.clone(),
            (0, path) => path.into(),
            (_, path) => format!("{}/{path}", self.name),
        }
    }

    /// A part's node, unless the game has deleted it behind the match's back.
    pub fn node<'a>(&self, part: &Part, member: &'a Member) -> Fallible<&'a Gd<Node>> {
        if member.node.is_instance_valid() { Ok(&member.node) } else { Err(self.deleted(part)) }
    }

    pub fn deleted(&self, part: &Part) -> Box<dyn std::error::Error> {
        format!("{} was deleted, which cannot roll back; call `despawn` in a tick", self.label(part)).into()
    }

    /// Whether it can be put back into the world.
    pub fn is_whole(&self) -> bool {
        self.members.iter().all(|it| it.node.is_instance_valid() && !it.node.is_queued_for_deletion())
    }

    /// Takes a part other than the root out of the tree, or puts it back where it was. Call it in the parts' order.
    /// Returns whether it has come back.
    pub fn set_freed(&self, index: usize, freed: bool) -> Fallible<bool> {
        let (part, member) = (&self.layout.parts[index], &self.members[index]);
        member.gone.set(freed || part.above.is_some_and(|above| self.members[above].gone.get()));
        if freed == member.is_freed() {
            return Ok(false);
        }
        let node = self.node(part, member)?;
        if freed {
            member.taken_from.replace(member.detach());
        } else if let Some(mut parent) = member.taken_from.take().filter(Gd::is_instance_valid) {
            // Siblings that do not roll back may have come and gone, and on this peer alone.
            let elders = member.family.iter().rev().skip_while(|id| **id != member.id).skip(1);
            let mut elders = elders.filter_map(|id| Gd::<Node>::try_from_instance_id(*id).ok());
            let place = elders.find(|it| it.get_parent().as_ref() == Some(&parent)).map_or(0, |it| it.get_index() + 1);
            parent.add_child(node);
            parent.move_child(node, place);
        }
        Ok(!freed)
    }
}

impl Member {
    /// Its node, which a setter may just have deleted.
    pub fn alive(&self) -> Fallible<&Gd<Node>> {
        if self.node.is_instance_valid() {
            Ok(&self.node)
        } else {
            Err("its node was deleted, which cannot roll back".into())
        }
    }

    /// Takes its node out of the tree, and returns the parent.
    pub fn detach(&self) -> Option<Gd<Node>> {
        let mut parent = self.alive().ok()?.get_parent()?;
        parent.remove_child(&self.node);
        self.cut.replace(connections::cut(self.alive().ok()?));
        Some(parent)
    }

    pub fn is_freed(&self) -> bool {
        self.taken_from.borrow().is_some()
    }
}

/// What is out of the tree has no other owner. It is only queued, since one of its scripts may be what is calling.
impl Drop for Instance {
    fn drop(&mut self) {
        let is_retired = self.retired.get().is_some();
        for (index, member) in self.members.iter_mut().enumerate() {
            if (member.is_freed() || (index == 0 && is_retired)) && member.node.is_instance_valid() {
                member.node.queue_free();
            }
        }
    }
}
