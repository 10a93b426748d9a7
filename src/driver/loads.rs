//! A state that the host loads in mid-match.
//!
//! The host sends it to each player while play goes on. Each answers with a command, so the log alone says on which
//! frame all who play have it. It becomes the state after that frame. Anyone else fetches it from its server.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::config::within;
use super::running::Running;
use super::{Error, Event, Match};
use crate::input::Command;
use crate::link::{Lane, LinkId};
use crate::net::Net;
use crate::protocol::delta::Delta;
use crate::protocol::message::{Message, Purpose, Transfer};
use crate::session::Session;
use crate::transport::Transport;
use crate::{End, Frame, Game, Reason, Seat, Seats, Time, codec, limits};

/// The states that are kept, for those who are a little behind.
const HELD: usize = 2;
/// The time between two requests for a state.
const ASK_EVERY: Duration = Duration::from_secs(1);

/// The players' answers so far. A peer that comes in gets them with its state.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Consents {
    given: Vec<(Seat, u64)>,
    /// An answer that is still on its way must not revive this one.
    refused: Option<u64>,
}

impl Consents {
    /// Takes a confirmed frame. Returns the state that is loaded after it, or the seats that have refused one.
    #[inline]
    fn count(&mut self, present: Seats, commands: &[Command]) -> Result<Option<u64>, Seats> {
        let mut refusing = Seats::NONE;
        for (seat, (id, consents)) in commands.iter().filter_map(|it| Some((it.seat, it.as_consent()?))) {
            self.given.retain(|it| it.0 != seat);
            if consents {
                self.given.push((seat, id));
            } else {
                (self.refused, refusing) = (Some(id), refusing | seat.into());
            }
        }
        self.given.retain(|&(seat, id)| present.contains(seat) && Some(id) != self.refused);
        let id = self.given.first().map(|it| it.1);
        if !refusing.is_empty() {
            Err(refusing)
        } else if self.given.len() == present.len() && self.given.iter().all(|it| Some(it.1) == id) {
            self.given.clear();
            Ok(id)
        } else {
            Ok(None)
        }
    }
}

/// A state as it travels: its difference from the starting state, and what makes its id unlike any other's.
struct Parcel {
    id: u64,
    salt: u64,
    body: Vec<u8>,
}

/// The host's own load, until the players have answered.
struct Offer {
    id: u64,
    since: Time,
    sent: Vec<LinkId>,
}

#[derive(Default)]
pub(super) struct Loads {
    pub consents: Consents,
    held: VecDeque<Parcel>,
    offer: Option<Offer>,
    /// The state that the timeline has halted for, and since when it has been waited for.
    due: Option<(u64, Time)>,
    next_ask: Time,
    /// The frame of the last state that was loaded. Nothing before it can be run again.
    pub last: Frame,
}

impl Loads {
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.offer.is_some() || self.due.is_some() || !self.consents.given.is_empty()
    }

    /// Takes a confirmed frame of a match that has no result. Returns whether the timeline must halt after it.
    #[inline]
    pub fn count<E>(&mut self, present: Seats, commands: &[Command], now: Time, news: &mut Vec<Event<E>>) -> bool {
        if commands.is_empty() && self.consents.given.is_empty() {
            return false;
        }
        match self.consents.count(present, commands) {
            Ok(id) => self.due = id.map(|id| (id, now)),
            Err(seats) => news.push(Event::LoadRefused(seats)),
        }
        let settled = [self.consents.refused, self.due.map(|due| due.0)];
        self.offer.take_if(|offer| settled.contains(&Some(offer.id)));
        self.due.is_some()
    }

    /// Gives up what is under way, as at a result, or takes the answers that came with another peer's state.
    pub fn reset(&mut self, consents: Consents) {
        (self.consents, self.offer, self.due) = (consents, None, None);
    }

    fn parcel(&self, id: u64) -> Option<&Parcel> {
        self.held.iter().find(|parcel| parcel.id == id)
    }

    fn hold(&mut self, parcel: Parcel) {
        self.held.retain(|held| held.id != parcel.id);
        self.held.truncate(HELD - 1);
        self.held.push_front(parcel);
    }

    /// The state that is due, or that a player has agreed to, if this peer lacks it.
    fn lacks(&self) -> Option<u64> {
        let named = self.due.map(|due| due.0).or(self.consents.given.first().map(|it| it.1));
        named.filter(|&id| self.parcel(id).is_none())
    }

    pub fn handle_want(&self, net: &mut Net, link: LinkId, id: u64) {
        let is_free = net.links.get(link).is_some_and(|link| link.is_idle(Lane::Bulk));
        if let Some(parcel) = self.parcel(id).filter(|_| is_free) {
            net.post_transfer(
                link,
                &Transfer::State(Purpose::Load { salt: parcel.salt, offered: false }),
                &parcel.body,
            );
        }
    }
}

