//! A match with a hostile peer in it, for the fuzz targets and for tests.

use std::time::Duration;

use super::mixer::Mixer;
use crate::codec::{self, Reader};
use crate::link::{Lane, LinkId};
use crate::net::Meddling;
use crate::session::parsers;
use crate::transport::{Endpoint, Network, Transport};
use crate::{Config, Match, Time};

type Peer = Match<Mixer<2>, Endpoint>;

struct Table {
    network: Network,
    peers: Vec<Peer>,
    now: Time,
}

impl Table {
    /// A host at address 0, which starts with `players` of its four seats.
    fn new(players: usize) -> Table {
        let mut table = Table { network: Network::new(1), peers: Vec::new(), now: Time::ZERO };
        table.add(|game, config, endpoint| {
            Match::host(game, Config { start_with: Some(players), ..config }, endpoint).ok()
        });
        table
    }

    /// The same with a referee in the host's place, and so far no player.
    fn refereed(players: usize) -> Table {
        let mut table = Table { network: Network::new(1), peers: Vec::new(), now: Time::ZERO };
        table.add(|game, config, endpoint| {
            Match::referee(game, Config { start_with: Some(players), ..config }, endpoint).ok()
        });
        table
    }

    fn add(&mut self, make: impl FnOnce(Mixer<2>, Config, Endpoint) -> Option<Peer>) {
        let mut config =
            Config { seats: 4, check_every: Some(4), timeout: Duration::from_secs(1), ..Config::default() };
        super::repeatable(&mut config, self.peers.len() as u64);
        let mut endpoint = self.network.endpoint(self.peers.len() as u64);
        endpoint.set_secure(true);
        self.peers.extend(make(Mixer { state_bytes: 16, state_changed: 0.0, reject_rate: 0.0 }, config, endpoint));
    }

    fn join(&mut self) {
        self.add(|game, config, endpoint| Match::join(game, config, endpoint, 0).ok());
    }

    fn run(&mut self, frames: u8) {
        for _ in 0..frames {
            self.now += Duration::from_micros(16_667);
            self.network.set_time(self.now);
            for peer in &mut self.peers {
                peer.update_with(self.now, |seat, frame| [seat.0, (frame.0 / 5) as u8]);
                assert!(peer.frame().since(peer.confirmed_frame()) <= 32 && peer.session.backlog().0 < 4096);
            }
        }
    }

    /// A peer's links, and the room in a packet on each.
    fn links(&self, peer: usize) -> Vec<(LinkId, usize)> {
        self.peers[peer].net.links.iter().map(|link| (link.id, link.room())).collect()
    }

    /// Has a peer send a packet with these flags and this rest on every link, genuinely sealed.
    fn inject(&mut self, rogue: usize, flags: u8, rest: &[u8]) {
        for (link, room) in self.links(rogue) {
            let peer = &mut self.peers[rogue];
            peer.net.links.send(&mut peer.transport, link, flags, &rest[..rest.len().min(room)]);
        }
    }

    /// Has a peer post a message on every link. On the bulk lane `body` follows it, properly packed.
    fn inject_message(&mut self, rogue: usize, message: &[u8], body: Option<&[u8]>) {
        let (mut bytes, lane) = (message.to_vec(), if body.is_some() { Lane::Bulk } else { Lane::Control });
        body.inspect(|body| codec::pack(body, &mut bytes));
        for (link, _) in self.links(rogue) {
            self.peers[rogue].net.links.get_mut(link).into_iter().for_each(|link| link.post(lane, &bytes));
        }
    }
}

/// Gives `data` to every decoder, and to a host as a stranger's datagram. The host must not answer with more.
pub fn packet(data: &[u8]) {
    let Some((&width, data)) = data.split_first() else { return };
    parsers::parse_all(data, width);
    crate::party::parsers::parse_all(data);
    let mut table = Table::new(2);
    let (mut stranger, mut buffer) = (table.network.endpoint(9), [0; 1200]);
    // The second copy has a right hash, to get past the test for damage.
    for datagram in [data, &[data, &xxhash_rust::xxh3::xxh3_64(data).to_le_bytes()].concat()] {
        let _ = stranger.send(table.now, &0, datagram);
        table.run(1);
        let answers = std::iter::from_fn(|| stranger.receive(table.now, &mut buffer).ok()?);
        assert!(answers.map(|(_, length)| length).sum::<usize>() <= datagram.len());
    }
}

