//! A match that a party has booked. The party has done a lobby's work, and made the links.

use serde::{Deserialize, Serialize};

use super::start::local;
use super::{Config, Match, Phase};
use crate::link::{Addr, LinkId};
use crate::net::{Incoming, Net};
use crate::protocol::message::{Message, Start};
use crate::session::{Booking, Local, Opening};
use crate::state::Checksum;
use crate::transport::Transport;
use crate::{Frame, Game, Seats};

/// How a peer comes into such a match.
pub(crate) struct Appearance {
    /// What depends on the starting state is still unset.
    pub start: Box<Start>,
    pub check_every: Option<u32>,
    /// One for each seat.
    pub names: Vec<String>,
    /// Where to look for the running match, unless this peer is one of its founders.
    pub addresses: Vec<Addr>,
    /// What has come on the links before there was a match to read it.
    pub early: Vec<(LinkId, Message)>,
}

/// How a match came out, as one peer has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub winners: Seats,
    pub frames: Frame,
    pub checksum: Checksum,
}

pub(super) struct Booked {
    pub names: Vec<String>,
    /// A founder has it until its first update, since that is when a game may load and its world is at hand.
    start: Option<Box<Start>>,
    early: Vec<(LinkId, Message)>,
    verdict: Option<Verdict>,
}

impl<G: Game, T: Transport> Match<G, T> {
    pub(crate) fn booked(game: G, config: &Config, (transport, net): (T, Net), appearance: Appearance) -> Self {
        let Appearance { start, check_every, names, addresses, early } = appearance;
        let own = start.founders.iter().find(|founder| founder.identity.key == net.me().key);
        let (seats, founds) = own.map_or((Seats::NONE, false), |own| (own.seats, own.identity == net.me()));
        let founders = start.founders.iter().map(|founder| founder.identity).collect();
        let local = Local {
            // One who comes back has the loadout that the match began with.
            loadouts: vec![Vec::new(); seats.len()],
            booking: Some(Booking { id: start.rules.id, founders, began: None }),
            ..local(&game, config, true)
        };
        let mut new = Match::assemble(game, config, (Some(transport), net), local, Opening::Join(addresses));
        (new.preferences.check_every, new.preferences.frame_limit) = (check_every, None);
        new.booked = Some(Box::new(Booked { names, start: founds.then_some(start), early, verdict: None }));
        new
    }

    /// Does what had to wait for the first update.
    #[inline(never)]
    pub(super) fn found_booked(&mut self) {
        let Some(booked) = &mut self.booked else { return };
        let early = std::mem::take(&mut booked.early);
        if let Some(mut start) = booked.start.take().filter(|_| self.session.end().is_none())
            && let Some(checksum) = self.build(&mut start.rules, true)
        {
            start.checksum = checksum;
            self.session.begin_booked(&mut self.net, start);
            self.announce_start();
        }
        for (link, message) in early {
            self.session.handle(&mut self.net, Incoming::Message(link, message));
        }
    }

    /// Notes the result, once the states that led to it have been compared and the others have it too.
    #[inline(never)]
    pub(super) fn note_verdict(&mut self) {
        if self.verdict().is_none()
            && let Phase::Finished(winners) = self.phase()
            && (self.session.is_referee() || self.session.end().is_some() || self.is_over())
            && let Some(checksum) = self.checksum()
        {
            let verdict = Verdict { winners, frames: self.confirmed_frame(), checksum };
            self.booked.iter_mut().for_each(|booked| booked.verdict = Some(verdict));
        }
    }

    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.booked.as_ref()?.verdict
    }

    /// Says goodbye, and hands the game on to the next match.
    pub(crate) fn into_game(mut self) -> G {
        self.close();
        let running = self.running.take().map(|running| running.timeline.into_game());
        running.or(self.game.take()).expect("the game is in one place or the other")
    }
}
