//! What one step is given, and what it can do.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;
use std::rc::Rc;

use bytemuck::Zeroable;
use tickback::{Seat, Seats, Tick, limits};

use crate::error::{Failure, Fallible, TbResult, guard};
use crate::game::CGame;
use crate::handle::Opaque;
use crate::raw::{self, Out, TbBytes};
use crate::start::TbMatch;
use crate::state::Block;

/// The most bytes in an effect.
pub const TB_MAX_EFFECT: usize = 64;

/// A hint that this frame has not been run before, so that its sound has not been played.
pub const TB_HINT_FIRST_RUN: u32 = 1;
/// A hint that this is the last frame before the state is drawn, so that any other can skip its picture.
pub const TB_HINT_SHOWN: u32 = 2;

/// A small message from a seat, on a frame. These come in arrays, so it never grows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbCommand {
    pub frame: u64,
    pub seat: u8,
    pub bytes: TbBytes,
}

/// The engine's side of a step.
pub struct TbStepper<'a, 'b>(Runner<'a, 'b>);

enum Runner<'a, 'b> {
    Engine(&'a mut Tick<'b, CGame>),
    /// The caller of this match, in its open frame.
    Caller(*mut TbMatch),
}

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

/// What a [`TbTick`] points to.
struct Arrays {
    inputs: [Block; limits::SEATS * limits::INPUT / size_of::<Block>()],
    commands: Vec<TbCommand>,
}

impl Arrays {
    fn new() -> Arrays {
        Arrays { inputs: [Block::zeroed(); _], commands: Vec::new() }
    }

    /// A tick that still lacks its stepper.
    fn describe<'a>(
        &mut self,
        tick: &Tick<'_, CGame>,
        input_size: usize,
        commands: impl Iterator<Item = (Seat, &'a [u8])>,
    ) -> TbTick {
        let (frame, seats) = (tick.frame().0, tick.inputs().len());
        let inputs = &mut bytemuck::cast_slice_mut(&mut self.inputs)[..seats * input_size];
        for (place, input) in inputs.chunks_mut(input_size).zip(tick.inputs()) {
            place.copy_from_slice(&input.0[..input_size]);
        }
        self.commands.clear();
        self.commands.extend(commands.map(|(seat, it)| TbCommand { frame, seat: seat.0, bytes: TbBytes::of(it) }));
        TbTick {
            size: size_of::<TbTick>(),
            frame,
            seats: seats as u32,
            present: tick.present().to_bits(),
            inputs: TbBytes::of(inputs),
            commands: self.commands.as_ptr(),
            command_count: self.commands.len(),
            stepper: ptr::null_mut(),
        }
    }
}

/// A tick that outlasts the call that made it. It is shared, so that C's pointers to it stay good.
pub(crate) struct OpenTick {
    /// Its state, while it is open.
    pub state: Option<*mut c_void>,
    parts: Rc<RefCell<Parts>>,
}

struct Parts {
    tick: Option<TbTick>,
    arrays: Arrays,
    stepper: TbStepper<'static, 'static>,
    /// The bytes of all commands, in order.
    commands: Vec<u8>,
}

impl OpenTick {
    pub fn new() -> OpenTick {
        let stepper = TbStepper(Runner::Caller(ptr::null_mut()));
        let parts = Parts { tick: None, arrays: Arrays::new(), stepper, commands: Vec::new() };
        OpenTick { state: None, parts: Rc::new(RefCell::new(parts)) }
    }

    pub fn open(&mut self, owner: *mut TbMatch, state: *mut c_void, tick: &Tick<'_, CGame>, input_size: usize) {
        let Parts { tick: described, arrays, stepper, commands } = &mut *self.parts.borrow_mut();
        commands.clear();
        tick.commands().for_each(|(_, bytes)| commands.extend_from_slice(bytes));
        let mut rest = &commands[..];
        let kept = tick.commands().filter_map(|(seat, bytes)| Some((seat, rest.split_off(..bytes.len())?)));
        *stepper = TbStepper(Runner::Caller(owner));
        *described = Some(TbTick { stepper, ..arrays.describe(tick, input_size, kept) });
        self.state = Some(state);
    }

    pub fn tick(&self) -> *const TbTick {
        self.parts.borrow().tick.as_ref().map_or(ptr::null(), ptr::from_ref)
    }
}

impl TbTick {
    pub(crate) fn lend(tick: &mut Tick<'_, CGame>, input_size: usize, step: impl FnOnce(&TbTick)) {
        let mut arrays = Arrays::new();
        let described = arrays.describe(tick, input_size, tick.commands());
        step(&TbTick { stepper: ptr::from_mut(&mut TbStepper(Runner::Engine(tick))).cast(), ..described });
    }

    unsafe fn with(this: *const TbTick, work: impl FnOnce(&mut Tick<'_, CGame>) -> Fallible) -> TbResult {
        match unsafe { this.as_ref().and_then(|tick| tick.stepper.as_mut()) } {
            None => guard(|| Err::<(), _>(raw::null("tick"))),
            Some(TbStepper(Runner::Engine(tick))) => guard(|| work(tick)),
            Some(&mut TbStepper(Runner::Caller(owner))) => unsafe {
                TbMatch::with(owner, |live| {
                    let done = live.with_world(|net| net.open_frame().map(|(_, mut tick)| work(&mut tick)))?;
                    done.ok_or_else(|| Failure::not_now("the match has ended"))?
                })
            },
        }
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
    unsafe { TbTick::with(tick, |tick| Spark::read(data, length).map(|spark| tick.emit(spark))) }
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
    unsafe { TbTick::with(tick, |tick| Spark::read(data, length).map(|spark| tick.emit_keyed(key, spark))) }
}

/// Gives the seats that are empty from this frame on because their players gave up, by leaving or freeing their match.
/// A forfeit that rests on this never has two winners. A player who is merely not `present` may be playing on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_resigned(tick: *const TbTick, seats: *mut u16) -> TbResult {
    unsafe { TbTick::with(tick, |tick| Out::new("seats", seats).map(|out| out.put(tick.resigned().to_bits()))) }
}

/// Gives the loadout of a player who has taken `seat` in the running match. It comes once, on the player's first frame
/// or soon after, and lasts for the step, or in an open frame until the next `tb_match_` call. On other frames it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_loadout(tick: *const TbTick, seat: u8, loadout: *mut TbBytes) -> TbResult {
    unsafe {
        TbTick::with(tick, |tick| {
            let found = tick.loadouts().find(|it| it.0 == Seat(seat));
            Out::new("loadout", loadout).map(|out| out.put(found.map_or(TbBytes::NONE, |it| TbBytes::of(it.1))))
        })
    }
}

/// Gives the `TB_HINT_` bits that are true of this run of the frame. The state must not depend on them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_hints(tick: *const TbTick, hints: *mut u32) -> TbResult {
    unsafe {
        TbTick::with(tick, |tick| {
            let bits = u32::from(tick.is_first_run()) * TB_HINT_FIRST_RUN + u32::from(tick.is_shown()) * TB_HINT_SHOWN;
            Out::new("hints", hints).map(|out| out.put(bits))
        })
    }
}

/// Makes this frame the last of the match. No winners means a draw.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_tick_finish(tick: *const TbTick, winners: u16) -> TbResult {
    unsafe {
        TbTick::with(tick, |tick| {
            tick.finish(Seats::from_bits(winners));
            Ok(())
        })
    }
}
