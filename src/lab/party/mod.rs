//! Plays a party in virtual time, with actions and faults at any moment, and then demands that it heals.

mod audit;
mod bout;
mod echo;
mod person;
mod reach;

use std::time::Duration;

use self::audit::Audit;
use self::bout::Bout;
use self::echo::Echoing;
use self::person::{Person, millis, shuffle};
use self::reach::{Reach, stayers};
use super::dice::Dice;
use super::wiretap::{Digest, Wiretap};
use super::{Outcome, repeatable, unpanicked};
use crate::math::Rng;
use crate::party::{Party, Phase};
use crate::transport::{Conditions, Network};
use crate::{Absence, Config, Time};

const TICK_RATE: u32 = 30;
/// For this long anything may happen.
const TURMOIL: Duration = Duration::from_secs(9);
/// After that the party has this long to be one again, and then as long to finish a match.
const HEALING: Duration = Duration::from_secs(40);
const MOST_PEOPLE: usize = 8;

/// Plays the party that `seed` generates, on the lab's own game. Its members choose, chat, queue and play while they
/// come, go, crash and are cut off. The outcome has no reports.
pub fn play_party(seed: u64) -> Outcome {
    let mut night = Night::new(seed);
    let violation = unpanicked(|| night.play()).err();
    let (log, digest, (peers, spectators)) = (night.log, night.digest.value(), Default::default());
    Outcome { ok: violation.is_none(), violation, peers, spectators, referee: None, log, digest }
}

struct Night {
    dice: Dice,
    network: Network,
    conditions: Conditions,
    secure: bool,
    config: Config,
    /// Each has its index as its address. The first opens the party.
    people: Vec<Person>,
    /// The links that are cut, and until when.
    cuts: Vec<(u64, u64, Time)>,
    /// Whether a machine may be cut off or frozen for longer than the timeout.
    has_outages: bool,
    audit: Audit,
    log: Vec<String>,
    digest: Digest,
}

impl Night {
    fn new(seed: u64) -> Night {
        let (mut dice, network) = (Dice(Rng::new(seed)), Network::new(seed));
        let conditions = Conditions {
            delay: millis(&mut dice, 2, 70),
            jitter: millis(&mut dice, 0, 10),
            loss: dice.pick(&[0.0, 0.0, 0.02, 0.1]),
            duplicate: dice.pick(&[0.0, 0.02]),
            path_bytes: dice.one_in(8).then_some(548),
            router: dice.one_in(4),
            ..Conditions::default()
        };
        network.set_conditions(conditions.clone()).expect("they are within the limits");
        let config = Config {
            tick_rate: TICK_RATE,
            check_every: Some(5),
            timeout: Duration::from_secs(2),
            stall_timeout: Duration::from_secs(4),
            absence: dice.pick(&[Absence::Continue, Absence::Wait(Duration::from_secs(5))]),
            password: dice.one_in(12).then(|| "sesame".into()),
            ..Config::default()
        };
        let (secure, has_outages) = (!dice.one_in(3), dice.one_in(2));
        let audit = Audit::new(dice.one_in(4), has_outages);
        let (people, cuts, mut log, digest) = <(_, _, Vec<_>, _)>::default();
        log.push(format!("{conditions:?}, {:?}, referee {}", config.absence, audit.refereed));
        Night { dice, network, conditions, secure, config, people, cuts, has_outages, audit, log, digest }
    }

    fn note(&mut self, at: usize, words: impl std::fmt::Display) {
        self.log.push(format!("{:>6} ms  {at}: {words}", Duration::from(self.network.time()).as_millis()));
    }

    fn open(&mut self) {
        self.people.push(Person::new(0, true, Vec::new()));
        self.start(0);
        (0..self.dice.range(2, 4)).for_each(|_| self.arrive());
    }

