//! Driving a match.

use std::ffi::c_void;
use std::sync::LazyLock;
use std::time::Duration;

use tickback::input::Input;
use tickback::{Advice, Clock, Frame, Game, Seat, Seats, Time};

use crate::config::nanos;
use crate::error::{Failure, Fallible, TbResult};
use crate::game::{CGame, Pad};
use crate::handle::Opaque;
use crate::net::{Inputs, Net};
use crate::raw::{self, SizedOut, TbBytes};
use crate::start::{Live, TbMatch};

/// Fills in a seat's input for a frame. `input` starts as the neutral one.
pub type TbInputFn =
    Option<unsafe extern "C" fn(user: *mut c_void, seat: u8, frame: u64, input: *mut c_void, length: usize)>;

/// What a game with a fixed step should do to keep pace with the other peers.
#[repr(C)]
pub struct TbAdvice {
    pub size: usize,
    /// The speed to run at, where 1 is the tick rate. Use this if the step's length can be changed.
    pub speed: f32,
    /// Otherwise, how often to call `tb_match_tick` on the next step: 1, or 2 to catch up. With 0, poll on that step
    /// and tick on the one after.
    pub ticks: u8,
    /// Whether a frame was run. It is not while connecting, stalled or waiting.
    pub advanced: bool,
}

static CLOCK: LazyLock<Clock> = LazyLock::new(Clock::start);

/// A steady clock that starts at its first call, for games that have none.
#[unsafe(no_mangle)]
pub extern "C" fn tb_now() -> u64 {
    nanos(CLOCK.now().into())
}

/// Sleeps until `tb_now` reaches `moment`. On Windows 10 and later it is not bound to the 15.6 ms steps of `Sleep`.
#[unsafe(no_mangle)]
pub extern "C" fn tb_sleep_until(moment: u64) {
    CLOCK.sleep_until(time(moment));
}

pub(crate) fn time(now: u64) -> Time {
    Duration::from_nanos(now).into()
}

pub(crate) fn ask<G: Game<Input = Pad>>(
    game: &G,
    input: TbInputFn,
    user: *mut c_void,
) -> Option<impl Fn(Seat, Frame) -> Pad + use<G>> {
    let (neutral, size, input) = (game.neutral(), game.input_size(), input?);
    Some(move |seat: Seat, frame: Frame| {
        let mut pad = neutral;
        unsafe { input(user, seat.0, frame.0, pad.as_mut_ptr(), size) };
        pad
    })
}

/// Deals an array of inputs out to the local seats.
unsafe fn deal<'a>(live: &mut Live, inputs: TbBytes) -> Fallible<impl FnMut(Seat) -> Pad + use<'a>> {
    let nth = unsafe { split(live.owner.game(), live.local_seats, inputs) }?;
    // The seats may become known only within this update, but they are first asked for in rising order.
    let mut local = live.owner.net()?.local_seats();
    Ok(move |seat: Seat| {
        local.insert(seat);
        nth((local & Seats::first(seat.index())).len())
    })
}

/// Gives the `n`th of an array of inputs for so many seats. If the array is empty, all are neutral.
pub(crate) unsafe fn split<'a>(
    game: &CGame,
    seats: usize,
    inputs: TbBytes,
) -> Fallible<impl Fn(usize) -> Pad + use<'a>> {
    let (neutral, size) = (game.neutral(), game.input_size());
    if inputs.length != 0 && Some(inputs.length) != seats.checked_mul(size) {
        let problem = format!("it is {}, and this peer has {seats} inputs of {size} bytes", inputs.length);
        return Err(Failure::argument("length", problem));
    }
    let inputs: &'a [u8] = unsafe { inputs.get("inputs", inputs.length) }?;
    Ok(move |index| inputs.chunks(size).nth(index).and_then(Pad::decode).unwrap_or(neutral))
}

/// Does all that is due at `now`, which is on any steady clock. Call it once a display frame. `inputs` is an array with
/// one for each local seat; with a `length` of 0 they are neutral.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_update(
    r#match: *mut TbMatch,
    now: u64,
    inputs: *const c_void,
    length: usize,
) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let mut inputs = deal(live, TbBytes { data: inputs, length })?;
            live.update(now, |net, now| net.update_each(now, &mut inputs))
        })
    }
}

/// Like `tb_match_update`, but asks for each local seat's input for the frame that it will play on, as a script needs.
/// It may ask about a frame more than once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_update_with(
    r#match: *mut TbMatch,
    now: u64,
    input: TbInputFn,
    user: *mut c_void,
) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let mut input = ask(live.owner.game(), input, user).ok_or_else(|| raw::null("input"))?;
            live.update(now, |net, now| net.update_with(now, &mut input))
        })
    }
}

/// Runs one frame if the window allows, for a game that keeps its own fixed step. `advice` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_tick(
    r#match: *mut TbMatch,
    now: u64,
    inputs: *const c_void,
    length: usize,
    advice: *mut TbAdvice,
) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            advise(live, now, (inputs, length), advice, |net, now, input| net.tick(now, input))
        })
    }
}

/// Has `run` play one frame with these inputs, and passes its advice on.
pub(crate) unsafe fn advise(
    live: &mut Live,
    now: u64,
    (data, length): (*const c_void, usize),
    advice: *mut TbAdvice,
    run: impl FnOnce(&mut dyn Net, Time, Inputs<'_>) -> Advice,
) -> Fallible {
    let out = (!advice.is_null()).then(|| unsafe { SizedOut::new("advice", advice) }).transpose()?;
    let mut inputs = unsafe { deal(live, TbBytes { data, length }) }?;
    let Advice { speed, ticks, advanced, .. } =
        live.update(now, |net, now| run(net, now, &mut |seat, _| inputs(seat)))?;
    out.into_iter().for_each(|out| out.put(TbAdvice { size: 0, speed, ticks, advanced }));
    Ok(())
}

/// Keeps the links alive and takes in corrections, but runs no new frame. For loading screens, and for a referee.
/// After `TB_EVENT_STARTED`, no peer's clock runs while one only polls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_poll(r#match: *mut TbMatch, now: u64) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| live.update(now, |net, now| net.poll(now))) }
}
