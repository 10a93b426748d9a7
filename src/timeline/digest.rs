//! Hashes a large state a slice a frame, so that a check makes no tick slow.
//!
//! The state must stand still meanwhile, and is then kept as evidence. A snapshot stands still, but giving it away
//! sends the next save to a buffer that is not in the cache. So where the next save can wait, the slices are copied out.
//! A plain state is copied, or where even that would show, changes places with a shadow: a twin that follows it by
//! steps of its own. It is the real state that is then hashed, so nothing that has gone wrong in it is missed.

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

/// Where a digest's bytes are.
pub(super) enum Source {
    /// All in its own buffer.
    Itself,
    Shadow,
    /// A snapshot that the timeline wants back within this many frames.
    Lent(Arc<Snapshot>, usize),
}

pub(super) struct Digester<S> {
    /// The frames that a digest may take.
    frames: usize,
    hasher: Box<Xxh3Default>,
    /// With the bytes that are hashed so far. Its checksum is not yet set.
    pending: Option<(Digest, usize)>,
    source: Source,
    pub shadow: Option<Shadow<S>>,
}

impl<S: State> Digester<S> {
    pub fn new(check_every: u64) -> Self {
        // The shadow needs the other half of the time to catch up.
        let frames = (check_every / 2).min(limits::DIGEST) as usize;
        Digester { frames, hasher: Box::default(), pending: None, source: Source::Itself, shadow: None }
    }

    /// Whether a state of this many bytes is hashed in slices.
    pub fn takes(&self, size: usize) -> bool {
        self.frames > 0 && size > SMALL_STATE
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    /// Whether a snapshot is being copied out.
    #[inline]
    pub fn borrows(&self) -> bool {
        matches!(self.source, Source::Lent(..))
    }

    /// The shadow and its frame, if it is free to follow.
    #[inline]
    pub fn follower(&mut self) -> Option<(Frame, &mut Shadow<S>)> {
        let shadow = self.shadow.as_mut().filter(|_| !matches!(self.source, Source::Shadow))?;
        Some((shadow.frame?, shadow))
    }

    pub fn forget_shadow(&mut self) {
        self.shadow.iter_mut().for_each(|shadow| shadow.frame = None);
    }

    /// Begins on the source's bytes, which it copies to the digest's if they are not those.
    pub fn begin(&mut self, digest: Digest, source: Source) {
        debug_assert!(self.pending.is_none(), "a digest takes under half the frames between two checks");
        self.hasher.reset();
        (self.pending, self.source) = (Some((digest, 0)), source);
    }

    /// Hashes the next slice, or `all` that is left. Returns the digest and its source if that completes it.
    pub fn work(&mut self, all: bool) -> Option<(Digest, Source)> {
        let (digest, done) = self.pending.as_mut()?;
        let (outside, frames) = match &self.source {
            Source::Itself => (None, self.frames),
            Source::Shadow => (self.shadow.as_ref().and_then(|shadow| shadow.state.plain_bytes()), self.frames),
            Source::Lent(snapshot, frames) => (Some(&snapshot.bytes[..]), self.frames.min(*frames)),
        };
        let size = outside.map_or(digest.state.bytes.len(), <[u8]>::len);
        let slice = *done..if all { size } else { size.min(*done + size.div_ceil(frames).max(SMALL_STATE)) };
        if let Some(bytes) = outside {
            Arc::make_mut(&mut digest.state).bytes.extend_from_slice(&bytes[slice.clone()]);
        }
        *done = slice.end;
        self.hasher.update(&outside.unwrap_or(&digest.state.bytes)[slice]);
        let (digest, _) = self.pending.take_if(|(_, done)| *done == size)?;
        let source = std::mem::replace(&mut self.source, Source::Itself);
        Some((Digest { checksum: Checksum(self.hasher.digest()), ..digest }, source))
    }
}
