//! Peers that leave, return, arrive late and watch.

use tickback::state::InvalidState;
use tickback::{Absence, End, Event, Frame, Game, PeerId, Phase, Reason, Refusal, Seat, Seats, Setup, Tick};

use crate::rig::*;

fn waiting(config: &mut tickback::Config) {
    (config.absence, config.frame_limit) = (Absence::Wait(ms(30_000)), Some(Frame(600)));
}

#[test]
fn a_player_who_drops_with_nothing_predicted_causes_no_rollback() {
    for (delay, after) in [(2, Frame(30)), (10, Frame(30))] {
        let mut table = Table::of(2, link(0, 0.0), |it| (it.delay, it.frame_limit) = (delay, Some(Frame(90))));
        while table.peers[1].net.phase() != Phase::Playing || table.peers[0].net.frame() < after {
            table.step(FRAME, |_, _| 0);
            table.peers[1].net.poll(table.now);
        }
        table.peers[1].net.leave();
        table.peers[1].net.poll(table.now);
        table.peers[1].alive = false;
        assert_eq!(table.finish(|_, _| 0).present, Seat(0).into());
        assert_eq!(table.peers[0].net.stats().rollbacks(), 0);
        let [(seats, frame)] = table.peers[0].departures()[..] else { panic!("{:?}", table.peers[0].events) };
        assert!(seats == Seat(1).into() && (after..=after + u64::from(delay) + 2).contains(&frame));
    }
}

#[test]
fn a_goodbye_is_noticed_within_a_round_trip() {
    let mut table = Table::of(3, link(100, 0.0), limit(200));
    table.run(ms(1000), busy);
    table.peers[0].net.leave();
    table.run(ms(100), busy);
    assert!(table.peers[1..].iter().all(|peer| peer.events.contains(&Event::Dropped(
        PeerId(0),
        Seat(0).into(),
        Reason::Goodbye
    ))));
    table.peers[0].alive = false;
    table.finish(busy);
}

#[test]
fn survivors_agree_when_one_got_four_more_of_the_dead_peers_frames() {
    let mut table = Table::of(3, link(40, 0.0), limit(300));
    table.run(ms(1000), busy);
    table.network.set_cut(2, 1, true);
    table.run(FRAME * 4, busy);
    table.peers[2].alive = false;
    let written = table.peers[2].net.frame();
    table.run(ms(200), busy);
    assert_eq!(table.peers[0].net.confirmed_frame().since(table.peers[1].net.confirmed_frame()), 4);
    table.finish(busy);
    assert!(table.peers[..2].iter().all(|peer| peer.departures() == [(Seat(2).into(), written)]));
}

#[test]
fn a_second_peer_dies_while_the_first_is_being_settled() {
    for wait in 0..8 {
        let mut table = Table::of(4, link(100, 0.0), limit(200));
        table.run(ms(1000), busy);
        table.network.set_cut(0, 3, true);
        table.run(FRAME * 3, busy);
        table.peers[0].net.leave();
        table.run(FRAME * 2 * wait, busy);
        (table.peers[0].alive, table.peers[1].alive) = (false, false);
        table.finish(busy);
        assert_eq!(table.peers[2].departures(), table.peers[3].departures());
    }
}

#[test]
fn a_spectator_applies_a_departure_on_the_same_frame() {
    let mut table = Table::of(3, link(80, 0.05), limit(300));
    table.run(ms(600), busy);
    table.add(MIX, Role::Watch(1), config(|_| ()));
    table.run(ms(1500), busy);
    table.peers[2].net.leave();
    table.run(ms(300), busy);
    table.peers[2].alive = false;
    table.finish(busy);
    assert_eq!((table.peers[3].departures().len(), table.peers[3].departures()), (1, table.peers[0].departures()));
}

#[test]
fn a_spectator_that_stops_acknowledging_is_dropped_and_play_goes_on() {
    let mut table = Table::of(2, link(60, 0.0), limit(900));
    table.run(ms(500), busy);
    (0..3).for_each(|_| table.add(MIX, Role::Watch(0), config(|_| ())));
    table.run(ms(1500), busy);
    table.peers[4].alive = false;
    let bytes_in = |table: &mut Table, span| {
        let before = table.peers[0].net.stats().bytes_sent;
        table.run(span, busy);
        table.peers[0].net.stats().bytes_sent - before
    };
    let (at_first, _, in_the_end) =
        (bytes_in(&mut table, ms(1000)), bytes_in(&mut table, ms(5000)), bytes_in(&mut table, ms(1000)));
    assert!(in_the_end < at_first * 9 / 10, "{at_first} and then {in_the_end} bytes a second");
    assert_eq!(table.finish(busy), offline(2, 900, busy));
    assert_eq!(table.peers[0].net.peers()[1].stalls.count, 0);
}

