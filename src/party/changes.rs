//! Turns the difference between two views into events.

use super::info::{Event, MemberId};
use super::view::{LINES, OUTCOMES, Stage, View, push_within};
use crate::Reason;

/// The lines and results that are remembered. Two halves of a party that meet again can each hold a whole view's.
const REMEMBERED: usize = 2 * (LINES + OUTCOMES);

/// The ids of the lines and matches that this peer has met. A view can lose one and get it again, by way of a successor.
#[derive(Default)]
pub(super) struct Changes(Vec<u64>);

impl Changes {
    fn is_new(&mut self, id: u64) -> bool {
        let is_new = !self.0.contains(&id);
        if is_new {
            push_within(&mut self.0, id, REMEMBERED);
        }
        is_new
    }

    pub fn report(&mut self, old: Option<&View>, new: &View, me: MemberId, events: &mut Vec<Event>) {
        let (mut news, known) = (Vec::new(), old.map_or((&[][..], &[][..]), |old| (&old.chat, &old.outcomes)));
        let said = new.chat.iter().filter(|line| known.0.iter().all(|it| it.id != line.id) && self.is_new(line.id));
        news.extend(said.map(|line| Event::Chat { from: line.from, name: line.name.clone(), text: line.text.clone() }));
        let is_known = |id| known.1.iter().any(|it| it.match_id == id);
        let finished = new.outcomes.iter().filter(|it| !is_known(it.match_id) && self.is_new(it.match_id));
        news.extend(finished.cloned().map(Event::MatchFinished));
        let Some(old) = old else {
            return events.extend(new.members.iter().map(|entry| Event::Joined(new.member(entry, me))));
        };
        // To a host that has restarted, and now finds its party, what was said and played there is no news.
        if old.summary.established || old.summary.host == new.summary.host {
            events.extend(news);
        }
        between(old, new, me, events);
    }
}

fn between(old: &View, new: &View, me: MemberId, events: &mut Vec<Event>) {
    if let Some(id) = old.fixture().map(|fixture| fixture.rules.id)
        && new.fixture().is_none_or(|fixture| fixture.rules.id != id)
        && new.outcomes.iter().all(|outcome| outcome.match_id != id)
    {
        events.push(Event::MatchAbandoned);
    }
    for entry in old.members.iter().filter(|entry| new.entry(entry.id()).is_none()) {
        let reason = new.departures.iter().rfind(|it| it.0 == entry.id()).map_or(Reason::TimedOut, |it| it.1);
        events.push(Event::Left(old.member(entry, me), reason));
    }
    if new.settings() != old.settings() {
        events.push(Event::SettingsChanged);
    }
    let same_epoch = new.summary.epoch == old.summary.epoch;
    for entry in &new.members {
        let (id, member) = (entry.id(), new.member(entry, me));
        let known = old.entry(id).map(|known| old.member(known, me));
        let is_new_host = member.host && old.summary.host != Some(id);
        if new.stage == Stage::Finished && new.lineup.seat_of(id).is_some() {
            match (same_epoch && known.as_ref().is_some_and(|known| known.ready), member.ready) {
                (false, true) => events.push(Event::RematchRequested(id)),
                (true, false) => events.push(Event::RematchWithdrawn(id)),
                _ => {}
            }
        }
        match known {
            None => events.push(Event::Joined(member.clone())),
            Some(known) if known != member => events.push(Event::Changed(member.clone())),
            Some(_) => {}
        }
        events.extend(is_new_host.then_some(Event::HostChanged(member)));
    }
    events.extend(new.summary.declined.filter(|_| !same_epoch).map(Event::RematchDeclined));
}
