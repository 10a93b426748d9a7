//! The ways in which a match begins.

use std::collections::VecDeque;
use std::sync::Arc;

use super::config::within;
use super::event::Events;
use super::running::Preferences;
use super::update::Inbox;
use super::world::Lending;
use super::{Config, Error, Event, Match};
use crate::ids::Trim;
use crate::input::Input;
use crate::link::{Addr, Credentials, Entropy};
use crate::net::Net;
use crate::protocol::Rules;
use crate::protocol::message::Build;
use crate::session::{Local, Opening, Session};
use crate::state::Checksum;
use crate::transport::{Address, Transport};
use crate::{Backend, End, Frame, Game, Refusal, Setup, limits};

enum Part<'a, A> {
    Host,
    Referee,
    Guest(&'a [A]),
    Spectator(&'a [A]),
}

impl<G: Game> Match<G> {
    /// A match with every seat at this machine, and no network. It has a state at once.
    pub fn offline(game: G, config: Config) -> Result<Self, Error> {
        Match::offline_generic(game, config)
    }
}

impl<G: Game, T: Transport> Match<G, T> {
    /// [`offline`](Match::offline), for a variable that otherwise holds matches over another transport than [`Udp`](crate::transport::Udp).
    pub fn offline_generic(game: G, config: Config) -> Result<Self, Error> {
        let config = Config { local_seats: config.seats.max(1), token: None, backend: Default::default(), ..config };
        Match::new(game, config, None, Part::Host, (&[], 0))
    }

    /// Opens a lobby for others to join. The host has the first seats.
    pub fn host(game: G, config: Config, transport: T) -> Result<Self, Error> {
        Match::new(game, config, Some(transport), Part::Host, (&[], 0))
    }

    /// Opens a lobby as a referee: a peer with no seats, whose word on every input is final. Players
    /// [`join`](Match::join) it and spectators [`watch`](Match::watch) it, and none of them can hold up the others.
    ///
    /// Drive it with [`poll`](Match::poll), or with [`update`](Match::update), whose input it ignores. It takes the
    /// host's settings from `config`, and ignores `local_seats`, `loadouts`, `delay` and `token`.
    pub fn referee(game: G, config: Config, transport: T) -> Result<Self, Error> {
        Match::referee_for(game, config, transport, &[])
    }

    /// A referee that starts with the peers in `listed`, in that order. The first is the referee itself.
    pub(crate) fn referee_for(game: G, config: Config, transport: T, listed: &[Addr]) -> Result<Self, Error> {
        if config.backend != Backend::Native {
            return Err(Error::Unsupported("a referee"));
        }
        let config = Config { local_seats: 1, loadouts: Vec::new(), delay: 0, ..config };
        Match::new(game, config, Some(transport), Part::Referee, (listed, 0))
    }

    /// Joins the lobby of the host or referee at `address`, or the running match of any member or referee there.
    pub fn join(game: G, config: Config, transport: T, address: T::Address) -> Result<Self, Error> {
        Match::join_any(game, config, transport, &[address])
    }

    /// Spectates through the peer at `address`, which may itself be a spectator, but not a referee's client.
    pub fn watch(game: G, config: Config, transport: T, address: T::Address) -> Result<Self, Error> {
        Match::watch_any(game, config, transport, &[address])
    }

    /// Like [`join`](Match::join), through whichever of `addresses` answers, such as all those that a name has. It
    /// leaves out any that the transport [cannot reach](Transport::check), and fails if that leaves none.
    pub fn join_any(game: G, config: Config, transport: T, addresses: &[T::Address]) -> Result<Self, Error> {
        Match::new(game, config, Some(transport), Part::Guest(addresses), (&[], 0))
    }

    /// Like [`watch`](Match::watch), through one of `addresses`, as for [`join_any`](Match::join_any).
    pub fn watch_any(game: G, config: Config, transport: T, addresses: &[T::Address]) -> Result<Self, Error> {
        if config.backend != Backend::Native {
            return Err(Error::Unsupported("spectators"));
        }
        Match::new(game, config, Some(transport), Part::Spectator(addresses), (&[], 0))
    }

    /// Plays with a list of peers that all of them got from elsewhere, such as a platform's lobby. This peer is
    /// `peers[me]`, the first is the host, and seats go in the list's order.
    pub fn connect(game: G, config: Config, transport: T, peers: &[T::Address], me: usize) -> Result<Self, Error> {
        within("peers (count)", peers.len(), 1, if me == 0 { config.seats.max(1) } else { limits::SEATS })?;
        within("me", me, 0, peers.len() - 1)?;
        let listed: Vec<Addr> = peers.iter().map(Address::to_bytes).collect();
        if let Some(at) = (1..listed.len()).find(|&at| listed[..at].contains(&listed[at])) {
            return Err(Error::Setting { name: "peers", problem: format!("{:?} is listed twice", peers[at]) });
        }
        peers.iter().enumerate().filter(|(at, _)| *at != me).try_for_each(|(_, peer)| transport.check(peer))?;
        let config = Config { start_with: Some(1), ..config };
        Match::new(
            game,
            config,
            Some(transport),
            if me == 0 { Part::Host } else { Part::Guest(&peers[..1]) },
            (&listed, me),
        )
    }

    fn new(
        game: G,
        mut config: Config,
        transport: Option<T>,
        part: Part<'_, T::Address>,
        (listed, listed_at): (&[Addr], usize),
    ) -> Result<Self, Error> {
        config.validate(&game, if matches!(part, Part::Host) { config.seats } else { limits::SEATS - 1 })?;
        let (secure, datagram) =
            transport.as_ref().map_or((false, limits::DATAGRAM), |it| (it.is_secure(), it.max_datagram()));
        within("Transport::max_datagram", datagram, limits::MIN_DATAGRAM, usize::MAX)?;
        let mut entropy = config.entropy()?;
        let seatless = matches!(part, Part::Spectator(_) | Part::Referee);
        let opening = match part {
            Part::Host | Part::Referee => Opening::Host(draft(&config, &mut entropy)),
            Part::Guest(peers) | Part::Spectator(peers) => Opening::Join(reachable(transport.as_ref(), peers)?),
        };
        let token = config.token.as_ref().filter(|_| !seatless);
        let credentials = Credentials::new(entropy, token.map(|token| token.key), config.password(), secure, datagram);
        let (token_match, net) = (token.map(|token| token.match_id), Net::new(credentials, config.timeout));
        let starting_state = config.starting_state.take().filter(|_| matches!(opening, Opening::Host(_)));
        let (offers_state, listed) = (starting_state.is_some(), listed.to_vec());
        let local = Local { offers_state, token_match, listed, listed_at, ..local(&game, &config, seatless) };
        let mut new = Match::assemble(game, &config, (transport, net), local, opening);
        new.starting_state = starting_state;
        new.session.digest(&mut new.net);
        if new.has_world() {
            new.read_notices();
        }
        match new.session.end() {
            Some(End::State(cause)) => Err(Error::Setting { name: "state", problem: cause.clone() }),
            _ => Ok(new),
        }
    }

    pub(super) fn assemble(
        game: G,
        config: &Config,
        (transport, net): (Option<T>, Net),
        local: Local,
        opening: Opening,
    ) -> Self {
        Match {
            session: Session::new(local, &net, opening),
            net,
            inbox: Inbox::new(),
            game: Some(game),
            running: None,
            first: None,
            starting_state: None,
            lending: Lending::new(config.lend),
            taps: Vec::new(),
            preferences: Preferences {
                snapshots: config.snapshots,
                frame_limit: config.frame_limit,
                check_every: config.check_every,
                run_ahead: config.run_ahead,
                host_may_load: config.host_may_load,
                online: transport.is_some(),
            },
            transport,
            events: Events(VecDeque::with_capacity(256)),
            samples: std::iter::repeat_with(|| None).take(limits::SEATS).collect(),
            last_update: None,
            drift: 0.0,
            wish: None,
            booked: None,
            loading: false,
            told_end: false,
        }
    }

    pub(super) fn found(&mut self, mut rules: Rules) {
        if let Some(checksum) = self.build(&mut rules, true) {
            self.session.found(&mut self.net, rules, checksum);
            self.announce_start();
        }
    }

    pub(super) fn start(&mut self, mut rules: Rules, hosts: Checksum) {
        if self.build(&mut rules, false) == Some(hosts) {
            self.session.accept_offer(&mut self.net);
            self.announce_start();
        } else {
            self.session.finish(&mut self.net, End::Refused(Refusal::StartingState));
        }
    }

    pub(super) fn announce_start(&mut self) {
        if let (Some(running), Some(frames)) = (&mut self.running, self.session.frames()) {
            running.present = Some(frames.log.present(Frame(0)));
        }
        self.attach_taps();
        self.events.push(Event::Started);
        self.loading = true;
    }

    /// Gives the session what this peer has for a state of the match with these rules to be built on.
    pub(super) fn prepare(&mut self, rules: &Rules) {
        let (baseline, own) = match &mut self.running {
            Some(running) => (Some(Arc::clone(&running.baseline)), running.timeline.save_confirmed(self.session.log())),
            None => (self.first_state(&rules.setup).map(|first| Arc::clone(&first.baseline)), None),
        };
        if let Some(baseline) = baseline {
            self.session.prepare(&mut self.net, baseline, own.unwrap_or_default());
        }
    }

    pub(super) fn come_in(&mut self, mut rules: Rules, frame: Frame, round: &[u8], state: &[u8]) {
        let first = self.build(&mut rules, false).is_some();
        let same = self.session.frames().is_none_or(|frames| frames.rules == rules);
        match self.running.as_mut().filter(|_| same).map(|running| running.load(frame, round, state, first)) {
            Some(Ok(())) => {
                self.session.accept_offer(&mut self.net);
                self.attach_taps();
                (self.wish, self.loading) = (None, true);
                if first {
                    self.events.push(Event::Started);
                }
            }
            refused => {
                tracing::warn!(?refused, "the state that was sent could not be used");
                self.session.finish(&mut self.net, End::Refused(Refusal::InvalidState));
            }
        }
    }
}

/// What must be equal among peers.
pub(crate) fn build_of(game: &impl Game, config: &Config) -> Build {
    let (version, input_size) = (game.version(), game.input_size() as u32);
    Build { game: game.id().into(), version, input_size, backend: config.backend }
}

/// The choices of a peer that has no token, list or state of its own to start from.
pub(super) fn local(game: &impl Game, config: &Config, seatless: bool) -> Local {
    let mut loadouts = config.loadouts.clone();
    loadouts.resize(if seatless { 0 } else { config.local_seats }, Vec::new());
    let mut neutral = vec![0; game.input_size()];
    game.neutral().encode(&mut neutral);
    Local {
        build: build_of(game, config),
        loadouts,
        ready: config.ready,
        built: None,
        offers_state: false,
        loaded: Frame(0),
        neutral,
        delay: config.delay,
        auto_delay: config.auto_delay,
        delay_may_change: true,
        playback_delay: config.playback_delay,
        relay: config.relay,
        stall_timeout: config.stall_timeout,
        connect_timeout: config.connect_timeout,
        token_match: None,
        listed: Vec::new(),
        listed_at: 0,
        booking: None,
    }
}

/// The first few of `addresses` that `transport` can reach, or why it cannot reach the first.
pub(crate) fn reachable<T: Transport>(transport: Option<&T>, addresses: &[T::Address]) -> Result<Vec<Addr>, Error> {
    within("addresses (count)", addresses.len(), 1, usize::MAX)?;
    let check = |address| transport.map_or(Ok(()), |transport| transport.check(address));
    let usable = addresses.iter().filter(|address| check(address).is_ok());
    let usable: Vec<Addr> = usable.map(Address::to_bytes).take(limits::SEATS).collect();
    if usable.is_empty() {
        check(&addresses[0])?;
    }
    Ok(usable)
}

pub(crate) fn draft(config: &Config, entropy: &mut Entropy) -> Rules {
    let seed = config.seed.unwrap_or_else(|| entropy.number());
    let (tick_rate, trim) = config.exact_tick_rate.map_or((config.tick_rate, Trim::default()), Trim::split);
    Rules {
        id: entropy.number(),
        setup: Setup { seed, tick_rate, settings: config.settings.clone(), ..Setup::new(config.seats) },
        quorum: config.start_with.unwrap_or(config.seats) as u32,
        window: config.window,
        absence: config.absence,
        on_desync: config.on_desync,
        frame_limit: config.frame_limit,
        check_every: 1,
        hash_all: false,
        trim,
    }
}
