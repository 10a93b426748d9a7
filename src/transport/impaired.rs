//! A bad link around a real transport.

use std::time::Duration;
use std::{fmt, io};

use super::model::{CAPACITY, Luck, Queue, Sent, draw};
use super::{Conditions, InvalidConditions, Transport};
use crate::Time;

/// Applies [`Conditions`] to what a transport sends, and again to what it receives. So one of these, at one end,
/// makes the round trip twice the `delay`.
///
/// Held datagrams move only when the transport is used, so use it at [`next_due`](Transport::next_due).
pub struct Impaired<T: Transport> {
    inner: T,
    conditions: Conditions,
    outgoing: (Luck, Queue<T::Address>),
    incoming: (Luck, Queue<T::Address>),
}

impl<T: Transport> Impaired<T> {
    /// Wraps `inner`. The seed picks which datagrams suffer.
    pub fn new(inner: T, conditions: Conditions, seed: u64) -> Result<Impaired<T>, InvalidConditions> {
        conditions.validate()?;
        let [outgoing, incoming] = [0, 1].map(|direction| (Luck::new(draw(seed, direction)), Queue::new()));
        Ok(Impaired { inner, conditions, outgoing, incoming })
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
        while let Some(sent) = self.outgoing.1.pop_with(now, |to, bytes| self.inner.send(now, &to, bytes)) {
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
        self.outgoing.0.carry(&self.conditions, sent, &mut self.outgoing.1);
        self.flush(now)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(T::Address, usize)>> {
        // A held datagram that cannot be sent is lost, which is no reason to stop reading.
        let _ = self.flush(now);
        // The bound keeps a flood from holding the caller here.
        for _ in 0..CAPACITY {
            if let Some(due) = self.incoming.1.pop_into(now, buffer) {
                return Ok(Some(due));
            }
            let Some((from, length)) = self.inner.receive(now, buffer)? else { break };
            let sent = self.sent(now, &from, &buffer[..length]);
            self.incoming.0.carry(&self.conditions, sent, &mut self.incoming.1);
        }
        Ok(None)
    }

    fn max_datagram(&self) -> usize {
        self.inner.max_datagram()
    }

    fn is_secure(&self) -> bool {
        self.inner.is_secure()
    }

    fn check(&self, address: &T::Address) -> io::Result<()> {
        self.inner.check(address)
    }

    fn next_due(&self) -> Option<Time> {
        [self.outgoing.1.next_due(), self.incoming.1.next_due(), self.inner.next_due()].into_iter().flatten().min()
    }
}

/// What is on its way out still arrives, as it would on a real link: a goodbye, for one.
impl<T: Transport> Drop for Impaired<T> {
    fn drop(&mut self) {
        while let Some(due) = self.outgoing.1.next_due() {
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
