//! A peer that is not a member: it looks for a match, waits in its lobby, or follows it.

use std::time::Duration;

use super::audience::Audience;
use super::follow::{self, Following};
use super::history::History;
use super::message::{self, Application, Entry, Farewell, Message, Promotion, Roster, Start};
use super::shared::{Contact, Notice, Play, Shared};
use super::{Absence, Charter, End, Offence, Reason, Refusal};
use crate::link::{Identity, Lane, LinkId, Place, VERSION};
use crate::{Frame, Seats, Time, limits};

/// How long a spectator tries one address before the next.
const TURN: Duration = Duration::from_secs(1);
/// How long a joining player waits for links to all members. After that a detour will have to do.
const LINKING: Duration = Duration::from_millis(700);

/// An answer that the driver is still looking at.
pub(super) enum Offer {
    Start(Box<Start>),
    Welcome { link: LinkId, charter: Charter, frame: Frame, row: Vec<u8> },
}

pub(super) struct Visitor {
    /// Where the match may be found.
    places: Vec<Place>,
    /// The guests of the lobby or the members of the match.
    directory: Vec<(Identity, Place)>,
    pub lobby: Vec<Entry>,
    pub offer: Option<Offer>,
    pub following: Option<Following>,
    /// The history of the side that this peer yielded to, and when.
    standing: Option<(History, Time)>,
    /// When this peer was last in touch with the match.
    in_touch: Time,
    /// The match that this peer has been in, if any.
    resume: Option<u64>,
    /// The end to give if the match is not found.
    failure: End,
    /// Whether the match went silent as a whole, as a referee's does, and so has most likely ended.
    orphaned: bool,
}

impl Visitor {
    pub fn new(shared: &Shared, places: Vec<Place>, standing: Option<History>) -> Visitor {
        let now = shared.awake();
        Visitor {
            places,
            directory: Vec::new(),
            lobby: Vec::new(),
            offer: None,
            following: None,
            resume: shared.local.token_match.filter(|_| standing.is_some()),
            standing: standing.map(|history| (history, now)),
            in_touch: now,
            failure: End::TimedOut,
            orphaned: false,
        }
    }

    /// A client that has lost its referee, and will enter no other match.
    pub fn returning(shared: &Shared, referee: Place) -> Visitor {
        Visitor { resume: shared.local.token_match, orphaned: true, ..Visitor::new(shared, vec![referee], None) }
    }

    /// Whether the contact is one that this peer sought, or a member of its own match. Others are not listened to.
    fn trusts(&self, shared: &Shared, contact: &Contact) -> bool {
        contact.claim.as_ref().is_some_and(|claim| Some(claim.match_id) == shared.local.token_match)
            || self.directory.iter().any(|(identity, _)| *identity == contact.identity)
            || shared.links.get(contact.link).is_some_and(|link| link.dialled || self.places.contains(&link.place))
    }

    fn trusts_link(&self, shared: &Shared, link: LinkId) -> bool {
        shared.contacts.iter().any(|contact| contact.link == link && self.trusts(shared, contact))
    }

    /// Whether this is the link to the sponsor, or to a place where this peer was told to look for the match.
    pub fn depends_on(&self, shared: &Shared, link: LinkId) -> bool {
        match (&self.following, shared.links.get(link)) {
            (Some(following), _) => following.sponsor == link,
            (None, Some(link)) => match self.lobby.first() {
                Some(host) => host.identity == link.remote || self.places.contains(&link.place),
                None => link.dialled || self.places.contains(&link.place),
            },
            (None, None) => false,
        }
    }

