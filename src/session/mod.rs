//! Agrees on an input log with other peers. It has no game state, socket, clock or entropy of its own.

mod audience;
mod ballot;
mod feed;
mod follow;
mod ggrs;
mod history;
mod inbox;
mod lobby;
mod mesh;
mod message;
mod pacing;
mod packet;
mod reasons;
mod record;
#[cfg(any(test, fuzzing))]
mod rogue;
mod rules;
mod shared;
mod stream;
mod view;
mod visitor;

use std::collections::VecDeque;
use std::time::Duration;

pub(crate) use ballot::Ballot;
pub(crate) use mesh::Sampler;
pub(crate) use message::Build;
pub use reasons::{End, Offence, Reason, Refusal};
pub(crate) use rules::Charter;
pub use rules::{Absence, Backend, OnDesync};
pub(crate) use shared::{Local, Notice, Play};
pub use view::{PeerInfo, Stalls};

use self::audience::Audience;
use self::lobby::Lobby;
use self::mesh::{Context, Mesh};
use self::message::{Farewell, Parcel, Start};
use self::record::Record;
use self::shared::Shared;
use self::visitor::{Offer, Visitor};
use crate::input::Command;
use crate::link::{Credentials, Lane, Link, Links, Now, Place, Traffic, Wire};
use crate::state::Checksum;
use crate::{Frame, PeerId, Seats, Time, codec, limits};

/// The time between two upkeeps when nothing stirs.
const UPKEEP: Duration = Duration::from_millis(50);

enum Role {
    Host(Lobby),
    Visitor(Box<Visitor>),
    Member(Box<Mesh>),
}

/// How a session begins.
pub(crate) enum Opening {
    /// As host of this draft, to start once this many seats are taken.
    Host(Charter, usize),
    Visit(Place),
}

/// Where a session stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Connecting,
    Lobby,
    Joining,
    Playing,
    Waiting(Seats, Duration),
}

pub(crate) struct Session {
    shared: Shared,
    role: Role,
    pub play: Option<Play>,
    audience: Audience,
    inbox: Option<Box<inbox::Inbox>>,
    upkeep_due: Time,
}

impl Session {
    pub fn new(local: Local, credentials: Credentials, opening: Opening) -> Session {
        let shared = Shared {
            local,
            links: Links::new(credentials),
            contacts: Vec::new(),
            notices: VecDeque::new(),
            end: None,
            stirred: true,
            #[cfg(any(test, fuzzing))]
            meddling: Default::default(),
            payload: Vec::with_capacity(2 * limits::DATAGRAM),
        };
        let role = match opening {
            Opening::Host(draft, quorum) => Role::Host(Lobby::new(draft, quorum)),
            Opening::Visit(place) => Role::Visitor(Box::new(Visitor::new(&shared, vec![place], None))),
        };
        let inbox = Some(inbox::Inbox::new());
        Session { shared, role, play: None, audience: Audience::default(), inbox, upkeep_due: Time::ZERO }
    }

    #[inline]
    fn member(&mut self) -> Option<(&mut Mesh, Context<'_>)> {
        match (&mut self.role, &mut self.play) {
            (Role::Member(mesh), Some(play)) if self.shared.end.is_none() => {
                Some((mesh, Context { shared: &mut self.shared, play, audience: &mut self.audience }))
            }
            _ => None,
        }
    }

    fn mesh(&self) -> Option<&Mesh> {
        if let Role::Member(mesh) = &self.role { Some(mesh) } else { None }
    }

    /// The first half of an update: moves the clocks on by `elapsed`, and takes in what has arrived.
    pub fn receive(&mut self, wire: &mut dyn Wire, elapsed: Duration) {
        self.shared.links.now.advance(elapsed);
        if let Some(play) = &mut self.play {
            play.pacer.elapse(elapsed);
        }
        self.read_all(wire);
        let mut urgent = false;
        if let Some((mesh, mut cx)) = self.member() {
            mesh.confirm(&mut cx);
            mesh.find_stable(cx.play);
            mesh.count_ballots(&mut cx);
            urgent = mesh.is_cutting() || cx.audience.followers.iter().any(|follower| follower.player);
        } else if let Role::Visitor(visitor) = &self.role {
            urgent = visitor.following.as_ref().is_some_and(|following| following.promotion.is_some());
        }
        if urgent || self.shared.links.now.time >= self.upkeep_due {
            self.upkeep();
        }
        self.settle();
    }