    fn play(&mut self) -> Result<(), String> {
        self.open();
        while self.network.time() < TURMOIL.into() {
            self.stir();
            self.step(6)?;
        }
        self.note(0, "the faults are over");
        let reunite = |night: &mut Night| night.heal("the party is not one again", Night::is_one);
        reunite(self).or_else(|failure| if self.remove_stranded() { reunite(self) } else { Err(failure) })?;
        self.people.iter_mut().filter_map(|it| it.party.as_mut()).for_each(|party| party.set_playing(true));
        let finished = |night: &Night| night.stayers().next().and_then(|it| it.outcomes().last()).map(|it| it.number);
        let before = finished(self);
        self.heal("no more matches are finished", |night| {
            let has_company = night.stayers().filter(|party| party.members().iter().any(|it| it.local)).count() >= 2;
            !has_company || (finished(night) > before && night.is_one())
        })
    }

    fn heal(&mut self, failure: &str, done: impl Fn(&Night) -> bool) -> Result<(), String> {
        let deadline = self.network.time() + HEALING;
        while !done(self) {
            (0..4).try_for_each(|_| self.step(1))?;
            if self.network.time() > deadline {
                let state = |it: &Party<Bout, Echoing>| format!("{it:?}, {:?}", it.standing());
                return Err(format!("{failure}: {:?}", Vec::from_iter(self.stayers().map(state))));
            }
        }
        Ok(())
    }

    /// Removes each part of the party that has no way to find the rest. Returns whether there was one.
    fn remove_stranded(&mut self) -> bool {
        let before = self.stayers().count();
        while let Some(part) = self.reach().smallest_stranded(&self.people) {
            for at in part {
                self.note(at as usize, "is stranded");
                self.people[at as usize].party = None;
            }
        }
        self.stayers().count() < before
    }

    fn reach(&self) -> Reach {
        Reach { refereed: self.audit.refereed, router: self.conditions.router }
    }

    fn stayers(&self) -> impl Iterator<Item = &Party<Bout, Echoing>> {
        stayers(&self.people).map(|(_, party)| party)
    }

    /// Whether all who stay are in one party, and agree on it.
    fn is_one(&self) -> bool {
        let picture = |party: &Party<Bout, Echoing>| {
            let members = party.members().into_iter().map(|it| (it.id, it.place, it.wins, it.host, it.away));
            (Vec::from_iter(members), party.settings().cloned(), party.outcomes().to_vec())
        };
        let Some(first) = self.stayers().next().map(picture) else { return true };
        let is_listed = |party: &Party<_, _>| party.members().iter().all(|member| !(member.local && member.away));
        let members = Vec::from_iter(first.0.iter().map(|member| member.0));
        let parties = self.people.iter().filter_map(|it| it.party.as_ref());
        let heads = parties.filter(|it| it.standing().0 && self.reach().can_hear_from(it, &members));
        self.people.iter().all(|person| person.restarts.is_none())
            && heads.count() == 1
            && self
                .stayers()
                .all(|party| party.phase() != Phase::Connecting && is_listed(party) && picture(party) == first)
    }

    /// A display frame of every machine. One in `reluctance` says that it is ready.
    fn step(&mut self, reluctance: u32) -> Result<(), String> {
        let now = self.network.time() + Duration::from_secs(1) / TICK_RATE;
        self.network.set_time(now);
        for (from, to, _) in self.cuts.extract_if(.., |cut| cut.2 <= now) {
            self.network.set_cut(from, to, false);
        }
        for at in 0..self.people.len() {
            if self.people[at].restarts.take_if(|due| *due <= now).is_some() {
                self.note(at, "restarts");
                self.start(at);
            }
            let (person, mut lines) = (&mut self.people[at], Vec::new());
            if now < person.frozen_until {
                continue;
            }
            person.update(now);
            let verdict = self.audit.check(person, |line| lines.push(line));
            if self.dice.one_in(reluctance) {
                person.get_ready();
            }
            person.party.take_if(|party| party.is_over());
            lines.into_iter().for_each(|line| self.note(at, line));
            verdict.map_err(|cause| format!("machine {at}: {cause}"))?;
        }
        Ok(())
    }

