//! The `Tickback` node: its properties, its signals, and what it does on each display frame.

mod checks;
mod control;
mod events;
mod info;
mod party;
mod replay;
#[cfg_attr(not(feature = "webrtc"), path = "no_rooms.rs")]
mod rooms;
mod session;
mod start;

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;

use self::session::{Core, Session};
use crate::Fallible;

/// Plays a game over the network with rollback: as a host, a guest or a spectator, in a room, or offline.
///
/// Add one to the game's scene, and list the `actions` that the game reads. Mark what rolls back with `TickbackSync`
/// nodes, and put the rules in `func _rollback_tick(tick: TickbackTick)` of any node beneath `world`. Then call `host`,
/// `join` or `play_offline`, which read the properties here.
///
/// A call that fails returns an error, and prints the cause. `get_error_message` gives that too.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub(crate) struct Tickback {
    /// The game's name, up to 64 bytes. Peers and replays with another one are refused. If it is empty, the project's.
    #[export]
    game_id: GString,
    /// Raise it whenever the same inputs give another result. Peers and replays with another one are refused.
    #[export]
    game_version: u32,
    /// The node beneath which the game is.
    #[export]
    #[init(val = "..".into())]
    world: NodePath,
    /// The input map's actions that are pressed or not. A second player at this machine presses `jump_2` for `jump`.
    #[export]
    actions: PackedStringArray,
    /// Up to 16 more, whose strength is sent too. There can be 64 in all.
    #[export]
    analog_actions: PackedStringArray,
    /// The scenes that a tick may spawn.
    #[export]
    scenes: Array<Option<Gd<PackedScene>>>,
    /// The resources that a marked property may hold. What is inside them does not roll back.
    #[export]
    resources: Array<Option<Gd<Resource>>>,

    /// Seats in a match. This and the rest of its group are taken from the host.
    #[export_group(name = "Host")]
    #[export(range = (1.0, 16.0))]
    #[init(val = 2)]
    seats: u32,
    /// Start once this many seats are taken, and leave the rest for those who come late. With 0, all.
    #[export(range = (0.0, 16.0))]
    start_with: u32,
    /// Frames a second.
    #[export(range = (1.0, 240.0))]
    #[init(val = 60)]
    tick_rate: u32,
    /// The most frames that are guessed, and so run again. 0 is lockstep.
    #[export(range = (0.0, 32.0))]
    #[init(val = 8)]
    window: u32,
    /// The seed of the ticks' random numbers. With 0, a new one for each match.
    #[export]
    random_seed: i64,
    /// Up to 4,096 bytes for `TickbackTick.get_settings`, such as the stage.
    #[export]
    settings: PackedByteArray,
    /// The seconds for which the game stands still for a missing player. With 0, it goes on with the seat empty.
    #[export]
    absence_wait: f64,
    /// What happens when the peers' states differ. Repair takes the majority's, or ends if there is none.
    #[export(enum = (Repair, Report, TrustHost, End))]
    on_desync: i32,
    /// Finish with no winners after this many frames. With 0, never.
    #[export]
    frame_limit: u32,

    /// Whether `host`, `join` and the rooms make a party, whose people stay linked from one match to the next.
    #[export_group(name = "This peer")]
    #[export]
    party: bool,
    /// What this player is called in a party: one line of up to 32 bytes.
    #[export]
    player_name: GString,
    /// Up to 256 bytes for `TickbackTick.get_loadout`, such as the character. Once there is a match, call `change_loadout`.
    #[export]
    loadout: PackedByteArray,
    /// Players at this machine. Offline all seats are local, and in a party one is.
    #[export(range = (1.0, 16.0))]
    #[init(val = 1)]
    local_players: u32,
    /// Whether a match with no party may start without a call of `set_ready`.
    #[export]
    #[init(val = true)]
    ready_at_once: bool,
    /// Frames between taking an input and playing it. Once there is a match, call `change_delay`.
    #[export(range = (0.0, 30.0))]
    delay: u32,
    /// Add as much to `delay` as a slow link needs.
    #[export]
    auto_delay: bool,
    /// Whether this player takes a state from the host's `load_state`. Such a host can cheat.
    #[export]
    host_may_load: bool,
    /// A file such as `user://seat`, by which a game that has crashed gets its seat back when it joins again.
    #[export]
    seat_file: GString,
    /// A folder such as `user://replays`, in which every match is recorded, and what led to any desync.
    #[export]
    replay_folder: GString,

    /// Only peers with the same password can link up.
    #[export_group(name = "Network")]
    #[export]
    password: GString,
    /// The URL of the lobby that holds the rooms.
    #[export]
    lobby_url: GString,
    /// Matchmaking pairs only equal modes.
    #[export]
    room_mode: GString,
    /// If it is not empty, a host is listed on the local network under this name.
    #[export]
    lan_name: GString,
    /// For testing: milliseconds that are added to this peer's round trip.
    #[export(range = (0.0, 1000.0))]
    simulated_ping: u32,
    /// For testing: the share of this peer's packets that are lost, each way.
    #[export(range = (0.0, 1.0, 0.01))]
    simulated_loss: f64,

    /// Stands in for the players at this machine: `func(seat: int, frame: int) -> Dictionary`, from actions to whether
    /// or how far they are pressed. It may be asked about a frame more than once.
    #[var]
    #[init(val = Callable::invalid())]
    input_source: Callable,
    /// How fast a replay plays, from 0 to 64.
    #[var]
    #[init(val = 1.0)]
    replay_speed: f64,

    core: Rc<Core>,
    base: Base<Node>,
}

