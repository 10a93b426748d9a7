//! UDP over IPv4 and IPv6.

mod inbox;
#[cfg(any(unix, windows))]
mod sources;
#[cfg(any(unix, windows))]
mod wildcard;

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, ToSocketAddrs, UdpSocket};

use self::inbox::{Inbox, Run};
use super::{Address, Transport};
use crate::Time;

/// A UDP socket. One that is bound to `[::]` reaches IPv4 peers too, where the system allows it.
///
/// On `0.0.0.0` or `[::]` it answers each peer from the address that the peer dialled, and its datagrams are never
/// fragmented.
#[derive(Debug)]
pub struct Udp {
    socket: UdpSocket,
    local: SocketAddr,
    dual_stack: bool,
    inbox: Inbox,
    #[cfg(any(unix, windows))]
    wildcard: Option<Box<wildcard::Wildcard>>,
}

impl Udp {
    /// Binds the first of `address`'s addresses that is free. Port 0 asks the system for one.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Udp> {
        let mut failure = io::Error::new(ErrorKind::InvalidInput, "the name has no address to bind");
        for address in address.to_socket_addrs()?.map(canonical) {
            match open(address) {
                Ok((socket, dual_stack)) => {
                    socket.set_nonblocking(true)?;
                    return Ok(Udp {
                        local: socket.local_addr()?,
                        #[cfg(any(unix, windows))]
                        wildcard: address
                            .ip()
                            .is_unspecified()
                            .then(|| wildcard::Wildcard::new(&socket))
                            .flatten()
                            .map(Box::new),
                        socket,
                        dual_stack,
                        inbox: Inbox::new(),
                    });
                }
                Err(error) => failure = io::Error::new(error.kind(), format!("cannot bind {address}: {error}")),
            }
        }
        Err(failure)
    }

    /// Binds any free port, on a socket that reaches as many of `peers` as this system can. If they are all on
    /// loopback and of one family, no other machine can reach it.
    pub fn bind_for(peers: &[SocketAddr]) -> io::Result<Udp> {
        let ips = || peers.iter().map(|peer| peer.ip().to_canonical());
        let (v4, v6, near) =
            (ips().any(|ip| ip.is_ipv4()), ips().any(|ip| ip.is_ipv6()), ips().all(|ip| ip.is_loopback()));
        if v6 {
            match Udp::bind((if near && !v4 { Ipv6Addr::LOCALHOST } else { Ipv6Addr::UNSPECIFIED }, 0)) {
                Ok(udp) if udp.dual_stack => return Ok(udp),
                only_v6 if !v4 => return only_v6,
                _ => {}
            }
        }
        Udp::bind((if near { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED }, 0))
    }

    /// Every address of a `HOST:PORT`, for [`Match::join_any`](crate::Match::join_any). Space around it is ignored.
    /// There is at least one, and the two families take turns, IPv4 first. For a name this may block.
    pub fn resolve(text: &str) -> io::Result<Vec<SocketAddr>> {
        let found = alternate(text.trim().to_socket_addrs()?);
        if found.is_empty() { Err(io::Error::new(ErrorKind::NotFound, "the name has no address")) } else { Ok(found) }
    }

    /// The address that the socket is bound to, with the port that it got.
    pub fn local_addr(&self) -> SocketAddr {
        self.local
    }
}

/// Each address once, in an order that keeps both families if only the first few are used.
fn alternate(addresses: impl Iterator<Item = SocketAddr>) -> Vec<SocketAddr> {
    let mut ranked: Vec<(usize, SocketAddr)> = Vec::new();
    for address in addresses.map(canonical) {
        if ranked.iter().all(|(_, known)| *known != address) {
            ranked.push((ranked.iter().filter(|(_, known)| known.is_ipv6() == address.is_ipv6()).count(), address));
        }
    }
    ranked.sort_by_key(|(rank, address)| (*rank, address.is_ipv6()));
    ranked.into_iter().map(|(_, address)| address).collect()
}

/// A bound socket, and whether it serves both families.
#[cfg(any(unix, windows))]
fn open(address: SocketAddr) -> io::Result<(UdpSocket, bool)> {
    use socket2::{Domain, Socket, Type};
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // Windows and the BSDs start an IPv6 socket deaf to IPv4, and that can be changed only before it is bound.
    let dual_stack = address.ip() == Ipv6Addr::UNSPECIFIED && socket.set_only_v6(false).is_ok();
    // A state arrives in bursts that wait a whole frame to be read, and Windows starts with room for 64 KiB. Linux
    // cuts a size down to its limit, while the BSDs refuse one that is over theirs.
    let sizes = [2 << 20, 1 << 20, 512 << 10, 256 << 10];
    sizes.iter().find(|&&size| socket.set_recv_buffer_size(size).is_ok());
    sizes.iter().find(|&&size| socket.set_send_buffer_size(size).is_ok());
    socket.bind(&address.into())?;
    Ok((socket.into(), dual_stack))
}

#[cfg(not(any(unix, windows)))]
fn open(address: SocketAddr) -> io::Result<(UdpSocket, bool)> {
    Ok((UdpSocket::bind(address)?, false))
}

