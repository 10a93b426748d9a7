//! Which parts of a party can find each other. The lab demands nothing of those that cannot.

use super::bout::Bout;
use super::echo::Echoing;
use super::person::Person;
use crate::party::{MemberId, Party};

type Stayer<'a> = (&'a Person, &'a Party<Bout, Echoing>);

/// Those who are running, and have neither left nor been kicked.
pub(super) fn stayers(people: &[Person]) -> impl Iterator<Item = Stayer<'_>> {
    people.iter().filter(|person| !person.excused).filter_map(|person| Some((person, person.party.as_ref()?)))
}

pub(super) struct Reach {
    /// Everyone can dial a referee.
    pub refereed: bool,
    pub router: bool,
}

impl Reach {
    /// One of the two must have met the other. Behind routers, each must have.
    fn can_meet(&self, one: &Stayer<'_>, other: &Stayer<'_>) -> bool {
        let (knows, is_known) = (one.0.met.contains(&other.1.id()), other.0.met.contains(&one.1.id()));
        self.refereed || if self.router { knows && is_known } else { knows || is_known }
    }

    /// The addresses of those who follow `head`, if none of them can meet any of the rest.
    fn stranded_with(&self, head: MemberId, people: &[Person]) -> Option<Vec<u64>> {
        let follows = |(_, party): &Stayer<'_>| party.members().iter().any(|it| it.host && it.id == head);
        let (part, rest): (Vec<_>, Vec<_>) = stayers(people).partition(follows);
        let meets = part.iter().any(|one| rest.iter().any(|other| self.can_meet(one, other)));
        (!(part.is_empty() || rest.is_empty() || meets)).then(|| part.iter().map(|it| it.0.address).collect())
    }

    /// The addresses of the smallest part that cannot find the rest.
    pub fn smallest_stranded(&self, people: &[Person]) -> Option<Vec<u64>> {
        let heads = stayers(people).filter(|(_, party)| party.standing().0);
        heads.filter_map(|(_, head)| self.stranded_with(head.id(), people)).min_by_key(Vec::len)
    }

    /// Whether `head` can learn of the party of these members. One who was kicked out of reach heads a party of its own.
    /// It is told only if it still has one of them to dial, and no router keeps it out.
    pub fn can_hear_from(&self, head: &Party<Bout, Echoing>, members: &[MemberId]) -> bool {
        let is_shut_out = self.router && !self.refereed && !members.contains(&head.id());
        !is_shut_out && head.members().iter().any(|it| members.contains(&it.id))
    }
}
