//! Checksums, and what each policy does about a mismatch.

use tickback::{DesyncReport, End, Event, Frame, OnDesync, Phase, Snapshots};

use crate::rig::*;

const BUGGY: Mix = Mix { bug: Some(Frame(100)), ..MIX };

fn reports(peer: &Peer) -> Vec<&DesyncReport> {
    peer.events.iter().filter_map(|it| if let Event::Desync(report) = it { Some(&**report) } else { None }).collect()
}

fn table(games: &[Mix], round_trip: u64, change: impl Fn(usize, &mut tickback::Config)) -> Table {
    let mut table = Table::new(link(round_trip, 0.0));
    for (at, game) in games.iter().enumerate() {
        let mut config = config(|it| (it.seats, it.frame_limit) = (games.len(), Some(Frame(400))));
        change(at, &mut config);
        table.add(game.clone(), if at == 0 { Role::Host } else { Role::Join(0) }, config);
    }
    table
}

fn all_over(table: &Table) -> bool {
    table.peers.iter().all(|peer| peer.net.is_over())
}

#[test]
fn a_check_on_every_frame_raises_no_false_alarm_and_catches_a_real_one() {
    let input = |seat, frame| busy(seat, frame) | 1;
    let mut sound = table(&[MIX, MIX], 300, |_, it| it.check_every = Some(1));
    sound.finish(input);
    assert!(sound.peers.iter().all(|peer| reports(peer).is_empty() && peer.net.stats().max_depth() == 8));

    let mut broken = table(&[MIX, BUGGY], 300, |_, it| it.check_every = Some(1));
    broken.run_until(input, all_over);
    for peer in &broken.peers {
        assert_eq!(
            (reports(peer)[0].frames.clone(), peer.net.phase()),
            (Frame(100)..=Frame(100), Phase::Ended(End::Desync))
        );
    }
}

#[test]
fn peers_with_different_snapshot_schemes_compare_the_same_frames() {
    let schemes = |at: usize, it: &mut tickback::Config| {
        (it.snapshots, it.check_every) = ([Snapshots::Ring, Snapshots::Trailing][at], Some(60))
    };
    assert_eq!(table(&[MIX, MIX], 150, schemes).finish(busy), offline(2, 400, busy));
    let mut broken = table(&[MIX, BUGGY], 150, schemes);
    broken.run_until(busy, all_over);
    assert!(broken.peers.iter().all(|peer| reports(peer)[0].frames == (Frame(60)..=Frame(119))));
}

#[test]
fn a_majority_repairs_the_odd_one_out_even_if_it_is_the_host() {
    for games in [[BUGGY, MIX, MIX], [MIX, MIX, BUGGY]] {
        let mut table = table(&games, 100, |_, _| ());
        assert_eq!(table.finish(busy), offline(3, 400, busy));
        for (peer, game) in table.peers.iter().zip(&games) {
            assert_eq!((peer.net.stats().desyncs, peer.net.stats().repairs), (1, u64::from(game.bug.is_some())));
            assert!(reports(peer)[0].to_string().starts_with("frame 100: hash is "), "{}", reports(peer)[0]);
            assert!(peer.departures().is_empty());
        }
    }
}

#[test]
fn two_peers_follow_the_policy() {
    let outcome = |policy| {
        let mut table = table(&[MIX, BUGGY], 100, |_, it| it.on_desync = policy);
        table.run_until(busy, all_over);
        assert!(table.peers.iter().all(|peer| reports(peer).len() == 1 && !reports(peer)[0].differences.is_empty()));
        assert_eq!(table.peers[0].net.phase(), table.peers[1].net.phase());
        (
            matches!(table.peers[0].net.phase(), Phase::Finished(_)),
            table.peers[1].net.state() == Some(&offline(2, 400, busy)),
        )
    };
    assert_eq!(outcome(OnDesync::Report), (true, false));
    assert_eq!(outcome(OnDesync::TrustHost), (true, true));
    assert_eq!(outcome(OnDesync::Repair), (false, false));
    assert_eq!(outcome(OnDesync::End), (false, false));
}

#[test]
fn a_desync_on_the_last_frame_is_not_missed() {
    let mut table = table(&[MIX, Mix { bug: Some(Frame(399)), ..MIX }], 100, |_, _| ());
    table.run_until(busy, all_over);
    assert!(table.peers.iter().all(|peer| peer.net.phase() == Phase::Ended(End::Desync)));
}

#[test]
fn a_spectator_that_goes_astray_fetches_a_new_state() {
    let mut table = table(&[MIX, MIX], 60, |_, _| ());
    table.add(BUGGY, Role::Watch(0), config(|_| ()));
    assert_eq!(table.finish(busy), offline(2, 400, busy));
    assert_eq!(table.peers.iter().map(|peer| peer.net.stats().desyncs).collect::<Vec<_>>(), [0, 0, 1]);
}

/// Never the same twice, like a game that reads a clock.
struct Fickle(bool, std::cell::Cell<u64>);

impl tickback::Game for Fickle {
    type State = u64;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "fickle"
    }

    fn start(&self, _: &tickback::Setup) -> u64 {
        0
    }

    fn step(&self, state: &mut u64, _: &mut tickback::Tick<'_, Self>) {
        *state += self.1.replace(self.1.get() + u64::from(self.0));
    }
}

#[test]
fn a_peer_that_keeps_needing_repairs_ends() {
    let mut table = Table::new(link(40, 0.0));
    for (role, fickle) in [(Role::Host, false), (Role::Join(0), false), (Role::Join(0), true)] {
        table.add(Fickle(fickle, 0.into()), role, config(|it| it.seats = 3));
    }
    table.run_until(|_, _| 0, |table| table.peers[2].net.is_over());
    assert_eq!((table.peers[2].net.phase(), table.peers[2].net.stats().repairs), (Phase::Ended(End::Desync), 3));
    assert_eq!(table.peers[0].net.phase(), Phase::Playing);
}

#[test]
fn a_host_cannot_outvote_a_member_with_a_returning_player_whom_it_gave_a_false_state() {
    let mut table = Table::new(link(60, 0.0));
    let settings = |it: &mut tickback::Config| (it.seats, it.check_every) = (3, Some(600));
    table.add(Mix { bug: Some(Frame(30)), ..MIX }, Role::Host, config(settings));
    (0..2).for_each(|_| table.add(MIX, Role::Join(0), config(|_| ())));
    table.run(ms(2000), busy);
    let token = table.peers[2].net.seat_token();
    table.peers[2].alive = false;
    table.add_at(2, MIX, Role::Join(0), config(|it| it.token = token));
    table.run(ms(14_000), busy);
    assert!(table.peers[3].events.iter().any(|event| matches!(event, Event::Joined(..))));
    assert!(!table.peers[1].events.iter().any(|event| matches!(event, Event::StateReplaced(_))));
    assert_eq!(table.peers[3].net.phase(), Phase::Ended(End::Desync));
}
