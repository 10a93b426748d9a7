//! Effects that have a key, and so stay the same effect when a rollback moves them to another frame.

use super::effects::{Effect, EffectStatus};
use crate::Frame;

/// How many frames a rollback may move an effect.
const REACH: u64 = 8;

struct Shown<E> {
    /// As it was last emitted.
    effect: Effect<E>,
    /// Whether the latest run of that frame emitted it.
    current: bool,
}

/// Those that are neither confirmed nor cancelled, in order of key.
pub(super) struct Keyed<E>(Vec<Shown<E>>);

impl<E: Clone> Keyed<E> {
    pub fn new() -> Self {
        Keyed(Vec::with_capacity(64))
    }

    /// Begins a run of `frame`.
    #[inline]
    pub fn rerun(&mut self, frame: Frame) {
        self.0.iter_mut().filter(|it| it.effect.frame == frame).for_each(|it| it.current = false);
    }

    /// Takes an effect of that run. Later frames are about to be run again, so what they emitted may have moved here.
    pub fn record(&mut self, frame: Frame, key: u64, value: E, news: &mut Vec<Effect<E>>) {
        let effect = Effect { frame, value, key: Some(key), occurrence: 0, status: EffectStatus::Predicted };
        let first = self.0.partition_point(|it| it.effect.key < effect.key);
        let end = first + self.0[first..].partition_point(|it| it.effect.key == effect.key);
        let distance = |it: &Shown<E>| it.effect.frame.0.abs_diff(frame.0);
        let loose = self.0[first..end].iter_mut().filter(|it| !it.current || it.effect.frame > frame);
        match loose.filter(|it| distance(it) <= REACH).min_by_key(|it| distance(it)) {
            Some(moved) => *moved = Shown { effect, current: true },
            None => {
                news.push(effect.clone());
                self.0.insert(end, Shown { effect, current: true });
            }
        }
    }

    #[inline]
    pub fn confirm(&mut self, frame: Frame, news: &mut Vec<Effect<E>>) {
        let settled = |it: &mut Shown<E>| it.effect.frame + if it.current { 0 } else { REACH } <= frame;
        news.extend(self.0.extract_if(.., settled).map(|Shown { effect, current }| effect.settled(current)));
    }

    pub fn cancel_all(&mut self, news: &mut Vec<Effect<E>>) {
        news.extend(self.0.drain(..).map(|it| it.effect.settled(false)));
    }
}
