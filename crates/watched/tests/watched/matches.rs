//! Whole matches on a watched state.

use std::cell::Cell;

use tickback::check::{Trial, random_inputs, sync_test};
use tickback::lab::Scenario;
use tickback::math::Rng;
use tickback::{Game, Setup, Tick};
use tickback_watched::{Watched, WithFields};

/// Each input reads and writes a word anywhere, so a stale page soon reaches the rest of the state.
struct Scatter {
    watch: bool,
}

impl Game for Scatter {
    type State = WithFields<Rng>;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "scatter"
    }

    fn start(&self, setup: &Setup) -> Self::State {
        let make = if self.watch { Watched::zeroed } else { Watched::unwatched };
        WithFields { memory: make(96 << 12).unwrap(), fields: Rng::new(setup.seed) }
    }

    fn step(&self, WithFields { memory, fields: rng }: &mut Self::State, tick: &mut Tick<'_, Self>) {
        let words = memory.view_mut::<u64>();
        for (_, &input) in tick.players() {
            let word = &mut words[rng.below(96) as usize * 512];
            *word = word.wrapping_add(rng.next_u64() ^ u64::from(input));
            *rng = Rng::new(*word);
        }
    }
}

#[test]
fn it_passes_the_sync_test() {
    let mut trial = Trial::default();
    trial.frames = 60;
    assert_eq!(sync_test(Scatter { watch: true }, &trial, random_inputs(1)).unwrap().0, 60);
}

#[test]
fn peers_that_watch_and_peers_that_do_not_agree_through_rollbacks_and_a_late_join() {
    let scenario = "frames = 480\nopen_seats = 1\ncheck_every = 10\n[link]\nrtt_ms = 140\nloss = 0.03\n\
                    [[fault]]\nat_ms = 2500\nkind = 'join'\n[[fault]]\nat_ms = 3000\nkind = 'watch'";
    let scenario: Scenario = scenario.parse().unwrap();
    let turn = Cell::new(false);
    for mixed in [false, true] {
        let outcome = scenario.play_game(|| Scatter { watch: !mixed || turn.replace(!turn.get()) }).unwrap();
        assert_eq!(outcome.violation, None);
        assert!(outcome.peers[0].rollbacks > 20 && outcome.peers[2].fetch_ms.is_some());
        for peer in outcome.peers.iter().chain(&outcome.spectators) {
            assert_eq!((peer.frames, peer.desyncs, &peer.checksum), (480, 0, &outcome.peers[0].checksum));
        }
    }
}
