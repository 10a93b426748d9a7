//! The world's saved form: a header, then which nodes there are, and then their properties' values.

use std::fmt::Debug;
use std::rc::Rc;

use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};

use super::instance::{Birth, Instance, Member};
use super::layout::{Hook, Layout, Part, Property};
use super::value::{LARGEST, Reader, fits, is_container, put, too_large};
use super::{Globals, NESTED, SPAWNED, World};
use crate::Fallible;

/// Replays hold states, so a change to their form needs a new number, and must still read this one.
const FORMAT: u8 = 1;

/// What a state says before its values.
struct Census<'a> {
    globals: Globals,
    /// Each scene, with a byte for each of its parts that is not 0 if the part is gone.
    scenes: Vec<(Birth, &'a [u8])>,
}

impl World {
    pub fn save(&self, out: &mut Vec<u8>) -> Fallible {
        let (instances, start) = (self.instances(), out.len());
        put(out, FORMAT);
        put(out, self.schema);
        put(out, *self.globals.borrow());
        put(out, instances.len() as u32);
        for instance in instances.iter() {
            put(out, instance.birth);
            out.extend(instance.members.iter().map(|member| u8::from(member.gone.get())));
        }
        self.each_property(|node, property| match self.write_property(node, property, out)? {
            true => Err("it was given a node that had been despawned".into()),
            false => Ok(()),
        })?;
        if out.len() - start > LARGEST { Err(too_large()) } else { Ok(()) }
    }

    /// Goes to a state from elsewhere. One that is not well formed changes nothing.
    fn load(&self, bytes: &[u8]) -> Fallible {
        let mut from = Reader(bytes);
        for (birth, gone) in self.read_census(&mut from)?.scenes {
            let layout = self.layout(birth)?;
            for property in layout.parts.iter().zip(gone).filter(|it| *it.1 == 0).flat_map(|it| &it.0.properties) {
                self.read_value(&mut from, property.kind, 0)?;
            }
        }
        if !from.0.is_empty() {
            return Err("it has bytes left over".into());
        }
        self.apply(bytes)?;
        if !self.call(Hook::IsValid, &[])? {
            return Err("`_rollback_is_valid` did not return true".into());
        }
        self.call(Hook::Loaded, &[]).map(drop)
    }

    pub(super) fn restore(&self, bytes: &[u8]) -> Fallible {
        self.apply(bytes)?;
        self.call(Hook::Loaded, &[]).map(drop)
    }

    fn apply(&self, bytes: &[u8]) -> Fallible {
        let mut from = Reader(bytes);
        let Census { globals, scenes } = self.read_census(&mut from)?;
        // Scripts run as nodes come and go, so the values are set only after that.
        let is_wanted = |birth: Birth| {
            scenes.binary_search_by_key(&birth.serial, |it| it.0.serial).is_ok_and(|at| scenes[at].0 == birth)
        };
        self.retire(|instance| !is_wanted(instance.birth));
        for &(birth, gone) in &scenes {
            let instance = self.instance(birth.serial).map_or_else(|| self.revive(birth), Ok)?;
            for (index, part) in instance.layout.parts.iter().enumerate().skip(1) {
                let goes_with_parent = part.above.is_some_and(|above| gone[above] != 0);
                if instance.set_freed(index, gone[index] != 0 && !goes_with_parent)? {
                    self.reconnect(&instance.members[index])?;
                }
            }
        }
        self.each_property(|node, property| self.read_property(node, property, &mut from))?;
        self.globals.replace(globals);
        Ok(())
    }

    fn revive(&self, birth: Birth) -> Fallible<Rc<Instance>> {
        let kept = self.retired.borrow().get(&birth.serial).filter(|it| it.birth == birth && it.is_whole()).cloned();
        let instance = kept.map_or_else(|| self.instantiate(birth), Ok)?;
        self.attach(&instance)?;
        self.reconnect(&instance.members[0]).map(|()| instance)
    }

    fn layout(&self, birth: Birth) -> Fallible<Rc<Layout>> {
        Ok(match birth.serial {
            0 => self.instances.borrow()[0].layout.clone(),
            _ => self.scenes.get(birth.scene as usize).ok_or("it names a scene that is not registered")?.1.clone(),
        })
    }

