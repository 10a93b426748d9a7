//! Keeps a game's state in step with an input log.

mod compare;
mod effects;
mod game;
mod keyed;
mod round;
mod scheme;
mod snapshots;
mod stepper;

pub use effects::{Effect, EffectStatus};
pub(crate) use game::Emitted;
pub use game::{Game, Setup, Tick};
pub(crate) use round::{Ending, Round};
pub use scheme::Snapshots;
pub(crate) use snapshots::Confirmed;
pub(crate) use stepper::Stepper;

use self::effects::Effects;
use self::scheme::Scheme;
use self::snapshots::{Saved, reload};
use crate::input::InputLog;
use crate::state::{Checksum, InvalidState, State};
use crate::{Frame, Seat, Seats, limits};

/// A state of at most this many bytes is cheap enough to hash and keep on every frame.
pub(crate) const SMALL_STATE: usize = 16 << 10;
/// A trailing state stops following after this many frames in a row that needed no prediction.
const TRAILING_PATIENCE: u32 = 30;

/// How many rollbacks there were of each depth.
pub(crate) type Depths = [u64; limits::WINDOW as usize + 1];

pub(crate) struct Options {
    pub snapshots: Snapshots,
    pub window: u32,
    /// The number of frames after which the match is over whatever the game says.
    pub frame_limit: Option<Frame>,
    /// Confirmed states whose frame is a multiple of this are hashed.
    pub check_every: u64,
    /// Whether the others are too, as long as that is cheap.
    pub hash_all: bool,
}

/// A frame that has just been confirmed.
pub(crate) struct Moment<'a, S> {
    pub frame: Frame,
    pub log: &'a InputLog,
    /// The round and state after the frame, and the state's checksum if one is due.
    pub round: &'a Round,
    pub state: Confirmed<'a, S>,
    pub checksum: Option<Checksum>,
    /// Whether the frame had been confirmed before, and was run again to mend the state.
    pub again: bool,
}

/// A state that follows a log: it predicts, rolls back, and confirms.
///
/// The ring and the trailing scheme are one algorithm. The first snapshot is the confirmed state. It moves on to the
/// next snapshot where there is one, and by a step of its own where there is none.
pub(crate) struct Timeline<G: Game> {
    stepper: Stepper<G>,
    live: Box<G::State>,
    frame: Frame,
    confirmed: Frame,
    round: Round,
    /// Confirmed or only predicted. Later frames do nothing.
    ending: Option<Ending>,
    snapshots: snapshots::Snapshots<G::State>,
    scheme: Scheme,
    unpredicted: u32,
    effects: Effects<G::Effect>,
    /// Frames before this one have had their effects.
    heard: Frame,
    options: Options,
    /// A tracked state with no more bytes written than this is hashed between checks too.
    cheap_to_hash: usize,
    /// A round that begins here or later stays at its first frame, since its players are loading.
    pub cleared: Frame,
    /// By the seat whose input was wrong.
    pub depths: Box<[Depths; limits::SEATS]>,
}

impl<G: Game> Timeline<G> {
    /// A timeline at frame 0. `size` is that of the saved state.
    pub fn new(game: G, state: G::State, size: usize, round: Round, options: Options) -> Self {
        let mut snapshots = snapshots::Snapshots::new(&state);
        let small = size <= SMALL_STATE;
        let scheme = Scheme::new(options.snapshots, snapshots.copies, state.written_bytes().is_some(), small);
        if small || scheme.ring {
            snapshots.prepare(&state, options.window as usize + 1);
        }
        Timeline {
            stepper: Stepper::new(game),
            live: Box::new(state),
            frame: Frame(0),
            confirmed: Frame(0),
            round,
            ending: None,
            snapshots,
            scheme,
            unpredicted: 0,
            effects: Effects::new(),
            heard: Frame(0),
            options,
            cheap_to_hash: SMALL_STATE.max(size / 64),
            cleared: Frame(u64::MAX),
            depths: Box::new([[0; _]; _]),
        }
    }

