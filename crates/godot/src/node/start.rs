//! Starting and stopping a match.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use godot::global::Error;
use godot::prelude::*;
use tickback::lan::Beacon;
use tickback::party::Party;
use tickback::transport::{Conditions, Udp};
use tickback::{Absence, Config, Frame, Match, OnDesync};

use super::Tickback;
use super::replay::Shelf;
use super::rooms::Waiting;
use super::session::{Activity, Session};
use crate::actions::Actions;
use crate::rules::Rules;
use crate::seat_file::{Kept, SeatFile};
use crate::wire::{Carrier, Link, Peer};
use crate::world::World;
use crate::{Fallible, call_singleton, number, system_path};

/// What the node's properties say about the match to be started.
pub(super) struct Plan {
    pub config: Config,
    pub link: Link,
    pub party: bool,
    pub lobby: String,
    pub mode: String,
    lan_name: String,
    seat_file: GString,
    replay_folder: GString,
}

/// Which room to enter.
pub(super) enum Wish {
    Any,
    /// A new one, which is public if it has a name.
    Open(String),
    Join(String),
    Watch(String),
}

impl Tickback {
    fn plan(&self) -> Fallible<Plan> {
        let mut config = Config::default();
        (config.seats, config.tick_rate, config.window) = (self.seats as usize, self.tick_rate, self.window);
        config.start_with = (self.start_with > 0).then_some(self.start_with as usize);
        config.seed = (self.random_seed != 0).then_some(self.random_seed as u64);
        (config.settings, config.loadouts) = (self.settings.to_vec(), vec![self.loadout.to_vec()]);
        if self.absence_wait != 0.0 {
            let wait = Duration::try_from_secs_f64(self.absence_wait);
            config.absence =
                Absence::Wait(wait.map_err(|_| format!("`absence_wait` cannot be {}", self.absence_wait))?);
        }
        let policies = [OnDesync::Repair, OnDesync::Report, OnDesync::TrustHost, OnDesync::End];
        config.on_desync = *policies.get(self.on_desync as usize).ok_or("`on_desync` must be from 0 to 3")?;
        config.frame_limit = (self.frame_limit > 0).then_some(Frame(self.frame_limit.into()));
        (config.name, config.local_seats) = (self.player_name.to_string(), self.local_players as usize);
        (config.ready, config.host_may_load) = (self.ready_at_once, self.host_may_load);
        (config.delay, config.auto_delay) = (self.delay, self.auto_delay);
        config.password = (!self.password.is_empty()).then(|| self.password.to_string());
        let mut conditions = Conditions::default();
        (conditions.delay, conditions.loss) =
            (Duration::from_millis(self.simulated_ping.into()) / 2, self.simulated_loss);
        Ok(Plan {
            config,
            link: Link::new(conditions)?,
            party: self.party,
            lobby: self.lobby_url.to_string(),
            mode: self.room_mode.to_string(),
            lan_name: self.lan_name.to_string(),
            seat_file: self.seat_file.clone(),
            replay_folder: self.replay_folder.clone(),
        })
    }

    pub(super) fn id(&self) -> String {
        let project =
            || call_singleton("ProjectSettings", "get_setting", vslice!["application/config/name"]).to_string();
        if self.game_id.is_empty() { project() } else { self.game_id.to_string() }
    }

    fn rules(this: &Gd<Self>) -> Fallible<Rules> {
        fn filled<T: GodotClass>(name: &str, list: &Array<Option<Gd<T>>>) -> Fallible<Vec<Gd<T>>> {
            Ok(list.iter_shared().collect::<Option<_>>().ok_or_else(|| format!("`{name}` has an empty entry"))?)
        }
        let it = this.bind();
        let root = it.base().is_inside_tree().then(|| it.base().get_node_or_null(&it.world)).flatten();
        let root = root.ok_or("the Tickback node is not in the tree, or its `world` leads to no node")?;
        if !root.is_node_ready() {
            return Err("the world is not ready yet; start from its own `_ready`, or later".into());
        }
        let (id, version, actions) = (it.id(), it.game_version, Actions::new(&it.actions, &it.analog_actions)?);
        let (scenes, resources) = (filled("scenes", &it.scenes)?, filled("resources", &it.resources)?);
        drop(it);
        Ok(Rules::new(id, version, World::new(&root, actions, &scenes, resources)?))
    }

