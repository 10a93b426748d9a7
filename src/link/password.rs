//! Turns a password into a key for one handshake, with SPAKE2. What is sent for it cannot be used to test a guess.

use rand_core::{CryptoRng, RngCore, impls};
use spake2::{Ed25519Group, Identity, Spake2};

use super::keys::Entropy;

/// One side's SPAKE2 message: a letter for the side, and a point that the password blinds.
pub(super) type Share = [u8; 33];

pub(super) struct Password(spake2::Password);

/// One side of an exchange. It tests one guess, and so is finished only once.
pub(super) struct Exchange {
    state: Box<Spake2<Ed25519Group>>,
    pub share: Share,
}

impl Password {
    /// An empty one is none.
    pub fn new(text: &str) -> Option<Password> {
        (!text.is_empty()).then(|| Password(spake2::Password::new(text)))
    }

    pub fn begin(&self, entropy: &mut Entropy, nonce: &[u8], dialler: bool) -> Exchange {
        let start = if dialler { Spake2::start_a_with_rng } else { Spake2::start_b_with_rng };
        let (state, share) = start(&self.0, &Identity::new(nonce), &Identity::new(b"tickback"), entropy);
        Exchange { state: Box::new(state), share: share.try_into().expect("a share has one size") }
    }
}

impl Exchange {
    /// The far end has the same key only if it has the same password.
    pub fn finish(self, theirs: &Share) -> Option<Vec<u8>> {
        self.state.finish(theirs).ok()
    }
}

impl CryptoRng for Entropy {}

impl RngCore for Entropy {
    fn next_u32(&mut self) -> u32 {
        impls::next_u32_via_fill(self)
    }

    fn next_u64(&mut self) -> u64 {
        self.number()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.fill(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill(bytes);
        Ok(())
    }
}
