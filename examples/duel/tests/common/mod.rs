//! Where the recorded matches are.

use std::path::PathBuf;

/// The digital inputs of one of the nine recorded matches.
pub fn recorded(number: u32) -> PathBuf {
    let data = std::env::var_os("TICKBACK_DATA").expect("TICKBACK_DATA names the folder of recorded data");
    PathBuf::from(data).join(format!("inputs/match{number:02}.digital.txt"))
}
