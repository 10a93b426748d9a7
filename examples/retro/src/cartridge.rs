//! A core and a ROM that are known to work together.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tickback::limits;
use tickback::state::{Checksum, InvalidState};

use crate::quirks::Quirks;
use crate::{Core, Error, PORTS, Settle, error, state_file};

const LARGEST_ROM: usize = 256 << 20;

/// All that stays the same in a match: the core, the ROM, and the state to begin with.
pub struct Cartridge {
    core_path: PathBuf,
    rom_path: PathBuf,
    rom: Rc<[u8]>,
    /// Names the core and the ROM.
    label: String,
    frame_rate: f64,
    first_state: Vec<u8>,
    pub(crate) quirks: Quirks,
    /// Cores that no machine is using.
    idle: RefCell<Vec<Core>>,
}

impl Cartridge {
    /// Loads the core and the ROM, and checks that the core can save. `settle` overrides what is known of the core.
    pub fn open(core_path: &Path, rom_path: &Path, settle: Option<Settle>) -> Result<Cartridge, Error> {
        let rom: Rc<[u8]> = error::read(rom_path, LARGEST_ROM).map_err(|it| Error::new("ROM", rom_path, it))?.into();
        let (mut core, mut first_state) = (boot(core_path, rom_path, &rom)?, Vec::new());
        let frame_rate = core.frame_rate();
        if !(1.0..=f64::from(limits::TICK_RATE)).contains(&frame_rate) {
            return Err(Error::new("core", core_path, format!("it runs at {frame_rate} frames a second")));
        }
        if !(core.save(&mut first_state) && core.load(&first_state)) {
            return Err(Error::new("core", core_path, "it cannot save and load its state, which rollback needs"));
        }
        let mut quirks = Quirks::of(core.name(), &rom);
        quirks.settle = settle.unwrap_or(quirks.settle);
        // A game's id is short, so the name is cut, and a hash stands for the rest.
        let name: String = core.name().chars().filter(|it| (' '..='~').contains(it)).take(22).collect();
        let (build, content) = (Checksum::of(core.name().as_bytes()).0 >> 48, Checksum::of(&rom).0 >> 16);
        let label = format!("{} #{build:04x}, ROM {content:012x}", name.trim_end());
        let (core_path, rom_path, idle) = (core_path.into(), rom_path.into(), RefCell::new(vec![core]));
        Ok(Cartridge { core_path, rom_path, rom, label, frame_rate, first_state, quirks, idle })
    }

    /// Begins with the state in this file, and not with the console just switched on.
    pub fn begin_with(&mut self, path: &Path) -> Result<(), Error> {
        let (state, mut core) = (self.read_state(path)?, self.take_core()?);
        self.load(&mut core, &state).map_err(|cause| Error::new("state", path, cause))?;
        self.first_state = state;
        self.put_back(core);
        Ok(())
    }

    /// The core and the ROM in a few words, which are the same for all who can play together.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Where the ROM was read from.
    pub fn rom_path(&self) -> &Path {
        &self.rom_path
    }

    /// The core's frames a second.
    pub fn frame_rate(&self) -> f64 {
        self.frame_rate
    }

    /// The state that this process would begin a match with. Another's may differ, since cores read the clock.
    pub fn first_state(&self) -> &[u8] {
        &self.first_state
    }

    /// Reads a state file. One that is damaged, or of another core or ROM, is refused.
    pub fn read_state(&self, path: &Path) -> Result<Vec<u8>, Error> {
        state_file::read(path, &self.label).map_err(|cause| Error::new("state", path, cause))
    }

    /// Writes a state file, in place of any that is there.
    pub fn write_state(&self, path: &Path, state: &[u8]) -> Result<(), Error> {
        state_file::write(path, &self.label, state).map_err(|cause| Error::new("state", path, cause))
    }

    pub(crate) fn load(&self, core: &mut Core, state: &[u8]) -> Result<(), InvalidState> {
        if self.quirks.ignores_length && state.len() != self.first_state.len() {
            return Err(InvalidState::new(format!("it has {} bytes, not {}", state.len(), self.first_state.len())));
        }
        if core.load(state) { Ok(()) } else { Err(InvalidState::new(format!("{} refuses it", core.name()))) }
    }

    pub(crate) fn take_core(&self) -> Result<Core, Error> {
        let idle = self.idle.borrow_mut().pop();
        idle.map_or_else(|| boot(&self.core_path, &self.rom_path, &self.rom), Ok)
    }

    pub(crate) fn put_back(&self, core: Core) {
        self.idle.borrow_mut().push(core);
    }
}

/// Some cores can save and load only once they have run.
fn boot(core_path: &Path, rom_path: &Path, rom: &Rc<[u8]>) -> Result<Core, Error> {
    let mut core = Core::open(core_path, rom_path, Rc::clone(rom))?;
    core.run([0; PORTS], false);
    Ok(core)
}
