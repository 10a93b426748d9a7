//! A lobby's rooms. `no_rooms.rs` takes this module's place in a build without WebRTC.

use godot::prelude::*;
use tickback::online::{self, Gathering, Request, Room, Status};

use super::events::News;
use super::session::{Activity, Session};
use super::start::{Plan, Wish};
use crate::Fallible;
use crate::rules::Rules;
use crate::wire::Carrier;

pub(super) struct Waiting {
    room: Room,
    plan: Plan,
    /// What the game was last told.
    told: Option<Status>,
}

impl Waiting {
    pub fn open(rules: &Rules, plan: Plan, wish: Wish, former_room: Option<String>) -> Fallible<Waiting> {
        let wish = match wish {
            Wish::Any => online::Wish::Matchmaking,
            Wish::Open(name) if name.is_empty() => online::Wish::Private,
            Wish::Open(name) => online::Wish::Public(name),
            Wish::Join(code) => online::Wish::Join(code.parse()?),
            Wish::Watch(code) => online::Wish::Watch(code.parse()?),
        };
        let mut request = Request::new(&plan.lobby, wish);
        request.mode.clone_from(&plan.mode);
        request.gathering = if plan.party { Gathering::Party } else { Gathering::Match };
        request.former_room = former_room.map(|code| code.parse()).transpose()?;
        Ok(Waiting { room: Room::open(rules, &plan.config, request)?, plan, told: None })
    }
}

impl Session {
    pub fn poll_room(&mut self, news: &mut News) -> Fallible {
        let Activity::Room(waiting) = &mut self.activity else { return Ok(()) };
        let status = waiting.room.poll()?;
        if let (None, Some(code), Some(link)) = (&self.whereabouts.room, waiting.room.code(), waiting.room.link()) {
            news.signal("room_entered", vslice![self.whereabouts.room.insert(code.to_string()).as_str(), link]);
        }
        if waiting.told.replace(status.clone()).as_ref() == Some(&status) {
            return Ok(());
        }
        match status {
            Status::Connecting(Some(trouble)) => news.signal("room_delayed", vslice![trouble]),
            Status::Waiting { taken, size } => news.signal("room_filling", vslice![taken as i64, size as i64]),
            Status::Ready => return self.leave_room(),
            _ => {}
        }
        Ok(())
    }

    fn leave_room(&mut self) -> Fallible {
        let Activity::Room(waiting) = std::mem::replace(&mut self.activity, Activity::Broken) else { return Ok(()) };
        let (Waiting { room, plan, .. }, rules) = (*waiting, self.rules.clone());
        let wrap = |inner| plan.link.over(Carrier::Room(Box::new(inner)));
        self.begin(match room.is_party() {
            true => Activity::Party(room.start_party_wrapped(rules, plan.config, wrap)?.into()),
            false => Activity::Alone(room.start_wrapped(rules, plan.config, wrap)?.into()),
        })
    }
}

pub(super) struct Listing(online::Listing);

impl Listing {
    pub fn fetch(rules: &impl tickback::Game, lobby: &str) -> Fallible<Listing> {
        Ok(Listing(online::Listing::fetch(rules, lobby)?))
    }

    /// Returns whether the answer has come.
    pub fn poll(&mut self, news: &mut News) -> bool {
        let Some(answer) = self.0.poll().transpose() else { return false };
        let describe = |it: &online::PublicRoom| {
            vdict! {
                "code" => it.code.to_string(), "name" => it.name.as_str(), "mode" => it.mode.as_str(), "version" => it.version,
                "taken" => it.taken as i64, "seats" => it.size as i64, "playing" => it.playing,
            }
        };
        let rooms: Array<VarDictionary> = answer.iter().flatten().map(describe).collect();
        news.signal("rooms_listed", vslice![rooms, answer.err().map_or(String::new(), |cause| cause.to_string())]);
        true
    }
}
