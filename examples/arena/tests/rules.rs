//! The rules, one at a time, on worlds that are set up by hand.

use arena::{Arena, Bot, Command, Deed, Effect, Intent, Item, Life, Line, Map, Mode, Pad, Phase, Player, Power, ROOM};
use arena::{Rarity, SECOND, Settings, Shot, Weapon, Whereabouts, World};
use tickback::math::{Fx, Rect, Rng, Vec2, fx};
use tickback::state::State;
use tickback::{Game, Seat, Seats};

const MINUTE: u32 = 60 * SECOND as u32;
const IDLE: Pad = Pad { buttons: 0, stick: [0; 2], aim: [0; 2], trigger: 0, spare: 0 };
const SHOOT_RIGHT: Pad = press(Pad::FIRE | Pad::AIM_RIGHT);

const fn press(buttons: u16) -> Pad {
    Pad { buttons, ..IDLE }
}

struct Round {
    world: World,
    present: Seats,
    effects: Vec<Effect>,
}

impl Round {
    fn lobby(mode: Mode, players: usize, seed: u64) -> Round {
        let world = World::new(Settings { mode, open: true, endless: false }, seed);
        Round { world, present: Seats::first(players), effects: Vec::new() }
    }

    /// A fight that has just begun, with the players in a row along the open top of the yard, and no items.
    fn fight(mode: Mode, players: usize) -> Round {
        let mut round = Round::lobby(mode, players, 1);
        round.until(|world| world.contest.phase.state() == Phase::Play);
        round.world.things.entities.retain(&*round.world.things.positions, |_, _| false);
        (0..players).for_each(|seat| round.put(seat, Vec2::int(100 * seat as i32, 660)));
        round
    }

    fn put(&mut self, seat: usize, at: Vec2) {
        let player = self.player(seat);
        (player.position, player.previous, player.velocity, player.grace) = (at, at, Vec2::ZERO, 0);
    }

    fn player(&mut self, seat: usize) -> &mut Player {
        &mut self.world.contest.players[seat]
    }

    fn run(&mut self, frames: u32, pads: &[Pad]) {
        (0..frames).for_each(|_| self.world.advance(pads, self.present, &mut |effect| self.effects.push(effect)));
    }

    /// Idles until `done`, and returns the frames that this took.
    fn until(&mut self, done: impl Fn(&World) -> bool) -> u32 {
        let reached = |_: &u32| done(&self.world) || (self.run(1, &[]), false).1;
        (0..20 * MINUTE).find(reached).expect("it happens")
    }

    /// Seat 0 fires once to the right, and the shot runs its course.
    fn shoot(&mut self) {
        self.run(1, &[SHOOT_RIGHT]);
        self.run(60, &[]);
    }

    fn kill(&mut self, killer: u8, victim: usize) {
        self.until(|world| world.contest.players[victim].is_alive());
        (self.player(victim).health, self.player(victim).attacker) = (0, Seat(killer));
        self.run(1, &[]);
    }

    fn obey(&mut self, seat: u8, command: Command<'_>) {
        self.world.obey(Seat(seat), &command.to_bytes());
    }

    fn shots_fired(&self) -> usize {
        self.effects.iter().filter(|effect| matches!(effect, Effect::Fired(..))).count()
    }

    fn flag(&self, team: usize) -> Whereabouts {
        self.world.contest.flags[team].whereabouts.state()
    }
}

fn seats(list: &[u8]) -> Option<Seats> {
    Some(list.iter().copied().map(Seat).collect())
}

#[test]
fn deathmatch_is_won_by_the_tenth_kill_and_the_dead_wait_three_seconds() {
    let mut round = Round::fight(Mode::Deathmatch, 3);
    for _ in 0..9 {
        round.kill(2, 1);
        assert_eq!((round.world.result(), round.until(|world| world.contest.players[1].is_alive())), (None, 180));
    }
    round.kill(2, 1);
    assert_eq!((round.world.result(), round.player(1).deaths), (seats(&[2]), 10));
}

#[test]
fn teams_is_won_by_the_fiftieth_kill_of_a_side() {
    let mut round = Round::fight(Mode::Teams, 4);
    (0..49).for_each(|kill| round.kill([1, 3][kill % 2], 0));
    assert_eq!((round.world.result(), round.world.contest.scores), (None, [0, 49]));
    round.kill(1, 2);
    assert_eq!(round.world.result(), seats(&[1, 3]));
}

