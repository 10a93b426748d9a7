//! Prediction, correction, input delay, effects and commands.

use std::sync::atomic::{AtomicU32, Ordering};

use tickback::input::{Bounded, History};
use tickback::{EffectStatus, Event, Frame, Game, Match, Seat, Setup, Snapshots, Tick, Time};

use crate::rig::*;

#[test]
fn every_window_scheme_and_tick_rate_agrees_with_offline_play() {
    let expected = offline(2, 240, busy);
    for (window, tick_rate) in [(0, 60), (1, 30), (8, 60), (8, 120), (16, 60), (32, 120)] {
        for snapshots in [Snapshots::Ring, Snapshots::Trailing] {
            let mut table = Table::of(2, link(600, 0.05), |it| {
                (it.window, it.tick_rate, it.snapshots, it.frame_limit) =
                    (window, tick_rate, snapshots, Some(Frame(240)));
            });
            assert_eq!(table.finish(busy), expected);
            assert_eq!(table.peers.iter().map(|peer| peer.net.stats().max_depth()).max(), Some(window));
        }
    }
}

#[test]
fn a_contradicting_input_is_corrected_while_the_window_is_full() {
    let mut table = Table::of(3, link(20, 0.0), |_| ());
    table.run(ms(1000), |_, _| 0);
    // Peer 2 falls silent, so the others stall. Peer 1's frames reach peer 0 only then.
    table.peers[2].alive = false;
    table.run(FRAME * 3, |_, _| 0);
    table.network.set_cut(1, 0, true);
    let input = |seat: Seat, _| u16::from(seat.0);
    table.run(ms(200), input);
    let (frame, before) = (table.peers[0].net.frame(), *table.peers[0].net.state().unwrap());
    assert_eq!((frame.since(table.peers[0].net.confirmed_frame()), table.peers[0].net.stats().rollbacks()), (8, 0));
    table.network.set_cut(1, 0, false);
    table.run(ms(100), input);
    let net = &table.peers[0].net;
    assert_eq!((net.frame(), net.stats().rollbacks()), (frame, 1));
    assert_ne!(net.state(), Some(&before));
    assert_eq!(net.state(), table.peers[1].net.state());
}

#[test]
fn the_oldest_predicted_frame_is_wrong_and_then_the_peer_drops() {
    for window in [0, 1, 8] {
        let mut table = Table::of(2, link(0, 0.0), |it| (it.window, it.frame_limit) = (window, Some(Frame(200))));
        table.run(ms(500), |_, _| 0);
        table.network.set_cut(1, 0, true);
        let input = |seat: Seat, _| u16::from(seat.0);
        table.run(ms(300), input);
        table.network.set_cut(1, 0, false);
        table.run(FRAME * 2, input);
        table.peers[1].alive = false;
        table.finish(input);
        assert_eq!(table.peers[0].net.stats().max_depth(), window);
        assert_eq!(table.peers[0].departures().len(), 1);
    }
}

#[test]
fn lockstep_runs_at_full_speed_when_the_delay_covers_one_way() {
    let mut table = Table::of(2, link(100, 0.0), |it| (it.window, it.delay) = (0, 4));
    table.run(ms(1000), busy);
    let (start, stalls) = (table.peers[0].net.frame(), table.peers[0].net.peers()[1].stalls.count);
    table.run(ms(10_000), busy);
    let net = &table.peers[0].net;
    assert_eq!((net.frame().since(start), net.stats().rollbacks(), net.peers()[1].stalls.count), (600, 0, stalls));
}

#[test]
fn changes_of_delay_give_each_seat_one_input_a_frame() {
    let mut table = Table::new(link(80, 0.15));
    table.add(
        MIX,
        Role::Host,
        config(|it| (it.seats, it.local_seats, it.delay, it.frame_limit) = (3, 2, 2, Some(Frame(300)))),
    );
    table.add(MIX, Role::Join(0), config(|it| it.delay = 2));
    for (after, delay) in [(ms(1500), 6), (ms(1000), 0), (FRAME, 2)] {
        table.run(after, busy);
        table.peers[0].net.set_delay(delay).unwrap();
    }
    table.run(ms(3200), busy);
    assert_eq!(table.peers[1].net.confirmed_frame(), Frame(300));
    assert_eq!(table.finish(busy), offline(3, 300, |seat, frame| if frame.0 < 2 { 0 } else { busy(seat, frame) }));
}

