//! Each check of the oracle is shown a wrong frame, state or effect.

use super::*;
use crate::lab::tests::fails;
use crate::{EffectStatus::*, Setup};

/// Adds up its one seat's inputs, and emits each 5. It does not permit 9.
struct Sum;

impl Game for Sum {
    type State = u8;
    type Input = u8;
    type Effect = u8;

    fn id(&self) -> &str {
        "sum"
    }

    fn start(&self, _: &Setup) -> u8 {
        0
    }

    fn step(&self, sum: &mut u8, tick: &mut Tick<'_, Self>) {
        *sum += tick.inputs()[0];
        if tick.inputs()[0] == 5 {
            tick.emit(5);
        }
    }

    fn permits_input(&self, _: Seat, input: &u8) -> bool {
        *input != 9
    }

    fn permits_command(&self, _: Seat, bytes: &[u8]) -> bool {
        bytes.last() != Some(&9)
    }
}

/// What one process shows of frame 0, on which its player gave `given`.
struct Case {
    given: u8,
    refereed: bool,
    member: bool,
    /// What a fellow member confirmed.
    fellows_hash: Option<u64>,
    entries: Vec<Entry>,
    promised: Vec<Command>,
    effects: Vec<(u64, EffectStatus)>,
    checksum: Option<Checksum>,
}

fn state(sum: u8) -> Entry {
    Entry::Replaced { frame: Frame(0), round: Round::first(Setup::new(1)), state: vec![sum] }
}

fn frame(number: u64, input: u8, commands: &[Command], checksum: Option<Checksum>) -> Entry {
    let (frame, present, commands) = (Frame(number), Seats::first(1), commands.to_vec());
    Entry::Confirmed { frame, present, inputs: vec![input], commands, checksum, again: false }
}

fn command(promised_for: u64, last: u8) -> Command {
    let bytes = [&promised_for.to_le_bytes()[..], &[last]].concat();
    Command::message(Frame(promised_for), Seat(0), bytes)
}

fn check(spoil: impl FnOnce(&mut Case)) -> Verdict {
    let mut case = Case {
        given: 1,
        refereed: false,
        member: true,
        fellows_hash: None,
        entries: vec![state(0), frame(0, 1, &[], Some(1u8.checksum()))],
        promised: Vec::new(),
        effects: Vec::new(),
        checksum: None,
    };
    spoil(&mut case);
    let mut truth = Truth {
        game: Sum,
        inputs: &mut |_, _| case.given,
        neutral_frames: 0,
        frame_limit: Frame(10),
        decided: None,
        ledger: Ledger { circles: vec![Circle { own: 2, fellows: vec![1, 2] }], ..Ledger::default() },
        court: case.refereed.then(Court::default),
    };
    case.fellows_hash.into_iter().try_for_each(|hash| truth.ledger.enter(Frame(0), hash, Some(0)))?;
    let mut oracle = Oracle::new();
    oracle.promised.extend(case.promised);
    let effect = |&(frame, status)| Effect { frame: Frame(frame), key: None, occurrence: 0, value: 5, status };
    let circle = Circle { own: 1, fellows: vec![1, 2] };
    let seen = Seen {
        effects: &case.effects.iter().map(effect).collect::<Vec<_>>(),
        announced: false,
        own_seats: Seats::first(1),
        own_from: Frame(0),
        circle: case.member.then_some(&circle),
        checksum: case.checksum,
    };
    // The state comes in an update of its own, as it does in a match.
    oracle.journal.entries().push(case.entries.remove(0));
    oracle.check(&mut truth, &Seen { effects: &[], checksum: None, ..seen })?;
    oracle.journal.entries().extend(case.entries);
    oracle.check(&mut truth, &seen)
}

#[test]
fn a_wrong_frame_or_state_fails() {
    assert_eq!(check(|case| case.checksum = Some(1u8.checksum())), Ok(()));
    fails(check(|case| case.checksum = Some(2u8.checksum())), "its confirmed state");
    fails(check(|case| case.entries[1] = frame(0, 1, &[], Some(2u8.checksum()))), "its state after frame 0");
    fails(check(|case| case.entries[1] = frame(1, 1, &[], None)), "when frame 0 was next");
    fails(check(|case| case.given = 2), "not what its player gave");
    fails(check(|case| case.fellows_hash = Some(7)), "differs from a fellow member's");
    fails(check(|case| case.member = false), "no member confirmed");
    fails(check(|case| case.entries[0] = state(3)), "a state that no peer had");
    fails(check(|case| case.entries.push(state(0))), "without an event");
    fails(check(|case| drop(case.entries.remove(0))), "before it had a state");
}

#[test]
fn a_command_out_of_place_fails() {
    let play = |promised: &[Command], played: &[Command], refereed| {
        check(|case| {
            (case.promised, case.entries[1], case.refereed) = (promised.to_vec(), frame(0, 1, played, None), refereed)
        })
    };
    let [first, second, later, forbidden] = [command(0, 1), command(0, 2), command(1, 1), command(0, 9)];
    let both = [first.clone(), second.clone()];
    assert_eq!(play(&both, &both, false), Ok(()));
    fails(play(&both, &[second, first.clone()], false), "out of order");
    fails(play(&both, &[first.clone(), first], false), "repeated or moved");
    fails(play(&both, &[later], false), "repeated or moved");
    fails(play(&both, &both[..1], false), "was lost");
    fails(play(&[], &[forbidden], true), "does not permit");
}

#[test]
fn an_input_that_no_referee_could_have_played_fails() {
    let play = |input, member| {
        check(|case| (case.refereed, case.member, case.entries[1]) = (true, member, frame(0, input, &[], None)))
    };
    assert_eq!(play(0, true), Ok(()));
    fails(play(9, true), "does not permit");
    fails(play(2, true), "it made up");
    fails(play(0, false), "neither its player's nor the referee's");
}

#[test]
fn an_effect_out_of_turn_fails() {
    let play = |input, effects: &[(u64, EffectStatus)]| {
        check(|case| {
            (case.given, case.entries[1], case.effects) = (input, frame(0, input, &[], None), effects.to_vec())
        })
    };
    assert_eq!(play(5, &[(0, Predicted), (0, Confirmed)]), Ok(()));
    assert_eq!(play(1, &[(0, Predicted), (0, Cancelled)]), Ok(()));
    fails(play(5, &[(0, Predicted), (0, Predicted)]), "played twice");
    fails(play(5, &[(0, Confirmed)]), "without being open");
    fails(play(1, &[(0, Predicted), (0, Confirmed)]), "does not have");
    fails(play(1, &[(1, Predicted), (1, Cancelled)]), "could still return");
    fails(play(5, &[]), "never confirmed");
    fails(play(1, &[(0, Predicted)]), "still open");
}
