//! The wire between a referee and one of its two clients, whose packets are lost for a while.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use tickback::transport::{Conditions, Network};
use tickback::{Event, Match};

use crate::decoder::{self, Entry, Lane, Part, Reader, Record, Source, whole};
use crate::play::{INPUT, SEATS, Sum, Tapped, config, pressed};
use crate::types::{Message, Reason};

/// What went one way between the two.
#[derive(Default)]
struct Heard {
    messages: Vec<Message>,
    entries: BTreeMap<u64, Option<Entry>>,
    /// Each pace, and the end of the frames that had been sent before it.
    paces: Vec<(u64, i16, u64)>,
}

impl Heard {
    fn rows(&self, width: usize) -> Vec<(Vec<u8>, &[Record])> {
        let mut row = vec![0; width];
        let next = |entry: &'_ Option<Entry>| {
            entry.iter().flat_map(|entry| &entry.changes).for_each(|&(at, value)| row[at] = value);
            row.clone()
        };
        let records = self.entries.values().map(|entry| entry.as_ref().map_or(&[][..], |entry| &entry.records));
        assert!(self.entries.keys().copied().eq(0..self.entries.len() as u64));
        self.entries.values().map(next).zip(records).collect()
    }
}

#[test]
fn a_client_sends_its_inputs_and_stamps_and_gets_the_feed_with_rulings_and_answers() {
    let (network, log, mut conditions) = (Network::new(1), Rc::default(), Conditions::default());
    conditions.delay = Duration::from_millis(20);
    network.set_conditions(conditions).unwrap();
    let tapped = |address| Tapped(network.endpoint(address), Rc::clone(&log), 256);
    let mut settings = config(9);
    settings.start_with = Some(2);
    let mut peers = vec![Match::referee(Sum, settings, tapped(9)).unwrap()];
    for ms in (0..3000).step_by(4) {
        match ms {
            0 => peers.push(Match::join(Sum, config(1), tapped(1), 9).unwrap()),
            200 => peers.push(Match::join(Sum, config(3), tapped(3), 9).unwrap()),
            1500 | 1600 => network.set_cut(1, 9, ms == 1500),
            2500 => peers[2].leave(),
            _ => {}
        }
        let now = Duration::from_millis(ms).into();
        network.set_time(now);
        peers.iter_mut().for_each(|peer| peer.update_with(now, |seat, frame| pressed(seat.index(), frame.0)));
    }
    let reported =
        peers[1].events().find_map(|it| if let Event::Substituted(_, frames) = it { Some(frames) } else { None });
    let late = reported.map(|frames| frames.start.0..frames.end.0).unwrap();

    let [up, down] =
        [(1, 9, Source::Sender, INPUT), (9, 1, Source::Feed, 2 + SEATS * INPUT)].map(|(from, to, stream, width)| {
            let (mut heard, mut control) = (Heard::default(), Lane::default());
            for sent in log.borrow().iter().filter(|it| (it.from, it.to) == (from, to) && it.bytes[0] < 0x80) {
                let protected = decoder::packet(&sent.bytes).2;
                for part in decoder::body(&protected[..protected.len() - 8], |_| width) {
                    match part {
                        Part::Segment { lane: 0, offset, bytes } => heard
                            .messages
                            .extend(control.add(offset, bytes).iter().map(|it| whole(it, Reader::postcard))),
                        Part::Block(source, block) if source == stream => {
                            heard.entries.extend((block.first..).zip(block.frames))
                        }
                        Part::Pace { position, lead } => heard.paces.push((position, lead, heard.entries.len() as u64)),
                        Part::Probe { .. } | Part::Receipts(_) | Part::Want(Source::Sender, _) => {}
                        other => panic!("{other:?}"),
                    }
                }
            }
            heard
        });

    assert!(up.entries.len() > 140 && down.entries.len() > 140);
    assert!((0..).zip(up.rows(INPUT)).all(|(frame, (row, _))| row == pressed(0, frame)));
    for (frame, (row, records)) in (0..).zip(down.rows(2 + SEATS * INPUT)) {
        assert_eq!(records.contains(&Record::Ruling([1, 0, 0, 0])), late.contains(&frame), "frame {frame}");
        assert_eq!(row[2..][..INPUT], pressed(0, if late.contains(&frame) { late.start - 1 } else { frame }));
    }
    assert!(down.paces.len() > 20);
    for &(position, stamp, closed) in &down.paces {
        assert!(up.paces.iter().any(|it| (it.0, it.1) == (stamp as u16 as u64, 0)));
        assert!((position / 16).abs_diff(closed + 1) <= 2, "position {position} with {closed} frames closed");
    }

    let start = down.messages.iter().find(|it| matches!(it, Message::Start(..)));
    let Some(Message::Start(_, _, members, _)) = start else { panic!("no start") };
    assert!(members.iter().map(|it| (it.id, it.seats, it.address)).eq([(0, 0, None), (1, 1, None), (2, 2, None)]));
    let roster = down.messages.iter().rfind(|it| matches!(it, Message::Roster(..)));
    let Some(Message::Roster(1, 0, 0, players)) = roster else { panic!("{roster:?}") };
    assert_eq!(players, &[(1, 1, false, None), (2, 2, false, Some(Reason::Goodbye))]);
    use Message::{Claim, Join, Loaded};
    let said = &up.messages[..];
    let built = |join: &Message| matches!(join, Join(_, _, _, Some(_), ..));
    assert!(matches!(said, [Join(..), second, Claim(..), Loaded(0), Loaded(1)] if built(second)), "{said:?}");
}
