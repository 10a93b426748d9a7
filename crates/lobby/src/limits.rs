//! What keeps one client or address from taking it all.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use tickback::signalling::Refusal;

/// An IPv4 address, or the IPv6 /64 that one subscriber has all of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin(IpAddr);

impl From<IpAddr> for Origin {
    fn from(ip: IpAddr) -> Origin {
        Origin(match ip.to_canonical() {
            IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
            v4 => v4,
        })
    }
}

/// Counts clients or rooms, in all and by origin.
pub struct Quota {
    most: usize,
    most_each: usize,
    total: usize,
    each: HashMap<Origin, usize>,
}

impl Quota {
    pub fn new(most: usize, most_each: usize) -> Quota {
        Quota { most, most_each, total: 0, each: HashMap::new() }
    }

    pub fn total(&self) -> usize {
        self.total
    }

    pub fn take(&mut self, origin: Origin) -> Result<(), Refusal> {
        if self.each.get(&origin).is_some_and(|&count| count >= self.most_each) {
            return Err(Refusal::Quota);
        }
        if self.total >= self.most {
            return Err(Refusal::Busy);
        }
        *self.each.entry(origin).or_default() += 1;
        self.total += 1;
        Ok(())
    }

    pub fn give_back(&mut self, origin: Origin) {
        if let Some(count) = self.each.remove(&origin) {
            self.total -= 1;
            self.each.extend((count > 1).then_some((origin, count - 1)));
        }
    }
}

/// A client's rate of messages: 20 a second, and 600 at once. Each whole KiB counts as one more.
pub struct Pace {
    /// When all that was sent has been paid off.
    even: Instant,
}

impl Pace {
    const COST: Duration = Duration::from_millis(50);
    const BURST: u32 = 600;

    pub fn new() -> Pace {
        Pace { even: Instant::now() }
    }

    pub fn count(&mut self, bytes: usize) -> Result<(), Refusal> {
        let now = Instant::now();
        self.even = self.even.max(now) + Self::COST * (1 + bytes as u32 / 1024);
        if self.even > now + Self::COST * Self::BURST { Err(Refusal::TooFast) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subscriber_is_one_origin() {
        let origin = |text: &str| Origin::from(text.parse::<IpAddr>().unwrap());
        assert_eq!(origin("2001:db8::1"), origin("2001:db8::ffff:2"));
        assert_ne!(origin("2001:db8::1"), origin("2001:db8:0:1::1"));
        assert_eq!(origin("::ffff:192.0.2.1"), origin("192.0.2.1"));
        assert_ne!(origin("::ffff:192.0.2.1"), origin("::ffff:192.0.2.2"));
    }
}
