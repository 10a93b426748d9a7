//! The session's state machine: what it is told, and every change from one state to another.

use std::sync::Arc;
use std::time::Duration;

use super::frames::Sampler;
use super::join::{Accepted, Joiner};
use super::lobby::Lobby;
use super::local::{Booking, Local};
use super::mesh::Mesh;
use super::outbox::{Notice, Outbox};
use super::referee::{Client, Judge, Referee};
use super::role::{Change, Role, Writer};
use super::state::{State, with_role};
use crate::input::{Command, Kind};
use crate::link::{Addr, LinkId, Payload, Sought, Standing, Wire};
use crate::net::{Incoming, Net, Topic};
use crate::proof::{Agreement, Signed};
use crate::protocol::Rules;
use crate::protocol::delta::Baseline;
use crate::protocol::message::{Built, Disconnect, Message, Purpose, Start, Transfer};
use crate::state::Checksum;
use crate::{End, Frame, Offence, PeerId, Reason, Refusal, Time};

/// The time between two upkeeps when nothing happens.
pub(super) const UPKEEP: Duration = Duration::from_millis(50);
/// A listed peer is knocked for after this long. Where no router is in the way, it has dialled by then.
const KNOCK_AFTER: Duration = Duration::from_millis(300);

/// How a session begins.
pub(crate) enum Opening {
    /// As host of this draft. With no seats of its own it is a referee.
    Host(Rules),
    /// As a guest of whichever of these answers.
    Join(Vec<Addr>),
}

pub(crate) struct Session {
    pub(super) local: Local,
    pub(super) state: State,
    pub(super) out: Outbox,
    upkeep_due: Time,
    /// The match that this peer has had a state of.
    pub(super) entered: Option<u64>,
}

impl Session {
    pub fn new(local: Local, net: &Net, opening: Opening) -> Session {
        let state = match opening {
            Opening::Host(draft) => State::Lobby(Box::new(Lobby::new(draft))),
            Opening::Join(addresses) => State::Joining(Box::new(Joiner::new(&local, net, addresses))),
        };
        let entered = local.booking.as_ref().map(|booking| booking.id);
        Session { local, state, out: Outbox::default(), upkeep_due: Time::ZERO, entered }
    }

    /// Lets the role act, and then ends the session if it said so.
    #[inline]
    fn act<R>(
        &mut self,
        net: &mut Net,
        act: impl FnOnce(&mut dyn Role, &Local, &mut Net, &mut Outbox) -> R,
    ) -> Option<R> {
        let result = act(self.state.active()?, &self.local, net, &mut self.out);
        if let Some(end) = self.out.end.take() {
            self.finish(net, end);
        }
        Some(result)
    }

    /// Starts an update that comes `elapsed` after the last.
    #[inline]
    pub fn elapse(&mut self, elapsed: Duration) {
        if let Some(frames) = self.frames_mut() {
            frames.pacer.elapse(elapsed);
        }
    }

    /// Takes all that has come in on the links, besides frames.
    #[inline]
    pub fn handle_all(&mut self, net: &mut Net) {
        while !net.links.events.is_empty() {
            net.poll().into_iter().for_each(|incoming| self.handle(net, incoming));
        }
    }

    #[cold]
    pub fn handle(&mut self, net: &mut Net, incoming: Incoming) {
        self.upkeep_due = Time::ZERO;
        self.state.active().into_iter().for_each(|role| role.handle_news());
        let (link, result) = match incoming {
            Incoming::Opened => return self.state.active().into_iter().for_each(|role| role.handle_opened(net)),
            Incoming::TurnedAway(refusal) => return self.out.notify(Notice::Refused(refusal)),
            Incoming::Rejected(address, refusal) => {
                if matches!(&self.state, State::Joining(joiner) if joiner.heeds_rejection(address)) {
                    self.finish(net, End::Refused(refusal));
                }
                return;
            }
            Incoming::Disconnected(link, why) => {
                self.act(net, |role, _, net, out| role.handle_disconnect(net, out, link, why));
                return net.forget(link);
            }
            Incoming::Offence(link, offence) => (link, Some(Err(offence))),
            Incoming::Message(link, message) => {
                (link, self.act(net, |role, local, net, out| route(role, local, net, out, link, message)))
            }
            Incoming::Transfer(link, Transfer::Fetch(holdings), _) => {
                if let Some((feed, _)) = self.state.active().and_then(|role| role.feed_mut()) {
                    feed.handle_fetch(link, holdings);
                }
                return;
            }
            Incoming::Transfer(link, Transfer::State(purpose), body) => {
                // In a lobby the other guests have links too.
                if matches!(purpose, Purpose::Load { .. }) || self.state.role().depends_on(net, link) {
                    self.out.notify(Notice::State(link, purpose, body));
                }
                return;
            }
            Incoming::Transfer(link, transfer, body) => {
                (link, self.act(net, |role, _, net, out| role.handle_transfer(net, out, link, (transfer, &body))))
            }
        };
        if let Some(Err(offence)) = result {
            self.punish(net, link, offence);
        }
    }

