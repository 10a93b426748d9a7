//! UDP, a room's WebRTC, or the game's own way of moving datagrams.

use std::ffi::{c_char, c_void};
use std::io;
use std::net::SocketAddr;

use tickback::Time;
use tickback::transport::{Address, Transport, Udp};

use crate::error::{Failure, Fallible, TbResult, guard};
use crate::raw::{self, Out};
use crate::webrtc::RoomWire;

/// Names a peer. For UDP, `tb_udp_address` makes one. A custom transport puts in its own name for the
/// peer, and zeros the rest. Peers pass these on to each other, so one must mean the same on every machine, and `send`
/// must be ready for any bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TbAddress {
    pub bytes: [u8; 32],
}

impl Address for TbAddress {
    fn to_bytes(&self) -> [u8; 32] {
        self.bytes
    }

    fn from_bytes(bytes: &[u8; 32]) -> Option<TbAddress> {
        Some(TbAddress { bytes: *bytes })
    }
}

impl TbAddress {
    pub(crate) fn of(address: SocketAddr) -> TbAddress {
        TbAddress { bytes: address.to_bytes() }
    }

    fn socket(&self) -> io::Result<SocketAddr> {
        SocketAddr::from_bytes(&self.bytes).ok_or_else(|| io::Error::other("the address is not from `tb_udp_address`"))
    }
}

/// Looks up an address such as "example.org:7000" or "[::1]:7000". For a name this may block, and it gives only the
/// first of `tb_udp_addresses`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_udp_address(text: *const c_char, address: *mut TbAddress) -> TbResult {
    guard(|| {
        let (text, out) = unsafe { (raw::text("text", text)?, Out::new("address", address)?) };
        out.put(TbAddress::of(resolve(text)?[0]));
        Ok(())
    })
}

/// The most addresses that `tb_match_join_any` and `tb_match_watch_any` take.
pub const TB_MAX_ADDRESSES: usize = 16;

/// Looks up every address of a name, for `tb_match_join_any`. It writes from 1 to `capacity` of them, and sets `count`.
/// The two families take turns, IPv4 first. Space around `text` is ignored. For a name this may block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tb_udp_addresses(
    text: *const c_char,
    addresses: *mut TbAddress,
    capacity: usize,
    count: *mut usize,
) -> TbResult {
    guard(|| {
        let (text, count) = unsafe { (raw::text("text", text)?, Out::new("count", count)?) };
        if addresses.is_null() {
            return Err(raw::null("addresses"));
        }
        if capacity == 0 {
            return Err(Failure::argument("capacity", "it is 0"));
        }
        let found: Vec<_> = resolve(text)?.into_iter().take(capacity).map(TbAddress::of).collect();
        unsafe { addresses.copy_from_nonoverlapping(found.as_ptr(), found.len()) };
        count.put(found.len());
        Ok(())
    })
}

fn resolve(text: &str) -> Fallible<Vec<SocketAddr>> {
    Udp::resolve(text).map_err(|error| Failure::from(error).about(text))
}

/// What moves datagrams. Zero it, and set `size`, and either `udp` or `send` and `receive`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TbTransport {
    pub size: usize,
    /// The address to bind, such as "0.0.0.0:7000". Port 0 takes any that is free, and "[::]" serves both families.
    pub udp: *const c_char,
    /// The first argument of the callbacks. It must outlast the match, which says goodbye as it is freed.
    pub user: *mut c_void,
    /// Sends a datagram, or loses it. It must not block.
    pub send: Option<unsafe extern "C" fn(user: *mut c_void, to: *const TbAddress, data: *const c_void, length: usize)>,
    /// Copies the next waiting datagram into `buffer`, cut to fit, and sets `from`, which starts as zeros. It returns
    /// the bytes copied, or 0 if none is waiting. It must not block.
    pub receive: Option<
        unsafe extern "C" fn(user: *mut c_void, from: *mut TbAddress, buffer: *mut c_void, capacity: usize) -> usize,
    >,
    /// The largest datagram that `send` carries, at least 256. With 0, it is 1,200.
    pub max_datagram: usize,
    /// Whether `send` already encrypts and authenticates. If both ends say so, the engine does not, unless the match
    /// has a password.
    pub secure: bool,
}

