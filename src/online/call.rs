//! One WebRTC connection. It has a matchbox socket to itself, since that cannot drop or redial a single peer.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_channel::{mpsc, oneshot};
use futures_timer::Delay;
use futures_util::future::{pending, ready, select};
use futures_util::{StreamExt, stream};
use matchbox_socket::async_trait::async_trait;
use matchbox_socket::{
    Packet, PeerEvent, PeerId, PeerRequest, PeerSignal, PeerState, RtcIceServerConfig, SignalingError, Signaller,
    SignallerBuilder, WebRtcChannel, WebRtcSocket,
};

use super::line::{Line, Outbox};
use super::{ClientId, Ice, platform};
use crate::limits;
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

pub(super) struct Call {
    pub number: u32,
    progress: Progress,
    socket: WebRtcSocket,
    events: mpsc::UnboundedSender<PeerEvent>,
    /// How many more signals are read.
    allowance: usize,
    outgoing: mpsc::UnboundedSender<(PeerId, Packet)>,
    incoming: mpsc::Receiver<Packet>,
    _stop: oneshot::Sender<Infallible>,
}

/// What the socket calls its only peer.
fn remote() -> PeerId {
    PeerId(Default::default())
}

impl Call {
    /// Answers `offer`, or makes one.
    pub fn new(line: &Line, ice: &Ice, peer: ClientId, number: u32, offer: Option<&str>) -> io::Result<Call> {
        let first = match offer.map(|offer| sdp::description(offer, true)) {
            None => PeerEvent::NewPeer(remote()),
            Some(Some(offer)) => PeerEvent::Signal { sender: remote(), data: PeerSignal::Offer(offer) },
            Some(None) => return Err(io::Error::other("the offer has no usable keys")),
        };
        platform::check_network()?;
        let (events, heard) = mpsc::unbounded();
        let _ = events.unbounded_send(first);
        let relay = Relay { peer, number, heard, outbox: line.outbox.clone() };
        let (username, credential) = (Some(ice.username.clone()), Some(ice.password.clone()));
        let (mut socket, work) = WebRtcSocket::builder("")
            // Always set, even when empty: the default names public servers.
            .ice_server(RtcIceServerConfig { urls: ice.urls.clone(), username, credential })
            .signaller_builder(Arc::new(Handover(Mutex::new(Some(relay)))))
            .signaling_keep_alive_interval(None)
            .add_unreliable_channel()
            .add_unreliable_channel()
            .build();
        // Each direction has a channel of its own. Natively, one on which data arrives just before it opens is left
        // reliable and ordered, so that each datagram lost on it would hold up those behind.
        let mut channel = |index| socket.take_channel(index).map(WebRtcChannel::split).map_err(io::Error::other);
        let ours = usize::from(offer.is_some());
        let ((outgoing, strays), (unused, arrivals)) = (channel(ours)?, channel(1 - ours)?);
        let arrivals = stream::select(arrivals, strays);
        let ((mut backlog, incoming), (_stop, stop)) = (mpsc::channel(BACKLOG), oneshot::channel());
        let keep_open = (outgoing.clone(), unused);
        line.tasks.spawn(async move {
            // The socket's own queue has no bound.
            let forward = arrivals.for_each(|(_, packet): (PeerId, Packet)| {
                if packet.len() <= limits::DATAGRAM {
                    let _ = backlog.try_send(packet);
                }
                ready(())
            });
            let farewell = async {
                let _ = stop.await;
                Delay::new(FAREWELL).await;
            };
            select(work, select(pin!(forward), pin!(farewell))).await;
            drop(keep_open);
        })?;
        let (progress, allowance) = (Progress::Dialling, 2 * sdp::CANDIDATES);
        Ok(Call { number, progress, socket, events, allowance, outgoing, incoming, _stop })
    }

