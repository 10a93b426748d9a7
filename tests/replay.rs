//! Recording, reading, playing and training.

mod games;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::mpsc;

use games::{Disk, Kind, Plain, Table, config, mixer, pad, run_to};
use tickback::math::Rng;
use tickback::replay::{self, Error, Player, Recorder, Replay};
use tickback::state::{Boxed, Checksum};
use tickback::{Event, Frame, Game, Match, OnDesync, Seat, Seats, Setup, Tick, Time, Training};

const FIXTURE: &[u8] = include_bytes!("fixtures/format-1.replay");

for_each_kind!(
    every_frame_plays_back_and_can_be_sought,
    a_rejoin_is_in_everyones_replay,
    a_repair_puts_a_keyframe_in_the_replay,
    undo_redo_and_slots_return_to_the_same_states,
    taking_over_goes_on_from_a_replay,
);

/// An offline match with two commands, and its checksum at every frame.
fn recorded<S: Kind>(frames: u64) -> (Replay, Vec<Checksum>) {
    let (disk, mut net) = (Disk::new(), Match::offline(mixer::<S>(), config(|_| {})).unwrap());
    net.record(disk.recorder());
    let mut sums = Vec::new();
    for frame in 0..=frames {
        run_to(&mut net, frame);
        sums.extend(net.checksum());
        if frame == 70 {
            net.send_command(Seat(1), b"second").unwrap();
            net.send_command(Seat(0), b"first").unwrap();
        }
    }
    drop(net);
    (disk.replay(), sums)
}

fn player<S: Kind>(replay: &Replay) -> Player<games::Mixer<S>> {
    Player::new(mixer(), replay).unwrap()
}

fn scratch_file(name: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}.replay", std::process::id()));
    assert!(!path.exists());
    path
}

fn every_frame_plays_back_and_can_be_sought<S: Kind>() {
    let (replay, sums) = recorded::<S>(1333);
    assert_eq!((replay.start(), replay.end(), replay.is_cut_short()), (Frame(0), Frame(1333), false));
    let (mut player, mut effects) = (player::<S>(&replay), Vec::new());
    for sum in &sums[1..] {
        assert!(player.step().unwrap());
        assert_eq!(player.checksum(), *sum, "frame {}", player.frame());
        effects.extend_from_slice(player.effects());
    }
    assert!(!player.step().unwrap());
    assert_eq!(effects, (0..1333).step_by(10).collect::<Vec<u64>>());
    let mut rng = Rng::new(1);
    for frame in [0, 599, 600, 601, 600, 1333, 1332].into_iter().chain((0..50).map(|_| rng.below(1334))) {
        player.seek(Frame(frame.into())).unwrap();
        assert_eq!((player.frame(), player.checksum()), (Frame(frame.into()), sums[frame as usize]));
        assert!(player.effects().is_empty());
    }
    assert_eq!(player.verify().unwrap(), Frame(1333));
}

#[test]
fn a_recording_can_start_in_the_middle() {
    let (disk, mut net) = (Disk::new(), Match::offline(mixer::<Plain>(), config(|_| {})).unwrap());
    run_to(&mut net, 217);
    net.record(disk.recorder());
    run_to(&mut net, 400);
    net.stop_recording().unwrap();
    let mut player = player::<Plain>(&disk.replay());
    player.seek(Frame(0)).unwrap();
    assert_eq!(player.frame(), Frame(217));
    assert_eq!((player.verify().unwrap(), Some(player.checksum())), (Frame(400), net.checksum()));
}

#[test]
fn a_replay_runs_through_results_and_rematches() {
    for (last, limit, winners) in [(Some(Frame(99)), None, Seat(1).into()), (None, Some(Frame(100)), Seats::NONE)] {
        let game = || mixer::<Plain>().with(|game| game.last = last);
        let mut table = Table::new();
        (0..2).for_each(|_| table.add(game(), config(|config| config.frame_limit = limit)));
        table.finish();
        table.peers.iter_mut().for_each(|peer| peer.net.rematch().unwrap());
        table.run_until(|table| table.peers.iter().all(|peer| peer.net.frame() < Frame(100)));
        table.finish();
        let mut player = Player::new(game(), &table.peers[1].replay()).unwrap();
        assert!(player.verify().unwrap() >= Frame(200));
        assert_eq!((Some(player.checksum()), player.match_frame()), (table.peers[0].net.checksum(), Frame(100)));
        assert_ne!(player.setup().seed, 7);
        player.seek(Frame(100)).unwrap();
        assert_eq!((player.winners(), player.setup().seed), (Some(winners), 7));
    }
}

