//! The engine's events as signals. They are gathered during an update and emitted after it, so that a handler may call anything.

use godot::prelude::*;
use tickback::{EffectStatus, End, Event, party};

use super::Tickback;
use super::party::{describe_member, describe_outcome};
use super::replay::Shelf;
use crate::rules::Effect;
use crate::seat_list;
use crate::world::World;

enum Item {
    Signal(&'static str, Vec<Variant>),
    Call(Gd<Node>, &'static str, Variant),
}

#[derive(Default)]
pub(super) struct News(Vec<Item>);

impl News {
    pub fn signal(&mut self, name: &'static str, arguments: &[Variant]) {
        self.0.push(Item::Signal(name, arguments.into()));
    }

    pub fn deliver(self, from: &Gd<Tickback>) {
        for item in self.0 {
            match item {
                Item::Signal(name, arguments) if from.is_instance_valid() => {
                    from.clone().emit_signal(name, &arguments);
                }
                Item::Call(mut node, name, value) if node.is_instance_valid() && node.has_method(name) => {
                    let called = node.try_call(name, &[value]);
                    _ = called.inspect_err(|_| godot_error!("tickback: `{name}` must take the value that was emitted"));
                }
                _ => {}
            }
        }
    }

    pub fn of_effect(&mut self, effect: &Effect, status: EffectStatus, world: &World) {
        let (node, value) = (world.recent_node(effect.node), world.decode(&effect.value));
        let (signal, function) = match status {
            EffectStatus::Predicted => ("effect_played", Some("_rollback_effect")),
            EffectStatus::Confirmed => ("effect_confirmed", None),
            EffectStatus::Cancelled => ("effect_cancelled", Some("_rollback_effect_cancelled")),
        };
        self.0.extend(node.clone().zip(function).map(|(node, function)| Item::Call(node, function, value.clone())));
        self.signal(signal, vslice![node, value]);
    }

    pub fn of_match(&mut self, event: Event<Effect>, world: &World, in_party: bool, shelf: Option<&Shelf>) {
        match event {
            Event::Started => self.signal("started", &[]),
            Event::Effect(it) => self.of_effect(&it.value, it.status, world),
            Event::Interrupted(peer, seats) => self.signal("peer_interrupted", vslice![peer.0, seat_list(seats)]),
            Event::Resumed(peer, seats) => self.signal("peer_resumed", vslice![peer.0, seat_list(seats)]),
            Event::Dropped(peer, seats, why) => {
                self.signal("peer_dropped", vslice![peer.0, seat_list(seats), why.to_string()])
            }
            Event::Left(seats, frame) => self.signal("seats_left", vslice![seat_list(seats), frame.0 as i64]),
            Event::Joined(seats, frame) => self.signal("seats_joined", vslice![seat_list(seats), frame.0 as i64]),
            Event::Refused(why) => self.signal("peer_refused", vslice![why.to_string()]),
            Event::Substituted(seat, frames) => {
                self.signal("input_substituted", vslice![seat.0, frames.start.0 as i64, (frames.end - 1).0 as i64]);
            }
            Event::Rejected(seats, why) => self.signal("input_rejected", vslice![seat_list(seats), why.to_string()]),
            Event::Desync(report) | Event::StartDiffers(report) => {
                godot_error!("tickback: desync on {report}");
                self.signal("desynced", vslice![report.to_string()]);
                if let Some(Err(cause)) =
                    shelf.zip(report.replay).map(|(shelf, replay)| replay.save(shelf.next("desync")))
                {
                    self.recording_failed(&cause.to_string());
                }
            }
            Event::StateReplaced(frame) => self.signal("state_replaced", vslice![frame.0 as i64]),
            Event::LoadRefused(seats) => self.signal("load_refused", vslice![seat_list(seats)]),
            Event::RecordingFailed(cause) => self.recording_failed(&cause),
            Event::Finished(winners) => self.signal("finished", vslice![seat_list(winners)]),
            Event::Ended(end) => {
                if let End::State(cause) = &end {
                    godot_error!("tickback: {cause}");
                }
                self.signal(if in_party { "match_closed" } else { "ended" }, vslice![end.to_string()]);
            }
            _ => {}
        }
    }

    pub fn of_party(&mut self, event: party::Event) {
        use party::Event::*;
        match event {
            Joined(member) => self.signal("member_joined", vslice![describe_member(&member)]),
            Left(member, why) => self.signal("member_left", vslice![describe_member(&member), why.to_string()]),
            Changed(member) => self.signal("member_changed", vslice![describe_member(&member)]),
            HostChanged(member) => self.signal("host_changed", vslice![describe_member(&member)]),
            SettingsChanged => self.signal("party_settings_changed", &[]),
            Chat { from, name, text, .. } => self.signal("chat_received", vslice![from.0, name, text]),
            RematchRequested(member) => self.signal("rematch_requested", vslice![member.0]),
            RematchWithdrawn(member) => self.signal("rematch_withdrawn", vslice![member.0]),
            RematchDeclined(member) => self.signal("rematch_declined", vslice![member.0]),
            MatchOpened => self.signal("match_opened", &[]),
            MatchFinished(outcome) => self.signal("match_finished", vslice![describe_outcome(&outcome)]),
            MatchAbandoned => self.signal("match_abandoned", &[]),
            RecordingFailed(cause) => self.recording_failed(&cause),
            Refused(why) => self.signal("peer_refused", vslice![why.to_string()]),
            Ended(end) => self.signal("ended", vslice![end.to_string()]),
            _ => {}
        }
    }

    fn recording_failed(&mut self, cause: &str) {
        godot_warn!("tickback: a replay could not be written: {cause}");
        self.signal("recording_failed", vslice![cause]);
    }
}
