//! Who wins when a player leaves, is lost or is waited for, and what reaches a step around a result.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use tickback::replay::{Player, Recorder, Replay};
use tickback::{Absence, Config, Event, Frame, Game, Phase, Seat, Seats, Setup, Tick};

use crate::rig::*;

/// A duel with the guide's rule for forfeits, or with no thought for empty seats.
#[derive(Clone, Copy)]
struct Bout {
    forfeits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Card {
    steps: u32,
    /// Those on which a seat was empty.
    lonely: u32,
    loadouts: [u8; 4],
}

impl Game for Bout {
    type State = Card;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "bout"
    }

    fn start(&self, _: &Setup) -> Card {
        Card::zeroed()
    }

    fn step(&self, card: &mut Card, tick: &mut Tick<'_, Self>) {
        card.steps += 1;
        card.lonely += u32::from(tick.present().len() < tick.inputs().len());
        tick.loadouts().for_each(|(seat, loadout)| card.loadouts[seat.index()] += loadout[0]);
        if self.forfeits {
            let empty = Seats::first(tick.inputs().len()) - tick.present();
            if !empty.is_empty() {
                // A player that was lost may be winning on its own machine, so that is no one's win.
                return tick.finish(if tick.resigned() == empty { tick.present() } else { Seats::NONE });
            }
        }
        if let Some((seat, _)) = tick.players().find(|(_, input)| **input == WIN) {
            tick.finish(seat);
        }
    }
}

/// A match under way. Its last peer is a spectator, and the first player's index comes with it.
fn bout(game: Bout, refereed: bool, players: usize, change: impl Fn(&mut Config)) -> (Table<Bout>, usize) {
    let mut table = Table::new(link(60, 0.02));
    let mut settings = config(|it| it.seats = players);
    change(&mut settings);
    table.add(game, if refereed { Role::Referee } else { Role::Host }, settings);
    for _ in usize::from(!refereed)..players {
        table.add(game, Role::Join(0), config(&change));
        table.run(ms(400), busy);
    }
    table.add(game, Role::Watch(0), config(|_| ()));
    table.run(ms(1000), busy);
    (table, refereed.into())
}

fn result(peer: &Peer<Bout>) -> Option<Seats> {
    peer.events.iter().find_map(|event| if let Event::Finished(winners) = event { Some(*winners) } else { None })
}

/// Records at a peer while `play` runs, and checks that the replay leads to that peer's state.
fn recording(table: &mut Table<Bout>, at: usize, play: impl FnOnce(&mut Table<Bout>)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bout.replay");
    table.peers[at].net.record(Recorder::create(&path).unwrap());
    play(table);
    let net = &mut table.peers[at].net;
    net.stop_recording().unwrap();
    let mut player = Player::new(*net.game(), &Replay::open(path).unwrap()).unwrap();
    player.verify().unwrap();
    assert_eq!(Some(player.state()), net.confirmed_state());
}

#[test]
fn a_goodbye_is_a_forfeit_and_a_pulled_cable_is_not() {
    for (refereed, absence) in [false, true].into_iter().flat_map(|it| [(it, Absence::Continue), (it, WAIT)]) {
        let (mut table, first) = bout(Bout { forfeits: true }, refereed, 2, |it| it.absence = absence);
        recording(&mut table, first, |table| {
            table.peers[first + 1].net.leave();
            table.run(ms(1500), busy);
        });
        let results: Vec<_> = table.peers[first..].iter().map(result).collect();
        assert_eq!(results, [Some(Seat(0).into()), None, Some(Seat(0).into())], "{refereed} {absence:?}");

        let (mut table, first) = bout(Bout { forfeits: true }, refereed, 2, |it| it.absence = absence);
        table.cut(0, first as u64 + 1, true);
        table.run(ms(30_000), busy);
        assert!(table.peers.iter().all(|peer| result(peer).is_none_or(Seats::is_empty)), "{refereed} {absence:?}");
        assert!(table.peers.iter().all(|peer| matches!(peer.net.phase(), Phase::Finished(_) | Phase::Ended(_))));
    }
}

