//! What a game implements, and what it is given.

use std::any::Any;

use serde::{Deserialize, Serialize};

use crate::input::{Command, History, Input, Kind, command};
use crate::state::{InvalidState, State};
use crate::{Frame, Seat, Seats, limits};

/// A deterministic simulation. `self` holds what never changes in a match, such as stage and move data.
///
/// ```
/// use tickback::{Config, Game, Match, Seat, Setup, Tick};
///
/// /// The first seat to count to the goal wins.
/// struct Race {
///     goal: u32,
/// }
///
/// impl Game for Race {
///     type State = [u32; 16];
///     type Input = u8;
///     type Effect = ();
///
///     fn id(&self) -> &str {
///         "race"
///     }
///
///     fn start(&self, _: &Setup) -> [u32; 16] {
///         [0; 16]
///     }
///
///     fn step(&self, counts: &mut [u32; 16], tick: &mut Tick<'_, Self>) {
///         for (seat, &pace) in tick.players() {
///             let count = &mut counts[seat.index()];
///             *count = count.saturating_add(pace.into());
///             if *count >= self.goal {
///                 tick.finish(seat);
///             }
///         }
///     }
/// }
///
/// let mut race = Match::offline(Race { goal: 100 }, Config::default())?;
/// while !race.is_over() {
///     race.update_with(race.next_update(), |seat, _| if seat == Seat(0) { 5 } else { 2 });
/// }
/// assert_eq!(race.state().unwrap()[..2], [100, 40]);
/// # Ok::<(), tickback::Error>(())
/// ```
pub trait Game: Sized {
    /// Everything that a step changes.
    type State: State;
    /// One seat's input for one frame.
    type Input: Input;
    /// A sound, a spark or anything else that a step shows but never reads. Use `()` for none.
    type Effect: Clone + PartialEq;

    /// The game's name, up to 64 bytes. Peers and replays with another one are refused.
    fn id(&self) -> &str;

    /// The state at frame 0. The setup comes from the host: expect 1 to 16 seats, and any bytes.
    fn start(&self, setup: &Setup) -> Self::State;

    /// Puts a state that has been played back at frame 0, as for a rematch. By default it is replaced by a new one.
    /// A [lent](crate::Match::lend) world is only ever started this way.
    fn restart(&self, state: &mut Self::State, setup: &Setup) {
        *state = self.start(setup);
    }

    /// Runs one frame. The result may depend on `self`, `state` and `tick`, and on nothing else.
    fn step(&self, state: &mut Self::State, tick: &mut Tick<'_, Self>);

    /// Raise this whenever the same inputs give another result. Peers and replays with another one are refused.
    fn version(&self) -> u32 {
        0
    }

    /// The input of a player who touches nothing, and of an empty seat.
    fn neutral(&self) -> Self::Input {
        Input::blank()
    }

    /// Joins two samples that were taken for the same frame. By default the later one wins; or the buttons
    /// together to keep a tap that is shorter than a frame.
    fn merge(&self, earlier: Self::Input, later: Self::Input) -> Self::Input {
        let _ = earlier;
        later
    }

    /// What an input becomes on the further frames that it has to fill, as on a display that is slower than the game.
    /// By default it stays the same. Clear what must be played once, such as a "just pressed" bit or a mouse's movement.
    fn repeat(&self, input: Self::Input) -> Self::Input {
        input
    }

    /// Guesses an input that has not arrived. By default the last one is [repeated](Game::repeat).
    fn predict(&self, seat: Seat, history: &History<'_, Self::Input>) -> Self::Input {
        let _ = seat;
        self.repeat(history.last())
    }

    /// Checks a state from another peer or a file before it is hashed or stepped. Refuse any that would make `step` panic.
    fn validate(&self, state: &Self::State) -> Result<(), InvalidState> {
        let _ = state;
        Ok(())
    }

    /// Whether a [referee](crate::Match::referee) plays this input. One that it does not becomes the neutral input,
    /// and counts against its player, so refuse only what no honest player can send. A mesh never asks.
    fn permits_input(&self, seat: Seat, input: &Self::Input) -> bool {
        let _ = (seat, input);
        true
    }

    /// Whether a referee passes this command on. One that it does not is dropped, and counts against its player.
    fn permits_command(&self, seat: Seat, bytes: &[u8]) -> bool {
        let _ = (seat, bytes);
        true
    }

    /// For the C crate, whose games give their input's size at run time. `encode` and `decode` get this many bytes.
    #[doc(hidden)]
    fn input_size(&self) -> usize {
        Self::Input::SIZE
    }
}

/// What all peers agree on before frame 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Setup {
    /// The seed for the game's random numbers. A rematch gets a new one.
    pub seed: u64,
    /// Frames a second, to the nearest whole number.
    pub tick_rate: u32,
    /// Up to 4,096 of the host's own bytes: stage, mode, rules.
    pub settings: Vec<u8>,
    /// Up to 256 of each seat's own bytes: character, colour, name. One entry a seat, empty for an open one.
    pub loadouts: Vec<Vec<u8>>,
}

impl Setup {
    /// A setup for `seats` seats at 60 frames a second, with seed 0 and no settings or loadouts.
    pub fn new(seats: usize) -> Setup {
        Setup { seed: 0, tick_rate: 60, settings: Vec::new(), loadouts: vec![Vec::new(); seats] }
    }

    /// The number of seats, open ones included.
    pub fn seats(&self) -> usize {
        self.loadouts.len()
    }

