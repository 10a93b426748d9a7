//! Reads a server's feed into the log, and asks for more.

use std::collections::BTreeMap;
use std::time::Duration;

use super::cursor::WINDOW;
use super::format;
use crate::codec::{Malformed, Reader};
use crate::desync::Checks;
use crate::link::{LinkId, Wire};
use crate::net::Net;
use crate::protocol::packet::{Form, Source};
use crate::protocol::record::Record;
use crate::session::frames::Frames;
use crate::session::roster::Awaited;
use crate::session::sender::Sender;
use crate::session::stream::Stream;
use crate::{Frame, Seats, Time};

/// Frames that the log may hold beyond the playback delay. The server keeps the rest.
const BUFFER: u64 = WINDOW + 256;
/// Frames that are run in one update to catch up.
pub(in crate::session) const CATCH_UP: u64 = 8;
/// The most sections that are kept until a gap before them is filled.
const EARLY: usize = 2048;
/// A want goes out again after this long, in case it was lost.
const REPEAT: Duration = Duration::from_millis(30);

pub(in crate::session) struct FeedClient {
    pub server: LinkId,
    /// The frames that a spectator stays behind.
    pub delay: u64,
    /// Whom the server says that the match is waiting for.
    pub awaited: Awaited,
    /// The seats whose rulings the game hears of.
    pub own: Seats,
    pub checks: Checks,
    stream: Stream,
    /// Sections that came ahead of a gap, by where they begin.
    early: BTreeMap<(Frame, usize), (Form, Vec<u8>)>,
    parsed: Vec<Record>,
    asked: (Frame, Time),
}

impl FeedClient {
    /// A client of the feed from `frame` on. `row` is the last before it.
    pub fn new(server: LinkId, frame: Frame, row: Vec<u8>, delay: u64) -> FeedClient {
        FeedClient {
            server,
            delay,
            awaited: Awaited::default(),
            own: Seats::NONE,
            checks: Checks::new(),
            stream: Stream::new(frame, row),
            early: BTreeMap::new(),
            parsed: Vec::with_capacity(8),
            asked: (Frame(0), Time::ZERO),
        }
    }

    /// Goes on from another server, whose feed has this row before the first frame that is lacked.
    pub fn resume(&mut self, server: LinkId, row: Vec<u8>) {
        (self.server, self.stream) = (server, Stream::new(self.stream.end(), row));
        (self.awaited, self.asked) = Default::default();
        self.early.clear();
    }

    /// The furthest that it may ask from. A server sends a window past that, and some of it only once.
    pub fn horizon(&self, frames: &Frames) -> Frame {
        frames.pacer.frame + self.delay + (BUFFER - WINDOW)
    }

    pub fn handle_waiting(&mut self, seats: Seats, until: Time) {
        self.awaited = Awaited { seats, until };
    }

    /// Reads a section of the feed into the log.
    pub fn read(&mut self, frames: &mut Frames, form: Form, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        let (position, section) = (self.stream.position(form, *reader)?, reader.0);
        self.take(frames, form, reader)?;
        if position > self.stream.reached() {
            self.early.insert(position, (form, section[..section.len() - reader.0.len()].to_vec()));
            if self.early.len() > EARLY {
                self.early.pop_last();
            }
        }
        while let Some(next) = self.early.first_entry().filter(|next| *next.key() <= self.stream.reached()) {
            let (form, section) = next.remove();
            self.take(frames, form, &mut Reader(&section))?;
        }
        Ok(())
    }

    /// Reads frames that are never early, such as those of the bulk lane.
    pub fn take(&mut self, frames: &mut Frames, form: Form, reader: &mut Reader<'_>) -> Result<(), Malformed> {
        self.stream.read(form, reader, frames.pacer.frame + self.delay + BUFFER, |frame, row, records| {
            let check = |checked, vote| self.checks.add_theirs(checked, vote);
            let ruling = format::follow(&mut frames.log, (frame, row, records), &mut self.parsed, check)?;
            frames.rulings.extend(Some((frame, ruling.on(self.own))).filter(|it| !it.1.is_empty()));
            Ok(())
        })?;
        debug_assert_eq!(self.stream.end(), frames.log.confirmed(), "a follower confirms what it is fed, and no more");
        self.stream.trim(self.stream.end());
        Ok(())
    }

    pub fn send(&mut self, net: &mut Net, wire: &mut dyn Wire, frames: &Frames) {
        let (next, now) = (self.stream.end().min(self.horizon(frames)), net.links.now.time);
        if (next != self.asked.0 || now >= self.asked.1 + REPEAT)
            && let Some(mut sender) = Sender::new(net, wire, self.server)
        {
            sender.want(Source::Feed, next);
            sender.send();
            self.asked = (next, now);
        }
    }
}

/// Plays confirmed frames `delay` behind the newest, at a speed that changes smoothly with the distance.
pub(in crate::session) fn play_out(frames: &mut Frames, delay: u64) {
    /// The feed comes in steps, so this much distance is no reason to hurry.
    const SLACK: f64 = 3.0;
    let (pacer, confirmed) = (&mut frames.pacer, frames.log.confirmed());
    let behind = confirmed.since(pacer.frame) as f64 - delay as f64;
    let excess = behind - behind.clamp(-SLACK, SLACK);
    let quarter_second = pacer.frames_in(Duration::from_millis(250));
    let wanted = 1.0 + behind.clamp(-SLACK, SLACK) * 0.003 + excess / quarter_second;
    pacer.speed = wanted.clamp(0.5, CATCH_UP as f64);
    while pacer.is_due() && pacer.frame < confirmed {
        pacer.tick();
    }
    if pacer.is_due() {
        pacer.hold(pacer.period());
    }
}
