//! A game made of C callbacks.

use std::ffi::{c_char, c_void};

use tickback::input::{History, Input};
use tickback::state::InvalidState;
use tickback::{Game, Seat, Setup, Tick, limits};
use tickback_watched::Watched;

use crate::error::{Failure, Fallible};
use crate::raw::{self, TbBytes};
use crate::state::{Keeper, Maker, Memory, User};
use crate::tick::{Spark, TbTick};
use crate::writer::TbWriter;

/// What all peers agree on before frame 0. It comes from the host: expect 1 to 16 seats, and any bytes.
#[repr(C)]
pub struct TbSetup {
    pub size: usize,
    /// For the game's random numbers. A rematch gets a new one.
    pub seed: u64,
    /// Frames a second, to the nearest whole number.
    pub tick_rate: u32,
    /// The number of seats, open ones included.
    pub seats: u32,
    /// The host's own bytes: stage, mode, rules.
    pub settings: TbBytes,
    /// Each seat's own bytes, so `seats` of them.
    pub loadouts: *const TbBytes,
}

/// A deterministic simulation. Zero it, and set `size`, `id`, `input_size`, `start`, `step`, and either `state_size`
/// or `save` and `load`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbGame {
    pub size: usize,
    /// The first argument of every callback. It must outlast the handles that are made from this game.
    pub user: *mut c_void,
    /// The game's name, up to 64 bytes. Peers and replays with another one are refused.
    pub id: *const c_char,
    /// Raise it whenever the same inputs give another result.
    pub version: u32,
    /// The bytes in one seat's input, from 1 to 256. They are compared as bytes, so zero a struct's padding.
    pub input_size: usize,
    /// The bytes in a state that the engine keeps, copies and hashes: a struct with no pointers and no padding.
    /// With 0 the game keeps its own state, and `state` is null in every callback.
    pub state_size: usize,
    /// Makes the state at frame 0. One that the engine keeps starts as zeros. It is called again for a rematch, and
    /// before a state of another rematch is loaded.
    pub start: Option<unsafe extern "C" fn(user: *mut c_void, state: *mut c_void, setup: *const TbSetup)>,
    /// Runs one frame. The result may depend on the state, the tick and constant data, and on nothing else.
    pub step: Option<unsafe extern "C" fn(user: *mut c_void, state: *mut c_void, tick: *const TbTick)>,
    /// For a game's own state: gives `tb_write` everything that a step can read or write, up to 64 MiB.
    /// The bytes go to other machines and into replays, so they can hold no pointer.
    pub save: Option<unsafe extern "C" fn(user: *mut c_void, writer: *mut TbWriter)>,
    /// For a game's own state: becomes what `save` wrote. The bytes are not aligned, and may come from another
    /// machine or a damaged file. Return false to refuse them; `load` is then called again with the state before.
    pub load: Option<unsafe extern "C" fn(user: *mut c_void, data: *const c_void, length: usize) -> bool>,
    /// For a game's own state: a hash that is equal on all machines. By default it is XXH3 of what `save`
    /// wrote, which the engine spreads over several frames.
    pub checksum: Option<unsafe extern "C" fn(user: *mut c_void) -> u64>,
    /// Checks a state from another peer or a file before it is hashed or stepped. Refuse any that `step` is not safe on.
    pub validate: Option<unsafe extern "C" fn(user: *mut c_void, state: *const c_void) -> bool>,
    /// The input of a player who touches nothing, and of an empty seat. By default it is zeros.
    pub neutral: TbBytes,
    /// Joins an earlier sample for the same frame into a later one. Or the buttons together to keep a short tap.
    pub merge:
        Option<unsafe extern "C" fn(user: *mut c_void, earlier: *const c_void, later: *mut c_void, length: usize)>,
    /// Turns a seat's last real input into the guess for `ahead` frames after it. By default it repeats.
    pub predict:
        Option<unsafe extern "C" fn(user: *mut c_void, seat: u8, ahead: u32, input: *mut c_void, length: usize)>,
    /// Whether a referee plays this input. By default it does.
    pub permits_input:
        Option<unsafe extern "C" fn(user: *mut c_void, seat: u8, input: *const c_void, length: usize) -> bool>,
    /// Whether a referee passes this command on. By default it does.
    pub permits_command:
        Option<unsafe extern "C" fn(user: *mut c_void, seat: u8, data: *const c_void, length: usize) -> bool>,
    /// Turns an input into what it is on the further frames that it has to fill, as on a display that is slower than
    /// the game, and before `predict`. Clear what must be played once, such as a "just pressed" bit.
    pub repeat: Option<unsafe extern "C" fn(user: *mut c_void, input: *mut c_void, length: usize)>,
    /// With `state_size`: asks the system which pages each frame writes, and copies only those. It pays for a state of
    /// megabytes of which little changes. Where the system cannot tell, all is copied.
    pub watch: bool,
}