/// Plays a match, in a mesh or under a referee, in which one authenticated peer sends what `data` says. No peer may panic.
pub fn session(data: &[u8]) {
    let mut script = Reader(data);
    let Ok(scene) = script.u8() else { return };
    let players = 1 + usize::from(scene % 3);
    let refereed = scene & 0x04 != 0;
    let mut table = if refereed { Table::refereed(players) } else { Table::new(players) };
    (usize::from(!refereed)..players).for_each(|_| table.join());
    table.run(if scene & 0x10 == 0 { 12 } else { 2 });
    match scene >> 5 {
        0..3 => table.join(),
        3..6 => table.add(|game, config, endpoint| Match::watch(game, config, endpoint, 0).ok()),
        _ => {}
    }
    let rogue = if scene & 0x08 == 0 { 0 } else { table.peers.len() - 1 };
    for _ in 0..24 {
        let (Ok([action, argument]), Ok(bytes)) = (script.array(), script.blob(1200)) else { break };
        match (action % 6, bytes) {
            (0 | 1, _) => table.inject(rogue, argument, bytes),
            (2, _) => table.inject_message(rogue, bytes, None),
            (3, _) => {
                let (message, body) = bytes.split_at(bytes.len().min(argument.into()));
                table.inject_message(rogue, message, Some(body));
            }
            (4, &[at, byte, ..]) => {
                table.peers[rogue].net.meddling.push(Meddling { messages_from_now: argument % 16, at, byte })
            }
            _ => table.run(argument % 16),
        }
    }
    table.run(40);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;
    use crate::{End, Event, Offence, PeerId, Phase, Reason};

    /// Lets peer 2 of three misbehave. It must be dropped for `offence`, and the other two must play on as one.
    fn expect(offence: Offence, misbehave: impl FnOnce(&mut Table, u16)) {
        let mut table = Table::new(3);
        table.join();
        table.run(3);
        table.join();
        table.run(60);
        let next = table.peers[2].session.writer().unwrap().next;
        misbehave(&mut table, next.0 as u16);
        table.run(120);
        for peer in &mut table.peers[..2] {
            let dropped: Vec<_> = peer
                .events()
                .filter_map(|it| if let Event::Dropped(id, _, why) = it { Some((id, why)) } else { None })
                .collect();
            assert_eq!(dropped, [(PeerId(2), Reason::Offence(offence))]);
            assert_eq!((peer.phase(), peer.stats().desyncs), (Phase::Playing, 0));
            assert!(peer.confirmed_frame().0 > 160);
        }
        assert_eq!(table.peers[2].phase(), Phase::Ended(End::Removed(Reason::Offence(offence))));
    }

    fn block(first: u16, tokens: &[u8]) -> Vec<u8> {
        [&first.to_le_bytes(), tokens].concat()
    }

    #[test]
    fn a_peer_that_rewrites_its_input_is_removed() {
        expect(Offence::RewroteInput, |table, next| table.inject(2, 0x40, &block(next - 1, &[1, 0b010, 0xee, 0])));
    }

    #[test]
    fn a_peer_that_runs_far_ahead_is_removed() {
        expect(Offence::TooFarAhead, |table, next| table.inject(2, 0x40, &block(next + 500, &[2])));
    }

    #[test]
    fn a_peer_that_sends_another_peers_stream_unasked_is_removed() {
        expect(Offence::UnaskedStream, |table, next| {
            table.inject(2, 0, &[&[3 << 2 | 1], &block(next, &[2])[..]].concat())
        });
    }

    #[test]
    fn a_peer_that_floods_is_removed() {
        expect(Offence::Flood, |table, _| {
            for _ in 0..4 {
                (0..4000).for_each(|_| table.inject(2, 0, &[]));
                table.run(1);
            }
        });
    }

    #[test]
    fn a_peer_that_exceeds_a_limit_or_speaks_for_another_seat_is_removed() {
        let with_records = |records: &[u8]| {
            let mut tokens = vec![1, 0b1000];
            crate::codec::Put::put_blob(&mut tokens, records);
            [tokens, vec![0]].concat()
        };
        let long_command = [&[0, 2, 0x81, 0x02], &[0; 257][..]].concat();
        for tokens in [with_records(&[0, 0, 1, 7]), with_records(&long_command), vec![1, 0b0001, 31, 0], vec![1, 0]] {
            expect(Offence::Malformed, |table, next| table.inject(2, 0x40, &block(next, &tokens)));
        }
        expect(Offence::Malformed, |table, _| table.inject_message(2, &[0; 40_000], None));
    }

    /// Lets client 2 of three misbehave. It must be removed for `offence`, and cost the others no frame.
    fn expect_of_referee(offence: Offence, misbehave: impl FnOnce(&mut Table, u16)) {
        let mut table = Table::refereed(3);
        for _ in 0..3 {
            table.join();
            table.run(5);
        }
        table.run(60);
        let next = table.peers[2].session.writer().unwrap().next;
        let (began, first) = (table.now, table.peers[1].frame());
        misbehave(&mut table, next.0 as u16);
        table.run(120);
        for at in [0, 1, 3] {
            let mut events = table.peers[at].events();
            assert!(events.any(|it| it == Event::Dropped(PeerId(2), crate::Seat(1).into(), Reason::Offence(offence))));
        }
        let other = &table.peers[1];
        assert_eq!((other.phase(), other.stats().desyncs, other.stats().substituted), (Phase::Playing, 0, 0));
        assert!(other.frame().since(first) as f64 >= table.now.since(began).as_secs_f64() * 60.0 - 2.0);
        assert_eq!(table.peers[2].phase(), Phase::Ended(End::Removed(Reason::Offence(offence))));
    }

    /// A block of one frame of a client's stream, with no change of input.
    fn frame_with(frame: u16, records: &[u8]) -> Vec<u8> {
        let mut tokens = vec![1, 0b100];
        crate::codec::Put::put_blob(&mut tokens, records);
        block(frame, &[tokens, vec![0]].concat())
    }

    #[test]
    fn a_client_that_breaks_the_protocol_is_removed_at_once() {
        expect_of_referee(Offence::TooFarAhead, |table, next| table.inject(2, 0x40, &block(next + 500, &[2])));
        expect_of_referee(Offence::UnaskedStream, |table, next| {
            table.inject(2, 0, &[&[1 << 2 | 1], &block(next, &[2])[..]].concat())
        });
        // A command for another's seat, a check, and a ruling.
        for records in [&[0, 0, 1, 7][..], &[2, 0, 1, 2, 3, 4], &[4, 1, 0, 0, 0]] {
            expect_of_referee(Offence::Malformed, |table, next| table.inject(2, 0x40, &frame_with(next, records)));
        }
    }

    #[test]
    fn a_client_that_keeps_flooding_with_commands_is_removed() {
        let records = [&[0, 1, 100], &[7; 100][..]].concat().repeat(4);
        expect_of_referee(Offence::Flood, |table, _| {
            for _ in 0..300 {
                let next = table.peers[2].session.writer().unwrap().next;
                table.inject(2, 0x40, &frame_with(next.0 as u16, &records));
                table.run(1);
            }
        });
    }

    #[test]
    fn a_client_that_floods_beyond_what_any_link_takes_is_removed_within_a_second() {
        expect_of_referee(Offence::Flood, |table, _| {
            for _ in 0..5 {
                (0..3000).for_each(|_| table.inject(2, 0, &[]));
                table.run(1);
            }
        });
    }

    /// Has a peer send one of each thing that a later release may add, for a second. It must cost no one anything.
    fn speak_of_the_future(mut table: Table, speaker: usize) {
        table.add(|game, config, endpoint| Match::watch(game, config, endpoint, 0).ok());
        for _ in 0..60 {
            table.inject_message(speaker, &[0xc8, 0x01, 1, 2, 3], None);
            table.inject_message(speaker, &[99], Some(b"a transfer"));
            table.inject(speaker, 0, &[5 << 2 | 3, 2, 0xff, 0xff]);
            table.run(1);
        }
        table.run(60);
        for peer in &mut table.peers {
            assert!(peer.phase() == Phase::Playing && peer.confirmed_frame().0 > 90, "{peer:?}");
            let calm = |event: &Event<u8>| matches!(event, Event::Started | Event::Effect(_) | Event::Joined(..));
            assert_eq!(peer.events().find(|event| !calm(event)), None);
        }
    }

    #[test]
    fn messages_from_the_future_are_skipped_by_every_role() {
        for (refereed, speaker) in [(false, 0), (false, 1), (false, 2), (true, 0), (true, 1), (true, 3)] {
            let mut table = if refereed { Table::refereed(2) } else { Table::new(2) };
            (usize::from(!refereed)..2).for_each(|_| table.join());
            speak_of_the_future(table, speaker);
        }
    }

    #[test]
    fn random_packets_cause_no_panic() {
        let mut rng = Rng::new(1);
        for _ in 0..150 {
            let data: Vec<u8> = (0..rng.below(200)).map(|_| (rng.below(256) >> rng.below(8)) as u8).collect();
            packet(&data);
            session(&[&[rng.below(256) as u8], &data[..]].concat());
        }
    }
}