#[test]
fn a_winner_who_leaves_before_the_other_has_the_last_frames_does_not_forfeit() {
    let (mut table, _) = bout(Bout { forfeits: true }, false, 2, |_| ());
    table.network.set_cut(1, 0, true);
    table.run_until(|seat, _| if seat == Seat(1) { WIN } else { 0 }, |table| result(&table.peers[1]).is_some());
    table.peers[1].net.leave();
    table.network.set_cut(1, 0, false);
    table.run(ms(1500), busy);
    assert_eq!([0, 1].map(|at| result(&table.peers[at])), [Some(Seats::NONE), Some(Seat(1).into())]);
}

#[test]
fn survivors_agree_on_a_goodbye_that_only_one_of_them_heard() {
    let (mut table, _) = bout(Bout { forfeits: true }, false, 3, |_| ());
    table.network.set_cut(2, 0, true);
    table.peers[2].net.leave();
    table.run(ms(1500), busy);
    assert_eq!([0, 1, 3].map(|at| result(&table.peers[at])), [Some(Seats::first(2)); 3]);
}

const WAIT: Absence = Absence::Wait(Duration::from_secs(10));

#[test]
fn a_game_stands_still_while_a_player_is_waited_for_with_no_code_of_its_own() {
    for (refereed, players, away) in
        [(false, 2, 7000), (false, 2, 300), (false, 3, 7000), (true, 2, 7000), (true, 3, 300)]
    {
        let (game, case) = (Bout { forfeits: false }, format!("{refereed} {players} {away}"));
        let (mut table, first) = bout(game, refereed, players, |it| (it.absence, it.delay) = (WAIT, 2));
        recording(&mut table, first, |table| {
            let token = table.peers[first + 1].net.seat_token();
            table.peers[first + 1].alive = false;
            table.run(ms(away), busy);
            table.add_at(first as u64 + 1, game, Role::Join(0), config(|it| it.token = token));
            for _ in 0..240 {
                table.step(FRAME, busy);
                for peer in table.peers.iter().filter(|peer| peer.alive) {
                    let gone = !peer.departures().is_empty() || std::ptr::eq(peer, table.peers.last().unwrap());
                    let back = peer.events.iter().any(|event| matches!(event, Event::Joined(..)));
                    assert!(!gone || back || peer.net.phase() != Phase::Playing, "{case}: {:?}", peer.events);
                    assert_eq!(peer.net.state().map_or(0, |card| card.lonely), 0, "{case}");
                }
            }
        });
        assert!(table.peers.iter().all(|peer| !peer.alive || peer.net.phase() == Phase::Playing), "{case}");
    }
}

#[test]
fn two_play_on_once_the_wait_for_a_third_is_over() {
    for refereed in [false, true] {
        let (mut table, first) = bout(Bout { forfeits: false }, refereed, 3, |it| it.absence = WAIT);
        table.peers[first + 2].alive = false;
        table.run(ms(14_000), busy);
        assert_eq!(table.peers[first].net.state().unwrap().lonely, 0);
        table.run(ms(3000), busy);
        for peer in table.peers.iter().filter(|peer| peer.alive) {
            assert!(peer.net.phase() == Phase::Playing && peer.net.confirmed_state().unwrap().lonely > 60);
        }
    }
}

fn starts(peer: &Peer<Bout>) -> usize {
    peer.events.iter().filter(|event| **event == Event::Started).count()
}

#[test]
fn no_rematch_starts_against_a_player_who_has_left() {
    // The wish comes long before the goodbye, or crosses it on the way.
    for (refereed, gap) in [false, true].into_iter().flat_map(|it| [-40, -2, -1, 0, 1, 2, 3, 40].map(|gap| (it, gap))) {
        let (mut table, first) = bout(Bout { forfeits: true }, refereed, 2, limit(100));
        table.run(ms(2000), busy);
        for frame in -40..200 {
            if frame == 0 {
                table.peers[first + 1].net.leave();
            }
            if frame == gap {
                let asked = table.peers[first].net.rematch().map_err(|error| error.to_string());
                assert!(asked == Err("the other players have left".into()) || (gap < 40 && asked.is_ok()), "{gap}");
            }
            table.step(FRAME, busy);
        }
        let peer = &table.peers[first];
        assert_eq!((starts(peer), peer.net.phase()), (1, Phase::Finished(Seats::NONE)), "{refereed} {gap}");
        assert!(peer.net.is_over() && starts(table.peers.last().unwrap()) == 1);
    }
}

