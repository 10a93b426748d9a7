//! Debian's cores in this process: what each does to a rollback, and matches on the simulated network.

mod roms;

use std::time::Duration;

use retro::{Bot, Machine, Picture, Retro, Settle};
use roms::{BSNES, GAMBATTE, NESTOPIA, RESTLESS_BSNES, System};
use tempfile::TempDir;
use tickback::check::{Trial, random_inputs, sync_test};
use tickback::replay::{Player, Recorder, Replay};
use tickback::state::{Checksum, State};
use tickback::transport::{Conditions, Endpoint, Network};
use tickback::{Config, Event, Frame, Game, Match, OnDesync, Phase, Seat, Setup};

const B: u16 = 1;
const UP: u16 = 1 << 4;
const RIGHT: u16 = 1 << 7;

fn game(system: System, settle: Option<Settle>) -> (Retro, TempDir) {
    let folder = TempDir::new().unwrap();
    (Retro::new(system.cartridge(folder.path(), settle)), folder)
}

fn noise(frame: u64) -> [u16; 2] {
    let bits = Checksum::of(&frame.to_le_bytes()).0;
    [bits as u16, (bits >> 16) as u16]
}

fn picture(machine: &Machine) -> Picture {
    machine.core().unwrap().picture().clone()
}

/// The checksum of a new machine after `frames` of noise, with `between` done before each.
fn after_noise(game: &Retro, frames: u64, mut between: impl FnMut(&mut Machine)) -> Checksum {
    let mut machine = game.start(&Setup::new(2));
    for frame in 0..frames {
        between(&mut machine);
        machine.run(noise(frame), frame % 3 == 0);
    }
    machine.checksum()
}

fn passes_the_sync_test(system: System, settle: Option<Settle>, frames: u64) {
    let (mut trial, (game, _folder)) = (Trial::default(), game(system, settle));
    (trial.frames, trial.window) = (frames, 3);
    assert_eq!(sync_test(game, &trial, random_inputs(1)).unwrap(), Frame(frames));
}

fn plays_alike_however_it_is_saved(system: System) {
    let (game, _folder) = game(system, None);
    let untouched = after_noise(&game, 100, |_| {});
    assert_eq!(untouched, after_noise(&game, 100, |machine| (0..2).for_each(|_| machine.save(&mut Vec::new()))));
    // While the first core is taken, the next machine gets another.
    let _first = game.start(&Setup::new(2));
    let take_a_detour = |machine: &mut Machine| {
        let mut saved = Vec::new();
        machine.save(&mut saved);
        machine.run([u16::MAX; 2], true);
        machine.load(&saved).unwrap();
    };
    assert_eq!(untouched, after_noise(&game, 100, take_a_detour));
}

/// `corner` is the middle of the first lamp, and `lit` gives each row of lamps.
fn shows_its_pads(system: System, size: (u16, u16), corner: (usize, usize), lit: &[&str]) {
    let (game, _folder) = game(system, None);
    let mut machine = game.start(&Setup::new(2));
    (0..20).for_each(|_| machine.run([B | UP, RIGHT], true));
    let shown = picture(&machine);
    assert_eq!((shown.width, shown.height), size);
    let is_lit = |row: usize, lamp: usize| {
        // A dark lamp is only a dot in the middle.
        shown.pixels[(corner.1 + 16 * row) * usize::from(shown.width) + corner.0 + 8 * lamp - 2] != shown.pixels[0]
    };
    let lamps = |row| (0..8).map(|lamp| if is_lit(row, lamp) { '*' } else { '.' }).collect::<String>();
    assert_eq!((0..lit.len()).map(lamps).collect::<Vec<_>>(), lit);
    (0..3).for_each(|_| machine.run([0, 0], false));
    assert!(picture(&machine) == shown, "a frame that is not shown was drawn");
}

type Peer = Match<Retro, Endpoint>;

