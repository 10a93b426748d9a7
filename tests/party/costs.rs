//! What a party costs in time and bytes. `docs/parties.md` has the figures that these print.

use tickback::party::{Party, Phase};
use tickback::{End, Frame, Refusal, limits};

use crate::room::{Highest, Room, link, ms};

#[test]
fn a_match_starts_within_two_round_trips_of_the_last_ready() {
    const ROUND_TRIP: u64 = 100;
    for (case, refereed, blind, host_plays) in [
        ("the host plays", false, false, true),
        ("two guests play", false, false, false),
        ("blind picks, the host plays", false, true, true),
        ("blind picks, two guests play", false, true, false),
        ("under a referee", true, false, false),
    ] {
        let mut room = Room::empty(link(ROUND_TRIP));
        room.step = ms(1);
        room.add(0, |config, tap| {
            if refereed { Party::referee(Highest(0), config, tap) } else { Party::host(Highest(0), config, tap) }
        });
        room.change(0, |it| it.blind_picks = blind);
        room.at(0).set_playing(host_plays);
        (1..3).for_each(|address| room.join(address, 0));
        room.run(ms(1000));
        let players = if host_plays { [0, 1] } else { [1, 2] };
        let mut slowest = [ms(0); 2];
        for (first, last) in [(players[0], players[1]), (players[1], players[0])] {
            room.at(first).set_ready(true).unwrap();
            room.run(ms(500));
            room.at(last).set_ready(true).unwrap();
            let all = |room: &Room, frames: std::ops::Range<Frame>| {
                let is_on = |at| {
                    room.party(at).current().is_some_and(|it| it.state().is_some() && frames.contains(&it.frame()))
                };
                players.into_iter().all(is_on)
            };
            let started = room.until(|room| all(room, Frame(0)..Frame(60)));
            let running = started + room.until(|room| all(room, Frame(1)..Frame(60)));
            slowest = [slowest[0].max(started), slowest[1].max(running)];
            room.until(|room| (0..3).all(|at| room.party(at).phase() == Phase::Finished));
            room.run(ms(500));
        }
        let [started, running] = slowest.map(|span| span.as_secs_f64() * 1000.0 / ROUND_TRIP as f64);
        println!("{case}: started after {started:.2} round trips, and has run a frame after {running:.2}");
        assert!(started <= if blind && !host_plays { 2.1 } else { 2.0 }, "{case}");
        assert!(running <= if blind || refereed { 2.75 } else { 2.0 }, "{case}");
    }
}

#[test]
fn a_party_of_64_idles_on_under_2_kb_a_second_for_each_guest_and_then_plays() {
    let (mut conditions, seconds) = (link(60), 10);
    conditions.jitter = ms(5);
    let mut room = Room::empty(conditions);
    room.add(0, |config, tap| Party::host(Highest(0), config, tap));
    (1..limits::PARTY as u64).for_each(|address| room.join(address, 0));
    room.until(|room| room.party(0).members().len() == limits::PARTY);
    room.join(64, 0);
    room.until(|room| room.party(64).is_over());
    assert_eq!(room.people.pop().unwrap().party.phase(), Phase::Ended(End::Refused(Refusal::Full)));
    for seats in [16, 2] {
        room.change(0, |it| it.seats = seats);
        room.run(ms(4000));
        room.people.iter().for_each(|person| person.party.with_transport(|tap| tap.bytes = [0; 2]));
        room.run(ms(1000) * seconds);
        let rate = |at| room.party(at).with_transport(|tap| tap.bytes.map(|bytes| bytes / seconds as usize));
        let most = |way: usize| (1..limits::PARTY).map(|at| rate(at)[way]).max().unwrap();
        println!(
            "{seats} seats: a guest sends {} and gets {} bytes a second, and the host sends {}",
            most(0),
            most(1),
            rate(0)[0]
        );
        assert!(most(0).max(most(1)) < 2000 && (seats > 2 || most(0) + most(1) < 2000));
    }
    room.play(1);
    assert!(room.people.iter().all(|person| person.party.members().len() == limits::PARTY));
}
