//! The socket that ggrs is given. No bytes from the network reach ggrs: its messages are taken apart on the way out
//! and built afresh on the way in, because it trusts whatever they hold.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codec;

/// The layout of `ggrs::Message`, whose fields are private: a number that names the session, and a body.
type Layout = (u16, Body);

#[derive(Serialize, Deserialize)]
pub(super) enum Body {
    SyncRequest(u32),
    SyncReply(u32),
    Input { statuses: Vec<(bool, i32)>, disconnect: bool, start: i32, acknowledged: i32, packed: Vec<u8> },
    InputAck(i32),
    QualityReport(i16, u128),
    QualityReply(u128),
    ChecksumReport(u128, i32),
    KeepAlive,
}

fn recast<T: DeserializeOwned>(value: &impl Serialize) -> T {
    codec::decode(&codec::encode(value)).expect("`Layout` is that of the pinned version of ggrs")
}

/// Messages, each with the index of the peer that it is to or from.
#[derive(Default)]
pub(super) struct Queues {
    pub outgoing: Vec<(usize, Body)>,
    pub incoming: Vec<(usize, Body)>,
}

#[derive(Clone, Default)]
pub(super) struct Socket(Arc<Mutex<Queues>>);

impl Socket {
    pub fn queues(&self) -> MutexGuard<'_, Queues> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ggrs::NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &ggrs::Message, to: &usize) {
        match recast::<Layout>(message).1 {
            // The link has shaken hands already. ggrs would take five more round trips, timed by the wall clock.
            Body::SyncRequest(nonce) => self.queues().incoming.push((*to, Body::SyncReply(nonce))),
            body => self.queues().outgoing.push((*to, body)),
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, ggrs::Message)> {
        self.queues().incoming.drain(..).map(|(from, body)| (from, recast(&(1u16, body)))).collect()
    }
}
