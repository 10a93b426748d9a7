//! Who can reach whom: direct links, detours around broken ones, and the statuses that tell of them.

use crate::net::Net;
use crate::protocol::message::{MAX_MEMBERS, Membership, Message, Status};
use crate::session::frames::Frames;
use crate::session::roster::{Player, Roster};
use crate::{Frame, PeerId};

/// The way to one member.
#[derive(Default)]
pub(super) struct Path {
    /// Whether it has said on its link that it counts this peer as a member.
    pub greeted: bool,
    /// Whether that link works both ways.
    pub direct: bool,
    /// The neighbour through which it is reached. It is itself if the link works.
    pub via: Option<PeerId>,
    pub status: Option<Status>,
    /// What it has been told that this peer has loaded.
    pub told_loaded: Frame,
    /// The versions of the statuses that went out on its link.
    told: Vec<(PeerId, u64)>,
}

pub(super) struct Paths {
    pub to: Vec<Path>,
}

impl Paths {
    /// Notes who has answered. Returns whether a link has come up or gone down.
    pub fn watch(&self, roster: &mut Roster, net: &Net) -> bool {
        let mut changed = false;
        for (player, path) in roster.players.iter_mut().zip(&self.to) {
            let link = player.link.and_then(|link| net.links.get(link));
            let direct = link.filter(|link| path.greeted && net.is_up(link));
            changed |= direct.is_some() != path.direct || link.is_some() != player.link.is_some();
            player.member.address = link.map(|link| link.address).or(player.member.address);
            direct.into_iter().for_each(|link| player.liveness.hear(link.probe.answered));
        }
        changed
    }

    /// Pairs the members with their links.
    pub fn bind(&mut self, roster: &mut Roster, net: &mut Net, frames: &Frames) {
        for (player, path) in roster.players.iter_mut().zip(&mut self.to) {
            if player.bind(net, frames.evidence_limit()) {
                path.told.clear();
            }
            let claim = player.link.and_then(|link| net.contact(link)?.claim.as_ref());
            path.greeted =
                claim.is_some_and(|it| (it.membership, it.match_id) == (Membership::Current, frames.rules.id));
            path.direct =
                path.greeted && player.link.and_then(|link| net.links.get(link)).is_some_and(|link| net.is_up(link));
        }
    }

    /// Finds the shortest way to each member, over links that both their ends vouch for.
    pub fn route(&mut self, players: &[Player], me: usize, detours: bool) {
        self.to.iter_mut().zip(players).for_each(|(path, player)| path.via = path.direct.then_some(player.member.id));
        let mut reached: Vec<usize> = (0..self.to.len()).filter(|&at| self.to[at].direct).collect();
        let mut next = 0;
        while let Some(&from) = reached.get(next).filter(|_| detours) {
            next += 1;
            for at in (0..players.len()).filter(|&at| at != me && players[at].is_open()) {
                let lists = |by: usize, other: usize| {
                    self.to[by].status.as_ref().is_some_and(|it| it.links.contains(&players[other].member.id))
                };
                if self.to[at].via.is_none() && lists(from, at) && lists(at, from) {
                    self.to[at].via = self.to[from].via;
                    reached.push(at);
                }
            }
        }
    }

    /// Keeps another member's status, if it is news. `era` counts this peer's cuts.
    pub fn handle_status(&mut self, roster: &Roster, me: PeerId, era: u64, status: Status) {
        let Some(at) = roster.find_open(status.peer).filter(|_| status.peer != me) else { return };
        if self.to[at].status.as_ref().is_none_or(|held| held.version < status.version) {
            // One that has closed this peer is on another side. It is out of reach, and nothing it says counts.
            let estranged = status.closed.iter().any(|it| it.peer == me)
                || status.cut.as_ref().is_some_and(|cut| status.era > era && !cut.survivors.contains(&me));
            let silenced = Status { peer: status.peer, version: u64::MAX, ..Status::default() };
            self.to[at].status = Some(if estranged { silenced } else { status });
        }
    }

    /// Sends each neighbour this peer's status, and the statuses of the members to which it has no link.
    pub fn share(&mut self, players: &[Player], me: usize, net: &mut Net) {
        for to in 0..players.len() {
            let Some(link) = players[to].link.filter(|_| self.to[to].greeted) else { continue };
            for at in (0..players.len()).filter(|&at| at != to && players[at].is_open()) {
                let Some(status) = self.to[at].status.as_ref().filter(|it| it.version < u64::MAX) else { continue };
                let (neighbour, news) = (&self.to[to], (status.peer, status.version));
                let apart =
                    |theirs: &Status| !theirs.links.contains(&status.peer) || !status.links.contains(&theirs.peer);
                if (at == me || neighbour.status.as_ref().is_some_and(apart)) && !neighbour.told.contains(&news) {
                    net.post(link, &Message::Status(status.clone()));
                    let told = &mut self.to[to].told;
                    told.retain(|it| it.0 != news.0);
                    told.drain(..told.len().saturating_sub(MAX_MEMBERS));
                    told.push(news);
                }
            }
        }
    }
}
