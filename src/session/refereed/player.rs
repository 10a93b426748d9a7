//! One client as the referee sees it: what it has sent, and what of that is played.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Budget, Judge, LEAD, Ruling, cost};
use crate::codec::{Malformed, Reader};
use crate::input::Command;
use crate::link::{Allowance, LinkId};
use crate::session::message::Member;
use crate::session::pacing::Pace;
use crate::session::record::{self, Record};
use crate::session::shared::{Play, Shared};
use crate::session::stream::Stream;
use crate::session::{Offence, Reason};
use crate::{Frame, Time};

/// How long the last input stands in for late ones. After that the neutral one does.
const REPEAT: Duration = Duration::from_millis(150);
/// Whatever a client does wrong within this long of a strike is part of that strike.
const STRIKE_LENGTH: Duration = Duration::from_secs(1);
/// A client is removed at this many strikes within their life.
const STRIKES: usize = 5;
const STRIKE_LIFE: Duration = Duration::from_secs(60);

pub(super) struct Player {
    pub member: Member,
    /// Why it is out, and from which frame.
    pub closed: Option<(Reason, Frame)>,
    /// Whether its seats are played. A newcomer's are from when its first frame arrives.
    pub present: bool,
    /// Since when its seats have been empty, if it may be on the way back to them.
    pub lost: Option<Time>,
    pub strikes: Vec<Time>,
    /// Packets over the rate since its last strike.
    pub excess: u32,
    pub inquiries: Allowance,

    pub link: Option<LinkId>,
    pub reached: Time,
    pub interrupted: bool,
    /// The version of the roster that went out on its link.
    pub told: Option<u64>,
    /// The first frame of the feed that it lacks.
    pub next: Frame,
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

impl Player {
    pub fn new(shared: &Shared, member: Member, next: Frame) -> Player {
        let (played, now) = (shared.local.neutral.repeat(member.seats.len()), shared.awake());
        Player {
            closed: None,
            present: false,
            lost: None,
            strikes: Vec::new(),
            excess: 0,
            inquiries: Allowance::new(1, 2),
            link: None,
            reached: now,
            interrupted: false,
            told: None,
            next,
            progress: (next, now),
            echo: None,
            stream: Stream::new(member.start, vec![0; played.len()]),
            rows: vec![0; LEAD as usize * played.len()],
            played,
            missed: 0,
            commands: VecDeque::new(),
            budget: Budget::default(),
            member,
        }
    }

    pub fn is_open(&self) -> bool {
        self.closed.is_none()
    }

    /// Whether a frame of its stream has arrived, so that it knows of its seats.
    pub fn has_written(&self) -> bool {
        self.stream.end() > self.member.start
    }

    /// Reads a block or a piece of its stream. Returns whether a command was dropped for being over the budget.
    pub fn read(
        &mut self,
        play: &Play,
        piece: bool,
        reader: &mut Reader<'_>,
        parsed: &mut Vec<Record>,
    ) -> Result<bool, Offence> {
        let (open, mut overspent) = (play.log.confirmed(), false);
        let take = |frame: Frame, row: &[u8], records: &[u8]| {
            if records.len() > record::PER_FRAME {
                return Err(Malformed);
            }
            Record::read_all(records, frame, self.member.seats, parsed)?;
            for record in parsed.drain(..) {
                let Record::Command(command) = record else { return Err(Malformed) };
                if self.budget.spend(frame, &command, play.charter.setup.tick_rate) {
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
        let (stream, limit) = (&mut self.stream, open + LEAD);
        let findings =
            if piece { stream.read_piece(reader, limit, take) } else { stream.read_block(reader, limit, take) }?;
        stream.trim(stream.end());
        if findings.beyond { Err(Offence::TooFarAhead) } else { Ok(overspent) }
    }

    /// Enters its inputs and commands for the first open frame in the log, and what is wrong with them in `ruling`.
    pub fn play(&mut self, play: &mut Play, neutral: &[u8], judge: &dyn Judge, ruling: &mut Ruling) {
        let (frame, size, width) = (play.log.confirmed(), neutral.len(), self.played.len());
        let late = frame >= self.stream.end();
        if late {
            self.missed += 1;
            ruling.late = ruling.late | self.member.seats;
        } else {
            self.missed = 0;
            self.played.copy_from_slice(&self.rows[(frame.0 % LEAD) as usize * width..][..width]);
        }
        for (index, seat) in self.member.seats.iter().enumerate() {
            let input = &mut self.played[index * size..][..size];
            if late && self.missed > play.charter.frames_in(REPEAT).max(1) {
                input.copy_from_slice(neutral);
            } else if !late && !judge.input(seat, input) {
                input.copy_from_slice(neutral);
                ruling.inputs = ruling.inputs | seat.into();
            }
            play.log.set(frame, seat, input);
        }
        let mut room = record::PER_FRAME;
        while let Some(command) = self.commands.pop_front_if(|it| it.frame <= frame && cost(it) <= room) {
            room -= cost(&command);
            if command.rematch || judge.command(command.seat, &command.bytes) {
                play.log.add_command(Command { frame, ..command });
            } else {
                ruling.commands = ruling.commands | command.seat.into();
            }
        }
    }

    /// Counts something that it did wrong. Returns whether that is a new strike.
    pub fn strike(&mut self, now: Time) -> bool {
        self.strikes.retain(|&at| now.since(at) < STRIKE_LIFE);
        let new = self.strikes.last().is_none_or(|&last| now.since(last) >= STRIKE_LENGTH);
        if new {
            self.strikes.push(now);
            self.excess = 0;
        }
        new
    }

    pub fn has_struck_out(&self) -> bool {
        self.strikes.len() >= STRIKES
    }
}
