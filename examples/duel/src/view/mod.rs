//! The game on screen, and the keyboard. Nothing here reaches the simulation except as input.

mod figure;
mod hud;
mod pose;
mod sparks;
mod stage;

use duel::{Buttons, Duel, Effect, World};
use launcher::window::{Scene, User, VIEW, View};
use macroquad::prelude::*;
use tickback::{Frame, math};

use figure::Figure;

const FLOOR: f32 = VIEW.y - 42.0;
const INK: Color = Color::from_hex(0x14111f);
const COLORS: [Color; 2] = [Color::from_hex(0xff5a4f), Color::from_hex(0x3fb8ff)];

/// Each button, and its key for player 1 and player 2.
const KEYS: [(Buttons, [KeyCode; 2]); 8] = [
    (Buttons::LEFT, [KeyCode::A, KeyCode::Left]),
    (Buttons::RIGHT, [KeyCode::D, KeyCode::Right]),
    (Buttons::DOWN, [KeyCode::S, KeyCode::Down]),
    (Buttons::UP, [KeyCode::W, KeyCode::Up]),
    (Buttons::PUNCH, [KeyCode::J, KeyCode::Key7]),
    (Buttons::KICK, [KeyCode::K, KeyCode::Key8]),
    (Buttons::HEAVY, [KeyCode::L, KeyCode::Key9]),
    (Buttons::THROW, [KeyCode::I, KeyCode::Key0]),
];

#[derive(Default)]
pub struct DuelView {
    figures: [Figure; 2],
    hud: hud::Hud,
    sparks: sparks::Sparks,
    boxes: bool,
}

impl View<Duel> for DuelView {
    const CONTROLS: &[&str] = &[
        "[WASD] move  [J] punch  [K] kick  [L] overhead  [I] throw  Player 2: [arrows] [7 8 9 0]",
        "[back] block  [down-back] block low  [tap twice] dash  [B] hit boxes  [P] pause",
        "[down, down-forward, forward + J] fireball  [forward, down, down-forward + J] uppercut",
    ];

    fn keyboard(&self, player: usize) -> Option<Buttons> {
        // A key that went down and up between two display frames is pressed, but no longer down.
        let held = |key: &KeyCode| is_key_down(*key) || is_key_pressed(*key);
        let buttons = KEYS.iter().filter(|(_, keys)| keys.get(player).is_some_and(held));
        buttons.map(|(button, _)| *button).reduce(|all, button| all | button)
    }

    fn command(&mut self, world: &World, _: &User) -> Option<Vec<u8>> {
        is_key_pressed(KeyCode::P).then(|| if world.paused.get() { Duel::RESUME } else { Duel::PAUSE }.into())
    }

    fn play(&mut self, world: &World, frame: Frame, effect: Effect) {
        self.sparks.play(world, frame, effect);
    }

    fn cancel(&mut self, frame: Frame, effect: Effect) {
        self.sparks.cancel(frame, effect);
    }

    fn draw(&mut self, scene: &Scene<'_, World>) {
        let (world, elapsed) = (scene.state, scene.elapsed.as_secs_f32());
        self.boxes ^= is_key_pressed(KeyCode::B);
        stage::draw(world.scenery);
        let attacker_last = if world.fighters[0].attacking().is_some() { [1, 0] } else { [0, 1] };
        for seat in attacker_last {
            let fighter = &world.fighters[seat];
            let struck = world.hit_stop > 0 && fighter.reeling();
            let shudder = if struck { f32::from(world.hit_stop % 2) * 6.0 - 3.0 } else { 0.0 };
            self.figures[seat].update(fighter, scene.frame, scene.elapsed);
            self.figures[seat].draw(fighter, COLORS[seat], scene.blend, shudder);
        }
        for (seat, color) in COLORS.into_iter().enumerate() {
            if let Some(ball) = world.fireball(seat) {
                draw_fireball(ball, color, scene.blend);
            }
        }
        self.sparks.draw(elapsed);
        if self.boxes {
            draw_boxes(world);
        }
        self.hud.draw(world, scene.local_seats, elapsed);
    }
}

/// From the simulation's coordinates to the view's.
fn on_screen(point: Vec2) -> Vec2 {
    vec2(VIEW.x / 2.0 + point.x, FLOOR - point.y)
}

fn draw_fireball(ball: &duel::Fireball, color: Color, blend: f32) {
    let (circle, behind) = (ball.circle(), (ball.previous_x - ball.x).to_f32() * (1.0 - blend));
    let (at, radius) = (on_screen(Vec2::from(circle.center.to_f32()) + vec2(behind, 0.0)), circle.radius.to_f32());
    for step in (0..6u8).rev().map(f32::from) {
        let flicker = (at.x * 0.15 + step * 1.7).sin() * step;
        let x = at.x - ball.speed.signum().to_f32() * step * 10.0;
        draw_circle(x, at.y + flicker, radius + 4.0 - step * 3.0, color.with_alpha(0.8 - step * 0.12));
    }
    draw_circle(at.x, at.y, radius - 5.0, WHITE);
}

fn draw_boxes(world: &World) {
    let draw = |area: Option<math::Rect>, color: Color| {
        let Some(area) = area else { return };
        let corner = on_screen(vec2(area.min.x.to_f32(), area.max.y.to_f32()));
        let [width, height] = (area.max - area.min).to_f32();
        draw_rectangle(corner.x, corner.y, width, height, color.with_alpha(0.18));
        draw_rectangle_lines(corner.x, corner.y, width, height, 4.0, color);
    };
    for (seat, fighter) in world.fighters.iter().enumerate() {
        draw(fighter.push_box(), YELLOW);
        draw(fighter.hurt_box(), GREEN);
        draw(fighter.hit_box(), RED);
        if let Some(circle) = world.fireball(seat).map(duel::Fireball::circle) {
            let at = on_screen(circle.center.to_f32().into());
            draw_circle_lines(at.x, at.y, circle.radius.to_f32(), 2.0, RED);
        }
    }
}
