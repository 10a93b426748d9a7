//! What a game can learn about its match, and about those that it could join.

use godot::global::Error;
use godot::prelude::*;
use tickback::lan::{Found, Search};
use tickback::{Game, PeerInfo, Phase, Setup, Tick};

use super::Tickback;
use super::rooms::Listing;
use super::session::{Activity, Session, on_match};
use crate::{Fallible, seat_list};

/// A game's name, which is all that a lobby needs to list its rooms.
struct Named(String);

impl Game for Named {
    type State = ();
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        &self.0
    }

    fn start(&self, _: &Setup) {}

    fn step(&self, (): &mut (), _: &mut Tick<'_, Self>) {}
}

fn describe_peer(it: &PeerInfo) -> VarDictionary {
    let loadouts: Array<PackedByteArray> = it.loadouts.iter().map(|loadout| loadout[..].into()).collect();
    vdict! {
        "id" => it.id.0, "seats" => &seat_list(it.seats), "local" => it.local, "ready" => it.ready, "loadouts" => &loadouts,
        "ping" => it.round_trip.as_secs_f64(), "jitter" => it.jitter.as_secs_f64(), "loss" => it.loss, "advantage" => it.advantage,
    }
}

fn describe_found(it: &Found) -> VarDictionary {
    vdict! {
        "address" => it.address.to_string(), "name" => it.name.as_str(), "version" => it.version, "seats" => it.seats as i64,
        "free_seats" => it.free_seats as i64, "needs_password" => it.needs_password, "started" => it.started,
    }
}

impl Tickback {
    /// What `look` finds in the session, or the default if there is none or it is busy.
    pub(super) fn ask<R: Default>(&self, look: impl FnOnce(&mut Session) -> Option<R>) -> R {
        self.core.with(|session| Ok(look(session))).ok().flatten().unwrap_or_default()
    }
}

#[godot_api(secondary)]
impl Tickback {
    /// Why the last call that failed did so.
    #[func]
    fn get_error_message(&self) -> String {
        self.core.error.borrow().clone()
    }

    /// One of the `PHASE_` constants.
    #[func]
    fn get_phase(&self) -> i32 {
        self.core.status.get().phase
    }

    /// The frames that the nodes have run. A tick must use `TickbackTick.frame`.
    #[func]
    fn get_frame(&self) -> i64 {
        self.core.status.get().frame.0 as i64
    }

    /// How many of those will never change.
    #[func]
    fn get_confirmed_frame(&self) -> i64 {
        self.core.status.get().confirmed.0 as i64
    }

    /// The seats that this peer plays. They differ between peers, so a tick must not read them.
    #[func]
    fn get_local_seats(&self) -> PackedInt32Array {
        seat_list(self.core.status.get().local)
    }

    /// The seats whose games the match is waiting for: because they are loading, or because they are missing.
    #[func]
    fn get_awaited_seats(&self) -> PackedInt32Array {
        self.ask(|session| {
            on_match!(session, net => if let Phase::Waiting(seats, _) = net.phase() { seats } else { net.loading() })
                .map(seat_list)
        })
    }

    /// Whether the match has finished or ended, or the party has ended, and the others need nothing more from this peer.
    #[func]
    fn is_over(&self) -> bool {
        self.ask(|session| match &session.activity {
            Activity::Alone(net) => Some(net.is_over()),
            Activity::Party(party) => Some(party.is_over()),
            Activity::Broken => Some(true),
            _ => None,
        })
    }

    /// The UDP port that is bound, or 0.
    #[func]
    fn get_port(&self) -> i64 {
        self.ask(|session| Some(session.port.into()))
    }

    /// The checksum of the confirmed state in hexadecimal, or "" before the start. It may run ticks again.
    #[func(gd_self)]
    fn get_checksum(this: Gd<Self>) -> String {
        let checksum = Self::core(&this).with(|session| match &mut session.activity {
            Activity::Replay(playback) => Ok(Some(playback.player.checksum())),
            _ => Ok(on_match!(session, net => net.checksum()).flatten()),
        });
        checksum.ok().flatten().map_or(String::new(), |checksum| checksum.to_string())
    }

    /// The match's peers, this one included. Each has `id`, `seats`, `local`, `ready` and `loadouts`, its `ping` and
    /// `jitter` in seconds, its `loss` from 0 to 1, and the frames of `advantage` that this peer has over it.
    #[func]
    fn get_peers(&self) -> Array<VarDictionary> {
        self.ask(|session| on_match!(session, net => net.peers().iter().map(describe_peer).collect()))
    }

    /// Figures of the match, or none. `depth` is the frames that the last update ran again, and `cost` the seconds that
    /// it took. `rollbacks`, `max_depth`, `mean_depth`, `bytes_sent`, `desyncs` and `repairs` are totals. `delay` is in
    /// frames, and `transfer` is the share of a state that has arrived, or -1.
    #[func]
    fn get_stats(&self) -> VarDictionary {
        let last = self.core.status.get();
        self.ask(|session| {
            let (it, transfer) = on_match!(session, net => (net.stats(), net.transfer()))?;
            Some(vdict! {
                "depth" => last.reruns, "cost" => last.cost.as_secs_f64(), "delay" => it.delay,
                "rollbacks" => it.rollbacks() as i64, "max_depth" => it.max_depth(), "mean_depth" => it.mean_depth(),
                "bytes_sent" => it.bytes_sent as i64, "desyncs" => it.desyncs as i64, "repairs" => it.repairs as i64,
                "transfer" => transfer.map_or(-1.0, |it| it.received as f64 / it.total.max(1) as f64),
            })
        })
    }

    /// This game's hosts on the local network that have a `lan_name`. Call it on each display frame while the list is
    /// shown. Each has `address`, `name`, `version`, `seats`, `free_seats`, `needs_password` and `started`.
    #[func]
    fn search_lan(&self) -> Array<VarDictionary> {
        let look = || -> Fallible<_> {
            let (mut slot, id) = (self.core.search.borrow_mut(), self.id());
            let search = slot.take().map_or_else(Search::open, Ok)?;
            Ok(slot.insert(search).poll(self.core.clock.now()).filter(|it| it.game == id).map(describe_found).collect())
        };
        self.core.complain(look()).unwrap_or_default()
    }

    /// Asks the lobby at `lobby_url` for this game's public rooms. `rooms_listed` gives them.
    #[func]
    fn list_rooms(&self) -> Error {
        let listing = Listing::fetch(&Named(self.id()), &self.lobby_url.to_string());
        self.core.report(listing.map(|listing| _ = self.core.listing.replace(Some(listing))))
    }
}
