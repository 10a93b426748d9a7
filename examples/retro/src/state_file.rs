//! A state on disk: three lines of text, and then the core's bytes. A core checks little of what it is given, so
//! the lines say what the file is, which core and ROM it is for, and what its bytes hash to.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use tickback::limits;
use tickback::state::Checksum;

const MAGIC: &str = "tickback retro state 1";

pub(crate) fn read(path: &Path, label: &str) -> io::Result<Vec<u8>> {
    let file = crate::error::read(path, limits::STATE + 256)?;
    let parts: Vec<_> = file.splitn(4, |&byte| byte == b'\n').collect();
    Err(io::Error::other(match parts[..] {
        [magic, ..] if magic != MAGIC.as_bytes() => "it is not a state that this program saved".into(),
        [_, theirs, _, _] if theirs != label.as_bytes() => {
            format!("it is for {:?}, and this is {label:?}", String::from_utf8_lossy(&theirs[..theirs.len().min(64)]))
        }
        [_, _, hash, state] if !state.is_empty() && hash == Checksum::of(state).to_string().as_bytes() => {
            return Ok(state.into());
        }
        _ => "it is damaged or cut short".into(),
    }))
}

/// A crash leaves the old file or the new one.
pub(crate) fn write(path: &Path, label: &str, state: &[u8]) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(Path::new("")))?;
    writeln!(draft, "{MAGIC}\n{label}\n{}", Checksum::of(state))?;
    draft.write_all(state)?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_file_of_the_same_game_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        write(&path, "one", b"a\nb").unwrap();
        assert_eq!(read(&path, "one").unwrap(), b"a\nb");
        assert_eq!(read(&path, "two").unwrap_err().to_string(), r#"it is for "one", and this is "two""#);
        let whole = std::fs::read(&path).unwrap();
        for length in 0..whole.len() {
            std::fs::write(&path, &whole[..length]).unwrap();
            assert!(read(&path, "one").is_err(), "{length}");
        }
    }
}
