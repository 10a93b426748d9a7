//! A peer that has no state of the running match: it looks for the match, or waits in its lobby.

use std::sync::Arc;
use std::time::Duration;

use super::download::{Arrival, Download};
use super::scout::Scout;
use super::search::Search;
use crate::link::{Addr, LinkId};
use crate::net::Net;
use crate::protocol::Rules;
use crate::protocol::delta::Baseline;
use crate::protocol::history::History;
use crate::protocol::message::{Disconnect, Entry, Message, Start, Transfer, Welcome};
use crate::session::feed;
use crate::session::frames::{Frames, Sampler};
use crate::session::info::{self, PeerInfo, Progress};
use crate::session::local::Local;
use crate::session::outbox::{Notice, Outbox};
use crate::session::role::{Change, Role, Stage};
use crate::{Absence, End, Frame, Offence, Reason, Seats, Time};

/// A guest that has a list of peers, and no answer from the host for this long, dials the others to go through them.
const DETOUR_AFTER: Duration = Duration::from_secs(1);

/// An answer that the driver is still looking at.
pub(super) enum Offer {
    Start(Box<Start>),
    Welcome(LinkId, Welcome),
}

/// What this peer has had of the match.
pub(super) enum Past {
    None,
    /// The frames that it holds are true, and may be played out.
    Interrupted(Frames),
    /// It has yielded, so nothing more of these frames may be confirmed.
    Abandoned(Frames),
}

pub(in crate::session) struct Joiner {
    pub(super) search: Search,
    /// The host first. It is empty outside a lobby.
    lobby: Vec<Entry>,
    pub(super) offer: Option<Offer>,
    download: Download,
    past: Past,
    listed: Vec<Addr>,
    input_size: usize,
}

impl Joiner {
    pub fn new(local: &Local, net: &Net, addresses: Vec<Addr>) -> Joiner {
        let listed = local.listed.clone();
        Joiner { listed, ..Joiner::resuming(Search::new(local, net, addresses), Past::None, local.neutral.len()) }
    }

    pub(super) fn resuming(search: Search, past: Past, input_size: usize) -> Joiner {
        Joiner {
            search,
            lobby: Vec::new(),
            offer: None,
            download: Download::default(),
            past,
            listed: Vec::new(),
            input_size,
        }
    }

    /// A member whose side has lost to the one with the history `winner`.
    pub fn yielding(local: &Local, net: &Net, frames: Frames, addresses: Vec<Addr>, winner: History) -> Joiner {
        let mut search = Search { winner: Some((winner, net.awake())), ..Search::new(local, net, addresses) };
        search.commit(frames.rules.id);
        Joiner::resuming(search, Past::Abandoned(frames), local.neutral.len())
    }

    /// A client that has lost its referee.
    pub fn returning(local: &Local, net: &Net, frames: Frames, referee: Addr) -> Joiner {
        let mut search = Search { orphaned: true, ..Search::new(local, net, vec![referee]) };
        search.commit(frames.rules.id);
        Joiner::resuming(search, Past::Interrupted(frames), local.neutral.len())
    }

    pub(super) fn miss_start(&mut self, net: &Net, rules: Rules) {
        self.search.commit(rules.id);
        self.search.in_touch = net.awake();
        self.lobby.clear();
        self.past = Past::Interrupted(Frames::new(rules, self.input_size, Frame(0), Seats::NONE));
    }

    pub fn prepare(&mut self, baseline: Arc<Baseline>, own: Vec<u8>) {
        self.download.prepare(baseline, own);
    }

    pub fn progress(&self) -> Option<Progress> {
        self.download.progress()
    }

    /// Whether a state with these rules is of use.
    fn wants(&self, rules: &Rules) -> bool {
        self.offer.is_none() && (!self.search.committed || self.search.match_id == Some(rules.id))
    }

    fn dial(&mut self, local: &Local, net: &mut Net) {
        if !self.search.player {
            return self.search.dial_in_turn(net, &Vec::from_iter(self.download.servers()));
        }
        let mut addresses = if self.offer.is_some() { Vec::new() } else { self.search.addresses.clone() };
        if self.frames().is_none() && net.awake() > DETOUR_AFTER.into() && self.search.directory.is_empty() {
            addresses.extend(local.listed_guests().filter(|_| self.lobby.is_empty()));
        }
        let source = self.download.source.filter(|&source| !net.is_quiet(source));
        self.search.dial_all(net, addresses, !self.lobby.is_empty(), source);
    }

