//! Keeps a seat token while a match lasts, so that a game that has crashed gets its seat back.

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, Write};
use std::net::SocketAddr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Fallible;

const FORMAT: u32 = 1;
const LARGEST: u64 = 64 << 10;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub token: String,
    /// What the game asked to join, so that the others' addresses are not taken for another party's.
    pub address: String,
    pub peers: Vec<SocketAddr>,
    pub room: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    tickback_seat: u32,
    seat: Option<Kept>,
}

pub(crate) struct SeatFile {
    file: File,
    pub kept: Option<Kept>,
}

impl SeatFile {
    /// There is none while another process has the file open, since its token would throw that process out. A file
    /// that holds something else is refused, and so never overwritten.
    pub fn open(path: &Path) -> Fallible<Option<SeatFile>> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let (file, mut text) = (options.read(true).write(true).create(true).truncate(false).open(path)?, String::new());
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        (&file).take(LARGEST).read_to_string(&mut text)?;
        let stored = (!text.trim().is_empty()).then(|| serde_json::from_str::<Stored>(&text)).transpose();
        match stored.map_err(|cause| format!("it is not a seat file: {cause}"))? {
            Some(stored) if stored.tickback_seat != FORMAT => Err("it is from a newer version of the addon".into()),
            stored => Ok(Some(SeatFile { file, kept: stored.and_then(|stored| stored.seat) })),
        }
    }

    pub fn keep(&mut self, seat: Option<Kept>) -> Fallible {
        if self.kept != seat {
            self.kept.clone_from(&seat);
            let text = serde_json::to_vec(&Stored { tickback_seat: FORMAT, seat })?;
            self.file.set_len(0)?;
            self.file.rewind()?;
            self.file.write_all(&text)?;
        }
        Ok(())
    }
}
