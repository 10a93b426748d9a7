//! The kinds of state that a C game can have.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};
use tickback_watched::Watched;

use crate::raw::TbBytes;
use crate::writer::TbWriter;

/// Aligned for any type that C has, vectors included.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block([u8; 64]);

/// The first argument of a game's callbacks, which a loan changes. All who share one are behind one handle.
pub(crate) type User = Rc<Cell<*mut c_void>>;

/// The calls of a game that keeps its own state.
#[derive(Clone)]
pub(crate) struct Keeper {
    pub user: User,
    pub save: unsafe extern "C" fn(*mut c_void, *mut TbWriter),
    pub load: unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> bool,
    pub checksum: Option<unsafe extern "C" fn(*mut c_void) -> u64>,
    /// What frees `user`, if that was made for this state alone.
    pub _made: Option<Rc<Made>>,
}

/// The calls that make and free a game's worlds, where many are needed at once.
#[derive(Clone, Copy)]
pub(crate) struct Maker {
    pub user: *mut c_void,
    pub make: unsafe extern "C" fn(*mut c_void) -> *mut c_void,
    pub free: unsafe extern "C" fn(*mut c_void, *mut c_void),
}

pub(crate) struct Made(Maker, *mut c_void);

impl Drop for Made {
    fn drop(&mut self) {
        unsafe { (self.0.free)(self.0.user, self.1) }
    }
}

impl Keeper {
    /// The same calls, on a new world.
    pub fn of_new_world(&self, maker: Maker) -> Keeper {
        let world = unsafe { (maker.make)(maker.user) };
        assert!(!world.is_null(), "`make_world` gave null");
        Keeper { user: User::new(world.into()), _made: Some(Rc::new(Made(maker, world))), ..*self }
    }

    fn save(&self, out: &mut Vec<u8>, start: usize) -> Result<(), SaveFailed> {
        TbWriter::fill(out, start, |writer| unsafe { (self.save)(self.user.get(), writer) })
    }
}

pub(crate) enum Memory {
    /// Blocks, and the bytes of them that are the state.
    Plain(Box<[Block]>, usize),
    Watched(Watched),
    /// With room for the saved form, to hash it.
    Own(Keeper, Vec<u8>),
}

/// What stands in for a state that is lent.
impl Default for Memory {
    fn default() -> Memory {
        Memory::zeroed(0)
    }
}

impl Memory {
    pub fn zeroed(size: usize) -> Memory {
        Memory::Plain(vec![Block::zeroed(); size.div_ceil(size_of::<Block>())].into(), size)
    }

    pub fn as_ptr(&self) -> *const c_void {
        match self {
            Memory::Plain(blocks, _) => blocks.as_ptr().cast(),
            Memory::Watched(region) => region.as_ptr().cast(),
            Memory::Own(..) => ptr::null(),
        }
    }

    pub fn as_mut_ptr(&mut self) -> *mut c_void {
        match self {
            Memory::Plain(blocks, _) => blocks.as_mut_ptr().cast(),
            Memory::Watched(region) => region.as_mut_ptr().cast(),
            Memory::Own(..) => ptr::null_mut(),
        }
    }
}

impl State for Memory {
    fn save(&self, out: &mut Vec<u8>) {
        match self {
            Memory::Plain(blocks, size) => out.extend_from_slice(&bytemuck::cast_slice(blocks)[..*size]),
            Memory::Watched(region) => region.save(out),
            // The engine saves such a state with `snapshot`, which reports a failure.
            Memory::Own(keeper, _) => _ = keeper.save(out, out.len()),
        }
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        match self {
            Memory::Plain(blocks, size) => bytemuck::cast_slice(blocks)[..*size].clone_into(&mut into.bytes),
            Memory::Watched(region) => region.snapshot(into)?,
            Memory::Own(keeper, _) => keeper.save(&mut into.bytes, 0)?,
        }
        Ok(())
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        match self {
            Memory::Plain(blocks, size) if bytes.len() == *size => {
                bytemuck::cast_slice_mut(blocks)[..*size].copy_from_slice(bytes);
                Ok(())
            }
            Memory::Plain(_, size) => Err(InvalidState::new(format!("it has {} bytes, not {size}", bytes.len()))),
            Memory::Watched(region) => region.load(bytes),
            Memory::Own(keeper, _) => {
                let TbBytes { data, length } = TbBytes::of(bytes);
                let loaded = unsafe { (keeper.load)(keeper.user.get(), data, length) };
                loaded.then_some(()).ok_or_else(|| InvalidState::new("`load` refused it"))
            }
        }
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), InvalidState> {
        if let Memory::Watched(region) = self {
            return region.restore(from);
        }
        // Released programs are told of this as `TB_ERROR_PANIC`.
        self.load(&from.bytes).expect("a state must load what it saved");
        Ok(())
    }

    fn checksum(&mut self) -> Checksum {
        match self {
            Memory::Plain(blocks, size) => Checksum::of(&bytemuck::cast_slice(blocks)[..*size]),
            Memory::Watched(region) => region.checksum(),
            Memory::Own(Keeper { user, checksum: Some(checksum), .. }, _) => Checksum(unsafe { checksum(user.get()) }),
            Memory::Own(keeper, saved) => {
                _ = keeper.save(saved, 0);
                Checksum::of(saved)
            }
        }
    }

    fn hashes_saved_bytes(&self) -> bool {
        !matches!(self, Memory::Own(Keeper { checksum: Some(_), .. }, _))
    }

    fn duplicate(&self) -> Option<Memory> {
        if let Memory::Plain(blocks, size) = self { Some(Memory::Plain(blocks.clone(), *size)) } else { None }
    }

    fn copy_from(&mut self, source: &mut Memory) {
        if let (Memory::Plain(ours, _), Memory::Plain(theirs, _)) = (self, source) {
            ours.copy_from_slice(theirs);
        }
    }

    fn plain_bytes(&self) -> Option<&[u8]> {
        if let Memory::Plain(blocks, size) = self { Some(&bytemuck::cast_slice(blocks)[..*size]) } else { None }
    }
}
