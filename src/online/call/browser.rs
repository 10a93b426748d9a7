//! A connection in a browser, made with the browser's own API.
//!
//! There `matchbox_socket` says nothing until every STUN and TURN server has answered or timed out, and never closes a
//! connection, of which a page may have only so many.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_channel::mpsc;
use futures_timer::Delay;
use futures_util::StreamExt;
use futures_util::future::{Either, select, try_join};
use js_sys::{Array, ArrayBuffer, Function, Map, Reflect, Uint8Array};
use wasm_bindgen::prelude::{Closure, JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    MessageEvent, RtcConfiguration, RtcDataChannel, RtcDataChannelInit, RtcDataChannelState, RtcDataChannelType,
    RtcIceCandidateInit, RtcIceConnectionState, RtcIceServer, RtcPeerConnection, RtcPeerConnectionIceEvent, RtcSdpType,
    RtcSessionDescriptionInit,
};

use super::{BACKLOG, Courier, FAREWELL, Heard, Progress, own_channel};
use crate::limits;
use crate::online::Ice;
use crate::online::platform::Tasks;

pub type Packet = Vec<u8>;

/// How often the browser is asked which path it uses.
const SURVEY: Duration = Duration::from_secs(1);

/// The browser's objects cannot be sent between threads, so a task owns them, and this talks to it.
pub(super) struct Connection {
    state: Shared,
    signals: mpsc::UnboundedSender<Heard>,
    outgoing: mpsc::UnboundedSender<Packet>,
    incoming: mpsc::Receiver<Packet>,
}

struct State {
    progress: Progress,
    relayed: Option<bool>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<State>>);