    /// Takes an answer or a candidate, if it is meant for this call and is well-formed.
    pub fn hear(&mut self, signal: &Signal) {
        let data = match signal {
            Signal::Answer(number, answer) if *number == self.number => {
                sdp::description(answer, false).map(PeerSignal::Answer)
            }
            Signal::Candidate(number, line) if *number == self.number => sdp::candidate(line).map(|line| {
                let json = serde_json::json!({ "candidate": line, "sdpMid": "0", "sdpMLineIndex": 0 });
                PeerSignal::IceCandidate(json.to_string())
            }),
            _ => None,
        };
        if let Some(data) = data.filter(|_| self.allowance > 0) {
            self.allowance -= 1;
            let _ = self.events.unbounded_send(PeerEvent::Signal { sender: remote(), data });
        }
    }

    pub fn progress(&mut self) -> Progress {
        self.progress = match self.socket.try_update_peers().map(|changes| changes.last().map(|(_, state)| *state)) {
            Ok(None) => self.progress,
            Ok(Some(PeerState::Connected)) => Progress::Open,
            Ok(Some(PeerState::Disconnected)) | Err(_) => Progress::Closed,
        };
        self.progress
    }

    /// Whether it runs through a TURN server, once that is known.
    pub fn is_relayed(&self) -> Option<bool> {
        self.socket.is_relayed(remote())
    }

    pub fn send(&mut self, datagram: &[u8]) -> io::Result<()> {
        let packet = (remote(), Packet::copy_from_slice(datagram));
        self.outgoing.unbounded_send(packet).map_err(|_| io::ErrorKind::NotConnected.into())
    }

    pub fn receive(&mut self) -> Option<Packet> {
        self.incoming.try_recv().ok()
    }

    /// Gives the call up. Returns whether it had to be left running: in a browser the socket cannot close its
    /// connection, and panics if that opens after it is gone.
    pub fn hang_up(mut self) -> bool {
        let leak = cfg!(target_family = "wasm") && self.progress() == Progress::Dialling;
        if leak {
            self.incoming.close();
            std::mem::forget(self);
        }
        leak
    }
}

/// Carries one call's signals over the line to the lobby.
#[derive(Debug)]
struct Relay {
    peer: ClientId,
    number: u32,
    heard: mpsc::UnboundedReceiver<PeerEvent>,
    outbox: Outbox,
}

#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl Signaller for Relay {
    async fn send(&mut self, request: PeerRequest) -> Result<(), SignalingError> {
        let PeerRequest::Signal { data, .. } = request else { return Ok(()) };
        // Rewritten here too, which keeps them short and leaves out the local address behind a public one.
        let signal = match data {
            PeerSignal::Offer(offer) => sdp::description(&offer, true).map(|it| Signal::Offer(self.number, it)),
            PeerSignal::Answer(answer) => sdp::description(&answer, false).map(|it| Signal::Answer(self.number, it)),
            PeerSignal::IceCandidate(json) => {
                let json: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
                json["candidate"].as_str().and_then(sdp::candidate).map(|it| Signal::Candidate(self.number, it))
            }
        };
        if let Some(signal) = signal {
            let _ = self.outbox.unbounded_send((self.peer, signal));
        }
        Ok(())
    }

    /// It never fails, so the socket never learns that a lobby is gone.
    async fn next_message(&mut self) -> Result<PeerEvent, SignalingError> {
        match self.heard.next().await {
            Some(event) => Ok(event),
            None => pending().await,
        }
    }
}

#[derive(Debug)]
struct Handover(Mutex<Option<Relay>>);

#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl SignallerBuilder for Handover {
    async fn new_signaller(&self, _: Option<u16>, _: String) -> Result<Box<dyn Signaller>, SignalingError> {
        let relay = self.0.lock().ok().and_then(|mut relay| relay.take());
        Ok(Box::new(relay.ok_or_else(|| SignalingError::UserImplementationError("a call is made once".into()))?))
    }
}
