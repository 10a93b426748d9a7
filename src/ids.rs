//! The names that every other module shares: frames, seats, peers and times.

use std::fmt;
use std::ops::{Add, AddAssign, BitAnd, BitOr, Sub};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// One step of the simulation, counted from 0. "The state at frame `n`" is the state after `n` steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Frame(pub u64);

impl Frame {
    /// The frames from `earlier` to this one, or 0 if `earlier` is later.
    pub const fn since(self, earlier: Frame) -> u64 {
        self.0.saturating_sub(earlier.0)
    }

    /// The frames from this one up to, but not including, `end`.
    pub(crate) fn until(self, end: Frame) -> impl DoubleEndedIterator<Item = Frame> {
        (self.0..end.0).map(Frame)
    }
}

/// Saturates.
impl Add<u64> for Frame {
    type Output = Frame;
    fn add(self, frames: u64) -> Frame {
        Frame(self.0.saturating_add(frames))
    }
}

impl AddAssign<u64> for Frame {
    fn add_assign(&mut self, frames: u64) {
        *self = *self + frames;
    }
}

/// Stops at frame 0.
impl Sub<u64> for Frame {
    type Output = Frame;
    fn sub(self, frames: u64) -> Frame {
        Frame(self.0.saturating_sub(frames))
    }
}

/// A player's place in a match, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Seat(pub u8);

impl Seat {
    /// The seat as an array index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of seats.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Seats(pub(crate) u16);

impl Seats {
    /// The empty set.
    pub const NONE: Seats = Seats(0);

    /// Seats 0 to `count - 1`, 16 at most.
    pub const fn first(count: usize) -> Seats {
        if count >= 16 { Seats(u16::MAX) } else { Seats((1 << count) - 1) }
    }

    /// The set that has seat `n` if bit `n` is 1.
    pub const fn from_bits(bits: u16) -> Seats {
        Seats(bits)
    }

    /// The set as bits, with seat 0 the lowest.
    pub const fn to_bits(self) -> u16 {
        self.0
    }

    /// Whether `seat` is in the set.
    pub const fn contains(self, seat: Seat) -> bool {
        seat.0 < 16 && self.0 >> seat.0 & 1 == 1
    }

    /// The number of seats in the set.
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether the set is empty.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Adds a seat, unless it is past 15.
    pub fn insert(&mut self, seat: Seat) {
        *self = *self | seat.into();
    }

    /// Takes a seat out.
    pub fn remove(&mut self, seat: Seat) {
        *self = *self - seat.into();
    }

    /// The seats in rising order.
    pub fn iter(self) -> SeatsIter {
        SeatsIter(self.0)
    }
}

/// The seats of a set, in rising order.
#[derive(Clone, Debug)]
pub struct SeatsIter(u16);

impl Iterator for SeatsIter {
    type Item = Seat;

    #[inline]
    fn next(&mut self) -> Option<Seat> {
        let seat = (self.0 != 0).then(|| Seat(self.0.trailing_zeros() as u8));
        self.0 &= self.0.wrapping_sub(1);
        seat
    }
}

impl IntoIterator for Seats {
    type Item = Seat;
    type IntoIter = SeatsIter;

    fn into_iter(self) -> SeatsIter {
        self.iter()
    }
}

/// The set of one seat. It is empty for a seat past 15.
impl From<Seat> for Seats {
    fn from(seat: Seat) -> Seats {
        Seats(1u16.checked_shl(seat.0.into()).unwrap_or(0))
    }
}

impl FromIterator<Seat> for Seats {
    fn from_iter<I: IntoIterator<Item = Seat>>(seats: I) -> Seats {
        seats.into_iter().fold(Seats::NONE, |set, seat| set | seat.into())
    }
}

impl BitOr for Seats {
    type Output = Seats;
    fn bitor(self, other: Seats) -> Seats {
        Seats(self.0 | other.0)
    }
}

impl BitAnd for Seats {
    type Output = Seats;
    fn bitand(self, other: Seats) -> Seats {
        Seats(self.0 & other.0)
    }
}

impl Sub for Seats {
    type Output = Seats;
    fn sub(self, other: Seats) -> Seats {
        Seats(self.0 & !other.0)
    }
}

impl fmt::Debug for Seats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|seat| seat.0)).finish()
    }
}

/// Such as `0, 2`, or `none`.
impl fmt::Display for Seats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seats = Vec::from_iter(self.iter().map(|seat| seat.to_string())).join(", ");
        f.pad(if self.is_empty() { "none" } else { &seats })
    }
}

/// One machine's stay in a match. The host is 0, and a peer that returns gets a new, higher id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PeerId(pub u32);

macro_rules! display_as_number {
    ($($id:ty),*) => {$(
        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
display_as_number!(Frame, Seat, PeerId);

/// A moment on the caller's clock, which may start anywhere.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    /// The moment at which the clock started.
    pub const ZERO: Time = Time(0);

    /// The time from `earlier` to this moment, or zero if `earlier` is later.
    pub const fn since(self, earlier: Time) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }

    /// The moment `span` before this one, or the clock's start.
    pub(crate) fn earlier(self, span: Duration) -> Time {
        Time(self.0.saturating_sub(Time::from(span).0))
    }
}

/// The moment this long after the clock started.
impl From<Duration> for Time {
    fn from(elapsed: Duration) -> Time {
        Time(u64::try_from(elapsed.as_nanos()).unwrap_or(u64::MAX))
    }
}

/// The time since the clock started.
impl From<Time> for Duration {
    fn from(moment: Time) -> Duration {
        moment.since(Time::ZERO)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Time({:?})", Duration::from(*self))
    }
}

/// Saturates.
impl Add<Duration> for Time {
    type Output = Time;
    fn add(self, span: Duration) -> Time {
        Time(self.0.saturating_add(Time::from(span).0))
    }
}

impl AddAssign<Duration> for Time {
    fn add_assign(&mut self, span: Duration) {
        *self = *self + span;
    }
}

/// The billionths of a frame a second by which an exact tick rate differs from the nearest whole one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trim(i32);

impl Trim {
    /// Parts an exact rate.
    pub fn split(rate: f64) -> (u32, Trim) {
        (rate.round() as u32, Trim(((rate - rate.round()) * 1e9).round() as i32))
    }

    pub fn is_valid(self) -> bool {
        self.0.unsigned_abs() <= 500_000_000
    }

    /// The exact rate, in frames a second.
    pub fn on(self, whole: u32) -> f64 {
        (f64::from(whole) * 1e9 + f64::from(self.0)) / 1e9
    }
}
