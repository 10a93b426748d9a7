//! Confirms frames, and hashes the states that they lead to.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::digest::Source;
use super::snapshots::Saved;
use super::{Confirmed, Digest, Game, Hints, Round, Stop, Timeline};
use crate::Frame;
use crate::input::InputLog;
use crate::state::{Checksum, State};

/// A frame that has just been confirmed.
pub(crate) struct Moment<'a, S> {
    pub frame: Frame,
    pub log: &'a InputLog,
    /// The round after the frame.
    pub round: &'a Round,
    /// The state after it, which is at hand at least when it is hashed.
    pub state: Option<Confirmed<'a, S>>,
    /// Its checksum, if one is due and took no time.
    pub checksum: Option<Checksum>,
    /// Whether a later moment will bring its digest instead.
    pub digesting: bool,
    /// That of an earlier state.
    pub digest: Option<&'a Digest>,
    /// Whether the frame had been confirmed before, and was run again to mend the state.
    pub again: bool,
}

/// Sees each confirmed frame, and can halt the timeline there.
pub(crate) trait Witness<S>: FnMut(Moment<'_, S>) -> ControlFlow<()> {}

impl<S, F: FnMut(Moment<'_, S>) -> ControlFlow<()>> Witness<S> for F {}

impl<G: Game> Timeline<G> {
    /// Whether the state at `frame` is to be hashed whatever that costs.
    #[inline]
    pub(super) fn is_checked(&self, frame: Frame) -> bool {
        self.checks && frame.0.is_multiple_of(self.options.check_every)
    }

    /// Counts one more frame as confirmed. The first snapshot has already been moved past it.
    pub(super) fn confirm(&mut self, log: &InputLog, witness: &mut impl Witness<G::State>) {
        let frame = self.confirmed;
        self.confirmed += 1;
        self.scheme.count_frame();
        self.effects.confirm(frame - self.round.origin.0);
        if self.round.ending.is_none() {
            self.round.ending = self.ending.filter(|ending| ending.frame == frame);
            self.round.ending.inspect(|_| self.effects.cancel_keyed());
        } else if self.round.vote(frame, log.present(frame), log.commands(frame)) {
            self.stepper.game.restart(&mut self.live, &self.round.setup);
            self.go_on_from(self.confirmed);
            self.reached = self.confirmed;
        }
        let (again, checked) = (frame < self.heard, self.is_checked(self.confirmed));
        self.move_shadow(log);
        let digest = if self.digester.is_busy() { self.work_on_digest(false) } else { None };
        // Saved bytes do for the checksum and the evidence alike.
        let saves = checked || (self.options.hash_all && self.scheme.ring);
        let unsaved = || self.snapshots.frame(0) != Some(self.confirmed) && self.frame == self.confirmed;
        if saves && !self.snapshots.copies && self.options.is_live && unsaved() {
            self.save();
        }
        let digesting = checked && self.begin_digest(again);
        let hashed = !digesting && (checked || self.options.hash_all);
        let hash = |state: &mut G::State| {
            let cheap = || state.written_bytes().is_none_or(|written| written <= self.cheap_to_hash);
            (hashed && (checked || cheap())).then(|| state.checksum())
        };
        let (copies, of_bytes) = (self.snapshots.copies, hashed && self.live.hashes_saved_bytes());
        let (checksum, state) = match self.snapshots.first_mut().filter(|(at, _)| *at == self.confirmed) {
            Some((_, Saved::Copy(state))) => (hash(state), Some(Confirmed::State(&mut **state))),
            Some((_, Saved::Bytes(saved, checksum))) => {
                (if of_bytes { Some(Checksum::of(&saved.bytes)) } else { *checksum }, Some(Confirmed::Bytes(saved)))
            }
            None if self.stop.is_none() && (copies || (checked && self.frame == self.confirmed)) => {
                (hash(&mut self.live), Some(Confirmed::State(&mut *self.live)))
            }
            None => (None, None),
        };
        let digest = digest.as_ref();
        if witness(Moment { frame, log, round: &self.round, state, checksum, digesting, digest, again }).is_break() {
            self.stop.get_or_insert(Stop::Halted);
        }
    }

    /// Makes the live state the confirmed one at `frame`, which it does not follow from the frames before.
    pub(super) fn go_on_from(&mut self, frame: Frame) {
        self.snapshots.clear();
        self.digester.forget_shadow();
        (self.frame, self.confirmed, self.ending) = (frame, frame, self.round.ending);
    }

    /// Holds the confirmed state still for a digest, if it is one that takes long to hash.
    fn begin_digest(&mut self, again: bool) -> bool {
        let frame = self.confirmed;
        let size = match self.snapshots.first().filter(|(at, _)| *at == frame) {
            Some((_, Saved::Bytes(saved, _))) => saved.bytes.len(),
            Some((_, Saved::Copy(state))) => state.plain_bytes().map_or(0, <[u8]>::len),
            None => self.live.plain_bytes().filter(|_| self.snapshots.copies).map_or(0, <[u8]>::len),
        };
        if !self.digests(size) {
            return false;
        }
        let shadow = self.digester.shadow.as_mut().filter(|_| self.scheme.copy_would_show());
        let (state, source) = match (self.snapshots.first_mut(), shadow) {
            (Some((_, Saved::Bytes(saved, _))), _) => match (Arc::clone(saved), self.scheme.may_lend(saved)) {
                (saved, Some(frames)) => (self.snapshots.buffers.empty(), Source::Lent(saved, frames)),
                (saved, None) => (saved, Source::Itself),
            },
            (Some((_, Saved::Copy(confirmed))), Some(shadow)) => {
                if shadow.frame.replace(frame) == Some(frame) {
                    std::mem::swap(confirmed, &mut shadow.state);
                } else {
                    shadow.state.copy_from(confirmed);
                }
                (self.snapshots.buffers.empty(), Source::Shadow)
            }
            _ => {
                let mut state = self.snapshots.buffers.empty();
                self.confirmed_state().unwrap_or(&self.live).save(&mut Arc::make_mut(&mut state).bytes);
                self.digester.forget_shadow();
                (state, Source::Itself)
            }
        };
        let digest = Digest { frame, checksum: Checksum::default(), state, ending: self.round.ending, again };
        self.digester.begin(digest, source);
        true
    }

    /// Hashes the next slice of a digest, or `all` that is left of it.
    pub fn work_on_digest(&mut self, all: bool) -> Option<Digest> {
        let (digest, source) = self.digester.work(all)?;
        if self.snapshots.copies || matches!(source, Source::Lent(..)) {
            self.snapshots.buffers.give(Arc::clone(&digest.state));
        }
        Some(digest)
    }

    /// Steps the shadow towards the confirmed frame, at twice its speed.
    #[inline]
    fn move_shadow(&mut self, log: &InputLog) {
        let Some((from, shadow)) = self.digester.follower() else { return };
        for frame in from.until(self.confirmed).take(2) {
            if self.round.ending.is_none_or(|ending| frame <= ending.frame) {
                self.stepper.hints = Hints::HIDDEN;
                self.stepper.step(&mut shadow.state, log, frame, frame - self.round.origin.0);
                self.stepper.discard();
            }
            shadow.frame = Some(frame + 1);
        }
    }
}
