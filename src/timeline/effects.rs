//! Delivers each effect once, however often its frame is run.

use crate::Frame;

/// What has become of an effect. Each is predicted once, and later confirmed or cancelled once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectStatus {
    /// It happened, as far as this peer knows. Play it now.
    Predicted,
    /// It happened on every peer.
    Confirmed,
    /// It did not happen after all.
    Cancelled,
}

/// News of an effect. The frame, value and occurrence together name it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect<E> {
    /// The frame whose step emitted it.
    pub frame: Frame,
    /// What the step emitted.
    pub value: E,
    /// How many equal values that step emitted before it.
    pub occurrence: u32,
    /// What has become of it.
    pub status: EffectStatus,
}

struct Shown<E> {
    effect: Effect<E>,
    /// Whether the latest run of its frame emitted it.
    current: bool,
}

/// Cancelling waits for the frame to be confirmed, since a second correction can bring an effect back.
pub(super) struct Effects<E> {
    /// A ring with room for the widest window and the frame being confirmed.
    frames: Vec<Vec<Shown<E>>>,
    pub news: Vec<Effect<E>>,
}

const RING: usize = 64;

impl<E: Clone + PartialEq> Effects<E> {
    pub fn new() -> Self {
        Effects { frames: (0..RING).map(|_| Vec::with_capacity(8)).collect(), news: Vec::with_capacity(64) }
    }

    /// Takes what a run of `frame` emitted.
    #[inline(always)]
    pub fn record(&mut self, frame: Frame, emitted: &mut Vec<E>) {
        let shown = &mut self.frames[frame.0 as usize % RING];
        if shown.is_empty() && emitted.is_empty() {
            return;
        }
        shown.iter_mut().for_each(|it| it.current = false);
        // A frame mostly emits what it did before, so the search starts after the matches so far.
        let mut matched = 0;
        for value in emitted.drain(..) {
            if let Some(old) = shown[matched..].iter_mut().find(|it| !it.current && it.effect.value == value) {
                old.current = true;
            } else {
                let occurrence =
                    shown.iter().rfind(|it| it.effect.value == value).map_or(0, |it| it.effect.occurrence + 1);
                let effect = Effect { frame, value, occurrence, status: EffectStatus::Predicted };
                self.news.push(effect.clone());
                shown.push(Shown { effect, current: true });
            }
            matched += shown[matched..].iter().take_while(|it| it.current).count();
        }
    }

    #[inline]
    pub fn confirm(&mut self, frame: Frame) {
        for Shown { effect, current } in self.frames[frame.0 as usize % RING].drain(..) {
            let status = if current { EffectStatus::Confirmed } else { EffectStatus::Cancelled };
            self.news.push(Effect { status, ..effect });
        }
    }

    pub fn cancel_all(&mut self) {
        let shown = self.frames.iter_mut().flat_map(|shown| shown.drain(..));
        self.news.extend(shown.map(|it| Effect { status: EffectStatus::Cancelled, ..it.effect }));
    }
}