/// An input of any size: the game's `input_size` says how many of the bytes count.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Pad(pub [u8; limits::INPUT]);

impl Pad {
    fn as_ptr(&self) -> *const c_void {
        self.0.as_ptr().cast()
    }

    pub fn as_mut_ptr(&mut self) -> *mut c_void {
        self.0.as_mut_ptr().cast()
    }
}

impl Input for Pad {
    const SIZE: usize = limits::INPUT;

    fn blank() -> Pad {
        Pad([0; _])
    }

    fn encode(&self, out: &mut [u8]) {
        out.copy_from_slice(&self.0[..out.len()]);
    }

    fn decode(bytes: &[u8]) -> Option<Pad> {
        let mut pad = Pad::blank();
        pad.0.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(pad)
    }
}

#[derive(Clone)]
pub(crate) struct CGame {
    /// Its `id`, `neutral` and `user` may dangle.
    calls: TbGame,
    pub user: User,
    id: String,
    neutral: Pad,
    start: unsafe extern "C" fn(*mut c_void, *mut c_void, *const TbSetup),
    step: unsafe extern "C" fn(*mut c_void, *mut c_void, *const TbTick),
    keeper: Option<Keeper>,
    /// With one, each state of a game that keeps its own is a new world.
    pub maker: Option<Maker>,
}

impl CGame {
    pub unsafe fn read(game: *const TbGame) -> Fallible<CGame> {
        let calls = unsafe { raw::read("game", game) }?;
        let (TbGame { input_size, state_size, checksum, .. }, user) = (calls, User::new(calls.user.into()));
        for (name, size, sizes) in
            [("input_size", input_size, 1..=limits::INPUT), ("state_size", state_size, 0..=limits::STATE)]
        {
            if !sizes.contains(&size) {
                let (least, most) = sizes.into_inner();
                return Err(Failure::argument(name, format!("it is {size}, and must be from {least} to {most}")));
            }
        }
        let keeper = match (state_size, calls.save, calls.load) {
            (0, ..) if calls.watch => return Err(Failure::argument("watch", "it needs `state_size`")),
            (0, Some(save), Some(load)) => Some(Keeper { user: user.clone(), save, load, checksum, _made: None }),
            (1.., None, None) if checksum.is_none() => None,
            _ => {
                return Err(Failure::argument(
                    "game",
                    "set either `state_size`, or `save`, `load` and perhaps `checksum`",
                ));
            }
        };
        let neutral = unsafe { calls.neutral.get("neutral", input_size) }?;
        let neutral = Pad::decode(neutral).filter(|_| [0, input_size].contains(&neutral.len()));
        Ok(CGame {
            calls,
            user,
            id: unsafe { raw::text("id", calls.id) }?.into(),
            neutral: neutral.ok_or_else(|| Failure::argument("neutral", "it is shorter than `input_size`"))?,
            start: calls.start.ok_or_else(|| raw::null("start"))?,
            step: calls.step.ok_or_else(|| raw::null("step"))?,
            keeper,
            maker: None,
        })
    }

