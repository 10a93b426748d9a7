//! What happens between matches.

use tickback::party::{Event, Party, Phase, Place, Rotation};
use tickback::{Config, End, Reason, Refusal, Seat, limits};

use crate::room::{Highest, Room, link, ms};

#[test]
fn everyone_sees_who_is_there_with_places_loadouts_and_pings_and_hears_of_changes() {
    let mut room = Room::of(4, |it| it.game = b"stage".into());
    room.at(2).set_loadout(b"blue").unwrap();
    room.at(3).set_playing(false);
    room.run(ms(2500));
    for at in 0..4 {
        let members = room.party(at).members();
        let places = [Place::Seat(Seat(0)), Place::Seat(Seat(1)), Place::Queue(0), Place::Spectator];
        assert!(members.iter().map(|it| &it.name).eq(["p0", "p1", "p2", "p3"].iter()));
        assert!(members.iter().map(|it| it.place).eq(places));
        assert!(members.iter().enumerate().all(|(other, it)| (it.host, it.local) == (other == 0, other == at)));
        assert!(members[1..].iter().all(|it| (60..100).contains(&it.ping.as_millis())), "{members:?}");
        assert_eq!(
            (members[2].loadout.as_deref(), &room.party(at).settings().unwrap().game[..]),
            (Some(&b"blue"[..]), &b"stage"[..])
        );
        let joined = room.people[at].events.iter().filter(|event| matches!(event, Event::Joined(_)));
        assert_eq!(joined.count(), 4);
    }
    assert!(room.people[1].events.iter().any(|it| matches!(it, Event::Changed(it) if it.place == Place::Spectator)));
    room.at(1).leave();
    room.until(|room| room.party(1).is_over() && room.seated(3) == ["p0", "p2"]);
    assert!(room.people[3].events.iter().any(|it| matches!(it, Event::Left(it, Reason::Goodbye) if it.name == "p1")));
    assert_eq!(room.people[1].events.last(), Some(&Event::Ended(End::Left)));
}

#[test]
fn ready_can_be_taken_back_and_a_change_of_settings_clears_it_even_as_it_travels() {
    let mut room = Room::of(2, |_| {});
    for ready in [true, false, true] {
        room.at(1).set_ready(ready).unwrap();
        room.run(ms(200));
        assert_eq!(room.sees(0, 1).ready, ready);
    }
    room.change(0, |it| it.first_to = 2);
    room.run(ms(200));
    assert!(
        !room.sees(0, 1).ready && !room.sees(1, 1).ready && room.people[1].events.contains(&Event::SettingsChanged)
    );
    room.at(1).set_ready(true).unwrap();
    room.change(0, |it| it.game = vec![1]);
    room.at(0).set_ready(true).unwrap();
    room.run(ms(1000));
    assert_eq!(room.party(0).phase(), Phase::Lobby);
    room.at(0).set_loadout(b"new").unwrap();
    assert!(!room.sees(0, 0).ready);
}

#[test]
fn only_the_host_seats_and_kicks_and_a_kicked_token_stays_out() {
    let mut room = Room::of(4, |_| {});
    let ids = [0, 1, 2, 3].map(|at| room.party(at).id());
    assert!(room.at(1).kick(ids[2]).unwrap_err().to_string().contains("only the host"));
    assert!(room.at(1).seat(ids[1], None).is_err() && room.at(0).kick(ids[0]).is_err());
    assert!(room.at(0).seat(ids[1], Some(Seat(2))).unwrap_err().to_string().contains("bad `seat`"));
    room.at(0).seat(ids[3], Some(Seat(0))).unwrap();
    room.at(0).seat(ids[3], Some(Seat(1))).unwrap();
    room.run(ms(200));
    assert_eq!((room.seated(2), room.sees(2, 0).place), (vec!["p1".into(), "p3".into()], Place::Queue(0)));

    room.at(0).kick(ids[3]).unwrap();
    room.run(ms(200));
    assert_eq!(room.party(3).phase(), Phase::Ended(End::Removed(Reason::Kicked)));
    assert!(room.people[2].events.iter().any(|it| matches!(it, Event::Left(_, Reason::Kicked))));
    let (token, _) = room.kill(3);
    room.add(3, |mut config, tap| {
        config.token = token;
        Party::join(Highest(0), config, tap, 1)
    });
    room.until(|room| room.party(3).is_over());
    assert_eq!(room.party(3).phase(), Phase::Ended(End::Refused(Refusal::Banned)));
}

#[test]
fn a_blind_pick_leaves_its_machine_only_once_all_are_fixed() {
    // Over a secure transport the packets are plain, so this sees what the host's machine sees.
    let mut room = Room::empty(link(60));
    room.secure = true;
    room.fill(3, |it| (it.blind_picks, it.rotation) = (true, Rotation::InTurn));
    let picks = [&b"the host's pick"[..], b"the guest's pick"];
    (0..2).for_each(|at| room.at(at).set_loadout(picks[at]).unwrap());
    room.at(1).set_ready(true).unwrap();
    room.run(ms(1000));
    assert!(room.sees(0, 1).ready && (0..2).all(|at| !room.has_sent(at, picks[at])));
    assert_eq!(
        [room.sees(0, 1).loadout, room.sees(2, 0).loadout, room.sees(1, 1).loadout],
        [None, None, Some(picks[1].into())]
    );
    room.begin(2);
    assert!(room.has_sent(1, picks[1]) && room.sees(2, 1).loadout.as_deref() == Some(picks[1]));
    assert!((0..3).all(|at| room.party(at).current().unwrap().setup().unwrap().loadouts == picks));
}

