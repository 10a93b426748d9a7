//! A `ggrs::P2PSession` exchanges, predicts and confirms the inputs, and this fills the log from it.
//!
//! ggrs tells of inputs only while it is asked to advance, which takes a new local input unless it is stalled. So it
//! must stall whenever this peer does. With the window plus one it does, but for its very first frames, where it runs
//! one further. A blank frame before our frame 0 takes that up: ggrs's frame `n + 1` is our frame `n`.

use std::collections::VecDeque;
use std::time::Duration;

use ggrs::{GgrsRequest, InputStatus, P2PSession, PlayerType, SessionBuilder, SessionState};

use super::channel::{Channel, Shape};
use super::socket::{Body, Socket};
use crate::codec::{Malformed, Reader};
use crate::input::InputLog;
use crate::session::foreign::Foreign;
use crate::{Frame, Seat, Seats, limits};

/// ggrs drops no one: it would panic if the survivors held different frames. The links keep the timeouts.
const NEVER: Duration = Duration::from_secs(100 * 365 * 86_400);
/// How far past its current frame ggrs is given a peer's inputs. Its queues hold 128, the window's included.
const AHEAD: u64 = 64;
/// ggrs counts frames in 31 bits. No input past this is taken, so the match stalls and ends before they wrap.
const LAST_FRAME: u64 = i32::MAX as u64 - 1024;

/// An input XORed with the neutral one, which is thus what ggrs makes up by default.
type Padded = [u64; limits::INPUT / 8];

struct Types;

impl ggrs::Config for Types {
    type Input = Padded;
    type InputPredictor = ggrs::PredictRepeatLast;
    /// The timeline keeps the snapshots.
    type State = ();
    type Address = usize;
}

pub(super) struct Ggrs {
    session: P2PSession<Types>,
    socket: Socket,
    /// By a peer's index among the members. This peer has none.
    channels: Vec<Option<Channel>>,
    /// The seat of each of ggrs's players, and which of them are local.
    seats: Vec<Seat>,
    local: Seats,
    delay: u64,
    neutral: Vec<u8>,
    /// The inputs that ggrs last gave for each of its frames from `first` on. It confirms a right guess silently.
    issued: VecDeque<Vec<(Padded, InputStatus)>>,
    first: u64,
}

impl Ggrs {
    /// A session among peers with these seats, none empty, of which this is number `me`.
    pub fn new(peers: &[Seats], me: usize, window: u32, delay: u32, neutral: &[u8]) -> Ggrs {
        let players: Vec<_> = (0..peers.len()).flat_map(|at| peers[at].iter().map(move |seat| (at, seat))).collect();
        let socket = Socket::default();
        let builder = SessionBuilder::new()
            .with_max_prediction_window(window as usize + 1)
            .with_input_delay(delay as usize)
            .with_disconnect_timeout(NEVER)
            .with_disconnect_notify_delay(NEVER)
            .with_num_players(players.len());
        let builder = players.iter().enumerate().fold(builder, |builder, (player, &(at, _))| {
            builder?.add_player(if at == me { PlayerType::Local } else { PlayerType::Remote(at) }, player)
        });
        let session = builder.and_then(|builder| builder.start_p2p_session(socket.clone()));
        let mut session = session.expect("every player was added once");
        while session.current_state() != SessionState::Running {
            session.poll_remote_clients();
        }
        let shape = |at: usize| Shape::new(peers[at], neutral.len());
        Ggrs {
            session,
            socket,
            channels: (0..peers.len()).map(|at| (at != me).then(|| Channel::new(shape(me), shape(at)))).collect(),
            seats: players.into_iter().map(|(_, seat)| seat).collect(),
            local: peers[me],
            delay: delay.into(),
            neutral: neutral.to_vec(),
            issued: VecDeque::new(),
            first: 0,
        }
    }

    fn current(&self) -> u64 {
        self.session.current_frame() as u64
    }