pub(crate) enum Wire {
    Udp(Udp),
    Room(Box<RoomWire>),
    Custom {
        calls: TbTransport,
        send: unsafe extern "C" fn(*mut c_void, *const TbAddress, *const c_void, usize),
        receive: unsafe extern "C" fn(*mut c_void, *mut TbAddress, *mut c_void, usize) -> usize,
    },
}

impl Wire {
    pub unsafe fn open(transport: *const TbTransport) -> Fallible<Wire> {
        let calls = unsafe { raw::read("transport", transport) }?;
        match (unsafe { raw::optional_text("udp", calls.udp) }?, calls.send, calls.receive) {
            (Some(text), None, None) => {
                Udp::bind(text.trim()).map(Wire::Udp).map_err(|error| Failure::from(error).about(text))
            }
            (None, Some(send), Some(receive)) => Ok(Wire::Custom { calls, send, receive }),
            _ => Err(Failure::argument("transport", "set either `udp`, or `send` and `receive`")),
        }
    }

    /// Like [`open`](Wire::open), but with no transport it is a UDP socket that reaches `peers`.
    pub unsafe fn open_for(transport: *const TbTransport, peers: &[TbAddress]) -> Fallible<Wire> {
        if !transport.is_null() {
            return unsafe { Wire::open(transport) };
        }
        let peers = peers.iter().map(TbAddress::socket).collect::<io::Result<Vec<_>>>()?;
        Ok(Wire::Udp(Udp::bind_for(&peers)?))
    }

    pub fn udp_address(&self) -> Option<SocketAddr> {
        if let Wire::Udp(udp) = self { Some(udp.local_addr()) } else { None }
    }
}

impl Transport for Wire {
    type Address = TbAddress;

    fn send(&mut self, now: Time, to: &TbAddress, datagram: &[u8]) -> io::Result<()> {
        match self {
            Wire::Udp(udp) => udp.send(now, &to.socket()?, datagram),
            Wire::Room(room) => room.send(now, to, datagram),
            Wire::Custom { calls, send, .. } => {
                unsafe { send(calls.user, to, datagram.as_ptr().cast(), datagram.len()) };
                Ok(())
            }
        }
    }

    fn receive(&mut self, now: Time, buffer: &mut [u8]) -> io::Result<Option<(TbAddress, usize)>> {
        match self {
            Wire::Udp(udp) => Ok(udp.receive(now, buffer)?.map(|(from, length)| (TbAddress::of(from), length))),
            Wire::Room(room) => room.receive(now, buffer),
            Wire::Custom { calls, receive, .. } => {
                let mut from = TbAddress { bytes: [0; _] };
                let length = unsafe { receive(calls.user, &mut from, buffer.as_mut_ptr().cast(), buffer.len()) };
                // A socket's -1, passed on as it is, means that none is waiting too.
                Ok((1..=buffer.len()).contains(&length).then_some((from, length)))
            }
        }
    }

    fn max_datagram(&self) -> usize {
        match self {
            Wire::Custom { calls, .. } if calls.max_datagram > 0 => calls.max_datagram,
            Wire::Room(room) => room.max_datagram(),
            _ => tickback::limits::DATAGRAM,
        }
    }

    fn is_secure(&self) -> bool {
        match self {
            Wire::Udp(udp) => udp.is_secure(),
            Wire::Room(room) => room.is_secure(),
            Wire::Custom { calls, .. } => calls.secure,
        }
    }

    fn origin(&self, address: &TbAddress) -> TbAddress {
        match (self, address.socket()) {
            (Wire::Udp(udp), Ok(socket)) => TbAddress::of(udp.origin(&socket)),
            _ => *address,
        }
    }

    fn check(&self, address: &TbAddress) -> io::Result<()> {
        if let Wire::Udp(udp) = self { udp.check(&address.socket()?) } else { Ok(()) }
    }
}
