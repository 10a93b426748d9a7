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
mod refereed;
mod requests;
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
pub(crate) use refereed::{Judge, Ruling};
pub(crate) use rules::Charter;
pub use rules::{Absence, Backend, OnDesync};
pub(crate) use shared::{Local, Notice, Play};
pub use view::{PeerInfo, Stalls};

use self::audience::Audience;
use self::lobby::Lobby;
use self::mesh::{Context, Mesh};
use self::message::{Farewell, Start};
use self::refereed::{Client, Referee};
use self::shared::Shared;
use self::visitor::{Offer, Visitor};
use crate::link::{Credentials, Links, Now, Place, Wire};
use crate::state::Checksum;
use crate::{Seats, Time, limits};

/// The time between two upkeeps when nothing stirs.
const UPKEEP: Duration = Duration::from_millis(50);

enum Role {
    Host(Lobby),
    Visitor(Box<Visitor>),
    Member(Box<Mesh>),
    Referee(Box<Referee>),
    Client(Box<Client>),
}

/// How a session begins.
pub(crate) enum Opening {
    /// As host of this draft, to start once this many seats are taken. With no seats of its own it is a referee.
    Host(Charter, usize),
    Visit(Vec<Place>),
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
            woke: Time::ZERO,
            #[cfg(any(test, fuzzing))]
            meddling: Default::default(),
            payload: Vec::with_capacity(2 * limits::DATAGRAM),
        };
        let role = match opening {
            Opening::Host(draft, quorum) => Role::Host(Lobby::new(draft, quorum)),
            Opening::Visit(places) => Role::Visitor(Box::new(Visitor::new(&shared, places, None))),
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

    /// The role and what it works with, while there is a match under way.
    #[inline]
    fn in_play(&mut self) -> Option<(&mut Role, Context<'_>)> {
        let play = self.play.as_mut().filter(|_| self.shared.end.is_none())?;
        Some((&mut self.role, Context { shared: &mut self.shared, play, audience: &mut self.audience }))
    }

    #[inline]
    pub fn is_referee(&self) -> bool {
        matches!(self.role, Role::Referee(_))
    }

    pub fn is_client(&self) -> bool {
        matches!(self.role, Role::Client(_))
    }

    fn mesh(&self) -> Option<&Mesh> {
        if let Role::Member(mesh) = &self.role { Some(mesh) } else { None }
    }

    /// The first half of an update: moves the clocks on by `elapsed`, and takes in what has arrived.
    pub fn receive(&mut self, wire: &mut dyn Wire, elapsed: Duration) {
        self.shared.links.now.advance(elapsed);
        if elapsed > self.shared.local.timeout / 2 {
            self.shared.woke = self.shared.awake();
        }
        if let Some(play) = &mut self.play {
            play.pacer.elapse(elapsed);
        }
        self.read_all(wire);
        let mut urgent = false;
        if let Some((mesh, mut cx)) = self.member() {
            mesh.confirm(&mut cx);
            mesh.find_stable(cx.play);
            mesh.count_ballots(&mut cx);
            urgent = mesh.is_cutting() || cx.audience.has_players();
        } else if let Role::Visitor(visitor) = &self.role {
            urgent = visitor
                .following
                .as_ref()
                .is_some_and(|following| following.promotion.is_some() || following.roster.is_some());
        } else if let Some((Role::Client(client), cx)) = self.in_play() {
            client.compare(cx.shared);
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
                    self.assume(mesh.map(Box::new).map(Role::Member));
                } else if let Some((following, roster)) = visitor.take_seats(play) {
                    let client = Client::new(shared, play, following, roster);
                    self.assume(client.map(Box::new).map(Role::Client));
                }
            }
            (Role::Referee(referee), Some(play)) => referee.upkeep(&mut Context { shared, play, audience }),
            (Role::Client(client), Some(play)) => {
                if let Some(place) = client.upkeep(&mut Context { shared, play, audience }) {
                    shared.start_over(&Farewell::Leaving(Reason::TimedOut));
                    self.role = Role::Visitor(Box::new(Visitor::returning(shared, place)));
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
            (_, None) => {}
        }
    }

    fn become_visitor(&mut self, places: Vec<Place>, standing: Option<history::History>) {
        self.role = Role::Visitor(Box::new(Visitor::new(&self.shared, places, standing)));
        self.shared.stirred = true;
    }

    /// Takes on a role. There is none if what this peer was sent made no sense.
    fn assume(&mut self, role: Option<Role>) {
        let Some(role) = role else { return self.shared.finish(End::Abandoned(Reason::Offence(Offence::Malformed))) };
        self.role = role;
        self.shared.stirred = true;
    }

    fn begin(&mut self, start: Box<Start>) {
        let shared = &mut self.shared;
        let begun = match self.role {
            _ if !start.is_refereed() => Mesh::found(shared, start).map(|it| (Role::Member(Box::new(it.0)), it.1)),
            Role::Host(_) => Some(Referee::found(shared, start)).map(|it| (Role::Referee(Box::new(it.0)), it.1)),
            _ => Client::found(shared, &start).map(|it| (Role::Client(Box::new(it.0)), it.1)),
        };
        let (role, play) = begun.unzip();
        self.play = play;
        self.assume(role);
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
            Some(Offer::Start(start))
                if start.is_refereed() && self.shared.links.to(&start.founders[0].identity).is_none() =>
            {
                self.play = Some(visitor.miss_start(&mut self.shared, start.charter));
            }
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
        } else if let Some((Role::Client(client), mut cx)) = self.in_play() {
            client.run_clock(&mut cx, elapsed, sampler);
        }
    }

    /// Moves a referee's frame clock.
    pub fn close_frames(&mut self, judge: &dyn Judge) {
        if let Some((Role::Referee(referee), mut cx)) = self.in_play() {
            referee.run_clock(&mut cx, judge);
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
        } else if let Some((Role::Referee(referee), mut cx)) = self.in_play() {
            referee.send(&mut cx, wire);
            cx.audience.send(cx.shared, wire, cx.play, cx.play.applied);
        } else if let Some((Role::Client(client), mut cx)) = self.in_play() {
            client.send(&mut cx, wire);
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
            // A referee steers its clients by when it reads their packets.
            (Some(play), None) if self.is_referee() => now + play.pacer.until_due().min(POLL * 4),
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
}
