//! What a match and a party both begin with: a socket, a seat file, and the way to the host.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::rc::Rc;

use tickback::input::Script;
use tickback::lan::Beacon;
use tickback::transport::{Conditions, Impaired, Udp};
use tickback::{Backend, Config};

use crate::cli::{Destination, Opening, Options, Visit};
use crate::failure::Failure;
use crate::seat_file::SeatFile;
use crate::{Demo, lan};

pub(crate) const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// What the command line has come to.
pub(crate) struct Luggage<D> {
    pub demo: D,
    pub config: Config,
    pub conditions: Conditions,
    pub script: Option<Rc<Script>>,
}

/// A host's or a referee's.
pub(crate) struct Premises {
    pub socket: Impaired<Udp>,
    pub seat_file: Option<SeatFile>,
    pub beacon: Option<Beacon>,
    pub invitation: String,
}

impl Premises {
    pub fn open(
        opening: &Opening,
        generate_password: bool,
        conditions: Conditions,
        config: &mut Config,
        options: &Options,
    ) -> Result<Premises, Failure> {
        if generate_password && (options.password.is_some() || options.seat_file.is_some()) {
            let cause =
                "--generate-password gives a new one on every run, so it goes with neither --password nor --seat-file";
            return Err(Failure::WrongCall(cause.into()));
        }
        let (seat_file, socket) = (take_seat(config, options)?, bind(opening.listen, conditions)?);
        let mut invitation = format!("listening on {}", socket.inner().local_addr());
        if generate_password {
            invitation += &format!(" with password {}", config.password.insert(tickback::generate_password()?));
        }
        let beacon = lan::beacon(opening, options.name.as_deref(), config, socket.inner().local_addr())?;
        Ok(Premises { socket, seat_file, beacon, invitation })
    }
}

pub(crate) fn take_seat(config: &mut Config, options: &Options) -> Result<Option<SeatFile>, Failure> {
    config.ready = options.is_unattended();
    if options.seat_file.is_some() && config.backend == Backend::Ggrs {
        return Err(tickback::Error::Unsupported("rejoining, so --seat-file has no use").into());
    }
    let file = options.seat_file.as_deref().map(SeatFile::open).transpose()?;
    config.token = file.as_ref().and_then(SeatFile::token);
    Ok(file)
}

pub(crate) fn bind(address: SocketAddr, conditions: Conditions) -> Result<Impaired<Udp>, Failure> {
    impair(Udp::bind(address)?, conditions)
}

fn impair(socket: Udp, conditions: Conditions) -> Result<Impaired<Udp>, Failure> {
    // Seeded by its port, so that two impaired peers do not lose the same datagrams.
    let seed = socket.local_addr().port().into();
    Impaired::new(socket, conditions, seed).map_err(|error| Failure::WrongCall(error.to_string()))
}

/// Where a guest or a spectator goes: to the peer that was named, and to any that its seat file has.
pub(crate) fn find_host<D: Demo>(
    visit: Visit,
    demo: &D,
    config: &Config,
    seat_file: Option<&SeatFile>,
    spectator: bool,
) -> Result<Destination, Failure> {
    let found = |address: SocketAddr| Destination { name: address.to_string(), addresses: vec![address] };
    let mut host = visit.address.map_or_else(|| lan::choose(&demo.game(), config, spectator).map(found), Ok)?;
    let kept = seat_file.iter().flat_map(|file| &file.peers).filter(|peer| !host.addresses.contains(peer));
    host.addresses.extend(Vec::from_iter(kept.copied()));
    Ok(host)
}

/// A socket that reaches `host`.
pub(crate) fn approach(
    listen: Option<SocketAddr>,
    host: &Destination,
    conditions: Conditions,
) -> Result<Impaired<Udp>, Failure> {
    impair(listen.map_or_else(|| Udp::bind_for(&host.addresses), Udp::bind)?, conditions)
}
