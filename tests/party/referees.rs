//! Parties under a referee.

use tickback::party::{Party, Phase, Rotation, Server};
use tickback::{End, Reason};

use crate::room::{Highest, Room, link, ms};

#[test]
fn the_first_member_hosts_and_the_party_outlasts_it_but_not_the_referee() {
    let mut room = Room::empty(link(60));
    room.add(0, |config, tap| Party::referee(Highest(0), config, tap));
    for address in 1..5 {
        room.join(address, 0);
        room.run(ms(400));
    }
    assert!(
        room.at(0).set_ready(true).is_err() && room.at(0).seat_token().is_none() && room.at(2).stop_match().is_err()
    );
    assert!(room.sees(4, 1).host && room.party(4).members().len() == 4 && room.party(4).addresses() == [0]);
    room.change(1, |it| it.rotation = Rotation::InTurn);
    room.run(ms(200));
    room.play(2);
    room.at(1).leave();
    room.run(ms(300));
    room.play(3);
    assert!(room.pairings(0) == ["p1 p2", "p3 p4", "p3 p2"] && room.sees(4, 2).host);

    room.change(0, |it| it.has_host = false);
    room.run(ms(200));
    let (last, settings) = (room.party(4).id(), room.party(2).settings().unwrap().clone());
    assert!(room.at(2).kick(last).is_err() && room.at(2).set_settings(settings).is_err());
    room.at(0).leave();
    room.run(ms(1000));
    assert_eq!(room.party(4).phase(), Phase::Ended(End::Abandoned(Reason::Goodbye)));
}

#[test]
fn one_port_serves_a_party_for_each_code_up_to_its_capacity() {
    let mut room = Room::empty(link(60));
    let mut server = Server::new(Highest(0), room.config(100), room.tap(100)).unwrap();
    server.set_capacity(3).unwrap();
    let run = |room: &mut Room, server: &mut Server<_, _>, frames| {
        for _ in 0..frames {
            room.tick();
            server.poll(room.network.time());
        }
    };
    room.eager = true;
    for (address, code) in (0..).zip(["red", "Red ", "blue", "blue", "", "", "green", "green"]) {
        room.add(address, |mut config, tap| {
            config.party_code = code.into();
            Party::join(Highest(0), config, tap, 100)
        });
        run(&mut room, &mut server, 20);
    }
    run(&mut room, &mut server, 400);
    for (at, pair) in [(0, "p0 p1"), (3, "p2 p3"), (4, "p4 p5")] {
        assert!(
            room.pairings(at).len() >= 2 && room.pairings(at).iter().all(|it| it == pair),
            "{:?}",
            room.pairings(at)
        );
    }
    assert!(room.party(6).phase() == Phase::Connecting && server.parties().count() == 3);
    (0..2).for_each(|at| room.at(at).leave());
    run(&mut room, &mut server, 1000);
    assert!(!room.pairings(6).is_empty() && server.parties().count() == 3);
}