#[test]
fn when_time_is_up_the_best_score_wins_and_a_tie_is_a_draw() {
    for (mode, minutes, winners) in [(Mode::Deathmatch, 5, &[1][..]), (Mode::Teams, 10, &[1, 3]), (Mode::Flag, 15, &[])]
    {
        let mut round = Round::fight(mode, 4);
        round.kill(1, 0);
        round.until(|world| world.result().is_some());
        assert_eq!((round.world.contest.elapsed, round.world.result()), (minutes * MINUTE, seats(winners)));
    }
}

#[test]
fn shots_and_blasts_pass_a_team_mate_by() {
    for (mode, item, hurt) in [
        (Mode::Deathmatch, Item::Rifle, [false, false, true]),
        (Mode::Teams, Item::Rifle, [false, true, false]),
        (Mode::Teams, Item::Rockets, [false, true, false]),
    ] {
        let mut round = Round::fight(mode, 3);
        round.put(2, Vec2::int(50, 660));
        round.player(0).take(item);
        round.shoot();
        assert_eq!([0, 1, 2].map(|seat| round.player(seat).health < Player::FULL), hurt, "{mode:?} {item:?}");
    }
}

#[test]
fn three_captures_win_and_each_needs_the_own_flag_at_home() {
    let mut round = Round::fight(Mode::Flag, 2);
    let mut visit = |seat: usize, base: usize| {
        round.put(seat, Map::BASES[base]);
        round.run(1, &[]);
        round.put(seat, Vec2::int(100 * seat as i32, 660));
        (round.world.contest.scores, round.world.result())
    };
    for captures in 1..=2 {
        assert_eq!([visit(0, 1).0, visit(0, 0).0], [[captures - 1, 0], [captures, 0]]);
    }
    assert_eq!([visit(0, 1), visit(1, 0), visit(0, 0)], [([2, 0], None); 3]);
    round.kill(0, 1);
    round.put(0, round.world.contest.flags[0].position);
    round.run(1, &[]);
    assert_eq!((round.flag(0), round.world.contest.news[0].deed.get()), (Whereabouts::Home, Deed::Returned));
    round.put(0, Map::BASES[0]);
    round.run(1, &[]);
    assert_eq!((round.world.result(), round.player(0).captures), (seats(&[0]), 3));
}

#[test]
fn a_flag_that_is_dropped_by_one_who_dies_or_leaves_returns_after_thirty_seconds() {
    for leaves in [false, true] {
        let mut round = Round::fight(Mode::Flag, 4);
        for at in [Map::BASES[0], Vec2::ZERO] {
            round.put(3, at);
            round.run(1, &[]);
        }
        if leaves {
            round.present = Seats::first(3);
            round.run(1, &[]);
        } else {
            round.kill(0, 3);
        }
        assert_eq!((round.flag(0), round.world.contest.flags[0].position), (Whereabouts::Dropped, Vec2::ZERO));
        assert_eq!(round.until(|world| world.contest.flags[0].position == Map::BASES[0]), 1800);
    }
}

#[test]
fn royale_goes_from_lobby_to_drop_to_play_and_the_last_alive_wins() {
    let mut round = Round::lobby(Mode::Royale, 1, 1);
    round.run(1000, &[]);
    round.present = Seats::first(3);
    for (next, life) in [(Phase::Drop, Life::Dropping), (Phase::Play, Life::Alive)] {
        assert_eq!(round.until(|world| world.contest.phase.state() == next), 300);
        assert_eq!(round.player(2).life.state(), life);
    }
    round.present = Seats::first(4);
    round.kill(1, 0);
    round.run(600, &[]);
    assert_eq!([0, 3].map(|seat| round.player(seat).life.state()), [Life::Out; 2]);
    assert_eq!(round.world.result(), None);
    round.kill(1, 2);
    assert_eq!((round.world.contest.phase.state(), round.world.result()), (Phase::End, seats(&[1])));
}

