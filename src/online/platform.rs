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
    use std::sync::{Arc, Mutex, mpsc};

    use async_tungstenite::tungstenite::Message;
    use async_tungstenite::tungstenite::protocol::WebSocketConfig;
    use async_tungstenite::{WebSocketStream, smol};
    use futures_rustls::TlsConnector;
    use futures_rustls::rustls::crypto::{CryptoProvider, ring};
    use futures_rustls::rustls::{ClientConfig, RootCertStore};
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

    /// Uses the game's provider if it has installed one. Left to choose, rustls panics in a program that links two.
    fn tls() -> Result<TlsConnector, String> {
        #[allow(deprecated, reason = "it is the provider that WebRTC links")]
        let provider = CryptoProvider::get_default().cloned().unwrap_or_else(|| Arc::new(ring::default_provider()));
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        let settings = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let settings = settings.map_err(|error| error.to_string())?.with_root_certificates(roots);
        Ok(Arc::new(settings.with_no_client_auth()).into())
    }

    pub struct Socket(WebSocketStream<smol::ConnectStream>);

    impl Socket {
        pub async fn open(url: &str) -> Result<Socket, String> {
            let limits =
                WebSocketConfig::default().max_message_size(Some(super::LONGEST)).max_frame_size(Some(super::LONGEST));
            let tls = url.starts_with("wss:").then(tls).transpose()?;
            let opened = smol::connect_async_with_tls_connector_and_config(url, tls, Some(limits)).await;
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

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::io::Read;
    use std::net::TcpListener;

    use futures_rustls::rustls::crypto::CryptoProvider;

    use super::*;

    /// Left to choose, rustls makes its choice the process's default, or panics if the game has linked a second provider.
    #[test]
    fn tls_does_not_leave_the_choice_of_a_provider_to_rustls() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("wss://{}", listener.local_addr().unwrap());
        let client = std::thread::spawn(move || futures_executor::block_on(Socket::open(&url)).is_err());
        let mut record = [0];
        listener.accept().unwrap().0.read_exact(&mut record).unwrap();
        assert_eq!((record, client.join().unwrap()), ([0x16], true), "a handshake begins, and is cut off");
        assert!(CryptoProvider::get_default().is_none());
    }
}
