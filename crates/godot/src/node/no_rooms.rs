//! A build without WebRTC. No room opens, so neither of these types has a value.

use super::events::News;
use super::session::Session;
use super::start::{Plan, Wish};
use crate::Fallible;
use crate::rules::Rules;

const ABSENT: &str = "this build of the addon has no WebRTC, and so no rooms";

pub(super) enum Waiting {}

impl Waiting {
    pub fn open(_: &Rules, _: Plan, _: Wish, _: Option<String>) -> Fallible<Waiting> {
        Err(ABSENT.into())
    }
}

impl Session {
    pub fn poll_room(&mut self, _: &mut News) -> Fallible {
        Err(ABSENT.into())
    }
}

pub(super) enum Listing {}

impl Listing {
    pub fn fetch(_: &impl tickback::Game, _: &str) -> Fallible<Listing> {
        Err(ABSENT.into())
    }

    pub fn poll(&mut self, _: &mut News) -> bool {
        match *self {}
    }
}
