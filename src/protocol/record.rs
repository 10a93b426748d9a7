//! What rides on a frame beside the inputs.

use super::message::Member;
use crate::codec::{self, Malformed, Put, Reader};
use crate::input::{Command, Kind};
use crate::{Frame, Seat, Seats, limits};

/// Bytes of records on one frame of a member's stream.
pub(crate) const PER_FRAME: usize = 1024;

const COMMAND: u8 = 0;
/// A command of another kind than the game's own.
const ENGINE: u8 = 1;
const CHECK: u8 = 2;
const SEATING: u8 = 3;
const RULING: u8 = 4;

pub(crate) enum Record {
    Command(Command),
    /// The low half of the checksum of the state at a frame.
    Check(Frame, u32),
    Seating(Box<Member>),
    Ruling(Ruling),
}

/// The seats that the referee found fault with on one frame.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Ruling {
    pub late: Seats,
    pub inputs: Seats,
    pub commands: Seats,
    pub floods: Seats,
}

impl Ruling {
    pub fn is_empty(&self) -> bool {
        *self == Ruling::default()
    }

    /// The part that concerns `seats`.
    pub fn on(self, seats: Seats) -> Ruling {
        let Ruling { late, inputs, commands, floods } = self;
        Ruling { late: late & seats, inputs: inputs & seats, commands: commands & seats, floods: floods & seats }
    }
}

pub(crate) fn put_command(command: &Command, out: &mut Vec<u8>) {
    match command.kind {
        Kind::Message => out.extend_from_slice(&[COMMAND, command.seat.0]),
        kind => out.extend_from_slice(&[ENGINE, command.seat.0, kind as u8]),
    }
    out.put_blob(&command.bytes);
}

impl Record {
    /// Appends the record to those of `frame`.
    pub fn put(&self, frame: Frame, out: &mut Vec<u8>) {
        match self {
            Record::Command(command) => put_command(command, out),
            Record::Check(checked, sum) => {
                out.push(CHECK);
                out.put_varint(frame.since(*checked));
                out.extend_from_slice(&sum.to_le_bytes());
            }
            Record::Seating(member) => {
                out.push(SEATING);
                out.put_blob(&codec::encode(member));
            }
            Record::Ruling(Ruling { late, inputs, commands, floods }) => {
                out.push(RULING);
                [late, inputs, commands, floods].iter().for_each(|seats| out.put_varint(seats.0.into()));
            }
        }
    }

    /// Reads all the records of `frame` into `out`. Commands must be from `seats`, and marks about any of `marked`.
    pub fn read_all(
        bytes: &[u8],
        frame: Frame,
        (seats, marked): (Seats, Seats),
        out: &mut Vec<Record>,
    ) -> Result<(), Malformed> {
        out.clear();
        let mut reader = Reader(bytes);
        let mut room = (limits::QUEUED_COMMANDS + 2 * limits::SEATS) * seats.len() + 2 * marked.len();
        while !reader.is_empty() {
            out.push(match reader.u8()? {
                record @ (COMMAND | ENGINE) => {
                    let seat = Seat(reader.u8()?);
                    let kind = if record == ENGINE { reader.u8()? } else { Kind::Message as u8 };
                    let command = Command::read(frame, seat, kind, &mut reader)?;
                    let allowed = if command.kind.is_sent() { seats } else { marked };
                    room = room.checked_sub(1).filter(|_| allowed.contains(seat)).ok_or(Malformed)?;
                    Record::Command(command)
                }
                CHECK => {
                    let checked = frame.0.checked_sub(reader.varint()?).ok_or(Malformed)?;
                    Record::Check(Frame(checked), u32::from_le_bytes(reader.array()?))
                }
                SEATING => Record::Seating(codec::decode(reader.blob(PER_FRAME)?)?),
                RULING => {
                    let mut seats = || reader.count(u16::MAX.into()).map(|bits| Seats(bits as u16));
                    Record::Ruling(Ruling { late: seats()?, inputs: seats()?, commands: seats()?, floods: seats()? })
                }
                // One of a later release gives its length. It is forwarded with its stream, unread.
                _ => {
                    reader.blob(PER_FRAME)?;
                    continue;
                }
            });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_from_the_future_is_skipped_by_its_length() {
        let (mut records, seats) = (Vec::new(), (Seats::first(1), Seats::NONE));
        Record::read_all(&[200, 2, 0xff, 0xff, COMMAND, 0, 1, 7], Frame(0), seats, &mut records).unwrap();
        assert!(matches!(&records[..], [Record::Command(command)] if command.bytes == [7]));
        assert_eq!(Record::read_all(&[200, 3, 0xff], Frame(0), seats, &mut records), Err(Malformed));
    }
}