    fn read_census<'a>(&self, from: &mut Reader<'a>) -> Fallible<Census<'a>> {
        if from.0.len() > LARGEST {
            return Err(too_large());
        } else if from.plain::<u8>()? != FORMAT {
            return Err("it is from a newer version of the addon".into());
        } else if from.plain::<u64>()? != self.schema {
            return Err("it is from a game with other actions, scenes or marked properties".into());
        }
        let (globals, count) = (from.plain::<Globals>()?, from.count()?);
        if !(1..=SPAWNED + 1).contains(&count) {
            return Err(format!("it must have from 0 to {SPAWNED} spawned scenes").into());
        }
        let (mut scenes, mut depths) = (Vec::<(Birth, &[u8])>::with_capacity(count), Vec::with_capacity(count));
        for _ in 0..count {
            let birth: Birth = from.plain()?;
            let layout = self.layout(birth)?;
            let gone = from.bytes(layout.parts.len())?;
            let parent = scenes.binary_search_by_key(&birth.parent.serial, |it| it.0.serial).ok();
            let has_parent = parent.is_some_and(|at| scenes[at].1.get(birth.parent.part as usize) == Some(&0));
            let fits =
                scenes.last().map_or(birth == Birth::default(), |last| has_parent && last.0.serial < birth.serial);
            let is_orphan = |(part, &flag): (&Part, &u8)| flag == 0 && part.above.is_some_and(|above| gone[above] != 0);
            depths.push(parent.map_or(0, |at| depths[at] + 1));
            if !fits
                || gone[0] != 0
                || u64::from(birth.serial) > globals.spawned_so_far
                || layout.parts.iter().zip(gone).any(is_orphan)
            {
                return Err("its nodes do not make a tree".into());
            } else if depths.last() > Some(&NESTED) {
                return Err("its scenes lie too deep".into());
            }
            scenes.push((birth, gone));
        }
        Ok(Census { globals, scenes })
    }

    /// Visits the marked properties in their saved order, and names the one at which `visit` fails.
    #[inline]
    fn each_property(&self, mut visit: impl FnMut(&Member, &Property) -> Fallible) -> Fallible {
        for instance in self.instances().iter() {
            for (part, member) in instance.present() {
                for property in &part.properties {
                    visit(member, property)
                        .map_err(|cause| format!("{}.{}: {cause}", instance.label(part), property.name))?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn write_property(&self, member: &Member, property: &Property, out: &mut Vec<u8>) -> Fallible<bool> {
        if property.shortcut.as_ref().and_then(|it| it.write(member, &property.name, out)).is_some() {
            return Ok(false);
        }
        let value = member.alive()?.get(&property.name);
        if !fits(value.get_type(), property.kind) {
            return Err(format!(
                "its value's type is {:?}, and Godot lists it as {:?}; declare its type",
                value.get_type(),
                property.kind
            )
            .into());
        } else if is_container(value.get_type()) {
            let keeps_type = match &property.template {
                Some(template) => value.call("is_same_typed", std::slice::from_ref(template)).booleanize(),
                None => !value.call("is_typed", &[]).booleanize(),
            };
            if !keeps_type {
                return Err("it must be declared with the type of the container that it holds".into());
            }
        }
        self.write_value(&value, out, 0)
    }

    #[inline]
    fn read_property(&self, member: &Member, property: &Property, from: &mut Reader) -> Fallible {
        if let Some(rest) = property.shortcut.as_ref().and_then(|it| it.read(member, &property.name, from.0)) {
            from.0 = rest;
            return Ok(());
        }
        let mut value = self.read_value(from, property.kind, 0)?;
        if let Some(template) = &property.template {
            let typed = template.call("duplicate", &[]);
            typed.call("assign", &[value]);
            value = typed;
        }
        member.alive()?.clone().set(&property.name, &value);
        Ok(())
    }

    /// Makes references to freed nodes null, as a save and a load would. Otherwise a peer that loads would differ.
    pub(super) fn clear_dangling(&self) -> Fallible {
        let mut bytes = Vec::new();
        self.each_property(|member, property| {
            bytes.clear();
            if property.may_hold_nodes() && self.write_property(member, property, &mut bytes)? {
                self.read_property(member, property, &mut Reader(&bytes))?;
            }
            Ok(())
        })
    }
}

/// The world as the engine's state. There is only one, however many of these stand for it.
pub(crate) struct Nodes(pub Rc<World>);

impl State for Nodes {
    fn save(&self, out: &mut Vec<u8>) {
        // The engine hears of a failure from `snapshot`.
        let _ = self.0.save(out);
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        into.bytes.clear();
        self.0.check().and_then(|()| self.0.save(&mut into.bytes)).map_err(|cause| SaveFailed::new(cause.to_string()))
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.0.load(bytes).map_err(|cause| InvalidState::new(cause.to_string()))
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), InvalidState> {
        self.0.restore(&from.bytes).map_err(|cause| InvalidState::new(cause.to_string()))
    }

    fn checksum(&mut self) -> Checksum {
        let mut bytes = Vec::new();
        self.save(&mut bytes);
        Checksum::of(&bytes)
    }

    fn hashes_saved_bytes(&self) -> bool {
        true
    }

    fn fields(&self) -> Option<&dyn Debug> {
        Some(&*self.0)
    }
}
