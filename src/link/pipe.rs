//! Reliable, ordered messages over a link.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::Time;
use crate::codec::{Malformed, Put, Reader};

/// Segments that may be unacknowledged at once: the first missing one, and a 64-bit map of those after it.
const WINDOW: u64 = 65;

struct Segment {
    bytes: Vec<u8>,
    sent: Time,
    acknowledged: bool,
}

/// One direction each way. Messages are a length and their bytes, cut into numbered segments.
pub(super) struct Pipe {
    unsent: VecDeque<u8>,
    in_flight: VecDeque<Segment>,
    first_in_flight: u64,
    /// The longest message that the far end may send.
    pub limit: usize,
    arrived: Vec<u8>,
    early: BTreeMap<u64, Vec<u8>>,
    expected: u64,
}

impl Pipe {
    pub fn new(limit: usize) -> Pipe {
        Pipe {
            unsent: VecDeque::new(),
            in_flight: VecDeque::new(),
            first_in_flight: 0,
            limit,
            arrived: Vec::new(),
            early: BTreeMap::new(),
            expected: 0,
        }
    }

    pub fn push(&mut self, message: &[u8]) {
        let mut length = Vec::new();
        length.put_varint(message.len() as u64);
        self.unsent.extend(length);
        self.unsent.extend(message);
    }

    pub fn is_idle(&self) -> bool {
        self.unsent.is_empty() && self.in_flight.is_empty()
    }

    pub fn is_receiving(&self) -> bool {
        !self.arrived.is_empty()
    }

    pub fn backlog(&self) -> usize {
        self.unsent.len()
    }

    /// The next segment to send: one that has waited `patience` for its acknowledgement, or else a new one.
    pub fn next_segment(&mut self, now: Time, patience: Duration, room: usize) -> Option<(u64, &[u8])> {
        let overdue = self.in_flight.iter().position(|it| !it.acknowledged && it.sent + patience <= now);
        let at = overdue.unwrap_or(self.in_flight.len());
        if overdue.is_none() {
            if self.unsent.is_empty() || at as u64 >= WINDOW {
                return None;
            }
            let bytes = self.unsent.drain(..room.min(self.unsent.len())).collect();
            self.in_flight.push_back(Segment { bytes, sent: now, acknowledged: false });
            if self.unsent.is_empty() {
                self.unsent = VecDeque::new();
            }
        }
        self.in_flight[at].sent = now;
        Some((self.first_in_flight + at as u64, &self.in_flight[at].bytes))
    }

    pub fn write_receipt(&self, out: &mut Vec<u8>) {
        out.put_varint(self.expected);
        out.put_varint(self.early.keys().fold(0, |map, number| map | 1 << (number - self.expected - 1)));
    }

    pub fn read_receipt(&mut self, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        let (expected, early) = (reader.varint()?, reader.varint()?);
        for (number, segment) in (self.first_in_flight..).zip(&mut self.in_flight) {
            let mapped = number.checked_sub(expected).and_then(|after| after.checked_sub(1));
            segment.acknowledged |= number < expected || mapped.is_some_and(|bit| bit < 64 && early >> bit & 1 == 1);
        }
        while self.in_flight.pop_front_if(|segment| segment.acknowledged).is_some() {
            self.first_in_flight += 1;
        }
        Ok(())
    }

    /// Takes a segment, and hands over each message that it completes.
    pub fn receive(&mut self, number: u64, bytes: &[u8], mut deliver: impl FnMut(Vec<u8>)) -> Result<(), Malformed> {
        if number >= self.expected + WINDOW {
            return Err(Malformed);
        }
        if number >= self.expected {
            self.early.insert(number, bytes.to_vec());
        }
        while let Some(bytes) = self.early.remove(&self.expected) {
            self.arrived.extend(bytes);
            self.expected += 1;
        }
        let mut rest = Reader(&self.arrived);
        while rest.0.len() > 10 || rest.0.iter().any(|&byte| byte < 0x80) {
            let mut reader = rest;
            let length = reader.count(self.limit)?;
            let Ok(message) = reader.bytes(length) else { break };
            deliver(message.to_vec());
            rest = reader;
        }
        if rest.0.len() < self.arrived.len() {
            self.arrived = rest.0.to_vec();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;

    #[test]
    fn messages_arrive_whole_once_and_in_order_under_heavy_loss() {
        let mut rng = Rng::new(1);
        let messages: Vec<Vec<u8>> = (0..60).map(|n| vec![n; rng.below(3000) as usize * usize::from(n % 4)]).collect();
        let (mut sender, mut receiver, mut got) = (Pipe::new(0), Pipe::new(9000), Vec::new());
        messages.iter().for_each(|message| sender.push(message));
        let mut now = Time::ZERO;
        while !sender.is_idle() {
            now += Duration::from_millis(10);
            while let Some((number, bytes)) = sender.next_segment(now, Duration::from_millis(30), 200) {
                if rng.below(2) == 0 {
                    receiver.receive(number, bytes, |message| got.push(message)).unwrap();
                }
            }
            if rng.below(2) == 0 {
                let mut receipt = Vec::new();
                receiver.write_receipt(&mut receipt);
                sender.read_receipt(&mut Reader(&receipt)).unwrap();
            }
        }
        assert_eq!(got, messages);
    }

    #[test]
    fn a_message_over_the_limit_is_refused_at_its_length() {
        assert_eq!(Pipe::new(100).receive(0, &[101], |_| ()), Err(Malformed));
        assert_eq!(Pipe::new(100).receive(WINDOW, &[1, 1], |_| ()), Err(Malformed));
    }
}
