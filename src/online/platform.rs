//! Tasks and WebSockets, natively and in a browser.

use std::pin::pin;
use std::time::Duration;

use futures_timer::Delay;
use futures_util::future::{Either, select};

pub(super) use self::imp::{Socket, Tasks, check_network};

/// Bytes in a message from the lobby.
const LONGEST: usize = 1 << 20;

/// The result of `work`, unless `limit` passes first.
pub(super) async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), Delay::new(limit)).await {
        Either::Left((result, _)) => Some(result),
        Either::Right(_) => None,
    }
}

#[cfg(not(target_family = "wasm"))]
mod imp {
    use std::io;
    use std::net::{Ipv4Addr, UdpSocket};
    use std::sync::{Mutex, mpsc};

    use async_tungstenite::tungstenite::Message;
    use async_tungstenite::tungstenite::protocol::WebSocketConfig;
    use async_tungstenite::{WebSocketStream, smol};
    use futures_util::StreamExt;

    /// Background work. Dropping it gives that a moment to say its goodbyes, in case the process ends next.
    pub struct Tasks {
        alive: Option<mpsc::Sender<()>>,
        /// In a mutex only to be `Sync`.
        ended: Mutex<mpsc::Receiver<()>>,
    }

    impl Tasks {
        pub fn new() -> Tasks {
            let (alive, ended) = mpsc::channel();
            Tasks { alive: Some(alive), ended: ended.into() }
        }

        /// Each has a thread of its own, so that a panic in one connection ends no other.
        pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
            let alive = self.alive.clone();
            let run = move || {
                futures_executor::block_on(task);
                drop(alive);
            };
            std::thread::Builder::new().name("tickback online".into()).spawn(run).map(drop)
        }
    }

    impl Drop for Tasks {
        fn drop(&mut self) {
            self.alive = None;
            let _ = self.ended.get_mut().map(|ended| ended.recv_timeout(std::time::Duration::from_millis(200)));
        }
    }

    /// Does what WebRTC does first, and on whose failure `matchbox_socket` panics: joins the group of multicast DNS.
    pub fn check_network() -> io::Result<()> {
        let any = Ipv4Addr::UNSPECIFIED;
        UdpSocket::bind((any, 0))?.join_multicast_v4(&Ipv4Addr::new(224, 0, 0, 251), &any)
    }

    pub struct Socket(WebSocketStream<smol::ConnectStream>);

    impl Socket {
        pub async fn open(url: &str) -> Result<Socket, String> {
            let limits =
                WebSocketConfig::default().max_message_size(Some(super::LONGEST)).max_frame_size(Some(super::LONGEST));
            let opened = smol::connect_async_with_config(url, Some(limits)).await;
            opened.map(|(stream, _)| Socket(stream)).map_err(|error| error.to_string())
        }

        pub async fn send(&mut self, text: String) -> Option<()> {
            self.0.send(Message::text(text)).await.ok()
        }

        /// The next text, or `None` once the connection is lost.
        pub async fn receive(&mut self) -> Option<String> {
            loop {
                if let Message::Text(text) = self.0.next().await?.ok()? {
                    return Some(text.as_str().into());
                }
            }
        }
    }
}

#[cfg(target_family = "wasm")]
mod imp {
    use std::io;

    use futures_util::{SinkExt, StreamExt};
    use ws_stream_wasm::{WsMessage, WsMeta, WsStream};

    pub struct Tasks;

    impl Tasks {
        pub fn new() -> Tasks {
            Tasks
        }

        pub fn spawn(&self, task: impl Future<Output = ()> + 'static) -> io::Result<()> {
            wasm_bindgen_futures::spawn_local(task);
            Ok(())
        }
    }

    pub fn check_network() -> io::Result<()> {
        Ok(())
    }

    pub struct Socket(WsStream);

    impl Socket {
        pub async fn open(url: &str) -> Result<Socket, String> {
            // A browser tells a page no more than this.
            WsMeta::connect(url, None).await.map(|(_, stream)| Socket(stream)).map_err(|_| "no connection".into())
        }

        pub async fn send(&mut self, text: String) -> Option<()> {
            self.0.send(WsMessage::Text(text)).await.ok()
        }

        pub async fn receive(&mut self) -> Option<String> {
            loop {
                if let WsMessage::Text(text) = self.0.next().await? {
                    return (text.len() <= super::LONGEST).then_some(text);
                }
            }
        }
    }
}
