//! X25519 that remembers its results. A fuzzer repeats the same handshakes on every run, and would do little else.

use std::collections::BTreeMap;
use std::sync::Mutex;

use snow::types::{Dh, Random};

type Key = [u8; 32];

/// The public key is the exchange with the curve's base point.
const BASE: Key = {
    let mut base = [0; 32];
    base[0] = 9;
    base
};

pub(super) struct Remembering {
    real: Mutex<Box<dyn Dh>>,
    private: Key,
    public: Key,
}

impl Remembering {
    pub fn wrap(real: Box<dyn Dh>) -> Box<dyn Dh> {
        Box::new(Remembering { real: Mutex::new(real), private: [0; 32], public: [0; 32] })
    }

    fn exchange(&self, theirs: Key) -> Key {
        static KNOWN: Mutex<BTreeMap<(Key, Key), Key>> = Mutex::new(BTreeMap::new());
        *KNOWN.lock().unwrap().entry((self.private, theirs)).or_insert_with(|| {
            let (mut real, mut shared) = (self.real.lock().unwrap(), [0; 32]);
            real.set(&self.private);
            real.dh(&theirs, &mut shared).unwrap();
            shared
        })
    }
}

impl Dh for Remembering {
    fn name(&self) -> &'static str {
        "25519"
    }

    fn pub_len(&self) -> usize {
        32
    }

    fn priv_len(&self) -> usize {
        32
    }

    fn set(&mut self, private: &[u8]) {
        self.private.copy_from_slice(private);
        self.public = self.exchange(BASE);
    }

    fn generate(&mut self, rng: &mut dyn Random) -> Result<(), snow::Error> {
        let mut private = [0; 32];
        rng.try_fill_bytes(&mut private).map(|()| self.set(&private))
    }

    fn pubkey(&self) -> &[u8] {
        &self.public
    }

    fn privkey(&self) -> &[u8] {
        &self.private
    }

    fn dh(&self, theirs: &[u8], out: &mut [u8]) -> Result<(), snow::Error> {
        out[..32].copy_from_slice(&self.exchange(theirs[..32].try_into().unwrap()));
        Ok(())
    }
}
