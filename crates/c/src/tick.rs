//! What one step is given, and what it can do.

use std::ffi::c_void;

use bytemuck::Zeroable;
use tickback::{Seats, Tick, limits};

use crate::error::{Fallible, TbResult, guard};
use crate::game::CGame;
use crate::raw::{self, TbBytes};
use crate::state::Block;

/// The most bytes in an effect.
pub const TB_MAX_EFFECT: usize = 64;

/// A small message from a seat, on a frame.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbCommand {
    pub frame: u64,
    pub seat: u8,
    pub bytes: TbBytes,
}

/// The engine's side of a step.
pub struct TbStepper<'a, 'b>(&'a mut Tick<'b, CGame>);

/// One frame's inputs. It does not say which are predicted, and it lasts only for the step.
#[repr(C)]
pub struct TbTick {
    pub size: usize,
    /// The frame being run, from 0.
    pub frame: u64,
    /// The number of seats, open ones included.
    pub seats: u32,
    /// The seats that have a player on this frame. The others play the neutral input.
    pub present: u16,
    /// An array of every seat's input, aligned for any type.
    pub inputs: TbBytes,
    /// By seat, and then in the order sent. The bytes come from players: check them.
    pub commands: *const TbCommand,
    pub command_count: usize,
    /// For `tb_tick_emit` and `tb_tick_finish`.
    pub stepper: *mut TbStepper<'static, 'static>,
}

impl TbTick {
    pub(crate) fn lend(tick: &mut Tick<'_, CGame>, input_size: usize, step: impl FnOnce(&TbTick)) {
        let (frame, seats) = (tick.frame().0, tick.inputs().len());
        let mut blocks = [Block::zeroed(); limits::SEATS * limits::INPUT / size_of::<Block>()];
        let inputs = &mut bytemuck::cast_slice_mut(&mut blocks)[..seats * input_size];
        for (place, input) in inputs.chunks_mut(input_size).zip(tick.inputs()) {
            place.copy_from_slice(&input.0[..input_size]);
        }
        let commands =
            Vec::from_iter(tick.commands().map(|(seat, it)| TbCommand { frame, seat: seat.0, bytes: TbBytes::of(it) }));
        step(&TbTick {
            size: size_of::<TbTick>(),
            frame,
            seats: seats as u32,
            present: tick.present().to_bits(),
            inputs: TbBytes::of(inputs),
            commands: commands.as_ptr(),
            command_count: commands.len(),
            stepper: std::ptr::from_mut(&mut TbStepper(tick)).cast(),
        });
    }

    unsafe fn engine<'a>(this: *const TbTick) -> Fallible<&'a mut Tick<'static, CGame>> {
        let stepper = unsafe { this.as_ref().and_then(|tick| tick.stepper.as_mut()) };
        Ok(stepper.ok_or_else(|| raw::null("tick"))?.0)
    }
}

/// An effect's bytes, held inline so that play allocates nothing.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(8))]
pub(crate) struct Spark([u8; TB_MAX_EFFECT], usize);

impl Spark {
    pub fn bytes(&self) -> TbBytes {
        TbBytes::of(&self.0[..self.1])
    }
}

/// Shows a sound or a spark. It comes as an event once, however often the frame is run. Effects are compared as
/// bytes, so zero a struct's padding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_emit(tick: *const TbTick, data: *const c_void, length: usize) -> TbResult {
    guard(|| {
        let (bytes, mut spark) =
            (unsafe { TbBytes { data, length }.get("data", TB_MAX_EFFECT) }?, Spark([0; _], length));
        spark.0[..length].copy_from_slice(bytes);
        unsafe { TbTick::engine(tick) }?.emit(spark);
        Ok(())
    })
}

/// Makes this frame the last of the match. No winners means a draw.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_finish(tick: *const TbTick, winners: u16) -> TbResult {
    guard(|| unsafe { TbTick::engine(tick) }.map(|tick| tick.finish(Seats::from_bits(winners))))
}