    #[inline]
    pub fn handle_packet(&mut self, net: &mut Net, payload: Payload<'_>) {
        let link = payload.link;
        if let Err(offence) = with_role!(&mut self.state, role => role.handle_packet(net, payload), _ => Ok(())) {
            self.punish(net, link, offence);
        }
    }

    #[cold]
    fn punish(&mut self, net: &mut Net, link: LinkId, offence: Offence) {
        self.upkeep_due = Time::ZERO;
        self.act(net, |role, _, net, out| {
            if role.handle_offence(net, out, link, offence) {
                return;
            }
            tracing::warn!(%offence, "a peer broke the protocol");
            if role.depends_on(net, link) {
                net.close(link, &Disconnect::Dropped(Reason::Offence(offence)));
                out.finish(End::Abandoned(Reason::Offence(offence)));
            } else if net.links.get(link).is_some() {
                out.refuse(net, link, Refusal::Offence(offence));
            }
        });
    }

    /// Acts on all that this update has brought.
    #[inline]
    pub fn digest(&mut self, net: &mut Net) {
        let urgent = with_role!(&mut self.state, role => role.digest(net, &mut self.out), _ => false);
        debug_assert!(self.out.end.is_none(), "a role ends the session only in its upkeep, or on a message");
        if urgent || net.links.now.time >= self.upkeep_due {
            self.upkeep(net);
        }
    }

    fn upkeep(&mut self, net: &mut Net) {
        self.upkeep_due = net.links.now.time + UPKEEP;
        let preferred = self.local.token_match.map_or(Sought::Any, Sought::Prefers);
        self.entered = self.frames().map(|frames| frames.rules.id).or(self.entered);
        net.links.sought = self.entered.map_or(preferred, Sought::Only);
        net.links.tunnels = matches!(self.state, State::Joining(_)) && self.local.is_player();
        if self.entered.is_none() && self.end().is_none() {
            self.local.listed_guests().for_each(|address| net.links.knock(address, KNOCK_AFTER));
        }
        if let Some(Booking { founders, began: Some(began), .. }) = &self.local.booking
            && founders[0] == net.me()
        {
            for founder in founders {
                let link = net.links.to(founder).map(|link| link.id);
                link.into_iter().for_each(|link| net.tell(link, Topic::Began, &(), || Message::Began(*began)));
            }
        }
        if let Some(Some(change)) = self.act(net, |role, local, net, out| role.upkeep(local, net, out)) {
            self.change(net, change);
        }
    }

    fn change(&mut self, net: &mut Net, change: Change) {
        if self.end().is_some() {
            return;
        }
        if matches!(change, Change::FeedLost | Change::Yielded(..) | Change::RefereeLost(_)) {
            net.start_over(&Disconnect::Leaving(Reason::TimedOut));
        }
        let seated = matches!(change, Change::Promoted(_) | Change::Seated(_));
        let (local, joining) = (&self.local, |joiner| Some(State::Joining(Box::new(joiner))));
        let next = match (self.state.take(), change) {
            (State::Lobby(_), Change::Recalled) => joining(Joiner::new(local, net, Vec::new())),
            (State::Following(follower), Change::FeedLost) => joining(follower.into_joiner(net)),
            (State::Following(follower), Change::Promoted(promotion)) => {
                Mesh::promoted(local, net, follower.into_parts().0, *promotion).map(Box::new).map(State::Mesh)
            }
            (State::Following(follower), Change::Seated(lineup)) => {
                let (frames, feed) = follower.into_parts();
                Client::new(local, net, frames, feed, lineup).map(Box::new).map(State::Client)
            }
            (State::Mesh(mesh), Change::Yielded(addresses, winner)) => {
                joining(Joiner::yielding(local, net, mesh.into_frames(), addresses, winner))
            }
            (State::Client(client), Change::RefereeLost(address)) => {
                joining(Joiner::returning(local, net, client.into_frames(), address))
            }
            _ => unreachable!("a state asks only for its own changes"),
        };
        self.enter(net, next);
        if let Some(Writer { seats, .. }) = self.writer().filter(|_| seated) {
            for (seat, bytes) in seats.iter().zip(self.local.loadouts.clone()).filter(|it| !it.1.is_empty()) {
                self.command(Command { frame: Frame(0), seat, kind: Kind::Loadout, bytes });
            }
        }
    }

