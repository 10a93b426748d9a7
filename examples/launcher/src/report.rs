//! The figures that a run ends with.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Instant;

use serde::Serialize;
use tickback::{End, Frame, Game, Match, Phase, Reason, Seat, Seats};

use crate::peer::Peer;
use crate::{Demo, Wire};

/// What the report needs and the engine does not keep.
#[derive(Default)]
pub(crate) struct Journal {
    first_packet: Option<Instant>,
    started: Option<Instant>,
    last_frame: Option<(Frame, Instant)>,
    departures: Vec<Departure>,
}

#[derive(Clone, Serialize)]
struct Departure {
    seat: Seat,
    frame: Frame,
}

impl Journal {
    pub fn observe<G: Game, T: Wire>(&mut self, net: &Match<G, T>) {
        let now = Instant::now();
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
    pub fn new<D: Demo, T: Wire>(Peer { net, journal, .. }: &mut Peer<D, T>) -> Report {
        let stats = net.stats();
        let span = |from: Option<Instant>, to: Option<Instant>| from.zip(to).map_or(0, |(a, b)| (b - a).as_millis());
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
    let (value, mut out) = (serde_json::to_value(report)?, io::stdout().lock());
    if json {
        return writeln!(out, "{value}");
    }
    value.as_object().into_iter().flatten().try_for_each(|(key, value)| match value.as_str() {
        Some(text) => writeln!(out, "{key:<17}{text}"),
        None => writeln!(out, "{key:<17}{value}"),
    })
}

fn word(end: &End) -> &'static str {
    match end {
        End::Refused(_) => "refused",
        End::TimedOut | End::Abandoned(Reason::Stalled) | End::Removed(Reason::TimedOut | Reason::Stalled) => {
            "timed_out"
        }
        End::Desync | End::Removed(Reason::Desync) => "desync",
        End::Removed(_) => "killed",
        _ => "left",
    }
}