    pub fn game(&self) -> &G {
        &self.stepper.game
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn into_game(self) -> G {
        self.stepper.game
    }

    pub fn state(&self) -> &G::State {
        &self.live
    }

    pub fn round(&self) -> &Round {
        &self.round
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    pub fn confirmed(&self) -> Frame {
        self.confirmed
    }

    pub fn frame_limit(&self) -> Option<Frame> {
        self.options.frame_limit
    }

    /// Lets the match run on, even if the limit has just ended it.
    pub fn lift_frame_limit(&mut self) {
        let last = self.options.frame_limit.take().map(|limit| self.round.origin + limit.0 - 1);
        if self.ending.is_some_and(|ending| Some(ending.frame) == last && ending.winners.is_empty()) {
            (self.ending, self.round.ending) = (None, None);
        }
    }

    /// Whether the live state is at the match's end, confirmed or not.
    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    pub fn uses_ring(&self) -> bool {
        self.scheme.ring
    }

    /// A count of the log's frames as the game sees it: from this round's start, and no further than its end.
    pub fn shown(&self, frames: Frame) -> Frame {
        self.ending.map_or(frames, |ending| frames.min(ending.frame + 1)) - self.round.origin.0
    }

    pub fn take_effects(&mut self) -> std::vec::Drain<'_, Effect<G::Effect>> {
        self.effects.news.drain(..)
    }

    /// Takes in all that the log has learned, and runs up to `target`, which is within the window.
    pub fn advance(&mut self, log: &mut InputLog, target: Frame, mut witness: impl FnMut(Moment<'_, G::State>)) {
        let target = target.max(self.frame);
        let wrong = log.take_changed();
        let right = wrong.map_or(log.confirmed(), |(frame, _)| frame.min(log.confirmed()));
        while self.confirmed < right.min(self.frame) {
            let next = self.confirmed + 1;
            if self.snapshots.frame(1) == Some(next) || (next == self.frame && self.scheme.ring) {
                self.snapshots.drop_first();
            } else {
                self.step_trailing(log);
            }
            self.confirm(log, &mut witness);
        }
        if let Some((frame, seat)) = wrong.filter(|(frame, _)| *frame < self.frame) {
            self.rewind(log, frame, seat, &mut witness);
        }
        while self.frame < target && self.round.origin < self.cleared {
            self.run_frame(log, &mut witness);
        }
    }

    fn rewind(&mut self, log: &mut InputLog, wrong: Frame, seat: Seat, witness: &mut impl FnMut(Moment<'_, G::State>)) {
        if self.ending.is_none_or(|ending| ending.frame >= wrong) {
            let depth = self.frame.since(wrong);
            self.depths[seat.index()][depth as usize] += 1;
            self.scheme.count_rollback(depth);
            self.ending = None;
        }
        if self.scheme.ring {
            self.snapshots.drop_after(wrong);
        } else {
            self.snapshots.drop_after(self.confirmed);
            while self.confirmed < log.confirmed().min(self.frame) {
                self.step_trailing(log);
                self.confirm(log, witness);
            }
        }
        // A rematch on the way leaves no snapshot, and the live state already right.
        if let Some(frame) = self.scheme.copy.time(|| self.snapshots.restore(&mut self.live)) {
            self.frame = frame;
        }
    }

    fn run_frame(&mut self, log: &mut InputLog, witness: &mut impl FnMut(Moment<'_, G::State>)) {
        let frame = self.frame;
        let certain = frame < log.confirmed();
        if certain {
            self.unpredicted = self.unpredicted.saturating_add(1);
            if self.scheme.ring || self.unpredicted > TRAILING_PATIENCE {
                self.snapshots.clear();
            }
            self.step_trailing(log);
        } else {
            self.unpredicted = 0;
            if self.snapshots.last_frame().is_none_or(|last| self.scheme.ring && last < frame) {
                let hash = self.options.hash_all || frame.0.is_multiple_of(self.options.check_every);
                self.scheme.copy.time(|| self.snapshots.save(frame, &mut self.live, hash));
            }
        }
        self.step(log, frame, false);
        self.frame += 1;
        if certain {
            self.confirm(log, witness);
        }
    }

    /// Steps the first snapshot, if there is one, through the next confirmed frame.
    fn step_trailing(&mut self, log: &mut InputLog) {
        if let Some((frame, _)) = self.snapshots.first_mut() {
            *frame += 1;
            self.step(log, self.confirmed, true);
        }
    }

    #[inline]
    fn step(&mut self, log: &mut InputLog, frame: Frame, trailing: bool) {
        let shown = frame - self.round.origin.0;
        if self.ending.is_none_or(|ending| frame <= ending.frame) {
            let state = match self.snapshots.first_mut() {
                Some((_, Saved::Copy(state))) if trailing => state,
                _ => &mut self.live,
            };
            let winners = self.scheme.step.time(|| self.stepper.step(state, log, frame, shown));
            let limit = self.options.frame_limit.filter(|&limit| shown + 1 >= limit).map(|_| Seats::NONE);
            if let Some(winners) = winners.or(limit) {
                self.ending = Some(Ending { frame, winners });
            }
        }
        if frame < self.heard {
            self.stepper.emitted.clear();
        }
        self.effects.record(shown, &mut self.stepper.emitted);
    }

    /// Counts one more frame as confirmed. The confirmed state has already been moved past it.
    fn confirm(&mut self, log: &InputLog, witness: &mut impl FnMut(Moment<'_, G::State>)) {
        let frame = self.confirmed;
        self.confirmed += 1;
        self.scheme.count_frame();
        self.effects.confirm(frame - self.round.origin.0);
        if self.round.ending.is_none() {
            self.round.ending = self.ending.filter(|ending| ending.frame == frame);
            self.round.ending.inspect(|_| self.effects.cancel_keyed());
        } else if self.round.vote(frame, log.present(frame), log.commands(frame)) {
            *self.live = self.stepper.game.start(&self.round.setup);
            self.snapshots.clear();
            (self.frame, self.ending) = (self.confirmed, None);
        }
        let checked = self.confirmed.0.is_multiple_of(self.options.check_every);
        let hash = |state: &mut G::State| {
            let cheap = || state.written_bytes().is_none_or(|written| written <= self.cheap_to_hash);
            (checked || (self.options.hash_all && cheap())).then(|| state.checksum())
        };
        let (checksum, state) = match self.snapshots.first_mut() {
            Some((_, Saved::Bytes(bytes, checksum))) => (*checksum, Confirmed::Bytes(bytes)),
            Some((_, Saved::Copy(state))) => (hash(state), Confirmed::State(&mut **state)),
            None => (hash(&mut self.live), Confirmed::State(&mut *self.live)),
        };
        witness(Moment { frame, log, round: &self.round, state, checksum, again: frame < self.heard });
    }

    /// The confirmed state, unless it is held only as bytes.
    pub fn confirmed_state(&self) -> Option<&G::State> {
        match self.snapshots.first() {
            Some(Saved::Copy(state)) => Some(state),
            Some(Saved::Bytes(..)) => None,
            None => Some(&self.live),
        }
    }

    pub fn save_confirmed(&self, out: &mut Vec<u8>) {
        match self.snapshots.first() {
            Some(Saved::Copy(state)) => state.save(out),
            Some(Saved::Bytes(bytes, _)) => out.extend_from_slice(bytes),
            None => self.live.save(out),
        }
    }

    pub fn checksum(&mut self) -> Checksum {
        match self.snapshots.first_mut() {
            Some((_, Saved::Copy(state))) => state.checksum(),
            Some((_, Saved::Bytes(bytes, _))) => {
                let bytes = bytes.clone();
                self.inspect(&bytes, |_, state| state.checksum()).expect("a state must load what it saved")
            }
            None => self.live.checksum(),
        }
    }

    /// Looks at a saved state, from anywhere, and leaves the timeline as it was.
    pub fn inspect<R>(&mut self, bytes: &[u8], look: impl FnOnce(&G, &mut G::State) -> R) -> Result<R, InvalidState> {
        if let Some(mut copy) = self.live.duplicate() {
            return copy.load(bytes).map(|()| look(&self.stepper.game, &mut copy));
        }
        let mut backup = Vec::new();
        self.live.save(&mut backup);
        let result = self.live.load(bytes).map(|()| look(&self.stepper.game, &mut self.live));
        reload(&mut *self.live, &backup);
        result
    }

    /// Overwrites the confirmed state and tells no one, as a bug in the game would. The next advance predicts anew.
    pub fn tamper(&mut self, bytes: &[u8]) {
        reload(&mut *self.live, bytes);
        self.snapshots.clear();
        (self.frame, self.ending) = (self.confirmed, self.round.ending);
    }

    /// Makes a saved state the confirmed one at `frame`, or changes nothing if the game refuses it. `mending` says
    /// that the log is the same as before, so that the frames confirmed since `frame` have had their effects.
    pub fn replace(&mut self, frame: Frame, round: Round, bytes: &[u8], mending: bool) -> Result<(), InvalidState> {
        if !round.is_valid(frame, self.round.setup.seats()) {
            return Err(InvalidState::new("its setup or result does not fit this match"));
        }
        let mut backup = Vec::new();
        self.live.save(&mut backup);
        // The state of another rematch may have another shape, so it is loaded into one that has started from its setup.
        let restarts = round.setup != self.round.setup;
        if restarts {
            *self.live = self.stepper.game.start(&round.setup);
        }
        if let Err(error) = self.live.load(bytes).and_then(|()| self.stepper.game.validate(&self.live)) {
            if restarts {
                *self.live = self.stepper.game.start(&self.round.setup);
            }
            reload(&mut *self.live, &backup);
            return Err(error);
        }
        self.effects.cancel_all();
        self.snapshots.clear();
        self.heard = if mending { self.confirmed.max(self.heard) } else { Frame(0) };
        (self.frame, self.confirmed, self.ending, self.round) = (frame, frame, round.ending, round);
        Ok(())
    }
}
