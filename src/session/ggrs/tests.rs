//! What a member that lies can do to ggrs.

use std::time::Duration;

use super::adapter::Ggrs;
use crate::codec::{Put, Reader};
use crate::input::InputLog;
use crate::math::Rng;
use crate::protocol::packet::FOREIGN;
use crate::session::foreign::Foreign;
use crate::transport::Network;
use crate::{Backend, Config, End, Frame, Game, Match, Phase, Reason, Seat, Seats, Setup, Tick};

/// The other peers send well-formed sections with any timing, lengths and inputs, and may never acknowledge.
#[test]
fn no_peer_can_overrun_ggrs_or_change_a_settled_input() {
    let members = [0b1, 0b110, 0b1000].map(Seats);
    for (seed, window, delay) in (0..6).map(|seed| (seed, [0, 8, 32][seed as usize % 3], seed as u32 % 2 * 30)) {
        let mut rng = Rng::new(seed);
        let streams: [Vec<u8>; 3] =
            [(); 3].map(|()| (0..4000).map(|_| (rng.below(5) / 4 * rng.below(256)) as u8).collect());
        let mut ggrs = Ggrs::new(&members, 0, window, delay, &[7]);
        let mut log = InputLog::new(4, 1, Frame(0), Seats::first(4));
        let (mut settled, mut clock) = (Frame(0), Frame(0));
        Frame(0).until(Frame(delay.into())).for_each(|frame| log.set(frame, Seat(0), &[7]));
        for _ in 0..2000 {
            let from = 1 + rng.below(2) as usize;
            let next = (ggrs.arrived(from).0 as usize + 1) * members[from].len();
            let offset = (next + 2).saturating_sub(rng.below(9) as usize);
            let length = if rng.below(150) == 0 { 500 } else { rng.below(8) as usize };
            let mut section = vec![0];
            section.put_varint(offset as u64);
            section.put_blob(streams[from].get(offset..offset + length).unwrap_or_default());
            ggrs.read(from, &mut Reader(&section)).unwrap();
            if log.known_end(Seat(0)) == clock + delay.into() {
                log.set(clock + delay.into(), Seat(0), &[rng.below(256) as u8]);
            }
            let end = ggrs.advance(&mut log);
            for frame in settled.until(end) {
                let sent = streams[2][..frame.0 as usize + 2].iter().fold(7, |input, change| input ^ change);
                assert_eq!(log.input(frame, Seat(3)), [sent]);
            }
            settled = end;
            clock += u64::from(clock < settled + window.into());
        }
        assert!(settled > Frame(400), "seed {seed} stopped at {settled}");
    }
}

struct Sum;

impl Game for Sum {
    type State = u8;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "sum"
    }

    fn start(&self, _: &Setup) -> u8 {
        0
    }

    fn step(&self, sum: &mut u8, tick: &mut Tick<'_, Self>) {
        *sum = tick.inputs().iter().fold(*sum, |sum, input| sum.wrapping_add(*input));
    }
}

/// A section that could follow `frame`, with each kind of damage at one in `odds`.
fn altered_section(rng: &mut Rng, frame: Frame, odds: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    bytes.put_varint(frame.0.saturating_sub(rng.below(20).into()));
    bytes.put_varint(frame.0);
    let length = if rng.below(odds) == 0 { 1000 } else { rng.below(3) as usize };
    bytes.put_blob(&vec![rng.below(256) as u8; length]);
    let at = rng.below(bytes.len().min(6) as u32) as usize;
    match rng.below(odds) {
        0 => bytes[at] = rng.below(256) as u8,
        1 => bytes[at] ^= 1 << rng.below(8),
        2 => drop(bytes.splice(at..at, vec![0xff; rng.below(10) as usize])),
        3 => bytes.truncate(at),
        4 => bytes.extend((0..rng.below(20)).map(|_| rng.below(256) as u8)),
        _ => {}
    }
    bytes
}

#[test]
fn altered_sections_on_a_genuine_link_end_the_match_without_a_panic() {
    let ends = (0..200).map(|seed| {
        let (network, mut rng) = (Network::new(seed), Rng::new(seed));
        network.set_extra_delay(Duration::from_millis(40));
        let config = Config { backend: Backend::Ggrs, window: seed as u32 % 2 * 8, ..Config::default() };
        let mut host = Match::host(Sum, config.clone(), network.endpoint(0)).unwrap();
        let mut liar = Match::join(Sum, config, network.endpoint(1), 0).unwrap();
        for tick in 0..3000 {
            let now = Duration::from_millis(tick * 16).into();
            network.set_time(now);
            host.update(now, rng.below(2) as u8);
            liar.update(now, rng.below(2) as u8);
            if let Phase::Ended(end) = host.phase() {
                return end;
            }
            let section = altered_section(&mut rng, liar.frame(), [10, 40, 1000][seed as usize % 3]);
            let links = &mut liar.net.links;
            let link = links.iter().map(|link| link.id).find(|_| host.frame() > Frame(0));
            if let Some(link) = link {
                links.send(&mut liar.transport, link, FOREIGN, &section);
            }
        }
        panic!("seed {seed} went unnoticed");
    });
    // A section is refused, or it passes for inputs that the liar's own engine never sent, and objects to.
    let (refused, believed): (Vec<_>, Vec<_>) = ends.partition(|end| matches!(end, End::Abandoned(Reason::Offence(_))));
    assert!(believed.iter().all(|end| matches!(end, End::Desync | End::Removed(Reason::Offence(_)))), "{believed:?}");
    assert!(!refused.is_empty() && believed.contains(&End::Desync), "{} refused", refused.len());
}
