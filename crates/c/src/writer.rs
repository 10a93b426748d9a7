//! Where a game that keeps its own state saves it.

use std::ffi::{c_char, c_void};

use tickback::limits;
use tickback::state::SaveFailed;

use crate::error::{Failure, Fallible, TbResult, guard};
use crate::raw::{self, Out, TbBytes};

/// Where `TbGame.save` puts a state.
pub struct TbWriter {
    /// An earlier state may follow what is written, so that room for this one need not be zeroed.
    bytes: Vec<u8>,
    written: usize,
    reserved: usize,
    failure: Option<SaveFailed>,
}

impl TbWriter {
    /// Has `save` write over what `bytes` hold from `start` on.
    pub(crate) fn fill(bytes: &mut Vec<u8>, start: usize, save: impl FnOnce(&mut TbWriter)) -> Result<(), SaveFailed> {
        let mut writer = TbWriter { bytes: std::mem::take(bytes), written: start, reserved: 0, failure: None };
        save(&mut writer);
        *bytes = writer.bytes;
        bytes.truncate(writer.written);
        writer.failure.map_or(Ok(()), Err)
    }

    unsafe fn with(this: *mut TbWriter, work: impl FnOnce(&mut TbWriter) -> Fallible) -> TbResult {
        guard(|| work(unsafe { this.as_mut() }.ok_or_else(|| raw::null("writer"))?))
    }
}

/// Appends bytes to the state that is being saved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_write(writer: *mut TbWriter, data: *const c_void, length: usize) -> TbResult {
    unsafe {
        TbWriter::with(writer, |TbWriter { bytes, written, reserved, .. }| {
            let data = TbBytes { data, length }.get("data", limits::STATE)?;
            let (over, beyond) = data.split_at(length.min(bytes.len() - *written));
            bytes[*written..][..over.len()].copy_from_slice(over);
            bytes.extend_from_slice(beyond);
            (*written, *reserved) = (*written + length, 0);
            Ok(())
        })
    }
}

/// Gives room for up to `length` more bytes in the engine's own buffer, to save into with no copy. It is not aligned or
/// zeroed, and lasts until the next call on the writer, which should be `tb_write_commit`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_write_reserve(writer: *mut TbWriter, length: usize, room: *mut *mut c_void) -> TbResult {
    unsafe {
        TbWriter::with(writer, |TbWriter { bytes, written, reserved, .. }| {
            let out = Out::new("room", room)?;
            raw::at_most("length", length, limits::STATE)?;
            bytes.resize(bytes.len().max(*written + length), 0);
            *reserved = length;
            out.put(bytes[*written..].as_mut_ptr().cast());
            Ok(())
        })
    }
}

/// Appends the first `length` bytes of the room that was reserved. Every one of them must have been written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_write_commit(writer: *mut TbWriter, length: usize) -> TbResult {
    unsafe {
        TbWriter::with(writer, |TbWriter { written, reserved, .. }| {
            if length > *reserved {
                return Err(Failure::argument("length", format!("it is {length}, and {reserved} bytes are reserved")));
            }
            (*written, *reserved) = (*written + length, 0);
            Ok(())
        })
    }
}

/// Says that the state cannot be saved. The match ends with `TB_CAUSE_STATE` and this text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_write_fail(writer: *mut TbWriter, cause: *const c_char) -> TbResult {
    unsafe {
        TbWriter::with(writer, |writer| {
            let cause = raw::text("cause", cause);
            writer.failure = Some(SaveFailed::new(*cause.as_ref().unwrap_or(&"`save` gave no cause")));
            cause.map(drop)
        })
    }
}
