//! Dials a real host with nothing but SPEC.md and a Noise library.

use std::ops::RangeInclusive;
use std::time::Duration;

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::{Cipher, Dh, Hash, Random};
use tickback::transport::{Endpoint, Network, Transport};
use tickback::{Match, Time};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::decoder::{self, Greeting, Lane, Part, Reader, whole};
use crate::play::{Sum, config};
use crate::types::Message;

const PASSWORD: &str = "sesame";
const NONCE: u64 = 1;
const SLOT: u8 = 5;
const INCARNATION: u64 = 77;

/// The library's own parts, with a fixed ephemeral key.
struct Fixed;

impl Random for Fixed {
    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), snow::Error> {
        out.fill(0x22);
        Ok(())
    }
}

impl CryptoResolver for Fixed {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(Fixed))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}

pub fn hmac(key: &[u8], text: &[u8]) -> [u8; 32] {
    let mut out = [0; 32];
    Fixed.resolve_hash(&HashChoice::SHA256).unwrap().hmac(key, text, &mut out);
    out
}

/// A dialler that speaks a version past 2 also offers every capability, and sends fields that SPEC.md does not have.
fn hello(password: &str, versions: RangeInclusive<u16>, secure: bool) -> (snow::HandshakeState, Vec<u8>) {
    let (capabilities, further) = if *versions.end() > 2 { (u64::MAX, &b"further"[..]) } else { (0, &[][..]) };
    let versions = [versions.end().to_le_bytes(), versions.start().to_le_bytes()].concat();
    let (nonce, psk) = (NONCE.to_le_bytes(), hmac(b"tickback psk", password.as_bytes()));
    let builder = snow::Builder::with_resolver("Noise_IXpsk0_25519_AESGCM_SHA256".parse().unwrap(), Box::new(Fixed));
    let builder = builder.prologue(&nonce).unwrap().psk(0, &psk).unwrap().local_private_key(&[0x11; 32]).unwrap();
    let (mut noise, mut message) = (builder.build_initiator().unwrap(), [0; 256]);
    let link = [&[SLOT][..], &INCARNATION.to_le_bytes(), &[secure.into()], &1200u16.to_le_bytes()].concat();
    let offer = [&link[..], &versions, &capabilities.to_le_bytes(), further].concat();
    let length = noise.write_message(&offer, &mut message).unwrap();
    assert!(length == 96 + offer.len() && length < 0x80);
    let (attempt, sought, tag) = (3, 0, [0; 8]);
    let front = [&[0x80][..], &nonce, &versions, &[attempt, sought], &tag].concat();
    let mut hello = [&front[..], &[length as u8], &message[..length], further].concat();
    hello.extend(&hmac(&hmac(b"tickback gate", password.as_bytes()), &hello)[..16]);
    hello.extend(xxh3_64(&hello).to_le_bytes());
    (noise, hello)
}

struct Line {
    host: Match<Sum, Endpoint>,
    end: Endpoint,
    now: Time,
}

impl Line {
    fn new(secure: bool) -> Line {
        let network = Network::new(0);
        let (mut config, mut socket) = (config(1), network.endpoint(1));
        config.password = Some(PASSWORD.into());
        socket.set_secure(secure);
        Line { host: Match::host(Sum, config, socket).unwrap(), end: network.endpoint(2), now: Time::ZERO }
    }

    /// What the host sends in the update that reads `datagram`.
    fn exchange(&mut self, datagram: &[u8]) -> Vec<Vec<u8>> {
        self.end.send(self.now, &1, datagram).unwrap();
        self.now += Duration::from_millis(10);
        self.host.poll(self.now);
        let mut buffer = [0; 1200];
        std::iter::from_fn(|| self.end.receive(self.now, &mut buffer).unwrap().map(|(_, n)| buffer[..n].to_vec()))
            .collect()
    }
}

