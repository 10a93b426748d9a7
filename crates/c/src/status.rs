//! Where a match stands, and its figures.

#![allow(non_camel_case_types, reason = "these are the names in C")]

use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

use tickback::{Phase, Seats};

use crate::config::nanos;
use crate::error::{Failure, TbResult};
use crate::event::{TB_NO_PEER, TbCause};
use crate::handle::Opaque;
use crate::raw::{Out, SizedOut, TbBytes};
use crate::start::{Live, TbMatch};
use crate::state::Memory;

/// The part of its life that a match is in.
#[repr(i32)]
pub enum TbPhase {
    /// Looking for the match, or receiving its state.
    TB_PHASE_CONNECTING = 0,
    /// Waiting for seats to fill and peers to be ready.
    TB_PHASE_LOBBY = 1,
    /// Catching up, on the way to a seat.
    TB_PHASE_JOINING = 2,
    /// Playing, or watching.
    TB_PHASE_PLAYING = 3,
    /// The clock is stopped for missing players.
    TB_PHASE_WAITING = 4,
    /// There is a confirmed result. A rematch may follow.
    TB_PHASE_FINISHED = 5,
    /// The match has stopped for good.
    TB_PHASE_ENDED = 6,
}

/// Where a match stands.
#[repr(C)]
pub struct TbStatus {
    pub size: usize,
    pub phase: TbPhase,
    /// Why it ended, if it has.
    pub cause: TbCause,
    /// Whether there is a state to draw.
    pub started: bool,
    /// Whether it has finished or ended, and the other peers need nothing more from this one.
    pub over: bool,
    /// The UDP port that is bound, or 0.
    pub port: u16,
    /// The seats that this peer plays.
    pub local_seats: u16,
    /// Who won, once it has finished.
    pub winners: u16,
    /// Who is being waited for.
    pub missing: u16,
    /// How far the clock is from this frame to the next, from 0 to 1.
    pub blend: f32,
    /// The state to draw, if the engine keeps it and there is one. It lasts until the next update, tick or poll.
    pub state: *const c_void,
    /// Likewise the state that will never change.
    pub confirmed_state: *const c_void,
    /// The frames that `state` has run, and how many of them are confirmed.
    pub frame: u64,
    pub confirmed_frame: u64,
    /// How much longer the missing are waited for.
    pub wait_left: u64,
    /// When the next update has work, for a loop that can sleep.
    pub next_update: u64,
}

/// Says where the match stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_status(r#match: *mut TbMatch, status: *mut TbStatus) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |Live { owner, .. }| {
            let (port, net) = (owner.port(), owner.net()?);
            let phase = net.phase();
            let (missing, wait) =
                if let Phase::Waiting(seats, left) = phase { (seats, left) } else { (Seats::NONE, Duration::ZERO) };
            SizedOut::new("status", status)?.put(TbStatus {
                size: 0,
                phase: match phase {
                    Phase::Lobby => TbPhase::TB_PHASE_LOBBY,
                    Phase::Joining => TbPhase::TB_PHASE_JOINING,
                    Phase::Playing => TbPhase::TB_PHASE_PLAYING,
                    Phase::Waiting(..) => TbPhase::TB_PHASE_WAITING,
                    Phase::Finished(_) => TbPhase::TB_PHASE_FINISHED,
                    Phase::Ended(_) => TbPhase::TB_PHASE_ENDED,
                    _ => TbPhase::TB_PHASE_CONNECTING,
                },
                cause: if let Phase::Ended(end) = &phase { TbCause::of_end(end) } else { TbCause::TB_CAUSE_NONE },
                started: net.setup().is_some(),
                over: net.is_over(),
                port,
                local_seats: net.local_seats().to_bits(),
                winners: if let Phase::Finished(winners) = phase { winners.to_bits() } else { 0 },
                missing: missing.to_bits(),
                blend: net.blend(),
                state: net.state().map_or(ptr::null(), Memory::as_ptr),
                confirmed_state: net.confirmed_state().map_or(ptr::null(), Memory::as_ptr),
                frame: net.frame().0,
                confirmed_frame: net.confirmed_frame().0,
                wait_left: nanos(wait),
                next_update: nanos(net.next_update().into()),
            });
            Ok(())
        })
    }
}

/// Says how many bytes of a state are in place, and how many it has, while this peer is fetching one to join, rejoin or
/// watch. At any other time it sets both to 0 and returns `TB_DONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_transfer(r#match: *mut TbMatch, received: *mut u64, total: *mut u64) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let (received, total) = (Out::new("received", received)?, Out::new("total", total)?);
            let progress = live.owner.net()?.transfer();
            received.put(progress.map_or(0, |it| it.received));
            total.put(progress.map_or(0, |it| it.total));
            Ok(progress.is_some())
        })
    }
}

