//! How a game drives its match: hints, run-ahead, exact rates, loans, and frames that it runs itself.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tickback::replay::Player;
use tickback::state::{Checksum, State};
use tickback::{EffectStatus, Event, Frame, Match, Seat, Snapshots, Time};

use crate::console::{LARGE, Notes, Ram, calm, console, finish, offline, run, table};
use crate::games::Disk;
use crate::rig::{FRAME, MIX, Role, Table, WIN, busy, config, limit, link, ms};

#[test]
fn each_frame_has_one_first_run_and_only_the_last_step_of_an_update_is_shown() {
    let mut table = table(2, 150, |_, config| {
        limit(400)(config);
        console(LARGE)
    });
    let (mut first_runs, mut hidden) = (Vec::new(), 0);
    while table.peers[0].net.frame().0 < 400 {
        table.step(FRAME * if first_runs.len() % 7 == 0 { 2 } else { 1 }, busy);
        let steps = std::mem::take(&mut table.peers[0].net.game().notes().steps);
        if let Some((last, earlier)) = steps.split_last() {
            assert!(
                last.2 && last.0 + 1 == table.peers[0].net.frame().0 && earlier.iter().all(|it| !it.2),
                "{steps:?}"
            );
            hidden += earlier.len();
        }
        first_runs.extend(steps.iter().filter(|it| it.1).map(|it| it.0));
    }
    assert!(first_runs.into_iter().eq(0..400) && hidden > 400);
}

#[test]
fn run_ahead_shows_a_later_frame_and_confirms_the_same_ones() {
    let mut net = Match::offline(console(100), config(|it| it.run_ahead = 2)).unwrap();
    for frames in 1..=200 {
        net.tick(Time::ZERO, calm);
        assert_eq!((net.frame().0, net.confirmed_frame().0), (frames + 2, frames));
        let held = |seat, frame: Frame| calm(seat, frame.min(Frame(frames - 1)));
        assert_eq!(Checksum::of(&net.state().unwrap().bytes), offline(100, 2, frames + 2, held));
    }
    assert_eq!(net.checksum(), Some(offline(100, 2, 200, calm)));
    net.set_run_ahead(0).unwrap();
    let frames = [(); 3].map(|()| (net.tick(Time::ZERO, calm).advanced, net.frame().0));
    assert_eq!(frames, [(false, 202), (false, 202), (true, 203)]);
    assert_eq!(net.set_run_ahead(9).unwrap_err().to_string(), "bad `run_ahead`: it is 9, and must be from 0 to 8");
}

#[test]
fn players_run_ahead_as_each_likes_in_a_mesh_and_under_a_referee() {
    for (first, snapshots) in
        [(Role::Host, Snapshots::Auto), (Role::Host, Snapshots::Ring), (Role::Referee, Snapshots::Auto)]
    {
        let mut table = Table::new(link(120, 0.02));
        let roles = [first, Role::Join(0)].into_iter().chain(matches!(first, Role::Referee).then_some(Role::Join(0)));
        for (role, ahead) in roles.chain([Role::Watch(0)]).zip([8, 3, 8, 8]) {
            let config =
                config(|it| (it.run_ahead, it.snapshots, it.frame_limit) = (ahead, snapshots, Some(Frame(400))));
            table.add(console(LARGE), role, config);
        }
        table.run(ms(3000), calm);
        let [guest, spectator] = [1, table.peers.len() - 1].map(|at| &table.peers[at].net);
        assert!(guest.frame().since(guest.confirmed_frame()) > 4 && spectator.frame() == spectator.confirmed_frame());
        let checksum = finish(&mut table, calm);
        assert!(matches!(first, Role::Referee) || checksum == offline(LARGE, 2, 400, calm));
        let count = |status| {
            table.peers[1].events.iter().filter(|it| matches!(it, Event::Effect(it) if it.status == status)).count()
        };
        assert_eq!(count(EffectStatus::Predicted), count(EffectStatus::Confirmed) + count(EffectStatus::Cancelled));
    }
}

#[test]
fn an_hour_at_an_exact_rate_has_the_frames_that_it_should() {
    for (rate, frames) in [(60.0988, 216_355), (59.7275, 215_019)] {
        // On a 60 Hz display, on which a frame is now and then doubled or left out.
        let mut table = Table::of(2, link(80, 0.0), |it| it.exact_tick_rate = Some(rate));
        let mut alone = Match::offline(MIX, config(|it| it.exact_tick_rate = Some(rate))).unwrap();
        let disk = Disk::new();
        table.peers[1].net.record(disk.recorder());
        table.run(ms(5000), |_, _| 0);
        table.peers[1].net.stop_recording().unwrap();
        assert_eq!((disk.replay().exact_tick_rate(), disk.replay().header().setup.tick_rate), (rate, 60));

        let (from, start) = (table.peers[1].net.frame(), table.now);
        alone.update(start, 0);
        for tick in 1..=216_000u64 {
            let now = start + Duration::from_nanos(tick * 1_000_000_000 / 60);
            table.step(now.since(table.now), |_, _| 0);
            table.peers.iter().for_each(|peer| peer.tamper.lock().unwrap().sent.clear());
            alone.update(now, 0);
        }
        let played = [alone.frame().0 - 1, table.peers[1].net.frame().since(from)];
        assert!(played.iter().all(|it| it.abs_diff(frames) <= 1), "{rate}: {played:?}");
    }
    for rate in [f64::NAN, 0.9, 240.1] {
        let error = Match::offline(MIX, config(|it| it.exact_tick_rate = Some(rate))).unwrap_err();
        assert!(error.to_string().starts_with("bad `exact_tick_rate`"));
    }
}

