//! One lobby with 5,000 waiting clients, on loopback: its memory, and how long a newcomer waits to be paired. Linux only.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/common/mod.rs"]
mod common;

use std::time::{Duration, Instant};

use common::{Client, Lobby, open};
use tickback::signalling::{Access, ToLobby};

const WAITING: usize = 5000;

fn resident_mib(lobby: &Lobby) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", lobby.child.id())).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    kib.unwrap().parse::<f64>().unwrap() / 1024.0
}

/// Each waits in a queue of its own.
fn waiter(lobby: &Lobby, queue: usize) -> Client {
    let mut client = lobby.greet(open(Access::Matchmaking, &queue.to_string(), 2));
    assert!(client.room().founders.is_empty());
    client
}

fn main() {
    rlimit::increase_nofile_limit(2 * WAITING as u64).unwrap();
    let lobby = Lobby::start("--per-address 10000");
    let (empty, began) = (resident_mib(&lobby), Instant::now());
    let mut waiting: Vec<_> = (0..WAITING).map(|queue| waiter(&lobby, queue)).collect();
    let (filled, full) = (began.elapsed(), resident_mib(&lobby));
    assert!(lobby.get("/metrics").contains(&format!("rooms{{state=\"waiting\"}} {WAITING}\n")));
    println!("{WAITING} clients entered in {filled:.2?}");
    println!(
        "memory: {empty:.1} MiB empty, {full:.1} MiB full, {:.1} KiB a client",
        (full - empty) * 1024.0 / WAITING as f64
    );

    waiting.iter_mut().for_each(|client| client.say(&ToLobby::Beat));
    let pair = |queue: usize| {
        let began = Instant::now();
        let mut newcomer = lobby.greet(open(Access::Matchmaking, &queue.to_string(), 2));
        let (founders, other) = (newcomer.started().founders, waiting[queue].started().founders);
        let took = began.elapsed();
        assert!(founders == [waiting[queue].id(), newcomer.id()] && founders == other);
        // Another takes the place, so that the lobby stays as full.
        waiting[queue] = waiter(&lobby, queue);
        took
    };
    let mut times: Vec<Duration> = (0..WAITING).step_by(5).map(pair).collect();
    times.sort();
    let [median, slow, slowest] = [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!(
        "from connecting until both know of the start: median {median:.2?}, 99% {slow:.2?}, slowest {slowest:.2?}"
    );
}
