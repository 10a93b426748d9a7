//! A player under a referee: how it takes its seats, and keeps in touch.

use std::collections::VecDeque;

use super::steering::{Answers, Delay};
use super::{Budget, LEAD, PACKET_RATE, REFEREE};
use crate::input::Command;
use crate::link::{Allowance, Identity, LinkId, Place};
use crate::session::ballot::Ballot;
use crate::session::follow::Following;
use crate::session::mesh::{Context, INTERRUPTION};
use crate::session::message::{Claim, Farewell, Kinship, Listing, Message, Roster, Start};
use crate::session::pacing::Pace;
use crate::session::shared::{Notice, Play, Shared};
use crate::session::stream::Stream;
use crate::session::{End, Offence, PeerInfo, Reason, Refusal, Stalls, feed, record};
use crate::{Frame, PeerId, Seats, Time, limits};

pub(in crate::session) struct Client {
    pub id: PeerId,
    pub seats: Seats,
    /// The first frame of its stream.
    pub start: Frame,
    pub following: Following,
    players: Vec<Listing>,
    /// The frame of the last check that was compared, and whether it differed.
    pub checked: (Frame, bool),

    referee: Identity,
    place: Place,
    /// The link on which the referee was last told that this peer is its client.
    claimed: Option<LinkId>,
    reached: Time,
    pub(super) interrupted: bool,
    /// Whether the referee has said that it gave this peer up.
    dropped: bool,

    pub stream: Stream,
    pub(super) acknowledged: Frame,
    pub outbox: VecDeque<Command>,
    pub(super) budget: Budget,
    /// The input delay leaves the match's frames before this one neutral.
    pub(super) neutral_until: Frame,
    pub(super) row: Vec<u8>,
    pub(super) records: Vec<u8>,

    pub(super) answers: Answers,
    pub(super) delay: Delay,
    /// The confirmed frames, and when they last grew.
    pub(super) fed: (Frame, Time),
    pub(super) stalls: Stalls,
    pub(super) stalled: bool,
    /// When the first tick of this update was due, until a packet has gone out for it.
    pub(super) stamp: Option<Pace>,
    pub(super) pace_due: Time,
    pub(super) resend: Time,
    pub(super) packets: Allowance,
}

impl Client {
    /// A client from frame 0, or `None` if the referee's list makes no sense.
    pub fn found(shared: &mut Shared, start: &Start) -> Option<(Client, Play)> {
        let (referee, founders) = start.founders.split_first()?;
        let own = founders.iter().find(|member| member.identity == shared.me())?.id;
        let players =
            founders.iter().map(|it| Listing { id: it.id, seats: it.seats, interrupted: false, closed: None });
        let roster = Roster { own, start: Frame(0), after: Frame(0), players: players.collect() };
        let seated = founders.iter().fold(Seats::NONE, |seats, member| seats | member.seats);
        let mut play = Play::new(start.charter.clone(), shared.local.neutral.len(), Frame(0), seated);
        let (link, row) = (shared.links.to(&referee.identity)?.id, vec![0; feed::row_width(&play.log)]);
        let mut client = Client::new(shared, &mut play, Following::new(link, Frame(0), row, shared.awake()), roster)?;
        client.neutral_until = Frame(shared.local.delay.into());
        shared.local.token_match = Some(start.charter.id);
        Some((client, play))
    }

    /// A client from where a follower stands, or `None` if the roster makes no sense.
    pub fn new(shared: &Shared, play: &mut Play, mut following: Following, roster: Roster) -> Option<Client> {
        let seats = roster.players.iter().find(|it| it.id == roster.own && it.closed.is_none())?.seats;
        let recent = play.log.confirmed().since(roster.start) <= 2 * limits::BACKLOG;
        if !roster.is_valid(play.log.seats()) || seats.len() != shared.local.loadouts.len() || !recent {
            return None;
        }
        let (link, now) = (shared.links.get(following.sponsor)?, shared.awake());
        let lead = play.pacer.frames_in(link.probe.round_trip).min(LEAD as f64) as u32 + 4;
        let row = vec![0; seats.len() * play.log.input_size()];
        following.own = seats;
        play.rulings.reserve(LEAD as usize);
        Some(Client {
            id: roster.own,
            seats,
            start: roster.start,
            following,
            players: roster.players,
            checked: (Frame(0), false),
            referee: link.remote,
            place: link.place,
            claimed: None,
            reached: now,
            interrupted: false,
            dropped: false,
            stream: Stream::new(roster.start, row.clone()),
            acknowledged: roster.start,
            outbox: VecDeque::new(),
            budget: Budget::default(),
            neutral_until: Frame(0),
            row,
            records: Vec::with_capacity(record::PER_FRAME),
            answers: Answers::default(),
            delay: Delay::new(lead.saturating_sub(play.charter.window)),
            fed: (play.log.confirmed(), now),
            stalls: Stalls::default(),
            stalled: false,
            stamp: None,
            pace_due: Time::ZERO,
            resend: Time::ZERO,
            // Well under the referee's limit, however long the frames that wait for an acknowledgement are.
            packets: Allowance::new(PACKET_RATE * 2 / 5, PACKET_RATE / 10),
        })
    }

    pub fn delay(&self, shared: &Shared) -> u32 {
        self.delay.frames.max(shared.local.delay)
    }

