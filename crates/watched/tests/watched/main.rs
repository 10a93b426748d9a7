//! Watched memory, used as a game and the engine use it.

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod linux;
mod matches;
mod model;
mod surface;

use tickback::state::{Snapshot, State};

fn snapshot(state: &mut impl State) -> Snapshot {
    let mut snapshot = Snapshot::default();
    state.snapshot(&mut snapshot).unwrap();
    snapshot
}

fn saved(state: &impl State) -> Vec<u8> {
    let mut bytes = Vec::new();
    state.save(&mut bytes);
    bytes
}
