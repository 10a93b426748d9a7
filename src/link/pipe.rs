//! Reliable, ordered messages over a link. Each is a length and its bytes, in a stream that is cut anywhere.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use crate::Time;
use crate::codec::{Malformed, Put, Reader};

/// How far past the first missing byte a segment may reach.
const WINDOW: u64 = 8 << 20;
/// The most runs of bytes that a receiver keeps past a gap.
const RUNS: usize = 1024;
/// The most runs that a receipt lists.
pub(super) const LISTED: usize = 16;

/// A segment that is neither acknowledged nor given up.
struct Flight {
    bytes: Range<u64>,
    sent: Time,
    /// Whether these bytes have gone out before, so that a receipt does not say which copy arrived.
    again: bool,
    /// Whether a segment that went out after it has arrived.
    overtaken: bool,
    /// How many segments went out before it.
    number: u64,
}

/// A segment that was given up.
pub(super) struct Loss {
    pub sent: Time,
    pub length: usize,
    /// Whether the segment before it was lost too.
    pub in_a_row: bool,
}

/// What a receipt was the first to acknowledge.
#[derive(Default)]
pub(super) struct Delivery {
    pub bytes: usize,
    /// When the newest of those segments went out, of those that did only once.
    pub sent: Option<Time>,
}

/// The sending half of a lane.
#[derive(Default)]
pub(super) struct Outflow {
    /// The stream from the first byte that the far end lacks.
    unacknowledged: VecDeque<u8>,
    first: u64,
    /// The first byte that has never gone out.
    next: u64,
    /// In the order of sending.
    flights: VecDeque<Flight>,
    in_flight: usize,
    lost: VecDeque<Range<u64>>,
    /// How many segments have gone out, and the number that follows the last lost one's.
    segments: u64,
    after_loss: u64,
}

fn length(bytes: &Range<u64>) -> usize {
    (bytes.end - bytes.start) as usize
}

impl Outflow {
    pub fn push(&mut self, message: &[u8]) {
        let mut length = Vec::new();
        length.put_varint(message.len() as u64);
        self.unacknowledged.extend(length);
        self.unacknowledged.extend(message);
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.unacknowledged.is_empty()
    }

    /// The bytes that have not yet gone out.
    pub fn backlog(&self) -> usize {
        self.unacknowledged.len() - (self.next - self.first) as usize
    }

