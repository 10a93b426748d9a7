//! Members who crash and come back, and hosts who go.

use tickback::party::{Event, Party, Phase, Rotation};
use tickback::{Absence, Reason};

use crate::room::{Highest, Room, link, ms};

/// Five who play winner stays, and wait for a player who is missing.
fn five() -> Room {
    let mut room = Room::empty(link(60));
    room.add(0, |mut config, tap| {
        config.absence = Absence::Wait(ms(30_000));
        Party::host(Highest(0), config, tap)
    });
    room.change(0, |it| it.rotation = Rotation::WinnerStays);
    for address in 1..5 {
        room.join(address, 0);
        room.run(ms(400));
    }
    room
}

fn is_unbroken(room: &Room) -> bool {
    room.people.iter().all(|person| !person.events.contains(&Event::MatchAbandoned))
}

#[test]
fn the_longest_there_takes_over_from_a_host_who_leaves_or_dies_between_matches_or_in_one() {
    for (dies, in_a_match) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut room = five();
        room.play(1);
        if in_a_match {
            room.begin(1);
        }
        if dies {
            drop(room.kill(0))
        } else {
            drop(room.people.remove(0))
        }
        let took = room.until(|room| (0..4).all(|at| room.sees(at, 0).host));
        assert!(took < ms(if dies { 5600 } else { 500 }), "{took:?}");
        assert!(room.people[3].events.iter().any(|it| matches!(it, Event::HostChanged(it) if it.name == "p1")));
        room.play(4);
        assert_eq!(room.pairings(3), ["p0 p1", "p2 p1", "p2 p3", "p4 p3"]);
        assert!(is_unbroken(&room));
        room.join(5, 4);
        room.until(|room| room.party(4).outcomes().len() == 4);
        room.run(ms(66_000));
        let reason = if dies { Reason::TimedOut } else { Reason::Goodbye };
        assert!(
            room.people[3]
                .events
                .iter()
                .any(|it| matches!(it, Event::Left(it, why) if it.name == "p0" && *why == reason))
        );
    }
}

#[test]
fn a_player_who_is_killed_comes_back_to_its_match_though_the_host_has_left_meanwhile() {
    let mut room = five();
    room.play(1);
    room.begin(1);
    let (id, (token, addresses)) = (room.party(2).id(), room.kill(2));
    drop(room.people.remove(0));
    room.run(ms(2000));
    room.add(12, |mut config, tap| {
        (config.token, config.name) = (token, "p2".into());
        Party::join_any(Highest(0), config, tap, &addresses)
    });
    room.play(2);
    assert!(room.pairings(3) == ["p0 p1", "p2 p1"] && room.party(3).id() == id && is_unbroken(&room));
    assert_eq!(room.party(0).members().len(), 4);
}

#[test]
fn a_host_who_is_killed_in_its_own_match_comes_back_as_a_member() {
    for away in [500, 8000] {
        let mut room = five();
        room.begin(0);
        let (token, _) = room.kill(0);
        room.run(ms(away));
        room.add(0, |mut config, tap| {
            config.token = token;
            Party::host(Highest(0), config, tap)
        });
        room.play(1);
        assert!(room.pairings(4) == ["p0 p1"] && room.sees(4, 0).host && is_unbroken(&room), "{away}");
    }
}

#[test]
fn a_host_who_was_cut_off_yields_to_the_larger_half() {
    let mut room = five();
    room.play(1);
    let cut = |room: &Room, cut| {
        (1..5).for_each(|far| [(0, far), (far, 0)].into_iter().for_each(|it| room.network.set_cut(it.0, it.1, cut)))
    };
    cut(&room, true);
    room.run(ms(7000));
    assert!(room.sees(0, 0).host && room.sees(4, 1).host && room.sees(0, 1).away && room.sees(4, 0).away);
    room.eager = true;
    room.until(|room| room.party(4).outcomes().len() == 2);
    cut(&room, false);
    room.play(4);
    assert!(room.sees(0, 1).host && !room.sees(4, 0).away);
}

#[test]
fn a_successor_who_missed_the_hosts_last_word_learns_it_from_the_others() {
    let mut room = five();
    room.network.set_cut(0, 1, true);
    let last = room.party(4).id();
    room.change(0, |it| it.first_to = 3);
    room.at(0).seat(last, Some(tickback::Seat(0))).unwrap();
    room.run(ms(100));
    room.kill(0);
    room.until(|room| (0..4).all(|at| room.sees(at, 0).host));
    room.run(ms(1000));
    for at in 0..4 {
        assert_eq!((room.party(at).settings().unwrap().first_to, room.seated(at)), (3, vec!["p4".into(), "p1".into()]));
        assert_eq!(room.party(at).phase(), Phase::Lobby);
    }
}