/// Two players and a spectator, each with a core of its own. The host runs ahead, and loads a state in mid-match.
fn follows_the_hosts_states(system: System) {
    const FRAMES: u64 = 120;
    let (network, folder, mut conditions) = (Network::new(1), TempDir::new().unwrap(), Conditions::default());
    (conditions.delay, conditions.loss) = (Duration::from_millis(40), 0.05);
    network.set_conditions(conditions).unwrap();
    let fresh = || Retro::new(system.cartridge(folder.path(), None));
    let config = |game: &Retro| {
        let mut config = Config::default();
        game.configure(&mut config);
        (config.frame_limit, config.on_desync, config.check_every) = (Some(Frame(FRAMES)), OnDesync::End, Some(4));
        config
    };

    let (lone, path, mut saved) = (fresh(), folder.path().join("state"), Vec::new());
    let mut machine = lone.start(&Setup::new(2));
    (0..30).for_each(|frame| machine.run(noise(frame), false));
    machine.save(&mut saved);
    lone.cartridge().write_state(&path, &saved).unwrap();
    let mut cartridge = system.cartridge(folder.path(), None);
    cartridge.begin_with(&path).unwrap();
    let [host, guest, watcher] = [Retro::new(cartridge), fresh(), fresh()];
    let mut peers: [Peer; 3] = [
        Match::host(host.clone(), config(&host), network.endpoint(0)).unwrap(),
        Match::join(guest.clone(), config(&guest), network.endpoint(1), 0).unwrap(),
        Match::watch(watcher.clone(), config(&watcher), network.endpoint(2), 0).unwrap(),
    ];
    peers[0].set_run_ahead(2).unwrap();
    peers[0].record(Recorder::create(folder.path().join("replay")).unwrap());

    let mut bots = [0, 1].map(|seat| Bot::new(3, Seat(seat)));
    let pads: Vec<_> = (0..FRAMES + 64).map(|_| bots.each_mut().map(Bot::play)).collect();
    let (mut asked, mut replaced) = (false, Vec::new());
    while !peers.iter().all(Peer::is_over) {
        assert!(network.time().since(Default::default()) < Duration::from_secs(60), "{:?}", peers.map(|it| it.phase()));
        network.set_time(network.time() + Duration::from_millis(8));
        for (index, peer) in peers.iter_mut().enumerate() {
            peer.update_with(network.time(), |seat, frame| pads[frame.0 as usize % pads.len()][seat.index()]);
            let frames = peer.events().filter_map(|it| if let Event::StateReplaced(at) = it { Some(at) } else { None });
            replaced.extend(frames.map(|frame| (index, frame)));
        }
        if !asked && peers[0].frame() >= Frame(30) {
            peers[0].load_state(&saved).unwrap();
            asked = true;
        }
    }
    assert!(peers[..2].iter().all(|peer| peer.stats().rollbacks() > 0));
    let loaded_at = replaced.iter().find(|(peer, _)| *peer == 1).expect("the guest took no state").1;

    let alone = |machine: &mut Machine, frames: std::ops::Range<u64>| {
        machine.load(&saved).unwrap();
        frames.for_each(|frame| machine.run(pads[frame as usize], true));
        machine.checksum()
    };
    let (early, last) = (alone(&mut machine, 0..20), alone(&mut machine, loaded_at.0..FRAMES));
    for peer in &mut peers {
        assert!(matches!(peer.phase(), Phase::Finished(_)), "{:?}", peer.phase());
        assert_eq!((peer.checksum(), peer.stats().desyncs), (Some(last), 0));
    }

    peers[0].stop_recording().unwrap();
    let replay = Replay::open(folder.path().join("replay")).unwrap();
    assert!((replay.exact_tick_rate() - lone.cartridge().frame_rate()).abs() < 1e-4);
    let mut player = Player::new(fresh(), &replay).unwrap();
    player.verify().unwrap();
    assert_eq!(player.checksum(), last);
    player.seek(Frame(20)).unwrap();
    assert_eq!(player.checksum(), early);
}

macro_rules! each_core {
    ($($module:ident: $system:expr, $frames:expr, $lamps:expr;)*) => {$(
        mod $module {
            use super::*;

            #[test]
            fn passes_the_sync_test() {
                super::passes_the_sync_test($system, None, $frames);
                super::passes_the_sync_test($system, Some(Settle::Always), 12);
            }

            #[test]
            fn plays_alike_however_it_is_saved() {
                super::plays_alike_however_it_is_saved($system);
            }

            #[test]
            fn shows_its_pads() {
                let (size, corner, lit) = $lamps;
                super::shows_its_pads($system, size, corner, &lit);
            }

            #[test]
            fn follows_the_hosts_states() {
                super::follows_the_hosts_states($system);
            }

            #[test]
            fn refuses_a_state_that_is_cut_short() {
                let (game, _folder) = game($system, None);
                let refusal = game.start(&Setup::new(2)).load(&game.cartridge().first_state()[..100]).unwrap_err();
                assert!(["it has 100 bytes", "refuses it"].iter().any(|cause| refusal.to_string().contains(cause)));
            }
        }
    )*};
}

each_core! {
    nestopia: NESTOPIA, 100, ((256, 240), (115, 99), [".*..*...", ".......*"]);
    gambatte: GAMBATTE, 300, ((160, 144), (67, 59), ["..*..*.*"]);
    bsnes: BSNES, 40, ((256, 224), (115, 98), ["*...*...", ".......*"]);
}

#[test]
fn a_save_moves_bsnes_on() {
    let (folder, mut first, mut second) = (TempDir::new().unwrap(), Vec::new(), Vec::new());
    let mut core = BSNES.bare_core(folder.path());
    assert!(core.save(&mut first) && core.save(&mut second));
    assert!(first != second);
}

#[test]
fn bsnes_must_settle_before_its_pads_change() {
    for (settle, alike) in [(Some(Settle::Never), false), (None, true)] {
        let (game, _folder) = game(RESTLESS_BSNES, settle);
        let saving = after_noise(&game, 150, |machine| machine.save(&mut Vec::new()));
        assert_eq!(saving == after_noise(&game, 150, |_| {}), alike);
    }
}

#[test]
fn gambatte_skips_some_runs() {
    let folder = TempDir::new().unwrap();
    let (mut core, mut saved) = (GAMBATTE.bare_core(folder.path()), Vec::new());
    assert!(core.save(&mut saved));
    // The ROM's first frames are long, since it turns the screen off.
    let mut skips = || core.load(&saved) && (0..5).any(|_| !core.run([0; 2], true));
    assert!((0..50).any(|_| skips()));
}
