//! The core's picture, and the keys.

use std::path::PathBuf;
use std::time::Duration;

use launcher::window::{Align, KEY, Layout, Scene, User, VIEW, View, text, width};
use macroquad::prelude::KeyCode::*;
use macroquad::prelude::*;
use retro::{Machine, Retro};
use tickback::Frame;

/// Each player's keys, in the order of libretro's buttons: B, Y, Select, Start, up, down, left, right, A, X, L and R.
const KEYS: [[KeyCode; 12]; 2] =
    [[Z, A, RightShift, Enter, Up, Down, Left, Right, X, S, Q, W], [V, F, Key7, Key8, I, K, J, L, B, G, U, O]];
const NOTICE_LIFE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct RetroView {
    texture: Option<Texture2D>,
    /// With how long it has been shown.
    notice: Option<(String, Duration)>,
}

fn state_path(machine: &Machine) -> PathBuf {
    machine.cartridge().rom_path().with_added_extension("state")
}

fn save(machine: &Machine) -> Result<String, String> {
    let (cartridge, path) = (machine.cartridge(), state_path(machine));
    // A console that has not run yet is about to have its first state.
    let write =
        |bytes: &[u8]| cartridge.write_state(&path, if bytes.is_empty() { cartridge.first_state() } else { bytes });
    machine.with_saved(write)?.map_err(|error| error.to_string())?;
    Ok(format!("saved {path:?}"))
}

impl View<Retro> for RetroView {
    const CONTROLS: &[&str] = &[
        "[arrows]  [Z X] B A  [A S] Y X  [Q W] L R  [Enter] Start  [right Shift] Select",
        "Second pad: [I J K L]  [V B]  [F G]  [U O]  [8]  [7]    [F2] save state  [F4] load it (host)",
    ];
    const LAYOUT: Layout = Layout { notices: Rect::new(20.0, 8.0, VIEW.x - 40.0, 22.0), ..Layout::MIDDLE };

    fn keyboard(&self, player: usize) -> Option<u16> {
        let held = KEYS.get(player)?.iter().enumerate().filter(|(_, key)| is_key_down(**key) || is_key_pressed(**key));
        Some(held.map(|(button, _)| 1 << button).sum()).filter(|&pad| pad != 0)
    }

    fn command(&mut self, machine: &Machine, _: &User) -> Option<Vec<u8>> {
        if is_key_pressed(F2) {
            self.notice = Some((save(machine).unwrap_or_else(|cause| cause), Duration::ZERO));
        }
        None
    }

    fn state_to_load(&mut self, machine: &Machine) -> Option<Vec<u8>> {
        let read = is_key_pressed(F4).then(|| machine.cartridge().read_state(&state_path(machine)))?;
        read.map_err(|error| self.notice = Some((error.to_string(), Duration::ZERO))).ok()
    }

    fn play(&mut self, _: &Machine, _: Frame, (): ()) {}

    fn cancel(&mut self, _: Frame, (): ()) {}

    fn draw(&mut self, scene: &Scene<'_, Machine>) {
        draw_rectangle(0.0, 0.0, VIEW.x, VIEW.y, BLACK);
        if let Some(core) = scene.state.core().filter(|core| !core.picture().pixels.is_empty()) {
            let picture = core.picture();
            let (size, bytes) = (vec2(picture.width.into(), picture.height.into()), picture.pixels.as_flattened());
            self.texture.take_if(|texture| texture.size() != size);
            let texture =
                self.texture.get_or_insert_with(|| Texture2D::from_rgba8(picture.width, picture.height, bytes));
            texture.set_filter(FilterMode::Nearest);
            texture.update_from_bytes(picture.width.into(), picture.height.into(), bytes);
            let shape = vec2(core.aspect().unwrap_or(size.x / size.y), 1.0);
            let fitted = shape * (VIEW / shape).min_element();
            let (corner, place) =
                ((VIEW - fitted) / 2.0, DrawTextureParams { dest_size: Some(fitted), ..Default::default() });
            draw_texture_ex(texture, corner.x, corner.y, WHITE, place);
        }
        if let Some((words, age)) = &mut self.notice {
            let size = 22.0 * ((VIEW.x - 20.0) / width(words, 22.0)).min(1.0);
            text(words, vec2(VIEW.x / 2.0, VIEW.y - 14.0), size, Align::Center, KEY);
            *age += scene.elapsed;
        }
        self.notice.take_if(|(_, age)| *age > NOTICE_LIFE);
    }
}