// Notifications and a signal stand in for `_process` and the like, which a script on this node would replace.
#[godot_api]
impl INode for Tickback {
    fn on_notification(&mut self, what: NodeNotification) {
        // The first comes before any node's `_process`, and also while the tree is paused.
        let links = |it: &Self| {
            [("process_frame", "_update"), ("node_added", "_notice")].map(|(signal, method)| {
                (Signal::from_object_signal(&it.base().get_tree(), signal), it.base().callable(method))
            })
        };
        match what {
            NodeNotification::ENTER_TREE => links(self).iter().for_each(|(signal, method)| _ = signal.connect(method)),
            NodeNotification::EXIT_TREE => {
                links(self).iter().for_each(|(signal, method)| signal.disconnect(method));
                // The world is leaving the tree as well, so it is not put back.
                std::mem::take(&mut self.core).abandon();
            }
            _ => {}
        }
    }
}

// A script may call back in, or free the node, from any tick or signal. So what runs scripts takes `Gd<Self>`, and
// does not keep the node bound.
impl Tickback {
    fn core(this: &Gd<Self>) -> Rc<Core> {
        this.bind().core.clone()
    }

    /// Does something with the session, and reports a failure in Godot's way.
    fn act(this: &Gd<Self>, work: impl FnOnce(&mut Session) -> Fallible) -> Error {
        let core = Self::core(this);
        core.report(core.with(work))
    }
}

#[godot_api]
impl Tickback {
    #[func(gd_self, rename = _update)]
    fn update(this: Gd<Self>) {
        let (core, source, speed) = {
            let it = this.bind();
            (it.core.clone(), it.input_source.clone(), it.replay_speed)
        };
        core.update(&source, speed).deliver(&this);
    }

    #[func(gd_self, rename = _notice)]
    fn notice(this: Gd<Self>, node: Gd<Node>) {
        let core = Self::core(&this);
        let world = core.world.borrow().upgrade();
        core.complain(world.map_or(Ok(()), |world| world.notice(&node)));
    }

    /// `get_phase`: nothing has been started.
    #[constant]
    const PHASE_IDLE: i32 = 0;
    /// Looking for the room or the match, or receiving its state.
    #[constant]
    const PHASE_CONNECTING: i32 = 1;
    /// Waiting for seats to fill and players to be ready.
    #[constant]
    const PHASE_LOBBY: i32 = 2;
    /// Catching up, on the way to a seat.
    #[constant]
    const PHASE_JOINING: i32 = 3;
    /// Playing or watching, or showing a replay.
    #[constant]
    const PHASE_PLAYING: i32 = 4;
    /// The game stands still for missing players.
    #[constant]
    const PHASE_WAITING: i32 = 5;
    /// There is a result. A rematch may follow.
    #[constant]
    const PHASE_FINISHED: i32 = 6;
    /// The match or the party has stopped for good.
    #[constant]
    const PHASE_ENDED: i32 = 7;

