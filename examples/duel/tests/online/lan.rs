//! The list of matches on the local network.

use std::net::UdpSocket;
use std::time::Duration;

use serde_json::{Value, json};
use tickback::lan::{Beacon, PORT, Search};
use tickback::transport::Udp;
use tickback::{Clock, Config, Match};

use crate::assert_agree;
use crate::net::{Machine, is_inside};
use crate::process::{Process, eventually};
use crate::servers::demo;

fn open(machine: &Machine, arguments: &str) -> Process {
    let mut host = demo("duel", machine, arguments);
    host.expect("listening on");
    host
}

/// The list, in order of names, once it has `count` matches.
#[track_caller]
fn list(machine: &Machine, count: usize) -> Vec<Value> {
    eventually("the list is complete", || {
        let mut matches = demo("duel", machine, "list").finished().0["matches"].as_array().unwrap().clone();
        matches.sort_by_key(|it| it["name"].to_string());
        (matches.len() >= count).then_some(matches)
    })
}

#[test]
#[ignore = "needs root"]
fn the_only_match_of_a_game_is_joined_rejoined_and_watched_with_no_address() {
    let (_switch, [a, b]) = Machine::switch();
    let _other_game = demo("arena", &a, "host --listen 0.0.0.0:7001");
    let folder = tempfile::TempDir::new().unwrap();
    let join = format!("join --lan --seat-file {}", folder.path().join("seat").display());
    let mut guest = demo("duel", &b, &join);
    guest.expect("looking for matches");
    let host = open(&a, "host --listen 0.0.0.0:7000 --frames 1200");
    guest.expect("the match is on");
    let mut spectator = demo("duel", &a, "watch --lan");
    spectator.expect("10.0.0.1:7000  playing  0 of 2 seats free");
    drop(guest);
    let guest = demo("duel", &b, &join);
    assert_agree(&[&host.finished().0, &guest.finished().0, &spectator.finished().0], 1200);
}

#[test]
#[ignore = "needs root"]
fn several_matches_are_listed_and_only_one_that_can_be_entered_is_chosen() {
    let (_switch, [a, b]) = Machine::switch();
    a.run("ip addr add 10.0.0.9/24 dev lan");
    let locked = open(&a, "host --listen 10.0.0.9:7000 --name a --password secret --frames 60");
    let _others = [
        open(&a, "referee --listen [::]:7001 --name b\x1b[2J"),
        open(&b, "host --listen 0.0.0.0:7002 --name c"),
        open(&b, "host --listen 0.0.0.0:7003 --unlisted"),
        open(&b, "host --listen 127.0.0.1:7004"),
    ];
    let version = tickback::Game::version(&duel::Duel);
    let entry = |address, name, free_seats, needs_password| {
        json!({
            "address": address, "name": name, "version": version, "seats": 2, "free_seats": free_seats,
            "needs_password": needs_password, "started": false,
        })
    };
    let all = [
        entry("10.0.0.9:7000", "a", 1, true),
        entry("10.0.0.1:7001", "b?[2J", 2, false),
        entry("10.0.0.2:7002", "c", 1, false),
    ];
    assert_eq!(list(&a, 3), all);
    assert_eq!(list(&b, 3), all);
    let [undecided, guest] = ["join --lan", "join --lan --password secret"].map(|it| demo("duel", &b, it));
    undecided.fails(1, "there are 2 matches");
    assert_agree(&[&locked.finished().0, &guest.finished().0], 60);
}

#[test]
#[ignore = "needs root"]
fn with_no_match_to_enter_the_cause_is_named() {
    let (empty, alone) = (Machine::offline(), Machine::offline());
    let _locked = open(&alone, "host --listen 0.0.0.0:7000 --password secret");
    let [none, locked] = [&empty, &alone].map(|machine| demo("duel", machine, "join --lan"));
    demo("duel", &empty, "join --lan 127.0.0.1:7000").fails(2, "cannot be used with");
    demo("duel", &empty, &format!("host --listen 0.0.0.0:7000 --name {}", "n".repeat(65))).fails(2, "limit is 64");
    none.fails(1, "no match was found");
    locked.fails(1, "but it needs --password");
}

#[test]
#[ignore = "needs root"]
fn a_beacon_answers_only_whole_questions_of_its_own_network_and_only_while_its_match_lives() {
    if !is_inside() {
        let (_switch, [machine]) = Machine::switch();
        return machine.run_this_test();
    }
    let (config, clock, socket) = (Config::default(), Clock::start(), Udp::bind("10.0.0.1:7000").unwrap());
    for (address, cause) in [("127.0.0.1:7", "another machine"), ("[2001:db8::1]:7", "IPv6"), ("0.0.0.0:0", "no port")]
    {
        assert!(Beacon::open("", &config, address.parse().unwrap()).unwrap_err().to_string().contains(cause));
    }
    let mut beacon = Beacon::open("name", &config, socket.local_addr()).unwrap();
    let mut net = Match::host(duel::Duel, config, socket).unwrap();
    let mut serve = |net: &mut Match<_>| {
        net.poll(clock.now());
        beacon.poll(clock.now(), net);
    };

    let mut question = [0; 192];
    question[..6].copy_from_slice(b"TBLN\x01\0");
    let askers = [("127.0.0.1", 192), ("10.0.0.1", 191), ("10.0.0.1", 192)].map(|(own, length)| {
        let asker = UdpSocket::bind((own, 0)).unwrap();
        asker.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
        asker.send_to(&question[..length], ("10.0.0.1", PORT)).unwrap();
        asker
    });
    let length = eventually("an answer", || {
        serve(&mut net);
        askers[2].recv(&mut [0; 2000]).ok()
    });
    assert!(length <= question.len() && askers[..2].iter().all(|asker| asker.recv(&mut [0; 2000]).is_err()));

    let mut searches = [(); 2].map(|()| Search::open().unwrap());
    for count in [1, 0] {
        eventually("both lists follow", || {
            serve(&mut net);
            (searches.each_mut().map(|search| search.poll(clock.now()).count()) == [count; 2]).then_some(())
        });
        net.leave();
    }
}
