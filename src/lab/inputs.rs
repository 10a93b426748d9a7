//! What the lab's players press: a function of seat and frame, so that a peer that returns goes on where it was.

use crate::input::{Input, Script};
use crate::math::Rng;
use crate::{Frame, Seat, limits};

/// Inputs that change one or two bytes at a time, at a given rate.
pub(crate) struct RandomInputs {
    rate: f64,
    seats: Vec<(Rng, Vec<u8>)>,
}

impl RandomInputs {
    pub fn new(seed: u64, rate: f64) -> RandomInputs {
        let mut seeds = Rng::new(seed);
        RandomInputs { rate, seats: (0..limits::SEATS).map(|_| (Rng::new(seeds.next_u64()), Vec::new())).collect() }
    }

    pub fn input<I: Input>(&mut self, seat: Seat, frame: Frame) -> I {
        let ((rng, bytes), at) = (&mut self.seats[seat.index()], frame.0 as usize * I::SIZE);
        while bytes.len() < at + I::SIZE {
            let start = bytes.len();
            match start.checked_sub(I::SIZE) {
                Some(last) => bytes.extend_from_within(last..),
                None => bytes.resize(I::SIZE, 0),
            }
            if chance(rng, self.rate) {
                for _ in 0..I::SIZE.div_ceil(4) {
                    bytes[start + rng.below(I::SIZE as u32) as usize] ^= 1 + rng.below(255) as u8;
                }
            }
        }
        I::decode(&bytes[at..][..I::SIZE]).unwrap_or_else(I::blank)
    }
}

pub(super) fn chance(rng: &mut Rng, share: f64) -> bool {
    f64::from(rng.below(1 << 30)) < share * f64::from(1 << 30)
}

/// A scenario's own inputs: its script, or random ones.
pub(super) fn of<I: Input>(
    scenario: &super::Scenario,
) -> Result<impl FnMut(Seat, Frame) -> I + use<I>, super::InvalidScenario> {
    let mut script = None;
    if let Some(path) = &scenario.inputs {
        let read = script.insert(Script::load(path).map_err(|error| super::InvalidScenario::in_file(path, error))?);
        read.check::<I>().map_err(|error| super::InvalidScenario::in_file(path, error))?;
    }
    let mut random = RandomInputs::new(scenario.seed, scenario.change_rate);
    Ok(move |seat, frame| script.as_ref().map_or_else(|| random.input(seat, frame), |script| script.input(seat, frame)))
}
