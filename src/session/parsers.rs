//! The way in for a fuzzer that feeds the session's parsers directly.

use super::feed;
use super::stream::Stream;
use crate::codec::{self, Malformed, Reader};
use crate::input::InputLog;
use crate::protocol::delta::{Baseline, Decoder, Outline};
use crate::protocol::message::{Disconnect, Message, Transfer};
use crate::protocol::packet::{self, Form, Section};
use crate::protocol::record::Record;
use crate::{Frame, Seats};

/// Gives `bytes` to every parser of the session, for rows of about `width` bytes.
pub(crate) fn parse_all(bytes: &[u8], width: u8) {
    let _ = (Message::read(bytes), Disconnect::read(bytes), Transfer::read(bytes));
    let _ = (
        codec::unpack(bytes, 1 << 16),
        Record::read_all(bytes, Frame(9), (Seats::first(3), Seats::first(3)), &mut Vec::new()),
    );
    let (baseline, state) = (Baseline::new(vec![1; width.into()]), Outline::of(&vec![0; 100 * usize::from(width)]));
    let _ = Decoder::new(state, usize::MAX).and_then(|mut it| it.read(bytes, &baseline, &mut Vec::new()));
    let mut log = InputLog::new(2, width.into(), Frame(0), Seats::NONE);
    let mut stream = Stream::new(Frame(0), vec![0; feed::row_width(2, width.into())]);
    let mut payloads = Reader(bytes);
    while let (Ok(mut kinds), Ok(payload)) = (payloads.u8(), payloads.blob(1200)) {
        let mut reader = Reader(payload);
        let mut read = || {
            while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
                let take = |frame, row: &[u8], records: &[u8]| {
                    feed::follow(&mut log, (frame, row, records), &mut Vec::new(), |_, _| ()).map(drop)
                };
                if let Section::Frames(_, form) = section {
                    stream.read(form, &mut reader, Frame(600), take)?;
                }
            }
            Ok::<(), Malformed>(())
        };
        let _ = read();
        assert_eq!(stream.end(), log.confirmed(), "a stream keeps exactly the frames that were taken");
    }
    // Whatever was kept must be fit to forward.
    let (mut block, mut copy) = (Vec::new(), Stream::new(Frame(0), vec![0; stream.row().len()]));
    if stream.write_block(Frame(0), stream.end(), usize::MAX, &mut block) > Frame(0) {
        assert!(copy.read(Form::Block, &mut Reader(&block), Frame(600), |_, _, _| Ok(())).is_ok());
        assert_eq!((copy.end(), copy.row()), (stream.end(), stream.row()));
    }
}
