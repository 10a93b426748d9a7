//! Hashes a large state a slice a frame, so that a check makes no tick slow.
//!
//! The state must stand still meanwhile. A snapshot does. A plain state is copied, or where even that would show,
//! changes places with a shadow: a twin that follows it by steps of its own. It is the real state that is then hashed,
//! so nothing that has gone wrong in it is missed.

use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use super::{Ending, SMALL_STATE};
use crate::state::{Checksum, Snapshot, State};
use crate::{Frame, limits};

/// The checksum of a state that was confirmed some frames ago.
pub(crate) struct Digest {
    /// The state's frame.
    pub frame: Frame,
    pub checksum: Checksum,
    pub state: Arc<Snapshot>,
    /// The result by then.
    pub ending: Option<Ending>,
    /// Whether the frame had been confirmed before.
    pub again: bool,
}

pub(super) struct Shadow<S> {
    pub state: Box<S>,
    /// There is none while it holds no state of this round.
    pub frame: Option<Frame>,
}

pub(super) struct Digester<S> {
    /// The frames that a digest may take.
    frames: usize,
    hasher: Box<Xxh3Default>,
    /// With the bytes that are hashed so far. Its checksum is not yet set.
    pending: Option<(Digest, usize)>,
    /// Whether its bytes are still to be copied from the shadow.
    from_shadow: bool,
    pub shadow: Option<Shadow<S>>,
}

impl<S: State> Digester<S> {
    pub fn new(check_every: u64) -> Self {
        // The shadow needs the other half of the time to catch up.
        let frames = (check_every / 2).min(limits::DIGEST) as usize;
        Digester { frames, hasher: Box::default(), pending: None, from_shadow: false, shadow: None }
    }

    /// Whether a state of this many bytes is hashed in slices.
    pub fn takes(&self, size: usize) -> bool {
        self.frames > 0 && size > SMALL_STATE
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    /// The shadow and its frame, if it is free to follow.
    #[inline]
    pub fn follower(&mut self) -> Option<(Frame, &mut Shadow<S>)> {
        let shadow = self.shadow.as_mut().filter(|_| !self.from_shadow)?;
        Some((shadow.frame?, shadow))
    }

    pub fn forget_shadow(&mut self) {
        self.shadow.iter_mut().for_each(|shadow| shadow.frame = None);
    }

    /// Begins on the digest's bytes, or `from_shadow` on the shadow, which it then copies to those.
    pub fn begin(&mut self, digest: Digest, from_shadow: bool) {
        debug_assert!(self.pending.is_none(), "a digest takes under half the frames between two checks");
        self.hasher.reset();
        (self.pending, self.from_shadow) = (Some((digest, 0)), from_shadow);
    }

    /// Hashes the next slice, or `all` that is left. Returns the digest if that completes it.
    pub fn work(&mut self, all: bool) -> Option<Digest> {
        let (digest, done) = self.pending.as_mut()?;
        let shadow = self.shadow.as_ref().filter(|_| self.from_shadow).and_then(|shadow| shadow.state.plain_bytes());
        let size = shadow.map_or(digest.state.bytes.len(), <[u8]>::len);
        let slice = *done..if all { size } else { size.min(*done + size.div_ceil(self.frames).max(SMALL_STATE)) };
        if let Some(bytes) = shadow {
            Arc::make_mut(&mut digest.state).bytes.extend_from_slice(&bytes[slice.clone()]);
        }
        *done = slice.end;
        self.hasher.update(&shadow.unwrap_or(&digest.state.bytes)[slice]);
        let (digest, _) = self.pending.take_if(|(_, done)| *done == size)?;
        self.from_shadow = false;
        Some(Digest { checksum: Checksum(self.hasher.digest()), ..digest })
    }
}
