//! Many refereed parties on one transport.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::port::{self, Shared, Tag};
use super::start::{self, Part};
use super::{Party, Settings};
use crate::driver::within;
use crate::link::{self, Addr, Allowance, Entropy};
use crate::transport::{Transport, Udp};
use crate::{Config, Error, Game, Time};

/// The parties that it holds at most, until that is set.
const CAPACITY: usize = 256;
/// A party that has been empty for this long is closed.
const IDLE: Duration = Duration::from_secs(10);
const SWEEP: Duration = Duration::from_secs(1);
/// A referee steers its clients by when it reads their packets.
const POLL: Duration = Duration::from_millis(4);

/// Referees many parties on one port. Those who [join](Party::join) it with the same
/// [`party_code`](Config::party_code) meet in one party, which opens when the first comes and closes after the last.
pub struct Server<G: Game, T: Transport = Udp> {
    /// Each with when it last had a member.
    parties: BTreeMap<Tag, (Party<G, T>, Time)>,
    /// A match's datagrams name no party, so they go where their sender is a member.
    homes: BTreeMap<Addr, Tag>,
    game: G,
    config: Config,
    settings: Settings,
    capacity: usize,
    openings: Allowance,
    entropy: Entropy,
    shared: Shared<T>,
    last_poll: Option<Time>,
    sweep_due: Time,
}

impl<G: Game + Clone, T: Transport> Server<G, T> {
    /// A server whose parties each have a clone of `game`, and `config` as a [referee](Party::referee) takes it.
    pub fn new(game: G, config: Config, transport: T) -> Result<Self, Error> {
        start::validate(&game, &config, &transport)?;
        let (parties, homes, last_poll, sweep_due) = Default::default();
        let (settings, entropy, shared) = (Settings::new(&config), config.entropy()?, Shared::new(transport));
        let (capacity, openings) = (CAPACITY, Allowance::new(50, 50));
        Ok(Server { parties, homes, game, config, settings, capacity, openings, entropy, shared, last_poll, sweep_due })
    }

    /// Sets what the parties that open from now on begin with.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        settings.validate().map(|()| self.settings = settings)
    }

    /// Sets how many parties it holds, 256 at first. Beyond that a new code gets no answer.
    pub fn set_capacity(&mut self, parties: usize) -> Result<(), Error> {
        within("capacity", parties, 1, 1 << 16).map(|()| self.capacity = parties)
    }

    /// The parties that are open, for their events, their matches and their recordings.
    pub fn parties(&mut self) -> impl Iterator<Item = &mut Party<G, T>> {
        self.parties.values_mut().map(|(party, _)| party)
    }

    /// When the next poll has work.
    pub fn next_update(&self) -> Time {
        self.last_poll.unwrap_or_default() + POLL
    }

    /// Does all that is due at `now`, in every party and its match.
    pub fn poll(&mut self, now: Time) {
        let elapsed = self.last_poll.replace(now).map_or(Duration::ZERO, |last| now.since(last));
        self.parties().for_each(|party| party.elapse(now));
        let most = port::DATAGRAMS + 64 * self.parties.len();
        self.shared.clone().read(elapsed, most, |from, datagram| self.receive(now, from, datagram));
        for (tag, (party, _)) in &mut self.parties {
            let due = party.upkeep_due;
            party.settle();
            if party.upkeep_due != due {
                self.homes.extend(party.followers().map(|address| (address, *tag)));
            }
            party.current_mut().into_iter().for_each(|current| current.poll(now));
        }
        if now >= self.sweep_due {
            self.sweep(now);
        }
    }

    fn receive(&mut self, now: Time, from: Addr, datagram: &[u8]) {
        let own = port::unwrap(datagram);
        // A spectator from outside, or a player who expects no party, can mean only the one with no code.
        let tag = own.map(|it| *it.0).or(self.homes.get(&from).copied()).unwrap_or_else(|| port::tag(""));
        if !self.parties.contains_key(&tag)
            && self.parties.len() < self.capacity
            && link::is_hello(own.map_or(datagram, |it| it.1))
            && self.openings.spend(self.shared.now())
        {
            let (entropy, part) = (Entropy::new(self.entropy.secret()), Part::Referee(self.settings.clone()));
            let mut party =
                Party::new(self.game.clone(), self.config.clone(), entropy, (self.shared.clone(), tag), part);
            party.elapse(now);
            self.parties.insert(tag, (party, now));
        }
        match (self.parties.get_mut(&tag), own) {
            (Some((party, _)), Some((_, rest))) => party.receive_own(from, rest),
            (Some((party, _)), None) => party.receive_match(from, datagram),
            (None, _) => {}
        }
    }

    fn sweep(&mut self, now: Time) {
        self.sweep_due = now + SWEEP;
        self.parties.retain(|_, (party, used)| {
            *used = if party.view().is_some_and(|view| !view.members.is_empty()) { now } else { *used };
            now.since(*used) < IDLE && !party.is_over()
        });
        let homes = self.parties.iter().flat_map(|(tag, (party, _))| party.followers().map(|address| (address, *tag)));
        self.homes = homes.collect();
    }
}

impl<G: Game, T: Transport> Party<G, T> {
    fn followers(&self) -> impl Iterator<Item = Addr> {
        let net = &self.membership.net;
        net.all.iter().filter(|contact| contact.wish.is_some()).map(|contact| net.link(contact).address)
    }
}

impl<G: Game, T: Transport> fmt::Debug for Server<G, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({:?}, {} parties)", self.game.id(), self.parties.len())
    }
}
