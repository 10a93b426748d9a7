//! A running core as a game's state.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};

use crate::{Cartridge, Core, PORTS, Settle};

/// A core never skips more than a run or two in a row.
const MOST_RUNS: usize = 16;

/// A console. It begins switched off, with a state of no bytes, since that alone is the same in every process.
/// Loading a state switches it on, and so does a step, with [`Cartridge::first_state`].
pub struct Machine {
    cartridge: Rc<Cartridge>,
    /// `save` has only `&self`, and a core needs more.
    console: RefCell<Result<Console, String>>,
}

struct Console {
    core: Core,
    /// The last state that was saved or loaded.
    bytes: Vec<u8>,
    /// Whether the core has run since. If not, it is not asked again: each save takes bsnes an instruction further.
    has_run: bool,
}

impl Console {
    fn saved(&mut self) -> Result<&[u8], String> {
        if self.has_run && !self.core.save(&mut self.bytes) {
            return Err(format!("{} could not save its state", self.core.name()));
        }
        self.has_run = false;
        Ok(&self.bytes)
    }

    fn load(&mut self, cartridge: &Cartridge, bytes: &[u8]) -> Result<(), InvalidState> {
        if !bytes.is_empty() {
            cartridge.load(&mut self.core, bytes)?;
        }
        bytes.clone_into(&mut self.bytes);
        self.has_run = false;
        Ok(())
    }

    fn run(&mut self, cartridge: &Cartridge, pads: [u16; PORTS], shown: bool) -> Result<(), String> {
        let quirks = &cartridge.quirks;
        if self.bytes.is_empty() {
            self.load(cartridge, cartridge.first_state()).map_err(|error| error.to_string())?;
        }
        // Whatever a save would have run must see the old pads, on the peers that did not save too.
        if quirks.settle == Settle::Input && pads != self.core.pads() {
            self.saved()?;
        }
        for _ in 0..MOST_RUNS {
            if self.core.run(pads, shown) || !quirks.skips_runs {
                break;
            }
        }
        self.has_run = true;
        if quirks.settle == Settle::Always {
            self.saved()?;
            cartridge.load(&mut self.core, &self.bytes).map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}

impl Machine {
    /// A console that is switched off. If no core can be had for it, its first snapshot fails with the cause.
    pub fn new(cartridge: &Rc<Cartridge>) -> Machine {
        let console = cartridge.take_core().map(|core| Console { core, bytes: Vec::new(), has_run: false });
        Machine { cartridge: Rc::clone(cartridge), console: RefCell::new(console.map_err(|error| error.to_string())) }
    }

    /// What it plays.
    pub fn cartridge(&self) -> &Cartridge {
        &self.cartridge
    }

    /// Its core, for the picture, unless that has failed.
    pub fn core(&self) -> Option<Ref<'_, Core>> {
        Ref::filter_map(self.console.borrow(), |console| console.as_ref().ok().map(|it| &it.core)).ok()
    }

    /// Runs a frame, and takes its picture if it is `shown`. On a console with one pad, all players share it.
    pub fn run(&mut self, mut pads: [u16; PORTS], shown: bool) {
        let Ok(console) = self.console.get_mut() else { return };
        if console.core.has_one_pad() {
            pads = [pads.iter().fold(0, |all, pad| all | pad); PORTS];
        }
        if let Err(cause) = console.run(&self.cartridge, pads.map(|pad| pad & self.cartridge.quirks.buttons), shown) {
            *self.console.get_mut() = Err(cause);
        }
    }

    /// Lends its saved bytes. A core that has failed stays so, and the engine learns of it at the next snapshot.
    pub fn with_saved<R>(&self, read: impl FnOnce(&[u8]) -> R) -> Result<R, String> {
        let mut console = self.console.borrow_mut();
        let saved = console.as_mut().map_err(|cause| cause.clone())?.saved().map(read);
        saved.inspect_err(|cause| *console = Err(cause.clone()))
    }
}

impl State for Machine {
    fn save(&self, out: &mut Vec<u8>) {
        let _ = self.with_saved(|bytes| out.extend_from_slice(bytes));
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        self.with_saved(|bytes| bytes.clone_into(&mut into.bytes)).map_err(SaveFailed::new)
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        self.console.get_mut().as_mut().map_err(|cause| InvalidState::new(&*cause))?.load(&self.cartridge, bytes)
    }

    fn checksum(&mut self) -> Checksum {
        self.with_saved(self.cartridge.quirks.hash.unwrap_or(Checksum::of)).unwrap_or_default()
    }

    fn hashes_saved_bytes(&self) -> bool {
        self.cartridge.quirks.hash.is_none()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Ok(console) = self.console.replace(Err(String::new())) {
            self.cartridge.put_back(console.core);
        }
    }
}
