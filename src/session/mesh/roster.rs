//! Who is a member: from the start, from a promotion, and as seatings are confirmed.
//!
//! A seating takes effect only when its frame is confirmed. The roster is thus a function of the confirmed frames,
//! and the same on every member that has confirmed as many.

use super::{Context, Mesh, Peer};
use crate::session::message::{Member, Message, Promotion, Standing, Start};
use crate::session::shared::{Play, Shared};
use crate::session::stream::Stream;
use crate::session::{Offence, Reason, ggrs};
use crate::{Frame, PeerId, Seats, limits};

/// Members that are remembered at once, with those that have left.
pub(super) const MAX_PEERS: usize = 64;
/// How many frames a seating may name ahead of itself.
pub(super) const MAX_NOTICE: u64 = 1024;

fn row_width(shared: &Shared, member: &Member) -> usize {
    1 + member.seats.len() * shared.local.neutral.len()
}

fn newcomer(shared: &Shared, member: Member, floor: Frame) -> Peer {
    let stream = Stream::new(member.start, vec![0; row_width(shared, &member)]);
    Peer::new(member, stream, floor, shared.awake())
}

/// Whether the ids rise, and the members that are still there have seats of their own.
fn is_valid<'a>(members: impl Iterator<Item = (&'a Member, bool)>, seats: usize, next_id: PeerId) -> bool {
    let (mut last, mut free) = (None, Seats::first(seats));
    members.enumerate().all(|(count, (member, gone))| {
        let room = if gone { Seats::first(seats) } else { free };
        free = if gone { free } else { free - member.seats };
        let rising = last.replace(member.id) < Some(member.id) && member.id < next_id;
        count < MAX_PEERS && rising && !member.seats.is_empty() && (member.seats - room).is_empty()
    })
}

impl Mesh {
    /// A member at frame 0, or `None` if the host's list makes no sense.
    pub fn found(shared: &mut Shared, start: Box<Start>) -> Option<(Mesh, Play)> {
        let (founders, next_id) = (&start.founders, PeerId(start.founders.len() as u32));
        if !is_valid(founders.iter().map(|member| (member, false)), start.charter.setup.seats(), next_id)
            || founders.iter().any(|member| member.start != Frame(0))
        {
            return None;
        }
        let mut peers: Vec<_> = founders.iter().map(|member| newcomer(shared, member.clone(), Frame(0))).collect();
        peers.iter_mut().zip(&shared.local.listed).for_each(|(peer, place)| peer.member.place = Some(*place));
        let mut mesh = Mesh::new(shared, peers, Frame(0), next_id)?;
        let seats: Vec<_> = founders.iter().map(|member| member.seats).collect();
        mesh.foreign = ggrs::open(&shared.local, &seats, mesh.me, start.charter.window);
        let seated = founders.iter().fold(Seats::NONE, |seats, member| seats | member.seats);
        let mut play = Play::new(start.charter.clone(), shared.local.neutral.len(), Frame(0), seated);
        shared.local.token_match = Some(start.charter.id);
        // The host starts on hearing from all. A guest starts when its answer gets there, so both run in step.
        if mesh.me == 0 {
            for link in founders.iter().filter_map(|it| Some(shared.links.to(&it.identity)?.id)).collect::<Vec<_>>() {
                shared.tell(link, &Message::Start(start.clone()));
            }
            mesh.start = Some(start);
        } else if let Some(host) = shared.links.to(&founders[0].identity) {
            play.pacer.hold(host.probe.round_trip / 2);
        }
        Some((mesh, play))
    }

    /// A member from the frame at which its feed ended, or `None` if the promotion makes no sense.
    pub fn promoted(shared: &Shared, play: &mut Play, promotion: Promotion) -> Option<Mesh> {
        let Promotion { frame, members, next_id, history, cut, banned } = promotion;
        let gone = |standing: &Standing| standing.end.is_some_and(|end| end <= frame);
        let sound = |it: &Standing| {
            it.row.len() == row_width(shared, &it.member)
                && u32::from(it.row[0]) <= limits::DELAY
                && it.member.start <= frame + MAX_NOTICE
                && it
                    .end
                    .is_none_or(|end| it.closed.is_some() && it.member.start <= end && end <= frame + 2 * MAX_NOTICE)
        };
        if frame != play.log.confirmed()
            || !is_valid(members.iter().map(|it| (&it.member, gone(it))), play.log.seats(), next_id)
            || !members.iter().all(sound)
        {
            return None;
        }
        play.log.seat(frame, Seats::first(play.log.seats()), false);
        let mut peers = Vec::new();
        for standing in members {
            let (start, seats) = (standing.member.start.max(frame), standing.member.seats);
            if !gone(&standing) {
                play.log.seat(start, seats, true);
                standing.end.inspect(|&end| play.log.seat(end, seats, false));
            }
            let mut peer = Peer::new(standing.member, Stream::new(start, standing.row), frame, shared.awake());
            (peer.closed, peer.end) = (standing.closed, standing.end);
            peers.push(peer);
        }
        let mut mesh = Mesh::new(shared, peers, frame, next_id).filter(|mesh| mesh.own().member.start >= frame)?;
        (mesh.history, mesh.last_cut, mesh.banned) = (history, cut, banned.into());
        Some(mesh)
    }

