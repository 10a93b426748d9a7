//! A player who cannot see the screen.

use tickback::Seat;
use tickback::math::Rng;

/// Holds a direction and at times a button, and changes about five times a second, as a busy player does.
pub struct Bot {
    rng: Rng,
    pad: u16,
}

impl Bot {
    /// The same seed and seat always press the same.
    pub fn new(seed: u64, seat: Seat) -> Bot {
        Bot { rng: Rng::new(seed ^ u64::from(seat.0) << 56), pad: 0 }
    }

    /// Its pad on the next frame.
    pub fn play(&mut self) -> u16 {
        if self.rng.below(12) == 0 {
            let button = [0, 1, 1 << 1, 1 << 8, 1 << 9][self.rng.below(5) as usize];
            self.pad = 0x10 << self.rng.below(4) | button;
        }
        self.pad
    }
}