    /// Once in a match, a rejection comes from a stranger who has taken over an address.
    pub fn heeds_rejection(&self, address: Addr) -> bool {
        self.frames().is_none() && self.search.directory.is_empty() && self.search.addresses.contains(&address)
    }

    /// Whether this peer's own match has found it. That comes before any lobby, such as that of a host that has
    /// restarted too.
    fn is_recalled(&self, net: &Net) -> bool {
        net.contacts.iter().any(|contact| self.search.is_member(contact))
    }

    /// Whether the far end of a link may offer this peer a match.
    fn listens_to(&self, net: &Net, link: LinkId) -> bool {
        self.search.trusts_link(net, link) && (self.lobby.is_empty() || self.depends_on(net, link))
    }

    fn enter_lobby(&mut self, net: &Net, entries: Vec<Entry>) {
        let listed = |at: usize| self.listed.get(at).copied().filter(|_| entries.len() == self.listed.len());
        let guests = entries.iter().enumerate().filter_map(|(at, it)| Some((it.identity, listed(at).or(it.address)?)));
        self.search.set_directory(net, guests.collect());
        self.lobby = entries;
    }

    /// How long this peer looks for a match that does not answer.
    fn patience(&self, local: &Local, timeout: Duration) -> Duration {
        let hopeful = self.search.failure == End::TimedOut;
        // A peer is silent while its game loads, as it may before a first frame and after a result.
        let loads = match self.frames() {
            Some(frames) => !self.search.player && (frames.finished || frames.applied == Frame(0)),
            None => self.lobby.iter().any(|entry| entry.loading),
        };
        let usual = match self.frames().map(|frames| frames.rules.absence) {
            None => local.connect_timeout,
            Some(Absence::Wait(limit)) if hopeful => limit.saturating_add(timeout),
            // A member outlasts an outage by playing on. A player who is just taking a seat can only keep trying.
            Some(_) if hopeful && !self.search.orphaned && self.search.player => local.connect_timeout.max(timeout * 2),
            Some(_) => timeout * 2,
        };
        if loads { usual.max(local.stall_timeout) } else { usual }
    }

    fn is_lost(&self, local: &Local, net: &Net) -> bool {
        let (Search { in_touch, player, .. }, nowhere) = (&self.search, self.search.has_nowhere_to_look());
        let played_out = *player || self.frames().is_none_or(|frames| frames.applied >= frames.log.confirmed());
        // The members dial a player that they have lost, so one with a token may yet be found.
        let sought = *player && !self.search.committed && local.token_match.is_some() && !net.has_timed_out(*in_touch);
        played_out && ((nowhere && !sought) || net.awake().since(*in_touch) > self.patience(local, net.timeout))
    }
}

impl Role for Joiner {
    fn stage(&self, _: Time) -> Stage {
        if self.lobby.is_empty() { Stage::Connecting } else { Stage::Lobby }
    }

    fn peers(&self, net: &Net) -> Vec<PeerInfo> {
        PeerInfo::lobby(net, &self.lobby)
    }

    fn loading(&self) -> Seats {
        info::loading(&self.lobby)
    }

    fn frames(&self) -> Option<&Frames> {
        match &self.past {
            Past::None => None,
            Past::Interrupted(frames) | Past::Abandoned(frames) => Some(frames),
        }
    }

    fn frames_mut(&mut self) -> Option<&mut Frames> {
        if let Past::Interrupted(frames) = &mut self.past { Some(frames) } else { None }
    }

    /// In a lobby the other guests are trusted with a link, but only the host decides.
    fn depends_on(&self, net: &Net, link: LinkId) -> bool {
        match (self.lobby.first(), net.links.get(link)) {
            (Some(host), Some(link)) => host.identity == link.remote || self.search.addresses.contains(&link.address),
            _ => self.search.sought(net, link),
        }
    }

