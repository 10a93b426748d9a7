//! Turns what the system's reads give into single datagrams, the same on every system.

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};

use super::canonical;

/// The reports of undelivered datagrams that one call reads past. Anyone can cause one.
const BOUNCES: usize = 64;
/// Windows' `WSAENETRESET`, for which `ErrorKind` has no name. On a UDP socket it means that a datagram ran out of hops.
const NET_RESET: i32 = 10052;

/// What one read gave. Linux may join several datagrams of one sender, of which all but the last have `stride` bytes.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub from: SocketAddr,
    pub length: usize,
    pub stride: usize,
}

pub(super) struct Inbox {
    /// It holds the largest datagram, since Windows fails the read of one that does not fit, and loses its sender.
    room: Box<[u8]>,
    run: Run,
    /// How much of the run has been handed out.
    taken: usize,
}

/// Whether this is how Windows says, on a later read, that a datagram which was sent did not arrive.
fn is_bounce(error: &io::Error) -> bool {
    error.kind() == ErrorKind::ConnectionReset || error.raw_os_error() == Some(NET_RESET)
}

impl Inbox {
    pub fn new() -> Inbox {
        let run = Run { from: (Ipv4Addr::UNSPECIFIED, 0).into(), length: 0, stride: 0 };
        Inbox { room: vec![0; 1 << 16].into(), run, taken: 0 }
    }

    /// Copies the next datagram into `buffer`, cut to fit, and has `read` fetch more if none is left.
    #[inline]
    pub fn take(
        &mut self,
        buffer: &mut [u8],
        mut read: impl FnMut(&mut [u8]) -> io::Result<Run>,
    ) -> io::Result<Option<(SocketAddr, usize)>> {
        if self.taken >= self.run.length {
            let mut bounces = 0;
            self.run = loop {
                match read(&mut self.room) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                    Err(error) if is_bounce(&error) && bounces < BOUNCES => bounces += 1,
                    read => break read?,
                }
            };
            self.taken = 0;
        }
        let length = self.run.stride.min(self.run.length - self.taken).min(buffer.len());
        buffer[..length].copy_from_slice(&self.room[self.taken..][..length]);
        self.taken += self.run.stride.max(1);
        Ok(Some((canonical(self.run.from), length)))
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    /// A dual-stack socket as Microsoft describes `recvfrom`. An IPv4 sender is mapped into IPv6.
    struct Winsock(VecDeque<io::Result<Vec<u8>>>);

    impl Winsock {
        fn read(&mut self, room: &mut [u8]) -> io::Result<Run> {
            const MESSAGE_SIZE: i32 = 10040;
            let bytes = self.0.pop_front().ok_or(ErrorKind::WouldBlock)??;
            room.get_mut(..bytes.len()).ok_or(io::Error::from_raw_os_error(MESSAGE_SIZE))?.copy_from_slice(&bytes);
            Ok(Run { from: "[::ffff:192.0.2.1]:7".parse().unwrap(), length: bytes.len(), stride: bytes.len() })
        }

        /// What a transport's user gets, until the socket is empty or fails.
        fn drain(&mut self) -> io::Result<Vec<Vec<u8>>> {
            let (mut inbox, mut buffer, mut all) = (Inbox::new(), [0; 4], Vec::new());
            while let Some((from, length)) = inbox.take(&mut buffer, |room| self.read(room))? {
                assert_eq!(from, SocketAddr::from(([192, 0, 2, 1], 7)));
                all.push(buffer[..length].to_vec());
            }
            Ok(all)
        }
    }

    fn reset() -> io::Result<Vec<u8>> {
        Err(ErrorKind::ConnectionReset.into())
    }

    #[test]
    fn a_reset_connection_or_an_expired_datagram_hides_nothing_that_waits_behind_it() {
        let expired = Err(io::Error::from_raw_os_error(NET_RESET));
        let mut socket = Winsock([reset(), Ok(vec![1]), reset(), expired, Ok(vec![2]), reset()].into());
        assert_eq!(socket.drain().unwrap(), [[1], [2]]);
    }

    #[test]
    fn a_flood_of_resets_or_another_error_returns_to_the_caller() {
        let mut socket = Winsock(std::iter::repeat_with(reset).take(1000).collect());
        assert!(socket.drain().is_err() && socket.0.len() == 1000 - BOUNCES - 1);
        let mut socket = Winsock([Err(ErrorKind::NetworkDown.into()), Ok(vec![1])].into());
        assert_eq!(socket.drain().unwrap_err().kind(), ErrorKind::NetworkDown);
    }

    #[test]
    fn an_oversized_datagram_is_cut_to_fit() {
        let mut socket = Winsock([Ok(vec![7; 65_527]), Ok(Vec::new()), Ok(vec![1, 2])].into());
        assert_eq!(socket.drain().unwrap(), [&[7; 4][..], &[], &[1, 2]]);
    }
}
