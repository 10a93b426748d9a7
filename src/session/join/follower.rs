//! A peer that follows the feed: a spectator, or a player that catches up on the way to its seats.

use std::time::Duration;

use super::joiner::{Joiner, Past};
use super::search::Search;
use crate::link::{LinkId, Payload, Wire};
use crate::net::{Net, Topic};
use crate::protocol::message::{Disconnect, Lineup, Message, Promotion, Transfer, Welcome};
use crate::protocol::packet::{self, Section, Source};
use crate::session::feed::{self, CATCH_UP, FeedClient, FeedServer};
use crate::session::frames::{Frames, Sampler};
use crate::session::local::Local;
use crate::session::outbox::{Notice, Outbox};
use crate::session::role::{Change, Role, Stage};
use crate::{Frame, Offence, Reason, Seats, Time};

/// How long a joining player waits for links to all members. After that a detour will have to do.
const LINKING: Duration = Duration::from_millis(700);

/// How far a follower has come towards a seat.
enum Seating {
    /// A spectator wants none.
    Unwanted,
    /// It has followed the feed since then.
    CatchingUp(Time),
    Asked,
    /// It takes its seats once the feed has reached the frame that the host or referee named.
    Promoted(Box<Promotion>),
    Listed(Lineup),
}

pub(in crate::session) struct Follower {
    search: Search,
    frames: Frames,
    feed: FeedClient,
    /// A spectator serves other spectators.
    relay: FeedServer,
    seating: Seating,
}

impl Follower {
    pub(super) fn new(local: &Local, net: &Net, mut search: Search, server: LinkId, welcome: Welcome) -> Follower {
        let Welcome { rules, frame, row } = welcome;
        search.commit(rules.id);
        Follower {
            feed: FeedClient::new(server, frame, row, rules.frames_in(local.playback_delay)),
            frames: Frames::new(rules, local.neutral.len(), frame, Seats::NONE),
            relay: FeedServer::default(),
            seating: if search.player { Seating::CatchingUp(net.awake()) } else { Seating::Unwanted },
            search,
        }
    }

    pub fn into_parts(self) -> (Frames, FeedClient) {
        (self.frames, self.feed)
    }

    pub fn into_joiner(mut self, net: &Net) -> Joiner {
        let input_size = self.frames.log.input_size();
        self.search.restart(net.awake());
        Joiner::resuming(self.search, Past::Interrupted(self.frames), input_size)
    }

    fn serve_spectators(&mut self, net: &mut Net, out: &mut Outbox) {
        net.links.dial_only(&[], &[]);
        self.relay.tell_waiting(net, self.feed.awaited);
        let (directory, mut newcomers) = (&self.search.directory, Vec::new());
        for at in 0..net.contacts.len() {
            let link = net.contacts[at].link;
            if net.contacts[at].request.as_ref().is_some_and(|request| !request.is_player()) {
                net.tell(link, Topic::Match, directory, || Message::Directory(directory.clone()));
                newcomers.extend(self.relay.subscriber(link).is_none().then_some(link));
            }
        }
        newcomers.into_iter().for_each(|link| self.relay.admit(net, out, link, false));
        self.relay.upkeep(net, &self.frames);
    }

    fn approach_seats(&mut self, local: &Local, net: &mut Net) -> Option<Change> {
        // A new link to the server would throw away the feed.
        self.search.dial_all(net, Vec::new(), false, net.links.get(self.feed.server).map(|link| link.address));
        let confirmed = self.frames.log.confirmed();
        let linked = self.search.directory.iter().all(|(identity, _)| net.links.to(identity).is_some());
        let caught_up = confirmed.since(self.frames.pacer.frame) <= 4 * CATCH_UP;
        match std::mem::replace(&mut self.seating, Seating::Asked) {
            Seating::CatchingUp(since) if caught_up && (linked || net.awake().since(since) > LINKING) => {
                net.post(self.feed.server, &Message::Ready { delay: local.delay });
            }
            Seating::Promoted(promotion) if promotion.frame <= confirmed => return Some(Change::Promoted(promotion)),
            Seating::Listed(lineup) if lineup.start <= confirmed => return Some(Change::Seated(lineup)),
            unchanged => self.seating = unchanged,
        }
        None
    }
}

