//! This peer's own choices.

use std::time::Duration;

use crate::Frame;
use crate::link::{Addr, Identity};
use crate::protocol::message::{Build, Built, JoinRequest};
use crate::state::Checksum;

pub(crate) struct Local {
    pub build: Build,
    /// One for each local seat. A spectator has none, and so has a referee.
    pub loadouts: Vec<Vec<u8>>,
    pub ready: bool,
    /// The starting state that was last made for a lobby.
    pub built: Option<Built>,
    /// Whether that is a state of the game's choosing, which guests are to start from too.
    pub offers_state: bool,
    /// The game has loaded the rounds that begin before this frame.
    pub loaded: Frame,
    pub neutral: Vec<u8>,
    pub delay: u32,
    pub auto_delay: bool,
    /// Whether the game lets an automatic delay change now.
    pub delay_may_change: bool,
    pub playback_delay: Duration,
    /// Whether spectators are sent on to others, and whether this peer as a spectator takes part in that.
    pub relay: bool,
    pub stall_timeout: Duration,
    pub connect_timeout: Duration,
    /// The match that the seat token which this process started with is for.
    pub token_match: Option<u64>,
    /// The peers' addresses in order of seats, if a platform's lobby gave them.
    pub listed: Vec<Addr>,
    /// Which of those is this peer's.
    pub listed_at: usize,
    pub booking: Option<Booking>,
}

/// What a party has decided about one of its matches.
pub(crate) struct Booking {
    pub id: u64,
    /// A referee first, and then the players in order of seats. No other key gets a seat.
    pub founders: Vec<Identity>,
    /// The checksum of frame 0, if this peer is a founder and has made it.
    pub began: Option<Checksum>,
}

impl Booking {
    /// Whether a request is a spectator's, or that of a player whom the party has sent back to this match.
    pub fn admits(&self, sender: &Identity, request: &JoinRequest) -> bool {
        !request.is_player() || (request.resume == Some(self.id) && self.founders.iter().any(|it| it.key == sender.key))
    }
}

impl Local {
    /// The listed guests, besides this peer.
    pub fn listed_guests(&self) -> impl Iterator<Item = Addr> {
        self.listed.iter().enumerate().filter(|&(at, _)| at != 0 && at != self.listed_at).map(|(_, address)| *address)
    }

    pub fn is_player(&self) -> bool {
        !self.loadouts.is_empty()
    }
}
