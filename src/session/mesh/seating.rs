//! How the host seats a late or returning player, and how every member checks that.
//!
//! A seating takes effect only when its frame is confirmed. The roster is thus a function of the confirmed frames,
//! and the same on every member that has confirmed as many.

use std::time::Duration;

use super::streams::{self, Seating, Streams};
use crate::link::{Identity, LinkId};
use crate::net::Net;
use crate::protocol::message::{MAX_MEMBERS, Member, MemberState, Promotion};
use crate::protocol::record::Record;
use crate::session::feed::FeedServer;
use crate::session::frames::Frames;
use crate::session::outbox::Outbox;
use crate::session::roster::Roster;
use crate::{Frame, PeerId, Refusal, Seats, limits};

/// How many frames a seating may name ahead of itself.
const MAX_NOTICE: u64 = 1024;
/// A follower is seated only when it lacks less of the feed than this.
const NEARLY_LIVE: Duration = Duration::from_secs(1);

const _: () = assert!(MAX_NOTICE / 2 > (limits::WINDOW + limits::DELAY) as u64);

pub(super) fn seats_for(roster: &Roster, streams: &Streams, frames: &Frames, who: (Identity, usize)) -> Option<Seats> {
    let promised = streams.promised().fold(Seats::NONE, |seats, member| seats | member.seats);
    roster.seats_for(&who.0, who.1, frames, promised)
}

/// Whether every leaving and seating so far lies in the confirmed past.
pub(super) fn is_at_rest(roster: &Roster, streams: &Streams, frames: &Frames) -> bool {
    let past = frames.log.confirmed().min(frames.pacer.frame);
    streams.promised().next().is_none()
        && roster.players.iter().all(|player| match player.closed {
            Some(_) => player.end.is_some_and(|end| end < past),
            None => player.member.start < past,
        })
}

/// Has the host seat one follower that is ready. Each is a full member before the next is seated.
pub(super) fn write(
    roster: &Roster,
    streams: &mut Streams,
    (feed, frames): (&mut FeedServer, &Frames),
    net: &mut Net,
    out: &mut Outbox,
) {
    if !is_at_rest(roster, streams, frames) || roster.players.len() >= MAX_MEMBERS {
        return;
    }
    let live = streams.stable.min(frames.applied) - frames.rules.frames_in(NEARLY_LIVE);
    let mut waiting = feed.subscribers.iter_mut().filter(|it| it.until.is_none() && it.next() >= Some(live));
    let Some((delay, subscriber)) = waiting.find_map(|it| Some((it.ready?, it))) else { return };
    let (link, frame) = (subscriber.link, streams.own().end());
    let Some(who) = net.applicant(link) else { return };
    let Some(seats) = seats_for(roster, streams, frames, who) else { return out.refuse(net, link, Refusal::Full) };
    let (address, start) =
        (net.links.get(link).map(|link| link.address), frame + notice(roster, frames, net, link, delay));
    // At the front it is sure to ride on the very next frame.
    let member = Member { id: roster.next_id, identity: who.0, address, seats, start };
    streams.outbox.push_front(Record::Seating(Box::new(member)));
    subscriber.until = Some(frame + 1);
}

/// How far ahead a newcomer's first frame must lie for play not to pause.
///
/// The seating must be confirmed everywhere, which shows a window later. Then the promotion travels, the newcomer
/// greets the others, and their frames come back. The rest is room for a lost packet or two.
fn notice(roster: &Roster, frames: &Frames, net: &Net, newcomer: LinkId, delay: u32) -> u64 {
    let links = roster.open().filter_map(|player| player.link).chain([newcomer]).filter_map(|link| net.links.get(link));
    let round_trip = links.map(|link| link.probe.round_trip + link.probe.jitter * 2).max().unwrap_or_default();
    let travel = frames.rules.frames_in(round_trip * 2 + Duration::from_millis(120));
    (travel + u64::from(frames.rules.window + delay + 2)).min(MAX_NOTICE / 2)
}

/// Whether a confirmed seating is the host's, and in order. The verdict rests on confirmed frames alone.
pub(super) fn is_valid(Seating { frame, writer, member }: &Seating, roster: &Roster, seats: Seats) -> bool {
    let remaining = || roster.players.iter().filter(|it| it.end.is_none_or(|end| end > *frame)).map(|it| &it.member);
    remaining().next().is_some_and(|host| host.id == *writer)
        && remaining().all(|it| it.start <= *frame)
        && member.id == roster.next_id
        && member.id.0 < u32::MAX
        && (*frame + 1..*frame + MAX_NOTICE).contains(&member.start)
        && !member.seats.is_empty()
        && (member.seats - remaining().fold(seats, |free, it| free - it.seats)).is_empty()
}

/// Whether the ids rise, and the members that have not gone have seats of their own.
pub(super) fn is_sound<'a>(members: impl Iterator<Item = (&'a Member, bool)>, seats: Seats, next_id: PeerId) -> bool {
    let (mut last, mut free) = (None, seats);
    members.enumerate().all(|(count, (member, gone))| {
        let room = if gone { seats } else { free };
        free = if gone { free } else { free - member.seats };
        let rising = last.replace(member.id) < Some(member.id) && member.id < next_id;
        count < MAX_MEMBERS && rising && !member.seats.is_empty() && (member.seats - room).is_empty()
    })
}

/// Whether a promotion makes sense to a follower with these frames.
pub(super) fn fits(promotion: &Promotion, frames: &Frames) -> bool {
    let Promotion { frame, members, next_id, .. } = promotion;
    let near = |it: &MemberState, end: Frame| it.member.start <= end && end <= *frame + 2 * MAX_NOTICE;
    let sound = |it: &MemberState| {
        it.row.len() == streams::row_width(&it.member, frames.log.input_size())
            && u32::from(it.row[0]) <= limits::DELAY
            && it.member.start <= *frame + MAX_NOTICE
            && it.end.is_none_or(|end| it.closed.is_some() && near(it, end))
    };
    *frame == frames.log.confirmed()
        && is_sound(members.iter().map(|it| (&it.member, it.is_gone_by(*frame))), frames.all_seats(), *next_id)
        && members.iter().all(sound)
}
