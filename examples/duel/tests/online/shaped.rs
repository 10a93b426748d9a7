//! A big state is sent over a narrow uplink, while the match goes on.

use std::ops::Range;
use std::thread::sleep;
use std::time::Duration;

use crate::net::{Machine, role};
use crate::player::{self, Sample};
use crate::process::Process;
use crate::{LISTEN, delay, servers};

const FRAME_RATE: f64 = 59.5;
/// Over this round trip two or three frames are predicted, and one more for each datagram in a row that is lost.
const LATE: u64 = 6;
const GROWTH: Duration = Duration::from_millis(30);
/// A process that wakes this late has spoilt the measurement, which is then made again if it failed.
const STARVED: Duration = Duration::from_millis(10);
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Case {
    webrtc: bool,
    repair: bool,
    kbit: u32,
    queue_ms: u32,
    loss_percent: u32,
}

/// What one of the two who stay saw while the state was sent.
#[derive(Debug)]
struct Figures {
    frame_rate: f64,
    before: Duration,
    highest: Duration,
    /// The shares of samples in which an input was late, before and meanwhile. Before a rejoin, a player has died.
    late: [f64; 2],
    overslept: Duration,
}

impl Figures {
    fn new(log: &str, sending: &Range<Duration>) -> Figures {
        assert!(!log.contains("Ended"), "{log}");
        let samples = Vec::from_iter(log.lines().filter_map(Sample::parse));
        let mut before = Vec::from_iter(samples.iter().filter(|it| it.at < sending.start));
        before.sort_by_key(|it| it.round_trip);
        let during = Vec::from_iter(samples.iter().filter(|it| sending.contains(&it.at)));
        let (first, last) = (during[0], during[during.len() - 1]);
        Figures {
            frame_rate: (last.frame - first.frame) as f64 / (last.at - first.at).as_secs_f64(),
            before: before[before.len() / 2].round_trip,
            late: [&before, &during]
                .map(|all| all.iter().filter(|it| it.predicted >= LATE).count() as f64 / all.len() as f64),
            highest: during.iter().map(|it| it.round_trip).max().unwrap(),
            overslept: during.iter().map(|it| it.overslept).max().unwrap(),
        }
    }

    fn are_undisturbed(&self) -> bool {
        // A rig that was slow from the start would hide any growth.
        self.before < 3 * delay::ONE_WAY && self.frame_rate >= FRAME_RATE && self.highest <= self.before + GROWTH
    }
}

/// The machines of the host and of the guests, with a router between them, and what must be kept running.
fn network(case: Case, test: &str) -> (Machine, Machine, Machine, Process) {
    let (guests, router, host) = (Machine::internet(), Machine::offline(), Machine::offline());
    guests.serve(&router, "cable", "203.0.113.1", "203.0.113.2");
    router.serve(&host, "lan", "192.168.1.1", "192.168.1.2");
    guests.run("ip route add default via 203.0.113.2");
    let line = delay::start(&router, test, ["lan", "uplink"]);
    let Case { kbit, queue_ms, loss_percent, .. } = case;
    router.run(&format!(
        "tc qdisc add dev uplink root tbf rate {kbit}kbit burst 1600 latency {queue_ms}ms
         nft 'table ip loss {{ chain through {{
            type filter hook forward priority 0; iifname delay meta l4proto udp numgen random mod 100 < {loss_percent} drop;
         }}; }}'"
    ));
    (host, guests, router, line)
}

/// One of three is killed and comes back. Returns the logs of the others, and when its state was on the way.
fn rejoin(mut host: Process, join: impl Fn(&str) -> Process) -> ([String; 2], Range<Duration>) {
    let mut guest = join("");
    guest.expect("in the lobby");
    let mut victim = join("");
    let token = victim.expect("seat token ");
    sleep(Duration::from_secs(2));
    drop(victim);
    for stayer in [&mut host, &mut guest] {
        stayer.expect("Left(");
    }
    // They make up for the stall that the death caused, which is not what is measured.
    sleep(Duration::from_secs(2));
    let start = player::now();
    let mut returner = join(&token);
    returner.expect("Started");
    let sending = start..player::now();
    returner.expect("Joined(");
    // Long enough for the states to be compared.
    sleep(Duration::from_secs(2));
    let logs = [host, guest].map(Process::stop);
    assert!(logs.iter().all(|log| log.contains("Joined(") && !log.contains("Desync")), "{logs:?}");
    (logs, sending)
}

