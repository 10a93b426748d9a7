//! No count or depth in a replay, a state or an input makes its reader take more than the stated limits.

#![allow(unsafe_code, reason = "a measuring allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickback::input::{Bounded, Input};
use tickback::replay::{Error, Player, Replay};
use tickback::state::{Serde, State};
use tickback::{Frame, Game, Setup, Tick};
use xxhash_rust::xxh3::xxh3_64_with_seed;

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Measuring;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size() as isize;
        HELD.with(|it| it.update(|(held, most)| (held + size, most.max(held + size))));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.with(|it| it.update(|(held, most)| (held - layout.size() as isize, most)));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;

const MIB: usize = 1 << 20;

/// Runs `work`, which may hold `room` bytes at a time.
#[track_caller]
fn within<R>(room: usize, work: impl FnOnce() -> R) -> R {
    HELD.set((0, 0));
    let result = work();
    let most = HELD.get().1;
    assert!(most <= room as isize, "it took {most} bytes");
    result
}

fn bytes(value: impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(&value).unwrap()
}

/// A list of `count` items of one zero byte each.
fn zeros(count: usize) -> Vec<u8> {
    [bytes(count), vec![0; count]].concat()
}

/// A setup with `seats` empty loadouts.
fn setup(seats: usize) -> Vec<u8> {
    [vec![0, 60, 0], zeros(seats)].concat()
}

/// A byte whose text has 256 MiB, as that of a long and deep state may.
#[derive(Clone, Serialize, Deserialize)]
struct Wordy(u8);

impl Debug for Wordy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let word = self.0.to_string().repeat(MIB);
        (0..256).try_for_each(|_| f.write_str(&word))
    }
}

struct Idle;

impl Game for Idle {
    type State = Serde<Wordy>;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "idle"
    }

    fn start(&self, _: &Setup) -> Serde<Wordy> {
        Serde(Wordy(0))
    }

    fn step(&self, _: &mut Serde<Wordy>, _: &mut Tick<'_, Self>) {}
}

fn keyframe(frame: u64, seats: usize, state: u8) -> Vec<u8> {
    let body = [setup(seats), vec![0, 0, 0, state]].concat();
    [bytes((frame, body.len())), lz4_flex::block::compress(&body)].concat()
}

/// A replay of `Idle` with these numbers of seats in its header and in its first state, and then these records.
fn replay(header_seats: usize, state_seats: usize, records: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let header = [bytes(("idle", 0u32, 1usize, None::<u64>)), setup(header_seats)].concat();
    let mut file = b"\x89TBR\r\n\x1a\n\x01\0".to_vec();
    for (kind, body) in [(1, header), (4, keyframe(0, state_seats, 0))].iter().chain(records) {
        let label = [&[*kind][..], &(body.len() as u32).to_le_bytes()].concat();
        let [head, tail] = [&label, body].map(|part| xxh3_64_with_seed(part, file.len() as u64).to_le_bytes());
        file.extend([&label, &head[..2], body, &tail[..4]].concat());
    }
    file
}

#[test]
fn a_replay_with_a_huge_count_of_loadouts_is_refused_before_they_are_made() {
    let play = |file| Player::new(Idle, &Replay::from_bytes(file)?).map(drop);
    play(replay(16, 16, &[])).unwrap();
    let (in_header, in_state) = (replay(MIB, 1, &[]), replay(1, 8 * MIB, &[]));
    assert!(in_state.len() < 34_000);
    assert!(matches!(within(2 * MIB, || play(in_header)), Err(Error::Damaged { .. })));
    assert!(matches!(within(10 * MIB, || play(in_state)), Err(Error::Damaged { .. })));
}

/// A game resolves its own versions, so this repository's lock file does not protect it.
#[test]
fn the_manifest_rules_out_the_lz4_flex_that_has_a_flaw_in_decompression() {
    let manifest: toml::Table = include_str!("../Cargo.toml").parse().unwrap();
    let oldest = manifest["dependencies"]["lz4_flex"]["version"].as_str().unwrap();
    let numbers: Vec<u32> = oldest.split('.').map(|number| number.parse().unwrap()).collect();
    assert!(numbers >= vec![0, 11, 6], "the manifest allows lz4_flex {oldest}");
}

#[test]
fn the_commands_on_a_frame_of_a_replay_are_limited() {
    let block = |count: usize| (2, [vec![2], zeros(4 * count)].concat());
    let commands = |count| Replay::from_bytes(replay(1, 1, &[block(count)])).map(|it| it.inputs(Frame(0)).unwrap());
    assert_eq!(commands(256).unwrap().commands().count(), 256);
    assert!(matches!(commands(257), Err(Error::Damaged { .. })));
}

