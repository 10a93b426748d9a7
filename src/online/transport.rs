//! Datagrams over WebRTC. A connection is made when the engine sends to a peer, and made anew when it falls silent.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use super::bypass::{self, Bypass};
use super::call::{Call, Packet, Progress};
use super::line::Line;
use super::{ClientId, Ice, Refusal};
use crate::Time;
use crate::signalling::Signal;
use crate::transport::Transport;

/// A peer that has not answered for this long is called again, as after a change of network.
const SILENT: Duration = Duration::from_secs(3);
/// The least time between two knocks, or two calls, to or from one peer.
const CALM: Duration = Duration::from_secs(2);
/// How long a call gets at first. It doubles, in case the network is slow.
const FIRST_TRY: Duration = Duration::from_secs(8);
/// A peer that is neither heard nor sent to for this long is forgotten.
const FORGOTTEN: Duration = Duration::from_secs(120);
const PEERS: usize = 96;

/// The transport of a match that a [`Room`](super::Room) started. It needs the lobby only to make connections.
/// Dropping it leaves the room, and natively waits up to 200 ms for that to go out.
pub struct WebRtc {
    peers: BTreeMap<ClientId, Peer>,
    ice: Option<Ice>,
    calls: u32,
    tended: Option<Time>,
    line: Line,
}

/// How a [`WebRtc`] is connected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Paths {
    /// False while the lobby is out of reach: play goes on without it, but nobody can enter. A lobby that has closed
    /// the room at the end of the match does not count as lost.
    pub lobby: bool,
    /// Peers that are reached directly.
    pub direct: usize,
    /// Peers that are reached through a TURN server.
    pub relayed: usize,
}

#[derive(Default)]
struct Peer {
    open: Option<Call>,
    /// It takes the place of `open` when it connects.
    next: Option<Call>,
    bypass: Bypass,
    wanted: Option<Time>,
    heard: Time,
    knocked: bool,
    answered: Option<Time>,
    /// No call or knock comes before this.
    calm_until: Time,
    /// The calls since it was last heard.
    tries: u32,
}

impl WebRtc {
    pub(super) fn new(line: Line, ice: Option<Ice>) -> WebRtc {
        WebRtc { peers: BTreeMap::new(), ice, calls: 0, tended: None, line }
    }

    /// How it is connected now.
    pub fn paths(&self) -> Paths {
        let calls = || self.peers.values().filter_map(|peer| peer.open.as_ref()?.is_relayed());
        let relayed = calls().filter(|&relayed| relayed).count();
        let board = self.line.board();
        let lobby = board.connected || board.refusal == Some(Refusal::Finished);
        Paths { lobby, direct: calls().count() - relayed, relayed }
    }

    fn peer(&mut self, now: Time, id: ClientId) -> Option<&mut Peer> {
        let admitted = id != self.line.me && (self.peers.len() < PEERS || self.peers.contains_key(&id));
        admitted.then(|| self.peers.entry(id).or_insert_with(|| Peer { heard: now, ..Peer::default() }))
    }

    pub(super) fn want(&mut self, now: Time, id: ClientId) {
        if let Some(peer) = self.peer(now, id) {
            peer.wanted = Some(now);
        }
    }

