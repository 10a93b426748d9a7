//! A game that keeps one live world, as an emulator does, and notes all that is done to it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};
use tickback::{Config, Frame, Game, Match, Phase, Seat, Setup, Tick, Time};

use crate::rig::{self, Peer, Role, Table, config, link};

/// Large enough to be hashed in slices.
pub const LARGE: usize = 100_000;

#[derive(Clone, Default)]
pub struct Notes {
    pub saves: usize,
    pub loads: usize,
    pub starts: usize,
    /// Each step's frame, and whether it was a first run and was shown.
    pub steps: Vec<(u64, bool, bool)>,
    /// Makes saves fail, or loads.
    pub full: bool,
    pub jammed: bool,
}

#[derive(Clone, Default)]
pub struct Console {
    pub size: usize,
    /// What a save and a step take at least.
    pub save_time: Duration,
    pub step_time: Duration,
    /// A frame on which this one goes wrong, and a byte that it starts with.
    pub bug: Option<Frame>,
    pub last_byte: u8,
    pub notes: Arc<Mutex<Notes>>,
}

pub fn console(size: usize) -> Console {
    Console { size, ..Console::default() }
}

impl Console {
    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap()
    }
}

fn spend(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {}
}

#[derive(Default)]
pub struct Ram {
    pub bytes: Vec<u8>,
    /// It is not saved, and only the game sets it.
    pub volume: u8,
    pub console: Console,
}

impl State for Ram {
    fn save(&self, out: &mut Vec<u8>) {
        self.console.notes().saves += 1;
        spend(self.console.save_time);
        out.extend_from_slice(&self.bytes);
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        into.bytes.clear();
        self.save(&mut into.bytes);
        if self.console.notes().full { Err(SaveFailed::new("the card is full")) } else { Ok(()) }
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.console.notes().loads += 1;
        if bytes.len() != self.bytes.len() || self.console.notes().jammed {
            return Err(InvalidState::new("it does not fit"));
        }
        self.bytes.copy_from_slice(bytes);
        Ok(())
    }

    fn checksum(&mut self) -> Checksum {
        Checksum::of(&self.bytes)
    }

    fn hashes_saved_bytes(&self) -> bool {
        true
    }
}

/// Mixes the inputs into the first eight bytes, and those into one more somewhere.
pub fn run(bytes: &mut [u8], frame: Frame, inputs: &[u16]) {
    let first = Checksum::of(&bytes[..8]).0 ^ frame.0;
    let sum = inputs.iter().fold(first, |sum, &input| Checksum::of(&(sum ^ u64::from(input)).to_le_bytes()).0);
    bytes[..8].copy_from_slice(&sum.to_le_bytes());
    bytes[8 + sum as usize % (bytes.len() - 10)] ^= sum as u8;
}

impl Game for Console {
    type State = Ram;
    type Input = u16;
    type Effect = u64;

    fn id(&self) -> &str {
        "console"
    }

    fn start(&self, setup: &Setup) -> Ram {
        self.notes().starts += 1;
        let mut ram = Ram::default();
        self.restart(&mut ram, setup);
        ram
    }

    fn restart(&self, ram: &mut Ram, _: &Setup) {
        (ram.bytes, ram.console) = (vec![0; self.size], self.clone());
        ram.bytes[self.size - 1] = self.last_byte;
    }

    fn step(&self, ram: &mut Ram, tick: &mut Tick<'_, Self>) {
        self.notes().steps.push((tick.frame().0, tick.is_first_run(), tick.is_shown()));
        spend(self.step_time);
        run(&mut ram.bytes, tick.frame(), tick.inputs());
        ram.bytes[self.size - 2] ^= u8::from(self.bug == Some(tick.frame()));
        if ram.bytes[0] < 32 {
            tick.emit(tick.frame().0);
        }
        if tick.inputs()[0] == rig::WIN {
            tick.finish(Seat(0));
        }
    }

    fn validate(&self, ram: &Ram) -> Result<(), InvalidState> {
        if ram.bytes[self.size - 1] == 0xff { Err(InvalidState::new("its last byte is bad")) } else { Ok(()) }
    }
}

/// The checksum after `frames` of offline play.
pub fn offline(size: usize, seats: usize, frames: u64, inputs: impl Fn(Seat, Frame) -> u16) -> Checksum {
    let mut net = Match::offline(console(size), config(|it| it.seats = seats)).unwrap();
    (0..frames).for_each(|_| assert!(net.tick(Time::ZERO, &inputs).advanced));
    net.checksum().unwrap()
}

/// A host and its guests, each with a game that `make` gives for its number.
pub fn table(peers: usize, round_trip_ms: u64, make: impl Fn(usize, &mut Config) -> Console) -> Table<Console> {
    let mut table = Table::new(link(round_trip_ms, 0.0));
    for at in 0..peers {
        let mut config = config(|it| it.seats = peers);
        table.add(make(at, &mut config), if at == 0 { Role::Host } else { Role::Join(0) }, config);
    }
    table
}

/// Plays to the end, and returns the one checksum that all who run have.
#[track_caller]
pub fn finish<G: Game<Input = u16>>(table: &mut Table<G>, inputs: impl Fn(Seat, Frame) -> u16) -> Checksum {
    // A referee stays until its players have left.
    let is_done = |(at, peer): (usize, &Peer<G>)| {
        let referees = at == 0 && peer.net.local_seats().is_empty() && matches!(peer.net.phase(), Phase::Finished(_));
        !peer.alive || referees || peer.net.is_over()
    };
    table.run_until(inputs, |table| table.peers.iter().enumerate().all(is_done));
    let ends =
        Vec::from_iter(table.peers.iter_mut().filter(|it| it.alive).map(|it| (it.net.phase(), it.net.checksum())));
    assert!(ends.iter().all(|end| matches!(end.0, Phase::Finished(_)) && end.1 == ends[0].1), "{ends:?}");
    ends[0].1.unwrap()
}

/// Inputs that change about as often as a player's.
pub fn calm(seat: Seat, frame: Frame) -> u16 {
    tickback::check::random_inputs::<u8>(3)(seat, frame).into()
}
