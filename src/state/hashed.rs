//! A state with a checksum of the game's choosing.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};

use super::{Checksum, InvalidState, SaveFailed, Snapshot, State};

/// A state of which only a part is hashed. Use it where two states that play alike can save to different bytes, as a
/// physics engine's world does with its caches. Hash all that players can see, so that a real difference soon shows.
///
/// ```
/// use tickback::state::{Checksum, HashedBy, Serde, State};
///
/// #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
/// struct World {
///     positions: Vec<i32>,
///     cache: Vec<u32>,
/// }
///
/// let world = Serde(World { positions: vec![3, 4], cache: vec![] });
/// let mut world = HashedBy::new(world, |world| Checksum::of_value(&world.positions));
/// let before = world.checksum();
/// world.cache.push(1);
/// assert_eq!(world.checksum(), before);
/// world.positions[0] += 1;
/// assert_ne!(world.checksum(), before);
/// ```
#[derive(Clone)]
pub struct HashedBy<S> {
    state: S,
    hash: fn(&S) -> Checksum,
}

impl<S> HashedBy<S> {
    /// `state`, with `hash` for its checksum.
    pub fn new(state: S, hash: fn(&S) -> Checksum) -> HashedBy<S> {
        HashedBy { state, hash }
    }
}

impl<S: State> State for HashedBy<S> {
    fn save(&self, out: &mut Vec<u8>) {
        self.state.save(out);
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.state.load(bytes)
    }

    fn checksum(&mut self) -> Checksum {
        (self.hash)(&self.state)
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        self.state.snapshot(into)
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), InvalidState> {
        self.state.restore(from)
    }

    fn duplicate(&self) -> Option<Self> {
        Some(HashedBy::new(self.state.duplicate()?, self.hash))
    }

    fn copy_from(&mut self, source: &mut Self) {
        self.state.copy_from(&mut source.state);
    }

    fn fields(&self) -> Option<&dyn Debug> {
        self.state.fields()
    }
}

impl<S> Deref for HashedBy<S> {
    type Target = S;
    fn deref(&self) -> &S {
        &self.state
    }
}

impl<S> DerefMut for HashedBy<S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.state
    }
}

impl<S: Debug> Debug for HashedBy<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.fmt(f)
    }
}
