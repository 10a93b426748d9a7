//! The three datagrams that come before a link: hello, reply and reject.

use snow::{Builder, HandshakeState};
use xxhash_rust::xxh3::xxh3_64;

use super::channel::Channel;
use super::keys::{self, Entropy, Identity};
use super::terms::{Capabilities, Sought, Tag, Terms, Versions};
use crate::codec::{Malformed, Put, Reader};
use crate::limits;

const HELLO: u8 = 0x80;
const REPLY: u8 = 0x81;
const REJECT: u8 = 0x82;
const PATTERN: &str = "Noise_IXpsk0_25519_AESGCM_SHA256";
/// What a Noise message adds to its offer: an ephemeral key, a sealed static key, and the offer's own seal.
const NOISE_OVERHEAD: usize = 32 + 48 + 16;
/// The fields of an [`Offer`]. A later release may send more.
const OFFER_BYTES: usize = 24;
const PROOF_BYTES: usize = 16;

/// Names one dial, so that only someone who saw the hello can answer it.
pub(super) type Nonce = [u8; 8];

/// A datagram whose first byte has its top bit set.
pub(super) enum Greeting<'a> {
    Hello {
        nonce: Nonce,
        versions: Versions,
        signed: &'a [u8],
        rest: &'a [u8],
    },
    Reply {
        nonce: Nonce,
        attempt: u8,
        noise: &'a [u8],
    },
    /// The password is wrong if the version is one of ours.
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
            HELLO => {
                Ok(Greeting::Hello { nonce, versions: Versions::read(&mut reader)?, signed: body, rest: reader.0 })
            }
            REPLY => Ok(Greeting::Reply { nonce, attempt: reader.u8()?, noise: reader.0 }),
            REJECT => Ok(Greeting::Reject { nonce, version: reader.u16()? }),
            _ => Err(Malformed),
        }
    }
}

/// What follows the versions in a hello that has one in common with us.
pub(super) struct Hello<'a> {
    pub attempt: u8,
    /// The match that it names, and whether it is for no other.
    pub tag: Tag,
    pub only: bool,
    pub noise: &'a [u8],
}

