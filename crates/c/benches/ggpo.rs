//! A tick that rolls back eight frames, through GGPO's calls and through the Rust API, in one run over loopback UDP.

#![allow(unsafe_code, reason = "this game calls the C library as a C game does")]

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_void};
use std::net::{SocketAddr, UdpSocket};
use std::ptr;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tickback::state::{Checksum, InvalidState, State};
use tickback::transport::Udp;
use tickback::{Clock, Config, Game, Match, Setup, Tick, limits};
use tickback_c as _;

/// The two take turns of this many ticks, so that they share the machine's moods.
const TURN: usize = 50;

/// The game, which is the same on both sides.
#[derive(Default)]
struct Machine {
    ram: Vec<u8>,
    /// Saves, loads and steps.
    counts: [usize; 3],
}

impl Machine {
    fn save(&mut self, out: &mut Vec<u8>) {
        self.counts[0] += 1;
        out.extend_from_slice(&self.ram);
    }

    fn load(&mut self, bytes: &[u8]) {
        self.counts[1] += 1;
        self.ram.copy_from_slice(bytes);
    }

    fn step(&mut self, pads: &[u16]) {
        self.counts[2] += 1;
        self.ram[usize::from(pads[0] ^ pads[1]) % 256] ^= 1;
    }
}

/// Two peers, of which the first is measured.
trait Pair {
    /// Receives and runs a frame, and returns whether the window allowed that.
    fn tick(&mut self, peer: usize, pad: u16) -> bool;
    fn take_counts(&mut self) -> [usize; 3];
}

fn addresses() -> [SocketAddr; 2] {
    [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap()).map(|socket| socket.local_addr().unwrap())
}

#[derive(Clone)]
struct Shared(Rc<RefCell<Machine>>);

impl State for Shared {
    fn save(&self, out: &mut Vec<u8>) {
        self.0.borrow_mut().save(out);
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.0.borrow_mut().load(bytes);
        Ok(())
    }

    fn checksum(&mut self) -> Checksum {
        Checksum::of(&self.0.borrow().ram)
    }

    fn hashes_saved_bytes(&self) -> bool {
        true
    }
}

impl Game for Shared {
    type State = Shared;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "bench"
    }

    fn start(&self, _: &Setup) -> Shared {
        self.clone()
    }

    fn step(&self, state: &mut Shared, tick: &mut Tick<'_, Self>) {
        state.0.borrow_mut().step(tick.inputs());
    }
}

struct Native([Match<Shared>; 2], Clock);

impl Native {
    fn new(size: usize) -> Native {
        let (addresses, mut config) = (addresses(), Config::default());
        // The drop-in hashes no state.
        config.check_every = Some(limits::CHECK_EVERY);
        let peer = |me: usize| {
            let game = Shared(Rc::new(Machine { ram: vec![0; size], ..Machine::default() }.into()));
            Match::connect(game, config.clone(), Udp::bind(("0.0.0.0", addresses[me].port())).unwrap(), &addresses, me)
        };
        Native([0, 1].map(|me| peer(me).unwrap()), Clock::start())
    }
}

impl Pair for Native {
    fn tick(&mut self, peer: usize, pad: u16) -> bool {
        self.0[peer].tick(self.1.now(), |_, _| pad).advanced
    }

    fn take_counts(&mut self) -> [usize; 3] {
        std::mem::take(&mut self.0[0].game().0.borrow_mut().counts)
    }
}

#[repr(C)]
struct Player(c_int, c_int, c_int, [u8; 32], u16);

unsafe extern "C" {
    fn ggpo_start_session(
        _: *mut *mut c_void,
        _: *const *const (),
        _: *const c_char,
        _: c_int,
        _: c_int,
        _: u16,
    ) -> c_int;
    fn ggpo_add_player(_: *mut c_void, _: *const Player, _: *mut c_int) -> c_int;
    fn ggpo_idle(_: *mut c_void, _: c_int) -> c_int;
    fn ggpo_add_local_input(_: *mut c_void, _: c_int, _: *const u16, _: c_int) -> c_int;
    fn ggpo_synchronize_input(_: *mut c_void, _: *mut u16, _: c_int, _: *mut c_int) -> c_int;
    fn ggpo_advance_frame(_: *mut c_void) -> c_int;
    fn ggpo_close_session(_: *mut c_void) -> c_int;
}

/// A GGPO game's globals. It uses its buffers again, as the engine does its own.
struct Globals {
    session: *mut c_void,
    machine: Machine,
    spare: Vec<*mut u8>,
}

static mut HERE: *mut Globals = ptr::null_mut();

unsafe extern "C" fn save(buffer: *mut *mut u8, length: *mut c_int, _: *mut c_int, _: c_int) -> bool {
    unsafe {
        let Globals { machine, spare, .. } = &mut *HERE;
        let size = machine.ram.len();
        let mut bytes = spare.pop().map_or_else(|| Vec::with_capacity(size), |it| Vec::from_raw_parts(it, 0, size));
        machine.save(&mut bytes);
        (*buffer, *length) = (bytes.leak().as_mut_ptr(), size as c_int);
    }
    true
}

