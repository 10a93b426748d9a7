//! Input scripts, and inputs that go through serde.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};
use tickback::input::{Bounded, Input, Script};
use tickback::{Frame, Seat};

fn script(text: &str) -> Script {
    text.parse().unwrap()
}

#[test]
fn a_script_repeats_its_lines_and_columns() {
    let script = script("1 a00\n2 b00\n3 c00\n");
    let played = |seat, frame| script.input::<u16>(Seat(seat), Frame(frame));
    assert_eq!([played(0, 0), played(1, 2), played(2, 4), played(15, u64::MAX)], [1, 0xc00, 2, 0xa00]);
    assert_eq!(script.input::<[u8; 3]>(Seat(1), Frame(0)), [0, 0xa, 0]);
    assert_eq!((script.frames(), script.columns()), (3, 2));
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    for text in [
        "\u{feff}# title\r\n\r\n00ff\t0001\r\n  0000  0A00 # note\r\n\r\n",
        "0xFF 0X1\r0 0xa00",
        "000000000000ff\u{a0}1\n0 a00#note",
    ] {
        assert_eq!(script(text).check::<u16>(), Ok(()));
        let played = [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2)];
        let played = played.map(|(seat, frame)| script(text).input::<u16>(Seat(seat), Frame(frame)));
        assert_eq!(played, [0xff, 1, 0, 0xa00, 0xff]);
    }
}

#[test]
fn a_bad_script_names_its_line_and_cause() {
    for (text, cause) in [
        ("", "it has no inputs"),
        ("# only\n\n", "it has no inputs"),
        ("0 0\r\n\r\n0 0g", "line 3: \"0g\" is not a hexadecimal number"),
        ("0,1", "line 1: \"0,1\" is not"),
        ("+1", "line 1: \"+1\" is not"),
        ("0x", "line 1: \"0x\" is not"),
        ("\u{1b}[2Jé", "\"\\u{1b}[2Jé\""),
        ("0 0\n# note\n0", "line 3: expected 2 numbers, as on the lines before, but found 1"),
        (&"f".repeat(513), "line 1: a number takes 257 bytes"),
        (&"0\n".repeat(Script::MAX_BYTES / 2 + 1), "the limit is"),
    ] {
        let error = text.parse::<Script>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_number_wider_than_the_input_is_found_before_play() {
    let script = script("ffff\n# note\n10001\n100000000");
    let error = script.check::<u16>().unwrap_err().to_string();
    assert!(error.ends_with("line 3: a number takes 3 bytes, but the game's input has 2"), "{error}");
    assert!(script.check::<u32>().unwrap_err().to_string().contains("line 4"));
    assert_eq!(script.check::<u64>(), Ok(()));
    assert_eq!(script.input::<u16>(Seat(0), Frame(1)), 0);
    assert!(script.check::<[u8; 257]>().is_err());
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Order {
    #[default]
    Wait,
    Say(String),
    Move(Vec<[u64; 32]>),
    Then(Box<Order>),
}

fn through_bytes<I: Input>(input: &I) -> Option<I> {
    let mut bytes = vec![0xee; I::SIZE];
    input.encode(&mut bytes);
    I::decode(&bytes)
}

#[test]
fn a_bounded_input_fits_or_is_refused() {
    let say = |length| Bounded::<Order, 8>::new(Order::Say("x".repeat(length)));
    assert_eq!(*through_bytes(&say(6).unwrap()).unwrap(), Order::Say("xxxxxx".into()));
    assert_eq!(say(7).unwrap_err().to_string(), "invalid input: it takes more than 8 bytes");
    assert_eq!(Bounded::<Order, 8>::blank().into_inner(), Order::Wait);
    assert_eq!(Bounded::<Order, 8>::decode(&[2, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f]), None);
    assert_eq!(Bounded::<Order, 256>::decode(&[3; 256]), None);
}

#[test]
fn a_type_that_cannot_be_read_back_is_refused() {
    #[derive(Debug, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
    }
    assert!(Bounded::<_, 8>::new(Untagged::Number(1)).unwrap_err().to_string().contains("cannot carry"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_widest_input_reads_back_from_a_script(input: [u8; 256]) {
        let text: String = input.iter().rev().map(|byte| format!("{byte:02x}")).collect();
        prop_assert_eq!(script(&text).input::<[u8; 256]>(Seat(0), Frame(0)), input);
    }

    #[test]
    fn what_decodes_from_any_bytes_encodes_to_the_same(bytes in prop::array::uniform32(prop_oneof![0..4u8, any::<u8>()])) {
        if let Some(input) = Bounded::<Order, 32>::decode(&bytes) {
            prop_assert_eq!(through_bytes(&input), Some(input));
        }
    }
}
