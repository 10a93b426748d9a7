//! Scripts, traces and scenarios as editors and spreadsheets save them.

use tickback::lab::Scenario;
use tickback::transport::Trace;

const SCENARIO: &str = "# café\nframes = 60\ninputs = 'script'\n[link]\ntrace = 'trace'\n";
const SCRIPT: &str = "# café\n0001 0100\n0002 0200\n0003 0300\n";
const TRACE: &str = "# café\n0 20\n100 lost\n120 81.5\n";

/// Plays a scenario from these three files, and gives the run's digest.
fn play(files: [Vec<u8>; 3]) -> Result<u64, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in ["scenario", "script", "trace"].iter().zip(files) {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let outcome = Scenario::load(folder.path().join("scenario")).and_then(|it| it.play());
    outcome.map(|it| it.digest).map_err(|error| error.to_string())
}

/// Plays the clean files, with another in the place of one.
fn play_with(clean: &str, bytes: impl Into<Vec<u8>>) -> Result<u64, String> {
    let bytes = bytes.into();
    play([SCENARIO, SCRIPT, TRACE].map(|text| if text == clean { bytes.clone() } else { text.into() }))
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn utf16_and_a_latin1_comment_give_the_same_run() {
    let clean = play_with(SCRIPT, SCRIPT).unwrap();
    assert_ne!(play_with(SCRIPT, "1 2").unwrap(), clean);
    assert_ne!(play_with(TRACE, "0 20").unwrap(), clean);
    for text in [SCENARIO, SCRIPT, TRACE] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let latin1 = text.chars().map(|it| it as u8).collect();
        for bytes in [utf16(&windows, u16::to_le_bytes), utf16(&windows, u16::to_be_bytes), windows.into(), latin1] {
            assert_eq!(play_with(text, bytes), Ok(clean), "{text}");
        }
    }
}

#[test]
fn what_is_not_text_is_refused_with_its_line() {
    assert!(play_with(SCRIPT, b"1 2\n3 \xe9").unwrap_err().contains("line 2: \"\u{fffd}\" is not a hexadecimal"));
    for text in [SCENARIO, SCRIPT, TRACE] {
        let error = play_with(text, utf16(text, u16::to_le_bytes)).unwrap_err();
        assert!(error.contains("line ") && error.contains("UTF-8"), "{error}");
    }
}

#[test]
fn a_scenario_file_that_sets_nothing_is_refused() {
    for text in ["", "\r\n", "\u{feff}# frames = 60\n"] {
        assert!(play_with(SCENARIO, text).unwrap_err().contains("scenario: it is empty"), "{text}");
    }
    assert_eq!("".parse(), Ok(Scenario::default()));
}

#[test]
fn commas_and_semicolons_part_the_columns_of_a_trace() {
    for separator in [",", ";", ", ", " ; "] {
        let rows = || TRACE.lines().skip(1);
        let plain: String = rows().map(|row| row.replace(' ', separator) + "\n").collect();
        let quoted = rows().map(|row| format!("\"{}\"\n", row.replace(' ', &format!("\"{separator}\""))));
        let padded = plain.replace('\n', &format!("{separator}\n{separator}{separator}\n"));
        for text in [plain, quoted.collect(), padded] {
            assert_eq!(text.parse(), Ok(TRACE.parse::<Trace>().unwrap()), "{text}");
            assert_eq!(format!("send_ms{separator}RTT_ms\n{text}").parse(), TRACE.parse::<Trace>());
        }
    }
}

#[test]
fn a_comma_in_a_number_or_a_missing_cell_is_never_guessed_at() {
    for (text, cause) in [
        ("0;20\n1,500;20", "line 2: `send_ms` is \"1,500\""),
        ("0 20,5", "line 1: `rtt_ms` is \"20,5\""),
        ("0 20\n12,5", "line 2: expected"),
        ("0,20\n12,5,30", "line 2: expected"),
        ("0,20\n#N/A,30", "line 2: \"#N/A,30\" holds a spreadsheet's error"),
        ("0,,20", "line 1: expected"),
        ("rtt_ms,send_ms\n20,0", "line 1: `send_ms` is \"rtt_ms\""),
    ] {
        let error = text.parse::<Trace>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
