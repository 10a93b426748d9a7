//! Inputs written down in a text file.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, io};

use super::Input;
use crate::text::{self, quote};
use crate::{Frame, Seat};

/// The widest number, in bytes, which is also the widest input.
const WIDEST: usize = 256;

/// Inputs for any number of seats and frames, read from text.
///
/// The text has one line a frame and one hexadecimal number a seat; `#` starts a comment. A number is an input's
/// bytes, with the first byte in the lowest digits.
///
/// ```
/// use tickback::input::Script;
/// use tickback::{Frame, Seat};
///
/// let script: Script = "0001 0100\n0002 0200 # the second frame".parse()?;
/// script.check::<u16>()?;
/// assert_eq!(script.input::<u16>(Seat(1), Frame(3)), 0x0200);
/// # Ok::<(), tickback::input::InvalidScript>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Script {
    /// Every number in turn, lowest byte first and without its high zero bytes.
    bytes: Vec<u8>,
    /// Number `n` is `bytes[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    columns: usize,
    /// The line and width of each number that is wider than all before it.
    widenings: Vec<(usize, usize)>,
}

impl Script {
    /// The longest text, in bytes: more than a day of play for two 16-bit inputs.
    pub const MAX_BYTES: usize = 64 << 20;

    /// Reads a file in UTF-8 or UTF-16. An error leaves the path for the caller to add.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Script> {
        text::load(path.as_ref(), Script::MAX_BYTES, Script::from_str)
    }

    /// The frames that the script has before it repeats.
    pub fn frames(&self) -> u64 {
        ((self.bounds.len() - 1) / self.columns) as u64
    }

    /// The numbers on each line.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Names the first line with a number that is too wide for `I`. Call it once, before playing.
    pub fn check<I: Input>(&self) -> Result<(), InvalidScript> {
        if I::SIZE > WIDEST {
            return Err(InvalidScript(format!("the game's input has {} bytes, and the limit is {WIDEST}", I::SIZE)));
        }
        match self.widenings.iter().find(|(_, width)| *width > I::SIZE) {
            Some((line, width)) => Err(InvalidScript(format!(
                "line {line}: a number takes {width} bytes, but the game's input has {}",
                I::SIZE
            ))),
            None => Ok(()),
        }
    }

    /// What `seat` plays on `frame`. Lines repeat from the top and columns from the left.
    ///
    /// A number that [`check`](Script::check) refuses, or that does not decode, gives the blank input.
    pub fn input<I: Input>(&self, seat: Seat, frame: Frame) -> I {
        let at = (frame.0 % self.frames()) as usize * self.columns + seat.index() % self.columns;
        let number = &self.bytes[self.bounds[at] as usize..self.bounds[at + 1] as usize];
        let mut padded = [0; WIDEST];
        padded[..number.len()].copy_from_slice(number);
        padded.get(..I::SIZE).filter(|_| number.len() <= I::SIZE).and_then(I::decode).unwrap_or_else(I::blank)
    }

    fn push_line(&mut self, line: usize, content: &str) -> Result<(), String> {
        let before = self.bounds.len();
        for word in content.split_whitespace() {
            let width = self.push_number(word)?;
            if width > self.widenings.last().map_or(0, |&(_, widest)| widest) {
                self.widenings.push((line, width));
            }
        }
        let (found, expected) = (self.bounds.len() - before, self.columns);
        if expected != 0 && found != expected {
            return Err(format!("expected {expected} numbers, as on the lines before, but found {found}"));
        }
        self.columns = found;
        Ok(())
    }

    /// Returns the number's width in bytes.
    fn push_number(&mut self, word: &str) -> Result<usize, String> {
        let digits = word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word);
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(format!("{} is not a hexadecimal number", quote(word)));
        }
        let pairs = digits.trim_start_matches('0').as_bytes().rchunks(2);
        let width = pairs.len();
        if width > WIDEST {
            return Err(format!("a number takes {width} bytes, and the limit is {WIDEST}"));
        }
        let value = |digit: &u8| char::from(*digit).to_digit(16).unwrap_or(0) as u8;
        self.bytes.extend(pairs.map(|pair| pair.iter().fold(0, |byte, digit| byte << 4 | value(digit))));
        self.bounds.push(self.bytes.len() as u32);
        Ok(width)
    }
}

impl FromStr for Script {
    type Err = InvalidScript;

    fn from_str(text: &str) -> Result<Script, InvalidScript> {
        if text.len() > Script::MAX_BYTES {
            return Err(InvalidScript(format!("it has {} bytes, and the limit is {}", text.len(), Script::MAX_BYTES)));
        }
        let mut script = Script { bytes: Vec::new(), bounds: vec![0], columns: 0, widenings: Vec::new() };
        for (line, content) in text::lines(text) {
            script.push_line(line, content).map_err(|cause| InvalidScript(text::fault(text, line, cause)))?;
        }
        if script.columns == 0 {
            return Err(InvalidScript("it has no inputs".into()));
        }
        Ok(script)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").field("frames", &self.frames()).field("columns", &self.columns).finish()
    }
}

/// Why a text is not a [`Script`] for this game, with the line at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid input script: {0}")]
pub struct InvalidScript(String);
