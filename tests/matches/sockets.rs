//! Sockets that fail, addresses that change, and real UDP on loopback.

use std::time::Duration;

use tickback::transport::{Transport, Udp};
use tickback::{Absence, Clock, End, Event, Frame, Match, PeerId, Phase, Reason, Seat, Time};

use crate::rig::*;

#[test]
fn failing_sends_are_survived_for_a_second_and_end_the_match_in_the_end() {
    let mut table = Table::of(2, link(40, 0.0), |it| it.absence = Absence::Wait(ms(0)));
    let (guest, seats) = (PeerId(1), Seat(1).into());
    for (fail, span) in [(false, 1000), (true, 1000), (false, 1000)] {
        table.peers[1].tamper.lock().unwrap().fail_sends = fail;
        table.run(ms(span), busy);
    }
    assert_eq!(table.peers[0].events[1..], [Event::Interrupted(guest, seats), Event::Resumed(guest, seats)]);
    assert!(table.peers[0].net.frame() > Frame(110));
    table.peers[1].tamper.lock().unwrap().fail_sends = true;
    let waited = table.run_until(busy, |table| table.peers.iter().all(|peer| peer.net.is_over()));
    assert!((ms(5000)..ms(5600)).contains(&waited), "{waited:?}");
    assert!(table.peers[0].events.contains(&Event::Dropped(guest, seats, Reason::TimedOut)));
    assert!(table.peers.iter().all(|peer| peer.events.last() == Some(&Event::Ended(End::TimedOut))));
}

#[test]
fn every_packet_between_connection_resets_is_read() {
    let play = |resets| {
        let mut table = Table::of(3, link(60, 0.0), limit(200));
        table.peers[0].tamper.lock().unwrap().reset_between_packets = resets;
        (table.finish(busy), table.now, table.peers[0].net.stats().depths)
    };
    assert_eq!(play(true), play(false));
}

/// Without a precise timer, Windows ends a sleep only on one of its 64 ticks a second.
#[test]
fn a_loop_whose_sleeps_end_only_every_15_6_ms_keeps_the_tick_rate() {
    const TICK: Duration = Duration::from_micros(15_625);
    let (mut table, mut wake) = (Table::of(2, link(60, 0.0), limit(1200)), Time::ZERO);
    let mut starts = None;
    while table.peers[0].net.frame() < Frame(1100) {
        table.peers[0].alive = table.now >= wake;
        table.step(TICK / 25, busy);
        if table.peers[0].alive {
            let due = table.peers[0].net.next_update().max(table.now + TICK / 25).since(Time::ZERO);
            wake = (TICK * due.as_nanos().div_ceil(TICK.as_nanos()) as u32).into();
        }
        starts = starts.or((table.peers[0].net.frame() >= Frame(200)).then_some(table.now));
    }
    let rate = 900.0 / table.now.since(starts.unwrap()).as_secs_f64();
    assert!((59.7..60.3).contains(&rate), "{rate}");
    assert!(table.peers.iter().flat_map(|peer| peer.net.peers()).all(|peer| peer.stalls.count == 0));
    table.peers[0].alive = true;
    assert_eq!(table.finish(busy), offline(2, 1200, busy));
}

#[test]
fn a_dual_stack_host_plays_a_guest_of_either_family() {
    // Some machines have no IPv6 at all, which binding says.
    for ip in ["127.0.0.1", "::1"].into_iter().filter(|_| Udp::bind("[::1]:0").is_ok()) {
        let (host, guest) = (Udp::bind("[::]:0").unwrap(), Udp::bind((ip, 0)).unwrap());
        let address = (guest.local_addr().ip(), host.local_addr().port()).into();
        play_over_udp(host, guest, address).unwrap();
    }
}

