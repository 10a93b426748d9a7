//! The datagrams that come before a link: hello, challenge, reply and reject.

use snow::{Builder, HandshakeState};
use xxhash_rust::xxh3::xxh3_64;

use super::channel::{Channel, Cover};
use super::guard::Cookie;
use super::keys::{self, Entropy, Identity};
use super::password::{Exchange, Password, Share};
use super::terms::{Capabilities, Sought, Tag, Terms, Versions};
use crate::codec::{Malformed, Put, Reader};
use crate::limits;

const HELLO: u8 = 0x80;
const REPLY: u8 = 0x81;
const REJECT: u8 = 0x82;
const CHALLENGE: u8 = 0x84;
const OPEN_PATTERN: &str = "Noise_IXpsk0_25519_AESGCM_SHA256";
/// The key that comes of a password is known only once the shares have crossed, so it goes in last.
const PASSWORD_PATTERN: &str = "Noise_IXpsk2_25519_AESGCM_SHA256";
const PASSWORD_KEY_AT: usize = 2;
/// What a Noise message adds to its offer: an ephemeral key, a sealed static key, and the offer's own seal.
const NOISE_OVERHEAD: usize = 32 + 48 + 16;
/// The fields of an [`Offer`]. A later release may send more.
const OFFER_BYTES: usize = 24;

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
        answer: &'a [u8],
    },
    Challenge {
        nonce: Nonce,
        cookie: Cookie,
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
            REPLY => Ok(Greeting::Reply { nonce, attempt: reader.u8()?, answer: reader.0 }),
            CHALLENGE => Ok(Greeting::Challenge { nonce, cookie: reader.array()? }),
            REJECT => Ok(Greeting::Reject { nonce, version: reader.u16()? }),
            _ => Err(Malformed),
        }
    }
}

pub(crate) fn is_hello(datagram: &[u8]) -> bool {
    datagram.first() == Some(&HELLO) && Greeting::parse(datagram).is_ok()
}

/// What follows the versions in a hello that has one in common with us.
pub(super) struct Hello<'a> {
    pub attempt: u8,
    /// The match that it names, and whether it is for no other.
    pub tag: Tag,
    pub only: bool,
    noise: &'a [u8],
    /// With a password, a share comes first in these.
    further: &'a [u8],
    /// With no password, it has the mark of that in its place.
    pub cookie: &'a Cookie,
}

