//! Agrees with the survivors on the frame at which each closed member's stream ends.

use super::paths::Paths;
use super::streams::Streams;
use crate::input::InputLog;
use crate::protocol::history::{Closure, Cut, History};
use crate::protocol::message::Status;
use crate::session::roster::{INTERRUPTION, Roster};
use crate::{Frame, Time};

/// The cuts that this side has made.
#[derive(Default)]
pub(super) struct Cuts {
    pub history: History,
    pub last: Option<Cut>,
}

/// Whether the member at `at` reports the same ends as this peer.
pub(super) fn agrees(paths: &Paths, me: usize, at: usize) -> bool {
    let (Some(own), Some(theirs)) = (&paths.to[me].status, &paths.to[at].status) else { return false };
    let end = |it: &Closure| (it.peer, it.end);
    theirs.reporting && theirs.era == own.era && theirs.closed.iter().map(end).eq(own.closed.iter().map(end))
}

/// The cut that all survivors report, if they do.
///
/// An old report may be that of a member that has since dropped this peer, and a cut made on it would outrank that
/// member's own. So each must be within reach, and have answered since this peer `woke`. One that reports no link to this
/// peer may be about to drop it, so it must also have been within reach for long enough to say so.
pub(super) fn agreed(roster: &Roster, paths: &Paths, me: usize, woke: Time, now: Time) -> Option<Cut> {
    let own = paths.to[me].status.as_ref().filter(|own| own.reporting)?;
    let in_touch = |at: usize, theirs: &Status| {
        let liveness = &roster.players[at].liveness;
        let steady = now.since(liveness.missed.max(woke)) > INTERRUPTION;
        paths.to[at].via.is_some() && liveness.reached > woke && (steady || theirs.links.contains(&own.peer))
    };
    let others = (0..roster.players.len()).filter(|&at| at != me && roster.players[at].is_open());
    let mut ends = own.closed.clone();
    for at in others {
        let theirs = paths.to[at].status.as_ref().filter(|theirs| agrees(paths, me, at) && in_touch(at, theirs))?;
        ends.iter_mut().zip(&theirs.closed).for_each(|(ours, theirs)| ours.parting = ours.parting.join(theirs.parting));
    }
    Some(Cut { ends, survivors: roster.open().map(|player| player.member.id).collect() })
}

/// Whether a cut that another member made is one that this peer reported for.
pub(super) fn took_part(cut: &Cut, roster: &Roster, streams: &Streams) -> bool {
    let held = |id| roster.find(id).filter(|&at| roster.players[at].is_leaving()).map(|at| streams.of[at].stream.end());
    cut.survivors.contains(&roster.players[streams.me].member.id)
        && !cut.ends.is_empty()
        && cut.ends.iter().all(|it| held(it.peer) == Some(it.end))
}

impl Cuts {
    /// Brings this peer's status up to date.
    ///
    /// A report waits until the frames before the cut are confirmed. Every seating among them is then known, so two
    /// equal reports also agree on whose reports are needed.
    pub fn report(&self, roster: &Roster, paths: &mut Paths, streams: &Streams, confirmed: Frame) {
        let leaving = roster.players.iter().zip(&streams.of).filter(|(player, _)| player.is_leaving());
        let closed = leaving.filter_map(|(it, track)| {
            Some(Closure { peer: it.member.id, reason: it.closed?, end: track.stream.end(), parting: it.parting })
        });
        let closed: Vec<_> = closed.collect();
        let linked = roster.players.iter().zip(&paths.to).filter(|(_, path)| path.direct);
        let old = paths.to[streams.me].status.as_ref();
        let mut status = Status {
            peer: roster.players[streams.me].member.id,
            version: old.map_or(0, |old| old.version),
            links: linked.map(|(player, _)| player.member.id).collect(),
            reporting: closed.iter().any(|it| it.end <= confirmed),
            closed,
            era: self.history.era(),
            cut: self.last.clone(),
            loaded: roster.players[streams.me].loaded,
        };
        if old != Some(&status) {
            status.version += 1;
            paths.to[streams.me].status = Some(status);
        }
    }

    pub fn make(&mut self, cut: Cut, roster: &mut Roster, streams: &mut Streams, log: &mut InputLog) {
        // From the first end on, those who are cut may have confirmed other frames than the survivors will.
        let shared_until = cut.ends.iter().map(|it| it.end).min().unwrap_or_default();
        for &Closure { peer: id, end, parting, .. } in &cut.ends {
            debug_assert!(end >= log.confirmed(), "a cut changes no confirmed frame");
            streams.pending.tally.strike(id, shared_until);
            if let Some(at) = roster.find(id) {
                let player = &mut roster.players[at];
                (player.end, player.parting) = (Some(end), parting);
                log.seat(end, player.member.seats, false);
                parting.enter(log, player.member.seats, end);
            }
        }
        self.history.push(&cut);
        self.last = Some(cut);
    }
}