#[test]
fn an_oversized_datagram_is_cut_to_fit_and_a_closed_port_is_no_error() {
    for address in ["127.0.0.1:0", "0.0.0.0:0"] {
        let (mut socket, other) = (Udp::bind(address).unwrap(), std::net::UdpSocket::bind("127.0.0.1:0").unwrap());
        let closed = Udp::bind("127.0.0.1:0").unwrap().local_addr();
        socket.send(Time::ZERO, &closed, b"anyone?").unwrap();
        other.send_to(&[7; 9000], ("127.0.0.1", socket.local_addr().port())).unwrap();
        assert_eq!(receive(&mut socket, 1), [other.local_addr().unwrap()]);
    }
}

fn play_over_udp(host: Udp, guest: Udp, address: std::net::SocketAddr) -> Result<(), tickback::Error> {
    let mut peers = [Match::host(MIX, config(limit(20)), host)?, Match::join(MIX, config(|_| ()), guest, address)?];
    let clock = Clock::start();
    while !peers.iter().all(Match::is_over) {
        peers.iter_mut().for_each(|net| net.update_with(clock.now(), busy));
        clock.sleep_until(peers[0].next_update().min(peers[1].next_update()));
    }
    assert!(peers.iter().all(|net| net.state() == Some(&offline(2, 20, busy))));
    Ok(())
}

#[test]
fn udp_connects_within_a_family_and_names_the_cause_across_two() {
    let v4 = || Udp::bind("127.0.0.1:0").unwrap();
    let host = v4();
    let address = host.local_addr();
    play_over_udp(host, v4(), address).unwrap();
    let error = play_over_udp(v4(), v4(), "[::1]:9".parse().unwrap()).unwrap_err().to_string();
    assert!(error.contains("IPv6"), "{error}");
    // Some machines have no IPv6 at all, which binding says.
    if let (Ok(host), Ok(guest)) = (Udp::bind("[::1]:0"), Udp::bind("[::1]:0")) {
        let address = host.local_addr();
        play_over_udp(host, guest, address).unwrap();
    }
}

/// A connected socket stands for a router: it takes only what comes from the address that it dialled.
#[test]
#[cfg(target_os = "linux")]
fn a_host_answers_each_guest_from_the_address_that_it_dialled() {
    for mut host in ["0.0.0.0:0", "[::]:0"].into_iter().filter_map(|any| Udp::bind(any).ok()) {
        let guests = [(); 2].map(|()| std::net::UdpSocket::bind("127.0.0.1:0").unwrap());
        for dialled in [["127.0.0.2", "127.0.0.3"], ["127.0.0.4", "127.0.0.1"]] {
            for (guest, ip) in guests.iter().zip(dialled) {
                guest.set_read_timeout(Some(ms(5000))).unwrap();
                guest.connect((ip, host.local_addr().port())).unwrap();
                guest.send(b"ping").unwrap();
            }
            for from in receive(&mut host, 2) {
                host.send(Time::ZERO, &from, b"pong").unwrap();
            }
            assert!(guests.iter().all(|guest| guest.recv(&mut [0; 8]).unwrap() == 4));
        }
    }
}

/// The senders of the next `count` datagrams.
fn receive(socket: &mut Udp, count: usize) -> Vec<std::net::SocketAddr> {
    let (clock, mut senders) = (Clock::start(), Vec::new());
    while senders.len() < count {
        assert!(clock.now() < ms(5000).into(), "{} of {count} came", senders.len());
        senders.extend(socket.receive(Time::ZERO, &mut [0; 1200]).unwrap().map(|(from, _)| from));
    }
    senders
}

/// Linux keeps 92 of them by default, and twice that under its usual limit.
#[test]
fn a_frames_burst_of_a_fast_transfer_waits_in_the_socket() {
    let [mut near, mut far] = [(); 2].map(|()| Udp::bind("127.0.0.1:0").unwrap());
    (0..150).for_each(|_| near.send(Time::ZERO, &far.local_addr(), &[0; 1200]).unwrap());
    assert_eq!(receive(&mut far, 150), [near.local_addr(); 150]);
}

