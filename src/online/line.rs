//! The connection to the lobby. It runs in the background, and is made again whenever it is lost.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_channel::{mpsc, oneshot};
use futures_timer::Delay;
use futures_util::future::{Either, select};
use futures_util::{FutureExt, StreamExt, select_biased};

use super::platform::{Socket, Tasks, within};
use super::request::LobbyUrl;
use crate::signalling::{ClientId, Hello, Ice, Plan, PublicRoom, Refusal, SILENCE, Signal, ToClient, ToLobby, Wish};
use crate::{Clock, Time, limits};

/// The pause before the next attempt doubles from the first of these to the second.
const BACKOFF: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(4));
/// How long a returning player looks for a missing room: the others may be about to restore it in a new lobby.
const RESTORATION: Duration = Duration::from_secs(7);
const DIAL: Duration = Duration::from_secs(10);
/// Signals that are held in each direction. Beyond that the oldest go, and their attempt is repeated.
const HELD: usize = 1024;
/// More than any lobby lets into a room.
const CROWD: usize = 128;

/// What the lobby has said.
#[derive(Default)]
pub(super) struct Board {
    pub plan: Option<Plan>,
    /// Who is in the room, with how many seats, as far as is known.
    pub present: Vec<(ClientId, u8)>,
    pub ice: Ice,
    pub signals: VecDeque<(ClientId, Signal)>,
    pub list: Option<Vec<PublicRoom>>,
    /// Whether the lobby has let this client in on the present connection.
    pub connected: bool,
    /// Why the last connection or attempt failed.
    pub trouble: Option<String>,
    /// The lobby's last word.
    pub refusal: Option<Refusal>,
}

impl Board {
    pub fn has(&self, peer: ClientId) -> bool {
        self.present.iter().any(|(id, _)| *id == peer)
    }
}

pub(super) type Outbox = mpsc::UnboundedSender<(ClientId, Signal)>;

/// Dropping it leaves the room.
pub(super) struct Line {
    pub me: ClientId,
    pub outbox: Outbox,
    board: Arc<Mutex<Board>>,
    _stop: oneshot::Sender<Infallible>,
    /// Last, so that it waits only once the tasks have been told to stop.
    pub tasks: Tasks,
}

fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    board.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Line {
    /// Greets with each of `hellos` in turn, until one is not refused. They share one secret.
    pub fn open(url: LobbyUrl, hellos: Vec<Hello>) -> std::io::Result<Line> {
        let ((outbox, unsent), (_stop, stop)) = (mpsc::unbounded(), oneshot::channel());
        let (me, board, tasks) = (hellos[0].secret.id(), Arc::<Mutex<Board>>::default(), Tasks::new());
        let (held, clock) = (VecDeque::new(), Clock::start());
        let worker =
            Worker { url, hellos: hellos.into(), board: Arc::clone(&board), unsent, held, socket: None, clock };
        tasks.spawn(worker.run_until(stop))?;
        Ok(Line { me, outbox, board, _stop, tasks })
    }

    pub fn board(&self) -> MutexGuard<'_, Board> {
        lock(&self.board)
    }
}

struct Worker {
    url: LobbyUrl,
    hellos: VecDeque<Hello>,
    board: Arc<Mutex<Board>>,
    unsent: mpsc::UnboundedReceiver<(ClientId, Signal)>,
    /// Signals that wait for the lobby, or for their receiver to be back in the room.
    held: VecDeque<(ClientId, Signal)>,
    socket: Option<Socket>,
    clock: Clock,
}

/// How a connection ended.
enum Parting {
    Lost(String),
    Refused(Refusal),
    Listed,
}

async fn say(socket: &mut Socket, message: &ToLobby) -> Result<(), Parting> {
    let text = serde_json::to_string(message).expect("every message has a JSON form");
    within(SILENCE, socket.send(text)).await.flatten().ok_or_else(lost)
}

