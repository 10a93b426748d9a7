//! Lets a spectator go on from another server with no new state, if that server's match is the same one.
//!
//! Two sides of a split have the same id and different frames. So a bookmark names a state that was checked and every
//! frame since, and those settle the state at the bookmark.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Frame;
use crate::input::InputLog;
use crate::protocol::message::Bookmark;
use crate::session::frames::Frames;

fn hash(log: &InputLog, from: Frame, to: Frame) -> u64 {
    from.until(to).fold(0, |hash, frame| {
        let present = log.present(frame);
        let hash = xxh3_64_with_seed(&present.0.to_le_bytes(), hash);
        let hash = present.iter().fold(hash, |hash, seat| xxh3_64_with_seed(log.input(frame, seat), hash));
        log.commands(frame).iter().fold(hash, |hash, command| {
            xxh3_64_with_seed(&command.bytes, xxh3_64_with_seed(&[command.kind as u8, command.seat.0], hash))
        })
    })
}

/// The end of a follower's frames. There is none before it has checked a state.
pub(in crate::session) fn bookmark(frames: &Frames) -> Option<Bookmark> {
    let (&(checked, vote), frame) = (frames.votes.back()?, frames.log.confirmed());
    (checked >= frames.log.first()).then(|| Bookmark { checked, vote, frame, hash: hash(&frames.log, checked, frame) })
}

/// Whether these frames lead up to a bookmark. That is not known while they have not reached it.
pub(super) fn continues(frames: &Frames, &Bookmark { checked, vote, frame, hash: theirs }: &Bookmark) -> Option<bool> {
    let reached = frame <= frames.log.confirmed() && checked <= frames.applied;
    let held = (frames.log.first()..=frame).contains(&checked) && frames.votes.contains(&(checked, vote));
    reached.then(|| held && hash(&frames.log, checked, frame) == theirs)
}
