//! Peers that are hard to reach: behind routers, at several addresses, or only by way of another.

use std::io;

use tickback::transport::{Conditions, Endpoint, Network, Transport};
use tickback::{Event, Frame, Match, PeerId, Phase, Time};

use crate::rig::{FRAME, MIX, Role, Table, busy, config, limit, link, ms, offline};

fn routed() -> Conditions {
    let mut conditions = link(60, 0.0);
    conditions.router = true;
    conditions
}

#[test]
fn peers_behind_routers_that_know_each_others_addresses_connect() {
    for (peers, secure) in [(2, false), (4, false), (3, true)] {
        let mut table = Table { secure, ..Table::new(routed()) };
        for me in 0..peers {
            let settings = config(|it| (it.seats, it.frame_limit) = (peers, Some(Frame(120))));
            let addresses = Vec::from_iter(0..peers as u64);
            table.seat(me as u64, settings, |it, socket| Match::connect(MIX, it, socket, &addresses, me).unwrap());
        }
        assert!(table.run_until(busy, |table| table.peers.iter().all(|it| it.net.frame() > Frame(0))) < ms(1200));
        assert_eq!(table.finish(busy), offline(peers, 120, busy));
    }
}

#[test]
fn one_open_port_lets_a_newcomer_link_to_every_member() {
    let mut table = Table::of(3, routed(), |it| it.seats = 4);
    table.run(ms(1500), busy);
    table.network.set_link(3, 2, link(60, 0.0)).unwrap();
    table.add(MIX, Role::Join(2), config(|_| ()));
    assert!(table.run_until(busy, |table| table.peers[3].net.phase() == Phase::Playing) < ms(1500));
    table.run(ms(500), busy);
    assert!(table.peers[3].net.peers().iter().all(|peer| peer.detour.is_none()));
}

#[test]
fn a_joiner_that_cannot_reach_the_host_goes_through_a_member_until_it_can() {
    for secure in [false, true] {
        let mut table = Table { secure, ..Table::new(link(60, 0.02)) };
        let settings = config(|it| (it.seats, it.start_with, it.frame_limit) = (3, Some(2), Some(Frame(600))));
        [Role::Host, Role::Join(0)].into_iter().for_each(|role| table.add(MIX, role, settings.clone()));
        table.run(ms(1000), busy);
        table.cut(0, 2, true);
        table.add(MIX, Role::Join(1), settings);
        assert!(table.run_until(busy, |table| table.peers[2].net.phase() == Phase::Playing) < ms(3000));
        let detour = |table: &Table| table.peers[2].net.peers()[0].detour;
        table.run(ms(1000), busy);
        assert_eq!(detour(&table), Some(PeerId(1)));
        table.cut(0, 2, false);
        table.run(ms(1000), busy);
        assert_eq!(detour(&table), None);
        assert_eq!(table.finish(busy).present.len(), 3);
    }
}

#[test]
fn a_listed_guest_that_cannot_reach_the_host_goes_through_another_from_the_lobby_on() {
    for conditions in [link(60, 0.0), routed()] {
        let mut table = Table::of(3, conditions, limit(300));
        table.cut(0, 2, true);
        assert_eq!(table.finish(busy), offline(3, 300, busy));
    }
}

#[test]
fn a_host_whose_network_comes_up_late_finds_its_match_and_starts_no_other() {
    for late in [ms(3000), ms(20_000)] {
        let settings = config(|it| it.start_with = Some(1));
        let mut table = Table::new(link(60, 0.0));
        [Role::Host, Role::Join(0)].into_iter().for_each(|role| table.add(MIX, role, settings.clone()));
        table.run(ms(2000), busy);
        let mut restarted = settings;
        (restarted.token, table.peers[0].alive) = (table.peers[0].net.seat_token(), false);
        table.cut(0, 1, true);
        table.add_at(0, MIX, Role::Host, restarted);
        table.run(late, busy);
        table.cut(0, 1, false);
        table.run_until(busy, |table| table.peers[2].net.phase() == Phase::Playing);
        assert_eq!(table.peers[2].net.seat_token(), table.peers[0].net.seat_token());
        assert_eq!(table.peers[2].events.iter().filter(|&event| *event == Event::Started).count(), 1);
    }
}

#[test]
fn a_host_whose_token_finds_no_match_starts_a_new_one_after_the_connect_timeout() {
    let mut table = Table::of(2, link(60, 0.0), |_| ());
    table.run(ms(500), busy);
    let token = table.peers[0].net.seat_token();
    let mut table = Table::new(link(60, 0.0));
    table.add(MIX, Role::Host, config(|it| (it.start_with, it.token, it.connect_timeout) = (Some(1), token, ms(4000))));
    let took = table.run_until(busy, |table| table.peers[0].net.phase() != Phase::Lobby);
    assert!(table.peers[0].net.phase() == Phase::Playing && took >= ms(4000));
}

/// Takes addresses from 100 up to be other names for 0, and refuses 666.
struct Aliased(Endpoint);

impl Transport for Aliased {
    type Address = u64;

    fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
        self.0.send(now, if *to >= 100 { &0 } else { to }, datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        self.0.receive(now, buffer)
    }

    fn check(&self, address: &u64) -> io::Result<()> {
        if *address == 666 { Err(io::Error::other("no route")) } else { Ok(()) }
    }
}

#[test]
fn of_several_addresses_any_that_works_will_do_and_one_link_is_kept() {
    for addresses in [&[666, 50, 0][..], &[100, 0, 101], &[50, 100]] {
        let network = Network::new(1);
        network.set_conditions(link(60, 0.0)).unwrap();
        let mut host = Match::host(MIX, config(|it| it.ready = false), network.endpoint(0)).unwrap();
        let mut guest = Match::join_any(MIX, config(|_| ()), Aliased(network.endpoint(1)), addresses).unwrap();
        let mut spectator = Match::watch_any(MIX, config(|_| ()), Aliased(network.endpoint(2)), addresses).unwrap();
        for step in 0..400 {
            let now = Time::ZERO + FRAME * step;
            network.set_time(now);
            host.set_ready(step > 200);
            host.update(now, 0);
            guest.update(now, 0);
            spectator.update(now, 0);
        }
        assert!(guest.frame() > Frame(180) && spectator.frame() > Frame(150), "{addresses:?}");
        // A link that was replaced again and again would leave packets that belong to none.
        assert!(host.stats().packets_invalid < 20, "{:?}", host.stats());
    }
    let error =
        |addresses| Match::join_any(MIX, config(|_| ()), Aliased(Network::new(1).endpoint(1)), addresses).unwrap_err();
    assert!(error(&[666]).to_string().contains("no route") && error(&[]).to_string().contains("addresses"));
}
