//! Keeps a seat token, and the room that it is from, so that a restarted process or a reloaded page gets its seat back.

use std::io;
use std::path::{Path, PathBuf};

use tickback::SeatToken;

use crate::failure::Failure;
use crate::platform;

pub(crate) struct SeatFile {
    path: PathBuf,
    token: Option<SeatToken>,
    /// The code to be saved with the next token. At first, that of the token that was read.
    pub room: Option<String>,
}

impl SeatFile {
    /// A missing or blank file holds no token. Any other that holds none is refused, and so never overwritten.
    pub fn open(path: &Path) -> Result<SeatFile, Failure> {
        let refuse = |cause: &dyn std::fmt::Display| Failure::in_file(path, format!("not a seat file: {cause}"));
        let text = platform::load(path).map_err(|error| refuse(&error))?.to_ascii_lowercase();
        let lines = text
            .trim_start_matches('\u{feff}')
            .split(['\n', '\r'])
            .map(|line| line.split('#').next().unwrap_or_default().trim());
        let (rooms, token): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("room"));
        let token =
            (!text.trim().is_empty()).then(|| token.join("\n").parse()).transpose().map_err(|error| refuse(&error))?;
        let room = rooms.first().map(|line| line.trim_start_matches("room").trim());
        // Better to learn now than after a crash.
        platform::may_save(path)
            .map_err(|error| Failure::in_file(path, format!("cannot be written: {}", error.kind())))?;
        Ok(SeatFile { path: path.into(), token, room: room.map(String::from) })
    }

    pub fn token(&self) -> Option<SeatToken> {
        self.token.clone()
    }

    /// Saves a token that is new.
    pub fn keep(&mut self, token: SeatToken) -> io::Result<()> {
        if self.token.as_ref() == Some(&token) {
            return Ok(());
        }
        let room = self.room.as_ref().map_or(String::new(), |code| format!("room {code}\n"));
        platform::save(&self.path, &format!("{}\n{room}", self.token.insert(token)))
    }
}