    /// Runs upkeeps until nothing stirs. A few suffice, and the bound keeps a bug from hanging the game.
    pub fn settle(&mut self) {
        for _ in 0..4 {
            if !self.shared.stirred {
                break;
            }
            self.upkeep();
        }
    }

    fn upkeep(&mut self) {
        self.upkeep_due = self.shared.links.now.time + UPKEEP;
        let stirred = std::mem::take(&mut self.shared.stirred);
        let (shared, audience) = (&mut self.shared, &mut self.audience);
        match (&mut self.role, &mut self.play) {
            _ if shared.end.is_some() => {}
            (Role::Host(lobby), _) if lobby.is_recalled(shared) => self.become_visitor(Vec::new(), None),
            (Role::Host(lobby), _) => lobby.upkeep(shared),
            (Role::Visitor(visitor), play) => {
                visitor.upkeep(shared, audience, play.as_ref());
                let Some(play) = play else { return };
                audience.upkeep(shared, play);
                if let Some(promotion) = visitor.take_promotion(play) {
                    let mesh = Mesh::promoted(shared, play, *promotion);
                    self.become_member(mesh);
                }
            }
            (Role::Member(mesh), Some(play)) => {
                if let Some(side) = mesh.upkeep(&mut Context { shared, play, audience }, stirred) {
                    shared.start_over(&Farewell::Leaving(Reason::TimedOut));
                    *audience = Audience::default();
                    play.abandoned = true;
                    self.become_visitor(side.places, Some(side.standing));
                }
            }
            (Role::Member(_), None) => {}
        }
    }

    fn become_visitor(&mut self, places: Vec<Place>, standing: Option<history::History>) {
        self.role = Role::Visitor(Box::new(Visitor::new(&self.shared, places, standing)));
        self.shared.stirred = true;
    }

    fn become_member(&mut self, mesh: Option<Mesh>) {
        let Some(mesh) = mesh else { return self.shared.finish(End::Abandoned(Reason::Offence(Offence::Malformed))) };
        self.role = Role::Member(Box::new(mesh));
        self.shared.stirred = true;
    }

    fn begin(&mut self, start: Box<Start>) {
        let (mesh, play) = Mesh::found(&mut self.shared, start).unzip();
        self.play = play;
        self.become_member(mesh);
    }

    /// Answers [`Notice::Propose`].
    pub fn found(&mut self, charter: Charter, checksum: Checksum) {
        if let Role::Host(lobby) = &self.role {
            self.begin(Box::new(lobby.start(charter, checksum)));
        }
    }

    /// Answers [`Notice::Start`] or [`Notice::Welcome`], if the state was good.
    pub fn accept_offer(&mut self) {
        let Role::Visitor(visitor) = &mut self.role else { return };
        match visitor.offer.take() {
            Some(Offer::Start(start)) => self.begin(start),
            Some(Offer::Welcome { link, charter, frame, row }) => {
                self.play = Some(visitor.follow(&mut self.shared, link, charter, frame, row));
            }
            None => {}
        }
    }

    /// Moves the frame clock. `elapsed` is the time since the last update.
    #[inline]
    pub fn run_clock(&mut self, elapsed: Duration, sampler: Sampler<'_>) {
        if let Some((mesh, mut cx)) = self.member() {
            mesh.run_clock(&mut cx, elapsed, sampler);
        } else if let (Role::Visitor(visitor), Some(play), None) = (&self.role, &mut self.play, &self.shared.end) {
            visitor.run_clock(&self.shared, play);
        }
    }

