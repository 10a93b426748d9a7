//! What the parts' tests are made of. No datagram moves, except to open a link.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use super::frames::Frames;
use super::local::Local;
use super::roster::{Player, Roster};
use crate::link::{Addr, Credentials, Entropy, Identity, LinkId, Wire};
use crate::net::Net;
use crate::protocol::Rules;
use crate::protocol::message::{Build, JoinRequest, Member};
use crate::{Absence, Backend, Frame, OnDesync, PeerId, Seats, Setup, Time, limits};

pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
pub(super) const MATCH: u64 = 77;

/// The links of peer `number`, of which it has none yet.
pub(super) fn net(number: u8) -> Net {
    Net::new(Credentials::new(Entropy::new([number; 32]), None, "", true, limits::DATAGRAM), TIMEOUT)
}

/// Lets waking time pass.
pub(super) fn wait(net: &mut Net, span: Duration) {
    (0..span.as_millis() / 100).for_each(|_| net.elapse(Duration::from_millis(100)));
}

/// Keeps what is sent.
#[derive(Default)]
pub(super) struct Tray(pub VecDeque<Vec<u8>>);

impl Wire for Tray {
    fn send(&mut self, _: Time, _: &Addr, datagram: &[u8]) {
        self.0.push_back(datagram.to_vec());
    }

    fn receive(&mut self, _: Time, _: &mut [u8]) -> io::Result<Option<(Addr, usize)>> {
        Ok(None)
    }
}

/// Dials peer `number`, whose address is that byte repeated, and returns the link.
pub(super) fn dial(own: &mut Net, number: u8) -> LinkId {
    let (mut far, mut tray, body) = (net(number), Tray::default(), &mut [0; limits::DATAGRAM]);
    own.links.dial_only(&[[number; 32]], &[]);
    own.links.flush(&mut tray);
    for datagram in std::mem::take(&mut tray.0) {
        far.links.receive(&mut tray, [0; 32], &datagram, body);
    }
    for datagram in std::mem::take(&mut tray.0) {
        own.links.receive(&mut tray, [number; 32], &datagram, body);
    }
    while own.poll().is_some() {}
    own.links.to(&far.me()).expect("the handshake is over").id
}

/// A peer with `seats` of its own, in a game whose input is one byte.
pub(super) fn local(seats: usize) -> Local {
    Local {
        build: Build { game: "test".into(), version: 1, input_size: 1, backend: Backend::Native },
        loadouts: vec![Vec::new(); seats],
        ready: true,
        built: None,
        offers_state: false,
        loaded: Frame(1),
        neutral: vec![0],
        delay: 0,
        auto_delay: false,
        delay_may_change: true,
        playback_delay: Duration::ZERO,
        relay: true,
        stall_timeout: TIMEOUT * 6,
        connect_timeout: TIMEOUT * 12,
        token_match: None,
        listed: Vec::new(),
        listed_at: 0,
        booking: None,
    }
}

pub(super) fn request(seats: usize) -> JoinRequest {
    let Local { build, loadouts, ready, .. } = local(seats);
    JoinRequest { build, loadouts, ready, built: None, resume: None, winner: None, relay: true, bookmark: None }
}

/// Four seats, at 60 Hz and with a window of 8.
pub(super) fn rules() -> Rules {
    let (absence, on_desync) = (Absence::Continue, OnDesync::Repair);
    Rules {
        id: MATCH,
        setup: Setup::new(4),
        quorum: 4,
        window: 8,
        absence,
        on_desync,
        frame_limit: None,
        check_every: 30,
        hash_all: false,
        trim: Default::default(),
    }
}

/// Frames from 0 on, with the first `present` seats taken.
pub(super) fn frames(present: usize) -> Frames {
    Frames { state_size: Some(8), ..Frames::new(rules(), 1, Frame(0), Seats::first(present)) }
}

pub(super) fn identity(number: u8) -> Identity {
    net(number).me()
}

/// Founder `number`, who has that id and that seat.
pub(super) fn member(number: u8) -> Member {
    let (id, seats) = (PeerId(number.into()), crate::Seat(number).into());
    Member { id, identity: identity(number), address: Some([number; 32]), seats, start: Frame(0) }
}

pub(super) fn roster(founders: u8) -> Roster {
    Roster::new((0..founders).map(|number| Player::new(member(number), Time::ZERO)).collect(), PeerId(founders.into()))
}
