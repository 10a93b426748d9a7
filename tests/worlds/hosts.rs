//! States that the host chooses, at the start and in mid-match.

use tickback::math::Rng;
use tickback::replay::Player;
use tickback::state::Checksum;
use tickback::{Config, End, Event, Frame, Match, Phase, Refusal, Seat, Seats, Time};

use crate::console::{Console, LARGE, calm, console, finish, run, table};
use crate::games::Disk;
use crate::rig::{MIX, Mix, Peer, Role, Table, config, limit, link, ms};

fn save_file(seed: u64) -> Vec<u8> {
    let mut rng = Rng::new(seed);
    (0..LARGE).map(|_| rng.below(255) as u8).collect()
}

/// The checksum after playing `frames` from a state.
fn played(mut state: Vec<u8>, frames: std::ops::Range<u64>, seats: u8) -> Checksum {
    for frame in frames.map(Frame) {
        run(&mut state, frame, &Vec::from_iter((0..seats).map(|seat| calm(Seat(seat), frame))));
    }
    Checksum::of(&state)
}

fn trusting(frames: u64) -> Config {
    config(|it| (it.host_may_load, it.frame_limit) = (true, Some(Frame(frames))))
}

fn replacements(peer: &Peer<Console>) -> Vec<u64> {
    peer.events
        .iter()
        .filter_map(|it| if let Event::StateReplaced(frame) = it { Some(frame.0) } else { None })
        .collect()
}

fn verified(peer: &mut Peer<Console>, disk: &Disk) -> Checksum {
    peer.net.stop_recording().unwrap();
    let mut player = Player::new(console(LARGE), &disk.replay()).unwrap();
    player.verify().unwrap();
    player.checksum()
}

#[test]
fn all_start_from_the_hosts_save_file_however_long_it_takes_to_send() {
    for first in [Role::Host, Role::Referee] {
        let mut conditions = link(80, 0.02);
        conditions.uplink_kbit = Some(256);
        let (mut table, disk) = (Table::new(conditions), Disk::new());
        let mut hosts = trusting(600);
        (hosts.starting_state, hosts.stall_timeout) = (Some(save_file(1)), ms(2000));
        table.add(console(LARGE), first, hosts);
        for _ in 0..if matches!(first, Role::Host) { 1 } else { 2 } {
            table.add(console(LARGE), Role::Join(0), trusting(600));
        }
        table.peers[1].net.record(disk.recorder());
        assert!(table.run_until(calm, |table| table.peers[1].net.frame().0 > 0) > ms(3000));
        table.add(console(LARGE), Role::Watch(0), config(|_| {}));
        let checksum = finish(&mut table, calm);
        assert!(matches!(first, Role::Referee) || checksum == played(save_file(1), 0..600, 2));
        assert_eq!(verified(&mut table.peers[1], &disk), checksum);
        assert_eq!(Player::new(console(LARGE), &disk.replay()).unwrap().state().bytes, save_file(1));
    }
}

#[test]
fn a_starting_state_that_the_game_refuses_is_an_error() {
    let start = |bytes| Match::offline(console(LARGE), config(|it| it.starting_state = Some(bytes)));
    let error = start(vec![1; 3]).unwrap_err().to_string();
    assert_eq!(error, "bad `state`: the game refuses the starting state as an invalid state: it does not fit");
    assert!(start(vec![0xff; LARGE]).unwrap_err().to_string().ends_with("its last byte is bad"));
    assert_eq!(start(save_file(1)).unwrap().state().unwrap().bytes, save_file(1));
}

fn start_report<G: tickback::Game>(peer: &Peer<G>) -> String {
    assert_eq!(peer.net.phase(), Phase::Ended(End::Refused(Refusal::StartingState)));
    peer.events
        .iter()
        .find_map(|it| if let Event::StartDiffers(it) = it { Some(it.to_string()) } else { None })
        .unwrap()
}

#[test]
fn a_guest_with_another_starting_state_learns_where_it_differs() {
    // Trust in a host's save file does not cover a start that has gone wrong.
    let mut own = table(2, 80, |at, config| {
        config.host_may_load = true;
        Console { last_byte: at as u8, ..console(LARGE) }
    });
    own.run(ms(2000), calm);
    assert_eq!(start_report(&own.peers[1]), "frame 0: bytes[99999..100000] is 01 here and 00 on peer 0");
    assert_eq!(own.peers[0].net.phase(), Phase::Lobby);

    let mut wary = table(2, 80, |_, config| {
        config.starting_state = Some([vec![0; LARGE - 1], vec![9]].concat());
        console(LARGE)
    });
    wary.run(ms(2000), calm);
    assert_eq!(start_report(&wary.peers[1]), "frame 0: bytes[99999..100000] is 00 here and 09 on peer 0");

    let mut named = Table::new(link(80, 0.0));
    named.add(MIX, Role::Host, config(|_| {}));
    named.add(Mix { salt: 1, ..MIX }, Role::Join(0), config(|_| {}));
    named.run(ms(2000), calm);
    assert_eq!(start_report(&named.peers[1]), "frame 0: hash is 6 here and 7 on peer 0");
}

