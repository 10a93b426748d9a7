//! Debian's three cores, and a tiny ROM for each.
//!
//! Every frame, a ROM shows a lamp for each button, and mixes the pads into 16 bits that it shows and plays as a tone.
//! It also mixes in a count of its idle loop, so that a core that is a few cycles out gets another mix for good.

#![allow(dead_code, reason = "each program uses a part")]

mod art;
mod assembler;

use std::path::{Path, PathBuf};

use assembler::Program;
use retro::{Cartridge, Core, Settle};

/// A core, and how to make its ROM.
#[derive(Clone, Copy)]
pub struct System {
    library: &'static str,
    pub rom_name: &'static str,
    pub rom: fn() -> Vec<u8>,
}

pub const NESTOPIA: System = System { library: "nestopia_libretro.so", rom_name: "lamps.nes", rom: nes };
pub const GAMBATTE: System = System { library: "gambatte_libretro.so", rom_name: "lamps.gb", rom: game_boy };
pub const BSNES: System = System { library: "bsnes_mercury_performance_libretro.so", rom_name: "lamps.sfc", rom: snes };
/// Its idle loop also latches the pads and reads one, so that it does so at the very end of some frames.
pub const RESTLESS_BSNES: System = System { rom: restless_snes, ..BSNES };

impl System {
    /// The core's library, in the folder `RETRO_CORES` or where Debian installs it.
    pub fn core(&self) -> PathBuf {
        let installed = format!("/usr/lib/{}-linux-gnu/libretro", std::env::consts::ARCH);
        Path::new(&std::env::var_os("RETRO_CORES").unwrap_or(installed.into())).join(self.library)
    }

    /// Writes the ROM into `folder`, and returns its path.
    pub fn write_rom(&self, folder: &Path) -> PathBuf {
        let path = folder.join(self.rom_name);
        std::fs::write(&path, (self.rom)()).unwrap();
        path
    }

    /// The core with its ROM, which is written into `folder`.
    pub fn cartridge(&self, folder: &Path, settle: Option<Settle>) -> Cartridge {
        Cartridge::open(&self.core(), &self.write_rom(folder), settle).unwrap()
    }

    /// The core alone, after its first frame.
    pub fn bare_core(&self, folder: &Path) -> Core {
        let mut core = Core::open(&self.core(), &self.write_rom(folder), (self.rom)().into()).unwrap();
        core.run([0; 2], false);
        core
    }
}

fn image(size: usize, parts: &[(usize, &[u8])]) -> Vec<u8> {
    let mut image = vec![0; size];
    parts.iter().for_each(|(at, bytes)| image[*at..][..bytes.len()].copy_from_slice(bytes));
    image
}

fn nes() -> Vec<u8> {
    let program = Program::assemble(include_str!("nes.txt"), 0xc000);
    let vectors = [program.address("frame"), program.address("reset")].concat();
    let map = art::map(&["P1", "P2"]);
    let banks = image(0x6000, &[(0, &program.code), (0x400, &map), (0x3ffa, &vectors), (0x4000, &art::planar_tiles())]);
    [image(16, &[(0, b"NES\x1a\x01\x01")]), banks].concat()
}

fn game_boy() -> Vec<u8> {
    let program = Program::assemble(include_str!("game_boy.txt"), 0x150);
    let jump = |label| [&[0xc3], &program.address(label)[..]].concat();
    let (map, tiles) = (art::map(&["PAD"]), art::interleaved_tiles());
    let (frame, reset) = (jump("frame"), jump("reset"));
    image(0x8000, &[(0x40, &frame), (0x100, &reset), (0x150, &program.code), (0x400, &map), (0x800, &tiles)])
}

fn snes() -> Vec<u8> {
    snes_with("")
}

fn restless_snes() -> Vec<u8> {
    snes_with("a9 01 8d 16 40 ad 16 40 9c 16 40 65 04 85 04")
}

fn snes_with(idle_work: &str) -> Vec<u8> {
    let listing = include_str!("snes.txt").replace("idle:", &format!("idle: {idle_work}"));
    let program = Program::assemble(&listing, 0x8000);
    let (map, tiles) = (art::map(&["P1", "P2"]), art::interleaved_tiles());
    // A LoROM of 32 KiB for North America, and a checksum with its complement.
    let header = b"LAMPS                \x20\x00\x05\x00\x01\x00\x00\xff\xff\x00\x00";
    let (frame, reset) = (program.address("frame"), program.address("reset"));
    image(
        0x8000,
        &[(0, &program.code), (0x400, &map), (0x800, &tiles), (0x7fc0, header), (0x7fea, &frame), (0x7ffc, &reset)],
    )
}
