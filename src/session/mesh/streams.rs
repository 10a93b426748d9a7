//! The members' streams as this peer holds them, and what follows from them: confirmed frames, votes and seatings.

use std::collections::VecDeque;

use crate::codec::{Malformed, Reader};
use crate::desync::{Tally, Votes};
use crate::input::{Command, InputLog, Kind};
use crate::protocol::message::Member;
use crate::protocol::packet::Form;
use crate::protocol::record::{self, Record};
use crate::session::foreign::Foreign;
use crate::session::frames::{Frames, Sampler};
use crate::session::roster::Player;
use crate::session::stream::Stream;
use crate::{Absence, Frame, Offence, PeerId, Seats, limits};

/// One member's stream. A row is how far ahead it was written, and then the inputs.
pub(super) struct Track {
    pub stream: Stream,
    start: Frame,
    /// Whether some of it came by way of another peer, so that a conflict is not the member's own doing.
    second_hand: bool,
    /// The frames that the member has confirmed at the least.
    pub floor: Frame,
}

pub(super) fn row_width(member: &Member, input_size: usize) -> usize {
    1 + member.seats.len() * input_size
}

impl Track {
    /// The stream of a member that has confirmed `floor` frames. `row` is its last before them.
    pub fn new(member: &Member, floor: Frame, row: Vec<u8>) -> Track {
        Track { stream: Stream::new(member.start.max(floor), row), start: member.start, second_hand: false, floor }
    }

    /// The frame that the member's clock has reached at the least.
    pub fn clock(&self) -> Option<Frame> {
        (self.stream.end() > self.start).then(|| self.stream.end() - 1 - self.stream.row()[0].into())
    }

    /// Whether all that there will ever be of it is held.
    pub fn is_complete(&self, player: &Player) -> bool {
        player.end.is_some_and(|end| self.stream.end() >= end)
    }
}

/// A seating, and where it was written.
pub(super) struct Seating {
    pub frame: Frame,
    pub writer: PeerId,
    pub member: Member,
}

/// The records that have been read or written, and not yet acted on.
pub(super) struct Pending {
    pub tally: Tally,
    /// Those whose frames are not confirmed.
    pub seatings: Vec<Seating>,
}

impl Pending {
    fn enter(&mut self, record: Record, frame: Frame, writer: PeerId, log: &mut InputLog) {
        match record {
            Record::Command(command) => log.add_command(Command { frame, ..command }),
            Record::Check(checked, vote) => self.tally.vote(checked, writer, vote),
            Record::Seating(member) => self.seatings.push(Seating { frame, writer, member: *member }),
            Record::Ruling(_) => {}
        }
    }
}

pub(super) struct Streams {
    pub of: Vec<Track>,
    /// This peer's index, here and in every other part.
    pub me: usize,
    /// The frames that every member has confirmed.
    pub stable: Frame,
    pub pending: Pending,
    /// This peer's records that wait for a frame.
    pub outbox: VecDeque<Record>,
    /// The seats that this peer's frames wait for.
    pub awaited: Seats,
    /// What carries the inputs, if the streams do not.
    pub foreign: Option<Box<dyn Foreign>>,
    row: Vec<u8>,
    records: Vec<u8>,
    parsed: Vec<Record>,
}

impl Streams {
    pub fn new(tracks: Vec<Track>, me: usize, confirmed: Frame) -> Streams {
        Streams {
            row: vec![0; tracks[me].stream.row().len()],
            of: tracks,
            me,
            stable: confirmed,
            pending: Pending { tally: Tally::new(confirmed), seatings: Vec::new() },
            outbox: VecDeque::with_capacity(32),
            awaited: Seats::NONE,
            foreign: None,
            records: Vec::with_capacity(2 * record::PER_FRAME),
            parsed: Vec::new(),
        }
    }

    #[inline]
    pub fn own(&self) -> &Stream {
        &self.of[self.me].stream
    }

    /// Writes this peer's next frame, `delay` ahead of its clock.
    #[inline]
    pub fn write(&mut self, own: &Member, log: &mut InputLog, delay: u32, sampler: Sampler<'_>) {
        let (frame, size) = (self.own().end(), log.input_size());
        debug_assert!(frame >= log.confirmed(), "no frame is confirmed before this peer has written it");
        self.row[0] = delay as u8;
        for (index, seat) in own.seats.iter().enumerate() {
            let input = &mut self.row[1 + index * size..][..size];
            sampler(seat, frame, input);
            log.set(frame, seat, input);
        }
        if self.foreign.is_some() {
            self.row[1..].fill(0);
        }
        self.records.clear();
        for seat in self.awaited.iter() {
            let mark = Command::mark(frame, seat, Kind::Awaited);
            record::put_command(&mark, &mut self.records);
            log.add_command(mark);
        }
        while let Some(record) = self.outbox.pop_front() {
            let used = self.records.len();
            record.put(frame, &mut self.records);
            if self.records.len() > record::PER_FRAME {
                self.records.truncate(used);
                self.outbox.push_front(record);
                break;
            }
            self.pending.enter(record, frame, own.id, log);
        }
        self.of[self.me].stream.push(&self.row, &self.records);
    }

