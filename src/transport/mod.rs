//! What moves datagrams between peers.

mod conditions;
mod home;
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
///
/// This one joins two peers in one process:
///
/// ```
/// use std::io;
/// use std::sync::mpsc::{Receiver, Sender, channel};
///
/// use tickback::transport::Transport;
/// use tickback::{Config, Frame, Match, Time};
/// # use tickback::{Game, Setup, Tick};
/// # struct Race;
/// # impl Game for Race {
/// #     type State = u32;
/// #     type Input = u8;
/// #     type Effect = ();
/// #     fn id(&self) -> &str { "race" }
/// #     fn start(&self, _: &Setup) -> u32 { 0 }
/// #     fn step(&self, steps: &mut u32, _: &mut Tick<'_, Self>) { *steps += 1 }
/// # }
///
/// struct Cable {
///     far_end: u64,
///     outgoing: Sender<Vec<u8>>,
///     incoming: Receiver<Vec<u8>>,
/// }
///
/// impl Transport for Cable {
///     type Address = u64;
///
///     fn send(&mut self, _: Time, _: &u64, datagram: &[u8]) -> io::Result<()> {
///         self.outgoing.send(datagram.to_vec()).map_err(io::Error::other)
///     }
///
///     fn receive(&mut self, _: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
///         let Ok(datagram) = self.incoming.try_recv() else { return Ok(None) };
///         let length = datagram.len().min(buffer.len());
///         buffer[..length].copy_from_slice(&datagram[..length]);
///         Ok(Some((self.far_end, length)))
///     }
/// }
///
/// let ((to_host, from_guest), (to_guest, from_host)) = (channel(), channel());
/// let host_end = Cable { far_end: 1, outgoing: to_guest, incoming: from_guest };
/// let guest_end = Cable { far_end: 0, outgoing: to_host, incoming: from_host };
/// let mut host = Match::host(Race, Config::default(), host_end)?;
/// let mut guest = Match::join(Race, Config::default(), guest_end, 0)?;
/// for ms in 0..1000 {
///     let now = std::time::Duration::from_millis(ms).into();
///     host.update(now, 0);
///     guest.update(now, 0);
/// }
/// assert!(guest.confirmed_frame() > Frame(30));
/// # Ok::<(), tickback::Error>(())
/// ```
///
/// `now` is the match's own clock, and not the one that the game passes to `update`. It starts at zero with each
/// [`Match`](crate::Match) and never runs backwards. Use it for the time between two calls on one transport, and never
/// compare it with another peer's.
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

    /// Whether the transport already encrypts and authenticates. If both ends say so, the engine does not, unless the
    /// match has a password.
    fn is_secure(&self) -> bool {
        false
    }

    /// Says why `address` can never be reached, so that set-up fails at once and not after a timeout.
    fn check(&self, address: &Self::Address) -> io::Result<()> {
        let _ = address;
        Ok(())
    }

    /// One address for all those that are likely to be the same sender, such as the ports of a machine. They share
    /// their tries at a password.
    fn origin(&self, address: &Self::Address) -> Self::Address {
        address.clone()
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
