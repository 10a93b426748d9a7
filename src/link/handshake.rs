//! The three datagrams that come before a link: hello, reply and reject.

use snow::{Builder, HandshakeState};
use xxhash_rust::xxh3::xxh3_64;

use super::channel::Channel;
use super::keys::{self, Entropy, Identity};
use crate::codec::{Malformed, Put, Reader};
use crate::limits;

/// The version of the wire protocol.
pub(crate) const VERSION: u16 = 1;

const HELLO: u8 = 0x80;
const REPLY: u8 = 0x81;
const REJECT: u8 = 0x82;
const PATTERN: &str = "Noise_IXpsk0_25519_AESGCM_SHA256";
/// An ephemeral key, a sealed static key and a sealed [`Offer`].
const NOISE_BYTES: usize = 32 + 48 + 28;
const PROOF_BYTES: usize = 16;

/// Names one dial, so that only someone who saw the hello can answer it.
pub(super) type Nonce = [u8; 8];

/// A datagram whose first byte has its top bit set.
pub(super) enum Greeting<'a> {
    Hello {
        nonce: Nonce,
        version: u16,
        signed: &'a [u8],
        rest: &'a [u8],
    },
    Reply {
        nonce: Nonce,
        attempt: u8,
        noise: &'a [u8],
    },
    /// The password is wrong if the version is ours.
    Reject {
        nonce: Nonce,
        version: u16,
    },
}

impl<'a> Greeting<'a> {
    /// The closing hash tells a damaged hello from a wrong password or version, which would end the dial.
    pub fn parse(datagram: &'a [u8]) -> Result<Greeting<'a>, Malformed> {
        let (body, hash) = datagram.split_last_chunk().ok_or(Malformed)?;
        if xxh3_64(body) != u64::from_le_bytes(*hash) {
            return Err(Malformed);
        }
        let mut reader = Reader(body);
        let (kind, nonce) = (reader.u8()?, reader.array()?);
        match kind {
            HELLO => Ok(Greeting::Hello { nonce, version: reader.u16()?, signed: body, rest: reader.0 }),
            REPLY => Ok(Greeting::Reply { nonce, attempt: reader.u8()?, noise: reader.0 }),
            REJECT => Ok(Greeting::Reject { nonce, version: reader.u16()? }),
            _ => Err(Malformed),
        }
    }
}

fn greeting(kind: u8, nonce: Nonce, fill: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut datagram = vec![kind];
    datagram.extend_from_slice(&nonce);
    fill(&mut datagram);
    let hash = xxh3_64(&datagram);
    datagram.extend_from_slice(&hash.to_le_bytes());
    datagram
}

pub(super) fn reply(nonce: Nonce, attempt: u8, noise: &[u8]) -> Vec<u8> {
    greeting(REPLY, nonce, |out| {
        out.push(attempt);
        out.extend_from_slice(noise);
    })
}

/// As short as the shortest hello, so that it amplifies nothing.
pub(super) fn reject(nonce: Nonce) -> Vec<u8> {
    greeting(REJECT, nonce, |out| out.put_u16(VERSION))
}

/// What each side tells the other inside its Noise message.
struct Offer {
    slot: u8,
    incarnation: u64,
    secure: bool,
    datagram: u16,
}

impl Offer {
    fn parse(bytes: &[u8]) -> Result<Offer, Malformed> {
        let mut reader = Reader(bytes);
        let offer = Offer {
            slot: reader.u8()?,
            incarnation: u64::from_le_bytes(reader.array()?),
            secure: reader.u8()? == 1,
            datagram: reader.u16()?,
        };
        let valid = offer.slot < 0x80 && usize::from(offer.datagram) >= limits::MIN_DATAGRAM;
        valid.then_some(offer).ok_or(Malformed)
    }
}

/// A handshake that this peer began.
pub(super) struct Opening {
    state: Box<HandshakeState>,
    noise: Vec<u8>,
    pub nonce: Nonce,
}

/// All that this peer brings to a handshake.
pub(crate) struct Credentials {
    pub private: [u8; 32],
    pub identity: Identity,
    pub entropy: Entropy,
    shared: [u8; 32],
    /// Proves the password before any costly work is done.
    gate: [u8; 32],
    secure: bool,
    datagram: usize,
}

impl Credentials {
    pub fn new(mut entropy: Entropy, key: Option<[u8; 32]>, password: &str, secure: bool, datagram: usize) -> Self {
        let private = key.unwrap_or_else(|| entropy.secret());
        Credentials {
            private,
            identity: Identity { key: keys::public_key(&private), incarnation: entropy.number() },
            entropy,
            shared: keys::hmac(b"tickback psk", password.as_bytes()),
            gate: keys::hmac(b"tickback gate", password.as_bytes()),
            secure,
            datagram: datagram.min(limits::DATAGRAM),
        }
    }

