//! Turns the keyboard and the mouse into a pad.

use arena::Pad;
use launcher::window::VIEW;
use macroquad::prelude::*;

use super::style::{ring, stroke};

const KEYS: [(KeyCode, u16); 11] = [
    (KeyCode::A, Pad::LEFT),
    (KeyCode::D, Pad::RIGHT),
    (KeyCode::S, Pad::DOWN),
    (KeyCode::W, Pad::UP),
    (KeyCode::Left, Pad::AIM_LEFT | Pad::FIRE),
    (KeyCode::Right, Pad::AIM_RIGHT | Pad::FIRE),
    (KeyCode::Down, Pad::AIM_DOWN | Pad::FIRE),
    (KeyCode::Up, Pad::AIM_UP | Pad::FIRE),
    (KeyCode::LeftShift, Pad::DASH),
    (KeyCode::Q, Pad::SWITCH),
    (KeyCode::E, Pad::HEAL),
];
const CLICKS: [(MouseButton, u16); 2] = [(MouseButton::Left, Pad::FIRE), (MouseButton::Right, Pad::DASH)];
const ARROWS: u16 = Pad::AIM_LEFT | Pad::AIM_RIGHT | Pad::AIM_DOWN | Pad::AIM_UP;

#[derive(Default)]
pub struct Controls {
    pad: Pad,
    pointer: Vec2,
    /// Whether the mouse has been used since the arrows were.
    mouse_aims: bool,
    /// Whether anything has been pressed. A mouse that is only moved takes no seat from a bot.
    engaged: bool,
}

impl Controls {
    /// `hero` is where the player is drawn.
    pub fn read(&mut self, pointer: Vec2, hero: Vec2, muted: bool) {
        // What went down and up between two display frames is pressed, but no longer down.
        let keys = KEYS.iter().filter(|(key, _)| is_key_down(*key) || is_key_pressed(*key)).map(|it| it.1);
        let clicks = CLICKS.iter().filter(|(it, _)| is_mouse_button_down(*it) || is_mouse_button_pressed(*it));
        let buttons = keys.chain(clicks.map(|it| it.1)).filter(|_| !muted).fold(0, |all, bits| all | bits);
        let moved = std::mem::replace(&mut self.pointer, pointer) != pointer;
        self.engaged |= buttons != 0;
        self.mouse_aims = buttons & ARROWS == 0 && (self.mouse_aims || moved || buttons & Pad::FIRE != 0);
        let way = (pointer - hero).normalize_or_zero() * f32::from(i8::MAX);
        let aim = if self.mouse_aims && !muted { [way.x, -way.y].map(|axis| axis.round() as i8) } else { [0; 2] };
        self.pad = Pad { buttons, aim, ..Pad::default() };
    }

    /// What is pressed and aimed at, if anything.
    pub fn pad(&self) -> Option<Pad> {
        Some(self.pad).filter(|pad| self.engaged && *pad != Pad::default())
    }

    pub fn draw_crosshair(&self) {
        if self.pad().is_some_and(|pad| pad.aim != [0; 2]) {
            let at = self.pointer.clamp(Vec2::ZERO, VIEW);
            ring(at, 8.0, 1.5, WHITE);
            [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y]
                .iter()
                .for_each(|way| stroke(at + *way * 5.0, at + *way * 13.0, 1.5, WHITE));
        }
    }
}
