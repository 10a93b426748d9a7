//! What the sync test finds in a game that keeps its own state.

use std::cell::Cell;

use tickback::check::{Trial, sync_test};
use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};
use tickback::{Frame, Game, Setup, Tick};

use crate::console::{calm, console};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    /// `save` leaves out a field that is set on frame 3, and first read on frame 90.
    Unsaved,
    /// Likewise one that each start sets to something else.
    UnsavedFromStart,
    Shown,
    FirstRun,
    /// Saving changes what the next step does.
    Saving,
    /// A rollback does not undo a count of steps.
    Counts,
    OtherChecksum,
    Full,
}

struct Flawed(Flaw, Cell<u8>);

struct World {
    saved: [u8; 4],
    stage: u8,
    flaw: Flaw,
}

impl State for World {
    fn save(&self, out: &mut Vec<u8>) {
        out.extend(self.saved);
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        self.saved[3] |= u8::from(self.flaw == Flaw::Saving && self.saved[0] > 0);
        into.bytes = self.saved.into();
        if self.flaw == Flaw::Full && self.saved[0] == 5 { Err(SaveFailed::new("no room")) } else { Ok(()) }
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.saved.load(bytes)
    }

    fn checksum(&mut self) -> Checksum {
        Checksum::of(&self.saved[..if matches!(self.flaw, Flaw::OtherChecksum | Flaw::Saving) { 3 } else { 4 }])
    }

    fn hashes_saved_bytes(&self) -> bool {
        self.flaw != Flaw::Saving
    }
}

impl Game for Flawed {
    type State = World;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "flawed"
    }

    fn start(&self, _: &Setup) -> World {
        self.1.set(self.1.get() + u8::from(self.0 == Flaw::UnsavedFromStart));
        World { saved: [0; 4], stage: self.1.get(), flaw: self.0 }
    }

    fn step(&self, world: &mut World, tick: &mut Tick<'_, Self>) {
        world.saved[0] += 1;
        match (self.0, tick.frame().0) {
            (Flaw::Unsaved, 3) => world.stage = 7,
            (Flaw::Unsaved | Flaw::UnsavedFromStart, 90) => world.saved[2] = world.stage,
            (Flaw::Shown, 20) => world.saved[2] = tick.is_shown().into(),
            (Flaw::FirstRun, 20) => world.saved[2] = tick.is_first_run().into(),
            (Flaw::Saving, 20) => world.saved[2] = world.saved[3],
            (Flaw::Counts, 20) => (world.stage, world.saved[2]) = (world.stage + 1, world.stage),
            _ => {}
        }
    }
}

fn tried(flaw: Flaw) -> String {
    let mut trial = Trial::default();
    trial.frames = 100;
    sync_test(Flawed(flaw, Cell::new(0)), &trial, calm).map_or_else(|it| it.to_string(), |frames| frames.to_string())
}

#[test]
fn a_sound_game_passes() {
    assert_eq!(tried(Flaw::None), "100");
    let mut trial = Trial::default();
    trial.frames = 70;
    assert_eq!(sync_test(console(1000), &trial, calm), Ok(Frame(70)));
}

#[test]
fn a_field_that_save_leaves_out_shows_in_a_game_that_has_started_afresh() {
    assert_eq!(tried(Flaw::Unsaved), "frame 90: bytes[2..3] is 07 at first and 00 in a new game that loaded frame 64");
    let found = tried(Flaw::UnsavedFromStart);
    assert!(found.starts_with("frame 90: bytes[2..3] is 0") && found.ends_with("in another new game"), "{found}");
}

#[test]
fn a_state_that_depends_on_a_hint_is_found() {
    for flaw in [Flaw::Shown, Flaw::FirstRun] {
        assert_eq!(tried(flaw), "frame 20: bytes[2..3] is 01 at first and 00 with other hints");
    }
}

#[test]
fn a_save_that_changes_the_state_or_fails_is_found() {
    assert_eq!(
        tried(Flaw::Saving),
        "frame 31: bytes[2..4] is 01 01 at first and 00 00 when nothing is saved on the way"
    );
    assert_eq!(tried(Flaw::Full), "frame 5: the state could not be saved: no room");
}

#[test]
fn a_failure_gives_the_offset_and_a_false_claim_about_the_checksum_is_found() {
    assert_eq!(tried(Flaw::Counts), "frame 20: bytes[2..3] is 00 at first and 01 after a rollback of depth 1");
    assert_eq!(
        tried(Flaw::OtherChecksum),
        "frame 0: `hashes_saved_bytes` is true, but the checksum is not that of the bytes"
    );
}
