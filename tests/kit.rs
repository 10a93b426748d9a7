//! The parts in `tickback::kit`.

use std::time::Duration;

use bytemuck::{Contiguous, Zeroable};
use tickback::Frame;
use tickback::kit::Direction::{self, *};
use tickback::kit::{Column, Entities, Enum, Flag, Fsm, Full, Grid, Handle, Machine, Motions, Pool, Smoother};
use tickback::math::{Fx, Rect, Rng, Vec2};

#[derive(Clone, Copy, Debug, PartialEq, Contiguous)]
#[repr(u8)]
enum Door {
    Shut,
    Open,
}

struct Logged(Fsm<Door>, Vec<String>);

impl Machine for Logged {
    type State = Door;
    fn fsm(&mut self) -> &mut Fsm<Door> {
        &mut self.0
    }
    fn enter(&mut self, state: Door) {
        self.1.push(format!("enter {state:?} from {:?}", self.0.previous()));
    }
    fn exit(&mut self, state: Door) {
        self.1.push(format!("exit {state:?} after {}", self.0.frames()));
    }
}

#[test]
fn a_machine_runs_hooks_and_timers() {
    let mut door = Logged(Fsm::zeroed(), Vec::new());
    assert!(!door.0.tick());
    door.go(Door::Shut);
    door.go_for(Door::Open, 3);
    assert_eq!([door.0.tick(), door.0.tick(), door.0.tick()], [false, false, true]);
    door.go_for(Door::Open, 5);
    assert_eq!(door.0.frames_left(), Some(5));
    assert_eq!(door.1, ["exit Shut after 1", "enter Open from Shut", "exit Open after 3", "enter Open from Open"]);
    door.go(Door::Shut);
    assert!((0..70_000).all(|_| !door.0.tick()));
    assert_eq!((door.0.frames(), door.0.frames_left()), (u16::MAX, None));
}

#[test]
fn stray_bytes_are_harmless_and_visible() {
    let (door, flag): (Enum<Door>, Flag) = (bytemuck::cast(9u8), bytemuck::cast(9u8));
    assert_eq!((door.get(), door.is_valid(), flag.get()), (Door::Shut, false, true));
    assert_eq!(format!("{door:?} {flag:?} {:?}", Flag::from(true)), "invalid(9) true(9) true");
}

#[test]
fn a_pool_agrees_with_a_list() {
    let (mut pool, mut rng) = (Pool::<u32, 7>::zeroed(), Rng::new(1));
    let (mut live, mut dead) = (Vec::new(), vec![Handle::default()]);
    for item in 0..3000 {
        match rng.below(9) {
            0..5 if live.len() == 7 => assert_eq!(pool.insert(item), Err(item)),
            0..5 => live.push((pool.insert(item).unwrap(), item)),
            5..8 if !live.is_empty() => {
                let (handle, item) = live.swap_remove(rng.below(live.len() as u32) as usize);
                assert_eq!(pool.remove(handle), Some(item));
                dead.push(handle);
            }
            _ => {
                pool.retain(|_, item| *item % 3 > 0);
                dead.extend(live.extract_if(.., |(_, item)| *item % 3 == 0).map(|(handle, _)| handle));
            }
        }
        live.sort_by_key(|(handle, _)| handle.index());
        assert_eq!(pool.iter().map(|(handle, item)| (handle, *item)).collect::<Vec<_>>(), live);
        assert_eq!(pool.len(), live.len());
        assert!(dead.iter().all(|&handle| pool.get(handle).is_none() && pool.remove(handle).is_none()));
    }
}

#[test]
fn a_pool_of_stray_bytes_never_overwrites_an_object() {
    let mut rng = Rng::new(2);
    for _ in 0..5000 {
        let words = [(); 11].map(|()| rng.below(6).wrapping_sub(2));
        let mut pool: Pool<u32, 3> = bytemuck::cast(words);
        let before: Vec<_> = pool.iter().map(|(handle, item)| (handle, *item)).collect();
        while pool.insert(77).is_ok() {}
        assert!(before.iter().all(|&(handle, item)| pool.remove(handle) == Some(item)));
    }
}