    /// Enters a state, which gets its first upkeep at once. There is none if what this peer was sent made no sense.
    fn enter(&mut self, net: &mut Net, next: Option<State>) {
        match next {
            Some(next) => self.state = next,
            None => self.close(net, End::Abandoned(Reason::Offence(Offence::Malformed)), None),
        }
        self.upkeep(net);
    }

    fn begin(&mut self, net: &mut Net, start: Box<Start>) {
        let next = match self.state {
            _ if !start.is_refereed() => Mesh::found(&self.local, net, start).map(Box::new).map(State::Mesh),
            _ if start.founders[0].identity == net.me() && !self.local.is_player() => {
                Some(State::Referee(Box::new(Referee::found(&self.local, net, start))))
            }
            _ => Client::found(&self.local, net, &start).map(Box::new).map(State::Client),
        };
        self.enter(net, next);
    }

    /// Starts a match that a party has booked, with no lobby.
    pub fn begin_booked(&mut self, net: &mut Net, start: Box<Start>) {
        self.local.booking.iter_mut().for_each(|booking| booking.began = Some(start.checksum));
        self.begin(net, start);
    }

    /// Answers [`Notice::Load`].
    pub fn built(&mut self, net: &mut Net, built: Built) {
        self.local.built = Some(built);
        self.upkeep(net);
    }

    /// Answers [`Notice::Propose`].
    pub fn found(&mut self, net: &mut Net, rules: Rules, checksum: Checksum) {
        if let State::Lobby(lobby) = &self.state {
            self.begin(net, Box::new(lobby.start(rules, checksum)));
        }
    }

    /// Answers [`Notice::Prepare`]. `own` is the confirmed state that this peer has from before, if any.
    pub fn prepare(&mut self, net: &mut Net, baseline: Arc<Baseline>, own: Vec<u8>) {
        if let State::Joining(joiner) = &mut self.state {
            joiner.prepare(baseline, own);
            self.upkeep(net);
        }
    }

    /// Answers [`Notice::Start`] or [`Notice::Welcome`], if the state was good.
    pub fn accept_offer(&mut self, net: &mut Net) {
        match self.state.take() {
            State::Joining(joiner) => match joiner.accept(&self.local, net) {
                Accepted::Start(start) => self.begin(net, start),
                Accepted::Following(follower) => self.enter(net, Some(State::Following(follower))),
                Accepted::TooLate(joiner) => self.enter(net, Some(State::Joining(joiner))),
            },
            other => self.state = other,
        }
    }

    /// Answers [`Notice::Astray`]: gives up the feed, to fetch a new state. Returns whether there was one to give up.
    pub fn refetch(&mut self, net: &mut Net) -> bool {
        let State::Following(follower) = &mut self.state else { return false };
        follower.distrust_relays();
        self.change(net, Change::FeedLost);
        true
    }

    /// Ends the session, unless it has ended.
    #[cold]
    pub fn finish(&mut self, net: &mut Net, end: End) {
        if self.end().is_none() {
            let last = self.state.take();
            self.close(net, end, Some(Box::new(last)));
        }
    }

    fn close(&mut self, net: &mut Net, end: End, last: Option<Box<State>>) {
        // One that has a result, or has not begun, gives nothing up.
        let frames = last.as_ref().and_then(|last| last.role().frames());
        if end == End::Left && frames.is_some_and(|frames| !frames.finished && !frames.loading.is_on()) {
            net.resign();
        } else {
            net.start_over(&Disconnect::after(&end));
        }
        self.state = State::Ended(end, last);
    }

