//! The game's side of a session: its callbacks, and what it may ask for from inside one.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::{ptr, slice};

use super::abi::{Callbacks, Code, Event, Handle, MAX_PLAYERS, NetworkStats, Outcome};
use super::keys::{self, MAX_INPUT};
use super::log::Log;
use crate::raw;

pub(super) type OnDesync = unsafe extern "C" fn(c_int);

enum Notice {
    Event(Event),
    Desync(OnDesync, c_int),
}

pub(super) struct Client {
    calls: Callbacks,
    pub players: usize,
    pub input_size: usize,
    pub log: Log,
    /// Every player's input for the frame being run, and the players that are gone.
    row: RefCell<([u8; MAX_PLAYERS * MAX_INPUT], c_int)>,
    /// They wait until the engine has returned, so that the game may call anything when it gets one.
    notices: RefCell<VecDeque<Notice>>,
    /// As last measured. Games ask for them in a rollback too, when the engine cannot be asked.
    pub stats: Cell<[NetworkStats; MAX_PLAYERS]>,
    pub in_rollback: Cell<bool>,
    /// A game may have torn its state down by now, so it only gets its buffers back.
    pub closed: Cell<bool>,
}

/// A state that the game has saved. Dropping it hands the buffer back.
pub(super) struct Saved {
    pub frame: u64,
    pub checksum: c_int,
    pub buffer: *mut u8,
    length: c_int,
    free: Option<unsafe extern "C" fn(*mut c_void)>,
}

impl Saved {
    pub fn len(&self) -> usize {
        if self.buffer.is_null() { 0 } else { self.length.max(0) as usize }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        if self.len() == 0 { Vec::new() } else { unsafe { slice::from_raw_parts(self.buffer, self.len()) }.to_vec() }
    }
}

impl Drop for Saved {
    fn drop(&mut self) {
        self.free.filter(|_| !self.buffer.is_null()).into_iter().for_each(|free| unsafe { free(self.buffer.cast()) });
    }
}

impl Client {
    pub fn new(calls: Callbacks, players: usize, input_size: usize) -> Client {
        let (notices, stats, in_rollback, closed) = Default::default();
        let row = RefCell::new(([0; _], 0));
        Client { calls, players, input_size, log: Log::new(), row, notices, stats, in_rollback, closed }
    }

    /// Fails unless the game has the callbacks that a rollback needs.
    pub fn require_saves(&self) -> Outcome {
        let Callbacks { save_game_state, load_game_state, free_buffer, advance_frame, .. } = self.calls;
        let given = [
            ("save_game_state", save_game_state.is_some()),
            ("load_game_state", load_game_state.is_some()),
            ("free_buffer", free_buffer.is_some()),
            ("advance_frame", advance_frame.is_some()),
        ];
        given.iter().find(|it| !it.1).map_or(Ok(()), |it| Err(raw::null(it.0).into()))
    }

    /// The index of the player whose handle is this, where the `first` player's is that.
    pub fn player(&self, handle: Handle, first: Handle) -> Outcome<usize> {
        let index = handle.checked_sub(first).and_then(|index| usize::try_from(index).ok());
        let unknown = || Code::InvalidPlayerHandle.because(format_args!("no player has the handle {handle}"));
        index.filter(|&index| index < self.players).ok_or_else(unknown)
    }

    /// Sets the next frame's inputs. A player that has none is gone.
    #[inline]
    pub fn show<'a>(&self, inputs: impl Iterator<Item = (usize, &'a [u8])>) {
        let (row, gone) = &mut *self.row.borrow_mut();
        let size = self.input_size;
        *gone = (1 << self.players) - 1;
        for (player, input) in inputs {
            keys::copy(&mut row[player * size..][..size], &input[..size]);
            *gone &= !(1 << player);
        }
        if *gone != 0 {
            let places = row.chunks_mut(size).take(self.players).enumerate();
            places.filter(|(player, _)| *gone >> player & 1 == 1).for_each(|(_, place)| place.fill(0));
        }
    }

    /// Copies those inputs to the start of `values`, zeros the rest, and returns the players that are gone.
    #[inline]
    pub fn read_row(&self, values: &mut [u8]) -> c_int {
        let (row, gone) = &*self.row.borrow();
        let (known, rest) = values.split_at_mut(self.players * self.input_size);
        keys::copy(known, &row[..known.len()]);
        if !rest.is_empty() {
            rest.fill(0);
        }
        *gone
    }

    /// Has the game run a frame again, with those inputs.
    #[inline]
    pub fn run_again(&self) {
        if let Some(advance) = self.calls.advance_frame.filter(|_| !self.closed.get()) {
            self.in_rollback.set(true);
            unsafe { advance(0) };
            self.in_rollback.set(false);
        }
    }

    /// GGPO ignores what a save returns, so it has failed only if it also gives no buffer.
    pub fn save(&self, frame: u64) -> Option<Saved> {
        let mut saved = Saved { frame, checksum: 0, buffer: ptr::null_mut(), length: 0, free: self.calls.free_buffer };
        let Some(save) = self.calls.save_game_state.filter(|_| !self.closed.get()) else { return Some(saved) };
        let worked = unsafe { save(&mut saved.buffer, &mut saved.length, &mut saved.checksum, frame as c_int) } != 0;
        (worked || !saved.buffer.is_null()).then_some(saved)
    }

    pub fn load(&self, saved: &Saved) {
        if let Some(load) = self.calls.load_game_state.filter(|_| !self.closed.get()) {
            unsafe { load(saved.buffer, saved.length) };
        }
    }

    /// Has the game write a state out for people to read.
    pub fn describe(&self, path: &str, state: &mut [u8]) {
        if let Some(log) = self.calls.log_game_state.filter(|_| !self.closed.get()) {
            let mut path = raw::c_text(path).into_bytes_with_nul();
            unsafe { log(path.as_mut_ptr().cast(), state.as_mut_ptr(), state.len() as c_int) };
        }
    }

    pub fn raise(&self, event: Event) {
        self.notices.borrow_mut().push_back(Notice::Event(event));
    }

    pub fn raise_desync(&self, tell: OnDesync, frame: u64) {
        self.notices.borrow_mut().push_back(Notice::Desync(tell, frame as c_int));
    }

    /// Gives the game what has been raised, oldest first.
    #[inline]
    pub fn deliver(&self) {
        let next = || self.notices.borrow_mut().pop_front().filter(|_| !self.closed.get());
        for notice in std::iter::from_fn(next) {
            match (notice, self.calls.on_event) {
                (Notice::Event(mut event), Some(on_event)) => _ = unsafe { on_event(&mut event) },
                (Notice::Desync(tell, frame), _) => unsafe { tell(frame) },
                (Notice::Event(_), None) => {}
            }
        }
    }
}
