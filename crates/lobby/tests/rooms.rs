//! Rooms, matchmaking and signals, on a real lobby.

mod common;

use common::{Client, Lobby, hello, open};
use tickback::signalling::{Access, Hello, Plan, Refusal, RoomCode, Signal, ToClient, ToLobby, Wish};

fn join(code: &RoomCode) -> Hello {
    hello(Wish::Join(code.clone()))
}

/// Two players whose private room has started.
fn playing(lobby: &Lobby) -> ([Client; 2], Plan) {
    let mut host = lobby.greet(open(Access::Private, "", 2));
    let mut guest = lobby.greet(join(&host.room().code));
    let plan = guest.started();
    assert_eq!(host.started(), plan);
    ([host, guest], plan)
}

/// Returns once the lobby has taken note.
fn leave(mut client: Client) {
    client.say(&ToLobby::Leave);
    while client.hear().is_some() {}
}

#[test]
fn a_room_starts_when_it_is_full_with_its_creator_as_host() {
    let lobby = Lobby::start("--shard EU");
    let mut host = lobby.greet(open(Access::Private, "", 4));
    let code = host.room().code;
    assert!(code.to_string().starts_with("eu-"));
    let mut pair = lobby.greet(Hello { seats: 2, ..join(&code) });
    assert!(pair.room().founders.is_empty());
    assert_eq!(lobby.greet(Hello { seats: 2, ..join(&code) }).refusal(), Refusal::Full);
    let mut spectator = lobby.greet(Hello { seats: 0, ..join(&code) });
    assert!(spectator.room().founders.is_empty());
    let mut last = lobby.greet(join(&code));
    let founders = [host.id(), pair.id(), last.id()];
    for client in [&mut host, &mut pair, &mut last, &mut spectator] {
        assert_eq!(client.started().founders, founders);
    }
}

#[test]
fn a_partys_room_takes_members_at_any_time_and_outlasts_its_creator() {
    let lobby = Lobby::start("");
    let mut host = lobby.greet(open(Access::Public("night".into()), "", 64));
    let plan = host.room();
    assert_eq!(plan.founders, [host.id()]);
    let mut guests = Vec::from_iter((0..20).map(|_| lobby.greet(join(&plan.code))));
    guests.iter_mut().for_each(|guest| assert_eq!(guest.room(), plan));
    leave(host);
    let mut late = lobby.greet(join(&plan.code));
    assert_eq!(late.room(), plan);
    let Some(ToClient::List(rooms)) = lobby.greet(hello(Wish::List)).hear() else { panic!("there is no list") };
    assert!(matches!(&rooms[..], [room] if (room.size, room.taken, room.playing) == (64, 21, false)), "{rooms:?}");
    guests.into_iter().chain([late]).for_each(leave);
    assert_eq!(lobby.greet(join(&plan.code)).refusal(), Refusal::Finished);
    assert!(matches!(lobby.greet(open(Access::Matchmaking, "", 64)).refusal(), Refusal::Invalid(_)));
}

#[test]
fn each_reason_to_stay_out_has_its_own_refusal() {
    let lobby = Lobby::start("");
    let ([host, guest], Plan { code, .. }) = playing(&lobby);
    assert_eq!(lobby.greet(join(&RoomCode::generate("a").unwrap())).refusal(), Refusal::Missing);
    assert_eq!(lobby.greet(join(&code)).refusal(), Refusal::Started);
    let mut newer = join(&code);
    newer.build.version = 2;
    assert_eq!(lobby.greet(newer).refusal(), Refusal::Incompatible("game version 1, engine 1 native".into()));
    assert_eq!(lobby.dial(join(&code), "/shard/a/socket/2", None).refusal(), Refusal::Protocol(1));
    leave(host);
    leave(guest);
    assert_eq!(lobby.greet(join(&code)).refusal(), Refusal::Finished);
}

#[test]
fn spectators_and_returning_players_enter_a_running_room() {
    let lobby = Lobby::start("");
    let (players, plan) = playing(&lobby);
    // A crash is no goodbye, so the room stays even with nobody in it.
    drop(players);
    assert_eq!(lobby.greet(hello(Wish::Return(plan.code.clone()))).room(), plan);
    let watch = || lobby.greet(Hello { seats: 0, ..join(&plan.code) });
    let mut crowd: Vec<_> = (0..tickback::limits::SPECTATORS).map(|_| watch()).collect();
    assert!(crowd.iter_mut().all(|spectator| spectator.room() == plan));
    assert_eq!(watch().refusal(), Refusal::Full);
}

