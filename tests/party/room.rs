//! A small game, and a room of people who play it.

use std::io;
use std::time::Duration;

use tickback::party::{Event, Member, Party, Phase, Place, Settings};
use tickback::transport::{Conditions, Endpoint, Network, Transport};
use tickback::{Config, Game, Seat, Setup, Tick, Time, lab};

pub const FRAME: Duration = Duration::from_nanos(16_666_667);

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// After 90 frames the seat with the highest input wins. The field stands for a difference in the game's data.
#[derive(Clone)]
pub struct Highest(pub u64);

impl Game for Highest {
    type State = u64;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "highest"
    }

    fn start(&self, setup: &Setup) -> u64 {
        setup.loadouts.iter().flatten().fold(setup.seed ^ self.0, |hash, &byte| hash.rotate_left(7) ^ u64::from(byte))
    }

    fn step(&self, hash: &mut u64, tick: &mut Tick<'_, Self>) {
        *hash = tick.inputs().iter().fold(*hash, |hash, &input| hash.rotate_left(5) ^ u64::from(input));
        let best = tick.players().max_by_key(|(_, input)| **input).map(|(seat, _)| seat);
        if let Some(best) = best.filter(|_| tick.frame().0 >= 89) {
            tick.finish(best);
        }
    }
}

/// Keeps all that it sends, and counts what it receives.
pub struct Tap {
    endpoint: Endpoint,
    pub sent: Vec<Vec<u8>>,
    /// With headers.
    pub bytes: [usize; 2],
}

impl Transport for Tap {
    type Address = u64;

    fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
        self.sent.push(datagram.to_vec());
        self.bytes[0] += datagram.len() + 28;
        self.endpoint.send(now, to, datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        let arrival = self.endpoint.receive(now, buffer)?;
        self.bytes[1] += arrival.map_or(0, |it| it.1 + 28);
        Ok(arrival)
    }

    fn is_secure(&self) -> bool {
        self.endpoint.is_secure()
    }
}

pub struct Person {
    pub party: Party<Highest, Tap>,
    pub events: Vec<Event>,
    /// It presses this, so the higher wins.
    pub skill: u8,
    pub address: u64,
}

pub struct Room {
    pub network: Network,
    pub people: Vec<Person>,
    pub secure: bool,
    /// The time between two updates.
    pub step: Duration,
    /// Whether everyone says ready at once.
    pub eager: bool,
    made: u64,
}

pub fn link(round_trip: u64) -> Conditions {
    let mut conditions = Conditions::default();
    conditions.delay = ms(round_trip) / 2;
    conditions
}

impl Room {
    pub fn empty(conditions: Conditions) -> Room {
        let network = Network::new(1);
        network.set_conditions(conditions).unwrap();
        Room { network, people: Vec::new(), secure: false, step: FRAME, eager: false, made: 0 }
    }

    /// A host and its guests, who have come one after the other.
    pub fn of(count: usize, change: impl FnOnce(&mut Settings)) -> Room {
        let mut room = Room::empty(link(60));
        room.fill(count, change);
        room
    }

    pub fn fill(&mut self, count: usize, change: impl FnOnce(&mut Settings)) {
        self.add(0, |config, tap| Party::host(Highest(0), config, tap));
        self.change(0, change);
        for address in 1..count as u64 {
            self.join(address, 0);
            self.until(|room| room.party(address as usize).phase() != Phase::Connecting);
        }
        self.run(ms(300));
    }

    pub fn config(&mut self, address: u64) -> Config {
        let mut config = Config::default();
        self.made += 1;
        lab::repeatable(&mut config, self.made);
        config.name = format!("p{address}");
        config
    }

    pub fn tap(&self, address: u64) -> Tap {
        let mut endpoint = self.network.endpoint(address);
        endpoint.set_secure(self.secure);
        Tap { endpoint, sent: Vec::new(), bytes: [0; 2] }
    }

    pub fn add(
        &mut self,
        address: u64,
        make: impl FnOnce(Config, Tap) -> Result<Party<Highest, Tap>, tickback::Error>,
    ) {
        let party = make(self.config(address), self.tap(address)).unwrap();
        self.people.push(Person { party, events: Vec::new(), skill: address as u8 + 1, address });
    }

