//! A real match in virtual time, with every datagram written down.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use tickback::transport::{Conditions, Endpoint, Network, Transport};
use tickback::{Config, Frame, Game, Match, Seat, Setup, Tick, Time, lab};

pub const SEATS: usize = 4;
/// With the delay, a member's row is 8 bytes, so the bit for records starts a second byte of mask.
pub const INPUT: usize = 7;
pub const SEED: u64 = 0x0123_4567_89ab_cdef;
pub const DELAYS: [u8; SEATS] = [0, 2, 0, 0];
pub const SHORT_COMMAND: &[u8] = b"hi";
pub const LONG_COMMAND: &[u8] = &[0xc5; 256];
pub const SPECTATOR: u64 = 9;

pub struct Sum;

pub fn fold<'a>(state: u64, bytes: impl IntoIterator<Item = &'a u8>) -> u64 {
    bytes.into_iter().fold(state, |state, &byte| state.wrapping_mul(31).wrapping_add(byte.into()))
}

impl Game for Sum {
    type State = u64;
    type Input = [u8; INPUT];
    type Effect = ();

    fn id(&self) -> &str {
        "sum"
    }

    fn version(&self) -> u32 {
        300
    }

    fn start(&self, setup: &Setup) -> u64 {
        setup.seed
    }

    fn step(&self, state: &mut u64, tick: &mut Tick<'_, Self>) {
        *state = fold(*state, tick.inputs().as_flattened().iter().chain(tick.commands().flat_map(|(_, bytes)| bytes)));
    }
}

/// What the player in `seat` presses.
pub fn pressed(seat: usize, frame: u64) -> [u8; INPUT] {
    [seat as u8 + 1, (frame / 3) as u8, 0, (frame / 7) as u8, 0, 0, (frame / 50 % 2) as u8]
}

pub struct Sent {
    pub from: u64,
    pub to: u64,
    pub bytes: Vec<u8>,
}

/// An endpoint, what was sent, and the largest datagram.
pub struct Tapped(pub Endpoint, pub Rc<RefCell<Vec<Sent>>>, pub usize);

impl Transport for Tapped {
    type Address = u64;

    fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
        self.1.borrow_mut().push(Sent { from: self.0.address(), to: *to, bytes: datagram.to_vec() });
        self.0.send(now, to, datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        self.0.receive(now, buffer)
    }

    fn max_datagram(&self) -> usize {
        self.2
    }

    fn is_secure(&self) -> bool {
        true
    }
}

pub fn config(address: u64) -> Config {
    let mut config = Config::default();
    (config.seats, config.start_with, config.seed) = (SEATS, Some(3), Some(SEED));
    (config.settings, config.loadouts) = (b"rules".to_vec(), vec![vec![address as u8]]);
    config.delay = DELAYS.get(address as usize - 1).map_or(0, |&delay| delay.into());
    lab::repeatable(&mut config, address);
    config
}

/// Plays for 12 s. The player in seat n has address n + 1.
pub fn capture() -> Vec<Sent> {
    let (network, log) = (Network::new(1), Rc::default());
    let tapped = |address| Tapped(network.endpoint(address), Rc::clone(&log), 256);
    let join = |address| Match::join(Sum, config(address), tapped(address), 1).unwrap();
    let mut conditions = Conditions::default();
    conditions.delay = Duration::from_millis(20);
    network.set_conditions(conditions.clone()).unwrap();
    let mut peers = vec![Match::host(Sum, config(1), tapped(1)).unwrap(), join(2)];
    for ms in (0..12_000).step_by(4) {
        match ms {
            300 => peers.push(join(3)),
            1000 => {
                conditions.loss = 0.05;
                network.set_conditions(conditions.clone()).unwrap();
            }
            1500 => peers.push(Match::watch(Sum, config(SPECTATOR), tapped(SPECTATOR), 1).unwrap()),
            2500 => peers[0].send_command(Seat(0), SHORT_COMMAND).unwrap(),
            3000 => peers[1].send_command(Seat(1), LONG_COMMAND).unwrap(),
            4000 | 6000 => [(2, 3), (3, 2)].into_iter().for_each(|(from, to)| network.set_cut(from, to, ms == 4000)),
            7000 => peers.push(join(4)),
            10_000 => peers[2].leave(),
            _ => {}
        }
        let now = Duration::from_millis(ms).into();
        network.set_time(now);
        peers.iter_mut().for_each(|peer| peer.update_with(now, |seat, frame| pressed(seat.index(), frame.0)));
    }
    assert!(peers[0].confirmed_frame() > Frame(600));
    log.take()
}
