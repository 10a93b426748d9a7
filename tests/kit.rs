//! The parts in `tickback::kit`.

use std::time::Duration;

use bytemuck::{Contiguous, Zeroable};
use tickback::Frame;
use tickback::kit::Direction::{self, *};
use tickback::kit::{Enum, Flag, Fsm, Handle, Machine, Motions, Pool, Smoother};
use tickback::math::Rng;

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
