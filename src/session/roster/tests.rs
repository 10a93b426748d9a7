use super::*;
use crate::session::fixtures::{MATCH, TIMEOUT, frames, identity, member, net, request, roster, wait};

const LIMIT: Duration = Duration::from_secs(10);

/// A roster of three, of whom the second has just left for this reason, from frame 0 on.
fn after(reason: Reason) -> (Roster, Net) {
    let (mut roster, mut net, mut out) = (roster(3), net(0), Outbox::default());
    roster.close(&mut net, &mut out, 1, reason);
    roster.players[1].end = Some(Frame(0));
    assert!(matches!(out.notices.pop_front(), Some(Notice::Dropped(PeerId(1), _, told)) if told == reason));
    (roster, net)
}

#[test]
fn a_lost_players_seat_is_kept_for_its_key_for_a_minute() {
    let (lost, mut frames) = (after(Reason::TimedOut).0, frames(3));
    let seats = |roster: &Roster, frames: &Frames, number, count| {
        roster.seats_for(&identity(number), count, frames, Seats::NONE)
    };
    assert_eq!(seats(&lost, &frames, 1, 1), Some(Seats(0b0010)));
    assert_eq!((seats(&lost, &frames, 9, 1), seats(&lost, &frames, 9, 2)), (Some(Seats(0b1000)), None));
    assert_eq!(lost.seats_for(&identity(9), 1, &frames, Seats(0b1000)), None);
    assert_eq!(seats(&after(Reason::Goodbye).0, &frames, 9, 1), Some(Seats(0b0010)));
    frames.log.confirm(Frame(3601));
    assert_eq!(seats(&lost, &frames, 9, 2), Some(Seats(0b1010)));
}

#[test]
fn a_kick_bans_a_key_and_a_timeout_does_not() {
    let screen = |reason, number, request| after(reason).0.screen(&identity(number), &request, MATCH);
    assert_eq!(screen(Reason::Kicked, 1, request(1)), Screening::Banned);
    assert_eq!(screen(Reason::Kicked, 1, request(0)), Screening::Banned);
    assert_eq!(screen(Reason::TimedOut, 1, request(1)), Screening::Passed { replaces: None });
    assert_eq!(screen(Reason::TimedOut, 2, request(1)), Screening::Passed { replaces: Some(2) });
    assert_eq!(screen(Reason::TimedOut, 2, request(0)), Screening::Passed { replaces: None });
    assert_eq!(screen(Reason::TimedOut, 2, JoinRequest { resume: Some(MATCH + 1), ..request(1) }), Screening::Ignored);
}

#[test]
fn the_clock_waits_for_the_limit_and_a_timeout_more_for_one_who_is_returning() {
    let awaited = |reason, waited, returning| {
        let (mut roster, mut net) = after(reason);
        wait(&mut net, waited);
        roster.mind_absence(&net, Some(LIMIT), returning);
        assert_eq!(roster.desertion(3), Some(reason).filter(|_| roster.awaited.seats.is_empty()));
        assert_eq!(roster.desertion(2), None);
        roster.awaited
    };
    let stuck = Some(Return::default());
    let (waiting, playing) = (Awaited { seats: Seats(0b10), until: LIMIT.into() }, Awaited::default());
    assert_eq!(awaited(Reason::TimedOut, LIMIT / 2, None), waiting);
    assert_eq!(awaited(Reason::TimedOut, LIMIT, None), playing);
    assert_eq!(awaited(Reason::TimedOut, LIMIT, stuck), waiting);
    assert_eq!(awaited(Reason::TimedOut, LIMIT + TIMEOUT, stuck), playing);
    let busy = |longest| Some(Return { progressed: (LIMIT * 3).into(), longest });
    assert_eq!(awaited(Reason::TimedOut, LIMIT * 3, busy(LIMIT * 2)), waiting);
    assert_eq!(awaited(Reason::TimedOut, LIMIT * 3, busy(Duration::ZERO)), playing);
    assert_eq!(awaited(Reason::Goodbye, Duration::ZERO, None), playing);
}

#[test]
fn no_one_waits_for_a_player_whose_seat_is_taken_again() {
    let (mut roster, net) = after(Reason::Replaced);
    roster.add(Player::new(Member { id: PeerId(3), ..member(1) }, Time::ZERO));
    roster.mind_absence(&net, Some(LIMIT), None);
    assert_eq!(
        (roster.awaited, roster.is_missed(1), roster.by_key(&identity(1))),
        (Awaited::default(), false, Some(3))
    );
}

#[test]
fn an_interruption_and_its_end_are_each_reported_once() {
    let (mut liveness, mut out, who) = (Liveness::new(Time::ZERO), Outbox::default(), (PeerId(1), Seats::NONE));
    let late = Time::from(INTERRUPTION * 2);
    let changes = [(INTERRUPTION.into(), false), (late, true), (late, false), (late, false)];
    assert_eq!(changes.map(|(now, excused)| liveness.report(now, excused, who, &mut out)), [false, false, true, false]);
    liveness.hear(late);
    assert!(liveness.report(late, false, who, &mut out));
    assert!(matches!(out.notices.make_contiguous(), [Notice::Interrupted(..), Notice::Resumed(..)]));
}
