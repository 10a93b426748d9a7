//! The packets between members: each sends its own stream, and those of others that it is asked for.

use std::time::Duration;

use super::paths::Paths;
use super::streams::Streams;
use crate::codec::expand;
use crate::link::Wire;
use crate::net::Net;
use crate::protocol::message::MAX_MEMBERS;
use crate::protocol::packet::Source;
use crate::session::frames::Frames;
use crate::session::pacing::{Offset, PACE_INTERVAL};
use crate::session::repeats::Repeats;
use crate::session::roster::Roster;
use crate::session::sender::Sender;
use crate::{Frame, Offence, PeerId, Time};

/// Another's stream is served for this long after it was last asked for.
const WANT_LIFE: Duration = Duration::from_millis(250);
/// Above this loss, packets go twice while the window is nearly full.
const LOSSY: f32 = 0.01;

/// Another's stream that a neighbour has asked for.
struct Want {
    writer: PeerId,
    from: Frame,
    /// When it last asked.
    asked: Time,
    repeats: Repeats,
}

/// What goes on between this peer and one other.
#[derive(Default)]
pub(super) struct Neighbour {
    /// The first frame of this peer's stream that it lacks.
    acknowledged: Frame,
    repeats: Repeats,
    wants: Vec<Want>,
    /// Others' streams that it has been asked for.
    asked_for: Vec<PeerId>,
    pub offset: Offset,
}

impl Neighbour {
    /// One that has confirmed `floor` frames.
    pub fn new(floor: Frame) -> Neighbour {
        Neighbour { acknowledged: floor, ..Neighbour::default() }
    }
}

#[derive(Default)]
pub(super) struct Exchange {
    pub with: Vec<Neighbour>,
    /// The end of this peer's stream when packets last went out.
    sent: Frame,
    resend: Time,
    pace_due: Time,
    /// Streams to ask for that are not the neighbour's own, and of whom. `None` is everyone.
    detours: Vec<(PeerId, Option<PeerId>)>,
}

impl Exchange {
    pub fn new(members: usize, floor: Frame) -> Exchange {
        Exchange { with: (0..members).map(|_| Neighbour::new(floor)).collect(), ..Exchange::default() }
    }

    /// Works out whom to ask for the streams of the members to which there is no link.
    pub fn plan_detours(&mut self, roster: &Roster, paths: &Paths, streams: &Streams) {
        self.detours.clear();
        for (at, (player, path)) in roster.players.iter().zip(&paths.to).enumerate() {
            if !path.direct && !streams.of[at].is_complete(player) {
                self.detours.extend((!player.is_open() || path.via.is_some()).then_some((player.member.id, path.via)));
                self.with[at].offset = Offset::default();
            }
        }
    }

