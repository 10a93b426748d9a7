//! The main loop in a window, and the keys that every demo has.

use std::time::Duration;

use macroquad::prelude::*;
use tickback::{Clock, EffectStatus, Game, Phase, Seat, Seats, Time};

use super::canvas::{focus, hint, pointer};
use super::graphs::{self, Graphs};
use super::status::Status;
use super::{Scene, User, VIEW, View};
use crate::peer::{News, Peer};
use crate::{Demo, Table, Wire};

const GAP: f32 = 12.0;
const LINE: f32 = 23.0;

/// The size of everything that is drawn.
pub(super) fn page(peers: usize, control_lines: usize) -> Vec2 {
    vec2((VIEW.x + GAP) * peers as f32 - GAP, VIEW.y + graphs::HEIGHT + LINE * (control_lines + 1) as f32 + GAP)
}

/// All that is shown of one peer.
#[derive(Default)]
struct Column<V> {
    view: V,
    graphs: Graphs,
    status: Status,
}

pub(super) async fn play<D: Demo, T: Wire, V: View<D::Game>>(table: &mut Table<D, T>) {
    prevent_quit();
    macroquad::text::get_default_font().set_filter(FilterMode::Linear);
    let (clock, page) = (Clock::start(), page(table.peers.len(), V::CONTROLS.len()));
    let mut columns: Vec<Column<V>> = table.peers.iter().map(|_| Column::default()).collect();
    // The players at this keyboard. The others are bots until their keys are touched.
    let mut people = if table.options.bots { Seats::NONE } else { Seats::first(1) };
    let (mut before, mut closing) = (clock.now(), false);
    while !(table.is_over() && (closing || table.options.frames.is_some())) {
        let now = clock.now();
        let elapsed = now.since(std::mem::replace(&mut before, now));
        let own_keys = !columns[0].view.takes_keys();
        if is_quit_requested() || (own_keys && is_key_pressed(KeyCode::Escape)) {
            closing = true;
            table.peers.iter_mut().for_each(|peer| peer.net.leave());
        }
        let local = table.peers.iter().fold(Seats::NONE, |seats, peer| seats | peer.net.local_seats());
        let playing = people.contains(Seat(0)) && table.options.inputs.is_none();
        columns[0].send_command(&mut table.peers[0], playing, pointer(page), now);
        let pressed: Vec<_> = (0..local.len()).map(|player| columns[0].view.keyboard(player)).collect();
        people = people | Seats::first(local.len()).iter().filter(|it| pressed[it.index()].is_some()).collect();
        if own_keys {
            worsen_link(&mut table.peers[0]);
        }

        for (peer, column) in table.peers.iter_mut().zip(&mut columns) {
            let neutral = peer.net.game().neutral();
            let keys = |seat: Seat| {
                let player = local.iter().position(|it| it == seat)?;
                people.contains(Seat(player as u8)).then(|| pressed[player].clone().unwrap_or_else(|| neutral.clone()))
            };
            let mut news = Vec::new();
            if own_keys {
                column.status.read_keys(peer, now);
            }
            peer.update(now, keys, |item| news.push(item));
            column.take(peer, news, now);
        }
        // The bad link is at the first peer. It must see the second's datagrams now, or it adds a display frame.
        if let [first, _] = &mut table.peers[..] {
            first.net.poll(now);
        }

        clear_background(Color::from_hex(0x100e1a));
        for (index, (peer, column)) in table.peers.iter().zip(&mut columns).enumerate() {
            let left = (VIEW.x + GAP) * index as f32;
            focus(page, Rect::new(left, 0.0, VIEW.x, VIEW.y));
            column.draw(peer, now, elapsed);
            focus(page, Rect::new(left, VIEW.y, VIEW.x, graphs::HEIGHT));
            column.graphs.sample(&peer.net, now);
            column.graphs.draw(peer);
        }
        focus(page, Rect::new(0.0, 0.0, page.x, page.y));
        let own = link_keys(&table.peers[0]) + "[Esc] quit";
        for (index, line) in V::CONTROLS.iter().copied().chain([&*own]).enumerate() {
            let size = if columns.len() > 1 { 22.0 } else { 19.0 };
            hint(line, vec2(page.x / 2.0, VIEW.y + graphs::HEIGHT + LINE * (index + 1) as f32), size);
        }
        next_frame().await;
    }
}