#[test]
fn matchmaking_pairs_only_the_same_game_version_mode_and_size() {
    let lobby = Lobby::start("");
    let kinds: [fn(&mut Hello); 5] = [
        |_| {},
        |hello| hello.build.game = "other".into(),
        |hello| hello.build.version = 2,
        |hello| hello.build.engine = "1 ggrs".into(),
        |hello| hello.wish = open(Access::Matchmaking, "teams", 2).wish,
    ];
    let look = |kind: &fn(&mut Hello)| {
        let mut hello = open(Access::Matchmaking, "", 2);
        kind(&mut hello);
        let mut client = lobby.greet(hello);
        let plan = client.room();
        (client, plan)
    };
    let mut larger = lobby.greet(open(Access::Matchmaking, "", 3));
    larger.room();
    let first: Vec<_> = kinds.iter().map(look).collect();
    assert!(first.iter().all(|(_, plan)| plan.founders.is_empty()));
    for (kind, (waiting, _)) in kinds.iter().zip(&first).rev() {
        let (second, plan) = look(kind);
        assert_eq!(plan.founders, [waiting.id(), second.id()]);
    }
}

#[test]
fn nobody_is_paired_with_a_player_who_has_gone() {
    let lobby = Lobby::start("");
    let mut gone = lobby.greet(open(Access::Matchmaking, "", 2));
    gone.room();
    leave(gone);
    assert!(lobby.greet(open(Access::Matchmaking, "", 2)).room().founders.is_empty());
}

#[test]
fn signals_reach_only_their_receiver_and_only_within_a_room() {
    let lobby = Lobby::start("");
    let (([mut host, mut guest], _), ([mut stranger, _other], _)) = (playing(&lobby), playing(&lobby));
    stranger.say(&ToLobby::Signal(guest.id(), Signal::Knock));
    leave(stranger);
    let offer = Signal::Offer(1, "offer".into());
    host.say(&ToLobby::Signal(guest.id(), offer.clone()));
    assert_eq!(guest.hear(), Some(ToClient::Signal(host.id(), offer)));
}

#[test]
fn only_public_rooms_are_listed_and_their_names_stay_text() {
    let (lobby, name) = (Lobby::start(""), "<b>\"Ünï\"</b> \u{202e}{x}");
    let (_private, mut public) = (playing(&lobby), lobby.greet(open(Access::Public(name.into()), "", 2)));
    let code = public.room().code;
    let Some(ToClient::List(rooms)) = lobby.greet(hello(Wish::List)).hear() else { panic!("no list") };
    assert_eq!(
        rooms.iter().map(|it| (&it.code, &*it.name, it.taken, it.playing)).collect::<Vec<_>>(),
        [(&code, name, 1, false)]
    );
    let response = lobby.get("/key/ggame/rooms?game=game");
    assert!(response.contains("application/json") && response.contains("nosniff"), "{response}");
    assert!(response.ends_with(&serde_json::to_string(&rooms).unwrap()), "{response}");
    assert!(lobby.get("/shard/a/rooms?game=other").ends_with("[]"));

    for name in ["a\nINFO forged", "\u{1b}[2J", " ", &"x".repeat(65)] {
        let refusal = lobby.greet(open(Access::Public(name.into()), "", 2)).refusal();
        assert!(refusal.to_string().contains("one line of 1 to 64 bytes"), "{refusal}");
    }
    let mut odd = open(Access::Private, "", 2);
    odd.build.game = "a\nforged\u{1b}".into();
    lobby.greet(odd).room();
    let log = lobby.stop().1;
    assert!(log.contains(r#"<b>\"Ünï\"</b> \u{202e}{x}"#) && log.contains(r"a\nforged\u{1b}"), "{log}");
    assert!(!log.contains(['\u{1b}', '\u{202e}']) && !log.contains(&code.to_string()), "{log}");
}

#[test]
fn a_waiting_room_expires_and_one_in_play_does_not() {
    let lobby = Lobby::start("--idle 1");
    let (_players, plan) = playing(&lobby);
    let mut host = lobby.greet(open(Access::Private, "", 2));
    let code = host.room().code;
    assert_eq!(host.refusal(), Refusal::Expired);
    assert_eq!(lobby.greet(join(&code)).refusal(), Refusal::Missing);
    assert_eq!(lobby.greet(join(&plan.code)).refusal(), Refusal::Started);
}

#[test]
fn players_restore_their_room_in_a_lobby_that_has_restarted() {
    let ([host, guest], plan) = playing(&Lobby::start(""));
    let restore = |client: &Client| Hello { wish: Wish::Restore(plan.clone()), ..client.hello.clone() };
    assert_eq!(Lobby::start("--shard b").greet(restore(&host)).refusal(), Refusal::Missing);
    let lobby = Lobby::start("");
    let (mut host, mut guest) = (lobby.greet(restore(&host)), lobby.greet(restore(&guest)));
    assert_eq!([host.room(), guest.room()], [plan.clone(), plan.clone()]);
    assert_eq!(lobby.greet(join(&plan.code)).refusal(), Refusal::Started);
}
