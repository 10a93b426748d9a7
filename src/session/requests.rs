//! What the driver asks of a session between updates, whatever its role.

use super::mesh::Mesh;
use super::message::Parcel;
use super::record::Record;
use super::refereed::REFEREE;
use super::{End, OnDesync, Reason, Role, Session, Stage};
use crate::input::Command;
use crate::link::{Lane, Link, Traffic, Wire};
use crate::{Frame, PeerId, Seats, Time, codec, limits};

impl Session {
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
            (Role::Referee(referee), _) => playing(referee.awaited),
            (Role::Client(client), Some(play)) if !(play.log.present(play.applied) & client.seats).is_empty() => {
                playing(client.following.awaited)
            }
            (Role::Member(_) | Role::Client(_), _) => Stage::Joining,
        }
    }

    pub fn id(&self) -> Option<PeerId> {
        match &self.role {
            Role::Referee(_) => Some(REFEREE),
            Role::Client(client) => Some(client.id),
            _ => self.mesh().map(|mesh| mesh.own().member.id),
        }
    }

    /// This member's seats, and the frame that their next input is for.
    #[inline]
    pub fn next_input(&self) -> Option<(Seats, Frame)> {
        match &self.role {
            Role::Member(mesh) => Some((mesh.own().member.seats, mesh.own().stream.end())),
            Role::Client(client) => Some((client.seats, client.stream.end())),
            _ => None,
        }
    }

    pub fn delay(&self) -> u32 {
        match &self.role {
            Role::Client(client) => client.delay(&self.shared),
            _ => self.mesh().map_or(self.shared.local.delay, Mesh::delay),
        }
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
        limits::QUEUED_COMMANDS.saturating_sub(match &self.role {
            Role::Client(client) => client.outbox.len(),
            _ => self.mesh().map_or(usize::MAX, Mesh::queued_commands),
        })
    }

    /// Queues a command for this member's next frame, whatever frame it names.
    pub fn command(&mut self, command: Command) {
        if let Some((mesh, _)) = self.member() {
            mesh.queue(Record::Command(command));
        } else if let Role::Client(client) = &mut self.role {
            client.outbox.push_back(command);
        }
    }

    /// Offers this peer's vote on the state at `frame` for comparison.
    pub fn check(&mut self, frame: Frame, vote: u32) {
        match &mut self.role {
            Role::Member(mesh) if mesh.own().member.start < frame => mesh.queue(Record::Check(frame, vote)),
            Role::Visitor(visitor) => visitor.following.iter_mut().for_each(|it| it.note_own_check(frame, vote)),
            Role::Client(client) => client.following.note_own_check(frame, vote),
            Role::Referee(_) => self.audience.agreed(frame, vote),
            _ => {}
        }
    }

    /// Whether every member has confirmed the frames before `frame`, and if asked, compared a state from there on.
    /// A referee is needed for as long as a player stays, since that player may ask for a rematch.
    pub fn has_shared(&self, frame: Frame, compared: bool) -> bool {
        let shared = |mesh: &Mesh| mesh.stable >= frame && (!compared || mesh.checked() >= frame);
        match &self.role {
            Role::Member(mesh) => mesh.open().count() == 1 || shared(mesh),
            Role::Referee(referee) => referee.is_deserted(&self.shared, frame) && !self.audience.has_players(),
            Role::Client(client) => !compared || client.checked.0 >= frame,
            Role::Host(_) | Role::Visitor(_) => true,
        }
    }

    /// Whether every follower has the frames before `frame`.
    pub fn has_fed(&self, frame: Frame) -> bool {
        self.audience.has_delivered(frame)
    }

    pub fn has_member(&self, peer: PeerId) -> bool {
        let open = |mesh: &Mesh| mesh.open().any(|it| it.member.id == peer);
        self.mesh().map_or(self.is_client() && peer == REFEREE, open)
    }

    /// Sends the farewells a few times at once, as there will be no more updates.
    pub fn hurry_farewells(&mut self, wire: &mut dyn Wire) {
        self.shared.links.hurry(wire);
    }

    /// Removes a member. Returns false unless this peer is the arbiter or referee, and `peer` another member.
    pub fn kick(&mut self, peer: PeerId) -> bool {
        if let Some((Role::Referee(referee), mut cx)) = self.in_play() {
            return referee.find(peer).inspect(|&at| referee.close(&mut cx, at, Reason::Kicked)).is_some();
        }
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
        self.shared.links.get(match &self.role {
            Role::Referee(referee) => referee.link_to(peer)?,
            Role::Client(client) if peer == REFEREE => client.following.sponsor,
            _ => self.mesh()?.open().find(|it| it.member.id == peer && it.direct)?.link?,
        })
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