    pub fn join(&mut self, address: u64, through: u64) {
        self.add(address, |config, tap| Party::join(Highest(0), config, tap, through));
    }

    /// Ends a process with no goodbye, and returns how it can come back.
    pub fn kill(&mut self, at: usize) -> (Option<tickback::SeatToken>, Vec<u64>) {
        let Person { party, address, .. } = self.people.remove(at);
        drop(self.network.endpoint(address));
        (party.seat_token(), party.addresses())
    }

    pub fn party(&self, at: usize) -> &Party<Highest, Tap> {
        &self.people[at].party
    }

    pub fn at(&mut self, at: usize) -> &mut Party<Highest, Tap> {
        &mut self.people[at].party
    }

    pub fn change(&mut self, at: usize, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.party(at).settings().unwrap().clone();
        change(&mut settings);
        self.at(at).set_settings(settings).unwrap();
    }

    /// How one person sees another.
    pub fn sees(&self, at: usize, other: usize) -> Member {
        self.party(at).members().into_iter().find(|member| member.id == self.party(other).id()).unwrap()
    }

    /// The names of the players, as one person sees them.
    pub fn seated(&self, at: usize) -> Vec<String> {
        let (members, seats) = (self.party(at).members(), self.party(at).settings().unwrap().seats as u8);
        let name = |seat| members.iter().find(|it| it.place == Place::Seat(Seat(seat))).map(|it| it.name.clone());
        (0..seats).map(|seat| name(seat).unwrap_or_default()).collect()
    }

    pub fn tick(&mut self) {
        self.network.set_time(self.network.time() + self.step);
        for Person { party, events, skill, .. } in &mut self.people {
            party.update(self.network.time(), *skill);
            events.extend(party.events());
            if self.eager {
                let _ = party.set_ready(true);
            }
        }
    }

    pub fn run(&mut self, span: Duration) {
        let end = self.network.time() + span;
        self.until(|room| room.network.time() >= end);
    }

    /// Returns how long it took.
    #[track_caller]
    pub fn until(&mut self, done: impl Fn(&Room) -> bool) -> Duration {
        let start = self.network.time();
        while !done(self) {
            self.tick();
            let parties = || Vec::from_iter(self.people.iter().map(|person| &person.party));
            assert!(self.network.time().since(start) < ms(100_000), "in vain: {:#?}", parties());
        }
        self.network.time().since(start)
    }

    /// Plays until everyone who is in has this many results, and checks that they are the same.
    #[track_caller]
    pub fn play(&mut self, matches: usize) {
        let staying = |person: &&Person| !matches!(person.party.phase(), Phase::Ended(_));
        self.eager = true;
        self.until(|room| room.people.iter().filter(staying).any(|it| it.party.outcomes().len() >= matches));
        self.eager = false;
        self.people.iter_mut().for_each(|person| _ = person.party.set_ready(false));
        self.until(|room| room.people.iter().filter(staying).all(|it| it.party.outcomes().len() >= matches));
        let all = Vec::from_iter(self.people.iter().filter(staying).map(|person| person.party.outcomes()));
        assert!(all.iter().all(|outcomes| *outcomes == all[0]), "{all:#?}");
    }

    /// Who played each match, such as "p0 p1".
    pub fn pairings(&self, at: usize) -> Vec<String> {
        self.party(at).outcomes().iter().map(|outcome| outcome.names.join(" ")).collect()
    }

    /// Has everyone say ready, and waits until this person's match has run some frames.
    pub fn begin(&mut self, at: usize) {
        self.people.iter_mut().for_each(|person| _ = person.party.set_ready(true));
        self.until(|room| room.party(at).phase() == Phase::Playing);
        self.until(|room| room.party(at).current().is_some_and(|net| (20..80).contains(&net.confirmed_frame().0)));
    }

    /// Whether `bytes` were in any datagram that this person has sent.
    pub fn has_sent(&self, at: usize, bytes: &[u8]) -> bool {
        self.party(at).with_transport(|tap| tap.sent.iter().any(|it| it.windows(bytes.len()).any(|it| it == bytes)))
    }
}
