//! Turns a log into the feed, and the feed back into a log.
//!
//! A row is the set of present seats and then every seat's input. An absent seat's bytes stay as they were.

use std::collections::VecDeque;

use crate::codec::Malformed;
use crate::input::InputLog;
use crate::protocol::record::{self, Record, Ruling};
use crate::session::stream::Stream;
use crate::{Frame, Seats};

pub(in crate::session) fn row_width(seats: usize, input_size: usize) -> usize {
    2 + seats * input_size
}

fn present(row: &[u8]) -> Seats {
    Seats(u16::from_le_bytes([row[0], row[1]]))
}

/// Makes the feed from a log.
pub(in crate::session) struct FeedWriter {
    pub stream: Stream,
    /// Checksums that the members agreed on, to ride on the next frame.
    pub checks: VecDeque<(Frame, u32)>,
    /// A referee's ruling on the next frame.
    pub ruling: Ruling,
    row: Vec<u8>,
    records: Vec<u8>,
}

impl FeedWriter {
    pub fn new(log: &InputLog, first: Frame) -> FeedWriter {
        let row = vec![0; row_width(log.seats(), log.input_size())];
        let (mut stream, records) = (Stream::new(first, row.clone()), Vec::with_capacity(64));
        // It reaches as far back as the log does.
        stream.reserve(512);
        FeedWriter { stream, checks: VecDeque::with_capacity(64), ruling: Ruling::default(), row, records }
    }

    /// Adds the frames that the log has confirmed since the last call.
    pub fn extend(&mut self, log: &InputLog) {
        for frame in self.stream.end().until(log.confirmed()) {
            let (present, size) = (log.present(frame), log.input_size());
            self.row[..2].copy_from_slice(&present.0.to_le_bytes());
            for seat in present.iter() {
                self.row[2 + seat.index() * size..][..size].copy_from_slice(log.input(frame, seat));
            }
            self.records.clear();
            log.commands(frame).iter().for_each(|command| record::put_command(command, &mut self.records));
            while let Some((checked, sum)) = self.checks.pop_front_if(|check| check.0 <= frame) {
                Record::Check(checked, sum).put(frame, &mut self.records);
            }
            if !self.ruling.is_empty() {
                Record::Ruling(std::mem::take(&mut self.ruling)).put(frame, &mut self.records);
            }
            self.stream.push(&self.row, &self.records);
        }
    }
}

/// Confirms one frame of a feed in a log, and returns the ruling on it. Its checksums go to `check`.
pub(in crate::session) fn follow(
    log: &mut InputLog,
    (frame, row, records): (Frame, &[u8], &[u8]),
    parsed: &mut Vec<Record>,
    mut check: impl FnMut(Frame, u32),
) -> Result<Ruling, Malformed> {
    let (present, size) = (present(row), log.input_size());
    if !(present - Seats::first(log.seats())).is_empty() {
        return Err(Malformed);
    }
    Record::read_all(records, frame, (present, Seats::first(log.seats())), parsed)?;
    log.retract_commands(frame);
    let mut ruling = Ruling::default();
    for record in parsed.drain(..) {
        match record {
            Record::Command(command) => log.add_command(command),
            Record::Check(checked, sum) => check(checked, sum),
            Record::Ruling(given) => ruling = given,
            Record::Seating(_) => {}
        }
    }
    log.set_present(frame, present);
    for seat in present.iter() {
        let input = &row[2 + seat.index() * size..][..size];
        if frame < log.known_end(seat) { log.correct(frame, seat, input) } else { log.set(frame, seat, input) }
    }
    log.confirm(frame + 1);
    Ok(ruling)
}