#[test]
fn of_the_last_two_who_fall_together_the_one_with_more_kills_wins() {
    for (first_killer, winners) in [(2, &[2][..]), (0, &[])] {
        let mut round = Round::fight(Mode::Royale, 3);
        round.kill(first_killer, 0);
        (round.player(1).health, round.player(1).attacker) = (0, Seat(2));
        round.kill(1, 2);
        assert_eq!(round.world.result(), seats(winners));
    }
}

#[test]
fn the_zone_shrinks_every_minute_within_itself_and_hurts_only_those_outside() {
    let mut round = Round::fight(Mode::Royale, 3);
    let eye = round.world.contest.eye;
    [eye, eye + Vec2::int(50, 0), Vec2::int(1980, 1980)].into_iter().enumerate().for_each(|(it, at)| round.put(it, at));
    round.run(600, &[]);
    assert_eq!([0, 1, 2].map(|seat| round.player(seat).health), [100, 100, 80]);
    round.run(MINUTE - 600, &[]);
    assert_eq!((round.player(2).life.state(), round.world.contest.kills), (Life::Out, 0));
    for radius in [2000, 1200, 700, 350, 100] {
        let before = round.world.contest.zone().unwrap();
        round.run(MINUTE, &[]);
        let after = round.world.contest.zone().unwrap();
        assert_eq!(before.radius, Fx::int(radius));
        assert!(before.center.distance(after.center) + after.radius <= before.radius);
    }
    assert_eq!((round.world.contest.next_zone(), round.player(0).health), (None, 100));
}

#[test]
fn loot_follows_its_weights() {
    let mut rng = Rng::new(1);
    let drawn: Vec<_> = (0..200_000).map(|_| Item::loot(&mut rng)).collect();
    let percent = |fits: &dyn Fn(Item) -> bool| (drawn.iter().filter(|item| fits(**item)).count() + 1000) / 2000;
    let rarities = [Rarity::Common, Rarity::Rare, Rarity::Legendary];
    assert_eq!(rarities.map(|rarity| percent(&|item| item.tier().rarity == rarity)), [70, 24, 6]);
    assert_eq!([Item::Rockets, Item::Rage].map(|wanted| percent(&|item| item == wanted)), [4, 2]);
    assert_eq!(Round::lobby(Mode::Royale, 2, 1).world.things.pickups().count(), 140);
}

#[test]
fn a_weapon_keeps_its_rate_until_its_ammunition_runs_out() {
    let mut round = Round::fight(Mode::Deathmatch, 2);
    round.player(0).take(Item::Smg);
    let trigger = Pad { trigger: Pad::PULL, aim: [0, 1], ..IDLE };
    round.run(60, &[trigger]);
    assert_eq!((round.shots_fired(), round.player(0).ammo[Weapon::Smg as usize]), (12, 68));
    round.run(68 * 5 + 60, &[trigger]);
    assert_eq!((round.shots_fired(), round.player(0).weapon.get()), (80 + 4, Weapon::Pistol));
}

#[test]
fn armour_and_powers_change_the_damage() {
    for (mine, theirs, left) in [
        (Item::Medkit, Item::Medkit, (84, 0)),
        (Item::Medkit, Item::Armour, (92, 42)),
        (Item::Medkit, Item::Shield, (92, 0)),
        (Item::Rage, Item::Medkit, (68, 0)),
    ] {
        let mut round = Round::fight(Mode::Deathmatch, 2);
        round.player(0).take(mine);
        round.player(1).take(theirs);
        round.shoot();
        assert_eq!((round.player(1).health, round.player(1).armour), left);
    }
}

#[test]
fn the_inventory_is_filled_from_the_floor_and_used_by_presses() {
    let mut round = Round::fight(Mode::Deathmatch, 2);
    for item in [Item::Medkit; 4].into_iter().chain([Item::Rifle, Item::Smg, Item::Haste]) {
        round.world.things.lay(item, Vec2::int(10, 660), None).unwrap();
    }
    round.run(6, &[]);
    assert_eq!(round.world.things.pickups().map(|(item, _)| item).collect::<Vec<_>>(), [Item::Medkit]);
    assert_eq!(round.player(0).weapon.get(), Weapon::Rifle);
    round.put(0, Vec2::int(-100, 660));
    round.player(0).health = 10;
    round.run(20, &[press(Pad::HEAL | Pad::SWITCH)]);
    let player = *round.player(0);
    assert_eq!((player.health, player.medkits, player.weapon.get()), (60, 2, Weapon::Pistol));
    assert!(player.has(Power::Haste) && round.until(|world| !world.contest.players[0].has(Power::Haste)) <= 700);
}

