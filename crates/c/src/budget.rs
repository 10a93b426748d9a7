//! What a game costs to roll back.

use std::ffi::c_char;

use tickback::check::budget;

use crate::check::{TbTrial, read_trial};
use crate::config::nanos;
use crate::error::{TbResult, guard};
use crate::game::TbGame;
use crate::raw::{self, SizedOut};

/// What a game costs on this machine, in this build.
#[repr(C)]
pub struct TbBudget {
    pub size: usize,
    /// The frames that were played, and the bytes of the largest saved state.
    pub frames: u64,
    pub state_bytes: u64,
    /// The mean step, and the slowest.
    pub step: u64,
    pub slowest_step: u64,
    /// The mean time to take a snapshot, to go back to one, and to hash the state.
    pub save: u64,
    pub restore: u64,
    pub checksum: u64,
    /// The slowest tick when every tick rolls back by the whole window, without the network.
    pub worst_tick: u64,
    /// The time that one frame has at the trial's tick rate.
    pub frame_time: u64,
    /// The deepest rollback that fits in `frame_time` if every step is the slowest, or -1 if not even a tick does.
    pub deepest: i64,
    /// All of this in English, on several lines.
    pub text: [c_char; 512],
}

/// Plays a trial several times over, and measures the game. Build both with optimisation for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_budget(game: *const TbGame, trial: *const TbTrial, out: *mut TbBudget) -> TbResult {
    guard(|| {
        let (out, (game, trial, inputs)) = unsafe { (SizedOut::new("out", out)?, read_trial(game, trial)?) };
        let (it, mut text) = (budget(game, &trial, inputs)?, [0; _]);
        unsafe { raw::put_text(&it.to_string(), text.as_mut_ptr(), size_of_val(&text)) }?;
        out.put(TbBudget {
            size: 0,
            frames: it.frames,
            state_bytes: it.state_bytes as u64,
            step: nanos(it.step),
            slowest_step: nanos(it.slowest_step),
            save: nanos(it.save),
            restore: nanos(it.restore),
            checksum: nanos(it.checksum),
            worst_tick: nanos(it.worst_tick),
            frame_time: nanos(it.frame_time),
            deepest: it.deepest.map_or(-1, |depth| depth as i64),
            text,
        });
        Ok(())
    })
}