impl<G: Game, T: Transport> Match<G, T> {
    /// Has every peer go on from this saved state, such as an emulator's save slot. Only the host or referee can.
    ///
    /// Play goes on while it is sent. Once all players have it, each peer gets [`Event::StateReplaced`] on the same
    /// frame, and the frames count on. If a player lacks [`Config::host_may_load`](super::Config::host_may_load), or
    /// its game refuses the state, all get [`Event::LoadRefused`] instead.
    pub fn load_state(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.needs_native("loading a state in mid-match")?;
        within("state (bytes)", bytes.len(), 0, limits::STATE)?;
        let (has_world, now, session) = (self.has_world(), self.net.awake(), &mut self.session);
        let plays = session.end().is_none() && session.frames().is_some_and(|frames| !frames.finished);
        let running = self.running.as_mut().filter(|_| plays).ok_or(Error::NotNow("the match is not being played"))?;
        if session.host() != session.id() || session.id().is_none() {
            return Err(Error::NotNow("only the host or referee can load a state"));
        }
        if !has_world {
            return Err(Error::NotNow("the world is not lent, or a frame is open"));
        }
        if running.loads.offer.as_ref().is_some_and(|offer| now.since(offer.since) < session.local().stall_timeout) {
            return Err(Error::NotNow("the players have not yet answered the last load"));
        }
        running.vet(bytes).map_err(|error| Error::Setting { name: "state", problem: error.to_string() })?;
        let body = codec::encode(&Delta::new(bytes, &running.baseline, running.baseline.holdings(&[])));
        let salt = running.timeline.confirmed().0;
        let id = xxh3_64_with_seed(&body, salt);
        running.loads.hold(Parcel { id, salt, body });
        running.loads.offer = Some(Offer { id, since: now, sent: Vec::new() });
        answer(session, id, true);
        Ok(())
    }
}

fn answer(session: &mut Session, id: u64, consents: bool) {
    let seats = session.writer().map_or(Seats::NONE, |writer| writer.seats);
    seats.iter().for_each(|seat| session.command(Command::consent(seat, id, consents)));
}

impl<G: Game> Running<G> {
    fn vet(&mut self, bytes: &[u8]) -> Result<(), crate::state::InvalidState> {
        self.timeline.inspect(bytes, |game, state| game.validate(state)).flatten()
    }

    fn unwrap_parcel(&self, body: &[u8]) -> Option<Vec<u8>> {
        codec::decode(body).and_then(|delta: Delta| delta.apply(&self.baseline, limits::STATE)).ok()
    }

    /// Takes a state that this peer has asked for, or answers one that the host has `offered`.
    pub(super) fn handle_parcel(
        &mut self,
        session: &mut Session,
        link: LinkId,
        salt: u64,
        offered: bool,
        body: Vec<u8>,
    ) {
        let id = xxh3_64_with_seed(&body, salt);
        let from_host = session.host().and_then(|host| session.link_to(host)) == Some(link);
        let wanted = if offered && from_host && session.has_room_for_command() {
            let state = self.host_may_load.then(|| self.unwrap_parcel(&body)).flatten();
            let consents = state.is_some_and(|state| self.vet(&state).is_ok());
            answer(session, id, consents);
            consents
        } else {
            self.loads.lacks() == Some(id)
        };
        if wanted {
            self.loads.hold(Parcel { id, salt, body });
        }
    }

