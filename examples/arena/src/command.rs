//! What players say beside their input: pauses, chat and the choice of mode.

use bytemuck::{Contiguous, Pod, Zeroable};
use tickback::{Seat, Seats};

use crate::{Contest, Mode, SECOND, World};

/// How long a player whose pause another has ended must wait to pause again, so that nobody can hold a match up.
const HUSH_FRAMES: u16 = 30 * SECOND;

/// A command, as sent with `Match::send_command`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command<'a> {
    /// Stops the game for all. It is not a toggle, so that two who pause at once stay paused.
    Pause,
    /// Ends anyone's pause.
    Resume,
    /// A line of chat: up to [`Line::BYTES`], and no control characters.
    Say(&'a str),
    /// Starts a round in this mode, if it comes from [`Contest::chooser`].
    Play(Mode),
}

impl<'a> Command<'a> {
    /// The command that these bytes are, if they are one.
    pub fn parse(bytes: &'a [u8]) -> Option<Command<'a>> {
        match bytes {
            b"p" => Some(Command::Pause),
            b"r" => Some(Command::Resume),
            [b's', words @ ..] => speech(words).map(Command::Say),
            [b'm', mode] => Mode::from_integer(*mode).map(Command::Play),
            _ => None,
        }
    }

    /// The bytes to send.
    pub fn to_bytes(self) -> Vec<u8> {
        match self {
            Command::Pause => b"p".into(),
            Command::Resume => b"r".into(),
            Command::Say(words) => [b"s", words.as_bytes()].concat(),
            Command::Play(mode) => vec![b'm', mode as u8],
        }
    }
}

fn speech(bytes: &[u8]) -> Option<&str> {
    let fit = |words: &&str| (1..=Line::BYTES).contains(&words.len()) && !words.contains(char::is_control);
    str::from_utf8(bytes).ok().filter(fit)
}

/// A line of chat. It is in the state, so that those who join late or seek in a replay read it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Line {
    /// The [`Contest::age`] at which it was said.
    pub at: u32,
    /// Who said it.
    pub seat: Seat,
    length: u8,
    bytes: [u8; Line::BYTES],
}

impl Line {
    /// The most that one holds.
    pub const BYTES: usize = 58;

    /// What was said, unless the line is blank.
    pub fn words(&self) -> Option<&str> {
        speech(self.bytes.get(..self.length.into())?)
    }
}

impl Contest {
    /// Who may choose the mode: seat 0, unless the host has fixed it.
    pub fn chooser(&self) -> Option<Seat> {
        self.open.get().then_some(Seat(0))
    }

    /// The frames until a seat may pause.
    fn hushed_for(&self, seat: Seat) -> u16 {
        self.hushed[seat.index() % 16]
    }
}

impl<const N: usize> World<N> {
    /// Carries out a seat's command. Bytes that are none, and what that seat may not do, change nothing.
    pub fn obey(&mut self, seat: Seat, bytes: &[u8]) {
        let contest = &mut self.contest;
        match Command::parse(bytes) {
            Some(Command::Pause) if contest.hushed_for(seat) == 0 => contest.pausers = contest.pausers | seat.into(),
            Some(Command::Resume) => {
                (contest.pausers - seat.into()).iter().for_each(|other| contest.hushed[other.index()] = HUSH_FRAMES);
                contest.pausers = Seats::NONE;
            }
            Some(Command::Say(words)) => {
                contest.chat.rotate_right(1);
                contest.chat[0] = Line { at: contest.age, seat, length: words.len() as u8, ..Line::zeroed() };
                contest.chat[0].bytes[..words.len()].copy_from_slice(words.as_bytes());
            }
            Some(Command::Play(mode)) if contest.chooser() == Some(seat) => {
                (contest.mode, contest.pausers) = (mode.into(), Seats::NONE);
                self.new_round();
            }
            _ => {}
        }
    }
}
