//! A build without WebRTC. No room opens, so none of these types has a value.

use std::io;

use tickback::party::Party;
use tickback::transport::Transport;
use tickback::{Config, Game, Match, Time};

use crate::error::Fallible;
use crate::listing::TbPublicRoom;
use crate::raw::Texts;
use crate::room::{TbPaths, TbRequest, TbRoomStatus, no_webrtc};
use crate::transport::TbAddress;

pub(crate) enum Absent {}

pub(crate) type Room = Absent;
pub(crate) type RoomWire = Absent;
pub(crate) struct Listing(Absent);

impl Absent {
    pub unsafe fn open(_: &impl Game, _: &Config, _: &TbRequest) -> Fallible<Room> {
        Err(no_webrtc())
    }

    pub fn poll(&mut self, _: &mut Texts) -> TbRoomStatus {
        match *self {}
    }

    pub fn start<G: Game, T: Transport>(self, _: G, _: Config, _: impl FnOnce(RoomWire) -> T) -> Fallible<Match<G, T>> {
        match self {}
    }

    pub fn start_party<G: Game, T: Transport>(
        self,
        _: G,
        _: Config,
        _: impl FnOnce(RoomWire) -> T,
    ) -> Fallible<Party<G, T>> {
        match self {}
    }

    pub fn paths(&self) -> TbPaths {
        match *self {}
    }
}

impl Transport for Absent {
    type Address = TbAddress;

    fn send(&mut self, _: Time, _: &TbAddress, _: &[u8]) -> io::Result<()> {
        match *self {}
    }

    fn receive(&mut self, _: Time, _: &mut [u8]) -> io::Result<Option<(TbAddress, usize)>> {
        match *self {}
    }
}

impl Listing {
    pub fn open(_: &impl Game, _: &str) -> Fallible<Listing> {
        Err(no_webrtc())
    }

    pub fn poll(&mut self) -> Fallible<bool> {
        match self.0 {}
    }

    pub fn room(&self, _: usize, _: &mut Texts) -> Option<TbPublicRoom> {
        match self.0 {}
    }
}
