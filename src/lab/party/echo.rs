//! A socket that can send old datagrams again, as a slow path or a recorder would.

use std::collections::VecDeque;
use std::io;

use crate::Time;
use crate::lab::wiretap::Wiretap;
use crate::transport::Transport;

const KEPT: usize = 256;

pub(super) struct Echoing {
    pub inner: Wiretap,
    sent: VecDeque<(u64, Vec<u8>)>,
}

impl Echoing {
    pub fn new(inner: Wiretap) -> Echoing {
        Echoing { inner, sent: VecDeque::new() }
    }

    pub fn echo(&mut self) {
        self.sent.iter().for_each(|(to, datagram)| _ = self.inner.endpoint.send(Time::ZERO, to, datagram));
    }
}

impl Transport for Echoing {
    type Address = u64;

    fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
        self.sent.drain(..self.sent.len().saturating_sub(KEPT));
        self.sent.push_back((*to, datagram.to_vec()));
        self.inner.send(now, to, datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        self.inner.receive(now, buffer)
    }

    fn is_secure(&self) -> bool {
        self.inner.is_secure()
    }
}