#[test]
fn entities_agree_with_a_list() {
    let (mut entities, mut rng) = (Entities::<12>::zeroed(), Rng::new(3));
    let (mut wide, mut narrow) = (Column::<u64, 12>::zeroed(), Column::<u8, 12>::zeroed());
    let (mut live, mut dead) = (Vec::<(Handle, Option<u64>, Option<u8>)>::new(), vec![Handle::default()]);
    let (mut refusals, mut joined) = (0, 0);
    for value in 0..4000 {
        let at = rng.below(live.len() as u32) as usize;
        match if live.is_empty() { 0 } else { rng.below(12) } {
            0..3 if live.len() == 12 => refusals += u32::from(entities.spawn() == Err(Full)),
            0..3 => live.push((entities.spawn().unwrap(), None, None)),
            3..5 => assert!(entities.attach(live[at].0, &mut wide, *live[at].1.insert(value))),
            5..7 => assert!(entities.attach(live[at].0, &mut narrow, *live[at].2.insert(value as u8))),
            7 => assert_eq!(entities.detach(live[at].0, &mut wide), live[at].1.take()),
            8 => {
                dead.push(live.remove(at).0);
                assert!(entities.despawn(dead[dead.len() - 1]));
            }
            9 => {
                entities.retain((&narrow, &wide), |_, (narrow, _)| narrow % 4 > 0);
                let doomed = live.extract_if(.., |it| it.1.is_some() && it.2.is_some_and(|narrow| narrow % 4 == 0));
                dead.extend(doomed.map(|it| it.0));
            }
            _ => {
                entities.join((&mut wide, &narrow)).for_each(|(_, (wide, narrow))| *wide += u64::from(*narrow));
                live.iter_mut().for_each(|it| it.1 = it.1.map(|wide| wide + u64::from(it.2.unwrap_or(0))));
            }
        }
        for &gone in dead.iter().rev().take(20) {
            assert!(!entities.attach(gone, &mut wide, 0) && !entities.despawn(gone));
            assert!(entities.get(gone, &narrow).is_none() && entities.detach(gone, &mut wide).is_none());
        }
        live.sort_by_key(|it| it.0.index());
        let both: Vec<_> = live.iter().filter_map(|it| Some((it.0, (it.1.as_ref()?, it.2.as_ref()?)))).collect();
        assert_eq!(entities.join((&wide, &narrow)).collect::<Vec<_>>(), both);
        assert!(live.iter().all(|it| entities.get(it.0, &mut wide).copied() == it.1));
        assert_eq!(entities.len(), live.len());
        joined += both.len();
    }
    assert!(refusals > 10 && joined > 4000 && dead.len() > 200);
}

#[test]
fn entities_of_stray_bytes_are_harmless() {
    let mut rng = Rng::new(4);
    for _ in 0..5000 {
        let mut entities: Entities<3> = bytemuck::cast([(); 10].map(|()| rng.below(7).wrapping_sub(2)));
        let mut column: Column<u32, 3> = bytemuck::cast([(); 6].map(|()| rng.below(7).wrapping_sub(2)));
        while let Ok(entity) = entities.spawn() {
            entities.attach(entity, &mut column, 77);
            assert!(entities.join(&mut column).any(|(it, value)| (it, *value) == (entity, 77)));
        }
        entities.retain(&mut column, |_, _| false);
        assert_eq!(entities.join(&column).count(), 0);
    }
}

fn square(x: i32, y: i32, half: i32) -> Rect {
    Rect::around(Vec2::int(x, y), Vec2::int(half, half))
}

#[test]
fn a_grid_finds_every_overlap_once_and_little_else() {
    let mut rng = Rng::new(5);
    // Some boxes lie outside the grid's area.
    let mut any_box = |_| {
        let [x, y, width, height] = [600, 600, 70, 70].map(|most| rng.between(Fx::int(-most), Fx::int(most)));
        Rect::around(Vec2::new(x, y), Vec2::new(width.abs(), height.abs()))
    };
    let (mut grid, boxes) = (Grid::<16, 2000>::new(square(0, 0, 500)), Vec::from_iter((0..200).map(&mut any_box)));
    (0..).zip(&boxes).for_each(|(id, bounds)| grid.insert(id, *bounds).unwrap());
    let (mut overlaps, mut candidates) = (0, 0);
    for query in (0..500).map(any_box) {
        let near: Vec<_> = grid.near(query).collect();
        for (id, bounds) in (0..).zip(&boxes) {
            let (found, overlap) = (near.iter().filter(|it| **it == id).count(), usize::from(bounds.overlaps(query)));
            assert!((overlap..=1).contains(&found));
            (overlaps, candidates) = (overlaps + overlap, candidates + found);
        }
    }
    assert!(overlaps > 1000 && candidates < 4 * overlaps, "{candidates} candidates for {overlaps} overlaps");
}