#[test]
fn a_spectator_may_start_long_before_the_host() {
    let mut table = Table::new(link(60, 0.0));
    table.add_at(2, MIX, Role::Watch(0), config(|_| ()));
    table.run(ms(30_000), busy);
    table.add_at(0, MIX, Role::Host, config(limit(120)));
    table.run(ms(10_000), busy);
    table.add_at(1, MIX, Role::Join(0), config(|_| ()));
    assert_eq!(table.finish(busy), offline(2, 120, busy));
}

#[test]
fn thirty_two_spectators_do_not_slow_the_players_and_play_smoothly_behind_them() {
    let play = |spectators: usize| {
        let mut table = Table::of(2, link(100, 0.0), |_| ());
        table.run(ms(700), busy);
        (0..spectators).for_each(|_| table.add(MIX, Role::Watch(0), config(|_| ())));
        table.run(ms(4000), busy);
        table
    };
    let (alone, mut crowded) = (play(0), play(33));
    for at in 0..2 {
        assert_eq!(
            (crowded.peers[at].net.frame(), crowded.peers[at].net.stats().depths),
            (alone.peers[at].net.frame(), alone.peers[at].net.stats().depths)
        );
    }
    // One peer serves 32, so the last has gone to the other.
    assert_eq!(crowded.peers.iter().map(|peer| peer.net.phase()).find(|phase| *phase != Phase::Playing), None);
    let steps = (0..240).map(|_| {
        let before = crowded.peers[2].net.frame();
        crowded.step(FRAME, busy);
        assert!(
            crowded.peers[..2].iter().all(|player| crowded.peers[2].net.frame() + 4 <= player.net.confirmed_frame())
        );
        crowded.peers[2].net.frame().since(before)
    });
    assert!(steps.filter(|&ran| ran != 1).count() <= 2);
}

#[test]
fn a_spectator_can_watch_through_another_and_outlives_its_server() {
    let mut table = Table::of(3, link(40, 0.02), limit(900));
    table.run(ms(500), busy);
    table.add(MIX, Role::Watch(2), config(|_| ()));
    table.add(MIX, Role::Watch(3), config(|_| ()));
    table.run(ms(2000), busy);
    assert!(table.peers[4].net.frame() > Frame(100));
    table.peers[2].alive = false;
    assert_eq!(table.finish(busy).present, Seats::first(2));
}

#[test]
fn the_match_goes_on_through_a_third_peer() {
    let mut table = Table::of(3, link(40, 0.0), limit(900));
    table.run(ms(1000), busy);
    table.cut(0, 2, true);
    table.run(ms(1000), busy);
    let before = table.peers[0].net.frame();
    table.run(ms(8000), busy);
    assert!(table.peers[0].net.frame().since(before) >= 478);
    assert_eq!(table.peers[0].net.peers()[2].detour, Some(PeerId(1)));
    table.cut(0, 2, false);
    table.run(ms(1000), busy);
    assert_eq!(table.peers[0].net.peers()[2].detour, None);
    assert_eq!(table.finish(busy), offline(3, 900, busy));
}

#[test]
fn the_host_can_kick_and_the_kicked_token_is_refused() {
    let mut table = Table::of(3, link(40, 0.0), limit(300));
    table.run(ms(1000), busy);
    assert!(table.peers[1].net.kick(PeerId(2)).is_err() && table.peers[0].net.kick(PeerId(0)).is_err());
    table.peers[0].net.kick(PeerId(2)).unwrap();
    table.run(ms(500), busy);
    let token = table.peers[2].net.seat_token();
    table.add(MIX, Role::Join(1), config(|it| it.token = token));
    table.run(ms(500), busy);
    assert_eq!(table.peers[2].net.phase(), Phase::Ended(End::Removed(Reason::Kicked)));
    assert_eq!(table.peers[3].net.phase(), Phase::Ended(End::Refused(Refusal::Banned)));
    (table.peers[2].alive, table.peers[3].alive) = (false, false);
    assert_eq!(table.finish(busy).present, Seats::first(2));
}

#[test]
fn either_duellist_returns_with_its_token_while_the_clock_stands_still() {
    for (lost, role) in [(1, Role::Join(0)), (0, Role::Host)] {
        let mut table = Table::of(2, link(100, 0.05), waiting);
        table.run(ms(2000), busy);
        table.peers[lost].alive = false;
        table.run(ms(6000), busy);
        let frame = table.peers[1 - lost].net.frame();
        table.add_at(9, MIX, Role::Join(1 - lost as u64), config(|_| ()));
        table.run(ms(5000), busy);
        assert_eq!(table.peers[2].net.phase(), Phase::Ended(End::Refused(Refusal::Full)), "the seat is kept");
        table.peers[2].alive = false;
        let Phase::Waiting(seats, left) = table.peers[1 - lost].net.phase() else { panic!() };
        assert!(seats == Seat(lost as u8).into() && (ms(23_000)..ms(25_000)).contains(&left));
        assert_eq!(table.peers[1 - lost].net.frame(), frame);

        let token = table.peers[lost].net.seat_token().unwrap().to_string().parse().ok();
        table.add_at(lost as u64, MIX, role, config(|it| it.token = token));
        assert_eq!(table.finish(busy).present, Seats::first(2));
        assert_eq!(table.peers[3].net.local_seats(), seats);
    }
}