    /// Moves the frame clock. `elapsed` is the time since the last update.
    #[inline]
    pub fn run_clock(&mut self, net: &mut Net, elapsed: Duration, sampler: Sampler<'_>) {
        with_role!(&mut self.state, role => role.run_clock(&self.local, net, &mut self.out, elapsed, sampler), _ => ());
    }

    /// Moves a referee's frame clock.
    pub fn close_frames(&mut self, net: &mut Net, judge: &dyn Judge) {
        if let State::Referee(referee) = &mut self.state {
            referee.close_frames(net, &mut self.out, judge);
        }
    }

    #[inline]
    pub fn send(&mut self, net: &mut Net, wire: &mut dyn Wire) {
        with_role!(&mut self.state, role => role.send(net, wire), _ => ());
    }

    /// Changes one of this peer's choices.
    pub fn choose(&mut self, change: impl FnOnce(&mut Local)) {
        change(&mut self.local);
        if self.frames().is_none() {
            self.upkeep_due = Time::ZERO;
        }
    }

    pub fn command(&mut self, command: Command) {
        if let Some(role) = self.state.active() {
            role.command(command);
        }
    }

    pub fn vote(&mut self, frame: Frame, vote: u32) {
        self.frames_mut().into_iter().for_each(|frames| frames.keep_vote(frame, vote));
        self.state.active().into_iter().for_each(|role| role.vote(frame, vote));
    }

    pub fn kick(&mut self, net: &mut Net, peer: PeerId) -> bool {
        self.act(net, |role, _, net, out| role.kick(net, out, peer)) == Some(true)
    }

    pub fn disconnect(&mut self, net: &mut Net, peer: PeerId) {
        self.act(net, |role, _, net, out| role.disconnect(net, out, peer));
    }

    /// Sends the round and state at [`Frames::applied`] to the followers that wait for one.
    pub fn provide_state(&mut self, net: &mut Net, round: &[u8], state: Vec<u8>, baseline: &Arc<Baseline>) {
        if let Some((feed, frames)) = self.state.active().and_then(|role| role.feed_mut()) {
            feed.welcome(net, &mut self.out, frames, (round, state), baseline);
        }
    }
}

/// Keeps what a contact says of itself, and passes any other message to the part that it is for.
fn route(
    role: &mut dyn Role,
    local: &Local,
    net: &mut Net,
    out: &mut Outbox,
    link: LinkId,
    message: Message,
) -> Result<(), Offence> {
    let booked = local.booking.as_ref().zip(net.links.get(link).map(|link| link.remote));
    match message {
        Message::Join(request) => match local.build.refuse(&request.build) {
            Some(refusal) => out.refuse(net, link, refusal),
            None if booked.is_some_and(|(it, sender)| !it.admits(&sender, &request)) => {
                out.refuse(net, link, Refusal::Party)
            }
            None => net.file_request(link, request),
        },
        // It comes before the sender's word that it has loaded, without which this peer runs no frame.
        Message::Began(theirs) => {
            if booked.is_some_and(|(it, sender)| it.founders[0] == sender && it.began.is_some_and(|own| own != theirs))
            {
                out.finish(End::Refused(Refusal::StartingState));
            }
        }
        Message::Signer(key) => net.file_signer(link, key),
        Message::Signature(frame, winners, signature) => {
            let seats = role.member_links(net).into_iter().find(|member| member.0 == link).map(|member| member.1);
            if let Some((seats, key)) = seats.zip(net.contact(link).and_then(|contact| contact.signer)) {
                let agreement = Agreement { key, seats, frame, winners };
                out.notify(Notice::Signature(Box::new(Signed { agreement, signature })));
            }
        }
        Message::WantState(id) => out.notify(Notice::WantState(link, id)),
        Message::Claim(claim) => net.file_claim(link, claim),
        Message::Ready { delay } => role.feed_mut().into_iter().for_each(|(feed, _)| feed.handle_ready(link, delay)),
        Message::Audience(count) => role.feed_mut().into_iter().for_each(|(feed, _)| feed.handle_audience(link, count)),
        Message::Expect(address) => {
            if role.depends_on(net, link) || net.links.get(link).is_some_and(|it| it.standing == Standing::Member) {
                net.links.knock(address, Duration::ZERO);
            }
        }
        message => return role.handle_message(net, out, link, message),
    }
    Ok(())
}
