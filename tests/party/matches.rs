//! A party's matches.

use tickback::party::{Event, Party, Phase, Place, Rotation};
use tickback::replay::{Player, Recorder, Replay};
use tickback::{Absence, End, Frame, Match, Refusal, Seat, Seats};

use crate::room::{Highest, Room, link, ms};

#[test]
fn the_winner_of_a_set_stays_and_everyone_has_seen_each_match() {
    let mut room = Room::of(4, |it| (it.rotation, it.first_to) = (Rotation::WinnerStays, 2));
    (room.people[1].skill, room.people[3].skill) = (50, 99);
    room.play(1);
    assert_eq!([room.sees(3, 0).wins, room.sees(3, 1).wins], [0, 1]);
    room.play(7);
    assert_eq!(room.pairings(0), ["p0 p1", "p0 p1", "p2 p1", "p2 p1", "p3 p1", "p3 p1", "p3 p0"]);
    let outcomes = room.party(0).outcomes().to_vec();
    assert_eq!(
        (&outcomes[5].score[..], outcomes[5].set_winners, outcomes[4].set_winners),
        (&[2, 0][..], Seat(0).into(), Seats::NONE)
    );
    for at in 0..4 {
        let net = room.at(at).current_mut().unwrap();
        assert_eq!((net.checksum(), net.confirmed_frame()), (Some(outcomes[6].checksum), Frame(90)));
        let told = room.people[at]
            .events
            .iter()
            .filter_map(|it| if let Event::MatchFinished(it) = it { Some(it) } else { None });
        assert!(told.eq(&outcomes));
    }
}

#[test]
fn a_player_gives_up_its_seat_after_the_match_and_a_spectator_takes_it() {
    let mut room = Room::of(3, |_| {});
    room.at(2).set_playing(false);
    room.begin(0);
    room.at(0).set_playing(false);
    room.run(ms(200));
    assert_eq!(room.seated(1), ["p0", "p1"]);
    room.until(|room| room.party(1).phase() == Phase::Lobby && room.seated(1) == ["", "p1"]);
    room.at(2).set_playing(true);
    room.play(2);
    assert_eq!((room.pairings(0), room.sees(1, 0).place), (vec!["p0 p1".into(), "p2 p1".into()], Place::Spectator));
}

#[test]
fn each_match_has_a_replay_with_the_names() {
    let (mut room, folder) = (Room::of(3, |it| it.rotation = Rotation::LoserStays), tempfile::tempdir().unwrap());
    let path = folder.path().to_owned();
    room.at(1).record(move |number| Recorder::create(path.join(number.to_string())));
    room.play(3);
    for outcome in room.party(1).outcomes() {
        let replay = Replay::open(folder.path().join(outcome.number.to_string())).unwrap();
        let mut player = Player::new(Highest(0), &replay).unwrap();
        player.verify().unwrap();
        player.seek(replay.end()).unwrap();
        assert_eq!(
            (&replay.header().names, player.checksum(), replay.is_cut_short()),
            (&outcome.names, outcome.checksum, false)
        );
    }
    room.at(1).record(|_| Err(std::io::Error::other("the disk is full")));
    room.play(4);
    assert!(room.people[1].events.contains(&Event::RecordingFailed("the disk is full".into())));
}

#[test]
fn an_audience_watches_from_outside_and_gets_no_seat() {
    let mut room = Room::of(3, |it| (it.seats, it.start_with) = (3, Some(2)));
    room.at(2).set_playing(false);
    room.run(ms(200));
    let mut outsiders = vec![
        Match::watch(Highest(0), room.config(7), room.tap(7), 2).unwrap(),
        Match::join(Highest(0), room.config(8), room.tap(8), 0).unwrap(),
    ];
    for frame in 0..300 {
        room.people.iter_mut().filter(|_| frame == 60).for_each(|person| person.party.set_ready(true).unwrap());
        outsiders.extend((frame == 90).then(|| Match::join(Highest(0), room.config(9), room.tap(9), 0).unwrap()));
        room.tick();
        outsiders.iter_mut().for_each(|net| net.update(room.network.time(), 0));
    }
    assert_eq!(
        (outsiders[0].checksum(), room.party(0).members().len()),
        (Some(room.party(0).outcomes()[0].checksum), 3)
    );
    assert!(outsiders[1..].iter().all(|net| net.phase() == tickback::Phase::Ended(End::Refused(Refusal::Party))));
}

