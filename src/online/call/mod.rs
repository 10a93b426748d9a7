//! One WebRTC connection, and the signals that set it up.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod native;

use std::io;
use std::time::Duration;

#[cfg(target_family = "wasm")]
use self::browser as imp;
use self::imp::Connection;
pub(super) use self::imp::Packet;
#[cfg(not(target_family = "wasm"))]
use self::native as imp;
use super::line::{Line, Outbox};
use super::{ClientId, Ice};
use crate::signalling::{Signal, sdp};

/// Datagrams that wait for the game. Later ones are lost.
const BACKLOG: usize = 512;
/// The last datagrams get this long to leave.
const FAREWELL: Duration = Duration::from_millis(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Dialling,
    Open,
    Closed,
}

/// Dropping it closes the connection.
pub(super) struct Call {
    number: u32,
    /// How many more signals are read.
    allowance: usize,
    connection: Connection,
}

/// A well-formed signal from the far end.
enum Heard {
    Answer(String),
    Candidate(String),
}

/// Carries one call's signals to the far end. They are rewritten on the way, which keeps them short and leaves out the
/// local address behind a public one.
#[derive(Clone, Debug)]
struct Courier {
    peer: ClientId,
    number: u32,
    outbox: Outbox,
}

impl Courier {
    fn describe(&self, description: &str, offer: bool) {
        let signal = if offer { Signal::Offer } else { Signal::Answer };
        self.send(sdp::description(description, offer).map(|it| signal(self.number, it)));
    }

    fn propose(&self, candidate: &str) {
        self.send(sdp::candidate(candidate).map(|it| Signal::Candidate(self.number, it)));
    }

    fn send(&self, signal: Option<Signal>) {
        if let Some(signal) = signal {
            let _ = self.outbox.unbounded_send((self.peer, signal));
        }
    }
}

/// Which of a connection's two channels this end sends on. Each direction has its own: natively, one on which data
/// arrives just before it opens is left reliable and ordered, so that each datagram lost on it would hold up those behind.
fn own_channel(answers: bool) -> usize {
    answers.into()
}

impl Call {
    /// Answers `offer`, or makes one.
    pub fn new(line: &Line, ice: &Ice, peer: ClientId, number: u32, offer: Option<&str>) -> io::Result<Call> {
        let vetted =
            |offer| sdp::description(offer, true).ok_or_else(|| io::Error::other("the offer has no usable keys"));
        let courier = Courier { peer, number, outbox: line.outbox.clone() };
        let connection = Connection::open(&line.tasks, ice, courier, offer.map(vetted).transpose()?)?;
        Ok(Call { number, allowance: 2 * sdp::CANDIDATES, connection })
    }

    /// Takes an answer or a candidate, if it is meant for this call and is well-formed.
    pub fn hear(&mut self, signal: &Signal) {
        let heard = match signal {
            Signal::Answer(number, answer) if *number == self.number => {
                sdp::description(answer, false).map(Heard::Answer)
            }
            Signal::Candidate(number, line) if *number == self.number => sdp::candidate(line).map(Heard::Candidate),
            _ => None,
        };
        if let Some(heard) = heard.filter(|_| self.allowance > 0) {
            self.allowance -= 1;
            self.connection.hear(heard);
        }
    }

    pub fn progress(&mut self) -> Progress {
        self.connection.progress()
    }

    /// Whether it runs through a TURN server, once that is known.
    pub fn is_relayed(&self) -> Option<bool> {
        self.connection.is_relayed()
    }

    pub fn send(&mut self, datagram: &[u8]) -> io::Result<()> {
        self.connection.send(datagram).ok_or(io::ErrorKind::NotConnected.into())
    }

    pub fn receive(&mut self) -> Option<Packet> {
        self.connection.receive()
    }
}
