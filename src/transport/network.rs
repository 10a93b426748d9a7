//! A whole network in memory and in virtual time.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use super::home::{Router, Uplink};
use super::model::{Luck, Queue, Sent, draw};
use super::{Conditions, InvalidConditions, Transport};
use crate::Time;

/// A simulated network with a clock of its own. The same seed and calls give the same arrivals. Clones are handles
/// on the same network.
///
/// ```
/// use std::time::Duration;
/// use tickback::Time;
/// use tickback::transport::{Conditions, Network, Transport};
///
/// let network = Network::new(7);
/// let mut conditions = Conditions::default();
/// conditions.delay = Duration::from_millis(50);
/// network.set_conditions(conditions)?;
///
/// let (mut a, mut b) = (network.endpoint(1), network.endpoint(2));
/// let mut buffer = [0; 16];
/// a.send(Time::ZERO, &2, b"hello")?;
/// assert_eq!(b.receive(Time::ZERO, &mut buffer)?, None);
/// network.set_time(Duration::from_millis(50).into());
/// assert_eq!(b.receive(Time::ZERO, &mut buffer)?, Some((1, 5)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Network(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    now: Time,
    conditions: Conditions,
    extra_delay: Duration,
    links: Links,
    sockets: BTreeMap<u64, Socket>,
    endpoints_made: u64,
}

#[derive(Default)]
struct Links {
    seed: u64,
    /// By the first addresses of sender and receiver.
    made: BTreeMap<(u64, u64), Link>,
}

struct Link {
    luck: Luck,
    own_conditions: Option<Conditions>,
    cut: bool,
}

struct Socket {
    owner: u64,
    first_address: u64,
    /// Each datagram has its sender's address, and whether it must pass the router.
    inbox: Queue<(u64, bool)>,
    uplink: Uplink,
    router: Router,
}

impl Links {
    /// Each link has its own luck, so that traffic on one does not change what happens on another.
    fn between(&mut self, from: u64, to: u64) -> &mut Link {
        self.made.entry((from, to)).or_insert_with(|| Link {
            luck: Luck::new(draw(draw(self.seed, from), to)),
            own_conditions: None,
            cut: false,
        })
    }
}

impl Network {
    /// A network of perfect links, at time zero.
    pub fn new(seed: u64) -> Network {
        let links = Links { seed, made: BTreeMap::new() };
        Network(Arc::new(Mutex::new(Shared { links, ..Shared::default() })))
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Binds `address` until the endpoint is dropped. An endpoint that held it before loses it.
    pub fn endpoint(&self, address: u64) -> Endpoint {
        let mut shared = self.lock();
        shared.endpoints_made += 1;
        let id = shared.endpoints_made;
        let (uplink, router) = Default::default();
        shared
            .sockets
            .insert(address, Socket { owner: id, first_address: address, inbox: Queue::new(), uplink, router });
        Endpoint { network: self.clone(), id, address, secure: false, max_datagram: 1200 }
    }

    /// The network's clock.
    pub fn time(&self) -> Time {
        self.lock().now
    }

    /// Moves the network's clock. The times that endpoints pass are ignored, since peers' clocks may drift.
    pub fn set_time(&self, now: Time) {
        self.lock().now = now;
    }

    /// Sets the conditions of every link, those given to [`set_link`](Network::set_link) included. Cuts stay.
    pub fn set_conditions(&self, conditions: Conditions) -> Result<(), InvalidConditions> {
        conditions.validate()?;
        let mut shared = self.lock();
        shared.conditions = conditions;
        shared.links.made.values_mut().for_each(|link| link.own_conditions = None);
        Ok(())
    }

    /// Sets the conditions of one direction of one link.
    pub fn set_link(&self, from: u64, to: u64, conditions: Conditions) -> Result<(), InvalidConditions> {
        conditions.validate()?;
        self.lock().links.between(from, to).own_conditions = Some(conditions);
        Ok(())
    }

    /// Cuts or mends one direction of one link. What is already on its way still arrives.
    pub fn set_cut(&self, from: u64, to: u64, cut: bool) {
        self.lock().links.between(from, to).cut = cut;
    }

    /// Makes every link this much slower each way, until it is set again.
    pub fn set_extra_delay(&self, extra: Duration) {
        self.lock().extra_delay = extra;
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network").field("time", &self.time()).finish_non_exhaustive()
    }
}

/// One peer's socket on a [`Network`]. Up to 4,096 datagrams can be waiting or on their way to it; more are lost.
#[derive(Debug)]
pub struct Endpoint {
    network: Network,
    id: u64,
    address: u64,
    secure: bool,
    max_datagram: usize,
}

impl Endpoint {
    /// The address that it has now.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Moves to another address, as when a router forgets a mapping, and loses what is on its way to the old one.
    /// Cuts and conditions still go by the endpoint's first address.
    pub fn rebind(&mut self, address: u64) {
        let mut shared = self.network.lock();
        if let Some(mut socket) = self.unbind(&mut shared) {
            socket.inbox.lose_in_flight(shared.now);
            socket.router = Router::default();
            shared.sockets.insert(address, socket);
            self.address = address;
        }
    }

