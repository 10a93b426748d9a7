//! A session's transport. As in GGPO, it hears only the addresses that the game has named.

use std::cell::RefCell;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;

use tickback::transport::{Transport, Udp};
use tickback::{Clock, Time};

use crate::error::Fallible;
use crate::transport::{TbAddress, Wire};
use crate::webrtc::RoomWire;

/// The datagrams of strangers that one call reads past.
const STRANGERS: usize = 64;

/// Clones share it, so that it outlasts a match that has to be tried again.
#[derive(Clone)]
pub(super) struct Gate(Rc<RefCell<Inner>>);

struct Inner {
    wire: Wire,
    clock: Clock,
    /// The last reading of the clock.
    now: Time,
    deaf: bool,
    /// With when each was last heard.
    named: Vec<(TbAddress, Time)>,
}

impl Gate {
    pub fn bind(port: u16) -> Fallible<Gate> {
        let wire = Wire::Udp(Udp::bind((Ipv4Addr::UNSPECIFIED, port))?);
        Ok(Gate(Rc::new(Inner { wire, clock: Clock::start(), now: Time::ZERO, deaf: false, named: Vec::new() }.into())))
    }

    /// Goes through a room from now on, where the code decides who is heard.
    pub fn enter_room(&self, wire: RoomWire) -> Gate {
        self.0.borrow_mut().wire = Wire::Room(Box::new(wire));
        self.clone()
    }

    pub fn admit(&self, address: SocketAddr) -> Fallible<TbAddress> {
        let address = TbAddress::of(address);
        self.check(&address).map_err(|error| crate::error::Failure::argument("address", error))?;
        self.0.borrow_mut().named.push((address, Time::ZERO));
        Ok(address)
    }

    pub fn shut_out(&self, address: TbAddress) {
        self.0.borrow_mut().named.retain(|it| it.0.bytes != address.bytes);
    }

    pub fn heard(&self, address: TbAddress) -> Option<Time> {
        self.0.borrow().named.iter().find(|it| it.0.bytes == address.bytes).map(|it| it.1)
    }

    /// Reads the session's clock.
    #[inline]
    pub fn now(&self) -> Time {
        let inner = &mut *self.0.borrow_mut();
        inner.now = inner.clock.now();
        inner.now
    }

    /// What that last gave.
    #[inline]
    pub fn last_reading(&self) -> Time {
        self.0.borrow().now
    }

    /// Leaves what has arrived in the socket for the length of `work`, which is given the time.
    #[inline]
    pub fn while_deaf<R>(&self, work: impl FnOnce(Time) -> R) -> R {
        self.0.borrow_mut().deaf = true;
        let done = work(self.now());
        self.0.borrow_mut().deaf = false;
        done
    }
}

impl Transport for Gate {
    type Address = TbAddress;

    #[inline]
    fn send(&mut self, now: Time, to: &TbAddress, datagram: &[u8]) -> io::Result<()> {
        self.0.borrow_mut().wire.send(now, to, datagram)
    }

    #[inline]
    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(TbAddress, usize)>> {
        let inner = &mut *self.0.borrow_mut();
        for _ in 0..if inner.deaf { 0 } else { STRANGERS } {
            let Some((from, length)) = inner.wire.receive(now, buffer)? else { break };
            let named = inner.named.iter_mut().find(|it| it.0.bytes == from.bytes).map(|it| it.1 = inner.now);
            if named.is_some() || matches!(inner.wire, Wire::Room(_)) {
                return Ok(Some((from, length)));
            }
        }
        Ok(None)
    }

    fn max_datagram(&self) -> usize {
        self.0.borrow().wire.max_datagram()
    }

    fn is_secure(&self) -> bool {
        self.0.borrow().wire.is_secure()
    }

    fn origin(&self, address: &TbAddress) -> TbAddress {
        self.0.borrow().wire.origin(address)
    }

    fn check(&self, address: &TbAddress) -> io::Result<()> {
        self.0.borrow().wire.check(address)
    }
}
