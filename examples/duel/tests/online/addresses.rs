//! Hosts with several addresses, and names with several.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use tempfile::NamedTempFile;
use tickback::Time;
use tickback::transport::{Transport, Udp};

use crate::assert_agree;
use crate::net::{Machine, SERVER, is_inside};
use crate::process::{Process, eventually};
use crate::servers::{DUEL, demo};

#[test]
#[ignore = "needs root"]
fn a_guest_behind_a_router_plays_with_a_host_at_its_second_address() {
    let internet = Machine::internet();
    let home = internet.home(1);
    let matches = [("0.0.0.0", 7000), ("[::]", 7001)].map(|(any, port)| {
        let host = demo("duel", &internet, &format!("host --listen {any}:{port} --frames 120"));
        // The system would answer from its end of the cable.
        [host, demo("duel", &home.pc, &format!("join {SERVER}:{port}"))]
    });
    for [(host, _), (guest, _)] in matches.map(|peers| peers.map(Process::finished)) {
        assert_agree(&[&host, &guest], 120);
    }
}

#[test]
#[ignore = "needs root"]
fn answers_leave_from_the_address_that_was_dialled_until_it_goes_away() {
    if !is_inside() {
        return Machine::offline().run_this_test();
    }
    let ip = |words: &str| assert!(std::process::Command::new("ip").args(words.split(' ')).status().unwrap().success());
    for (any, own, second) in [
        ("0.0.0.0:0", "127.0.0.1:0", "192.0.2.2"),
        ("[::]:0", "127.0.0.1:0", "192.0.2.2"),
        ("[::]:0", "[::1]:0", "2001:db8::2"),
    ] {
        ip(&format!("addr add {second} dev lo"));
        let (mut host, guest) = (Udp::bind(any).unwrap(), UdpSocket::bind(own).unwrap());
        let dialled = SocketAddr::new(second.parse().unwrap(), host.local_addr().port());
        guest.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
        let (from, _) = eventually("the host hears", || {
            guest.send_to(b"ping", dialled).ok()?;
            host.receive(Time::ZERO, &mut [0; 8]).unwrap()
        });
        let mut sender = || {
            host.send(Time::ZERO, &from, b"pong").unwrap();
            guest.recv_from(&mut [0; 8]).unwrap().1
        };
        assert_eq!(sender(), dialled);
        ip(&format!("addr flush dev lo to {second}"));
        assert_eq!(sender().ip(), from.ip());
    }
}

/// `duel` on a machine where the name `host` has these addresses. The name is given as it might be pasted.
fn visit(machine: &Machine, addresses: &[&str], command: &str, port: u16) -> (Process, NamedTempFile) {
    let hosts = NamedTempFile::new().unwrap();
    std::fs::write(&hosts, addresses.iter().map(|address| format!("{address} host\n")).collect::<String>()).unwrap();
    let mut unshare = machine.command("unshare");
    unshare.args(["--mount", "sh", "-ec", "mount --bind \"$0\" /etc/hosts; exec \"$@\""]).arg(hosts.path());
    unshare.env("RESOLV_MULTI", "on").args([DUEL, command, &format!(" host:{port}\r\n"), "--headless", "--json"]);
    (Process::start(&mut unshare), hosts)
}

#[test]
#[ignore = "needs root"]
fn a_name_is_tried_on_all_its_addresses() {
    let machine = Machine::offline();
    let addresses = ["2001:db8::1", "192.0.2.1", "192.0.2.2"];
    addresses.iter().for_each(|address| drop(machine.run(&format!("ip addr add {address} dev lo"))));
    let cases = [("host", "[2001:db8::1]"), ("host", "192.0.2.2"), ("host", "[::]"), ("referee", "[2001:db8::1]")];
    let matches = Vec::from_iter((7000..).zip(cases).map(|(port, (role, listen))| {
        let host = demo("duel", &machine, &format!("{role} --listen {listen}:{port} --frames 300"));
        let second = (role == "referee").then_some("join");
        let guests = ["watch", "join"].into_iter().chain(second).map(|it| visit(&machine, &addresses, it, port));
        (host, Vec::from_iter(guests))
    }));
    for (host, guests) in matches {
        let (report, _) = host.finished();
        guests.into_iter().for_each(|(guest, _hosts)| assert_agree(&[&report, &guest.finished().0], 300));
    }
}

#[test]
#[ignore = "needs root"]
fn a_machine_without_ipv6_uses_the_rest_of_a_name() {
    let machine = Machine::offline();
    machine.run("echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6");
    let host = demo("duel", &machine, "host --listen 127.0.0.1:7000 --frames 60");
    let (guest, _hosts) = visit(&machine, &["::1", "127.0.0.1"], "join", 7000);
    assert_agree(&[&host.finished().0, &guest.finished().0], 60);
}
