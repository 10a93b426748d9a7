//! The worst tick of one peer in a mesh of sixteen, beside the nine steps that it cannot do without.
//!
//! The match is played once, and what the first peer received is kept. That peer then plays it again alone, so that the
//! other fifteen do not share its caches. Each tick counts with its quickest run, since noise only ever adds.

mod game;

use std::hint::black_box;
use std::io;
use std::time::{Duration, Instant};

use arena::{Pad, ROOM, World};
use tickback::state::State;
use tickback::transport::{Endpoint, Network, Transport};
use tickback::{Config, Frame, Match, Seat, Seats, Time, lab};

use game::{Crowded, pad};

/// The frames that are timed. They come after the entities' ages have evened out, and two of them are hashed.
const FIRST: u64 = 60;
const FRAMES: usize = 120;
const RUNS: usize = 11;

/// Every answer that a transport gave when it was asked for a datagram.
type Tape = Vec<Option<(u64, Vec<u8>)>>;

enum Post {
    Live(Endpoint, Tape),
    Again(Tape, usize),
}

impl Transport for Post {
    type Address = u64;

    fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
        if let Post::Live(endpoint, _) = self { endpoint.send(now, to, datagram) } else { Ok(()) }
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        Ok(match self {
            Post::Live(endpoint, tape) => {
                let got = endpoint.receive(now, buffer)?;
                tape.push(got.map(|(from, length)| (from, buffer[..length].to_vec())));
                got
            }
            Post::Again(tape, read) => {
                *read += 1;
                tape.get(*read - 1).and_then(Option::as_ref).map(|(from, bytes)| {
                    buffer[..bytes.len()].copy_from_slice(bytes);
                    (*from, bytes.len())
                })
            }
        })
    }
}

fn time_of(tick: u64) -> Time {
    Duration::from_nanos(tick * 1_000_000_000 / 60).into()
}

fn micros(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

impl<const N: usize> Crowded<N>
where
    World<N>: State,
{
    /// A peer with the default settings, so its links are encrypted.
    fn peer(self, me: usize, post: Post) -> Match<Self, Post> {
        let mut config = Config::default();
        config.seats = 16;
        lab::repeatable(&mut config, me as u64);
        Match::connect(self, config, post, &Vec::from_iter(0..16), me).unwrap()
    }

    /// Plays all sixteen peers on links that take eight ticks each way.
    fn record(self) -> Tape {
        let network = Network::new(1);
        network.set_extra_delay(Duration::from_millis(130));
        let live = |me| self.peer(me, Post::Live(network.endpoint(me as u64), Tape::new()));
        let mut peers: Vec<_> = (0..16).map(live).collect();
        for tick in 0.. {
            assert!(tick < 1000, "the match does not run");
            network.set_time(time_of(tick));
            for peer in &mut peers {
                peer.tick(time_of(tick), pad);
                peer.events().for_each(drop);
            }
            if peers[0].frame().0 == FIRST + FRAMES as u64 {
                break;
            }
        }
        let Some(Post::Live(_, tape)) = peers[0].transport_mut() else { unreachable!("it was made live") };
        std::mem::take(tape)
    }

    /// The time of each tick. It panics unless each rolled back eight frames and ran a new one.
    fn ticks(self, tape: &Tape) -> Vec<f64> {
        let (mut peer, mut times) = (self.peer(0, Post::Again(tape.clone(), 0)), Vec::new());
        for tick in 0..1000 {
            let before = (peer.frame(), peer.stats().depths.get(8).copied().unwrap_or(0));
            let took = micros(|| {
                peer.tick(time_of(tick), pad);
                peer.events().for_each(drop);
            });
            if before.0.0 >= FIRST {
                assert_eq!((peer.frame(), peer.stats().depths[8]), (before.0 + 1, before.1 + 1));
                assert!(peer.state().unwrap().things.entities.len() >= self.live && peer.stats().desyncs == 0);
                times.push(took);
            }
            if times.len() == FRAMES {
                return times;
            }
        }
        panic!("the recorded match does not run");
    }

    /// The time of the same nine steps for each tick, with no engine.
    fn floors(self) -> Vec<f64> {
        let (mut confirmed, mut predicted, mut effects) = (self.world(), self.world(), Vec::new());
        let mut step = |world: &mut World<N>, pads: &[Pad]| {
            world.advance(pads, Seats::first(16), &mut |effect| effects.push(effect));
            self.refill(world);
            black_box(&mut effects).clear();
        };
        let nine = |frame: Frame| {
            let guess = |seat, ahead| {
                if seat == Seat(0) { pad(seat, frame + ahead) } else { pad(seat, frame).eased(ahead as u32) }
            };
            let rows = Vec::from_iter((0..9).map(|ahead| Vec::from_iter((0..16).map(|seat| guess(Seat(seat), ahead)))));
            let first = micros(|| step(&mut confirmed, &rows[0]));
            predicted.copy_from(&mut confirmed);
            first + micros(|| rows[1..].iter().for_each(|pads| step(&mut predicted, pads)))
        };
        (0..FIRST - 8 + FRAMES as u64).map(Frame).map(nine).collect::<Vec<_>>().split_off(FIRST as usize - 8)
    }

    /// A function that plays one more run, and returns its ticks and floors.
    fn runner(self) -> Box<dyn Fn() -> [Vec<f64>; 2]> {
        let tape = self.record();
        Box::new(move || [self.ticks(&tape), self.floors()])
    }
}

fn mean(times: &[f64]) -> f64 {
    times.iter().sum::<f64>() / times.len() as f64
}

fn main() {
    let cases = [
        ("as played", Crowded::<ROOM> { live: 0 }.runner()),
        ("2,000", Crowded::<2048> { live: 2000 }.runner()),
        ("20,000", Crowded::<20_480> { live: 20_000 }.runner()),
    ];
    // The cases take turns, so that a slow spell of the machine falls on all of them.
    let runs: Vec<_> = (0..RUNS).map(|_| cases.each_ref().map(|(_, run)| run())).collect();
    println!("| Entities | Nine steps | Worst tick | Above the steps | With a checksum | Above the steps | Noise |");
    println!("|---|{}", "--:|".repeat(6));
    let means = [0, 1, 2].map(|case| {
        let ranked = |part: usize, rank: usize| {
            let of_tick = |tick: usize| {
                let mut times: Vec<_> = runs.iter().map(|run| run[case][part][tick]).collect();
                *times.select_nth_unstable_by(rank, f64::total_cmp).1
            };
            Vec::from_iter((0..FRAMES).map(of_tick))
        };
        let (ticks, floors) = (ranked(0, 0), ranked(1, 0));
        // The tick that leaves frame 60 confirmed, and so hashes it, is the one that runs frame 67.
        let hashing = |times: &[f64]| mean(&Vec::from_iter(times.iter().copied().skip(7).step_by(60)));
        let above = |more: f64, less: f64| format!("{:.1}%", (more / less - 1.0) * 100.0);
        let [tick, floor, hashed] = [mean(&ticks), mean(&floors), hashing(&ticks)];
        println!(
            "| {} | {floor:.0} µs | {tick:.0} µs | {} | {hashed:.0} µs | {} | {} |",
            cases[case].0,
            above(tick, floor),
            above(hashed, hashing(&floors)),
            above(mean(&ranked(0, RUNS / 2)), tick),
        );
        tick
    });
    println!("Ten times the entities take {:.1} times as long.", means[2] / means[1]);
}
