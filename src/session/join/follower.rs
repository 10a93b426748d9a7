//! A peer that follows the feed: a spectator, or a player that catches up on the way to its seats.

use std::time::Duration;

use super::joiner::{Joiner, Past};
use super::scout::Scout;
use super::search::Search;
use crate::codec::Reader;
use crate::link::{LinkId, Payload, Wire};
use crate::net::{Net, Topic};
use crate::protocol::message::{Bookmark, Disconnect, Lineup, Message, Promotion, Transfer, Welcome};
use crate::protocol::packet::{self, Form, Section, Source};
use crate::session::feed::{self, CATCH_UP, FeedClient, FeedServer};
use crate::session::frames::{Frames, Sampler};
use crate::session::local::Local;
use crate::session::outbox::{Notice, Outbox};
use crate::session::role::{Change, Role, Stage};
use crate::{Frame, Offence, Reason, Seats, Time};

/// How long a joining player waits for links to all members. After that a detour will have to do.
const LINKING: Duration = Duration::from_millis(700);
/// A spectator that plays further behind than this relays only to those who dial it themselves.
const PROMPT: Duration = Duration::from_millis(500);

/// Whether the feed is coming.
#[derive(Clone, Copy, PartialEq)]
enum Supply {
    Fed,
    /// The server has been quiet since then, and a spectator looks for another.
    Seeking(Time),
    /// No server can go on from this peer's frames.
    Lost,
}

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
    supply: Supply,
    /// Whether it has gone astray, so that a relay may have misled it.
    wary: bool,
    /// Whether its server is a relay that it was sent to. That is anyone's machine, whose word ends nothing.
    relayed: bool,
}

impl Follower {
    pub(super) fn new(local: &Local, net: &Net, mut search: Search, server: LinkId, welcome: Welcome) -> Follower {
        let Welcome { rules, frame, row, .. } = welcome;
        search.commit(rules.id);
        let relayed = net.links.get(server).is_some_and(|link| search.scout.is_relay(link));
        search.scout = Scout::new(net.awake());
        Follower {
            feed: FeedClient::new(server, frame, row, rules.frames_in(local.playback_delay)),
            frames: Frames::new(rules, local.neutral.len(), frame, Seats::NONE),
            relay: FeedServer::default(),
            seating: if search.player { Seating::CatchingUp(net.awake()) } else { Seating::Unwanted },
            supply: Supply::Fed,
            wary: false,
            relayed,
            search,
        }
    }

    pub fn into_parts(self) -> (Frames, FeedClient) {
        (self.frames, self.feed)
    }

    pub fn into_joiner(mut self, net: &Net) -> Joiner {
        let input_size = self.frames.log.input_size();
        self.search.restart(net.awake());
        self.search.scout.insists = self.wary;
        Joiner::resuming(self.search, Past::Interrupted(self.frames), input_size)
    }

    pub fn distrust_relays(&mut self) {
        self.wary = true;
    }

    /// Has a spectator look for another server while its own is quiet. Returns what to ask that one for.
    fn mind_supply(&mut self, net: &mut Net) -> Option<Bookmark> {
        let (server, now) = (self.feed.server, net.awake());
        if !net.is_quiet(server) && net.is_alive(server) {
            if matches!(self.supply, Supply::Seeking(_)) {
                self.settle(net);
            }
            return None;
        }
        if self.supply == Supply::Fed {
            self.search.restart(now);
            self.supply = Supply::Seeking(now);
        }
        let Supply::Seeking(since) = self.supply else { return None };
        let (confirmed, nowhere) = (self.frames.log.confirmed(), self.search.has_nowhere_to_look());
        let bookmark = feed::bookmark(&self.frames).filter(|_| !nowhere);
        // Giving up closes every link, and those below this peer may still lack the match's last frames.
        let hopeless = bookmark.is_none() && self.relay.has_delivered(confirmed);
        // With no bookmark to go on from, a new state comes sooner than a relay's timeout.
        let dead = |_| !net.is_alive(server) || (self.relayed && hopeless && !nowhere);
        if net.links.get(server).map_or(hopeless || net.has_timed_out(since), dead) {
            self.supply = Supply::Lost;
        } else if bookmark.is_some() && confirmed <= self.feed.horizon(&self.frames) {
            self.search.dial_in_turn(net, &[server]);
            return bookmark;
        }
        None
    }

    /// Stops looking for another server.
    fn settle(&mut self, net: &mut Net) {
        let others = net.links.iter().filter(|it| it.dialled && it.id != self.feed.server).map(|it| it.id);
        for other in Vec::from_iter(others) {
            net.close(other, &Disconnect::Leaving(Reason::TimedOut));
        }
        net.links.dial_only(&[], &[]);
        (self.supply, self.search.scout) = (Supply::Fed, Scout::new(net.awake()));
    }

