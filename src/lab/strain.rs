//! What a peer's play suffers while another fetches a state, and what it sends at its busiest.

use std::time::Duration;

use super::report::Report;
use crate::link::{LinkId, Links};
use crate::{Frame, Time};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Strain {
    /// The last update, and the frame that it had reached.
    last: (Time, Frame),
    /// The time and the frames that have passed during transfers.
    busy: (Duration, u64),
    /// The round trip to each player when the present transfer began.
    calm: Option<Vec<(LinkId, Duration)>>,
    growth: Duration,
    /// When the present second began, and the bytes sent before it.
    second: (Time, u64),
    peak: u64,
}

impl Strain {
    /// Notes an update of a peer that has reached `frame`. It is `strained` if it plays while a state is on its way.
    pub fn note(&mut self, now: Time, frame: Frame, links: &Links, strained: bool) {
        let sent = links.traffic().bytes_sent + 28 * links.traffic().packets_sent;
        if now >= self.second.0 + SECOND {
            self.second = (now, sent);
        }
        self.peak = self.peak.max(sent - self.second.1);
        let last = std::mem::replace(&mut self.last, (now, frame));
        if !strained {
            self.calm = None;
            return;
        }
        self.busy = (self.busy.0 + now.since(last.0), self.busy.1 + frame.since(last.1));
        let players = || links.iter().filter(|link| link.urgent && link.opened.time + SECOND < links.now.time);
        let calm = self.calm.get_or_insert_with(|| players().map(|link| (link.id, link.probe.round_trip)).collect());
        let grown =
            calm.iter().filter_map(|&(id, before)| Some(links.get(id)?.probe.round_trip.saturating_sub(before)));
        self.growth = grown.fold(self.growth, Duration::max);
    }

    pub fn fill(&self, report: &mut Report) {
        let strained = !self.busy.0.is_zero();
        report.transfer_fps = strained.then(|| self.busy.1 as f64 / self.busy.0.as_secs_f64());
        report.transfer_lag_ms = strained.then_some(self.growth.as_secs_f64() * 1000.0);
        report.peak_bytes = self.peak;
    }
}
