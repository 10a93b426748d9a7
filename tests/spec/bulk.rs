//! A large state on a narrow path, relays, knocks and a tunnel, read by the second decoder.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use tickback::state::Boxed;
use tickback::transport::{Conditions, Network};
use tickback::{Game, Match, Setup, Tick};

use crate::decoder::{self, Lane, Part, Reader, Source};
use crate::play::{INPUT, SEATS, Sent, Tapped, config};
use crate::types::{Message, Transfer};

const BLOCK: usize = 16 << 10;
const PATH: usize = 972;

/// Frame 0 leaves the first block alone, changes a little of the second, and all of the rest.
struct Atlas;

fn map(changed: bool) -> Vec<u8> {
    let byte = |at: usize| {
        let differs = changed && (at >= 2 * BLOCK || (at >= BLOCK && at.is_multiple_of(100)));
        xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), differs.into()) as u8
    };
    (0..3 * BLOCK + 5).map(byte).collect()
}

impl Game for Atlas {
    type State = Boxed<[u8]>;
    type Input = [u8; INPUT];
    type Effect = ();

    fn id(&self) -> &str {
        "atlas"
    }

    fn start(&self, _: &Setup) -> Boxed<[u8]> {
        map(false).into()
    }

    fn step(&self, state: &mut Boxed<[u8]>, tick: &mut Tick<'_, Self>) {
        if tick.frame().0 == 0 {
            state.copy_from_slice(&map(true));
        }
    }
}

/// Three players, four spectators of whom the first leaves, and a fourth player that cannot reach the host.
fn capture() -> Vec<Sent> {
    let (network, log, mut conditions) = (Network::new(1), Rc::default(), Conditions::default());
    let tapped = |address| Tapped(network.endpoint(address), Rc::clone(&log), 1200);
    (conditions.delay, conditions.path_bytes) = (Duration::from_millis(20), Some(PATH));
    network.set_conditions(conditions).unwrap();
    network.set_cut(4, 1, true);
    let mut peers = vec![Match::host(Atlas, config(1), tapped(1)).unwrap()];
    peers.extend([2, 3].map(|address| Match::join(Atlas, config(address), tapped(address), 1).unwrap()));
    for ms in (0..9000).step_by(4) {
        match ms {
            1000 => peers.extend((11..15).map(|at| Match::watch(Atlas, config(at), tapped(at), 1).unwrap())),
            3000 => peers.push(Match::join(Atlas, config(4), tapped(4), 2).unwrap()),
            6000 => peers[3..6].iter_mut().for_each(Match::leave),
            _ => {}
        }
        let now = Duration::from_millis(ms).into();
        network.set_time(now);
        peers.iter_mut().for_each(|peer| peer.update(now, [0; INPUT]));
    }
    assert_eq!(peers[7].local_seats().len(), 1);
    log.take()
}

#[derive(Default)]
struct Listener {
    lanes: BTreeMap<(u64, u64, u8), [Lane; 2]>,
    /// By receiver: the state's length and hash, and its bytes so far.
    states: BTreeMap<u64, (u64, u64, Vec<u8>)>,
    trials: BTreeSet<usize>,
    met: BTreeSet<String>,
}

impl Listener {
    fn datagram(&mut self, from: u64, to: u64, bytes: &[u8]) {
        if bytes == [0x83] {
            self.met.insert("Knock".into());
        }
        if bytes[0] >= 0x80 {
            return;
        }
        let (slot, _, protected) = decoder::packet(bytes);
        let width = |source| if source == Source::Feed { 2 + SEATS * INPUT } else { 1 + INPUT };
        for part in decoder::body(&protected[..protected.len() - 8], width) {
            self.met.insert(name(&part));
            match part {
                Part::Trial => _ = self.trials.insert(bytes.len()),
                Part::Echo(size) => assert!(size <= PATH && self.trials.contains(&size)),
                Part::Forwarded(address, inner) => self.datagram(Reader(address).fixed(8), to, inner),
                Part::Segment { lane, offset, bytes: segment } => {
                    assert!(bytes.len() <= PATH, "data went out in a size that was never echoed");
                    for blob in self.lanes.entry((from, to, slot)).or_default()[lane as usize].add(offset, segment) {
                        self.message(to, lane, &blob);
                    }
                }
                _ => {}
            }
        }
    }

    fn message(&mut self, to: u64, lane: u64, blob: &[u8]) {
        if lane == 0 {
            let message: Message = decoder::message(blob).unwrap();
            self.met.insert(name(&message));
            return;
        }
        let (transfer, body) = decoder::transfer(blob).unwrap();
        self.met.insert(name(&transfer));
        match transfer {
            Transfer::Welcome(.., length, hash) => _ = self.states.insert(to, (length, hash, Vec::new())),
            Transfer::Blocks => {
                let (length, _, state) = self.states.get_mut(&to).unwrap();
                let kinds = decoder::state_blocks(&body, &map(false), *length as usize, state);
                self.met.extend(kinds.iter().map(|kind| format!("block {kind}")));
            }
            Transfer::Fetch(start, held) => {
                assert_eq!((start, held.len()), (Some(xxhash_rust::xxh3::xxh3_64(&map(false))), 0));
            }
            _ => {}
        }
    }
}

fn name(thing: &impl std::fmt::Debug) -> String {
    format!("{thing:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

#[test]
fn a_large_state_reaches_spectators_relays_and_a_tunnel_as_the_page_says() {
    let mut listener = Listener::default();
    capture().iter().for_each(|sent| listener.datagram(sent.from, sent.to, &sent.bytes));
    let kinds =
        "Offer,Fetch,Refer,Queued,Expect,Audience,Resume,Knock,Trial,Echo,Forward,Forwarded,block 0,block 2,block 3";
    assert_eq!(Vec::from_iter(kinds.split(',').filter(|kind| !listener.met.contains(*kind))), [""; 0]);
    assert!(listener.states.keys().eq(&[4, 11, 12, 13, 14]));
    for (_, hash, state) in listener.states.values() {
        assert!(*state == map(true) && *hash == xxhash_rust::xxh3::xxh3_64(state));
    }
}