    /// The second half of an update.
    #[inline]
    pub fn send(&mut self, wire: &mut dyn Wire) {
        if let Some((mesh, mut cx)) = self.member() {
            mesh.send(&mut cx, wire);
            cx.audience.send(cx.shared, wire, cx.play, mesh.stable);
        } else if let (Role::Visitor(visitor), Some(play)) = (&mut self.role, &self.play) {
            visitor.following.iter_mut().for_each(|following| following.send(&mut self.shared, wire));
            self.audience.send(&mut self.shared, wire, play, play.log.confirmed());
        }
        self.shared.links.flush(wire);
    }

    /// When the next update has work, on the session's own clock.
    pub fn next_due(&self) -> Time {
        /// A stalled or connecting peer looks for packets this often.
        const POLL: Duration = Duration::from_millis(1);
        let now = self.now().time;
        let own = match (&self.play, self.mesh()) {
            _ if self.shared.end.is_some() => now + UPKEEP,
            (Some(play), Some(mesh)) if mesh.has_begun(play) && !play.pacer.stalled => now + play.pacer.until_due(),
            (Some(play), None) => now + play.pacer.until_due(),
            (Some(play), Some(_)) if !play.pacer.stalled => now + play.pacer.until_due().min(POLL),
            (Some(_), Some(mesh)) if mesh.open().any(|peer| peer.interrupted) => now + POLL * 8,
            (Some(_), Some(_)) => now + POLL,
            (None, _) => now + POLL * 2,
        };
        self.shared.links.next_due().map_or(own, |links| own.min(links.max(now + POLL)))
    }

    pub fn now(&self) -> Now {
        self.shared.links.now
    }

    pub fn local(&self) -> &Local {
        &self.shared.local
    }

    /// Changes one of this peer's choices.
    pub fn choose(&mut self, change: impl FnOnce(&mut Local)) {
        change(&mut self.shared.local);
        self.shared.stirred |= self.play.is_none();
    }

    #[inline]
    pub fn next_notice(&mut self) -> Option<Notice> {
        self.shared.notices.pop_front()
    }

    pub fn end(&self) -> Option<&End> {
        self.shared.end.as_ref()
    }

    pub fn finish(&mut self, end: End) {
        self.shared.finish(end);
    }

    /// Whether farewells are still going out.
    pub fn is_closing(&self) -> bool {
        self.shared.links.is_closing()
    }

    pub fn stage(&self) -> Stage {
        let playing = |(seats, until): (Seats, Time)| match seats {
            Seats::NONE => Stage::Playing,
            _ => Stage::Waiting(seats, until.since(self.shared.awake())),
        };
        match (&self.role, &self.play) {
            (Role::Host(_), _) => Stage::Lobby,
            (Role::Visitor(visitor), _) => match &visitor.following {
                None if visitor.lobby.is_empty() => Stage::Connecting,
                None => Stage::Lobby,
                Some(following) if self.shared.local.loadouts.is_empty() => playing(following.awaited),
                Some(_) => Stage::Joining,
            },
            (Role::Member(mesh), Some(play)) if mesh.has_begun(play) || mesh.own().member.start == Frame(0) => {
                playing(mesh.awaited())
            }
            (Role::Member(_), _) => Stage::Joining,
        }
    }

    pub fn id(&self) -> Option<PeerId> {
        self.mesh().map(|mesh| mesh.own().member.id)
    }

    /// This member's seats, and the frame that their next input is for.
    #[inline]
    pub fn next_input(&self) -> Option<(Seats, Frame)> {
        self.mesh().map(|mesh| (mesh.own().member.seats, mesh.own().stream.end()))
    }

    pub fn delay(&self) -> u32 {
        self.mesh().map_or(self.shared.local.delay, Mesh::delay)
    }

    pub fn traffic(&self) -> Traffic {
        self.shared.links.traffic()
    }

    /// The match's id and this peer's private key, once it has seats.
    pub fn token(&self) -> Option<(u64, [u8; 32])> {
        let seated = !self.shared.local.loadouts.is_empty();
        self.play.as_ref().filter(|_| seated).map(|play| (play.charter.id, self.shared.links.credentials.private))
    }

    /// How many more commands may wait for a frame.
    pub fn command_room(&self) -> usize {
        self.mesh().map_or(0, |mesh| limits::QUEUED_COMMANDS.saturating_sub(mesh.queued_commands()))
    }

