//! The menu, in which the first player chooses the mode.

use arena::{Command, Contest, Mode, Phase, SECOND, Score};
use launcher::window::{Align, DIM, KEY, User, VIEW, controls, hint, text};
use macroquad::prelude::*;
use tickback::Seat;

use super::style::{INK, clock, fill, name, title};

/// The rows are the modes, and then this one.
const BACK: usize = Mode::ALL.len();

#[derive(Default)]
pub struct Menu {
    open: bool,
    row: usize,
    pointer: Vec2,
    /// Whether it has opened by itself at the start of this match.
    offered: bool,
}

fn area(row: usize) -> Rect {
    Rect::new(140.0, 150.0 + 54.0 * row as f32, VIEW.x - 280.0, if row == BACK { 32.0 } else { 48.0 })
}

impl Menu {
    pub fn is_open(&self) -> bool {
        self.open
    }

    /// The game pauses while the one who chooses has the menu open.
    pub fn read_keys(&mut self, contest: &Contest, user: &User, typing: bool) -> Option<Command<'static>> {
        let any = |keys: [KeyCode; 2]| keys.into_iter().any(is_key_pressed);
        let moved = std::mem::replace(&mut self.pointer, user.pointer) != user.pointer;
        self.offered &= contest.phase.state() != Phase::End;
        self.open &= user.seat.is_some();
        let seat = user.seat?;
        let chooses = contest.chooser() == Some(seat);
        if !self.open {
            let offer = chooses && user.playing && contest.age < u32::from(SECOND) && !self.offered;
            self.offered |= offer;
            self.open = offer
                || (!typing
                    && (controls::shortcut(KeyCode::M) || (controls::starts() && contest.phase.state() != Phase::End)));
            self.row = if offer { contest.mode.get() as usize } else { BACK };
            return (self.open && chooses).then_some(Command::Pause);
        }
        let first = if chooses { 0 } else { BACK };
        let pointed = (first..=BACK).find(|row| area(*row).contains(user.pointer));
        let clicked = pointed.is_some() && is_mouse_button_pressed(MouseButton::Left);
        let step = controls::nudge(0).down + isize::from(is_key_pressed(KeyCode::Down))
            - isize::from(is_key_pressed(KeyCode::Up));
        self.row =
            pointed.filter(|_| moved || clicked).unwrap_or(self.row.saturating_add_signed(step)).clamp(first, BACK);
        let chosen = clicked || is_key_pressed(KeyCode::Enter) || controls::starts();
        self.open = !chosen && !any([KeyCode::Escape, KeyCode::M]);
        match Mode::ALL.get(self.row) {
            Some(mode) if chosen => Some(Command::Play(*mode)),
            _ => (!self.open && chooses).then_some(Command::Resume),
        }
    }

    pub fn draw(&self, contest: &Contest, own: Option<Seat>) {
        let (middle, chooses) = (VIEW.x / 2.0, contest.chooser() == own);
        fill(Rect::new(0.0, 0.0, VIEW.x, VIEW.y), INK.with_alpha(0.82));
        text("ARENA", vec2(middle, 72.0), 80.0, Align::Center, WHITE);
        let advice = match contest.chooser() {
            _ if chooses => "Choosing a mode starts a new round for all".into(),
            Some(chooser) => format!("{} chooses the mode", name(chooser)),
            None => "The mode is fixed for this match".into(),
        };
        text(&advice, vec2(middle, 140.0), 18.0, Align::Center, DIM);
        for row in 0..=BACK {
            let (area, lit) = (area(row), row == self.row);
            let color = if lit {
                KEY
            } else if chooses {
                WHITE
            } else {
                DIM.with_alpha(0.6)
            };
            fill(area, if lit { Color::from_hex(0x39456b) } else { Color::from_hex(0x1d2436) });
            let Some(&mode) = Mode::ALL.get(row) else {
                text("BACK TO THE GAME", area.point() + vec2(14.0, 23.0), 24.0, Align::Left, color);
                continue;
            };
            text(&title(mode), area.point() + vec2(14.0, 22.0), 24.0, Align::Left, color);
            text(&summary(mode), area.point() + vec2(14.0, 40.0), 18.0, Align::Left, DIM);
            if mode == contest.mode.get() {
                text("now", area.point() + vec2(area.w - 14.0, 22.0), 18.0, Align::Right, DIM);
            }
        }
        let keys = if controls::is_touched() {
            "[stick] move   [start] choose"
        } else {
            "[up down] move   [Enter] choose   [Esc] close"
        };
        hint(keys, vec2(middle, 440.0), 22.0);
    }
}

fn summary(mode: Mode) -> String {
    let rules = mode.rules();
    let goal = match rules.score {
        Score::Kills(kills) => format!("{kills} kills"),
        Score::Captures(captures) => format!("{captures} captures"),
        Score::Survival => "one life, a zone that shrinks, last alive wins".into(),
    };
    let limit = rules.time.map_or(String::new(), |time| format!(", or the lead after {}", clock(time)));
    format!("{}: {goal}{limit}", if rules.teams { "Two teams" } else { "Free for all" })
}
