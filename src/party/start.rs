//! The ways into a party.

use std::collections::VecDeque;

use super::Party;
use super::contacts::Contacts;
use super::detour::Detours;
use super::head::Head;
use super::matches::Matches;
use super::membership::{Membership, Role};
use super::own::Own;
use super::port::{self, Shared, Tag, Tagged};
use super::seeker::Seeker;
use super::settings::Settings;
use super::view::{Summary, Terms, View};
use crate::driver::{build_of, draft, reachable, within};
use crate::link::{Addr, Credentials, Entropy};
use crate::transport::Transport;
use crate::{Backend, Config, Error, Game, Time, limits, text};

pub(super) enum Part {
    Host,
    Referee(Settings),
    Guest(Vec<Addr>),
}

pub(super) fn validate<T: Transport>(game: &impl Game, config: &Config, transport: &T) -> Result<(), Error> {
    config.validate(game, limits::SEATS)?;
    within("local_seats", config.local_seats, 1, 1)?;
    within("name (bytes)", config.name.len(), 0, limits::NAME)?;
    within("Transport::max_datagram", transport.max_datagram(), limits::MIN_DATAGRAM, usize::MAX)?;
    if !text::is_plain(&config.name) {
        Err(Error::Setting { name: "name", problem: "it must be one line, with no control characters".into() })
    } else if config.starting_state.is_some() {
        Err(Error::Setting { name: "starting_state", problem: "a party's matches start from `Game::start`".into() })
    } else if config.backend != Backend::Native {
        Err(Error::Unsupported("a party"))
    } else {
        Ok(())
    }
}

impl<G: Game, T: Transport> Party<G, T> {
    /// Opens a party for others to join. The *host* settings of `config` hold for all its matches, whoever hosts later.
    ///
    /// With a [`token`](Config::token) it gives way to the party that the token is from, if that goes on and finds it.
    pub fn host(game: G, config: Config, transport: T) -> Result<Self, Error> {
        Party::open(game, config, transport, Part::Host)
    }

    /// Opens a party as the [referee](crate::Match::referee) of all its matches. It is no member, and the party ends
    /// with it. A [`Server`](super::Server) does this for many parties.
    pub fn referee(game: G, config: Config, transport: T) -> Result<Self, Error> {
        let part = Part::Referee(Settings::new(&config));
        Party::open(game, config, transport, part)
    }

    /// Joins the party of the member or referee at `address`, at the back of its queue.
    pub fn join(game: G, config: Config, transport: T, address: T::Address) -> Result<Self, Error> {
        Party::join_any(game, config, transport, &[address])
    }

    /// Like [`join`](Party::join), through whichever of `addresses` answers. It tries them in their order.
    pub fn join_any(game: G, config: Config, transport: T, addresses: &[T::Address]) -> Result<Self, Error> {
        let part = Part::Guest(reachable(Some(&transport), addresses)?);
        Party::open(game, config, transport, part)
    }

    fn open(game: G, config: Config, transport: T, part: Part) -> Result<Self, Error> {
        validate(&game, &config, &transport)?;
        let (entropy, tag) = (config.entropy()?, port::tag(&config.party_code));
        Ok(Party::new(game, config, entropy, (Shared::new(transport), tag), part))
    }

    pub(super) fn new(
        game: G,
        config: Config,
        mut entropy: Entropy,
        (shared, tag): (Shared<T>, Tag),
        part: Part,
    ) -> Self {
        let token = config.token.as_ref().filter(|_| !matches!(part, Part::Referee(_)));
        let (secure, datagram) = shared.with(|transport| (transport.is_secure(), transport.max_datagram()));
        let own_entropy = Entropy::new(entropy.secret());
        let credentials = Credentials::new(own_entropy, token.map(|it| it.key), config.password(), secure, datagram);
        let (key, net) = (credentials.private, Contacts::new(credentials, config.timeout));
        let mut head = |settings: Settings, refereed| {
            let mut draft = draft(&config, &mut entropy);
            (draft.id, draft.setup.settings) = (token.map_or(draft.id, |token| token.match_id), Vec::new());
            let (seed, epoch) = (draft.setup.seed, entropy.number());
            let mut view = View::new(Terms { settings, draft, check_every: config.check_every, refereed });
            view.summary = Summary { established: token.is_none(), seed, epoch, ..Summary::default() };
            view.lineup.reset(view.terms.settings.seats);
            Role::Head(Box::new(Head::new(view, &net, config.stall_timeout)))
        };
        let role = match part {
            Part::Host => head(Settings::new(&config), false),
            Part::Referee(settings) => head(settings, true),
            Part::Guest(addresses) => Role::Seeker(Seeker::newcomer(addresses, token.map(|token| token.match_id))),
        };
        let (name, loadout) = (config.name.trim().into(), config.loadouts.first().cloned().unwrap_or_default());
        let mut party = Party {
            own: Own::new(net.me().key, Entropy::new(entropy.secret()), build_of(&game, &config), name, loadout),
            membership: Membership::new(net, role, &config),
            matches: Matches::new(game, config, (key, entropy), shared.clone()),
            wire: Tagged { shared, tag },
            detours: Detours::new(),
            events: VecDeque::new(),
            last_poll: None,
            upkeep_due: Time::ZERO,
            reported: Default::default(),
        };
        party.upkeep();
        party
    }
}
