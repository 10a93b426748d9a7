//! Lets a test or a fuzzer make a real, authenticated peer misbehave.

use super::message::{Farewell, Message, Parcel};
use super::packet::{self, Section};
use super::record::Record;
use super::stream::Stream;
use super::{Session, feed};
use crate::codec::{self, Malformed, Reader};
use crate::input::InputLog;
use crate::link::{Lane, Wire};
use crate::{Frame, Seats};

/// Changes to the messages that a peer posts: which message from now, where in it, and the byte to put there.
#[derive(Default)]
pub(super) struct Meddling(Vec<(u8, u8, u8)>);

impl Meddling {
    pub fn apply(&mut self, mut message: Vec<u8>) -> Vec<u8> {
        self.0.retain_mut(|(wait, at, byte)| {
            if *wait == 0 {
                let length = message.len();
                message[usize::from(*at) % length] = *byte;
            }
            wait.checked_sub(1).inspect(|less| *wait = *less).is_some()
        });
        message
    }
}

impl Session {
    /// Sends a packet with these flags and this rest on every link, genuinely sealed.
    pub fn inject(&mut self, wire: &mut dyn Wire, flags: u8, rest: &[u8]) {
        for (id, room) in self.shared.links.iter().map(|link| (link.id, link.room())).collect::<Vec<_>>() {
            self.shared.links.send(wire, id, flags, &rest[..rest.len().min(room)]);
        }
    }

    /// Posts a message on every link. On the bulk lane `body` follows it, properly packed.
    pub fn inject_message(&mut self, message: &[u8], body: Option<&[u8]>) {
        let mut bytes = message.to_vec();
        body.inspect(|body| codec::pack(body, &mut bytes));
        for id in self.shared.links.iter().map(|link| link.id).collect::<Vec<_>>() {
            let lane = if body.is_some() { Lane::Bulk } else { Lane::Control };
            self.shared.links.get_mut(id).into_iter().for_each(|link| link.post(lane, &bytes));
        }
    }

    /// Changes one byte of a message that this peer will post, which is otherwise genuine.
    pub fn meddle(&mut self, messages_from_now: u8, at: u8, byte: u8) {
        self.shared.meddling.0.push((messages_from_now, at, byte));
    }

    /// Gives `bytes` to every parser of the session, for rows of about `width` bytes.
    pub fn parse_all(bytes: &[u8], width: u8) {
        let _ = (codec::decode::<Message>(bytes), codec::decode::<Farewell>(bytes), codec::decode::<Parcel>(bytes));
        let _ = (codec::unpack(bytes, 1 << 16), Record::read_all(bytes, Frame(9), Seats::first(3), &mut Vec::new()));
        let mut log = InputLog::new(2, width.into(), Frame(0), Seats::NONE);
        let mut stream = Stream::new(Frame(0), vec![0; feed::row_width(&log)]);
        let mut payloads = Reader(bytes);
        while let (Ok(mut kinds), Ok(payload)) = (payloads.u8(), payloads.blob(1200)) {
            let mut reader = Reader(payload);
            let mut read = || {
                while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
                    let take = |frame, row: &[u8], records: &[u8]| {
                        feed::follow(&mut log, (frame, row, records), &mut Vec::new(), |_, _| ()).map(drop)
                    };
                    match section {
                        Section::Block(_) => _ = stream.read_block(&mut reader, Frame(600), take)?,
                        Section::Piece(_) => _ = stream.read_piece(&mut reader, Frame(600), take)?,
                        Section::Pace(_) | Section::Want(..) => {}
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
            assert!(copy.read_block(&mut Reader(&block), Frame(600), |_, _, _| Ok(())).is_ok());
            assert_eq!((copy.end(), copy.row()), (stream.end(), stream.row()));
        }
    }
}
