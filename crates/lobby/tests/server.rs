//! The lobby as its operator sees it: limits, routes, settings and shutdown.

mod common;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use common::{Lobby, command, hello, open};
use tickback::signalling::{Access, Hello, MESSAGE, Refusal, Signal, ToClient, ToLobby, Wish};
use tungstenite::Message;

fn private() -> Hello {
    open(Access::Private, "", 2)
}

#[test]
fn a_message_that_is_too_long_malformed_or_out_of_place_is_named() {
    let lobby = Lobby::start("");
    let json = |message: &ToLobby| Message::text(serde_json::to_string(message).unwrap());
    for (message, cause) in [
        (Message::text("x".repeat(MESSAGE + 1)), "at most 8192 bytes"),
        (Message::text("[".repeat(MESSAGE)), "line 1"),
        (Message::binary(vec![1]), "JSON text"),
        (json(&ToLobby::Beat), "a hello comes first"),
        (json(&ToLobby::Hello(open(Access::Private, "", 17))), "2 to 16 seats"),
        (json(&ToLobby::Hello(Hello { seats: 2, ..private() })), "at least one seat"),
    ] {
        let mut client = lobby.dial(private(), "/key/x/socket/1", None);
        client.socket.send(message).unwrap();
        let refusal = client.refusal();
        assert!(matches!(&refusal, Refusal::Invalid(text) if text.contains(cause)), "{refusal}");
    }
    assert!(lobby.get("/metrics").contains("tickback_lobby_refusals_total{reason=\"invalid\"} 6\n"));
}

#[test]
fn a_flood_is_cut_off_and_the_signals_of_sixteen_players_are_not() {
    let lobby = Lobby::start("");
    let mut client = lobby.greet(private());
    client.room();
    let signal = ToLobby::Signal(client.id(), Signal::Candidate(1, "x".repeat(100)));
    for _ in 0..15 * 33 {
        client.say(&signal);
        assert!(matches!(client.hear(), Some(ToClient::Signal(..))));
    }
    (0..1000).for_each(|_| client.say(&ToLobby::Beat));
    assert_eq!(client.refusal(), Refusal::TooFast);
}

#[test]
fn clients_and_rooms_are_limited_in_all_and_by_address() {
    let entered = |lobby: &Lobby, from| {
        let mut client = lobby.greet_from(private(), Some(from));
        client.room();
        client
    };
    let lobby = Lobby::start("--proxy 127.0.0.1 --per-address 1 --max-clients 2");
    let _first = entered(&lobby, "192.0.2.1");
    assert_eq!(lobby.greet_from(private(), Some("192.0.2.9, 192.0.2.1")).refusal(), Refusal::Quota);
    let _second = entered(&lobby, "192.0.2.2");
    assert_eq!(lobby.greet_from(hello(Wish::List), Some("192.0.2.3")).refusal(), Refusal::Busy);

    let lobby = Lobby::start("--per-address 1");
    let _first = entered(&lobby, "192.0.2.1");
    assert_eq!(lobby.greet_from(private(), Some("192.0.2.2")).refusal(), Refusal::Quota, "only a proxy is believed");

    let lobby = Lobby::start("--max-rooms 1");
    let mut host = lobby.greet(private());
    let code = host.room().code;
    assert_eq!(lobby.greet(private()).refusal(), Refusal::Busy);
    assert_eq!(lobby.greet(hello(Wish::Join(code))).started().founders.len(), 2);
}

#[test]
fn health_metrics_and_the_page_are_served() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("page")).unwrap();
    for (name, text) in [("page/index.html", "the page"), ("page/game.wasm", "code"), ("secret", "secret")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let lobby = Lobby::start(&format!("--page {}/page", folder.path().display()));
    assert!(lobby.get("/health").ends_with("ok\n") && lobby.get("/").ends_with("the page"));
    assert!(lobby.get("/game.wasm").contains("application/wasm"));
    for path in ["/", "/game.wasm", "/shard/a/rooms?game=game"] {
        assert!(lobby.get(path).contains("\r\ncache-control: no-cache\r\n"), "{path}");
    }
    assert!(lobby.get("/../secret").contains("404") && lobby.get("/%2e%2e/secret").contains("404"));

    let mut clients: Vec<_> = (0..3).map(|_| lobby.greet(open(Access::Matchmaking, "", 2))).collect();
    clients.iter_mut().for_each(|client| drop(client.room()));
    let metrics = lobby.get("/metrics");
    for line in ["clients 3", "rooms{state=\"waiting\"} 1", "rooms{state=\"playing\"} 1", "starts_total 1"] {
        assert!(metrics.contains(&format!("\ntickback_lobby_{line}\n")), "{metrics}");
    }
}

