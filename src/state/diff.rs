//! Names the fields in which two states differ, by comparing their `{:#?}` texts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use super::State;

/// The most differences that are listed.
const LIMIT: usize = 16;
/// Values that lie deeper are compared whole. Each level reads its text again, so this keeps the cost linear.
const DEEPEST: usize = 32;
/// The most characters of a value or key, and the most bytes of a run, that are shown.
const SHOWN: usize = 80;
const SHOWN_BYTES: usize = 16;

/// Larger states are compared as bytes, since their text would take too long to print.
pub(crate) const NAMEABLE: usize = 4 << 20;
/// Bytes in a state's text. Indentation makes that of a deep state thousands of times as long as the state.
const TEXT: usize = 128 << 20;

/// Takes text until there is too much.
struct Page(String);

impl Write for Page {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        (self.0.len() + text.len() <= TEXT).then(|| self.0.push_str(text)).ok_or(fmt::Error)
    }
}

/// A state's fields as text, if it has names for them and that is not too long.
pub(crate) fn text(state: &impl State) -> Option<String> {
    let mut page = Page(String::new());
    write!(page, "{:#?}", state.fields()?).ok().map(|()| page.0)
}

/// One place where two states differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Such as `fighters[1].velocity.x`, `state[3]` where the state is no struct, or `bytes[40..44]` of its saved form.
    pub path: String,
    /// The first state's value, cut short if it is long, or `None` if it has no such entry.
    pub here: Option<String>,
    /// The second state's value, likewise.
    pub there: Option<String>,
}

impl Difference {
    /// Writes differences on one line, with words for the two sides.
    pub(crate) fn list(f: &mut fmt::Formatter<'_>, all: &[Difference], first: &str, second: &str) -> fmt::Result {
        for (index, it) in all.iter().enumerate() {
            let [here, there] = [&it.here, &it.there].map(|value| value.as_deref().unwrap_or("absent"));
            write!(f, "{}{} is {here} {first} and {there} {second}", if index == 0 { "" } else { "; " }, it.path)?;
        }
        Ok(())
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Difference::list(f, std::slice::from_ref(self), "here", "there")
    }
}

/// The first 16 places where two states differ, named from their [`fields`](State::fields). Where those are missing
/// or hide the difference, it gives offsets into the saved bytes.
///
/// ```
/// let found = tickback::state::differences(&[[1u8, 2], [3, 4]], &[[1, 2], [5, 4]]);
/// assert_eq!(found[0].to_string(), "state[1][0] is 3 here and 5 there");
/// ```
pub fn differences<S: State>(here: &S, there: &S) -> Vec<Difference> {
    let [here, there] = [here, there].map(Portrait::of);
    here.differences(&there)
}

/// A state's text and saved bytes, to compare when the state itself has moved on.
pub(crate) struct Portrait(Option<String>, Vec<u8>);

impl Portrait {
    pub fn of(state: &impl State) -> Portrait {
        let mut bytes = Vec::new();
        state.save(&mut bytes);
        Portrait(text(state), bytes)
    }

    /// That of a state whose saved form is known, since loading and saving it again might not give the same.
    pub fn with_bytes(state: Option<&impl State>, bytes: &[u8]) -> Portrait {
        Portrait(state.and_then(text), bytes.to_vec())
    }

    pub fn differences(self, there: &Portrait) -> Vec<Difference> {
        explain((self.0, &self.1), (there.0.clone(), &there.1))
    }
}

/// Compares two states by their texts, if both have one, and otherwise by their saved bytes. Maps that hold the same
/// entries in another order are named only if nothing else explains why the bytes differ.
pub(crate) fn explain(here: (Option<String>, &[u8]), there: (Option<String>, &[u8])) -> Vec<Difference> {
    let texts = here.0.zip(there.0);
    let named = |ordered| texts.as_ref().map(|(a, b)| in_texts(a, b, ordered)).filter(|found| !found.is_empty());
    named(false).or_else(|| named(here.1 != there.1)).unwrap_or_else(|| in_bytes(here.1, there.1))
}

