//! The ready-made kinds of state, and the differences between two states.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug};

use bytemuck::Pod;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickback::state::{Boxed, Checksum, InvalidState, Serde, State, Tracked, differences};

fn saved(state: &impl State) -> Vec<u8> {
    let mut out = vec![0xee];
    state.save(&mut out);
    out.split_off(1)
}

/// Checks what the engine relies on, given two unequal states.
fn behaves_as_a_state<S: State>(mut a: S, mut b: S) {
    let (bytes, checksum) = (saved(&a), a.checksum());
    assert_ne!(b.checksum(), checksum);
    let mut loaded = b.duplicate().unwrap();
    assert!(loaded.load(&bytes[..bytes.len() - 1]).is_err());
    assert!(loaded.load(&[&bytes[..], &[0]].concat()).is_err());
    loaded.load(&bytes).unwrap();
    b.copy_from(&mut a);
    for mut same in [a.duplicate().unwrap(), a, b, loaded] {
        assert!(same.checksum() == checksum && saved(&same) == bytes);
    }
}

#[test]
fn boxed_data_stays_off_the_stack() {
    let on_a_small_stack = std::thread::Builder::new().stack_size(128 << 10).spawn(|| {
        let mut big = Boxed::<[u32; 1 << 20]>::zeroed();
        big[999_999] = 1;
        assert_eq!(big.checksum(), Checksum::of(&saved(&big)));
        behaves_as_a_state(big, Boxed::zeroed());
    });
    on_a_small_stack.unwrap().join().unwrap();
    behaves_as_a_state(Boxed::from(vec![1u16; 500]), Boxed::from(vec![2; 500]));
}

#[test]
fn a_serde_state_hashes_as_its_saved_bytes() {
    for length in [1, 100, 5000] {
        let mut state = Serde(vec![(Some(7u64), "text".to_owned()); length]);
        assert_eq!(state.checksum(), Checksum::of(&saved(&state)));
        behaves_as_a_state(state, Serde(Vec::new()));
    }
}

#[derive(Debug)]
struct Mixed {
    score: u32,
    tiles: Tracked<u16>,
    log: Serde<Vec<u8>>,
}
tickback::impl_state!(Mixed { score, tiles, log });

#[test]
fn tracked_data_sits_beside_other_fields() {
    let mixed = |score, tile, log| Mixed { score, tiles: vec![tile; 300].into(), log: Serde(vec![1; log]) };
    for other in [mixed(1, 0, 0), mixed(0, 1, 0), mixed(0, 0, 1)] {
        behaves_as_a_state(mixed(0, 0, 0), other);
    }
    let mut state = mixed(0, 0, 0);
    assert!(state.written_bytes().is_some());
    assert_eq!(state.load(&[0xff; 30]), Err(InvalidState::new("it ends inside `score`")));
    let short = saved(&Mixed { tiles: Tracked::zeroed(1), ..mixed(0, 0, 0) });
    assert_eq!(state.load(&short), Err(InvalidState::new("in `tiles`: it has 2 bytes, not 600")));
    assert_eq!(differences(&state, &mixed(0, 3, 0))[1].to_string(), "tiles[1] is 0 here and 3 there");
}

/// The checksum of tracked data, straight from its definition.
fn tracked_checksum(bytes: &[u8]) -> Checksum {
    let pair = |a: u64, b: usize| Checksum::of(&[a.to_le_bytes(), (b as u64).to_le_bytes()].concat());
    let shares = bytes.chunks(256).enumerate().map(|(index, block)| pair(Checksum::of(block).0, index).0);
    pair(shares.fold(0, u64::wrapping_add), bytes.len())
}

/// An operation's kind, two of the containers, a place, a length and a value.
type Operation = (u8, usize, usize, usize, usize, u8);

