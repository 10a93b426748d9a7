//! The packets between members: each sends its own stream, and those of others that it is asked for.

use std::time::Duration;

use super::{Context, Mesh};
use crate::codec::{Malformed, Reader, expand};
use crate::link::{Payload, Wire};
use crate::session::Offence;
use crate::session::packet::{self, Section, Sender, Source};
use crate::session::record::{self, Record};
use crate::{Frame, PeerId, Time, limits};

/// The time between two reports of this peer's clock.
pub(in crate::session) const PACE_INTERVAL: Duration = Duration::from_millis(55);
/// Another's stream is served for this long after it was last asked for.
const WANT_LIFE: Duration = Duration::from_millis(250);
/// Above this loss, packets go twice while the window is nearly full.
const LOSSY: f32 = 0.01;

#[derive(Default)]
pub(super) struct Exchange {
    /// The end of this peer's stream when packets last went out.
    sent: Frame,
    pub resend: Time,
    pace_due: Time,
    parsed: Vec<Record>,
    /// Streams to ask for that are not the neighbour's own, and of whom. `None` is everyone.
    pub detours: Vec<(PeerId, Option<PeerId>)>,
}

impl From<Malformed> for Offence {
    fn from(_: Malformed) -> Offence {
        Offence::Malformed
    }
}

