//! The question and the answer, as `docs/home-networks.md` lays them out.

use std::net::{IpAddr, SocketAddr};

use crate::codec::{Malformed, Put, Reader};
use crate::limits;

const MAGIC: &[u8; 4] = b"TBLN";
const VERSION: u8 = 1;
const QUESTION: u8 = 0;
const ANSWER: u8 = 1;
const PASSWORD: u8 = 1;
const STARTED: u8 = 2;

/// A question is padded to this, which no answer exceeds. A forged sender therefore gains no amplification.
pub(super) const LENGTH: usize = 192;
/// Room to read in. Windows drops a datagram that does not fit, and later fields may make one longer.
pub(super) const ROOM: usize = limits::DATAGRAM;
/// Bytes in a match's name.
pub(super) const NAME: usize = 64;

/// A random number that tells one search, or one beacon, from the others.
pub(super) type Tag = [u8; 8];

/// A match on the local network, as its host describes it. Anyone on that network can claim anything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// Where to [join](crate::Match::join) or [watch](crate::Match::watch) it.
    pub address: SocketAddr,
    /// Its [`Game::id`](crate::Game::id). Like the name, it holds no control characters.
    pub game: String,
    /// Its [`Game::version`](crate::Game::version).
    pub version: u32,
    /// The name that its host gave it.
    pub name: String,
    /// Seats in the match.
    pub seats: usize,
    /// How many of those nobody plays. Once it has started, one may be kept for a player who is expected back.
    pub free_seats: usize,
    /// Whether it takes a password.
    pub needs_password: bool,
    /// Whether it has left its lobby.
    pub started: bool,
}

fn header(kind: u8, search: Tag) -> Vec<u8> {
    [&MAGIC[..], &[VERSION, kind], &search].concat()
}

fn read_header(reader: &mut Reader<'_>, kind: u8) -> Result<Tag, Malformed> {
    if reader.array()? == *MAGIC && reader.array()? == [VERSION, kind] { reader.array() } else { Err(Malformed) }
}

pub(super) fn question(search: Tag) -> Vec<u8> {
    let mut bytes = header(QUESTION, search);
    bytes.resize(LENGTH, 0);
    bytes
}

/// The tag of the search that asks.
pub(super) fn read_question(bytes: &[u8]) -> Result<Tag, Malformed> {
    read_header(&mut Reader(bytes.get(..LENGTH).ok_or(Malformed)?), QUESTION)
}

pub(super) fn answer(search: Tag, beacon: Tag, found: &Found) -> Vec<u8> {
    let mut bytes = header(ANSWER, search);
    bytes.extend(beacon);
    bytes.put_u16(found.address.port());
    bytes.extend(found.version.to_le_bytes());
    let flags = u8::from(found.needs_password) * PASSWORD + u8::from(found.started) * STARTED;
    bytes.extend([found.seats as u8, found.free_seats as u8, flags]);
    for (text, limit) in [(&found.game, limits::GAME_ID), (&found.name, NAME)] {
        bytes.put_blob(&text.as_bytes()[..text.floor_char_boundary(limit)]);
    }
    bytes
}

/// The beacon's tag and its match. An answer names no address but its sender's, so it cannot point at a third party.
pub(super) fn read_answer(bytes: &[u8], search: Tag, from: IpAddr) -> Result<(Tag, Found), Malformed> {
    let mut reader = Reader(bytes);
    let (asker, beacon, port) = (read_header(&mut reader, ANSWER)?, reader.array()?, reader.u16()?);
    let (version, [seats, free_seats, flags]) = (u32::from_le_bytes(reader.array()?), reader.array()?);
    let found = Found {
        address: (from, port).into(),
        game: printable(reader.blob(limits::GAME_ID)?)?,
        version,
        name: printable(reader.blob(NAME)?)?,
        seats: seats.into(),
        free_seats: free_seats.into(),
        needs_password: flags & PASSWORD != 0,
        started: flags & STARTED != 0,
    };
    let sound = asker == search && port != 0 && (1..=limits::SEATS).contains(&found.seats) && free_seats <= seats;
    if sound { Ok((beacon, found)) } else { Err(Malformed) }
}

/// Replaces what could steer a terminal, break a line or turn the text around it.
fn printable(bytes: &[u8]) -> Result<String, Malformed> {
    let steers = |it: char| {
        it.is_control()
            || matches!(it, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    Ok(str::from_utf8(bytes).map_err(|_| Malformed)?.replace(steers, "?"))
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    pub fn sample() -> Found {
        let (address, game, name) = (([192, 168, 1, 2], 7000).into(), "duel".into(), "Zoë".into());
        Found { address, game, version: 3, name, seats: 4, free_seats: 1, needs_password: true, started: false }
    }

    fn read(bytes: &[u8]) -> Result<Found, Malformed> {
        read_answer(bytes, [1; 8], sample().address.ip()).map(|(_, found)| found)
    }

    #[test]
    fn the_bytes_are_as_documented_and_may_grow() {
        let bytes =
            b"TBLN\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01beacon..\x58\x1b\x03\0\0\0\x04\x01\x01\x04duel\x04Zo\xc3\xab";
        assert_eq!(answer([1; 8], *b"beacon..", &sample()), bytes);
        assert_eq!(read(&[bytes, &b"later fields"[..]].concat()), Ok(sample()));
        assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_err()));
        assert_eq!(question(*b"a search")[..15], *b"TBLN\x01\0a search\0");
        // The version, the kind, the search's tag, the seats, the free seats and the text.
        for (at, byte) in [(4, 2), (5, 0), (6, 9), (28, 0), (28, 17), (29, 5), (32, 0xff)] {
            let mut changed = *bytes;
            changed[at] = byte;
            assert_eq!(read(&changed), Err(Malformed), "byte {at}");
        }
    }

    #[test]
    fn no_answer_is_longer_than_a_question_that_is_taken() {
        let longest = answer([1; 8], [2; 8], &Found { game: "g".repeat(300), name: "€".repeat(300), ..sample() });
        assert!(longest.len() <= LENGTH && read(&longest).unwrap().name == "€".repeat(21));
        assert_eq!(read_question(&question([1; 8])), Ok([1; 8]));
        assert_eq!(read_question(&question([1; 8])[..LENGTH - 1]), Err(Malformed));
    }

    #[test]
    fn text_cannot_steer_a_terminal() {
        let sent = Found { game: "a\0b".into(), name: "\x1b[2J\r\n\u{9b}\u{202e}é".into(), ..sample() };
        let found = read(&answer([1; 8], [2; 8], &sent)).unwrap();
        assert_eq!((&*found.game, &*found.name), ("a?b", "?[2J????é"));
    }

    proptest! {
        #[test]
        fn a_damaged_answer_is_refused_or_sound(damage in prop::collection::vec((14..41_usize, any::<u8>()), 1..4)) {
            let mut bytes = answer([1; 8], [2; 8], &sample());
            damage.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            if let Ok(found) = read(&bytes) {
                prop_assert!(found.free_seats <= found.seats && !(found.game + &found.name).contains(char::is_control));
            }
        }
    }
}
