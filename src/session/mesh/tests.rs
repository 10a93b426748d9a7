use std::time::Duration;

use super::clock::Clock;
use super::cut::{self, Cuts};
use super::exchange::Exchange;
use super::member::Mesh;
use super::paths::{Path, Paths};
use super::seating;
use super::split::{self, Verdict};
use super::streams::{Seating, Streams, Track};
use crate::codec::Reader;
use crate::input::{Command, Kind};
use crate::protocol::Rules;
use crate::protocol::history::{Closure, Cut, History, Parting};
use crate::protocol::message::{Claim, Member, Membership, Start, Status};
use crate::protocol::packet::{Form, Source};
use crate::session::fixtures::{MATCH, frames, identity, local, member, net, roster, rules, wait};
use crate::session::frames::Frames;
use crate::session::outbox::Outbox;
use crate::session::role::{Role, Stage};
use crate::session::roster::{INTERRUPTION, Roster};
use crate::session::stream::Stream;
use crate::state::Checksum;
use crate::{Absence, Frame, Offence, PeerId, Reason, Seat, Seats, Time};

/// The parts of member 0 of three.
struct Parts {
    roster: Roster,
    paths: Paths,
    streams: Streams,
    frames: Frames,
}

fn status(peer: u32, links: &[u32]) -> Status {
    Status { peer: PeerId(peer), version: 1, links: links.iter().copied().map(PeerId).collect(), ..Status::default() }
}

fn closure(peer: u32, end: u64, parting: Parting) -> Closure {
    Closure { peer: PeerId(peer), reason: Reason::Goodbye, end: Frame(end), parting }
}

impl Parts {
    fn new() -> Parts {
        let tracks = (0..3).map(|number| Track::new(&member(number), Frame(0), vec![0; 2])).collect();
        let paths = Paths { to: (0..3).map(|_| Path::default()).collect() };
        Parts { roster: roster(3), paths, streams: Streams::new(tracks, 0, Frame(0)), frames: frames(3) }
    }

    fn write(&mut self, count: usize) {
        (0..count).for_each(|_| self.streams.write(&member(0), &mut self.frames.log, 0, &mut |_, _, _| ()));
    }

    /// Reads a member's inputs from frame 0 on.
    fn read(&mut self, at: usize, direct: bool, inputs: &[u8]) -> Result<(), Offence> {
        let (mut stream, mut block) = (Stream::new(Frame(0), vec![0; 2]), Vec::new());
        inputs.iter().for_each(|&input| stream.push(&[0, input], &[]));
        stream.write_block(Frame(0), stream.end(), usize::MAX, &mut block);
        self.streams.read((at, &self.roster.players[at]), &mut self.frames, direct, Form::Block, &mut Reader(&block))
    }

    fn confirm(&mut self) -> u64 {
        assert!(self.streams.confirm(&self.roster.players, &mut self.frames.log).is_none());
        self.frames.log.confirmed().0
    }
}

#[test]
fn a_frame_is_confirmed_once_all_streams_hold_it_and_stable_a_window_later() {
    let mut it = Parts::new();
    it.write(20);
    it.read(1, true, &[1; 18]).unwrap();
    assert_eq!(it.confirm(), 0);
    it.read(2, true, &[2; 15]).unwrap();
    assert_eq!(it.confirm(), 15);
    it.streams.find_stable(&it.roster.players, &it.frames);
    assert_eq!(it.streams.stable, Frame(14 - 8));
}

#[test]
fn a_member_is_blamed_only_for_what_it_sent_itself() {
    let mut it = Parts::new();
    it.read(1, true, &[1]).unwrap();
    assert_eq!((it.read(1, true, &[2]), it.read(1, false, &[2])), (Err(Offence::RewroteInput), Ok(())));
    it.read(2, false, &[1]).unwrap();
    assert_eq!((it.read(2, true, &[2]), it.read(2, true, &[1; 40])), (Ok(()), Err(Offence::TooFarAhead)));
    let exchange = Exchange::new(3, Frame(0));
    assert_eq!(exchange.writer(&it.roster, 1, Source::Member(PeerId(2))), Err(Offence::UnaskedStream));
    assert_eq!(exchange.writer(&it.roster, 1, Source::Direct), Ok(Some(1)));
}

#[test]
fn a_detour_needs_the_word_of_both_ends_and_of_no_one_who_has_closed_this_peer() {
    let via = |far: Status| {
        let Parts { roster, mut paths, .. } = Parts::new();
        paths.to[1].direct = true;
        [status(1, &[0, 2]), far].into_iter().for_each(|status| paths.handle_status(&roster, PeerId(0), 0, status));
        paths.route(&roster.players, 0, true);
        paths.to[2].via
    };
    assert_eq!((via(status(2, &[1])), via(status(2, &[]))), (Some(PeerId(1)), None));
    assert_eq!(via(Status { closed: vec![closure(0, 0, Parting::default())], ..status(2, &[1]) }), None);
}