    fn handle_message(
        &mut self,
        net: &mut Net,
        out: &mut Outbox,
        link: LinkId,
        message: Message,
    ) -> Result<(), Offence> {
        // The directory and the state travel in different lanes, so either may come first.
        let offering = matches!(self.offer, Some(Offer::Welcome(from, _)) if from == link);
        let heard = self.offer.is_none();
        match message {
            _ if !self.listens_to(net, link) => {}
            Message::Directory(directory) if heard || offering => {
                // A host that sends one has left its lobby for a running match.
                self.lobby.clear();
                self.search.handle_directory(net, link, directory);
            }
            Message::Offer(rules) if self.wants(&rules) => self.download.handle_offer(link, rules),
            Message::Offer(_) if !offering => net.close(link, &Disconnect::Leaving(Reason::Goodbye)),
            Message::Refer(_) | Message::Queued if heard => self.search.handle_placing(net, link, &message),
            _ if !heard || self.search.committed || self.is_recalled(net) => {}
            Message::Lobby(entries) => self.enter_lobby(net, entries),
            Message::Load(setup) => out.notify(Notice::Load(setup)),
            Message::Start(start) => {
                out.notify(Notice::Start(Box::new(start.rules.clone()), start.checksum));
                self.offer = Some(Offer::Start(start));
            }
            _ => {}
        }
        Ok(())
    }

    fn handle_transfer(
        &mut self,
        net: &mut Net,
        out: &mut Outbox,
        link: LinkId,
        (transfer, mut body): (Transfer, &[u8]),
    ) -> Result<(), Offence> {
        match transfer {
            _ if !self.listens_to(net, link) => return Ok(()),
            Transfer::Welcome(welcome) => {
                if welcome.row.len() != feed::row_width(welcome.rules.setup.seats(), self.input_size) {
                    return Err(Offence::Malformed);
                }
                let round = std::mem::take(&mut body);
                if !self.wants(&welcome.rules) || !self.download.handle_welcome(net, link, welcome, round)? {
                    net.close(link, &Disconnect::Leaving(Reason::Goodbye));
                    return Ok(());
                }
            }
            Transfer::Blocks if self.offer.is_none() => {}
            _ => return Ok(()),
        }
        if let Some((Arrival { welcome, round, .. }, state)) = self.download.handle_blocks(link, body)? {
            let others = self.download.servers().filter(|&server| server != link);
            others.for_each(|server| net.close(server, &Disconnect::Leaving(Reason::Goodbye)));
            out.notify(Notice::Welcome(Box::new(welcome.rules.clone()), welcome.frame, round, state));
            self.offer = Some(Offer::Welcome(link, welcome));
        }
        Ok(())
    }

    fn handle_disconnect(&mut self, net: &mut Net, out: &mut Outbox, link: LinkId, why: Disconnect) {
        let Some(sender) = net.contact(link).map(|contact| contact.identity) else { return };
        // A spectator knows the match's id too, so that alone does not let anyone turn this peer away.
        let member = self.lobby.is_empty() && self.search.lists(&sender);
        match why {
            _ if !self.search.trusts_link(net, link) || !(member || self.depends_on(net, link)) => {}
            Disconnect::Leaving(reason) if self.lobby.first().is_some_and(|host| host.identity == sender) => {
                out.finish(End::without(reason));
            }
            why => self.search.handle_disconnect(net, out, link, why),
        }
    }

    fn upkeep(&mut self, local: &Local, net: &mut Net, out: &mut Outbox) -> Option<Change> {
        self.search.tidy(net);
        if self.is_recalled(net) {
            self.lobby.clear();
        }
        self.search.ask(local, net, &self.lobby, None);
        if self.offer.is_none() {
            self.download.upkeep(net, out);
        }
        // No one gives up while its state is on the way, or while it is waiting its turn.
        let Scout { queued, insists, .. } = self.search.scout;
        let queued = queued.filter(|_| !insists).and_then(|(link, _)| Some(net.links.get(link)?.probe.answered));
        self.search.in_touch =
            [queued, self.download.in_touch(net)].into_iter().flatten().fold(self.search.in_touch, Time::max);
        self.dial(local, net);
        if self.is_lost(local, net) {
            out.finish(self.search.failure.clone());
        }
        None
    }

    fn run_clock(&mut self, local: &Local, _: &mut Net, _: &mut Outbox, _: Duration, _: Sampler<'_>) {
        match &mut self.past {
            Past::None => {}
            Past::Interrupted(frames) if !local.is_player() => feed::play_out(frames, 0),
            Past::Interrupted(frames) | Past::Abandoned(frames) => frames.pacer.hold(frames.pacer.period()),
        }
    }
}
