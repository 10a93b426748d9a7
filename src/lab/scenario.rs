//! What the lab plays: peers, settings, a link and faults. In TOML it is the scenario file.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Absence, Config, Frame, OnDesync, limits, text};

/// The longest scenario file.
const MAX_BYTES: usize = 1 << 20;
const MAX_FAULTS: usize = 400;
/// A day, which bounds every time in a scenario.
const MAX_MS: u64 = 86_400_000;
/// A time that never comes, and to which others can still be added.
pub(super) const FOR_GOOD: u64 = 1 << 60;

/// A scenario that cannot be played, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidScenario(pub(super) String);

impl InvalidScenario {
    pub(super) fn in_file(path: &Path, cause: impl fmt::Display) -> InvalidScenario {
        InvalidScenario(format!("{}: {cause}", path.display()))
    }
}

/// One run of the lab. Every key of the file is optional.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scenario {
    /// Decides the inputs, the keys, the phases and the link's luck.
    pub seed: u64,
    /// The match finishes after this many frames.
    pub frames: u64,
    /// The local players of each peer. Peer 0 hosts, unless there is a referee.
    pub seats: Vec<usize>,
    /// Seats beyond those, for `join` faults.
    pub open_seats: usize,
    /// [`Config::settings`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<u8>,
    /// Each peer's loadout, which all its seats get. Missing ones are empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub loadouts: Vec<Vec<u8>>,
    /// [`Config::delay`].
    pub delay: u32,
    /// [`Config::auto_delay`].
    pub auto_delay: bool,
    /// [`Config::window`].
    pub window: u32,
    /// [`Config::tick_rate`].
    pub tick_rate: u32,
    /// [`Config::check_every`].
    pub check_every: Option<u32>,
    /// The size of the lab's own game's input: 2, 8 or 64.
    pub input_bytes: usize,
    /// The size of that game's state, which does not compress.
    pub state_bytes: usize,
    /// The share of that state's bytes that frame 0 changes, so that they have to be sent to one who comes later.
    #[serde(skip_serializing_if = "is_zero")]
    pub state_changed: f64,
    /// An input script. Without one, inputs are random.
    pub inputs: Option<PathBuf>,
    /// The share of frames on which a random input changes.
    pub change_rate: f64,
    /// The share of updates on which a peer sends a command.
    pub command_rate: f64,
    /// [`Config::timeout`].
    pub timeout_ms: u64,
    /// [`Config::absence`].
    pub absence: AbsenceRule,
    /// How long `absence = "wait"` waits, and how long a peer looks for the match.
    pub wait_ms: u64,
    /// [`Config::on_desync`].
    pub on_desync: DesyncRule,
    /// 0 updates a peer when the engine asks. Otherwise it is updated at this rate, with a seeded phase.
    pub display_hz: f64,
    /// For each peer, how long its game only polls once the match has started, as on a loading screen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub load_ms: Vec<u64>,
    /// Whether the match has a referee. It is one more peer, which faults name by the number after the last of `seats`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub referee: bool,
    /// The share of inputs and commands that the lab's own game tells a referee to reject.
    #[serde(skip_serializing_if = "is_zero")]
    pub reject_rate: f64,
    /// Every link, each direction on its own.
    pub link: Link,
    /// What goes wrong, and when.
    #[serde(rename = "fault", skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
}

fn is_zero(share: &f64) -> bool {
    *share == 0.0
}

/// [`Absence`] as a scenario spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are those of `Absence`")]
pub enum AbsenceRule {
    Continue,
    Wait,
}

/// [`OnDesync`] as a scenario spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are those of `OnDesync`")]
pub enum DesyncRule {
    Report,
    Repair,
    TrustHost,
    End,
}

/// A link's quality. The default is a perfect link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Link {
    /// The round trip.
    pub rtt_ms: f64,
    /// Added to or taken from each one-way trip, uniformly.
    pub jitter_ms: f64,
    /// The share of datagrams lost.
    pub loss: f64,
    /// Losses come in outages of this length.
    pub burst_ms: f64,
    /// The share of datagrams that arrive twice.
    pub duplicate: f64,
    /// The share of datagrams damaged.
    pub corrupt: f64,
    /// A recorded trace, added to the round trip.
    pub trace: Option<PathBuf>,
    /// Whether the transport is secure, so that the engine does not encrypt.
    pub secure: bool,
    /// The largest datagram, 1,200 by default.
    pub datagram: Option<usize>,
    /// Each machine's rate in kbit/s, which its links share.
    pub uplink_kbit: Option<u32>,
    /// The longest that a datagram waits for that uplink, 100 by default.
    pub queue_ms: Option<f64>,
    /// Longer datagrams vanish, though the transport does not say so.
    pub path_bytes: Option<usize>,
    /// Whether each machine is behind a router. One that a newcomer comes through has its port forwarded from then on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub routers: bool,
}

