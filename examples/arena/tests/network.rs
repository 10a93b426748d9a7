//! Sixteen bots play whole matches in the lab, which checks every frame of every peer.

use std::cell::RefCell;
use std::collections::BTreeMap;

use arena::{Arena, Bot, Effect, Mode, Pad, Settings, World};
use tickback::input::History;
use tickback::lab::{Outcome, Scenario};
use tickback::state::State;
use tickback::{Frame, Game, Seat, Seats, Setup, Tick};

const LINK: &str = "[link]\nrtt_ms = 100\njitter_ms = 5\nloss = 0.02";

/// What has come of all the peers' steps.
#[derive(Default)]
struct Seen {
    /// The newest state that any peer has predicted, which is what the bots look at.
    newest: Option<World>,
    /// The winners of each final state, predicted or not, by its checksum.
    results: BTreeMap<String, Seats>,
}

/// [`Arena`] in one mode, since a scenario has no settings.
struct Watched<'a>(Mode, &'a RefCell<Seen>);

impl Game for Watched<'_> {
    type State = World;
    type Input = Pad;
    type Effect = Effect;

    fn id(&self) -> &str {
        Arena.id()
    }

    fn start(&self, setup: &Setup) -> World {
        World::new(Settings { mode: self.0, ..Settings::default() }, setup.seed)
    }

    fn step(&self, world: &mut World, tick: &mut Tick<'_, Self>) {
        world.step(tick);
        let seen = &mut *self.1.borrow_mut();
        if seen.newest.as_ref().is_none_or(|newest| newest.contest.age < world.contest.age) {
            seen.newest = Some(world.clone());
        }
        seen.results.extend(world.result().map(|winners| (world.checksum().to_string(), winners)));
    }

    fn predict(&self, seat: Seat, history: &History<'_, Pad>) -> Pad {
        Arena.predict(seat, history)
    }

    fn permits_input(&self, seat: Seat, pad: &Pad) -> bool {
        Arena.permits_input(seat, pad)
    }
}

/// Plays a scenario with a bot on each of sixteen peers, and returns the winners if the game itself ended it.
fn play(mode: Mode, keys: &str) -> (Outcome, Option<Seats>) {
    let scenario: Scenario = format!("seats = {:?}\n{keys}", [1; 16]).parse().unwrap();
    let seen = RefCell::<Seen>::default();
    let mut bots: Vec<_> = Seats::first(16).iter().map(|seat| (Bot::new(scenario.seed, seat), Vec::new())).collect();
    // The lab asks about a frame many times, and must always get the same answer.
    let input = |seat: Seat, frame: Frame| {
        let (bot, pads) = &mut bots[seat.index()];
        while pads.len() as u64 <= frame.0 {
            pads.push(seen.borrow().newest.as_ref().map_or(Pad::default(), |world| bot.play(world)));
        }
        pads[frame.0 as usize]
    };
    let outcome = scenario.play_with(|| Watched(mode, &seen), input).unwrap();
    assert_eq!(outcome.violation, None);
    let first = &outcome.peers[0];
    assert_eq!((outcome.peers.len(), outcome.referee.is_some()), (16, scenario.referee));
    for report in outcome.peers.iter().chain(&outcome.referee) {
        assert_eq!((report.end, report.frames, &report.checksum), ("finished", first.frames, &first.checksum));
        assert_eq!(report.desyncs, 0);
    }
    assert!(outcome.peers.iter().all(|report| report.rollbacks > 50));
    let winners = seen.borrow().results.get(&first.checksum).copied();
    (outcome, winners)
}

fn has_a_winner(mode: Mode) {
    for referee in [false, true] {
        let (outcome, winners) = play(mode, &format!("referee = {referee}\nframes = 60000\n{LINK}"));
        let (winners, report) = (winners.expect("the game ends the match"), &outcome.peers[0]);
        assert_eq!(winners, mode.rules().side(winners.iter().next().expect("it is no draw")));
        let substituted = outcome.referee.map_or(0, |referee| referee.substituted);
        println!(
            "{mode:?}, referee {referee}: {} frames, {:.2} a second, mean depth {:.1}, {} kB/s, {substituted} substituted, \
             won by {winners:?}",
            report.frames,
            report.frames as f64 / report.play_ms * 1000.0,
            report.mean_depth,
            (report.bytes_sent as f64 / report.play_ms).round(),
        );
    }
}

#[test]
#[ignore = "slow"]
fn deathmatch_has_a_winner() {
    has_a_winner(Mode::Deathmatch);
}

#[test]
#[ignore = "slow"]
fn teams_has_a_winner() {
    has_a_winner(Mode::Teams);
}

#[test]
#[ignore = "slow"]
fn flag_has_a_winner() {
    has_a_winner(Mode::Flag);
}

#[test]
#[ignore = "slow"]
fn royale_has_a_winner() {
    has_a_winner(Mode::Royale);
}

#[test]
fn one_who_is_killed_comes_back_to_the_fight() {
    let faults = "fault = [{ kind = 'kill', peer = 5, at_ms = 4500 }, { kind = 'restart', peer = 5, at_ms = 5000 }]";
    for referee in [false, true] {
        let (outcome, _) = play(Mode::Flag, &format!("referee = {referee}\nframes = 660\n{faults}\n{LINK}"));
        assert_eq!(outcome.peers[0].departures.iter().map(|it| it.seat).collect::<Vec<_>>(), [Seat(5)]);
    }
}