    fn noise(&mut self, nonce: &Nonce, initiator: bool) -> HandshakeState {
        let resolver = Box::new(Entropy::new(self.entropy.secret()));
        let build = || {
            let builder = Builder::with_resolver(PATTERN.parse()?, resolver);
            let builder = builder.local_private_key(&self.private)?.psk(0, &self.shared)?.prologue(nonce)?;
            if initiator { builder.build_initiator() } else { builder.build_responder() }
        };
        build().expect("the pattern and the key sizes are fixed")
    }

    fn write_offer(&self, state: &mut HandshakeState, slot: u8) -> Vec<u8> {
        let mut offer = vec![slot];
        offer.extend_from_slice(&self.identity.incarnation.to_le_bytes());
        offer.push(self.secure.into());
        offer.put_u16(self.datagram as u16);
        let mut noise = vec![0; NOISE_BYTES];
        state.write_message(&offer, &mut noise).expect("it is our turn, and the buffer has the message's size");
        noise
    }

    fn read_offer(state: &mut HandshakeState, noise: &[u8]) -> Result<Offer, Malformed> {
        let mut offer = [0; NOISE_BYTES];
        if noise.len() != NOISE_BYTES {
            return Err(Malformed);
        }
        let length = state.read_message(noise, &mut offer).map_err(|_| Malformed)?;
        Offer::parse(&offer[..length])
    }

    fn channel(&self, state: HandshakeState, offer: &Offer) -> Result<(Channel, Identity), Malformed> {
        let key = state.get_remote_static().and_then(|key| key.try_into().ok()).ok_or(Malformed)?;
        let datagram = self.datagram.min(offer.datagram.into());
        let channel = Channel::new(state, offer.slot, datagram, self.secure && offer.secure)?;
        Ok((channel, Identity { key, incarnation: offer.incarnation }))
    }

    pub(super) fn open(&mut self, slot: u8) -> Opening {
        let nonce = self.entropy.number().to_le_bytes();
        let mut state = Box::new(self.noise(&nonce, true));
        Opening { noise: self.write_offer(&mut state, slot), state, nonce }
    }

    pub(super) fn hello(&self, opening: &Opening, attempt: u8) -> Vec<u8> {
        greeting(HELLO, opening.nonce, |out| {
            out.put_u16(VERSION);
            out.push(attempt);
            out.extend_from_slice(&opening.noise);
            let proof = keys::hmac(&self.gate, out);
            out.extend_from_slice(&proof[..PROOF_BYTES]);
        })
    }

    /// The attempt number and Noise message of a hello of our version, or `None` if its password is not ours.
    pub(super) fn admit<'a>(&self, signed: &[u8], rest: &'a [u8]) -> Result<Option<(u8, &'a [u8])>, Malformed> {
        let mut reader = Reader(rest);
        let (attempt, noise, proof) = (reader.u8()?, reader.bytes(NOISE_BYTES)?, reader.bytes(PROOF_BYTES)?);
        if !reader.is_empty() {
            return Err(Malformed);
        }
        let expected = keys::hmac(&self.gate, &signed[..signed.len() - PROOF_BYTES]);
        // Comparing hashes of the two hides from a timer how many bytes were right.
        let right = keys::hmac(&self.shared, proof) == keys::hmac(&self.shared, &expected[..PROOF_BYTES]);
        Ok(right.then_some((attempt, noise)))
    }

    /// Answers a hello. Returns the Noise message for the reply too.
    pub(super) fn answer(
        &mut self,
        nonce: Nonce,
        noise: &[u8],
        slot: u8,
    ) -> Result<(Channel, Identity, Vec<u8>), Malformed> {
        let mut state = self.noise(&nonce, false);
        let offer = Self::read_offer(&mut state, noise)?;
        let answer = self.write_offer(&mut state, slot);
        let (channel, identity) = self.channel(state, &offer)?;
        Ok((channel, identity, answer))
    }

    /// Reads a reply. `opening` is taken only if the reply is genuine.
    pub(super) fn finish(&self, opening: &mut Option<Opening>, noise: &[u8]) -> Result<(Channel, Identity), Malformed> {
        let offer = Self::read_offer(&mut opening.as_mut().ok_or(Malformed)?.state, noise)?;
        self.channel(*opening.take().ok_or(Malformed)?.state, &offer)
    }
}
