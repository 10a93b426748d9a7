//! A match's settings.

use std::ffi::c_char;
use std::ptr;
use std::time::Duration;

use tickback::{Absence, Config, Frame, OnDesync, Setup, limits};

use crate::error::{Failure, Fallible, TbResult, guard};
use crate::raw::{self, SizedOut, TbBytes};

/// A buffer of this size holds a seat token or a generated password.
pub const TB_TEXT_CAPACITY: usize = 256;

/// On a desync, take the majority's state, or end if there is no majority.
pub const TB_ON_DESYNC_REPAIR: u32 = 0;
/// On a desync, play on.
pub const TB_ON_DESYNC_REPORT: u32 = 1;
/// On a desync, take the majority's state, or else the host's. This lets the host cheat.
pub const TB_ON_DESYNC_TRUST_HOST: u32 = 2;
/// On a desync, end the match.
pub const TB_ON_DESYNC_END: u32 = 3;

/// A match's settings. Fill it with `tb_config_defaults`, and set what differs. Those up to `check_every` are taken
/// from the host or referee.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbConfig {
    pub size: usize,
    /// Seats in the match: 2.
    pub seats: u32,
    /// Start once this many seats are taken, and leave the rest for late joiners. With 0, all.
    pub start_with: u32,
    /// Frames a second: 60.
    pub tick_rate: u32,
    /// The most frames that are predicted: 8. 0 is lockstep.
    pub window: u32,
    /// Whether `seed` is used. If not, the seed is random.
    pub has_seed: bool,
    pub seed: u64,
    /// `TbSetup.settings`, up to 4,096 bytes.
    pub settings: TbBytes,
    /// How long the clock stops for a missing player. With 0, play goes on with the seat empty.
    pub absence_wait: u64,
    /// One of `TB_ON_DESYNC_`.
    pub on_desync: u32,
    /// Compare states only on frames that are a multiple of this. With 0, it suits the state.
    pub check_every: u32,
    /// Finish with no winners after this many frames. With 0, never. The host's holds for all; a guest's stops
    /// only that guest, who can then ask for no rematch.
    pub frame_limit: u64,
    /// Players at this machine: 1. Offline, all seats are local.
    pub local_seats: u32,
    /// The loadouts of the local seats, in order, up to 256 bytes each.
    pub loadouts: *const TbBytes,
    pub loadout_count: usize,
    /// Whether this peer is ready to start at once, as by default. If not, call `tb_match_set_ready`.
    pub ready: bool,
    /// Add as much to `delay` as a slow link needs.
    pub auto_delay: bool,
    /// Frames between taking an input and playing it: 0.
    pub delay: u32,
    /// How far a spectator plays behind the frames that it has: 100 ms.
    pub playback_delay: u64,
    /// Only peers with the same password can link up. May be null.
    pub password: *const c_char,
    /// What `tb_match_seat_token` gave an earlier process, whose seats this one takes. May be null.
    pub token: *const c_char,
    /// How long a peer may be out of reach before it is dropped: 5 s.
    pub timeout: u64,
    /// How long a peer within reach may hold up the match: 30 s.
    pub stall_timeout: u64,
    /// How long to look for the host: 60 s.
    pub connect_timeout: u64,
    /// Leave it 0.
    pub reserved: u64,
    /// A rate that is not whole, such as 60.0988, in place of `tick_rate`. With 0, none. The host's holds for all.
    pub exact_tick_rate: f64,
    /// For a host: a saved state to start from, such as a save file. Its guests need `host_may_load`.
    pub starting_state: TbBytes,
    /// Frames by which the state runs ahead, to hide as many of the game's own lag: 0, and at most 8.
    pub run_ahead: u32,
    /// Whether this player takes a state that the host has chosen. Such a host can cheat, so by default it does not.
    pub host_may_load: bool,
    /// For a game's own state: whether callbacks run only while `tb_match_lend` has given them a world.
    pub lend: bool,
    /// What this player is called in a party: one line of up to 32 bytes. May be null.
    pub name: *const c_char,
    /// Tells the parties of one `TbServer` apart. All in a party give the same. May be null.
    pub party_code: *const c_char,
}

