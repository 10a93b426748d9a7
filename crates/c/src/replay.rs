//! Playing a recording.

use std::ffi::{c_char, c_void};

use tickback::replay::{Player, Replay};
use tickback::{Frame, Seats};

use crate::error::{Failure, TbResult};
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque};
use crate::raw::{self, Out, SizedOut, TbBytes};

/// A game at some frame of a replay. It has no clock: step it as often as the speed asks for.
pub struct TbReplay(Handle<Player<CGame>>);

impl Opaque for TbReplay {
    type Value = Player<CGame>;
    const NAME: &str = "replay";

    fn handle(&self) -> &Handle<Player<CGame>> {
        &self.0
    }
}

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

/// Opens a replay at its start. One that was cut short opens as far as it goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_replay_open(game: *const TbGame, path: *const c_char, out: *mut *mut TbReplay) -> TbResult {
    unsafe {
        TbReplay::create(out, || {
            let (game, path) = (CGame::read(game)?, raw::text("path", path)?);
            let player = Replay::open(path).and_then(|replay| Player::new(game, &replay));
            Ok(TbReplay(Handle::new(player.map_err(|error| Failure::from(error).about(path))?)))
        })
    }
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
