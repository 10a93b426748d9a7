//! The settings that GGPO lacks, and the engine's settings that give GGPO's behaviour.

use std::ffi::CString;
use std::rc::Rc;
use std::time::Duration;

use tickback::replay::Recorder;
use tickback::{Config, End, Event, Frame, OnDesync, Refusal, limits};

use super::abi::{Code, MAX_PREDICTION, Outcome};
use super::client::{self, Client};
use super::world::{Ggpo, Net};
use crate::error::Failure;

/// How long a session waits before it tries again to find the others.
pub(super) const RETRY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Options {
    pub password: Option<String>,
    /// With one, checksums are compared.
    pub on_desync: Option<client::OnDesync>,
    pub saves_every_frame: bool,
    pub recorder: Option<Recorder>,
    /// A lobby's URL, and the code of a room there unless one is to be made.
    pub room: Option<(CString, Option<CString>)>,
}

/// How the id of every session with so many players begins.
pub(super) fn id(players: usize) -> String {
    format!("GGPO, {players} players")
}

impl Options {
    /// Itself, to be changed, unless the session has `begun` to connect.
    pub fn unless_begun(&mut self, begun: bool) -> Outcome<&mut Options> {
        if begun { Err(Code::InvalidRequest.because("this must come before the first `ggpo_idle`")) } else { Ok(self) }
    }

    pub fn game(&self, client: &Rc<Client>, rolls_back: bool) -> Ggpo {
        let compares = self.on_desync.is_some();
        let id = id(client.players) + if compares { ", comparing checksums" } else { "" };
        Ggpo { client: Rc::clone(client), id, compares, rolls_back }
    }

    pub fn config(&self) -> Config {
        let mut config = Config::default();
        (config.window, config.password) = (MAX_PREDICTION, self.password.clone());
        config.check_every = Some(if self.on_desync.is_some() { config.tick_rate } else { limits::CHECK_EVERY });
        (config.on_desync, config.relay) = (OnDesync::Report, false);
        // GGPO waits for good for a peer that has not come, or that only idles.
        (config.stall_timeout, config.connect_timeout) = (limits::WAIT, limits::WAIT);
        config
    }

    pub fn start_recording(&mut self, net: &mut Net) {
        self.recorder.take().into_iter().for_each(|recorder| net.record(recorder));
    }

    /// Deals with an event that means the same to players and spectators. Returns why the match has ended, if it has.
    pub fn handle(&self, client: &Client, event: Event<()>) -> Option<End> {
        match (event, self.on_desync) {
            (Event::Ended(end), _) => return Some(end),
            (Event::StateReplaced(frame), _) if frame != Frame(0) => return Some(End::Refused(Refusal::InvalidState)),
            (Event::Desync(report), Some(tell)) => client.raise_desync(tell, report.frames.end().0 + 1),
            _ => {}
        }
        None
    }
}

/// Whether a match that has ended before its first frame could start if it were tried again.
pub(super) fn may_pass(end: &End) -> bool {
    !matches!(end, End::Refused(refusal) if *refusal != Refusal::Full)
}

pub(super) fn stop_recording(net: Option<&mut Net>) -> Outcome {
    net.map_or(Ok(()), Net::stop_recording).map_err(|error| Code::from(Failure::from(error)))
}
