//! Rebuilds a match's streams and messages from the plain datagrams that its peers sent.
//!
//! The match must be shorter than 65,536 frames, so that a short frame is the frame itself.

use std::collections::{BTreeMap, BTreeSet};

use crate::decoder::{self, Block, Entry, Greeting, Lane, Part, Reader, Record, Source, whole};
use crate::play::{INPUT, SEATS, Sent};
use crate::types::{Disconnect, Member, Message, Transfer};

/// The width of the feed.
const FEED: usize = 2 + SEATS * INPUT;

#[derive(Default)]
pub struct Stream {
    pub start: u64,
    /// The row before `start`.
    before: Vec<u8>,
    entries: BTreeMap<u64, Option<Entry>>,
    pieces: BTreeMap<u64, BTreeMap<usize, u8>>,
}

impl Stream {
    fn put(&mut self, frame: u64, entry: Option<Entry>) {
        match self.entries.get(&frame) {
            Some(known) => assert_eq!(*known, entry, "two copies of frame {frame} differ"),
            None => drop(self.entries.insert(frame, entry)),
        }
    }

    /// Each frame with its row and records, up to the first that is missing.
    pub fn frames(&self) -> impl Iterator<Item = (u64, Vec<u8>, &[Record])> {
        let mut row = self.before.clone();
        (self.start..).map_while(move |frame| {
            let entry = self.entries.get(&frame)?.as_ref();
            entry.iter().flat_map(|entry| &entry.changes).for_each(|&(at, value)| row[at] = value);
            Some((frame, row.clone(), entry.map_or(&[][..], |entry| &entry.records)))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Member(u32),
    /// The feed to this address.
    Feed(u64),
}

#[derive(Default)]
pub struct Observer {
    pub streams: BTreeMap<Name, Stream>,
    pub messages: Vec<Message>,
    pub transfers: Vec<(Transfer, Vec<u8>)>,
    pub disconnects: Vec<Disconnect>,
    /// What each hello sought, and its tag.
    pub sought: BTreeSet<(u8, u64)>,
    /// The kinds of thing that were met.
    pub met: BTreeSet<&'static str>,
    /// Member ids by address.
    ids: BTreeMap<u64, u32>,
    /// By sender, receiver and slot.
    lanes: BTreeMap<(u64, u64, u8), [Lane; 2]>,
}

impl Observer {
    pub fn of(capture: &[Sent]) -> Observer {
        let mut observer = Observer::default();
        capture.iter().for_each(|sent| observer.datagram(sent));
        observer
    }

    fn admit(&mut self, member: &Member, named_by: u64) {
        self.ids.insert(member.address.map_or(named_by, |address| Reader(&address).fixed(8)), member.id);
        let before = vec![0; 1 + INPUT * member.seats.count_ones() as usize];
        self.streams.entry(Name::Member(member.id)).or_insert(Stream { start: member.start, before, ..<_>::default() });
    }

    fn name(&self, source: Source, from: u64, to: u64) -> Name {
        match source {
            Source::Sender => Name::Member(self.ids[&from]),
            Source::Feed => Name::Feed(to),
            Source::Member(id) => Name::Member(id),
        }
    }

    fn datagram(&mut self, &Sent { from, to, ref bytes }: &Sent) {
        if *bytes == [0x83] {
            return;
        } else if bytes[0] >= 0x80 {
            self.met.insert(match decoder::greeting(bytes) {
                Greeting::Hello { highest: 2, lowest: 2, sought, tag, .. } => {
                    self.sought.insert((sought, tag));
                    "hello"
                }
                Greeting::Reply { .. } => "reply",
                other => panic!("{other:?}"),
            });
            return;
        }
        let (slot, counter, protected) = decoder::packet(bytes);
        if counter == 0 {
            self.lanes.insert((from, to, slot), Default::default());
        }
        // Every member has one seat.
        let width = |source| if source == Source::Feed { FEED } else { 1 + INPUT };
        for part in decoder::body(&protected[..protected.len() - 8], width) {
            let kind = match part {
                Part::Probe { number, heard, ms } => {
                    assert!(number > 0);
                    if heard > 0 && ms < 255 { "answered probe" } else { "probe" }
                }
                Part::Receipts(receipts) => {
                    for (lane, (missing, _)) in receipts.into_iter().enumerate() {
                        let back = self.lanes.range((to, from, 0)..(to, from, 0x80));
                        assert!(back.map(|(_, lanes)| lanes[lane].next).max() >= Some(missing));
                    }
                    "receipts"
                }
                Part::Close(disconnect) => {
                    self.disconnects.push(disconnect);
                    "close"
                }
                Part::Segment { lane, offset, bytes } => {
                    for blob in self.lanes.get_mut(&(from, to, slot)).unwrap()[lane as usize].add(offset, bytes) {
                        if lane == 0 { self.message(&blob, from) } else { self.transfer(&blob, to) }
                    }
                    "segment"
                }
                Part::Pace { position, lead } => {
                    let stream = &self.streams[&self.name(Source::Sender, from, to)];
                    let written = stream.entries.last_key_value().map_or(stream.start, |(&frame, _)| frame);
                    assert!((position / 16).abs_diff(written + 64) <= 12, "position {position} at frame {written}");
                    if lead == i16::MIN { "first pace" } else { "pace" }
                }
                Part::Want(source, frame) => {
                    let stream = &self.streams[&self.name(source, to, from)];
                    let end = stream.entries.last_key_value().map_or(stream.start, |(&frame, _)| frame + 1);
                    assert!(frame <= end, "{from} acknowledges frame {frame} of {source:?}, and {end} were sent");
                    "want"
                }
                Part::Block(source, block) => {
                    self.block(self.name(source, from, to), block, from);
                    if matches!(source, Source::Member(_)) { "forwarded block" } else { "block" }
                }
                Part::Piece { source, frame, length, offset, bytes } => {
                    let name = self.name(source, from, to);
                    let pieces = self.streams.get_mut(&name).unwrap().pieces.entry(frame).or_default();
                    pieces.extend((offset..).zip(bytes.iter().copied()));
                    if pieces.len() == length {
                        let bytes: Vec<u8> = pieces.values().copied().collect();
                        self.frame(name, frame, Some(whole(&bytes, |it| decoder::entry(it, width(source)))), from);
                    }
                    "piece"
                }
                Part::Extension(bytes) => panic!("the engine sent the extension {bytes:02x?}"),
                aside => panic!("{aside:?} on a path that needs none"),
            };
            self.met.insert(kind);
        }
    }

    fn block(&mut self, name: Name, block: Block, from: u64) {
        (block.first..).zip(block.frames).for_each(|(frame, entry)| self.frame(name, frame, entry, from));
    }

    fn frame(&mut self, name: Name, frame: u64, entry: Option<Entry>, from: u64) {
        for record in entry.iter().flat_map(|entry| &entry.records) {
            match record {
                Record::Seating(member) => self.admit(member, from),
                Record::Unknown(..) => panic!("the engine sent {record:?}"),
                _ => {}
            }
        }
        self.streams.get_mut(&name).unwrap().put(frame, entry);
    }

    fn message(&mut self, blob: &[u8], from: u64) {
        let message = decoder::message(blob).expect("the engine sent a message of no known kind");
        if let Message::Start(_, _, members, _) = &message {
            members.iter().for_each(|member| self.admit(member, from));
        }
        self.messages.push(message);
    }

    fn transfer(&mut self, blob: &[u8], to: u64) {
        let (transfer, body) = decoder::transfer(blob).expect("the engine sent a transfer of no known kind");
        if let Transfer::Welcome(_, start, row, ..) = &transfer {
            self.streams.insert(Name::Feed(to), Stream { start: *start, before: row.clone(), ..<_>::default() });
        }
        if let Transfer::Feed = transfer {
            self.met.insert("bulk feed");
            return self.block(Name::Feed(to), whole(&body, |it| decoder::block(it, FEED)), to);
        }
        self.transfers.push((transfer, body));
    }
}
