//! Drawing in fixed coordinates, whatever the window's size.

use macroquad::prelude::*;

/// The colour of secondary text.
pub const DIM: Color = Color::from_hex(0xaaa6c0);
/// The colour of a key's name.
pub const KEY: Color = Color::from_hex(0xffd54a);

/// Which part of a text lies at its position.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Align {
    Left,
    Center,
    Right,
}

/// Draws one line with a shadow. `at` is on its baseline.
pub fn text(words: &str, at: Vec2, size: f32, align: Align, color: Color) {
    let x = at.x - width(words, size) * align as u8 as f32 / 2.0;
    let (font_size, font_scale) = font(size);
    for (offset, color) in [(size / 20.0, BLACK.with_alpha(0.7 * color.a)), (0.0, color)] {
        draw_text_ex(
            words,
            x + offset,
            at.y + offset,
            TextParams { font_size, font_scale, color, ..Default::default() },
        );
    }
}

/// Draws one centred line in which `[keys]` stand out. Only for the program's own words.
pub fn hint(words: &str, at: Vec2, size: f32) {
    let parts = words.split(['[', ']']);
    let mut x = at.x - parts.clone().map(|part| width(part, size)).sum::<f32>() / 2.0;
    for (part, color) in parts.zip([DIM, KEY].into_iter().cycle()) {
        text(part, vec2(x, at.y), size, Align::Left, color);
        x += width(part, size);
    }
}

/// Draws centred text over as many lines as `room` demands, and returns the next baseline.
pub(super) fn paragraph(words: &str, mut at: Vec2, size: f32, room: f32, color: Color) -> f32 {
    for line in wrap(words, size, room) {
        text(&line, at, size, Align::Center, color);
        at.y += size;
    }
    at.y
}

/// The lines that `room` breaks a text into.
pub(super) fn wrap(words: &str, size: f32, room: f32) -> Vec<String> {
    let (font_size, font_scale) = font(size);
    wrap_text(words, None, font_size, font_scale, room).lines().map(|line| line.trim_end().into()).collect()
}

/// How wide a line is.
pub fn width(words: &str, size: f32) -> f32 {
    let (font_size, font_scale) = font(size);
    measure_text(words, None, font_size, font_scale).width
}

/// The built-in font is drawn on a grid of 16, so it is sharp only when rasterised at a multiple of that.
fn font(size: f32) -> (u16, f32) {
    let raster = if size <= 32.0 { 32 } else { 96 };
    (raster, size / f32::from(raster))
}

/// Where the mouse is on a `page` that fits the window.
pub(super) fn pointer(page: Vec2) -> Vec2 {
    let screen = vec2(screen_width(), screen_height());
    (Vec2::from(mouse_position()) - screen / 2.0) / (screen / page).min_element() + page / 2.0
}

/// Fits a `page` into the window, and sends drawing to this `area` of it, with (0, 0) at the area's top left.
pub(super) fn focus(page: Vec2, area: Rect) {
    let screen = vec2(screen_width(), screen_height()) * screen_dpi_scale();
    let scale = (screen / page).min_element();
    let corner = (screen - page * scale) / 2.0 + area.point() * scale;
    let size = area.size() * scale;
    // A viewport is measured from the bottom.
    let viewport = (corner.x as i32, (screen.y - corner.y - size.y) as i32, size.x as i32, size.y as i32);
    set_camera(&Camera2D {
        zoom: 2.0 / area.size(),
        target: area.size() / 2.0,
        viewport: Some(viewport),
        ..Default::default()
    });
}
