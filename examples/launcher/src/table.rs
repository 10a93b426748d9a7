//! The peers of this process.

use tickback::transport::{Conditions, Impaired, Transport, Udp};
use tickback::{End, Phase};

use crate::Demo;
use crate::cli::Options;
use crate::failure::Failure;
use crate::peer::Peer;
use crate::report::{self, Report};

/// A transport that a demo plays over.
pub trait Wire: Transport + 'static {
    /// How bad it is made on purpose, if it can be.
    fn impairment(&self) -> Option<&Conditions> {
        None
    }

    /// Changes that. Conditions that are out of range are ignored.
    fn impair(&mut self, conditions: Conditions) {
        let _ = conditions;
    }
}

/// The type that an offline match names, though it has no transport.
impl Wire for Udp {}

impl<T: Transport + 'static> Wire for Impaired<T> {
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
    pub(crate) fn is_over(&self) -> bool {
        self.peers.iter().all(|peer| peer.net.is_over())
    }

    /// Prints the first peer's report, and fails if any peer's match broke off. Closing the window is no failure.
    pub(crate) fn conclude(mut self) -> Result<(), Failure> {
        let recorded = self.peers[0].net.stop_recording();
        report::print(&Report::new(&mut self.peers[0]), self.options.json)?;
        self.peers.iter().try_for_each(|peer| match peer.net.phase() {
            Phase::Ended(end) if end != End::Left => Err(Failure::Other(end.to_string())),
            _ => Ok(()),
        })?;
        recorded.map_err(|error| Failure::Other(format!("the replay is cut short: {error}")))
    }
}
