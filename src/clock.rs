//! The system's clock, for games that have none of their own.

#[cfg(not(all(target_family = "wasm", feature = "webrtc")))]
use std::time::Instant;

#[cfg(all(target_family = "wasm", feature = "webrtc"))]
use web_time::Instant;

use crate::Time;

/// A steady clock that starts at zero. In a browser it needs the feature `webrtc`, and cannot sleep.
#[derive(Clone, Copy, Debug)]
pub struct Clock(Instant);

impl Clock {
    /// A clock that starts now.
    pub fn start() -> Clock {
        Clock(Instant::now())
    }

    /// The present moment.
    pub fn now(&self) -> Time {
        self.0.elapsed().into()
    }

    /// Blocks the thread until `moment`, such as [`Match::next_update`](crate::Match::next_update).
    pub fn sleep_until(&self, moment: Time) {
        std::thread::sleep(moment.since(self.now()));
    }
}
