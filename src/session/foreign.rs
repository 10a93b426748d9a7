//! What a mesh asks of another back end.

use crate::Frame;
use crate::codec::{Malformed, Reader};
use crate::input::InputLog;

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
