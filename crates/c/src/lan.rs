//! Matches on the local network.

use std::ffi::c_char;

use tickback::lan::{Beacon, Found, Search};
use tickback::{Config, Time};

use crate::error::{Failure, Fallible, TbResult};
use crate::handle::{Handle, Opaque, opaque};
use crate::net::Owner;
use crate::raw::{self, SizedOut, Texts};
use crate::start::TbMatch;
use crate::transport::{TbAddress, Wire};
use crate::update::time;

/// A match's beacon, and the settings that one shows.
pub(crate) struct Announcer {
    config: Config,
    beacon: Option<Beacon>,
}

impl Announcer {
    pub fn new(config: &Config) -> Announcer {
        let mut shown = Config::default();
        (shown.seats, shown.password) = (config.seats, config.password.clone());
        Announcer { config: shown, beacon: None }
    }

    /// With no name, it takes the beacon down.
    pub fn list(&mut self, name: Option<&str>, owner: &Owner) -> Fallible {
        self.beacon = match (name, owner.on_wire(Wire::udp_address)) {
            (None, _) => None,
            (Some(name), Some(address)) => Some(Beacon::open(name, &self.config, address)?),
            _ => return Err(Failure::not_now("only a match over UDP can be listed")),
        };
        Ok(())
    }

    pub fn poll(&mut self, now: Time, owner: &Owner) {
        match (&mut self.beacon, owner) {
            (None, _) => {}
            (Some(beacon), Owner::Alone(net)) => beacon.poll(now, net),
            (Some(beacon), Owner::Party(party)) => beacon.poll_party(now, party),
        }
    }
}

/// Lists the match on the local network, under a `name` of up to 64 bytes. Its updates then answer searches, until a call
/// with null. It needs UDP, on an address that another machine can reach.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_match_announce(r#match: *mut TbMatch, name: *const c_char) -> TbResult {
    unsafe { TbMatch::with(r#match, |live| live.announcer.list(raw::optional_text("name", name)?, &live.owner)) }
}

/// The matches of every game on this machine's networks.
pub struct TbSearch(Handle<Searching>);

pub(crate) struct Searching {
    search: Search,
    found: Vec<Found>,
    texts: Texts,
}

opaque!(TbSearch, Searching, "search");

/// A match on the local network, as its host describes it. Anyone on that network can claim anything.
#[repr(C)]
pub struct TbFound {
    pub size: usize,
    /// Where to join or watch it.
    pub address: TbAddress,
    /// That address as text, the game's id, and the name that the host gave. They last until the next `tb_search_found`.
    pub address_text: *const c_char,
    pub game: *const c_char,
    pub name: *const c_char,
    pub version: u32,
    pub seats: u32,
    pub free_seats: u32,
    pub needs_password: bool,
    /// Whether it has left its lobby.
    pub started: bool,
}

/// Opens a search. Nothing is sent before the first poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_search_open(out: *mut *mut TbSearch) -> TbResult {
    let open =
        || Ok(TbSearch(Handle::new(Searching { search: Search::open()?, found: Vec::new(), texts: Texts::default() })));
    unsafe { TbSearch::create(out, open) }
}

/// Asks and listens, and lists the matches that have answered in the last 3 s. Call it once a display frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_search_poll(search: *mut TbSearch, now: u64) -> TbResult {
    unsafe {
        TbSearch::with(search, |Searching { search, found, .. }| {
            *found = search.poll(time(now)).cloned().collect();
            Ok(())
        })
    }
}

/// Describes the `index`th match of the last poll, in the order found, or returns `TB_DONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_search_found(search: *mut TbSearch, index: usize, found: *mut TbFound) -> TbResult {
    unsafe {
        TbSearch::with(search, |searching| {
            let (out, texts) = (SizedOut::new("found", found)?, searching.texts.clear());
            let described = searching.found.get(index).map(|it| TbFound {
                size: 0,
                address: TbAddress::of(it.address),
                address_text: texts.keep(&it.address.to_string()),
                game: texts.keep(&it.game),
                name: texts.keep(&it.name),
                version: it.version,
                seats: it.seats as u32,
                free_seats: it.free_seats as u32,
                needs_password: it.needs_password,
                started: it.started,
            });
            Ok(described.map(|it| out.put(it)).is_some())
        })
    }
}

/// Frees the search. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_search_free(search: *mut TbSearch) -> TbResult {
    unsafe { TbSearch::free(search) }
}
