//! A client's frames: it writes its stream ahead of the feed, and predicts the frames between.

use std::time::Duration;

use super::{Client, LEAD, cost, steering};
use crate::codec::expand;
use crate::input::Command;
use crate::link::{Payload, Wire};
use crate::session::Offence;
use crate::session::follow::CATCH_UP;
use crate::session::mesh::{Context, PACE_INTERVAL, Sampler};
use crate::session::packet::{self, Section, Sender, Source};
use crate::session::record;
use crate::session::shared::Play;
use crate::{Frame, Time};

/// With no new frame for this long, the referee's clock may have stopped, and its answers no longer hold.
const STALE: Duration = Duration::from_millis(300);

impl Client {
    pub fn read_payload(&mut self, cx: &mut Context<'_>, payload: Payload<'_>) -> Result<(), Offence> {
        let Payload { link, mut kinds, mut reader } = payload;
        if link != self.following.sponsor {
            return Ok(());
        }
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            match section {
                Section::Pace(answer) => self.answers.read(answer, time_in_frames(cx), cx.play.log.confirmed()),
                Section::Want(Source::Direct, low) => {
                    let end = self.stream.end();
                    self.acknowledged = Frame(expand(low, end.0)).clamp(self.acknowledged, end);
                }
                Section::Block(Source::Feed) | Section::Piece(Source::Feed) => {
                    self.following.read(cx.shared, cx.play, &section, &mut reader)?;
                }
                _ => return Err(Offence::UnaskedStream),
            }
        }
        Ok(())
    }

    /// Writes the frames that are due, and moves the game to the delay behind them.
    ///
    /// Writing does not stop when the window is full, or a lost packet of the feed would make inputs late too.
    pub fn run_clock(&mut self, cx: &mut Context<'_>, elapsed: Duration, sampler: Sampler<'_>) {
        let (confirmed, awake, now) = (cx.play.log.confirmed(), cx.shared.awake(), time_in_frames(cx));
        if confirmed > self.fed.0 {
            self.fed = (confirmed, awake);
        }
        let stale = STALE + cx.play.pacer.period() * 2;
        if awake.since(self.fed.1).max(elapsed) > stale || !self.following.awaited.0.is_empty() {
            self.answers.forget();
        }
        let steered = self.answers.target(now);
        // With no answer to go by, the referee is a trip past the feed, and a packet takes another.
        let target = steered.unwrap_or_else(|| {
            let probe = cx.shared.links.get(self.following.sponsor).map(|link| &link.probe);
            let round_trip = probe.map_or(Duration::ZERO, |probe| probe.round_trip + probe.jitter);
            confirmed.0 as f64 + cx.play.pacer.frames_in(round_trip) + 1.5
        });
        while cx.play.pacer.is_due() {
            let (first, overdue) = (self.stream.end(), cx.play.pacer.overdue());
            self.stamp.get_or_insert(steering::stamp(now - overdue));
            // Frame 0 waits for everyone, so no one is late before it.
            let late = (target - first.0 as f64 - overdue).min(if confirmed == Frame(0) { 0.0 } else { f64::MAX });
            let end = (first + steering::frames_to_write(late)).min(confirmed + LEAD);
            first.until(end).for_each(|frame| self.write(cx, frame, sampler));
            if steered.is_some() {
                let may_fall = cx.shared.local.delay_may_change;
                // A tick that writes nothing comes off the delay, so that the game need not pause for it.
                self.delay.frames = self.delay.frames.saturating_sub((end == first && late < 0.0 && may_fall).into());
                self.delay.count(end.since(confirmed), cx.play.charter.window, may_fall);
            }
            cx.play.pacer.speed = if steered.is_some() { steering::speed(late) } else { 1.0 };
            self.tick(cx.play, end - self.delay(cx.shared).into());
        }
    }

    /// Moves the game towards `due`, as far as the window allows.
    fn tick(&mut self, play: &mut Play, due: Frame) {
        let (shown, full) = (play.pacer.frame, play.log.confirmed() + play.charter.window.into());
        let behind = due.min(full).since(shown);
        play.pacer.tick();
        play.pacer.frame = shown + behind.min(2 + behind / 4).min(CATCH_UP);
        let stalled = due > shown && behind == 0 && self.following.awaited.0.is_empty();
        if stalled {
            self.stalls.count += u64::from(!self.stalled);
            *(if self.interrupted { &mut self.stalls.interrupted } else { &mut self.stalls.late }) +=
                play.pacer.period();
        }
        self.stalled = stalled;
    }

    fn write(&mut self, cx: &mut Context<'_>, frame: Frame, sampler: Sampler<'_>) {
        let (log, size) = (&mut cx.play.log, cx.shared.local.neutral.len());
        self.records.clear();
        // A frame that is already closed is only there to keep the stream whole.
        if frame < log.confirmed() {
            return self.stream.push(&self.row, &[]);
        }
        for (index, seat) in self.seats.iter().enumerate() {
            let input = &mut self.row[index * size..][..size];
            if frame < self.neutral_until {
                input.copy_from_slice(&cx.shared.local.neutral);
            } else {
                sampler(seat, frame, input);
            }
            log.set(frame, seat, input);
        }
        let (mut room, tick_rate) = (record::PER_FRAME, cx.play.charter.setup.tick_rate);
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
    pub fn send(&mut self, cx: &mut Context<'_>, wire: &mut dyn Wire) {
        let (now, stamp) = (cx.shared.links.now.time, self.stamp.take());
        if (stamp.is_none() && now < self.resend) || !self.packets.has_room(now) {
            return;
        }
        self.resend = now + cx.play.pacer.period() * 3 / 2;
        let links = &mut cx.shared.links;
        let before = links.traffic().packets_sent;
        let Some(mut sender) = Sender::new(links, wire, self.following.sponsor, &mut cx.shared.payload) else { return };
        if let Some(stamp) = stamp.filter(|_| now >= self.pace_due) {
            self.pace_due = now + PACE_INTERVAL;
            sender.pace(stamp);
        }
        sender.want(Source::Direct, cx.play.log.confirmed());
        sender.frames(Source::Direct, &self.stream, self.acknowledged, self.stream.end());
        sender.send();
        self.packets.charge(now, (links.traffic().packets_sent - before) as u32);
    }
}

fn time_in_frames(cx: &Context<'_>) -> f64 {
    cx.play.pacer.frames_in(cx.shared.links.now.time.since(Time::ZERO))
}
