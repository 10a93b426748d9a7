//! When a state is saved, loaded and hashed.

use std::sync::Mutex;
use std::time::Duration;

use tickback::lab::{Mix, Scenario};
use tickback::replay::Player;
use tickback::state::{Boxed, Checksum, State};
use tickback::{End, Event, Frame, Game, Phase, Seat, Setup, Snapshots, Tick};

use crate::console::{Console, LARGE, Notes, calm, console, finish, offline, run, table};
use crate::games::Disk;
use crate::rig::{FRAME, Role, Table, busy, config, limit, link, ms};

const MICROS: Duration = Duration::from_micros(1);

/// What the host's game notes on each of `ticks` updates, and how many frames its rollback had.
fn ticks(table: &mut Table<Console>, ticks: usize, inputs: impl Fn(Seat, Frame) -> u16) -> Vec<(Notes, usize)> {
    table.run_until(&inputs, |table| table.peers[0].net.frame().0 >= 70);
    let tick = |_| {
        let before = table.peers[0].net.stats().depths;
        *table.peers[0].net.game().notes() = Notes::default();
        table.step(FRAME, &inputs);
        let net = &table.peers[0].net;
        (net.game().notes().clone(), net.stats().depths.iter().zip(before).position(|it| *it.0 != it.1).unwrap_or(0))
    };
    (0..ticks).map(tick).collect()
}

#[test]
fn a_tick_that_rolls_back_eight_frames_saves_a_costly_state_once_and_loads_it_once() {
    let restless = |seat: Seat, frame: Frame| u16::from(seat.0) * (frame.0 % 250) as u16;
    for size in [1000, LARGE] {
        let mut table = table(2, 250, |_, _| Console { save_time: 300 * MICROS, ..console(size) });
        let mut deep = ticks(&mut table, 200, restless);
        deep.retain(|(_, depth)| *depth == 8);
        assert!(deep.len() > 130, "{}", deep.len());
        assert!(deep.iter().all(|(it, _)| (it.saves, it.loads, it.steps.len()) == (1, 1, 9)), "{size}");

        let mut deep = ticks(&mut table, 400, calm);
        deep.retain(|(_, depth)| *depth == 8);
        assert!(deep.len() > 30 && deep.iter().all(|(it, _)| (it.saves, it.loads) == (1, 1)), "{size}");
    }
}

#[test]
fn a_rollback_in_a_poll_and_the_frame_after_it_share_one_save() {
    let restless = |seat: Seat, frame: Frame| u16::from(seat.0) * (frame.0 % 250) as u16;
    let costly = |at| Console { save_time: 400 * MICROS * at, step_time: 20 * MICROS * at, ..console(LARGE) };
    let mut table = table(2, 250, |at, _| costly(u32::from(at == 0)));
    table.run_until(restless, |table| table.peers[0].net.frame().0 >= 70);
    let mut saves = Vec::new();
    for _ in 0..100 {
        table.pass(FRAME);
        let net = &mut table.peers[0].net;
        *net.game().notes() = Notes::default();
        net.poll(table.now);
        net.tick(table.now, restless);
        saves.extend(Some(net.game().notes().clone()).filter(|it| it.steps.len() == 9).map(|it| it.saves));
        table.peers[1].net.update_with(table.now, restless);
    }
    assert!(saves.len() > 50 && saves.iter().all(|&saves| saves == 1), "{saves:?}");
}

#[test]
fn a_snapshot_that_is_hashed_and_kept_puts_off_the_next_save_and_is_still_the_right_one() {
    let mut table = table(2, 250, |_, config| {
        limit(400)(config);
        Console { save_time: 2000 * MICROS, ..console(3 * LARGE) }
    });
    let mut deep = ticks(&mut table, 200, busy);
    deep.retain(|(_, depth)| *depth == 8);
    assert!(deep.iter().all(|(it, _)| it.saves <= 1 && it.loads == 1 && it.steps.len() <= 9 + 32));
    assert!(deep.iter().any(|(it, _)| it.saves == 0) && deep.iter().any(|(it, _)| it.saves == 1));
    assert_eq!(finish(&mut table, busy), offline(3 * LARGE, 2, 400, busy));
    assert!(table.peers.iter().all(|peer| peer.net.stats().desyncs == 0));
}

#[test]
fn a_short_rollback_saves_a_costly_state_only_once_its_snapshot_has_aged() {
    let mut table = table(2, 100, |_, _| Console { save_time: 1000 * MICROS, ..console(LARGE) });
    let (saves, loads) =
        ticks(&mut table, 300, busy).iter().fold((0, 0), |n, (it, _)| (n.0 + it.saves, n.1 + it.loads));
    assert!(loads > 50 && 2 * saves < loads, "{saves} saves and {loads} loads");
}

