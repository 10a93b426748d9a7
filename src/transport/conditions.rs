//! How bad a simulated link is.

use std::time::Duration;

use super::Trace;

/// The longest that a setting can hold a datagram back.
pub(super) const LONGEST: Duration = Duration::from_secs(3600);

/// What happens to datagrams in one direction of a simulated link. The default is a perfect link.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The time that a datagram takes one way.
    pub delay: Duration,
    /// Each datagram is up to this much earlier or later, uniformly, so that some overtake others.
    /// None arrives before it was sent.
    pub jitter: Duration,
    /// The share of datagrams that are lost, from 0 to 1.
    pub loss: f64,
    /// Unless zero, the losses come in outages of this length, at the same overall rate.
    pub burst: Duration,
    /// The share of datagrams that arrive twice, from 0 to 1.
    pub duplicate: f64,
    /// The share of datagrams that get a bit flipped or are cut short, from 0 to 1.
    /// A transport that [is secure](super::Transport::is_secure) loses them instead, as a real one would.
    pub corrupt: f64,
    /// A recording whose delays and losses come on top.
    pub trace: Option<Trace>,
    /// The sender's rate in kbit/s, which all its links share. Each datagram counts with 28 bytes of headers.
    pub uplink_kbit: Option<u32>,
    /// A datagram that would wait longer than this for that uplink is lost. It is 100 ms by default.
    pub queue: Option<Duration>,
    /// Longer datagrams vanish, and the sender is not told.
    pub path_bytes: Option<usize>,
    /// Whether the receiver is behind a router, which lets in only an address that it has written to in the last 30 s.
    pub router: bool,
}

impl Conditions {
    /// Checks that each share is from 0 to 1, that each time is an hour at most, and that an uplink has a rate.
    pub fn validate(&self) -> Result<(), InvalidConditions> {
        for (name, share) in [("loss", self.loss), ("duplicate", self.duplicate), ("corrupt", self.corrupt)] {
            if !(0.0..=1.0).contains(&share) {
                return Err(InvalidConditions(format!("`{name}` is {share}, but must be from 0 to 1 (5% is 0.05)")));
            }
        }
        if self.uplink_kbit == Some(0) {
            return Err(InvalidConditions("`uplink_kbit` is 0, but must be 1 or more".into()));
        }
        let queue = self.queue.unwrap_or_default();
        for (name, span) in [("delay", self.delay), ("jitter", self.jitter), ("burst", self.burst), ("queue", queue)] {
            if span > LONGEST {
                return Err(InvalidConditions(format!("`{name}` is {span:?}, but must be {LONGEST:?} at most")));
            }
        }
        Ok(())
    }
}

/// Names the setting of some [`Conditions`] that is out of range.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid link conditions: {0}")]
pub struct InvalidConditions(String);
