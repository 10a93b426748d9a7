//! The types of `include/ggponet.h`. Their layouts and values are GGPO's, and never change.

use std::ffi::{c_char, c_int, c_void};
use std::fmt::Display;

use crate::error::{Failure, TbResult};

pub(super) const MAX_PLAYERS: usize = 4;
pub(super) const MAX_PREDICTION: u32 = 8;
pub(super) const MAX_SPECTATORS: usize = 32;

pub(super) type Handle = c_int;

/// A `GGPOErrorCode`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
pub(super) enum Code {
    Ok = 0,
    GeneralFailure = -1,
    InvalidSession = 1,
    InvalidPlayerHandle = 2,
    PlayerOutOfRange = 3,
    PredictionThreshold = 4,
    Unsupported = 5,
    NotSynchronized = 6,
    InRollback = 7,
    InputDropped = 8,
    PlayerDisconnected = 9,
    TooManySpectators = 10,
    InvalidRequest = 11,
}

pub(super) type Outcome<T = ()> = Result<T, Code>;

impl Code {
    /// Leaves the cause for `tb_error_message`.
    pub fn because(self, cause: impl Display) -> Code {
        Failure(TbResult::TB_ERROR_ARGUMENT, cause.to_string()).report();
        self
    }
}

impl From<Failure> for Code {
    fn from(failure: Failure) -> Code {
        failure.report();
        match failure.0 {
            TbResult::TB_ERROR_ARGUMENT | TbResult::TB_ERROR_NOT_NOW => Code::InvalidRequest,
            TbResult::TB_ERROR_UNSUPPORTED => Code::Unsupported,
            _ => Code::GeneralFailure,
        }
    }
}

pub(super) const LOCAL: c_int = 0;
pub(super) const REMOTE: c_int = 1;
pub(super) const SPECTATOR: c_int = 2;

/// A `GGPOPlayer`. GGPO never reads its size, so games leave that unset. A local player's address is unset too.
#[repr(C)]
pub(super) struct Player {
    _size: c_int,
    pub kind: c_int,
    pub number: c_int,
    pub ip: [c_char; 32],
    pub port: u16,
}

/// A `GGPOEvent`: a code, and a union of up to three integers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub(super) struct Event(c_int, [c_int; 3]);

impl Event {
    pub const RUNNING: Event = Event(1003, [0; 3]);

    pub fn connected(player: Handle) -> Event {
        Event(1000, [player, 0, 0])
    }

    pub fn synchronizing(player: Handle, count: c_int, total: c_int) -> Event {
        Event(1001, [player, count, total])
    }

    pub fn synchronized(player: Handle) -> Event {
        Event(1002, [player, 0, 0])
    }

    pub fn disconnected(player: Handle) -> Event {
        Event(1004, [player, 0, 0])
    }

    pub fn timesync(frames_ahead: c_int) -> Event {
        Event(1005, [frames_ahead, 0, 0])
    }

    pub fn interrupted(player: Handle, milliseconds_left: c_int) -> Event {
        Event(1006, [player, milliseconds_left, 0])
    }

    pub fn resumed(player: Handle) -> Event {
        Event(1007, [player, 0, 0])
    }
}

/// A `GGPOSessionCallbacks`. A `bool` is read as a byte, since GGPO ignores them all and a game may return anything.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Callbacks {
    pub begin_game: Option<unsafe extern "C" fn(*const c_char) -> u8>,
    pub save_game_state: Option<unsafe extern "C" fn(*mut *mut u8, *mut c_int, *mut c_int, c_int) -> u8>,
    pub load_game_state: Option<unsafe extern "C" fn(*mut u8, c_int) -> u8>,
    pub log_game_state: Option<unsafe extern "C" fn(*mut c_char, *mut u8, c_int) -> u8>,
    pub free_buffer: Option<unsafe extern "C" fn(*mut c_void)>,
    pub advance_frame: Option<unsafe extern "C" fn(c_int) -> u8>,
    pub on_event: Option<unsafe extern "C" fn(*mut Event) -> u8>,
}

/// A `GGPONetworkStats`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct NetworkStats {
    pub send_queue_len: c_int,
    pub recv_queue_len: c_int,
    pub ping: c_int,
    pub kbps_sent: c_int,
    pub local_frames_behind: c_int,
    pub remote_frames_behind: c_int,
}
