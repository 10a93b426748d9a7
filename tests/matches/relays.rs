//! Spectators that pass the feed on to other spectators.

use tickback::{Config, Event, Frame, Phase};

use crate::rig::{MIX, Role, Table, busy, config, link, ms};

const SPECTATORS: usize = 15;

/// A match that `SPECTATORS` have come to watch through peer 0. They are the last peers.
fn audience(host: Role, routers: bool, players: &Config, spectators: &Config) -> Table {
    let (open, mut conditions) = (link(60, 0.01), link(60, 0.01));
    conditions.router = routers;
    let mut table = Table::new(conditions);
    (1..30).for_each(|from| table.network.set_link(from, 0, open.clone()).unwrap());
    table.add(MIX, host, players.clone());
    (0..if matches!(host, Role::Referee) { 2 } else { 1 }).for_each(|_| table.add(MIX, Role::Join(0), players.clone()));
    for _ in 0..SPECTATORS {
        table.run(ms(300), busy);
        table.add(MIX, Role::Watch(0), spectators.clone());
    }
    table.run(ms(4500), busy);
    assert!(table.peers.iter().all(|peer| peer.net.phase() == Phase::Playing));
    table
}

/// The spectators to which peer 0 sends anything in the next half second.
fn served_by_host(table: &mut Table) -> usize {
    table.peers[0].tamper.lock().unwrap().addressed.clear();
    table.run(ms(500), busy);
    let first = (table.peers.len() - SPECTATORS) as u64;
    table.peers[0].tamper.lock().unwrap().addressed.range(first..).count()
}

#[test]
fn a_peer_serves_three_unless_either_side_wants_no_relays() {
    let (relaying, direct) = (config(|_| ()), config(|it| it.relay = false));
    let late = config(|it| it.playback_delay = ms(2000));
    for (players, spectators, served) in [
        (&relaying, &relaying, 3),
        (&direct, &relaying, SPECTATORS),
        (&relaying, &direct, SPECTATORS),
        (&relaying, &late, SPECTATORS),
    ] {
        assert_eq!(served_by_host(&mut audience(Role::Host, false, players, spectators)), served);
    }
}

#[test]
fn relays_that_leave_or_crash_cost_the_others_a_pause_and_no_frame() {
    let settings = config(|it| it.frame_limit = Some(Frame(1200)));
    for (host, routers, crash) in [
        (Role::Host, false, false),
        (Role::Host, true, true),
        (Role::Referee, false, true),
        (Role::Referee, true, false),
    ] {
        let mut table = audience(host, routers, &settings, &settings);
        assert_eq!(served_by_host(&mut table), 3);
        let first = table.peers.len() - SPECTATORS;
        for relay in [first, first + 1] {
            if !crash {
                table.peers[relay].net.leave();
                table.run(ms(200), busy);
            }
            table.peers[relay].alive = false;
        }
        table.run(ms(5000), busy);
        for peer in table.peers[first..].iter().filter(|peer| peer.alive) {
            assert!(table.peers[0].net.frame().since(peer.net.frame()) < 90);
            assert_eq!(
                Vec::from_iter(peer.events.iter().filter(|it| matches!(it, Event::StateReplaced(_)))),
                [] as [&Event<u8>; 0]
            );
        }
        assert!(served_by_host(&mut table) <= 5);
        table
            .run_until(busy, |table| table.peers.iter().all(|it| !it.alive || it.net.confirmed_frame() == Frame(1200)));
        assert!(table.peers.iter().all(|it| !it.alive || it.net.state() == table.peers[0].net.state()));
    }
}

#[test]
fn spectators_that_cannot_reach_each_other_are_all_served_directly() {
    let mut table = Table::of(2, link(60, 0.0), |it| it.frame_limit = Some(Frame(600)));
    for spectator in 2..10 {
        (2..spectator).for_each(|other| table.cut(spectator, other, true));
        table.add(MIX, Role::Watch(0), config(|_| ()));
    }
    assert!(table.run_until(busy, |table| table.peers.iter().all(|it| it.net.phase() == Phase::Playing)) < ms(5000));
    table.finish(busy);
}

#[test]
fn a_spectator_of_the_side_that_lost_a_split_is_not_given_the_other_sides_feed_to_go_on_with() {
    let mut table = Table::of(3, link(20, 0.0), |it| (it.timeout, it.frame_limit) = (ms(1000), Some(Frame(600))));
    table.add(MIX, Role::Watch(2), config(|_| ()));
    table.run(ms(1000), busy);
    let part = |table: &Table, apart| [0, 1].into_iter().for_each(|peer| table.cut(peer, 2, apart));
    part(&table, true);
    table.run(ms(2000), busy);
    part(&table, false);
    table.finish(busy);
    assert!(table.peers[3].events.iter().any(|it| matches!(it, Event::StateReplaced(_))));
    assert_eq!(table.peers[3].net.stats().desyncs, 0);
}
