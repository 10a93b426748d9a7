//! The line that is being typed, and those that were said.

use arena::{Contest, Line};
use launcher::window::{Align, KEY, VIEW, text, width};
use macroquad::prelude::*;

use super::style::{INK, color_of, fill, freshness, name};

const SIZE: f32 = 18.0;
const BASELINE: f32 = VIEW.y - 72.0;
/// The seconds for which a line is shown, and for which Backspace is held before it repeats.
const LIFE: f32 = 10.0;
const REPEAT: f32 = 0.4;

#[derive(Default)]
pub struct Chat {
    open: bool,
    draft: String,
    erasing: f32,
}

impl Chat {
    pub fn is_open(&self) -> bool {
        self.open
    }

    /// Returns a line once it is sent. While chat is not `allowed`, a draft is put aside.
    pub fn read_keys(&mut self, allowed: bool) -> Option<String> {
        // The queue is emptied even while nobody types, or it would hold every key of the fight.
        for letter in std::iter::from_fn(get_char_pressed).filter(|letter| self.open && !letter.is_control()) {
            if self.draft.len() + letter.len_utf8() <= Line::BYTES {
                self.draft.push(letter);
            }
        }
        let entered = is_key_pressed(KeyCode::Enter);
        if !(allowed && self.open) {
            self.open = allowed && entered;
            return None;
        }
        self.erasing = if is_key_down(KeyCode::Backspace) { self.erasing + get_frame_time() } else { 0.0 };
        if is_key_pressed(KeyCode::Backspace) || self.erasing > REPEAT {
            self.draft.pop();
        }
        self.open = !entered && !is_key_pressed(KeyCode::Escape);
        let line = (!self.open).then(|| std::mem::take(&mut self.draft))?;
        (entered && !line.trim().is_empty()).then_some(line)
    }

    pub fn draw(&self, contest: &Contest) {
        let row = |row: usize, (who, color): (&str, Color), words: &str, alpha: f32| {
            let (at, indent) = (vec2(14.0, BASELINE - row as f32 * SIZE), width(who, SIZE) + 8.0);
            let backing = Rect::new(at.x - 4.0, at.y - 13.0, indent + width(words, SIZE) + 8.0, SIZE);
            fill(backing, INK.with_alpha(0.7 * alpha));
            text(who, at, SIZE, Align::Left, color.with_alpha(alpha));
            text(words, at + Vec2::X * indent, SIZE, Align::Left, WHITE.with_alpha(alpha));
        };
        if self.open {
            row(0, ("say:", KEY), &format!("{}_", self.draft), 1.0);
        }
        for (line, at) in contest.chat.iter().zip(1..) {
            let alpha = if self.open { 1.0 } else { freshness(contest, line.at, LIFE) };
            if let Some(words) = line.words() {
                row(at, (&name(line.seat), color_of(contest, line.seat)), words, alpha);
            }
        }
    }
}