#[test]
fn a_pasted_address_is_resolved_and_gets_a_socket_that_reaches_it() {
    let near = Udp::resolve(" 127.0.0.1:7\r\n").unwrap();
    assert_eq!(near, [std::net::SocketAddr::from(([127, 0, 0, 1], 7))]);
    assert!(Udp::bind_for(&near).unwrap().local_addr().ip().is_loopback());
    assert!(Udp::resolve("127.0.0.1").is_err());
    let both = ["[::1]:7".parse().unwrap(), near[0]];
    let socket = Udp::bind_for(&both).unwrap();
    assert_eq!(both.map(|it| socket.check(&it).is_ok()), [Udp::bind("[::]:0").is_ok(), true]);
}

#[test]
fn play_goes_on_when_an_address_changes_and_only_a_genuine_packet_moves_the_path() {
    let mut table = Table::of(2, link(60, 0.0), limit(300));
    for address in [50, 51] {
        table.run(ms(1000), busy);
        table.peers[1].net.transport_mut().unwrap().endpoint.rebind(address);
    }
    table.run(ms(1000), busy);
    let mut thief = table.network.endpoint(66);
    let last = table.peers[1].tamper.lock().unwrap().sent.last().cloned().unwrap();
    table.run(ms(100), busy);
    let mut forged = last.clone();
    forged[1] = forged[1].wrapping_add(40);
    [last, forged].iter().for_each(|datagram| thief.send(Time::ZERO, &0, datagram).unwrap());
    assert_eq!(table.finish(busy), offline(2, 300, busy));
    assert_eq!(thief.receive(Time::ZERO, &mut [0; 1200]).unwrap(), None);
    let host = &table.peers[0];
    assert_eq!((host.net.stats().packets_invalid, host.net.stats().packets_replayed, host.events.len()), (1, 1, 2));
}

#[test]
fn packets_of_an_old_match_are_ignored_by_the_next_on_the_same_addresses() {
    for secure in [false, true] {
        let mut table = Table::new(link(20, 0.0));
        table.secure = secure;
        let mut old: Vec<Vec<u8>> = Vec::new();
        for inputs in [(|_, _| 0x55) as fn(_, _) -> _, busy] {
            let first = table.peers.len();
            table.add_at(0, MIX, Role::Host, config(limit(150)));
            table.add_at(1, MIX, Role::Join(0), config(|_| ()));
            for datagram in &old {
                let socket = table.peers[first + 1].net.transport_mut().unwrap();
                socket.endpoint.send(Time::ZERO, &0, datagram).unwrap();
                table.step(FRAME / 2, inputs);
            }
            assert_eq!(table.finish(inputs), offline(2, 150, inputs));
            assert!(table.peers[first].net.stats().packets_invalid as usize >= old.len().saturating_sub(3));
            assert_eq!(table.peers[first].net.phase(), Phase::Finished(Default::default()));
            old = table.peers[first + 1].tamper.lock().unwrap().sent.clone();
            table.peers.iter_mut().for_each(|peer| peer.alive = false);
        }
    }
}

#[test]
fn a_referee_and_its_clients_finish_with_one_state_over_udp() {
    let [own, first, second] = [(); 3].map(|()| Udp::bind("127.0.0.1:0").unwrap());
    let (address, clock) = (own.local_addr(), Clock::start());
    let mut referee = Match::referee(MIX, config(limit(30)), own).unwrap();
    let mut clients = Vec::from([first, second].map(|udp| Match::join(MIX, config(|_| ()), udp, address).unwrap()));
    while !referee.is_over() {
        clock.sleep_until(clients.iter().map(Match::next_update).fold(referee.next_update(), Time::min));
        referee.poll(clock.now());
        clients.iter_mut().for_each(|net| net.update_with(clock.now(), busy));
        for net in clients.extract_if(.., |net| net.is_over()) {
            assert_eq!((net.frame(), net.state()), (Frame(30), referee.state()));
        }
    }
    assert!(clients.is_empty() && matches!(referee.phase(), Phase::Finished(_)));
}