#[test]
fn a_cut_needs_equal_and_fresh_reports() {
    let (mut it, mut cuts, heard) = (Parts::new(), Cuts::default(), Time::from(Duration::from_secs(1)));
    it.write(10);
    it.read(1, true, &[1; 10]).and(it.read(2, true, &[2; 6])).unwrap();
    (it.roster.players[2].closed, it.paths.to[1].via) = (Some(Reason::TimedOut), Some(PeerId(1)));
    it.roster.players[1].liveness.hear(heard);
    let confirmed = Frame(it.confirm());
    cuts.report(&it.roster, &mut it.paths, &it.streams, confirmed);
    let (soon, later) = (heard + INTERRUPTION / 2, heard + INTERRUPTION * 2);
    it.roster.players[1].liveness.missed = heard;
    let mut agreed = |end, woke, links: &[u32], now| {
        let closed = vec![closure(2, end, Parting { resigned: true, awaited: Frame(0) })];
        it.paths.to[1].status = Some(Status { closed, reporting: true, ..status(1, links) });
        cut::agreed(&it.roster, &it.paths, 0, woke, now)
    };
    assert_eq!((agreed(7, Time::ZERO, &[0], later), agreed(6, heard, &[0], later)), (None, None));
    let cut = agreed(6, Time::ZERO, &[0], soon).unwrap();
    // One that has no link to this peer may be about to drop it.
    assert_eq!((agreed(6, Time::ZERO, &[], soon), agreed(6, Time::ZERO, &[], later)), (None, Some(cut.clone())));
    assert!(cut::took_part(&cut, &it.roster, &it.streams));
    cuts.make(cut, &mut it.roster, &mut it.streams, &mut it.frames.log);
    assert_eq!((it.confirm(), cuts.history.era()), (10, 1));
    assert_eq!([5, 6].map(|frame| it.frames.log.present(Frame(frame))), [Seats::first(3), Seats::first(2)]);
    // Only the other survivor heard the goodbye.
    assert_eq!(it.frames.log.commands(Frame(6)), [Command::mark(Frame(6), Seat(2), Kind::Resigned)]);
}

#[test]
fn only_the_host_seats_a_player_and_only_in_a_free_seat_and_the_near_future() {
    let valid = |writer, change: fn(&mut Member)| {
        let mut member = Member { start: Frame(30), ..member(3) };
        change(&mut member);
        seating::is_valid(&Seating { frame: Frame(10), writer: PeerId(writer), member }, &roster(3), Seats::first(4))
    };
    assert!(valid(0, |_| ()) && !valid(1, |_| ()));
    let faults: [fn(&mut Member); 5] = [
        |it| it.id = PeerId(4),
        |it| it.seats = Seats(0b1100),
        |it| it.seats = Seats(0b10000),
        |it| it.start = Frame(10),
        |it| it.start = Frame(2000),
    ];
    assert!(faults.into_iter().all(|fault| !valid(0, fault)));
}

#[test]
fn the_smaller_side_of_a_split_yields_unless_it_has_a_result() {
    let history = |survivors: &[u32]| {
        let mut history = History::default();
        history.push(&Cut { ends: Vec::new(), survivors: survivors.iter().copied().map(PeerId).collect() });
        history
    };
    let weigh = |ours: History, theirs, finished| {
        let claim = Claim { match_id: MATCH, membership: Membership::Former, history: theirs };
        split::weigh(&ours, &roster(3), finished, (1, identity(1)), &claim)
    };
    assert_eq!(weigh(history(&[0]), history(&[1, 2]), false), Verdict::Yield);
    assert_eq!(weigh(history(&[0]), history(&[1, 2]), true), Verdict::Close);
    assert_eq!(weigh(History::default(), history(&[1, 2]), false), Verdict::Yield);
    assert_eq!(weigh(History::default(), history(&[1]), false), Verdict::Close);
    assert_eq!(weigh(history(&[0, 2]), History::default(), false), Verdict::Stand);
}

#[test]
fn the_stall_timeout_stands_still_during_an_interruption() {
    let (local, mut roster, mut frames) = (local(1), roster(2), frames(2));
    let mut clock = Clock::new(&local, Time::ZERO, Frame(0), 2);
    let mut after = |seconds, interrupted, confirmed| {
        roster.players[1].liveness.interrupted = interrupted;
        frames.log.confirm(Frame(confirmed));
        clock.has_stalled_out(&local, &roster, Duration::from_secs(seconds).into(), &frames)
    };
    assert!(!after(20, false, 0) && !after(60, true, 0) && after(71, false, 0));
    assert!(!after(100, false, 0) && !after(110, false, 1) && !after(130, false, 1));
}

#[test]
fn a_player_lost_after_the_result_is_waited_for_in_full_at_the_rematch() {
    let (limit, local, mut net, mut out) = (Duration::from_secs(10), local(1), net(0), Outbox::default());
    let rules = Rules { absence: Absence::Wait(limit), ..rules() };
    let start = Start { rules, checksum: Checksum(0), founders: vec![member(0), member(1)], banned: Vec::new() };
    let mut mesh = Mesh::found(&local, &mut net, Box::new(start)).unwrap();
    mesh.frames.loading.cleared = Frame(1);
    for (finished, span) in [(true, limit), (true, limit * 2), (false, Duration::ZERO)] {
        mesh.frames.finished = finished;
        wait(&mut net, span);
        mesh.upkeep(&local, &mut net, &mut out);
    }
    assert_eq!(mesh.stage(net.awake()), Stage::Waiting(Seats(0b10), limit));
}
