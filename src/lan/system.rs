//! What the list needs of the system: this machine's networks, and a port that several processes share.

use std::io;
use std::net::{IpAddr, Ipv4Addr, UdpSocket};
use std::time::Duration;

use super::format::Tag;
use crate::{Error, Time};

/// Asking the system can take milliseconds on Windows, so its word is kept for this long.
const REFRESH: Duration = Duration::from_secs(3);

/// One of this machine's addresses, with its network's mask.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subnet {
    pub own: Ipv4Addr,
    mask: Ipv4Addr,
}

impl Subnet {
    /// It goes by the prefix, since on Windows `if_addrs` gives a mask of zeros where it finds none. Those, or the 255 with
    /// which Windows marks an unknown prefix, must not make the whole internet a neighbour.
    #[cfg(any(unix, windows))]
    fn new(own: Ipv4Addr, prefix: u8) -> Option<Subnet> {
        (1..=32).contains(&prefix).then(|| Subnet { own, mask: Ipv4Addr::from_bits(u32::MAX << (32 - prefix)) })
    }

    pub fn contains(&self, ip: IpAddr) -> bool {
        matches!(ip, IpAddr::V4(ip) if ip & self.mask == self.own & self.mask)
    }

    /// A network of one or two addresses has none.
    pub fn broadcast(&self) -> Option<Ipv4Addr> {
        (self.mask.to_bits().count_zeros() > 1).then(|| self.own | !self.mask)
    }
}

#[derive(Debug)]
pub(super) struct Subnets {
    pub all: Vec<Subnet>,
    due: Time,
}

impl Subnets {
    pub fn read() -> io::Result<Subnets> {
        Ok(Subnets { all: subnets()?, due: Time::ZERO })
    }

    /// Takes note of cables that have been plugged in or pulled.
    pub fn refresh(&mut self, now: Time) {
        if now >= self.due {
            self.due = now + REFRESH;
            match subnets() {
                Ok(all) => self.all = all,
                Err(error) => tracing::debug!(%error, "the networks could not be listed"),
            }
        }
    }
}

pub(super) fn tag() -> Result<Tag, Error> {
    let entropy = crate::driver::system_entropy()?;
    Ok(std::array::from_fn(|at| entropy[at]))
}

/// A socket on any free port of `ip`.
pub(super) fn own_socket(ip: Ipv4Addr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((ip, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

/// Every socket that shares the port gets its own copy of a broadcast.
#[cfg(any(unix, windows))]
pub(super) fn shared_socket(port: u16) -> io::Result<UdpSocket> {
    use socket2::{Domain, Socket, Type};
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    socket.set_reuse_address(true)?;
    #[cfg(any(target_vendor = "apple", target_os = "freebsd", target_os = "netbsd", target_os = "openbsd"))]
    socket.set_reuse_port(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&std::net::SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)).into())?;
    Ok(socket.into())
}

#[cfg(any(unix, windows))]
fn subnets() -> io::Result<Vec<Subnet>> {
    let subnet = |interface: if_addrs::Interface| match interface.addr {
        if_addrs::IfAddr::V4(it) => Subnet::new(it.ip, it.prefixlen),
        if_addrs::IfAddr::V6(_) => None,
    };
    Ok(if_addrs::get_if_addrs()?.into_iter().filter_map(subnet).collect())
}

#[cfg(not(any(unix, windows)))]
pub(super) fn shared_socket(port: u16) -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::UNSPECIFIED, port))
}

#[cfg(not(any(unix, windows)))]
fn subnets() -> io::Result<Vec<Subnet>> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "this platform has no access to the local network"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_follows_from_its_prefix_and_one_with_none_is_left_out() {
        let broadcast =
            |prefix| Subnet::new([10, 1, 2, 3].into(), prefix).map(|it| it.broadcast().map(|ip| ip.octets()));
        assert_eq!([20, 32, 0, 255].map(broadcast), [Some(Some([10, 1, 15, 255])), Some(None), None, None]);
    }
}