fn lost() -> Parting {
    Parting::Lost("the connection was lost".into())
}

impl Worker {
    async fn run_until(mut self, stop: oneshot::Receiver<Infallible>) {
        let stopped = matches!(select(pin!(self.run()), stop).await, Either::Right(_));
        if let Some(socket) = self.socket.as_mut().filter(|_| stopped) {
            let _ = say(socket, &ToLobby::Leave).await;
        }
    }

    async fn run(&mut self) {
        let mut pause = BACKOFF.0;
        loop {
            let began = self.clock.now();
            let Err(parting) = self.converse().await;
            self.socket = None;
            let entered = {
                let mut board = lock(&self.board);
                board.connected = false;
                // Under the same lock, or the game could take a room that has closed for a lobby that is lost.
                if board.plan.is_some() && matches!(parting, Parting::Refused(Refusal::Finished)) {
                    return board.refusal = Some(Refusal::Finished);
                }
                board.plan.is_some()
            };
            let returning = !entered && self.hellos.len() > 1;
            let trouble = match parting {
                Parting::Listed => return,
                Parting::Lost(cause) => cause,
                Parting::Refused(refusal @ (Refusal::Busy | Refusal::Quota | Refusal::TooFast)) if entered => {
                    refusal.to_string()
                }
                Parting::Refused(Refusal::Missing) if returning && self.clock.now() < Time::from(RESTORATION) => {
                    "the room of the seat token is not there".into()
                }
                Parting::Refused(Refusal::Missing | Refusal::Finished | Refusal::Incompatible(_)) if returning => {
                    self.hellos.pop_front();
                    continue;
                }
                Parting::Refused(refusal) => return lock(&self.board).refusal = Some(refusal),
            };
            tracing::debug!(trouble, "no connection to the lobby");
            lock(&self.board).trouble = Some(trouble);
            if self.clock.now().since(began) > DIAL + BACKOFF.1 {
                pause = BACKOFF.0;
            }
            // Each client has its own share of the pause, so that a new lobby is not met by all at once.
            let share = self.hellos[0].secret.0 as u8;
            Delay::new(pause / 2 + pause * share.into() / 512).await;
            pause = (pause * 2).min(BACKOFF.1);
        }
    }

    async fn converse(&mut self) -> Result<Infallible, Parting> {
        let mut hello = self.hellos[0].clone();
        if let Some(plan) = lock(&self.board).plan.clone() {
            hello.wish = Wish::Restore(plan);
        }
        let opened = within(DIAL, Socket::open(&self.url.socket(&hello))).await;
        let socket = self.socket.insert(opened.unwrap_or(Err("it does not answer".into())).map_err(Parting::Lost)?);
        say(socket, &ToLobby::Hello(hello)).await?;
        let mut heard = self.clock.now();
        loop {
            let patience = (heard + SILENCE).since(self.clock.now());
            let text = select_biased! {
                signal = self.unsent.select_next_some() => {
                    self.held.drain(..(self.held.len() + 1).saturating_sub(HELD));
                    self.held.push_back(signal);
                    None
                }
                text = within(patience, socket.receive()).fuse() => Some(text.flatten().ok_or_else(lost)?),
            };
            if let Some(text) = text {
                heard = self.clock.now();
                // A later lobby may say more than this client knows.
                match serde_json::from_str(&text) {
                    Ok(ToClient::Beat) => say(socket, &ToLobby::Beat).await?,
                    Ok(message) => post(&mut lock(&self.board), message)?,
                    // The error's text may quote a room's code or a TURN password.
                    Err(error) => tracing::debug!(column = error.column(), "the lobby said something unknown"),
                }
            }
            let ready = |held: &VecDeque<(ClientId, Signal)>| {
                let board = lock(&self.board);
                held.iter().position(|(to, _)| board.connected && board.has(*to))
            };
            while let Some(at) = ready(&self.held) {
                let (to, signal) = self.held[at].clone();
                say(socket, &ToLobby::Signal(to, signal)).await?;
                self.held.remove(at);
            }
        }
    }
}

