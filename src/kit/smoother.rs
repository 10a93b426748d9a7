//! Interpolation between frames that also hides corrections.

use std::array::from_fn;
use std::time::Duration;

use crate::Frame;

/// Turns a position that changes once a frame, and jumps on a rollback, into one that is smooth on any display.
///
/// It uses floats and belongs to the drawing code, never in the state. Keep one for each thing that moves.
#[derive(Clone, Debug)]
pub struct Smoother<const N: usize> {
    half_life: Duration,
    snap: f32,
    last: Option<Sample<N>>,
    /// What is left of past corrections.
    error: [f32; N],
}

#[derive(Clone, Copy, Debug)]
struct Sample<const N: usize> {
    frame: Frame,
    previous: [f32; N],
    current: [f32; N],
}

impl<const N: usize> Smoother<N> {
    /// A smoother that halves what is left of a correction every `half_life`. A jump longer than `snap` is taken
    /// for a teleport, and shown at once.
    pub fn new(half_life: Duration, snap: f32) -> Self {
        Smoother { half_life, snap, last: None, error: [0.0; N] }
    }

    /// Takes the state's values at `frame` and one frame before. Call it on every display frame, with the time
    /// since the last call.
    pub fn update(&mut self, frame: Frame, previous: [f32; N], current: [f32; N], elapsed: Duration) {
        let kept = if self.half_life.is_zero() { 0.0 } else { (-elapsed.div_duration_f32(self.half_life)).exp2() };
        // A correction is the gap between two accounts of one frame. Honest movement, however sudden, has none.
        let gap = |last: Sample<N>, axis: usize| match frame.since(last.frame) {
            0 => last.current[axis] - current[axis],
            steps => {
                let unseen = (steps - 1) as f32 * (last.current[axis] - last.previous[axis]);
                last.current[axis] + unseen - previous[axis]
            }
        };
        let last = self.last.replace(Sample { frame, previous, current }).filter(|last| last.frame <= frame);
        let error: [f32; N] = from_fn(|axis| last.map_or(0.0, |last| (self.error[axis] + gap(last, axis)) * kept));
        let near = error.iter().map(|part| part * part).sum::<f32>().sqrt() <= self.snap * kept;
        self.error = if near { error } else { [0.0; N] };
    }

    /// Where to draw, `blend` of the way from the previous frame to the current one.
    pub fn at(&self, blend: f32) -> [f32; N] {
        let Some(Sample { previous, current, .. }) = self.last else { return [0.0; N] };
        from_fn(|axis| previous[axis] + (current[axis] - previous[axis]) * blend + self.error[axis])
    }
}