#[test]
fn one_rollback_keeps_an_effect_cancels_another_and_adds_a_third() {
    let mut table = Table::of(2, link(20, 0.0), limit(80));
    // Seat 1 emits 1 on frames 39 and 40 and then 3, where the guess is that it goes on emitting 1.
    let input = |seat: Seat, frame: Frame| match (seat.0, frame.0) {
        (1, 39 | 40) => 0x100,
        (1, 41) => 0x300,
        _ => 0,
    };
    table.run_until(input, |table| table.peers[0].net.confirmed_frame() == Frame(40));
    table.network.set_cut(1, 0, true);
    table.run(FRAME * 5, input);
    table.network.set_cut(1, 0, false);
    table.finish(input);
    let news = |frame, value| {
        let effects = table.peers[0]
            .events
            .iter()
            .filter_map(|it| if let Event::Effect(effect) = it { Some(effect) } else { None });
        effects.filter(|it| (it.frame, it.value) == (Frame(frame), value)).map(|it| it.status).collect::<Vec<_>>()
    };
    assert_eq!(news(40, 1), [EffectStatus::Predicted, EffectStatus::Confirmed]);
    assert_eq!(news(41, 1), [EffectStatus::Predicted, EffectStatus::Cancelled]);
    assert_eq!(news(41, 3), [EffectStatus::Predicted, EffectStatus::Confirmed]);
}

#[test]
fn a_burst_of_commands_arrives_whole_and_the_limits_are_named() {
    let mut table = Table::of(2, link(100, 0.2), limit(200));
    table.run(ms(1000), busy);
    let net = &mut table.peers[1].net;
    (0..64).for_each(|n| net.send_command(Seat(1), &[n; 256]).unwrap());
    assert!(net.send_command(Seat(1), &[0]).unwrap_err().to_string().contains("too many"));
    assert!(net.send_command(Seat(1), &[0; 257]).unwrap_err().to_string().contains("257"));
    assert!(net.send_command(Seat(0), &[0]).unwrap_err().to_string().contains("not playing that seat"));
    assert_eq!(table.finish(busy).commands, 64);
}

#[test]
fn a_tap_between_two_frames_is_not_lost() {
    let mut net = Match::offline(MIX, config(|it| it.seats = 1)).unwrap();
    let mut seen = Vec::new();
    for update in 0..144 {
        net.update(Time::ZERO + ms(1000) * update / 144, u16::from(update % 12 == 1));
        seen.push((net.frame(), net.state().unwrap().last));
    }
    seen.dedup();
    assert_eq!((seen.len(), seen.iter().filter(|it| it.1 == 1).count()), (60, 12));
}

/// Its players count the frames, which only a predictor that sees the history can follow.
struct Counting(&'static AtomicU32);

impl Game for Counting {
    type State = u32;
    type Input = Bounded<Vec<u32>, 12>;
    type Effect = ();

    fn id(&self) -> &str {
        "counting"
    }

    fn start(&self, _: &Setup) -> u32 {
        0
    }

    fn step(&self, sum: &mut u32, tick: &mut Tick<'_, Self>) {
        *sum += tick.with_scratch(|all: &mut Vec<u32>, tick| {
            all.clear();
            all.extend(tick.inputs().iter().flat_map(|input| input.iter()));
            all.iter().sum::<u32>()
        });
    }

    fn predict(&self, _: Seat, history: &History<'_, Self::Input>) -> Self::Input {
        let recent: Vec<u32> = history.iter().flat_map(|input| input.first().copied()).collect();
        self.0.fetch_max(recent.len() as u32, Ordering::Relaxed);
        let [last, before, ..] = recent[..] else { return history.last() };
        Bounded::new(vec![last + (last - before) * history.ahead()]).unwrap()
    }
}

#[test]
fn a_predictor_with_the_history_in_hand_spares_rollbacks_on_serde_inputs() {
    static LONGEST: AtomicU32 = AtomicU32::new(0);
    let mut table = Table::new(link(100, 0.0));
    table.add(Counting(&LONGEST), Role::Host, config(limit(300)));
    table.add(Counting(&LONGEST), Role::Join(0), config(|_| ()));
    let sum = table.finish(|seat, frame| Bounded::new(vec![frame.0 as u32 * (1 + u32::from(seat.0))]).unwrap());
    assert_eq!((sum, LONGEST.load(Ordering::Relaxed)), (3 * 299 * 300 / 2, 16));
    assert!(table.peers[0].net.stats().rollbacks() <= 2);
}
