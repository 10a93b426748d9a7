//! Shares one transport among a party's own links and those of its matches.
//!
//! A match's datagrams are as they are with no party. A party's own begin with a mark and a tag.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::info::MemberId;
use crate::link::{self, Addr, Wire};
use crate::transport::{Address, Transport};
use crate::{Time, limits};

/// No packet or greeting begins with this.
const MARK: u8 = 0x85;
pub(super) const WRAPPING: usize = 1 + size_of::<Tag>();
/// Begins the address that stands for a member by way of the head.
const DETOUR: &[u8; 28] = b"tickback: by way of the head";
/// A direct path has this long to answer before a detour is dialled too.
const HEAD_START: Duration = Duration::from_secs(1);
/// Datagrams that one poll reads, and that wait for a match, so that a flood cannot hold up the game.
pub(super) const DATAGRAMS: usize = 4096;
/// Errors that one poll reads past.
const ERRORS: usize = 256;

/// Stands for a party's code.
pub(super) type Tag = [u8; 8];

pub(super) fn tag(code: &str) -> Tag {
    link::hmac(b"tickback party", code.trim().to_lowercase().as_bytes()).as_chunks().0[0]
}

/// The tag and the rest of a party's own datagram.
pub(super) fn unwrap(datagram: &[u8]) -> Option<(&Tag, &[u8])> {
    datagram.strip_prefix(&[MARK])?.split_first_chunk()
}

pub(super) fn detour(to: MemberId) -> Addr {
    let mut address = [0; 32];
    address[..DETOUR.len()].copy_from_slice(DETOUR);
    address[DETOUR.len()..].copy_from_slice(&to.0.to_le_bytes());
    address
}

fn detoured(address: &Addr) -> Option<MemberId> {
    Some(MemberId(u32::from_le_bytes(*address.strip_prefix(DETOUR)?.first_chunk()?)))
}

/// The transport and its clock.
pub(super) struct Shared<T>(Arc<Mutex<(Option<T>, Time)>>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared(Arc::clone(&self.0))
    }
}

impl<T: Transport> Shared<T> {
    pub fn new(transport: T) -> Self {
        Shared(Arc::new(Mutex::new((Some(transport), Time::ZERO))))
    }

    fn lock(&self) -> MutexGuard<'_, (Option<T>, Time)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        work(self.lock().0.as_mut().expect("a party always has a transport"))
    }

    pub fn now(&self) -> Time {
        self.lock().1
    }

    /// Moves the clock on, and hands over up to `most` datagrams that have arrived.
    pub fn read(&self, elapsed: Duration, most: usize, mut take: impl FnMut(Addr, &[u8])) {
        self.lock().1 += elapsed;
        // One byte longer than any datagram, to show one that was cut to fit.
        let (mut buffer, mut errors, now) = ([0; limits::DATAGRAM + 1], 0, self.now());
        for _ in 0..most {
            let arrival = Wire::receive(&mut self.lock().0, now, &mut buffer);
            match arrival {
                Ok(Some((from, length))) => take(from, &buffer[..length]),
                Err(_) if errors < ERRORS => errors += 1,
                _ => break,
            }
        }
    }

    fn send(&self, to: &Addr, datagram: &[u8]) {
        let (transport, now) = &mut *self.lock();
        Wire::send(transport, *now, to, datagram);
    }

    fn origin(&self, address: &Addr) -> Addr {
        Wire::origin(&self.lock().0, address)
    }
}

/// The wire of a party's own links.
pub(super) struct Tagged<T> {
    pub shared: Shared<T>,
    pub tag: Tag,
}

impl<T: Transport> Wire for Tagged<T> {
    fn send(&mut self, _: Time, to: &Addr, datagram: &[u8]) {
        let mut wrapped = [MARK; WRAPPING + limits::DATAGRAM];
        wrapped[1..WRAPPING].copy_from_slice(&self.tag);
        wrapped[WRAPPING..][..datagram.len()].copy_from_slice(datagram);
        self.shared.send(to, &wrapped[..WRAPPING + datagram.len()]);
    }

    fn receive(&mut self, _: Time, _: &mut [u8]) -> io::Result<Option<(Addr, usize)>> {
        Ok(None)
    }

    fn origin(&self, address: &Addr) -> Addr {
        self.shared.origin(address)
    }
}

/// The transport of a party's match: its share of the party's own.
pub struct Port<T> {
    shared: Shared<T>,
    opened: Time,
    /// The datagrams that wait, end to end, and each one's sender and length.
    bytes: VecDeque<u8>,
    arrivals: VecDeque<(Addr, usize)>,
    /// Those that are to go by way of the head.
    pub(super) detoured: Vec<(MemberId, Vec<u8>)>,
}

impl<T: Transport> Port<T> {
    pub(super) fn new(shared: Shared<T>) -> Self {
        let (bytes, arrivals, detoured) = Default::default();
        Port { opened: shared.now(), shared, bytes, arrivals, detoured }
    }

    /// Lends the party's transport, as [`Party::with_transport`](super::Party::with_transport) does.
    pub fn with_transport<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.shared.with(work)
    }

    pub(super) fn deliver(&mut self, from: Addr, datagram: &[u8]) {
        if self.arrivals.len() < DATAGRAMS {
            self.bytes.extend(datagram);
            self.arrivals.push_back((from, datagram.len()));
        }
    }
}

impl<T: Transport> Transport for Port<T> {
    type Address = [u8; 32];

    fn send(&mut self, _: Time, to: &Addr, datagram: &[u8]) -> io::Result<()> {
        match detoured(to) {
            None => self.shared.send(to, datagram),
            Some(_) if link::is_hello(datagram) && self.shared.now() < self.opened + HEAD_START => {}
            Some(_) if self.detoured.len() == DATAGRAMS => {}
            Some(member) => self.detoured.push((member, datagram.to_vec())),
        }
        Ok(())
    }

    fn receive(&mut self, _: Time, buffer: &mut [u8]) -> io::Result<Option<(Addr, usize)>> {
        let Some((from, length)) = self.arrivals.pop_front() else { return Ok(None) };
        let copied = length.min(buffer.len());
        io::Read::read_exact(&mut self.bytes, &mut buffer[..copied])?;
        self.bytes.drain(..length - copied);
        Ok(Some((from, copied)))
    }

    fn max_datagram(&self) -> usize {
        self.shared.with(|transport| transport.max_datagram())
    }

    fn is_secure(&self) -> bool {
        self.shared.with(|transport| transport.is_secure())
    }

    fn origin(&self, address: &Addr) -> Addr {
        if detoured(address).is_some() { *address } else { self.shared.origin(address) }
    }
}

/// Any transport's address, as [`Address::to_bytes`] gives it.
impl Address for [u8; 32] {
    fn to_bytes(&self) -> [u8; 32] {
        *self
    }

    fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        Some(*bytes)
    }
}
