//! What a game can ask of its party.

use godot::builtin::AnyDictionary;
use godot::global::Error;
use godot::prelude::*;
use tickback::Seat;
use tickback::party::{Member, MemberId, Outcome, Place, Rotation, Settings};

use super::Tickback;
use crate::{Fallible, number, seat_list};

const ROTATIONS: [(&str, Rotation); 4] = [
    ("fixed", Rotation::Fixed),
    ("winner_stays", Rotation::WinnerStays),
    ("loser_stays", Rotation::LoserStays),
    ("in_turn", Rotation::InTurn),
];

pub(super) fn describe_member(it: &Member) -> VarDictionary {
    let (seat, queue) = match it.place {
        Place::Seat(seat) => (i64::from(seat.0), -1),
        Place::Queue(behind) => (-1, behind as i64),
        _ => (-1, -1),
    };
    vdict! {
        "id" => it.id.0, "name" => it.name.as_str(), "seat" => seat, "queue" => queue, "wins" => it.wins,
        "loadout" => &PackedByteArray::from(it.loadout.as_deref().unwrap_or_default()), "secret" => it.loadout.is_none(),
        "ready" => it.ready, "away" => it.away, "host" => it.host, "local" => it.local, "ping" => it.ping.as_secs_f64(),
    }
}

pub(super) fn describe_outcome(it: &Outcome) -> VarDictionary {
    vdict! {
        "number" => it.number, "frames" => it.frames.0 as i64, "checksum" => it.checksum.to_string(),
        "members" => &PackedInt64Array::from_iter(it.members.iter().map(|id| id.map_or(-1, |id| id.0.into()))),
        "names" => &PackedStringArray::from_iter(it.names.iter().map(GString::from)),
        "score" => &PackedInt64Array::from_iter(it.score.iter().map(|&wins| i64::from(wins))),
        "winners" => &seat_list(it.winners), "set_winners" => &seat_list(it.set_winners),
    }
}

fn change(settings: &mut Settings, name: &str, value: &Variant) -> Fallible {
    let whole = || -> Fallible<u32> { number(name, value.try_to()?) };
    match name {
        "seats" => settings.seats = whole()? as usize,
        "start_with" => settings.start_with = Some(whole()? as usize).filter(|&seats| seats > 0),
        "settings" => settings.game = value.try_to::<PackedByteArray>()?.to_vec(),
        "first_to" => settings.first_to = whole()?,
        "challenger_loses_draws" => settings.challenger_loses_draws = value.try_to()?,
        "blind_picks" => settings.blind_picks = value.try_to()?,
        "has_host" => settings.has_host = value.try_to()?,
        "rotation" => {
            let found = ROTATIONS.iter().find(|known| value.stringify() == known.0);
            settings.rotation = found.ok_or("it must be fixed, winner_stays, loser_stays or in_turn")?.1;
        }
        _ => return Err("there is no such setting".into()),
    }
    Ok(())
}

#[godot_api(secondary)]
impl Tickback {
    /// The party's people, in the order in which they came. Each has `id`, `name`, `loadout`, `wins` in this set, `ping`
    /// in seconds, and whether it is `ready`, `away`, the `host`, `local`, or has a `secret` loadout. Its `seat` and its
    /// place in the `queue` count from 0, or are -1. Show a name only as text.
    #[func]
    fn get_members(&self) -> Array<VarDictionary> {
        self.ask(|session| Some(session.party().ok()?.members().iter().map(describe_member).collect()))
    }

    /// The party's last 100 results, oldest first. Each has its `number`, `frames`, `checksum`, `winners` and
    /// `set_winners`, and by seat the `members`, their `names` and the `score`.
    #[func]
    fn get_outcomes(&self) -> Array<VarDictionary> {
        self.ask(|session| Some(session.party().ok()?.outcomes().iter().map(describe_outcome).collect()))
    }

    /// The party's `seats`, `start_with`, `settings`, `first_to`, `blind_picks`, `challenger_loses_draws` and `has_host`,
    /// and its `rotation`: "fixed", "winner_stays", "loser_stays" or "in_turn". It is empty until this peer is in.
    #[func]
    fn get_party_settings(&self) -> VarDictionary {
        self.ask(|session| {
            let it = session.party().ok()?.settings()?;
            Some(vdict! {
                "seats" => it.seats as i64, "start_with" => it.start_with.unwrap_or(0) as i64, "first_to" => it.first_to,
                "settings" => &PackedByteArray::from(&it.game[..]), "blind_picks" => it.blind_picks, "has_host" => it.has_host,
                "rotation" => ROTATIONS.iter().find(|known| known.1 == it.rotation)?.0,
                "challenger_loses_draws" => it.challenger_loses_draws,
            })
        })
    }

    /// Changes some of those between matches, which clears everyone's ready and the score. Only the host or referee can.
    #[func(gd_self)]
    fn change_party_settings(this: Gd<Self>, changes: AnyDictionary) -> Error {
        Self::act(&this, |session| {
            let party = session.party()?;
            let mut settings = party.settings().ok_or("this peer is not in the party yet")?.clone();
            for (name, value) in changes.iter_shared() {
                change(&mut settings, &name.to_string(), &value).map_err(|cause| format!("`{name}`: {cause}"))?;
            }
            Ok(party.set_settings(settings)?)
        })
    }

    /// Says one line of up to 256 bytes to all members, at any time. A member may say one a second, and five at once.
    #[func(gd_self)]
    fn say(this: Gd<Self>, line: String) -> Error {
        Self::act(&this, |session| Ok(session.party()?.say(&line)?))
    }

    /// Joins the back of the party's queue, or gives up this peer's seat or place in it.
    #[func(gd_self)]
    fn set_playing(this: Gd<Self>, playing: bool) -> Error {
        Self::act(&this, |session| session.party().map(|party| party.set_playing(playing)))
    }

    /// Takes back a `request_rematch` in a party.
    #[func(gd_self)]
    fn withdraw_rematch(this: Gd<Self>) -> Error {
        Self::act(&this, |session| Ok(session.party()?.request_rematch(false)?))
    }

    /// Turns a rematch down, which takes the party back to its lobby.
    #[func(gd_self)]
    fn decline_rematch(this: Gd<Self>) -> Error {
        Self::act(&this, |session| Ok(session.party()?.decline_rematch()?))
    }

    /// Gives a member a seat between matches, or with -1 makes it a spectator. Only the host or referee can.
    #[func(gd_self)]
    fn seat_member(this: Gd<Self>, id: i64, seat: i64) -> Error {
        Self::act(&this, |session| {
            let seat = (seat != -1).then(|| number("seat", seat).map(Seat)).transpose()?;
            Ok(session.party()?.seat(MemberId(number("id", id)?), seat)?)
        })
    }

    /// Abandons the party's match, and takes everyone back to the lobby. Only the host or referee can.
    #[func(gd_self)]
    fn stop_match(this: Gd<Self>) -> Error {
        Self::act(&this, |session| Ok(session.party()?.stop_match()?))
    }
}