fn a_rejoin_is_in_everyones_replay<S: Kind>() {
    let settings = || config(|config| (config.seats, config.frame_limit) = (3, Some(Frame(700))));
    let mut table = Table::<S>::new();
    (0..3).for_each(|_| table.add(mixer(), settings()));
    table.run_to(150);
    table.network.set_cut(2, 0, true);
    table.network.set_cut(2, 1, true);
    let mut returning = settings();
    returning.token = table.peers.pop().unwrap().net.seat_token();
    table.add(mixer(), returning);
    table.finish();
    let last = table.peers[0].net.checksum();
    for peer in &mut table.peers {
        assert!(peer.reports().is_empty());
        let mut player = player::<S>(&peer.replay());
        assert!(player.verify().unwrap() >= Frame(700));
        assert_eq!((Some(player.checksum()), peer.net.checksum()), (last, last));
    }
    assert!(table.peers[2].disk.replay().start() >= Frame(150));
    let mut seats: Vec<_> = table.peers[0].disk.replay().all_inputs().map(|inputs| inputs.present().len()).collect();
    seats.dedup();
    assert_eq!(seats, [3, 2, 3]);
}

#[test]
fn frames_that_a_peer_missed_in_an_outage_are_skipped() {
    let mut table = Table::<Plain>::new();
    (0..3).for_each(|_| table.add(mixer(), config(|it| (it.seats, it.frame_limit) = (3, Some(Frame(1200))))));
    for (frame, cut) in [(150, true), (500, false)] {
        table.run_to(frame);
        [(2, 0), (2, 1), (0, 2), (1, 2)].into_iter().for_each(|(from, to)| table.network.set_cut(from, to, cut));
    }
    table.finish();
    let (mut whole, mut gapped) =
        (player::<Plain>(&table.peers[0].replay()), player::<Plain>(&table.peers[2].replay()));
    assert!(gapped.verify().unwrap() >= Frame(1200));
    for frame in [100, 900] {
        [&mut whole, &mut gapped].into_iter().for_each(|player| player.seek(Frame(frame)).unwrap());
        assert_eq!((gapped.frame(), gapped.checksum()), (Frame(frame), whole.checksum()));
    }
}

fn a_repair_puts_a_keyframe_in_the_replay<S: Kind>() {
    let faulty = || mixer::<S>().with(|game| game.slip = Some(Frame(100)));
    let mut table = Table::new();
    for game in [mixer(), mixer(), faulty()] {
        table
            .add(game, config(|it| (it.seats, it.frame_limit, it.on_desync) = (3, Some(Frame(400)), OnDesync::Repair)));
    }
    table.finish();
    assert!(table.peers[2].events.contains(&Event::StateReplaced(Frame(120))));
    let replay = table.peers[2].replay();
    assert!(replay.all_inputs().map(|inputs| inputs.frame().0).eq(0..replay.end().0));
    let mut own = Player::new(faulty(), &replay).unwrap();
    assert!(own.verify().unwrap() >= Frame(400));
    assert_eq!(Some(own.checksum()), table.peers[0].net.checksum());
    own.seek(Frame(0)).unwrap();
    while own.step().unwrap() {}
    assert_eq!(Some(own.checksum()), table.peers[0].net.checksum());
}

#[test]
fn verifying_names_the_first_stretch_and_the_fields() {
    let (replay, _) = recorded::<Plain>(1333);
    let verify = |frame| {
        let game = mixer::<Plain>().with(|game| game.slip = Some(Frame(frame)));
        Player::new(game, &replay).unwrap().verify().unwrap_err().to_string()
    };
    let fields = "lives[1] is 4 here and 3 in the replay";
    assert_eq!(verify(700), format!("frames 660 to 719 do not reproduce; by frame 1200, {fields}"));
    assert_eq!(verify(1332), format!("frames 1320 to 1332 do not reproduce; by frame 1333, {fields}"));
}

