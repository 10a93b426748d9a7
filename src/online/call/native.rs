//! A connection outside a browser. It has a matchbox socket to itself, since that cannot drop or redial a single peer.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use futures_channel::{mpsc, oneshot};
use futures_timer::Delay;
use futures_util::future::{pending, ready, select};
use futures_util::{StreamExt, stream};
pub use matchbox_socket::Packet;
use matchbox_socket::async_trait::async_trait;
use matchbox_socket::{
    PeerEvent, PeerId, PeerRequest, PeerSignal, PeerState, RtcIceServerConfig, SignalingError, Signaller,
    SignallerBuilder, WebRtcChannel, WebRtcSocket,
};

use super::{BACKLOG, Courier, FAREWELL, Heard, Progress, own_channel};
use crate::limits;
use crate::online::Ice;
use crate::online::platform::{self, Tasks};

pub(super) struct Connection {
    progress: Progress,
    socket: WebRtcSocket,
    events: mpsc::UnboundedSender<PeerEvent>,
    outgoing: mpsc::UnboundedSender<(PeerId, Packet)>,
    incoming: mpsc::Receiver<Packet>,
    _stop: oneshot::Sender<Infallible>,
}

/// What the socket calls its only peer.
fn remote() -> PeerId {
    PeerId(Default::default())
}

impl Connection {
    pub fn open(tasks: &Tasks, ice: &Ice, courier: Courier, offer: Option<String>) -> io::Result<Connection> {
        platform::check_network()?;
        let ((events, heard), ours) = (mpsc::unbounded(), own_channel(offer.is_some()));
        let _ = events.unbounded_send(match offer {
            None => PeerEvent::NewPeer(remote()),
            Some(offer) => PeerEvent::Signal { sender: remote(), data: PeerSignal::Offer(offer) },
        });
        let (username, credential) = (Some(ice.username.clone()), Some(ice.password.clone()));
        let (mut socket, work) = WebRtcSocket::builder("")
            // Always set, even when empty: the default names public servers.
            .ice_server(RtcIceServerConfig { urls: ice.urls.clone(), username, credential })
            .signaller_builder(Arc::new(Handover(Mutex::new(Some(Relay { courier, heard })))))
            .signaling_keep_alive_interval(None)
            .add_unreliable_channel()
            .add_unreliable_channel()
            .build();
        let mut channel = |index| socket.take_channel(index).map(WebRtcChannel::split).map_err(io::Error::other);
        let ((outgoing, strays), (unused, arrivals)) = (channel(ours)?, channel(1 - ours)?);
        let arrivals = stream::select(arrivals, strays);
        let ((mut backlog, incoming), (_stop, stop)) = (mpsc::channel(BACKLOG), oneshot::channel());
        let keep_open = (outgoing.clone(), unused);
        tasks.spawn(async move {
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
        Ok(Connection { progress: Progress::Dialling, socket, events, outgoing, incoming, _stop })
    }

    pub fn hear(&mut self, heard: Heard) {
        let data = match heard {
            Heard::Answer(answer) => PeerSignal::Answer(answer),
            Heard::Candidate(line) => {
                let json = serde_json::json!({ "candidate": line, "sdpMid": "0", "sdpMLineIndex": 0 });
                PeerSignal::IceCandidate(json.to_string())
            }
        };
        let _ = self.events.unbounded_send(PeerEvent::Signal { sender: remote(), data });
    }

    pub fn progress(&mut self) -> Progress {
        self.progress = match self.socket.try_update_peers().map(|changes| changes.last().map(|(_, state)| *state)) {
            Ok(None) => self.progress,
            Ok(Some(PeerState::Connected)) => Progress::Open,
            Ok(Some(PeerState::Disconnected)) | Err(_) => Progress::Closed,
        };
        self.progress
    }

    pub fn is_relayed(&self) -> Option<bool> {
        self.socket.is_relayed(remote())
    }

    pub fn send(&mut self, datagram: &[u8]) -> Option<()> {
        self.outgoing.unbounded_send((remote(), Packet::copy_from_slice(datagram))).ok()
    }

    pub fn receive(&mut self) -> Option<Packet> {
        self.incoming.try_recv().ok()
    }
}

/// Stands in for the socket's signalling server.
#[derive(Debug)]
struct Relay {
    courier: Courier,
    heard: mpsc::UnboundedReceiver<PeerEvent>,
}

#[async_trait]
impl Signaller for Relay {
    async fn send(&mut self, request: PeerRequest) -> Result<(), SignalingError> {
        let PeerRequest::Signal { data, .. } = request else { return Ok(()) };
        match data {
            PeerSignal::Offer(offer) => self.courier.describe(&offer, true),
            PeerSignal::Answer(answer) => self.courier.describe(&answer, false),
            PeerSignal::IceCandidate(json) => {
                let json: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
                self.courier.propose(json["candidate"].as_str().unwrap_or_default());
            }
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

#[async_trait]
impl SignallerBuilder for Handover {
    async fn new_signaller(&self, _: Option<u16>, _: String) -> Result<Box<dyn Signaller>, SignalingError> {
        let relay = self.0.lock().ok().and_then(|mut relay| relay.take());
        Ok(Box::new(relay.ok_or_else(|| SignalingError::UserImplementationError("a call is made once".into()))?))
    }
}