impl<'a> Hello<'a> {
    pub fn parse(rest: &'a [u8]) -> Result<Hello<'a>, Malformed> {
        let (rest, cookie) = rest.split_last_chunk().ok_or(Malformed)?;
        let mut reader = Reader(rest);
        let (attempt, (tag, only)) = (reader.u8()?, Sought::read(&mut reader)?);
        let noise = reader.blob(limits::DATAGRAM)?;
        // A repeated nonce is answered unread, so a short hello would draw a reply longer than itself.
        let hello = Hello { attempt, tag, only, noise, further: reader.0, cookie };
        (noise.len() >= NOISE_OVERHEAD + OFFER_BYTES).then_some(hello).ok_or(Malformed)
    }

    pub fn share(&self) -> Result<&Share, Malformed> {
        self.further.first_chunk().ok_or(Malformed)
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

pub(super) fn reply(nonce: Nonce, attempt: u8, answer: &[u8]) -> Vec<u8> {
    greeting(REPLY, nonce, |out| {
        out.push(attempt);
        out.extend_from_slice(answer);
    })
}

pub(super) fn challenge(nonce: Nonce, cookie: &Cookie) -> Vec<u8> {
    greeting(CHALLENGE, nonce, |out| out.extend_from_slice(cookie))
}

/// As short as the shortest hello, so that it amplifies nothing.
pub(super) fn reject(nonce: Nonce, version: u16) -> Vec<u8> {
    greeting(REJECT, nonce, |out| out.put_u16(version))
}

/// What a hello with no password has in place of a cookie.
fn open_mark(hello: &[u8]) -> Cookie {
    keys::hmac(&keys::hmac(b"tickback gate", b""), hello).as_chunks().0[0]
}

/// Whether a hello, without its hash, is from a peer with no password.
pub(super) fn is_open(signed: &[u8]) -> bool {
    signed.split_last_chunk().is_some_and(|(hello, mark)| open_mark(hello) == *mark)
}

fn add_password(state: &mut HandshakeState, exchange: Exchange, theirs: &Share) -> Result<(), Malformed> {
    state.set_psk(PASSWORD_KEY_AT, &exchange.finish(theirs).ok_or(Malformed)?).map_err(|_| Malformed)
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
    exchange: Option<Exchange>,
    pub nonce: Nonce,
    pub cookie: Option<Cookie>,
}

/// Why a reply opened no link.
pub(super) enum Unlinked {
    /// It is not genuine, and the handshake goes on.
    Ignored,
    /// It was made with another password.
    Mismatch,
    /// It is genuine, but its offer is of no use.
    Unfit,
}

/// All that this peer brings to a handshake.
pub(crate) struct Credentials {
    pub private: [u8; 32],
    pub identity: Identity,
    pub entropy: Entropy,
    password: Option<Password>,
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
            password: Password::new(password),
            secure,
            datagram: datagram.min(limits::DATAGRAM),
            versions: Versions::SPOKEN,
            capabilities: Capabilities::ALL,
            #[cfg(test)]
            later_fields: &[],
        }
    }

    pub(super) fn has_password(&self) -> bool {
        self.password.is_some()
    }

    fn noise(&mut self, nonce: &Nonce, initiator: bool) -> HandshakeState {
        let resolver = Box::new(Entropy::new(self.entropy.secret()));
        let open_key = keys::hmac(b"tickback psk", b"");
        let build = || {
            let builder = match self.password {
                Some(_) => Builder::with_resolver(PASSWORD_PATTERN.parse()?, resolver),
                None => Builder::with_resolver(OPEN_PATTERN.parse()?, resolver).psk(0, &open_key)?,
            };
            let builder = builder.local_private_key(&self.private)?.prologue(nonce)?;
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
        let cover = match (self.secure && offer.secure, self.has_password()) {
            (false, _) => Cover::Sealed,
            // Whoever set the transport up, such as a lobby, may stand in the middle of it.
            (true, true) => Cover::Veiled,
            (true, false) => Cover::Plain,
        };
        let channel = Channel::new(state, offer.slot, datagram, cover)?;
        Ok(Agreed { channel, remote: Identity { key, incarnation: offer.incarnation }, terms })
    }

    pub(super) fn open(&mut self, slot: u8) -> Opening {
        let nonce = self.entropy.number().to_le_bytes();
        let mut state = Box::new(self.noise(&nonce, true));
        let exchange = self.password.as_ref().map(|password| password.begin(&mut self.entropy, &nonce, true));
        Opening { noise: self.write_offer(&mut state, slot), state, exchange, nonce, cookie: None }
    }

    pub(super) fn hello(&self, opening: &Opening, attempt: u8, sought: Sought) -> Vec<u8> {
        greeting(HELLO, opening.nonce, |out| {
            self.versions.write(out);
            out.push(attempt);
            sought.write(out);
            out.put_blob(&opening.noise);
            match &opening.exchange {
                Some(exchange) => out.extend(exchange.share.into_iter().chain(opening.cookie.unwrap_or_default())),
                None => out.extend(open_mark(out)),
            }
        })
    }

    /// Answers a hello. Returns what the reply carries too.
    pub(super) fn answer(&mut self, nonce: Nonce, hello: &Hello<'_>, slot: u8) -> Result<(Agreed, Vec<u8>), Malformed> {
        let (mut state, mut answer) = (self.noise(&nonce, false), Vec::new());
        let offer = Self::read_offer(&mut state, hello.noise)?;
        if let Some(password) = &self.password {
            let exchange = password.begin(&mut self.entropy, &nonce, false);
            answer.extend(exchange.share);
            add_password(&mut state, exchange, hello.share()?)?;
        }
        answer.extend(self.write_offer(&mut state, slot));
        Ok((self.agree(state, &offer)?, answer))
    }

    /// Reads a reply, and takes `opening` unless it is ignored. With a password only one is read, since each is a guess.
    pub(super) fn finish(&self, opening: &mut Option<Opening>, answer: &[u8]) -> Result<Agreed, Unlinked> {
        let mut taken = opening.take().ok_or(Unlinked::Ignored)?;
        let offer = match taken.exchange.take() {
            None => Self::read_offer(&mut taken.state, answer),
            Some(exchange) => answer.split_first_chunk().ok_or(Malformed).and_then(|(share, noise)| {
                add_password(&mut taken.state, exchange, share)?;
                Self::read_offer(&mut taken.state, noise)
            }),
        };
        match offer {
            Ok(offer) => self.agree(*taken.state, &offer).map_err(|_| Unlinked::Unfit),
            Err(Malformed) if self.has_password() => Err(Unlinked::Mismatch),
            Err(Malformed) => {
                *opening = Some(taken);
                Err(Unlinked::Ignored)
            }
        }
    }
}
