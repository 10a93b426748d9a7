//! This peer's own part in the party's matches: it links up for the next, and plays or watches the one that is on.

use std::io;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::door::{Door, Fellow};
use super::info::{Event, MemberId};
use super::message::Step;
use super::own::Own;
use super::port::{self, Port, Shared};
use super::view::{Fixture, View, push_within};
use crate::driver::Appearance;
use crate::link::{Addr, Credentials, Entropy, Identity};
use crate::net::Net;
use crate::protocol::message::{Member, Start};
use crate::replay::Recorder;
use crate::state::Checksum;
use crate::transport::Transport;
use crate::{Config, End, Frame, Game, Match, PeerId, Phase, Seats};

pub(super) type Recording = Box<dyn FnMut(u32) -> io::Result<Recorder> + Send + Sync>;

/// Who this peer is in the party, and who its head is.
#[derive(Clone, Copy)]
pub(super) struct Standpoint {
    pub me: Identity,
    pub head: Identity,
    /// A head has none for itself.
    pub address: Option<Addr>,
}

/// A peer's identity on the links of one match. Anyone can work it out, so no message has to carry it.
fn identity_in(match_id: u64, identity: Identity) -> Identity {
    Identity { incarnation: xxh3_64_with_seed(&identity.incarnation.to_le_bytes(), match_id), ..identity }
}

pub(super) struct Matches<G: Game, T: Transport> {
    /// The game is here until the first match has it, and goes from each to the next.
    game: Option<G>,
    pub current: Option<Match<G, Port<T>>>,
    /// The id of the current match, until the party has moved on from it.
    live: Option<u64>,
    door: Option<Door<T>>,
    /// How far this peer came in its last few, in case another head asks.
    past: Vec<(u64, Step)>,
    config: Config,
    key: [u8; 32],
    entropy: Entropy,
    shared: Shared<T>,
    pub recording: Option<Recording>,
}

impl<G: Game, T: Transport> Matches<G, T> {
    pub fn new(game: G, config: Config, (key, entropy): ([u8; 32], Entropy), shared: Shared<T>) -> Self {
        let (current, live, door, past, recording) = Default::default();
        Matches { game: Some(game), current, live, door, past, config, key, entropy, shared, recording }
    }

    pub fn game(&self) -> &G {
        self.current.as_ref().map(Match::game).or(self.game.as_ref()).expect("the game is in one place or the other")
    }

    pub fn live_id(&self) -> Option<u64> {
        self.live
    }

    /// How far this peer has come in the match with this id.
    pub fn step_in(&self, match_id: u64) -> Step {
        let Some(current) = self.current.as_ref().filter(|_| self.live == Some(match_id)) else {
            return self.past.iter().find(|it| it.0 == match_id).map_or(Step::Loading, |it| it.1);
        };
        match (current.verdict(), current.phase()) {
            (Some(verdict), _) => Step::Finished(verdict),
            (_, Phase::Ended(End::Left | End::Removed(_))) => Step::Withdrew,
            (_, Phase::Ended(_)) => Step::Failed,
            // One who is on the way back may have the state of a match that nobody plays any more, and look for it for long.
            (_, Phase::Connecting | Phase::Joining) => Step::Loading,
            _ if current.frame() > Frame(0) => Step::Running,
            _ => Step::Loading,
        }
    }

    pub fn elapse(&mut self, elapsed: Duration) {
        self.door.iter_mut().for_each(|door| door.elapse(elapsed));
    }

    /// Takes a match's datagram. Returns whether an upkeep is due for it.
    pub fn receive(&mut self, from: Addr, datagram: &[u8]) -> bool {
        let port = self.current.as_mut().filter(|_| self.live.is_some()).and_then(Match::transport_mut);
        port.into_iter().for_each(|port| port.deliver(from, datagram));
        self.door.as_mut().is_some_and(|door| door.receive(from, datagram))
    }

    /// Sends what is due on the next match's links, and hands over all that must go by way of the head.
    pub fn flush(&mut self, mut detour: impl FnMut(MemberId, &[u8])) {
        self.door.iter_mut().for_each(Door::flush);
        let ports = [self.door.as_mut().and_then(Door::port), self.current.as_mut().and_then(Match::transport_mut)];
        let waiting = ports.into_iter().flatten().flat_map(|port| port.detoured.drain(..));
        waiting.for_each(|(to, datagram)| detour(to, &datagram));
    }

    pub fn until_due(&self) -> Option<Duration> {
        self.door.as_ref()?.until_due()
    }

    /// Leaves the current match, which stays to be looked at, and the next.
    pub fn close(&mut self, events: &mut Vec<Event>) {
        self.door = None;
        let Some(id) = self.live else { return };
        let step = self.step_in(id);
        push_within(
            &mut self.past,
            (id, if matches!(step, Step::Loading | Step::Running) { Step::Withdrew } else { step }),
            8,
        );
        self.live = None;
        if let Some(current) = &mut self.current {
            current.leave();
            events.extend(current.stop_recording().err().map(|error| Event::RecordingFailed(error.to_string())));
        }
    }