    /// Whether a setup from a peer or a file is within the limits.
    pub(crate) fn is_valid(&self) -> bool {
        (1..=limits::SEATS).contains(&self.seats())
            && (1..=limits::TICK_RATE).contains(&self.tick_rate)
            && self.settings.len() <= limits::SETTINGS
            && self.loadouts.iter().all(|loadout| loadout.len() <= limits::LOADOUT)
    }
}

pub(crate) type Scratch = Vec<Box<dyn Any + Send + Sync>>;

/// An effect as a step gave it, with its key if it has one.
pub(crate) type Emitted<E> = (Option<u64>, E);

/// What a step may know about its run, and must keep out of the state.
#[derive(Clone, Copy)]
pub(crate) struct Hints {
    pub first_run: bool,
    pub shown: bool,
}

impl Hints {
    pub const PLAYED: Hints = Hints { first_run: true, shown: true };
    pub const HIDDEN: Hints = Hints { first_run: false, shown: false };

    /// Those of `frame`, on the way to the state at `goal`.
    pub fn seeking(frame: Frame, goal: Frame) -> Hints {
        Hints { first_run: false, shown: frame + 1 == goal }
    }
}

/// One frame's inputs, and the place for its effects and result. It does not say which inputs are predicted.
pub struct Tick<'a, G: Game> {
    pub(crate) frame: Frame,
    pub(crate) inputs: &'a [G::Input],
    pub(crate) present: Seats,
    pub(crate) commands: &'a [Command],
    pub(crate) effects: &'a mut Vec<Emitted<G::Effect>>,
    pub(crate) scratch: &'a mut Scratch,
    pub(crate) winners: &'a mut Option<Seats>,
    pub(crate) hints: Hints,
}

impl<'a, G: Game> Tick<'a, G> {
    /// The frame being run.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Every seat's input, by seat index. An empty seat has the neutral one.
    pub fn inputs(&self) -> &'a [G::Input] {
        self.inputs
    }

    /// Each seat that has a player on this frame, with its input.
    pub fn players(&self) -> impl Iterator<Item = (Seat, &'a G::Input)> + use<'a, G> {
        let inputs = self.inputs;
        self.present.iter().filter_map(|seat| Some((seat, inputs.get(seat.index())?)))
    }

    /// The seats that have a player on this frame.
    pub fn present(&self) -> Seats {
        self.present
    }

    /// The seats that are empty from this frame on because their players gave up, by calling
    /// [`leave`](crate::Match::leave) or dropping their match. Such a player has no result of its own, so a forfeit
    /// that rests on this never has two winners. One that is merely not [present](Tick::present) may be playing on.
    pub fn resigned(&self) -> Seats {
        command::of_kind(self.commands, Kind::Resigned).map(|(seat, _)| seat).collect()
    }

    /// The loadouts of those who have taken a seat in the running match, late or again. Each comes once, on the
    /// player's first frame or soon after. An empty one does not come.
    pub fn loadouts(&self) -> impl Iterator<Item = (Seat, &'a [u8])> + use<'a, G> {
        command::of_kind(self.commands, Kind::Loadout)
    }

    /// This frame's commands, by seat and then in the order sent. The bytes come from players: check them.
    pub fn commands(&self) -> impl Iterator<Item = (Seat, &'a [u8])> + use<'a, G> {
        command::of_kind(self.commands, Kind::Message)
    }

    /// A hint that this frame has not been run before, so that an emulator's sound for it has not been played. The
    /// state must not depend on it.
    pub fn is_first_run(&self) -> bool {
        self.hints.first_run
    }

    /// A hint that this is the last frame before the state is drawn, so that any other can skip its picture. The state
    /// must not depend on it. A step that [finishes](Tick::finish) the match is the last whatever this says.
    pub fn is_shown(&self) -> bool {
        self.hints.shown
    }

    /// Shows an effect. It reaches the game once, however often this frame is run.
    pub fn emit(&mut self, effect: G::Effect) {
        self.effects.push((None, effect));
    }

    /// Shows an effect that `key` names, such as the number of the attack that hit. It reaches the game once even if
    /// a rollback changes its value, or moves it by up to 8 frames.
    pub fn emit_keyed(&mut self, key: u64, effect: G::Effect) {
        self.effects.push((Some(key), effect));
    }

    /// Makes this frame the last of the match. No winners means a draw.
    pub fn finish(&mut self, winners: impl Into<Seats>) {
        *self.winners = Some(winners.into());
    }

    /// Whether the game stands still for a missing player. A frame with news for the game runs even then.
    #[inline]
    pub(crate) fn waits(&self) -> bool {
        let is_news = |command: &Command| matches!(command.kind, Kind::Message | Kind::Loadout | Kind::Resigned);
        let awaits = || !command::awaited(self.commands, self.present).is_empty();
        !self.commands.is_empty() && awaits() && !self.commands.iter().any(is_news)
    }

    /// Steps the game, unless it [waits](Tick::waits).
    #[inline]
    pub(crate) fn run(&mut self, game: &G, state: &mut G::State) {
        if !self.waits() {
            game.step(state, self);
        }
    }

    /// Lends a value that lives across steps but is not snapshotted. Clear it before reading it.
    pub fn with_scratch<T, R>(&mut self, work: impl FnOnce(&mut T, &mut Self) -> R) -> R
    where
        T: Default + Send + Sync + 'static,
    {
        let kept = self.scratch.iter().position(|value| value.is::<T>());
        let mut value: Box<T> = kept.and_then(|at| self.scratch.swap_remove(at).downcast().ok()).unwrap_or_default();
        let result = work(&mut value, self);
        self.scratch.push(value);
        result
    }
}