    /// Stops what is on, and has `begin` give a new session its activity. A failure leaves the nodes as they were.
    pub(super) fn open<R>(this: &Gd<Self>, begin: impl FnOnce(&mut Session, Plan) -> Fallible<R>) -> Fallible<R> {
        Self::core(this).with_slot(|slot| {
            // The last match's nodes may be long gone, with their scene.
            let _ = stop(slot);
            let plan = this.bind().plan()?;
            let (seat_file, whereabouts, shelf, beacon, port) = Default::default();
            let (activity, rules) = (Activity::Broken, Self::rules(this)?);
            Self::core(this).world.replace(Rc::downgrade(&rules.world));
            let mut session = Session { activity, rules, seat_file, whereabouts, shelf, beacon, port };
            match begin(&mut session, plan).and_then(|done| session.rules.world.check().map(|()| done)) {
                Ok(done) => {
                    *slot = Some(session);
                    Ok(done)
                }
                Err(cause) => {
                    session.activity = Activity::Broken;
                    session.rules.world.reset().and(Err(cause))
                }
            }
        })
    }

    fn play(this: &Gd<Self>, begin: impl FnOnce(&mut Session, Plan) -> Fallible<Activity>) -> Error {
        Self::core(this).report(Self::open(this, |session, plan| {
            session.shelf = (!plan.replay_folder.is_empty()).then(|| Shelf::open(&plan.replay_folder)).transpose()?;
            let activity = begin(session, plan)?;
            session.begin(activity)
        }))
    }

    fn listen(this: &Gd<Self>, port: i64, referee: bool) -> Error {
        Self::play(this, |session, plan| {
            let port: u16 = number("port", port)?;
            let udp = Udp::bind((Ipv6Addr::UNSPECIFIED, port)).or_else(|_| Udp::bind((Ipv4Addr::UNSPECIFIED, port)));
            let udp = udp.map_err(|cause| format!("port {port}: {cause}"))?;
            session.port = udp.local_addr().port();
            if !plan.lan_name.is_empty() {
                session.beacon = Some(Beacon::open(&plan.lan_name, &plan.config, udp.local_addr())?);
            }
            session.open_seat_file(&plan)?;
            let (rules, config, wire) = (session.rules.clone(), plan.config, plan.link.over(Carrier::Udp(udp)));
            Ok(match (plan.party, referee) {
                (false, false) => Activity::Alone(Match::host(rules, config, wire)?.into()),
                (false, true) => Activity::Alone(Match::referee(rules, config, wire)?.into()),
                (true, false) => Activity::Party(Party::host(rules, config, wire)?.into()),
                (true, true) => Activity::Party(Party::referee(rules, config, wire)?.into()),
            })
        })
    }

    fn visit(this: &Gd<Self>, address: &str, watch: bool) -> Error {
        Self::play(this, |session, mut plan| {
            let mut sockets: Vec<SocketAddr> = Udp::resolve(address).map_err(|cause| format!("{address}: {cause}"))?;
            session.whereabouts.address = address.into();
            if let Some(kept) = (!watch).then(|| session.open_seat_file(&plan)).transpose()?.flatten() {
                plan.config.token = Some(kept.token.parse()?);
                sockets.extend(kept.peers.iter().filter(|_| kept.address == address && plan.party));
            }
            let udp = Udp::bind_for(&sockets)?;
            session.port = udp.local_addr().port();
            let (rules, config, wire) = (session.rules.clone(), plan.config, plan.link.over(Carrier::Udp(udp)));
            let peers = Vec::from_iter(sockets.iter().map(Peer::of));
            Ok(match (watch, plan.party) {
                (true, _) => Activity::Alone(Match::watch_any(rules, config, wire, &peers)?.into()),
                (false, false) => Activity::Alone(Match::join_any(rules, config, wire, &peers)?.into()),
                (false, true) => Activity::Party(Party::join_any(rules, config, wire, &peers)?.into()),
            })
        })
    }