    /// The speed that brings this peer to the middle of the others' clocks.
    pub fn speed(&self, paths: &Paths) -> f64 {
        let bends = self.with.iter().zip(&paths.to).filter(|(_, path)| path.direct).map(|(it, _)| it.offset.bend());
        let range = bends.map(|bend| (bend, bend)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        1.0 + range.map_or(0.0, |(least, most)| (least + most) / 2.0)
    }

    /// Whose frames the neighbour at `from` has sent, if that member is still known.
    #[inline]
    pub fn writer(&self, roster: &Roster, from: usize, source: Source) -> Result<Option<usize>, Offence> {
        match source {
            Source::Member(id) if !self.with[from].asked_for.contains(&id) => Err(Offence::UnaskedStream),
            Source::Member(id) => Ok(roster.find(id)),
            _ => Ok(Some(from)),
        }
    }

    #[inline]
    pub fn handle_want(
        &mut self,
        roster: &Roster,
        streams: &Streams,
        from: usize,
        (source, low): (Source, u16),
        now: Time,
    ) {
        let writer = if let Source::Member(id) = source { roster.find(id) } else { Some(streams.me) };
        let Some(writer) = writer else { return };
        let (id, end) = (roster.players[writer].member.id, streams.of[writer].stream.end());
        let (next, neighbour) = (Frame(expand(low, end.0)), &mut self.with[from]);
        if writer == streams.me {
            neighbour.acknowledged = neighbour.acknowledged.max(next.min(end));
        } else if let Some(want) = neighbour.wants.iter_mut().find(|want| want.writer == id) {
            (want.from, want.asked) = (next.max(want.from), now);
        } else {
            neighbour.wants.push(Want { writer: id, from: next, asked: now, repeats: Repeats::default() });
        }
    }

    /// Whether a round of packets is to go out: there is a new frame, or there has been none for a frame's time.
    #[inline]
    pub fn is_due(&self, streams: &Streams, now: Time) -> bool {
        streams.own().end() != self.sent || now >= self.resend
    }

    /// Sends a round of packets. A clock that is `in_step` with the others' says where it stands.
    #[inline]
    pub fn send(
        &mut self,
        (roster, paths, streams): (&Roster, &Paths, &Streams),
        frames: &Frames,
        in_step: bool,
        net: &mut Net,
        wire: &mut dyn Wire,
    ) {
        let (now, pacer, own) = (net.links.now, &frames.pacer, streams.own());
        // A little more than a period, so that the next frame's packet comes first in steady play.
        self.resend = now.time + if pacer.stalled { pacer.period() } else { pacer.period() + pacer.period() / 2 };
        self.sent = own.end();
        let pacing = in_step && now.time >= self.pace_due;
        if pacing {
            self.pace_due = now.time + PACE_INTERVAL;
        }
        let nearly_full = pacer.frame + 1 >= frames.window_end();
        for (at, player) in roster.players.iter().enumerate() {
            let Some(link) = player.link.filter(|_| paths.to[at].greeted) else { continue };
            let twice = nearly_full && net.links.get(link).is_some_and(|link| link.probe.loss > LOSSY);
            let Some(mut sender) = Sender::new(net, wire, link) else { continue };
            let neighbour = &mut self.with[at];
            sender.twice = twice;
            if let Some(foreign) = &streams.foreign {
                sender.foreign(foreign.as_ref(), at);
            }
            if pacing {
                sender.pace(neighbour.offset.pace(pacer.position()));
            }
            sender.want(Source::Direct, streams.of[at].stream.end());
            let from = neighbour.repeats.first(&mut sender, own, neighbour.acknowledged.max(own.first())..own.end());
            sender.frames(Source::Direct, own, from, own.end());
            if !self.detours.is_empty() || !neighbour.wants.is_empty() {
                self.send_detours(roster, streams, at, &mut sender, now.awake);
            }
            sender.send();
        }
    }

    fn send_detours(&mut self, roster: &Roster, streams: &Streams, at: usize, sender: &mut Sender<'_>, now: Time) {
        let (neighbour, its_id) = (&mut self.with[at], roster.players[at].member.id);
        for &(id, _) in self.detours.iter().filter(|(_, via)| via.is_none_or(|via| via == its_id)) {
            if let Some(writer) = roster.find(id).filter(|&it| !streams.of[it].is_complete(&roster.players[it])) {
                sender.want(Source::Member(id), streams.of[writer].stream.end());
                if !neighbour.asked_for.contains(&id) {
                    neighbour.asked_for.drain(..neighbour.asked_for.len().saturating_sub(MAX_MEMBERS));
                    neighbour.asked_for.push(id);
                }
            }
        }
        neighbour.wants.retain(|want| now < want.asked + WANT_LIFE);
        for want in &mut neighbour.wants {
            let stream = roster.find(want.writer).map(|writer| &streams.of[writer].stream);
            if let Some(stream) = stream.filter(|it| it.first() <= want.from) {
                let from = want.repeats.first(sender, stream, want.from..stream.end());
                sender.frames(Source::Member(want.writer), stream, from, stream.end());
            }
        }
    }
}
