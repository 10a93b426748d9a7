//! All that is shown of one peer's match.

use std::time::Duration;

use macroquad::prelude::*;
use tickback::{EffectStatus, Match, Phase, Time};

use super::canvas::focus;
use super::graphs::{self, Graphs};
use super::status::Status;
use super::{Scene, User, VIEW, View};
use crate::bench::{Bench, News, NewsOf};
use crate::{Demo, Wire};

#[derive(Default)]
pub(super) struct Column<V> {
    pub view: V,
    graphs: Graphs,
    pub status: Status,
}

impl<V> Column<V> {
    pub fn send_command<D: Demo, T: Wire>(
        &mut self,
        net: &mut Match<D::Game, T>,
        playing: bool,
        pointer: Vec2,
        now: Time,
    ) where
        V: View<D::Game>,
    {
        let seat = net.local_seats().iter().next().filter(|_| net.phase() == Phase::Playing);
        if let Some(command) = net.state().and_then(|state| self.view.command(state, &User { seat, playing, pointer }))
            && let Some(seat) = seat
            && let Err(error) = net.send_command(seat, &command)
        {
            self.status.notify(error.to_string(), now);
        }
        if let Some(saved) = net.state().and_then(|state| self.view.state_to_load(state))
            && let Err(error) = net.load_state(&saved)
        {
            self.status.notify(error.to_string(), now);
        }
    }

    pub fn take<D: Demo, T: Wire>(&mut self, net: &Match<D::Game, T>, news: Vec<NewsOf<D>>, now: Time)
    where
        V: View<D::Game>,
    {
        for item in news {
            match (item, net.state()) {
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

    /// Draws with its `left` edge there on the `page`, and leaves the view in focus.
    pub fn draw<D: Demo, T: Wire>(
        &mut self,
        net: &Match<D::Game, T>,
        bench: &Bench<D>,
        (page, left): (Vec2, f32),
        (now, elapsed): (Time, Duration),
    ) where
        V: View<D::Game>,
    {
        focus(page, Rect::new(left, VIEW.y, VIEW.x, graphs::HEIGHT));
        self.graphs.sample(net, now);
        self.graphs.draw(net, &bench.title);
        focus(page, Rect::new(left, 0.0, VIEW.x, VIEW.y));
        if let Some(state) = net.state() {
            let blend = net.blend();
            self.view.draw(&Scene { state, frame: net.frame(), blend, elapsed, local_seats: net.local_seats() });
        }
        self.status.draw(net, bench, &V::LAYOUT, now);
    }
}