/// The guest of two needs the host's state over WebRTC, while their inputs flow.
fn repair(near: &Machine, host: Process, join: impl Fn(&str) -> Process) -> ([String; 2], Range<Duration>) {
    let mut guest = join("");
    let sockets = || near.run("ss -Huan").lines().count();
    guest.expect("Started");
    let before = sockets();
    guest.expect("spoilt");
    let start = player::now();
    guest.expect("StateReplaced(");
    let sending = start..player::now();
    assert!(sockets() > before, "the state had no connection of its own");
    ([host, guest].map(Process::stop), sending)
}

/// Plays the case, and returns the figures and the longest that any part of the rig overslept.
fn measure(case: Case, test: &str) -> ([Figures; 2], Duration) {
    let (near, far, _router, line) = network(case, test);
    let _lobby = case.webrtc.then(|| servers::lobby(&far, LISTEN));
    let seats = if case.repair { 2 } else { 3 };
    let mut host = near.repeat(test, &format!("{seats} {}", if case.webrtc { "room" } else { "host" }));
    let place = host.expect("players come to ");
    let join = |token: &str| far.repeat(test, format!("{seats} join {place} {token}").trim());
    let (logs, sending) = if case.repair { repair(&near, host, join) } else { rejoin(host, join) };
    let figures = logs.map(|log| Figures::new(&log, &sending));
    let late = figures.iter().map(|it| it.overslept).fold(delay::overslept(&line.stop(), &sending), Duration::max);
    let shown = figures
        .each_ref()
        .map(|it| format!("{:.2} fps, {:.0?} to {:.0?}, late {:.2?}", it.frame_rate, it.before, it.highest, it.late));
    println!("{case:?}: sent in {:.1?}, {shown:?}, overslept {late:.0?}", sending.end - sending.start);
    assert!(figures.iter().all(|it| it.before >= 2 * delay::ONE_WAY), "the delay line is not in the path");
    (figures, late)
}

fn holds(case: Case, test: &str, good: fn(&Figures) -> bool) -> bool {
    for _ in 0..ATTEMPTS {
        match measure(case, test) {
            (figures, _) if figures.iter().all(good) => return true,
            (_, overslept) if overslept < STARVED => return false,
            _ => {}
        }
    }
    false
}

/// Runs the cases side by side. The test's other processes come here too, and take their roles.
fn demand(cases: &[Case], good: fn(&Figures) -> bool) {
    match role().as_deref() {
        Some("delay") => return delay::run(),
        Some(role) => return player::run(role),
        None => {}
    }
    let test = &crate::net::test_name();
    std::thread::scope(|scope| {
        let start = |&case| {
            let run = scope.spawn(move || holds(case, test, good));
            // So that the hosts do not all pack their states at once.
            sleep(Duration::from_millis(700));
            (case, run)
        };
        let runs = Vec::from_iter(cases.iter().map(start));
        let failed = Vec::from_iter(runs.into_iter().filter_map(|(case, run)| (!run.join().unwrap()).then_some(case)));
        assert!(failed.is_empty(), "the figures above fall short for {failed:?}");
    });
}

#[test]
#[ignore = "needs root"]
fn a_rejoin_over_udp_does_not_disturb_the_others() {
    let links = [(1000, 50), (1000, 1000), (256, 50), (256, 1000)];
    demand(
        &links.map(|(kbit, queue_ms)| Case { webrtc: false, repair: false, kbit, queue_ms, loss_percent: 0 }),
        Figures::are_undisturbed,
    );
}

#[test]
#[ignore = "needs root and the real parts"]
fn a_rejoin_over_webrtc_does_not_disturb_the_others() {
    let case = Case { webrtc: true, repair: false, kbit: 1000, queue_ms: 1000, loss_percent: 0 };
    demand(&[case], Figures::are_undisturbed);
}

#[test]
#[ignore = "needs root and the real parts"]
fn over_webrtc_inputs_wait_neither_for_a_lost_datagram_nor_behind_a_repair() {
    let case = Case { webrtc: true, repair: true, kbit: 10_000, queue_ms: 1000, loss_percent: 2 };
    demand(&[case], |it| it.late[0] < 0.15 && it.late[1] < 0.25);
}
