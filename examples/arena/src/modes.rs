//! The four modes, and their numbers.

use bytemuck::Contiguous;
use tickback::{Seat, Seats, Setup};

/// Frames in a second.
pub const SECOND: u16 = 60;
const MINUTE: u32 = 60 * SECOND as u32;

/// What is played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Contiguous)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[repr(u8)]
pub enum Mode {
    /// Everyone for themselves
    #[default]
    Deathmatch,
    /// Two teams race for kills
    Teams,
    /// Two teams steal each other's flag
    Flag,
    /// One life each, in a zone that shrinks
    Royale,
}

/// What a round is won by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    /// This many kills.
    Kills(u16),
    /// This many captures.
    Captures(u16),
    /// Being the last alive.
    Survival,
}

/// A mode's numbers. Times are in frames.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// What wins.
    pub score: Score,
    /// Whether even seats play odd ones. Team mates cannot hurt each other.
    pub teams: bool,
    /// The countdown before a round.
    pub lobby: u16,
    /// How long players glide before they land, if they do.
    pub drop: Option<u16>,
    /// When the best score wins anyway.
    pub time: Option<u32>,
    /// How long the dead wait, if they come back.
    pub respawn: Option<u16>,
    /// How long a dropped flag lies, if there are flags.
    pub flag_return: Option<u16>,
    /// The zone, if there is one.
    pub zone: Option<ZoneRules>,
    /// The items that are drawn from the loot tables and strewn over the map.
    pub loot: u16,
}

/// How the safe zone shrinks.
#[derive(Clone, Copy, Debug)]
pub struct ZoneRules {
    /// The frames from the start of one shrinking to the next.
    pub period: u32,
    /// The frames that one takes.
    pub closing: u32,
    /// Each radius, and the health that those outside it lose in a second.
    pub stages: &'static [(i32, u8)],
}

const DEATHMATCH: Rules = Rules {
    score: Score::Kills(10),
    teams: false,
    lobby: 3 * SECOND,
    drop: None,
    time: Some(5 * MINUTE),
    respawn: Some(3 * SECOND),
    flag_return: None,
    zone: None,
    loot: 0,
};

const TEAMS: Rules = Rules { score: Score::Kills(50), teams: true, time: Some(10 * MINUTE), ..DEATHMATCH };

const FLAG: Rules =
    Rules { score: Score::Captures(3), time: Some(15 * MINUTE), flag_return: Some(30 * SECOND), ..TEAMS };

const ROYALE: Rules = Rules {
    score: Score::Survival,
    teams: false,
    lobby: 5 * SECOND,
    drop: Some(5 * SECOND),
    time: None,
    respawn: None,
    flag_return: None,
    zone: Some(ZoneRules {
        period: MINUTE,
        closing: MINUTE / 4,
        stages: &[(2000, 2), (1200, 4), (700, 6), (350, 10), (100, 15)],
    }),
    loot: 140,
};

impl Mode {
    /// Every mode.
    pub const ALL: [Mode; 4] = [Mode::Deathmatch, Mode::Teams, Mode::Flag, Mode::Royale];

    /// Its numbers.
    pub fn rules(self) -> &'static Rules {
        [&DEATHMATCH, &TEAMS, &FLAG, &ROYALE][self as usize]
    }
}

impl Rules {
    /// The seats that win or lose with `seat`, itself included.
    pub fn side(&self, seat: Seat) -> Seats {
        if self.teams { Seats::from_bits(0x5555 << (seat.0 % 2)) } else { seat.into() }
    }
}

/// What the host decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The mode to start in.
    pub mode: Mode,
    /// Whether the first player may choose another.
    pub open: bool,
    /// Whether a new round follows each one, so that the match never finishes.
    pub endless: bool,
}

impl Settings {
    /// The bytes for `Config::settings`.
    pub fn to_bytes(self) -> Vec<u8> {
        vec![self.mode as u8, self.open.into(), self.endless.into()]
    }

    /// The host's settings, with defaults for what is missing or unknown.
    pub fn of(setup: &Setup) -> Settings {
        let mode = setup.settings.first().copied().and_then(Mode::from_integer).unwrap_or_default();
        let [open, endless] = [1, 2].map(|at| setup.settings.get(at) == Some(&1));
        Settings { mode, open, endless }
    }
}
