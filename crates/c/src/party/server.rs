//! Many refereed parties on one transport.

use tickback::party::Server;

use super::event::{Inbox, TbPartyEvent};
use super::settings::{self, TbPartySettings};
use crate::config::{self, TbConfig, nanos};
use crate::error::{Failure, TbResult};
use crate::game::{CGame, TbGame};
use crate::handle::{Handle, Opaque, opaque};
use crate::raw::{Out, SizedOut};
use crate::transport::{TbTransport, Wire};
use crate::update::time;

/// The referee of a party for each `TbConfig.party_code` that its players give. One opens when the first comes.
pub struct TbServer(Handle<Serving>);

pub(crate) struct Serving {
    server: Server<CGame, Wire>,
    inbox: Inbox,
}

opaque!(TbServer, Serving, "server");

/// Opens a server for up to `capacity` parties, or with 0 for 256. They begin with `settings`, which may be null. All
/// their matches share `game`, so the engine must keep its state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_server_open(
    game: *const TbGame,
    config: *const TbConfig,
    transport: *const TbTransport,
    settings: *const TbPartySettings,
    capacity: usize,
    out: *mut *mut TbServer,
) -> TbResult {
    unsafe {
        TbServer::create(out, || {
            let game = CGame::read(game)?;
            if game.keeps_own_state() {
                return Err(Failure::argument("game", "a server needs `state_size`, since its matches share `user`"));
            }
            let mut server = Server::new(game, config::read(config)?, Wire::open(transport)?)?;
            if !settings.is_null() {
                server.set_settings(settings::read(settings)?)?;
            }
            if capacity > 0 {
                server.set_capacity(capacity)?;
            }
            Ok(TbServer(Handle::new(Serving { server, inbox: Inbox::default() })))
        })
    }
}

/// Does all that is due at `now` in every party, and says when the next poll has work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_server_poll(server: *mut TbServer, now: u64, next_update: *mut u64) -> TbResult {
    unsafe {
        TbServer::with(server, |Serving { server, .. }| {
            let out = Out::new("next_update", next_update)?;
            server.poll(time(now));
            // C has no way to a server's matches, so nobody else would take their events.
            for net in server.parties().filter_map(|party| party.current_mut()) {
                net.events().for_each(drop);
            }
            out.put(nanos(server.next_update().into()));
            Ok(())
        })
    }
}

/// Takes an event of any of its parties, such as a result, or returns `TB_DONE`. Each party's come in their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_server_next_event(server: *mut TbServer, event: *mut TbPartyEvent) -> TbResult {
    unsafe {
        TbServer::with(server, |Serving { server, inbox }| {
            let out = SizedOut::new("event", event)?;
            Ok(server.parties().find_map(|party| inbox.next(party)).map(|event| out.put(event)).is_some())
        })
    }
}

/// Ends every party, and frees the server. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_server_free(server: *mut TbServer) -> TbResult {
    unsafe { TbServer::free(server) }
}
