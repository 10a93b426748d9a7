//! All rooms, with the queues and the public list that lead to them.

use std::collections::{BTreeMap, HashMap};

use matchbox_signaling::common_logic::SignalingChannel;
use tickback::signalling::{Access, Build, Hello, Plan, PublicRoom, Refusal, RoomCode, Terms, Wish};

use crate::limits::{Origin, Quota};
use crate::room::{Member, Room, State};

/// Entries in a list.
const LISTED: usize = 100;

pub struct Rooms {
    shard: String,
    quota: Quota,
    serial: u64,
    by_code: HashMap<RoomCode, Room>,
    /// Matchmaking rooms that wait, by their free seats and then their age.
    queues: BTreeMap<(Build, Terms, usize, u64), RoomCode>,
    /// Public rooms with someone in them, by game.
    listed: BTreeMap<(String, State, u64), RoomCode>,
    /// Matches started since the lobby was.
    pub starts: u64,
}

impl Rooms {
    pub fn new(shard: String, quota: Quota) -> Rooms {
        let (by_code, queues, listed) = Default::default();
        Rooms { shard, quota, serial: 0, by_code, queues, listed, starts: 0 }
    }

    pub fn get(&self, code: &RoomCode) -> Option<&Room> {
        self.by_code.get(code)
    }

    pub fn count(&self, state: State) -> usize {
        self.by_code.values().filter(|room| room.state == state).count()
    }

    pub fn list(&self, game: &str) -> Vec<PublicRoom> {
        let codes = self.listed.range((game.into(), State::Waiting, 0)..(game.into(), State::Finished, 0));
        let rooms = codes.filter_map(|(_, code)| self.get(code)).take(LISTED);
        rooms.filter_map(|room| PublicRoom::of(&room.plan, &room.build, room.taken())).collect()
    }

    /// Puts a client into the room that it wishes for.
    pub fn enter(&mut self, hello: &Hello, origin: Origin, sender: SignalingChannel) -> Result<RoomCode, Refusal> {
        let member = Member { id: hello.secret.id(), seats: hello.seats, sender };
        let started_with = |code| self.get(code).is_some_and(|room| room.plan.founders.contains(&member.id));
        let code = match &hello.wish {
            Wish::Open(access, terms) => self.find(hello, origin, access, terms)?,
            Wish::Restore(Plan { code, access: Access::Matchmaking, terms, founders })
                if founders.is_empty() && hello.seats > 0 && !started_with(code) =>
            {
                self.find(hello, origin, &Access::Matchmaking, terms)?
            }
            Wish::Restore(plan) if plan.code.shard() == self.shard && self.get(&plan.code).is_none() => {
                self.create(plan.clone(), hello, origin)?
            }
            Wish::Join(code) | Wish::Return(code) | Wish::Restore(Plan { code, .. }) => code.clone(),
            Wish::List => return Err(Refusal::Missing),
        };
        if code.shard() != self.shard {
            tracing::warn!(shard = code.shard(), "a client asked for another shard's room");
        }
        self.change(&code, |room| room.enter(hello, member)).unwrap_or(Err(Refusal::Missing))?;
        Ok(code)
    }

    pub fn leave(&mut self, code: &RoomCode, connection: &SignalingChannel, on_purpose: bool) {
        self.change(code, |room| room.leave(connection, on_purpose));
    }

    pub fn expire(&mut self, limit: std::time::Duration) {
        let idle = self.by_code.values().filter(|room| room.is_idle(limit));
        for code in idle.map(|room| room.plan.code.clone()).collect::<Vec<_>>() {
            self.change(&code, |room| room.close(Refusal::Expired));
            self.remove(&code);
        }
    }

    /// The room in the queue that this client comes nearest to filling, or a new one.
    fn find(&mut self, hello: &Hello, origin: Origin, access: &Access, terms: &Terms) -> Result<RoomCode, Refusal> {
        if *access == Access::Matchmaking {
            let key = |free| (hello.build.clone(), terms.clone(), free, 0);
            if let Some((_, code)) = self.queues.range(key(hello.seats.into())..key(usize::MAX)).next() {
                return Ok(code.clone());
            }
        }
        let code = RoomCode::generate(&self.shard).map_err(|_| Refusal::Busy)?;
        self.create(Plan { code, access: access.clone(), terms: terms.clone(), founders: Vec::new() }, hello, origin)
    }

    fn create(&mut self, plan: Plan, hello: &Hello, origin: Origin) -> Result<RoomCode, Refusal> {
        self.quota.take(origin)?;
        self.serial += 1;
        // The debug forms escape whatever users typed.
        tracing::info!(room = self.serial, game = ?hello.build.game, access = ?plan.access, terms = ?plan.terms, "opened");
        let code = plan.code.clone();
        self.by_code.insert(code.clone(), Room::new(self.serial, plan, hello, origin));
        Ok(code)
    }

    fn remove(&mut self, code: &RoomCode) {
        if let Some(room) = self.by_code.remove(code) {
            tracing::debug!(room = room.serial, "removed");
            self.quota.give_back(room.origin);
        }
    }

    /// Changes a room, and keeps the queues and the list in step with it.
    fn change<R>(&mut self, code: &RoomCode, change: impl FnOnce(&mut Room) -> R) -> Option<R> {
        let in_queue = |room: &Room| (room.build.clone(), room.plan.terms.clone(), room.free(), room.serial);
        let in_list = |room: &Room| (room.build.game.clone(), room.state, room.serial);
        let room = self.by_code.get_mut(code)?;
        self.queues.remove(&in_queue(room));
        self.listed.remove(&in_list(room));
        let (before, result) = (room.state, change(room));
        self.starts += u64::from((before, room.state) == (State::Waiting, State::Playing));
        match (&room.plan.access, room.state) {
            (Access::Matchmaking, State::Waiting) if room.members.is_empty() => self.remove(code),
            (Access::Matchmaking, State::Waiting) => _ = self.queues.insert(in_queue(room), code.clone()),
            (Access::Public(_), _) if room.taken() > 0 => _ = self.listed.insert(in_list(room), code.clone()),
            _ => {}
        }
        Some(result)
    }
}
