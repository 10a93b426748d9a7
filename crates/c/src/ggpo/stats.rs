//! The engine's figures as GGPO's.

use std::ffi::c_int;
use std::time::Duration;

use super::abi::{MAX_PLAYERS, NetworkStats};
use super::world::Net;

/// The bytes of IP and UDP in each datagram.
const HEADERS: u64 = 28;

/// Each player's, for a match that has been `running` so long. Those of a player with no link are zero.
pub(super) fn measure(
    net: &Net,
    seating: &[usize],
    spectators: c_int,
    running: Duration,
) -> [NetworkStats; MAX_PLAYERS] {
    let (peers, totals, mut all) = (net.peers(), net.stats(), [NetworkStats::default(); _]);
    // Every link carries much the same.
    let links = f64::from(peers.len() as c_int - 1 + spectators).max(1.0);
    let bits = 8 * (totals.bytes_sent + HEADERS * totals.packets_sent);
    let kbps_sent = (bits as f64 / 1000.0 / links / running.as_secs_f64().max(1.0)).round() as c_int;
    let rate = net.setup().map_or(0.0, |setup| setup.tick_rate.into());
    for peer in peers.iter().filter(|peer| !peer.local) {
        let ahead = peer.advantage.round() as c_int;
        let stats = NetworkStats {
            send_queue_len: (peer.round_trip.as_secs_f64() * rate).ceil() as c_int,
            recv_queue_len: net.frame().since(net.confirmed_frame()) as c_int,
            ping: peer.round_trip.as_millis() as c_int,
            kbps_sent,
            local_frames_behind: -ahead,
            remote_frames_behind: ahead,
        };
        peer.seats.iter().filter_map(|seat| seating.get(seat.index())).for_each(|&player| all[player] = stats);
    }
    all
}
