//! Decides which hellos a peer with a password answers.
//!
//! Each reply lets its dialler test one guess, and until the link opens a right guess looks like a wrong one. So tries
//! are rationed by origin, and a dialler must first show that its address is its own.

use std::collections::BTreeMap;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::keys::{self, Entropy};
use super::wire::{Addr, Allowance};
use crate::Time;

/// Shows that a dialler receives at the origin that it writes from.
pub(super) type Cookie = [u8; 16];

/// All cookies change this often.
const COOKIE_SECONDS: u64 = 64;
/// An origin has this many tries, and earns one back in this time.
const TRIES: (u32, Duration) = (4, Duration::from_secs(60));
/// Origins are spread over this many rations of cheap answers.
const GROUPS: usize = 32;

/// What an origin has done with its tries. Each rank has a rate of its own, and may use those of the ranks below, so
/// those who keep guessing cannot take the turn of someone who has just come.
#[derive(Clone, Copy)]
enum Rank {
    Fresh,
    Tried,
    Spent,
}

/// Leave to answer one hello.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    origin: Addr,
    rate: usize,
}

pub(super) struct Guard {
    secret: [u8; 32],
    salt: u64,
    /// For each [`Rank`].
    rates: [Allowance; 3],
    /// Keeps the key work of one update far below a frame.
    work: Allowance,
    /// The origins that lack tries. The rates bound their number.
    tries: BTreeMap<Addr, Allowance>,
    words: [Allowance; GROUPS],
}

fn seconds(now: Time) -> u64 {
    now.since(Time::ZERO).as_secs()
}

impl Guard {
    pub fn new(entropy: &mut Entropy) -> Guard {
        Guard {
            secret: entropy.secret(),
            salt: entropy.number(),
            rates: [Allowance::new(6, 16), Allowance::new(3, 8), Allowance::new(1, 1)],
            work: Allowance::new(100, 4),
            tries: BTreeMap::new(),
            words: std::array::from_fn(|_| Allowance::new(32, 8)),
        }
    }

    pub fn cookie(&self, now: Time, origin: &Addr, nonce: &[u8]) -> Cookie {
        let period = (seconds(now) / COOKIE_SECONDS).to_le_bytes();
        keys::hmac(&self.secret, &[&period[..], origin, nonce].concat()).as_chunks().0[0]
    }

    /// Counts an answer that takes no key, so that a flood cannot fill the uplink with them. The groups are drawn anew
    /// each second, and no one stays in that of a flooder.
    pub fn may_speak(&mut self, now: Time, origin: &Addr) -> bool {
        let group = xxh3_64_with_seed(origin, self.salt.wrapping_add(seconds(now))) % GROUPS as u64;
        self.words[group as usize].spend(now)
    }

    pub fn turn(&self, now: Time, origin: Addr) -> Option<Turn> {
        let rank = match self.tries.get(&origin).filter(|tries| !tries.is_whole(now)) {
            None => Rank::Fresh,
            Some(tries) if tries.has_whole_one(now) => Rank::Tried,
            Some(_) => Rank::Spent,
        };
        let rate = (rank as usize..self.rates.len()).find(|&rate| self.rates[rate].has_whole_one(now))?;
        self.work.has_whole_one(now).then_some(Turn { origin, rate })
    }

    pub fn take(&mut self, now: Time, turn: Turn) {
        self.work.charge(now, 1);
        self.rates[turn.rate].charge(now, 1);
        self.tries.retain(|_, tries| !tries.is_whole(now));
        let tries = self.tries.entry(turn.origin).or_insert_with(|| Allowance::every(TRIES.1, TRIES.0));
        if tries.has_whole_one(now) {
            tries.charge(now, 1);
        }
    }

    /// The password was right, so that was no guess.
    pub fn give_back(&mut self, turn: Turn) {
        self.rates[turn.rate].refund();
        self.tries.remove(&turn.origin);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transport::Address;

    #[test]
    fn a_newcomer_has_its_turn_among_three_hundred_who_guess_for_ten_minutes() {
        let (mut guard, mut guesses) = (Guard::new(&mut Entropy::new([1; 32])), 0);
        for tenth in 0..6000 {
            let now = Time::from(Duration::from_millis(100 * tenth));
            for origin in 0..300 {
                if let Some(turn) = guard.turn(now, ((origin + tenth * 7) % 300).to_bytes()) {
                    guard.take(now, turn);
                    guesses += 1;
                }
            }
            assert!(guesses <= 25 + tenth && guard.tries.len() <= 300);
            if tenth > 600 && tenth % 100 == 0 {
                let later = |tenths| now + Duration::from_millis(100) * tenths;
                assert!((1..4).any(|tenths| guard.turn(later(tenths), 1000.to_bytes()).is_some()), "{tenth}");
            }
        }
    }

    #[test]
    fn a_cookie_is_for_one_origin_one_dial_and_a_while() {
        let guard = Guard::new(&mut Entropy::new([1; 32]));
        let cookie = |time, origin, nonce| guard.cookie(Duration::from_secs(time).into(), &[origin; 32], &[nonce; 8]);
        assert_eq!(cookie(0, 1, 1), cookie(63, 1, 1));
        assert!([cookie(64, 1, 1), cookie(0, 2, 1), cookie(0, 1, 2)].iter().all(|other| *other != cookie(0, 1, 1)));
    }
}