/// Gives the seats whose games a match or a rematch is waiting for. A game loads while it is in `start`, and from
/// `TB_EVENT_STARTED` until its next update or tick. Each of the two may take up to `TbConfig.stall_timeout`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_loading(r#match: *mut TbMatch, seats: *mut u16) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            Out::new("seats", seats)?.put(live.owner.net()?.loading().to_bits());
            Ok(())
        })
    }
}

/// Says whether the match has ended, and this peer has said its goodbye. Unlike `TbStatus.over`, a result does not close
/// it, so a loop that offers a rematch runs until this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_closed(r#match: *mut TbMatch, closed: *mut bool) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            Out::new("closed", closed)?.put(live.owner.net()?.is_closed());
            Ok(())
        })
    }
}

/// The checksum of the confirmed state. For a game's own state it may save and load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_checksum(r#match: *mut TbMatch, checksum: *mut u64) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let out = Out::new("checksum", checksum)?;
            out.put(live.drive(|net| net.checksum())?.ok_or_else(|| Failure::not_now("the match has not started"))?.0);
            Ok(())
        })
    }
}

/// This peer's totals since it was made.
#[repr(C)]
pub struct TbStats {
    pub size: usize,
    /// The input delay in force.
    pub delay: u32,
    /// The frames that the deepest rollback resimulated, and the mean one.
    pub max_depth: u32,
    pub mean_depth: f64,
    pub rollbacks: u64,
    /// Datagrams, and their bytes without the transport's headers.
    pub packets_sent: u64,
    pub bytes_sent: u64,
    /// Datagrams dropped as damaged, forged or stray.
    pub packets_invalid: u64,
    /// Datagrams dropped as repeated or too old.
    pub packets_replayed: u64,
    pub desyncs: u64,
    /// States taken to mend a desync.
    pub repairs: u64,
    /// Inputs that a referee replaced.
    pub substituted: u64,
}

/// Gives this peer's totals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_stats(r#match: *mut TbMatch, stats: *mut TbStats) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |live| {
            let it = live.owner.net()?.stats();
            SizedOut::new("stats", stats)?.put(TbStats {
                size: 0,
                delay: it.delay,
                max_depth: it.max_depth(),
                mean_depth: it.mean_depth(),
                rollbacks: it.rollbacks(),
                packets_sent: it.packets_sent,
                bytes_sent: it.bytes_sent,
                packets_invalid: it.packets_invalid,
                packets_replayed: it.packets_replayed,
                desyncs: it.desyncs,
                repairs: it.repairs,
                substituted: it.substituted,
            });
            Ok(())
        })
    }
}

/// A peer with seats or a referee, and the link to it. The figures are zero where there is no link.
#[repr(C)]
pub struct TbPeer {
    pub size: usize,
    /// In the lobby its id and seats may still change.
    pub id: u32,
    pub seats: u16,
    /// Whether it is this peer.
    pub local: bool,
    pub ready: bool,
    /// Its seats' loadouts. They last until the next call of `tb_match_peer`.
    pub loadouts: *const TbBytes,
    pub loadout_count: usize,
    /// The peer that forwards its inputs while there is no direct link, or `TB_NO_PEER`.
    pub detour: u32,
    /// The share of its recent packets that were lost, from 0 to 1.
    pub loss: f32,
    /// How many frames this peer's clock is ahead of its clock.
    pub advantage: f32,
    /// The smoothed round trip, and its mean deviation.
    pub round_trip: u64,
    pub jitter: u64,
    /// How often the window was full for want of its input, and for how long in all.
    pub stalls: u64,
    pub stalled: u64,
}

/// Describes the `index`th peer in order of id, this one included, or returns `TB_DONE`. A spectator sees none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_peer(r#match: *mut TbMatch, index: usize, peer: *mut TbPeer) -> TbResult {
    unsafe {
        TbMatch::with(r#match, |Live { owner, peer: (it, loadouts), .. }| {
            let out = SizedOut::new("peer", peer)?;
            let Some(found) = owner.net()?.peers().into_iter().nth(index) else { return Ok(false) };
            *it = found;
            *loadouts = it.loadouts.iter().map(|loadout| TbBytes::of(loadout)).collect();
            out.put(TbPeer {
                size: 0,
                id: it.id.0,
                seats: it.seats.to_bits(),
                local: it.local,
                ready: it.ready,
                loadouts: loadouts.as_ptr(),
                loadout_count: loadouts.len(),
                detour: it.detour.map_or(TB_NO_PEER, |peer| peer.0),
                loss: it.loss,
                advantage: it.advantage,
                round_trip: nanos(it.round_trip),
                jitter: nanos(it.jitter),
                stalls: it.stalls.count,
                stalled: nanos(it.stalls.late + it.stalls.interrupted + it.stalls.leaving),
            });
            Ok(true)
        })
    }
}
