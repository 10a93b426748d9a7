//! What a frame holds for a seat besides its input: a player's message, or a fact of the engine's.

use crate::codec::{Malformed, Reader};
use crate::{Frame, Seat, Seats, limits};

/// What a command says. The numbers are those of the wire and of replays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// The game's own bytes.
    Message = 0,
    /// A vote of replay format 1, for a rematch with whoever is there. The bytes are the seat's loadout.
    BlindVote = 1,
    /// A vote for a rematch. The bytes are the seats that it is to be played by, and then the loadout.
    Vote = 2,
    /// The loadout of a player who has taken the seat in a running match.
    Loadout = 3,
    /// The seat is empty from this frame on.
    Left = 4,
    /// The same, because its player gave the match up.
    Resigned = 5,
    /// The game stands still on this frame if the seat is empty.
    Awaited = 6,
    /// A player's answer to a state that the host would load. The bytes are the state's id, and then 1 for yes.
    Consent = 7,
}

impl Kind {
    /// Whether it comes from the seat's own player. The others are marks that the session makes, and have no bytes.
    pub fn is_sent(self) -> bool {
        self <= Kind::Loadout || self == Kind::Consent
    }
}

/// A message from a seat or about it, applied on one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Command {
    pub frame: Frame,
    pub seat: Seat,
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

impl Command {
    pub fn message(frame: Frame, seat: Seat, bytes: Vec<u8>) -> Command {
        Command { frame, seat, kind: Kind::Message, bytes }
    }

    pub fn mark(frame: Frame, seat: Seat, kind: Kind) -> Command {
        Command { frame, seat, kind, bytes: Vec::new() }
    }

    pub fn vote(seat: Seat, players: Seats, loadout: &[u8]) -> Command {
        Command { frame: Frame(0), seat, kind: Kind::Vote, bytes: [&players.0.to_le_bytes(), loadout].concat() }
    }

    pub fn consent(seat: Seat, id: u64, yes: bool) -> Command {
        Command { frame: Frame(0), seat, kind: Kind::Consent, bytes: [&id.to_le_bytes()[..], &[yes.into()]].concat() }
    }

    /// The state's id and whether the answer is yes, if it is an answer to a load.
    pub fn as_consent(&self) -> Option<(u64, bool)> {
        let (id, answer) = self.bytes.split_first_chunk().filter(|_| self.kind == Kind::Consent)?;
        Some((u64::from_le_bytes(*id), answer == [1]))
    }

    /// Reads the bytes of a command whose kind has this number.
    pub fn read(frame: Frame, seat: Seat, kind: u8, reader: &mut Reader<'_>) -> Result<Command, Malformed> {
        let (kind, most) = match kind {
            0 => (Kind::Message, limits::COMMAND),
            1 => (Kind::BlindVote, limits::LOADOUT),
            2 => (Kind::Vote, 2 + limits::LOADOUT),
            3 => (Kind::Loadout, limits::LOADOUT),
            4 => (Kind::Left, 0),
            5 => (Kind::Resigned, 0),
            6 => (Kind::Awaited, 0),
            7 => (Kind::Consent, 9),
            _ => return Err(Malformed),
        };
        Ok(Command { frame, seat, kind, bytes: reader.blob(most)?.to_vec() })
    }

    /// The players and the loadout, if it is a vote.
    pub fn as_vote(&self) -> Option<(Seats, &[u8])> {
        match self.kind {
            Kind::BlindVote => Some((Seats::NONE, &self.bytes)),
            Kind::Vote => self.bytes.split_first_chunk().map(|(seats, rest)| (Seats(u16::from_le_bytes(*seats)), rest)),
            _ => None,
        }
    }
}

/// The seats and bytes of a frame's commands of one kind.
pub(crate) fn of_kind(commands: &[Command], kind: Kind) -> impl Iterator<Item = (Seat, &[u8])> {
    commands.iter().filter(move |command| command.kind == kind).map(|command| (command.seat, &command.bytes[..]))
}

/// The empty seats that a frame waits for.
pub(crate) fn awaited(commands: &[Command], present: Seats) -> Seats {
    of_kind(commands, Kind::Awaited).map(|(seat, _)| seat).collect::<Seats>() - present
}