    /// Returns false if the log does not have them yet.
    fn add_local_inputs(&mut self, log: &InputLog) -> bool {
        let frame = Frame(self.current() + self.delay) - 1;
        for (player, &seat) in self.seats.iter().enumerate().filter(|(_, seat)| self.local.contains(**seat)) {
            let mut input = Padded::default();
            if self.session.current_frame() > 0 {
                if log.known_end(seat) <= frame || frame.0 > LAST_FRAME {
                    return false;
                }
                input = bytemuck::cast(xor(log.input(frame, seat), &self.neutral));
            }
            self.session.add_local_input(player, input.map(u64::from_le)).expect("the player is local");
        }
        true
    }

    /// Returns false if ggrs is stalled. It still makes its corrections then.
    fn run_frame(&mut self) -> bool {
        let before = self.current();
        let mut next = before;
        for request in self.session.advance_frame().expect("ggrs is running and has every local input") {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, None, None),
                GgrsRequest::LoadGameState { frame, .. } => next = frame as u64,
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.issued.truncate((next - self.first) as usize);
                    self.issued.push_back(inputs);
                    next += 1;
                }
            }
        }
        next > before
    }

    fn settle(&mut self, log: &mut InputLog) {
        let confirmed = ((self.session.confirmed_frame() + 1) as u64).min(self.current()) - self.first;
        for (player, &seat) in self.seats.iter().enumerate().filter(|(_, seat)| !self.local.contains(**seat)) {
            // An input that ggrs calls confirmed shows that its guesses before were right.
            let real = self.issued.iter().rposition(|inputs| inputs[player].1 == InputStatus::Confirmed);
            let end = self.first + confirmed.max(real.map_or(0, |last| last as u64 + 1));
            for frame in log.known_end(seat).until(Frame(end) - 1) {
                let input = self.issued[(frame.0 + 1 - self.first) as usize][player].0.map(u64::to_le);
                log.set(frame, seat, &xor(bytemuck::bytes_of(&input), &self.neutral)[..self.neutral.len()]);
            }
        }
        self.issued.drain(..confirmed as usize);
        self.first += confirmed;
    }
}

impl Foreign for Ggrs {
    fn read(&mut self, from: usize, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        let limit = (self.current() + AHEAD).min(LAST_FRAME);
        self.channels[from].as_mut().ok_or(Malformed)?.read(reader, limit)
    }

    fn write(&self, to: usize, room: usize, emit: &mut dyn FnMut(&[u8])) {
        if let Some(channel) = &self.channels[to] {
            channel.write(room, emit);
        }
    }

    fn arrived(&self, from: usize) -> Frame {
        self.channels[from].as_ref().map_or(Frame(0), |channel| Frame(channel.held()) - 1)
    }

    fn advance(&mut self, log: &mut InputLog) -> Frame {
        let lead = self.session.max_prediction() as u64 + u64::from(limits::DELAY) + 2;
        for (from, channel) in self.channels.iter_mut().enumerate() {
            let message = channel.as_mut().and_then(|channel| channel.take_message(self.seats.len(), lead));
            self.socket.queues().incoming.extend(message.map(|message| (from, message)));
        }
        while self.add_local_inputs(log) && self.run_frame() {
            self.settle(log);
        }
        self.settle(log);
        self.session.events().for_each(drop);
        for (to, message) in self.socket.queues().outgoing.drain(..) {
            if let (Body::Input { start, packed, .. }, Some(channel)) = (message, &mut self.channels[to]) {
                channel.replace(start as u64, self.delay, &packed);
            }
        }
        Frame(self.first) - 1
    }
}

fn xor(input: &[u8], neutral: &[u8]) -> [u8; limits::INPUT] {
    let mut result = [0; limits::INPUT];
    result.iter_mut().zip(input.iter().zip(neutral)).for_each(|(result, (a, b))| *result = a ^ b);
    result
}