/// Something that goes wrong `at_ms` after the scenario began. Without `for_ms` it lasts for good.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Fault {
    /// One direction of one link carries nothing.
    Cut { at_ms: u64, from: usize, to: usize, for_ms: Option<u64> },
    /// Every one-way trip is slower.
    Spike { at_ms: u64, extra_ms: u64, for_ms: Option<u64> },
    /// The peer vanishes.
    Kill { at_ms: u64, peer: usize },
    /// The peer says goodbye.
    Leave { at_ms: u64, peer: usize },
    /// The host, its successor or the referee removes the peer.
    Kick { at_ms: u64, peer: usize },
    /// The peer is killed if it is still running, and returns with only its seat token.
    Restart { at_ms: u64, peer: usize },
    /// The peer is not updated.
    Freeze { at_ms: u64, peer: usize, for_ms: Option<u64> },
    /// The peer is updated only at this rate.
    Throttle { at_ms: u64, peer: usize, hz: f64, for_ms: Option<u64> },
    /// The peer's clock runs at this rate.
    Clock { at_ms: u64, peer: usize, rate: f64 },
    /// The peer's address changes.
    Rebind { at_ms: u64, peer: usize },
    /// The peer changes its input delay.
    Delay { at_ms: u64, peer: usize, frames: u32 },
    /// One bit of the peer's confirmed state flips.
    Desync { at_ms: u64, peer: usize },
    /// A spectator arrives through `peer`, or through the first that is running. Under a referee, through that.
    Watch { at_ms: u64, peer: Option<usize> },
    /// A new player asks for an open seat. Its report follows the other peers'.
    Join { at_ms: u64 },
    /// Every one-way trip to or from the peer is slower.
    Lag { at_ms: u64, peer: usize, extra_ms: u64, for_ms: Option<u64> },
    /// The peer sends its referee this many more packets a second.
    Flood { at_ms: u64, peer: usize, hz: f64, for_ms: Option<u64> },
    /// A spectator, counted from 0 in order of arrival, says goodbye. In a `crash` it vanishes.
    Unwatch {
        at_ms: u64,
        spectator: usize,
        #[serde(default)]
        crash: bool,
    },
}

impl Fault {
    /// When it begins, the peers that it names, and for how long it lasts: `Some(0)` if it is over at once.
    pub(super) fn outline(&self) -> (u64, [Option<usize>; 2], Option<u64>) {
        match *self {
            Fault::Cut { at_ms, from, to, for_ms } => (at_ms, [Some(from), Some(to)], for_ms),
            Fault::Spike { at_ms, for_ms, .. } => (at_ms, [None; 2], for_ms),
            Fault::Freeze { at_ms, peer, for_ms }
            | Fault::Throttle { at_ms, peer, for_ms, .. }
            | Fault::Lag { at_ms, peer, for_ms, .. }
            | Fault::Flood { at_ms, peer, for_ms, .. } => (at_ms, [Some(peer), None], for_ms),
            Fault::Kill { at_ms, peer }
            | Fault::Leave { at_ms, peer }
            | Fault::Kick { at_ms, peer }
            | Fault::Restart { at_ms, peer }
            | Fault::Clock { at_ms, peer, .. }
            | Fault::Rebind { at_ms, peer }
            | Fault::Delay { at_ms, peer, .. }
            | Fault::Desync { at_ms, peer } => (at_ms, [Some(peer), None], Some(0)),
            Fault::Watch { at_ms, peer } => (at_ms, [peer, None], Some(0)),
            Fault::Join { at_ms } | Fault::Unwatch { at_ms, .. } => (at_ms, [None; 2], Some(0)),
        }
    }

    /// The milliseconds for which it lasts.
    pub(super) fn span(&self) -> Range<u64> {
        let (at_ms, _, for_ms) = self.outline();
        at_ms..for_ms.map_or(FOR_GOOD, |for_ms| at_ms + for_ms)
    }

    /// The peers that it names.
    pub(super) fn peers(&self) -> impl Iterator<Item = usize> + use<> {
        self.outline().1.into_iter().flatten()
    }

    /// Whether it ends a peer's process, or puts it out of the match.
    pub(super) fn is_departure(&self) -> bool {
        use Fault::{Freeze, Kick, Kill, Leave, Restart};
        matches!(self, Kill { .. } | Leave { .. } | Kick { .. } | Restart { .. } | Freeze { for_ms: None, .. })
    }