impl Mesh {
    #[inline]
    pub fn read_payload(&mut self, cx: &mut Context<'_>, payload: Payload<'_>) -> Result<(), Offence> {
        let Payload { link, mut kinds, mut reader } = payload;
        let sender = self.at_link(link);
        if kinds & packet::FOREIGN != 0 {
            let Some(from) = sender else { return Ok(()) };
            self.foreign.as_mut().ok_or(Malformed)?.read(from, &mut reader)?;
        }
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            let (source, from) = match (&section, sender) {
                (&Section::Want(Source::Feed, low), _) => {
                    cx.audience.read_want(link, low);
                    continue;
                }
                // The last of a feed may still be on its way to one who was promoted.
                (Section::Block(Source::Feed) | Section::Piece(Source::Feed), _) | (_, None) => break,
                (&Section::Pace(pace), Some(from)) => {
                    if self.has_begun(cx.play) && !self.waiting && !cx.shared.links.now.paused {
                        self.peers[from].offset.read(cx.play.pacer.position(), pace);
                    }
                    continue;
                }
                (&Section::Want(source, low), Some(from)) => {
                    self.read_want(from, source, low, cx.shared.awake());
                    continue;
                }
                (&Section::Block(source) | &Section::Piece(source), Some(from)) => (source, from),
            };
            let writer = match source {
                Source::Member(id) if !self.peers[from].asked_for.contains(&id) => return Err(Offence::UnaskedStream),
                Source::Member(id) => self.find(id),
                _ => Some(from),
            };
            let Some(writer) = writer else { break };
            self.read_frames(cx, writer, writer == from, matches!(section, Section::Piece(_)), &mut reader)?;
        }
        Ok(())
    }

    #[inline]
    fn read_want(&mut self, from: usize, source: Source, low: u16, now: Time) {
        let writer = if let Source::Member(id) = source { self.find(id) } else { Some(self.me) };
        let Some(writer) = writer else { return };
        let (id, end) = (self.peers[writer].member.id, self.peers[writer].stream.end());
        let (next, peer) = (Frame(expand(low, end.0)), &mut self.peers[from]);
        if writer == self.me {
            peer.acknowledged = peer.acknowledged.max(next.min(end));
        } else if let Some(want) = peer.wants.iter_mut().find(|want| want.0 == id) {
            *want = (id, next.max(want.1), now);
        } else {
            peer.wants.push((id, next, now));
        }
    }

    #[inline]
    fn read_frames(
        &mut self,
        cx: &mut Context<'_>,
        writer: usize,
        direct: bool,
        piece: bool,
        reader: &mut Reader<'_>,
    ) -> Result<(), Offence> {
        // No one can have confirmed more than this peer has written.
        let horizon = self.own().stream.end() + u64::from(cx.play.charter.window + limits::DELAY + 1);
        let peer = &mut self.peers[writer];
        let limit = peer.end.unwrap_or(horizon.max(peer.member.start + 1));
        let (id, seats, size, held) = (peer.member.id, peer.member.seats, cx.play.log.input_size(), peer.stream.end());
        let arrived = self.foreign.as_ref().map(|foreign| foreign.arrived(writer));
        let limit = arrived.map_or(limit, |arrived| limit.min(arrived));
        let cut = peer.end.is_some();
        let take = |frame: Frame, row: &[u8], records: &[u8]| {
            if u32::from(row[0]) > limits::DELAY || records.len() > record::PER_FRAME {
                return Err(Malformed);
            }
            if !records.is_empty() {
                Record::read_all(records, frame, seats, &mut self.exchange.parsed)?;
                // What arrives of a stream after its cut may hold such votes as the cut struck.
                self.exchange.parsed.retain(|record| !(cut && matches!(record, Record::Check(..))));
                for record in self.exchange.parsed.drain(..) {
                    if matches!(record, Record::Ruling(_))
                        || (arrived.is_some() && !matches!(record, Record::Check(..)))
                    {
                        return Err(Malformed);
                    }
                    super::clock::enter(record, frame, id, &mut cx.play.log, &mut self.ballots, &mut self.seatings);
                }
            }
            for (index, seat) in seats.iter().enumerate().filter(|_| arrived.is_none()) {
                cx.play.log.set(frame, seat, &row[1 + index * size..][..size]);
            }
            Ok(())
        };
        let stream = &mut peer.stream;
        let findings =
            if piece { stream.read_piece(reader, limit, take) } else { stream.read_block(reader, limit, take) };
        peer.second_hand |= !direct && peer.stream.end() > held;
        // Two copies that conflict cannot be pinned on anyone. The checksums will show what came of it.
        match findings? {
            _ if !direct => Ok(()),
            findings if findings.beyond && arrived.is_none() => Err(Offence::TooFarAhead),
            findings if findings.conflict && !peer.second_hand => Err(Offence::RewroteInput),
            _ => Ok(()),
        }
    }

    /// Sends one round of packets if there is a new frame, or if there has been none for a frame's time.
    #[inline]
    pub fn send(&mut self, cx: &mut Context<'_>, wire: &mut dyn Wire) {
        let (now, own_end) = (cx.shared.links.now, self.own().stream.end());
        if own_end == self.exchange.sent && now.time < self.exchange.resend {
            return;
        }
        let pacer = &cx.play.pacer;
        // A little more than a period, so that the next frame's packet comes first in steady play.
        self.exchange.resend =
            now.time + if pacer.stalled { self.clock.period } else { self.clock.period + self.clock.period / 2 };
        self.exchange.sent = own_end;
        let pacing = now.time >= self.exchange.pace_due && self.has_begun(cx.play) && !self.waiting;
        if pacing {
            self.exchange.pace_due = now.time + PACE_INTERVAL;
        }
        let window = u64::from(cx.play.charter.window);
        let nearly_full = pacer.frame + 1 >= cx.play.log.confirmed() + window;
        for at in 0..self.peers.len() {
            let peer = &mut self.peers[at];
            let Some(link) = peer.link.filter(|_| peer.greeted) else { continue };
            let twice = nearly_full && cx.shared.links.get(link).is_some_and(|link| link.probe.loss > LOSSY);
            let Some(mut sender) = Sender::new(&mut cx.shared.links, wire, link, &mut cx.shared.payload) else {
                continue;
            };
            sender.twice = twice;
            if let Some(foreign) = &self.foreign {
                sender.foreign(foreign.as_ref(), at);
            }
            if pacing {
                sender.pace(peer.offset.pace(pacer.position()));
            }
            sender.want(Source::Direct, peer.stream.end());
            let (acknowledged, own) = (peer.acknowledged, &self.own().stream);
            sender.frames(Source::Direct, own, acknowledged.max(own.first()), own_end);
            if !self.exchange.detours.is_empty() || !self.peers[at].wants.is_empty() {
                self.send_detours(at, &mut sender, now.awake);
            }
            sender.send();
        }
    }

    fn send_detours(&mut self, at: usize, sender: &mut Sender<'_>, now: Time) {
        let neighbour = self.peers[at].member.id;
        for &(id, _) in self.exchange.detours.iter().filter(|(_, via)| via.is_none_or(|via| via == neighbour)) {
            if let Some(writer) = self.find(id).filter(|&writer| !self.peers[writer].is_complete()) {
                sender.want(Source::Member(id), self.peers[writer].stream.end());
                let asked_for = &mut self.peers[at].asked_for;
                if !asked_for.contains(&id) {
                    asked_for.drain(..asked_for.len().saturating_sub(super::roster::MAX_PEERS));
                    asked_for.push(id);
                }
            }
        }
        self.peers[at].wants.retain(|want| now < want.2 + WANT_LIFE);
        for &(id, from, _) in &self.peers[at].wants {
            if let Some(stream) = self.find(id).map(|writer| &self.peers[writer].stream).filter(|it| it.first() <= from)
            {
                sender.frames(Source::Member(id), stream, from, stream.end());
            }
        }
    }
}
