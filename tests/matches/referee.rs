//! Matches under a referee. It is peer 0 of each table, and the player of seat `n` is peer `n + 1`.

use std::ops::Range;

use tickback::replay::{Player, Recorder, Replay};
use tickback::transport::{Conditions, Network};
use tickback::{
    Absence, Backend, Config, End, Error, Event, Frame, Game, Match, Offence, OnDesync, PeerId, Phase, Reason, Refusal,
    Rejection, Seat, Seats, Setup, Tick,
};

use crate::rig::*;

fn refereed_with<G: Game + Clone>(
    game: G,
    players: usize,
    conditions: Conditions,
    change: impl Fn(&mut Config),
) -> Table<G> {
    let mut table = Table::new(conditions);
    let settings = || {
        config(|it| {
            it.seats = players;
            change(it);
        })
    };
    table.add(game.clone(), Role::Referee, settings());
    for count in 1..=players {
        table.add(game.clone(), Role::Join(0), settings());
        // Seats go in the order of arrival.
        while table.peers[0].net.peers().len() <= count {
            table.step(FRAME, |_, _| game.neutral());
        }
    }
    table
}

fn refereed(players: usize, conditions: Conditions, change: impl Fn(&mut Config)) -> Table {
    refereed_with(MIX, players, conditions, change)
}

/// Runs until all have the result, lets the players go, and returns the one state that everyone confirmed.
#[track_caller]
fn finish(table: &mut Table, inputs: impl Fn(Seat, Frame) -> u16 + Copy) -> World {
    table.run_until(inputs, |table| table.peers[1..].iter().all(|peer| !peer.alive || peer.net.is_over()));
    table.peers[1..].iter_mut().for_each(|peer| peer.net.leave());
    table.finish(inputs)
}

fn substitutions<G: Game>(peer: &Peer<G>) -> Vec<(Seat, Range<Frame>)> {
    let of =
        |event: &_| if let Event::Substituted(seat, frames) = event { Some((*seat, frames.clone())) } else { None };
    peer.events.iter().filter_map(of).collect()
}