    /// Whether it adds a machine.
    pub(super) fn is_arrival(&self) -> bool {
        matches!(self, Fault::Watch { .. } | Fault::Join { .. })
    }
}

impl Default for Scenario {
    fn default() -> Scenario {
        Scenario {
            seed: 1,
            frames: 3600,
            seats: vec![1, 1],
            open_seats: 0,
            settings: Vec::new(),
            loadouts: Vec::new(),
            delay: 0,
            auto_delay: false,
            window: 8,
            tick_rate: 60,
            check_every: None,
            input_bytes: 2,
            state_bytes: 64,
            state_changed: 0.0,
            inputs: None,
            change_rate: 0.16,
            command_rate: 0.0,
            timeout_ms: 5000,
            absence: AbsenceRule::Continue,
            wait_ms: 60_000,
            on_desync: DesyncRule::Repair,
            display_hz: 0.0,
            load_ms: Vec::new(),
            referee: false,
            reject_rate: 0.0,
            link: Link::default(),
            faults: Vec::new(),
        }
    }
}

fn within<N: PartialOrd + fmt::Display>(key: &str, value: N, least: N, most: N) -> Result<(), InvalidScenario> {
    if least <= value && value <= most {
        return Ok(());
    }
    Err(InvalidScenario(format!("`{key}` is {value}, and must be from {least} to {most}")))
}

