//! Blind picks. A player commits to a loadout when it says ready, and reveals it only once all have committed.

use serde::{Deserialize, Serialize};

use crate::link::{PublicKey, hmac};

pub(super) type Salt = [u8; 16];

/// Binds a player to a loadout, and shows nothing of it.
pub(super) type Seal = [u8; 16];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Pick {
    Open(Vec<u8>),
    Sealed(Seal),
}

impl Pick {
    /// For one that was made before picks were blind.
    pub fn hide(&mut self) {
        if let Pick::Open(_) = self {
            *self = Pick::Sealed(Seal::default());
        }
    }
}

/// Opens a seal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Reveal {
    pub loadout: Vec<u8>,
    pub salt: Salt,
    /// Stands for the seals that the player had seen. It holds for a match with those picks alone.
    pub against: Seal,
}

/// The key is in it so that nobody can copy another's seal, and so its pick.
pub(super) fn seal(key: &PublicKey, salt: &Salt, loadout: &[u8]) -> Seal {
    hmac(salt, &[key, loadout].concat()).as_chunks().0[0]
}

/// One seal for those of all the players, in order of seats.
pub(super) fn combine(seals: &[Seal]) -> Seal {
    hmac(b"tickback picks", seals.as_flattened()).as_chunks().0[0]
}
