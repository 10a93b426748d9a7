//! What a game can ask of its match.

use godot::global::Error;
use godot::prelude::*;
use tickback::{PeerId, Seat};

use super::Tickback;
use super::session::{Activity, on_match};
use crate::{Fallible, number};

/// The outcome of a call on the match, if there is one.
fn done(outcome: Option<Result<(), tickback::Error>>) -> Fallible {
    Ok(outcome.ok_or("there is no match")??)
}

#[godot_api(secondary)]
impl Tickback {
    /// Says that this peer is ready for the match to start, or takes that back. In a party, each match needs it anew.
    #[func(gd_self)]
    fn set_ready(this: Gd<Self>, ready: bool) -> Error {
        Self::act(&this, |session| match &mut session.activity {
            Activity::Party(party) => Ok(party.set_ready(ready)?),
            _ => done(on_match!(session, net => net.set_ready(ready)).map(Ok)),
        })
    }

    /// Changes the loadout of a player at this machine, for the start or for the next match.
    #[func(gd_self)]
    fn change_loadout(this: Gd<Self>, bytes: PackedByteArray, #[opt(default = 0)] local_player: i64) -> Error {
        Self::act(&this, |session| match (&mut session.activity, number("local_player", local_player)?) {
            (Activity::Party(party), 0) => Ok(party.set_loadout(bytes.as_slice())?),
            (_, index) => done(on_match!(session, net => net.set_loadout(index, bytes.as_slice()))),
        })
    }

    /// Changes this peer's input delay in the match that is on.
    #[func(gd_self)]
    fn change_delay(this: Gd<Self>, frames: i64) -> Error {
        Self::act(&this, |session| {
            number("frames", frames).and_then(|frames| done(on_match!(session, net => net.set_delay(frames))))
        })
    }

    /// Sends up to 256 bytes from a local seat, such as a pause. Every peer's tick sees them on the same frame.
    #[func(gd_self)]
    fn send_command(this: Gd<Self>, seat: i64, bytes: PackedByteArray) -> Error {
        Self::act(&this, |session| {
            let seat = Seat(number("seat", seat)?);
            done(on_match!(session, net => net.send_command(seat, bytes.as_slice())))
        })
    }

    /// Asks to play again after a result. The rematch starts when all its players have asked.
    #[func(gd_self)]
    fn request_rematch(this: Gd<Self>) -> Error {
        Self::act(&this, |session| match &mut session.activity {
            Activity::Party(party) => Ok(party.request_rematch(true)?),
            _ => done(on_match!(session, net => net.rematch())),
        })
    }

    /// Removes a peer of `get_peers`, or in a party a member of `get_members`, by its `id`. Only the host or referee can.
    #[func(gd_self)]
    fn kick(this: Gd<Self>, id: i64) -> Error {
        Self::act(&this, |session| match (&mut session.activity, number("id", id)?) {
            (Activity::Party(party), id) => Ok(party.kick(tickback::party::MemberId(id))?),
            (_, id) => done(on_match!(session, net => net.kick(PeerId(id)))),
        })
    }

    /// Says goodbye, and so resigns. Unlike `stop`, it goes on saying so until that has got through a bad link.
    #[func(gd_self)]
    fn leave(this: Gd<Self>) -> Error {
        Self::act(&this, |session| {
            match &mut session.activity {
                Activity::Alone(net) => net.leave(),
                Activity::Party(party) => party.leave(),
                _ => return Err("there is no match; `stop` leaves a room or a replay".into()),
            }
            session.seat_file.take().map_or(Ok(()), |mut file| file.keep(None))
        })
    }

    /// The state as it is drawn now, for `load_state`. It is empty after a failure.
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> PackedByteArray {
        let (core, mut bytes) = (Self::core(&this), Vec::new());
        core.complain(core.with(|session| session.rules.world.save(&mut bytes)))
            .map_or_else(Default::default, |()| bytes.into())
    }

    /// Has every peer go on from a saved state. Only the host or referee can, and the others need `host_may_load`.
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, state: PackedByteArray) -> Error {
        Self::act(&this, |session| done(on_match!(session, net => net.load_state(state.as_slice()))))
    }
}
