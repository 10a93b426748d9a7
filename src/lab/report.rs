//! What a run of the lab found.

use serde::Serialize;

use crate::{End, Frame, Reason, Seat};

/// The result of one scenario.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether every check held.
    pub ok: bool,
    /// The first check that did not. The run stopped there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violation: Option<String>,
    /// One report for each peer, of its last process.
    pub peers: Vec<Report>,
    /// One for each spectator.
    pub spectators: Vec<Report>,
    /// The referee's, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub referee: Option<Report>,
    /// The faults, and every peer's events and phases, one line each with its time.
    #[serde(skip)]
    pub log: Vec<String>,
    /// A hash of every datagram and of the log. It stays the same while the engine's behaviour does.
    #[serde(skip)]
    pub digest: u64,
}

/// How one peer's match went.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// `finished`, or why not: `refused`, `timed_out`, `left`, `killed` or `desync`.
    pub end: &'static str,
    /// Frames confirmed.
    pub frames: u64,
    /// The state's checksum after them, in hexadecimal.
    pub checksum: String,
    /// Corrections.
    pub rollbacks: u64,
    /// The most frames that one resimulated.
    pub max_depth: u32,
    /// The frames that one resimulated on average.
    pub mean_depth: f64,
    /// From its first packet until it was in play: at frame 0, in its seat, or as a spectator caught up.
    pub start_ms: f64,
    /// From there to the last frame simulated.
    pub play_ms: f64,
    /// The bytes of its datagrams.
    pub bytes_sent: u64,
    /// Its datagrams.
    pub packets_sent: u64,
    /// The most bytes that it sent in one second, with 28 for each datagram's headers.
    pub peak_bytes: u64,
    /// From its first packet until it had another peer's state, if it came late.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch_ms: Option<f64>,
    /// The part of that from the state's first bytes to its last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer_ms: Option<f64>,
    /// Its frames a second while it played and another peer's state was on the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer_fps: Option<f64>,
    /// The most that its round trip to any player grew in that time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer_lag_ms: Option<f64>,
    /// The furthest that it was behind the newest frame that any peer had run, once it was in play.
    pub behind_ms: f64,
    /// Mismatches seen.
    pub desyncs: u64,
    /// States taken to mend one.
    pub repairs: u64,
    /// From the last `desync` fault on this peer to its repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair_ms: Option<f64>,
    /// Inputs that a referee substituted: its own, or on the referee everyone's.
    pub substituted: u64,
    /// The input delay in force at the end.
    pub delay: u32,
    /// The seats that it saw emptied.
    pub departures: Vec<Departure>,
}

/// A seat, and the first frame on which it was empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the type's comment names both")]
pub struct Departure {
    pub seat: Seat,
    pub frame: Frame,
}

pub(super) fn end_word(end: &End) -> &'static str {
    match end {
        End::Refused(_) => "refused",
        End::TimedOut | End::Removed(Reason::TimedOut | Reason::Stalled) => "timed_out",
        End::Desync => "desync",
        End::Left | End::Abandoned(_) | End::Removed(_) | End::State(_) => "left",
    }
}
