//! Native peers, each behind its own NAT.

use serde_json::Value;

use crate::net::{CLOUD, Machine, SERVER};
use crate::process::{Process, eventually};
use crate::servers::{SECRET, World, online};
use crate::{LISTEN, LOBBY, SILENT, STUN, TURN, assert_agree};

/// Two players in a private room, and its link.
fn meet(world: &World, lobby: &str, options: [&str; 2]) -> ([Process; 2], String) {
    let mut host = world.duel(0, &format!("--lobby {lobby} --create {}", options[0]));
    let link = host.expect("the room's link is ");
    ([host, world.duel(1, &format!("--room {link} {}", options[1]))], link)
}

/// Returns their logs.
#[track_caller]
fn finish<const N: usize>(peers: [Process; N], frames: u64) -> [String; N] {
    let ends = peers.map(Process::finished);
    assert_agree(&ends.each_ref().map(|(report, _)| report), frames);
    ends.map(|(_, log)| log)
}

#[test]
#[ignore = "needs root and the real parts"]
fn peers_behind_two_routers_play_directly_under_both_back_ends() {
    let world = World::new();
    let _servers = (world.coturn(), world.lobby(&format!("{LISTEN} {STUN}")));
    let matches = ["native", "ggrs"].map(|session| {
        [0, 1].map(|home| {
            world.duel(home, &format!("--lobby {LOBBY} --frames 600 --session {session} --rtt 30 --loss 0.03"))
        })
    });
    for peers in matches {
        assert!(finish(peers, 600).iter().all(|log| log.contains("connected directly")));
    }
}

#[test]
#[ignore = "needs root and the real parts"]
fn four_who_want_the_same_mode_form_a_mesh() {
    let world = World::new();
    let _servers = (world.coturn(), world.lobby(&format!("{LISTEN} {STUN}")));
    let arena = |home: usize, mode| {
        let arguments = format!("--lobby {LOBBY} --players 4 --frames 300 --mode {mode}");
        online("arena", &world.homes[home].pc, world.folder.path(), &arguments)
    };
    let mut odd_one = arena(0, "flag");
    odd_one.expect("looking for players: 1 of 4");
    finish([0, 0, 1, 1].map(|home| arena(home, "teams")), 300);
}

#[test]
#[ignore = "needs root and the real parts"]
fn with_the_direct_path_blocked_they_play_through_turn_in_a_cloud_with_a_password() {
    let world = World::new();
    let (cloud, ice) = (world.internet.cloud(), format!("--ice stun:{0}:3478 --ice turn:{0}:3478", CLOUD.0));
    let _servers = (world.coturn_on(&cloud, CLOUD), world.lobby(&format!("{LISTEN} {ice}")));
    world.internet.block_direct_paths();
    let logs = finish(meet(&world, LOBBY, ["--frames 300 --password sesame"; 2]).0, 300);
    assert!(logs.iter().all(|log| log.contains("connected through a TURN server")), "{logs:?}");
}

/// coturn drops what exceeds a relay's rate, and a state for a newcomer comes far faster than inputs do.
#[test]
#[ignore = "needs root and the real parts"]
fn a_relay_carries_a_megabyte_a_second() {
    let world = World::new();
    let _coturn = world.coturn();
    // Two clients send each other a datagram every millisecond, for two seconds.
    let send = format!("turnutils_uclient -y -c -u player -W '{SECRET}' -l 1200 -z 1 -n 2000 {SERVER}");
    let report = world.homes[0].pc.run(&format!("timeout 120 {send}"));
    let (_, rest) = report.rsplit_once("tot_recv_msgs=").expect(&report);
    let arrived: u32 = rest.split_whitespace().next().unwrap().parse().expect(&report);
    assert!(arrived >= 3000, "{arrived} of 4000 datagrams arrived");
}

#[test]
#[ignore = "needs root and the real parts"]
fn servers_that_do_not_answer_keep_no_one_from_those_that_do() {
    let world = World::new();
    let _servers = (world.coturn(), world.lobby(&format!("{LISTEN} {SILENT} {STUN} {TURN}")));
    finish(meet(&world, LOBBY, ["--frames 60"; 2]).0, 60);
    world.internet.block_direct_paths();
    finish(meet(&world, LOBBY, ["--frames 60"; 2]).0, 60);
}

#[test]
#[ignore = "needs root and the real parts"]
fn a_players_own_servers_replace_the_lobbys_and_with_none_the_cause_is_named() {
    let world = World::new();
    let _servers = (world.coturn(), world.lobby(LISTEN));
    let ([stranded, _other], _) = meet(&world, LOBBY, [""; 2]);
    finish(meet(&world, LOBBY, [&*format!("--frames 120 {STUN}"); 2]).0, 120);
    stranded.fails(1, "takes a STUN or TURN server");
}

#[test]
#[ignore = "needs root and the real parts"]
fn a_match_outlives_its_lobby() {
    let world = World::new();
    let (_coturn, lobby) = (world.coturn(), world.lobby(&format!("{LISTEN} {STUN}")));
    let (mut peers, _) = meet(&world, LOBBY, ["--frames 900"; 2]);
    peers.iter_mut().for_each(|peer| drop(peer.expect("the match is on")));
    drop(lobby);
    let logs = finish(peers, 900);
    assert!(
        logs.iter().all(|log| log.contains("the lobby is out of reach") && !log.contains("interrupted")),
        "{logs:?}"
    );
}

