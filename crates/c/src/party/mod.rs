//! Making, driving and freeing a party.

mod control;
mod event;
mod info;
mod server;
mod settings;

use std::ffi::{c_char, c_void};

use tickback::party::Party;
use tickback::{Config, Error};

pub(crate) use self::event::TbPartyEvent;
pub(crate) use self::info::{Described, TbMember, TbOutcome, TbPartyStatus};
pub(crate) use self::settings::TbPartySettings;
use crate::config::{self, TbConfig};
use crate::error::{Failure, Fallible, Success, TbResult};
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque};
use crate::net::Owner;
use crate::raw::{self, TbBytes};
use crate::start::{Live, TbMatch};
use crate::transport::{TB_MAX_ADDRESSES, TbAddress, TbTransport, Wire};
use crate::update::{split, time};

/// One peer's place among up to 64 who stay linked before, during and after their matches. It and its match count as
/// one handle: only one thread may use them at a time, and a callback may call neither.
pub struct TbParty(TbMatch);

pub(crate) type CParty = Party<CGame, Wire>;

impl Opaque for TbParty {
    type Value = Live;
    const NAME: &str = "party";

    fn handle(&self) -> &Handle<Live> {
        self.0.handle()
    }
}

fn party_of(owner: &mut Owner) -> Fallible<&mut CParty> {
    match owner {
        Owner::Party(party) => Ok(party),
        Owner::Alone(_) => Err(Failure::argument("party", "it is a match")),
    }
}

impl TbParty {
    pub(crate) fn new(
        parts: (CGame, Config),
        start: impl FnOnce(CGame, Config) -> Fallible<CParty>,
    ) -> Fallible<TbParty> {
        TbMatch::owned(parts, 1, |game, config| Ok(Owner::Party(Box::new(start(game, config)?)))).map(TbParty)
    }

    unsafe fn open(
        (game, config, transport): (*const TbGame, *const TbConfig, *const TbTransport),
        start: impl FnOnce(CGame, Config, Wire) -> Result<CParty, Error>,
    ) -> Fallible<TbParty> {
        let (game, config, wire) = unsafe { (CGame::read(game)?, config::read(config)?, Wire::open(transport)?) };
        TbParty::new((game, config), |game, config| Ok(start(game, config, wire)?))
    }

    /// Makes a call that may close the match or open the next, so not while the caller runs a frame of it.
    unsafe fn act<S: Success>(this: *mut TbParty, work: impl FnOnce(&mut CParty) -> Fallible<S>) -> TbResult {
        unsafe { TbParty::with(this, |live| live.between_frames().and_then(|()| work(party_of(&mut live.owner)?))) }
    }

    /// Makes a call that only looks.
    unsafe fn ask<S: Success>(
        this: *mut TbParty,
        work: impl FnOnce(&mut CParty, &mut Described) -> Fallible<S>,
    ) -> TbResult {
        unsafe { TbParty::with(this, |live| work(party_of(&mut live.owner)?, &mut live.described)) }
    }
}

/// Opens a party for others to join. The host's settings of `config` hold for all its matches, whoever hosts later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_host(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    out: *mut *mut TbParty,
) -> TbResult {
    unsafe { TbParty::create(out, || TbParty::open((game, config, transport), Party::host)) }
}

/// Opens a party as the referee of all its matches. It is no member, and the party ends with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_referee(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    out: *mut *mut TbParty,
) -> TbResult {
    unsafe { TbParty::create(out, || TbParty::open((game, config, transport), Party::referee)) }
}

/// Joins the back of a party's queue, through whichever of its members' or its referee's `addresses` answers. A null
/// `transport` is as for `tb_match_join_any`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_join(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    addresses: *const TbAddress,
    count: usize,
    out: *mut *mut TbParty,
) -> TbResult {
    unsafe {
        TbParty::create(out, || {
            let addresses = raw::items("addresses", addresses, count, TB_MAX_ADDRESSES)?;
            let (parts, wire) = ((CGame::read(game)?, config::read(config)?), Wire::open_for(transport, addresses)?);
            TbParty::new(parts, |game, config| Ok(Party::join_any(game, config, wire, addresses)?))
        })
    }
}

/// Does all that is due at `now`, in the party and in its match. Call it once a display frame. With a `length` of 0
/// the input is neutral.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_update(
    party: *mut TbParty,
    now: u64,
    input: *const c_void,
    length: usize,
) -> TbResult {
    unsafe {
        TbParty::with(party, |live| {
            if live.lent.is_some() {
                return Err(Failure::not_now("with `TbConfig.lend`, poll the party and then update its match"));
            }
            let input = split(live.owner.game(), 1, TbBytes { data: input, length })?(0);
            update(live, now, |party| party.update(time(now), input))
        })
    }
}

/// Does all that is due in the party, but leaves its match alone. Update `TbPartyStatus.current` right after, with any
/// of a match's calls and the same clock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_poll(party: *mut TbParty, now: u64) -> TbResult {
    unsafe { TbParty::with(party, |live| update(live, now, |party| party.poll(time(now)))) }
}

fn update(live: &mut Live, now: u64, work: impl FnOnce(&mut CParty)) -> Fallible {
    live.between_frames()?;
    work(party_of(&mut live.owner)?);
    live.announcer.poll(time(now), &live.owner);
    Ok(())
}

/// Lists the party on the local network, as `tb_match_announce` does a match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_announce(party: *mut TbParty, name: *const c_char) -> TbResult {
    unsafe { TbParty::with(party, |live| live.announcer.list(raw::optional_text("name", name)?, &live.owner)) }
}

/// Says goodbye, and frees the party with its match. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_party_free(party: *mut TbParty) -> TbResult {
    unsafe { TbParty::free(party) }
}
