//! A second connection to a player, for a transfer that would otherwise hold up the inputs.
//!
//! SCTP has one congestion window and one queue for a whole connection, and a loss halves the window. A second data
//! channel would share both, and `matchbox_socket` neither shows nor bounds that queue.

use std::time::Duration;

use super::call::{Call, Packet, Progress};
use crate::Time;
use crate::protocol::packet::PACE;
use crate::signalling::Signal;

/// Set in the number of a bypass's call. Whoever has the transfer makes the offer, so the next bit says which end did.
const BYPASS: u32 = 1 << 31;
const BY_HIGHER: u32 = 1 << 30;
/// The bits that are left to count calls.
pub(super) const COUNT: u32 = BY_HIGHER - 1;

/// So many bytes of segments, with no gap this long, are a transfer. SCTP's first window is about as large.
const TRANSFER: (usize, Duration) = (4096, Duration::from_secs(1));
/// An unused bypass is closed after this long, and a failed one is tried again.
const IDLE: Duration = Duration::from_secs(20);

pub(super) fn number(count: u32, by_higher: bool) -> u32 {
    BYPASS | if by_higher { BY_HIGHER } else { 0 } | count
}

pub(super) fn is_bypass(number: u32) -> bool {
    number & BYPASS != 0
}

/// Watches what is sent to one peer. A link over a secure transport leaves its flags readable, as `SPEC.md` has them.
#[derive(Default)]
struct Traffic {
    inputs: Option<Time>,
    segments: Time,
    bytes: usize,
}

impl Traffic {
    /// Counts a datagram, and returns whether it is part of a transfer. The engine cuts none of those shorter.
    fn note(&mut self, now: Time, datagram: &[u8]) -> bool {
        let &[..0x80, _, _, flags, ..] = datagram else { return false };
        let is_segment = flags & 0x0c == 0x04 && datagram.len() >= 200;
        if is_segment {
            self.bytes = datagram.len() + if now.since(self.segments) < TRANSFER.1 { self.bytes } else { 0 };
            self.segments = now;
        } else if flags & PACE != 0 {
            self.inputs = Some(now);
        }
        is_segment
    }

    /// Whether a transfer shares the link with inputs. One to a spectator or a newcomer is in nobody's way.
    fn is_mixed(&self, now: Time) -> bool {
        let is_recent = |time| now.since(time) < TRANSFER.1;
        self.bytes >= TRANSFER.0 && is_recent(self.segments) && self.inputs.is_some_and(is_recent)
    }
}

#[derive(Default)]
pub(super) struct Bypass {
    traffic: Traffic,
    pub outbound: Option<Call>,
    pub inbound: Option<Call>,
    offered: Option<Time>,
    answered: Option<Time>,
    heard: Time,
}

impl Bypass {
    /// The call that must carry `datagram`, if that is not the usual one.
    pub fn route(&mut self, now: Time, datagram: &[u8]) -> Option<&mut Call> {
        let is_segment = self.traffic.note(now, datagram);
        self.outbound
            .as_mut()
            .filter(|_| is_segment)
            .and_then(|call| (call.progress() == Progress::Open).then_some(call))
    }

    pub fn receive(&mut self, now: Time) -> Option<Packet> {
        self.inbound.as_mut()?.receive().inspect(|_| self.heard = now)
    }

    pub fn hear(&mut self, signal: &Signal) {
        self.outbound.iter_mut().chain(&mut self.inbound).for_each(|call| call.hear(signal));
    }

    /// Whether to make a call now. Until it opens, the transfer takes the usual one.
    pub fn should_offer(&mut self, now: Time) -> bool {
        let due = self.outbound.is_none() && self.offered.is_none_or(|offered| now.since(offered) >= IDLE);
        (due && self.traffic.is_mixed(now)).then(|| self.offered = Some(now)).is_some()
    }

    /// Counts an offer against the rate at which they are answered.
    pub fn may_answer(&mut self, now: Time) -> bool {
        let allowed = self.answered.is_none_or(|answered| now.since(answered) >= IDLE / 2);
        allowed.then(|| (self.answered, self.heard) = (Some(now), now)).is_some()
    }

    /// Hangs up what is of no more use, or all if `moved`.
    pub fn tend(&mut self, now: Time, moved: bool) {
        // The receiver waits longer, so that nothing is sent to an end that has gone.
        let idle = [now.since(self.traffic.segments) > IDLE, now.since(self.heard) > IDLE * 2];
        for (call, idle) in [&mut self.outbound, &mut self.inbound].into_iter().zip(idle) {
            call.take_if(|it| moved || idle || it.progress() == Progress::Closed);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;
    use crate::transport::{Endpoint, Network, Transport};
    use crate::{Config, Frame, Game, Match, OnDesync, Setup, Tick};

    const WORDS: usize = 8192;

    /// Its state turns to noise from this seed, so two seeds make a desync.
    struct Noise(u64);

    impl Game for Noise {
        type State = [u64; WORDS];
        type Input = u8;
        type Effect = ();

        fn id(&self) -> &str {
            "noise"
        }

        fn start(&self, _: &Setup) -> [u64; WORDS] {
            [0; WORDS]
        }

        fn step(&self, state: &mut [u64; WORDS], tick: &mut Tick<'_, Self>) {
            if tick.frame() == Frame(60) {
                let mut rng = crate::math::Rng::new(self.0);
                state.fill_with(|| rng.next_u64());
            }
        }
    }

    /// For each receiver: its traffic, the bytes of segments, and whether they have shared the link with inputs.
    struct Watched(Endpoint, [(Traffic, usize, bool); 3]);

    impl Transport for Watched {
        type Address = u64;

        fn send(&mut self, now: Time, to: &u64, datagram: &[u8]) -> io::Result<()> {
            let (traffic, bytes, mixed) = &mut self.1[*to as usize];
            *bytes += if traffic.note(now, datagram) { datagram.len() } else { 0 };
            *mixed |= traffic.is_mixed(now);
            self.0.send(now, to, datagram)
        }

        fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
            self.0.receive(now, buffer)
        }

        fn is_secure(&self) -> bool {
            true
        }
    }

    /// This holds the reading of the flags to what the engine really sends.
    #[test]
    fn a_repair_needs_a_bypass_and_neither_play_nor_a_spectators_state_does() {
        for (seed, password) in [(1, None), (2, None), (1, Some("sesame")), (2, Some("sesame"))] {
            let (network, password) = (Network::new(1), password.map(String::from));
            let config = Config { on_desync: OnDesync::TrustHost, password, ..Config::default() };
            let wire = |address| Watched(network.endpoint(address), Default::default());
            let mut peers = vec![
                Match::host(Noise(1), config.clone(), wire(0)).unwrap(),
                Match::join(Noise(seed), config.clone(), wire(1), 0).unwrap(),
            ];
            for step in 0..900 {
                let now = Time::from(Duration::from_millis(16) * step);
                network.set_time(now);
                peers.extend((step == 450).then(|| Match::watch(Noise(1), config.clone(), wire(2), 0).unwrap()));
                peers.iter_mut().for_each(|peer| peer.update(now, step as u8));
            }
            let seen = peers[0].transport().unwrap().1.each_ref().map(|(_, bytes, mixed)| (*bytes > WORDS * 7, *mixed));
            assert_eq!(seen[1..], [(seed == 2, seed == 2), (true, false)]);
        }
    }
}