    /// A match or a rematch has started, or this peer has come in late.
    #[signal]
    fn started();
    /// The match has a confirmed result. No winners means a draw.
    #[signal]
    fn finished(winners: PackedInt32Array);
    /// The match, or the party, has stopped for good, or its room has failed. Show the reason only as text.
    #[signal]
    fn ended(reason: GString);
    /// A tick has emitted an effect, as far as this peer knows. Play it now. The node may just have been freed.
    #[signal]
    fn effect_played(node: Option<Gd<Node>>, value: Variant);
    /// That effect happened on every peer.
    #[signal]
    fn effect_confirmed(node: Option<Gd<Node>>, value: Variant);
    /// That effect did not happen after all.
    #[signal]
    fn effect_cancelled(node: Option<Gd<Node>>, value: Variant);
    /// A peer is out of reach.
    #[signal]
    fn peer_interrupted(peer: i64, seats: PackedInt32Array);
    /// It is within reach again.
    #[signal]
    fn peer_resumed(peer: i64, seats: PackedInt32Array);
    /// A peer is out of the match.
    #[signal]
    fn peer_dropped(peer: i64, seats: PackedInt32Array, reason: GString);
    /// Someone was not let in. The match or its lobby goes on.
    #[signal]
    fn peer_refused(reason: GString);
    /// These seats are empty from this frame on.
    #[signal]
    fn seats_left(seats: PackedInt32Array, frame: i64);
    /// These seats are taken from this frame on.
    #[signal]
    fn seats_joined(seats: PackedInt32Array, frame: i64);
    /// The referee replaced a seat's input on these frames.
    #[signal]
    fn input_substituted(seat: i64, first_frame: i64, last_frame: i64);
    /// The referee threw out something from these seats.
    #[signal]
    fn input_rejected(seats: PackedInt32Array, reason: GString);
    /// The peers' states differ. The report names the frame, the node and the property.
    #[signal]
    fn desynced(report: GString);
    /// The state was replaced at this frame, by another peer's or a loaded one.
    #[signal]
    fn state_replaced(frame: i64);
    /// The players of these seats would not take the state of `load_state`.
    #[signal]
    fn load_refused(seats: PackedInt32Array);
    /// A recording has stopped. The match goes on.
    #[signal]
    fn recording_failed(reason: GString);
    /// A replay has come to its end.
    #[signal]
    fn replay_ended();
    /// This peer is in a room. Share its code or its link.
    #[signal]
    fn room_entered(code: GString, link: GString);
    /// The room has this many of its seats taken.
    #[signal]
    fn room_filling(taken: i64, seats: i64);
    /// The lobby could not be reached. The next attempt follows by itself.
    #[signal]
    fn room_delayed(reason: GString);
    /// The answer to `list_rooms`: each has `code`, `name`, `mode`, `version`, `taken`, `seats` and `playing`. If the
    /// lobby could not be asked, `problem` says why.
    #[signal]
    fn rooms_listed(rooms: Array<VarDictionary>, problem: GString);

    /// Someone has come into the party. A peer that has just come itself is told of everyone. See `get_members`.
    #[signal]
    fn member_joined(member: VarDictionary);
    /// Someone has gone.
    #[signal]
    fn member_left(member: VarDictionary, reason: GString);
    /// Something of a member has changed, other than its ping.
    #[signal]
    fn member_changed(member: VarDictionary);
    /// This member has become the host.
    #[signal]
    fn host_changed(member: VarDictionary);
    /// The party's settings have changed, so nobody is ready.
    #[signal]
    fn party_settings_changed();
    /// A member has said a line. Show it and the name only as text, never as BBCode.
    #[signal]
    fn chat_received(member_id: i64, member_name: GString, line: GString);
    /// A member who played the last match asks for a rematch.
    #[signal]
    fn rematch_requested(member_id: i64);
    /// It takes that back.
    #[signal]
    fn rematch_withdrawn(member_id: i64);
    /// A member declines, and everyone is back in the lobby.
    #[signal]
    fn rematch_declined(member_id: i64);
    /// The party has a new match, to play or to watch.
    #[signal]
    fn match_opened();
    /// A party's match has its result, and the seats have rotated. See `get_outcomes`.
    #[signal]
    fn match_finished(outcome: VarDictionary);
    /// A party's match was stopped, or broke off. It does not count.
    #[signal]
    fn match_abandoned();
    /// This peer's part in a party's match is over. The party goes on.
    #[signal]
    fn match_closed(reason: GString);
}
