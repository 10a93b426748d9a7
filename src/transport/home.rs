//! The two ends of a home connection: a thin uplink with a queue, and a router that keeps strangers out.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Address, Conditions};
use crate::Time;

/// What IPv4 and UDP add to each datagram.
const HEADERS: u64 = 28;
/// The queue of an uplink whose conditions give none.
const QUEUE: Duration = Duration::from_millis(100);
/// A router forgets an address that it has not written to for this long.
const MAPPING_LIFE: Duration = Duration::from_secs(30);

/// Sends one datagram at a time, to whichever peer.
#[derive(Default)]
pub(super) struct Uplink {
    /// When the last datagram in the queue will have left.
    free: Time,
}

impl Uplink {
    /// How long until a datagram of this length has left, or `None` if the queue has no room for it.
    pub fn enqueue(&mut self, conditions: &Conditions, now: Time, length: usize) -> Option<Duration> {
        let Some(kbit) = conditions.uplink_kbit else { return Some(Duration::ZERO) };
        if self.free.since(now) > conditions.queue.unwrap_or(QUEUE) {
            return None;
        }
        self.free = self.free.max(now) + Duration::from_nanos((length as u64 + HEADERS) * 8_000_000 / u64::from(kbit));
        Some(self.free.since(now))
    }
}

/// Remembers where its peer has written to.
#[derive(Default)]
pub(super) struct Router {
    written: BTreeMap<[u8; 32], Time>,
    swept: Time,
}

impl Router {
    pub fn open(&mut self, now: Time, to: &impl Address) {
        self.written.insert(to.to_bytes(), now);
        if now.since(self.swept) > MAPPING_LIFE {
            self.written.retain(|_, at| now.since(*at) <= MAPPING_LIFE);
            self.swept = now;
        }
    }

    pub fn admits(&self, now: Time, from: &impl Address) -> bool {
        self.written.get(&from.to_bytes()).is_some_and(|&at| now.since(at) <= MAPPING_LIFE)
    }
}