#[test]
fn another_game_or_version_is_not_played_but_stays_readable() {
    let (replay, _) = recorded::<Plain>(100);
    let refusal = |game| Player::<games::Mixer<Plain>>::new(game, &replay).err().unwrap().to_string();
    assert_eq!(refusal(mixer().with(|it| it.id = "golf")), r#"it is a replay of "mixer", and this game is "golf""#);
    assert_eq!(
        refusal(mixer().with(|it| it.version = 2)),
        "it was recorded with simulation version 1, and this is version 2"
    );
    let other_state = Player::new(mixer::<tickback::state::Serde<games::Army>>(), &replay);
    assert!(matches!(other_state, Err(Error::State(Frame(0), _))));
    assert_eq!((&replay.header().game_id[..], replay.header().setup.seed), ("mixer", 7));
    assert_eq!(replay.all_inputs().count(), 100);
    assert!(replay.all_inputs().all(|inputs| inputs.get(Seat(1)) == Some(pad(Seat(1), inputs.frame()))));
    let inputs = replay.inputs(Frame(70)).unwrap();
    assert!(inputs.commands().eq([(Seat(0), &b"first"[..]), (Seat(1), b"second")]));
    assert_eq!((inputs.bytes(Seat(2)), replay.inputs(Frame(100))), (None, None));
}

#[test]
fn a_file_cut_anywhere_opens_as_far_as_it_goes() {
    let (replay, _) = recorded::<Plain>(700);
    let (file, mut reached) = (replay.as_bytes(), None);
    for length in 0..file.len() {
        match Replay::from_bytes(file[..length].to_vec()) {
            Err(Error::Empty) => assert_eq!(reached, None),
            cut => {
                let cut = cut.unwrap();
                assert!(cut.is_cut_short() && cut.end().since(reached.unwrap_or(Frame(0))) <= 60);
                if reached.replace(cut.end()) != Some(cut.end()) {
                    assert!(cut.end().since(player::<Plain>(&cut).verify().unwrap()) < 60);
                }
            }
        }
    }
    assert_eq!(reached, Some(Frame(700)));
    let zeroed = Replay::from_bytes([&file[..file.len() / 2], &[0; 4096]].concat()).unwrap();
    assert!(zeroed.is_cut_short() && zeroed.end() >= Frame(240));
}

#[test]
fn damage_anywhere_is_an_error_that_says_where() {
    let file = recorded::<Plain>(700).0.as_bytes().to_vec();
    for at in 0..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        match Replay::from_bytes(damaged).unwrap_err() {
            Error::NotAReplay => assert!(at < 8),
            Error::Format(_) => assert!((8..10).contains(&at)),
            Error::Damaged { offset, frame, .. } => {
                assert!((offset..offset + 200).contains(&(at as u64)));
                let before = Replay::from_bytes(file[..offset as usize].to_vec());
                assert_eq!(before.map_or(Frame(0), |replay| replay.end()), frame);
            }
            other => panic!("byte {at}: {other}"),
        }
    }
    assert!(matches!(Replay::from_bytes([&file[..], &file].concat()), Err(Error::Damaged { .. })));
}

#[test]
fn mutated_files_never_panic() {
    let mut rng = Rng::new(9);
    for _ in 0..3000 {
        let mut file = FIXTURE.to_vec();
        for _ in 0..=rng.below(3) {
            let reach = if rng.below(2) == 0 { 150 } else { file.len() as u32 };
            file[rng.below(reach) as usize] = [0, 1, 4, 0xff, rng.next_u64() as u8][rng.below(5) as usize];
        }
        replay::fuzz(&file);
    }
}

#[test]
fn the_committed_file_opens_and_verifies() {
    let replay = Replay::from_bytes(FIXTURE.to_vec()).unwrap();
    let mut player = player::<Plain>(&replay);
    assert_eq!(player.verify().unwrap(), Frame(800));
    assert_eq!(player.checksum().to_string(), "d12227334550e726");
    assert_eq!(replay.all_inputs().flat_map(|inputs| inputs.commands().map(|it| it.0).last()).count(), 1);
    assert_eq!(replay.inputs(Frame(799)).unwrap().present(), Seat(0).into());
}

