//! A session that plays a replay. To the game it is a spectator's.

use std::rc::Rc;

use tickback::replay::Replay;
use tickback::{Frame, Seat};

use super::abi::{Code, Event, Outcome};
use super::client::Client;
use super::remote::Remote;
use super::session::Backend;
use super::{options, world};
use crate::error::{Failure, Fallible, TbResult};

pub(super) struct Playback {
    client: Rc<Client>,
    replay: Replay,
    seating: Vec<usize>,
    host: Remote,
    /// The next to be played, once it is running.
    frame: Option<Frame>,
}

impl Playback {
    pub fn open(client: Rc<Client>, path: &str) -> Fallible<Playback> {
        let replay = Replay::open(path).map_err(|error| Failure::from(error).about(path))?;
        let (header, id) = (replay.header(), options::id(client.players));
        let seating = world::seating(&header.setup, client.players);
        let problem = if !header.game_id.starts_with(&id) || seating.is_empty() {
            format!("it is a replay of {:?}, and this session is {id:?}", header.game_id)
        } else if header.input_size != client.input_size {
            format!("its inputs have {} bytes, and this game's have {}", header.input_size, client.input_size)
        } else if replay.start() != Frame(0) {
            "it does not begin at the first frame".into()
        } else {
            return Ok(Playback { client, replay, seating, host: Remote::new(0, None), frame: None });
        };
        Err(Failure(TbResult::TB_ERROR_REPLAY, problem).about(path))
    }
}

impl Backend for Playback {
    fn idle(&mut self) -> Outcome<bool> {
        if self.frame.is_none() {
            self.host.synchronize(&self.client);
            self.client.raise(Event::RUNNING);
            self.frame = Some(Frame(0));
        }
        Ok(false)
    }

    fn synchronize(&mut self) -> Outcome {
        let frame = self.frame.as_mut().ok_or(Code::NotSynchronized)?;
        let Some(inputs) = self.replay.inputs(*frame) else {
            self.host.disconnect(&self.client);
            return Err(Code::PredictionThreshold);
        };
        self.client
            .show((0..).zip(&self.seating).filter_map(|(seat, &player)| Some((player, inputs.bytes(Seat(seat))?))));
        *frame += 1;
        Ok(())
    }

    fn advance(&mut self) -> Outcome {
        Ok(())
    }
}
