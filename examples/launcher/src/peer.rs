//! One match of this process, with its players and what has happened to it.

use std::path::PathBuf;
use std::rc::Rc;

use tickback::input::Script;
use tickback::lan::Beacon;
use tickback::{Effect, Event, Frame, Game, Match, Seat, Seats, Time};

use crate::failure::say;
use crate::players::Players;
use crate::replays::save_desync;
use crate::report::Journal;
use crate::seat_file::SeatFile;
use crate::transfer::Ticker;
use crate::{Demo, InputOf, Wire};

/// What a window shows of an update.
#[cfg_attr(not(feature = "window"), allow(dead_code))]
pub(crate) enum News<E> {
    Effect(Effect<E>),
    Notice(String),
}

#[cfg_attr(not(feature = "window"), allow(dead_code))]
pub(crate) struct Peer<D: Demo, T: Wire> {
    pub net: Match<D::Game, T>,
    /// Its part in the match, such as "host".
    pub title: String,
    /// What it shows until the match starts.
    pub lobby: String,
    /// The seats whose peers are out of reach.
    pub interrupted: Seats,
    pub journal: Journal,
    /// Where desync reports are saved.
    pub folder: PathBuf,
    /// The last that its transport has had.
    pub route: Option<&'static str>,
    players: Players<D>,
    seat_file: Option<SeatFile>,
    beacon: Option<Beacon>,
    ticker: Ticker,
}

impl<D: Demo, T: Wire> Peer<D, T> {
    pub fn new(net: Match<D::Game, T>, title: String, script: Option<Rc<Script>>) -> Self {
        let (journal, players) = (Journal::default(), Players::new(script));
        let (lobby, folder) = Default::default();
        Peer {
            net,
            title,
            lobby,
            interrupted: Seats::NONE,
            journal,
            folder,
            route: None,
            players,
            seat_file: None,
            beacon: None,
            ticker: Ticker::default(),
        }
    }

    pub fn with_lobby(self, lobby: String, seat_file: Option<SeatFile>) -> Self {
        Peer { lobby, seat_file, ..self }
    }

    pub fn with_beacon(self, beacon: Option<Beacon>) -> Self {
        Peer { beacon, ..self }
    }

    /// Updates the match to `now`. `keys` gives the input of the seats that people play.
    pub fn update(
        &mut self,
        now: Time,
        keys: impl Fn(Seat) -> Option<InputOf<D>>,
        mut show: impl FnMut(News<<D::Game as Game>::Effect>),
    ) {
        self.players.prepare(&self.net);
        let neutral = self.net.game().neutral();
        let input = |seat, frame: Frame| self.players.input(seat, frame, keys(seat)).unwrap_or_else(|| neutral.clone());
        self.net.update_with(now, input);
        if let Some(beacon) = &mut self.beacon {
            beacon.poll(now, &self.net);
        }
        self.journal.observe(&self.net);
        // A window draws the progress itself, so this is no notice.
        if let Some(line) = self.ticker.line(now, self.net.transfer().map(|it| (it.received, it.total))) {
            say(format_args!("{}: {line}", self.title));
        }
        let route = self.net.transport().and_then(T::route);
        let mut notices =
            Vec::from_iter(route.filter(|&route| self.route.replace(route) != Some(route)).map(String::from));
        for event in self.net.events() {
            notices.extend(describe(&event));
            match event {
                Event::Effect(effect) => show(News::Effect(effect)),
                Event::Interrupted(_, seats) => self.interrupted = self.interrupted | seats,
                Event::Resumed(_, seats) | Event::Dropped(_, seats, _) => self.interrupted = self.interrupted - seats,
                Event::Desync(report) => notices.extend(save_desync::<D>(&report, &self.folder)),
                Event::Left(seats, frame) => self.journal.depart(seats, frame),
                _ => {}
            }
        }
        if let (Some(file), Some(token)) = (&mut self.seat_file, self.net.seat_token()) {
            notices.extend(file.keep(token).err().map(|error| format!("cannot save the seat file: {error}")));
        }
        for notice in notices {
            say(format_args!("{}: {notice}", self.title));
            show(News::Notice(notice));
        }
    }
}

fn describe<E>(event: &Event<E>) -> Option<String> {
    Some(match event {
        Event::Started => "the match is on".into(),
        Event::Finished(_) => "the match is over".into(),
        Event::Interrupted(_, seats) => format!("connection interrupted: {}", name(*seats)),
        Event::Resumed(_, seats) => format!("connection resumed: {}", name(*seats)),
        Event::Dropped(_, seats, reason) => format!("{} {reason}", name(*seats)),
        Event::Joined(seats, frame) => format!("{} joined at frame {frame}", name(*seats)),
        Event::Refused(refusal) => format!("refused a guest: {refusal}"),
        Event::Substituted(seat, frames) => {
            let (count, first) = (frames.end.since(frames.start), frames.start);
            format!("the referee stood in for {}: {count} of their inputs from frame {first}", name((*seat).into()))
        }
        Event::Rejected(seats, why) => format!("{} {why}", name(*seats)),
        Event::Desync(report) => format!("desync at {report}"),
        Event::StartDiffers(report) => format!("the starting state differs from the host's, at {report}"),
        Event::LoadRefused(seats) => format!("{} would not load the host's state", name(*seats)),
        Event::RecordingFailed(cause) => format!("recording has stopped: {cause}"),
        Event::StateReplaced(frame) => format!("took the state of frame {frame} from another peer"),
        _ => return None,
    })
}

/// Seats as players count them, from 1. The only peer with none that players hear of is a referee.
pub(crate) fn name(seats: Seats) -> String {
    if seats.is_empty() {
        return "the referee".into();
    }
    let numbers: Vec<_> = seats.iter().map(|seat| (seat.0 + 1).to_string()).collect();
    format!("player{} {}", if numbers.len() > 1 { "s" } else { "" }, numbers.join(", "))
}
