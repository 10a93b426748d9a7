//! Checks one process's confirmed frames and effects against an offline run, and against every other process's.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::rulings::{Court, Debts};
use crate::driver::Tap;
use crate::input::{Command, Input, Kind};
use crate::session::Judge;
use crate::state::{Checksum, State};
use crate::timeline::{Digest, Emitted, Hints, Moment, Round};
use crate::{Effect, EffectStatus, Frame, Game, Seat, Seats, Tick};

/// A check that did not hold.
pub(super) type Verdict = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(format!($($message)+));
        }
    };
}
pub(super) use ensure;

enum Entry {
    Confirmed {
        frame: Frame,
        present: Seats,
        inputs: Vec<u8>,
        commands: Vec<Command>,
        checksum: Option<Checksum>,
        again: bool,
    },
    Digested(Frame, Checksum),
    Replaced {
        frame: Frame,
        round: Round,
        state: Vec<u8>,
    },
}

/// Takes down what a timeline confirms.
#[derive(Clone, Default)]
pub(super) struct Journal(Arc<Mutex<Vec<Entry>>>);

impl Journal {
    fn entries(&self) -> std::sync::MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<G: Game> Tap<G> for Journal {
    fn confirmed(&mut self, moment: &Moment<'_, G::State>) {
        let Moment { frame, log, checksum, again, .. } = *moment;
        let present = log.present(frame);
        let mut inputs = Vec::with_capacity(present.len() * log.input_size());
        present.iter().for_each(|seat| inputs.extend_from_slice(log.input(frame, seat)));
        self.entries().push(Entry::Confirmed {
            frame,
            present,
            inputs,
            commands: log.commands(frame).to_vec(),
            checksum,
            again,
        });
    }

    fn digested(&mut self, digest: &Digest, _: &Round) {
        self.entries().push(Entry::Digested(digest.frame, digest.checksum));
    }

    fn replaced(&mut self, frame: Frame, round: &Round, state: &[u8]) {
        self.entries().push(Entry::Replaced { frame, round: round.clone(), state: state.to_vec() });
    }
}

/// A member, by the number that its process drew, and the members that it has not closed.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Circle {
    pub own: u64,
    pub fellows: Vec<u64>,
}

/// What all processes have confirmed.
#[derive(Default)]
pub(super) struct Ledger {
    /// For each frame, a hash of its inputs, seats and commands as each member confirmed it.
    frames: Vec<Vec<(u64, usize)>>,
    circles: Vec<Circle>,
    /// Every state that an offline run has had.
    states: BTreeSet<(Frame, u64)>,
}

impl Ledger {
    /// Two members may differ on a frame only if one had already closed the other.
    fn enter(&mut self, frame: Frame, hash: u64, circle: Option<usize>) -> Verdict {
        self.frames.resize_with(self.frames.len().max(frame.0 as usize + 1), Vec::new);
        let claims = &mut self.frames[frame.0 as usize];
        let Some(circle) = circle else {
            ensure!(claims.iter().any(|claim| claim.0 == hash), "it followed a frame {frame} that no member confirmed");
            return Ok(());
        };
        let ours = &self.circles[circle];
        for theirs in claims.iter().filter(|claim| claim.0 != hash).map(|claim| &self.circles[claim.1]) {
            let fellows = ours.fellows.contains(&theirs.own) && theirs.fellows.contains(&ours.own);
            ensure!(!fellows, "it confirmed a frame {frame} that differs from a fellow member's");
        }
        claims.push((hash, circle));
        Ok(())
    }
}

/// What is true of the match for all its processes.
pub(super) struct Truth<'a, G: Game> {
    pub game: G,
    pub inputs: &'a mut dyn FnMut(Seat, Frame) -> G::Input,
    /// The frames at the start that an input delay may have left neutral.
    pub neutral_frames: u64,
    pub frame_limit: Frame,
    /// After how many frames the game itself first declared a result, if it did before the limit.
    pub decided: Option<Frame>,
    pub ledger: Ledger,
    /// There is one under a referee.
    pub court: Option<Court>,
}

