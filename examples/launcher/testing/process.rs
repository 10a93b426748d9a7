//! Runs a demo's program for its tests, which take this file by its path.

use std::io::{BufRead, BufReader, read_to_string};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use serde_json::Value;

pub const BAD_LINK: &str = "--rtt 100 --jitter 10 --loss 0.05 --duplicate 0.02 --corrupt 0.02";
/// Only a process that hangs is silent for this long.
const PATIENCE: Duration = Duration::from_secs(300);

/// A running process, which is killed when dropped.
pub struct Process {
    child: Child,
    lines: Receiver<String>,
    heard: String,
}

#[derive(Debug)]
pub struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Process {
    /// Starts it with no window.
    pub fn start(command: &mut Command) -> Process {
        command.args(["--headless", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (stderr, (sender, lines)) = (BufReader::new(child.stderr.take().unwrap()), channel());
        thread::spawn(move || stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Process { child, lines, heard: String::new() }
    }

    fn next_line(&mut self) -> Option<String> {
        let line = self.lines.recv_timeout(PATIENCE);
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "the process hangs after {}", self.heard);
        line.ok().inspect(|line| self.heard += &format!("{line}\n"))
    }

    /// Reads standard error up to `words`, and returns the rest of that line.
    #[track_caller]
    pub fn expect(&mut self, words: &str) -> String {
        while let Some(line) = self.next_line() {
            if let Some((_, rest)) = line.split_once(words) {
                return rest.into();
            }
        }
        panic!("no {words:?} in {}", self.heard)
    }

    pub fn wait(mut self) -> Outcome {
        while self.next_line().is_some() {}
        let stdout = read_to_string(self.child.stdout.take().unwrap()).unwrap();
        Outcome { status: self.child.wait().unwrap().code(), stdout, stderr: self.heard.clone() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Outcome {
    /// The report of a process that finished. It must be all of standard output.
    #[track_caller]
    pub fn finished(&self) -> Value {
        let report: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"));
        assert_eq!((self.status, &report["end"]), (Some(0), &"finished".into()), "{self:?}");
        report
    }

    /// Checks that it failed, and that its last line has all of `causes`.
    #[track_caller]
    pub fn fails(&self, causes: &[&str]) {
        let last = self.stderr.lines().last().unwrap_or_default();
        assert!(self.status == Some(1) && causes.iter().all(|cause| last.contains(cause)), "{self:?}");
    }
}

/// Checks that all ended on one frame with one state, and saw no desync on the way.
pub fn agree(reports: &[Value]) {
    for report in reports {
        assert!(report["checksum"].is_string(), "{report}");
        assert_eq!((&report["frames"], &report["checksum"]), (&reports[0]["frames"], &reports[0]["checksum"]));
        assert_eq!(report["desyncs"].as_u64().unwrap_or(0), 0, "{report}");
    }
}

/// Bots play over a bad link. The guest is killed and comes back, a spectator comes late, and the replay verifies.
/// `start` runs the program with some arguments.
pub fn survives_a_crash(start: impl Fn(&str) -> Process, hosts_options: &str) {
    let rules = "--frames 480 --seed 1 --on-desync end";
    let mut host = start(&format!("host --listen 127.0.0.1:0 {rules} --record match.replay {hosts_options}"));
    let address = host.expect("listening on ");
    let join = format!("join {address} {rules} {BAD_LINK} --seat-file seat");
    let mut guest = start(&join);
    guest.expect("the match is on");
    // Long enough for some frames, and far too short for all of them.
    thread::sleep(Duration::from_secs(1));
    drop(guest);
    // The host cannot go on alone, so however slow this machine is, both of these find the match running.
    let mut spectator = start(&format!("watch {address} {rules}"));
    spectator.expect("the match is on");
    let guest = start(&join);
    host.expect("player 2 joined at frame");
    let [host, guest, spectator] = [host, guest, spectator].map(|peer| peer.wait().finished());
    assert!(host["frames"] == 480 && host["rollbacks"].as_u64() > Some(0) && guest["rollbacks"].as_u64() > Some(0));
    let replay = start("replay match.replay --verify").wait().finished();
    assert!(replay["verified"].as_u64() >= Some(480), "{replay}");
    agree(&[host, guest, spectator, replay]);
}
