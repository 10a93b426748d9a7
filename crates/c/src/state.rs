//! The two kinds of state that a C game can have.

use std::ffi::c_void;
use std::ptr;

use bytemuck::{Pod, Zeroable};
use tickback::limits;
use tickback::state::{Checksum, InvalidState, State};

use crate::error::{TbResult, guard};
use crate::raw::{self, TbBytes};

/// Where `TbGame.save` puts a state.
pub struct TbWriter(Vec<u8>);

/// Appends bytes to the state that is being saved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_write(writer: *mut TbWriter, data: *const c_void, length: usize) -> TbResult {
    guard(|| {
        let TbWriter(out) = unsafe { writer.as_mut() }.ok_or_else(|| raw::null("writer"))?;
        out.extend_from_slice(unsafe { TbBytes { data, length }.get("data", limits::STATE) }?);
        Ok(())
    })
}

/// Aligned for any type that C has, vectors included.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block([u8; 64]);

/// The calls of a game that keeps its own state.
#[derive(Clone, Copy)]
pub(crate) struct Keeper {
    pub user: *mut c_void,
    pub save: unsafe extern "C" fn(*mut c_void, *mut TbWriter),
    pub load: unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> bool,
    pub checksum: Option<unsafe extern "C" fn(*mut c_void) -> u64>,
}

impl Keeper {
    fn save(self, out: &mut Vec<u8>) {
        let mut writer = TbWriter(std::mem::take(out));
        unsafe { (self.save)(self.user, &mut writer) };
        *out = writer.0;
    }
}

pub(crate) enum Memory {
    /// Blocks, and the bytes of them that are the state.
    Plain(Box<[Block]>, usize),
    /// With room for the saved form, to hash it.
    Own(Keeper, Vec<u8>),
}

impl Memory {
    pub fn zeroed(size: usize) -> Memory {
        Memory::Plain(vec![Block::zeroed(); size.div_ceil(size_of::<Block>())].into(), size)
    }

    pub fn as_ptr(&self) -> *const c_void {
        if let Memory::Plain(blocks, _) = self { blocks.as_ptr().cast() } else { ptr::null() }
    }

    pub fn as_mut_ptr(&mut self) -> *mut c_void {
        if let Memory::Plain(blocks, _) = self { blocks.as_mut_ptr().cast() } else { ptr::null_mut() }
    }
}

impl State for Memory {
    fn save(&self, out: &mut Vec<u8>) {
        match self {
            Memory::Plain(blocks, size) => out.extend_from_slice(&bytemuck::cast_slice(blocks)[..*size]),
            Memory::Own(keeper, _) => keeper.save(out),
        }
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        match self {
            Memory::Plain(blocks, size) if bytes.len() == *size => {
                bytemuck::cast_slice_mut(blocks)[..*size].copy_from_slice(bytes);
                Ok(())
            }
            Memory::Plain(_, size) => Err(InvalidState::new(format!("it has {} bytes, not {size}", bytes.len()))),
            Memory::Own(keeper, _) => {
                let TbBytes { data, length } = TbBytes::of(bytes);
                let loaded = unsafe { (keeper.load)(keeper.user, data, length) };
                loaded.then_some(()).ok_or_else(|| InvalidState::new("`load` refused it"))
            }
        }
    }

    fn checksum(&mut self) -> Checksum {
        match self {
            Memory::Plain(blocks, size) => Checksum::of(&bytemuck::cast_slice(blocks)[..*size]),
            Memory::Own(Keeper { user, checksum: Some(checksum), .. }, _) => Checksum(unsafe { checksum(*user) }),
            Memory::Own(keeper, saved) => {
                saved.clear();
                keeper.save(saved);
                Checksum::of(saved)
            }
        }
    }

    fn duplicate(&self) -> Option<Memory> {
        if let Memory::Plain(blocks, size) = self { Some(Memory::Plain(blocks.clone(), *size)) } else { None }
    }

    fn copy_from(&mut self, source: &mut Memory) {
        if let (Memory::Plain(ours, _), Memory::Plain(theirs, _)) = (self, source) {
            ours.copy_from_slice(theirs);
        }
    }
}