impl Scenario {
    /// Reads a scenario file, in UTF-8 or UTF-16. The files that it names are looked for beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Scenario, InvalidScenario> {
        // A file that was never filled in would pass as the default scenario.
        let parse = |text: &str| match text::lines(text).next() {
            Some(_) => Scenario::from_str(text),
            None => Err(InvalidScenario("it is empty; set at least one key, such as `frames = 3600`".into())),
        };
        let path = path.as_ref();
        let mut scenario = text::load(path, MAX_BYTES, parse).map_err(|error| InvalidScenario::in_file(path, error))?;
        for named in [&mut scenario.inputs, &mut scenario.link.trace].into_iter().flatten() {
            *named = path.with_file_name("").join(&named);
        }
        Ok(scenario)
    }

    pub(super) fn validate(&self) -> Result<(), InvalidScenario> {
        within("reject_rate", self.reject_rate, 0.0, 1.0)?;
        if self.reject_rate > 0.0 && !self.referee {
            return Err(InvalidScenario("`reject_rate` needs `referee = true`".into()));
        }
        if ![2, 8, 64].contains(&self.input_bytes) {
            return Err(InvalidScenario(format!("`input_bytes` is {}, and must be 2, 8 or 64", self.input_bytes)));
        }
        within("seats (peers)", self.seats.len(), 1, limits::SEATS)?;
        self.seats.iter().try_for_each(|&seats| within("seats", seats, 1, limits::SEATS))?;
        within("open_seats", self.open_seats, 0, limits::SEATS)?;
        within("seats (in all)", self.seats.iter().sum::<usize>() + self.open_seats, 1, limits::SEATS)?;
        self.loadouts.iter().try_for_each(|loadout| within("loadouts (bytes)", loadout.len(), 0, limits::LOADOUT))?;
        within("load_ms (count)", self.load_ms.len(), 0, self.seats.len())?;
        self.load_ms.iter().try_for_each(|&ms| within("load_ms", ms, 0, 20_000))?;
        within("frames", self.frames, 1, 10_000_000)?;
        within("state_bytes", self.state_bytes, 16, limits::STATE)?;
        within("timeout_ms", self.timeout_ms, 500, 60_000)?;
        within("wait_ms", self.wait_ms, 100, 3_600_000)?;
        within("display_hz", self.display_hz, if self.display_hz == 0.0 { 0.0 } else { 1.0 }, 1000.0)?;
        let link = &self.link;
        for (key, ms) in [("rtt_ms", link.rtt_ms), ("jitter_ms", link.jitter_ms), ("burst_ms", link.burst_ms)] {
            within(key, ms, 0.0, 60_000.0)?;
        }
        within("queue_ms", link.queue_ms.unwrap_or(0.0), 0.0, 60_000.0)?;
        within("uplink_kbit", link.uplink_kbit.unwrap_or(1), 1, u32::MAX)?;
        within("path_bytes", link.path_bytes.unwrap_or(1), 1, u16::MAX.into())?;
        if link.queue_ms.is_some() && link.uplink_kbit.is_none() {
            return Err(InvalidScenario("`queue_ms` needs `uplink_kbit`".into()));
        }
        let rates = [
            ("change_rate", self.change_rate),
            ("command_rate", self.command_rate),
            ("state_changed", self.state_changed),
        ];
        for (key, share) in
            rates.into_iter().chain([("loss", link.loss), ("duplicate", link.duplicate), ("corrupt", link.corrupt)])
        {
            within(key, share, 0.0, 1.0)?;
        }
        within("fault (count)", self.faults.len(), 0, MAX_FAULTS)?;
        (1..).zip(&self.faults).try_for_each(|(number, fault)| {
            self.validate_fault(fault).map_err(|error| InvalidScenario(format!("fault {number}: {error}")))
        })
    }

    fn validate_fault(&self, fault: &Fault) -> Result<(), InvalidScenario> {
        let (at_ms, peers, for_ms) = fault.outline();
        within("at_ms", at_ms, 0, MAX_MS)?;
        within("for_ms", for_ms.unwrap_or(0), 0, MAX_MS)?;
        let keys = if matches!(fault, Fault::Cut { .. }) { ["from", "to"] } else { ["peer"; 2] };
        let last = self.referee_index().unwrap_or(self.seats.len() - 1);
        keys.iter().zip(peers).try_for_each(|(key, peer)| within(key, peer.unwrap_or(0), 0, last))?;
        match *fault {
            Fault::Restart { peer, .. }
            | Fault::Kick { peer, .. }
            | Fault::Delay { peer, .. }
            | Fault::Flood { peer, .. }
                if Some(peer) == self.referee_index() =>
            {
                Err(InvalidScenario(format!("peer {peer} is the referee, and this fault is for players")))
            }
            Fault::Flood { .. } if !self.referee => Err(InvalidScenario("`flood` needs `referee = true`".into())),
            Fault::Flood { hz, .. } => within("hz", hz, 1.0, 100_000.0),
            Fault::Cut { from, to, .. } if from == to => {
                Err(InvalidScenario("`from` and `to` are the same peer".into()))
            }
            Fault::Spike { extra_ms, .. } | Fault::Lag { extra_ms, .. } => within("extra_ms", extra_ms, 0, 60_000),
            Fault::Unwatch { spectator, .. } if spectator >= self.spectators() => {
                Err(InvalidScenario(format!("`spectator` is {spectator}, but only {} ever watch", self.spectators())))
            }
            Fault::Throttle { hz, .. } => within("hz", hz, 0.1, 1000.0),
            Fault::Clock { rate, .. } => within("rate", rate, 0.5, 2.0),
            Fault::Delay { frames, .. } => within("frames", frames, 0, limits::DELAY),
            _ => Ok(()),
        }
    }

    /// The number by which faults name the referee.
    pub(super) fn referee_index(&self) -> Option<usize> {
        self.referee.then_some(self.seats.len())
    }

    /// The settings that all peers share.
    pub(super) fn config(&self) -> Config {
        let (taken, wait) = (self.seats.iter().sum(), Duration::from_millis(self.wait_ms));
        Config {
            seats: taken + self.open_seats,
            start_with: Some(taken),
            tick_rate: self.tick_rate,
            window: self.window,
            seed: Some(self.seed),
            settings: self.settings.clone(),
            absence: if self.absence == AbsenceRule::Wait { Absence::Wait(wait) } else { Absence::Continue },
            on_desync: match self.on_desync {
                DesyncRule::Report => OnDesync::Report,
                DesyncRule::Repair => OnDesync::Repair,
                DesyncRule::TrustHost => OnDesync::TrustHost,
                DesyncRule::End => OnDesync::End,
            },
            check_every: self.check_every,
            frame_limit: Some(Frame(self.frames)),
            delay: self.delay,
            auto_delay: self.auto_delay,
            timeout: Duration::from_millis(self.timeout_ms),
            connect_timeout: wait,
            ..Config::default()
        }
    }
}

impl FromStr for Scenario {
    type Err = InvalidScenario;

    fn from_str(text: &str) -> Result<Scenario, InvalidScenario> {
        let scenario: Scenario = toml::from_str(text).map_err(|error| {
            let line =
                error.span().map_or(1, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1);
            InvalidScenario(text::fault(text, line, error.message().replace(char::is_control, " ")))
        })?;
        scenario.validate().map(|()| scenario)
    }
}

/// The scenario file.
impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match toml::to_string(self) {
            Ok(text) => f.write_str(&text),
            Err(error) => write!(f, "# This scenario has no TOML form: {error}"),
        }
    }
}
