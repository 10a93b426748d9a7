//! Keeps a seat token on disk, so that a restarted process gets its seat back.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tickback::SeatToken;

use crate::failure::Failure;
use crate::start::read_text;

const LONGEST: usize = 4096;

pub(crate) struct SeatFile {
    path: PathBuf,
    token: Option<SeatToken>,
}

impl SeatFile {
    /// A missing or blank file holds no token. Any other that holds none is refused, and so never overwritten.
    pub fn open(path: &Path) -> Result<SeatFile, Failure> {
        let refuse = |cause: &dyn std::fmt::Display| Failure::in_file(path, format!("not a seat file: {cause}"));
        let token = match read_text(path, LONGEST) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(refuse(&error)),
            // Saving replaces the path, which must not happen to a device such as /dev/null.
            Ok(_) if !path.is_file() => return Err(refuse(&"it is not a regular file")),
            Ok(text) if text.trim().is_empty() => None,
            Ok(text) => Some(text.parse().map_err(|error| refuse(&error))?),
        };
        let file = SeatFile { path: path.into(), token };
        // Better to learn now than after a crash.
        file.draft().map_err(|error| Failure::in_file(path, format!("cannot be written: {}", error.kind())))?;
        Ok(file)
    }

    pub fn token(&self) -> Option<SeatToken> {
        self.token.clone()
    }

    /// Saves a token that is new. A crash leaves the old file or the new one, never part of one.
    pub fn keep(&mut self, token: SeatToken) -> io::Result<()> {
        if self.token.as_ref() == Some(&token) {
            return Ok(());
        }
        let line = format!("{}\n", self.token.insert(token));
        let mut draft = self.draft()?;
        draft.write_all(line.as_bytes())?;
        draft.as_file().sync_data()?;
        draft.persist(&self.path)?;
        Ok(())
    }

    /// A file beside the real one, which only its owner can read.
    fn draft(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.path.parent().unwrap_or(Path::new("")))
    }
}
