//! Keeps a seat token, and the room or the peers that it leads to, so that a restarted process or a reloaded page gets its seat back.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use tickback::SeatToken;

use crate::failure::Failure;
use crate::platform;

pub(crate) struct SeatFile {
    path: PathBuf,
    token: Option<SeatToken>,
    /// The code to be saved with the next token. At first, that of the token that was read.
    pub room: Option<String>,
    /// Where the others in a party were, since its first host may be gone.
    pub peers: Vec<SocketAddr>,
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
        let (rooms, rest): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("room"));
        let (peers, token): (Vec<_>, Vec<_>) = rest.into_iter().partition(|line| line.starts_with("peer"));
        let peers = peers.iter().map(|line| line.trim_start_matches("peer").trim().parse()).collect::<Result<_, _>>();
        let peers = peers.map_err(|error| refuse(&format!("a `peer` line has an {error}")))?;
        let token =
            (!text.trim().is_empty()).then(|| token.join("\n").parse()).transpose().map_err(|error| refuse(&error))?;
        let room = rooms.first().map(|line| line.trim_start_matches("room").trim());
        // Better to learn now than after a crash.
        platform::may_save(path)
            .map_err(|error| Failure::in_file(path, format!("cannot be written: {}", error.kind())))?;
        Ok(SeatFile { path: path.into(), token, room: room.map(String::from), peers })
    }

    pub fn token(&self) -> Option<SeatToken> {
        self.token.clone()
    }

    /// Saves what is new, and returns a notice if that fails.
    pub fn keep(&mut self, token: SeatToken, mut peers: Vec<SocketAddr>) -> Option<String> {
        peers.truncate(tickback::limits::SEATS);
        if self.token.as_ref() == Some(&token) && self.peers == peers {
            return None;
        }
        self.peers = peers;
        let room = self.room.iter().map(|code| format!("room {code}\n"));
        let places: String = room.chain(self.peers.iter().map(|peer| format!("peer {peer}\n"))).collect();
        let saved = platform::save(&self.path, &format!("{}\n{places}", self.token.insert(token)));
        saved.err().map(|error| format!("cannot save the seat file: {error}"))
    }
}
