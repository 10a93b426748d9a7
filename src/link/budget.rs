//! Shares a peer's uplink among its transfers.
//!
//! The budget is time: a segment takes as much of it as its own link's rate says. So transfers that share a bottleneck
//! add up to that one rate however many they are, and a slow receiver takes no more time than a fast one.

use std::time::Duration;

use super::open::Standing;
use super::{Link, Links, Outlet, Wire};
use crate::Time;

/// After a longer gap between two updates, the rest of its budget is lost.
const LONGEST_BURST: Duration = Duration::from_millis(35);
/// While a player's transfer is under way, all others together get one part in this many.
const SPECTATORS_SHARE: u32 = 8;
/// The time over which the rate of all transfers together is taken.
const RECENT: Duration = Duration::from_millis(300);

#[derive(Default)]
pub(super) struct Budget {
    /// When all that was sent has been paid for.
    pub free: Time,
    last_update: Time,
    /// The turn of the link that sent last. One that was idle starts from here, and so cannot save up.
    turn: Duration,
    /// How many transfers there were at the last update, and their recent rate together.
    transfers: u32,
    rate: f64,
}

impl Links {
    /// Sends the bulk segments that the budget allows, each from the link that has had least of it.
    #[cold]
    pub(super) fn send_bulk(&mut self, wire: &mut dyn Wire) {
        let now = self.now;
        let gap = now.time.since(std::mem::replace(&mut self.budget.last_update, now.time));
        self.budget.free = self.budget.free.max(now.time.earlier(gap.min(LONGEST_BURST)));
        self.open.iter_mut().flatten().for_each(|link| link.expire_bulk(now));
        let is_player = |link: &Link| link.standing >= Standing::Applicant;
        let busy = |player| self.iter().filter(|link| is_player(link) == player && link.has_bulk(now)).count() as u32;
        let (players, spectators) = (busy(true), busy(false));
        let spectators_weight = if players > 0 { (SPECTATORS_SHARE - 1) * spectators.max(1) } else { 1 };
        // Only their sum was ever put to the test, so one that is left may have a rate that the uplink never took.
        if std::mem::replace(&mut self.budget.transfers, players + spectators) > players + spectators {
            let left = self.open.iter_mut().flatten().filter(|link| link.has_bulk(now));
            left.for_each(|link| link.congestion.cap(self.budget.rate * 1.1));
        }
        while self.budget.free <= now.time {
            let next = self.iter().filter(|link| link.may_send_bulk(now)).min_by_key(|link| link.turn);
            let Some(link) = next.map(|link| link.id.slot).and_then(|slot| self.open[usize::from(slot)].as_mut())
            else {
                break;
            };
            let cost = link.send_bulk(&mut Outlet { wire, now: now.time, buffers: &mut self.buffers });
            self.budget.free += cost;
            self.budget.rate += (link.congestion.rate() - self.budget.rate) * cost.div_duration_f64(RECENT).min(1.0);
            self.budget.turn = self.budget.turn.max(link.turn);
            link.turn = self.budget.turn + cost * if is_player(link) { 1 } else { spectators_weight };
        }
    }
}
