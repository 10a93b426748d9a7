//! Finds matches on the local network, so that nobody has to type an address.
//!
//! A [`Search`] broadcasts a question twice a second, and each host's [`Beacon`] answers it. A beacon sends nothing
//! unasked. Both use IPv4, need no thread, and never wait for the network.
//!
//! ```no_run
//! use tickback::lan::{Beacon, Search};
//! use tickback::transport::Udp;
//! use tickback::{Clock, Config, Game, Match};
//!
//! fn host(game: impl Game<Input = u8>) -> Result<(), tickback::Error> {
//!     let (socket, config, clock) = (Udp::bind("0.0.0.0:7000")?, Config::default(), Clock::start());
//!     let mut beacon = Beacon::open("Ann's match", &config, socket.local_addr())?;
//!     let mut net = Match::host(game, config, socket)?;
//!     while !net.is_over() {
//!         net.update(clock.now(), 0);
//!         beacon.poll(clock.now(), &net);
//!         clock.sleep_until(net.next_update());
//!     }
//!     Ok(())
//! }
//!
//! // Once a display frame, with a search from `Search::open()`.
//! fn draw_menu(search: &mut Search, clock: &Clock) {
//!     for found in search.poll(clock.now()) {
//!         println!("{} at {}: {} seats free", found.name, found.address, found.free_seats);
//!     }
//! }
//! ```

mod beacon;
mod format;
mod search;
mod system;

pub use beacon::Beacon;
pub use format::Found;
pub use search::Search;

/// The UDP port on which beacons listen, which a host's firewall must leave open.
pub const PORT: u16 = 28417;

/// Datagrams that one poll reads, so that a flood cannot hold up the game.
const READS: usize = 128;
