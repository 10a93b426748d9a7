//! A transport with its address type erased, and the clocks that links run on.

use std::io;
use std::time::Duration;

use crate::Time;
use crate::transport::{Address, Transport};

/// A transport's address as bytes.
pub(crate) type Addr = [u8; 32];

pub(crate) trait Wire {
    fn send(&mut self, now: Time, to: &Addr, datagram: &[u8]);
    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(Addr, usize)>>;

    /// See [`Transport::origin`].
    fn origin(&self, address: &Addr) -> Addr {
        *address
    }
}

/// Offline play has no transport.
impl<T: Transport> Wire for Option<T> {
    fn send(&mut self, now: Time, to: &Addr, datagram: &[u8]) {
        if let (Some(transport), Some(to)) = (self, T::Address::from_bytes(to))
            && let Err(error) = transport.send(now, &to, datagram)
        {
            tracing::debug!(?to, %error, "a datagram was not sent");
        }
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(Addr, usize)>> {
        let Some(transport) = self else { return Ok(None) };
        Ok(transport.receive(now, buffer)?.map(|(from, length)| (from.to_bytes(), length.min(buffer.len()))))
    }

    fn origin(&self, address: &Addr) -> Addr {
        let known = self.as_ref().zip(T::Address::from_bytes(address));
        known.map_or(*address, |(transport, address)| transport.origin(&address).to_bytes())
    }
}

/// The longest gap between two updates that counts in full as waking time.
const LONGEST_NAP: Duration = Duration::from_millis(125);

/// The present moment. Neither clock ever runs backwards.
#[derive(Clone, Copy, Default)]
pub(crate) struct Now {
    pub time: Time,
    /// Leaves out this peer's own pauses, so that they do not count as the others' silence.
    pub awake: Time,
    /// Whether this update follows such a pause.
    pub paused: bool,
}

impl Now {
    #[inline]
    pub fn advance(&mut self, elapsed: Duration) {
        self.time += elapsed;
        self.awake += elapsed.min(LONGEST_NAP);
        self.paused = elapsed > LONGEST_NAP;
    }
}

/// Allows something at a steady rate, with bursts.
pub(crate) struct Allowance {
    cost: Duration,
    burst: Duration,
    /// When all that was spent has been earned back.
    even: Time,
}

impl Allowance {
    pub fn new(per_second: u32, burst: u32) -> Allowance {
        Allowance::every(Duration::from_secs(1) / per_second, burst)
    }

    pub fn every(cost: Duration, burst: u32) -> Allowance {
        Allowance { cost, burst: cost * burst, even: Time::ZERO }
    }

    pub fn has_room(&self, now: Time) -> bool {
        self.even < now + self.burst
    }

    /// Stricter than [`has_room`](Allowance::has_room), which lends the rest once any part of one has been earned.
    pub fn has_whole_one(&self, now: Time) -> bool {
        self.even + self.cost <= now + self.burst
    }

    pub fn is_whole(&self, now: Time) -> bool {
        self.even <= now
    }

    pub fn refund(&mut self) {
        self.even = self.even.since(Time::from(self.cost)).into();
    }

    pub fn spend(&mut self, now: Time) -> bool {
        let room = self.has_room(now);
        if room {
            self.even = self.even.max(now) + self.cost;
        }
        room
    }

    /// Counts what has been done already, whether or not there was room.
    pub fn charge(&mut self, now: Time, count: u32) {
        self.even = self.even.max(now) + self.cost * count;
    }
}