#[test]
fn a_file_is_never_overwritten_and_an_unused_one_is_removed() {
    let path = scratch_file("overwrite");
    drop(Recorder::create(&path).unwrap());
    let mut net = Match::offline(mixer::<Plain>(), config(|_| {})).unwrap();
    net.record(Recorder::create(&path).unwrap());
    run_to(&mut net, 90);
    drop(net);
    let replay = Replay::open(&path).unwrap();
    assert_eq!(Recorder::create(&path).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(recorded::<Plain>(5).0.save(&path).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!((Replay::open(&path).unwrap(), replay.end()), (replay, Frame(90)));
    std::fs::remove_file(path).unwrap();
}

#[test]
fn a_full_disk_is_reported_once_and_leaves_a_replay() {
    let disk = Disk { room: 1000, ..Disk::new() };
    let mut net = Match::offline(mixer::<Plain>(), config(|_| {})).unwrap();
    net.record(disk.recorder());
    let failures = |net: &mut Match<_>| net.events().filter(|it| matches!(it, Event::RecordingFailed(_))).count();
    // The writer's thread fails in its own time. At the latest, the backlog fills.
    while failures(&mut net) == 0 {
        net.tick(Time::ZERO, pad);
    }
    let frame = net.frame().0 + 200;
    run_to(&mut net, frame);
    assert_eq!((failures(&mut net), net.frame().0), (0, frame));
    assert!(matches!(net.stop_recording(), Err(tickback::Error::Io(error)) if error.kind() == ErrorKind::StorageFull));
    assert!(disk.replay().is_cut_short());
    assert_eq!(disk.replay().as_bytes().len(), 1000);
    assert!(player::<Plain>(&disk.replay()).verify().unwrap() >= Frame(300));
}

#[test]
fn a_game_that_panics_leaves_every_frame_before_the_panic() {
    let disk = Disk::new();
    let recorder = disk.recorder();
    let crash = std::thread::spawn(|| {
        let mut net = Match::offline(mixer::<Plain>(), config(|_| {})).unwrap();
        net.record(recorder);
        run_to(&mut net, 77);
        panic!("on purpose");
    });
    assert!(crash.join().is_err());
    assert_eq!((disk.replay().end(), disk.replay().is_cut_short()), (Frame(77), true));
}

/// A game with a large state and wide inputs.
struct Heavy;

impl Game for Heavy {
    type State = Boxed<[u8]>;
    type Input = [u8; 256];
    type Effect = ();

    fn id(&self) -> &str {
        "heavy"
    }

    fn start(&self, _: &Setup) -> Boxed<[u8]> {
        vec![0; 1 << 20].into()
    }

    fn step(&self, state: &mut Boxed<[u8]>, tick: &mut Tick<'_, Self>) {
        state[tick.frame().0 as usize] = tick.inputs()[15][255];
    }
}

#[test]
fn a_stuck_disk_blocks_no_tick_and_holds_bounded_memory() {
    struct Stuck(mpsc::Receiver<()>, Disk);
    impl Write for Stuck {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.recv().unwrap_err();
            self.1.write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let (disk, (hold, held)) = (Disk::new(), mpsc::channel());
    let mut training = Training::new(Heavy, &Setup::new(16)).unwrap();
    training.record(Recorder::new(Stuck(held, disk.clone())).unwrap()).unwrap();
    let failure = (0..6000).find_map(|_| {
        training.step(|_, frame| [frame.0 as u8; 256]);
        training.recording_failure()
    });
    drop(hold);
    assert_eq!(failure.as_deref(), Some("writing has fallen too far behind"));
    assert!(training.stop_recording().is_err());
    assert!(Player::new(Heavy, &disk.replay()).unwrap().verify().unwrap() > Frame(1800));
}

fn undo_redo_and_slots_return_to_the_same_states<S: Kind>() {
    let game = || mixer::<S>().with(|game| game.last = Some(Frame(299)));
    let (disk, mut training) = (Disk::new(), Training::new(game(), &Setup::new(2)).unwrap());
    training.record(disk.recorder()).unwrap();
    // The model: the checksums that undo and redo can reach, from `first` on.
    let (mut first, mut sums) = (0, vec![training.checksum()]);
    let (mut rng, mut slot, mut results) = (Rng::new(4), (training.save(), sums[0]), 0);
    for _ in 0..400 {
        let (at, distance) = (training.frame().0 - first, u64::from(rng.below(130)));
        match rng.below(12) {
            0..3 => assert_eq!(training.undo(distance), Ok(distance.min(at))),
            3..6 => assert_eq!(training.redo(distance), Ok(distance.min(sums.len() as u64 - 1 - at))),
            6 if training.frame() < Frame(200) => slot = (training.save(), training.checksum()),
            7 => {
                training.load(&slot.0).unwrap();
                (first, sums) = (slot.0.frame().0, vec![slot.1]);
            }
            _ => {
                training.send_command(Seat(0), &[distance as u8]).unwrap();
                for _ in 0..distance.min(300 - training.frame().0) {
                    sums.truncate((training.frame().0 - first) as usize + 1);
                    training.step(|_, _| rng.below(3) as u16);
                    sums.push(training.checksum());
                }
            }
        }
        assert_eq!(training.checksum(), sums[(training.frame().0 - first) as usize]);
        assert_eq!(training.winners().is_some(), training.frame() == Frame(300));
        results += usize::from(training.winners().is_some());
    }
    assert!(results > 0);
    training.stop_recording().unwrap();
    let mut player = Player::new(game(), &disk.replay()).unwrap();
    assert_eq!((player.verify().unwrap(), player.checksum()), (training.frame(), training.checksum()));
}

#[test]
fn the_history_of_a_large_state_is_bounded() {
    let mut training = Training::new(Heavy, &Setup::new(16)).unwrap();
    (0..5000).for_each(|_| training.step(|_, _| [1; 256]));
    assert!((2000..4000).contains(&training.undo(u64::MAX).unwrap()));
    let frame = training.frame().0 as usize;
    assert_eq!(training.state()[frame - 1..=frame], [1, 0]);
}

#[test]
fn a_replay_steps_over_a_jump_forward_and_seeks_to_before_it() {
    let (disk, mut training) = (Disk::new(), Training::new(mixer::<Plain>(), &Setup::new(2)).unwrap());
    training.record(disk.recorder()).unwrap();
    (0..200).for_each(|_| training.step(pad));
    let slot = training.save();
    training.undo(150).unwrap();
    training.step(pad);
    training.load(&slot).unwrap();
    training.step(pad);
    drop(training);
    let mut player = player::<Plain>(&disk.replay());
    player.seek(Frame(199)).unwrap();
    let mut frames = vec![player.frame().0];
    while player.step().unwrap() {
        frames.push(player.frame().0);
    }
    assert_eq!(frames, [51, 200, 201]);
}

fn taking_over_goes_on_from_a_replay<S: Kind>() {
    let (replay, sums) = recorded::<S>(300);
    let mut player = player::<S>(&replay);
    player.seek(Frame(130)).unwrap();
    let mut training = Training::take_over(player);
    (0..100).for_each(|_| training.step(|seat, frame| replay.inputs(frame).unwrap().get(seat).unwrap()));
    assert_eq!(training.checksum(), sums[230]);
    training.step(|seat, frame| !pad(seat, frame));
    assert_ne!(training.checksum(), sums[231]);
    assert_eq!((training.undo(500), training.checksum()), (Ok(101), sums[130]));
}

#[test]
fn taking_over_lifts_the_frame_limit() {
    let disk = Disk::new();
    let mut net = Match::offline(mixer::<Plain>(), config(|it| it.frame_limit = Some(Frame(50)))).unwrap();
    net.record(disk.recorder());
    run_to(&mut net, 50);
    drop(net);
    for frame in [20, 50] {
        let mut player = player::<Plain>(&disk.replay());
        player.seek(Frame(frame)).unwrap();
        let mut training = Training::take_over(player);
        (frame..65).for_each(|_| training.step(pad));
        assert_eq!((training.checksum(), training.winners()), (recorded::<Plain>(65).1[65], None));
    }
}

#[test]
fn a_state_from_another_rematch_is_loaded_into_one_of_its_own_setup() {
    struct Army;
    impl Game for Army {
        type State = Boxed<[u8]>;
        type Input = u8;
        type Effect = ();
        fn id(&self) -> &str {
            "army"
        }
        fn start(&self, setup: &Setup) -> Self::State {
            setup.loadouts[0].clone().into()
        }
        fn step(&self, _: &mut Self::State, _: &mut Tick<'_, Self>) {}
    }
    let (disk, mut net) = (Disk::new(), Match::offline(Army, config(|it| it.frame_limit = Some(Frame(700)))).unwrap());
    net.record(disk.recorder());
    net.set_loadout(0, &[1, 2, 3]).unwrap();
    for _ in 0..1400 {
        net.tick(Time::ZERO, |_, _| 0);
        let _ = net.rematch();
    }
    net.stop_recording().unwrap();
    let mut player = Player::new(Army, &disk.replay()).unwrap();
    for (frame, army) in [(1300, &[1, 2, 3][..]), (0, &[])] {
        player.seek(Frame(frame)).unwrap();
        assert_eq!(&player.state()[..], army);
    }
}
