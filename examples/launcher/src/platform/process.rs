//! A demo's surroundings as a process: its arguments, its output and its seat file.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::failure::Failure;

const LONGEST: usize = 4096;

pub(crate) use std::env::args_os as arguments;

/// Prints the help or the fault, and exits.
pub(crate) fn refuse(error: clap::Error) -> Failure {
    error.exit()
}

/// Writes a line to standard error. Unlike `eprintln!`, it lets a match go on when nobody is listening.
pub(crate) fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub(crate) fn fail(program: &str, cause: &str) {
    say(format_args!("{program}: {cause}"));
}

#[cfg(feature = "online")]
pub(crate) fn invite(link: &str) {
    say(format_args!("the room's link is {link}"));
}

pub(crate) fn print(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())
}

/// A missing file is empty.
pub(crate) fn load(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(LONGEST as u64 + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Ok(length) if length > LONGEST => {
            Err(io::Error::other(format!("it is longer than the limit of {LONGEST} bytes")))
        }
        // Saving replaces the path, which must not happen to a device such as /dev/null.
        Ok(_) if !path.is_file() => Err(io::Error::other("it is not a regular file")),
        result => result.map(|_| String::from_utf8_lossy(&bytes).into_owned()),
    }
}

pub(crate) fn may_save(path: &Path) -> io::Result<()> {
    draft(path).map(drop)
}

/// A crash leaves the old file or the new one, never part of one.
pub(crate) fn save(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = draft(path)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

/// A file beside the real one, which only its owner can read.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::new_in(path.parent().unwrap_or(Path::new("")))
}