#[test]
fn a_full_grid_takes_all_of_a_box_or_none() {
    let mut grid = Grid::<4, 5>::new(square(0, 0, 32));
    grid.insert(1, square(0, 0, 2)).unwrap();
    let before = grid;
    assert_eq!((grid.insert(2, square(16, 16, 2)), grid), (Err(Full), before));
    assert_eq!([3, 4].map(|id| grid.insert(id, square(24, 24, 2))), [Ok(()), Err(Full)]);
    assert_eq!(grid.near(square(0, 0, i32::MAX)).collect::<Vec<_>>(), [1, 3]);
}

#[test]
fn a_grid_of_stray_bytes_ends_its_search() {
    let mut rng = Rng::new(6);
    for _ in 0..5000 {
        let mut grid: Grid<2, 3> = bytemuck::cast([(); 17].map(|()| rng.below(7).wrapping_sub(2)));
        let bounds: Rect = bytemuck::cast([(); 4].map(|()| rng.next_u64() as i64 >> rng.below(64)));
        if grid.insert(77, bounds).is_ok() {
            assert!(grid.near(bounds).any(|id| id == 77));
        }
        assert!(grid.near(bounds).count() <= 4 * 3 && Grid::<2, 3>::new(bounds).near(bounds).count() == 0);
    }
}

fn stick(holds: &[(Direction, u32)]) -> Motions {
    let mut motions = Motions::default();
    holds.iter().for_each(|&(direction, frames)| (0..frames).for_each(|_| motions.push(direction)));
    motions
}

#[test]
fn motions_need_order_and_speed_but_forgive_extras() {
    let quarter = |holds| stick(holds).matches(&[Down, DownForward, Forward], 10);
    assert!(quarter(&[(Down, 400), (DownForward, 4), (Forward, 5)]));
    assert!(!quarter(&[(Down, 400), (DownForward, 5), (Forward, 5)]));
    assert!(quarter(&[(Down, 2), (Neutral, 1), (DownForward, 2), (Forward, 2), (UpForward, 1)]));
    assert!(!quarter(&[(Forward, 2), (DownForward, 2), (Down, 2)]));
    assert!(!quarter(&[(Down, 2), (Forward, 2)]));
    assert_eq!((Direction::new(-7, -1), stick(&[(Up, 3), (Back, 2)]).held()), (DownBack, 2));
}

const TICK: Duration = Duration::from_millis(16);

#[test]
fn honest_movement_is_not_delayed() {
    let mut smoother = Smoother::new(TICK, 100.0);
    for (frame, previous, current) in [(1, 0.0, 2.0), (2, 2.0, 40.0), (2, 2.0, 40.0), (3, 40.0, 36.0), (6, 28.0, 24.0)]
    {
        smoother.update(Frame(frame), [previous], [current], TICK);
        assert_eq!(smoother.at(0.5), [(previous + current) / 2.0]);
    }
}

#[test]
fn a_correction_fades_and_a_teleport_snaps() {
    let mut smoother = Smoother::new(TICK, 100.0);
    let mut show = |frame, value| {
        smoother.update(Frame(frame), [value], [value], TICK);
        smoother.at(1.0)[0]
    };
    assert_eq!([show(1, 0.0), show(2, 16.0), show(3, 16.0), show(3, 20.0)], [0.0, 8.0, 12.0, 16.0]);
    assert_eq!([show(4, 130.0), show(0, 120.0)], [130.0, 120.0]);
}

#[test]
fn a_pool_lends_only_its_live_objects_to_be_changed() {
    let mut pool = Pool::<u32, 4>::new();
    let [first, second, third] = [1, 2, 3].map(|item| pool.insert(item).unwrap());
    pool.remove(second);
    pool.iter_mut().for_each(|(handle, item)| *item += 10 * handle.index() as u32);
    assert!(pool.iter_mut().map(|(handle, item)| (handle, *item)).eq([(first, 1), (third, 23)]));
}

#[test]
fn seats_are_a_set_that_prints_and_loops() {
    use tickback::{Seat, Seats};
    let mut seats = Seats::first(2);
    [15, 16].into_iter().for_each(|seat| seats.insert(Seat(seat)));
    seats.remove(Seat(0));
    assert_eq!([seats, Seats::NONE].map(|it| it.to_string()), ["1, 15", "none"]);
    assert_eq!((Vec::from_iter(seats), seats.to_bits()), (vec![Seat(1), Seat(15)], 0x8002));
}
