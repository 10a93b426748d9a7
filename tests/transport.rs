//! The simulated links behave as their conditions say, and UDP works in both families.

use std::net::SocketAddr;
use std::time::Duration;

use tickback::Time;
use tickback::transport::{Address, Conditions, Endpoint, Impaired, Network, Trace, Transport, Udp};

const COUNT: u64 = 20_000;

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn conditions(change: impl FnOnce(&mut Conditions)) -> Conditions {
    let mut conditions = Conditions::default();
    change(&mut conditions);
    conditions
}

fn drain<T: Transport>(transport: &mut T, now: Time) -> Vec<(T::Address, Vec<u8>)> {
    let mut buffer = [0; 1500];
    let mut next = || transport.receive(now, &mut buffer).unwrap().map(|(from, size)| (from, buffer[..size].to_vec()));
    std::iter::from_fn(&mut next).collect()
}

/// The millisecond at which a datagram arrived, and its bytes.
type Arrivals = Vec<(u64, Vec<u8>)>;

/// Sends its own send time from address 1 to address 2, once a millisecond.
fn stream(network: &Network, a: &mut impl Transport<Address = u64>, b: &mut impl Transport) -> Arrivals {
    let mut arrivals = Vec::new();
    for at in 0..COUNT + 500 {
        let now = ms(at).into();
        network.set_time(now);
        if at < COUNT {
            a.send(now, &2, &at.to_le_bytes()).unwrap();
        }
        drain(a, now);
        arrivals.extend(drain(b, now).into_iter().map(|(_, bytes)| (at, bytes)));
    }
    arrivals
}

/// The stream through a bad network, a bad sender and a bad receiver.
fn each_way(conditions: &Conditions, seed: u64) -> [Arrivals; 3] {
    let (bad, good) = (Network::new(seed), Network::new(0));
    bad.set_conditions(conditions.clone()).unwrap();
    let impaired = |address| Impaired::new(good.endpoint(address), conditions.clone(), seed).unwrap();
    [
        stream(&bad, &mut bad.endpoint(1), &mut bad.endpoint(2)),
        stream(&good, &mut impaired(1), &mut good.endpoint(2)),
        stream(&good, &mut good.endpoint(1), &mut impaired(2)),
    ]
}

fn runs(conditions: Conditions) -> impl Iterator<Item = Arrivals> {
    (0..3).flat_map(move |seed| each_way(&conditions, seed))
}

fn sent_at(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(bytes.try_into().unwrap())
}

#[track_caller]
fn assert_share(count: usize, expected: f64, tolerance: f64) {
    let share = count as f64 / COUNT as f64;
    assert!((share - expected).abs() <= tolerance, "{share} is not within {tolerance} of {expected}");
}

#[test]
fn a_plain_delay_delivers_everything_in_order_and_on_time() {
    let expected: Arrivals = (0..COUNT).map(|at| (at + 50, at.to_le_bytes().to_vec())).collect();
    assert!(each_way(&conditions(|c| c.delay = ms(50)), 0).iter().all(|run| *run == expected));
}

#[test]
fn jitter_is_uniform_around_the_delay_and_reorders() {
    for run in runs(conditions(|c| (c.delay, c.jitter) = (ms(50), ms(5)))) {
        let delays: Vec<u64> = run.iter().map(|(at, bytes)| at - sent_at(bytes)).collect();
        assert_eq!(delays.iter().filter(|delay| (45..=55).contains(*delay)).count(), COUNT as usize);
        for delay in 46..=55 {
            assert_share(delays.iter().filter(|&&other| other == delay).count(), 0.1, 0.01);
        }
        assert!(!run.is_sorted_by_key(|(_, bytes)| sent_at(bytes)));
    }
}