fn post(board: &mut Board, message: ToClient) -> Result<(), Parting> {
    match message {
        ToClient::Ice(ice) => match ice.fault() {
            Some(fault) => tracing::warn!(fault, "the lobby's ICE servers are of no use"),
            None => board.ice = ice,
        },
        ToClient::Room(plan, present) if present.len() > CROWD || plan.founders.len() > limits::SEATS => {
            return Err(Parting::Lost("it describes an impossible room".into()));
        }
        ToClient::Room(plan, present) => {
            // A room that another client restored before it learnt of the start does not undo that start.
            if board.plan.as_ref().is_none_or(|known| known.founders.is_empty()) {
                board.plan = Some(plan);
            }
            (board.present, board.connected, board.trouble) = (present, true, None);
        }
        ToClient::Signal(from, signal) => {
            // After a pause only the newest attempt is worth an answer.
            if matches!(signal, Signal::Offer(..)) {
                board.signals.retain(|(sender, _)| *sender != from);
            }
            board.signals.drain(..(board.signals.len() + 1).saturating_sub(HELD));
            board.signals.push_back((from, signal));
        }
        ToClient::List(rooms) => {
            board.list = Some(rooms);
            return Err(Parting::Listed);
        }
        ToClient::Refused(refusal) => return Err(Parting::Refused(refusal)),
        ToClient::Beat => {}
    }
    Ok(())
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::net::TcpListener;

    use async_tungstenite::tungstenite::{Message, accept};

    use super::*;
    use crate::signalling::{Access, Build, RoomCode, Secret, Terms};

    #[test]
    fn signals_are_held_until_the_lobby_and_their_receiver_are_back() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = LobbyUrl::parse(&format!("ws://{}", listener.local_addr().unwrap())).unwrap();
        let (code, other) = (RoomCode::generate("a").unwrap(), Secret(2).id());
        let build = Build { game: "game".into(), version: 1, engine: "engine".into() };
        let line = Line::open(url, vec![Hello { secret: Secret(1), build, seats: 1, wish: Wish::Join(code.clone()) }])
            .unwrap();
        let terms = Terms { mode: String::new(), size: 2 };
        let plan = Plan { code, access: Access::Private, terms, founders: vec![line.me, other] };
        let room = |present: &[ClientId]| ToClient::Room(plan.clone(), present.iter().map(|&id| (id, 1)).collect());
        // Takes a connection, says `news`, and returns the first messages that it hears.
        let converse = |news: &[ToClient], count| {
            let stream = listener.accept().unwrap().0;
            stream.set_read_timeout(Some(SILENCE)).unwrap();
            let mut socket = accept(stream).unwrap();
            news.iter().for_each(|it| socket.send(Message::text(serde_json::to_string(it).unwrap())).unwrap());
            let hear = |_| serde_json::from_str(socket.read().unwrap().to_text().unwrap()).unwrap();
            (0..count).map(hear).collect::<Vec<ToLobby>>()
        };

        line.outbox.unbounded_send((other, Signal::Offer(1, "first".into()))).unwrap();
        assert!(matches!(converse(&[room(&[line.me]), ToClient::Beat], 2)[..], [ToLobby::Hello(_), ToLobby::Beat]));
        line.outbox.unbounded_send((other, Signal::Candidate(1, "second".into()))).unwrap();
        let heard = converse(&[room(&[line.me, other])], 3);
        assert!(matches!(&heard[0], ToLobby::Hello(Hello { wish: Wish::Restore(restored), .. }) if *restored == plan));
        assert!(matches!(
            heard[1..],
            [ToLobby::Signal(_, Signal::Offer(..)), ToLobby::Signal(_, Signal::Candidate(..))]
        ));
    }
}