#[test]
fn a_lent_world_plays_rematches_and_comes_late_and_stays_the_games_own() {
    let inputs = |seat, frame: Frame| if frame.0 == 200 { WIN } else { busy(seat, frame) };
    let lent = || config(|it| (it.lend, it.seats, it.start_with) = (true, 3, Some(2)));
    let mut table = table(2, 100, |_, config| {
        *config = lent();
        console(LARGE)
    });
    let (mut worlds, disk) = ([1, 2, 3].map(|volume| Ram { volume, ..Ram::default() }), Disk::new());
    let mut play = |table: &mut Table<_>, ticks| {
        for _ in 0..ticks {
            table.pass(FRAME);
            for (peer, world) in table.peers.iter_mut().zip(&mut worlds) {
                peer.net.lend(world, |net| net.update_with(table.now, inputs));
            }
        }
    };
    play(&mut table, 100);
    table.peers[0].net.record(disk.recorder());
    table.add(console(LARGE), Role::Join(0), lent());
    play(&mut table, 200);
    table.peers.iter_mut().for_each(|peer| peer.net.rematch().unwrap());
    play(&mut table, 300);
    table.peers[0].net.lend(&mut worlds[0], Match::stop_recording).unwrap();
    let mut replay = Player::new(console(LARGE), &disk.replay()).unwrap();
    assert!(replay.verify().unwrap() > Frame(400) && replay.match_frame() == Frame(201));
    for ((peer, world), volume) in table.peers.iter_mut().zip(&mut worlds).zip(1..) {
        assert!(peer.net.state().is_none() && peer.net.checksum().is_none() && peer.net.game().notes().starts == 0);
        assert_eq!((world.checksum(), world.volume), (replay.checksum(), volume));
        assert_eq!(peer.net.lend(world, |net| net.checksum()), Some(world.checksum()));
    }
}

#[test]
fn a_lent_world_comes_back_after_a_panic_and_an_update_without_it_says_so() {
    let (mut net, mut world) = (Match::offline(console(100), config(|it| it.lend = true)).unwrap(), Ram::default());
    net.lend(&mut world, |net| net.tick(Time::ZERO, busy));
    assert!(catch_unwind(AssertUnwindSafe(|| net.lend(&mut world, |_| panic!("in the game")))).is_err());
    assert_eq!(world.bytes.len(), 100);
    let panic = catch_unwind(AssertUnwindSafe(|| net.poll(Time::ZERO))).unwrap_err();
    assert_eq!(panic.downcast_ref::<String>().unwrap(), "a match with `Config::lend` runs only within `lend`");
}

#[test]
fn the_caller_runs_each_new_frame_and_the_game_only_those_that_are_run_again() {
    for ahead in [0, 2] {
        let mut table = table(2, 150, |_, config| {
            config.run_ahead = ahead;
            console(LARGE)
        });
        let (mut own, mut first_runs) = (Vec::new(), 0);
        while !table.peers.iter().all(|peer| peer.net.is_over()) {
            table.pass(FRAME);
            let inputs = |seat, frame: Frame| if frame.0 == 300 { WIN } else { busy(seat, frame) };
            table.peers[1].net.update_with(table.now, inputs);
            let net = &mut table.peers[0].net;
            let advice = net.begin_frame(table.now, inputs);
            if let Some((ram, mut tick)) = net.open_frame() {
                assert!(advice.advanced && tick.is_first_run() && tick.is_shown());
                run(&mut ram.bytes, tick.frame(), tick.inputs());
                if tick.inputs()[0] == WIN {
                    tick.finish(Seat(0));
                }
                own.push(tick.frame().0);
                assert_eq!(net.checksum(), None);
            }
            net.end_frame();
            first_runs += std::mem::take(&mut *net.game().notes()).steps.iter().filter(|it| it.1).count();
        }
        assert!(
            own.iter().copied().eq(u64::from(ahead)..own.len() as u64 + u64::from(ahead))
                && first_runs == ahead as usize
        );
        assert_eq!(
            finish(&mut table, busy),
            offline(LARGE, 2, 301, |seat, frame| if frame.0 == 300 { WIN } else { busy(seat, frame) })
        );
    }
}

#[test]
fn an_update_while_a_frame_is_open_says_so() {
    let mut net = Match::offline(console(100), config(|_| {})).unwrap();
    net.begin_frame(Time::ZERO, busy);
    let panic = catch_unwind(AssertUnwindSafe(|| net.poll(Time::ZERO))).unwrap_err();
    assert_eq!(panic.downcast_ref::<&str>(), Some(&"call `end_frame` before the next update"));
}

#[test]
fn a_replay_steps_back_for_little_more_than_it_steps_forward() {
    let (disk, mut net) = (Disk::new(), Match::offline(console(1000), config(limit(1500))).unwrap());
    net.record(disk.recorder());
    let mut checksums = Vec::new();
    for _ in 0..1500 {
        checksums.push(net.checksum().unwrap());
        net.tick(Time::ZERO, busy);
    }
    net.stop_recording().unwrap();
    let mut player = Player::new(console(1000), &disk.replay()).unwrap();
    player.seek(Frame(1499)).unwrap();
    for frame in (0..1499).rev() {
        *player.game().notes() = Notes::default();
        player.seek(Frame(frame)).unwrap();
        assert_eq!(player.checksum(), checksums[frame as usize]);
        let steps = player.game().notes().steps.clone();
        let shown = Vec::from_iter(steps.iter().filter(|it| it.2).map(|it| it.0 + 1));
        assert!(steps.len() <= 16 && steps.iter().all(|it| !it.1), "{frame}: {}", steps.len());
        assert!(shown == [frame] || frame % 600 == 0, "{frame}: {shown:?}");
    }
}
