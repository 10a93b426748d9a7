//! One room: who may enter, and when it starts and ends.

use std::time::{Duration, Instant};

use axum::extract::ws::Message;
use matchbox_signaling::common_logic::{SignalingChannel, try_send};
use tickback::limits::{SEATS, SPECTATORS};
use tickback::signalling::{Build, ClientId, Hello, Plan, Refusal, ToClient, Wish};

use crate::limits::Origin;

/// How long a finished room is remembered, so that a latecomer is told.
const AFTERMATH: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Waiting,
    Playing,
    Finished,
}

pub struct Member {
    pub id: ClientId,
    /// A spectator has none.
    pub seats: u8,
    pub sender: SignalingChannel,
}

pub struct Room {
    /// Its place in the queue or the list, and its name in the log, where its code must not stand.
    pub serial: u64,
    pub plan: Plan,
    pub build: Build,
    pub origin: Origin,
    pub state: State,
    pub members: Vec<Member>,
    creator: ClientId,
    /// When someone last came or went.
    stirred: Instant,
}

pub fn text(message: &ToClient) -> Message {
    Message::text(serde_json::to_string(message).expect("every message has a JSON form"))
}

impl Member {
    /// A client that is gone is noticed by its own connection.
    pub fn send(&self, message: Message) {
        let _ = try_send(&self.sender, message);
    }
}

impl Room {
    pub fn new(serial: u64, plan: Plan, hello: &Hello, origin: Origin) -> Room {
        let state = if plan.founders.is_empty() { State::Waiting } else { State::Playing };
        let (build, creator) = (hello.build.clone(), hello.secret.id());
        Room { serial, plan, build, origin, state, members: Vec::new(), creator, stirred: Instant::now() }
    }

    pub fn taken(&self) -> usize {
        self.members.iter().map(|member| usize::from(member.seats)).sum()
    }

    pub fn free(&self) -> usize {
        usize::from(self.plan.terms.size).saturating_sub(self.taken())
    }

    pub fn enter(&mut self, hello: &Hello, member: Member) -> Result<(), Refusal> {
        let others = || self.members.iter().filter(|it| it.id != member.id);
        let (size, taken) =
            (usize::from(self.plan.terms.size), others().map(|it| usize::from(it.seats)).sum::<usize>());
        let was_in = self.plan.founders.contains(&member.id)
            || matches!(&hello.wish, Wish::Restore(plan) if !plan.founders.is_empty())
            || matches!(hello.wish, Wish::Return(_));
        let full = match self.state {
            _ if hello.build != self.build => {
                let Build { game, version, engine } = &self.build;
                return Err(Refusal::Incompatible(format!("{game} version {version}, engine {engine}")));
            }
            State::Finished => return Err(Refusal::Finished),
            _ if member.seats == 0 => others().filter(|it| it.seats == 0).count() >= SPECTATORS,
            // The party itself keeps to its limit. Here the connections of former processes need room too.
            _ if self.plan.terms.is_party() => taken + usize::from(member.seats) > size + SEATS,
            State::Waiting if usize::from(member.seats) == size => true,
            State::Waiting => taken + usize::from(member.seats) > size,
            // The connection of a player's former process may not have timed out yet.
            State::Playing if was_in => taken + usize::from(member.seats) > 2 * size,
            State::Playing => return Err(Refusal::Started),
        };
        if full {
            return Err(Refusal::Full);
        }
        match self.members.iter_mut().find(|it| it.id == member.id) {
            Some(former) => std::mem::replace(former, member).send(Message::Close(None)),
            None => self.members.push(member),
        }
        if self.state == State::Waiting && (self.free() == 0 || self.plan.terms.is_party()) {
            self.plan.founders = self.members.iter().filter(|it| it.seats > 0).map(|it| it.id).collect();
            self.plan.founders.sort_by_key(|&id| id != self.creator);
            self.state = State::Playing;
            tracing::info!(room = self.serial, "started");
        }
        self.announce();
        Ok(())
    }

    /// Removes the member on this connection. The match is over when its last player has left on purpose.
    pub fn leave(&mut self, connection: &SignalingChannel, on_purpose: bool) {
        let Some(at) = self.members.iter().position(|it| it.sender.same_channel(connection)) else { return };
        let player = self.members.remove(at).seats > 0;
        if on_purpose && player && self.state == State::Playing && self.taken() == 0 {
            tracing::info!(room = self.serial, "finished");
            self.close(Refusal::Finished);
        }
        self.announce();
    }

    pub fn close(&mut self, why: Refusal) {
        self.state = State::Finished;
        for member in self.members.drain(..) {
            member.send(text(&ToClient::Refused(why.clone())));
            member.send(Message::Close(None));
        }
    }

    pub fn is_idle(&self, limit: Duration) -> bool {
        match self.state {
            State::Playing if self.taken() > 0 => false,
            State::Finished => self.stirred.elapsed() > limit.min(AFTERMATH),
            _ => self.stirred.elapsed() > limit,
        }
    }

    fn announce(&mut self) {
        self.stirred = Instant::now();
        let news = text(&ToClient::Room(self.plan.clone(), self.members.iter().map(|it| (it.id, it.seats)).collect()));
        self.members.iter().for_each(|member| member.send(news.clone()));
    }
}