    fn start(&mut self, at: usize) {
        let (person, mut config) = (&mut self.people[at], self.config.clone());
        person.met.clear();
        repeatable(&mut config, self.dice.0.next_u64());
        (config.name, config.token) = (format!("p{at}"), person.token.clone());
        let mut endpoint = self.network.endpoint(person.address);
        endpoint.set_secure(self.secure);
        let socket = Echoing::new(Wiretap { endpoint, digest: self.digest.clone() });
        let made = match (person.hosts, self.audit.refereed) {
            (true, true) => Party::referee(Bout, config, socket),
            (true, false) => Party::host(Bout, config, socket),
            (false, _) => Party::join_any(Bout, config, socket, &person.known),
        };
        let party = person.party.insert(made.expect("the settings are within the limits"));
        if let Some(mut settings) = party.settings().cloned().filter(|_| person.token.is_none()) {
            shuffle(&mut settings, &mut self.dice);
            party.set_settings(settings).expect("they are within the limits");
        }
        self.audit.restart(person.address);
    }

    /// A newcomer dials one who is in, which has forwarded its port for that.
    fn arrive(&mut self) {
        let hosts = Vec::from_iter(self.people.iter().filter(|it| it.is_in() && !it.excused).map(|it| it.address));
        let (at, door) = (self.people.len(), self.dice.pick(&hosts));
        let open = Conditions { router: false, ..self.conditions.clone() };
        self.network.set_link(at as u64, door, open).expect("they are within the limits");
        self.people.push(Person::new(at as u64, false, vec![door]));
        self.note(at, format_args!("arrives through {door}"));
        self.start(at);
    }

    /// Makes something happen, now and then. A fault often follows an action at once.
    fn stir(&mut self) {
        let at = self.dice.index(self.people.len());
        let awake = self.network.time() >= self.people[at].frozen_until;
        let action = (awake && self.dice.one_in(8)).then(|| self.people[at].act(&mut self.dice)).flatten();
        if let Some((action, result)) = &action {
            self.note(at, format_args!("{action}: {result:?}"));
        }
        if self.people[at].is_in() && awake && self.dice.one_in(if action.is_some() { 12 } else { 70 }) {
            self.strike(at);
        }
    }

    fn strike(&mut self, at: usize) {
        let (now, fault) = (self.network.time(), self.dice.index(8));
        let outage = millis(&mut self.dice, 100, if self.has_outages { 7000 } else { 400 });
        let other = self.dice.index(self.people.len());
        let victim = if fault == 3 { other } else { at };
        // The party must live on in others, and nobody who is on the way in may lose its only door.
        let others = self.people.iter().filter(|it| it.address != victim as u64 && !it.excused);
        let staying = others.clone().filter(|it| it.is_in() && it.party.as_ref().is_some_and(has_company)).count();
        let is_door = others.filter(|it| !it.is_in()).any(|it| it.known.contains(&(victim as u64)));
        let may_go = staying >= 2 && !is_door && !(self.audit.refereed && victim == 0);
        match fault {
            0 | 1 if may_go => self.kill(at, fault == 0),
            2 if may_go => {
                self.note(at, "leaves");
                self.people[at].excused = true;
                self.people[at].party.iter_mut().for_each(Party::leave);
            }
            3 if may_go => {
                let id = self.people[other].party.as_ref().map(Party::id);
                if id.zip(self.people[at].party.as_mut()).is_some_and(|(id, party)| party.kick(id).is_ok()) {
                    self.note(at, format_args!("kicks {other}"));
                    self.people[other].excused = true;
                }
            }
            4 if self.people.len() < MOST_PEOPLE && !self.people[at].excused => self.arrive(),
            5 => {
                self.note(at, format_args!("freezes for {outage:?}"));
                self.people[at].frozen_until = now + outage;
            }
            6 | 7 => {
                let far = if fault == 6 { 0..MOST_PEOPLE } else { other..other + 1 };
                self.note(at, format_args!("is cut off from {far:?} for {outage:?}"));
                for (from, to) in far.flat_map(|far| [(at as u64, far as u64), (far as u64, at as u64)]) {
                    self.network.set_cut(from, to, true);
                    self.cuts.push((from, to, now + outage));
                }
            }
            _ => {}
        }
    }

