//! What strangers and eavesdroppers can and cannot do.

use tickback::math::Rng;
use tickback::state::Checksum;
use tickback::transport::Transport;
use tickback::{End, Event, Frame, Phase, Refusal, Seat, Time};

use crate::rig::*;

/// Puts a right hash on a greeting whose other bytes were changed.
fn rehash(mut greeting: Vec<u8>) -> Vec<u8> {
    greeting.truncate(greeting.len() - 8);
    greeting.extend(Checksum::of(&greeting).0.to_le_bytes());
    greeting
}

fn hello(password: Option<&str>) -> Vec<u8> {
    let mut table = Table::new(link(0, 0.0));
    table.add(MIX, Role::Join(9), config(|it| it.password = password.map(String::from)));
    table.step(FRAME, busy);
    table.peers[0].tamper.lock().unwrap().sent[0].clone()
}

#[test]
fn links_are_encrypted_unless_the_transport_is_secure() {
    for secure in [false, true] {
        let mut table = Table::new(link(0, 0.0));
        table.secure = secure;
        table.add(MIX, Role::Host, config(limit(60)));
        table.add(MIX, Role::Join(0), config(|_| ()));
        table.run(ms(300), busy);
        table.peers[0].net.send_command(Seat(0), b"attack at dawn").unwrap();
        assert_eq!(table.finish(busy).commands, 1);
        let sent = table.peers[0].tamper.lock().unwrap().sent.concat();
        assert_eq!(sent.windows(14).any(|bytes| bytes == b"attack at dawn"), secure);
    }
}

#[test]
fn peers_start_after_four_round_trips_with_all_their_links_open() {
    for peers in [2, 4, 16] {
        let mut table = Table::of(peers, link(200, 0.0), |_| ());
        (0..850).for_each(|_| table.step(ms(1), busy));
        assert!(table.peers.iter().all(|peer| peer.net.frame() > Frame(0)));
        (0..400).for_each(|_| table.step(ms(1), busy));
        assert!(table.peers.iter().all(|peer| peer.net.confirmed_frame() > Frame(10)));
    }
}

#[test]
fn strangers_draw_no_larger_reply_and_take_no_seat_from_a_match_with_a_password() {
    let mut table = Table::new(link(0, 0.0));
    let password = |it: &mut tickback::Config| (it.password, it.frame_limit) = (Some("sesame".into()), Some(Frame(60)));
    table.add(MIX, Role::Host, config(password));
    let (mut rng, mut buffer) = (Rng::new(1), [0; 1200]);
    // The second is a genuine hello, copied off the wire and never followed up.
    let hellos = [hello(Some("guess")), hello(Some("sesame"))];
    for round in 0..3000u64 {
        if round == 1500 {
            table.add(MIX, Role::Join(0), config(password));
        }
        let mut datagram = hellos[round as usize % 2].clone();
        match rng.below(4) {
            0 => datagram.truncate(19 + rng.below(149) as usize),
            1 => datagram[rng.below(160) as usize] ^= 1,
            2 => datagram = (0..8 + rng.below(1190)).map(|_| rng.below(256) as u8).collect(),
            _ => {}
        }
        let (mut stranger, datagram) = (table.network.endpoint(1000 + round), rehash(datagram));
        stranger.send(Time::ZERO, &0, &datagram).unwrap();
        table.step(ms(1), busy);
        let answers = std::iter::from_fn(|| stranger.receive(Time::ZERO, &mut buffer).unwrap());
        assert!(answers.map(|(_, length)| length).sum::<usize>() <= datagram.len());
        assert!(round >= 1500 || table.peers[0].net.peers().len() == 1);
    }
    assert!(table.peers[1].net.confirmed_frame() == Frame(60), "the flood held up the real guest");
    assert_eq!(table.finish(busy), offline(2, 60, busy));
    assert!(table.peers[0].events.len() < 10, "refusals must not flood the game");
}

#[test]
fn both_sides_learn_of_another_protocol_version() {
    for other in [1, 3] {
        let (mut table, mut buffer) = (Table::new(link(0, 0.0)), [0; 1200]);
        table.add(MIX, Role::Host, config(|_| ()));
        table.add(MIX, Role::Join(9), config(|_| ()));
        let mut between = table.network.endpoint(9);
        table.step(FRAME, busy);
        let (_, length) = between.receive(Time::ZERO, &mut buffer).unwrap().unwrap();
        buffer[9..13].copy_from_slice(&[other, 0, other, 0]);
        between.send(Time::ZERO, &0, &rehash(buffer[..length].to_vec())).unwrap();
        table.step(FRAME, busy);
        assert_eq!(table.peers[0].events, [Event::Refused(Refusal::ProtocolVersion { host: 2, guest: other.into() })]);
        let (_, length) = between.receive(Time::ZERO, &mut buffer).unwrap().unwrap();
        buffer[9] = other;
        between.send(Time::ZERO, &1, &rehash(buffer[..length].to_vec())).unwrap();
        table.step(FRAME, busy);
        let refusal = Refusal::ProtocolVersion { host: other.into(), guest: 2 };
        assert_eq!(table.peers[1].net.phase(), Phase::Ended(End::Refused(refusal)));
    }
}

#[test]
fn damaged_and_repeated_datagrams_are_dropped_and_counted() {
    let mut conditions = link(60, 0.0);
    (conditions.corrupt, conditions.duplicate) = (0.2, 0.2);
    let mut table = Table::of(2, conditions, limit(600));
    assert_eq!(table.finish(busy), offline(2, 600, busy));
    let stats = table.peers[0].net.stats();
    assert!(stats.packets_invalid > 80 && stats.packets_replayed > 50, "{stats:?}");
}

#[test]
fn a_match_outlasts_the_short_counters_on_the_wire() {
    let mut table =
        Table::of(2, link(30, 0.02), |it| (it.tick_rate, it.window, it.frame_limit) = (240, 16, Some(Frame(70_000))));
    while table.peers[0].net.frame() < Frame(69_000) {
        table.step(FRAME / 4, busy);
    }
    assert_eq!(table.finish(busy), offline(2, 70_000, busy));
    assert!(table.peers[0].net.stats().packets_sent > 66_000 && table.peers[0].events.len() == 2);
}