unsafe extern "C" fn load(buffer: *mut u8, length: c_int) -> bool {
    unsafe { (*HERE).machine.load(std::slice::from_raw_parts(buffer, length as usize)) };
    true
}

unsafe extern "C" fn free(buffer: *mut u8) {
    unsafe { (*HERE).spare.push(buffer) }
}

unsafe extern "C" fn run_frame(_: c_int) -> bool {
    let (mut pads, mut gone) = ([0; 2], 0);
    unsafe {
        assert_eq!(ggpo_synchronize_input((*HERE).session, pads.as_mut_ptr(), 4, &mut gone), 0);
        (*HERE).machine.step(&pads);
        ggpo_advance_frame((*HERE).session) == 0
    }
}

extern "C" fn on_event(_: *mut c_void) -> bool {
    true
}

struct DropIn([Globals; 2]);

impl DropIn {
    fn new(size: usize) -> DropIn {
        let callbacks: [*const (); 7] =
            [ptr::null(), save as _, load as _, ptr::null(), free as _, run_frame as _, on_event as _];
        let (ports, mut ip) = (addresses().map(|it| it.port()), [0; 32]);
        ip[..9].copy_from_slice(b"127.0.0.1");
        DropIn([0, 1].map(|me| unsafe {
            let mut session = ptr::null_mut();
            assert_eq!(ggpo_start_session(&mut session, callbacks.as_ptr(), c"bench".as_ptr(), 2, 2, ports[me]), 0);
            for (at, port) in ports.into_iter().enumerate() {
                assert_eq!(
                    ggpo_add_player(session, &Player(0, (at != me).into(), at as c_int + 1, ip, port), &mut 0),
                    0
                );
            }
            Globals { session, machine: Machine { ram: vec![0; size], ..Machine::default() }, spare: Vec::new() }
        }))
    }
}

impl Pair for DropIn {
    fn tick(&mut self, peer: usize, pad: u16) -> bool {
        let session = self.0[peer].session;
        unsafe {
            HERE = &mut self.0[peer];
            ggpo_idle(session, 0);
            ggpo_add_local_input(session, peer as c_int + 1, &pad, 2) == 0 && run_frame(0)
        }
    }

    fn take_counts(&mut self) -> [usize; 3] {
        std::mem::take(&mut self.0[0].machine.counts)
    }
}

impl Drop for DropIn {
    fn drop(&mut self) {
        for peer in &mut self.0 {
            let session = peer.session;
            unsafe {
                HERE = peer;
                ggpo_close_session(session);
            }
        }
    }
}

/// A pair whose first peer is a whole window ahead, and the times and counts of its ticks that ran nine frames.
struct Meter<P>(P, u16, Vec<(Duration, [usize; 3])>);

impl<P: Pair> Meter<P> {
    fn new(mut pair: P) -> Meter<P> {
        while !(pair.tick(0, 0) & pair.tick(1, 0)) {}
        while pair.tick(0, 0) {}
        Meter(pair, 0, Vec::new())
    }

    fn turn(&mut self) {
        let Meter(pair, pad, ticks) = self;
        for _ in 0..TURN {
            *pad = pad.wrapping_add(1);
            pair.tick(1, *pad);
            let start = Instant::now();
            pair.tick(0, 0);
            ticks.extend(Some((start.elapsed(), pair.take_counts())).filter(|(_, counts)| counts[2] == 9));
        }
    }

    /// The median in microseconds, and the mean saves and loads, after the first half.
    fn figures(mut self) -> (f64, String) {
        let half = self.2.len() / 2;
        let ticks = &mut self.2[half..];
        assert!(!ticks.is_empty(), "no tick rolled back eight frames");
        ticks.sort();
        let mean = |of: usize| ticks.iter().map(|tick| tick.1[of]).sum::<usize>() as f64 / ticks.len() as f64;
        (ticks[ticks.len() / 2].0.as_secs_f64() * 1e6, format!("{:.2}, {:.2}", mean(0), mean(1)))
    }
}

fn main() {
    // `cargo test` runs a benchmark too, to see that it works.
    let turns = if std::env::args().any(|word| word == "--bench") { 400 } else { 2 };
    println!("state bytes   Rust µs   GGPO µs   ratio   Rust's saves, loads   GGPO's saves, loads");
    for size in [256, 4 << 10, 64 << 10, 1 << 20] {
        let (mut native, mut drop_in) = (Meter::new(Native::new(size)), Meter::new(DropIn::new(size)));
        (0..turns).for_each(|_| (native.turn(), drop_in.turn()).1);
        let ((rust, ours), (ggpo, theirs)) = (native.figures(), drop_in.figures());
        println!("{size:>11} {rust:>9.2} {ggpo:>9.2} {:>7.2} {:>21} {:>21}", ggpo / rust, ours, theirs);
    }
}