#[test]
fn a_connection_that_asks_for_nothing_is_closed_and_a_clients_is_not() {
    let lobby = Lobby::start("");
    let mut host = lobby.greet(private());
    let code = host.room().code;
    let idlers = ["", "GET /health HTTP/1.1\r\n", "GET /health HTTP/1.1\r\nHost: lobby\r\n\r\n"].map(|request| {
        let mut stream = TcpStream::connect(lobby.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream
    });
    for mut stream in idlers {
        stream.read_to_end(&mut Vec::new()).expect("the lobby hangs up");
    }
    let _guest = lobby.greet(hello(Wish::Join(code)));
    assert_eq!(host.started().founders.len(), 2);
}

#[test]
fn each_client_has_a_turn_user_of_its_own() {
    let lobby = Lobby::start("--ice turn:127.0.0.1:1 --turn-secret hush");
    let [one, other] = [(); 2].map(|()| match lobby.greet(private()).hear() {
        Some(ToClient::Ice(ice)) => ice.username.split_once(':').unwrap().1.to_owned(),
        other => panic!("{other:?}"),
    });
    assert_ne!(one, other);
}

#[test]
#[cfg(unix)]
fn the_log_has_no_secret_of_a_message_that_was_refused() {
    let lobby = Lobby::start("--log debug");
    let mut client = lobby.dial(private(), "/key/x/socket/1", None);
    client.socket.send(Message::text(r#"{"Hello":{"secret":1,"seats":"a-k3v9q-7hwma-x2tre-c8npd"}}"#)).unwrap();
    assert!(matches!(client.refusal(), Refusal::Invalid(_)));
    drop(client);
    let (_, log) = lobby.stop();
    assert!(log.contains("refused") && !log.contains("7hwma"), "{log}");
}

#[test]
fn clients_get_only_the_ice_servers_that_were_named_and_never_the_secret() {
    let ice = |options| match Lobby::start(options).greet(private()).hear() {
        Some(ToClient::Ice(ice)) => ice,
        other => panic!("{other:?}"),
    };
    assert!(ice("").urls.is_empty());
    let named = ice("--ice stun:127.0.0.1:1 --ice turn:127.0.0.1:1 --turn-secret hush");
    assert_eq!(named.urls, ["stun:127.0.0.1:1", "turn:127.0.0.1:1"]);
    assert!(named.password.len() == 28 && !named.username.contains("hush"));
}

#[test]
fn a_wrong_setting_is_named() {
    for (options, cause) in [
        ("--shard a-b", "bad --shard"),
        ("--page /nowhere", "has no index.html"),
        ("--ice example.org", "not of the form"),
        ("--ice turn:example.org", "needs --turn-secret"),
        ("--idle 0", "--idle"),
    ] {
        let output = command(&format!("--listen 127.0.0.1:0 {options}")).output().unwrap();
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
    let lobby = Lobby::start("");
    let output = command(&format!("--listen {}", lobby.address)).output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("cannot listen"),
        "{output:?}"
    );
}

#[test]
#[cfg(unix)]
fn shutdown_closes_each_connection_in_order_and_refuses_nobody() {
    let lobby = Lobby::start("");
    let mut client = lobby.greet(private());
    client.room();
    let (orderly, log) = lobby.stop();
    assert!(orderly && log.contains("shutting down"), "{log}");
    // A refusal would be final. With none, the client looks for the next lobby.
    assert_eq!(client.hear(), None);
}
