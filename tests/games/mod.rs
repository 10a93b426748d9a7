//! One small game with each kind of state, and matches of it in virtual time.
#![allow(dead_code)]

use std::io::{self, Write};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use tickback::check::random_inputs;
use tickback::replay::{Recorder, Replay};
use tickback::state::{Checksum, InvalidState, Serde, State};
use tickback::transport::{Conditions, Endpoint, Network};
use tickback::{Config, DesyncReport, Event, Frame, Game, Match, Seat, Setup, Tick, Time};

/// A state that mixes in numbers, and has a counter that a faulty machine can get wrong.
pub trait Kind: State + 'static {
    /// Where a report finds that counter.
    const COUNTER: &str;
    fn new(seed: u64) -> Self;
    fn mix(&mut self, value: u64);
    fn miscount(&mut self);
}

fn mixed(sum: u64, value: u64) -> u64 {
    (sum ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Plain {
    sum: u64,
    lives: [u32; 2],
}

impl Kind for Plain {
    const COUNTER: &str = "lives[1]";
    fn new(seed: u64) -> Plain {
        Plain { sum: seed, lives: [3, 3] }
    }
    fn mix(&mut self, value: u64) {
        self.sum = mixed(self.sum, value);
    }
    fn miscount(&mut self) {
        self.lives[1] += 1;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Unit {
    Idle,
    Hero { lives: u32 },
    Trail(Vec<u8>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Army {
    sum: u64,
    units: Vec<Unit>,
}

impl Kind for Serde<Army> {
    const COUNTER: &str = "units[0].lives";
    fn new(seed: u64) -> Self {
        Serde(Army { sum: seed, units: vec![Unit::Hero { lives: 3 }] })
    }
    fn mix(&mut self, value: u64) {
        self.sum = mixed(self.sum, value);
        let sum = self.sum;
        self.units.truncate(1 + sum as usize % 7);
        self.units.push(if sum & 8 == 0 { Unit::Idle } else { Unit::Trail(vec![sum as u8; sum as usize % 5]) });
    }
    fn miscount(&mut self) {
        if let Unit::Hero { lives } = &mut self.units[0] {
            *lives += 1;
        }
    }
}

/// Cannot be duplicated, and has no names.
pub struct Kept([u64; 2]);

impl State for Kept {
    fn save(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(bytemuck::bytes_of(&self.0));
    }
    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.0.load(bytes)
    }
    fn checksum(&mut self) -> Checksum {
        Checksum(mixed(self.0[0], self.0[1]))
    }
}

impl Kind for Kept {
    const COUNTER: &str = "bytes[8..9]";
    fn new(seed: u64) -> Kept {
        Kept([seed, 3])
    }
    fn mix(&mut self, value: u64) {
        self.0[0] = mixed(self.0[0], value);
    }
    fn miscount(&mut self) {
        self.0[1] += 1;
    }
}

/// Mixes everything that a step is given into its state.
pub struct Mixer<S> {
    pub id: &'static str,
    pub version: u32,
    /// The frame on which this machine miscounts.
    pub slip: Option<Frame>,
    /// The frame on which seat 1 wins.
    pub last: Option<Frame>,
    kind: PhantomData<S>,
}

pub fn mixer<S>() -> Mixer<S> {
    Mixer { id: "mixer", version: 1, slip: None, last: None, kind: PhantomData }
}

impl<S> Mixer<S> {
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}

impl<S: Kind> Game for Mixer<S> {
    type State = S;
    type Input = u16;
    type Effect = u64;

    fn id(&self) -> &str {
        self.id
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn start(&self, setup: &Setup) -> S {
        S::new(setup.seed)
    }

    fn step(&self, state: &mut S, tick: &mut Tick<'_, Self>) {
        let frame = tick.frame();
        state.mix(frame.0);
        tick.inputs().iter().for_each(|&input| state.mix(input.into()));
        tick.present().iter().for_each(|seat| state.mix(seat.0.into()));
        tick.commands().for_each(|(seat, bytes)| state.mix(Checksum::of(bytes).0 ^ u64::from(seat.0)));
        if frame.0.is_multiple_of(10) {
            tick.emit(frame.0);
        }
        if self.slip == Some(frame) {
            state.miscount();
        }
        if self.last == Some(frame) {
            tick.finish(Seat(1));
        }
    }
}

pub fn pad(seat: Seat, frame: Frame) -> u16 {
    random_inputs(5)(seat, frame)
}

pub fn config(change: impl FnOnce(&mut Config)) -> Config {
    let mut config = Config::default();
    config.seed = Some(7);
    change(&mut config);
    config
}

/// Runs an offline match up to `frame`, or its result.
pub fn run_to<G: Game<Input = u16>>(net: &mut Match<G>, frame: u64) {
    let mut ticks = 0..frame + 10;
    while net.frame().0 < frame && ticks.next().is_some() {
        net.tick(Time::ZERO, pad);
    }
}

/// A disk in memory.
#[derive(Clone)]
pub struct Disk {
    pub bytes: Arc<Mutex<Vec<u8>>>,
    pub room: usize,
}

impl Disk {
    pub fn new() -> Disk {
        Disk { bytes: Arc::default(), room: usize::MAX }
    }

    pub fn recorder(&self) -> Recorder {
        Recorder::new(self.clone()).unwrap()
    }

    pub fn replay(&self) -> Replay {
        Replay::from_bytes(self.bytes.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut held = self.bytes.lock().unwrap();
        let count = bytes.len().min(self.room - held.len());
        held.extend(&bytes[..count]);
        if count == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(count) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Peer<S: Kind> {
    pub net: Match<Mixer<S>, Endpoint>,
    pub events: Vec<Event<u64>>,
    pub disk: Disk,
}

impl<S: Kind> Peer<S> {
    pub fn reports(&self) -> Vec<&DesyncReport> {
        self.events
            .iter()
            .filter_map(|it| if let Event::Desync(report) = it { Some(&**report) } else { None })
            .collect()
    }

    pub fn replay(&mut self) -> Replay {
        self.net.stop_recording().unwrap();
        self.disk.replay()
    }
}

/// Peers 60 ms apart, each of which records.
pub struct Table<S: Kind> {
    pub network: Network,
    pub peers: Vec<Peer<S>>,
    addresses: u64,
}

impl<S: Kind> Table<S> {
    pub fn new() -> Self {
        let (network, mut conditions) = (Network::new(1), Conditions::default());
        conditions.delay = Duration::from_millis(30);
        network.set_conditions(conditions).unwrap();
        Table { network, peers: Vec::new(), addresses: 0 }
    }

    /// The first to come hosts, and one with no local seats watches.
    pub fn add(&mut self, game: Mixer<S>, mut config: Config) {
        let (endpoint, plays) = (self.network.endpoint(self.addresses), config.local_seats > 0);
        let net = match (self.addresses, config.local_seats) {
            (0, _) => Match::host(game, config, endpoint),
            (_, 0) => {
                config.local_seats = 1;
                Match::watch(game, config, endpoint, 0)
            }
            _ => Match::join(game, config, endpoint, 0),
        };
        let mut peer = Peer { net: net.unwrap(), events: Vec::new(), disk: Disk::new() };
        peer.net.record(peer.disk.recorder());
        self.peers.push(peer);
        self.addresses += 1;
        // Seats go in the order of arrival.
        if plays && self.addresses > 1 && self.peers[0].net.state().is_none() {
            let count = self.peers.len();
            self.run_until(|table| table.peers[0].net.peers().len() >= count);
        }
    }

    /// Panics after a minute.
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        for _ in 0..15_000 {
            if done(self) {
                return;
            }
            let now = self.network.time() + Duration::from_millis(4);
            self.network.set_time(now);
            for peer in &mut self.peers {
                peer.net.update_with(now, pad);
                peer.events.extend(peer.net.events().filter(|event| !matches!(event, Event::Effect(_))));
            }
        }
        panic!("stuck: {:#?}", self.peers.iter().map(|peer| (peer.net.frame(), &peer.events)).collect::<Vec<_>>());
    }

    pub fn run_to(&mut self, frame: u64) {
        self.run_until(|table| table.peers[0].net.confirmed_frame().0 >= frame);
    }

    pub fn finish(&mut self) {
        self.run_until(|table| table.peers.iter().all(|peer| peer.net.is_over()));
    }
}

/// Makes a test of a generic function for each kind of state.
#[macro_export]
macro_rules! for_each_kind {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn plain() {
                super::$test::<$crate::games::Plain>();
            }

            #[test]
            fn serde() {
                super::$test::<tickback::state::Serde<$crate::games::Army>>();
            }

            #[test]
            fn kept() {
                super::$test::<$crate::games::Kept>();
            }
        }
    )*};
}
