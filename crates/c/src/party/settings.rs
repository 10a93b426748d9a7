//! What a party's host decides between matches.

use tickback::party::{Rotation, Settings};
use tickback::{Config, limits};

use super::TbParty;
use crate::error::{Failure, Fallible, TbResult};
use crate::raw::{self, SizedOut, TbBytes};

/// After a set, everyone keeps their seat.
pub const TB_ROTATION_FIXED: u32 = 0;
/// After a set, its losers go to the back of the queue.
pub const TB_ROTATION_WINNER_STAYS: u32 = 1;
/// After a set, its winners do.
pub const TB_ROTATION_LOSER_STAYS: u32 = 2;
/// After a set, all its players do.
pub const TB_ROTATION_IN_TURN: u32 = 3;

const ROTATIONS: [(u32, Rotation); 4] = [
    (TB_ROTATION_FIXED, Rotation::Fixed),
    (TB_ROTATION_WINNER_STAYS, Rotation::WinnerStays),
    (TB_ROTATION_LOSER_STAYS, Rotation::LoserStays),
    (TB_ROTATION_IN_TURN, Rotation::InTurn),
];

/// What the host decides between matches, and every member sees.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbPartySettings {
    pub size: usize,
    /// Seats in a match. A member takes one.
    pub seats: u32,
    /// A match may start once this many are taken. With 0, all.
    pub start_with: u32,
    /// `TbSetup.settings`, up to 4,096 bytes.
    pub game: TbBytes,
    /// One of `TB_ROTATION_`.
    pub rotation: u32,
    /// The wins that decide a set, from 1 to 99.
    pub first_to: u32,
    /// Whether a match with no winners counts for the player who has been seated longest.
    pub challenger_loses_draws: bool,
    /// Whether loadouts stay secret, even from the host's machine, until every player's is fixed.
    pub blind_picks: bool,
    /// Under a referee, whether the member who has been there longest is the host, or nobody is.
    pub has_host: bool,
}

pub(super) unsafe fn read(given: *const TbPartySettings) -> Fallible<Settings> {
    let (given, mut settings) = (unsafe { raw::read("settings", given) }?, Settings::new(&Config::default()));
    let unknown = || Failure::argument("rotation", format!("{} is none of `TB_ROTATION_`", given.rotation));
    settings.seats = given.seats as usize;
    settings.start_with = (given.start_with > 0).then_some(given.start_with as usize);
    settings.game = unsafe { given.game.get("game", limits::SETTINGS) }?.into();
    settings.rotation = ROTATIONS.iter().find(|known| known.0 == given.rotation).ok_or_else(unknown)?.1;
    settings.first_to = given.first_to;
    settings.challenger_loses_draws = given.challenger_loses_draws;
    (settings.blind_picks, settings.has_host) = (given.blind_picks, given.has_host);
    Ok(settings)
}

/// Gives the settings, or returns `TB_DONE` until this peer is in. Their `game` lasts until the next such call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_settings(party: *mut TbParty, settings: *mut TbPartySettings) -> TbResult {
    unsafe {
        TbParty::ask(party, |party, kept| {
            let out = SizedOut::new("settings", settings)?;
            let Some(it) = party.settings() else { return Ok(false) };
            kept.settings.clone_from(&it.game);
            out.put(TbPartySettings {
                size: 0,
                seats: it.seats as u32,
                start_with: it.start_with.unwrap_or(0) as u32,
                game: TbBytes::of(&kept.settings),
                rotation: ROTATIONS
                    .iter()
                    .find(|known| known.1 == it.rotation)
                    .map_or(TB_ROTATION_FIXED, |known| known.0),
                first_to: it.first_to,
                challenger_loses_draws: it.challenger_loses_draws,
                blind_picks: it.blind_picks,
                has_host: it.has_host,
            });
            Ok(true)
        })
    }
}

/// Changes the settings between matches, which clears everyone's ready and the score. Only the host or referee can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_set_settings(party: *mut TbParty, settings: *const TbPartySettings) -> TbResult {
    unsafe { TbParty::act(party, |party| Ok(party.set_settings(read(settings)?)?)) }
}
