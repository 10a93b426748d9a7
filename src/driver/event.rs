//! What a match tells the game.

use std::collections::VecDeque;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use crate::replay::Replay;
use crate::state::Difference;
use crate::{Effect, End, Frame, PeerId, Reason, Refusal, Seat, Seats, limits};

/// Something that happened in a match. `E` is the game's effect.
///
/// Read the events after each update:
///
/// ```
/// use tickback::{Config, Event, Match};
/// # use tickback::{Game, Seat, Setup, Tick};
/// # struct Race;
/// # impl Game for Race {
/// #     type State = u32;
/// #     type Input = u8;
/// #     type Effect = ();
/// #     fn id(&self) -> &str { "race" }
/// #     fn start(&self, _: &Setup) -> u32 { 0 }
/// #     fn step(&self, _: &mut u32, tick: &mut Tick<'_, Self>) { tick.finish(Seat(1)) }
/// # }
///
/// let mut race = Match::offline(Race, Config::default())?;
/// let mut banners = Vec::new();
/// while !race.is_over() {
///     race.update(race.next_update(), 0);
///     for event in race.events() {
///         match event {
///             Event::Started => banners.push("Go!".to_string()),
///             Event::Interrupted(_, seats) => banners.push(format!("Waiting for seat {seats}")),
///             Event::Finished(winners) => banners.push(format!("Seat {winners} wins")),
///             Event::Ended(why) => banners.push(why.to_string()),
///             _ => {}
///         }
///     }
/// }
/// assert_eq!(banners, ["Go!", "Seat 1 wins"]);
/// # Ok::<(), tickback::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<E> {
    /// There is a state: the match or a rematch has started, or this peer has come in late. One that has come
    /// late, or back, has no seats until `Joined`.
    Started,
    /// News of an effect.
    Effect(Effect<E>),
    /// A peer is out of reach.
    Interrupted(PeerId, Seats),
    /// It is within reach again.
    Resumed(PeerId, Seats),
    /// A peer is out of the match. [`Event::Left`] follows once the survivors agree on the frame.
    Dropped(PeerId, Seats, Reason),
    /// These seats are empty from this frame on, which is confirmed.
    Left(Seats, Frame),
    /// These seats are taken from this frame on, which is confirmed.
    Joined(Seats, Frame),
    /// Someone was not let in. The match or its lobby goes on.
    Refused(Refusal),
    /// The referee played a repeated or neutral input for this seat on these frames, as its own was late or rejected.
    /// A run is reported when it ends, and once a second until then, to the referee and to the seat's player.
    Substituted(Seat, Range<Frame>),
    /// The referee threw out something from these seats. It tells their player too, and removes one who keeps on.
    Rejected(Seats, Rejection),
    /// The peers' states differ.
    Desync(Box<DesyncReport>),
    /// The confirmed state was replaced at this frame: by another peer's, to rejoin or to repair, or by one that the
    /// host has [loaded](crate::Match::load_state).
    StateReplaced(Frame),
    /// A recording has stopped, for this reason. What was written still opens, and the match goes on.
    RecordingFailed(String),
    /// The match has a confirmed result, with these winners.
    Finished(Seats),
    /// This peer's match has stopped for good.
    Ended(End),
    /// Where this guest's starting state differs from the host's. [`Refusal::StartingState`] follows.
    StartDiffers(Box<DesyncReport>),
    /// The players of these seats would not take the state that the host [loaded](crate::Match::load_state).
    LoadRefused(Seats),
}

impl<E> Event<E> {
    /// The effect, or else the same event with no tie to a game.
    pub(crate) fn into_effect(self) -> Result<Effect<E>, Event<()>> {
        Err(match self {
            Event::Effect(effect) => return Ok(effect),
            Event::Started => Event::Started,
            Event::Interrupted(peer, seats) => Event::Interrupted(peer, seats),
            Event::Resumed(peer, seats) => Event::Resumed(peer, seats),
            Event::Dropped(peer, seats, reason) => Event::Dropped(peer, seats, reason),
            Event::Left(seats, frame) => Event::Left(seats, frame),
            Event::Joined(seats, frame) => Event::Joined(seats, frame),
            Event::Refused(refusal) => Event::Refused(refusal),
            Event::Substituted(seat, frames) => Event::Substituted(seat, frames),
            Event::Rejected(seats, why) => Event::Rejected(seats, why),
            Event::Desync(report) => Event::Desync(report),
            Event::StateReplaced(frame) => Event::StateReplaced(frame),
            Event::Finished(winners) => Event::Finished(winners),
            Event::RecordingFailed(cause) => Event::RecordingFailed(cause),
            Event::Ended(end) => Event::Ended(end),
            Event::StartDiffers(report) => Event::StartDiffers(report),
            Event::LoadRefused(seats) => Event::LoadRefused(seats),
        })
    }
}

/// What a referee threw out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// See [`Game::permits_input`](crate::Game::permits_input). Rejected inputs on consecutive frames are one event.
    #[error("sent an input that the game does not permit")]
    Input,
    /// See [`Game::permits_command`](crate::Game::permits_command).
    #[error("sent a command that the game does not permit")]
    Command,
    /// Packets or commands beyond the rate that the engine itself keeps to. It is reported once a second at most.
    #[error("flooded the referee")]
    Flood,
}

/// Where a match stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Looking for the match, or receiving its state.
    Connecting,
    /// Waiting for seats to fill and peers to be ready.
    Lobby,
    /// Catching up, on the way to a seat.
    Joining,
    /// Playing, or watching.
    Playing,
    /// The game stands still for these seats, for this much longer at most. That is zero once their player is back,
    /// and about to take them.
    Waiting(Seats, Duration),
    /// The match has a confirmed result, with these winners. A rematch may follow.
    Finished(Seats),
    /// The match has stopped for good.
    Ended(End),
}

/// Where and how two peers' states came apart.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DesyncReport {
    /// The step of one of these frames gave the first difference. It is one frame where every frame is hashed.
    pub frames: RangeInclusive<Frame>,
    /// The other peer. A spectator compares with the players' majority, and has none.
    pub peer: Option<PeerId>,
    /// What differs, in the earliest state that both peers kept. Empty if the other peer's state did not arrive.
    pub differences: Vec<Difference>,
    /// The last seconds as this peer ran them, with this report as its note. [`Replay::save`] keeps both. There is
    /// none if no earlier state of this match or rematch is still held.
    pub replay: Option<Replay>,
}

impl fmt::Display for DesyncReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.frames.start(), self.frames.end()) {
            (first, last) if first == last => write!(f, "frame {first}: ")?,
            (first, last) => write!(f, "frames {first} to {last}: ")?,
        }
        let there = self.peer.map_or("the players' peers".into(), |peer| format!("peer {peer}"));
        if self.differences.is_empty() {
            return write!(f, "the state here is not the one on {there}");
        }
        Difference::list(f, &self.differences, "here", &format!("on {there}"))
    }
}

/// Events that wait for the game. One that never reads them loses the oldest, and not all its memory.
pub(super) struct Events<E>(pub VecDeque<Event<E>>);

impl<E> Events<E> {
    pub fn push(&mut self, event: Event<E>) {
        if self.0.len() == limits::EVENTS {
            self.0.pop_front();
        }
        self.0.push_back(event);
    }
}
