//! A party of real `duel` processes, over loopback.

#[expect(dead_code, reason = "the rest is for the other demos")]
#[path = "../../launcher/testing/process.rs"]
mod process;

use std::process::Command;

use process::{BAD_LINK, Process};
use serde_json::Value;
use tempfile::TempDir;

struct Venue(TempDir);

impl Venue {
    fn new() -> Venue {
        Venue(TempDir::new().unwrap())
    }

    fn start(&self, arguments: &str) -> Process {
        Process::start(Command::new(env!("CARGO_BIN_EXE_duel")).args(arguments.split_whitespace()).current_dir(&self.0))
    }
}

/// Each match's players, such as "red green".
fn pairings(report: &Value) -> Vec<String> {
    let names = |it: &Value| format!("{} {}", it["seats"][0].as_str().unwrap(), it["seats"][1].as_str().unwrap());
    report["matches"].as_array().unwrap().iter().map(names).collect()
}

#[test]
fn five_play_ten_matches_while_the_host_leaves_a_player_is_killed_and_one_comes_late() {
    let venue = Venue::new();
    let mut host =
        venue.start("host --listen 127.0.0.1:0 --name red --rotation winner-stays --frames 120 --matches 3 --spectate");
    let first = host.expect("listening on ");
    // A guest needs no option to find that there is a party.
    let champion = format!("join {first} --name green --seat-file green.seat --record green.replay {BAD_LINK}");
    let mut green = venue.start(&champion);
    host.expect("green is here");
    let others = ["blue", "grey"].map(|name| venue.start(&format!("join {first} --name {name} --matches 10")));
    let host = host.wait().finished();

    green.expect("green is the host");
    green.expect("match 4 is");
    green.expect("the match is on");
    std::thread::sleep(std::time::Duration::from_millis(700));
    drop(green);
    let mut green = venue.start(&format!("{champion} --matches 10"));
    green.expect("match 5 is");
    let seat_file = std::fs::read_to_string(venue.0.path().join("green.seat")).unwrap();
    let door = seat_file.lines().rfind(|line| line.starts_with("peer ")).unwrap().trim_start_matches("peer ");
    let late = venue.start(&format!("join {door} --name pink --matches 10 {BAD_LINK}"));

    let reports = Vec::from_iter(others.into_iter().chain([green, late]).map(|process| process.wait().finished()));
    let (matches, pairs) = (reports[0]["matches"].as_array().unwrap(), pairings(&reports[0]));
    assert!(reports.iter().all(|report| report["matches"] == reports[0]["matches"]), "{reports:#?}");
    assert_eq!((matches.len(), &host["matches"].as_array().unwrap()[..]), (10, &matches[..3]));
    // Every match is a draw, which the challenger loses.
    assert!(
        pairs.iter().all(|pair| pair.starts_with("green ")) && pairs.windows(2).all(|it| it[0] != it[1]),
        "{pairs:?}"
    );
    assert!(pairs.contains(&"green pink".into()), "{pairs:?}");
    let replay = venue.start("replay green-10.replay --verify").wait().finished();
    assert_eq!((&replay["checksum"], &replay["seats"]), (&matches[9]["checksum"], &matches[9]["seats"]));
}

#[test]
fn with_no_command_bots_fill_the_party_and_a_set_keeps_its_players() {
    let report = Venue::new().start("--rotation winner-stays --first-to 2 --matches 3 --frames 30").wait().finished();
    let pairs = pairings(&report);
    assert!(pairs[0] == pairs[1] && pairs[1] != pairs[2] && pairs[2].starts_with("you "), "{pairs:?}");
    assert_eq!(report["matches"][1]["score"], serde_json::json!([2, 0]));
}

#[test]
fn one_referee_serves_two_parties() {
    let venue = Venue::new();
    let mut referee = venue.start("referee --listen 127.0.0.1:0 --parties 8 --frames 30");
    let address = referee.expect("listening on ");
    let join =
        |name: &str| venue.start(&format!("join {address} --party-code {} --name {name} --matches 2", &name[..1]));
    let reports = ["a1", "a2", "b1", "b2"].map(join).map(|process| process.wait().finished());
    for (pair, code) in reports.chunks(2).zip(['a', 'b']) {
        assert_eq!(pair[0]["matches"], pair[1]["matches"]);
        assert!(pairings(&pair[0]).iter().all(|names| names.matches(code).count() == 2), "{pair:?}");
    }
}
