//! What the line-based file formats share.

/// The lines that hold something, numbered from 1, without their `#` comments and outer white space.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let contents = lines.map(|line| line.split_once('#').map_or(line, |(content, _)| content).trim());
    (1..).zip(contents).filter(|(_, content)| !content.is_empty())
}

/// The start of some text from a file, escaped, for an error message.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