    fn call(&mut self, id: ClientId, number: u32, offer: Option<&str>) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        let ice = self.ice.clone().unwrap_or_else(|| self.line.board().ice.clone());
        let place = match (bypass::is_bypass(number), offer) {
            (false, _) => &mut peer.next,
            (true, None) => &mut peer.bypass.outbound,
            (true, Some(_)) => &mut peer.bypass.inbound,
        };
        match Call::new(&self.line, &ice, id, number, offer) {
            Ok(call) => *place = Some(call),
            Err(error) => tracing::debug!(?id, %error, "no call can be made"),
        }
    }

    fn hear(&mut self, now: Time, from: ClientId, signal: Signal) {
        let offers = self.line.me < from;
        let Some(peer) = self.peer(now, from) else { return };
        match signal {
            Signal::Knock => peer.knocked = offers,
            Signal::Offer(number, offer) if bypass::is_bypass(number) => {
                if peer.open.is_some() && peer.bypass.may_answer(now) {
                    self.call(from, number, Some(&offer));
                }
            }
            Signal::Answer(number, _) | Signal::Candidate(number, _) if bypass::is_bypass(number) => {
                peer.bypass.hear(&signal)
            }
            Signal::Offer(number, offer) if !offers && peer.may_answer(now) => self.call(from, number, Some(&offer)),
            signal => peer.next.iter_mut().chain(&mut peer.open).for_each(|call| call.hear(&signal)),
        }
    }

    fn tend(&mut self, now: Time) {
        if self.tended.replace(now) == Some(now) {
            return;
        }
        let signals = std::mem::take(&mut self.line.board().signals);
        signals.into_iter().for_each(|(from, signal)| self.hear(now, from, signal));
        let (mut due, board) = (Vec::new(), self.line.board());
        self.peers.retain(|&id, peer| {
            peer.next.take_if(|call| call.progress() == Progress::Closed);
            peer.open.take_if(|call| call.progress() == Progress::Closed);
            if let Some(call) = peer.next.take_if(|call| call.progress() == Progress::Open) {
                (peer.open, peer.heard) = (Some(call), now);
                peer.bypass.tend(now, true);
            }
            let silent = peer.open.is_none() || now.since(peer.heard) > SILENT;
            let needed = silent && peer.wanted.is_some_and(|wanted| now.since(wanted) < CALM);
            let asked = std::mem::take(&mut peer.knocked);
            if (needed || asked) && now >= peer.calm_until && board.connected && board.has(id) {
                if self.line.me < id {
                    peer.calm_until = now + FIRST_TRY * (1 << peer.tries.min(3));
                    peer.tries += 1;
                    due.push((id, false));
                } else {
                    peer.calm_until = now + CALM;
                    let _ = self.line.outbox.unbounded_send((id, Signal::Knock));
                }
            }
            if !silent && board.connected && board.has(id) && peer.bypass.should_offer(now) {
                due.push((id, true));
            }
            peer.bypass.tend(now, false);
            now.since(peer.heard.max(peer.wanted.unwrap_or_default())) < FORGOTTEN
        });
        drop(board);
        for (id, is_bypass) in due {
            self.calls = (self.calls + 1) & bypass::COUNT;
            self.call(id, if is_bypass { bypass::number(self.calls, self.line.me > id) } else { self.calls }, None);
        }
    }
}

impl Peer {
    fn receive(&mut self, now: Time) -> Option<Packet> {
        let packet = self.open.as_mut()?.receive()?;
        self.heard = now;
        if self.next.is_none() {
            (self.tries, self.calm_until) = (0, self.calm_until.min(now + CALM));
        }
        Some(packet)
    }

    /// Counts an offer against the rate at which they are answered.
    fn may_answer(&mut self, now: Time) -> bool {
        let allowed = self.answered.is_none_or(|answered| now.since(answered) >= CALM / 2);
        if allowed {
            self.answered = Some(now);
        }
        allowed
    }
}

impl Transport for WebRtc {
    type Address = ClientId;

    fn send(&mut self, now: Time, to: &ClientId, datagram: &[u8]) -> io::Result<()> {
        self.want(now, *to);
        self.tend(now);
        let call = self.peers.get_mut(to).and_then(|peer| peer.bypass.route(now, datagram).or(peer.open.as_mut()));
        call.ok_or(io::ErrorKind::NotConnected)?.send(datagram)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(ClientId, usize)>> {
        for (&id, peer) in &mut self.peers {
            // The engine refuses a datagram that too many others have overtaken, and that must not happen to an input.
            let Some(packet) = peer.receive(now).or_else(|| peer.bypass.receive(now)) else { continue };
            let length = packet.len().min(buffer.len());
            buffer[..length].copy_from_slice(&packet[..length]);
            return Ok(Some((id, length)));
        }
        // Only now, so that this peer's own pause is not taken for the others' silence.
        self.tend(now);
        Ok(None)
    }

    /// What fits in one packet after the headers of DTLS and SCTP.
    fn max_datagram(&self) -> usize {
        1100
    }

    fn is_secure(&self) -> bool {
        true
    }
}