impl<'a> Hello<'a> {
    /// Skips what a later release puts between the Noise message and the proof.
    pub fn parse(rest: &'a [u8]) -> Result<Hello<'a>, Malformed> {
        let mut reader = Reader(rest.split_last_chunk::<PROOF_BYTES>().ok_or(Malformed)?.0);
        let (attempt, (tag, only)) = (reader.u8()?, Sought::read(&mut reader)?);
        let noise = reader.blob(limits::DATAGRAM)?;
        // A repeated nonce is answered unread, so a short hello would draw a reply longer than itself.
        (noise.len() >= NOISE_OVERHEAD + OFFER_BYTES).then_some(Hello { attempt, tag, only, noise }).ok_or(Malformed)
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
pub(super) fn reject(nonce: Nonce, version: u16) -> Vec<u8> {
    greeting(REJECT, nonce, |out| out.put_u16(version))
}

/// What each side tells the other inside its Noise message.
struct Offer {
    slot: u8,
    incarnation: u64,
    secure: bool,
    datagram: u16,
    versions: Versions,
    capabilities: Capabilities,
}

impl Offer {
    fn parse(bytes: &[u8]) -> Result<Offer, Malformed> {
        let mut reader = Reader(bytes);
        let offer = Offer {
            slot: reader.u8()?,
            incarnation: u64::from_le_bytes(reader.array()?),
            secure: reader.u8()? == 1,
            datagram: reader.u16()?,
            versions: Versions::read(&mut reader)?,
            capabilities: Capabilities(u64::from_le_bytes(reader.array()?)),
        };
        let valid = offer.slot < 0x80 && usize::from(offer.datagram) >= limits::MIN_DATAGRAM;
        valid.then_some(offer).ok_or(Malformed)
    }
}

/// What a handshake ends with.
pub(super) struct Agreed {
    pub channel: Channel,
    pub remote: Identity,
    pub terms: Terms,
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
    pub(super) versions: Versions,
    pub(super) capabilities: Capabilities,
    /// Fields that a later release adds to its offer.
    #[cfg(test)]
    pub(super) later_fields: &'static [u8],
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
            versions: Versions::SPOKEN,
            capabilities: Capabilities::ALL,
            #[cfg(test)]
            later_fields: &[],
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
        self.versions.write(&mut offer);
        offer.extend_from_slice(&self.capabilities.0.to_le_bytes());
        #[cfg(test)]
        offer.extend_from_slice(self.later_fields);
        let mut noise = vec![0; NOISE_OVERHEAD + offer.len()];
        state.write_message(&offer, &mut noise).expect("it is our turn, and the buffer has the message's size");
        noise
    }

    fn read_offer(state: &mut HandshakeState, noise: &[u8]) -> Result<Offer, Malformed> {
        let mut offer = [0; limits::DATAGRAM];
        let length = state.read_message(noise, &mut offer).map_err(|_| Malformed)?;
        Offer::parse(&offer[..length])
    }

    /// The terms follow from the two offers alone, since anyone on the path can change what a hello says in clear.
    fn agree(&self, state: HandshakeState, offer: &Offer) -> Result<Agreed, Malformed> {
        let version = self.versions.common(offer.versions).ok_or(Malformed)?;
        let terms = Terms { version, capabilities: self.capabilities.shared_with(offer.capabilities) };
        let key = state.get_remote_static().and_then(|key| key.try_into().ok()).ok_or(Malformed)?;
        let datagram = self.datagram.min(offer.datagram.into());
        let channel = Channel::new(state, offer.slot, datagram, self.secure && offer.secure)?;
        Ok(Agreed { channel, remote: Identity { key, incarnation: offer.incarnation }, terms })
    }

    pub(super) fn open(&mut self, slot: u8) -> Opening {
        let nonce = self.entropy.number().to_le_bytes();
        let mut state = Box::new(self.noise(&nonce, true));
        Opening { noise: self.write_offer(&mut state, slot), state, nonce }
    }

    pub(super) fn hello(&self, opening: &Opening, attempt: u8, sought: Sought) -> Vec<u8> {
        greeting(HELLO, opening.nonce, |out| {
            self.versions.write(out);
            out.push(attempt);
            sought.write(out);
            out.put_blob(&opening.noise);
            let proof = keys::hmac(&self.gate, out);
            out.extend_from_slice(&proof[..PROOF_BYTES]);
        })
    }

    /// Whether a hello, without its hash, ends in the proof of our password.
    pub(super) fn admits(&self, signed: &[u8]) -> bool {
        let Some((hello, proof)) = signed.split_last_chunk::<PROOF_BYTES>() else { return false };
        let expected = keys::hmac(&self.gate, hello);
        // Comparing hashes of the two hides from a timer how many bytes were right.
        keys::hmac(&self.shared, proof) == keys::hmac(&self.shared, &expected[..PROOF_BYTES])
    }

    /// Answers a hello. Returns the Noise message for the reply too.
    pub(super) fn answer(&mut self, nonce: Nonce, noise: &[u8], slot: u8) -> Result<(Agreed, Vec<u8>), Malformed> {
        let mut state = self.noise(&nonce, false);
        let offer = Self::read_offer(&mut state, noise)?;
        let answer = self.write_offer(&mut state, slot);
        Ok((self.agree(state, &offer)?, answer))
    }

    /// Reads a reply. `opening` is taken only if the reply is genuine.
    pub(super) fn finish(&self, opening: &mut Option<Opening>, noise: &[u8]) -> Result<Agreed, Malformed> {
        let offer = Self::read_offer(&mut opening.as_mut().ok_or(Malformed)?.state, noise)?;
        self.agree(*opening.take().ok_or(Malformed)?.state, &offer)
    }
}
