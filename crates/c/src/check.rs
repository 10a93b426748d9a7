//! The sync test.

use std::ffi::c_void;

use tickback::check::{Trial, random_inputs, sync_test};
use tickback::{Frame, Seat, limits};

use crate::config::{self, TbConfig};
use crate::error::{Fallible, TbResult, guard};
use crate::game::{CGame, Pad, TbGame};
use crate::raw;
use crate::tick::TbCommand;
use crate::update::{TbInputFn, ask};

/// The match that a sync test or a budget plays. Zero it, and set `size` and what differs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbTrial {
    pub size: usize,
    /// Gives the seats, tick rate, window, seed, settings and every seat's loadout. May be null.
    pub config: *const TbConfig,
    /// How long it lasts unless the game finishes first. With 0, 1,800 frames.
    pub frames: u32,
    /// Asked once for each seat and frame. If it is null, inputs are random bytes that follow from the seed.
    pub input: TbInputFn,
    pub user: *mut c_void,
    /// Commands to play.
    pub commands: *const TbCommand,
    pub command_count: usize,
}

type Inputs = Box<dyn Fn(Seat, Frame) -> Pad>;

pub(crate) unsafe fn read_trial(game: *const TbGame, trial: *const TbTrial) -> Fallible<(CGame, Trial, Inputs)> {
    const MOST_COMMANDS: usize = 1 << 20;
    let (game, given) = unsafe { (CGame::read(game)?, raw::read("trial", trial)?) };
    let (config, mut trial) = (unsafe { config::read(given.config) }?, Trial::default());
    trial.window = config.window;
    trial.frames = if given.frames == 0 { trial.frames } else { given.frames.into() };
    trial.setup = config::setup(config);
    for command in unsafe { raw::items("commands", given.commands, given.command_count, MOST_COMMANDS) }? {
        let bytes = unsafe { command.bytes.get("commands", limits::COMMAND) }?;
        trial.commands.push((Frame(command.frame), Seat(command.seat), bytes.into()));
    }
    let inputs: Inputs = match ask(&game, given.input, given.user) {
        Some(inputs) => Box::new(inputs),
        None => Box::new(random_inputs(trial.setup.seed)),
    };
    Ok((game, trial, inputs))
}

/// Plays a game with a rollback of every depth, and a save and load, on every frame. `TB_ERROR_MISMATCH` names the first
/// frame and the bytes that do not repeat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_sync_test(game: *const TbGame, trial: *const TbTrial) -> TbResult {
    guard(|| {
        let (game, trial, inputs) = unsafe { read_trial(game, trial) }?;
        sync_test(game, &trial, inputs)?;
        Ok(())
    })
}
