//! Seals and opens a link's packets, and accepts each only once.

use snow::{HandshakeState, StatelessTransportState};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::codec::{Malformed, expand};

const HEADER: usize = 3;
const SEALED_TAG: usize = 16;
const PLAIN_TAG: usize = 8;

/// The most that sealing adds to a body.
pub(super) const OVERHEAD: usize = HEADER + SEALED_TAG;

/// How many packets may overtake one. At the highest rate of a transfer, these go out in a quarter of a second.
const REORDERING: u64 = 2048;
/// The word that the highest counter lies in is cleared whole, so it is one more.
const WORDS: usize = REORDERING as usize / 64 + 1;

/// How a link's packets are to be protected.
#[derive(Clone, Copy)]
pub(super) enum Cover {
    Sealed,
    Veiled,
    Plain,
}

enum Protection {
    Sealed(StatelessTransportState),
    /// Sealed but for the flags, by which WebRTC tells a transfer from inputs. They are part of the nonce, and so
    /// cannot be changed.
    Veiled(StatelessTransportState),
    /// Over a secure transport a hash is enough. It ties a packet to this link, direction and counter.
    Plain {
        send: u64,
        receive: u64,
    },
}

/// Why a packet was not opened.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unopened {
    /// Damaged, forged, or of another link.
    Invalid,
    /// Seen before, or too old to tell.
    Replayed,
}

pub(super) struct Opened {
    pub length: usize,
    /// How far it moved the highest counter: 0 for a late packet, more than 1 after a loss.
    pub advance: u64,
}

pub(super) struct Channel {
    protection: Protection,
    /// What the far end calls this link.
    slot: u8,
    pub datagram: usize,
    sent: u64,
    /// One more than the highest counter opened.
    expected: u64,
    /// A ring with a bit for each recent counter, set if that was opened.
    seen: [u64; WORDS],
}

fn veiled_nonce(counter: u64, flags: u8) -> u64 {
    counter << 8 | u64::from(flags)
}

impl Channel {
    pub fn new(state: HandshakeState, slot: u8, datagram: usize, cover: Cover) -> Result<Channel, Malformed> {
        let keys = |state: HandshakeState| state.into_stateless_transport_mode().map_err(|_| Malformed);
        let protection = match cover {
            Cover::Sealed => Protection::Sealed(keys(state)?),
            Cover::Veiled => Protection::Veiled(keys(state)?),
            Cover::Plain => {
                let words = state.get_handshake_hash().as_chunks().0;
                let ours = usize::from(!state.is_initiator());
                Protection::Plain {
                    send: u64::from_le_bytes(words[ours]),
                    receive: u64::from_le_bytes(words[1 - ours]),
                }
            }
        };
        Ok(Channel { protection, slot, datagram, sent: 0, expected: 0, seen: [0; WORDS] })
    }

    pub fn is_sealed(&self) -> bool {
        !matches!(self.protection, Protection::Plain { .. })
    }

    /// What sealing adds to a body on this link.
    pub fn overhead(&self) -> usize {
        HEADER + if self.is_sealed() { SEALED_TAG } else { PLAIN_TAG }
    }

    /// Writes the datagram for `body` into `out`, and returns its length.
    pub fn seal(&mut self, body: &[u8], out: &mut [u8]) -> usize {
        let counter = self.sent;
        self.sent += 1;
        let (header, rest) = out.split_at_mut(HEADER);
        header.copy_from_slice(&[self.slot, counter as u8, (counter >> 8) as u8]);
        HEADER
            + match &self.protection {
                Protection::Sealed(noise) => {
                    noise.write_message(counter, body, rest).expect("a body is cut to fit its datagram")
                }
                Protection::Veiled(noise) => {
                    rest[0] = body[0];
                    let sealed = noise.write_message(veiled_nonce(counter, body[0]), &body[1..], &mut rest[1..]);
                    1 + sealed.expect("a body is cut to fit its datagram")
                }
                Protection::Plain { send, .. } => {
                    let tag = xxh3_64_with_seed(body, send.wrapping_add(counter));
                    rest[..body.len()].copy_from_slice(body);
                    rest[body.len()..][..PLAIN_TAG].copy_from_slice(&tag.to_le_bytes());
                    body.len() + PLAIN_TAG
                }
            }
    }

    /// Writes the body of `datagram` into `out`, which is at least as long.
    pub fn open(&mut self, datagram: &[u8], out: &mut [u8]) -> Result<Opened, Unopened> {
        let (&[_, low, high], rest) = datagram.split_first_chunk::<HEADER>().ok_or(Unopened::Invalid)?;
        let counter = expand(u16::from_le_bytes([low, high]), self.expected);
        let age = self.expected.checked_sub(counter + 1);
        let (word, bit) = (|counter: u64| (counter / 64 % WORDS as u64) as usize, 1 << (counter % 64));
        if age.is_some_and(|age| age >= REORDERING || self.seen[word(counter)] & bit != 0) {
            return Err(Unopened::Replayed);
        }
        let length = match &self.protection {
            Protection::Sealed(noise) => noise.read_message(counter, rest, out).map_err(|_| Unopened::Invalid)?,
            Protection::Veiled(noise) => {
                let (&flags, sealed) = rest.split_first().ok_or(Unopened::Invalid)?;
                out[0] = flags;
                let opened = noise.read_message(veiled_nonce(counter, flags), sealed, &mut out[1..]);
                1 + opened.map_err(|_| Unopened::Invalid)?
            }
            Protection::Plain { receive, .. } => {
                let (body, tag) = rest.split_last_chunk::<PLAIN_TAG>().ok_or(Unopened::Invalid)?;
                if xxh3_64_with_seed(body, receive.wrapping_add(counter)) != u64::from_le_bytes(*tag) {
                    return Err(Unopened::Invalid);
                }
                out[..body.len()].copy_from_slice(body);
                body.len()
            }
        };
        let advance = (counter + 1).saturating_sub(self.expected);
        for fresh in (self.expected.div_ceil(64)..=counter / 64).take(WORDS) {
            self.seen[word(fresh * 64)] = 0;
        }
        self.seen[word(counter)] |= bit;
        self.expected += advance;
        Ok(Opened { length, advance })
    }
}
