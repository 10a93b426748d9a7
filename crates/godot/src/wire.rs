//! UDP or a room's WebRTC as one type of transport, behind a bad link if the game asks for one.

use std::io;
use std::net::SocketAddr;

use tickback::Time;
use tickback::transport::{Address, Conditions, Impaired, Transport};

use crate::Fallible;

/// An address of either kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peer([u8; 32]);

impl Peer {
    pub fn of(address: &impl Address) -> Peer {
        Peer(address.to_bytes())
    }

    pub fn socket(&self) -> Option<SocketAddr> {
        SocketAddr::from_bytes(&self.0)
    }
}

impl Address for Peer {
    fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    fn from_bytes(bytes: &[u8; 32]) -> Option<Peer> {
        Some(Peer(*bytes))
    }
}

pub(crate) type Wire = Impaired<Carrier>;

/// Conditions that have been checked.
#[derive(Clone)]
pub(crate) struct Link(Conditions);

impl Link {
    pub fn new(conditions: Conditions) -> Fallible<Link> {
        conditions.validate()?;
        Ok(Link(conditions))
    }

    pub fn over(self, carrier: Carrier) -> Wire {
        Impaired::new(carrier, self.0, std::process::id().into()).expect("they have been checked")
    }
}

pub(crate) enum Carrier {
    Udp(tickback::transport::Udp),
    #[cfg(feature = "webrtc")]
    Room(Box<tickback::online::WebRtc>),
}

macro_rules! either {
    ($carrier:expr, $inner:ident => $work:expr) => {
        match $carrier {
            Carrier::Udp($inner) => $work,
            #[cfg(feature = "webrtc")]
            Carrier::Room($inner) => $work,
        }
    };
}

fn own<A: Address>(peer: &Peer) -> io::Result<A> {
    A::from_bytes(&peer.0).ok_or_else(|| io::ErrorKind::AddrNotAvailable.into())
}

impl Transport for Carrier {
    type Address = Peer;

    fn send(&mut self, now: Time, to: &Peer, datagram: &[u8]) -> io::Result<()> {
        either!(self, inner => inner.send(now, &own(to)?, datagram))
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(Peer, usize)>> {
        either!(self, inner => Ok(inner.receive(now, buffer)?.map(|(from, length)| (Peer::of(&from), length))))
    }

    fn max_datagram(&self) -> usize {
        either!(self, inner => inner.max_datagram())
    }

    fn is_secure(&self) -> bool {
        either!(self, inner => inner.is_secure())
    }

    fn check(&self, peer: &Peer) -> io::Result<()> {
        either!(self, inner => inner.check(&own(peer)?))
    }

    fn origin(&self, peer: &Peer) -> Peer {
        either!(self, inner => own(peer).map_or(*peer, |address| Peer::of(&inner.origin(&address))))
    }
}
