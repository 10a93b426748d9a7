//! The whole map in a corner: walls, flags, the zone and one's own side.

use arena::{Contest, Life};
use macroquad::prelude::*;
use tickback::Seat;

use super::figures::Figures;
use super::style::{DANGER, INK, TEAMS, color_of, disc, fill, float, ring};

const CORNER: Vec2 = vec2(10.0, 10.0);
const ROOM: Vec2 = vec2(132.0, 104.0);

pub fn draw(contest: &Contest, figures: &Figures, watched: Seat) {
    let (map, rules) = (contest.map(), contest.rules());
    let size = float(map.bounds.max - map.bounds.min);
    let scale = (ROOM / size).min_element();
    let place = |point: Vec2| CORNER + (size / 2.0 + point * vec2(1.0, -1.0)) * scale;
    fill(Rect::new(CORNER.x - 2.0, CORNER.y - 2.0, size.x * scale + 4.0, size.y * scale + 4.0), INK);
    for wall in &map.walls {
        let (low, high) = (place(float(wall.min)), place(float(wall.max)));
        fill(Rect::new(low.x, high.y, high.x - low.x, low.y - high.y), Color::from_hex(0x56638a));
    }
    let next = contest.next_zone().map(|(circle, _)| (circle, WHITE));
    for (circle, color) in contest.zone().map(|circle| (circle, DANGER)).into_iter().chain(next) {
        ring(place(float(circle.center)), circle.radius.to_f32() * scale, 1.2, color);
    }
    let shown = |seat: &Seat| matches!(contest.player(*seat).life.state(), Life::Alive | Life::Dropping);
    for seat in rules.side(watched).iter().filter(shown) {
        let (radius, color) = if seat == watched { (3.0, WHITE) } else { (2.0, color_of(contest, seat)) };
        disc(place(figures.place(seat)), radius, color);
    }
    for (flag, (_, color)) in contest.flags.iter().zip(TEAMS).filter(|_| rules.flag_return.is_some()) {
        let foot = place(float(flag.position));
        draw_triangle(foot + vec2(-3.0, 5.0), foot - vec2(3.0, 5.0), foot + vec2(7.0, 0.0), color);
    }
}
