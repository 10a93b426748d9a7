//! Each check of the lab is shown something that it must refuse, beside the like that it must accept.

use std::time::Duration;

use super::conduct::{self, Conduct};
use super::expect::Fate;
use super::forecast::{Duty, Forecast};
use super::oracle::Verdict;
use super::rulings::{Court, Debts};
use super::scenario::FOR_GOOD;
use super::{Mix, Report, Rule, Scenario};
use crate::{End, Event, Frame, Offence, PeerId, Phase, Reason, Refusal, Rejection, Seat, Seats};

#[track_caller]
pub(super) fn fails(verdict: Verdict, words: &str) {
    let violation = verdict.expect_err(words);
    assert!(violation.contains(words), "{violation}");
}

fn scenario(keys: &str, faults: &[(u64, &str)]) -> Scenario {
    let faults: Vec<_> = faults.iter().map(|(at_ms, rest)| format!("{{at_ms = {at_ms}, {rest}}}")).collect();
    format!("{keys}\nfault = [{}]", faults.join(",")).parse().unwrap()
}

/// For each machine, `F` if it must finish and `K` if it must keep its seat.
fn duties(keys: &str, faults: &[(u64, &str)]) -> String {
    let word =
        |duty: &Duty| [if duty.finishes { 'F' } else { '-' }, if duty.safe_until == FOR_GOOD { 'K' } else { '-' }, ' '];
    Forecast::of(&scenario(keys, faults)).duties().iter().flat_map(word).collect::<String>().trim_end().into()
}

const THREE: &str = "seats = [1, 1, 1]";
const KILL: (u64, &str) = (3000, "kind = 'kill', peer = 1");
const RESTART: (u64, &str) = (4000, "kind = 'restart', peer = 1");
const SPLIT: (u64, &str) = (3000, "kind = 'cut', from = 0, to = 1, for_ms = 8000");

#[test]
fn duties_follow_from_the_faults() {
    assert_eq!(duties(THREE, &[]), "FK FK FK");
    assert_eq!(duties(THREE, &[KILL]), "FK -- FK");
    assert_eq!(duties(THREE, &[KILL, RESTART]), "FK F- FK");
    assert_eq!(duties(THREE, &[(3000, "kind = 'kick', peer = 1"), RESTART]), "FK -- FK");
    assert_eq!(duties(THREE, &[(3000, "kind = 'rebind', peer = 1")]), "FK FK FK");
    assert_eq!(duties(THREE, &[(3000, "kind = 'freeze', peer = 1, for_ms = 8000")]), "FK F- FK");
    assert_eq!(duties(THREE, &[(3000, "kind = 'desync', peer = 1")]), "FK FK FK");
    assert_eq!(duties("", &[(3000, "kind = 'desync', peer = 1")]), "-- --");
    // A third peer is a detour, and without one both must come back together.
    assert_eq!(duties(THREE, &[SPLIT]), "FK FK FK");
    assert_eq!(duties("", &[SPLIT]), "F- F-");
    assert_eq!(duties("", &[(3000, "kind = 'cut', from = 0, to = 1")]), "-- --");
    assert_eq!(duties("frames = 300", &[KILL, RESTART]), "FK --");
    assert_eq!(duties("absence = 'wait'", &[KILL]), "-K --");
    assert_eq!(duties("referee = true", &[(3000, "kind = 'cut', from = 2, to = 1, for_ms = 8000")]), "FK F- FK");
    assert_eq!(duties("open_seats = 1", &[(3000, "kind = 'join'"), (9000, "kind = 'watch'")]), "FK FK F- F-");
    assert_eq!(duties("", &[(3000, "kind = 'join'")]), "FK FK --");
    assert_eq!(duties(THREE, &[(0, "kind = 'watch', peer = 1"), KILL]), "FK -- FK F-");
}

#[test]
fn every_generated_scenario_heals_and_each_rule_applies_to_most() {
    for mix in [Mix::Network, Mix::Roster, Mix::Referee] {
        let scenarios: Vec<_> = (0..2000).map(|seed| Scenario::generate(seed, mix)).collect();
        for scenario in &scenarios {
            let forecast = Forecast::of(scenario);
            let over = scenario.faults.iter().all(|fault| fault.span().end < forecast.timing.finish);
            assert!(over && forecast.recovered() <= forecast.timing.finish, "{scenario}");
        }
        for &rule in Rule::ALL {
            let applied = scenarios.iter().filter(|scenario| scenario.demands(rule)).count();
            assert!(applied * 2 >= scenarios.len(), "{mix:?}: {rule} applies to {applied}");
        }
    }
}