    /// Sends the host's offer on, and fetches and loads the state that is due. Returns whether it has loaded one.
    #[cold]
    pub(super) fn mind_loads(&mut self, session: &mut Session, net: &mut Net) -> bool {
        let (Loads { offer, held, .. }, now) = (&mut self.loads, net.awake());
        if let Some((offer, parcel)) = offer.as_mut().zip(held.front()).filter(|(offer, it)| offer.id == it.id) {
            let peers = session.peers(net);
            for link in peers.iter().filter(|peer| !peer.local).filter_map(|peer| session.link_to(peer.id)) {
                if !offer.sent.contains(&link) {
                    let purpose = Purpose::Load { salt: parcel.salt, offered: true };
                    net.post_transfer(link, &Transfer::State(purpose), &parcel.body);
                    offer.sent.push(link);
                }
            }
        }
        // A player is offered the state, unless it took its seat too late for that.
        let asks = now >= self.loads.next_ask && (self.loads.due.is_some() || session.id().is_none());
        if let Some(id) = self.loads.lacks().filter(|_| asks) {
            session.sources(net).into_iter().for_each(|link| net.post(link, &Message::WantState(id)));
            self.loads.next_ask = now + ASK_EVERY;
        }
        let Some((id, since)) = self.loads.due else { return false };
        let Some(parcel) = self.loads.parcel(id) else {
            self.await_parcel(session, net, since);
            return false;
        };
        let (state, frame) = (self.unwrap_parcel(&parcel.body), self.timeline.confirmed());
        let round = self.timeline.round().clone();
        let loaded = state.is_some_and(|state| self.replace(frame, round, &state, false).is_ok());
        if loaded {
            (self.loads.due, self.loads.last) = (None, frame);
        } else {
            session.finish(net, End::Refused(crate::Refusal::InvalidState));
        }
        loaded
    }

    /// Holds a spectator's clock, and gives up on a state that is not coming.
    fn await_parcel(&mut self, session: &mut Session, net: &mut Net, since: Time) {
        let plays = session.id().is_some();
        if let Some(frames) = session.frames_mut().filter(|_| !plays) {
            frames.pacer.frame = self.timeline.confirmed();
        }
        let moved = session.sources(net).into_iter().filter_map(|link| Some(net.links.get(link)?.bulk_moved));
        let idle = net.awake().since(moved.fold(since, Time::max));
        let patience = if plays { net.timeout } else { session.local().connect_timeout };
        if idle > net.timeout && !session.refetch(net) && idle > patience {
            session.finish(net, End::Abandoned(Reason::Loading));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(consents: &mut Consents, present: u16, answers: &[(u8, u64, bool)]) -> Result<Option<u64>, Seats> {
        let commands = Vec::from_iter(answers.iter().map(|&(seat, id, yes)| Command::consent(Seat(seat), id, yes)));
        consents.count(Seats(present), &commands)
    }

    #[test]
    fn a_state_is_loaded_once_all_who_play_have_agreed_to_the_same_one() {
        let consents = &mut Consents::default();
        assert_eq!(count(consents, 0b111, &[(0, 7, true), (1, 7, true), (2, 8, true)]), Ok(None));
        assert_eq!(count(consents, 0b101, &[(2, 7, true), (0, 7, true)]), Ok(Some(7)));
        assert_eq!(count(consents, 0b101, &[]), Ok(None));
        assert_eq!(count(consents, 0, &[]), Ok(None));
    }

    #[test]
    fn a_player_who_returns_must_agree_again_and_a_refusal_outlasts_its_player() {
        let consents = &mut Consents::default();
        assert_eq!(count(consents, 0b111, &[(1, 7, true)]), Ok(None));
        assert_eq!(count(consents, 0b101, &[(0, 7, true)]), Ok(None));
        assert_eq!(count(consents, 0b111, &[(2, 7, true)]), Ok(None));
        assert_eq!(count(consents, 0b111, &[(1, 7, false)]), Err(Seats(0b010)));
        assert_eq!(count(consents, 0b001, &[(0, 7, true)]), Ok(None));
    }
}
