//! The colours, words and shapes that several parts of the view share.

use arena::{Contest, Mode, SECOND};
use macroquad::color::hsl_to_rgb;
use macroquad::prelude::*;
use tickback::{Seat, math};

pub const INK: Color = Color::from_hex(0x0d1018);
pub const HEALTH: Color = Color::from_hex(0x5fe08a);
pub const ARMOUR: Color = Color::from_hex(0x8fc7ff);
pub const DANGER: Color = Color::from_hex(0xff4d6d);
pub const TEAMS: [(&str, Color); 2] = [("Red", Color::from_hex(0xff5a4f)), ("Blue", Color::from_hex(0x3fb8ff))];

/// A team's colour, or else a hue that lies far from those of the nearest seats.
pub fn color_of(contest: &Contest, seat: Seat) -> Color {
    match contest.rules().teams {
        true => TEAMS[seat.index() % 2].1,
        false => hsl_to_rgb((seat.index() * 7 % 16) as f32 / 16.0, 0.9, 0.72),
    }
}

/// Players count from 1.
pub fn name(seat: Seat) -> String {
    format!("P{}", seat.0 + 1)
}

pub fn title(mode: Mode) -> String {
    format!("{mode:?}").to_uppercase()
}

pub fn seconds(frames: impl Into<u32>) -> u32 {
    frames.into().div_ceil(SECOND.into())
}

pub fn clock(frames: u32) -> String {
    format!("{}:{:02}", seconds(frames) / 60, seconds(frames) % 60)
}

/// 1 for what has just happened, falling to 0 in the last of `life` seconds.
pub fn freshness(contest: &Contest, at: u32, life: f32) -> f32 {
    (life - contest.age.saturating_sub(at) as f32 / f32::from(SECOND)).clamp(0.0, 1.0)
}

pub fn float(point: math::Vec2) -> Vec2 {
    point.to_f32().into()
}

pub fn fill(area: Rect, color: Color) {
    draw_rectangle(area.x, area.y, area.w, area.h, color);
}

pub fn disc(at: Vec2, radius: f32, color: Color) {
    draw_poly(at.x, at.y, if radius < 6.0 { 10 } else { 28 }, radius, 0.0, color);
}

pub fn stroke(from: Vec2, to: Vec2, thickness: f32, color: Color) {
    draw_line(from.x, from.y, to.x, to.y, thickness, color);
}

/// A band from `radius` outward. Its inner edge stays round however wide it is.
pub fn ring(at: Vec2, radius: f32, thickness: f32, color: Color) {
    let sides = (radius as usize / 4).clamp(28, 160);
    let way = |side: usize| Vec2::from_angle(side as f32 / sides as f32 * std::f32::consts::TAU);
    for (from, to) in (0..sides).map(|side| (way(side), way(side + 1))) {
        let outer = radius + thickness;
        draw_triangle(at + from * radius, at + to * radius, at + to * outer, color);
        draw_triangle(at + from * radius, at + from * outer, at + to * outer, color);
    }
}

pub fn bar(area: Rect, share: f32, color: Color) {
    fill(Rect::new(area.x - 1.0, area.y - 1.0, area.w + 2.0, area.h + 2.0), INK.with_alpha(0.8));
    fill(Rect { w: area.w * share, ..area }, color);
}
