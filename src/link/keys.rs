//! Keys, and the seeded source from which a peer draws its secrets.

use serde::{Deserialize, Serialize};
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::{Cipher, Dh, Hash, Random};

/// The public half of a peer's key.
pub(crate) type PublicKey = [u8; 32];

/// Who is at the far end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub key: PublicKey,
    /// Drawn anew whenever the key's holder starts over, to tell it from its former self.
    pub incarnation: u64,
}

fn sha256() -> Box<dyn Hash> {
    DefaultResolver.resolve_hash(&HashChoice::SHA256).expect("snow is built with SHA-256")
}

pub(crate) fn hmac(key: &[u8], data: &[u8]) -> [u8; 32] {
    let mut out = [0; 32];
    sha256().hmac(key, data, &mut out);
    out
}

/// Compares secrets, without showing a timer how many bytes were right.
pub(super) fn same(one: &[u8; 16], other: &[u8; 16]) -> bool {
    subtle::ConstantTimeEq::ct_eq(&one[..], other).into()
}

fn x25519() -> Box<dyn Dh> {
    let dh = DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("snow is built with X25519");
    #[cfg(fuzzing)]
    let dh = super::remembering::Remembering::wrap(dh);
    dh
}

pub(super) fn public_key(private: &[u8; 32]) -> PublicKey {
    let mut dh = x25519();
    dh.set(private);
    dh.pubkey().try_into().expect("an X25519 key has 32 bytes")
}

/// Stretches one secret seed into as many as a peer needs, so that a seeded run repeats exactly.
#[derive(Clone)]
pub(crate) struct Entropy {
    seed: [u8; 32],
    drawn: u64,
}

impl Entropy {
    pub fn new(seed: [u8; 32]) -> Entropy {
        Entropy { seed, drawn: 0 }
    }

    pub fn secret(&mut self) -> [u8; 32] {
        self.drawn += 1;
        hmac(&self.seed, &self.drawn.to_le_bytes())
    }

    pub fn number(&mut self) -> u64 {
        u64::from_le_bytes(self.secret().as_chunks().0[0])
    }

    pub(super) fn fill(&mut self, bytes: &mut [u8]) {
        for chunk in bytes.chunks_mut(32) {
            chunk.copy_from_slice(&self.secret()[..chunk.len()]);
        }
    }
}

impl Random for Entropy {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        self.fill(bytes);
        Ok(())
    }
}

/// Snow's own primitives, with ephemeral keys drawn from this source.
impl CryptoResolver for Entropy {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(self.clone()))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        (*choice == DHChoice::Curve25519).then(x25519)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}