/// The replay of all that `play` makes the referee do.
fn recorded(table: &mut Table, play: impl FnOnce(&mut Table)) -> Replay {
    let path = std::env::temp_dir().join(format!("tickback-{}-{:?}", std::process::id(), std::thread::current().id()));
    table.peers[0].net.record(Recorder::new(std::fs::File::create(&path).unwrap()).unwrap());
    play(table);
    table.peers[0].net.stop_recording().unwrap();
    let replay = Replay::open(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    replay
}

#[test]
fn the_same_game_gives_the_offline_result_and_clients_talk_only_to_the_referee() {
    for window in [8, 0, 32] {
        let mut table = refereed(3, link(100, 0.0), |it| (it.window, it.frame_limit) = (window, Some(Frame(300))));
        table.add(MIX, Role::Watch(0), config(|_| ()));
        assert_eq!(finish(&mut table, busy), offline(3, 300, busy));
        assert!(table.peers[1..].iter().all(|peer| peer.tamper.lock().unwrap().addressed.iter().eq([&0])));
        assert!(table.peers.iter().all(|peer| peer.net.stats().substituted == 0));
        assert_eq!(table.peers[0].net.stats().rollbacks(), 0);
    }
}

#[test]
fn the_lobby_shows_the_referee_and_waits_for_loadouts_and_ready() {
    let mut table = refereed(2, link(60, 0.0), |it| it.ready = false);
    table.peers[2].net.set_loadout(0, b"red").unwrap();
    table.peers[..2].iter_mut().for_each(|peer| peer.net.set_ready(true));
    table.run(ms(1000), busy);
    let seen = |table: &Table, at: usize| -> Vec<_> {
        table.peers[at].net.peers().iter().map(|it| (it.id.0, it.seats.len(), it.local, it.ready)).collect()
    };
    assert!(table.peers.iter().all(|peer| peer.net.phase() == Phase::Lobby));
    assert_eq!(seen(&table, 1), [(0, 0, false, true), (1, 1, true, true), (2, 1, false, false)]);
    table.peers[2].net.set_ready(true);
    table.run(ms(1000), busy);
    assert_eq!(seen(&table, 0), [(0, 0, true, true), (1, 1, false, true), (2, 1, false, true)]);
    assert_eq!(seen(&table, 2), [(0, 0, false, true), (1, 1, false, true), (2, 1, true, true)]);
    for net in table.peers.iter().map(|peer| &peer.net) {
        assert_eq!((net.phase(), &net.peers()[2].loadouts[0][..]), (Phase::Playing, &b"red"[..]));
    }
    for info in [&table.peers[0].net.peers()[1], &table.peers[1].net.peers()[0]] {
        assert!((ms(60)..ms(90)).contains(&info.round_trip), "{info:?}");
    }
    assert!(table.peers[0].net.local_seats().is_empty() && table.peers[0].net.seat_token().is_none());
}

#[test]
fn poll_alone_drives_a_referee() {
    let mut table = refereed(1, link(40, 0.0), |_| ());
    table.peers[0].alive = false;
    for _ in 0..200 {
        table.step(FRAME, busy);
        table.peers[0].net.poll(table.now);
    }
    assert!(table.peers[1].net.confirmed_frame() > Frame(180));
}

#[test]
fn ggrs_has_no_referee_and_a_client_lets_no_one_in() {
    let error = Match::referee(MIX, config(|it| it.backend = Backend::Ggrs), Network::new(1).endpoint(0)).err();
    assert_eq!(error.unwrap().to_string(), "the ggrs back end does not support a referee");
    let mut table = refereed(2, link(40, 0.0), |_| ());
    table.run(ms(500), busy);
    table.add(MIX, Role::Watch(1), config(|_| ()));
    table.add(MIX, Role::Join(0), config(|_| ()));
    table.run(ms(1000), busy);
    assert_eq!(table.peers[3].net.phase(), Phase::Ended(End::Refused(Refusal::NotReferee)));
    assert_eq!(table.peers[4].net.phase(), Phase::Ended(End::Refused(Refusal::Full)));
}

#[test]
fn a_client_sees_its_own_input_and_command_before_the_referee_has_them() {
    let mut table = refereed(2, link(60, 0.0), |_| ());
    table.run(ms(2000), |_, _| 0);
    table.peers[1].net.send_command(Seat(0), b"now").unwrap();
    table.step(FRAME, |_, _| 9);
    let seen = |peer: &Peer| peer.net.state().map(|world| (world.last, world.commands));
    assert_eq!([seen(&table.peers[0]), seen(&table.peers[1])], [Some((0, 0)), Some((9, 1))]);
    assert_eq!(table.peers[1].net.stats().delay, 0);
}

#[test]
fn late_inputs_are_repeated_and_then_neutral_and_late_commands_land_once() {
    let held = |seat: Seat, _| u16::from(seat.0) + 1;
    let mut table = refereed(2, link(60, 0.0), limit(400));
    let replay = recorded(&mut table, |table| {
        table.run(ms(2000), held);
        table.network.set_cut(1, 0, true);
        for bytes in [b"one", b"two"] {
            table.peers[1].net.send_command(Seat(0), bytes).unwrap();
            table.run(ms(700), held);
        }
        table.network.set_cut(1, 0, false);
        assert_eq!(finish(table, held).commands, 2);
    });
    let runs = substitutions(&table.peers[0]);
    assert_eq!((&runs, substitutions(&table.peers[2])), (&substitutions(&table.peers[1]), Vec::new()));
    let (first, end) = (runs[0].1.start, runs[runs.len() - 1].1.end);
    assert_eq!(runs, [(Seat(0), first..first + 60), (Seat(0), first + 60..end)]);
    for at in [0, 1] {
        assert_eq!(table.peers[at].net.stats().substituted, end.since(first));
    }

    let mut player = Player::new(MIX, &replay).unwrap();
    while player.step().unwrap() {
        let (frame, world) = (player.frame() - 1, player.state());
        assert_eq!(world.last, u16::from(!(first + 9..end).contains(&frame)), "frame {frame}");
        let landed = if frame < first + 80 {
            0..=0
        } else if frame < end {
            0..=2
        } else {
            2..=2
        };
        assert!(landed.contains(&world.commands), "frame {frame}");
    }
    assert!(Player::new(MIX, &replay).unwrap().verify().unwrap() >= Frame(400));
    assert_eq!(Some(player.checksum()), table.peers[1].net.checksum());
}

#[test]
fn a_slow_link_gets_more_input_delay_and_gives_it_back() {
    let mut table = refereed(2, link(40, 0.0), |_| ());
    let mut settle = |round_trip_ms| {
        for (from, to) in [(0, 1), (1, 0)] {
            table.network.set_link(from, to, link(round_trip_ms, 0.0)).unwrap();
        }
        table.run(ms(12_000), busy);
        let (frame, substituted) = (table.peers[1].net.frame(), table.peers[1].net.stats().substituted);
        table.run(ms(2000), busy);
        let (net, other) = (&table.peers[1].net, table.peers[2].net.stats());
        assert!(net.frame().since(frame).abs_diff(120) <= 1 && net.stats().substituted == substituted);
        assert_eq!((other.delay, other.substituted), (0, 0));
        net.stats().delay
    };
    assert_eq!(settle(40), 0);
    assert!((29..=34).contains(&settle(600)));
    assert_eq!(settle(40), 0);
}

#[test]
fn a_burst_of_commands_is_spread_out_and_is_no_flood() {
    let mut table = refereed(2, link(60, 0.02), limit(500));
    table.run(ms(1000), busy);
    (0..64).for_each(|n| table.peers[1].net.send_command(Seat(0), &[n; 256]).unwrap());
    assert!(matches!(table.peers[1].net.send_command(Seat(0), b""), Err(Error::NotNow(_))));
    assert_eq!(finish(&mut table, busy).commands, 64);
    assert!(!table.peers[0].events.iter().any(|event| matches!(event, Event::Rejected(..))));
}

/// Permits no input above 99, and no command but "fine".
#[derive(Clone)]
struct Strict;

impl Game for Strict {
    type State = [u64; 2];
    type Input = u16;
    type Effect = u8;

    fn id(&self) -> &str {
        "strict"
    }

    fn start(&self, _: &Setup) -> [u64; 2] {
        [0; 2]
    }

    fn step(&self, [highest, commands]: &mut [u64; 2], tick: &mut Tick<'_, Self>) {
        *highest = tick.inputs().iter().fold(*highest, |most, &input| most.max(input.into()));
        *commands += tick.commands().count() as u64;
    }

    fn permits_input(&self, _: Seat, input: &u16) -> bool {
        *input < 100
    }

    fn permits_command(&self, _: Seat, bytes: &[u8]) -> bool {
        bytes == b"fine"
    }
}

#[test]
fn what_the_game_does_not_permit_is_reported_and_a_repeat_offender_is_removed() {
    let cheat = |frames: Range<u64>| {
        move |seat, frame: Frame| [5, 500][usize::from(seat == Seat(1) && frames.contains(&frame.0))]
    };
    let (mut table, seats) = (refereed_with(Strict, 2, link(60, 0.0), |_| ()), Seats::from(Seat(1)));
    table.run(ms(2000), cheat(30..40));
    [b"foul", b"fine"].iter().for_each(|bytes| table.peers[2].net.send_command(Seat(1), *bytes).unwrap());
    table.run(ms(1000), cheat(0..0));
    let expected = [
        Event::Started,
        Event::Rejected(seats, Rejection::Input),
        Event::Substituted(Seat(1), Frame(30)..Frame(40)),
        Event::Rejected(seats, Rejection::Command),
    ];
    assert_eq!([&table.peers[0].events[..], &table.peers[2].events], [&expected; 2]);
    assert_eq!(table.peers[1].events, [Event::Started]);
    assert!(table.peers.iter().all(|peer| peer.net.state() == Some(&[5, 1])));

    let (reason, token) = (Reason::Offence(Offence::Rejected), table.peers[2].net.seat_token());
    table.run(ms(3000), cheat(0..u64::MAX));
    assert_eq!(table.peers[2].net.phase(), Phase::Ended(End::Removed(reason)));
    for peer in &table.peers[..2] {
        assert!(peer.events.contains(&Event::Dropped(PeerId(2), seats, reason)));
        assert_eq!((peer.net.phase(), peer.net.state()), (Phase::Playing, Some(&[5, 1])));
    }
    table.add(Strict, Role::Join(0), config(|it| it.token = token));
    table.run(ms(1000), cheat(0..0));
    assert_eq!(table.peers[3].net.phase(), Phase::Ended(End::Refused(Refusal::Banned)));
}

#[test]
fn a_mesh_never_asks_what_is_permitted() {
    let mut table = Table::new(link(60, 0.0));
    table.add(Strict, Role::Host, config(limit(60)));
    table.add(Strict, Role::Join(0), config(|_| ()));
    assert_eq!(table.finish(|_, _| 500), [500, 0]);
}

#[test]
fn the_referee_stays_for_a_rematch_and_is_over_when_its_players_have_gone() {
    let win = |seat, frame| if (seat, frame) == (Seat(1), Frame(50)) { WIN } else { busy(seat, frame) };
    let mut table = refereed(2, link(100, 0.0), |_| ());
    table.run_until(win, |table| table.peers[1..].iter().all(|peer| peer.net.is_over()));
    table.run(ms(6000), win);
    assert_eq!((table.peers[0].net.phase(), table.peers[0].net.is_over()), (Phase::Finished(Seat(1).into()), false));
    table.peers[1].net.set_loadout(0, b"blue").unwrap();
    table.peers[1..].iter_mut().for_each(|peer| peer.net.rematch().unwrap());
    table.run(ms(500), win);
    assert!(table.peers.iter().all(|peer| peer.net.phase() == Phase::Playing));
    finish(&mut table, win);
    for peer in &table.peers {
        assert_eq!(peer.events.iter().filter(|it| **it == Event::Finished(Seat(1).into())).count(), 2);
        assert_eq!(peer.net.setup().unwrap().loadouts[0], b"blue");
    }
}

#[test]
fn only_the_referee_kicks() {
    let mut table = refereed(3, link(60, 0.0), limit(300));
    table.run(ms(1000), busy);
    assert!(table.peers[1].net.kick(PeerId(3)).is_err() && table.peers[0].net.kick(PeerId(0)).is_err());
    table.peers[0].net.kick(PeerId(3)).unwrap();
    table.run(ms(500), busy);
    assert_eq!(table.peers[3].net.phase(), Phase::Ended(End::Removed(Reason::Kicked)));
    table.peers[3].alive = false;
    for peer in &table.peers[..3] {
        assert!(peer.events.contains(&Event::Dropped(PeerId(3), Seat(2).into(), Reason::Kicked)));
        assert_eq!((peer.departures(), peer.net.peers().len()), (table.peers[0].departures(), 3));
    }
    assert_eq!(finish(&mut table, busy).present, Seats::first(2));
}

#[test]
fn a_killed_client_returns_by_its_token_and_a_newcomer_takes_an_open_seat() {
    for gap_ms in [100, 7000] {
        let mut table = refereed(2, link(100, 0.02), |it| {
            (it.seats, it.start_with, it.frame_limit) = (3, Some(2), Some(Frame(800)))
        });
        table.run(ms(1000), busy);
        table.peers[1].alive = false;
        table.run(ms(gap_ms), busy);
        let (token, frame) = (table.peers[1].net.seat_token(), table.peers[2].net.frame());
        table.add(MIX, Role::Join(0), config(|_| ()));
        table.add(MIX, Role::Join(0), config(|it| it.token = token));
        let took = table.run_until(busy, |table| table.peers[3..].iter().all(|it| it.net.phase() == Phase::Playing));
        assert!(took < ms(1500) && table.peers[2].net.frame().since(frame) as f64 >= took.as_secs_f64() * 60.0 - 2.0);
        assert_eq!([3, 4].map(|at| table.peers[at].net.local_seats()), [Seat(2).into(), Seat(0).into()]);
        assert_eq!(finish(&mut table, busy).present, Seats::first(3));
    }
}

#[test]
fn the_clock_waits_for_an_absent_player_if_the_game_asks() {
    for returns in [true, false] {
        let mut table = refereed(2, link(60, 0.0), |it| {
            (it.absence, it.timeout, it.frame_limit) = (Absence::Wait(ms(5000)), ms(1000), Some(Frame(400)))
        });
        table.add(MIX, Role::Watch(0), config(|_| ()));
        table.run(ms(1000), busy);
        table.peers[2].alive = false;
        table.run(ms(2000), busy);
        let frames = |table: &Table| [0, 1, 3].map(|at| table.peers[at].net.frame());
        let stopped = frames(&table);
        table.run(ms(2000), busy);
        assert_eq!(frames(&table), stopped);
        for at in [0, 1, 3] {
            assert!(
                matches!(table.peers[at].net.phase(), Phase::Waiting(seats, left) if seats == Seat(1).into() && left < ms(2500))
            );
        }
        if returns {
            let token = table.peers[2].net.seat_token();
            table.add(MIX, Role::Join(0), config(|it| it.token = token));
            assert_eq!(finish(&mut table, busy).present, Seats::first(2));
            assert_eq!(table.peers[1].net.stats().substituted, 0);
        } else {
            table.run(ms(3000), busy);
            assert!(table.peers[..2].iter().all(|peer| peer.net.phase() == Phase::Ended(End::TimedOut)));
        }
    }
}

#[test]
fn a_client_gets_back_in_after_an_outage_and_ends_if_the_referee_is_gone() {
    let mut table = refereed(2, link(60, 0.0), |it| it.timeout = ms(1000));
    table.run(ms(1000), busy);
    [1, 2].into_iter().for_each(|client| table.cut(0, client, true));
    table.run(ms(2000), busy);
    assert_eq!(table.peers[1].net.phase(), Phase::Connecting);
    assert!(matches!(table.peers[0].net.phase(), Phase::Waiting(seats, _) if seats == Seats::first(2)));
    [1, 2].into_iter().for_each(|client| table.cut(0, client, false));
    table.run(ms(1500), busy);
    assert!(table.peers.iter().all(|peer| peer.net.phase() == Phase::Playing));
    assert_eq!([1, 2].map(|at| table.peers[at].net.local_seats()), [Seat(0).into(), Seat(1).into()]);

    table.peers[0].alive = false;
    let took = table.run_until(busy, |table| table.peers[1].net.is_over());
    assert!((ms(2900)..ms(3500)).contains(&took), "{took:?}");
    assert_eq!(table.peers[1].net.phase(), Phase::Ended(End::TimedOut));
    assert!(table.peers[1].events.contains(&Event::Interrupted(PeerId(0), Seats::NONE)));
}

#[test]
fn a_goodbye_from_the_referee_or_from_its_last_player_ends_the_match() {
    for leaver in [0, 1] {
        let mut table = refereed(1, link(60, 0.0), |_| ());
        table.run(ms(1000), busy);
        table.peers[leaver].net.leave();
        table.run(ms(300), busy);
        assert_eq!(table.peers[1 - leaver].net.phase(), Phase::Ended(End::Abandoned(Reason::Goodbye)));
    }
}

#[test]
fn a_client_that_only_polls_is_dropped_at_the_stall_timeout() {
    let mut table = refereed(2, link(60, 0.0), |it| it.stall_timeout = ms(2000));
    table.run(ms(1000), busy);
    table.peers[2].alive = false;
    for _ in 0..150 {
        table.step(FRAME, busy);
        table.peers[2].net.poll(table.now);
    }
    assert_eq!(table.peers[2].net.phase(), Phase::Ended(End::Removed(Reason::Stalled)));
    assert!(table.peers[1].net.frame() > Frame(190));
}

#[test]
fn the_referees_state_is_the_truth_even_against_all_its_clients() {
    for policy in [OnDesync::Repair, OnDesync::End] {
        let mut table = Table::new(link(60, 0.0));
        table.add(
            MIX,
            Role::Referee,
            config(|it| (it.seats, it.on_desync, it.frame_limit) = (3, policy, Some(Frame(400)))),
        );
        for bug in [Some(Frame(100)), Some(Frame(100)), Some(Frame(100)).filter(|_| policy == OnDesync::Repair)] {
            table.add(Mix { bug, ..MIX }, Role::Join(0), config(|_| ()));
        }
        table.run(ms(4000), busy);
        for peer in &table.peers[..3] {
            let report =
                peer.events.iter().find_map(|it| if let Event::Desync(report) = it { Some(report) } else { None });
            assert_eq!(report.unwrap().frames, Frame(100)..=Frame(100));
        }
        if policy == OnDesync::Repair {
            assert_eq!(finish(&mut table, busy), offline(3, 400, busy));
            assert!(table.peers[1..].iter().all(|peer| peer.net.stats().repairs == 1 && peer.departures().is_empty()));
        } else {
            let phases: Vec<_> = table.peers.iter().map(|peer| peer.net.phase()).collect();
            assert_eq!(phases, [Phase::Playing, Phase::Ended(End::Desync), Phase::Ended(End::Desync), Phase::Playing]);
        }
    }
}

#[test]
fn a_client_with_a_fixed_step_keeps_time_by_the_advice() {
    let mut table = refereed(2, link(100, 0.0), |_| ());
    table.peers[2].alive = false;
    let (mut ticks, mut due) = (1, table.now);
    for _ in 0..12_000 {
        table.step(ms(2), busy);
        // Its step is half a percent slow.
        if table.now >= due {
            due += FRAME.mul_f64(1.005);
            let net = &mut table.peers[2].net;
            net.poll(table.now);
            ticks = (0..ticks).map(|_| net.tick(table.now, busy).ticks).last().unwrap_or(1);
        }
    }
    let net = &table.peers[2].net;
    assert!(net.frame() > Frame(1400) && net.stats().substituted <= 3, "{:?}", net.stats());
}

#[test]
fn a_client_on_a_60_hz_display_runs_one_frame_an_update() {
    for (round_trip_ms, loss, most) in [(20, 0.0, 2), (100, 0.0, 2), (100, 0.02, 12), (250, 0.0, 2), (600, 0.0, 2)] {
        let mut conditions = link(round_trip_ms, loss);
        conditions.jitter = ms(5);
        let mut table = refereed(1, conditions, |_| ());
        table.run(ms(10_000), busy);
        let mut uneven = 0;
        for _ in 0..3600 {
            let frame = table.peers[1].net.frame();
            table.step(FRAME, busy);
            uneven += u32::from(table.peers[1].net.frame() != frame + 1);
        }
        assert!(uneven <= most, "{uneven} uneven updates at {round_trip_ms} ms and {loss} loss");
    }
}
