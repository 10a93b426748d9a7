//! Finds lost members again, and decides which side stands when two have dropped each other.

use super::paths::Paths;
use crate::link::{Addr, Identity, Link, LinkId};
use crate::net::{Net, Topic};
use crate::protocol::history::{History, Relation};
use crate::protocol::message::{Claim, Membership, Message};
use crate::session::frames::Frames;
use crate::session::roster::Roster;

/// What to do about the claim of a peer on another side.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Stand,
    /// Close the claimant, and compare again after the cut.
    Close,
    /// Give up this history, and join the claimant's side.
    Yield,
}

/// Weighs the claim of a peer whose key is that of the player at `at`.
pub(super) fn weigh(
    history: &History,
    roster: &Roster,
    finished: bool,
    (at, sender): (usize, Identity),
    claim: &Claim,
) -> Verdict {
    let members = roster.players.iter().filter(|player| player.end.is_none()).count();
    let relation = history.compare(&claim.history);
    // No one yields to a history that is behind its own, so it is always safe to give that one up.
    let beaten =
        relation == Relation::Loses || (relation == Relation::Behind && claim.history.survivors() * 2 >= members);
    // The other side would never yield to one made up only of players that it has not met.
    let unheard_of = claim.membership == Membership::Unknown
        && roster.players[at].end.is_some_and(|end| roster.open().all(|player| player.member.start > end));
    if (beaten || unheard_of) && !finished {
        Verdict::Yield
    } else if relation != Relation::Contains && roster.players[at].member.identity == sender {
        Verdict::Close
    } else {
        Verdict::Stand
    }
}

/// Where to look for the side that has won, starting with the peer that told of it.
pub(super) fn addresses(roster: &Roster, net: &Net, claimant: &Identity) -> Vec<Addr> {
    let others = roster.players.iter().map(|player| &player.member).filter(|member| member.identity != net.me());
    net.links.to(claimant).map(|link| link.address).into_iter().chain(others.filter_map(|it| it.address)).collect()
}

/// Tells a contact what it is to this member.
pub(super) fn claim(net: &mut Net, link: LinkId, match_id: u64, membership: Membership, history: &History) {
    // A member of this side needs no history, and so no new claim after each cut.
    let history = if membership == Membership::Current { &History::default() } else { history };
    let message = || Message::Claim(Claim { match_id, membership, history: history.clone() });
    net.tell(link, Topic::Own, &(match_id, membership, history), message);
}

/// Has the other members open their routers to a player that asks to join, since it will dial them next.
pub(super) fn introduce(roster: &Roster, net: &mut Net, newcomer: LinkId) {
    let contact = net.contacts.iter_mut().find(|contact| contact.link == newcomer);
    let first = contact.is_some_and(|contact| !std::mem::replace(&mut contact.introduced, true));
    if let Some(address) = net.links.get(newcomer).filter(|_| first).map(|link| link.address) {
        roster.open().filter_map(|player| player.link).for_each(|link| net.post(link, &Message::Expect(address)));
    }
}

/// Dials the members whose links are down or are tunnels, and those that were lost.
pub(super) fn dial(roster: &Roster, paths: &Paths, me: usize, frames: &Frames, net: &mut Net) {
    let (mut addresses, mut later) = (Vec::new(), Vec::new());
    for (at, (player, path)) in roster.players.iter().zip(&paths.to).enumerate().filter(|&(at, _)| at != me) {
        let (member, heard) = (&player.member, path.status.is_some());
        // One that is being seated dials for itself, and a new link would cost it its feed.
        let tunnel = player.link.and_then(|link| net.links.get(link)).is_some_and(|link| link.via.is_some());
        let unlinked = player.is_open() && (!path.direct || tunnel) && (member.start <= frames.pacer.frame || heard);
        // A tunnel is left alone for as long as a feed or the start may be going through it.
        let holds = |link: &Link| net.is_up(link) && (link.via.is_none() || !(heard && player.link == Some(link.id)));
        let linked = || net.links.iter().any(|link| link.remote.key == member.identity.key && holds(link));
        if (unlinked || (!frames.finished && roster.is_missed(at))) && !linked() {
            let founding = !heard && player.is_open() && member.identity.key < net.me().key;
            if founding { &mut later } else { &mut addresses }
                .extend(member.address.filter(|it| !net.links.reaches_directly(it)));
        }
    }
    net.links.dial_only(&addresses, &later);
}
