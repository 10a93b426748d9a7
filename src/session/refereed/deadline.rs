//! The referee's frames: it reads the clients' streams, closes each frame on time, and sends the feed.

use super::{Judge, Referee, Ruling, steering};
use crate::codec::expand;
use crate::link::{Payload, Wire};
use crate::session::audience::BATCH;
use crate::session::mesh::Context;
use crate::session::packet::{self, Section, Sender, Source};
use crate::session::{Offence, Reason};
use crate::{Frame, Seats};

/// Frame 0 waits for this many frames from every founder, so that the slowest starts with some to spare.
const HEAD_START: Frame = Frame(3);

impl Referee {
    pub fn read_payload(&mut self, cx: &mut Context<'_>, payload: Payload<'_>) -> Result<(), Offence> {
        let Payload { link, mut kinds, mut reader } = payload;
        let (sender, closed) = (self.at_link(link), cx.play.log.confirmed());
        let mut overspent = false;
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            match (&section, sender.map(|at| &mut self.players[at])) {
                (&Section::Want(Source::Feed, low), None) => cx.audience.read_want(link, low),
                (_, None) => break,
                (&Section::Want(Source::Direct | Source::Feed, low), Some(player)) => {
                    player.next = Frame(expand(low, closed.0)).clamp(player.next, closed);
                }
                (&Section::Pace(pace), Some(player)) => {
                    let timed = cx.shared.links.get(link).filter(|_| !self.stopped && !cx.shared.links.now.paused);
                    player.echo = timed.map(|link| steering::answer(pace, &cx.play.pacer, link.probe.loss));
                }
                (Section::Block(Source::Direct) | Section::Piece(Source::Direct), Some(player)) => {
                    let (piece, first) = (matches!(section, Section::Piece(_)), !player.has_written());
                    overspent |= player.read(cx.play, piece, &mut reader, &mut self.parsed)?;
                    if first && player.has_written() {
                        // A founder skips any roster that comes before it has built the first state.
                        (player.present, player.lost, player.told) = (true, None, None);
                        cx.shared.stirred = true;
                    }
                }
                (_, Some(_)) => return Err(Offence::UnaskedStream),
            }
        }
        if overspent { Err(Offence::Flood) } else { Ok(()) }
    }

    /// Closes every frame that is due.
    pub fn run_clock(&mut self, cx: &mut Context<'_>, judge: &dyn Judge) {
        while cx.play.pacer.is_due() {
            let gathered = |until| cx.shared.awake() >= until || self.open().all(|it| it.stream.end() >= HEAD_START);
            self.gathering = self.gathering.filter(|&until| !gathered(until));
            let (frame, present) = (cx.play.log.confirmed(), self.present());
            let before = cx.play.log.present(frame);
            // A frame on which someone comes or goes is closed even so, or no one would see it.
            let idle = before == present && (present.is_empty() || !self.awaited.0.is_empty());
            self.stopped = idle || self.gathering.is_some();
            if self.stopped {
                return cx.play.pacer.hold(cx.play.pacer.period());
            }
            if before != present {
                cx.play.log.seat(frame, before - present, false);
                cx.play.log.seat(frame, present - before, true);
            }
            self.close_frame(cx, frame, judge);
            cx.play.pacer.tick();
        }
    }

    fn close_frame(&mut self, cx: &mut Context<'_>, frame: Frame, judge: &dyn Judge) {
        let mut ruling = Ruling { floods: std::mem::replace(&mut self.floods, Seats::NONE), ..Ruling::default() };
        for player in self.players.iter_mut().filter(|player| player.present) {
            player.play(cx.play, &cx.shared.local.neutral, judge, &mut ruling);
        }
        let feed = cx.audience.feed(&cx.play.log);
        cx.play.log.confirm(frame + 1);
        feed.ruling = ruling;
        feed.extend(&cx.play.log);
        if ruling.is_empty() {
            return;
        }
        cx.play.rulings.push_back((frame, ruling));
        for at in 0..self.players.len() {
            let player = &mut self.players[at];
            let rejected = !((ruling.inputs | ruling.commands) & player.member.seats).is_empty();
            if rejected && player.strike(cx.shared.awake()) && player.has_struck_out() {
                self.close(cx, at, Reason::Offence(Offence::Rejected));
            }
        }
    }

    /// Sends each client what it lacks of the feed, if there is a new frame or there has been none for a while.
    pub fn send(&mut self, cx: &mut Context<'_>, wire: &mut dyn Wire) {
        let (now, closed) = (cx.shared.links.now, cx.play.log.confirmed());
        if closed == self.sent.0 && now.time < self.sent.1 {
            return;
        }
        self.sent = (closed, now.time + cx.play.pacer.period() * 3 / 2);
        let feed = &cx.audience.feed(&cx.play.log).stream;
        for player in &mut self.players {
            // All that a client lacks goes out on every frame, which is wasted on one that has stopped answering.
            let behind = closed.since(player.next) > u64::from(cx.play.charter.setup.tick_rate);
            let heeded = |&link: &_| !behind || cx.shared.links.get(link).is_some_and(|link| link.probe.is_up(now));
            let Some(link) = player.link.filter(heeded) else { continue };
            let Some(mut sender) = Sender::new(&mut cx.shared.links, wire, link, &mut cx.shared.payload) else {
                continue;
            };
            // Until then it may still be a plain follower, which reads nothing but the feed.
            if player.has_written() {
                player.echo.take().into_iter().for_each(|echo| sender.pace(echo));
                sender.want(Source::Direct, player.stream.end());
            }
            sender.frames(Source::Feed, feed, player.next, closed.min(player.next + BATCH));
            sender.send();
        }
    }
}
