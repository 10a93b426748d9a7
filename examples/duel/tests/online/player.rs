//! A player of a game with a big state, as a process that logs how it fares.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use tickback::online::{Request, Room, Status, Wish};
use tickback::state::Tracked;
use tickback::transport::{Transport, Udp};
use tickback::{Absence, Clock, Config, Event, Frame, Game, Match, OnDesync, Phase, Seat, Setup, Tick, Time};

use crate::LOBBY;
use crate::process::eventually;

const WORDS: usize = (1 << 20) / 8;
/// As in the demos, so that the round trip is the link's and not the loop's.
const POLL: Duration = Duration::from_millis(2);
const FAULT: Frame = Frame(240);
const HOST: &str = "192.168.1.2:7000";

/// Set once the fault is in the confirmed state, so that it does not strike again when a repair is played forward.
static SPOILT: AtomicBool = AtomicBool::new(false);

/// From frame 0 on, its state does not compress and has nothing in common with the starting state.
struct Noise {
    /// Whether this copy of the game goes wrong, and so needs the whole state again.
    faulty: bool,
}

impl Game for Noise {
    type State = Tracked<u64>;
    type Input = u16;
    type Effect = ();

    fn id(&self) -> &str {
        "noise"
    }

    fn start(&self, _: &Setup) -> Tracked<u64> {
        Tracked::zeroed(WORDS)
    }

    fn step(&self, state: &mut Tracked<u64>, tick: &mut Tick<'_, Self>) {
        if tick.frame() == Frame(0) || (self.faulty && tick.frame() == FAULT && !SPOILT.load(Relaxed)) {
            let mut rng = tickback::math::Rng::new(tick.frame().0);
            state.iter_mut().for_each(|word| *word = rng.next_u64());
        }
        state[0] = tick.inputs().iter().fold(state[0], |mixed, &input| mixed.rotate_left(5) ^ u64::from(input));
    }
}

/// A clock that all processes share.
pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

/// A tenth of a second of play.
#[derive(Default)]
pub struct Sample {
    pub at: Duration,
    pub frame: u64,
    /// The most frames that were predicted, which shows how late inputs came.
    pub predicted: u64,
    /// The highest that it was, to the other player who stays.
    pub round_trip: Duration,
    /// The most by which the system woke this process late. Time in the engine does not count.
    pub overslept: Duration,
}

impl Sample {
    pub fn parse(line: &str) -> Option<Sample> {
        let mut numbers = line.strip_prefix("sample ")?.split(' ').map(|word| word.parse().ok());
        let (frame, predicted) = (numbers.next()??, numbers.next()??);
        let mut time = || numbers.next()?.map(Duration::from_micros);
        Some(Sample { frame, predicted, at: time()?, round_trip: time()?, overslept: time()? })
    }

    fn log(&self) {
        let [at, round_trip, overslept] = [self.at, self.round_trip, self.overslept].map(|it| it.as_micros());
        let line = format!("sample {} {} {at} {round_trip} {overslept}", self.frame, self.predicted);
        eprintln!("{line}");
    }
}

/// The role is the number of seats, and then `host`, `room`, or `join` with an address or link and perhaps a seat token.
/// In a match of two, the guest's game is faulty.
pub fn run(role: &str) {
    let (seats, role) = role.split_once(' ').unwrap();
    let (words, mut config) = (Vec::from_iter(role.splitn(3, ' ')), Config::default());
    (config.seats, config.absence, config.on_desync) = (seats.parse().unwrap(), Absence::Continue, OnDesync::TrustHost);
    let game = Noise { faulty: config.seats == 2 && words[0] == "join" };
    config.token = words.get(2).map(|token| token.parse().unwrap());
    match words[..] {
        ["host"] => {
            let socket = Udp::bind("0.0.0.0:7000").unwrap();
            eprintln!("players come to {HOST}");
            play(Match::host(game, config, socket).unwrap());
        }
        ["join", HOST, ..] => {
            play(Match::join(game, config, Udp::bind("0.0.0.0:0").unwrap(), HOST.parse().unwrap()).unwrap())
        }
        _ => {
            let wish = words.get(1).map_or(Wish::Private, |link| Wish::Join(link.parse().unwrap()));
            let mut room = Room::open(&game, &config, Request::new(LOBBY, wish)).unwrap();
            eprintln!("players come to {}\nin the lobby", eventually("a room", || room.link()));
            eventually("the room fills", || (room.poll().unwrap() == Status::Ready).then_some(()));
            play(room.start(game, config).unwrap());
        }
    }
}

fn play<T: Transport>(mut net: Match<Noise, T>) {
    let (clock, mut sample, mut due, mut waits) = (Clock::start(), Sample::default(), Time::ZERO, false);
    while !net.is_over() {
        net.update_with(clock.now(), |seat, frame| (frame.0 / (7 + u64::from(seat.0))) as u16);
        if net.phase() == Phase::Lobby && !std::mem::replace(&mut waits, true) {
            eprintln!("in the lobby");
        }
        if net.confirmed_frame() > FAULT && net.game().faulty && !SPOILT.swap(true, Relaxed) {
            eprintln!("spoilt");
        }
        while let Some(event) = net.next_event() {
            eprintln!("{event:?}");
            if event == Event::Started {
                eprintln!("seat token {}", net.seat_token().unwrap());
            }
        }
        let other = net.peers().into_iter().find(|peer| !peer.local && !peer.seats.contains(Seat(2)));
        sample.round_trip = sample.round_trip.max(other.map_or(Duration::ZERO, |peer| peer.round_trip));
        sample.predicted = sample.predicted.max(net.frame().since(net.confirmed_frame()));
        if clock.now() >= due && net.phase() == Phase::Playing {
            due = clock.now() + Duration::from_millis(100);
            Sample { at: now(), frame: net.frame().0, ..std::mem::take(&mut sample) }.log();
        }
        let done = clock.now();
        let wake = net.next_update().clamp(done, done + POLL);
        clock.sleep_until(wake);
        sample.overslept = sample.overslept.max(clock.now().since(wake));
    }
}
