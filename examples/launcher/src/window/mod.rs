//! The window: each peer's view of the game, with its network figures below.

mod canvas;
mod graphs;
mod main_loop;
mod status;
mod studio;

use std::cell::Cell;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::Duration;

use macroquad::prelude::*;
use tickback::{Frame, Game, Seats};

use crate::failure::{self, Failure};
use crate::{Demo, Screen, Studio, Table, Wire};

pub use canvas::{Align, text};

/// The size of the area in which a [`View`] draws.
pub const VIEW: Vec2 = vec2(800.0, 480.0);

/// What there is to draw.
pub struct Scene<'a, S> {
    /// The predicted state.
    pub state: &'a S,
    /// Its frame.
    pub frame: Frame,
    /// How far the display is from the frame before to this one.
    pub blend: f32,
    /// The time since the last display frame.
    pub elapsed: Duration,
    /// The seats that this peer plays.
    pub local_seats: Seats,
}

/// One peer's picture of a game, and the game's keys.
pub trait View<G: Game>: Default {
    /// Lines that explain the keys, whose names are in square brackets.
    const CONTROLS: &[&str];

    /// The input of one of the players at this keyboard, or `None` if they touch nothing.
    fn keyboard(player: usize) -> Option<G::Input>;

    /// The command that the keyboard asks for on this display frame.
    fn command(&self, state: &G::State) -> Option<&[u8]>;

    /// Starts to show an effect.
    fn play(&mut self, state: &G::State, frame: Frame, effect: G::Effect);

    /// Stops showing an effect that a rollback has undone.
    fn cancel(&mut self, frame: Frame, effect: G::Effect);

    /// Draws from (0, 0) at the top left to [`VIEW`].
    fn draw(&mut self, scene: &Scene<'_, G::State>);
}

/// The screen that shows each peer through a `V`.
pub struct Windowed<V>(PhantomData<V>);

impl<D: Demo, V: View<D::Game> + 'static> Screen<D> for Windowed<V> {
    fn show<T: Wire>(table: Table<D, T>) -> (Table<D, T>, String) {
        let page = main_loop::page(table.peers.len(), V::CONTROLS.len());
        open::<D, _>(page, table, async |mut table| {
            main_loop::play::<D, T, V>(&mut table).await;
            table.conclude()
        })
    }

    fn study(studio: Studio<D>) -> String {
        let run = async |studio| studio::run::<D, V>(studio).await.map_err(|error| Failure::Other(error.to_string()));
        open::<D, _>(studio::page(V::CONTROLS.len()), studio, run).1
    }
}

/// Runs `work` in a window and ends the process. If no window opens, it gives `subject` back with the cause.
fn open<D: Demo, S: 'static>(
    page: Vec2,
    subject: S,
    work: impl AsyncFnOnce(S) -> Result<(), Failure> + 'static,
) -> (S, String) {
    let size = page * (1340.0 / page.x).min(1.0);
    let conf = Conf {
        window_title: D::NAME.into(),
        window_width: size.x as i32,
        window_height: size.y as i32,
        high_dpi: true,
        ..Default::default()
    };
    // macroquad has no way to ask for a display: it panics if it finds none. So panics are silent until the
    // window is open, and the subject stays here until then.
    let waiting = Rc::new(Cell::new(Some((subject, panic::take_hook()))));
    panic::set_hook(Box::new(|_| {}));
    let handed = Rc::clone(&waiting);
    let play = async move {
        let Some((subject, hook)) = handed.take() else { return };
        panic::set_hook(hook);
        // On macOS the event loop never returns.
        std::process::exit(failure::status::<D>(work(subject).await).into());
    };
    let panic = panic::catch_unwind(AssertUnwindSafe(|| macroquad::Window::from_config(conf, play))).err();
    let panic = panic.unwrap_or_else(|| Box::new("the window closed at once"));
    let Some((subject, hook)) = waiting.take() else { panic::resume_unwind(panic) };
    panic::set_hook(hook);
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    (subject, cause.unwrap_or("no window opens").into())
}