#[test]
fn states_with_too_long_a_text_are_compared_as_bytes() {
    let replay = Replay::from_bytes(replay(1, 1, &[(2, vec![2, 0]), (3, keyframe(1, 1, 7))])).unwrap();
    // The text takes half as much again while it moves to a larger buffer.
    let error = within(200 * MIB, || Player::new(Idle, &replay).unwrap().verify()).unwrap_err().to_string();
    assert!(error.contains("bytes[0..1] is 00 here and 07"), "{error}");
}

fn load<T: Serialize + DeserializeOwned + Clone + Debug + Default>(bytes: &[u8]) -> Result<T, String> {
    let mut state = Serde(T::default());
    state.load(bytes).map(|()| state.0).map_err(|error| error.to_string())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Tree {
    #[default]
    Leaf,
    Next(Box<Tree>),
    Pair(u8, Box<Tree>),
    Named {
        below: Box<Tree>,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Chain(Option<Box<Chain>>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Nest(Vec<Nest>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Folder(BTreeMap<u8, Folder>);

#[test]
fn a_recursive_state_loads_to_a_stated_depth() {
    let check = |level: &[u8], load: &dyn Fn(&[u8]) -> Option<String>| {
        let nested = |depth: usize| [level.repeat(depth - 1), vec![0]].concat();
        assert_eq!(load(&nested(256)), None);
        for depth in [MIB, 258] {
            assert!(load(&nested(depth)).unwrap().contains("more than 256 deep"));
        }
    };
    for level in [&[1][..], &[2, 7], &[3]] {
        check(level, &|bytes| load::<Tree>(bytes).err());
    }
    check(&[1], &|bytes| load::<Chain>(bytes).err());
    check(&[1], &|bytes| load::<Nest>(bytes).err());
    check(&[1, 7], &|bytes| load::<Folder>(bytes).err());
    let deepest = [vec![1; 255], vec![0]].concat();
    assert!(Bounded::<Tree, 256>::decode(&deepest).is_some());
}

#[test]
fn items_that_take_no_bytes_are_counted() {
    assert_eq!(load::<Vec<()>>(&bytes(65_536usize)).unwrap().len(), 65_536);
    for error in [
        load::<Vec<()>>(&bytes(1usize << 24)).err(),
        load::<BTreeMap<(), ()>>(&bytes(1usize << 24)).err(),
        load::<Vec<Vec<()>>>(&bytes(vec![60_000usize; 100])).err(),
    ] {
        assert!(error.unwrap().contains("more items"));
    }
    assert!(Bounded::<Vec<()>, 4>::decode(&bytes(1usize << 24)).is_none());
}

#[test]
fn a_state_that_would_fill_the_memory_is_refused() {
    /// Over 2 KiB in memory, and one byte when saved.
    type Slot = Option<[[u64; 32]; 8]>;
    assert_eq!(load::<Vec<Slot>>(&zeros(10_000)).unwrap().len(), 10_000);
    let many = zeros(150_000);
    assert!(within(2 * MIB, || load::<Vec<Slot>>(&many).map(drop)).unwrap_err().contains("256 MiB"));
    assert!(within(260 * MIB, || load::<Vec<Box<Slot>>>(&many).map(drop)).unwrap_err().contains("256 MiB"));

    #[derive(Clone, Debug, Default, Serialize, Deserialize)]
    #[allow(clippy::large_enum_variant, reason = "that is what is tested")]
    enum Branch {
        #[default]
        End,
        Fork(Box<Branch>, Box<Branch>),
        Fruit(Slot),
    }
    let forks = (0..17).fold(vec![0], |half, _| [&[1], &half[..], &half].concat());
    assert!(within(260 * MIB, || load::<Branch>(&forks).map(drop)).unwrap_err().contains("256 MiB"));
}

#[test]
fn every_form_of_value_loads_as_postcard_wrote_it() {
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Unit;
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Pair(f32, f64);
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    struct All {
        whole: (u8, u16, u32, u64, u128, i8, i16, i32, i64, i128),
        plain: (bool, char, String, std::ffi::CString, (), Unit, Pair),
        maps: BTreeMap<u16, Vec<Option<Tree>>>,
        /// It has another form in formats that people read.
        address: Option<std::net::IpAddr>,
    }
    let tree = Tree::Pair(200, Box::new(Tree::Named { below: Box::new(Tree::Next(Box::default())) }));
    let all = All {
        whole: (200, 300, 1 << 31, 1 << 63, 1 << 127, -100, -300, i32::MIN, i64::MIN, i128::MIN),
        plain: (true, 'é', "text".into(), c"bytes".into(), (), Unit, Pair(0.5, -0.1)),
        maps: [(1, vec![None; 300]), (500, vec![Some(tree)])].into(),
        address: Some([127, 0, 0, 1].into()),
    };
    let saved = bytes(&all);
    assert_eq!(load(&saved), Ok(all));
    assert!((0..saved.len()).all(|length| load::<All>(&saved[..length]).is_err()));
    assert!(load::<Option<u8>>(&[2, 0]).is_err() && load::<Tree>(&[4]).is_err());
}