#[test]
fn right_guesses_cost_a_costly_state_few_saves() {
    let mut table = table(2, 100, |_, config| {
        config.snapshots = Snapshots::Trailing;
        console(LARGE)
    });
    let all = ticks(&mut table, 600, |_, _| 0);
    // One for each check, and one between two checks.
    assert_eq!(all.iter().fold((0, 0), |sum, (it, _)| (sum.0 + it.saves, sum.1 + it.loads)), (20, 0));
}

#[test]
fn a_costly_step_is_run_no_more_than_the_window_needs() {
    let mut table =
        table(2, 230, |at, _| Console { step_time: MICROS * if at == 0 { 300 } else { 0 }, ..console(20_000) });
    let all = ticks(&mut table, 300, calm);
    assert_eq!(all.iter().map(|(it, _)| it.steps.len()).max().map(|most| most.clamp(8, 9) == most), Some(true));
    assert!(all.iter().filter(|(_, depth)| *depth >= 7).count() > 20);
}

#[test]
fn every_plan_confirms_the_frames_and_effects_of_offline_play_and_records_them() {
    for (size, snapshots, save_time, check_every) in [
        (LARGE, Snapshots::Auto, 0, None),
        (LARGE, Snapshots::Ring, 0, Some(7)),
        (LARGE, Snapshots::Trailing, 0, Some(1)),
        (LARGE, Snapshots::Trailing, 0, Some(2)),
        (100, Snapshots::Auto, 0, None),
        (100, Snapshots::Auto, 120, None),
        (100, Snapshots::Trailing, 0, None),
    ] {
        let mut table = table(2, 0, |_, config| {
            (config.snapshots, config.check_every, config.frame_limit) = (snapshots, check_every, Some(Frame(1400)));
            Console { save_time: MICROS * save_time, ..console(size) }
        });
        table.network.set_conditions(link(140, 0.1)).unwrap();
        let disk = Disk::new();
        table.run(ms(2000), calm);
        table.peers[1].net.record(disk.recorder());
        table.add(console(size), Role::Watch(1), config(|_| {}));
        for _ in 0..8 {
            table.run(ms(450), calm);
            let net = &mut table.peers[0].net;
            assert_eq!(net.checksum(), Some(offline(size, 2, net.confirmed_frame().0, calm)));
        }
        assert_eq!(finish(&mut table, calm), offline(size, 2, 1400, calm));

        let confirmed = |at: usize| {
            let effects =
                table.peers[at].events.iter().filter_map(|it| if let Event::Effect(it) = it { Some(it) } else { None });
            Vec::from_iter(effects.filter(|it| it.status == tickback::EffectStatus::Confirmed).map(|it| it.value))
        };
        assert!(confirmed(0).len() > 100 && confirmed(0).is_sorted_by(|a, b| a < b) && confirmed(0) == confirmed(1));
        assert!(table.peers.iter().all(|peer| peer.net.stats().desyncs == 0));
        table.peers[1].net.stop_recording().unwrap();
        let mut player = Player::new(console(size), &disk.replay()).unwrap();
        assert!(player.verify().unwrap() >= Frame(1400));

        let (mut player, wrong) = (Player::new(console(size), &disk.replay()).unwrap(), Some(Frame(500)));
        player.seek(Frame(1399)).unwrap();
        assert!(player.game().notes().steps.len() < 700, "there is no keyframe: {size} {snapshots:?}");
        let error = Player::new(Console { bug: wrong, ..console(size) }, &disk.replay()).unwrap().verify().unwrap_err();
        assert!(
            matches!(error, tickback::replay::Error::Mismatch(it) if it.frames.contains(&Frame(500)) && it.frames.end().0 < 640)
        );
    }
}

/// The same game with a plain state. It counts its steps, and goes wrong on one of them.
struct Flat(Mutex<u64>, Option<u64>);

impl Game for Flat {
    type State = Boxed<[u8]>;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "flat"
    }

    fn start(&self, _: &Setup) -> Boxed<[u8]> {
        vec![0; 10 * LARGE].into()
    }

    fn step(&self, bytes: &mut Boxed<[u8]>, tick: &mut Tick<'_, Self>) {
        run(bytes, tick.frame(), tick.inputs());
        // With right guesses the hidden runs are those of the confirmed state and of its shadow.
        let mut hidden = self.0.lock().unwrap();
        *hidden += u64::from(!tick.is_first_run());
        bytes[10 * LARGE - 1] ^= u8::from(!tick.is_first_run() && Some(*hidden) == self.1);
    }
}

#[test]
fn a_slip_in_either_twin_of_a_large_plain_state_is_found_and_repaired() {
    for slip in [None, Some(450), Some(451), Some(452), Some(530), Some(531)] {
        let mut table = Table::new(link(100, 0.0));
        for at in 0..3 {
            let config = config(|it| (it.seats, it.frame_limit) = (3, Some(Frame(600))));
            let role = if at == 0 { Role::Host } else { Role::Join(0) };
            table.add(Flat(Mutex::new(0), slip.filter(|_| at == 2)), role, config);
        }
        assert_eq!(finish(&mut table, |_, _| 0), offline(10 * LARGE, 3, 600, |_, _| 0), "{slip:?}");
        assert_eq!(table.peers[2].net.stats().repairs, u64::from(slip.is_some()), "{slip:?}");
    }
}

