//! What a referee allows its clients.

use crate::input::{Command, Kind};
use crate::{Frame, PeerId, Seat};

pub(super) const REFEREE: PeerId = PeerId(0);
/// Frames that a client may write beyond those that are closed.
pub(super) const LEAD: u64 = 128;
/// Packets a second, and in one burst, that a referee reads from one client.
pub(super) const PACKET_RATE: u32 = 2000;
/// Bytes of commands that one client may send in a second of play, and in one burst.
const COMMAND_RATE: u64 = 4096;

/// The game's word on what a client sent.
pub(crate) trait Judge {
    fn input(&self, seat: Seat, bytes: &[u8]) -> bool;
    fn command(&self, seat: Seat, bytes: &[u8]) -> bool;
    /// Turns an input into what stands in for the next, if that is late.
    fn repeat_bytes(&self, bytes: &mut [u8]);
}

/// What a command counts for. It is no less than its record's bytes.
pub(super) fn cost(command: &Command) -> usize {
    (command.bytes.len() + 4 + usize::from(command.kind != Kind::Message)).max(16)
}

/// Meters a client's commands, since each goes out again to every other. It counts in the stream's frames and not in
/// time, so both ends get the same answer whatever the link does.
#[derive(Default)]
pub(super) struct Budget {
    /// In bytes times the tick rate, as of `frame`.
    spent: u64,
    frame: Frame,
}

impl Budget {
    pub fn spend(&mut self, frame: Frame, command: &Command, tick_rate: u32) -> bool {
        let earned = frame.since(std::mem::replace(&mut self.frame, frame)).saturating_mul(COMMAND_RATE);
        self.spent = self.spent.saturating_sub(earned);
        let spent = self.spent + cost(command) as u64 * u64::from(tick_rate);
        let room = spent <= COMMAND_RATE * u64::from(tick_rate);
        if room {
            self.spent = spent;
        }
        room
    }
}
