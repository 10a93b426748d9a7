//! The guest's side: it asks, and keeps the list.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use super::format::{self, Found, Tag};
use super::system::{self, Subnet, Subnets};
use super::{PORT, READS};
use crate::{Error, Time};

const INTERVAL: Duration = Duration::from_millis(500);
/// Wi-Fi does not repeat a lost broadcast, so a match stays listed through several.
const LIFE: Duration = Duration::from_secs(3);
const MATCHES: usize = 64;
/// So that one machine cannot fill the list.
const MATCHES_PER_MACHINE: usize = 16;

/// Lists the matches of every game on this machine's networks, for as long as it is polled.
#[derive(Debug)]
pub struct Search {
    socket: UdpSocket,
    subnets: Subnets,
    tag: Tag,
    due: Time,
    list: List,
}

impl Search {
    /// Opens a socket. Nothing is sent before the first poll.
    pub fn open() -> Result<Search, Error> {
        let (subnets, socket) = (Subnets::read()?, system::own_socket(Ipv4Addr::UNSPECIFIED)?);
        socket.set_broadcast(true)?;
        Ok(Search { socket, subnets, tag: system::tag()?, due: Time::ZERO, list: List::default() })
    }

    /// The matches that have answered in the last 3 s: up to 64, in the order found. Call it once a display frame.
    pub fn poll(&mut self, now: Time) -> impl Iterator<Item = &Found> {
        if now >= self.due {
            self.due = now + INTERVAL;
            self.ask(now);
        }
        self.list.expire(now);
        let mut buffer = [0; format::ROOM];
        for _ in 0..READS {
            let (length, from) = match self.socket.recv_from(&mut buffer) {
                Ok(read) => read,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => continue,
            };
            if let Ok((beacon, found)) = format::read_answer(&buffer[..length], self.tag, from.ip()) {
                self.list.note(Entry { beacon, found, heard: now });
            }
        }
        self.list.0.iter().map(|entry| &entry.found)
    }

    /// 255.255.255.255 would reach only the network of the default route, and a cable between two machines has none.
    fn ask(&mut self, now: Time) {
        self.subnets.refresh(now);
        let question = format::question(self.tag);
        for everyone in self.subnets.all.iter().filter_map(Subnet::broadcast) {
            if let Err(error) = self.socket.send_to(&question, (everyone, PORT)) {
                tracing::debug!(%everyone, %error, "a network was not asked");
            }
        }
    }
}

#[derive(Debug)]
struct Entry {
    beacon: Tag,
    found: Found,
    heard: Time,
}

#[derive(Debug, Default)]
struct List(Vec<Entry>);

impl List {
    fn expire(&mut self, now: Time) {
        self.0.retain(|entry| now.since(entry.heard) < LIFE);
    }

    fn note(&mut self, new: Entry) {
        let address = new.found.address;
        let siblings = self.0.iter().filter(|it| it.found.address.ip() == address.ip()).count();
        let room = self.0.len() < MATCHES && siblings < MATCHES_PER_MACHINE;
        // The same address with a new tag is a host that has restarted.
        if let Some(old) = self.0.iter_mut().find(|it| it.found.address == address) {
            *old = new;
        } else if let Some(old) = self.0.iter_mut().find(|it| it.beacon == new.beacon) {
            // A host on two networks is listed once. Through loopback it would take this machine's address for
            // 127.0.0.1, and pass that on to the other guests.
            if old.found.address.ip().is_loopback() {
                *old = new;
            }
        } else if room {
            self.0.push(new);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(beacon: u8, ip: [u8; 4], port: u16) -> Entry {
        let found = Found { address: (ip, port).into(), ..format::tests::sample() };
        Entry { beacon: [beacon; 8], found, heard: Time::ZERO }
    }

    #[test]
    fn a_host_is_listed_once_at_an_address_that_others_can_use_until_it_falls_silent() {
        let mut list = List::default();
        [[127, 0, 0, 1], [10, 0, 0, 1], [10, 0, 1, 1]].into_iter().for_each(|ip| list.note(entry(1, ip, 7)));
        list.note(Entry { heard: Time::ZERO + INTERVAL, ..entry(2, [10, 0, 0, 1], 7) });
        list.expire(Time::ZERO + LIFE);
        assert!(list.0.iter().map(|it| it.found.address.to_string()).eq(["10.0.0.1:7"]));
        list.expire(Time::ZERO + LIFE + INTERVAL);
        assert!(list.0.is_empty());
    }

    #[test]
    fn the_list_is_bounded_and_one_machine_cannot_fill_it() {
        let mut list = List::default();
        (0..100).for_each(|at| list.note(entry(at, [10, 0, 0, 1], at.into())));
        assert_eq!(list.0.len(), MATCHES_PER_MACHINE);
        (100..200).for_each(|at| list.note(entry(at, [10, 0, 1, at], 7)));
        assert_eq!(list.0.len(), MATCHES);
    }
}
