//! The figures that a run ends with.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use tickback::{Clock, End, Frame, Game, Match, Phase, Reason, Seat, Seats, Time};

use crate::{Demo, Wire, platform};

/// What the report needs and the engine does not keep.
#[derive(Default)]
pub(crate) struct Journal {
    /// Its own, since the match's time may jump.
    clock: Option<Clock>,
    first_packet: Option<Time>,
    started: Option<Time>,
    last_frame: Option<(Frame, Time)>,
    departures: Vec<Departure>,
}

#[derive(Clone, Serialize)]
struct Departure {
    seat: Seat,
    frame: Frame,
}

impl Journal {
    pub fn observe<G: Game, T: Wire>(&mut self, net: &Match<G, T>) {
        let now = self.clock.get_or_insert_with(Clock::start).now();
        if self.first_packet.is_none() && self.started.is_none() && net.stats().packets_sent > 0 {
            self.first_packet = Some(now);
        }
        if net.state().is_some() && self.last_frame.is_none_or(|(frame, _)| frame != net.frame()) {
            self.started.get_or_insert(now);
            self.last_frame = Some((net.frame(), now));
        }
    }

    pub fn depart(&mut self, seats: Seats, frame: Frame) {
        self.departures.extend(seats.iter().map(|seat| Departure { seat, frame }));
    }
}

#[derive(Serialize)]
pub(crate) struct Report {
    end: &'static str,
    frames: Frame,
    checksum: Option<String>,
    winners: Vec<Seat>,
    rollbacks: u64,
    max_depth: u32,
    mean_depth: f64,
    start_ms: u128,
    play_ms: u128,
    bytes_sent: u64,
    packets_sent: u64,
    packets_invalid: u64,
    packets_replayed: u64,
    desyncs: u64,
    repairs: u64,
    substituted: u64,
    departures: Vec<Departure>,
    #[serde(flatten)]
    tally: BTreeMap<&'static str, u64>,
}

impl Report {
    pub fn new<D: Demo, T: Wire>(net: &mut Match<D::Game, T>, journal: &Journal) -> Report {
        let stats = net.stats();
        let span = |from: Option<Time>, to: Option<Time>| from.zip(to).map_or(0, |(a, b)| b.since(a).as_millis());
        let (end, winners) = match net.phase() {
            Phase::Finished(winners) => ("finished", winners),
            Phase::Ended(end) => (word(&end), Seats::NONE),
            _ => ("left", Seats::NONE),
        };
        Report {
            end,
            frames: net.confirmed_frame(),
            checksum: net.checksum().map(|checksum| checksum.to_string()),
            winners: winners.iter().collect(),
            rollbacks: stats.rollbacks(),
            max_depth: stats.max_depth(),
            mean_depth: (stats.mean_depth() * 1000.0).round() / 1000.0,
            start_ms: span(journal.first_packet, journal.started),
            play_ms: span(journal.started, journal.last_frame.map(|(_, at)| at)),
            bytes_sent: stats.bytes_sent,
            packets_sent: stats.packets_sent,
            packets_invalid: stats.packets_invalid,
            packets_replayed: stats.packets_replayed,
            desyncs: stats.desyncs,
            repairs: stats.repairs,
            substituted: stats.substituted,
            departures: journal.departures.clone(),
            tally: net.confirmed_state().into_iter().flat_map(D::tally).collect(),
        }
    }
}

/// Prints one JSON object, or a line a key.
pub(crate) fn print(report: &impl Serialize, json: bool) -> io::Result<()> {
    let value = serde_json::to_value(report)?;
    let lines = value.as_object().into_iter().flatten().map(|(key, value)| match value.as_str() {
        Some(text) => format!("{key:<17}{text}\n"),
        None => format!("{key:<17}{value}\n"),
    });
    platform::print(&if json { format!("{value}\n") } else { lines.collect() })
}

pub(crate) fn word(end: &End) -> &'static str {
    match end {
        End::Refused(_) => "refused",
        End::TimedOut
        | End::Abandoned(Reason::Stalled | Reason::Loading)
        | End::Removed(Reason::TimedOut | Reason::Stalled | Reason::Loading) => "timed_out",
        End::Desync | End::Removed(Reason::Desync) => "desync",
        End::Removed(_) => "killed",
        _ => "left",
    }
}