#[test]
#[ignore = "needs root and the real parts"]
fn killed_players_rejoin_and_a_spectator_enters_even_after_the_lobby_has_restarted() {
    let (world, lobby_call) = (World::new(), format!("{LISTEN} {STUN}"));
    let (_coturn, lobby) = (world.coturn(), world.lobby(&lobby_call));
    let ([mut host, mut guest], link) = meet(&world, LOBBY, ["--frames 900 --seat-file host", "--seat-file guest"]);
    guest.expect("the match is on");
    world.duel(1, &format!("--room {link}")).fails(1, "has started");

    drop(guest);
    let mut guest = world.duel(1, &format!("--room {link} --seat-file guest"));
    host.expect("player 2 joined");
    guest.expect("player 2 joined");

    drop((lobby, host));
    let _lobby = world.lobby(&lobby_call);
    let mut host = world.duel(0, &format!("--lobby {LOBBY} --create --frames 900 --seat-file host"));
    assert_eq!(host.expect("the room's link is "), link);
    guest.expect("player 1 joined");
    finish([host, guest, world.duel(0, &format!("--room {link} --watch"))], 900);
    world.duel(1, &format!("--room {link}")).fails(1, "is over");
}

#[test]
#[ignore = "needs root and the real parts"]
fn a_match_goes_on_after_a_router_forgets_its_mappings() {
    let world = World::new();
    let _servers = (world.coturn(), world.lobby(&format!("{LISTEN} {STUN}")));
    let (mut peers, _) = meet(&world, LOBBY, ["--frames 600"; 2]);
    peers[1].expect("the match is on");
    // Home 2 gets a new public address, which cuts the match's path and the line to the lobby without a word.
    world.internet.run("ip addr add 203.0.113.101/30 dev home2");
    let redial =
        "ip addr flush dev uplink; ip addr add 203.0.113.102/30 dev uplink; ip route add default via 203.0.113.101";
    world.homes[1].router.run(redial);
    assert!(finish(peers, 600)[0].contains("connection interrupted"));
}

#[test]
#[ignore = "needs root and the real parts"]
fn a_room_waits_for_a_lobby_that_is_late_and_survives_its_restart() {
    let (world, lobby_call) = (World::new(), format!("{LISTEN} {STUN}"));
    let (_coturn, mut host) =
        (world.coturn(), world.duel(0, &format!("--lobby {LOBBY} --public <b>ours</b> --frames 120")));
    host.expect("waiting for the lobby");
    let lobby = world.lobby(&lobby_call);
    host.expect("waiting for players: 1 of 2");
    drop(lobby);
    host.expect("waiting for the lobby");
    let _lobby = world.lobby(&lobby_call);
    host.expect("waiting for players: 1 of 2");
    let (list, _) = world.duel(1, &format!("--lobby {LOBBY} --list")).finished();
    assert_eq!(list["rooms"][0]["name"], "<b>ours</b>");
    let code = list["rooms"][0]["code"].as_str().unwrap();
    world.duel(1, &format!("--lobby {LOBBY} --room {code} --session ggrs")).fails(1, "another game or version");
    finish([host, world.duel(1, &format!("--lobby {LOBBY} --room {}", code.to_uppercase()))], 120);
}

#[test]
#[ignore = "needs root and the real parts"]
fn two_lobbies_behind_nginx_pair_players_over_tls() {
    let (world, lobby) = (World::new(), format!("https://{SERVER}"));
    let shards = [("a", 3536), ("b", 3537)];
    let _lobbies = shards
        .map(|(name, port)| world.lobby(&format!("--listen 127.0.0.1:{port} --shard {name} --proxy 127.0.0.1 {STUN}")));
    let _servers = (world.coturn(), world.nginx());
    // A private room falls to either shard, and its code leads there.
    for (name, _) in shards {
        let (host, link) = eventually("a room on this shard", || {
            let mut host = world.duel(0, &format!("--lobby {lobby} --create --frames 60"));
            let link = host.expect("the room's link is ");
            link.starts_with(&format!("{lobby}/#{name}-")).then_some((host, link))
        });
        finish([host, world.duel(1, &format!("--room {link}"))], 60);
    }
    // Were a queue spread over both, players who come one by one would each wait in a lobby of their own.
    for _ in 0..3 {
        let mut first = world.duel(0, &format!("--lobby {lobby} --frames 60"));
        first.expect("looking for players");
        finish([first, world.duel(1, &format!("--lobby {lobby}"))], 60);
    }
    let mut host = world.duel(0, &format!("--lobby {lobby} --public ours"));
    let link = host.expect("the room's link is ");
    for _ in 0..2 {
        let (list, _): (Value, _) = world.duel(1, &format!("--lobby {lobby} --list")).finished();
        assert!(link.ends_with(list["rooms"][0]["code"].as_str().unwrap()));
    }
    let fetch = |path| {
        world.homes[0]
            .pc
            .attempt(&format!("curl -fsS --cacert {}/authority.pem {lobby}{path}", world.folder.path().display()))
    };
    assert_eq!(fetch("/health").unwrap(), "ok\n");
    assert!(fetch("/metrics").unwrap_err().contains("404"));
}

#[test]
#[ignore = "needs root and the real parts"]
fn an_offline_player_and_a_wrong_call_get_an_error() {
    let (machine, folder) = (Machine::offline(), tempfile::tempdir().unwrap());
    for (arguments, status, cause) in [
        (&*format!("--lobby {LOBBY}"), 1, "this machine is offline"),
        (&format!("--lobby {LOBBY} --list"), 1, "cannot reach the lobby"),
        ("--lobby example.org", 2, "bad `lobby`"),
        (&format!("--lobby {LOBBY} --room abc"), 2, "is not a room's code"),
        ("--room a-k3v9q-7hwma-x2tre-c8npd", 2, "needs --lobby"),
        (&format!("--lobby {LOBBY} {TURN}"), 2, "needs a user name and a password"),
    ] {
        online("duel", &machine, folder.path(), arguments).fails(status, cause);
    }
}
