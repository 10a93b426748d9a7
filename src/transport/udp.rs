//! UDP over IPv4 and IPv6.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv6Addr, SocketAddr, SocketAddrV6, ToSocketAddrs, UdpSocket};

use super::{Address, Transport};
use crate::Time;

/// A UDP socket. One that is bound to `[::]` reaches IPv4 peers too, where the system allows it.
#[derive(Debug)]
pub struct Udp {
    socket: UdpSocket,
    local: SocketAddr,
    dual_stack: bool,
}

impl Udp {
    /// Binds the first of `address`'s addresses that is free. Port 0 asks the system for one.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Udp> {
        let mut failure = io::Error::new(ErrorKind::InvalidInput, "the name has no address to bind");
        for address in address.to_socket_addrs()?.map(canonical) {
            match open(address) {
                Ok((socket, dual_stack)) => {
                    socket.set_nonblocking(true)?;
                    return Ok(Udp { local: socket.local_addr()?, socket, dual_stack });
                }
                Err(error) => failure = io::Error::new(error.kind(), format!("cannot bind {address}: {error}")),
            }
        }
        Err(failure)
    }

    /// The address that the socket is bound to, with the port that it got.
    pub fn local_addr(&self) -> SocketAddr {
        self.local
    }
}

/// A bound socket, and whether it serves both families.
#[cfg(any(unix, windows))]
fn open(address: SocketAddr) -> io::Result<(UdpSocket, bool)> {
    use socket2::{Domain, Socket, Type};
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // Windows and the BSDs start an IPv6 socket deaf to IPv4, and that can be changed only before it is bound.
    let dual_stack = address.ip() == Ipv6Addr::UNSPECIFIED && socket.set_only_v6(false).is_ok();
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

impl Transport for Udp {
    type Address = SocketAddr;

    fn send(&mut self, _: Time, to: &SocketAddr, datagram: &[u8]) -> io::Result<()> {
        let to = if self.dual_stack { mapped(*to).into() } else { canonical(*to) };
        self.socket.send_to(datagram, to).map(drop)
    }

    fn receive(&mut self, _: Time, buffer: &mut [u8]) -> io::Result<Option<(SocketAddr, usize)>> {
        match self.socket.recv_from(buffer) {
            Ok((length, from)) => Ok(Some((canonical(from), length))),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(error),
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
