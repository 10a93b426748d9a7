//! A client's own stream, which it writes ahead of the feed and sends up to the referee.

use std::collections::VecDeque;
use std::time::Duration;

use super::terms::{Budget, PACKET_RATE, cost};
use crate::codec::expand;
use crate::input::Command;
use crate::link::{Allowance, LinkId, Wire};
use crate::net::Net;
use crate::protocol::packet::{Pace, Source};
use crate::protocol::record;
use crate::session::frames::{Frames, Sampler};
use crate::session::pacing::PACE_INTERVAL;
use crate::session::repeats::Repeats;
use crate::session::sender::Sender;
use crate::session::stream::Stream;
use crate::{Frame, Seats, Time};

pub(super) struct OwnStream {
    pub seats: Seats,
    pub start: Frame,
    pub stream: Stream,
    pub outbox: VecDeque<Command>,
    /// The input delay leaves the match's frames before this one neutral.
    pub neutral_until: Frame,
    /// When the first tick of this update was due, until a packet has gone out for it.
    pub stamp: Option<Pace>,
    acknowledged: Frame,
    repeats: Repeats,
    budget: Budget,
    row: Vec<u8>,
    records: Vec<u8>,
    pace_due: Time,
    resend: Time,
    packets: Allowance,
}

impl OwnStream {
    pub fn new(seats: Seats, start: Frame, input_size: usize) -> OwnStream {
        let row = vec![0; seats.len() * input_size];
        OwnStream {
            seats,
            start,
            stream: Stream::new(start, row.clone()),
            outbox: VecDeque::new(),
            neutral_until: Frame(0),
            stamp: None,
            acknowledged: start,
            repeats: Repeats::default(),
            budget: Budget::default(),
            row,
            records: Vec::with_capacity(record::PER_FRAME),
            pace_due: Time::ZERO,
            resend: Time::ZERO,
            // Well under the referee's limit, however long the frames that wait for an acknowledgement are.
            packets: Allowance::new(PACKET_RATE * 2 / 5, PACKET_RATE / 10),
        }
    }

    pub fn handle_want(&mut self, low: u16) {
        let end = self.stream.end();
        self.acknowledged = Frame(expand(low, end.0)).clamp(self.acknowledged, end);
    }

    pub fn trim(&mut self) {
        self.stream.trim(self.acknowledged);
    }

    /// Writes the next frame, and enters it in the log as a prediction.
    pub fn write(&mut self, frames: &mut Frames, neutral: &[u8], sampler: Sampler<'_>) {
        let (log, frame, size) = (&mut frames.log, self.stream.end(), neutral.len());
        self.records.clear();
        // A frame that is already closed is only there to keep the stream whole.
        if frame < log.confirmed() {
            return self.stream.push(&self.row, &[]);
        }
        for (index, seat) in self.seats.iter().enumerate() {
            let input = &mut self.row[index * size..][..size];
            if frame < self.neutral_until {
                input.copy_from_slice(neutral)
            } else {
                sampler(seat, frame, input)
            }
            log.set(frame, seat, input);
        }
        let (mut room, tick_rate) = (record::PER_FRAME, frames.rules.setup.tick_rate);
        while let Some(command) =
            self.outbox.pop_front_if(|it| cost(it) <= room && self.budget.spend(frame, it, tick_rate))
        {
            room -= cost(&command);
            record::put_command(&command, &mut self.records);
            if log.present(frame).contains(command.seat) {
                log.add_command(Command { frame, ..command });
            }
        }
        self.stream.push(&self.row, &self.records);
    }

    /// Sends all that the referee lacks, if there was a tick or there has been none for a while.
    pub fn send(&mut self, net: &mut Net, wire: &mut dyn Wire, link: LinkId, confirmed: Frame, period: Duration) {
        let (now, stamp, before) = (net.links.now.time, self.stamp.take(), net.links.traffic().packets_sent);
        if (stamp.is_none() && now < self.resend) || !self.packets.has_room(now) {
            return;
        }
        self.resend = now + period * 3 / 2;
        let Some(mut sender) = Sender::new(net, wire, link) else { return };
        if let Some(stamp) = stamp.filter(|_| now >= self.pace_due) {
            self.pace_due = now + PACE_INTERVAL;
            sender.pace(stamp);
        }
        sender.want(Source::Direct, confirmed);
        let from = self.repeats.first(&mut sender, &self.stream, self.acknowledged..self.stream.end());
        sender.frames(Source::Direct, &self.stream, from, self.stream.end());
        sender.send();
        self.packets.charge(now, (net.links.traffic().packets_sent - before) as u32);
    }
}