/// The offline run beside one process.
pub(super) struct Oracle<G: Game> {
    pub journal: Journal,
    state: Option<G::State>,
    frame: Frame,
    over: bool,
    /// Who was present on the last frame that did anything.
    pub present: Seats,
    seats: usize,
    circle: Option<usize>,
    /// The commands that the process has sent and not yet confirmed.
    pub promised: VecDeque<Command>,
    pub debts: Debts,
    /// Effects that are predicted, and not yet confirmed or cancelled.
    open: Vec<Effect<G::Effect>>,
    /// What the offline run has emitted in this update.
    emitted: Vec<(Frame, Emitted<G::Effect>)>,
}

/// What a process showed after one update.
pub(super) struct Seen<'a, E> {
    pub effects: &'a [Effect<E>],
    pub announced: bool,
    pub own_seats: Seats,
    /// The first frame on which they are its own.
    pub own_from: Frame,
    pub circle: Option<&'a Circle>,
    pub checksum: Option<Checksum>,
}

impl<G: Game> Oracle<G> {
    pub fn new() -> Self {
        let (journal, promised, debts, open, emitted) = Default::default();
        Oracle {
            journal,
            state: None,
            frame: Frame(0),
            over: false,
            present: Seats::NONE,
            seats: 0,
            circle: None,
            promised,
            debts,
            open,
            emitted,
        }
    }

    /// The frames that it has run, and whether the match had a result by then.
    pub fn reached(&self) -> (Frame, bool) {
        (self.frame, self.over)
    }

    /// Makes the same change to the offline state as a fault made to the process's.
    pub fn tamper(&mut self, truth: &mut Truth<'_, G>, bytes: &[u8]) {
        if let Some(state) = self.state.as_mut().filter(|_| !bytes.is_empty())
            && state.load(bytes).is_ok()
        {
            truth.ledger.states.insert((self.frame, state.checksum().0));
        }
    }

    pub fn check(&mut self, truth: &mut Truth<'_, G>, seen: &Seen<'_, G::Effect>) -> Verdict {
        if seen.circle != self.circle.map(|at| &truth.ledger.circles[at]) {
            self.circle = seen.circle.map(|_| truth.ledger.circles.len());
            truth.ledger.circles.extend(seen.circle.cloned());
        }
        let (mut heard, mut replaced) = (self.frame, false);
        let entries = std::mem::take(&mut *self.journal.entries());
        for entry in entries {
            match entry {
                Entry::Digested(frame, checksum) => {
                    let known = truth.ledger.states.contains(&(frame, checksum.0));
                    ensure!(known, "its digest of frame {frame} is not that of an offline run's state");
                }
                Entry::Replaced { frame, round, state } => {
                    self.replace(truth, frame, &round, &state, seen)?;
                    (heard, replaced) = (heard.min(frame), true);
                }
                Entry::Confirmed { frame, present, inputs, commands, checksum, again } => {
                    ensure!(frame == self.frame, "it confirmed frame {frame} when frame {} was next", self.frame);
                    let own = if again || frame < seen.own_from { Seats::NONE } else { seen.own_seats & present };
                    self.check_commands(truth, &commands, own)?;
                    self.check_inputs(truth, present, &inputs, own)?;
                    let offline = self.step(truth, present, &inputs, &commands, again)?;
                    ensure!(
                        checksum.is_none_or(|it| it == offline),
                        "its state after frame {frame} is not the offline run's"
                    );
                }
            }
        }
        let offline = self.state.as_mut().filter(|_| seen.checksum.is_some()).map(State::checksum);
        ensure!(seen.checksum == offline, "its confirmed state at frame {} is not the offline run's", self.frame);
        self.check_effects(seen.effects, heard, replaced)
    }

