//! What is drawn over the game: the lobby, waits, results and notices.

use std::collections::VecDeque;
use std::time::Duration;

use macroquad::prelude::*;
use tickback::{Phase, Time};

use super::VIEW;
use super::canvas::{DIM, hint, paragraph};
use crate::peer::{Peer, name};
use crate::{Demo, Wire};

const NOTICE_LIFE: Duration = Duration::from_secs(4);
const NOTICES: usize = 3;
const MIDDLE: f32 = VIEW.x / 2.0;
const ROOM: f32 = VIEW.x - 40.0;
pub(super) const BAND_TOP: f32 = 222.0;

#[derive(Default)]
pub(super) struct Status {
    notices: VecDeque<(Time, String)>,
    wants_rematch: bool,
}

impl Status {
    pub fn notify(&mut self, notice: String, now: Time) {
        if self.notices.len() == NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back((now, notice));
    }

    pub fn read_keys<D: Demo, T: Wire>(&mut self, peer: &mut Peer<D, T>, now: Time) {
        if is_key_pressed(KeyCode::Enter) {
            peer.net.set_ready(true);
        }
        self.wants_rematch &= matches!(peer.net.phase(), Phase::Finished(_));
        if is_key_pressed(KeyCode::R) {
            match peer.net.rematch() {
                Ok(()) => self.wants_rematch = true,
                Err(error) => self.notify(error.to_string(), now),
            }
        }
    }

    pub fn draw<D: Demo, T: Wire>(&mut self, peer: &Peer<D, T>, rematch_top: f32, now: Time) {
        let offline = peer.net.transport().is_none();
        let top = if matches!(peer.net.phase(), Phase::Finished(_)) { rematch_top } else { BAND_TOP };
        let banner = |words: &str| draw_banner(top, words);
        match peer.net.phase() {
            Phase::Connecting if peer.net.state().is_some() => banner("reconnecting"),
            Phase::Connecting | Phase::Lobby => draw_lobby(peer),
            Phase::Joining => banner("catching up"),
            Phase::Waiting(seats, left) => {
                banner(&format!("waiting for {}: {} s", name(seats), left.as_secs_f32().ceil()));
            }
            Phase::Finished(_) if peer.net.local_seats().is_empty() => {}
            Phase::Finished(_) if peer.net.peers().iter().all(|it| it.local) && !offline => {
                banner("the other side has left");
            }
            Phase::Finished(_) if self.wants_rematch => banner("waiting for everyone to press R"),
            Phase::Finished(_) => {
                draw_band(top, 1.0);
                hint("[R] rematch   [Esc] quit", vec2(MIDDLE, top + 36.0), 32.0);
            }
            Phase::Ended(end) => banner(&end.to_string()),
            _ if !peer.interrupted.is_empty() => banner("connection interrupted"),
            _ => {}
        }
        self.notices.retain(|(since, _)| now.since(*since) < NOTICE_LIFE);
        let mut y = 100.0;
        for (_, notice) in &self.notices {
            y = paragraph(notice, vec2(MIDDLE, y), 22.0, ROOM * 0.6, WHITE);
        }
    }
}

fn draw_band(top: f32, lines: f32) {
    draw_rectangle(0.0, top, VIEW.x, 24.0 + 32.0 * lines, BLACK.with_alpha(0.75));
}

fn draw_banner(top: f32, words: &str) {
    /// The characters of this size that fit on a line.
    const LINE: usize = 50;
    draw_band(top, words.len().div_ceil(LINE) as f32);
    paragraph(words, vec2(MIDDLE, top + 36.0), 32.0, ROOM, WHITE);
}

fn draw_lobby<D: Demo, T: Wire>(peer: &Peer<D, T>) {
    draw_rectangle(0.0, 0.0, VIEW.x, VIEW.y, Color::from_hex(0x241d46));
    paragraph(&D::NAME.to_uppercase(), vec2(MIDDLE, 70.0), 80.0, ROOM, WHITE);
    let mut y = paragraph(&peer.lobby, vec2(MIDDLE, 190.0), 24.0, ROOM, DIM) + 24.0;
    let members = peer.net.peers();
    let size = (170.0 / members.len() as f32).min(30.0);
    for member in &members {
        let ping = if member.local { "you".into() } else { format!("{} ms", member.round_trip.as_millis()) };
        let (ready, color) = if member.ready { ("ready", GREEN) } else { ("not ready", WHITE) };
        y = paragraph(&format!("{} ({ping}): {ready}", name(member.seats)), vec2(MIDDLE, y), size, ROOM, color);
    }
    let advice = match members.iter().find(|member| member.local) {
        None => "waiting for the match",
        Some(me) if !me.ready => "[Enter] ready",
        Some(_) => "waiting for other players",
    };
    hint(advice, vec2(MIDDLE, 440.0), 30.0);
}