#[test]
fn loss_and_duplicates_come_at_their_rates() {
    for (loss, duplicate, arriving) in [(0.05, 0.0, 0.95), (1.0, 0.0, 0.0), (0.0, 0.2, 1.2), (0.5, 1.0, 1.0)] {
        runs(conditions(|c| (c.loss, c.duplicate) = (loss, duplicate)))
            .for_each(|run| assert_share(run.len(), arriving, arriving / 50.0));
    }
}

#[test]
fn bursts_lose_whole_outages_at_the_same_rate() {
    for run in runs(conditions(|c| (c.loss, c.burst) = (0.2, ms(10)))) {
        assert_share(run.len(), 0.8, 0.03);
        let gaps: Vec<u64> = run.windows(2).map(|pair| pair[1].0 - pair[0].0 - 1).filter(|&gap| gap > 0).collect();
        assert!(gaps.iter().all(|gap| gap % 10 == 0));
        assert!(gaps.iter().filter(|&&gap| gap == 10).count() * 10 > gaps.len() * 7);
    }
}

#[test]
fn corruption_flips_one_bit_or_truncates() {
    for run in runs(conditions(|c| c.corrupt = 0.2)) {
        let (whole, cut): (Arrivals, Arrivals) = run.into_iter().partition(|(_, bytes)| bytes.len() == 8);
        assert!(cut.iter().all(|(at, bytes)| at.to_le_bytes().starts_with(bytes)));
        assert_share(cut.len(), 0.1, 0.01);
        let flipped = |bits| whole.iter().filter(|(at, bytes)| (at ^ sent_at(bytes)).count_ones() == bits).count();
        assert_share(flipped(1), 0.1, 0.01);
        assert_eq!(flipped(0) + flipped(1), whole.len());
    }
}

#[test]
fn a_secure_transport_loses_what_is_damaged() {
    let network = Network::new(1);
    network.set_conditions(conditions(|c| c.corrupt = 0.2)).unwrap();
    let mut a = network.endpoint(1);
    a.set_secure(true);
    let run = stream(&network, &mut a, &mut network.endpoint(2));
    assert!(run.iter().all(|(at, bytes)| *at == sent_at(bytes)));
    assert_share(run.len(), 0.8, 0.01);
}

#[test]
fn the_seed_decides_everything() {
    let bad = conditions(|c| (c.jitter, c.loss, c.duplicate, c.corrupt) = (ms(9), 0.1, 0.1, 0.1));
    let [first, again, other] = [5, 5, 6].map(|seed| each_way(&bad, seed));
    assert!(first == again);
    assert!(first.iter().zip(&other).all(|(first, other)| first != other));
}

#[test]
fn a_trace_adds_half_of_each_round_trip_and_loops() {
    let trace = "\u{feff}# send_ms rtt_ms\r\n500 20\r\n\r\n510\tLOST # none\r\n 540 8.0 \r\n".parse().unwrap();
    for run in each_way(&conditions(|c| (c.delay, c.trace) = (ms(3), Some(trace))), 0) {
        let mut seen: Vec<_> = run.iter().map(|(at, bytes)| (sent_at(bytes), at - sent_at(bytes))).collect();
        seen.sort();
        let delay = |sent| [Some(13), None, None, None, Some(7), Some(7)][sent as usize % 60 / 10];
        assert!(seen.into_iter().eq((0..COUNT).filter_map(|sent| Some((sent, delay(sent)?)))));
    }
    let constant = conditions(|c| c.trace = "0 10".parse().ok());
    assert!(each_way(&constant, 0)[0].iter().map(|(at, _)| *at).eq(5..COUNT + 5));
}