    fn replace(
        &mut self,
        truth: &mut Truth<'_, G>,
        frame: Frame,
        round: &Round,
        bytes: &[u8],
        seen: &Seen<'_, G::Effect>,
    ) -> Verdict {
        ensure!(self.state.is_none() || seen.announced, "its state was replaced at frame {frame} without an event");
        let mut state = truth.game.start(&round.setup);
        truth.ledger.states.insert((Frame(0), state.checksum().0));
        state.load(bytes).map_err(|error| error.to_string())?;
        ensure!(
            truth.ledger.states.contains(&(frame, state.checksum().0)),
            "it took a state that no peer had at frame {frame}"
        );
        (self.state, self.frame, self.over, self.seats) =
            (Some(state), frame, round.ending.is_some(), round.setup.seats());
        if seen.own_seats.is_empty() {
            self.promised.clear();
        }
        Ok(())
    }

    /// The lab's commands hold the frame that they were promised for, and are all different.
    fn check_commands(&mut self, truth: &Truth<'_, G>, commands: &[Command], own: Seats) -> Verdict {
        let (frame, refereed) = (self.frame, truth.court.is_some());
        for (at, command) in commands.iter().enumerate().filter(|(_, command)| command.kind == Kind::Message) {
            let promised = command.bytes.first_chunk().map(|bytes| Frame(u64::from_le_bytes(*bytes)));
            let in_place = promised.is_some_and(|promised| promised == frame || (refereed && promised < frame));
            ensure!(in_place && !commands[..at].contains(command), "a command was repeated or moved to frame {frame}");
            let permitted = !refereed || truth.game.command(command.seat, &command.bytes);
            ensure!(permitted, "a command that the game does not permit was played on frame {frame}");
            if own.contains(command.seat) {
                ensure!(
                    self.promised.pop_front().is_some_and(|it| (it.seat, &it.bytes) == (command.seat, &command.bytes)),
                    "its commands on frame {frame} are out of order"
                );
            }
        }
        if let Some(kept_waiting) = self.promised.front().filter(|next| !own.is_empty() && next.frame <= frame) {
            ensure!(refereed, "its command for frame {frame} was lost");
            if !self.over {
                self.debts.owe(frame, kept_waiting.seat);
            }
        }
        Ok(())
    }

    /// Each input must be its player's, or one that the referee put in its place, and so has to report.
    fn check_inputs(&mut self, truth: &mut Truth<'_, G>, present: Seats, bytes: &[u8], own: Seats) -> Verdict {
        let (frame, size) = (self.frame, truth.game.input_size());
        let (neutral, given) = (&mut [0; crate::limits::INPUT][..size], &mut [0; crate::limits::INPUT][..size]);
        truth.game.neutral().encode(neutral);
        for (seat, agreed) in present.iter().zip(bytes.chunks(size.max(1))) {
            if frame.0 < truth.neutral_frames && neutral == agreed && truth.court.is_none() {
                continue;
            }
            (truth.inputs)(seat, frame).encode(given);
            let Some(court) = &mut truth.court else {
                ensure!(given == agreed, "seat {seat}'s input on frame {frame} is not what its player gave");
                continue;
            };
            if !truth.game.input(seat, given) {
                court.guilty = court.guilty | seat.into();
            }
            let permitted = neutral == agreed || truth.game.input(seat, agreed);
            ensure!(permitted, "seat {seat}'s input on frame {frame} is one that the game does not permit");
            if given == agreed || (frame.0 < truth.neutral_frames && neutral == agreed) {
                continue;
            }
            // Under a referee, the referee is the only member.
            let referee = self.circle.is_some();
            if referee {
                let repeated = (frame - 300).until(frame).rev().any(|earlier| {
                    (truth.inputs)(seat, earlier).encode(given);
                    let exact = given == agreed;
                    truth.game.repeat_bytes(given);
                    exact || given == agreed
                });
                ensure!(neutral == agreed || repeated, "it made up seat {seat}'s input on frame {frame}");
                court.substitutes.insert((frame, seat), !self.over);
            }
            let counts = court.substitutes.get(&(frame, seat));
            ensure!(counts.is_some(), "seat {seat}'s input on frame {frame} is neither its player's nor the referee's");
            if counts == Some(&true) && !self.over && (referee || own.contains(seat)) {
                self.debts.owe(frame, seat);
            }
        }
        Ok(())
    }

