//! All that the members of a party agree on. Its head changes it, and the others are sent a copy.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::info::{Member, MemberId, Outcome};
use super::lineup::Lineup;
use super::pick::{self, Pick, Salt, Seal};
use super::settings::Settings;
use crate::link::{Addr, Identity, PublicKey};
use crate::protocol::Rules;
use crate::{Reason, Seat, limits, text};

/// How many of the last results, lines of chat, departures and bans are kept.
pub(super) const OUTCOMES: usize = 100;
pub(super) const LINES: usize = 64;
const DEPARTURES: usize = 16;
const BANS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct View {
    pub terms: Terms,
    pub banned: Vec<PublicKey>,
    /// Whoever has been there longest comes first.
    pub members: Vec<Entry>,
    pub departures: Vec<(MemberId, Reason)>,
    pub lineup: Lineup,
    pub stage: Stage,
    pub outcomes: Vec<Outcome>,
    pub chat: Vec<Line>,
    pub summary: Summary,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub settings: Settings,
    /// The rules that the party was opened with. Its id is the party's, and the settings go over it.
    pub draft: Rules,
    pub check_every: Option<u32>,
    /// A referee heads a party without being a member.
    pub refereed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub identity: Identity,
    /// As the head sees it. A head does not know its own, and a referee gives none.
    pub address: Option<Addr>,
    pub name: String,
    pub pick: Pick,
    pub ready: bool,
    pub away: bool,
    /// Its last request for a place that was carried out.
    pub moved: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    #[default]
    Lobby,
    Playing(Box<Fixture>),
    /// The last match's players still have their seats.
    Finished,
}

/// A match as the head has started it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Fixture {
    /// What depends on the starting state is unset.
    pub rules: Rules,
    /// In order of seats.
    pub players: Vec<Player>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Player {
    pub seat: Seat,
    pub identity: Identity,
    pub name: String,
    /// With blind picks, it shows that the loadout is the one that was sealed.
    pub salt: Salt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Line {
    /// Drawn by its writer, so that it is said once whichever head it reaches.
    pub id: u64,
    pub from: MemberId,
    pub name: String,
    pub text: String,
}

/// The small part that every update ends with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Summary {
    pub version: u64,
    /// False while the head is a host that has come back with its token, and may yet find its old party.
    pub established: bool,
    pub host: Option<MemberId>,
    /// What a ready must name to count. It changes whenever everyone's is cleared.
    pub epoch: u64,
    /// The id of the match that is on, or of the next. It changes with the seating, so links made for it stay right.
    pub match_id: u64,
    pub seed: u64,
    pub finished: u32,
    /// Whether the head's game is loading, and so may be silent.
    pub loading: bool,
    pub declined: Option<MemberId>,
}

impl Entry {
    pub fn id(&self) -> MemberId {
        MemberId::of(&self.identity.key)
    }

    pub fn is_valid(&self) -> bool {
        text::is_name(&self.name) && !matches!(&self.pick, Pick::Open(loadout) if loadout.len() > limits::LOADOUT)
    }
}

impl Player {
    pub fn id(&self) -> MemberId {
        MemberId::of(&self.identity.key)
    }
}

impl Fixture {
    pub fn player(&self, id: MemberId) -> Option<&Player> {
        self.players.iter().find(|player| player.id() == id)
    }

    /// Something of each seat's player.
    pub fn by_seat<T: Default>(&self, of: impl Fn(&Player) -> T) -> Vec<T> {
        let at = |seat| self.players.iter().find(|player| player.seat.index() == seat);
        (0..self.rules.setup.seats()).map(|seat| at(seat).map(&of).unwrap_or_default()).collect()
    }

    pub fn loadout(&self, player: &Player) -> &[u8] {
        &self.rules.setup.loadouts[player.seat.index()]
    }

    /// What its loadouts were sealed as.
    pub fn seals(&self) -> Seal {
        let seal = |player: &Player| pick::seal(&player.identity.key, &player.salt, self.loadout(player));
        pick::combine(&Vec::from_iter(self.players.iter().map(seal)))
    }

    fn is_valid(&self) -> bool {
        self.rules.is_valid()
            && self.players.last().is_some_and(|last| last.seat.index() < self.rules.setup.seats())
            && self.players.is_sorted_by(|one, next| one.seat < next.seat)
            && self.players.iter().all(|it| text::is_name(&it.name) && self.player(it.id()) == Some(it))
    }
}

pub(super) fn is_chat(text: &str) -> bool {
    text.len() <= limits::CHAT && text::is_plain(text)
}

