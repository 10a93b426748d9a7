//! The referee lets in spectators, and late and returning players.

use super::Referee;
use super::player::Player;
use crate::link::{Identity, LinkId};
use crate::session::mesh::{Context, RESERVATION};
use crate::session::message::{Application, Farewell, Member};
use crate::session::{Reason, Refusal};
use crate::{Frame, Seats};

impl Referee {
    pub(super) fn admit(&mut self, cx: &mut Context<'_>) {
        let placed = |link| self.at_link(link).is_some() || cx.audience.followers.iter().any(|it| it.link == link);
        let strangers = cx.shared.contacts.iter().filter(|it| !placed(it.link));
        let asking = strangers.filter(|it| it.application.is_some() || it.claim.is_some());
        for (link, identity, application) in
            asking.map(|it| (it.link, it.identity, it.application.clone())).collect::<Vec<_>>()
        {
            match application {
                Some(application) => self.consider(cx, link, identity, &application),
                None => cx.shared.close(link, &Farewell::Dropped(self.fate_of(&identity))),
            }
        }
        while let Some(at) = cx.audience.followers.iter().position(|it| it.ready.is_some() && it.next.is_some()) {
            let follower = cx.audience.followers.remove(at);
            self.seat(cx, follower.link, follower.next.unwrap_or_default());
        }
    }

    /// What to tell one who believes that it is still a client.
    fn fate_of(&self, identity: &Identity) -> Reason {
        let mut kin = self.players.iter().filter(|player| player.member.identity.key == identity.key);
        match kin.next_back() {
            Some(player) if player.member.identity == *identity => player.closed.map_or(Reason::TimedOut, |it| it.0),
            _ if self.banned.contains(&identity.key) => Reason::Kicked,
            Some(player) if player.is_open() => Reason::Replaced,
            _ => Reason::TimedOut,
        }
    }

    fn consider(&mut self, cx: &mut Context<'_>, link: LinkId, identity: Identity, application: &Application) {
        if self.banned.contains(&identity.key) {
            return cx.shared.refuse(link, Refusal::Banned);
        }
        if application.resume.is_some_and(|id| id != cx.play.charter.id) {
            return;
        }
        if !application.is_player() {
            return cx.audience.admit(cx.shared, link, false);
        }
        if let Some(at) = self.players.iter().position(|it| it.is_open() && it.member.identity.key == identity.key) {
            self.close(cx, at, Reason::Replaced);
        }
        match self.seats_for(cx, &identity, application.loadouts.len()) {
            Some(_) => cx.audience.admit(cx.shared, link, true),
            None => cx.shared.refuse(link, Refusal::Full),
        }
    }

    /// The seats that a player held before, if they are still free, and otherwise the lowest open ones.
    fn seats_for(&self, cx: &Context<'_>, identity: &Identity, count: usize) -> Option<Seats> {
        let missed_since = |player: &Player| player.closed.filter(|it| it.0.may_return()).map(|it| it.1);
        let own = self.players.iter().rfind(|it| it.member.identity.key == identity.key && missed_since(it).is_some());
        let expiry = cx.play.log.confirmed() - cx.play.charter.frames_in(RESERVATION);
        let held = self.players.iter().filter(|it| it.is_open() || missed_since(it) >= Some(expiry));
        let open = held.fold(Seats::first(cx.play.log.seats()), |open, player| open - player.member.seats);
        let enough = |seats: &Seats| seats.len() == count;
        own.map(|it| it.member.seats).filter(enough).or(Some(open.iter().take(count).collect()).filter(enough))
    }

    /// Makes a client of a follower that lacks the feed from `next` on.
    fn seat(&mut self, cx: &mut Context<'_>, link: LinkId, next: Frame) {
        let wanted =
            cx.shared.contact(link).and_then(|it| Some((it.identity, it.application.as_ref()?.loadouts.len())));
        // A later life of its key has voided its application, or it has changed its mind.
        let Some((identity, count)) = wanted.filter(|&(_, count)| count > 0) else {
            return cx.shared.close(link, &Farewell::Dropped(Reason::Replaced));
        };
        let taken = self.open().any(|player| player.member.identity.key == identity.key);
        let Some(seats) = self.seats_for(cx, &identity, count).filter(|_| !taken && self.next_id.0 < u32::MAX) else {
            return cx.shared.refuse(link, Refusal::Full);
        };
        let member = Member { id: self.next_id, identity, place: None, seats, start: cx.play.log.confirmed() };
        let mut player = Player::new(cx.shared, member, next);
        // Coming back neither clears a record nor starts a wait afresh.
        if let Some(former) = self.players.iter_mut().rfind(|it| it.member.identity.key == identity.key) {
            (player.strikes, player.lost) = (std::mem::take(&mut former.strikes), former.lost.take());
        }
        self.players.retain(|former| (former.member.seats & seats).is_empty());
        self.players.push(player);
        self.bind_links(cx.shared);
        self.next_id.0 += 1;
        self.version += 1;
        cx.shared.stirred = true;
    }
}
