//! Recorded round trips, to play back on a simulated link.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use super::conditions::LONGEST;
use crate::Time;
use crate::text::{self, quote};

const COLUMNS: [&str; 2] = ["send_ms", "rtt_ms"];
/// What a spreadsheet saves for a formula that failed. At the start of a row it would pass for a comment.
const FAILED_CELLS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// A recording of a real link. Half of each round trip delays each direction, until the next probe; it loops.
///
/// The text has one line a probe, `send_ms rtt_ms`, with `lost` in place of `rtt_ms` for a probe that got no reply.
/// White space, a comma or a semicolon parts the two, and the first line may be their names. `#` starts a comment.
/// Clones share the data.
#[derive(Clone, PartialEq, Eq)]
pub struct Trace {
    probes: Arc<Vec<Probe>>,
    period: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Probe {
    sent: Duration,
    round_trip: Option<Duration>,
}

impl Trace {
    /// The longest text, in bytes: more than ten hours at 100 probes a second.
    pub const MAX_BYTES: usize = 64 << 20;

    /// Reads a file in UTF-8 or UTF-16. An error leaves the path for the caller to add.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Trace> {
        text::load(path.as_ref(), Trace::MAX_BYTES, Trace::from_str)
    }

    /// The one-way delay of a datagram sent at `now`, or `None` if it is lost.
    pub(super) fn delay_at(&self, now: Time) -> Option<Duration> {
        let into_loop = now.since(Time::ZERO).as_nanos().checked_rem(self.period.as_nanos()).unwrap_or(0);
        let at = self.probes[0].sent + Duration::from_nanos(into_loop as u64);
        let next = self.probes.partition_point(|probe| probe.sent <= at);
        self.probes[next - 1].round_trip.map(|round_trip| round_trip / 2)
    }
}

impl FromStr for Trace {
    type Err = InvalidTrace;

    fn from_str(text: &str) -> Result<Trace, InvalidTrace> {
        if text.len() > Trace::MAX_BYTES {
            return Err(InvalidTrace(format!("it has {} bytes, and the limit is {}", text.len(), Trace::MAX_BYTES)));
        }
        let mut probes: Vec<Probe> = Vec::new();
        let mut rows = rows(text).peekable();
        if let Some(separator) = rows.peek().and_then(|row| row.separator)
            && let Some((line, row)) = text::numbered(text)
                .find(|(_, row)| row.split_once(separator).is_some_and(|(cell, _)| FAILED_CELLS.contains(&cell)))
        {
            return Err(InvalidTrace(format!("line {line}: {} holds a spreadsheet's error", quote(row))));
        }
        rows.next_if(|row| row.cells().map(str::to_ascii_lowercase).eq(COLUMNS));
        for row in rows {
            let probe = probe(row, probes.last()).map_err(|cause| InvalidTrace(text::fault(text, row.line, cause)))?;
            probes.push(probe);
        }
        let (Some(first), Some(last)) = (probes.first(), probes.last()) else {
            return Err(InvalidTrace("it has no probes".into()));
        };
        // The last probe lasts as long as the others do on average.
        let span = last.sent - first.sent;
        let period = span + span.checked_div(probes.len() as u32 - 1).unwrap_or_default();
        Ok(Trace { probes: probes.into(), period })
    }
}

/// A line of a trace.
#[derive(Clone, Copy)]
struct Row<'a> {
    line: usize,
    text: &'a str,
    /// With none, white space parts the cells.
    separator: Option<char>,
}

impl<'a> Row<'a> {
    /// Its cells, without their quotes.
    fn cells(self) -> impl Iterator<Item = &'a str> {
        let parts = self.text.split(move |it: char| self.separator.map_or(it.is_whitespace(), |own| own == it));
        let cells = parts.map(str::trim).filter(move |cell| self.separator.is_some() || !cell.is_empty());
        cells.map(|cell| cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell))
    }
}

/// The rows that hold something. The first decides what parts the cells of all, so that a comma within a number is
/// not taken for a separator.
fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    let padding = |it: char| it.is_whitespace() || it == ',' || it == ';';
    let mut filled = text::lines(text).filter(move |(_, text)| !text.chars().all(padding)).peekable();
    let first = filled.peek().map_or("", |(_, text)| text);
    let is_one_word = |cell: &str| cell.split_whitespace().nth(1).is_none();
    let separator = [';', ','].into_iter().find(|&it| first.contains(it) && first.split(it).all(is_one_word));
    filled.map(move |(line, text)| Row { line, text: text.trim_end_matches(padding), separator })
}

fn probe(row: Row<'_>, previous: Option<&Probe>) -> Result<Probe, String> {
    let mut words = row.cells();
    let (Some(sent), Some(round_trip), None) = (words.next(), words.next(), words.next()) else {
        return Err(format!("expected `send_ms rtt_ms`, found {}", quote(row.text)));
    };
    let sent = milliseconds("send_ms", sent, Time::from(Duration::MAX).since(Time::ZERO))?;
    if previous.is_some_and(|previous| sent < previous.sent) {
        return Err("`send_ms` is earlier than on the line before".into());
    }
    let lost = round_trip.eq_ignore_ascii_case("lost");
    Ok(Probe { sent, round_trip: (!lost).then(|| milliseconds("rtt_ms", round_trip, LONGEST)).transpose()? })
}

fn milliseconds(name: &str, word: &str, limit: Duration) -> Result<Duration, String> {
    let span = word.parse().ok().and_then(|ms: f64| Duration::try_from_secs_f64(ms / 1000.0).ok());
    span.filter(|&span| span <= limit).ok_or_else(|| {
        let advice = if word.contains(',') { ", written like 1234.5" } else { "" };
        format!("`{name}` is {}, but must be a number from 0 to {}{advice}", quote(word), limit.as_millis())
    })
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("probes", &self.probes.len()).field("period", &self.period).finish()
    }
}

/// Why a text is not a [`Trace`], with the line at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid network trace: {0}")]
pub struct InvalidTrace(String);
