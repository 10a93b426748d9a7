//! The `physics` program, run as a user runs it, over loopback.

use std::process::Command;

use crate::process::{self, Process};

#[test]
fn a_match_survives_a_crash_and_replays_with_no_false_alarm() {
    let folder = tempfile::tempdir().unwrap();
    let start = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_physics"));
        Process::start(command.args(arguments.split_whitespace()).current_dir(&folder))
    };
    process::survives_a_crash(start, "");
}
