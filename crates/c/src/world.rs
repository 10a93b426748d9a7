//! For a game that keeps hold of its world: it lends the world to the match, or runs the newest frame itself.

use std::ffi::c_void;

use tickback::{Game, Time};

use crate::error::{Failure, Fallible, TbResult};
use crate::handle::Opaque;
use crate::net::{Net, Owner};
use crate::raw::Out;
use crate::start::{Live, TbMatch};
use crate::state::Memory;
use crate::tick::TbTick;
use crate::update::{TbAdvice, advise, time};

fn lend<R>(owner: &mut Owner, lent: &mut Option<Memory>, work: impl FnOnce(&mut dyn Net) -> R) -> Fallible<R> {
    let Some(world) = lent else { return Ok(work(owner.net()?)) };
    let (mut work, mut done) = (Some(work), None);
    if !owner.game().user.get().is_null() {
        owner.net()?.lend(world, &mut |net| done = work.take().map(|work| work(net)));
    }
    done.ok_or_else(|| Failure::not_now("call `tb_match_lend` first"))
}

impl Live {
    /// Does what needs the state, if the match has it.
    pub(crate) fn with_world<R>(&mut self, work: impl FnOnce(&mut dyn Net) -> R) -> Fallible<R> {
        lend(&mut self.owner, &mut self.lent, work)
    }

    /// The same, for what may not come between the two ends of a frame.
    pub(crate) fn drive<R>(&mut self, work: impl FnOnce(&mut dyn Net) -> R) -> Fallible<R> {
        self.between_frames()?;
        self.with_world(work)
    }

    pub(crate) fn between_frames(&self) -> Fallible {
        self.open.state.map_or(Ok(()), |_| Err(Failure::not_now("call `tb_match_end_frame` first")))
    }

    /// The same, for an update at `now`.
    pub(crate) fn update<R>(&mut self, now: u64, work: impl FnOnce(&mut dyn Net, Time) -> R) -> Fallible<R> {
        let done = self.drive(|net| work(net, time(now)))?;
        self.announcer.poll(time(now), &self.owner);
        Ok(done)
    }
}

/// Lends the world to a match that has `TbConfig.lend`: the game's callbacks get `world` as their `user`, until a call
/// with null takes it back. In between the world may move or be busy, and a call that needs it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_lend(r#match: *mut TbMatch, world: *mut c_void) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            live.lent.as_ref().ok_or_else(|| Failure::not_now("the match was made without `TbConfig.lend`"))?;
            live.owner.game().user.set(world);
            Ok(())
        })
    }
}

/// Like `tb_match_tick`, but leaves the new frame for the caller to run, as GGPO does. `step` then runs only the frames
/// that are caught up or rolled back, and must do the same as the caller. Call `tb_match_end_frame` before the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_begin_frame(
    r#match: *mut TbMatch,
    now: u64,
    inputs: *const c_void,
    length: usize,
    advice: *mut TbAdvice,
) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            advise(live, now, (inputs, length), advice, |net, now, input| net.begin_frame(now, input))?;
            let size = live.owner.game().input_size();
            let Live { owner, lent, open, .. } = live;
            lend(owner, lent, |net| {
                net.open_frame()
                    .into_iter()
                    .for_each(|(state, tick)| open.open(r#match, state.as_mut_ptr(), &tick, size))
            })
        })
    }
}

/// Gives what `step` would be given for the frame that is left to run, or returns `TB_DONE` if the match is stalled,
/// waiting or over. Both last until `tb_match_end_frame`. `state` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_open_frame(
    r#match: *mut TbMatch,
    state: *mut *mut c_void,
    tick: *mut *const TbTick,
) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let out = Out::new("tick", tick)?;
            let Some(open) = live.open.state else { return Ok(false) };
            out.put(live.open.tick());
            Out::new("state", state).into_iter().for_each(|out| out.put(open));
            Ok(true)
        })
    }
}

/// Says that the open frame has been run. It does nothing if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_end_frame(r#match: *mut TbMatch) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| live.with_world(|net| net.end_frame()).map(|()| live.open.state = None)) }
}
