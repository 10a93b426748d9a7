//! What a game can ask of its party.

use std::io;

use super::membership::Role;
use super::message::Order;
use super::view::{Stage, View};
use super::{MemberId, Party, Settings};
use crate::driver::within;
use crate::replay::Recorder;
use crate::transport::Transport;
use crate::{Error, Game, Seat, limits, text};

const NO_REMATCH: Error = Error::NotNow("only the last match's players, while they keep their seats, have a rematch");

impl<G: Game, T: Transport> Party<G, T> {
    fn entered(&self) -> Result<&View, Error> {
        self.view().filter(|_| self.membership.end().is_none()).ok_or(Error::NotNow("this peer is not in a party"))
    }

    fn as_member(&self) -> Result<&View, Error> {
        let view = self.entered()?;
        view.entry(self.id()).and(Some(view)).ok_or(Error::NotNow("a referee is no member"))
    }

    fn between_matches(&self) -> Result<&View, Error> {
        Some(self.entered()?).filter(|view| view.fixture().is_none()).ok_or(Error::NotNow("a match is on"))
    }

    /// The epoch in which this peer has a say in a rematch.
    fn rematch_epoch(&self) -> Result<u64, Error> {
        let view = self.as_member()?;
        let may = view.stage == Stage::Finished && view.lineup.seat_of(self.id()).is_some();
        may.then_some(view.summary.epoch).ok_or(NO_REMATCH)
    }

    /// Says that this peer is ready for the next match, or takes that back. A start and a change of settings clear it.
    pub fn set_ready(&mut self, ready: bool) -> Result<(), Error> {
        self.as_member()?;
        let view = self.between_matches()?;
        if ready != self.own.is_ready(view) {
            self.own.set_ready(ready.then_some(view.summary.epoch));
            self.upkeep();
        }
        Ok(())
    }

    /// Sets this peer's loadout for its next match. A change takes its ready back.
    pub fn set_loadout(&mut self, loadout: &[u8]) -> Result<(), Error> {
        within("loadout (bytes)", loadout.len(), 0, limits::LOADOUT)?;
        if self.own.loadout != loadout {
            self.own.loadout = loadout.to_vec();
            self.own.set_ready(None);
            self.upkeep();
        }
        Ok(())
    }

    /// Joins the back of the queue, where a new member is at first, or gives up this peer's seat or place in it. A
    /// player keeps its seat to the end of a match.
    pub fn set_playing(&mut self, playing: bool) {
        self.own.set_plays(playing);
        self.upkeep();
    }

    /// Asks for a rematch in [`Phase::Finished`](super::Phase::Finished), or withdraws that. It starts once all have asked.
    pub fn request_rematch(&mut self, wanted: bool) -> Result<(), Error> {
        self.rematch_epoch()?;
        self.set_ready(wanted)
    }

    /// Turns a rematch down, which takes everyone back to the lobby.
    pub fn decline_rematch(&mut self) -> Result<(), Error> {
        self.own.decline(self.rematch_epoch()?);
        self.upkeep();
        Ok(())
    }

    /// Says one line of up to 256 bytes to all members, at any time. A member may say one a second, and five at once.
    pub fn say(&mut self, line: &str) -> Result<(), Error> {
        let line = line.trim();
        within("line (bytes)", line.len(), 1, limits::CHAT)?;
        if !text::is_plain(line) {
            return Err(Error::Setting {
                name: "line",
                problem: "it must be one line, with no control characters".into(),
            });
        }
        self.as_member()?;
        if !self.own.say(self.membership.net.now(), line) {
            return Err(Error::NotNow("too many lines were said just now"));
        }
        self.upkeep();
        Ok(())
    }

    fn order(&mut self, order: Order) -> Result<(), Error> {
        let is_host = self.entered()?.summary.host == Some(self.id());
        if !is_host && !matches!(self.membership.role, Role::Head(_)) {
            return Err(Error::NotNow("only the host or the referee can do that"));
        } else if !self.membership.order(order) {
            return Err(Error::NotNow("the referee is out of reach"));
        }
        self.upkeep();
        Ok(())
    }

    fn known(&self, member: MemberId) -> Result<(), Error> {
        let problem = || Error::Setting { name: "member", problem: format!("{member} is not in the party") };
        self.entered()?.entry(member).map(drop).ok_or_else(problem)
    }

    /// Changes the settings between matches, which clears everyone's ready and the score. Only the host or referee can.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        settings.validate()?;
        self.between_matches()?;
        self.order(Order::Settings(settings))
    }

    /// Gives a member a seat between matches, or with `None` makes it a spectator. Whoever had that seat gets the
    /// member's own, or else the front of the queue. Only the host or referee can.
    pub fn seat(&mut self, member: MemberId, seat: Option<Seat>) -> Result<(), Error> {
        self.known(member)?;
        within("seat", seat.map_or(0, Seat::index), 0, self.between_matches()?.settings().seats - 1)?;
        self.order(Order::Seat(member, seat))
    }

    /// Removes another member, and bans its token. Only the host or referee can. A new process without the token is a
    /// newcomer, whom only a password keeps out.
    pub fn kick(&mut self, member: MemberId) -> Result<(), Error> {
        self.known(member)?;
        if member == self.id() {
            return Err(Error::NotNow("a member cannot kick itself"));
        }
        self.order(Order::Kick(member))
    }

    /// Abandons the match that is on, and takes everyone back to the lobby. Only the host or referee can.
    pub fn stop_match(&mut self) -> Result<(), Error> {
        let fixture = self.entered()?.fixture().ok_or(Error::NotNow("no match is on"))?;
        self.order(Order::Stop(fixture.rules.id))
    }

    /// Records each match that opens from now on, with its players' names. `recorder` is given the
    /// [number](super::Outcome::number) that the match will have. One that is abandoned leaves its number to the next.
    pub fn record(&mut self, recorder: impl FnMut(u32) -> io::Result<Recorder> + Send + Sync + 'static) {
        self.matches.recording = Some(Box::new(recorder));
    }

    /// Says goodbye, to the match too. Keep updating until [`is_over`](Party::is_over), so that it gets through a bad link.
    pub fn leave(&mut self) {
        self.membership.leave();
        self.upkeep();
    }
}
