//! What all connections share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use crate::limits::Quota;
use crate::metrics::Metrics;
use crate::rooms::Rooms;
use crate::settings::Settings;

pub struct Lobby {
    pub settings: Settings,
    /// Becomes true at shutdown. Each connection holds a receiver until it has ended.
    pub closing: watch::Sender<bool>,
    books: Mutex<Books>,
}

/// No work under this lock waits, and none grows with the lobby's size but the sweep and the metrics.
pub struct Books {
    pub rooms: Rooms,
    pub clients: Quota,
    pub metrics: Metrics,
}

impl Lobby {
    pub fn new(settings: Settings) -> Lobby {
        let quota = |most| Quota::new(most, settings.per_address);
        let rooms = Rooms::new(settings.shard.to_ascii_lowercase(), quota(settings.max_rooms));
        let books = Books { rooms, clients: quota(settings.max_clients), metrics: Metrics::default() };
        Lobby { settings, closing: watch::Sender::new(false), books: Mutex::new(books) }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Removes idle rooms, for as long as it is polled.
    pub async fn sweep(&self) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            self.books().rooms.expire(self.settings.idle());
        }
    }
}