#[test]
fn a_spring_brings_its_item_back() {
    let mut round = Round::lobby(Mode::Deathmatch, 2, 1);
    round.until(|world| world.contest.phase.state() == Phase::Play);
    round.put(0, Vec2::ZERO);
    round.run(1, &[]);
    assert!(round.player(0).has(Power::Rage));
    round.put(0, Vec2::int(0, 660));
    assert_eq!(round.until(|world| world.things.pickups().any(|(item, _)| item == Item::Rage)), 1800);
}

#[test]
fn the_fastest_shot_passes_through_neither_a_player_nor_a_wall() {
    for start in 0..150 {
        // The wall from x = -618 to -582 covers y = 520 and not y = 660.
        for (y, health) in [(660, 30), (520, 100)] {
            let mut round = Round::fight(Mode::Deathmatch, 2);
            round.put(0, Vec2::int(-700 - start, y));
            round.put(1, Vec2::int(-540, y));
            round.player(0).take(Item::Rifle);
            round.shoot();
            assert_eq!(round.player(1).health, health);
        }
    }
}

#[test]
fn a_full_world_holds_fire_and_spends_nothing() {
    let mut round = Round::fight(Mode::Deathmatch, 2);
    let shot = Shot { owner: Seat(0), weapon: Weapon::Pistol.into(), damage: 0, age: 0 };
    while round.world.things.launch(shot, Vec2::ZERO, Vec2::ZERO).is_ok() {}
    round.player(0).take(Item::Rifle);
    round.run(20, &[SHOOT_RIGHT]);
    assert_eq!((round.world.things.entities.len(), round.shots_fired(), round.player(0).ammo[3]), (ROOM, 0, 8));
    round.run(20, &[SHOOT_RIGHT]);
    assert_eq!((round.shots_fired(), round.player(0).ammo[3]), (1, 7));
}

#[test]
fn a_pause_stops_the_game_and_cannot_hold_it_up() {
    let mut round = Round::fight(Mode::Deathmatch, 3);
    let runs = |round: &mut Round| {
        let before = (round.world.contest.elapsed, round.player(0).position);
        round.run(1, &[press(Pad::LEFT)]);
        (round.world.contest.elapsed, round.player(0).position) != before
    };
    for (seat, command, running) in [
        (1, Command::Pause, false),
        (1, Command::Resume, true),
        (1, Command::Pause, false),
        (0, Command::Resume, true),
        (1, Command::Pause, true),
        (2, Command::Pause, false),
    ] {
        round.obey(seat, command);
        assert_eq!(runs(&mut round), running, "{seat} {command:?}");
    }
    round.present = Seats::first(2);
    assert!(runs(&mut round));
    round.run(1800, &[]);
    round.obey(1, Command::Pause);
    assert!(!runs(&mut round));
}

#[test]
fn chat_is_kept_as_typed_and_other_bytes_change_nothing() {
    let (mut round, longest) = (Round::fight(Mode::Deathmatch, 2), "é".repeat(Line::BYTES / 2));
    round.obey(1, Command::Say("[gg] {0}"));
    round.obey(0, Command::Say(&longest));
    let said: Vec<_> = round.world.contest.chat.iter().filter_map(|line| Some((line.seat, line.words()?))).collect();
    assert_eq!(said, [(Seat(0), &*longest), (Seat(1), "[gg] {0}")]);
    let (before, too_long) = (round.world.clone(), Command::Say(&(longest + "!")).to_bytes());
    for bytes in [&b""[..], b"s", b"s\xff", b"s\x1b[2J", b"pp", b"m", b"m\x04", &too_long] {
        round.world.obey(Seat(0), bytes);
        assert!(round.world == before && !Arena.permits_command(Seat(0), bytes), "{bytes:?}");
    }
}

