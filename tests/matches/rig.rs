//! A small game, and a table of peers that play it.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use tickback::transport::{Conditions, Endpoint, Network, Transport};
use tickback::{Config, Event, Frame, Game, Match, Seat, Seats, Setup, Tick, Time, lab};

pub const FRAME: Duration = Duration::from_nanos(16_666_667);

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Mixes all that it is given into a hash. An input's high byte is an effect, and 0xffff wins the match.
#[derive(Clone)]
pub struct Mix {
    pub id: &'static str,
    pub version: u32,
    pub salt: u64,
    /// A frame on which this copy of the game goes wrong.
    pub bug: Option<Frame>,
}

pub const MIX: Mix = Mix { id: "mix", version: 0, salt: 0, bug: None };
pub const WIN: u16 = 0xffff;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct World {
    pub hash: u64,
    pub commands: u32,
    pub last: u16,
    pub present: Seats,
}

impl Game for Mix {
    type State = World;
    type Input = u16;
    type Effect = u8;

    fn id(&self) -> &str {
        self.id
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn start(&self, setup: &Setup) -> World {
        let bytes = setup.loadouts.iter().flatten().chain(&setup.settings);
        World { hash: bytes.fold(setup.seed ^ self.salt, |hash, &byte| stir(hash, byte.into())), ..World::zeroed() }
    }

    fn step(&self, world: &mut World, tick: &mut Tick<'_, Self>) {
        for seat in tick.present().iter() {
            let input = tick.inputs()[seat.index()];
            world.hash = stir(world.hash, u64::from(input) << 8 | u64::from(seat.0));
            match input {
                WIN => tick.finish(seat),
                0x100.. => tick.emit((input >> 8) as u8),
                _ => {}
            }
        }
        for (seat, bytes) in tick.commands() {
            world.commands += 1;
            world.hash = bytes.iter().fold(stir(world.hash, seat.0.into()), |hash, &byte| stir(hash, byte.into()));
        }
        world.hash ^= u64::from(self.bug == Some(tick.frame()));
        (world.last, world.present) = (tick.inputs()[0], tick.present());
    }

    fn merge(&self, earlier: u16, later: u16) -> u16 {
        earlier | later
    }
}

fn stir(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// Changes on every third frame, so that most guesses over a distance are wrong.
pub fn busy(seat: Seat, frame: Frame) -> u16 {
    (stir(frame.0 / 3, seat.0.into()) % 251) as u16
}

pub fn config(change: impl FnOnce(&mut Config)) -> Config {
    let mut config = Config::default();
    config.seed = Some(7);
    change(&mut config);
    config
}

/// The state after `frames` of offline play.
pub fn offline(seats: usize, frames: u64, inputs: impl Fn(Seat, Frame) -> u16) -> World {
    let mut net = Match::offline(MIX, config(|it| it.seats = seats)).unwrap();
    (0..frames).for_each(|_| assert!(net.tick(Time::ZERO, &inputs).advanced));
    *net.state().unwrap()
}

/// What a test can see of a peer's socket, and do to it.
#[derive(Default)]
pub struct Tamper {
    pub sent: Vec<Vec<u8>>,
    pub addressed: BTreeSet<u64>,
    pub fail_sends: bool,
    pub reset_between_packets: bool,
    reset_next: bool,
}

pub struct Socket {
    pub endpoint: Endpoint,
    pub tamper: Arc<Mutex<Tamper>>,
}

impl Transport for Socket {
    type Address = u64;

    fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
        let mut tamper = self.tamper.lock().unwrap();
        if tamper.fail_sends {
            return Err(io::ErrorKind::NetworkUnreachable.into());
        }
        tamper.addressed.insert(*to);
        tamper.sent.push(datagram.to_vec());
        self.endpoint.send(now, to, datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        let mut tamper = self.tamper.lock().unwrap();
        tamper.reset_next = tamper.reset_between_packets && !tamper.reset_next;
        if tamper.reset_next { Err(io::ErrorKind::ConnectionReset.into()) } else { self.endpoint.receive(now, buffer) }
    }

    fn is_secure(&self) -> bool {
        self.endpoint.is_secure()
    }

    fn max_datagram(&self) -> usize {
        self.endpoint.max_datagram()
    }
}

pub struct Peer<G: Game = Mix> {
    pub net: Match<G, Socket>,
    pub events: Vec<Event<G::Effect>>,
    pub tamper: Arc<Mutex<Tamper>>,
    /// Whether the table updates it.
    pub alive: bool,
}

impl<G: Game> Peer<G> {
    pub fn departures(&self) -> Vec<(Seats, Frame)> {
        self.events
            .iter()
            .filter_map(|it| if let Event::Left(seats, frame) = *it { Some((seats, frame)) } else { None })
            .collect()
    }
}

#[derive(Clone, Copy)]
pub enum Role {
    Host,
    Referee,
    Join(u64),
    Watch(u64),
}

/// Peer `n` has address `n`, unless a test gives it another.
pub struct Table<G: Game = Mix> {
    pub network: Network,
    pub now: Time,
    pub peers: Vec<Peer<G>>,
    pub secure: bool,
}

pub fn link(round_trip_ms: u64, loss: f64) -> Conditions {
    let mut conditions = Conditions::default();
    (conditions.delay, conditions.loss) = (ms(round_trip_ms) / 2, loss);
    conditions
}

impl Table {
    /// `peers` players in the order of their seats, each with these settings.
    pub fn of(peers: usize, conditions: Conditions, change: impl Fn(&mut Config)) -> Table {
        let mut table = Table::new(conditions);
        let addresses: Vec<u64> = (0..peers as u64).collect();
        for me in 0..peers {
            let mut config = config(|it| it.seats = peers);
            change(&mut config);
            table
                .seat(me as u64, config, |config, socket| Match::connect(MIX, config, socket, &addresses, me).unwrap());
        }
        table
    }
}

impl<G: Game> Table<G> {
    pub fn new(conditions: Conditions) -> Table<G> {
        let network = Network::new(1);
        network.set_conditions(conditions).unwrap();
        Table { network, now: Time::ZERO, peers: Vec::new(), secure: false }
    }

    pub fn seat(&mut self, address: u64, mut config: Config, make: impl FnOnce(Config, Socket) -> Match<G, Socket>) {
        lab::repeatable(&mut config, self.peers.len() as u64);
        let mut socket = Socket { endpoint: self.network.endpoint(address), tamper: Arc::default() };
        socket.endpoint.set_secure(self.secure);
        let tamper = socket.tamper.clone();
        self.peers.push(Peer { net: make(config, socket), events: Vec::new(), tamper, alive: true });
    }

    pub fn add(&mut self, game: G, role: Role, config: Config) {
        self.add_at(self.peers.len() as u64, game, role, config);
    }

    pub fn add_at(&mut self, address: u64, game: G, role: Role, config: Config) {
        self.seat(address, config, |config, socket| {
            match role {
                Role::Host => Match::host(game, config, socket),
                Role::Referee => Match::referee(game, config, socket),
                Role::Join(address) => Match::join(game, config, socket, address),
                Role::Watch(address) => Match::watch(game, config, socket, address),
            }
            .unwrap()
        });
    }

    pub fn cut(&self, a: u64, b: u64, cut: bool) {
        self.network.set_cut(a, b, cut);
        self.network.set_cut(b, a, cut);
    }

    pub fn pass(&mut self, span: Duration) {
        self.now += span;
        self.network.set_time(self.now);
    }

    /// Lets `span` pass, and updates every peer once.
    pub fn step(&mut self, span: Duration, inputs: impl Fn(Seat, Frame) -> G::Input) {
        self.pass(span);
        for peer in self.peers.iter_mut().filter(|peer| peer.alive) {
            peer.net.update_with(self.now, &inputs);
            peer.events.extend(peer.net.events());
        }
    }

    /// Updates every peer at 60 Hz for `span`.
    pub fn run(&mut self, span: Duration, inputs: impl Fn(Seat, Frame) -> G::Input) {
        (0..span.as_nanos().div_ceil(FRAME.as_nanos())).for_each(|_| self.step(FRAME, &inputs));
    }

    /// Updates at 60 Hz until `done`, and returns how long that took.
    #[track_caller]
    pub fn run_until(
        &mut self,
        inputs: impl Fn(Seat, Frame) -> G::Input,
        done: impl Fn(&Table<G>) -> bool,
    ) -> Duration {
        let start = self.now;
        while !done(self) {
            assert!(
                self.now.since(start) < ms(120_000),
                "still {:?}",
                self.peers.iter().map(|it| it.net.phase()).collect::<Vec<_>>()
            );
            self.step(FRAME, &inputs);
        }
        self.now.since(start)
    }

    /// Runs until every living peer is over, and returns the one state that they all confirmed.
    #[track_caller]
    pub fn finish(&mut self, inputs: impl Fn(Seat, Frame) -> G::Input) -> G::State
    where
        G::State: Copy + PartialEq + std::fmt::Debug,
    {
        self.run_until(inputs, |table| table.peers.iter().all(|peer| !peer.alive || peer.net.is_over()));
        let living: Vec<_> = self.peers.iter().filter(|peer| peer.alive).map(|peer| &peer.net).collect();
        for net in &living {
            assert!(matches!(net.phase(), tickback::Phase::Finished(_)), "{:?}", net.phase());
            assert_eq!(net.confirmed_state(), living[0].confirmed_state());
        }
        *living[0].confirmed_state().unwrap()
    }
}

pub fn limit(frames: u64) -> impl Fn(&mut Config) {
    move |config| config.frame_limit = Some(Frame(frames))
}
