//! Inputs: plain data or bounded serde, their history, and scripts of them.

mod bounded;
pub(crate) mod command;
mod history;
mod log;
mod script;

use bytemuck::Pod;

pub use bounded::{Bounded, InvalidInput};
pub(crate) use command::{Command, Kind};
pub use history::History;
pub(crate) use log::InputLog;
pub use script::{InvalidScript, Script};

/// One seat's input for one frame.
///
/// Every `Pod` type is one already.
pub trait Input: Clone {
    /// The bytes that one input takes. Only those that change are sent.
    const SIZE: usize;

    /// The input that a game gets by default as its neutral one.
    fn blank() -> Self;

    /// Fills all of `out`, which has `SIZE` bytes.
    fn encode(&self, out: &mut [u8]);

    /// Reads `SIZE` bytes, which may be anything. On `None` the seat plays the neutral input, on every peer.
    fn decode(bytes: &[u8]) -> Option<Self>;
}

impl<T: Pod> Input for T {
    const SIZE: usize = size_of::<T>();

    fn blank() -> T {
        T::zeroed()
    }

    fn encode(&self, out: &mut [u8]) {
        out.copy_from_slice(bytemuck::bytes_of(self));
    }

    fn decode(bytes: &[u8]) -> Option<T> {
        bytemuck::try_pod_read_unaligned(bytes).ok()
    }
}
