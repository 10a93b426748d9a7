//! Tells of a state that is arriving.

use std::time::Duration;

use tickback::Time;

const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) fn describe(received: u64, total: u64) -> String {
    format!("receiving the state: {}% of {} KiB", received * 100 / total.max(1), total.div_ceil(1024))
}

/// Gives a line a second, so a quick transfer passes in silence.
#[derive(Default)]
pub(crate) struct Ticker {
    due: Option<Time>,
}

impl Ticker {
    /// Takes the bytes that have been received and their total, while there is a transfer.
    pub fn line(&mut self, now: Time, progress: Option<(u64, u64)>) -> Option<String> {
        self.due = progress.and(self.due.or(Some(now + INTERVAL)));
        let (received, total) = progress.filter(|_| self.due.is_some_and(|due| now >= due))?;
        self.due = Some(now + INTERVAL);
        Some(describe(received, total))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_transfer_gets_a_line_a_second_and_a_quick_one_none() {
        let mut ticker = Ticker::default();
        let steps = [Some(0), None, None, Some(0), Some(100), Some(512), Some(600), Some(1023), None, None];
        let line = |(step, kib): (u32, Option<u64>)| {
            ticker.line((INTERVAL / 2 * step).into(), kib.map(|kib| (kib << 10, 1 << 20)))
        };
        let lines = Vec::from_iter((0..).zip(steps).filter_map(line));
        assert_eq!(lines, ["receiving the state: 50% of 1024 KiB", "receiving the state: 99% of 1024 KiB"]);
    }
}