#[test]
fn a_state_that_the_host_loads_reaches_players_spectators_and_replays_on_one_frame() {
    for (first, ahead) in [(Role::Host, 0), (Role::Host, 3), (Role::Referee, 0)] {
        let (mut table, disks) = (Table::new(link(80, 0.03)), [Disk::new(), Disk::new()]);
        let players = if matches!(first, Role::Host) { 2 } else { 3 };
        for at in 0..players + 6 {
            let role = [first, Role::Join(0), Role::Watch(0)][usize::from(at > 0) + usize::from(at >= players)];
            let mut config = trusting(1500);
            config.run_ahead = ahead;
            table.add(console(LARGE), role, config);
        }
        table.peers[1].net.record(disks[0].recorder());
        table.peers[players + 5].net.record(disks[1].recorder());
        table.run(ms(5000), calm);
        table.peers.iter_mut().for_each(|peer| peer.events.clear());
        assert_eq!(
            table.peers[1].net.load_state(&save_file(2)).unwrap_err().to_string(),
            "only the host or referee can load a state"
        );
        for seed in [2, 2, 3] {
            let before = table.peers[1].net.frame();
            table.peers[0].net.load_state(&save_file(seed)).unwrap();
            assert!(table.peers[0].net.load_state(&save_file(4)).unwrap_err().to_string().contains("not yet answered"));
            table.run(ms(5000), calm);
            assert!(table.peers[1].net.frame().since(before) >= 295, "play goes on meanwhile");
        }
        let (checksum, frames) = (finish(&mut table, calm), replacements(&table.peers[0]));
        assert!(
            frames.len() == 3
                && table.peers.iter().all(|peer| replacements(peer) == frames && peer.net.stats().desyncs == 0)
        );
        assert!(matches!(first, Role::Referee) || checksum == played(save_file(3), frames[2]..1500, 2));
        assert_eq!(verified(&mut table.peers[1], &disks[0]), checksum);
        assert_eq!(verified(&mut table.peers[players + 5], &disks[1]), checksum);
    }
}

#[test]
fn a_player_who_has_not_allowed_it_refuses_a_load_and_play_goes_on() {
    let mut table = table(3, 80, |at, config| {
        limit(500)(config);
        config.host_may_load = at != 2;
        console(LARGE)
    });
    assert_eq!(table.peers[0].net.load_state(&save_file(2)).unwrap_err().to_string(), "the match is not being played");
    table.run(ms(2000), calm);
    let error = table.peers[0].net.load_state(&[0xff; LARGE]).unwrap_err().to_string();
    assert_eq!(error, "bad `state`: invalid state: its last byte is bad");
    table.peers[0].net.load_state(&save_file(2)).unwrap();
    assert_eq!(finish(&mut table, calm), played(vec![0; LARGE], 0..500, 3));
    let refusal = Event::LoadRefused(table.peers[2].net.local_seats());
    assert!(table.peers.iter().all(|peer| peer.events.contains(&refusal) && replacements(peer).is_empty()));
}

#[test]
fn a_load_survives_whoever_comes_or_goes_at_any_moment_of_it() {
    let mut loaded = 0;
    for (moment, change) in
        (0..20).flat_map(|moment| ["join", "watch", "guest dies", "host dies"].map(|it| (moment * 70, it)))
    {
        let open = || {
            let mut config = trusting(620);
            (config.seats, config.start_with, config.timeout) = (4, Some(3), ms(1500));
            config
        };
        let mut table = table(3, 60, |_, config| {
            *config = open();
            console(LARGE)
        });
        table.run(ms(1000), calm);
        match change {
            // One who comes is well on its way when the load begins.
            "join" => table.add(console(LARGE), Role::Join(1), open()),
            "watch" => table.add(console(LARGE), Role::Watch(1), open()),
            _ => table.peers[0].net.load_state(&save_file(2)).unwrap(),
        }
        table.run(ms(moment / 2), calm);
        match change {
            "guest dies" => table.peers[2].alive = false,
            "host dies" => table.peers[0].alive = false,
            _ => table.peers[0].net.load_state(&save_file(2)).unwrap(),
        }
        finish(&mut table, calm);
        assert!(table.peers.iter().all(|peer| peer.net.stats().desyncs == 0), "{change} at {moment}");
        assert!(change == "host dies" || replacements(&table.peers[1]).len() == 1, "{change} at {moment}");
        assert!(change != "join" || table.peers[3].net.local_seats() == Seats::from(Seat(3)));
        loaded += usize::from(change == "host dies") * replacements(&table.peers[1]).len();
    }
    assert!((1..20).contains(&loaded), "the host died too early or too late every time: {loaded}");
}

#[test]
fn offline_a_state_is_loaded_after_the_next_frame() {
    let mut net = Match::offline(console(LARGE), config(|_| {})).unwrap();
    (0..10).for_each(|_| _ = net.tick(Time::ZERO, calm));
    net.load_state(&save_file(2)).unwrap();
    (0..10).for_each(|_| _ = net.tick(Time::ZERO, calm));
    assert!(net.events().any(|event| event == Event::StateReplaced(Frame(11))));
    assert_eq!(net.checksum(), Some(played(save_file(2), 11..20, 2)));
}
