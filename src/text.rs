//! What the text file formats share.

use std::error::Error;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// Reads a text file of at most `limit` bytes, and parses it.
pub(crate) fn load<T, E: Error + Send + Sync + 'static>(
    path: &Path,
    limit: usize,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> io::Result<T> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is longer than the limit of {limit} bytes")));
    }
    // This follows a byte order mark, and replaces what is not text, which does no harm in a comment.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    parse(&text).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
}

/// The lines that hold something, numbered from 1, without their `#` comments and outer white space.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let contents = lines.map(|line| line.split_once('#').map_or(line, |(content, _)| content).trim());
    (1..).zip(contents).filter(|(_, content)| !content.is_empty())
}

/// A line of a table of numbers.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub line: usize,
    pub text: &'a str,
    /// With none, white space parts the cells.
    separator: Option<char>,
}

impl<'a> Row<'a> {
    /// Its cells, without their quotes.
    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        let parts = self.text.split(move |it: char| self.separator.map_or(it.is_whitespace(), |own| own == it));
        let cells = parts.map(str::trim).filter(move |cell| self.separator.is_some() || !cell.is_empty());
        cells.map(|cell| cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell))
    }
}

/// The rows that hold something. The first decides what parts the cells of all, so that a comma within a number is
/// not taken for a separator.
pub(crate) fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    let padding = |it: char| it.is_whitespace() || it == ',' || it == ';';
    let mut filled = lines(text).filter(move |(_, text)| !text.chars().all(padding)).peekable();
    let first = filled.peek().map_or("", |(_, text)| text);
    let is_one_word = |cell: &str| cell.split_whitespace().nth(1).is_none();
    let separator = [';', ','].into_iter().find(|&it| first.contains(it) && first.split(it).all(is_one_word));
    filled.map(move |(line, text)| Row { line, text: text.trim_end_matches(padding), separator })
}

/// The message for a fault on a line of `text`.
pub(crate) fn fault(text: &str, line: usize, cause: impl Display) -> String {
    // An editor shows nothing of these bytes, so the cause alone would be a riddle.
    let advice = if text.contains('\0') { "; it holds zero bytes, so save it as plain UTF-8 text" } else { "" };
    format!("line {line}: {cause}{advice}")
}

/// The start of some text from a file, escaped, for an error message.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
