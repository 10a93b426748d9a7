//! What the game has been told of a remote player or spectator, so that its events come once each and in GGPO's order.

use std::ffi::c_int;
use std::time::Duration;

use tickback::Time;

use super::abi::{Event, Handle};
use super::client::Client;
use crate::transport::TbAddress;

/// GGPO counts this many round trips, and has an event for each.
const STEPS: c_int = 5;

/// After how much silence a peer is dropped, and the game is warned. With zero, never.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub timeout: Duration,
    pub notify_start: Duration,
}

pub(super) struct Remote {
    pub handle: Handle,
    /// There is none in a room.
    pub address: Option<TbAddress>,
    pub silent_since: Option<Time>,
    steps: c_int,
    interrupted: bool,
    gone: bool,
}

impl Remote {
    pub fn new(handle: Handle, address: Option<TbAddress>) -> Remote {
        Remote { handle, address, silent_since: None, steps: 0, interrupted: false, gone: false }
    }

    pub fn is_gone(&self) -> bool {
        self.gone
    }

    pub fn connect(&mut self, client: &Client) {
        self.reach(client, 1);
    }

    pub fn synchronize(&mut self, client: &Client) {
        self.reach(client, STEPS);
    }

    fn reach(&mut self, client: &Client, steps: c_int) {
        while self.steps < steps && !self.gone {
            self.steps += 1;
            if self.steps == 1 {
                client.raise(Event::connected(self.handle));
            }
            client.raise(match self.steps {
                STEPS => Event::synchronized(self.handle),
                count => Event::synchronizing(self.handle, count, STEPS),
            });
        }
    }

    /// Tells the game if the silence has become too long, or has ended.
    #[inline]
    pub fn mind_silence(&mut self, client: &Client, now: Time, Patience { timeout, notify_start }: Patience) {
        let warns = !timeout.is_zero() && !notify_start.is_zero();
        let interrupted = warns && self.silent_since.is_some_and(|since| now.since(since) > notify_start);
        if !self.gone && std::mem::replace(&mut self.interrupted, interrupted) != interrupted {
            let left = timeout.saturating_sub(notify_start).as_millis() as c_int;
            client.raise(if interrupted { Event::interrupted(self.handle, left) } else { Event::resumed(self.handle) });
        }
    }

    pub fn disconnect(&mut self, client: &Client) {
        if !std::mem::replace(&mut self.gone, true) {
            client.raise(Event::disconnected(self.handle));
        }
    }
}
