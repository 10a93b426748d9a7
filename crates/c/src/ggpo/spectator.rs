//! A spectator's session.

use std::fmt::Display;
use std::net::SocketAddr;
use std::rc::Rc;

use tickback::input::Input;
use tickback::{End, Event, Frame, Match, Refusal, Time};

use super::abi::{self, Code, Outcome};
use super::client::Client;
use super::gate::Gate;
use super::keys::Keys;
use super::options::{self, Options, RETRY};
use super::remote::Remote;
use super::session::Backend;
use super::world::{self, Net};
use crate::error::Fallible;
use crate::transport::TbAddress;

pub(super) struct Spectator {
    client: Rc<Client>,
    gate: Gate,
    options: Options,
    address: TbAddress,
    host: Remote,
    net: Option<Net>,
    /// When it may next look for the host, once it has begun to.
    not_before: Option<Time>,
    running: bool,
}

impl Spectator {
    pub fn new(client: Rc<Client>, gate: Gate, host: SocketAddr) -> Fallible<Spectator> {
        let (address, (options, net, not_before, running)) = (gate.admit(host)?, Default::default());
        Ok(Spectator { client, gate, options, address, host: Remote::new(0, Some(address)), net, not_before, running })
    }

    fn read_events(&mut self, now: Time) {
        while let Some((event, net)) = self.net.as_mut().and_then(|net| Some((net.next_event()?, net))) {
            let is_sound = net.frame() == Frame(0) && net.state().is_some_and(|world| !world.seating.is_empty());
            let end = match event {
                Event::Started if is_sound && !self.host.is_gone() => {
                    self.options.start_recording(net);
                    self.host.synchronize(&self.client);
                    self.client.raise(abi::Event::RUNNING);
                    self.running = true;
                    None
                }
                Event::Started => Some(End::Refused(Refusal::InvalidState)),
                event => self.options.handle(&self.client, event),
            };
            match end {
                None => {}
                Some(end) if !self.running && options::may_pass(&end) && !self.host.is_gone() => {
                    (self.net, self.not_before) = (None, Some(now + RETRY));
                }
                Some(End::Refused(Refusal::InvalidState)) => {
                    self.stop("a spectator must follow from the first frame on")
                }
                Some(end) => self.stop(end),
            }
        }
    }

    fn stop(&mut self, cause: impl Display) {
        if !self.host.is_gone() {
            Code::GeneralFailure.because(cause);
            self.net.iter_mut().for_each(Net::leave);
            self.host.disconnect(&self.client);
        }
    }
}

impl Backend for Spectator {
    fn idle(&mut self) -> Outcome<bool> {
        let now = self.gate.now();
        if self.net.is_none() && !self.host.is_gone() && now >= *self.not_before.get_or_insert(now) {
            let game = self.options.game(&self.client, false);
            match Match::watch(game, self.options.config(), self.gate.clone(), self.address) {
                Ok(net) => self.net = Some(net),
                Err(error) => self.stop(error),
            }
        }
        if let Some(net) = &mut self.net
            && net.open_frame().is_none()
        {
            net.poll(now);
            world::free_old(net);
            self.read_events(now);
        }
        if self.host.is_gone() && !self.running { Err(Code::GeneralFailure) } else { Ok(false) }
    }

    /// As in GGPO, each call that succeeds gives the next frame.
    fn synchronize(&mut self) -> Outcome {
        let net = self.net.as_mut().filter(|_| self.running).ok_or(Code::NotSynchronized)?;
        world::end_frame(net);
        let opened = (!self.host.is_gone()).then(|| world::begin_frame(net, &self.gate, |_, _| Keys::blank()));
        opened.flatten().map(drop).ok_or(Code::PredictionThreshold)
    }

    fn advance(&mut self) -> Outcome {
        self.net.iter_mut().for_each(world::end_frame);
        self.idle().map(drop)
    }

    fn options(&mut self) -> Outcome<&mut Options> {
        self.options.unless_begun(self.not_before.is_some())
    }

    fn finish(&mut self) -> Outcome {
        options::stop_recording(self.net.as_mut())
    }
}