#[test]
fn a_bad_trace_names_its_line_and_cause() {
    for (text, cause) in [
        ("# nothing\n", "it has no probes"),
        ("0 1\n\n5", "line 3: expected `send_ms rtt_ms`, found \"5\""),
        ("0 1 2", "line 1: expected"),
        ("0 1\r\n5 -2", "line 2: `rtt_ms` is \"-2\""),
        ("0 NaN", "line 1: `rtt_ms` is \"NaN\""),
        ("0 1e9", "from 0 to 3600000"),
        ("1e30 1", "line 1: `send_ms`"),
        ("9 1\n8 1", "line 2: `send_ms` is earlier"),
        (&" ".repeat(Trace::MAX_BYTES + 1), "the limit is"),
    ] {
        let error = text.parse::<Trace>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs the recorded data"]
fn the_recorded_traces_play() {
    let folder = std::path::Path::new(&std::env::var("TICKBACK_DATA").unwrap()).join("net");
    for name in ["5g_n78_a.txt", "5g_n78_b.txt", "5g_n8_a.txt", "starlink_a.txt"] {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        let [mut run, ..] = each_way(&conditions(|c| c.trace = Some(text.parse().unwrap())), 0);
        run.sort_by_key(|(_, bytes)| sent_at(bytes));
        for (sent, round_trip) in text.lines().skip(2).take(300).map(|line| line.split_once(' ').unwrap()) {
            let [sent, round_trip]: [u64; 2] = [sent, round_trip].map(|number| number.parse().unwrap());
            assert_eq!(run[sent as usize].0, sent + round_trip.div_ceil(2), "{name}");
        }
    }
}

#[test]
fn bad_conditions_name_the_setting() {
    let network = Network::new(0);
    let mut impaired = Impaired::new(network.endpoint(1), Conditions::default(), 0).unwrap();
    for (name, bad) in [
        ("`loss`", conditions(|c| c.loss = 5.0)),
        ("`duplicate`", conditions(|c| c.duplicate = -0.1)),
        ("`corrupt`", conditions(|c| c.corrupt = f64::NAN)),
        ("`delay`", conditions(|c| c.delay = Duration::MAX)),
        ("`jitter`", conditions(|c| c.jitter = Duration::MAX)),
        ("`burst`", conditions(|c| c.burst = Duration::MAX)),
    ] {
        let wrapped = Impaired::new(network.endpoint(2), bad.clone(), 0).map(drop);
        let set = [network.set_conditions(bad.clone()), network.set_link(1, 2, bad.clone())];
        for result in set.into_iter().chain([wrapped, impaired.set_conditions(bad)]) {
            assert!(result.unwrap_err().to_string().contains(name));
        }
    }
    assert_eq!(*impaired.conditions(), Conditions::default());
}

/// Who `to` hears from, once `from` has sent to it.
fn heard(from: &mut Endpoint, to: &mut Endpoint) -> Vec<u64> {
    let _ = from.send(Time::ZERO, &to.address(), b"x");
    drain(to, Time::ZERO).into_iter().map(|(from, _)| from).collect()
}

#[test]
fn cuts_and_conditions_are_one_way_and_follow_a_rebind() {
    let network = Network::new(0);
    let [mut a, mut b, mut c] = [1, 2, 3].map(|address| network.endpoint(address));
    network.set_cut(1, 2, true);
    network.set_link(3, 1, conditions(|c| c.loss = 1.0)).unwrap();
    a.rebind(9);
    assert_eq!([heard(&mut a, &mut b), heard(&mut b, &mut a)], [vec![], vec![2]]);
    assert_eq!([heard(&mut c, &mut a), heard(&mut a, &mut c)], [vec![], vec![9]]);
    network.set_cut(1, 2, false);
    network.set_conditions(Conditions::default()).unwrap();
    assert_eq!([heard(&mut a, &mut b), heard(&mut c, &mut a)], [[9], [3]]);

    network.set_extra_delay(ms(10));
    assert_eq!([heard(&mut a, &mut b), heard(&mut b, &mut a)], [[0u64; 0]; 2]);
    a.rebind(10);
    b.send(Time::ZERO, &9, b"to the old address").unwrap();
    network.set_time(ms(10).into());
    assert_eq!([drain(&mut a, Time::ZERO).len(), drain(&mut b, Time::ZERO).len()], [0, 1]);
}

#[test]
fn an_address_belongs_to_its_newest_endpoint() {
    let network = Network::new(0);
    let (mut a, dropped) = (network.endpoint(1), network.endpoint(2));
    a.send(Time::ZERO, &2, b"for the first").unwrap();
    drop(dropped);
    let (mut old, mut new) = (network.endpoint(2), network.endpoint(2));
    assert_eq!([heard(&mut old, &mut a), heard(&mut a, &mut old)], [[0u64; 0]; 2]);
    drop(old);
    assert_eq!(heard(&mut a, &mut new), [1, 1]);
}

#[test]
fn sizes_and_inboxes_are_bounded() {
    let network = Network::new(0);
    let (mut a, mut b) = (network.endpoint(1), network.endpoint(2));
    a.set_max_datagram(256);
    assert!(a.send(Time::ZERO, &2, &[0; 257]).is_err());
    (0..5000).for_each(|_| a.send(Time::ZERO, &2, &[7; 256]).unwrap());
    assert_eq!(b.receive(Time::ZERO, &mut [0; 3]).unwrap(), Some((1, 3)));
    assert_eq!(drain(&mut b, Time::ZERO).len(), 4095);
}

#[test]
fn an_impaired_transport_says_when_to_call_and_changes_live() {
    let network = Network::new(0);
    let mut a = Impaired::new(network.endpoint(1), conditions(|c| c.delay = ms(30)), 0).unwrap();
    let mut b = network.endpoint(2);
    a.send(Time::ZERO, &2, b"slow").unwrap();
    a.set_conditions(conditions(|c| c.delay = ms(10))).unwrap();
    b.send(Time::ZERO, &1, b"quick").unwrap();
    assert_eq!((drain(&mut a, ms(5).into()), a.next_due()), (vec![], Some(ms(15).into())));
    assert_eq!((drain(&mut a, ms(15).into()), a.next_due()), (vec![(2, b"quick".to_vec())], Some(ms(30).into())));
    assert_eq!((drain(&mut a, ms(30).into()), a.next_due()), (vec![], None));
    assert_eq!(drain(&mut b, Time::ZERO), [(1, b"slow".to_vec())]);
    a.send(ms(30).into(), &2, b"goodbye").unwrap();
    drop(a);
    assert_eq!(drain(&mut b, Time::ZERO), [(1, b"goodbye".to_vec())]);
}

fn address(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

#[test]
fn a_socket_address_has_one_form_in_bytes() {
    assert_eq!(address("[::ffff:127.0.0.1]:7").to_bytes(), address("127.0.0.1:7").to_bytes());
    for address in ["127.0.0.1:7", "[::1]:65535", "[fe80::1%3]:9"].map(address) {
        let mut bytes = address.to_bytes();
        assert_eq!(SocketAddr::from_bytes(&bytes), Some(address));
        bytes[31] = 1;
        assert_eq!(SocketAddr::from_bytes(&bytes), None);
    }
}

/// Sends one datagram, and returns the sender as the receiver sees it.
fn deliver(from: &mut Udp, to: &mut Udp, address: SocketAddr) -> SocketAddr {
    from.check(&address).unwrap();
    from.send(Time::ZERO, &address, b"ping").unwrap();
    for _ in 0..5000 {
        if let Some((sender, bytes)) = drain(to, Time::ZERO).pop() {
            assert_eq!(bytes, b"ping");
            return sender;
        }
        std::thread::sleep(ms(1));
    }
    panic!("nothing reached {address}");
}

#[test]
fn udp_connects_or_names_the_cause() {
    let mut v4 = Udp::bind("127.0.0.1:0").unwrap();
    let v4_address = v4.local_addr();
    let mut other = Udp::bind("[::ffff:127.0.0.1]:0").unwrap();
    assert_eq!(deliver(&mut other, &mut v4, v4_address), other.local_addr());
    let refusal = |socket: &Udp, to| socket.check(&address(to)).unwrap_err().to_string();
    assert!(refusal(&v4, "[::1]:7").contains("it is IPv6"));
    assert!(refusal(&v4, "127.0.0.1:0").contains("port 0"));
    assert!(refusal(&v4, "0.0.0.0:7").contains("to listen on"));
    assert!(Udp::bind(v4_address).unwrap_err().to_string().starts_with(&format!("cannot bind {v4_address}")));

    let Ok(mut v6) = Udp::bind("[::1]:0") else { return eprintln!("this machine has no IPv6") };
    assert!(refusal(&v6, "127.0.0.1:7").contains("it is IPv4"));
    let mut both = Udp::bind("[::]:0").unwrap();
    for peer in [&mut v4, &mut v6] {
        let address = peer.local_addr();
        let sender = deliver(&mut both, peer, address);
        assert_eq!(deliver(peer, &mut both, sender), address);
    }
}

#[test]
fn an_uplink_carries_its_rate_and_drops_what_its_queue_cannot_hold() {
    // With its headers a datagram has 288 bits, so this is half of what is sent.
    for arrivals in runs(conditions(|it| (it.uplink_kbit, it.queue) = (Some(144), Some(ms(40))))) {
        let waits = arrivals.iter().map(|(at, bytes)| at - u64::from_le_bytes(bytes[..].try_into().unwrap()));
        assert_eq!((arrivals.len() as u64 / 100, waits.max()), (COUNT / 200, Some(42)));
    }
    assert!(conditions(|it| it.uplink_kbit = Some(0)).validate().unwrap_err().to_string().contains("uplink_kbit"));
}

#[test]
fn a_peers_links_share_its_uplink() {
    let network = Network::new(1);
    network.set_conditions(conditions(|it| it.uplink_kbit = Some(80))).unwrap();
    let [mut a, mut b, mut c] = [1, 2, 3].map(|address| network.endpoint(address));
    [2, 3].iter().for_each(|to| a.send(Time::ZERO, to, &[0; 72]).unwrap());
    b.send(Time::ZERO, &1, &[0; 72]).unwrap();
    for (at, arrived) in [(9, [0, 0, 0]), (10, [1, 1, 0]), (20, [0, 0, 1])] {
        network.set_time(ms(at).into());
        assert_eq!([&mut a, &mut b, &mut c].map(|it| drain(it, Time::ZERO).len()), arrived);
    }
}

#[test]
fn datagrams_over_a_paths_size_vanish() {
    for (bytes, arrived) in [(7, 0), (8, COUNT as usize)] {
        assert!(runs(conditions(|it| it.path_bytes = Some(bytes))).all(|arrivals| arrivals.len() == arrived));
    }
}

#[test]
fn a_router_lets_in_only_what_was_lately_written_to() {
    fn assert_routed(network: &Network, mut inside: impl Transport<Address = u64>) {
        let [mut friend, mut stranger] = [2, 3].map(|address| network.endpoint(address));
        for (at, writes, heard) in [(0, false, 0), (1, true, 1), (30_000, false, 1), (31_000, false, 0)] {
            let now = ms(at).into();
            network.set_time(now);
            writes.then(|| inside.send(now, &2, b"knock").unwrap());
            [&mut friend, &mut stranger].into_iter().for_each(|it| it.send(now, &1, b"hello").unwrap());
            assert_eq!(drain(&mut inside, now), vec![(2, b"hello".to_vec()); heard]);
        }
    }
    let (routed, open, router) = (Network::new(1), Network::new(1), conditions(|it| it.router = true));
    routed.set_conditions(router.clone()).unwrap();
    assert_routed(&routed, routed.endpoint(1));
    assert_routed(&open, Impaired::new(open.endpoint(1), router, 1).unwrap());
}
