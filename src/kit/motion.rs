//! Reads stick motions, such as a quarter circle or a double tap.

use bytemuck::{Contiguous, Pod, Zeroable};

use super::Enum;

/// Where the stick points, as seen by a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Direction {
    Neutral,
    Forward,
    Back,
    Up,
    UpForward,
    UpBack,
    Down,
    DownForward,
    DownBack,
}

impl Direction {
    /// The direction with these signs: positive `forward` is the way the character faces, positive `up` is up.
    pub fn new(forward: i32, up: i32) -> Direction {
        use Direction::*;
        let rows = [[DownBack, Down, DownForward], [Back, Neutral, Forward], [UpBack, Up, UpForward]];
        rows[(up.signum() + 1) as usize][(forward.signum() + 1) as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
struct Hold {
    direction: Enum<Direction>,
    frames: u8,
}

/// The last eight directions of one stick, and how long each was held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Motions([Hold; 8]);

impl Motions {
    /// Records this frame's direction. Call it on every frame.
    pub fn push(&mut self, direction: Direction) {
        if direction != self.direction() {
            self.0.rotate_right(1);
            self.0[0] = Hold { direction: direction.into(), frames: 0 };
        }
        self.0[0].frames = self.0[0].frames.saturating_add(1);
    }

    /// The newest direction.
    pub fn direction(&self) -> Direction {
        self.0[0].direction.get()
    }

    /// For how many frames the newest direction has been held: 1 if it is new. It stops at 255.
    pub fn held(&self) -> u8 {
        self.0[0].frames
    }

    /// Whether the stick went through `motion` in order, and left its first direction fewer than `within` frames
    /// ago. Other directions may lie between and after, since hands are not exact.
    pub fn matches(&self, motion: &[Direction], within: u8) -> bool {
        let mut wanted = motion.iter().rev().peekable();
        let mut age = 0;
        for hold in &self.0 {
            if age >= u32::from(within) {
                break;
            }
            wanted.next_if_eq(&&hold.direction.get());
            age += u32::from(hold.frames);
        }
        wanted.peek().is_none()
    }
}
