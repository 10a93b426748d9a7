//! Sums up all that is sent in a run, so that two builds can be shown to behave alike.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Time;
use crate::transport::{Endpoint, Transport};

/// A running hash that all machines of a run add to.
#[derive(Clone, Default)]
pub(super) struct Digest(Rc<Cell<u64>>);

impl Digest {
    pub fn add(&self, bytes: &[u8]) {
        self.0.set(xxh3_64_with_seed(bytes, self.0.get()));
    }

    pub fn value(&self) -> u64 {
        self.0.get()
    }
}

pub(super) struct Wiretap {
    pub endpoint: Endpoint,
    pub digest: Digest,
}

impl Transport for Wiretap {
    type Address = u64;

    fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
        self.digest.add([now.since(Time::ZERO).as_nanos() as u64, *to].map(u64::to_le_bytes).as_flattened());
        self.digest.add(datagram);
        self.endpoint.send(now, to, datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        self.endpoint.receive(now, buffer)
    }

    fn max_datagram(&self) -> usize {
        self.endpoint.max_datagram()
    }

    fn is_secure(&self) -> bool {
        self.endpoint.is_secure()
    }
}
