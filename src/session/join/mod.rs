//! From the first hello to a seat: a [`Joiner`] looks for the match, and a [`Follower`] follows its feed.

mod download;
mod follower;
mod joiner;
mod scout;
mod search;
#[cfg(test)]
mod tests;

pub(super) use follower::Follower;
pub(super) use joiner::Joiner;

use super::local::Local;
use crate::net::Net;
use crate::protocol::message::Start;

/// What comes of an offer that the driver has accepted.
pub(super) enum Accepted {
    Start(Box<Start>),
    Following(Box<Follower>),
    /// The referee started the match, and gave this peer up before it had read of that.
    TooLate(Box<Joiner>),
}

impl Joiner {
    pub fn accept(mut self: Box<Self>, local: &Local, net: &Net) -> Accepted {
        match self.offer.take() {
            Some(joiner::Offer::Start(start))
                if start.is_refereed() && net.links.to(&start.founders[0].identity).is_none() =>
            {
                self.miss_start(net, start.rules);
                Accepted::TooLate(self)
            }
            Some(joiner::Offer::Start(start)) => Accepted::Start(start),
            Some(joiner::Offer::Welcome(link, welcome)) => {
                Accepted::Following(Box::new(Follower::new(local, net, self.search, link, welcome)))
            }
            None => Accepted::TooLate(self),
        }
    }
}
