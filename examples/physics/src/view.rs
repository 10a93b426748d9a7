//! The game on screen, and the keyboard. Nothing here reaches the simulation except as input.

use launcher::window::{Align, DIM, Scene, User, VIEW, View, text};
use macroquad::prelude::*;
use physics::pitch::{BALL, BEVEL, CORNER, GOAL, PLAYER};
use physics::{Effect, Football, Hashed, Pad, Player, World};
use rapier2d::prelude::{RigidBody, Vector};
use tickback::{Frame, Seat};

/// Pixels to a metre.
const SCALE: f32 = 20.0;
const CENTRE: Vec2 = vec2(VIEW.x / 2.0, VIEW.y / 2.0 + 24.0);
const INK: Color = Color::from_hex(0x14111f);
const GRASS: Color = Color::from_hex(0x1f4437);
const CHALK: Color = Color::from_hex(0x4d7a68);
const WOOD: [Color; 3] = [Color::from_hex(0xc99a5b), Color::from_hex(0xb07f48), Color::from_hex(0xdcb678)];
const TEAMS: [(&str, Color); 2] = [("Red", Color::from_hex(0xff5a4f)), ("Blue", Color::from_hex(0x3fb8ff))];

/// Each button, and its key for player 1 and player 2.
const KEYS: [(u8, [KeyCode; 2]); 5] = [
    (Pad::LEFT, [KeyCode::A, KeyCode::Left]),
    (Pad::RIGHT, [KeyCode::D, KeyCode::Right]),
    (Pad::DOWN, [KeyCode::S, KeyCode::Down]),
    (Pad::UP, [KeyCode::W, KeyCode::Up]),
    (Pad::BLAST, [KeyCode::J, KeyCode::Key0]),
];

#[derive(Default)]
pub struct PitchView {
    /// The effects on show, each with its frame and how much of it has passed.
    effects: Vec<(Frame, Effect, f32)>,
}

impl View<Football> for PitchView {
    const CONTROLS: &[&str] = &["[WASD] move  [J] blast  Player 2: [arrows] [0]"];

    fn keyboard(&self, player: usize) -> Option<Pad> {
        // A key that went down and up between two display frames is pressed, but no longer down.
        let held = |key: &KeyCode| is_key_down(*key) || is_key_pressed(*key);
        let buttons = KEYS.iter().filter(|(_, keys)| keys.get(player).is_some_and(held));
        buttons.map(|(button, _)| *button).reduce(|all, button| all | button).map(Pad)
    }

    fn command(&mut self, _: &Hashed, _: &User) -> Option<Vec<u8>> {
        None
    }

    fn play(&mut self, _: &Hashed, frame: Frame, effect: Effect) {
        self.effects.push((frame, effect, 0.0));
    }

    fn cancel(&mut self, frame: Frame, effect: Effect) {
        self.effects.retain(|shown| (shown.0, shown.1) != (frame, effect));
    }

    fn draw(&mut self, scene: &Scene<'_, Hashed>) {
        let world: &World = scene.state;
        // Going back along its velocity saves keeping each body's last position.
        let place = |body: &RigidBody| on_screen(body.translation() - body.linvel() * (1.0 - scene.blend) / 60.0);
        draw_pitch();
        for ((_, collider), wood) in world.space.colliders.iter().zip(WOOD.into_iter().cycle()) {
            let body = collider.parent().and_then(|handle| world.space.bodies.get(handle));
            if let (Some(body), Some(shape)) = (body, collider.shape().as_cuboid()) {
                let (at, size) = (place(body), shape.half_extents * 2.0 * SCALE);
                for (inset, color) in [(0.0, INK), (2.0, wood)] {
                    let how =
                        DrawRectangleParams { offset: Vec2::splat(0.5), rotation: -body.rotation().angle(), color };
                    draw_rectangle_ex(at.x, at.y, size.x - inset, size.y - inset, how);
                }
            }
        }
        draw_disc(place(&world.space.bodies[world.ball]), BALL * SCALE, WHITE);
        let players = Vec::from_iter(world.players.iter().map(|player| place(&world.space.bodies[player.body])));
        for (seat, (player, &at)) in (0..).map(Seat).zip(world.players.iter().zip(&players)) {
            draw_player(seat, player, at, scene.local_seats.contains(seat));
        }
        self.draw_effects(&players, scene.elapsed.as_secs_f32());
        draw_score(world);
    }
}