impl Role for Follower {
    fn stage(&self, now: Time) -> Stage {
        if self.search.player { Stage::Joining } else { Stage::running(self.feed.awaited, now) }
    }

    fn frames(&self) -> Option<&Frames> {
        Some(&self.frames)
    }

    fn frames_mut(&mut self) -> Option<&mut Frames> {
        Some(&mut self.frames)
    }

    fn feed(&self) -> Option<&FeedServer> {
        Some(&self.relay)
    }

    fn feed_mut(&mut self) -> Option<(&mut FeedServer, &Frames)> {
        Some((&mut self.relay, &self.frames))
    }

    fn depends_on(&self, _: &Net, link: LinkId) -> bool {
        link == self.feed.server
    }

    fn handle_message(&mut self, net: &Net, _: &mut Outbox, link: LinkId, message: Message) -> Result<(), Offence> {
        match message {
            _ if link != self.feed.server || !self.search.trusts_link(net, link) => {}
            Message::Promote(promotion) if self.search.player => self.seating = Seating::Promoted(promotion),
            Message::Roster(lineup) if self.search.player => self.seating = Seating::Listed(lineup),
            Message::Waiting(seats, left) => self.feed.handle_waiting(seats, net.awake() + left),
            Message::Directory(directory) => self.search.set_directory(net, directory),
            _ => {}
        }
        Ok(())
    }

    fn handle_transfer(
        &mut self,
        net: &mut Net,
        _: &mut Outbox,
        link: LinkId,
        (transfer, _): (Transfer, &[u8]),
    ) -> Result<(), Offence> {
        if let Transfer::Welcome(_) = transfer {
            net.close(link, &Disconnect::Leaving(Reason::Goodbye));
        }
        Ok(())
    }

    fn handle_packet(&mut self, _: &mut Net, payload: Payload<'_>) -> Result<(), Offence> {
        let Payload { link, mut kinds, mut reader } = payload;
        while let Some(section) = packet::next_section(&mut kinds, &mut reader)? {
            match section {
                Section::Want(Source::Feed, low) => self.relay.handle_want(link, low),
                Section::Frames(Source::Feed, form) if link == self.feed.server => {
                    self.feed.read(&mut self.frames, form, &mut reader)?;
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn handle_disconnect(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, why: Disconnect) {
        let member = net.contact(link).is_some_and(|contact| self.search.lists(&contact.identity));
        if self.search.trusts_link(net, link) && (member || link == self.feed.server) {
            self.search.handle_disconnect(net, out, link, why);
        }
    }

    fn digest(&mut self, _: &mut Net, _: &mut Outbox) -> bool {
        matches!(self.seating, Seating::Promoted(_) | Seating::Listed(_))
    }

    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        self.search.tidy(net);
        if !net.is_alive(self.feed.server) {
            return Some(Change::FeedLost);
        }
        self.search.ask(local, net, &[]);
        while let Some((frame, theirs, ours)) = self.feed.checks.next_pair() {
            if theirs == ours { self.relay.agreed(frame, ours) } else { out.notify(Notice::Astray(frame)) }
        }
        if self.search.player {
            return self.approach_seats(local, net);
        }
        self.serve_spectators(net, out);
        None
    }

    fn run_clock(&mut self, _: &Local, _: &mut Net, _: &mut Outbox, _: Duration, _: Sampler<'_>) {
        if !self.search.player {
            return feed::play_out(&mut self.frames, self.feed.delay);
        }
        let Frames { pacer, log, .. } = &mut self.frames;
        pacer.frame = log.confirmed().min(pacer.frame + CATCH_UP);
        pacer.hold(pacer.period());
    }

    fn send(&mut self, net: &mut Net, wire: &mut dyn Wire) {
        self.feed.send(net, wire);
        self.relay.send(net, wire, &self.frames, self.frames.log.confirmed());
    }

    fn vote(&mut self, frame: Frame, vote: u32) {
        self.feed.checks.add_own(frame, vote);
    }
}
