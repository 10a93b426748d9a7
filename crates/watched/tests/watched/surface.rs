//! Making a region, its views, and what it refuses.

use std::io::ErrorKind;
use std::thread;

use tickback::state::State;
use tickback_watched::{Watched, WithFields};

use crate::{saved, snapshot};

#[test]
fn a_region_is_aligned_and_stays_put() {
    let mut memory = Watched::zeroed(10_001).unwrap();
    let (base, before) = (memory.as_mut_ptr(), snapshot(&mut memory));
    assert!(base.addr().is_multiple_of(4096) && *memory == [0; 10_001]);
    let mut moved = Box::new(memory);
    moved.load(&[1; 10_001]).unwrap();
    moved.restore(&before).unwrap();
    assert_eq!(moved.as_mut_ptr(), base);
}

#[test]
fn a_view_has_the_whole_items_that_fit() {
    let mut memory = Watched::zeroed(11).unwrap();
    memory.view_mut::<u32>()[1] = u32::MAX;
    assert_eq!(memory.view::<u32>(), [0, u32::MAX]);
    assert_eq!(*memory, [0, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0]);
    assert!(memory.view::<[u64; 2]>().is_empty());
}

#[test]
fn an_impossible_size_is_an_error_that_names_it() {
    for size in [0, usize::MAX, isize::MAX as usize] {
        let error = Watched::zeroed(size).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(&format!("of {size} bytes")));
    }
    #[cfg(target_pointer_width = "64")]
    assert!(Watched::zeroed(1 << 62).unwrap_err().to_string().starts_with("cannot make a region"));
}

#[test]
fn an_unwatched_region_says_so() {
    assert_eq!(Watched::unwatched(1).unwrap().watching().unwrap_err().to_string(), "it was made unwatched");
}

#[test]
fn bytes_of_another_length_are_refused_and_change_nothing() {
    let mut state = WithFields { memory: Watched::zeroed(100).unwrap(), fields: 0u32 };
    let refusal = state.memory.load(&[1; 99]).unwrap_err();
    assert_eq!(refusal.to_string(), "invalid state: its region has 99 bytes, not 100");
    for (length, cause) in [(99, "inside its region"), (103, "3 bytes, not 4"), (105, "5 bytes, not 4")] {
        assert!(state.load(&vec![1; length]).unwrap_err().to_string().contains(cause));
    }
    assert_eq!(saved(&state), [0; 104]);
}

#[test]
fn writes_by_other_threads_are_seen() {
    let mut memory = Watched::zeroed(64 << 12).unwrap();
    let (zero, mut buffer) = (snapshot(&mut memory), snapshot(&mut memory));
    thread::scope(|scope| memory.chunks_mut(16 << 12).for_each(|part| _ = scope.spawn(|| part[5000] = 1)));
    let elsewhere = thread::spawn(move || {
        memory.snapshot(&mut buffer).unwrap();
        memory.restore(&zero).unwrap();
        [&buffer.bytes, &*memory].map(|bytes| bytes.iter().filter(|&&byte| byte == 1).count())
    });
    assert_eq!(elsewhere.join().unwrap(), [4, 0]);
}
