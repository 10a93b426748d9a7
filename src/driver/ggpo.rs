//! What GGPO's interface promises beyond the public API. It is for the C crate's drop-in alone.

use std::time::Duration;

use super::Match;
use crate::transport::{Address, Transport};
use crate::{Frame, Game, PeerId, Snapshots};

#[doc(hidden)]
impl<G: Game, T: Transport> Match<G, T> {
    /// Changes [`Config::timeout`](super::Config::timeout), with no upper limit.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.net.timeout = timeout.max(Duration::from_millis(500));
    }

    /// Like [`kick`](Match::kick), but any member of a mesh may.
    pub fn disconnect(&mut self, peer: PeerId) {
        self.session.disconnect(&mut self.net, peer);
    }

    /// Says that the game has loaded, without asking for a frame.
    pub fn set_loaded(&mut self) {
        self.finish_loading();
    }

    /// Whether the spectator at `address` has its state, and follows the feed.
    pub fn feeds(&self, address: &T::Address) -> bool {
        let mut links = self.net.links.iter().filter(|link| link.address == address.to_bytes());
        links.any(|link| self.session.feeds(link.id))
    }

    /// Feeds a frame as soon as this peer has confirmed it. That is sound for spectators that follow no one else.
    pub fn feed_early(&mut self) {
        self.session.frames_mut().into_iter().for_each(|frames| frames.feeds_early = true);
    }

    /// The first frame whose snapshot may still be restored.
    pub fn oldest_snapshot(&self) -> Option<Frame> {
        self.running.as_ref()?.timeline.oldest_snapshot()
    }

    /// Plans snapshots afresh, for a state whose saves have cost nothing so far. They are thought `cheap` until measured.
    pub fn restart_snapshots(&mut self, snapshots: Snapshots, cheap: bool) {
        self.running.iter_mut().for_each(|running| running.timeline.restart_scheme(snapshots, cheap));
    }
}
