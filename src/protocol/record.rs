//! What rides on a frame beside the inputs.

use super::message::Member;
use crate::codec::{self, Malformed, Put, Reader};
use crate::input::Command;
use crate::{Frame, Seat, Seats, limits};

/// Bytes of records on one frame of a member's stream.
pub(crate) const PER_FRAME: usize = 1024;

const COMMAND: u8 = 0;
const REMATCH: u8 = 1;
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
    out.extend_from_slice(&[if command.rematch { REMATCH } else { COMMAND }, command.seat.0]);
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

    /// Reads all the records of `frame` into `out`. Commands must be for `seats`.
    pub fn read_all(bytes: &[u8], frame: Frame, seats: Seats, out: &mut Vec<Record>) -> Result<(), Malformed> {
        out.clear();
        let mut reader = Reader(bytes);
        let mut room = (limits::QUEUED_COMMANDS + limits::SEATS) * seats.len();
        while !reader.is_empty() {
            out.push(match reader.u8()? {
                kind @ (COMMAND | REMATCH) => {
                    let seat = Some(Seat(reader.u8()?)).filter(|&seat| seats.contains(seat)).ok_or(Malformed)?;
                    room = room.checked_sub(1).ok_or(Malformed)?;
                    let limit = if kind == REMATCH { limits::LOADOUT } else { limits::COMMAND };
                    let bytes = reader.blob(limit)?.to_vec();
                    Record::Command(Command { frame, seat, rematch: kind == REMATCH, bytes })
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
        let mut records = Vec::new();
        Record::read_all(&[200, 2, 0xff, 0xff, COMMAND, 0, 1, 7], Frame(0), Seats::first(1), &mut records).unwrap();
        assert!(matches!(&records[..], [Record::Command(command)] if command.bytes == [7]));
        assert_eq!(Record::read_all(&[200, 3, 0xff], Frame(0), Seats::first(1), &mut records), Err(Malformed));
    }
}
