//! The host's side: it answers questions.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};

use super::format::{self, Found, Tag};
use super::system::{self, Subnets};
use super::{PORT, READS};
use crate::party::{self, Party};
use crate::transport::Transport;
use crate::{Config, Error, Game, Match, Phase, Time, limits};

/// Tells those who [search](super::Search) the local network about a match, until it is dropped.
#[derive(Debug)]
pub struct Beacon {
    questions: UdpSocket,
    /// It is bound to the match's own address, which a search takes from the answer's sender.
    answers: UdpSocket,
    ip: Ipv4Addr,
    subnets: Subnets,
    tag: Tag,
    listed: Found,
}

impl Beacon {
    /// Lists the match that has `config` and listens at `address`, under a `name` of up to 64 bytes.
    ///
    /// It fails for an address that no search could use: loopback, or an IPv6 address other than `[::]`.
    pub fn open(name: &str, config: &Config, address: SocketAddr) -> Result<Beacon, Error> {
        if name.len() > format::NAME {
            let problem = format!("it has {} bytes, and the limit is {}", name.len(), format::NAME);
            return Err(Error::Setting { name: "name", problem });
        }
        let refuse = |cause| Err(Error::Setting { name: "address", problem: format!("{address} {cause}") });
        let ip = match address.ip().to_canonical() {
            _ if address.port() == 0 => return refuse("has no port; give the socket's `local_addr`"),
            ip if ip.is_loopback() => return refuse("cannot be reached from another machine"),
            ip if ip.is_unspecified() => Ipv4Addr::UNSPECIFIED,
            IpAddr::V4(ip) => ip,
            IpAddr::V6(_) => return refuse("is IPv6 only, and searches use IPv4"),
        };
        let named = |error: io::Error| io::Error::new(error.kind(), format!("cannot bind port {PORT}: {error}"));
        Ok(Beacon {
            subnets: Subnets::read()?,
            questions: system::shared_socket(PORT).map_err(named)?,
            answers: system::own_socket(ip)?,
            ip,
            tag: system::tag()?,
            listed: Found {
                address,
                game: String::new(),
                version: 0,
                name: name.into(),
                seats: config.seats,
                free_seats: 0,
                needs_password: config.password.as_ref().is_some_and(|it| !it.is_empty()),
                started: false,
            },
        })
    }

    /// Answers the questions that have come, unless the match has ended. Call it after each update of `net`.
    pub fn poll<G: Game, T: Transport>(&mut self, now: Time, net: &Match<G, T>) {
        self.answer(now, net.game(), |listed| {
            let seats = net.setup().map_or(listed.seats, |setup| setup.seats());
            let taken = net.peers().iter().map(|peer| peer.seats.len()).sum();
            let (free_seats, started) = (seats.saturating_sub(taken), net.setup().is_some());
            (!matches!(net.phase(), Phase::Ended(_))).then_some(Found { seats, free_seats, started, ..listed })
        });
    }

    /// The same for a party. It is listed as waiting, with all its seats free for as long as it has room.
    pub fn poll_party<G: Game, T: Transport>(&mut self, now: Time, party: &Party<G, T>) {
        self.answer(now, party.game(), |listed| {
            let seats = party.settings().filter(|_| !matches!(party.phase(), party::Phase::Ended(_)))?.seats;
            Some(Found { seats, free_seats: seats.min(limits::PARTY - party.members().len()), ..listed })
        });
    }

    fn answer(&mut self, now: Time, game: &impl Game, describe: impl Fn(Found) -> Option<Found>) {
        let listed = |this: &Self| Found { game: game.id().into(), version: game.version(), ..this.listed.clone() };
        let (mut buffer, mut described) = ([0; format::ROOM], None);
        for _ in 0..READS {
            let (length, from) = match self.questions.recv_from(&mut buffer) {
                Ok(read) => read,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => continue,
            };
            if let Ok(search) = format::read_question(&buffer[..length])
                && self.is_neighbour(now, from.ip())
                && let Some(found) = described.get_or_insert_with(|| describe(listed(self)))
                && let Err(error) = self.answers.send_to(&format::answer(search, self.tag, found), from)
            {
                tracing::debug!(%from, %error, "a search was not answered");
            }
        }
    }

    /// Whether `asker` is on a network where the match listens. The rest of the internet is told nothing.
    fn is_neighbour(&mut self, now: Time, asker: IpAddr) -> bool {
        let ip = self.ip;
        let knows = |it: &Subnets| it.all.iter().any(|it| (ip.is_unspecified() || it.own == ip) && it.contains(asker));
        if !knows(&self.subnets) {
            self.subnets.refresh(now);
        }
        knows(&self.subnets)
    }
}