impl Shared {
    fn get(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Connection {
    pub fn open(tasks: &Tasks, ice: &Ice, courier: Courier, offer: Option<String>) -> io::Result<Connection> {
        let state = Shared(Arc::new(Mutex::new(State { progress: Progress::Dialling, relayed: None })));
        let ((signals, heard), (outgoing, unsent)) = (mpsc::unbounded(), mpsc::unbounded());
        let (backlog, incoming) = mpsc::channel(BACKLOG);
        let peer = Peer::new(ice, courier, state.clone(), backlog).map_err(|it| io::Error::other(format!("{it:?}")))?;
        tasks.spawn(async move {
            let sending = peer.send_all(own_channel(offer.is_some()), unsent);
            let upkeep = try_join(peer.negotiate(offer, heard), peer.survey());
            if let Either::Right((Err(error), _)) = select(pin!(sending), pin!(upkeep)).await {
                tracing::debug!(error = text(&error, "name"), "the browser gave a call up");
            }
        })?;
        Ok(Connection { state, signals, outgoing, incoming })
    }

    pub fn hear(&mut self, heard: Heard) {
        let _ = self.signals.unbounded_send(heard);
    }

    pub fn progress(&mut self) -> Progress {
        self.state.get().progress
    }

    pub fn is_relayed(&self) -> Option<bool> {
        self.state.get().relayed
    }

    pub fn send(&mut self, datagram: &[u8]) -> Option<()> {
        self.outgoing.unbounded_send(datagram.to_vec()).ok()
    }

    pub fn receive(&mut self) -> Option<Packet> {
        self.incoming.try_recv().ok()
    }
}

type Handler = Closure<dyn FnMut(JsValue)>;

/// Dropping it closes the connection.
struct Peer {
    connection: RtcPeerConnection,
    channels: [RtcDataChannel; 2],
    courier: Courier,
    state: Shared,
    /// For a change of state, a candidate, and a datagram.
    handlers: [Handler; 3],
}

fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

fn text(object: &JsValue, name: &str) -> String {
    field(object, name).as_string().unwrap_or_default()
}

fn description(kind: RtcSdpType, sdp: &str) -> RtcSessionDescriptionInit {
    let description = RtcSessionDescriptionInit::new(kind);
    description.set_sdp(sdp);
    description
}

fn settings(ice: &Ice) -> RtcConfiguration {
    let server = |url: &String| {
        let server = RtcIceServer::new();
        server.set_urls(&url.into());
        server.set_username(&ice.username);
        server.set_credential(&ice.password);
        server
    };
    let settings = RtcConfiguration::new();
    settings.set_ice_servers(&ice.urls.iter().map(server).collect::<Array>());
    settings
}

/// Unreliable, unordered, and agreed beforehand by its number, as a native peer's is.
fn channel(connection: &RtcPeerConnection, number: u16) -> RtcDataChannel {
    let settings = RtcDataChannelInit::new();
    settings.set_ordered(false);
    settings.set_max_retransmits(0);
    settings.set_negotiated(true);
    settings.set_id(number);
    let channel = connection.create_data_channel_with_data_channel_dict("tickback", &settings);
    channel.set_binary_type(RtcDataChannelType::Arraybuffer);
    channel
}

fn progress(connection: &RtcPeerConnection, channels: &[RtcDataChannel; 2]) -> Progress {
    use RtcDataChannelState::{Connecting, Open};
    match channels.each_ref().map(RtcDataChannel::ready_state) {
        _ if connection.ice_connection_state() == RtcIceConnectionState::Failed => Progress::Closed,
        [Open, Open] => Progress::Open,
        [Connecting | Open, Connecting | Open] => Progress::Dialling,
        _ => Progress::Closed,
    }
}

/// Whether either end of the path in use is a TURN server.
fn is_relayed(report: &Map) -> Option<bool> {
    // Firefox marks the pair itself. Others name it in the entry for the transport.
    let pair = report.values().into_iter().flatten().find_map(|entry| {
        let named = report.get(&field(&entry, "selectedCandidatePairId"));
        if field(&entry, "selected").is_truthy() { Some(entry) } else { named.is_object().then_some(named) }
    })?;
    let is_relay = |end| text(&report.get(&field(&pair, end)), "candidateType") == "relay";
    Some(is_relay("localCandidateId") || is_relay("remoteCandidateId"))
}

impl Peer {
    fn new(ice: &Ice, courier: Courier, state: Shared, mut backlog: mpsc::Sender<Packet>) -> Result<Peer, JsValue> {
        let connection = RtcPeerConnection::new_with_configuration(&settings(ice))?;
        let channels = [0, 1].map(|number| channel(&connection, number));
        let (watched, shared, sender) = ((connection.clone(), channels.clone()), state.clone(), courier.clone());
        let on_change = Handler::new(move |_| shared.get().progress = progress(&watched.0, &watched.1));
        // Each goes out as it is found, so a server that does not answer holds nothing up.
        let on_candidate = Handler::new(move |event: JsValue| {
            if let Some(found) = event.unchecked_into::<RtcPeerConnectionIceEvent>().candidate() {
                sender.propose(&found.candidate());
            }
        });
        let on_datagram = Handler::new(move |event: JsValue| {
            let data = event.unchecked_into::<MessageEvent>().data().dyn_into::<ArrayBuffer>().ok();
            if let Some(data) = data.filter(|data| data.byte_length() as usize <= limits::DATAGRAM) {
                let _ = backlog.try_send(Uint8Array::new(&data).to_vec());
            }
        });
        let peer = Peer { connection, channels, courier, state, handlers: [on_change, on_candidate, on_datagram] };
        peer.listen(peer.handlers.each_ref().map(|handler| Some(handler.as_ref().unchecked_ref())));
        Ok(peer)
    }

    fn listen(&self, [on_change, on_candidate, on_datagram]: [Option<&Function>; 3]) {
        self.connection.set_oniceconnectionstatechange(on_change);
        self.connection.set_onicecandidate(on_candidate);
        for channel in &self.channels {
            channel.set_onopen(on_change);
            channel.set_onclose(on_change);
            channel.set_onmessage(on_datagram);
        }
    }

    async fn negotiate(&self, offer: Option<String>, mut heard: mpsc::UnboundedReceiver<Heard>) -> Result<(), JsValue> {
        let connection = &self.connection;
        let (kind, made) = match &offer {
            Some(offer) => {
                JsFuture::from(connection.set_remote_description(&description(RtcSdpType::Offer, offer))).await?;
                (RtcSdpType::Answer, connection.create_answer())
            }
            None => (RtcSdpType::Offer, connection.create_offer()),
        };
        let sdp = text(&JsFuture::from(made).await?, "sdp");
        // Before the search for candidates begins, since the far end drops those that come first.
        self.courier.describe(&sdp, offer.is_none());
        JsFuture::from(connection.set_local_description(&description(kind, &sdp))).await?;
        while let Some(heard) = heard.next().await {
            let taken = match heard {
                Heard::Answer(answer) => connection.set_remote_description(&description(RtcSdpType::Answer, &answer)),
                Heard::Candidate(line) => {
                    let candidate = RtcIceCandidateInit::new(&line);
                    candidate.set_sdp_m_line_index(Some(0));
                    connection.add_ice_candidate_with_opt_rtc_ice_candidate_init(Some(&candidate))
                }
            };
            // One that is refused, such as a second answer, spoils nothing.
            let _ = JsFuture::from(taken).await;
        }
        Ok(())
    }

    async fn survey(&self) -> Result<Infallible, JsValue> {
        loop {
            let report = JsFuture::from(self.connection.get_stats()).await?;
            self.state.get().relayed = is_relayed(report.unchecked_ref());
            Delay::new(SURVEY).await;
        }
    }

    /// Ends when the call has been dropped.
    async fn send_all(&self, channel: usize, mut unsent: mpsc::UnboundedReceiver<Packet>) {
        while let Some(datagram) = unsent.next().await {
            let _ = self.channels[channel].send_with_u8_array(&datagram);
        }
        Delay::new(FAREWELL).await;
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // The browser must not call a handler that is gone.
        self.listen([None; 3]);
        self.connection.close();
        self.state.get().progress = Progress::Closed;
    }
}