    /// Queues a command for this member's next frame, whatever frame it names.
    pub fn command(&mut self, command: Command) {
        if let Some((mesh, _)) = self.member() {
            mesh.queue(Record::Command(command));
        }
    }

    /// Offers this peer's vote on the state at `frame` for comparison.
    pub fn check(&mut self, frame: Frame, vote: u32) {
        match &mut self.role {
            Role::Member(mesh) if mesh.own().member.start < frame => mesh.queue(Record::Check(frame, vote)),
            Role::Visitor(visitor) => visitor.following.iter_mut().for_each(|it| it.note_own_check(frame, vote)),
            _ => {}
        }
    }

    /// Whether every member has confirmed the frames before `frame`, and if asked, compared a state from there on.
    pub fn has_shared(&self, frame: Frame, compared: bool) -> bool {
        let shared = |mesh: &Mesh| mesh.stable >= frame && (!compared || mesh.checked() >= frame);
        self.mesh().is_none_or(|mesh| mesh.open().count() == 1 || shared(mesh))
    }

    /// Whether every follower has the frames before `frame`.
    pub fn has_fed(&self, frame: Frame) -> bool {
        self.audience.has_delivered(frame)
    }

    pub fn has_member(&self, peer: PeerId) -> bool {
        self.mesh().is_some_and(|mesh| mesh.open().any(|it| it.member.id == peer))
    }

    /// Sends the farewells a few times at once, as there will be no more updates.
    pub fn hurry_farewells(&mut self, wire: &mut dyn Wire) {
        self.shared.links.hurry(wire);
    }

    /// Removes a member. Returns false unless this peer is the arbiter and `peer` another member.
    pub fn kick(&mut self, peer: PeerId) -> bool {
        let Some((mesh, mut cx)) = self.member().filter(|(mesh, _)| mesh.is_arbiter() && mesh.own().member.id != peer)
        else {
            return false;
        };
        let at = mesh.peers.iter().position(|it| it.member.id == peer && it.closed.is_none());
        at.inspect(|&at| mesh.close(&mut cx, at, Reason::Kicked)).is_some()
    }

    #[inline]
    pub fn wants_state(&self) -> bool {
        self.audience.wants_state(self.shared.awake())
    }

    /// Sends the round and state at [`Play::applied`] to the followers that wait for one.
    pub fn provide_state(&mut self, body: &[u8]) {
        if let Some(play) = &self.play {
            self.audience.welcome(&mut self.shared, play, body);
        }
    }

    /// What a follower does about [`Notice::Astray`]. Returns whether it is fetching a new state.
    pub fn mend(&mut self) -> bool {
        match (&mut self.role, self.play.as_ref().map(|play| play.charter.on_desync)) {
            (_, Some(OnDesync::End)) => self.shared.finish(End::Desync),
            (Role::Visitor(visitor), Some(OnDesync::Repair | OnDesync::TrustHost)) => {
                visitor.start_over(&mut self.shared, &mut self.audience);
                return true;
            }
            _ => {}
        }
        false
    }

    fn link_to(&self, peer: PeerId) -> Option<&Link> {
        self.shared.links.get(self.mesh()?.open().find(|it| it.member.id == peer && it.direct)?.link?)
    }

    /// Whether all parcels to a member have arrived, or `None` if there is no link for them.
    pub fn parcel_link(&self, peer: PeerId) -> Option<bool> {
        self.link_to(peer).map(|link| link.is_idle(Lane::Bulk))
    }

    /// Whether a member can be sent another state. One that keeps asking must first take what it was sent.
    pub fn parcel_room(&self, peer: PeerId) -> bool {
        self.link_to(peer).is_some_and(|link| link.backlog(Lane::Bulk) < 64 << 10)
    }

    pub fn send_inquiry(&mut self, peer: PeerId, body: &[u8]) {
        if let Some(link) = self.link_to(peer).map(|link| link.id) {
            let mut packed = Vec::new();
            codec::pack(body, &mut packed);
            self.shared.post_parcel(link, &Parcel::Inquiry, &packed);
        }
    }
}
