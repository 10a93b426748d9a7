//! How a session of peers gets its match: by the addresses that the game gave, or through a room.

use std::ffi::CStr;
use std::ptr;
use std::rc::Rc;

use tickback::{Config, Match, Time};

use super::client::Client;
use super::gate::Gate;
use super::options::Options;
use super::players::Players;
use super::world::{Ggpo, Net};
use crate::error::{Failure, Fallible, TbResult};
use crate::raw::Texts;
use crate::room::{TB_WISH_JOIN, TB_WISH_PRIVATE, TbRequest, TbRoomPhase};
use crate::webrtc::Room;

#[derive(Default)]
pub(super) struct Meeting {
    /// Whether it has begun, so that the players and the options stay as they are.
    pub begun: bool,
    pub not_before: Time,
    pub code: String,
    room: Option<Room>,
}

fn terms(client: &Rc<Client>, options: &Options, players: &mut Players) -> (Ggpo, Config) {
    let (mut config, remotes) = (options.config(), players.remotes().count());
    config.loadouts = players.locals().map(|(index, _)| vec![index as u8]).collect();
    (config.local_seats, config.seats) = (config.loadouts.len(), config.loadouts.len() + remotes);
    if options.room.is_some() {
        // Unlike a peer, a lobby that does not answer is a failure.
        config.connect_timeout = Config::default().connect_timeout;
    }
    (options.game(client, remotes > 0), config)
}

impl Meeting {
    /// The match, once every player has been added and any room is full.
    pub fn poll(
        &mut self,
        client: &Rc<Client>,
        options: &Options,
        players: &mut Players,
        gate: &Gate,
    ) -> Fallible<Option<Net>> {
        if !players.is_complete() || gate.now() < self.not_before {
            return Ok(None);
        } else if players.locals().next().is_none() {
            return Err(Failure::argument("session", "none of its players is local"));
        }
        let ((game, config), texts) = (terms(client, options, players), &mut Texts::default());
        self.begun = true;
        let Some((lobby, code)) = &options.room else {
            let (peers, me) = players.peers();
            return Ok(Some(Match::connect(game, config, gate.clone(), &peers, me)?));
        };
        let mut room = self.room.take().map(Ok).unwrap_or_else(|| unsafe {
            let (wish, code) = code.as_ref().map_or((TB_WISH_PRIVATE, ptr::null()), |it| (TB_WISH_JOIN, it.as_ptr()));
            Room::open(&game, &config, &TbRequest { lobby: lobby.as_ptr(), wish, code, ..std::mem::zeroed() })
        })?;
        let (status, read) = (room.poll(texts), |text| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned());
        self.code = read(status.code);
        match status.phase {
            TbRoomPhase::TB_ROOM_FAILED => Err(Failure(TbResult::TB_ERROR_IO, read(status.text))),
            TbRoomPhase::TB_ROOM_READY => room.start(game, config, |wire| gate.enter_room(wire)).map(Some),
            _ => {
                self.room = Some(room);
                Ok(None)
            }
        }
    }
}