impl<V> Column<V> {
    fn send_command<D: Demo, T: Wire>(&mut self, peer: &mut Peer<D, T>, playing: bool, pointer: Vec2, now: Time)
    where
        V: View<D::Game>,
    {
        let seat = peer.net.local_seats().iter().next().filter(|_| peer.net.phase() == Phase::Playing);
        if let Some(command) =
            peer.net.state().and_then(|state| self.view.command(state, &User { seat, playing, pointer }))
            && let Some(seat) = seat
            && let Err(error) = peer.net.send_command(seat, &command)
        {
            self.status.notify(error.to_string(), now);
        }
        if let Some(saved) = peer.net.state().and_then(|state| self.view.state_to_load(state))
            && let Err(error) = peer.net.load_state(&saved)
        {
            self.status.notify(error.to_string(), now);
        }
    }

    fn take<D: Demo, T: Wire>(&mut self, peer: &Peer<D, T>, news: Vec<News<<D::Game as Game>::Effect>>, now: Time)
    where
        V: View<D::Game>,
    {
        for item in news {
            match (item, peer.net.state()) {
                (News::Notice(notice), _) => self.status.notify(notice, now),
                (News::Effect(effect), Some(state)) => match effect.status {
                    EffectStatus::Predicted => self.view.play(state, effect.frame, effect.value),
                    EffectStatus::Cancelled => self.view.cancel(effect.frame, effect.value),
                    EffectStatus::Confirmed => {}
                },
                (News::Effect(_), None) => {}
            }
        }
    }

    fn draw<D: Demo, T: Wire>(&mut self, peer: &Peer<D, T>, now: Time, elapsed: Duration)
    where
        V: View<D::Game>,
    {
        let net = &peer.net;
        if let Some(state) = net.state() {
            let blend = net.blend();
            self.view.draw(&Scene { state, frame: net.frame(), blend, elapsed, local_seats: net.local_seats() });
        }
        self.status.draw(peer, &V::LAYOUT, now);
    }
}

fn worsen_link<D: Demo, T: Wire>(peer: &mut Peer<D, T>) {
    let Some(wire) = peer.net.transport_mut() else { return };
    let Some(mut conditions) = wire.impairment().cloned() else { return };
    let steps = |less, more| i32::from(is_key_pressed(more)) - i32::from(is_key_pressed(less));
    let nudge = |span: Duration, steps: i32, millis: u64| {
        let step = Duration::from_millis(millis) * steps.unsigned_abs();
        if steps < 0 { span.saturating_sub(step) } else { span + step }
    };
    conditions.delay = nudge(conditions.delay, steps(KeyCode::Key1, KeyCode::Key2), 25);
    conditions.jitter = nudge(conditions.jitter, steps(KeyCode::Key3, KeyCode::Key4), 5);
    conditions.loss = (conditions.loss + 0.05 * f64::from(steps(KeyCode::Key5, KeyCode::Key6))).clamp(0.0, 1.0);
    wire.impair(conditions);
}

fn link_keys<D: Demo, T: Wire>(peer: &Peer<D, T>) -> String {
    peer.net.transport().and_then(T::impairment).map_or(String::new(), |link| {
        let (rtt, jitter, loss) = ((link.delay * 2).as_millis(), link.jitter.as_millis(), link.loss * 100.0);
        format!("Bad link: [1 2] round trip +{rtt} ms  [3 4] jitter {jitter} ms  [5 6] loss {loss:.0}%  ")
    })
}
