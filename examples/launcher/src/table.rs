//! The peers of this process.

use std::path::Path;

use tickback::replay::Recorder;
use tickback::transport::{Conditions, Impaired, Transport, Udp};
use tickback::{End, Phase};

use crate::Demo;
use crate::cli::Options;
use crate::failure::Failure;
use crate::peer::Peer;
use crate::report::{self, Report};

/// A transport that a demo plays over.
pub trait Wire: Transport + 'static {
    /// What to add when a match times out with no [route](Wire::route).
    const UNREACHED: &str = "";

    /// How bad it is made on purpose, if it can be.
    fn impairment(&self) -> Option<&Conditions> {
        None
    }

    /// Changes that. Conditions that are out of range are ignored.
    fn impair(&mut self, conditions: Conditions) {
        let _ = conditions;
    }

    /// How it reaches the other peers, if that is news to a player.
    fn route(&self) -> Option<&'static str> {
        None
    }
}

/// The type that an offline match names, though it has no transport.
impl Wire for Udp {}

impl<T: Wire> Wire for Impaired<T> {
    const UNREACHED: &str = T::UNREACHED;

    fn route(&self) -> Option<&'static str> {
        self.inner().route()
    }

    fn impairment(&self) -> Option<&Conditions> {
        Some(self.conditions())
    }

    fn impair(&mut self, conditions: Conditions) {
        let _ = self.set_conditions(conditions);
    }
}

/// The one or two peers that this process runs, ready to play.
pub struct Table<D: Demo, T: Wire> {
    pub(crate) peers: Vec<Peer<D, T>>,
    pub(crate) options: Options,
}

impl<D: Demo, T: Wire> Table<D, T> {
    pub(crate) fn new(mut peers: Vec<Peer<D, T>>, options: Options, recorder: Option<Recorder>) -> Self {
        if let Some(recorder) = recorder {
            peers[0].net.record(recorder);
        }
        if let Some(folder) = options.record.as_deref().and_then(Path::parent) {
            peers.iter_mut().for_each(|peer| peer.folder = folder.into());
        }
        Table { peers, options }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.peers.iter().all(|peer| peer.net.is_over())
    }

    /// Prints the first peer's report, and fails if any peer's match broke off. Closing the window is no failure.
    pub(crate) fn conclude(mut self) -> Result<(), Failure> {
        let recorded = self.peers[0].net.stop_recording();
        report::print(&Report::new(&mut self.peers[0]), self.options.json)?;
        self.peers.iter().try_for_each(|peer| match peer.net.phase() {
            Phase::Ended(end @ End::TimedOut) if peer.route.is_none() => {
                Err(Failure::Other(format!("{end}{}", T::UNREACHED)))
            }
            Phase::Ended(end) if end != End::Left => Err(Failure::Other(end.to_string())),
            _ => Ok(()),
        })?;
        recorded.map_err(|error| Failure::Other(format!("the replay is cut short: {error}")))
    }
}