    fn enter(this: &Gd<Self>, wish: Wish) -> Error {
        Self::play(this, |session, mut plan| {
            let kept = (!matches!(wish, Wish::Watch(_))).then(|| session.open_seat_file(&plan)).transpose()?.flatten();
            let (token, former_room) = kept.and_then(|kept| Some((kept.token, kept.room?))).unzip();
            plan.config.token = token.map(|token| token.parse()).transpose()?;
            Ok(Activity::Room(Waiting::open(&session.rules, plan, wish, former_room)?.into()))
        })
    }
}

impl Session {
    /// Returns what an earlier process has left there.
    fn open_seat_file(&mut self, plan: &Plan) -> Fallible<Option<Kept>> {
        let path = &plan.seat_file;
        if !path.is_empty() {
            self.seat_file = SeatFile::open(&system_path(path)).map_err(|cause| format!("{path}: {cause}"))?;
            if self.seat_file.is_none() {
                godot_warn!("tickback: another process uses {path}, so this one cannot rejoin after a crash");
            }
        }
        Ok(self.seat_file.as_ref().and_then(|file| file.kept.clone()))
    }

    pub fn begin(&mut self, mut activity: Activity) -> Fallible {
        match (&mut activity, self.shelf.clone()) {
            (Activity::Alone(net), Some(shelf)) => net.record(shelf.recorder()?),
            (Activity::Party(party), Some(shelf)) => party.record(move |_| shelf.recorder()),
            _ => {}
        }
        self.activity = activity;
        Ok(())
    }
}

pub(super) fn stop(slot: &mut Option<Session>) -> Fallible {
    slot.take().map_or(Ok(()), |session| session.close()?.reset())
}

#[godot_api(secondary)]
impl Tickback {
    /// Starts a match with every seat at this machine.
    #[func(gd_self)]
    fn play_offline(this: Gd<Self>) -> Error {
        Self::play(&this, |session, plan| {
            Ok(Activity::Alone(Match::offline_generic(session.rules.clone(), plan.config)?.into()))
        })
    }

    /// Opens a match or a party for others to join, on a UDP port. With 0, any that is free.
    #[func(gd_self)]
    fn host(this: Gd<Self>, port: i64) -> Error {
        Self::listen(&this, port, false)
    }

    /// Like `host`, but as a referee: a peer with no seat, whose word on every input is final.
    #[func(gd_self)]
    fn referee(this: Gd<Self>, port: i64) -> Error {
        Self::listen(&this, port, true)
    }

    /// Joins at an address such as "example.org:7000", in the lobby or in the running match. Looking up a name may block.
    #[func(gd_self)]
    fn join(this: Gd<Self>, address: String) -> Error {
        Self::visit(&this, &address, false)
    }

    /// Spectates through the peer at an address, from any point of its match.
    #[func(gd_self)]
    fn watch(this: Gd<Self>, address: String) -> Error {
        Self::visit(&this, &address, true)
    }

    /// Opens a room in the lobby at `lobby_url`, through which players behind routers meet. `room_entered` gives its
    /// code. With a `public_name` it is listed too.
    #[func(gd_self)]
    fn open_room(this: Gd<Self>, #[opt(default = "")] public_name: GString) -> Error {
        Self::enter(&this, Wish::Open(public_name.to_string()))
    }

    /// Joins the room with this code or link.
    #[func(gd_self)]
    fn join_room(this: Gd<Self>, code: String) -> Error {
        Self::enter(&this, Wish::Join(code))
    }

    /// Spectates in the room with this code or link.
    #[func(gd_self)]
    fn watch_room(this: Gd<Self>, code: String) -> Error {
        Self::enter(&this, Wish::Watch(code))
    }

    /// Joins any room that waits for the same game, version, `room_mode` and number of seats, or opens one.
    #[func(gd_self)]
    fn find_match(this: Gd<Self>) -> Error {
        Self::enter(&this, Wish::Any)
    }

    /// Says goodbye at once, closes any recording, and puts the nodes back as they were before the match. A new start
    /// does that too.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) -> Error {
        let core = Self::core(&this);
        core.report(core.with_slot(stop))
    }
}