    /// Follows the referee to a link that has replaced the last.
    pub fn bind_link(&mut self, shared: &Shared) {
        if let Some(link) = shared.links.to(&self.referee) {
            self.following.sponsor = link.id;
        }
    }

    pub fn on_message(&mut self, cx: &mut Context<'_>, link: LinkId, message: Message) -> Result<(), Offence> {
        match message {
            _ if link != self.following.sponsor => {}
            Message::Waiting(seats, left) => self.following.awaited = (seats, cx.shared.awake() + left),
            Message::Roster(roster) if !roster.is_valid(cx.play.log.seats()) => return Err(Offence::Malformed),
            Message::Roster(roster) => {
                self.following.roster = Some(roster);
                self.read_roster(cx);
            }
            _ => {}
        }
        Ok(())
    }

    /// Tells the game what has changed, once the last roster is due.
    fn read_roster(&mut self, cx: &mut Context<'_>) {
        let Some(roster) = self.following.roster.take_if(|it| it.after <= cx.play.applied) else { return };
        for old in self.players.iter().filter(|old| old.closed.is_none() && old.id != self.id) {
            let new = roster.players.iter().find(|new| new.id == old.id);
            cx.shared.notices.extend(match new.map(|new| (new.closed, new.interrupted)) {
                // The roster that gave the reason was lost with a link.
                None => Some(Notice::Dropped(old.id, old.seats, Reason::TimedOut)),
                Some((Some(reason), _)) => Some(Notice::Dropped(old.id, old.seats, reason)),
                Some((None, true)) if !old.interrupted => Some(Notice::Interrupted(old.id, old.seats)),
                Some((None, false)) if old.interrupted => Some(Notice::Resumed(old.id, old.seats)),
                Some(_) => None,
            });
        }
        self.players = roster.players;
    }

    pub fn on_farewell(&mut self, cx: &mut Context<'_>, link: LinkId, farewell: Farewell) {
        match farewell {
            _ if link != self.following.sponsor => {}
            Farewell::Dropped(Reason::TimedOut) => self.dropped = true,
            Farewell::Dropped(reason) => cx.shared.finish(End::Removed(reason)),
            Farewell::Refused(refusal) => cx.shared.finish(End::Refused(refusal)),
            Farewell::Leaving(reason) => {
                // The result may lie in the frames that the delay has held back.
                cx.play.pacer.frame = cx.play.pacer.frame.max(cx.play.log.confirmed());
                cx.shared.finish(End::without(reason));
            }
        }
    }

    /// Keeps the link to the referee. Returns where to look for it anew, if this peer has lost its seats.
    pub fn upkeep(&mut self, cx: &mut Context<'_>) -> Option<Place> {
        self.read_roster(cx);
        let (shared, sponsor) = (&mut *cx.shared, self.following.sponsor);
        if let Some(link) = shared.links.get_mut(sponsor) {
            (self.place, self.reached) = (link.place, self.reached.max(link.probe.answered));
            link.accept_bulk(cx.play.inquiry_limit());
        }
        if self.claimed.replace(sponsor) != Some(sponsor) {
            let claim = Claim { match_id: cx.play.charter.id, kinship: Kinship::Fellow, history: Default::default() };
            shared.post(sponsor, &Message::Claim(claim));
        }
        let silence = shared.awake().since(self.reached);
        if std::mem::replace(&mut self.interrupted, silence > INTERRUPTION) != self.interrupted {
            let notice = if self.interrupted { Notice::Interrupted } else { Notice::Resumed };
            shared.notices.push_back(notice(REFEREE, Seats::NONE));
        }
        if self.dropped || silence > shared.local.timeout {
            shared.notices.push_back(Notice::Dropped(REFEREE, Seats::NONE, Reason::TimedOut));
            return Some(self.place);
        }
        let down = !shared.links.reaches(&self.place);
        shared.links.dial_only(down.then_some(self.place).as_slice(), &[]);
        while let Some(caller) = shared.contacts.iter().find(|it| it.link != sponsor && it.application.is_some()) {
            shared.refuse(caller.link, Refusal::NotReferee);
        }
        shared.prune(|contact| contact.link == sponsor);
        self.stream.trim(self.acknowledged);
        None
    }

    /// Compares this peer's checks with the referee's.
    pub fn compare(&mut self, shared: &mut Shared) {
        while let Some((frame, theirs, ours)) = self.following.next_compared() {
            if std::mem::replace(&mut self.checked, (frame, theirs != ours)).1 || theirs != ours {
                let ballot = Ballot::of_two(frame, (REFEREE, theirs), (self.id, ours));
                shared.notices.push_back(Notice::Ballot(Box::new(ballot)));
            }
        }
    }

    pub fn peers(&self, shared: &Shared) -> Vec<PeerInfo> {
        let referee = PeerInfo { id: REFEREE, ready: true, stalls: self.stalls, ..PeerInfo::of(shared, &self.referee) };
        let clients = self.players.iter().filter(|it| it.closed.is_none()).map(|it| PeerInfo {
            id: it.id,
            seats: it.seats,
            local: it.id == self.id,
            ready: true,
            ..PeerInfo::default()
        });
        [referee].into_iter().chain(clients).collect()
    }
}