/// A real host's answer to a hello that it will not take.
pub fn rejected(password: &str, versions: RangeInclusive<u16>) -> Vec<u8> {
    let [answer] = Line::new(false).exchange(&hello(password, versions, false).1).try_into().unwrap();
    answer
}

/// Opens a link, asks for a seat, and finds itself in the host's lobby.
fn enter_lobby(versions: RangeInclusive<u16>, secure: bool) {
    let (mut line, (mut noise, hello)) = (Line::new(secure), hello(PASSWORD, versions, secure));
    let [reply] = line.exchange(&hello).try_into().unwrap();
    assert!(reply.len() <= hello.len());
    let Greeting::Reply { nonce: NONCE, attempt: 3, noise: message } = decoder::greeting(&reply) else { panic!() };
    let mut buffer = [0; 1200];
    let length = noise.read_message(message, &mut buffer).unwrap();
    let (slot, incarnation, terms) =
        whole(&buffer[..length], |it| (it.byte(), it.fixed(8), [1, 2, 2, 2, 8].map(|bytes| it.fixed(bytes))));
    assert_eq!(terms, [secure.into(), 1200, 2, 2, 0b1], "secure, datagram, highest, lowest, capabilities");
    let key = noise.get_remote_static().unwrap().to_vec();
    let mut hash = Reader(noise.get_handshake_hash());
    let (ours, theirs) = (hash.fixed(8), hash.fixed(8));
    let noise = noise.into_stateless_transport_mode().unwrap();

    let join = crate::vector("message");
    let body = [&[0x04, 0, join.len() as u8][..], &join].concat();
    let protected = if secure {
        [&body[..], &xxh3_64_with_seed(&body, ours).to_le_bytes()].concat()
    } else {
        let length = noise.write_message(0, &body, &mut buffer).unwrap();
        buffer[..length].to_vec()
    };
    let (mut lane, mut lobby) = (Lane::default(), None);
    for (count, datagram) in (0..).zip(line.exchange(&[&[slot, 0, 0][..], &protected].concat())) {
        let (slot, counter, protected) = decoder::packet(&datagram);
        assert_eq!((slot, counter), (SLOT, count));
        let body = if secure {
            let (body, tag) = protected.split_last_chunk().unwrap();
            assert_eq!(u64::from_le_bytes(*tag), xxh3_64_with_seed(body, theirs.wrapping_add(counter)));
            body
        } else {
            let length = noise.read_message(counter, protected, &mut buffer).unwrap();
            &buffer[..length]
        };
        for part in decoder::body(body, |_| panic!("a stream in the lobby")) {
            let Part::Segment { lane: 0, offset, bytes } = part else { continue };
            for blob in lane.add(offset, bytes) {
                if let Message::Lobby(peers) = whole(&blob, Reader::postcard) {
                    lobby = Some(peers);
                }
            }
        }
    }
    let [host, guest] = lobby.expect("no lobby came").try_into().unwrap();
    assert_eq!((&host.0.0[..], host.0.1, host.1, host.2, host.3), (&key[..], incarnation, None, 0b01, vec![vec![1]]));
    assert_eq!((guest.0.1, guest.2, guest.3, guest.4), (INCARNATION, 0b10, vec![vec![2]], true));
}

#[test]
fn a_sealed_link_can_be_made_from_the_spec() {
    enter_lobby(2..=2, false);
}

#[test]
fn a_plain_link_can_be_made_from_the_spec() {
    enter_lobby(2..=2, true);
}

#[test]
fn a_later_peer_links_at_version_2() {
    enter_lobby(2..=3, false);
}

#[test]
fn a_wrong_password_or_version_is_rejected_with_the_hosts_version() {
    for answer in
        [("guess", 2..=2), ("guess", 2..=3), (PASSWORD, 1..=1), (PASSWORD, 3..=4)].map(|it| rejected(it.0, it.1))
    {
        assert_eq!(decoder::greeting(&answer), Greeting::Reject { nonce: NONCE, version: 2 });
    }
}
