//! Shares a peer's uplink among its transfers.
//!
//! The budget is time: a segment takes as much of it as its own link's rate says. So transfers that share a bottleneck
//! add up to that one rate however many they are, and a slow receiver takes no more time than a fast one.

use std::time::Duration;

use super::{Links, Outlet, Wire};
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
    /// The turns of the last spectator's and player's link to send. One that was idle starts there, so it cannot save up.
    turns: [Duration; 2],
    /// How long the players' transfers may yet send before a spectator's has a turn.
    owed_to_players: Duration,
    /// How many transfers there were at the last update, and their recent rate together.
    transfers: usize,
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
        let transfers = self.iter().filter(|link| link.has_bulk(now)).count();
        // Only their sum was ever put to the test, so one that is left may have a rate that the uplink never took.
        if std::mem::replace(&mut self.budget.transfers, transfers) > transfers {
            let left = self.open.iter_mut().flatten().filter(|link| link.has_bulk(now));
            left.for_each(|link| link.congestion.cap(self.budget.rate * 1.1));
        }
        self.open.iter_mut().flatten().for_each(|link| link.congestion.shared = transfers > 1);
        while self.budget.free <= now.time {
            let players_turn = !self.budget.owed_to_players.is_zero();
            let ready = self.iter().filter(|link| link.may_send_bulk(now));
            let next = ready.min_by_key(|link| (link.urgent != players_turn, link.turn));
            let Some(link) = next.map(|link| link.id.slot).and_then(|slot| self.open[usize::from(slot)].as_mut())
            else {
                break;
            };
            let cost = link.send_bulk(&mut Outlet { wire, now: now.time, buffers: &mut self.buffers });
            self.budget.free += cost;
            self.budget.rate += (link.congestion.rate() - self.budget.rate) * cost.div_duration_f64(RECENT).min(1.0);
            let turn = &mut self.budget.turns[usize::from(link.urgent)];
            *turn = link.turn.max(*turn);
            link.turn = *turn + cost;
            let owed = &mut self.budget.owed_to_players;
            *owed = if link.urgent { owed.saturating_sub(cost) } else { (*owed).max(cost * (SPECTATORS_SHARE - 1)) };
        }
    }
}
