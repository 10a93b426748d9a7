//! Playing a recording.

use std::ffi::{c_char, c_void};

use tickback::replay::{Player, Recorder, Replay};
use tickback::{Frame, Game, Seat, Seats};

use crate::error::{Failure, Fallible, TbResult};
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque, opaque};
use crate::raw::{self, Out, SizedOut, TbBytes};

/// A game at some frame of a replay. It has no clock: step it as often as the speed asks for.
pub struct TbReplay(Handle<Player<CGame>>);

opaque!(TbReplay, Player<CGame>, "replay");

/// Where a replay stands. Its frames count on through a rematch.
#[repr(C)]
pub struct TbReplayStatus {
    pub size: usize,
    /// Whether the recording was never closed, as after a crash.
    pub cut_short: bool,
    /// Whether the match has a result by this frame, and who won.
    pub finished: bool,
    pub winners: u16,
    pub tick_rate: u32,
    /// The state, if the engine keeps it. It lasts until the replay next moves.
    pub state: *const c_void,
    /// It lies from `first_frame` to `last_frame`.
    pub frame: u64,
    pub first_frame: u64,
    pub last_frame: u64,
    /// `tick_rate` with its fraction.
    pub exact_tick_rate: f64,
}

pub(crate) unsafe fn recorder(path: *const c_char) -> Fallible<Recorder> {
    let path = unsafe { raw::text("path", path) }?;
    Recorder::create(path).map_err(|error| Failure::from(error).about(path))
}

pub(crate) unsafe fn player(game: *const TbGame, path: *const c_char) -> Fallible<Player<CGame>> {
    let (game, path) = unsafe { (CGame::read(game)?, raw::text("path", path)?) };
    Replay::open(path).and_then(|replay| Player::new(game, &replay)).map_err(|error| Failure::from(error).about(path))
}

/// Opens a replay at its start. One that was cut short opens as far as it goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_open(game: *const TbGame, path: *const c_char, out: *mut *mut TbReplay) -> TbResult {
    unsafe { TbReplay::create(out, || Ok(TbReplay(Handle::new(player(game, path)?)))) }
}

/// Moves on by one frame, or returns `TB_DONE` at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_step(replay: *mut TbReplay) -> TbResult {
    unsafe { TbReplay::with(replay, |player| Ok(player.step()?)) }
}

/// Gives the `index`th effect of the last step, or returns `TB_DONE`. It lasts until the replay next moves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_effect(replay: *mut TbReplay, index: usize, effect: *mut TbBytes) -> TbResult {
    unsafe {
        TbReplay::with(replay, |player| {
            let out = Out::new("effect", effect)?;
            Ok(player.effects().get(index).map(|spark| out.put(spark.bytes())).is_some())
        })
    }
}

/// Writes the input that `seat` played on `frame`, or returns `TB_DONE` if the replay has none. `length` is the game's
/// `input_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_input(
    replay: *mut TbReplay,
    seat: u8,
    frame: u64,
    input: *mut c_void,
    length: usize,
) -> TbResult {
    unsafe {
        TbReplay::with(replay, |player| {
            let size = player.game().input_size();
            if input.is_null() {
                return Err(raw::null("input"));
            } else if length != size {
                return Err(Failure::argument("length", format!("it is {length}, and an input has {size} bytes")));
            }
            let played = player.replay().inputs(Frame(frame));
            let bytes = played.as_ref().and_then(|played| played.bytes(Seat(seat)));
            Ok(bytes.map(|bytes| input.copy_from_nonoverlapping(bytes.as_ptr().cast(), size)).is_some())
        })
    }
}

/// Writes the name of the player of `seat` in a party's replay, or returns `TB_DONE` if it has none. Show it only as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_name(
    replay: *mut TbReplay,
    seat: u8,
    buffer: *mut c_char,
    capacity: usize,
) -> TbResult {
    unsafe {
        TbReplay::with(replay, |player| {
            let name = player.replay().header().names.get(Seat(seat).index());
            Ok(name.map(|name| raw::put_text(name, buffer, capacity)).transpose()?.is_some())
        })
    }
}

/// Goes to `frame`, or to the nearest before it that the replay has, or else to the start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_seek(replay: *mut TbReplay, frame: u64) -> TbResult {
    unsafe { TbReplay::with(replay, |player| Ok(player.seek(Frame(frame))?)) }
}

/// Runs the whole replay against its checksums, and stays at its end. `TB_ERROR_MISMATCH` names the first frames that
/// do not reproduce.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_verify(replay: *mut TbReplay) -> TbResult {
    unsafe { TbReplay::with(replay, |player| Ok(player.verify().map(drop)?)) }
}

/// Says where the replay stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_status(replay: *mut TbReplay, status: *mut TbReplayStatus) -> TbResult {
    unsafe {
        TbReplay::with(replay, |player| {
            SizedOut::new("status", status)?.put(TbReplayStatus {
                size: 0,
                cut_short: player.replay().is_cut_short(),
                finished: player.winners().is_some(),
                winners: player.winners().unwrap_or(Seats::NONE).to_bits(),
                tick_rate: player.setup().tick_rate,
                state: player.state().as_ptr(),
                frame: player.frame().0,
                first_frame: player.replay().start().0,
                last_frame: player.replay().end().0,
                exact_tick_rate: player.replay().exact_tick_rate(),
            });
            Ok(())
        })
    }
}

/// The checksum of the state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_checksum(replay: *mut TbReplay, checksum: *mut u64) -> TbResult {
    unsafe { TbReplay::with(replay, |player| Out::new("checksum", checksum).map(|out| out.put(player.checksum().0))) }
}

/// Frees the replay. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_free(replay: *mut TbReplay) -> TbResult {
    unsafe { TbReplay::free(replay) }
}
