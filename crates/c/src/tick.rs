//! What one step is given, and what it can do.

use std::ffi::c_void;

use bytemuck::Zeroable;
use tickback::{Seat, Seats, Tick, limits};

use crate::error::{Fallible, TbResult, guard};
use crate::game::CGame;
use crate::raw::{self, Out, TbBytes};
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
    /// For the `tb_tick_` functions.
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
    unsafe fn read(data: *const c_void, length: usize) -> Fallible<Spark> {
        let (bytes, mut spark) =
            (unsafe { TbBytes { data, length }.get("data", TB_MAX_EFFECT) }?, Spark([0; _], length));
        spark.0[..length].copy_from_slice(bytes);
        Ok(spark)
    }

    pub fn bytes(&self) -> TbBytes {
        TbBytes::of(&self.0[..self.1])
    }
}

/// Shows a sound or a spark. It comes as an event once, however often the frame is run. Effects are compared as
/// bytes, so zero a struct's padding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_emit(tick: *const TbTick, data: *const c_void, length: usize) -> TbResult {
    guard(|| unsafe { Spark::read(data, length).and_then(|spark| TbTick::engine(tick).map(|tick| tick.emit(spark))) })
}

/// Shows an effect that `key` names, such as the number of the attack that hit. It comes once even if a rollback
/// changes its bytes, or moves it by up to 8 frames. The events do not repeat the key, so put it in the bytes to match them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_emit_keyed(
    tick: *const TbTick,
    key: u64,
    data: *const c_void,
    length: usize,
) -> TbResult {
    guard(|| {
        let spark = unsafe { Spark::read(data, length) }?;
        unsafe { TbTick::engine(tick) }.map(|tick| tick.emit_keyed(key, spark))
    })
}

/// Gives the seats that are empty from this frame on because their players gave up, by leaving or freeing their match.
/// A forfeit that rests on this never has two winners. A player who is merely not `present` may be playing on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_resigned(tick: *const TbTick, seats: *mut u16) -> TbResult {
    guard(|| {
        let out = unsafe { Out::new("seats", seats) }?;
        unsafe { TbTick::engine(tick) }.map(|tick| out.put(tick.resigned().to_bits()))
    })
}

/// Gives the loadout of a player who has taken `seat` in the running match. It comes once, on the player's first frame
/// or soon after, and lasts for the step. On other frames it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_loadout(tick: *const TbTick, seat: u8, loadout: *mut TbBytes) -> TbResult {
    guard(|| {
        let (out, tick) = unsafe { (Out::new("loadout", loadout)?, TbTick::engine(tick)?) };
        out.put(tick.loadouts().find(|it| it.0 == Seat(seat)).map_or(TbBytes::NONE, |it| TbBytes::of(it.1)));
        Ok(())
    })
}

/// Makes this frame the last of the match. No winners means a draw.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_finish(tick: *const TbTick, winners: u16) -> TbResult {
    guard(|| unsafe { TbTick::engine(tick) }.map(|tick| tick.finish(Seats::from_bits(winners))))
}