/// The runs of bytes that differ.
fn in_bytes(here: &[u8], there: &[u8]) -> Vec<Difference> {
    let (shorter, longer) = (here.len().min(there.len()), here.len().max(there.len()));
    let differs = |at: &usize| here.get(*at) != there.get(*at);
    let (mut found, mut end) = (Vec::new(), 0);
    while let Some(start) = (end..longer).find(differs).filter(|_| found.len() < LIMIT) {
        end = if start < shorter { (start..shorter).find(|at| !differs(at)).unwrap_or(shorter) } else { longer };
        let [here, there] = [here, there].map(|bytes| {
            let run = bytes.get(start..end)?;
            let shown: Vec<String> = run.iter().take(SHOWN_BYTES).map(|byte| format!("{byte:02x}")).collect();
            Some(shown.join(" ") + if run.len() > SHOWN_BYTES { " ..." } else { "" })
        });
        found.push(Difference { path: format!("bytes[{start}..{end}]"), here, there });
    }
    found
}

/// The fields that differ between two `{:#?}` texts.
fn in_texts(here: &str, there: &str, ordered: bool) -> Vec<Difference> {
    let mut walk = Walk { path: Vec::new(), found: Vec::new(), ordered };
    walk.compare(Some(here), Some(there));
    walk.found
}

enum Step<'a> {
    Field(&'a str),
    Key(&'a str),
    Index(usize),
    TupleField(usize),
    /// Into a newtype or a `Some`, which adds nothing to a path.
    Inside,
}

struct Walk<'a> {
    path: Vec<Step<'a>>,
    found: Vec<Difference>,
    /// Whether the order of a map's entries counts.
    ordered: bool,
}

impl<'a> Walk<'a> {
    fn enter(&mut self, step: Step<'a>, here: Option<&'a str>, there: Option<&'a str>) {
        self.path.push(step);
        self.compare(here, there);
        self.path.pop();
    }

    fn compare(&mut self, here: Option<&'a str>, there: Option<&'a str>) {
        if here == there || self.found.len() == LIMIT {
            return;
        }
        match (here.and_then(Group::parse), there.and_then(Group::parse)) {
            (Some(a), Some(b)) if a.head == b.head && self.path.len() < DEEPEST => match a.head.ends_with('{') {
                true if self.ordered && !a.keys().eq(b.keys()) => self.report(here, there),
                true => self.compare_by_key(a, b),
                false => self.compare_by_position(a, b),
            },
            _ => self.report(here, there),
        }
    }

    fn compare_by_position(&mut self, a: Group<'a>, b: Group<'a>) {
        let single = a.entries().nth(1).is_none() && b.entries().nth(1).is_none();
        let (mut here, mut there) = (a.entries(), b.entries());
        for index in 0.. {
            let step = match a.head.ends_with('[') {
                true => Step::Index(index),
                false if single => Step::Inside,
                false => Step::TupleField(index),
            };
            match (here.next(), there.next()) {
                (None, None) => break,
                (here, there) => self.enter(step, here, there),
            }
        }
    }

    /// For structs, maps and sets. The order of entries does not count.
    fn compare_by_key(&mut self, a: Group<'a>, b: Group<'a>) {
        let step = if a.head == "{" { Step::Key } else { Step::Field };
        let ours: BTreeSet<_> = a.keys().collect();
        let theirs: BTreeMap<_, _> = b.entries().map(split_key).collect();
        for (key, value) in a.entries().map(split_key) {
            self.enter(step(key), Some(value), theirs.get(key).copied());
        }
        for (key, value) in b.entries().map(split_key).filter(|(key, _)| !ours.contains(key)) {
            self.enter(step(key), None, Some(value));
        }
    }

