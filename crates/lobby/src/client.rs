//! One client's conversation, from its hello until it goes.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::extract::ws::{Message, WebSocket};
use futures_util::StreamExt;
use futures_util::stream::SplitStream;
use matchbox_signaling::common_logic::{SignalingChannel, try_send};
use matchbox_signaling::{NoCallbacks, SignalingState, SignalingTopology, WsStateMeta};
use tickback::signalling::{BEAT, MESSAGE, Refusal, RoomCode, SILENCE, ToClient, ToLobby, Wish};
use tokio::time::{Instant, interval_at, sleep_until};

use crate::limits::{Origin, Pace};
use crate::lobby::Lobby;
use crate::metrics;
use crate::room::text;

/// How long a new connection has for its hello.
const HELLO: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Client {
    pub lobby: Arc<Lobby>,
    pub origin: Origin,
}

impl SignalingState for Client {}

/// The topology: rooms, within which clients may signal each other.
pub struct Conversation;

#[async_trait]
impl SignalingTopology<NoCallbacks, Client> for Conversation {
    async fn state_machine(
        WsStateMeta { room: version, sender, mut receiver, state, .. }: WsStateMeta<NoCallbacks, Client>,
    ) {
        let refusal = match Visit::begin(&state, &sender, &version) {
            Ok(mut visit) => visit.converse(&mut receiver).await.err(),
            Err(refusal) => Some(refusal),
        };
        if let Some(refusal) = refusal {
            tracing::debug!(origin = ?state.origin, reason = metrics::reason(&refusal), "refused");
            state.lobby.books().metrics.count(&refusal);
            let _ = try_send(&sender, text(&ToClient::Refused(refusal)));
        }
        let _ = try_send(&sender, Message::Close(None));
        // Closing on unread bytes resets the connection, and the client might then never read why.
        let _ = tokio::time::timeout(Duration::from_secs(1), receiver.take(1000).count()).await;
    }
}

/// What a client holds. It is given back however the conversation ends.
struct Visit<'a> {
    client: &'a Client,
    sender: &'a SignalingChannel,
    room: Option<RoomCode>,
    said_goodbye: bool,
}

fn invalid(cause: impl ToString) -> Refusal {
    Refusal::Invalid(cause.to_string().chars().take(200).collect())
}

impl<'a> Visit<'a> {
    fn begin(client: &'a Client, sender: &'a SignalingChannel, version: &str) -> Result<Visit<'a>, Refusal> {
        if version.parse() != Ok(tickback::signalling::VERSION) {
            return Err(Refusal::Protocol(tickback::signalling::VERSION));
        }
        client.lobby.books().clients.take(client.origin)?;
        Ok(Visit { client, sender, room: None, said_goodbye: false })
    }

    fn send(&self, message: &ToClient) {
        let _ = try_send(self.sender, text(message));
    }

    async fn converse(&mut self, receiver: &mut SplitStream<WebSocket>) -> Result<(), Refusal> {
        let (mut pace, mut deadline) = (Pace::new(), Instant::now() + HELLO);
        let mut beat = interval_at(Instant::now() + BEAT, BEAT);
        let mut closing = self.client.lobby.closing.subscribe();
        loop {
            let message = tokio::select! {
                message = receiver.next() => message,
                _ = beat.tick() => {
                    self.send(&ToClient::Beat);
                    continue;
                }
                () = sleep_until(deadline) => return Ok(()),
                _ = closing.wait_for(|&closing| closing) => return Ok(()),
            };
            match message {
                Some(Ok(Message::Text(text))) => {
                    pace.count(text.len())?;
                    if !self.act(serde_json::from_str(&text).map_err(invalid)?)? {
                        return Ok(());
                    }
                    deadline = Instant::now() + SILENCE;
                }
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => pace.count(0)?,
                Some(Ok(Message::Binary(_))) => return Err(invalid("a message is JSON text")),
                None | Some(Ok(Message::Close(_))) => return Ok(()),
                Some(Err(error)) => match error.into_inner().downcast_ref() {
                    Some(tungstenite::Error::Capacity(_)) => {
                        return Err(invalid(format!("a message is at most {MESSAGE} bytes")));
                    }
                    _ => return Ok(()),
                },
            }
        }
    }

    /// Returns whether the conversation goes on.
    fn act(&mut self, message: ToLobby) -> Result<bool, Refusal> {
        let lobby = &self.client.lobby;
        match (message, &self.room) {
            (ToLobby::Hello(hello), None) => {
                hello.fault().map_or(Ok(()), |fault| Err(invalid(fault)))?;
                if matches!(hello.wish, Wish::List) {
                    let list = lobby.books().rooms.list(&hello.build.game);
                    self.send(&ToClient::List(list));
                    return Ok(false);
                }
                self.send(&ToClient::Ice(lobby.settings.ice(hello.secret)));
                self.room = Some(lobby.books().rooms.enter(&hello, self.client.origin, self.sender.clone())?);
            }
            (ToLobby::Signal(to, signal), Some(code)) => {
                let mut books = lobby.books();
                books.metrics.signals += 1;
                let members = books.rooms.get(code).map_or(&[][..], |room| &room.members);
                let from = members.iter().find(|member| member.sender.same_channel(self.sender));
                if let Some((from, to)) = from.zip(members.iter().find(|member| member.id == to)) {
                    to.send(text(&ToClient::Signal(from.id, signal)));
                }
            }
            (ToLobby::Beat, Some(_)) => {}
            (ToLobby::Leave, _) => self.said_goodbye = true,
            _ => return Err(invalid("a hello comes first, and once")),
        }
        Ok(!self.said_goodbye)
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let mut books = self.client.lobby.books();
        books.clients.give_back(self.client.origin);
        if let Some(code) = &self.room {
            books.rooms.leave(code, self.sender, self.said_goodbye);
        }
    }
}
