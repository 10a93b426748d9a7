//! Stops the clock for a missing player, where the game has asked for that.

use super::{Context, Mesh};
use crate::session::{Absence, Backend, End, Reason};

impl Mesh {
    pub(super) fn mind_absence(&mut self, cx: &mut Context<'_>) {
        self.waiting = false;
        let mut gone = self.peers.iter().filter_map(|peer| peer.closed);
        let Some(reason) = gone.next_back().filter(|_| !cx.play.finished) else {
            self.peers.iter_mut().for_each(|peer| peer.awaited_until = None);
            return;
        };
        let at_rest = self.is_at_rest(cx) && cx.play.applied + 1 >= cx.play.log.confirmed().min(cx.play.pacer.frame);
        if cx.shared.local.build.backend != Backend::Native {
            return cx.shared.finish(End::without(reason));
        }
        let Absence::Wait(limit) = cx.play.charter.absence else { return };
        let now = cx.shared.awake();
        // One who is on the way back is worth a little more than the limit.
        let returning = cx.audience.followers.iter().any(|follower| follower.player);
        for at in 0..self.peers.len() {
            let missed = self.is_missed(at);
            let peer = &mut self.peers[at];
            if missed && !std::mem::replace(&mut peer.mourned, true) {
                peer.awaited_until = Some(now + limit);
            }
            let grace = if returning { cx.shared.local.timeout } else { Default::default() };
            peer.awaited_until.take_if(|until| !missed || now >= *until + grace);
        }
        if self.peers.iter().any(|peer| peer.awaited_until.is_some()) {
            // The frames around a cut or a seating must still run, or neither would ever take effect.
            self.waiting = at_rest;
        } else if at_rest && self.open().count() == 1 {
            cx.shared.finish(End::without(if reason.may_return() { Reason::TimedOut } else { reason }));
        }
    }
}