impl Outcome {
    pub(super) fn is_valid(&self) -> bool {
        let seats = self.members.len();
        seats <= limits::SEATS
            && (self.names.len(), self.score.len()) == (seats, seats)
            && self.names.iter().all(|name| text::is_name(name))
    }
}

/// Appends to a list that keeps only its `most` last.
pub(super) fn push_within<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.drain(..(list.len() + 1).saturating_sub(most));
    list.push(item);
}

impl View {
    pub fn new(terms: Terms) -> View {
        let (banned, members, departures, lineup, stage, outcomes, chat, summary) = Default::default();
        View { terms, banned, members, departures, lineup, stage, outcomes, chat, summary }
    }

    pub fn party(&self) -> u64 {
        self.terms.draft.id
    }

    pub fn settings(&self) -> &Settings {
        &self.terms.settings
    }

    pub fn entry(&self, id: MemberId) -> Option<&Entry> {
        self.members.iter().find(|entry| entry.id() == id)
    }

    pub fn entry_mut(&mut self, id: MemberId) -> Option<&mut Entry> {
        self.members.iter_mut().find(|entry| entry.id() == id)
    }

    pub fn has_key(&self, key: &PublicKey) -> bool {
        self.members.iter().any(|entry| entry.identity.key == *key)
    }

    pub fn is_present(&self, id: MemberId) -> bool {
        self.entry(id).is_some_and(|entry| !entry.away)
    }

    pub fn fixture(&self) -> Option<&Fixture> {
        if let Stage::Playing(fixture) = &self.stage { Some(fixture) } else { None }
    }

    /// The members who have seats, in their order.
    pub fn seated(&self) -> impl Iterator<Item = &Entry> {
        self.lineup.players().filter_map(|id| self.entry(id))
    }

    /// Whether enough are seated for a match, and all of those are ready.
    pub fn all_ready(&self) -> bool {
        self.seated().count() >= self.settings().quorum() && self.seated().all(|entry| entry.ready)
    }

    /// The players' seals in one, once every pick is fixed. One member may be `known` to have fixed its own.
    pub fn seals(&self, known: Option<(MemberId, Seal)>) -> Option<Seal> {
        let seal = |entry: &Entry| match (known, &entry.pick) {
            (Some((id, seal)), _) if id == entry.id() => Some(seal),
            (_, Pick::Sealed(seal)) if entry.ready => Some(*seal),
            _ => None,
        };
        let seals: Vec<Seal> = self.seated().map(seal).collect::<Option<_>>()?;
        (seals.len() >= self.settings().quorum()).then(|| pick::combine(&seals))
    }

    pub fn remove(&mut self, id: MemberId, reason: Reason) {
        let Some(at) = self.members.iter().position(|entry| entry.id() == id) else { return };
        let key = self.members.remove(at).identity.key;
        self.lineup.remove(id);
        push_within(&mut self.departures, (id, reason), DEPARTURES);
        if reason.bans() {
            push_within(&mut self.banned, key, BANS);
        }
    }

    /// A member as the game sees it, but for its ping.
    pub fn member(&self, entry: &Entry, me: MemberId) -> Member {
        let id = entry.id();
        let played = self.fixture().and_then(|fixture| Some(fixture.loadout(fixture.player(id)?)));
        let open = if let Pick::Open(loadout) = &entry.pick { Some(&loadout[..]) } else { None };
        Member {
            id,
            name: entry.name.clone(),
            loadout: played.or(open).map(Vec::from),
            place: self.lineup.place(id),
            wins: self.lineup.seat_of(id).map_or(0, |seat| self.lineup.wins[seat.index()]),
            ready: entry.ready,
            away: entry.away,
            host: self.summary.host == Some(id),
            local: id == me,
            ping: Duration::ZERO,
        }
    }

    /// Whether one from a peer makes sense. Its entries, results and lines were checked as they came.
    pub fn is_valid(&self) -> bool {
        let Terms { settings, draft, check_every, .. } = &self.terms;
        settings.validate().is_ok()
            && draft.is_valid()
            && check_every.is_none_or(|every| (1..=limits::CHECK_EVERY).contains(&every))
            && self.members.len() <= limits::PARTY
            && (self.banned.len() <= BANS && self.departures.len() <= DEPARTURES)
            && self.lineup.is_valid(settings.seats, |id| self.entry(id).is_some())
            && self.fixture().is_none_or(|fixture| fixture.is_valid() && fixture.rules.id == self.summary.match_id)
    }
}
