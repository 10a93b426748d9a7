//! Saved states, from the confirmed one on.

use std::collections::VecDeque;

use crate::Frame;
use crate::state::{Checksum, State};

pub(super) enum Saved<S> {
    Copy(Box<S>),
    /// Of a state that the game keeps itself. The checksum is taken at once, if one is due.
    Bytes(Vec<u8>, Option<Checksum>),
}

pub(super) struct Snapshots<S> {
    /// In order of frame. The first, if any, is the confirmed state.
    held: VecDeque<(Frame, Saved<S>)>,
    spare: Vec<Saved<S>>,
    /// Whether the state can be duplicated.
    pub copies: bool,
}

pub(super) fn reload<S: State>(state: &mut S, bytes: &[u8]) {
    state.load(bytes).expect("a state must load what it saved");
}

impl<S: State> Snapshots<S> {
    pub fn new(state: &S) -> Self {
        let mut spare = Vec::with_capacity(40);
        spare.extend(state.duplicate().map(|copy| Saved::Copy(Box::new(copy))));
        Snapshots { held: VecDeque::with_capacity(40), copies: !spare.is_empty(), spare }
    }

    /// Allocates `count` snapshots now, so that the first deep prediction does not have to.
    pub fn prepare(&mut self, state: &S, count: usize) {
        while self.held.len() + self.spare.len() < count {
            self.spare.push(state.duplicate().map_or_else(
                || {
                    let mut bytes = Vec::new();
                    state.save(&mut bytes);
                    Saved::Bytes(bytes, None)
                },
                |copy| Saved::Copy(Box::new(copy)),
            ));
        }
    }

    pub fn frame(&self, index: usize) -> Option<Frame> {
        self.held.get(index).map(|(frame, _)| *frame)
    }

    pub fn last_frame(&self) -> Option<Frame> {
        self.held.back().map(|(frame, _)| *frame)
    }

    pub fn first(&self) -> Option<&Saved<S>> {
        self.held.front().map(|(_, saved)| saved)
    }

    pub fn first_mut(&mut self) -> Option<&mut (Frame, Saved<S>)> {
        self.held.front_mut()
    }

    pub fn save(&mut self, frame: Frame, state: &mut S, hash: bool) {
        if self.spare.is_empty() {
            self.prepare(state, self.held.len() + 1);
        }
        let Some(mut saved) = self.spare.pop() else { return };
        match &mut saved {
            Saved::Copy(copy) => copy.copy_from(state),
            Saved::Bytes(bytes, checksum) => {
                bytes.clear();
                state.save(bytes);
                *checksum = hash.then(|| state.checksum());
            }
        }
        self.held.push_back((frame, saved));
    }

    /// Restores the newest snapshot, and returns its frame.
    pub fn restore(&mut self, state: &mut S) -> Option<Frame> {
        let (frame, saved) = self.held.back_mut()?;
        match saved {
            Saved::Copy(copy) => state.copy_from(copy),
            Saved::Bytes(bytes, _) => reload(state, bytes),
        }
        Some(*frame)
    }

    pub fn drop_first(&mut self) {
        self.spare.extend(self.held.pop_front().map(|(_, saved)| saved));
    }

    pub fn drop_after(&mut self, frame: Frame) {
        while let Some((_, saved)) = self.held.pop_back_if(|(at, _)| *at > frame) {
            self.spare.push(saved);
        }
    }

    pub fn clear(&mut self) {
        while !self.held.is_empty() {
            self.drop_first();
        }
    }
}

/// The confirmed state, however it is held.
pub(crate) enum Confirmed<'a, S> {
    State(&'a mut S),
    Bytes(&'a [u8]),
}

impl<S: State> Confirmed<'_, S> {
    pub fn save(&self, out: &mut Vec<u8>) {
        match self {
            Confirmed::State(state) => state.save(out),
            Confirmed::Bytes(bytes) => out.extend_from_slice(bytes),
        }
    }
}
