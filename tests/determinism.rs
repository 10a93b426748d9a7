//! The sync test, desync reports and the budget report.

mod games;

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

use games::{Kept, Kind, Plain, Table, config, mixer, pad};
use serde::{Deserialize, Serialize};
use tickback::check::{Cause, Divergence, Failure, Trial, budget, random_inputs, sync_test};
use tickback::replay::{Error, Player, Replay};
use tickback::state::{Checksum, InvalidState, Serde, State};
use tickback::{End, Frame, Game, OnDesync, PeerId, Phase, Seat, Setup, Tick};

for_each_kind!(
    a_sound_game_passes,
    dense_checksums_name_the_frame_and_the_field,
    sparse_checksums_name_the_frames_in_doubt,
    the_budget_covers_the_frames_that_were_played,
);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Shooter {
    bullets: Vec<u32>,
    target: u32,
    spawned_at: u128,
    damage: u64,
    stock: HashMap<u32, u32>,
    #[serde(skip)]
    cooldown: u32,
}

/// A game that fires on frame 40, and does whatever it is given besides.
struct Planted(fn(&mut Shooter, &mut Tick<'_, Planted>));

impl Game for Planted {
    type State = Serde<Shooter>;
    type Input = u8;
    type Effect = u64;

    fn id(&self) -> &str {
        "planted"
    }

    fn start(&self, setup: &Setup) -> Serde<Shooter> {
        Serde(Shooter { damage: if setup.seed == 13 { unseeded() } else { 0 }, ..Shooter::default() })
    }

    fn step(&self, state: &mut Serde<Shooter>, tick: &mut Tick<'_, Self>) {
        self.0(state, tick);
    }

    fn validate(&self, state: &Serde<Shooter>) -> Result<(), InvalidState> {
        if state.target < 1000 { Ok(()) } else { Err(InvalidState::new("no such target")) }
    }
}

fn unseeded() -> u64 {
    RandomState::new().hash_one(0)
}

fn fires(tick: &Tick<'_, Planted>) -> bool {
    tick.frame() == Frame(40)
}

fn fault<G: Game>(game: G) -> Divergence {
    match sync_test(game, &Trial::default(), random_inputs(1)) {
        Err(Failure::Divergence(fault)) => fault,
        other => panic!("{other:?}"),
    }
}

fn place(fault: &Divergence) -> (u64, Vec<&str>) {
    (fault.frame.0, fault.differences.iter().map(|difference| &difference.path[..]).collect())
}

#[test]
fn state_kept_in_a_static_is_found() {
    static NEXT_ID: AtomicU32 = AtomicU32::new(0);
    let fault = fault(Planted(|state, tick| {
        if fires(tick) {
            state.bullets.push(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        }
    }));
    assert_eq!(fault.to_string(), "frame 40: bullets[0] is 0 at first and 1 after a rollback of depth 1");
}

#[test]
fn hash_map_order_in_a_step_is_found() {
    let fault = fault(Planted(|state, tick| {
        if fires(tick) {
            let distances: HashMap<u32, u32> = (0..500).map(|enemy| (enemy, 10)).collect();
            state.target = *distances.iter().min_by_key(|(_, distance)| **distance).unwrap().0;
        }
    }));
    assert_eq!(place(&fault), (40, vec!["target"]));
}

#[test]
fn a_hash_map_in_the_state_is_found() {
    let fault = fault(Planted(|state, tick| {
        if fires(tick) {
            state.stock.extend((0..50).map(|item| (item, 1)));
        }
    }));
    assert_eq!(place(&fault), (40, vec!["stock"]));
}

#[test]
fn a_clock_read_is_found() {
    let fault = fault(Planted(|state, tick| {
        if fires(tick) {
            state.spawned_at = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros();
        }
    }));
    assert_eq!(place(&fault), (40, vec!["spawned_at"]));
}

#[test]
fn an_unseeded_random_number_is_found() {
    let fault = fault(Planted(|state, tick| {
        if fires(tick) {
            state.damage += 10 + unseeded() % 6;
        }
    }));
    assert_eq!(place(&fault), (40, vec!["damage"]));
}

#[test]
fn a_field_left_out_of_serde_is_found() {
    let fault = fault(Planted(|state, tick| {
        state.damage += u64::from(state.cooldown == 1);
        state.cooldown = if fires(tick) { 30 } else { state.cooldown.saturating_sub(1) };
    }));
    assert_eq!(fault.to_string(), "frame 70: damage is 1 at first and 0 after a save and load (saving loses cooldown)");
}

#[test]
fn a_skipped_field_that_no_step_reads_is_no_fault() {
    let game = Planted(|state, tick| state.cooldown = tick.inputs()[0].into());
    assert_eq!(sync_test(game, &Trial::default(), random_inputs(1)), Ok(Frame(1800)));
}

#[test]
fn what_only_a_deep_rollback_shows_is_found() {
    static NEWEST: AtomicU32 = AtomicU32::new(0);
    let fault = fault(Planted(|state, tick| {
        let frame = tick.frame().0 as u32;
        state.target = u32::from(NEWEST.fetch_max(frame, Ordering::Relaxed) >= frame + 7);
    }));
    assert_eq!((place(&fault), &fault.cause), ((0, vec!["target"]), &Cause::Rollback(8)));
}

#[test]
fn a_random_start_other_effects_and_a_refused_state_are_found() {
    let mut trial = Trial::default();
    trial.setup.seed = 13;
    let failure = sync_test(Planted(|_, _| {}), &trial, random_inputs(1)).unwrap_err().to_string();
    assert!(failure.starts_with("frame 0: damage is ") && failure.ends_with(" on a second start"), "{failure}");

    let effects = fault(Planted(|_, tick| tick.emit(if fires(tick) { unseeded() } else { 0 })));
    assert_eq!((effects.frame, effects.cause), (Frame(40), Cause::Effect(0)));
    let result = fault(Planted(|_, tick| {
        if fires(tick) {
            tick.finish(tickback::Seats::from_bits(unseeded() as u16));
        }
    }));
    assert_eq!((result.frame, result.cause), (Frame(40), Cause::Result));

    let refused = fault(Planted(|state, _| state.target += 100));
    assert_eq!(refused.to_string(), "frame 10: the game refuses its own state as an invalid state: no such target");
}

/// Keeps its own state, and forgets to save its timer.
struct Forgetful;

struct Engine {
    position: u32,
    timer: u32,
}

impl State for Engine {
    fn save(&self, out: &mut Vec<u8>) {
        self.position.save(out);
    }
    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.position.load(bytes)
    }
    fn checksum(&mut self) -> Checksum {
        self.position.checksum()
    }
}

impl Game for Forgetful {
    type State = Engine;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "forgetful"
    }

    fn start(&self, _: &Setup) -> Engine {
        Engine { position: 0, timer: 0 }
    }

    fn step(&self, engine: &mut Engine, tick: &mut Tick<'_, Self>) {
        if tick.frame() >= Frame(40) {
            engine.timer += 1;
            engine.position += engine.timer;
        }
    }
}

#[test]
fn a_state_that_the_game_keeps_gets_byte_offsets() {
    assert_eq!(place(&fault(Forgetful)), (40, vec!["bytes[0..1]"]));
}

fn a_sound_game_passes<S: Kind>() {
    let mut trial = Trial::default();
    (trial.frames, trial.window) = (200, 32);
    trial.commands.push((Frame(9), Seat(1), b"hello".to_vec()));
    assert_eq!(sync_test(mixer::<S>(), &trial, pad), Ok(Frame(200)));
    assert_eq!(sync_test(mixer::<S>().with(|game| game.last = Some(Frame(49))), &trial, pad), Ok(Frame(50)));
}

#[test]
fn a_trial_that_cannot_be_played_is_refused() {
    let changes: [fn(&mut Trial); 4] = [
        |trial| trial.window = 33,
        |trial| trial.frames = 0,
        |trial| trial.setup = Setup::new(17),
        |trial| trial.commands.push((Frame(0), Seat(2), Vec::new())),
    ];
    for change in changes {
        let mut trial = Trial::default();
        change(&mut trial);
        assert!(matches!(sync_test(mixer::<Plain>(), &trial, pad), Err(Failure::Trial(_))));
        assert!(matches!(budget(mixer::<Plain>(), &trial, pad), Err(Failure::Trial(_))));
    }
}

/// Plays until both peers have ended, with a guest that miscounts on `slip`, and checks all that they report.
fn check_reports<S: Kind>(slip: u64, check_every: Option<u32>, first: u64, last: u64) {
    let faulty = || mixer::<S>().with(|game| game.slip = Some(Frame(slip)));
    let mut table = Table::new();
    [mixer(), faulty()].into_iter().for_each(|game| table.add(game, config(|it| it.check_every = check_every)));
    table.finish();
    for (index, peer) in table.peers.iter().enumerate() {
        assert_eq!(peer.net.phase(), Phase::Ended(End::Desync));
        let [report] = peer.reports()[..] else { panic!("{:?}", peer.events) };
        assert_eq!((&report.frames, report.peer), (&(Frame(first)..=Frame(last)), Some(PeerId(1 - index as u32))));
        assert_eq!(report.differences.iter().map(|it| &it.path[..]).collect::<Vec<_>>(), [S::COUNTER]);

        let replay = Replay::from_bytes(report.replay.as_ref().unwrap().as_bytes().to_vec()).unwrap();
        assert_eq!(replay.note(), Some(&report.to_string()[..]));
        assert!(replay.start() <= Frame(first) && replay.end() > Frame(last), "{replay:?}");
        let [own, other] = if index == 0 { [mixer(), faulty()] } else { [faulty(), mixer()] };
        assert_eq!(Player::new(own, &replay).unwrap().verify().unwrap(), replay.end());
        let Err(Error::Mismatch(mismatch)) = Player::new(other, &replay).unwrap().verify() else { panic!() };
        assert_eq!((&mismatch.frames, &mismatch.differences.unwrap().1[0].path[..]), (&report.frames, S::COUNTER));
    }
}

fn dense_checksums_name_the_frame_and_the_field<S: Kind>() {
    for slip in [0, 29, 30, 341] {
        check_reports::<S>(slip, None, slip, slip);
    }
}

fn sparse_checksums_name_the_frames_in_doubt<S: Kind>() {
    check_reports::<S>(5, Some(60), 0, 59);
    check_reports::<S>(341, Some(60), 300, 359);
    check_reports::<S>(700, Some(600), 600, 1199);
    check_reports::<S>(50, Some(1), 50, 50);
}

#[test]
fn a_report_reads_as_a_sentence_and_comes_once() {
    let mut table = Table::<Plain>::new();
    for slip in [None, Some(Frame(100))] {
        let settings = config(|it| (it.on_desync, it.frame_limit) = (OnDesync::Report, Some(Frame(500))));
        table.add(mixer().with(|game| game.slip = slip), settings);
    }
    table.finish();
    let texts: Vec<_> = table.peers.iter().flat_map(|peer| peer.reports()).map(|it| it.to_string()).collect();
    assert_eq!(
        texts,
        ["frame 100: lives[1] is 3 here and 4 on peer 1", "frame 100: lives[1] is 4 here and 3 on peer 0"]
    );
}

#[test]
fn the_report_comes_before_the_repair_and_a_spectator_gets_one_too() {
    let mut table = Table::<Kept>::new();
    for (slip, seats) in [(None, 1), (None, 1), (Some(Frame(100)), 1), (Some(Frame(250)), 0)] {
        let settings = config(|it| (it.seats, it.local_seats, it.frame_limit) = (3, seats, Some(Frame(600))));
        table.add(mixer().with(|game| game.slip = slip), settings);
    }
    table.finish();
    assert_eq!(table.peers[2].reports()[0].to_string(), "frame 100: bytes[8..9] is 04 here and 03 on peer 0");
    let report = table.peers[3].reports()[0];
    assert_eq!(report.frames, Frame(240)..=Frame(269));
    let Err(Error::Mismatch(mismatch)) =
        Player::new(mixer::<Kept>(), report.replay.as_ref().unwrap()).unwrap().verify()
    else {
        panic!()
    };
    assert_eq!(mismatch.frames, Frame(250)..=Frame(250));
    let sums: Vec<_> = table.peers.iter_mut().map(|peer| peer.net.checksum()).collect();
    assert_eq!(sums, [sums[0]; 4]);
}

fn the_budget_covers_the_frames_that_were_played<S: Kind>() {
    let mut asked = 0;
    let game = mixer::<S>().with(|game| game.last = Some(Frame(199)));
    let report = budget(game, &Trial::default(), |seat, frame| {
        asked += 1;
        pad(seat, frame)
    });
    let report = report.unwrap();
    assert_eq!((report.frames, asked, report.window), (200, 400, 8));
    assert!(report.state_bytes > 0 && report.step <= report.slowest_step);
}

/// Each step takes a known least time, and is counted.
struct Slow(Rc<Cell<u32>>);

impl Game for Slow {
    type State = u8;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "slow"
    }

    fn start(&self, _: &Setup) -> u8 {
        0
    }

    fn step(&self, _: &mut u8, _: &mut Tick<'_, Self>) {
        self.0.set(self.0.get() + 1);
        let started = Instant::now();
        while started.elapsed() < Duration::from_millis(1) {}
    }
}

#[test]
fn the_worst_tick_is_a_whole_window_and_one_step_more() {
    let (steps, mut trial) = (Rc::default(), Trial::default());
    trial.frames = 4;
    let report = budget(Slow(Rc::clone(&steps)), &trial, |_, _| 0).unwrap();
    // In each of three passes: every frame twice, a window of predictions, and nine steps a tick.
    assert_eq!(steps.get(), 3 * (4 * 2 + 8 + 4 * 9));
    assert!(report.step >= Duration::from_millis(1) && report.worst_tick >= Duration::from_millis(9));
    assert!(report.deepest <= Some(15));
}

#[test]
fn a_mistake_that_needs_an_empty_seat_is_found_when_the_trial_empties_one() {
    let game = || Planted(|_, tick| tick.emit(if tick.players().count() < 2 { unseeded() } else { 0 }));
    let mut trial = Trial::default();
    assert_eq!(sync_test(game(), &trial, random_inputs(1)), Ok(Frame(trial.frames)));
    trial.present.push((Frame(25), tickback::Seats::first(1)));
    assert!(sync_test(game(), &trial, random_inputs(1)).unwrap_err().to_string().starts_with("frame 25: "));
}