    /// Sets what [`Transport::is_secure`] says, which is `false` at first.
    pub fn set_secure(&mut self, secure: bool) {
        self.secure = secure;
    }

    /// Sets the largest datagram that it can send, which is 1,200 bytes at first.
    pub fn set_max_datagram(&mut self, bytes: usize) {
        self.max_datagram = bytes;
    }

    fn socket<'a>(&self, shared: &'a mut Shared) -> Option<&'a mut Socket> {
        shared.sockets.get_mut(&self.address).filter(|socket| socket.owner == self.id)
    }

    fn unbind(&self, shared: &mut Shared) -> Option<Socket> {
        self.socket(shared)?;
        shared.sockets.remove(&self.address)
    }
}

impl Transport for Endpoint {
    type Address = u64;

    fn send(&mut self, _: Time, to: &u64, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.max_datagram {
            let cause = format!("a datagram of {} bytes is over the limit of {}", bytes.len(), self.max_datagram);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        let shared = &mut *self.network.lock();
        let Shared { now, extra_delay, conditions, links, sockets, .. } = shared;
        let receiver = sockets.get(to).map_or(*to, |receiver| receiver.first_address);
        let sender = sockets.get_mut(&self.address).filter(|socket| socket.owner == self.id);
        let sender = sender.ok_or(io::ErrorKind::AddrNotAvailable)?;
        let link = links.between(sender.first_address, receiver);
        let conditions = link.own_conditions.as_ref().unwrap_or(conditions);
        sender.router.open(*now, to);
        let queued = sender.uplink.enqueue(conditions, *now, bytes.len()).filter(|_| !link.cut);
        if let Some((queued, receiver)) = queued.zip(sockets.get_mut(to)) {
            let address = &(self.address, conditions.router);
            let sent = Sent { now: *now, extra_delay: *extra_delay + queued, secure: self.secure, address, bytes };
            link.luck.carry(conditions, sent, &mut receiver.inbox);
        }
        Ok(())
    }

    fn receive(&mut self, _: Time, buffer: &mut [u8]) -> io::Result<Option<(u64, usize)>> {
        let mut shared = self.network.lock();
        let now = shared.now;
        let Some(Socket { inbox, router, .. }) = self.socket(&mut shared) else { return Ok(None) };
        let mut arrivals = std::iter::from_fn(|| inbox.pop_into(now, buffer));
        let admitted = arrivals.find(|((from, routed), _)| !routed || router.admits(now, from));
        Ok(admitted.map(|((from, _), length)| (from, length)))
    }

    fn max_datagram(&self) -> usize {
        self.max_datagram
    }

    fn is_secure(&self) -> bool {
        self.secure
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.unbind(&mut self.network.lock());
    }
}