impl PitchView {
    fn draw_effects(&mut self, players: &[Vec2], elapsed: f32) {
        for (_, effect, passed) in &mut self.effects {
            match *effect {
                Effect::Blast(seat) => {
                    let (radius, color) = (Player::REACH * SCALE * passed.sqrt(), TEAMS[seat.index() % 2].1);
                    if let Some(at) = players.get(seat.index()) {
                        draw_poly(at.x, at.y, 40, radius, 0.0, color.with_alpha(0.6 * (1.0 - *passed)));
                    }
                    *passed += elapsed / 0.35;
                }
                Effect::Goal(team) => {
                    text("GOAL", CENTRE - Vec2::Y * 90.0, 80.0, Align::Center, TEAMS[team].1.with_alpha(1.0 - *passed));
                    *passed += elapsed / 1.5;
                }
            }
        }
        self.effects.retain(|(_, _, passed)| *passed < 1.0);
    }
}

fn on_screen(point: Vector) -> Vec2 {
    CENTRE + vec2(point.x, -point.y) * SCALE
}

fn draw_pitch() {
    let (corner, size) = (on_screen(Vector::new(-CORNER.x, CORNER.y)), CORNER * 2.0 * SCALE);
    draw_rectangle(0.0, 0.0, VIEW.x, VIEW.y, INK);
    draw_rectangle(corner.x, corner.y, size.x, size.y, GRASS);
    draw_line(CENTRE.x, corner.y, CENTRE.x, corner.y + size.y, 2.0, CHALK);
    draw_poly_lines(CENTRE.x, CENTRE.y, 48, 3.0 * SCALE, 0.0, 2.0, CHALK);
    for (side, (_, color)) in [-1.0, 1.0].into_iter().zip(TEAMS) {
        let post = on_screen(Vector::new(side * (CORNER.x - 0.25), GOAL));
        draw_line(post.x, post.y, post.x, post.y + 2.0 * GOAL * SCALE, 0.5 * SCALE, color);
        for end in [-1.0, 1.0] {
            let at = on_screen(CORNER * Vector::new(side, end));
            draw_triangle(at, at - Vec2::X * side * BEVEL * SCALE, at + Vec2::Y * end * BEVEL * SCALE, INK);
        }
    }
}

fn draw_disc(at: Vec2, radius: f32, color: Color) {
    draw_poly(at.x, at.y, 32, radius, 0.0, INK);
    draw_poly(at.x, at.y, 32, radius - 1.5, 0.0, color);
}

fn draw_player(seat: Seat, player: &Player, at: Vec2, local: bool) {
    draw_disc(at, PLAYER * SCALE, TEAMS[seat.index() % 2].1);
    text(&(seat.0 + 1).to_string(), at + Vec2::Y * 6.0, 24.0, Align::Center, WHITE);
    if local {
        let charge = 1.0 - f32::from(player.recharge.min(Player::RECHARGE)) / f32::from(Player::RECHARGE);
        draw_arc(at.x, at.y, 32, PLAYER * SCALE + 2.0, -90.0, 2.0, 360.0 * charge, WHITE);
    }
}

fn draw_score(world: &World) {
    let mut middle = if world.endless { "endless".into() } else { format!("first to {}", World::GOALS) };
    for ((side, (name, color)), goals) in [-1.0, 1.0].into_iter().zip(TEAMS).zip(world.score) {
        text(&goals.to_string(), vec2(CENTRE.x + side * 100.0, 46.0), 56.0, Align::Center, color);
        if world.winners().is_some() && goals >= World::GOALS {
            middle = format!("{name} wins");
        }
    }
    text(&middle, vec2(CENTRE.x, 38.0), 24.0, Align::Center, DIM);
}