    pub fn unacknowledged(&self) -> usize {
        self.unacknowledged.len()
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    pub fn has_segment(&self) -> bool {
        !self.lost.is_empty() || (self.backlog() > 0 && self.next < self.first + WINDOW)
    }

    /// Gives up the segments that have waited for `patience`, or for `overtaken` if a later one has arrived.
    pub fn expire(&mut self, now: Time, overtaken: Duration, patience: Duration, mut lose: impl FnMut(Loss)) {
        let is_lost = |it: &mut Flight| now >= it.sent + if it.overtaken { overtaken.min(patience) } else { patience };
        while let Some(Flight { bytes, sent, number, .. }) = self.flights.pop_front_if(is_lost) {
            self.in_flight -= length(&bytes);
            let in_a_row = std::mem::replace(&mut self.after_loss, number + 1) == number;
            lose(Loss { sent, length: length(&bytes), in_a_row });
            self.lost.push_back(bytes);
        }
    }

    /// Takes up to `most` bytes to send, lost ones first, and counts them as in flight.
    pub fn cut(&mut self, now: Time, most: usize) -> Range<u64> {
        let end = self.first + (self.unacknowledged.len() as u64).min(WINDOW);
        let (again, due) = self.lost.pop_front().map_or((false, self.next..end), |lost| (true, lost));
        let bytes = due.start..due.end.min(due.start + most as u64);
        if again && bytes.end < due.end {
            self.lost.push_front(bytes.end..due.end);
        }
        self.next = self.next.max(bytes.end);
        self.in_flight += length(&bytes);
        self.flights.push_back(Flight {
            bytes: bytes.clone(),
            sent: now,
            again,
            overtaken: false,
            number: self.segments,
        });
        self.segments += 1;
        bytes
    }

    /// Appends the bytes that were just cut.
    pub fn copy(&self, bytes: &Range<u64>, out: &mut Vec<u8>) {
        let (from, (front, back)) = ((bytes.start - self.first) as usize, self.unacknowledged.as_slices());
        let to = from + length(bytes);
        out.extend_from_slice(&front[from.min(front.len())..to.min(front.len())]);
        out.extend_from_slice(&back[from.saturating_sub(front.len())..to.saturating_sub(front.len())]);
    }

    pub fn read_receipt(&mut self, reader: &mut Reader<'_>) -> Result<Delivery, Malformed> {
        let expected = reader.varint()?;
        let (mut runs, mut end) = ([const { 0..0 }; LISTED], expected);
        let runs = &mut runs[..reader.count(LISTED)?];
        for run in runs.iter_mut() {
            let start = end.checked_add(reader.varint()?).ok_or(Malformed)?;
            end = start.checked_add(reader.varint()?).ok_or(Malformed)?;
            *run = start..end;
        }
        if end > self.next {
            return Err(Malformed);
        }
        let first = self.first.max(expected);
        let is_due = |bytes: &mut Range<u64>| {
            bytes.start = bytes.start.max(first).min(bytes.end);
            !bytes.is_empty() && !runs.iter().any(|run| run.start <= bytes.start && bytes.end <= run.end)
        };
        let (mut delivery, mut waiting, mut overtaken) = (Delivery::default(), 0, 0);
        self.flights.retain_mut(|flight| {
            let (before, due) = (length(&flight.bytes), is_due(&mut flight.bytes));
            delivery.bytes += before - if due { length(&flight.bytes) } else { 0 };
            waiting += usize::from(due);
            if !due && !flight.again {
                (delivery.sent, overtaken) = (Some(flight.sent), waiting);
            }
            due
        });
        self.flights.iter_mut().take(overtaken).for_each(|flight| flight.overtaken = true);
        self.lost.retain_mut(is_due);
        self.in_flight -= delivery.bytes;
        self.unacknowledged.drain(..(first - self.first) as usize);
        self.first = first;
        if self.is_idle() {
            self.unacknowledged = VecDeque::new();
        }
        Ok(delivery)
    }
}

/// The receiving half of a lane.
pub(super) struct Inflow {
    /// The longest message that the far end may send.
    pub limit: usize,
    /// The stream from the start of the first message that is not whole, with zeros in its gaps.
    held: VecDeque<u8>,
    first: u64,
    /// The first byte that is missing.
    expected: u64,
    /// What has arrived past that, in order, and with a gap before each.
    runs: Vec<Range<u64>>,
}

impl Inflow {
    pub fn new(limit: usize) -> Inflow {
        Inflow { limit, held: VecDeque::new(), first: 0, expected: 0, runs: Vec::new() }
    }

    /// Lists the last `listed` runs. Earlier receipts have told of the others.
    pub fn write_receipt(&self, listed: usize, out: &mut Vec<u8>) {
        let (runs, mut end) = (&self.runs[self.runs.len().saturating_sub(listed)..], self.expected);
        out.put_varint(self.expected);
        out.put_varint(runs.len() as u64);
        for run in runs {
            out.put_varint(run.start - end);
            out.put_varint(run.end - run.start);
            end = run.end;
        }
    }

    /// Takes a segment, and hands over each message that it completes. Returns whether the first missing byte moved.
    pub fn receive(&mut self, start: u64, bytes: &[u8], deliver: impl FnMut(Vec<u8>)) -> Result<bool, Malformed> {
        let end = start.saturating_add(bytes.len() as u64);
        if end > self.expected + WINDOW || bytes.is_empty() {
            return Err(Malformed);
        }
        // What is not kept is not acknowledged, and comes again.
        let crowded = start > self.expected && (self.runs.len() >= RUNS || end > self.expected + self.limit as u64);
        if end <= self.expected || crowded {
            return Ok(false);
        }
        let (bytes, start) = (&bytes[self.expected.saturating_sub(start) as usize..], start.max(self.expected));
        let at = (start - self.first) as usize;
        self.held.resize(self.held.len().max(at), 0);
        let (inside, beyond) = bytes.split_at(bytes.len().min(self.held.len() - at));
        self.held.range_mut(at..).zip(inside).for_each(|(held, byte)| *held = *byte);
        self.held.extend(beyond);

        let touched =
            self.runs.partition_point(|run| run.end < start)..self.runs.partition_point(|run| run.start <= end);
        let run =
            self.runs.drain(touched.clone()).fold(start..end, |all, it| all.start.min(it.start)..all.end.max(it.end));
        if run.start > self.expected {
            self.runs.insert(touched.start, run);
            return Ok(false);
        }
        self.expected = run.end;
        self.deliver(deliver).map(|()| true)
    }

