//! The scoreboard, which is also the result screen.

use std::cmp::Reverse;

use arena::{Contest, Life, Phase};
use launcher::window::{Align, DIM, KEY, VIEW, text};
use macroquad::prelude::*;
use tickback::Seat;

use super::style::{INK, TEAMS, clock, color_of, fill, name, title};

const LEFT: f32 = 190.0;
const WIDTH: f32 = VIEW.x - 2.0 * LEFT;
const ROW: f32 = 19.0;
/// The room for the headings.
const HEAD: f32 = 100.0;

pub fn draw(contest: &Contest, own: Option<Seat>) {
    let (rules, ended) = (contest.rules(), contest.phase.state() == Phase::End);
    let mut seats: Vec<_> = contest.present.iter().collect();
    seats.sort_by_key(|&seat| {
        let (player, team) = (contest.player(seat), rules.teams.then_some(seat.index() % 2));
        let side = (contest.winners.contains(seat), player.life.state() != Life::Out, contest.score(seat), team);
        (Reverse((side, player.captures, player.kills)), player.deaths)
    });
    let height = HEAD + ROW * seats.len() as f32 + 8.0;
    let top = (VIEW.y - 56.0 - height) / 2.0;
    fill(Rect::new(0.0, 0.0, VIEW.x, VIEW.y), INK.with_alpha(0.5));
    fill(Rect::new(LEFT, top, WIDTH, height), INK.with_alpha(0.94));

    let (headline, color) = match contest.winners.iter().next() {
        _ if !ended => ("SCORES".into(), WHITE),
        None => ("A DRAW".into(), WHITE),
        Some(_) if own.is_some_and(|own| contest.winners.contains(own)) => ("YOU WIN".into(), KEY),
        Some(seat) if rules.teams => {
            (format!("{} WINS", TEAMS[seat.index() % 2].0.to_uppercase()), color_of(contest, seat))
        }
        Some(seat) => (format!("{} WINS", name(seat)), color_of(contest, seat)),
    };
    let mut summary = format!("{}  {}", title(contest.mode.get()), clock(contest.elapsed));
    if rules.teams {
        TEAMS.iter().zip(contest.scores).for_each(|((team, _), score)| summary += &format!("  {team} {score}"));
    }
    text(&headline, vec2(VIEW.x / 2.0, top + 42.0), 48.0, Align::Center, color);
    text(&summary, vec2(VIEW.x / 2.0, top + 66.0), 20.0, Align::Center, DIM);

    let columns = if rules.flag_return.is_some() { 0 } else { 1 }..3;
    let row = |y: f32, who: &str, cells: [String; 3], color: Color| {
        text(who, vec2(LEFT + 20.0, y), 20.0, Align::Left, color);
        for column in columns.clone() {
            text(&cells[column], vec2(LEFT + WIDTH - 180.0 + 80.0 * column as f32, y), 20.0, Align::Right, color);
        }
    };
    row(top + HEAD - 8.0, "player", ["captures", "kills", "deaths"].map(String::from), DIM);
    for (seat, nth) in seats.into_iter().zip(0u8..) {
        let (player, y) = (contest.player(seat), top + HEAD + ROW * f32::from(nth));
        let mut who = name(seat);
        if own == Some(seat) {
            fill(Rect::new(LEFT + 10.0, y, WIDTH - 20.0, ROW), WHITE.with_alpha(0.14));
            who += " (you)";
        }
        if player.life.state() == Life::Out {
            who += " out";
        }
        row(
            y + 14.0,
            &who,
            [player.captures, player.kills, player.deaths].map(|it| it.to_string()),
            color_of(contest, seat),
        );
    }
}
