//! Finds the largest datagram that a path carries, and follows it as it changes.
//!
//! A link starts at a size that every path takes. It tries a larger one only when it has a use for it, with a padded
//! packet that the far end echoes, so a size that fails never costs any data.

use std::time::Duration;

use crate::Time;

/// What is left of the 576 bytes that every IPv4 host must take, after the headers.
pub(crate) const SAFE: usize = 548;
/// A size has failed when this many trials in a row are not echoed.
const ATTEMPTS: u8 = 3;
/// The search stops this near to a size that failed.
const CLOSE_ENOUGH: usize = 16;
/// A size above the safe one is tried again this often while it is in use, and one that failed after that long.
const RECHECK: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(15));

pub(super) struct Mtu {
    /// The largest datagram that is known to arrive.
    pub size: usize,
    safe: usize,
    /// The most that both transports take.
    pub most: usize,
    /// The smallest size that has failed, and when.
    failed: Option<(usize, Time)>,
    /// The size on trial, and the attempts so far.
    trial: Option<(usize, u8)>,
    /// When the last attempt went out.
    tried: Time,
    /// Whether something was cut to fit, and whether more than the safe size has gone out, since the last trial.
    pub cramped: bool,
    stretched: bool,
}

impl Mtu {
    /// For a path that takes `most` bytes at best, of which `wrapping` go to what is put around each datagram.
    pub fn new(most: usize, wrapping: usize) -> Mtu {
        let (safe, most) = (most.min(SAFE) - wrapping, most - wrapping);
        Mtu { size: safe, safe, most, failed: None, trial: None, tried: Time::ZERO, cramped: false, stretched: false }
    }

    #[inline]
    pub fn handle_sent(&mut self, length: usize) {
        self.stretched |= length > self.safe;
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.cramped && !self.stretched && self.trial.is_none()
    }

    /// The size of a trial to send now. An echo takes `patience` at most.
    pub fn poll_trial(&mut self, now: Time, patience: Duration) -> Option<usize> {
        match self.trial {
            Some(_) if now < self.tried + patience => return None,
            Some((size, ATTEMPTS)) => {
                (self.failed, self.trial) = (Some((size, now)), None);
                self.size = if size == self.size { self.safe } else { self.size };
                return None;
            }
            Some((size, attempts)) => self.trial = Some((size, attempts + 1)),
            None => self.trial = Some((self.next_size(now)?, 1)),
        }
        self.tried = now;
        self.trial.map(|(size, _)| size)
    }

    fn next_size(&mut self, now: Time) -> Option<usize> {
        self.failed.take_if(|(_, at)| now >= *at + RECHECK.1);
        let larger = match self.failed {
            None => Some(self.most).filter(|&most| most > self.size),
            Some((failed, _)) => Some((self.size + failed) / 2).filter(|_| failed > self.size + CLOSE_ENOUGH),
        };
        let cramped = std::mem::take(&mut self.cramped);
        larger.filter(|_| cramped).or_else(|| {
            let due = now >= self.tried + RECHECK.0 && std::mem::take(&mut self.stretched);
            Some(self.size).filter(|&size| due && size > self.safe)
        })
    }

    pub fn handle_echo(&mut self, size: usize) {
        if self.trial.take_if(|trial| trial.0 == size).is_some() {
            (self.size, self.stretched) = (size, false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Uses a path for so many seconds, and returns the trials that were sent.
    fn carry(mtu: &mut Mtu, now: &mut Time, path: usize, seconds: u32, cramped: bool) -> usize {
        let mut trials = 0;
        for _ in 0..seconds * 100 {
            *now += Duration::from_millis(10);
            mtu.cramped |= cramped;
            mtu.handle_sent(if cramped { mtu.size } else { 60 });
            if let Some(size) = mtu.poll_trial(*now, Duration::from_millis(100)) {
                trials += 1;
                (size <= path).then(|| mtu.handle_echo(size));
            }
        }
        trials
    }

    #[test]
    fn the_size_follows_the_path_down_and_up_and_is_tried_only_when_it_is_needed() {
        let (mut mtu, mut now) = (Mtu::new(1200, 0), Time::ZERO);
        assert_eq!((carry(&mut mtu, &mut now, 1200, 5, false), mtu.size), (0, SAFE));
        for (path, seconds) in [(1200, 1), (972, 3), (SAFE, 4), (700, 18), (1200, 16)] {
            carry(&mut mtu, &mut now, path, seconds, true);
            assert!((path - CLOSE_ENOUGH..=path).contains(&mtu.size), "{} on a path of {path}", mtu.size);
        }
    }
}