    fn deliver(&mut self, mut deliver: impl FnMut(Vec<u8>)) -> Result<(), Malformed> {
        loop {
            let (whole, mut head) = ((self.expected - self.first) as usize, [0x80; 10]);
            head.iter_mut().zip(self.held.range(..whole)).for_each(|(copy, byte)| *copy = *byte);
            if whole < head.len() && head.iter().all(|&byte| byte >= 0x80) {
                break;
            }
            let mut reader = Reader(&head);
            let length = reader.count(self.limit)?;
            let prefix = head.len() - reader.0.len();
            if prefix + length > whole {
                break;
            }
            self.held.drain(..prefix);
            deliver(self.held.drain(..length).collect());
            self.first += (prefix + length) as u64;
        }
        if self.held.is_empty() {
            self.held = VecDeque::new();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Rng;

    const MS: Duration = Duration::from_millis(1);

    fn acknowledge(sender: &mut Outflow, receiver: &Inflow) -> Delivery {
        let mut receipt = Vec::new();
        receiver.write_receipt(LISTED, &mut receipt);
        sender.read_receipt(&mut Reader(&receipt)).unwrap()
    }

    #[test]
    fn messages_arrive_whole_once_and_in_order_under_heavy_loss_and_in_segments_of_any_size() {
        let mut rng = Rng::new(1);
        let mut bytes = |count| Vec::from_iter((0..count).map(|_| rng.next_u64() as u8));
        let messages: Vec<Vec<u8>> = (0..60).map(|n| bytes(n * 47 * (n % 4))).collect();
        let (mut sender, mut receiver, mut got) = (Outflow::default(), Inflow::new(9000), Vec::new());
        messages.iter().for_each(|message| sender.push(message));
        let mut now = Time::ZERO;
        while !sender.is_idle() {
            now += MS * 10;
            sender.expire(now, MS * 10, MS * 30, |_| ());
            while sender.has_segment() {
                let (cut, mut bytes) = (sender.cut(now, 1 + rng.below(300) as usize), Vec::new());
                sender.copy(&cut, &mut bytes);
                if rng.below(2) == 0 {
                    receiver.receive(cut.start, &bytes, |message| got.push(message)).unwrap();
                }
            }
            if rng.below(2) == 0 {
                acknowledge(&mut sender, &receiver);
            }
        }
        assert_eq!((got, sender.in_flight()), (messages, 0));
    }

    #[test]
    fn a_segment_that_was_overtaken_is_given_up_sooner_and_only_it_goes_again() {
        let (mut sender, mut receiver) = (Outflow::default(), Inflow::new(9000));
        sender.push(&[7; 298]);
        let cuts = [(); 3].map(|()| sender.cut(Time::ZERO, 100));
        receiver.receive(cuts[1].start, &[7; 100], |_| ()).unwrap();
        assert_eq!(acknowledge(&mut sender, &receiver).bytes, 100);
        sender.expire(Time::ZERO + MS * 10, MS * 10, MS * 30, |_| ());
        assert_eq!((sender.cut(Time::ZERO, 1000), sender.has_segment()), (0..100, false));
    }

    #[test]
    fn what_is_past_a_limit_is_refused_or_not_kept() {
        assert_eq!(Inflow::new(100).receive(0, &[101], |_| ()), Err(Malformed));
        assert_eq!(Inflow::new(100).receive(WINDOW, &[1], |_| ()), Err(Malformed));
        assert!(Outflow::default().read_receipt(&mut Reader(&[1, 0])).is_err());
        let mut receiver = Inflow::new(10_000);
        (1..1_000_000).step_by(2).for_each(|at| _ = receiver.receive(at, &[1], |_| ()));
        assert_eq!((receiver.runs.len(), receiver.held.len()), (RUNS, 2 * RUNS));
    }
}
