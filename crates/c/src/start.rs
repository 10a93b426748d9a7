//! Making and freeing a match.

use tickback::{Config, Error, Match, PeerInfo, limits};

use crate::config::{self, TbConfig};
use crate::error::{Failure, Fallible, TbResult, guard};
use crate::event::Inbox;
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque};
use crate::lan::Announcer;
use crate::net::Owner;
use crate::party::Described;
use crate::raw::{self, TbBytes};
use crate::state::Memory;
use crate::tick::OpenTick;
use crate::transport::{TB_MAX_ADDRESSES, TbAddress, TbTransport, Wire};

/// One peer's match, online or offline, from the lobby to the last rematch.
pub struct TbMatch {
    handle: Handle<Live>,
    in_party: bool,
}

type Alone = Match<CGame, Wire>;

pub(crate) struct Live {
    pub owner: Owner,
    /// The seats whose inputs an update is given.
    pub local_seats: usize,
    /// With `Config::lend`, the state between loans.
    pub lent: Option<Memory>,
    /// The frame that the caller is running.
    pub open: OpenTick,
    pub announcer: Announcer,
    pub inbox: Inbox,
    /// What the last `TbPeer` points into.
    pub peer: (PeerInfo, Vec<TbBytes>),
    pub described: Described,
}

impl Opaque for TbMatch {
    type Value = Live;
    const NAME: &str = "match";

    fn handle(&self) -> &Handle<Live> {
        &self.handle
    }
}

impl TbMatch {
    pub(crate) fn new(
        parts: (CGame, Config),
        local_seats: usize,
        start: impl FnOnce(CGame, Config) -> Fallible<Alone>,
    ) -> Fallible<TbMatch> {
        TbMatch::owned(parts, local_seats, |game, config| Ok(Owner::Alone(Box::new(start(game, config)?))))
    }

    pub(crate) fn owned(
        (game, config): (CGame, Config),
        local_seats: usize,
        start: impl FnOnce(CGame, Config) -> Fallible<Owner>,
    ) -> Fallible<TbMatch> {
        let lent = config.lend.then(Memory::default);
        if config.lend && !game.keeps_own_state() {
            return Err(Failure::argument("lend", "it needs `save` and `load`"));
        } else if config.lend {
            game.user.set(std::ptr::null_mut());
        }
        let (announcer, (inbox, peer, described)) = (Announcer::new(&config), Default::default());
        let owner = start(game, config)?;
        let in_party = matches!(owner, Owner::Party(_));
        let live = Live { owner, local_seats, lent, open: OpenTick::new(), announcer, inbox, peer, described };
        Ok(TbMatch { handle: Handle::new(live), in_party })
    }

    unsafe fn online(
        (game, config, transport): (*const TbGame, *const TbConfig, *const TbTransport),
        start: impl FnOnce(CGame, Config, Wire) -> Result<Alone, Error>,
    ) -> Fallible<TbMatch> {
        let (game, config, wire) = unsafe { (CGame::read(game)?, config::read(config)?, Wire::open(transport)?) };
        let local_seats = config.local_seats;
        TbMatch::new((game, config), local_seats, |game, config| Ok(start(game, config, wire)?))
    }

    unsafe fn visit(
        (game, config, transport): (*const TbGame, *const TbConfig, *const TbTransport),
        (addresses, count): (*const TbAddress, usize),
        start: impl FnOnce(CGame, Config, Wire, &[TbAddress]) -> Result<Alone, Error>,
    ) -> Fallible<TbMatch> {
        let addresses = unsafe { raw::items("addresses", addresses, count, TB_MAX_ADDRESSES) }?;
        let (game, config, wire) =
            unsafe { (CGame::read(game)?, config::read(config)?, Wire::open_for(transport, addresses)?) };
        let local_seats = config.local_seats;
        TbMatch::new((game, config), local_seats, |game, config| Ok(start(game, config, wire, addresses)?))
    }
}

unsafe fn address(given: *const TbAddress) -> Fallible<TbAddress> {
    unsafe { given.as_ref() }.copied().ok_or_else(|| raw::null("address"))
}

/// A match with every seat at this machine. Here and below, a null `config` gives the defaults, and `*out` is null
/// after a failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_offline(
    game: *const TbGame,
    config: *const TbConfig,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe {
        TbMatch::create(out, || {
            let (game, config) = (CGame::read(game)?, config::read(config)?);
            let seats = config.seats;
            TbMatch::new((game, config), seats, |game, config| Ok(Match::offline_generic(game, config)?))
        })
    }
}

/// Opens a lobby for others to join. The host has the first seats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_host(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe { TbMatch::create(out, || TbMatch::online((game, config, transport), Match::host)) }
}

/// Opens a lobby as a referee: a peer with no seats, whose word on every input is final. Drive it with `tb_match_poll`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_referee(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe { TbMatch::create(out, || TbMatch::online((game, config, transport), Match::referee)) }
}

/// Joins the lobby of the host or referee at `address`, or the running match of any member there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_join(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    address: *const TbAddress,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe {
        TbMatch::create(out, || {
            let address = self::address(address)?;
            TbMatch::online((game, config, transport), |game, config, wire| Match::join(game, config, wire, address))
        })
    }
}

/// Spectates through the peer at `address`, from any point of the match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_watch(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    address: *const TbAddress,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe {
        TbMatch::create(out, || {
            let address = self::address(address)?;
            TbMatch::online((game, config, transport), |game, config, wire| Match::watch(game, config, wire, address))
        })
    }
}

/// Like `tb_match_join`, through whichever of `addresses` answers. With a null `transport` it binds any free UDP port,
/// on a socket that reaches both families if the addresses have both and the system does too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_join_any(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    addresses: *const TbAddress,
    count: usize,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe { TbMatch::create(out, || TbMatch::visit((game, config, transport), (addresses, count), Match::join_any)) }
}

/// Like `tb_match_watch`, with the addresses and transport of `tb_match_join_any`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_watch_any(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    addresses: *const TbAddress,
    count: usize,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe { TbMatch::create(out, || TbMatch::visit((game, config, transport), (addresses, count), Match::watch_any)) }
}

/// Plays with a list of peers that all of them got from elsewhere, such as a platform's lobby. This peer is
/// `peers[me]`, the first is the host, and seats go in the list's order. A peer never sends to its own entry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_connect(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    peers: *const TbAddress,
    count: usize,
    me: usize,
    out: *mut *mut TbMatch,
) -> TbResult {
    unsafe {
        TbMatch::create(out, || {
            let peers = raw::items("peers", peers, count, limits::SEATS)?;
            TbMatch::online((game, config, transport), |game, config, wire| {
                Match::connect(game, config, wire, peers, me)
            })
        })
    }
}

/// Says goodbye, closes any recording, and frees the match. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_free(r#match: *mut TbMatch) -> TbResult {
    if unsafe { r#match.as_ref() }.is_some_and(|it| it.in_party) {
        return guard(|| Fallible::<()>::Err(Failure::not_now("a party's match is freed by `tb_party_free`")));
    }
    unsafe { TbMatch::free(r#match) }
}