#[test]
fn a_player_that_crashes_again_on_the_way_back_still_returns() {
    let mut table = Table::of(2, link(100, 0.0), waiting);
    table.run(ms(1000), busy);
    let token = table.peers[1].net.seat_token();
    for span in [250, 4000] {
        table.peers.last_mut().unwrap().alive = false;
        table.add(MIX, Role::Join(0), config(|it| it.token = token.clone()));
        table.run(ms(span), busy);
    }
    assert_eq!(table.finish(busy).present, Seats::first(2));
}

#[test]
fn a_token_in_a_new_process_drops_the_old_one_at_once() {
    let mut table = Table::of(2, link(40, 0.0), waiting);
    table.run(ms(1000), busy);
    let token = table.peers[1].net.seat_token();
    table.add(MIX, Role::Join(0), config(|it| it.token = token));
    table.run(ms(300), busy);
    assert_eq!(table.peers[1].net.phase(), Phase::Ended(End::Removed(Reason::Replaced)));
    table.peers[1].alive = false;
    assert_eq!(table.finish(busy).present, Seats::first(2));
}

#[test]
fn a_duel_whose_link_is_dead_for_longer_than_the_timeout_goes_on_when_it_returns() {
    for absence in [Absence::Wait(ms(30_000)), Absence::Continue] {
        let mut table = Table::of(2, link(100, 0.05), |it| (it.absence, it.frame_limit) = (absence, Some(Frame(900))));
        table.run(ms(2000), busy);
        table.cut(0, 1, true);
        table.run(ms(12_000), busy);
        table.cut(0, 1, false);
        assert_eq!(table.finish(busy).present, Seats::first(2));
        let replaced = |peer: &Peer| peer.events.iter().filter(|it| matches!(it, Event::StateReplaced(_))).count();
        assert_eq!((replaced(&table.peers[0]), replaced(&table.peers[1])), (0, 1));
    }
}

#[test]
fn after_a_split_the_larger_side_stands_even_without_the_host() {
    let mut table = Table::of(3, link(40, 0.0), limit(900));
    table.run(ms(1000), busy);
    for cut in [true, false] {
        [1, 2].iter().for_each(|&other| table.cut(0, other, cut));
        table.run(ms(7000), busy);
    }
    assert_eq!(table.finish(busy).present, Seats::first(3));
    let replaced = table.peers.iter().map(|peer| peer.events.iter().any(|it| matches!(it, Event::StateReplaced(_))));
    assert_eq!(replaced.collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn a_wait_that_runs_out_ends_a_duel_and_the_spectator_is_told_of_it() {
    let mut table = Table::of(2, link(40, 0.0), |it| it.absence = Absence::Wait(ms(4000)));
    table.run(ms(500), busy);
    table.add(MIX, Role::Watch(0), config(|_| ()));
    table.run(ms(500), busy);
    table.peers[1].alive = false;
    table.run(ms(7000), busy);
    assert!(matches!(table.peers[2].net.phase(), Phase::Waiting(seats, _) if seats == Seat(1).into()));
    table.run(ms(3000), busy);
    assert_eq!(table.peers[0].net.phase(), Phase::Ended(End::TimedOut));
    assert!(table.peers[2].net.is_over());
}

#[test]
fn late_players_take_the_open_seats_through_any_member() {
    let mut table = Table::new(link(60, 0.05));
    table.add(MIX, Role::Host, config(|it| (it.seats, it.start_with, it.frame_limit) = (5, Some(1), Some(Frame(600)))));
    table.add(MIX, Role::Join(0), config(|_| ()));
    table.run(ms(2000), busy);
    table.add(MIX, Role::Join(1), config(|it| it.local_seats = 2));
    table.add(MIX, Role::Join(1), config(|_| ()));
    assert_eq!(table.finish(busy).present, Seats::first(5));
    assert_eq!(table.peers[0].events.iter().filter(|it| matches!(it, Event::Joined(..))).count(), 3);
}

/// Refuses any state after frame 0.
struct Picky;

impl Game for Picky {
    type State = u32;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "picky"
    }

    fn start(&self, _: &Setup) -> u32 {
        0
    }

    fn step(&self, state: &mut u32, _: &mut Tick<'_, Self>) {
        *state += 1;
    }

    fn validate(&self, state: &u32) -> Result<(), InvalidState> {
        if *state == 0 { Ok(()) } else { Err(InvalidState::new("too late")) }
    }
}

#[test]
fn the_game_can_refuse_a_state() {
    let mut table = Table::new(link(20, 0.0));
    table.add(Picky, Role::Host, config(|it| it.seats = 1));
    table.add(Picky, Role::Watch(0), config(|_| ()));
    table.run(ms(1000), |_, _| 0);
    assert_eq!(table.peers[1].events, [Event::Ended(End::Refused(Refusal::InvalidState))]);
    assert_eq!(table.peers[0].net.phase(), Phase::Playing);
}