    fn kill(&mut self, at: usize, returns: bool) {
        self.note(at, "is killed");
        let (person, delay) = (&mut self.people[at], millis(&mut self.dice, 50, 5000));
        // Its socket goes first, so that no goodbye gets out.
        drop(self.network.endpoint(person.address));
        let Some(party) = person.party.take() else { return };
        person.known.splice(..0, party.addresses());
        person.restarts = returns.then_some(self.network.time() + delay);
    }
}

/// Whether a peer knows of others who are there.
fn has_company(party: &Party<Bout, Echoing>) -> bool {
    party.members().iter().filter(|member| !member.away).count() >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_message_from_a_head_or_a_member_makes_a_peer_panic() {
        for seed in 0..60 {
            let mut night = Night::new(seed);
            night.open();
            for frame in 0..200 {
                for party in night.people.iter_mut().filter_map(|it| it.party.as_mut()).filter(|_| frame % 50 == 10) {
                    party.suffer_meddling(night.dice.0.next_u64());
                }
                night.stir();
                // Those who are lied to break the lab's rules, and only a panic counts.
                let _ = night.step(3);
            }
        }
    }

    #[test]
    fn a_match_that_nobody_within_reach_plays_is_abandoned() {
        // Its last player is lost while another takes its seat again; before that one has the state; after a tie;
        // while one who was dropped looks for it; and when only spectators are left.
        for seed in [182_996_767, 7805, 5621, 15_780, 400_103_457] {
            let outcome = play_party(seed);
            let mut healing = outcome.log.iter().skip_while(|line| !line.contains("faults are over"));
            assert_eq!(outcome.violation, None, "seed {seed}");
            assert!(healing.any(|line| line.contains("MatchAbandoned")), "seed {seed}");
        }
    }

    #[test]
    fn a_head_behind_a_router_finds_a_half_whose_head_it_has_never_met() {
        assert_eq!(play_party(215_328_915).violation, None);
    }

    #[test]
    fn a_head_yields_to_a_larger_stranger_whom_its_members_follow() {
        assert_eq!(play_party(300_000_166).violation, None);
    }

    #[test]
    fn a_newcomer_who_meets_a_restarted_host_first_does_not_cost_the_party_its_results() {
        assert_eq!(play_party(300_009_189).violation, None);
    }

    #[test]
    fn an_heir_who_restarts_with_the_host_does_not_cost_the_party_its_results() {
        for seed in [400_121_012, 400_127_707] {
            assert_eq!(play_party(seed).violation, None, "seed {seed}");
        }
    }

    #[test]
    fn a_member_that_only_a_lost_head_had_admitted_finds_those_who_went_back_to_the_first() {
        let outcome = play_party(400_001_090);
        assert_eq!(outcome.violation, None);
        assert!(!outcome.log.iter().any(|line| line.contains("is stranded")));
    }

    #[test]
    fn behind_routers_a_part_that_none_of_the_rest_has_met_is_excused() {
        let outcome = play_party(400_000_832);
        assert_eq!(outcome.violation, None);
        assert_eq!(outcome.log.iter().filter(|line| line.contains("is stranded")).count(), 1);
    }

    #[test]
    fn a_line_that_is_said_as_a_successor_takes_a_later_view_reaches_everyone() {
        let outcome = play_party(400_222_710);
        assert_eq!(outcome.violation, None);
        assert!(outcome.log.iter().any(|line| line.contains("  2: Chat") && line.contains("\"1 0\"")));
    }

    #[test]
    fn generated_parties_pass_and_repeat_exactly() {
        let outcomes = Vec::from_iter((0..40).map(play_party));
        outcomes.iter().enumerate().for_each(|(seed, outcome)| assert_eq!(outcome.violation, None, "seed {seed}"));
        assert_eq!(play_party(7), outcomes[7]);
        let count = |words| outcomes.iter().flat_map(|it| &it.log).filter(|line| line.contains(words)).count();
        for words in ["is killed", "restarts", "the host is", "MatchFinished", "MatchAbandoned", "seats p", "Chat"] {
            assert!(count(words) >= 5, "{words}");
        }
    }
}