#[test]
fn a_large_own_state_that_goes_wrong_is_named_and_repaired() {
    // The larger one's snapshots are copied out as they are hashed.
    for (size, save_time) in [(LARGE, 0), (3 * LARGE, 500)] {
        let mut table = table(3, 100, |at, config| {
            limit(500)(config);
            Console { bug: (at == 2).then_some(Frame(130)), save_time: MICROS * save_time, ..console(size) }
        });
        assert_eq!(finish(&mut table, busy), offline(size, 3, 500, busy));
        let mut events = table.peers[2].events.iter();
        let report = events.find_map(|it| if let Event::Desync(it) = it { Some(it) } else { None });
        let place = format!("bytes[{}..{}]", size - 2, size - 1);
        assert_eq!(report.unwrap().to_string(), format!("frames 120 to 179: {place} is 01 here and 00 on peer 0"));
    }
}

#[test]
fn a_save_or_a_load_that_fails_ends_the_match_with_its_cause() {
    let causes = [
        "the state could not be saved: the card is full",
        "the game refuses what it saved as an invalid state: it does not fit",
    ];
    for (full, cause) in [true, false].into_iter().zip(causes) {
        let mut table = table(2, 100, |_, _| console(LARGE));
        table.run(ms(1500), busy);
        *table.peers[1].net.game().notes() = Notes { full, jammed: !full, ..Notes::default() };
        table.run(ms(1000), busy);
        assert_eq!(table.peers[1].net.phase(), Phase::Ended(End::State(cause.into())));
        assert!(table.peers[1].net.is_over() && table.peers[1].net.checksum().is_none());
        assert!(table.peers[0].departures().len() == 1 && table.peers[0].net.stats().desyncs == 0);
    }
    let game = console(100);
    game.notes().full = true;
    let error = tickback::Match::offline(game, config(|_| {})).unwrap_err();
    assert_eq!(error.to_string(), format!("bad `state`: {}", causes[0]));
}

/// Ends the match on a guess that is made only while nothing is known of seat 2.
struct Hasty;

impl Game for Hasty {
    type State = u64;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "hasty"
    }

    fn start(&self, _: &Setup) -> u64 {
        0
    }

    fn predict(&self, seat: Seat, history: &tickback::input::History<'_, u16>) -> u16 {
        if seat == Seat(2) { u16::from(history.ahead() == 6) } else { history.last() }
    }

    fn step(&self, sum: &mut u64, tick: &mut Tick<'_, Self>) {
        *sum = Checksum::of_value(&(*sum, tick.inputs())).0;
        if tick.inputs()[2] == 1 {
            tick.finish(Seat(2));
        }
    }
}

#[test]
fn a_result_that_rests_on_a_guess_goes_when_its_frame_is_guessed_anew() {
    let inputs = |seat: Seat, frame| if seat == Seat(1) { busy(seat, frame) } else { 0 };
    for snapshots in [Snapshots::Ring, Snapshots::Trailing] {
        let mut table = Table::new(link(40, 0.0));
        for at in 0..3 {
            let config = config(|it| (it.seats, it.snapshots, it.frame_limit) = (3, snapshots, Some(Frame(600))));
            table.add(Hasty, if at == 0 { Role::Host } else { Role::Join(0) }, config);
            table.run(ms(200), inputs);
        }
        table.network.set_link(2, 0, link(210, 0.1)).unwrap();
        finish(&mut table, inputs);
        assert!(table.peers.iter().all(|peer| peer.net.frame() == Frame(600) && peer.net.stats().desyncs == 0));
    }
}

#[test]
fn generated_faults_leave_an_own_state_as_the_offline_run_has_it() {
    for (mix, seed) in
        [Mix::Network, Mix::Roster, Mix::Referee].into_iter().flat_map(|it| (0..12).map(move |seed| (it, seed)))
    {
        let mut scenario = Scenario::generate_for(seed, mix, 2..=4);
        scenario.reject_rate = 0.0;
        let outcome = scenario.play_with(|| console(17_000), calm).unwrap();
        assert_eq!(outcome.violation, None, "{mix:?} {seed}");
    }
}

#[test]
fn a_plain_state_offers_its_bytes_only_if_they_are_its_saved_form_and_checksum() {
    fn agrees(mut state: impl State) -> bool {
        let (mut saved, checksum) = (Vec::new(), state.checksum());
        state.save(&mut saved);
        state.plain_bytes().is_some_and(|bytes| bytes == saved && Checksum::of(bytes) == checksum)
    }
    assert!(agrees([7u32; 9]) && agrees(Boxed::from(vec![3u16; 5])) && agrees(Boxed::from(Box::new([1u8; 3]))));
    assert!(tickback::state::HashedBy::new(7u32, |_| Checksum(0)).plain_bytes().is_none());
}
