//! A lobby's public rooms.

use super::line::Line;
use super::request::{self, LobbyUrl};
use super::{Error, PublicRoom};
use crate::signalling::Wish;
use crate::{Config, Game};

/// A list of public rooms on its way from a lobby.
pub struct Listing(Line);

impl Listing {
    /// Asks `lobby` for up to 100 of this game's rooms, those that wait first.
    pub fn fetch(game: &impl Game, lobby: &str) -> Result<Listing, Error> {
        let hello = request::hello(game, &Config::default(), Wish::List)?;
        Ok(Listing(Line::open(LobbyUrl::parse(lobby)?, vec![hello]).map_err(crate::Error::Io)?))
    }

    /// The rooms, once they have arrived.
    pub fn poll(&mut self) -> Result<Option<Vec<PublicRoom>>, Error> {
        let board = self.0.board();
        match (&board.list, &board.refusal, &board.trouble) {
            (None, Some(refusal), _) => Err(refusal.clone().into()),
            (None, _, Some(cause)) => Err(Error::Unreachable(cause.clone())),
            (list, ..) => Ok(list.clone()),
        }
    }
}