    pub fn keeps_own_state(&self) -> bool {
        self.keeper.is_some()
    }

    /// The first argument of a callback that is about `state`.
    fn user_of(&self, state: &Memory) -> *mut c_void {
        if let Memory::Own(keeper, _) = state { keeper.user.get() } else { self.user.get() }
    }

    fn blank_state(&self) -> Memory {
        let size = self.calls.state_size;
        match &self.keeper {
            Some(keeper) => {
                Memory::Own(self.maker.map_or_else(|| keeper.clone(), |it| keeper.of_new_world(it)), Vec::new())
            }
            None if self.calls.watch => Memory::Watched(Watched::zeroed(size).expect("there is memory for the state")),
            None => Memory::zeroed(size),
        }
    }
}

impl Game for CGame {
    type State = Memory;
    type Input = Pad;
    type Effect = Spark;

    fn id(&self) -> &str {
        &self.id
    }

    fn version(&self) -> u32 {
        self.calls.version
    }

    fn input_size(&self) -> usize {
        self.calls.input_size
    }

    fn start(&self, setup: &Setup) -> Memory {
        let mut state = self.blank_state();
        let loadouts = Vec::from_iter(setup.loadouts.iter().map(|loadout| TbBytes::of(loadout)));
        let setup = TbSetup {
            size: size_of::<TbSetup>(),
            seed: setup.seed,
            tick_rate: setup.tick_rate,
            seats: setup.seats() as u32,
            settings: TbBytes::of(&setup.settings),
            loadouts: loadouts.as_ptr(),
        };
        unsafe { (self.start)(self.user_of(&state), state.as_mut_ptr(), &setup) };
        state
    }

    fn step(&self, state: &mut Memory, tick: &mut Tick<'_, CGame>) {
        TbTick::lend(tick, self.input_size(), |tick| unsafe {
            (self.step)(self.user_of(state), state.as_mut_ptr(), tick)
        });
    }

    fn neutral(&self) -> Pad {
        self.neutral
    }

    fn merge(&self, earlier: Pad, mut later: Pad) -> Pad {
        if let Some(merge) = self.calls.merge {
            unsafe { merge(self.user.get(), earlier.as_ptr(), later.as_mut_ptr(), self.input_size()) };
        }
        later
    }

    fn repeat(&self, mut input: Pad) -> Pad {
        if let Some(repeat) = self.calls.repeat {
            unsafe { repeat(self.user.get(), input.as_mut_ptr(), self.input_size()) };
        }
        input
    }

    fn predict(&self, seat: Seat, history: &History<'_, Pad>) -> Pad {
        let mut guess = self.repeat(history.last());
        if let Some(predict) = self.calls.predict {
            unsafe { predict(self.user.get(), seat.0, history.ahead(), guess.as_mut_ptr(), self.input_size()) };
        }
        guess
    }

    fn validate(&self, state: &Memory) -> Result<(), InvalidState> {
        let sound = self.calls.validate.is_none_or(|validate| unsafe { validate(self.user_of(state), state.as_ptr()) });
        sound.then_some(()).ok_or_else(|| InvalidState::new("`validate` refused it"))
    }

    fn permits_input(&self, seat: Seat, input: &Pad) -> bool {
        let TbGame { input_size, permits_input, .. } = self.calls;
        permits_input.is_none_or(|permits| unsafe { permits(self.user.get(), seat.0, input.as_ptr(), input_size) })
    }

    fn permits_command(&self, seat: Seat, bytes: &[u8]) -> bool {
        let TbBytes { data, length } = TbBytes::of(bytes);
        self.calls.permits_command.is_none_or(|permits| unsafe { permits(self.user.get(), seat.0, data, length) })
    }
}