    fn step(
        &mut self,
        truth: &mut Truth<'_, G>,
        present: Seats,
        bytes: &[u8],
        commands: &[Command],
        again: bool,
    ) -> Result<Checksum, String> {
        let (frame, size) = (self.frame, truth.game.input_size());
        let state = self.state.as_mut().ok_or("it confirmed a frame before it had a state")?;
        let mut inputs = vec![truth.game.neutral(); self.seats];
        for (seat, agreed) in present.iter().zip(bytes.chunks(size.max(1))) {
            inputs[seat.index()] = G::Input::decode(agreed).unwrap_or_else(|| truth.game.neutral());
        }
        let hash = xxh3_64_with_seed(bytes, present.0.into());
        let label = |command: &Command| u64::from(u16::from_le_bytes([command.seat.0, command.kind as u8]));
        let hash = commands.iter().fold(hash, |hash, command| xxh3_64_with_seed(&command.bytes, hash ^ label(command)));
        truth.ledger.enter(frame, hash, self.circle)?;
        if !self.over {
            let (effects, scratch, winners, hints) = (&mut Vec::new(), &mut Vec::new(), &mut None, Hints::PLAYED);
            let mut tick = Tick { frame, inputs: &inputs, present, commands, effects, scratch, winners, hints };
            tick.run(&truth.game, state);
            truth.decided = truth.decided.or(winners.map(|_| frame + 1));
            self.present = present;
            self.over = winners.is_some() || frame + 1 >= truth.frame_limit;
            self.emitted.extend(effects.drain(..).filter(|_| !again).map(|effect| (frame, effect)));
        }
        self.frame += 1;
        let checksum = state.checksum();
        truth.ledger.states.insert((self.frame, checksum.0));
        Ok(checksum)
    }

    /// `heard` frames had all their effects before this update.
    fn check_effects(&mut self, effects: &[Effect<G::Effect>], heard: Frame, replaced: bool) -> Verdict {
        for effect in effects {
            let frame = effect.frame;
            let unkeyed =
                |it: &Effect<_>| (it.frame, it.occurrence, &it.value) == (frame, effect.occurrence, &effect.value);
            let open = self.open.iter().position(|it| it.key == effect.key && (it.key.is_some() || unkeyed(it)));
            if effect.status == EffectStatus::Predicted {
                // A key may be used again at once.
                let new = open.is_none() || effect.key.is_some();
                ensure!(new && frame >= heard, "an effect of frame {frame} was played twice");
                self.open.push(effect.clone());
                continue;
            }
            self.open
                .swap_remove(open.ok_or_else(|| format!("an effect of frame {frame} was settled without being open"))?);
            if effect.status == EffectStatus::Confirmed {
                let emitted =
                    self.emitted.iter().position(|it| (it.0, it.1.0, &it.1.1) == (frame, effect.key, &effect.value));
                self.emitted.swap_remove(
                    emitted.ok_or_else(|| format!("an effect that frame {frame} does not have was confirmed"))?,
                );
            } else {
                ensure!(
                    frame < self.frame || replaced || (self.over && effect.key.is_some()),
                    "an effect of frame {frame} was cancelled while it could still return"
                );
            }
        }
        ensure!(self.emitted.is_empty(), "an effect of frame {} was never confirmed", self.emitted[0].0);
        ensure!(
            self.open.iter().all(|it| it.frame >= self.frame || (it.key.is_some() && !self.over)),
            "an effect before frame {} is still open",
            self.frame
        );
        Ok(())
    }
}
