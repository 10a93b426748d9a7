//! What a game can ask of its match.

use super::config::within;
use super::{Error, Match};
use crate::input::Command;
use crate::transport::Transport;
use crate::{Backend, End, Frame, Game, PeerId, Seat, limits};

impl<G: Game, T: Transport> Match<G, T> {
    pub(super) fn needs_native(&self, what: &'static str) -> Result<(), Error> {
        if self.session.local().build.backend == Backend::Native { Ok(()) } else { Err(Error::Unsupported(what)) }
    }

    /// Says whether this peer is ready to start.
    pub fn set_ready(&mut self, ready: bool) {
        self.session.choose(|local| local.ready = ready);
    }

    /// Sets the loadout of this peer's `index`th seat, for the start, a late join or the next [`rematch`](Match::rematch).
    pub fn set_loadout(&mut self, index: usize, loadout: &[u8]) -> Result<(), Error> {
        let last = self.session.local().loadouts.len().checked_sub(1).ok_or(Error::NotNow("this peer has no seat"))?;
        within("index", index, 0, last)?;
        within("loadout (bytes)", loadout.len(), 0, limits::LOADOUT)?;
        self.session.choose(|local| local.loadouts[index] = loadout.to_vec());
        Ok(())
    }

    /// Changes this peer's input delay. Raising it fills the gap with the present input.
    pub fn set_delay(&mut self, frames: u32) -> Result<(), Error> {
        within("delay", frames, 0, limits::DELAY)?;
        if self.running.is_some() {
            self.needs_native("changing the input delay during a match")?;
        }
        self.session.choose(|local| local.delay = frames);
        Ok(())
    }

    /// Changes [`Config::run_ahead`](super::Config::run_ahead). Lowering it holds the state still for the difference.
    pub fn set_run_ahead(&mut self, frames: u32) -> Result<(), Error> {
        within("run_ahead", frames, 0, limits::RUN_AHEAD)?;
        self.preferences.run_ahead = frames;
        Ok(())
    }

    /// Says whether an automatic delay may change now, as it may at first. A fighting game allows it between rounds.
    /// Under a referee this only keeps it from falling, since the referee's deadlines do not wait.
    pub fn allow_delay_change(&mut self, allowed: bool) {
        self.session.choose(|local| local.delay_may_change = allowed);
    }

    /// Sends up to 256 bytes from a local seat. Every peer's step sees them on the same frame, in the order sent.
    /// No step runs after the result, so one that is sent within the last few frames of a match may never be seen.
    pub fn send_command(&mut self, seat: Seat, bytes: &[u8]) -> Result<(), Error> {
        self.needs_native("commands")?;
        within("command (bytes)", bytes.len(), 0, limits::COMMAND)?;
        if !self.local_seats().contains(seat) || self.session.end().is_some() {
            return Err(Error::NotNow("this peer is not playing that seat"));
        }
        if self.session.frames().is_some_and(|frames| frames.finished) {
            return Err(Error::NotNow("the match has its result, so no step would see a command"));
        }
        if !self.session.has_room_for_command() {
            return Err(Error::NotNow("too many commands are waiting to be sent"));
        }
        self.session.command(Command::message(Frame(0), seat, bytes.to_vec()));
        Ok(())
    }

    /// Removes another peer from the lobby or the match, and bans its seat token. Only the host can, or its successor,
    /// or a referee. A new process without the token is a newcomer, whom only a password keeps out.
    pub fn kick(&mut self, peer: PeerId) -> Result<(), Error> {
        if self.booked.is_some() {
            Err(Error::NotNow("in a party, only the party's host can kick"))
        } else if self.session.kick(&mut self.net, peer) {
            Ok(())
        } else {
            Err(Error::NotNow("only the host or referee can kick, and only another member"))
        }
    }

    /// Says goodbye, and so [resigns](crate::Tick::resigned) a match that is being played. Keep updating until [`is_over`](Match::is_over), so that it gets through a bad link.
    pub fn leave(&mut self) {
        self.session.finish(&mut self.net, End::Left);
    }
}
