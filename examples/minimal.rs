//! A whole networked game: two peers race to 100 over loopback UDP.

use tickback::transport::Udp;
use tickback::{Clock, Config, Event, Game, Match, Setup, Tick};

struct Race;

impl Game for Race {
    type State = [u32; 2];
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "race"
    }

    fn start(&self, _: &Setup) -> [u32; 2] {
        [0, 0]
    }

    fn step(&self, positions: &mut [u32; 2], tick: &mut Tick<'_, Self>) {
        for (seat, &pace) in tick.players() {
            let position = &mut positions[seat.index() % 2];
            *position = position.saturating_add(pace.into());
            if *position >= 100 {
                tick.finish(seat);
            }
        }
    }
}

fn play(mut net: Match<Race>, pace: u8) {
    let clock = Clock::start();
    while !net.is_over() {
        net.update(clock.now(), pace);
        while let Some(event) = net.next_event() {
            if let (Event::Finished(winners), Some(positions)) = (event, net.state()) {
                println!("seat {winners} wins at {positions:?}");
            }
        }
        clock.sleep_until(net.next_update());
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let socket = Udp::bind("127.0.0.1:0")?;
    let guest = Match::join(Race, Config::default(), Udp::bind("127.0.0.1:0")?, socket.local_addr())?;
    let host = Match::host(Race, Config::default(), socket)?;
    std::thread::scope(|threads| {
        threads.spawn(|| play(guest, 3));
        play(host, 2);
    });
    Ok(())
}

#[test]
fn it_finishes() {
    main().unwrap();
}
