//! One player's input.

use bytemuck::{Pod, Zeroable};
use tickback::math::{Fx, Vec2};

/// A twin-stick controller. Every bit pattern is a fair input: none walks faster than a full push.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Pad {
    /// The buttons that are held. Bits with no name here do nothing.
    pub buttons: u16,
    /// Walks, unless a direction button is held. [`Pad::FULL`] is a full push.
    pub stick: [i8; 2],
    /// Aims, unless an aiming button is held. Only its direction counts.
    pub aim: [i8; 2],
    /// Fires from [`Pad::PULL`] on.
    pub trigger: u8,
    /// Does nothing. No controller sets it, so a referee rejects an input that has it set.
    pub spare: u8,
}

#[allow(missing_docs)]
impl Pad {
    pub const LEFT: u16 = 1;
    pub const RIGHT: u16 = 1 << 1;
    pub const DOWN: u16 = 1 << 2;
    pub const UP: u16 = 1 << 3;
    pub const AIM_LEFT: u16 = 1 << 4;
    pub const AIM_RIGHT: u16 = 1 << 5;
    pub const AIM_DOWN: u16 = 1 << 6;
    pub const AIM_UP: u16 = 1 << 7;
    pub const FIRE: u16 = 1 << 8;
    pub const DASH: u16 = 1 << 9;
    pub const SWITCH: u16 = 1 << 10;
    pub const HEAL: u16 = 1 << 11;
}

impl Pad {
    /// How far a stick goes.
    pub const FULL: i8 = 80;
    /// How far the trigger must be pulled.
    pub const PULL: u8 = 60;
    /// The frames for which a guess keeps the stick where it was, and those over which it then lets go.
    const HOLD: u32 = 2;
    const FADE: u32 = 12;

    /// Whether the player is shooting.
    pub fn fires(self) -> bool {
        self.buttons & Pad::FIRE != 0 || self.trigger >= Pad::PULL
    }

    /// Where the player walks, with a length of at most 1.
    pub fn walk(self) -> Vec2 {
        let [x, y] = self.walking().map(i32::from);
        let squared = (x * x + y * y) as u32;
        let length = if squared == 0 { 0 } else { (squared - 1).isqrt() as i32 + 1 }.max(Pad::FULL.into());
        Vec2::new(Fx::int(x) / length, Fx::int(y) / length)
    }

    /// Where the player aims, or else walks, if either.
    pub fn facing(self) -> Option<[i8; 2]> {
        [cross(self.buttons >> 4), self.aim, self.walking()].into_iter().find(|way| *way != [0; 2])
    }

    fn walking(self) -> [i8; 2] {
        Some(cross(self.buttons)).filter(|way| *way != [0; 2]).unwrap_or(self.stick)
    }

    /// Keeps every tap of two samples. The later direction wins, if it has one.
    pub fn merge(self, later: Pad) -> Pad {
        let replaced: u16 = [3, 3 << 2, 3 << 4, 3 << 6].into_iter().filter(|axis| later.buttons & axis != 0).sum();
        Pad {
            buttons: self.buttons & !replaced | later.buttons,
            aim: if later.aim == [0; 2] { self.aim } else { later.aim },
            trigger: self.trigger.max(later.trigger),
            ..later
        }
    }

    /// The guess for `ahead` frames after this input. The stick and the trigger ease off, so a player who goes quiet
    /// slows to a stop, and a wrong guess is a short way off. The aim is a direction, so it stays, as do buttons.
    pub fn eased(self, ahead: u32) -> Pad {
        let left = Pad::FADE.saturating_sub(ahead.saturating_sub(Pad::HOLD)) as i32;
        let ease = |value: i32| value * left / Pad::FADE as i32;
        Pad { stick: self.stick.map(|axis| ease(axis.into()) as i8), trigger: ease(self.trigger.into()) as u8, ..self }
    }
}

/// The stick that the lowest four bits stand for: left, right, down and up.
fn cross(bits: u16) -> [i8; 2] {
    [0, 2].map(|axis| ((bits >> (axis + 1) & 1) as i8 - (bits >> axis & 1) as i8) * Pad::FULL)
}