/// The one spelling of an address: IPv4 is never mapped into IPv6, and there is no flow label.
fn canonical(address: SocketAddr) -> SocketAddr {
    match address {
        SocketAddr::V6(v6) if v6.ip().to_ipv4_mapped().is_none() => {
            SocketAddrV6::new(*v6.ip(), v6.port(), 0, v6.scope_id()).into()
        }
        _ => SocketAddr::new(address.ip().to_canonical(), address.port()),
    }
}

fn mapped(address: SocketAddr) -> SocketAddrV6 {
    match address {
        SocketAddr::V4(v4) => SocketAddrV6::new(v4.ip().to_ipv6_mapped(), v4.port(), 0, 0),
        SocketAddr::V6(v6) => v6,
    }
}

#[cfg_attr(not(any(unix, windows)), allow(unused_variables))]
impl Transport for Udp {
    type Address = SocketAddr;

    fn send(&mut self, now: Time, to: &SocketAddr, datagram: &[u8]) -> io::Result<()> {
        let to = if self.dual_stack { mapped(*to).into() } else { canonical(*to) };
        #[cfg(any(unix, windows))]
        if let Some(wildcard) = &mut self.wildcard {
            return wildcard.send(&self.socket, now, to, datagram);
        }
        self.socket.send_to(datagram, to).map(drop)
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(SocketAddr, usize)>> {
        self.inbox.take(buffer, |room| {
            #[cfg(any(unix, windows))]
            if let Some(wildcard) = &mut self.wildcard {
                return wildcard.receive(&self.socket, now, room);
            }
            self.socket.recv_from(room).map(|(length, from)| Run { from, length, stride: length })
        })
    }

    /// The IPv4 address, or the IPv6 /56 that a home is commonly given.
    fn origin(&self, address: &SocketAddr) -> SocketAddr {
        match address.ip().to_canonical() {
            IpAddr::V6(ip) => (Ipv6Addr::from_bits(ip.to_bits() >> 72 << 72), 0).into(),
            ip => (ip, 0).into(),
        }
    }

    fn check(&self, address: &SocketAddr) -> io::Result<()> {
        let (address, local) = (canonical(*address), self.local);
        let cause = match address.ip() {
            _ if address.port() == 0 => "no peer listens on port 0".into(),
            ip if ip.is_unspecified() => format!("{ip} is an address to listen on; give the peer's own address"),
            IpAddr::V6(_) if local.is_ipv4() => format!("it is IPv6 and the socket {local} is IPv4; bind [::]"),
            IpAddr::V4(_) if local.is_ipv6() && !self.dual_stack => {
                format!("it is IPv4 and the socket {local} is IPv6 only; bind 0.0.0.0")
            }
            _ => return Ok(()),
        };
        Err(io::Error::new(ErrorKind::AddrNotAvailable, format!("cannot reach {address}: {cause}")))
    }
}

/// The IPv6 address (IPv4 is mapped), then the port and the scope id, lowest byte first, then zeros.
impl Address for SocketAddr {
    fn to_bytes(&self) -> [u8; 32] {
        let address = mapped(canonical(*self));
        let mut bytes = [0; 32];
        bytes[..16].copy_from_slice(&address.ip().octets());
        bytes[16..18].copy_from_slice(&address.port().to_le_bytes());
        bytes[18..22].copy_from_slice(&address.scope_id().to_le_bytes());
        bytes
    }

    fn from_bytes(bytes: &[u8; 32]) -> Option<SocketAddr> {
        let ip = Ipv6Addr::from(*bytes.first_chunk::<16>()?);
        let port = u16::from_le_bytes(*bytes[16..].first_chunk()?);
        let scope = u32::from_le_bytes(*bytes[18..].first_chunk()?);
        Some(canonical(SocketAddrV6::new(ip, port, 0, scope).into())).filter(|address| address.to_bytes() == *bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ports_of_a_machine_and_the_addresses_of_a_home_are_one_origin() {
        let socket = crate::transport::Impaired::new(Udp::bind("127.0.0.1:0").unwrap(), Default::default(), 0).unwrap();
        let origin = |text: &str| socket.origin(&text.parse().unwrap());
        assert_eq!(origin("192.0.2.1:7"), origin("[::ffff:192.0.2.1]:8"));
        assert_ne!(origin("192.0.2.1:7"), origin("192.0.2.2:7"));
        assert_eq!(origin("[2001:db8:0:1::1]:7"), origin("[2001:db8:0:ff::2]:8"));
        assert_ne!(origin("[2001:db8:0:1::1]:7"), origin("[2001:db8:0:100::1]:7"));
    }

    #[test]
    fn the_families_take_turns_and_no_address_comes_twice() {
        let given = ["[::2]:7", "[::1]:7", "[::3]:7", "10.0.0.2:7", "[::ffff:10.0.0.2]:7", "10.0.0.1:7"];
        let order = alternate(given.iter().map(|it| it.parse().unwrap()));
        assert!(order.iter().map(SocketAddr::to_string).eq([
            "10.0.0.2:7",
            "[::2]:7",
            "10.0.0.1:7",
            "[::1]:7",
            "[::3]:7"
        ]));
    }
}
