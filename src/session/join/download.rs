//! Fetches a state, from one server at a time. What has arrived is kept, so another can go on from there.

use std::sync::Arc;
use std::time::Duration;

use crate::codec::Malformed;
use crate::link::{Link, LinkId};
use crate::net::Net;
use crate::protocol::Rules;
use crate::protocol::delta::{Baseline, Decoder};
use crate::protocol::message::{Disconnect, Transfer, Welcome};
use crate::session::info::Progress;
use crate::session::outbox::{Notice, Outbox};
use crate::{Reason, Time, limits};

/// A server that has sent nothing for this long gives way to another that has made an offer.
const STUCK: Duration = Duration::from_secs(5);
/// One that has no rival may be serving many others, but is not waited for beyond this.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A state that is arriving.
pub(super) struct Arrival {
    pub welcome: Welcome,
    pub round: Vec<u8>,
    decoder: Decoder,
}

#[derive(Default)]
pub(super) struct Download {
    /// The servers that wait to hear what this peer holds.
    offers: Vec<(LinkId, Box<Rules>)>,
    /// The server that is sending.
    pub source: Option<LinkId>,
    chosen: Time,
    arrival: Option<Arrival>,
    /// The match whose baseline the driver was last asked for, and that baseline once it has answered.
    prepared: Option<(u64, Option<Arc<Baseline>>)>,
    /// This peer's own last state, overwritten with all that has arrived.
    held: Vec<u8>,
}

impl Download {
    /// The servers that have taken this peer on.
    pub fn servers(&self) -> impl Iterator<Item = LinkId> {
        self.offers.iter().map(|offer| offer.0).chain(self.source)
    }

    pub fn progress(&self) -> Option<Progress> {
        let decoder = &self.arrival.as_ref()?.decoder;
        Some(Progress { received: decoder.done as u64, total: decoder.length() as u64 })
    }

    pub fn handle_offer(&mut self, link: LinkId, rules: Box<Rules>) {
        if self.servers().all(|server| server != link) {
            self.offers.push((link, rules));
        }
    }

    /// Answers [`Notice::Prepare`].
    pub fn prepare(&mut self, baseline: Arc<Baseline>, own: Vec<u8>) {
        self.prepared.iter_mut().for_each(|prepared| prepared.1 = Some(Arc::clone(&baseline)));
        if self.held.is_empty() {
            self.held = own;
        }
    }

    fn is_served(&self, net: &Net) -> bool {
        let is_moving = |link: &Link| net.awake().since(link.bulk_moved.max(self.chosen)) < STUCK;
        self.source.is_some_and(|source| !net.is_quiet(source) && net.links.get(source).is_some_and(is_moving))
    }

    /// When the server was last known to be at work.
    pub fn in_touch(&self, net: &Net) -> Option<Time> {
        let link = net.links.get(self.source?)?;
        Some(link.probe.answered.min(link.bulk_moved.max(self.chosen) + LONGEST_PAUSE))
    }

    fn switch_to(&mut self, net: &mut Net, link: LinkId) {
        self.chosen = net.awake();
        if let Some(old) = self.source.replace(link).filter(|&old| old != link) {
            net.close(old, &Disconnect::Leaving(Reason::TimedOut));
        }
    }

    /// Takes up an offer, unless a server is sending.
    pub fn upkeep(&mut self, net: &mut Net, out: &mut Outbox) {
        self.offers.retain(|offer| net.links.get(offer.0).is_some());
        let Some(at) = self.offers.iter().position(|it| !net.is_quiet(it.0)).filter(|_| !self.is_served(net)) else {
            return;
        };
        let (link, rules) = &self.offers[at];
        match &self.prepared {
            Some((id, Some(baseline))) if *id == rules.id => {
                let (link, holdings) = (*link, baseline.holdings(&self.held));
                self.offers.remove(at);
                self.switch_to(net, link);
                self.arrival = None;
                net.post_transfer(link, &Transfer::Fetch(holdings), &[]);
            }
            Some((id, None)) if *id == rules.id => {}
            _ => {
                self.prepared = Some((rules.id, None));
                out.notify(Notice::Prepare(rules.clone()));
            }
        }
    }

    /// Returns false if another server is sending already.
    pub fn handle_welcome(
        &mut self,
        net: &mut Net,
        link: LinkId,
        welcome: Welcome,
        round: &[u8],
    ) -> Result<bool, Malformed> {
        let taken = self.source == Some(link) || !self.is_served(net);
        if taken {
            let decoder = Decoder::new(welcome.state, limits::STATE)?;
            self.switch_to(net, link);
            self.arrival = Some(Arrival { welcome, round: round.to_vec(), decoder });
        }
        Ok(taken)
    }

    /// Returns the state, once it is whole.
    pub fn handle_blocks(&mut self, link: LinkId, blocks: &[u8]) -> Result<Option<(Arrival, Vec<u8>)>, Malformed> {
        let Some(arrival) = self.arrival.as_mut().filter(|_| self.source == Some(link)) else { return Ok(None) };
        let baseline = self.prepared.as_ref().and_then(|prepared| prepared.1.clone()).unwrap_or_default();
        let whole = arrival.decoder.read(blocks, &baseline, &mut self.held)?;
        Ok(self.arrival.take_if(|_| whole).map(|it| (it, std::mem::take(&mut self.held))))
    }
}