#[test]
fn only_the_first_player_chooses_the_mode_and_only_if_the_host_has_not() {
    for (open, seat, mode) in [(true, 0, Mode::Royale), (true, 1, Mode::Flag), (false, 0, Mode::Flag)] {
        let mut world: World = World::new(Settings { mode: Mode::Flag, open, endless: false }, 1);
        world.obey(Seat(seat), &Command::Play(Mode::Royale).to_bytes());
        assert_eq!(world.contest.mode.get(), mode);
    }
}

#[test]
fn a_guess_lets_go_of_the_stick_and_no_push_is_more_than_full() {
    let pad = Pad { buttons: Pad::FIRE, stick: [80, -80], aim: [5, 9], trigger: 240, spare: 0 };
    assert_eq!(
        [1, 2, 5, 8, 14, u32::MAX].map(|ahead| pad.eased(ahead).stick),
        [80, 80, 60, 40, 0, 0].map(|it| [it, -it])
    );
    assert_eq!(pad.eased(14), Pad { stick: [0; 2], trigger: 0, ..pad });
    for stick in (0..=u16::MAX).map(bytemuck::cast) {
        assert!(Pad { stick, ..IDLE }.walk().length() <= Fx::ONE);
    }
    assert_eq!(press(Pad::LEFT | Pad::DASH).merge(press(Pad::RIGHT)), press(Pad::RIGHT | Pad::DASH));
}

#[test]
fn a_bot_patrols_chases_and_attacks() {
    let (mut round, mut bot) = (Round::fight(Mode::Deathmatch, 2), Bot::new(1, Seat(0)));
    for (x, intent) in [(1000, Intent::Patrol), (510, Intent::Chase), (200, Intent::Attack), (1000, Intent::Chase)] {
        round.put(1, Vec2::int(x, 660));
        let pads: Vec<_> = (0..20).map(|_| bot.play(&round.world)).collect();
        assert_eq!((bot.intent(), pads.iter().any(|pad| pad.fires())), (intent, intent == Intent::Attack));
    }
}

#[test]
fn bots_win_every_mode_and_stay_out_of_the_walls() {
    for (mode, players) in Mode::ALL.into_iter().flat_map(|mode| [(mode, 2), (mode, 16)]) {
        let mut round = Round::lobby(mode, players, 1);
        let mut bots: Vec<_> = round.present.iter().map(|seat| Bot::new(1, seat)).collect();
        while round.world.result().is_none() {
            let pads: Vec<_> = bots.iter_mut().map(|bot| bot.play(&round.world)).collect();
            round.run(1, &pads);
            let contest = &round.world.contest;
            for (_, player) in contest.living() {
                let body = Rect::around(player.position, Vec2::new(Player::RADIUS, Player::RADIUS));
                assert!(!contest.map().walls_near(body).any(|wall| wall.overlaps(body)), "{mode:?} {player:?}");
            }
            assert!(contest.age < 16 * MINUTE && round.world.validate().is_ok());
        }
        assert_ne!(round.world.result(), seats(&[]), "{mode:?} with {players}");
    }
}

#[test]
fn damaged_states_are_refused_or_harmless() {
    let (mut rng, mut refused) = (Rng::new(1), 0);
    for mode in Mode::ALL {
        let (mut round, mut saved) = (Round::fight(mode, 16), Vec::new());
        round.world.things.lay(Item::Rage, Vec2::new(fx!(30), fx!(660)), Some(9)).unwrap();
        round.run(3, &[SHOOT_RIGHT; 16]);
        round.world.save(&mut saved);
        // Most of a state is empty slots, so the damage goes near bytes that are in use.
        let used: Vec<_> = (0..saved.len() - 8).filter(|at| saved[*at] != 0).collect();
        for _ in 0..1500 {
            let mut bytes = saved.clone();
            for _ in 0..3 {
                bytes[used[rng.below(used.len() as u32) as usize] + rng.below(8) as usize] = rng.next_u64() as u8;
            }
            if round.world.load(&bytes).and_then(|()| round.world.validate()).is_err() {
                refused += 1;
            }
            let pads: [Pad; 16] = bytemuck::cast([(); 16].map(|()| rng.next_u64()));
            round.run(4, &pads);
            Bot::new(1, Seat(0)).play(&round.world);
        }
    }
    assert!((1000..5000).contains(&refused), "{refused}");
}
