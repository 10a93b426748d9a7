//! A match, whichever transport it has: one of its own, or its share of a party's.

use tickback::party::Party;
use tickback::replay::Recorder;
use tickback::state::Checksum;
use tickback::transport::Transport;
use tickback::{
    Advice, Error, Event, Frame, Match, PeerId, PeerInfo, Phase, Progress, Seat, SeatToken, Seats, Setup, Stats, Tick,
    Time,
};

use crate::error::{Failure, Fallible};
use crate::game::{CGame, Pad};
use crate::state::Memory;
use crate::tick::Spark;
use crate::transport::Wire;

/// Gives a local seat's input for a frame.
pub(crate) type Inputs<'a> = &'a mut dyn FnMut(Seat, Frame) -> Pad;

/// Declares `Net`, with these methods of [`Match`].
macro_rules! net {
    ($(fn $name:ident($this:ident: $receiver:ty $(, $argument:ident: $kind:ty)*) $(-> $result:ty)?;)*) => {
        pub(crate) trait Net {
            $(fn $name($this: $receiver $(, $argument: $kind)*) $(-> $result)?;)*
            fn lend(&mut self, world: &mut Memory, work: &mut dyn FnMut(&mut dyn Net));
        }

        impl<T: Transport> Net for Match<CGame, T> {
            $(fn $name($this: $receiver $(, $argument: $kind)*) $(-> $result)? {
                Match::$name($this $(, $argument)*)
            })*

            fn lend(&mut self, world: &mut Memory, work: &mut dyn FnMut(&mut dyn Net)) {
                Match::lend(self, world, |net| work(net));
            }
        }
    };
}

net! {
    fn allow_delay_change(self: &mut Self, allowed: bool);
    fn begin_frame(self: &mut Self, now: Time, inputs: Inputs<'_>) -> Advice;
    fn blend(self: &Self) -> f32;
    fn checksum(self: &mut Self) -> Option<Checksum>;
    fn confirmed_frame(self: &Self) -> Frame;
    fn confirmed_state(self: &Self) -> Option<&Memory>;
    fn end_frame(self: &mut Self);
    fn frame(self: &Self) -> Frame;
    fn is_closed(self: &Self) -> bool;
    fn is_over(self: &Self) -> bool;
    fn kick(self: &mut Self, peer: PeerId) -> Result<(), Error>;
    fn leave(self: &mut Self);
    fn load_state(self: &mut Self, bytes: &[u8]) -> Result<(), Error>;
    fn loading(self: &Self) -> Seats;
    fn local_seats(self: &Self) -> Seats;
    fn next_event(self: &mut Self) -> Option<Event<Spark>>;
    fn next_update(self: &Self) -> Time;
    fn open_frame(self: &mut Self) -> Option<(&mut Memory, Tick<'_, CGame>)>;
    fn peers(self: &Self) -> Vec<PeerInfo>;
    fn phase(self: &Self) -> Phase;
    fn poll(self: &mut Self, now: Time);
    fn record(self: &mut Self, recorder: Recorder);
    fn rematch(self: &mut Self) -> Result<(), Error>;
    fn seat_token(self: &Self) -> Option<SeatToken>;
    fn send_command(self: &mut Self, seat: Seat, bytes: &[u8]) -> Result<(), Error>;
    fn set_delay(self: &mut Self, frames: u32) -> Result<(), Error>;
    fn set_loadout(self: &mut Self, index: usize, loadout: &[u8]) -> Result<(), Error>;
    fn set_ready(self: &mut Self, ready: bool);
    fn set_run_ahead(self: &mut Self, frames: u32) -> Result<(), Error>;
    fn setup(self: &Self) -> Option<&Setup>;
    fn state(self: &Self) -> Option<&Memory>;
    fn stats(self: &Self) -> Stats;
    fn stop_recording(self: &mut Self) -> Result<(), Error>;
    fn tick(self: &mut Self, now: Time, inputs: Inputs<'_>) -> Advice;
    fn transfer(self: &Self) -> Option<Progress>;
    fn update_each(self: &mut Self, now: Time, inputs: &mut dyn FnMut(Seat) -> Pad);
    fn update_with(self: &mut Self, now: Time, inputs: Inputs<'_>);
}

/// What holds the match.
pub(crate) enum Owner {
    Alone(Box<Match<CGame, Wire>>),
    Party(Box<Party<CGame, Wire>>),
}

impl Owner {
    pub fn net(&mut self) -> Fallible<&mut dyn Net> {
        match self {
            Owner::Alone(net) => Ok(&mut **net),
            Owner::Party(party) => {
                Ok(party.current_mut().ok_or_else(|| Failure::not_now("no match has opened yet"))?)
            }
        }
    }

    pub fn game(&self) -> &CGame {
        match self {
            Owner::Alone(net) => net.game(),
            Owner::Party(party) => party.game(),
        }
    }

    /// What `read` finds in the transport. An offline match has none.
    pub fn on_wire<R>(&self, read: impl FnOnce(&Wire) -> Option<R>) -> Option<R> {
        match self {
            Owner::Alone(net) => net.transport().and_then(read),
            Owner::Party(party) => party.with_transport(|wire| read(wire)),
        }
    }

    /// The UDP port that is bound, or 0.
    pub fn port(&self) -> u16 {
        self.on_wire(Wire::udp_address).map_or(0, |address| address.port())
    }
}