    pub fn on_message(&mut self, shared: &mut Shared, link: LinkId, message: Message) -> Result<(), Offence> {
        if !self.trusts_link(shared, link) {
            return Ok(());
        }
        // In a lobby the other guests are trusted with a link, but only the host decides.
        let from_guest = !self.lobby.is_empty() && !self.depends_on(shared, link);
        let engaged = self.following.is_some() || self.offer.is_some() || from_guest;
        // The directory and the state travel in different lanes, so either may come first.
        let offering = matches!(self.offer, Some(Offer::Welcome { link: from, .. }) if from == link);
        let from_sponsor = self.following.as_mut().filter(|following| following.sponsor == link);
        match (message, from_sponsor) {
            (Message::Promote(promotion), Some(following)) => following.promotion = Some(promotion),
            (Message::Roster(roster), Some(following)) => following.roster = Some(roster),
            (Message::Waiting(seats, left), Some(following)) => following.awaited = (seats, shared.awake() + left),
            (Message::Directory(directory), Some(_)) => self.set_directory(shared, directory),
            (Message::Directory(directory), None) if offering => self.set_directory(shared, directory),
            _ if engaged => {}
            (Message::Directory(directory), _) => self.set_directory(shared, directory),
            _ if self.resume.is_some() => {}
            (Message::Lobby(entries), _) => {
                let most = limits::SEATS + usize::from(entries.first().is_some_and(|host| host.seats.is_empty()));
                if entries.len() > most || !entries.iter().all(|it| message::loadouts_are_valid(&it.loadouts)) {
                    return Err(Offence::Malformed);
                }
                let listed = |at: usize| {
                    shared.local.listed.get(at).copied().filter(|_| entries.len() == shared.local.listed.len())
                };
                let guests =
                    entries.iter().enumerate().filter_map(|(at, it)| Some((it.identity, listed(at).or(it.place)?)));
                self.set_directory(shared, guests.collect());
                self.lobby = entries;
            }
            (Message::Start(start), _) => {
                if !start.charter.is_valid() {
                    return Err(Offence::Malformed);
                }
                shared.notices.push_back(Notice::Start(Box::new(start.charter.clone()), start.checksum));
                self.offer = Some(Offer::Start(start));
            }
            _ => {}
        }
        Ok(())
    }

    fn set_directory(&mut self, shared: &Shared, mut directory: Vec<(Identity, Place)>) {
        directory.retain(|(identity, _)| identity.key != shared.me().key);
        directory.truncate(limits::SEATS);
        self.directory = directory;
    }

    pub fn on_welcome(&mut self, shared: &mut Shared, offer: Offer, packed: &[u8]) -> Result<(), Offence> {
        let Offer::Welcome { link, charter, frame, row } = &offer else { return Ok(()) };
        let width = 2 + charter.setup.seats() * shared.local.neutral.len();
        // Half the range of a frame number leaves a match longer than the universe's age to run.
        if !charter.is_valid() || row.len() != width || frame.0 > u64::MAX / 2 {
            return Err(Offence::Malformed);
        }
        if self.following.is_some() || self.offer.is_some() || self.resume.is_some_and(|id| id != charter.id) {
            shared.close(*link, &Farewell::Leaving(Reason::Goodbye));
        } else {
            let body = crate::codec::unpack(packed, limits::PARCEL)?;
            shared.notices.push_back(Notice::Welcome(Box::new(charter.clone()), *frame, body));
            self.offer = Some(offer);
        }
        Ok(())
    }

    /// Starts to follow, now that the driver has loaded the state.
    pub fn follow(&mut self, shared: &mut Shared, link: LinkId, charter: Charter, frame: Frame, row: Vec<u8>) -> Play {
        shared.stirred = true;
        (shared.local.token_match, self.resume) = (Some(charter.id), Some(charter.id));
        let play = Play::new(charter, shared.local.neutral.len(), frame, Seats::NONE);
        self.following = Some(Following::new(link, frame, row, shared.awake()));
        self.lobby.clear();
        play
    }

    /// Goes on looking for a referee that started the match, and gave this peer up before it had read of that.
    pub fn miss_start(&mut self, shared: &mut Shared, charter: Charter) -> Play {
        (shared.local.token_match, self.resume) = (Some(charter.id), Some(charter.id));
        self.in_touch = shared.awake();
        self.lobby.clear();
        Play::new(charter, shared.local.neutral.len(), Frame(0), Seats::NONE)
    }

    pub fn on_farewell(&mut self, shared: &mut Shared, link: LinkId, farewell: Farewell) {
        if !self.trusts_link(shared, link) {
            return;
        }
        let identity = shared.links.get(link).map(|link| link.remote);
        let from_host = self.lobby.first().map(|host| host.identity) == identity;
        // A spectator knows the match's id too, so that alone does not let anyone turn this peer away.
        let member = self.lobby.is_empty() && self.directory.iter().any(|(it, _)| Some(*it) == identity);
        if !member && !self.depends_on(shared, link) {
            return;
        }
        match farewell {
            // One peer's full house is no reason to give up while there are others to ask.
            Farewell::Refused(Refusal::Full) if shared.local.loadouts.is_empty() && !self.directory.is_empty() => {
                self.places = self.directory.iter().map(|(_, place)| *place).collect();
                self.failure = End::Refused(Refusal::Full);
            }
            Farewell::Refused(refusal) => shared.finish(End::Refused(refusal)),
            Farewell::Dropped(reason) if reason.bans() => shared.finish(End::Removed(reason)),
            Farewell::Leaving(reason) if from_host => shared.finish(End::without(reason)),
            Farewell::Leaving(reason) if !reason.may_return() => {
                let place = shared.links.get(link).map(|link| link.place);
                self.places.retain(|it| Some(*it) != place);
                self.directory.retain(|(it, _)| Some(*it) != identity);
                self.failure = End::without(reason);
            }
            _ => {}
        }
    }