pub(crate) fn nanos(span: Duration) -> u64 {
    span.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// Fills in the defaults. Set `size` first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_config_defaults(config: *mut TbConfig) -> TbResult {
    guard(|| {
        let usual = Config::default();
        unsafe { SizedOut::new("config", config) }?.put(TbConfig {
            size: 0,
            seats: usual.seats as u32,
            start_with: 0,
            tick_rate: usual.tick_rate,
            window: usual.window,
            has_seed: false,
            seed: 0,
            settings: TbBytes::NONE,
            absence_wait: 0,
            on_desync: TB_ON_DESYNC_REPAIR,
            check_every: 0,
            frame_limit: 0,
            local_seats: usual.local_seats as u32,
            loadouts: ptr::null(),
            loadout_count: 0,
            ready: usual.ready,
            auto_delay: usual.auto_delay,
            delay: usual.delay,
            playback_delay: nanos(usual.playback_delay),
            password: ptr::null(),
            token: ptr::null(),
            timeout: nanos(usual.timeout),
            stall_timeout: nanos(usual.stall_timeout),
            connect_timeout: nanos(usual.connect_timeout),
            reserved: 0,
            exact_tick_rate: 0.0,
            starting_state: TbBytes::NONE,
            run_ahead: usual.run_ahead,
            host_may_load: usual.host_may_load,
            lend: usual.lend,
            name: ptr::null(),
            party_code: ptr::null(),
        });
        Ok(())
    })
}

/// Null gives the defaults.
pub(crate) unsafe fn read(given: *const TbConfig) -> Fallible<Config> {
    let mut config = Config::default();
    if given.is_null() {
        return Ok(config);
    }
    let given = unsafe { raw::read("config", given) }?;
    // The first release's test puts a field of its own there, to stand for a newer header's.
    if given.reserved != 0 {
        return Err(raw::unknown_field("config"));
    }
    config.seats = given.seats as usize;
    config.start_with = (given.start_with > 0).then_some(given.start_with as usize);
    config.tick_rate = given.tick_rate;
    config.window = given.window;
    config.seed = given.has_seed.then_some(given.seed);
    config.settings = unsafe { given.settings.get("settings", limits::SETTINGS) }?.into();
    if given.absence_wait > 0 {
        config.absence = Absence::Wait(Duration::from_nanos(given.absence_wait));
    }
    config.on_desync = match given.on_desync {
        TB_ON_DESYNC_REPAIR => OnDesync::Repair,
        TB_ON_DESYNC_REPORT => OnDesync::Report,
        TB_ON_DESYNC_TRUST_HOST => OnDesync::TrustHost,
        TB_ON_DESYNC_END => OnDesync::End,
        other => return Err(Failure::argument("on_desync", format!("{other} is none of `TB_ON_DESYNC_`"))),
    };
    config.check_every = (given.check_every > 0).then_some(given.check_every);
    config.frame_limit = (given.frame_limit > 0).then_some(Frame(given.frame_limit));
    config.local_seats = given.local_seats as usize;
    for loadout in unsafe { raw::items("loadouts", given.loadouts, given.loadout_count, limits::SEATS) }? {
        config.loadouts.push(unsafe { loadout.get("loadouts", limits::LOADOUT) }?.into());
    }
    config.ready = given.ready;
    config.auto_delay = given.auto_delay;
    config.delay = given.delay;
    config.playback_delay = Duration::from_nanos(given.playback_delay);
    config.password = unsafe { raw::optional_text("password", given.password) }?.map(String::from);
    config.token = unsafe { raw::optional_text("token", given.token) }?.map(str::parse).transpose()?;
    config.timeout = Duration::from_nanos(given.timeout);
    config.stall_timeout = Duration::from_nanos(given.stall_timeout);
    config.connect_timeout = Duration::from_nanos(given.connect_timeout);
    config.exact_tick_rate = (given.exact_tick_rate != 0.0).then_some(given.exact_tick_rate);
    let state = unsafe { given.starting_state.get("starting_state", limits::STATE) }?;
    config.starting_state = (!state.is_empty()).then(|| state.into());
    config.run_ahead = given.run_ahead;
    config.host_may_load = given.host_may_load;
    config.lend = given.lend;
    config.name = unsafe { raw::optional_text("name", given.name) }?.unwrap_or_default().into();
    config.party_code = unsafe { raw::optional_text("party_code", given.party_code) }?.unwrap_or_default().into();
    Ok(config)
}

/// Writes a password of 100 random bits that is easy to read out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_generate_password(buffer: *mut c_char, capacity: usize) -> TbResult {
    guard(|| unsafe { raw::put_text(&tickback::generate_password()?, buffer, capacity) })
}

/// What a match with every seat at this machine starts from. With no seed that is 0.
pub(crate) fn setup(config: Config) -> Setup {
    let mut setup = Setup::new(0);
    (setup.seed, setup.tick_rate) = (config.seed.unwrap_or_default(), config.tick_rate);
    (setup.settings, setup.loadouts) = (config.settings, config.loadouts);
    // One too many is enough to be refused.
    setup.loadouts.resize(config.seats.min(limits::SEATS + 1), Vec::new());
    setup
}