#[test]
fn two_players_who_cannot_reach_each_other_play_by_way_of_the_host() {
    let mut room = Room::of(4, |_| {});
    room.at(0).set_playing(false);
    [(1, 2), (2, 1)].into_iter().for_each(|(from, to)| room.network.set_cut(from, to, true));
    room.play(2);
    assert_eq!(room.pairings(3), ["p2 p1"; 2]);
    assert!(room.people.iter().all(|person| !person.events.contains(&Event::MatchAbandoned)));
}

#[test]
fn guests_behind_routers_play_each_other_directly() {
    let (mut room, mut routed) = (Room::empty(link(60)), link(60));
    routed.router = true;
    (0..4)
        .flat_map(|from| (1..4).map(move |to| (from, to)))
        .for_each(|(from, to)| room.network.set_link(from, to, routed.clone()).unwrap());
    room.fill(4, |_| {});
    room.at(0).set_playing(false);
    room.run(ms(200));
    room.begin(1);
    let peers = room.party(1).current().unwrap().peers();
    assert!(peers.iter().all(|peer| peer.round_trip < ms(100)), "{peers:?}");
    room.play(1);
}

#[test]
fn a_player_with_another_starting_state_confirms_no_frame() {
    let mut room = Room::of(1, |_| {});
    room.add(1, |config, tap| Party::join(Highest(1), config, tap, 0));
    room.run(ms(1000));
    (0..2).for_each(|at| room.at(at).set_ready(true).unwrap());
    room.until(|room| room.people.iter().all(|person| person.events.contains(&Event::MatchAbandoned)));
    assert_eq!(room.party(1).current().unwrap().phase(), tickback::Phase::Ended(End::Refused(Refusal::StartingState)));
    assert!((0..2).all(|at| room.party(at).current().unwrap().confirmed_frame() == Frame(0)));
    assert!(room.party(0).phase() == Phase::Lobby && room.party(0).outcomes().is_empty());
}

#[test]
fn a_match_that_is_stopped_or_deserted_does_not_count() {
    let mut room = Room::empty(link(60));
    room.add(0, |mut config, tap| {
        config.absence = Absence::Wait(ms(30_000));
        Party::host(Highest(0), config, tap)
    });
    (1..3).for_each(|address| room.join(address, 0));
    room.run(ms(1000));
    room.begin(0);
    assert!(room.at(1).stop_match().is_err() && room.at(0).set_ready(true).is_err());
    room.at(0).stop_match().unwrap();
    room.run(ms(300));
    room.begin(0);
    room.at(1).leave();
    assert!(room.until(|room| room.party(2).phase() == Phase::Lobby) < ms(1000));
    assert_eq!(room.people[2].events.iter().filter(|it| **it == Event::MatchAbandoned).count(), 2);
    room.play(1);
    assert_eq!(room.pairings(2), ["p0 p2"]);
}

#[test]
fn a_host_whose_game_loads_for_eight_seconds_keeps_its_party_and_its_match() {
    let mut room = Room::of(3, |_| {});
    (0..2).for_each(|at| room.at(at).set_ready(true).unwrap());
    room.until(|room| room.party(0).current().is_some());
    let host = room.people.remove(0);
    room.run(ms(8000));
    assert_eq!(room.party(0).current().unwrap().frame(), Frame(0));
    room.people.insert(0, host);
    room.play(1);
    assert!(room.sees(2, 0).host && room.people.iter().all(|person| !person.events.contains(&Event::MatchAbandoned)));
}

#[test]
fn a_game_that_lends_its_world_plays_in_a_party() {
    let mut room = Room::of(1, |_| {});
    let (mut config, mut world) = (room.config(1), 0);
    config.lend = true;
    let mut lender = Party::join(Highest(0), config, room.tap(1), 0).unwrap();
    room.eager = true;
    while lender.outcomes().len() < 2 {
        room.tick();
        lender.poll(room.network.time());
        let _ = lender.set_ready(true);
        if let Some(net) = lender.current_mut() {
            net.lend(&mut world, |net| net.update(room.network.time(), 9));
        }
        assert!(room.network.time() < ms(20_000).into());
    }
    assert_eq!(Some(&world), room.party(0).current().unwrap().state());
}
