//! The ggrs back end. The inputs go through ggrs alone. The members' own streams carry on with blank ones, for the
//! sake of the pacing and the checksums, and never get ahead of what ggrs has.

#[cfg(feature = "ggrs")]
mod adapter;
#[cfg(feature = "ggrs")]
mod channel;
#[cfg(feature = "ggrs")]
mod socket;
#[cfg(all(test, feature = "ggrs"))]
mod tests;

use super::local::Local;
use crate::codec::{Malformed, Reader};
use crate::input::InputLog;
use crate::{Backend, Frame, Seats};

/// Agrees on the inputs in the streams' stead. A peer is named by its index among the members.
pub(super) trait Foreign: Send + Sync {
    /// Reads a section from a peer.
    fn read(&mut self, from: usize, reader: &mut Reader<'_>) -> Result<(), Malformed>;

    /// Gives the sections for a peer, each of at most `room` bytes.
    fn write(&self, to: usize, room: usize, emit: &mut dyn FnMut(&[u8]));

    /// The first frame whose inputs have not arrived from a peer.
    fn arrived(&self, from: usize) -> Frame;

    /// Takes the local inputs that the log has gained, and writes to it the other seats' inputs that are settled.
    /// Returns how many frames are settled for all seats.
    fn advance(&mut self, log: &mut InputLog) -> Frame;
}

/// The back end that `local` chose, unless it is the native one, for member `me` of those with these seats.
#[cfg_attr(not(feature = "ggrs"), expect(unused_variables))]
pub(super) fn open(local: &Local, members: &[Seats], me: usize, window: u32) -> Option<Box<dyn Foreign>> {
    match local.build.backend {
        Backend::Native => None,
        #[cfg(feature = "ggrs")]
        Backend::Ggrs => Some(Box::new(adapter::Ggrs::new(members, me, window, local.delay, &local.neutral))),
        #[cfg(not(feature = "ggrs"))]
        Backend::Ggrs => unreachable!("the configuration was refused"),
    }
}
