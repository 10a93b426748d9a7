//! What moves datagrams between peers.

mod conditions;
mod impaired;
mod model;
mod network;
mod trace;
mod udp;

use std::fmt::Debug;
use std::io;

pub use conditions::{Conditions, InvalidConditions};
pub use impaired::Impaired;
pub use network::{Endpoint, Network};
pub use trace::{InvalidTrace, Trace};
pub use udp::Udp;

use crate::Time;

/// Moves datagrams, which it may lose, repeat, reorder or damage. No call may block.
pub trait Transport {
    /// What names a peer. The host passes its guests' addresses on to the other guests.
    type Address: Address;

    /// Sends one datagram. An error counts as a lost datagram.
    fn send(&mut self, now: Time, to: &Self::Address, datagram: &[u8]) -> io::Result<()>;

    /// Copies the next waiting datagram into `buffer`, cut to fit, and returns its sender and the bytes copied.
    /// After an error the engine reads on.
    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(Self::Address, usize)>>;

    /// The largest datagram that gets through: at least 256 bytes. The engine uses up to 1,200.
    fn max_datagram(&self) -> usize {
        crate::limits::DATAGRAM
    }

    /// Whether the transport already encrypts and authenticates. If both ends say so, the engine does not.
    fn is_secure(&self) -> bool {
        false
    }

    /// Says why `address` can never be reached, so that set-up fails at once and not after a timeout.
    fn check(&self, address: &Self::Address) -> io::Result<()> {
        let _ = address;
        Ok(())
    }

    /// When a datagram that the transport is holding back falls due, on the clock that it was last given.
    fn next_due(&self) -> Option<Time> {
        None
    }
}

/// A transport's name for a peer. Equal addresses must give equal bytes.
pub trait Address: Clone + Debug {
    /// The address in 32 bytes.
    fn to_bytes(&self) -> [u8; 32];

    /// The address that gave these bytes, if any did.
    fn from_bytes(bytes: &[u8; 32]) -> Option<Self>;
}

impl Address for u64 {
    fn to_bytes(&self) -> [u8; 32] {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&self.to_le_bytes());
        bytes
    }

    fn from_bytes(bytes: &[u8; 32]) -> Option<u64> {
        bytes.first_chunk().copied().map(u64::from_le_bytes)
    }
}
