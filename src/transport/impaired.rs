//! A bad link around a real transport.

use std::time::Duration;
use std::{fmt, io};

use super::home::{Router, Uplink};
use super::model::{CAPACITY, Luck, Queue, Sent, draw};
use super::{Conditions, InvalidConditions, Transport};
use crate::Time;

/// Applies [`Conditions`] to what a transport sends, and again to what it receives. So one of these, at one end,
/// makes the round trip twice the `delay`, and gives each direction the rate. A router is at this end.
///
/// Held datagrams move only when the transport is used, so use it at [`next_due`](Transport::next_due).
pub struct Impaired<T: Transport> {
    inner: T,
    conditions: Conditions,
    outgoing: Direction<T::Address>,
    incoming: Direction<T::Address>,
    router: Router,
}

struct Direction<A> {
    uplink: Uplink,
    luck: Luck,
    queue: Queue<A>,
}

impl<A: Clone> Direction<A> {
    fn carry(&mut self, conditions: &Conditions, sent: Sent<'_, A>) {
        if let Some(extra_delay) = self.uplink.enqueue(conditions, sent.now, sent.bytes.len()) {
            self.luck.carry(conditions, Sent { extra_delay, ..sent }, &mut self.queue);
        }
    }
}

impl<T: Transport> Impaired<T> {
    /// Wraps `inner`. The seed picks which datagrams suffer.
    pub fn new(inner: T, conditions: Conditions, seed: u64) -> Result<Impaired<T>, InvalidConditions> {
        conditions.validate()?;
        let [outgoing, incoming] = [0, 1].map(|direction| Direction {
            uplink: Uplink::default(),
            luck: Luck::new(draw(seed, direction)),
            queue: Queue::new(),
        });
        Ok(Impaired { inner, conditions, outgoing, incoming, router: Router::default() })
    }

    /// The conditions in force.
    pub fn conditions(&self) -> &Conditions {
        &self.conditions
    }

    /// Changes the conditions for datagrams from now on. After an error the old ones stay.
    pub fn set_conditions(&mut self, conditions: Conditions) -> Result<(), InvalidConditions> {
        conditions.validate()?;
        self.conditions = conditions;
        Ok(())
    }

    /// The wrapped transport.
    pub fn inner(&self) -> &T {
        &self.inner
    }

    /// The wrapped transport.
    pub fn inner_mut(&mut self) -> &mut T {
        &mut self.inner
    }

    /// Sends all that is due, and returns the first failure.
    fn flush(&mut self, now: Time) -> io::Result<()> {
        let mut outcome = Ok(());
        while let Some(sent) = self.outgoing.queue.pop_with(now, |to, bytes| self.inner.send(now, &to, bytes)) {
            outcome = outcome.and(sent);
        }
        outcome
    }

    fn sent<'a>(&self, now: Time, address: &'a T::Address, bytes: &'a [u8]) -> Sent<'a, T::Address> {
        Sent { now, extra_delay: Duration::ZERO, secure: self.inner.is_secure(), address, bytes }
    }
}

impl<T: Transport> Transport for Impaired<T> {
    type Address = T::Address;

    fn send(&mut self, now: Time, to: &T::Address, datagram: &[u8]) -> io::Result<()> {
        let sent = self.sent(now, to, datagram);
        if self.conditions.router {
            self.router.open(now, to);
        }
        self.outgoing.carry(&self.conditions, sent);
        self.flush(now)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(T::Address, usize)>> {
        // A held datagram that cannot be sent is lost, which is no reason to stop reading.
        let _ = self.flush(now);
        // The bound keeps a flood from holding the caller here.
        for _ in 0..CAPACITY {
            if let Some(due) = self.incoming.queue.pop_into(now, buffer) {
                return Ok(Some(due));
            }
            let Some((from, length)) = self.inner.receive(now, buffer)? else { break };
            if !self.conditions.router || self.router.admits(now, &from) {
                let sent = self.sent(now, &from, &buffer[..length]);
                self.incoming.carry(&self.conditions, sent);
            }
        }
        Ok(None)
    }

    fn max_datagram(&self) -> usize {
        self.inner.max_datagram()
    }

    fn is_secure(&self) -> bool {
        self.inner.is_secure()
    }

    fn origin(&self, address: &T::Address) -> T::Address {
        self.inner.origin(address)
    }

    fn check(&self, address: &T::Address) -> io::Result<()> {
        self.inner.check(address)
    }

    fn next_due(&self) -> Option<Time> {
        [self.outgoing.queue.next_due(), self.incoming.queue.next_due(), self.inner.next_due()]
            .into_iter()
            .flatten()
            .min()
    }
}

/// What is on its way out still arrives, as it would on a real link: a goodbye, for one.
impl<T: Transport> Drop for Impaired<T> {
    fn drop(&mut self) {
        while let Some(due) = self.outgoing.queue.next_due() {
            let _ = self.flush(due);
        }
    }
}

impl<T: Transport + fmt::Debug> fmt::Debug for Impaired<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Impaired { inner, conditions, .. } = self;
        f.debug_struct("Impaired").field("inner", inner).field("conditions", conditions).finish_non_exhaustive()
    }
}
