//! What a player feels: taps, presses, even motion, and sounds that play once.

use tickback::math::Rng;
use tickback::{EffectStatus, Event, Frame, Game, Match, Seat, Setup, Tick, Time};

use crate::rig::*;

/// Counts the frames on which each of seat 0's two lowest bits is set. Bit 1 is a "just pressed" bit.
#[derive(Clone, Copy)]
struct Pad;

impl Game for Pad {
    type State = [u32; 2];
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "pad"
    }

    fn start(&self, _: &Setup) -> [u32; 2] {
        [0; 2]
    }

    fn step(&self, counts: &mut [u32; 2], tick: &mut Tick<'_, Self>) {
        (0..2).for_each(|bit| counts[bit] += u32::from(tick.inputs()[0] >> bit & 1));
    }

    fn merge(&self, earlier: u16, later: u16) -> u16 {
        earlier | later
    }

    fn repeat(&self, input: u16) -> u16 {
        input & 1
    }
}

fn pair<G: Game + Copy>(game: G, role: Role, round_trip_ms: u64) -> Table<G> {
    let mut table = Table::new(link(round_trip_ms, 0.0));
    table.add(game, role, config(|_| ()));
    for _ in usize::from(matches!(role, Role::Host))..2 {
        table.add(game, Role::Join(0), config(|_| ()));
        table.run(ms(500), |_, _| game.neutral());
    }
    table.run(ms(2000), |_, _| game.neutral());
    table
}

#[test]
fn a_tap_near_the_end_of_a_stall_is_played_however_long_the_stall_was() {
    let played = |stall: u32, tap_from_end: u32| {
        let mut table = pair(Pad, Role::Host, 0);
        table.peers[1].alive = false;
        table.run_until(|_, _| 0, |table| table.peers[0].net.peers()[1].stalls.count > 0);
        for left in (0..stall).rev() {
            table.step(FRAME, |_, _| (tap_from_end..tap_from_end + 3).contains(&left).into());
        }
        table.peers[1].alive = true;
        table.run(ms(500), |_, _| 0);
        table.peers[1].net.state().unwrap()[0]
    };
    assert_eq!(Vec::from_iter((6..40).map(|stall| played(stall, 1))), [1; 34]);
    assert_eq!(played(90, 40), 0, "a tap long before play resumes is stale");
}

#[test]
fn a_press_is_played_once_on_a_display_that_is_slower_than_the_game() {
    for role in [Role::Host, Role::Referee] {
        let (mut table, first) = (pair(Pad, role, 60), usize::from(matches!(role, Role::Referee)));
        table.peers[first].alive = false;
        for update in 0..400u32 {
            (0..2).for_each(|_| table.step(FRAME, |_, _| 0));
            let pressed = (200..300).contains(&update) && update % 10 == 0;
            table.peers[first].net.update(table.now, if pressed { 0b11 } else { 0 });
        }
        let [held, presses] = *table.peers[first + 1].net.confirmed_state().unwrap();
        assert!(presses == 10 && held >= 19, "{presses} presses, held for {held} frames");
    }
}

#[test]
fn blended_motion_is_even_at_any_display_rate() {
    for hz in [30.0, 50.0, 59.0, 59.94, 60.0, 60.05, 61.0, 75.0, 90.0, 100.0, 119.88, 120.0, 144.0, 240.0] {
        let mut net = Match::offline(MIX, config(|_| ())).unwrap();
        let drawn = (0..(hz * 60.0) as u32).map(|update| {
            net.update(Time::ZERO + ms(1000).mul_f64(f64::from(update) / hz), 0);
            net.frame().0 as f64 + f64::from(net.blend())
        });
        for (update, pair) in Vec::from_iter(drawn).windows(2).enumerate().skip(30) {
            let share = (pair[1] - pair[0]) * hz / 60.0;
            assert!((0.97..1.03).contains(&share), "{hz} Hz moved {share} of its due on update {update}");
        }
    }
}

/// A shot lands after a flight that the target's input shortens or lengthens, so a wrong guess moves the hit.
#[derive(Clone, Copy)]
struct Shots;

impl Game for Shots {
    /// The shot's number, and how far it has come.
    type State = [u32; 2];
    type Input = u16;
    type Effect = Frame;

    fn id(&self) -> &str {
        "shots"
    }

    fn start(&self, _: &Setup) -> [u32; 2] {
        [0; 2]
    }

    fn step(&self, [shot, flown]: &mut [u32; 2], tick: &mut Tick<'_, Self>) {
        *flown += 2 + u32::from(tick.inputs()[1] % 2);
        if *flown >= 50 {
            tick.emit_keyed((*shot).into(), tick.frame());
            (*shot, *flown) = (*shot + 1, 0);
        }
    }
}

#[test]
fn a_hit_that_a_rollback_moves_sounds_once() {
    for role in [Role::Host, Role::Referee] {
        let mut table = pair(Shots, role, 160);
        table.run(ms(40_000), |Seat(seat), frame| Rng::new(frame.0 / 5 + u64::from(seat)).below(2) as u16);
        let peer = &table.peers[usize::from(matches!(role, Role::Referee))];
        let news = |status| {
            let effects = peer.events.iter().filter_map(|it| if let Event::Effect(it) = it { Some(it) } else { None });
            Vec::from_iter(effects.filter(|it| it.status == status).map(|it| (it.key.unwrap(), it.value)))
        };
        let (played, confirmed) = (news(EffectStatus::Predicted), news(EffectStatus::Confirmed));
        for heard in [&played, &confirmed] {
            assert!(heard.len() > 100 && heard.iter().map(|it| it.0).eq(0..heard.len() as u64), "{heard:?}");
        }
        assert!(played.iter().zip(&confirmed).filter(|(first, last)| first != last).count() > 10, "few hits moved");
        assert_eq!(news(EffectStatus::Cancelled), []);
    }
}
