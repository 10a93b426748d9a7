//! The game: a frame of the core for each step.

use std::rc::Rc;
use std::time::Duration;

use tickback::state::State;
use tickback::{Absence, Backend, Config, Game, Setup, Tick};

use crate::{Cartridge, Machine, PORTS, Settle};

/// A cartridge as a game. Its id names the core and the ROM, so peers and replays with others are refused.
#[derive(Clone)]
pub struct Retro {
    cartridge: Rc<Cartridge>,
    id: String,
}

impl Retro {
    /// The game of this cartridge.
    pub fn new(cartridge: Cartridge) -> Retro {
        let settle = match cartridge.quirks.settle {
            Settle::Never => "never",
            Settle::Input => "input",
            Settle::Always => "always",
        };
        Retro { id: format!("{}, settle {settle}", cartridge.label()), cartridge: Rc::new(cartridge) }
    }

    /// What it plays.
    pub fn cartridge(&self) -> &Cartridge {
        &self.cartridge
    }

    /// Sets the core's frame rate, has everyone start from the host's state, and lets the host load another.
    pub fn configure(&self, config: &mut Config) {
        config.tick_rate = self.cartridge.frame_rate().round() as u32;
        config.exact_tick_rate = Some(self.cartridge.frame_rate());
        config.starting_state = Some(self.cartridge.first_state().into());
        config.host_may_load = true;
        if config.backend == Backend::Native {
            config.absence = Absence::Wait(Duration::from_secs(30));
        }
    }
}

impl Game for Retro {
    type State = Machine;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        &self.id
    }

    fn start(&self, _: &Setup) -> Machine {
        Machine::new(&self.cartridge)
    }

    fn restart(&self, machine: &mut Machine, _: &Setup) {
        // Switching off fails only for a core that has failed already, and its next snapshot says so.
        let _ = machine.load(&[]);
    }

    fn step(&self, machine: &mut Machine, tick: &mut Tick<'_, Self>) {
        let pads: [u16; PORTS] = std::array::from_fn(|port| tick.inputs().get(port).copied().unwrap_or(0));
        machine.run(pads, tick.is_shown());
    }

    fn merge(&self, earlier: u16, later: u16) -> u16 {
        earlier | later
    }
}
