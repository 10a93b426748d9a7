//! A state machine with frame timers.

use std::fmt::{self, Debug};

use bytemuck::{Contiguous, Pod, Zeroable};

use super::Enum;

/// Which state a [`Machine`] is in, and for how long. Zeroed, it is in the first state with no timer.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Fsm<S> {
    frames: u16,
    timer: u16,
    state: Enum<S>,
    previous: Enum<S>,
}

// SAFETY: every field is plain data, whatever `S` is.
#[allow(unsafe_code)]
unsafe impl<S> Zeroable for Fsm<S> {}
// SAFETY: as above, and the layout, which does not depend on `S`, is checked for padding below.
#[allow(unsafe_code)]
unsafe impl<S: Copy + 'static> Pod for Fsm<S> {}
const _: () = assert!(size_of::<Fsm<u64>>() == 2 + 2 + 1 + 1);

impl<S: Contiguous<Int = u8>> Fsm<S> {
    /// The current state.
    pub fn state(&self) -> S {
        self.state.get()
    }

    /// The state before the last change.
    pub fn previous(&self) -> S {
        self.previous.get()
    }

    /// The ticks since the last change. It stops at 65,535.
    pub fn frames(&self) -> u16 {
        self.frames
    }

    /// The ticks until the timer runs out, if this state has one.
    pub fn frames_left(&self) -> Option<u16> {
        (self.timer > 0).then(|| self.timer.saturating_sub(self.frames))
    }

    /// Counts one frame, and says whether the state's timer has run out.
    pub fn tick(&mut self) -> bool {
        self.frames = self.frames.saturating_add(1);
        self.frames_left() == Some(0)
    }

    /// Whether the bytes name real states.
    pub fn is_valid(&self) -> bool {
        self.state.is_valid() && self.previous.is_valid()
    }
}

impl<S: Contiguous<Int = u8> + Debug> Debug for Fsm<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fsm")
            .field("state", &self.state)
            .field("frames", &self.frames)
            .field("timer", &self.timer)
            .field("previous", &self.previous)
            .finish()
    }
}

/// Something that holds an [`Fsm`] and reacts when its state changes.
pub trait Machine {
    /// A `#[repr(u8)]` enum that derives [`Contiguous`].
    type State: Contiguous<Int = u8>;

    /// Where the state is kept.
    fn fsm(&mut self) -> &mut Fsm<Self::State>;

    /// Runs just after `state` became the current one.
    fn enter(&mut self, state: Self::State) {
        let _ = state;
    }

    /// Runs just before `state` stops being the current one.
    fn exit(&mut self, state: Self::State) {
        let _ = state;
    }

    /// Changes to `next` with no timer, unless that is the current state.
    fn go(&mut self, next: Self::State) {
        if self.fsm().state().into_integer() != next.into_integer() {
            self.go_for(next, 0);
        }
    }

    /// Starts `next` afresh, even if it is the current state, with a timer of `frames` ticks. 0 means no timer.
    fn go_for(&mut self, next: Self::State, frames: u16) {
        let previous = self.fsm().state();
        self.exit(previous);
        *self.fsm() = Fsm { frames: 0, timer: frames, state: next.into(), previous: previous.into() };
        self.enter(next);
    }
}