#[test]
fn two_who_have_asked_get_their_rematch_when_the_third_leaves() {
    for refereed in [false, true] {
        let (mut table, first) = bout(Bout { forfeits: false }, refereed, 3, limit(100));
        table.run(ms(2000), busy);
        table.peers[first..first + 2].iter_mut().for_each(|peer| peer.net.rematch().unwrap());
        table.run(ms(500), busy);
        table.peers[first + 2].net.leave();
        table.run(ms(1500), busy);
        assert!(table.peers[first..first + 2].iter().all(|peer| starts(peer) == 2 && peer.net.frame() > Frame(20)));
    }
}

#[test]
fn a_host_that_may_start_alone_may_have_a_rematch_alone() {
    let (mut table, _) =
        bout(Bout { forfeits: false }, false, 2, |it| (it.start_with, it.frame_limit) = (Some(1), Some(Frame(200))));
    table.run(ms(3000), busy);
    table.peers[1].net.leave();
    table.run(ms(500), busy);
    table.peers[0].net.rematch().unwrap();
    table.run(ms(500), busy);
    assert_eq!((starts(&table.peers[0]), table.peers[0].net.phase()), (2, Phase::Playing));
}

#[test]
fn after_a_result_a_command_is_refused_and_a_pick_can_change_until_all_have_asked() {
    for refereed in [false, true] {
        let (mut table, first) = bout(Bout { forfeits: false }, refereed, 2, limit(100));
        table.run(ms(2000), busy);
        let refusal = table.peers[first].net.send_command(Seat(0), b"gg").unwrap_err();
        assert!(refusal.to_string().contains("has its result"), "{refusal}");
        let mut pick = |at: usize, loadout: u8| {
            table.peers[at].net.set_loadout(0, &[loadout]).unwrap();
            let asked = table.peers[at].net.rematch();
            (0..if loadout == 3 { 0 } else { 30 }).for_each(|_| table.step(FRAME, busy));
            asked.is_ok()
        };
        assert_eq!([pick(first, 1), pick(first, 2), pick(first + 1, 3), pick(first + 1, 4)], [true, true, true, false]);
        assert!(table.peers.iter().all(|peer| peer.net.setup().unwrap().loadouts == [[2], [3]]));
    }
}

#[test]
fn a_late_joiners_loadout_reaches_every_step_once() {
    for refereed in [false, true] {
        let game = Bout { forfeits: false };
        let (mut table, first) = bout(game, refereed, 2, |it| (it.seats, it.start_with) = (4, Some(2)));
        recording(&mut table, first, |table| {
            table.add(game, Role::Join(0), config(|it| (it.local_seats, it.loadouts) = (2, vec![vec![7], vec![9]])));
            table.run(ms(3000), busy);
        });
        assert!(table.peers.iter().all(|peer| peer.net.confirmed_state().unwrap().loadouts == [0, 0, 7, 9]));
    }
}

#[test]
fn a_loop_that_runs_until_the_match_is_closed_can_rematch() {
    let mut table = Table::new(link(60, 0.0));
    for role in [Role::Host, Role::Join(0), Role::Watch(0)] {
        table.add(MIX, role, config(limit(60)));
    }
    for _ in 0..2 {
        table.run(ms(6000), busy);
        assert!(table.peers.iter().all(|peer| peer.net.is_over() && !peer.net.is_closed()));
        table.peers[..2].iter_mut().for_each(|peer| peer.net.rematch().unwrap());
    }
    table.run(ms(6000), busy);
    table.peers[1].net.leave();
    table.run(ms(1000), busy);
    assert!(table.peers[..2].iter().all(|peer| peer.net.is_closed()) && !table.peers[2].net.is_closed());
    table.peers[0].net.leave();
    table.run(ms(11_000), busy);
    assert!(table.peers[2].net.is_closed());
}
