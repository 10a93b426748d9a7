//! What it costs one core to referee 200 duels on one UDP port.
//!
//! The players run in this process too, on loopback sockets of their own. Time is virtual, and only the server's polls
//! are on the stopwatch, with their system calls.

use std::time::{Duration, Instant};

use duel::{Bot, Duel};
use tickback::party::{Party, Phase, Server};
use tickback::transport::Udp;
use tickback::{Config, Seat, Time};

const DUELS: usize = 200;
/// The server polls four times a frame, and a quarter of the players update before each poll.
const QUARTER: Duration = Duration::from_nanos(1_000_000_000 / 240);
const SECONDS: u32 = 10;

struct Hall {
    server: Server<Duel>,
    players: Vec<(Party<Duel>, Bot)>,
    quarters: u32,
}

impl Hall {
    /// Returns the server's time.
    fn run_a_quarter(&mut self) -> Duration {
        self.quarters += 1;
        let now = Time::from(QUARTER * self.quarters);
        for (party, bot) in self.players.iter_mut().skip(self.quarters as usize % 4).step_by(4) {
            let input = party.current().and_then(|net| net.state()).map(|world| bot.play(world)).unwrap_or_default();
            party.update(now, input);
            party.current_mut().into_iter().for_each(|net| net.events().for_each(drop));
            if party.phase() == Phase::Lobby {
                party.set_ready(true).unwrap();
            }
        }
        let start = Instant::now();
        self.server.poll(now);
        for party in self.server.parties() {
            party.events().for_each(drop);
            party.current_mut().into_iter().for_each(|net| net.events().for_each(drop));
        }
        start.elapsed()
    }

    /// Each match's frames, and the inputs that came too late in all.
    fn progress(&mut self) -> (Vec<u64>, u64) {
        let matches = self.server.parties().filter_map(|party| party.current());
        let (frames, late): (_, Vec<_>) = matches.map(|net| (net.confirmed_frame().0, net.stats().substituted)).unzip();
        (frames, late.iter().sum())
    }
}

fn main() {
    let (socket, mut config) = (Udp::bind("127.0.0.1:0").unwrap(), Config::default());
    config.settings = Duel::ENDLESS.into();
    let (address, server) = (socket.local_addr(), Server::new(Duel, config.clone(), socket).unwrap());
    let player = |number: usize| {
        config.party_code = (number / 2).to_string();
        let party = Party::join(Duel, config.clone(), Udp::bind("127.0.0.1:0").unwrap(), address).unwrap();
        (party, Bot::new(number as u64, Seat(number as u8 % 2)))
    };
    let mut hall = Hall { server, players: (0..2 * DUELS).map(player).collect(), quarters: 0 };
    while hall.progress().0.iter().filter(|&&frames| frames > 60).count() < DUELS {
        assert!(hall.quarters < 240 * 30, "the duels do not start");
        (0..60).for_each(|_| _ = hall.run_a_quarter());
    }

    let before = hall.progress();
    let mut polls = Vec::from_iter((0..240 * SECONDS).map(|_| hall.run_a_quarter()));
    let after = hall.progress();
    let slowest = after.0.iter().zip(&before.0).map(|(after, before)| after - before).min().unwrap();
    assert!(slowest + 1 >= u64::from(60 * SECONDS), "every duel must run at full speed");
    polls.sort();
    let share = polls.iter().sum::<Duration>().as_secs_f64() / f64::from(SECONDS);
    println!("{DUELS} encrypted duels for {SECONDS} s, with a poll every {QUARTER:.1?}");
    println!("share of one core   {:.1}%", share * 100.0);
    println!(
        "a poll              {:.2?} at the median, {:.2?} at the 99th percentile",
        polls[polls.len() / 2],
        polls[polls.len() * 99 / 100]
    );
    println!("inputs substituted  {} of {}", after.1 - before.1, 2 * DUELS as u32 * 60 * SECONDS);
}