fn agrees_with_plain_vectors<const SIZE: usize>(bytes: usize, containers: usize, operations: &[Operation])
where
    [u8; SIZE]: Pod,
{
    let len = bytes.div_ceil(SIZE);
    let mut models = vec![vec![[0u8; SIZE]; len]; containers];
    let mut tracked = vec![Tracked::<[u8; SIZE]>::zeroed(len); containers];
    for &(kind, a, b, at, count, value) in operations {
        let (a, b, at, value) = (a % containers, b % containers, at % len, [value; SIZE]);
        let range = at..len.min(at + ((count % (len + 1)) >> (count % 12)));
        match kind {
            0..6 => (tracked[a][at], models[a][at]) = (value, value),
            6..8 => (*tracked[a].get_mut(len - 1).unwrap(), models[a][len - 1]) = (value, value),
            8..12 => [&mut tracked[a][range.clone()], &mut models[a][range]].into_iter().for_each(|s| s.fill(value)),
            12 => tracked[a].iter_mut().chain(&mut models[a]).for_each(|item| item[0] ^= value[0]),
            13 => (tracked[a], models[a]) = (tracked[b].clone(), models[b].clone()),
            14 => {
                tracked[a].load(models[b].as_flattened()).unwrap();
                models[a] = models[b].clone();
            }
            15..17 => {
                tracked.swap(a, b);
                models.swap(a, b);
            }
            17..22 => assert_eq!(tracked[a].checksum(), tracked_checksum(models[a].as_flattened())),
            _ => {
                if let Ok([to, from]) = tracked.get_disjoint_mut([a, b]) {
                    to.copy_from(from);
                    models[a] = models[b].clone();
                }
            }
        }
        assert!([a, b].iter().all(|&one| tracked[one].as_flattened() == models[one].as_flattened()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn tracked_data_agrees_with_plain_vectors(
        bytes in prop_oneof![1..1000usize, 16_000..60_000usize, Just(32_768)],
        containers in prop_oneof![2..4usize, Just(11)],
        operations in prop::collection::vec((0..40u8, 0..99usize, 0..99usize, 0..99_999usize, 0..99_999usize, 1..=255u8), 400),
    ) {
        agrees_with_plain_vectors::<8>(bytes, containers, &operations);
        agrees_with_plain_vectors::<100>(bytes, containers, &operations);
        agrees_with_plain_vectors::<700>(bytes, containers, &operations);
    }

    #[test]
    fn the_changed_entry_is_named_whatever_the_strings_hold(
        mut map in prop::collection::btree_map("[a:, \"'\\\\\n{}()\\[\\]é]{0,8}", "[a:, \"'\\\\\n{}()\\[\\]é]{0,8}", 1..6),
        pick: prop::sample::Index,
    ) {
        let before = map.clone();
        let (key, value) = map.iter_mut().nth(pick.index(before.len())).unwrap();
        value.push('{');
        let expected = format!("state[{key:?}] is {:?} here and {value:?} there", before[key]);
        prop_assert_eq!(report(before, map), [expected]);
    }
}

#[test]
fn tracked_data_may_be_empty_or_replaced_by_another_length() {
    let (mut empty, mut long) = (Tracked::<u32>::zeroed(0), Tracked::from(vec![5u32; 100]));
    assert_eq!((empty.iter_mut().count(), empty.checksum()), (0, tracked_checksum(&[])));
    assert!(long.get_mut(100).is_none() && long[100..].iter_mut().next().is_none());
    empty.copy_from(&mut long);
    assert_eq!((empty.checksum(), empty), (long.checksum(), long));
}

fn report<T: Serialize + DeserializeOwned + Clone + Debug>(here: T, there: T) -> Vec<String> {
    differences(&Serde(here), &Serde(there)).iter().map(ToString::to_string).collect()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
enum Action {
    #[default]
    Idle,
    Dash(u8, u8),
    Throw {
        at: Point,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Hidden(u8);

impl Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hidden").finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[expect(dead_code, reason = "`unsaved` is read only by `Debug`")]
struct Fighter {
    hidden: Hidden,
    velocity: Option<Point>,
    action: Action,
    #[serde(skip)]
    unsaved: u8,
}

#[test]
fn differences_are_named_by_path() {
    let moving = |x| vec![Fighter::default(), Fighter { velocity: Some(Point { x, y: 0 }), ..Fighter::default() }];
    assert_eq!(report(moving(3), moving(4)), ["state[1].velocity.x is 3 here and 4 there"]);
    assert_eq!(report(moving(3), moving(3)), [""; 0]);
    assert_eq!(report(1, 2), ["state is 1 here and 2 there"]);

    let acting = |action, unsaved| Fighter { action, unsaved, ..Fighter::default() };
    let dash = |frames| acting(Action::Dash(1, frames), 0);
    assert_eq!(report(dash(2), dash(3)), ["action.1 is 2 here and 3 there"]);
    assert_eq!(
        report(dash(2), acting(Action::Throw { at: Point::default() }, 9)),
        ["action is Dash(1, 2) here and Throw { at: Point { x: 0, y: 0 } } there", "unsaved is 0 here and 9 there"]
    );
}

#[test]
fn collections_may_differ_in_length_and_keys() {
    assert_eq!(report(vec![1, 2], vec![3]), ["state[0] is 1 here and 3 there", "state[1] is 2 here and absent there"]);
    assert_eq!(report((0, vec![]), (0, vec![(1, 2)])), ["state.1[0] is absent here and (1, 2) there"]);
    assert_eq!(
        report(BTreeSet::from(['"', ':']), BTreeSet::from([':'])),
        ["state['\"'] is present here and absent there"]
    );
    let map = |keys: [i32; 2], y| BTreeMap::from(keys.map(|x| (Point { x, y: 0 }, vec![x, y])));
    assert_eq!(
        report(map([1, 2], 0), map([2, 3], 7)),
        [
            "state[Point { x: 1, y: 0 }] is [1, 0] here and absent there",
            "state[Point { x: 2, y: 0 }][1] is 0 here and 7 there",
            "state[Point { x: 3, y: 0 }] is absent here and [3, 7] there",
        ]
    );
}

#[test]
fn reports_are_short_and_still_show_the_difference() {
    assert_eq!(report(vec![0; 100_000], vec![1; 100_000]).len(), 16);
    let long = |middle| format!("{0}{middle}{0}", "é".repeat(1000));
    let [found] = &report(long('A'), long('B'))[..] else { panic!("one string, one difference") };
    assert!(found.contains('A') && found.contains('B') && found.chars().count() < 200, "{found}");
}

#[test]
fn what_debug_hides_is_given_as_bytes() {
    let hiding = |bytes: &[u8]| bytes.iter().map(|&byte| Hidden(byte)).collect::<Vec<_>>();
    assert_eq!(
        report(hiding(&[1, 2, 3, 4, 5]), hiding(&[1, 0xa, 0xb, 4, 6])),
        ["bytes[2..4] is 02 03 here and 0a 0b there", "bytes[5..6] is 05 here and 06 there"]
    );

    struct Own(Vec<u8>);
    impl State for Own {
        fn save(&self, out: &mut Vec<u8>) {
            out.extend(&self.0);
        }
        fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
            self.0 = bytes.into();
            Ok(())
        }
        fn checksum(&mut self) -> Checksum {
            Checksum::of(&self.0)
        }
    }
    let found: Vec<_> = differences(&Own(vec![1]), &Own(vec![2, 3, 4])).iter().map(ToString::to_string).collect();
    assert_eq!(found, ["bytes[0..1] is 01 here and 02 there", "bytes[1..3] is absent here and 03 04 there"]);
}