    pub fn on_rejected(&self, shared: &mut Shared, place: Place, version: u16) {
        // Once in a match, a rejection comes from a stranger who has taken over an address.
        if self.places.contains(&place) && self.directory.is_empty() && self.following.is_none() {
            let wrong_version = Refusal::ProtocolVersion { host: version, guest: VERSION };
            shared.finish(End::Refused(if version == VERSION { Refusal::Password } else { wrong_version }));
        }
    }

    /// Gives up the sponsor and all links, and looks for the match anew.
    pub fn start_over(&mut self, shared: &mut Shared, audience: &mut Audience) {
        for (_, place) in &self.directory {
            if !self.places.contains(place) {
                self.places.insert(0, *place);
            }
        }
        self.places.truncate(limits::SEATS + 1);
        shared.start_over(&Farewell::Leaving(Reason::TimedOut));
        *audience = Audience::default();
        self.following = None;
        self.in_touch = shared.awake();
    }

    pub fn upkeep(&mut self, shared: &mut Shared, audience: &mut Audience, play: Option<&Play>) {
        let now = shared.awake();
        let sought = |contact: &&Contact| {
            let answering =
                shared.links.get(contact.link).is_some_and(|link| shared.silence(link) <= shared.local.timeout);
            answering && self.trusts(shared, contact)
        };
        let sought: Vec<_> = shared.contacts.iter().filter(sought).map(|contact| contact.link).collect();
        shared.prune(|contact| sought.contains(&contact.link));
        self.standing.take_if(|(_, since)| now.since(*since) > shared.local.timeout * 2);
        if let Some(following) = &self.following
            && shared.links.get(following.sponsor).is_none_or(|link| shared.silence(link) > shared.local.timeout)
        {
            self.start_over(shared, audience);
        }
        self.apply(shared);
        self.dial(shared);
        if let (Some(following), Some(play)) = (&mut self.following, play) {
            while let Some((frame, sum)) = following.next_agreed(shared) {
                audience.agreed(frame, sum);
            }
            let linked = self.directory.iter().all(|(identity, _)| shared.links.to(identity).is_some());
            let caught_up = play.log.confirmed().since(play.pacer.frame) <= 4 * follow::CATCH_UP;
            let player = !shared.local.loadouts.is_empty();
            if player && !following.said_ready && caught_up && (linked || now.since(following.since) > LINKING) {
                shared.post(following.sponsor, &Message::Ready { delay: shared.local.delay });
                following.said_ready = true;
            }
            if !player {
                audience.tell_waiting(shared, following.awaited);
                self.serve_spectators(shared, audience);
            }
        }
        self.give_up_if_lost(shared, play);
    }

    /// Tells every trusted contact what this peer wants. A spectator asks only the one that it dialled.
    fn apply(&mut self, shared: &mut Shared) {
        let local = &shared.local;
        let application = Message::Apply(Application {
            build: local.build.clone(),
            loadouts: local.loadouts.clone(),
            ready: local.ready,
            resume: self.resume,
            standing: self.standing.as_ref().map(|(history, _)| history.clone()),
        });
        let player = !local.loadouts.is_empty();
        let asked = |contact: &&Contact| match shared.links.get(contact.link) {
            Some(link) => link.dialled || (player && self.trusts(shared, contact)),
            None => false,
        };
        for link in shared.contacts.iter().filter(asked).map(|contact| contact.link).collect::<Vec<_>>() {
            shared.tell(link, &application);
            if let Some(link) = shared.links.get_mut(link) {
                link.accept_bulk(limits::PARCEL);
                // Waiting in a lobby or for a state is open-ended. Being ignored by a running match is not.
                let host = self.lobby.first().map_or(self.directory.is_empty(), |host| host.identity == link.remote);
                let in_lobby = host && self.resume.is_none();
                if (in_lobby || link.is_receiving(Lane::Bulk)) && link.probe.answered > link.opened.awake {
                    self.in_touch = self.in_touch.max(link.probe.answered);
                }
            }
        }
    }

