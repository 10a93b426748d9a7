//! The lab, for the caller's own game.

use std::ffi::{c_char, c_void};
use std::time::Duration;

use tickback::lab::{InvalidScenario, Mix, Outcome, Report, Scenario};

use crate::config::nanos;
use crate::error::{Failure, Fallible, TbResult, guard};
use crate::game::{CGame, TbGame};
use crate::raw;
use crate::state::Maker;
use crate::update::{TbInputFn, ask};

/// Bad links, clocks and hitches, and spectators.
pub const TB_FAULTS_NETWORK: u32 = 1;
/// Those, and outages, crashes, returns, newcomers and desyncs.
pub const TB_FAULTS_ROSTER: u32 = 2;
/// Either under a referee, with lagging and flooding clients.
pub const TB_FAULTS_REFEREE: u32 = 3;

/// How one peer's match went in the lab.
#[repr(C)]
pub struct TbReport {
    pub size: usize,
    /// "peer", "spectator" or "referee", and which of those it is, from 0.
    pub role: *const c_char,
    pub index: u32,
    /// The input delay in force at the end.
    pub delay: u32,
    /// "finished", or why not: "refused", "timed_out", "left", "killed" or "desync".
    pub end: *const c_char,
    /// The frames that it confirmed, and the state's checksum after them.
    pub frames: u64,
    pub checksum: u64,
    /// As in `TbStats`.
    pub rollbacks: u64,
    pub max_depth: u32,
    pub mean_depth: f64,
    pub packets_sent: u64,
    pub bytes_sent: u64,
    pub desyncs: u64,
    pub repairs: u64,
    pub substituted: u64,
    /// From its first packet until it was in play, and from there to its last frame.
    pub start_time: u64,
    pub play_time: u64,
}

/// A run of the lab. Zero it, and set `size` and one of `path`, `text` and `faults`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbLab {
    pub size: usize,
    /// A scenario file, as docs/lab.md describes it.
    pub path: *const c_char,
    /// What such a file would hold.
    pub text: *const c_char,
    /// One of `TB_FAULTS_`, for the scenario that `seed` generates. It has from `least_seats` to `most_seats`, and 2 if
    /// those are 0.
    pub faults: u32,
    pub least_seats: u8,
    pub most_seats: u8,
    pub seed: u64,
    /// The first argument of the callbacks here, each of which may be null.
    pub user: *mut c_void,
    /// It must give the same answer whenever it is asked the same. Without it the scenario gives the inputs.
    pub input: TbInputFn,
    /// For a game that keeps its own state, since every peer needs one. What this makes is the `user` of `start`, `step`,
    /// `save`, `load`, `checksum` and `validate`.
    pub make_world: Option<unsafe extern "C" fn(user: *mut c_void) -> *mut c_void>,
    pub free_world: Option<unsafe extern "C" fn(user: *mut c_void, world: *mut c_void)>,
    /// After the run, gets a line for each fault and event.
    pub log: Option<unsafe extern "C" fn(user: *mut c_void, line: *const c_char)>,
    /// After that, gets each peer's report.
    pub report: Option<unsafe extern "C" fn(user: *mut c_void, report: *const TbReport)>,
}

fn invalid(error: InvalidScenario) -> Failure {
    Failure::argument("lab", error)
}

impl TbLab {
    unsafe fn scenario(&self) -> Fallible<Scenario> {
        let (path, text) = unsafe { (raw::optional_text("path", self.path)?, raw::optional_text("text", self.text)?) };
        let mix = match (path, text, self.faults) {
            (Some(path), None, 0) => return Scenario::load(path).map_err(invalid),
            (None, Some(text), 0) => return text.parse().map_err(invalid),
            (None, None, TB_FAULTS_NETWORK) => Mix::Network,
            (None, None, TB_FAULTS_ROSTER) => Mix::Roster,
            (None, None, TB_FAULTS_REFEREE) => Mix::Referee,
            _ => {
                return Err(Failure::argument(
                    "lab",
                    "set one of `path`, `text` and `faults`, which is a `TB_FAULTS_`",
                ));
            }
        };
        let mut scenario = Scenario::generate_for(self.seed, mix, self.least_seats.into()..=self.most_seats.into());
        // Only the lab's own game rejects at a rate.
        scenario.reject_rate = 0.0;
        Ok(scenario)
    }

    fn maker(&self, game: &CGame) -> Fallible<Option<Maker>> {
        match (game.keeps_own_state(), self.make_world, self.free_world) {
            (true, Some(make), Some(free)) => Ok(Some(Maker { user: self.user, make, free })),
            (false, None, None) => Ok(None),
            _ => {
                Err(Failure::argument("lab", "set `make_world` and `free_world` just if the game keeps its own state"))
            }
        }
    }

    unsafe fn tell(&self, outcome: &Outcome) {
        if let Some(log) = self.log {
            outcome.log.iter().for_each(|line| unsafe { log(self.user, raw::c_text(line).as_ptr()) });
        }
        let Some(report) = self.report else { return };
        let (peers, spectators) = (&outcome.peers[..], &outcome.spectators[..]);
        for (role, reports) in [(c"peer", peers), (c"spectator", spectators), (c"referee", outcome.referee.as_slice())]
        {
            for (index, it) in (0..).zip(reports) {
                let end = raw::c_text(it.end);
                unsafe { report(self.user, &describe(it, role.as_ptr(), index, end.as_ptr())) };
            }
        }
    }
}

fn describe(it: &Report, role: *const c_char, index: u32, end: *const c_char) -> TbReport {
    let span = |millis: f64| nanos(Duration::try_from_secs_f64(millis / 1000.0).unwrap_or_default());
    TbReport {
        size: size_of::<TbReport>(),
        role,
        index,
        delay: it.delay,
        end,
        frames: it.frames,
        checksum: u64::from_str_radix(&it.checksum, 16).unwrap_or(0),
        rollbacks: it.rollbacks,
        max_depth: it.max_depth,
        mean_depth: it.mean_depth,
        packets_sent: it.packets_sent,
        bytes_sent: it.bytes_sent,
        desyncs: it.desyncs,
        repairs: it.repairs,
        substituted: it.substituted,
        start_time: span(it.start_ms),
        play_time: span(it.play_ms),
    }
}

/// Plays the game on many peers in virtual time, under a scenario's faults, and checks every frame.
/// `TB_ERROR_MISMATCH` names the first check that failed, and then gives the scenario's file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_lab_play(game: *const TbGame, lab: *const TbLab) -> TbResult {
    guard(|| {
        let (mut game, lab) = unsafe { (CGame::read(game)?, raw::read("lab", lab)?) };
        game.maker = lab.maker(&game)?;
        let (scenario, copy) = (unsafe { lab.scenario() }?, || game.clone());
        let outcome = match ask(&game, lab.input, lab.user) {
            Some(inputs) => scenario.play_with(copy, inputs),
            None => scenario.play_game(copy),
        }
        .map_err(invalid)?;
        unsafe { lab.tell(&outcome) };
        outcome.violation.map_or(Ok(()), |it| Err(Failure(TbResult::TB_ERROR_MISMATCH, format!("{it}\n\n{scenario}"))))
    })
}
