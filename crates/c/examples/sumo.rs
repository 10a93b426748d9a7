//! The game of `sumo.c`, as a Rust peer behind a bad link: `sumo host ADDRESS` or `sumo join ADDRESS`.

use std::error::Error;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use tickback::math::{Fx, Rng};
use tickback::transport::{Conditions, Impaired, Udp};
use tickback::{Clock, Config, EffectStatus, Event, Frame, Game, Match, Seat, Setup, Tick};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Ring {
    position: [Fx; 2],
    speed: [Fx; 2],
    rng: Rng,
    falls: [u32; 2],
}

const FACE_OFF: [Fx; 2] = [Fx::int(-3), Fx::int(3)];

struct Sumo;

impl Game for Sumo {
    type State = Ring;
    type Input = u16;
    type Effect = usize;

    fn id(&self) -> &str {
        "sumo"
    }

    fn start(&self, setup: &Setup) -> Ring {
        Ring { position: FACE_OFF, rng: Rng::new(setup.seed), ..Ring::zeroed() }
    }

    fn step(&self, ring: &mut Ring, tick: &mut Tick<'_, Self>) {
        let wind = ring.rng.between(-Fx::ONE / 32, Fx::ONE / 32);
        for (seat, &pad) in tick.inputs().iter().enumerate().take(2) {
            let push = Fx::ONE / 8 * (i32::from(pad >> 1 & 1) - i32::from(pad & 1));
            ring.speed[seat] = (ring.speed[seat] + (push + wind)) * (Fx::ONE / 8 * 7);
            ring.position[seat] += ring.speed[seat];
            if ring.position[seat].abs() > Fx::int(10) {
                ring.falls[seat] = ring.falls[seat].wrapping_add(1);
                tick.emit(seat);
                (ring.position, ring.speed) = (FACE_OFF, [Fx::ZERO; 2]);
            }
        }
        if ring.position[1] - ring.position[0] < Fx::ONE && ring.speed[0] > ring.speed[1] {
            ring.speed.swap(0, 1);
        }
    }
}

fn bot(seat: Seat, frame: Frame) -> u16 {
    Rng::new(frame.0 / 12 * 2 + u64::from(seat.0)).below(3) as u16
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut config, mut link) = (Config::default(), Conditions::default());
    (config.seed, config.frame_limit) = (Some(0), Some(Frame(300)));
    (link.delay, link.loss) = (Duration::from_millis(50), 0.05);
    let socket = |address: &str| -> Result<_, Box<dyn Error>> {
        let udp = Udp::bind(address.trim())?;
        eprintln!("port {}", udp.local_addr().port());
        Ok(Impaired::new(udp, link, 1)?)
    };
    let mut net = match &Vec::from_iter(std::env::args())[1..] {
        [verb, address] if verb == "host" => Match::host(Sumo, config, socket(address)?)?,
        [verb, address] if verb == "join" => Match::join(Sumo, config, socket("0.0.0.0:0")?, address.trim().parse()?)?,
        _ => return Err("usage: sumo host ADDRESS | join ADDRESS".into()),
    };
    let clock = Clock::start();
    while !net.is_over() {
        net.update_with(clock.now(), bot);
        for event in net.events() {
            match event {
                Event::Effect(it) if it.status == EffectStatus::Confirmed => {
                    println!("frame {}: seat {} falls", it.frame, it.value);
                }
                Event::Ended(end) => return Err(end.into()),
                _ => {}
            }
        }
        clock.sleep_until(net.next_update());
    }
    eprintln!("rollbacks {}", net.stats().rollbacks());
    println!("checksum {}", net.checksum().ok_or("the match never started")?);
    Ok(())
}