#[test]
fn one_who_picks_again_after_the_other_has_revealed_makes_both_pick_again() {
    let mut room = Room::of(2, |it| it.blind_picks = true);
    room.at(0).set_ready(true).unwrap();
    room.run(ms(200));
    room.at(1).set_ready(true).unwrap();
    room.at(0).set_loadout(b"counter").unwrap();
    room.at(0).set_ready(true).unwrap();
    room.run(ms(1000));
    assert!(room.party(0).phase() == Phase::Lobby && !room.sees(1, 1).ready && !room.sees(0, 0).ready);
    room.play(1);
}

#[test]
fn chat_reaches_everyone_once_and_in_order_during_a_match_and_keeps_to_its_limits() {
    let (mut conditions, lines) = (link(100), ["one", "<b>two</b>", "три", "[4]", "five"]);
    (conditions.loss, conditions.duplicate) = (0.2, 0.1);
    let mut room = Room::empty(conditions);
    room.fill(4, |_| {});
    room.begin(0);
    lines.iter().for_each(|line| room.at(3).say(line).unwrap());
    assert!(room.at(3).say("six").unwrap_err().to_string().contains("too many"));
    for (line, cause) in [
        (" ", "it is 0"),
        (&"x".repeat(257), "it is 257"),
        ("a\nb", "one line"),
        ("\u{1b}[2J", "one line"),
        ("\u{202e}a", "one line"),
    ] {
        assert!(room.at(1).say(line).unwrap_err().to_string().contains(cause), "{line:?}");
    }
    room.run(ms(3000));
    room.at(3).say(" six ").unwrap();
    room.run(ms(2000));
    for person in &room.people {
        let heard = person
            .events
            .iter()
            .filter_map(|it| if let Event::Chat { name, text, .. } = it { Some((&**name, &**text)) } else { None });
        assert!(heard.eq(lines.into_iter().chain(["six"]).map(|line| ("p3", line))));
    }
}

#[test]
fn a_rematch_is_seen_and_can_be_withdrawn_declined_or_played() {
    let mut room = Room::of(3, |_| {});
    assert!(room.at(0).request_rematch(true).is_err());
    room.play(1);
    let guest = room.party(1).id();
    assert!((0..3).all(|at| room.party(at).phase() == Phase::Finished) && room.at(2).request_rematch(true).is_err());
    assert!(room.at(0).current_mut().unwrap().rematch().unwrap_err().to_string().contains("party"));
    room.run(ms(300));
    room.people[2].events.clear();
    for wanted in [true, false] {
        room.at(1).request_rematch(wanted).unwrap();
        room.run(ms(200));
    }
    room.at(0).request_rematch(true).unwrap();
    room.run(ms(200));
    room.at(1).decline_rematch().unwrap();
    room.run(ms(200));
    room.people[2].events.retain(|event| !matches!(event, Event::Changed(_)));
    let asked = Event::RematchRequested(room.party(0).id());
    assert_eq!(
        room.people[2].events,
        [Event::RematchRequested(guest), Event::RematchWithdrawn(guest), asked, Event::RematchDeclined(guest)]
    );
    assert!((0..3).all(|at| room.party(at).phase() == Phase::Lobby && !room.sees(at, 0).ready));

    room.play(2);
    (0..2).for_each(|at| room.at(at).request_rematch(true).unwrap());
    room.until(|room| room.party(2).outcomes().len() == 3);
    let checksums = Vec::from_iter(room.party(2).outcomes().iter().map(|it| it.checksum));
    assert!(room.pairings(2) == ["p0 p1"; 3] && checksums[1] != checksums[2]);
}

#[test]
fn a_stranger_is_told_why_it_stays_out() {
    let mut room = Room::empty(link(60));
    let with = |password: &str, mut config: Config| {
        config.password = Some(password.into());
        config
    };
    room.add(0, |config, tap| Party::host(Highest(0), with("sesame", config), tap));
    room.add(1, |config, tap| Party::join(Highest(0), with("sesame", config), tap, 0));
    room.add(2, |config, tap| Party::join(Highest(0), with("barley", config), tap, 0));
    room.run(ms(1000));
    assert_eq!(room.party(2).phase(), Phase::Ended(End::Refused(Refusal::Password)));
    room.play(1);

    let error = |change: &dyn Fn(&mut Config)| {
        let mut config = Config::default();
        change(&mut config);
        Party::host(Highest(0), config, room.tap(9)).unwrap_err().to_string()
    };
    assert!(error(&|it| it.name = "x".repeat(limits::NAME + 1)).contains("name (bytes)"));
    assert!(error(&|it| it.name = "a\tb".into()).contains("one line"));
    assert!(error(&|it| it.local_seats = 2).contains("local_seats"));
}