    /// Does what the view says. With no `standpoint` this peer has no head just now, and begins nothing.
    pub fn follow(&mut self, view: &View, standpoint: Option<Standpoint>, own: &Own, events: &mut Vec<Event>) {
        let match_id = view.summary.match_id;
        if self.live.is_some_and(|live| live != match_id || view.fixture().is_none()) {
            self.close(events);
        }
        if let Some(fixture) = view.fixture().filter(|_| self.live.is_some()) {
            return self.enforce_bans(view, fixture);
        }
        let Some(standpoint) = standpoint else { return };
        if self.door.as_ref().is_none_or(|door| door.match_id != match_id) {
            self.door = Some(self.open_door(match_id, standpoint.me));
        }
        let (founders, me) = (founders(view, standpoint), identity_in(match_id, standpoint.me));
        let founds = founders.iter().any(|founder| founder.identity == me);
        // A referee's clients link to the referee alone.
        let needed = if view.terms.refereed && standpoint.me != standpoint.head { 1 } else { founders.len() };
        let fellow =
            |it: &Member| Fellow { identity: it.identity, address: it.address, has_detour: !view.terms.refereed };
        let fellows = Vec::from_iter(founders[..needed].iter().filter(|it| founds && it.identity != me).map(fellow));
        let fixture = view.fixture().filter(|_| self.past.iter().all(|it| it.0 != match_id));
        self.door.iter_mut().for_each(|door| door.upkeep(&fellows));
        let Some(fixture) = fixture else { return };
        if founds && fixture.player(own.id()).is_some() && !own.accepts(fixture) {
            tracing::warn!("the head has started a match with other picks than those that were sealed");
            return push_within(&mut self.past, (match_id, Step::Failed), 8);
        }
        if let Some(door) = self.door.take_if(|door| door.is_open(&fellows, view.terms.refereed)) {
            let addresses = if founds { Vec::new() } else { servers(view, &founders, standpoint) };
            let start = Start { rules: fixture.rules.clone(), checksum: Checksum(0), founders, banned: Vec::new() };
            let (port, net, early) = door.into_parts();
            let (check_every, names) = (view.terms.check_every, fixture.by_seat(|player| player.name.clone()));
            self.begin((port, net), Appearance { start: Box::new(start), check_every, names, addresses, early });
            events.push(Event::MatchOpened);
            events.extend(
                self.record(view.summary.finished).err().map(|error| Event::RecordingFailed(error.to_string())),
            );
        }
    }

    fn open_door(&mut self, match_id: u64, me: Identity) -> Door<T> {
        let (port, entropy) = (Port::new(self.shared.clone()), Entropy::new(self.entropy.secret()));
        let (secure, datagram) = (port.is_secure(), port.max_datagram());
        let mut credentials = Credentials::new(entropy, Some(self.key), self.config.password(), secure, datagram);
        credentials.identity = identity_in(match_id, me);
        Door::new(match_id, Net::new(credentials, self.config.timeout), port)
    }

    fn begin(&mut self, links: (Port<T>, Net), appearance: Appearance) {
        // A game that keeps its own state may have room for only one, so the old match goes first.
        let game = self.current.take().map(Match::into_game).or(self.game.take());
        let game = game.expect("the game is in one place or the other");
        self.live = Some(appearance.start.rules.id);
        self.current = Some(Match::booked(game, &self.config, links, appearance));
    }

    fn record(&mut self, number: u32) -> io::Result<()> {
        if let Some((current, make)) = self.current.as_mut().zip(self.recording.as_mut()) {
            current.record(make(number)?);
        }
        Ok(())
    }

    /// A player who was kicked from the party may not leave its match of its own accord.
    fn enforce_bans(&mut self, view: &View, fixture: &Fixture) {
        let banned = fixture.players.iter().filter(|player| view.banned.contains(&player.identity.key));
        let seats: Seats = banned.map(|player| player.seat).collect();
        let Some(current) = self.current.as_mut().filter(|_| !seats.is_empty()) else { return };
        for peer in current.peers().into_iter().filter(|peer| !(peer.seats & seats).is_empty()) {
            // Only the match's own host or referee can.
            current.session.kick(&mut current.net, peer.id);
        }
    }
}

/// Those of the match that is on, or else of the next.
fn founders(view: &View, Standpoint { head, address, .. }: Standpoint) -> Vec<Member> {
    let players: Vec<(Seats, Identity)> = match view.fixture() {
        Some(fixture) => fixture.players.iter().map(|player| (player.seat.into(), player.identity)).collect(),
        None => view.seated().filter_map(|it| Some((view.lineup.seat_of(it.id())?.into(), it.identity))).collect(),
    };
    let founder = |(id, (seats, identity)): (u32, (Seats, Identity))| Member {
        id: PeerId(id),
        identity: identity_in(view.summary.match_id, identity),
        address: if identity.key == head.key {
            address
        } else {
            view.entry(MemberId::of(&identity.key)).and_then(|it| it.address)
        },
        seats,
        start: Frame(0),
    };
    (0..).zip(view.terms.refereed.then_some((Seats::NONE, head)).into_iter().chain(players)).map(founder).collect()
}

/// Where one who is no founder looks for the match. A spectator tries the head first, which it is sure to reach.
fn servers(view: &View, founders: &[Member], Standpoint { me, address, .. }: Standpoint) -> Vec<Addr> {
    let watches = founders.iter().all(|founder| founder.identity.key != me.key);
    let others = founders.iter().filter(|founder| founder.identity.key != me.key);
    let mut addresses = Vec::from_iter(address.filter(|_| watches));
    addresses.extend(others.clone().filter_map(|it| it.address).filter(|it| !watches || Some(*it) != address));
    addresses.extend(others.filter(|_| !view.terms.refereed).map(|it| port::detour(MemberId::of(&it.identity.key))));
    addresses
}
