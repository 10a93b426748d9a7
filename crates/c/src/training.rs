//! Offline play that can go back.

use std::ffi::{c_char, c_void};

use tickback::{Frame, Game, SaveSlot, Seat, Seats, Training, limits};

use crate::config::{self, TbConfig};
use crate::error::{Failure, Fallible, TbResult};
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque, opaque};
use crate::raw::{Out, SizedOut, TbBytes};
use crate::replay::{player, recorder};
use crate::update::split;

/// A game with every seat at this machine, and with undo, redo and save slots. It has no clock: step it once a frame.
pub struct TbTraining(Handle<Training<CGame>>);

/// A moment of a training to go back to.
pub struct TbSaveSlot(Handle<(SaveSlot, Kind)>);

/// A game's id and version.
type Kind = (String, u32);

opaque!(TbTraining, Training<CGame>, "training");
opaque!(TbSaveSlot, (SaveSlot, Kind), "slot");

fn kind(training: &Training<CGame>) -> Kind {
    (training.game().id().into(), training.game().version())
}

/// Where a training stands.
#[repr(C)]
pub struct TbTrainingStatus {
    pub size: usize,
    /// The state, if the engine keeps it. It lasts until the training next moves.
    pub state: *const c_void,
    pub frame: u64,
    pub seats: u32,
    pub tick_rate: u32,
    /// Whether the match has a result, and who won. An undo takes it back.
    pub finished: bool,
    pub winners: u16,
}

/// Starts at frame 0. `config` gives the seats, tick rate, seed, settings and every seat's loadout, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_open(
    game: *const TbGame,
    config: *const TbConfig,
    out: *mut *mut TbTraining,
) -> TbResult {
    unsafe {
        TbTraining::create(out, || {
            let (game, setup) = (CGame::read(game)?, config::setup(config::read(config)?));
            Ok(TbTraining(Handle::new(Training::new(game, &setup)?)))
        })
    }
}

/// Plays on from `frame` of the replay at `path`. `tb_replay_input` lets a seat go on as it was recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_take_over(
    game: *const TbGame,
    path: *const c_char,
    frame: u64,
    out: *mut *mut TbTraining,
) -> TbResult {
    unsafe {
        TbTraining::create(out, || {
            let mut player = player(game, path)?;
            player.seek(Frame(frame))?;
            Ok(TbTraining(Handle::new(Training::take_over(player))))
        })
    }
}

/// Runs one frame, with an array of every seat's input, or neutral ones if `length` is 0. After a result it does
/// nothing. `TB_ERROR_IO` says that a recording has stopped, and the frame has then been run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_step(training: *mut TbTraining, inputs: *const c_void, length: usize) -> TbResult {
    unsafe {
        TbTraining::with(training, |it| {
            let nth = split(it.game(), it.setup().seats(), TbBytes { data: inputs, length })?;
            it.step(|seat, _| nth(seat.index()));
            it.recording_failure().map_or(Ok(()), |cause| Err(Failure(TbResult::TB_ERROR_IO, cause)))
        })
    }
}

/// Gives the `index`th effect of the last step, or returns `TB_DONE`. It lasts until the training next moves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_effect(training: *mut TbTraining, index: usize, effect: *mut TbBytes) -> TbResult {
    unsafe {
        TbTraining::with(training, |it| {
            Out::new("effect", effect).map(|out| it.effects().get(index).map(|spark| out.put(spark.bytes())).is_some())
        })
    }
}

/// Sends a command on the next frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_send_command(
    training: *mut TbTraining,
    seat: u8,
    data: *const c_void,
    length: usize,
) -> TbResult {
    let command = TbBytes { data, length };
    unsafe { TbTraining::with(training, |it| Ok(it.send_command(Seat(seat), command.get("data", limits::COMMAND)?)?)) }
}

/// Says which seats have a player from the next step on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_set_present(training: *mut TbTraining, seats: u16) -> TbResult {
    let set = |it: &mut Training<CGame>| -> Fallible {
        it.set_present(Seats::from_bits(seats));
        Ok(())
    };
    unsafe { TbTraining::with(training, set) }
}

/// Goes back by up to `frames`, or returns `TB_DONE` if it cannot go back at all. The history holds 64 MiB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_undo(training: *mut TbTraining, frames: u32) -> TbResult {
    unsafe { TbTraining::with(training, |it| Ok(it.undo(frames.into())? > 0)) }
}

/// Plays up to `frames` of what was undone, or returns `TB_DONE` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_redo(training: *mut TbTraining, frames: u32) -> TbResult {
    unsafe { TbTraining::with(training, |it| Ok(it.redo(frames.into())? > 0)) }
}

/// Saves this moment in a new slot, which may outlast the training.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_save(training: *mut TbTraining, out: *mut *mut TbSaveSlot) -> TbResult {
    let save = |it: &mut Training<CGame>| Ok(TbSaveSlot(Handle::new((it.save(), kind(it)))));
    unsafe { TbSaveSlot::create(out, || TbTraining::borrow(training, save)) }
}

/// Goes to a saved moment, and starts the history afresh there. If the game refuses the state, nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_load(training: *mut TbTraining, slot: *const TbSaveSlot) -> TbResult {
    unsafe {
        TbTraining::with(training, |it| {
            TbSaveSlot::borrow(slot, |(slot, saved_by)| match *saved_by == kind(it) {
                true => Ok(it.load(slot)?),
                false => Err(Failure::argument("slot", "it is of another game or version")),
            })
        })
    }
}

/// Frees the slot. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_save_slot_free(slot: *mut TbSaveSlot) -> TbResult {
    unsafe { TbSaveSlot::free(slot) }
}

/// Records from here on to a new file, in place of any earlier recording. Frames that are undone do not show in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_record(training: *mut TbTraining, path: *const c_char) -> TbResult {
    unsafe { TbTraining::with(training, |it| Ok(it.record(recorder(path)?)?)) }
}

/// Closes the recording, and waits until it is written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_stop_recording(training: *mut TbTraining) -> TbResult {
    unsafe { TbTraining::with(training, |it| Ok(it.stop_recording()?)) }
}

/// Says where the training stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_status(training: *mut TbTraining, status: *mut TbTrainingStatus) -> TbResult {
    unsafe {
        TbTraining::with(training, |it| {
            SizedOut::new("status", status)?.put(TbTrainingStatus {
                size: 0,
                state: it.state().as_ptr(),
                frame: it.frame().0,
                seats: it.setup().seats() as u32,
                tick_rate: it.setup().tick_rate,
                finished: it.winners().is_some(),
                winners: it.winners().unwrap_or(Seats::NONE).to_bits(),
            });
            Ok(())
        })
    }
}

/// The checksum of the state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_checksum(training: *mut TbTraining, checksum: *mut u64) -> TbResult {
    unsafe { TbTraining::with(training, |it| Out::new("checksum", checksum).map(|out| out.put(it.checksum().0))) }
}

/// Closes any recording, and frees the training. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_training_free(training: *mut TbTraining) -> TbResult {
    unsafe { TbTraining::free(training) }
}
