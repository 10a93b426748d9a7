//! The `arena` program, run as a user runs it, over loopback.

use std::io::{BufRead, BufReader, read_to_string};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// A running `arena --headless --json`, which is killed when dropped.
struct Run(Child, BufReader<ChildStderr>);

impl Run {
    fn start(folder: &TempDir, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
        command.args(arguments.split_whitespace()).args(["--headless", "--json"]).current_dir(folder);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        Run(child, stderr)
    }

    /// Reads standard error up to `words`, and returns the rest of that line.
    fn hear(&mut self, words: &str) -> String {
        let after = |line: String| Some(line.split_once(words)?.1.to_owned());
        (&mut self.1).lines().map_while(Result::ok).find_map(after).unwrap_or_else(|| panic!("no {words:?}"))
    }

    /// The exit status, and what is left of standard error.
    fn end(&mut self) -> (Option<i32>, String) {
        let said = read_to_string(&mut self.1).unwrap();
        (self.0.wait().unwrap().code(), said)
    }

    fn report(mut self) -> Value {
        let (status, said) = self.end();
        assert_eq!(status, Some(0), "{said}");
        let report: Value = serde_json::from_reader(self.0.stdout.take().unwrap()).unwrap();
        assert_eq!(report["end"], "finished", "{said}");
        report
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn report(arguments: &str) -> Value {
    Run::start(&TempDir::new().unwrap(), arguments).report()
}

/// Plays a refereed match of four, in which one is killed and started again. Returns the referee's report.
fn one_of_four_rejoins(options: &str, before_the_kill: Duration) -> Value {
    let folder = TempDir::new().unwrap();
    let mut referee =
        Run::start(&folder, &format!("referee --listen 127.0.0.1:0 --players 4 --record proof {options}"));
    let address = referee.hear("listening on ");
    let join = |player: usize| Run::start(&folder, &format!("join {address} --seat-file {player}.seat"));
    let mut players: Vec<_> = (0..4).map(join).collect();
    players[3].hear("the match is on");
    sleep(before_the_kill);
    drop(players.pop());
    referee.hear("the referee stood in for player ");
    players.push(join(3));
    referee.hear(" joined at frame ");

    let reports: Vec<_> = players.into_iter().map(Run::report).collect();
    let (truth, proof) = (referee.report(), Run::start(&folder, "replay proof --verify").report());
    println!("{truth}");
    for report in &reports {
        assert!(["frames", "checksum", "winners", "desyncs"].iter().all(|key| report[key] == truth[key]), "{report}");
    }
    assert_eq!((&proof["frames"], &proof["checksum"]), (&truth["frames"], &truth["checksum"]));
    assert!(truth["desyncs"] == 0 && truth["substituted"].as_u64() > Some(0));
    assert_eq!(truth["departures"].as_array().unwrap().len(), 1);
    truth
}

#[test]
fn a_referee_and_four_finish_together_though_one_is_killed() {
    assert_eq!(one_of_four_rejoins("--frames 540", Duration::from_secs(1))["frames"], 540);
}

#[test]
#[ignore = "plays a whole match in real time"]
fn they_play_on_to_a_winner() {
    let truth = one_of_four_rejoins("--mode deathmatch --seed 1", Duration::from_secs(10));
    assert!(truth["winners"].as_array().unwrap().len() == 1 && truth["kills"].as_u64() >= Some(10));
}

#[test]
fn a_referee_names_one_who_tampers_and_removes_them() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("script"), "0100000000000000\n0\n").unwrap();
    let mut referee = Run::start(&folder, "referee --listen 127.0.0.1:0 --frames 480");
    let address = referee.hear("listening on ");
    let [honest, mut cheat] = ["", "--inputs script"].map(|how| Run::start(&folder, &format!("join {address} {how}")));
    let (status, said) = cheat.end();
    assert!(status == Some(1) && said.ends_with("that the game does not permit\n"), "{said}");
    referee.hear("sent an input that the game does not permit");
    assert_eq!(honest.report()["checksum"], referee.report()["checksum"]);
}

#[test]
fn the_players_are_told_when_the_referee_is_lost() {
    let folder = TempDir::new().unwrap();
    let mut referee = Run::start(&folder, "referee --listen 127.0.0.1:0");
    let join = format!("join {}", referee.hear("listening on "));
    let mut players = [(); 2].map(|()| Run::start(&folder, &join));
    players.iter_mut().for_each(|player| _ = player.hear("the match is on"));
    drop(referee);
    players.iter_mut().for_each(|player| _ = player.hear("connection interrupted: the referee"));
}

#[test]
fn a_mesh_agrees_with_offline_play_in_the_mode_of_its_host() {
    let folder = TempDir::new().unwrap();
    let script = "0000005000200100 0000b00000e00100\n".repeat(20) + "00ff00b050000200 201\n";
    std::fs::write(folder.path().join("script"), script).unwrap();
    let start = |command: &str| Run::start(&folder, &format!("{command} --inputs script --frames 270"));
    let mut host = start("host --listen 127.0.0.1:0 --mode flag");
    let guest = start(&format!("join {} --rtt 100 --loss 0.02", host.hear("listening on ")));
    let [host, guest, offline, other] =
        [host, guest, start("offline --mode flag"), start("offline")].map(|run| run.report()["checksum"].clone());
    assert!(host == offline && guest == offline && other != offline);
}

#[test]
fn check_passes_in_every_mode() {
    for mode in ["deathmatch", "teams", "flag", "royale"] {
        let report = report(&format!("check --players 16 --frames 720 --mode {mode}"));
        assert_eq!([&report["frames"], &report["random_frames"], &report["max_depth"]], [720, 720, 8]);
    }
}

#[test]
fn bots_win_a_match_and_a_frame_limit_repeats_rounds() {
    let teams = report("offline --players 6 --mode teams --seed 1");
    assert!([json!([0, 2, 4]), json!([1, 3, 5])].contains(&teams["winners"]) && teams["rounds"] == 1, "{teams}");
    let endless = report("offline --players 16 --frames 8000 --seed 1");
    assert!(endless["frames"] == 8000 && endless["rounds"].as_u64() > Some(1), "{endless}");
}

#[test]
fn a_wrong_call_is_named_and_exits_with_2() {
    for (arguments, cause) in [
        ("offline --mode golf", "royale"),
        ("offline --players 17", "from 2 to 16"),
        ("referee", "--listen"),
        ("referee --listen 127.0.0.1:0 --seat-file seat", "a referee has no seat"),
        ("referee --listen 127.0.0.1:0 --session ggrs", "a referee"),
    ] {
        let (status, said) = Run::start(&TempDir::new().unwrap(), arguments).end();
        assert!(status == Some(2) && said.contains(cause), "{arguments}: {said}");
    }
}