    fn handle_resume(&mut self, net: &mut Net, link: LinkId, from: Option<(Frame, Vec<u8>)>) -> Result<(), Offence> {
        let (log, scout) = (&self.frames.log, &mut self.search.scout);
        let is_relay = net.links.get(link).is_some_and(|link| scout.is_relay(link));
        match from {
            Some((_, row)) if row.len() != feed::row_width(log.seats(), log.input_size()) => {
                return Err(Offence::Malformed);
            }
            Some((frame, row)) if frame == log.confirmed() => {
                self.relayed = is_relay;
                self.feed.resume(link, row);
                self.settle(net);
                return Ok(());
            }
            // A relay that has only just come has no frames from before that.
            None if is_relay => scout.give_up_relay(net.awake()),
            None => {
                net.close(self.feed.server, &Disconnect::Leaving(Reason::TimedOut));
                self.supply = Supply::Lost;
            }
            Some(_) => {}
        }
        net.close(link, &Disconnect::Leaving(Reason::TimedOut));
        Ok(())
    }

    fn serve_spectators(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) {
        self.relay.tell_waiting(net, self.feed.awaited);
        // With its server last, so that those below this peer look there first if it goes.
        let server = net.links.get(self.feed.server).map(|link| (link.remote, link.address));
        let (directory, mut newcomers) = (&self.search.directory, Vec::new());
        for at in 0..net.contacts.len() {
            let link = net.contacts[at].link;
            if net.contacts[at].request.as_ref().is_some_and(|request| !request.is_player()) && server.is_some() {
                let path = || Message::Directory(directory.iter().copied().chain(server).collect());
                net.tell(link, Topic::Match, &(directory, server), path);
                newcomers.extend(self.relay.subscriber(link).is_none().then_some(link));
            }
        }
        if self.supply == Supply::Fed {
            newcomers.into_iter().for_each(|link| self.relay.admit(local, net, out, &self.frames, link));
        }
        self.relay.upkeep(net, &self.frames);
        if local.relay && local.playback_delay <= PROMPT {
            let audience = self.relay.audience();
            net.tell(self.feed.server, Topic::Place, &audience, || Message::Audience(audience));
        }
    }

    fn approach_seats(&mut self, local: &Local, net: &mut Net) -> Option<Change> {
        // A new link to the server would throw away the feed.
        self.search.dial_all(net, Vec::new(), false, Some(self.feed.server));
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

    fn handle_message(&mut self, net: &mut Net, _: &mut Outbox, link: LinkId, message: Message) -> Result<(), Offence> {
        let asked = matches!(self.supply, Supply::Seeking(_)) && net.links.get(link).is_some_and(|it| it.dialled);
        match message {
            Message::Offer(_) => net.close(link, &Disconnect::Leaving(Reason::Goodbye)),
            Message::Resume(from) if asked && link != self.feed.server => return self.handle_resume(net, link, from),
            Message::Refer(_) | Message::Queued if asked => self.search.handle_placing(net, link, &message),
            Message::Directory(directory) if asked => self.search.handle_directory(net, link, directory),
            _ if link != self.feed.server || !self.search.trusts_link(net, link) => {}
            Message::Promote(promotion) if self.search.player => self.seating = Seating::Promoted(promotion),
            Message::Roster(lineup) if self.search.player => self.seating = Seating::Listed(lineup),
            Message::Waiting(seats, left) => self.feed.handle_waiting(seats, net.awake() + left),
            Message::Directory(directory) => self.search.handle_directory(net, link, directory),
            _ => {}
        }
        Ok(())
    }

    fn handle_transfer(
        &mut self,
        net: &mut Net,
        _: &mut Outbox,
        link: LinkId,
        (transfer, body): (Transfer, &[u8]),
    ) -> Result<(), Offence> {
        match transfer {
            Transfer::Welcome(_) => net.close(link, &Disconnect::Leaving(Reason::Goodbye)),
            Transfer::Feed if link == self.feed.server => {
                self.feed.take(&mut self.frames, Form::Block, &mut Reader(body))?
            }
            _ => {}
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
        let asked = !self.search.player && self.search.sought(net, link);
        let heeded = self.search.trusts_link(net, link) && !(self.relayed && link == self.feed.server);
        if heeded && (member || asked || link == self.feed.server) {
            self.search.handle_disconnect(net, out, link, why);
        }
    }

    fn handle_offence(&mut self, net: &mut Net, _: &mut Outbox, link: LinkId, offence: Offence) -> bool {
        let by_relay = self.relayed && link == self.feed.server;
        if by_relay {
            net.close(link, &Disconnect::Dropped(Reason::Offence(offence)));
            (self.supply, self.wary) = (Supply::Lost, true);
        }
        by_relay
    }

    fn digest(&mut self, _: &mut Net, _: &mut Outbox) -> bool {
        matches!(self.seating, Seating::Promoted(_) | Seating::Listed(_))
    }

    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        self.search.tidy(net);
        let bookmark = if self.search.player { None } else { self.mind_supply(net) };
        if self.supply == Supply::Lost || (self.search.player && !net.is_alive(self.feed.server)) {
            return Some(Change::FeedLost);
        }
        self.search.ask(local, net, &[], bookmark);
        while let Some((frame, theirs, ours)) = self.feed.checks.next_pair() {
            if theirs == ours { self.relay.agreed(frame, ours) } else { out.notify(Notice::Astray(frame)) }
        }
        if self.search.player {
            return self.approach_seats(local, net);
        }
        self.serve_spectators(local, net, out);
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
        self.feed.send(net, wire, &self.frames);
        self.relay.send(net, wire, &self.frames, self.frames.log.confirmed());
    }

    fn vote(&mut self, frame: Frame, vote: u32) {
        self.feed.checks.add_own(frame, vote);
    }
}
