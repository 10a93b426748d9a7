//! Runs `retro` processes in a folder of their own.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::process::{Outcome, Process};
use crate::roms::System;

/// A folder with a system's ROM in it.
pub struct Venue {
    folder: TempDir,
    system: System,
}

impl Venue {
    pub fn new(system: System) -> Venue {
        let folder = TempDir::new().unwrap();
        system.write_rom(folder.path());
        Venue { folder, system }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The venue's core and ROM are added unless `arguments` names others.
    pub fn start(&self, arguments: &str) -> Process {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retro"));
        command.args(arguments.split_whitespace());
        for (flag, path) in [("--core", self.system.core()), ("--rom", self.system.rom_name.into())] {
            if !arguments.contains(flag) {
                command.arg(flag).arg(path);
            }
        }
        Process::start(command.current_dir(&self.folder))
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.start(arguments).wait()
    }

    /// A host on a free port, and its address.
    pub fn host(&self, options: &str) -> (Process, String) {
        let mut host = self.start(&format!("host --listen 127.0.0.1:0 {options}"));
        let address = host.expect("listening on ");
        (host, address)
    }
}