    pub(super) fn promotion(&self, frame: Frame) -> Promotion {
        let standing = |peer: &Peer| Standing {
            member: peer.member.clone(),
            closed: peer.closed,
            end: peer.end,
            row: peer.stream.row_before(frame),
        };
        Promotion {
            frame,
            members: self.peers.iter().map(standing).collect(),
            next_id: self.next_id,
            history: self.history.clone(),
            cut: self.last_cut.clone(),
            banned: self.banned.iter().copied().collect(),
        }
    }

    /// Confirms every frame of which all streams are held.
    #[inline]
    pub fn confirm(&mut self, cx: &mut Context<'_>) {
        let settled = self.foreign.as_mut().map_or(Frame(u64::MAX), |foreign| foreign.advance(&mut cx.play.log));
        loop {
            let incomplete = self.peers.iter().filter(|peer| !peer.is_complete());
            let end = incomplete.map(|peer| peer.stream.end()).fold(settled, Frame::min);
            let next = self.seatings.iter().enumerate().min_by_key(|(_, it)| (it.0, it.1)).filter(|(_, it)| it.0 < end);
            let Some((at, _)) = next else {
                cx.play.log.confirm(end);
                break;
            };
            let (frame, writer, member) = self.seatings.remove(at);
            cx.play.log.confirm(frame + 1);
            self.seat(cx, frame, writer, member);
        }
    }

    /// The members whose streams have not ended by `frame`, which is confirmed.
    fn remaining(&self, frame: Frame) -> impl Iterator<Item = &Peer> {
        self.peers.iter().filter(move |peer| peer.end.is_none_or(|end| end > frame))
    }

    /// Applies a seating that was written on `frame`. The verdict rests on confirmed frames alone.
    #[cold]
    fn seat(&mut self, cx: &mut Context<'_>, frame: Frame, writer: PeerId, member: Member) {
        let free = self.remaining(frame).fold(Seats::first(cx.play.log.seats()), |free, it| free - it.member.seats);
        let valid = self.remaining(frame).next().is_some_and(|arbiter| arbiter.member.id == writer)
            && self.remaining(frame).all(|peer| peer.member.start <= frame)
            && member.id == self.next_id
            && member.id.0 < u32::MAX
            && (frame + 1..frame + MAX_NOTICE).contains(&member.start)
            && !member.seats.is_empty()
            && (member.seats - free).is_empty();
        if !valid {
            if let Some(at) = self.find(writer).filter(|&at| at != self.me) {
                self.close(cx, at, Reason::Offence(Offence::Malformed));
            }
            return;
        }
        self.next_id.0 += 1;
        cx.play.log.seat(member.start, member.seats, true);
        self.peers.push(newcomer(cx.shared, member, frame + 1));
        cx.shared.stirred = true;
    }

    /// Works out what every member has confirmed. No one writes a frame further ahead of its confirmed frames than
    /// its delay and the window, so a stream's end says this without a word on the wire.
    #[inline]
    pub fn find_stable(&mut self, play: &Play) {
        let mut stable = play.log.confirmed();
        for (at, peer) in self.peers.iter_mut().enumerate().filter(|(_, peer)| peer.closed.is_none()) {
            if at == self.me {
                peer.floor = play.log.confirmed();
            } else if let Some(clock) = peer.clock() {
                peer.floor = peer.floor.max(clock - play.charter.window.into());
            }
            // One whose stream has not begun is still being fed, and cannot hold up the frames before its start.
            stable = stable.min(if peer.clock().is_some() { peer.floor } else { peer.member.start });
        }
        self.stable = self.stable.max(stable);
    }

    /// Forgets the frames that no member can need, and the members whose seats have passed to others.
    pub(super) fn tidy(&mut self, cx: &mut Context<'_>) {
        let floor = self.open().map(|peer| peer.floor).fold(cx.play.log.confirmed(), Frame::min);
        self.peers.iter_mut().for_each(|peer| peer.stream.trim(floor));
        let superseded = |at: usize| {
            let peer = &self.peers[at];
            let retaken = self.peers[at + 1..].iter().any(|later| !(later.member.seats & peer.member.seats).is_empty());
            peer.end.is_some_and(|end| end <= floor) && retaken
        };
        if let Some(at) = (0..self.peers.len()).find(|&at| self.peers[at].end.is_some() && superseded(at)) {
            self.peers.remove(at);
            self.me -= usize::from(at < self.me);
        }
    }
}
