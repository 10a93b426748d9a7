//! The link model that `Network` and `Impaired` share: what befalls a datagram, and where it waits.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Conditions;
use crate::Time;

/// The datagrams that one queue holds, those still on their way included. More are dropped, as by a socket.
pub(super) const CAPACITY: usize = 4096;

/// The room that a buffer starts with, so that no datagram of the engine makes it grow.
const BUFFER: usize = 1200;

/// A random number that depends only on `seed` and `key`.
pub(super) fn draw(seed: u64, key: u64) -> u64 {
    xxh3_64_with_seed(&key.to_le_bytes(), seed)
}

fn happens(draw: u64, share: f64) -> bool {
    ((draw >> 11) as f64) < share * (1u64 << 53) as f64
}

/// A datagram as it is handed to a link.
pub(super) struct Sent<'a, A> {
    pub now: Time,
    pub extra_delay: Duration,
    pub secure: bool,
    pub address: &'a A,
    pub bytes: &'a [u8],
}

/// The luck of one direction of one link.
#[derive(Debug)]
pub(super) struct Luck {
    seed: u64,
    draws: u64,
}

impl Luck {
    pub fn new(seed: u64) -> Luck {
        Luck { seed, draws: 0 }
    }

    /// Puts into `queue` whatever arrives of `sent`.
    pub fn carry<A: Clone>(&mut self, conditions: &Conditions, sent: Sent<'_, A>, queue: &mut Queue<A>) {
        if conditions.path_bytes.is_some_and(|most| sent.bytes.len() > most) {
            return;
        }
        let recorded = conditions.trace.as_ref().map_or(Some(Duration::ZERO), |trace| trace.delay_at(sent.now));
        let Some(recorded) = recorded.filter(|_| !self.loses(conditions, sent.now)) else { return };
        for _ in 0..1 + usize::from(self.chance(conditions.duplicate)) {
            let spread = Duration::from_nanos(self.below(2 * conditions.jitter.as_nanos() as u64 + 1));
            let delay = (conditions.delay + recorded + spread).saturating_sub(conditions.jitter);
            let damaged = self.chance(conditions.corrupt);
            if damaged && sent.secure {
                continue;
            }
            queue.push(sent.now + delay + sent.extra_delay, sent.address.clone(), |buffer| {
                buffer.extend_from_slice(sent.bytes);
                if damaged {
                    self.damage(buffer);
                }
            });
        }
    }

    fn loses(&mut self, conditions: &Conditions, now: Time) -> bool {
        if conditions.burst.is_zero() {
            return self.chance(conditions.loss);
        }
        // Time is cut into slots of one outage each, at a phase of this link's own, and a slot is lost as a whole.
        let (length, seed) = (conditions.burst.as_nanos() as u64, draw(self.seed, 0));
        let slot = (now + Duration::from_nanos(seed % length)).since(Time::ZERO).as_nanos() as u64 / length;
        happens(draw(seed, slot), conditions.loss)
    }

    fn damage(&mut self, bytes: &mut Vec<u8>) {
        let at = self.below(bytes.len() as u64) as usize;
        if self.chance(0.5) {
            bytes.truncate(at);
        } else if let Some(byte) = bytes.get_mut(at) {
            *byte ^= 1 << self.below(8);
        }
    }

    fn next(&mut self) -> u64 {
        self.draws += 1;
        draw(self.seed, self.draws)
    }

    fn chance(&mut self, share: f64) -> bool {
        share > 0.0 && happens(self.next(), share)
    }

    fn below(&mut self, bound: u64) -> u64 {
        if bound > 1 { self.next() % bound } else { 0 }
    }
}

/// Datagrams in the order in which they fall due.
pub(super) struct Queue<A> {
    held: BinaryHeap<Held<A>>,
    spare: Vec<Vec<u8>>,
    pushed: u64,
}

struct Held<A> {
    /// When it is due, and a count that keeps equals in order.
    turn: (Time, u64),
    address: A,
    bytes: Vec<u8>,
}

impl<A> Queue<A> {
    pub fn new() -> Queue<A> {
        Queue { held: BinaryHeap::new(), spare: Vec::new(), pushed: 0 }
    }

    fn push(&mut self, due: Time, address: A, fill: impl FnOnce(&mut Vec<u8>)) {
        if self.held.len() >= CAPACITY {
            return;
        }
        if self.spare.is_empty() {
            self.grow();
        }
        let mut bytes = self.spare.pop().unwrap_or_default();
        bytes.clear();
        fill(&mut bytes);
        self.pushed += 1;
        self.held.push(Held { turn: (due, self.pushed), address, bytes });
    }

    /// Doubles the stock of buffers, so that the odd new record of datagrams in flight allocates nothing.
    #[cold]
    fn grow(&mut self) {
        let more = self.held.len().max(64);
        self.held.reserve(more);
        self.spare.reserve(self.held.len() + more);
        self.spare.resize_with(more, || Vec::with_capacity(BUFFER));
    }

    /// Removes the first datagram that is due at `now`, and lends it to `take`.
    pub fn pop_with<R>(&mut self, now: Time, take: impl FnOnce(A, &[u8]) -> R) -> Option<R> {
        let first = PeekMut::pop(self.held.peek_mut().filter(|first| first.turn.0 <= now)?);
        let result = take(first.address, &first.bytes);
        self.spare.push(first.bytes);
        Some(result)
    }

    /// Moves the first datagram that is due at `now` into `buffer`, cut to fit.
    pub fn pop_into(&mut self, now: Time, buffer: &mut [u8]) -> Option<(A, usize)> {
        self.pop_with(now, |address, bytes| {
            let length = bytes.len().min(buffer.len());
            buffer[..length].copy_from_slice(&bytes[..length]);
            (address, length)
        })
    }

    pub fn next_due(&self) -> Option<Time> {
        self.held.peek().map(|first| first.turn.0)
    }

    /// Loses the datagrams that are still on their way at `now`.
    pub fn lose_in_flight(&mut self, now: Time) {
        self.held.retain(|held| held.turn.0 <= now);
    }
}

/// Reversed, because the heap gives its greatest first.
impl<A> Ord for Held<A> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.turn.cmp(&self.turn)
    }
}

impl<A> PartialOrd for Held<A> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<A> PartialEq for Held<A> {
    fn eq(&self, other: &Self) -> bool {
        self.turn == other.turn
    }
}

impl<A> Eq for Held<A> {}
