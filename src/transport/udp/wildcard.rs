//! A socket on all of a machine's addresses, which answers each peer from the one that the peer dialled.
//!
//! Left alone, the system sends from its first address, and a router that expects another drops the answer.

use std::fmt;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

use super::canonical;
use super::inbox::Run;
use super::sources::Sources;
use crate::Time;

pub(super) struct Wildcard {
    state: UdpSocketState,
    sources: Sources,
}

impl Wildcard {
    /// There is none where the system cannot say at which address a datagram arrived.
    pub fn new(socket: &UdpSocket) -> Option<Wildcard> {
        let state = UdpSocketState::new(socket.into())
            .inspect_err(|error| tracing::warn!(%error, "answers will leave from the address that the system picks"));
        Some(Wildcard { state: state.ok()?, sources: Sources::new() })
    }

    pub fn send(&mut self, socket: &UdpSocket, now: Time, to: SocketAddr, datagram: &[u8]) -> io::Result<()> {
        let src_ip = self.sources.pick(now, canonical(to));
        if src_ip.is_none() {
            return socket.send_to(datagram, to).map(drop);
        }
        let transmit = Transmit { destination: to, ecn: None, contents: datagram, segment_size: None, src_ip };
        match self.state.try_send(socket.into(), &transmit) {
            // Systems differ in how they say that an address has gone. If sending works without it, it has.
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                socket.send_to(datagram, to).map(|_| self.sources.forget(canonical(to)))
            }
            result => result,
        }
    }

    pub fn receive(&mut self, socket: &UdpSocket, now: Time, room: &mut [u8]) -> io::Result<Run> {
        let mut meta = [RecvMeta::default()];
        self.state.recv(socket.into(), &mut [IoSliceMut::new(room)], &mut meta)?;
        let [RecvMeta { addr, len, stride, dst_ip, .. }] = meta;
        dst_ip.into_iter().for_each(|local| self.sources.hear(now, canonical(addr), local));
        Ok(Run { from: addr, length: len, stride })
    }
}

impl fmt::Debug for Wildcard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wildcard").finish_non_exhaustive()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::transport::{Transport, Udp};

    #[test]
    fn datagrams_that_the_system_has_joined_are_read_one_by_one() {
        let (mut host, guest) = (Udp::bind("0.0.0.0:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let destination = ([127, 0, 0, 1], host.local_addr().port()).into();
        let run = Transmit { destination, ecn: None, contents: b"aaaabbbbcc", segment_size: Some(4), src_ip: None };
        UdpSocketState::new((&guest).into()).unwrap().try_send((&guest).into(), &run).unwrap();
        guest.send_to(b"", destination).unwrap();
        guest.send_to(b"d", destination).unwrap();
        host.socket.set_nonblocking(false).unwrap();
        host.socket.set_read_timeout(Some(std::time::Duration::from_secs(10))).unwrap();
        for expected in ["aaa", "bbb", "cc", "", "d"] {
            let mut buffer = [0; 3];
            let (from, length) = host.receive(Time::ZERO, &mut buffer).unwrap().unwrap();
            assert_eq!((from, &buffer[..length]), (guest.local_addr().unwrap(), expected.as_bytes()));
        }
    }
}
