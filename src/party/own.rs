//! What this peer's player has chosen, and the wish that follows from it.

use std::time::Duration;

use super::info::MemberId;
use super::message::{Step, UNSAID, Wish};
use super::pick::{self, Pick, Reveal, Salt, Seal};
use super::view::{Fixture, View, push_within};
use crate::Time;
use crate::link::{Allowance, Entropy, PublicKey};
use crate::protocol::message::Build;

/// A member may say a line a second, and five at once.
pub(super) fn chat_allowance() -> Allowance {
    Allowance::every(Duration::from_secs(1), 5)
}

pub(super) struct Own {
    key: PublicKey,
    entropy: Entropy,
    pub build: Build,
    name: String,
    pub loadout: Vec<u8>,
    salt: Salt,
    ready: Option<u64>,
    declined: Option<u64>,
    plays: (bool, u32),
    /// The picks that it has revealed its own against: now, and of late, since a start may cross a change of mind.
    against: Option<Seal>,
    revealed: Vec<Seal>,
    unsaid: Vec<(u64, String)>,
    chat: Allowance,
}

impl Own {
    pub fn new(key: PublicKey, entropy: Entropy, build: Build, name: String, loadout: Vec<u8>) -> Own {
        let (salt, ready, declined, against, revealed, unsaid) = Default::default();
        let (plays, chat) = ((true, 0), chat_allowance());
        let mut own =
            Own { key, entropy, build, name, loadout, salt, ready, declined, plays, against, revealed, unsaid, chat };
        own.set_ready(None);
        own
    }

    pub fn id(&self) -> MemberId {
        MemberId::of(&self.key)
    }

    pub fn is_ready(&self, view: &View) -> bool {
        self.ready == Some(view.summary.epoch)
    }

    /// Each ready has a salt of its own, so that one reveal says nothing of the next pick.
    pub fn set_ready(&mut self, epoch: Option<u64>) {
        if epoch.is_none() || epoch != self.ready {
            (self.ready, self.against, self.salt) = (epoch, None, self.entropy.secret().as_chunks().0[0]);
        }
    }

    pub fn decline(&mut self, epoch: u64) {
        self.set_ready(None);
        self.declined = Some(epoch);
    }

    pub fn set_plays(&mut self, plays: bool) {
        self.plays = (plays, self.entropy.number() as u32 | 1);
    }

    /// Returns false if the line comes too soon after the others.
    pub fn say(&mut self, now: Time, text: &str) -> bool {
        let allowed = self.unsaid.len() < UNSAID && self.chat.has_whole_one(now);
        if allowed {
            self.chat.charge(now, 1);
            self.unsaid.push((self.entropy.number(), text.into()));
        }
        allowed
    }

    /// Whether this player has agreed to a match with blind picks: they are those that it revealed its own against.
    pub fn accepts(&self, fixture: &Fixture) -> bool {
        self.revealed.contains(&fixture.seals())
    }

    /// Takes what a view means for this player's choices.
    pub fn follow(&mut self, view: &View) {
        self.unsaid.retain(|(id, _)| view.chat.iter().all(|line| line.id != *id));
        if self.ready.is_none() {
            return;
        }
        // This player's own pick is fixed, whether or not the head knows.
        let seals = view.settings().blind_picks.then(|| view.seals(Some((self.id(), self.seal())))).flatten();
        let seals = seals.filter(|_| view.lineup.seat_of(self.id()).is_some());
        // The head has seen a pick that was revealed, so it is void once another player can pick again.
        if !self.is_ready(view) || self.against.is_some_and(|against| Some(against) != seals) {
            self.set_ready(None);
        } else if let Some(seals) = seals.filter(|_| self.against.is_none()) {
            self.against = Some(seals);
            push_within(&mut self.revealed, seals, 4);
        }
    }

    fn seal(&self) -> Seal {
        pick::seal(&self.key, &self.salt, &self.loadout)
    }

    pub fn wish(&self, view: Option<&View>, progress: (u64, Step)) -> Wish {
        // Until it has seen the settings, a member must take picks to be blind.
        let blind = view.is_none_or(|view| view.settings().blind_picks);
        Wish {
            build: self.build.clone(),
            name: self.name.clone(),
            pick: if blind { Pick::Sealed(self.seal()) } else { Pick::Open(self.loadout.clone()) },
            reveal: self.against.map(|against| Reveal { loadout: self.loadout.clone(), salt: self.salt, against }),
            ready: self.ready,
            declined: self.declined,
            plays: self.plays,
            progress,
            unsaid: self.unsaid.clone(),
        }
    }
}