#[test]
fn an_end_that_falls_short_of_its_duty_fails() {
    let scenario = scenario(THREE, &[(0, "kind = 'watch'"), KILL, RESTART]);
    let judge = |at: usize, spoil: fn(&mut Fate)| {
        let report = Report { end: "finished", checksum: "1".into(), ..Report::default() };
        let fate =
            |at: usize| Fate { name: format!("machine {at}"), report: report.clone(), end: None, seated: at < 3 };
        let mut fates: Vec<_> = (0..4).map(fate).collect();
        spoil(&mut fates[at]);
        scenario.judge(&Forecast::of(&scenario).duties(), &fates.iter().collect::<Vec<_>>())
    };
    assert_eq!(judge(0, |_| ()), Ok(()));
    for at in 0..4 {
        fails(judge(at, |fate| fate.report.end = "timed_out"), &format!("machine {at} did not finish"));
        fails(judge(at, |fate| fate.report.checksum = "2".into()), "different states");
    }
    fails(judge(1, |fate| fate.seated = false), "without its seats");
    fails(judge(0, |fate| fate.report.max_depth = 9), "rolled back 9");
    fails(judge(0, |fate| fate.report.desyncs = 1), "no fault caused");
    fails(judge(0, |fate| fate.end = Some(End::Desync)), "no fault caused");
    fails(judge(0, |fate| fate.end = Some(End::Refused(Refusal::Password))), "was refused");
}

#[test]
fn a_peer_that_hangs_fails() {
    let timing = super::timing::Timing::of(&Scenario::default());
    let idle = |seconds, phase| Scenario::default().check_progress(&timing, Duration::from_secs(seconds), &phase);
    assert_eq!((idle(10, Phase::Playing), idle(60, Phase::Connecting)), (Ok(()), Ok(())));
    fails(idle(20, Phase::Playing), "hung");
    fails(idle(100, Phase::Connecting), "hung");
}

#[test]
fn a_drop_before_the_timeout_fails() {
    let scenario = scenario(THREE, &[KILL]);
    let drop = |seat, now_ms| {
        let safe = conduct::safe_seats(&scenario, &Forecast::of(&scenario).duties(), now_ms);
        let conduct = Conduct { refereed: false, guilty: Seats::NONE, safe, own: Seat(0).into(), bound: true };
        conduct.check(&Event::Dropped(PeerId(seat), Seat(seat as u8).into(), Reason::TimedOut))
    };
    assert_eq!(drop(1, 8000), Ok(()));
    fails(drop(1, 7800), "before any fault allowed");
    fails(drop(2, 50_000), "before any fault allowed");
}

#[test]
fn a_false_report_or_a_lost_seat_fails() {
    let (own, flood) = (Seats::from(Seat(0)), Reason::Offence(Offence::Flood));
    let honest = Conduct { refereed: false, guilty: Seats::NONE, safe: Seats::NONE, own, bound: true };
    let guilty = Conduct { refereed: true, guilty: own, ..honest };
    for (event, words) in [
        (Event::Substituted(Seat(0), Frame(0)..Frame(1)), "with no referee"),
        (Event::Dropped(PeerId(1), own, flood), "dropped honest peer"),
        (Event::Ended(End::Removed(flood)), "though it is honest"),
        (Event::Ended(End::Abandoned(flood)), "gave up on an honest peer"),
    ] {
        fails(honest.check(&event), words);
        assert_eq!(guilty.check(&event), Ok(()));
    }
    fails(honest.check(&Event::Refused(Refusal::Offence(Offence::Malformed))), "refused an honest peer");
    assert_eq!(honest.check_seats(own), Ok(()));
    fails(honest.check_seats(Seats::NONE), "lost its seats");
}

#[test]
fn a_queue_past_its_bound_fails() {
    let check = |predicted, queues| conduct::check_bounds(&Scenario::default(), predicted, queues);
    assert_eq!(check(8, (1000, 16_000)), Ok(()));
    fails(check(9, (0, 0)), "predicted 9");
    fails(check(0, (2000, 0)), "a queue grew");
    fails(check(0, (0, 270_000)), "for a transfer");
}

#[test]
fn a_ruling_that_is_unreported_repeated_or_unfounded_fails() {
    let settle = |events: &[Event<()>]| {
        let mut debts = Debts::default();
        debts.owe(Frame(7), Seat(1));
        debts.settle(&Court::default(), events, Frame(8))
    };
    let report = |seat, end| Event::Substituted(Seat(seat), Frame(5)..Frame(end));
    assert_eq!(settle(&[report(1, 8)]), Ok(()));
    fails(settle(&[report(0, 8)]), "no substitution was reported");
    fails(settle(&[report(1, 7)]), "no substitution was reported");
    fails(settle(&[report(1, 8), report(1, 9)]), "twice");
    fails(settle(&[Event::Rejected(Seat(1).into(), Rejection::Input)]), "honest seats");
}
