//! One client as the referee sees it: what it has sent, and what of that is played.

use std::collections::VecDeque;
use std::time::Duration;

use super::terms::{Budget, Judge, LEAD, cost};
use crate::codec::{Malformed, Reader};
use crate::input::{Command, Kind};
use crate::link::Allowance;
use crate::protocol::message::Member;
use crate::protocol::packet::{Form, Pace};
use crate::protocol::record::{self, Record, Ruling};
use crate::session::feed::Cursor;
use crate::session::frames::Frames;
use crate::session::stream::Stream;
use crate::{Frame, Offence, Seats, Time};

/// How long the last input stands in for late ones. After that the neutral one does.
const REPEAT: Duration = Duration::from_millis(150);
/// Whatever a client does wrong within this long of a strike is part of that strike.
const STRIKE_LENGTH: Duration = Duration::from_secs(1);
/// A client is removed at this many strikes that have not expired.
const STRIKES: usize = 5;
const STRIKE_LIFE: Duration = Duration::from_secs(60);

/// When a client did something wrong, of late.
#[derive(Default)]
pub(super) struct Strikes(Vec<Time>);

impl Strikes {
    /// Counts something that it did wrong. Returns whether that is a new strike.
    pub fn add(&mut self, now: Time) -> bool {
        self.0.retain(|&at| now.since(at) < STRIKE_LIFE);
        let new = self.0.last().is_none_or(|&last| now.since(last) >= STRIKE_LENGTH);
        self.0.extend(new.then_some(now));
        new
    }

    pub fn are_full(&self) -> bool {
        self.0.len() >= STRIKES
    }
}

pub(super) struct Uplink {
    pub seats: Seats,
    start: Frame,
    /// Whether its seats are played. A newcomer's are from when its first frame arrives.
    pub present: bool,
    pub strikes: Strikes,
    /// Packets over the rate since its last strike for a flood.
    pub excess: u32,
    /// About a desync.
    pub questions: Allowance,

    /// The version of the roster that went out on its link.
    pub told: Option<u64>,
    pub fed: Cursor,
    /// The frames that it has both written and been fed, and when that last rose.
    pub progress: (Frame, Time),
    /// The answer to its last pace, until that is sent.
    pub echo: Option<Pace>,

    pub stream: Stream,
    /// A ring of the rows of frames that are still open.
    rows: Vec<u8>,
    /// The row that was played last, and how many frames ago one was in time.
    played: Vec<u8>,
    missed: u64,
    /// Each waits for the frame that it names, or for the next open one.
    pub commands: VecDeque<Command>,
    budget: Budget,
}

impl Uplink {
    pub fn new(member: &Member, neutral: &[u8], fed: Cursor, now: Time) -> Uplink {
        let played = neutral.repeat(member.seats.len());
        Uplink {
            seats: member.seats,
            start: member.start,
            present: false,
            strikes: Strikes::default(),
            excess: 0,
            questions: Allowance::new(1, 2),
            told: None,
            progress: (fed.next, now),
            fed,
            echo: None,
            stream: Stream::new(member.start, vec![0; played.len()]),
            rows: vec![0; LEAD as usize * played.len()],
            played,
            missed: 0,
            commands: VecDeque::new(),
            budget: Budget::default(),
        }
    }

    /// Whether a frame of its stream has arrived, so that it knows of its seats.
    pub fn has_written(&self) -> bool {
        self.stream.end() > self.start
    }

    /// Reads a block or a piece of its stream. Returns whether a command was dropped for being over the budget.
    pub fn read(
        &mut self,
        frames: &Frames,
        form: Form,
        reader: &mut Reader<'_>,
        parsed: &mut Vec<Record>,
    ) -> Result<bool, Offence> {
        let (open, mut overspent) = (frames.log.confirmed(), false);
        let take = |frame: Frame, row: &[u8], records: &[u8]| {
            if records.len() > record::PER_FRAME {
                return Err(Malformed);
            }
            Record::read_all(records, frame, (self.seats, Seats::NONE), parsed)?;
            for record in parsed.drain(..) {
                let Record::Command(command) = record else { return Err(Malformed) };
                if self.budget.spend(frame, &command, frames.rules.setup.tick_rate) {
                    self.commands.push_back(command);
                } else {
                    overspent = true;
                }
            }
            if frame >= open {
                self.rows[(frame.0 % LEAD) as usize * row.len()..][..row.len()].copy_from_slice(row);
            }
            Ok(())
        };
        let findings = self.stream.read(form, reader, open + LEAD, take)?;
        self.stream.trim(self.stream.end());
        if findings.beyond { Err(Offence::TooFarAhead) } else { Ok(overspent) }
    }

    /// Enters its inputs and commands for the first open frame in the log, and what is wrong with them in `ruling`.
    pub fn play(&mut self, frames: &mut Frames, neutral: &[u8], judge: &dyn Judge, ruling: &mut Ruling) {
        let (frame, size, width) = (frames.log.confirmed(), neutral.len(), self.played.len());
        let late = frame >= self.stream.end();
        if late {
            self.missed += 1;
            ruling.late = ruling.late | self.seats;
        } else {
            self.missed = 0;
            self.played.copy_from_slice(&self.rows[(frame.0 % LEAD) as usize * width..][..width]);
        }
        for (index, seat) in self.seats.iter().enumerate() {
            let input = &mut self.played[index * size..][..size];
            if late && self.missed > frames.rules.frames_in(REPEAT).max(1) {
                input.copy_from_slice(neutral);
            } else if late {
                judge.repeat_bytes(input);
            } else if !judge.input(seat, input) {
                input.copy_from_slice(neutral);
                ruling.inputs = ruling.inputs | seat.into();
            }
            frames.log.set(frame, seat, input);
        }
        let mut room = record::PER_FRAME;
        while let Some(command) = self.commands.pop_front_if(|it| it.frame <= frame && cost(it) <= room) {
            room -= cost(&command);
            if command.kind != Kind::Message || judge.command(command.seat, &command.bytes) {
                frames.log.add_command(Command { frame, ..command });
            } else {
                ruling.commands = ruling.commands | command.seat.into();
            }
        }
    }
}
