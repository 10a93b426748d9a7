//! The two flags of the mode of that name.

use bytemuck::{Contiguous, Pod, Zeroable};
use tickback::Seat;
use tickback::kit::{Fsm, Machine};
use tickback::math::{Fx, Vec2, fx};

use crate::{Contest, Deed, Map};

/// How near a player must come to a flag or a base.
const TOUCH: Fx = fx!(44);

/// Where a flag is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Whereabouts {
    Home,
    Carried,
    Dropped,
}

/// A team's flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Banner {
    /// Where it is.
    pub position: Vec2,
    /// Its timer runs while it is dropped.
    pub whereabouts: Fsm<Whereabouts>,
    pub(crate) bearer: Seat,
    spare: u8,
}

impl Machine for Banner {
    type State = Whereabouts;

    fn fsm(&mut self) -> &mut Fsm<Whereabouts> {
        &mut self.whereabouts
    }
}

impl Banner {
    pub(crate) fn at_home(team: usize) -> Banner {
        Banner { position: Map::BASES[team], ..Banner::zeroed() }
    }

    /// Who has it.
    pub fn carrier(&self) -> Option<Seat> {
        (self.whereabouts.state() == Whereabouts::Carried).then_some(self.bearer)
    }
}

impl Contest {
    /// Moves both flags on by a frame. A capture needs the captor's own flag to be at home.
    pub(crate) fn tend_flags(&mut self, return_after: u16) {
        for team in 0..2 {
            let (mut flag, owner) = (self.flags[team], Seat(team as u8));
            let touches = |seat: Seat, at: Vec2| (self.player(seat).position - at).length_squared() < TOUCH * TOUCH;
            let toucher = |own: bool| {
                let mut living = self.living().map(|(seat, _)| seat);
                living.find(|seat| (seat.index() % 2 == team) == own && touches(*seat, flag.position))
            };
            let (friend, thief, bearer) = (toucher(true), toucher(false), flag.bearer);
            let can_score = self.flags[1 - team].whereabouts.state() == Whereabouts::Home;
            let expired = flag.whereabouts.tick();
            let deed = match (flag.whereabouts.state(), friend, thief) {
                (Whereabouts::Carried, ..) if !self.player(bearer).is_alive() => Some((Deed::Dropped, bearer)),
                (Whereabouts::Carried, ..) => {
                    flag.position = self.player(bearer).position;
                    (can_score && touches(bearer, Map::BASES[1 - team])).then_some((Deed::Captured, bearer))
                }
                (_, _, Some(thief)) => Some((Deed::Stole, thief)),
                (Whereabouts::Dropped, Some(friend), _) => Some((Deed::Returned, friend)),
                (Whereabouts::Dropped, ..) if expired => Some((Deed::Lapsed, owner)),
                _ => None,
            };
            match deed {
                Some((Deed::Stole, thief)) => {
                    flag.bearer = thief;
                    flag.go(Whereabouts::Carried);
                }
                Some((Deed::Dropped, _)) => flag.go_for(Whereabouts::Dropped, return_after),
                Some(_) => flag = Banner::at_home(team),
                None => {}
            }
            self.flags[team] = flag;
            if let Some((deed, seat)) = deed {
                self.report(deed, seat, owner);
                if deed == Deed::Captured {
                    let captures = &mut self.players[seat.index() % 16].captures;
                    *captures = captures.saturating_add(1);
                    self.credit_team(seat);
                }
            }
        }
    }
}