    fn report(&mut self, here: Option<&str>, there: Option<&str>) {
        let steps = self.path.iter().map(|step| match step {
            Step::Field(name) => format!(".{}", excerpt(&one_line(name), 0)),
            Step::Key(key) => format!("[{}]", excerpt(&one_line(key), 0)),
            Step::Index(index) => format!("[{index}]"),
            Step::TupleField(index) => format!(".{index}"),
            Step::Inside => String::new(),
        });
        let path: String = steps.collect();
        let named = path.strip_prefix('.').filter(|rest| !rest.starts_with(|first: char| first.is_ascii_digit()));
        let path = named.map_or_else(|| format!("state{path}"), String::from);
        // Long values are shown from just before they part, or they would look alike.
        let (here, there) = (here.map(one_line), there.map(one_line));
        let [a, b] = [&here, &there].map(|value| value.as_deref().unwrap_or("").chars());
        let alike = a.zip(b).take_while(|(a, b)| a == b).count();
        let skip = if alike > SHOWN * 3 / 4 { alike - SHOWN / 4 } else { 0 };
        let [here, there] = [here, there].map(|value| Some(excerpt(&value?, skip)));
        self.found.push(Difference { path, here, there });
    }
}

/// A value that holds others: a first line that ends in an opening bracket, indented entries, and a closing line.
/// Strings cannot disturb that layout, because `Debug` escapes their line breaks.
#[derive(Clone, Copy)]
struct Group<'a> {
    head: &'a str,
    body: &'a str,
}

impl<'a> Group<'a> {
    fn parse(value: &'a str) -> Option<Group<'a>> {
        if let "[]" | "{}" = value {
            return Some(Group { head: &value[..1], body: "" });
        }
        let (head, rest) = value.split_once('\n')?;
        let (body, last) = rest.rsplit_once('\n')?;
        (head.ends_with(['{', '[', '(']) && matches!(last.trim(), "}" | "]" | ")")).then_some(Group { head, body })
    }

    fn keys(self) -> impl Iterator<Item = &'a str> {
        self.entries().map(|entry| split_key(entry).0)
    }

    /// An entry starts at each line that is indented like the first and closes nothing.
    fn entries(self) -> impl Iterator<Item = &'a str> {
        let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let depth = indent(self.body);
        let starts_entry = move |line: &str| indent(line) == depth && !line[depth..].starts_with(['}', ']', ')']);
        let mut rest = Some(self.body).filter(|body| !body.is_empty());
        std::iter::from_fn(move || {
            let text = rest?;
            let end = text.match_indices('\n').map(|(at, _)| at).find(|at| starts_entry(&text[at + 1..]));
            rest = end.map(|end| &text[end + 1..]);
            let entry = text[..end.unwrap_or(text.len())].trim();
            Some(entry.strip_suffix(',').unwrap_or(entry))
        })
    }
}

/// Splits `key: value` at the first colon outside quotes and brackets. A set's entry is all key.
fn split_key(entry: &str) -> (&str, &str) {
    let (mut depth, mut quote) = (0usize, None);
    let mut bytes = entry.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{' | b'[' | b'(') => depth += 1,
            (None, b'}' | b']' | b')') => depth = depth.saturating_sub(1),
            (None, b':') if depth == 0 && entry[at..].starts_with(": ") => return (&entry[..at], &entry[at + 2..]),
            _ => {}
        }
    }
    (entry, "present")
}

/// The value as `{:?}` would print it.
fn one_line(value: &str) -> String {
    let mut joined = String::new();
    for line in value.lines().map(str::trim) {
        if line.starts_with(['}', ']', ')']) && joined.ends_with(',') {
            joined.pop();
        }
        let tight = joined.is_empty() || joined.ends_with(['[', '(']) || line.starts_with([']', ')']);
        joined.extend([if tight { "" } else { " " }, line]);
    }
    joined
}

fn excerpt(value: &str, skip: usize) -> String {
    let mut rest = value.chars().skip(skip);
    let shown: String = rest.by_ref().take(SHOWN).collect();
    let dots = |cut| if cut { "..." } else { "" };
    format!("{}{shown}{}", dots(skip > 0), dots(rest.next().is_some()))
}
