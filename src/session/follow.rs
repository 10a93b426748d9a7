//! Follows a sponsor's feed, as a spectator or on the way to a seat.

use std::collections::VecDeque;
use std::time::Duration;

use super::feed;
use super::message::{Promotion, Roster};
use super::packet::{Section, Sender, Source};
use super::record::Record;
use super::shared::{Notice, Play, Shared};
use super::stream::Stream;
use crate::codec::{Malformed, Reader};
use crate::link::{LinkId, Wire};
use crate::{Frame, Seats, Time};

/// Frames that the log may hold beyond the playback delay. The sponsor keeps the rest.
const BUFFER: u64 = 512;
/// Frames that are run in one update to catch up.
pub(super) const CATCH_UP: u64 = 8;

pub(super) struct Following {
    pub sponsor: LinkId,
    pub since: Time,
    pub said_ready: bool,
    /// The seats that the members are waiting for, and until when.
    pub awaited: (Seats, Time),
    pub promotion: Option<Box<Promotion>>,
    /// A referee's word that this peer has seats.
    pub roster: Option<Roster>,
    /// The seats whose rulings the game hears of.
    pub own: Seats,
    stream: Stream,
    parsed: Vec<Record>,
    /// Checksums of the members and of this peer that have not yet met their match.
    checks: [VecDeque<(Frame, u32)>; 2],
    asked: (Frame, Time),
}

impl Following {
    pub fn new(sponsor: LinkId, frame: Frame, row: Vec<u8>, since: Time) -> Following {
        Following {
            sponsor,
            since,
            said_ready: false,
            awaited: (Seats::NONE, since),
            promotion: None,
            roster: None,
            own: Seats::NONE,
            stream: Stream::new(frame, row),
            parsed: Vec::with_capacity(8),
            checks: Default::default(),
            asked: (Frame(0), Time::ZERO),
        }
    }

    pub fn read(
        &mut self,
        shared: &Shared,
        play: &mut Play,
        section: &Section,
        reader: &mut Reader<'_>,
    ) -> Result<(), Malformed> {
        let limit = play.pacer.frame + play.charter.frames_in(shared.local.playback_delay) + BUFFER;
        let theirs = &mut self.checks[0];
        let take = |frame, row: &[u8], records: &[u8]| {
            let ruling = feed::follow(&mut play.log, (frame, row, records), &mut self.parsed, |checked, sum| {
                if theirs.back().is_none_or(|last| last.0 < checked) {
                    theirs.push_back((checked, sum));
                }
            })?;
            play.rulings.extend(Some((frame, ruling.on(self.own))).filter(|it| !it.1.is_empty()));
            Ok(())
        };
        match section {
            Section::Piece(_) => self.stream.read_piece(reader, limit, take)?,
            _ => self.stream.read_block(reader, limit, take)?,
        };
        self.stream.trim(self.stream.end());
        Ok(())
    }

    pub fn note_own_check(&mut self, frame: Frame, sum: u32) {
        let own = &mut self.checks[1];
        if own.len() == BUFFER as usize {
            own.pop_front();
        }
        own.push_back((frame, sum));
    }

    /// The next frame of which both checksums are held, with the members' and this peer's.
    pub fn next_compared(&mut self) -> Option<(Frame, u32, u32)> {
        let [theirs, own] = &mut self.checks;
        loop {
            let (&members, &ours) = (theirs.front()?, own.front()?);
            theirs.pop_front_if(|it| it.0 <= ours.0);
            own.pop_front_if(|it| it.0 <= members.0);
            if members.0 == ours.0 {
                return Some((ours.0, members.1, ours.1));
            }
        }
    }

    /// The next checksum of the members that this peer's state matched. One that it did not match is reported.
    pub fn next_agreed(&mut self, shared: &mut Shared) -> Option<(Frame, u32)> {
        loop {
            let (frame, theirs, ours) = self.next_compared()?;
            if theirs == ours {
                return Some((frame, ours));
            }
            shared.notices.push_back(Notice::Astray(frame));
        }
    }

    pub fn send(&mut self, shared: &mut Shared, wire: &mut dyn Wire) {
        let (next, now) = (self.stream.end(), shared.links.now.time);
        if (next != self.asked.0 || now >= self.asked.1 + Duration::from_millis(30))
            && let Some(mut sender) = Sender::new(&mut shared.links, wire, self.sponsor, &mut shared.payload)
        {
            sender.want(Source::Feed, next);
            sender.send();
            self.asked = (next, now);
        }
    }
}

/// Plays confirmed frames `delay` behind the newest, at a speed that changes smoothly with the distance.
pub(super) fn play_out(play: &mut Play, delay: u64) {
    /// The feed comes in steps, so this much distance is no reason to hurry.
    const SLACK: f64 = 3.0;
    let (pacer, confirmed) = (&mut play.pacer, play.log.confirmed());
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