    /// Reads frames of the player at `at`, which are `direct` if it sent them itself.
    #[inline]
    pub fn read(
        &mut self,
        (at, player): (usize, &Player),
        frames: &mut Frames,
        direct: bool,
        form: Form,
        reader: &mut Reader<'_>,
    ) -> Result<(), Offence> {
        // No one can have confirmed more than this peer has written.
        let horizon = self.own().end() + u64::from(frames.rules.window + limits::DELAY + 1);
        let limit = player.end.unwrap_or(horizon.max(player.member.start + 1));
        let arrived = self.foreign.as_ref().map(|foreign| foreign.arrived(at));
        let limit = arrived.map_or(limit, |arrived| limit.min(arrived));
        let marked = if frames.rules.absence == Absence::Continue { Seats::NONE } else { frames.all_seats() };
        let (track, log) = (&mut self.of[at], &mut frames.log);
        let (seats, size, held) = (player.member.seats, log.input_size(), track.stream.end());
        let findings = track.stream.read(form, reader, limit, |frame, row, records| {
            if u32::from(row[0]) > limits::DELAY || records.len() > record::PER_FRAME {
                return Err(Malformed);
            }
            if !records.is_empty() {
                Record::read_all(records, frame, (seats, marked), &mut self.parsed)?;
                for record in self.parsed.drain(..) {
                    match record {
                        // What arrives of a stream after its cut may hold such votes as the cut struck.
                        Record::Check(..) if player.end.is_some() => {}
                        Record::Ruling(_) | Record::Command(Command { kind: Kind::Left | Kind::Resigned, .. }) => {
                            return Err(Malformed);
                        }
                        Record::Command(_) | Record::Seating(_) if arrived.is_some() => return Err(Malformed),
                        record => self.pending.enter(record, frame, player.member.id, log),
                    }
                }
            }
            for (index, seat) in seats.iter().enumerate().filter(|_| arrived.is_none()) {
                log.set(frame, seat, &row[1 + index * size..][..size]);
            }
            Ok(())
        });
        track.second_hand |= !direct && track.stream.end() > held;
        // Two copies that conflict cannot be pinned on anyone. The checksums will show what came of it.
        match findings? {
            _ if !direct => Ok(()),
            findings if findings.beyond && arrived.is_none() => Err(Offence::TooFarAhead),
            findings if findings.conflict && !track.second_hand => Err(Offence::RewroteInput),
            _ => Ok(()),
        }
    }

    /// Confirms every frame of which all streams are held. It stops after one with a seating, and returns that.
    #[inline]
    pub fn confirm(&mut self, players: &[Player], log: &mut InputLog) -> Option<Seating> {
        let settled = self.foreign.as_mut().map_or(Frame(u64::MAX), |foreign| foreign.advance(log));
        let incomplete = self.of.iter().zip(players).filter(|(track, player)| !track.is_complete(player));
        let end = incomplete.map(|(track, _)| track.stream.end()).fold(settled, Frame::min);
        let seatings = &mut self.pending.seatings;
        if seatings.is_empty() {
            log.confirm(end);
            return None;
        }
        let due = (0..seatings.len()).filter(|&at| seatings[at].frame < end);
        let seating = due.min_by_key(|&at| (seatings[at].frame, seatings[at].writer)).map(|at| seatings.remove(at));
        log.confirm(seating.as_ref().map_or(end, |seating| seating.frame + 1));
        seating
    }

    /// Works out what every member has confirmed. No one writes a frame further ahead of its confirmed frames than
    /// its delay and the window, so a stream's end says this without a word on the wire.
    #[inline]
    pub fn find_stable(&mut self, players: &[Player], frames: &Frames) {
        let mut stable = frames.log.confirmed();
        for (at, track) in self.of.iter_mut().enumerate().filter(|&(at, _)| players[at].is_open()) {
            if at == self.me {
                track.floor = frames.log.confirmed();
            } else if let Some(clock) = track.clock() {
                track.floor = track.floor.max(clock - frames.rules.window.into());
            }
            // One whose stream has not begun is still being fed, and cannot hold up the frames before its start.
            stable = stable.min(if track.clock().is_some() { track.floor } else { track.start });
        }
        self.stable = self.stable.max(stable);
        debug_assert!(self.stable <= frames.log.confirmed(), "this peer is one of the members");
    }

    /// The votes on the oldest check, once no more can come.
    #[inline]
    pub fn poll_votes(&mut self, players: &[Player], frames: &Frames) -> Option<Votes> {
        self.pending.tally.close_if(|votes| {
            // A member writes its check within a window, a delay and a digest of the frame, unless it was being repaired.
            let overdue =
                frames.log.confirmed() - u64::from(2 * (frames.rules.window + limits::DELAY)) - limits::DIGEST;
            let mut voters = players.iter().filter(|it| it.end.is_none() && it.member.start < votes.frame);
            // Until a cut is made, the survivors do not hold the same votes of those who are leaving.
            !players.iter().any(Player::is_leaving)
                && (votes.frame < overdue || voters.all(|voter| votes.vote_of(voter.member.id).is_some()))
        })
    }

    /// The members whose seatings this peer has queued or holds, and that are not yet confirmed.
    pub fn promised(&self) -> impl Iterator<Item = &Member> {
        let queued =
            self.outbox.iter().filter_map(|it| if let Record::Seating(member) = it { Some(&**member) } else { None });
        queued.chain(self.pending.seatings.iter().map(|seating| &seating.member))
    }

    /// Forgets the frames that no member can need, and returns the first that one may.
    pub fn trim(&mut self, players: &[Player], confirmed: Frame) -> Frame {
        let open = self.of.iter().zip(players).filter(|(_, player)| player.is_open());
        let floor = open.map(|(track, _)| track.floor).fold(confirmed, Frame::min);
        self.of.iter_mut().for_each(|track| track.stream.trim(floor));
        floor
    }

    pub fn backlog(&self) -> u64 {
        let streams = self.of.iter().map(|track| track.stream.end().since(track.stream.first()));
        streams
            .chain([self.pending.tally.len(), self.outbox.len(), self.of.len()].map(|it| it as u64))
            .fold(0, u64::max)
    }
}
