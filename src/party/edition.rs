//! Sends a view as the parts that the receiver lacks, and puts it together again.

use xxhash_rust::xxh3::xxh3_64;

use super::message::{Message, Part};
use super::view::{Entry, LINES, OUTCOMES, View, push_within};
use crate::codec::{self, Malformed};
use crate::limits;
use crate::link::{Lane, Link};

/// One version of a view as messages, each with its hash. It is coded once for all who get it.
pub(super) struct Edition(Vec<(u64, Vec<u8>)>);

/// The hashes of the last edition that went out on a link, in rising order.
#[derive(Default)]
pub(super) struct Sent(Vec<u64>);

impl Edition {
    pub fn of(view: &View) -> Edition {
        let View { terms, banned, members, departures, lineup, stage, outcomes, chat, summary } = view.clone();
        let roll = Part::Roll(members.iter().map(Entry::id).collect(), departures);
        let parts = [Part::Terms(Box::new(terms)), Part::Banned(banned)]
            .into_iter()
            .chain(members.into_iter().map(Part::Entry))
            .chain([roll, Part::Lineup(lineup), Part::Stage(stage)])
            .chain(outcomes.into_iter().map(Part::Outcome))
            .chain(chat.into_iter().map(Part::Line))
            .chain([Part::Summary(summary)]);
        Edition(parts.map(|part| codec::encode(&Message::Part(part))).map(|bytes| (xxh3_64(&bytes), bytes)).collect())
    }

    /// Every version has another summary, and that is the last part.
    pub fn is_sent(&self, sent: &Sent) -> bool {
        self.0.last().is_some_and(|(hash, _)| sent.0.binary_search(hash).is_ok())
    }

    pub fn send(&self, link: &mut Link, sent: &mut Sent) {
        let lacked = self.0.iter().filter(|(hash, _)| sent.0.binary_search(hash).is_err());
        lacked.for_each(|(_, bytes)| link.post(Lane::Control, bytes));
        sent.0 = self.0.iter().map(|(hash, _)| *hash).collect();
        sent.0.sort_unstable();
    }
}

/// A view as far as its parts have come.
#[derive(Default)]
pub(super) struct Assembly(Option<View>);

impl Assembly {
    /// Takes a part, and returns the view if that completes a version of it.
    pub fn add(&mut self, part: Part) -> Result<Option<View>, Malformed> {
        let Some(view) = &mut self.0 else {
            let Part::Terms(terms) = part else { return Err(Malformed) };
            self.0 = Some(View::new(*terms));
            return Ok(None);
        };
        match part {
            Part::Terms(terms) => view.terms = *terms,
            Part::Banned(banned) => view.banned = banned,
            Part::Entry(entry) => match view.entry_mut(entry.id()) {
                Some(known) => *known = entry,
                // Those who have left stay until the roll comes.
                None => push_within(&mut view.members, entry, 2 * limits::PARTY),
            },
            Part::Roll(order, departures) => {
                let mut known = std::mem::take(&mut view.members);
                for id in order {
                    let at = known.iter().position(|entry| entry.id() == id).ok_or(Malformed)?;
                    view.members.push(known.swap_remove(at));
                }
                view.departures = departures;
            }
            Part::Lineup(lineup) => view.lineup = lineup,
            Part::Stage(stage) => view.stage = stage,
            Part::Outcome(outcome) => {
                view.outcomes.retain(|known| known.number < outcome.number);
                push_within(&mut view.outcomes, outcome, OUTCOMES);
            }
            Part::Line(line) => {
                view.chat.retain(|known| known.id != line.id);
                push_within(&mut view.chat, line, LINES);
            }
            Part::Summary(summary) => {
                view.outcomes.retain(|known| known.number < summary.finished);
                view.summary = summary;
                return if view.is_valid() { Ok(Some(view.clone())) } else { Err(Malformed) };
            }
        }
        Ok(None)
    }
}