    fn dial(&mut self, shared: &mut Shared) {
        let (mut places, mut later) = (self.places.clone(), Vec::new());
        if shared.local.loadouts.is_empty() {
            let turn = shared.awake().since(self.in_touch).as_millis() / TURN.as_millis();
            let engaged = self.following.is_some()
                || shared.links.iter().any(|link| link.dialled && link.probe.is_up(shared.links.now));
            places = places
                .iter()
                .copied()
                .cycle()
                .skip(turn as usize % places.len().max(1))
                .take(usize::from(!engaged))
                .collect();
        } else {
            if self.following.is_some() || self.offer.is_some() {
                places.clear();
            }
            let unlinked = |identity| shared.links.to(identity).is_none_or(|link| !link.probe.is_up(shared.links.now));
            for (identity, place) in self.directory.iter().filter(|(identity, _)| unlinked(identity)) {
                // In a lobby both guests dial each other.
                if !self.lobby.is_empty() && identity.key < shared.me().key { &mut later } else { &mut places }
                    .push(*place);
            }
            // A new link to the sponsor would throw away the transfer or the feed.
            let sponsor = self.following.as_ref().and_then(|following| shared.links.get(following.sponsor));
            places.retain(|place| !shared.links.reaches(place) && sponsor.is_none_or(|link| link.place != *place));
        }
        shared.links.dial_only(&places, &later);
    }

    fn serve_spectators(&self, shared: &mut Shared, audience: &mut Audience) {
        let watching = |contact: &&Contact| contact.application.as_ref().is_some_and(|it| !it.is_player());
        for link in shared.contacts.iter().filter(watching).map(|contact| contact.link).collect::<Vec<_>>() {
            shared.tell(link, &Message::Directory(self.directory.clone()));
            audience.admit(shared, link, false);
        }
    }

    fn give_up_if_lost(&self, shared: &mut Shared, play: Option<&Play>) {
        let patience = match play.map(|play| play.charter.absence) {
            None => shared.local.connect_timeout,
            Some(Absence::Wait(limit)) if self.failure == End::TimedOut => limit.saturating_add(shared.local.timeout),
            // A member outlasts an outage by playing on. A player who is just taking a seat can only keep trying.
            Some(_) if self.failure == End::TimedOut && !self.orphaned && !shared.local.loadouts.is_empty() => {
                shared.local.connect_timeout.max(shared.local.timeout * 2)
            }
            Some(_) => shared.local.timeout * 2,
        };
        let nowhere = self.places.is_empty() && self.directory.is_empty() && self.failure != End::TimedOut;
        let watching = play.filter(|_| shared.local.loadouts.is_empty());
        let played_out = watching.is_none_or(|play| play.applied >= play.log.confirmed());
        if self.following.is_none() && played_out && (nowhere || shared.awake().since(self.in_touch) > patience) {
            shared.finish(self.failure.clone());
        }
    }

    /// The promotion, once the feed has reached its frame.
    pub fn take_promotion(&mut self, play: &Play) -> Option<Box<Promotion>> {
        self.following.as_mut()?.promotion.take_if(|promotion| promotion.frame <= play.log.confirmed())
    }

    /// All that a client starts from, once a referee has seated this peer and the feed has reached its first frame.
    pub fn take_seats(&mut self, play: &Play) -> Option<(Following, Roster)> {
        let roster = self.following.as_mut()?.roster.take_if(|roster| roster.start <= play.log.confirmed())?;
        self.following.take().map(|following| (following, roster))
    }

    pub fn run_clock(&self, shared: &Shared, play: &mut Play) {
        if shared.local.loadouts.is_empty() {
            let delay = if self.following.is_some() { play.charter.frames_in(shared.local.playback_delay) } else { 0 };
            follow::play_out(play, delay);
        } else if self.following.is_some() {
            play.pacer.frame = play.log.confirmed().min(play.pacer.frame + follow::CATCH_UP);
            play.pacer.hold(play.pacer.period());
        } else {
            play.pacer.hold(play.pacer.period());
        }
    }
}
