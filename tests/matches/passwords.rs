//! What a password keeps from those who guess it, record it, or carry the match.

use tickback::transport::Transport;
use tickback::{Config, End, Event, Frame, Match, Phase, Refusal, Seat, Time, lab};

use crate::rig::*;

fn with(password: &str, change: impl FnOnce(&mut Config)) -> Config {
    config(|it| {
        it.password = Some(password.into());
        change(it);
    })
}

/// Guests with wrong passwords, each at an address of its own.
struct Guessers {
    guests: Vec<(u64, Match<Mix, tickback::transport::Endpoint>)>,
    started: u64,
}

impl Guessers {
    fn new(table: &Table, count: u64) -> Guessers {
        let mut guessers = Guessers { guests: Vec::new(), started: 0 };
        (1000..1000 + count).for_each(|address| guessers.start(table, address));
        guessers
    }

    fn start(&mut self, table: &Table, address: u64) {
        self.started += 1;
        let mut config = with(&format!("guess {}", self.started), |_| ());
        lab::repeatable(&mut config, 1000 + self.started);
        self.guests.push((address, Match::join(MIX, config, table.network.endpoint(address), 0).unwrap()));
    }

    /// Plays one frame. Returns the addresses of those who learnt that their guess is wrong.
    fn step(&mut self, table: &mut Table) -> Vec<u64> {
        table.step(FRAME, busy);
        self.guests.iter_mut().for_each(|(_, guest)| guest.poll(table.now));
        let refused = Phase::Ended(End::Refused(Refusal::Password));
        self.guests.extract_if(.., |(_, guest)| guest.phase() == refused).map(|(address, _)| address).collect()
    }
}

#[test]
fn a_crowd_gets_four_guesses_in_an_update_and_ten_a_second() {
    for role in [Role::Host, Role::Referee] {
        let mut table = Table::new(link(0, 0.0));
        table.add(MIX, role, with("sesame", |_| ()));
        let mut guessers = Guessers::new(&table, 100);
        let verdicts: Vec<_> = (0..180).map(|_| guessers.step(&mut table).len()).collect();
        assert!(verdicts.iter().all(|&count| count <= 4), "{verdicts:?}");
        assert!((30..=25 + 3 * 10).contains(&verdicts.iter().sum::<usize>()), "{verdicts:?}");
        assert!(table.peers[0].events.contains(&Event::Refused(Refusal::Password)));
    }
}

#[test]
fn those_who_know_the_password_get_in_while_others_keep_guessing() {
    for role in [Role::Host, Role::Referee] {
        let mut table = Table::new(link(40, 0.0));
        table.add(MIX, role, with("sesame", |it| (it.seats, it.start_with) = (3, Some(2))));
        let (mut guessers, mut verdicts) = (Guessers::new(&table, 12), 0);
        let mut flood = |table: &mut Table, frames| {
            for _ in 0..frames {
                for address in guessers.step(table) {
                    verdicts += 1;
                    guessers.start(table, address);
                }
            }
        };
        flood(&mut table, 60);
        // Guests in the lobby, a late joiner, and a spectator.
        for comer in [Role::Join(0), Role::Join(0), Role::Join(0), Role::Watch(0)] {
            if !matches!((role, comer, table.peers.len()), (Role::Host, Role::Join(_), 3)) {
                table.add(MIX, comer, with("sesame", |_| ()));
                flood(&mut table, 90);
                assert_ne!(table.peers.last().unwrap().net.phase(), Phase::Connecting);
            }
        }
        assert!(table.peers.iter().all(|peer| peer.net.confirmed_frame() > Frame(100)));
        flood(&mut table, 600);
        assert!(verdicts <= 12 * 4 + 18, "four tries each, and then one a second for them all: {verdicts}");
    }
}

#[test]
fn a_flood_of_hellos_draws_few_answers() {
    let mut table = Table::new(link(0, 0.0));
    table.add(MIX, Role::Host, with("sesame", |_| ()));
    table.add(MIX, Role::Join(9), with("guess", |_| ()));
    table.add(MIX, Role::Join(9), config(|_| ()));
    table.step(FRAME, busy);
    for (peer, address) in [(1, 100), (2, 101)] {
        let (hello, mut stranger) =
            (table.peers[peer].tamper.lock().unwrap().sent[0].clone(), table.network.endpoint(address));
        (0..200).for_each(|_| stranger.send(Time::ZERO, &0, &hello).unwrap());
        table.step(ms(500), busy);
        let answers = std::iter::from_fn(|| stranger.receive(Time::ZERO, &mut [0; 1200]).unwrap()).count();
        assert!((1..=8).contains(&answers), "{answers}");
    }
}

/// Whatever else depended on the password could be computed for each guess, and compared with the recording.
#[test]
fn only_a_blinded_point_in_a_hello_depends_on_the_password() {
    let [one, other] = ["sesame", "barley"].map(|password| {
        let mut table = Table::new(link(0, 0.0));
        table.add(MIX, Role::Host, with("sesame", |_| ()));
        table.add(MIX, Role::Join(0), with(password, |_| ()));
        table.run(ms(200), busy);
        let sent = &table.peers[1].tamper.lock().unwrap().sent;
        sent.iter().rfind(|datagram| datagram[0] == 0x80).unwrap().clone()
    });
    let differing: Vec<_> = (0..one.len() - 8).filter(|&at| one[at] != other[at]).collect();
    assert!(differing.last().unwrap() - differing[0] < 32, "{differing:?}");
}

#[test]
fn whoever_carries_a_secure_transport_cannot_read_a_match_with_a_password() {
    for role in [Role::Host, Role::Referee] {
        let mut table = Table::new(link(20, 0.0));
        table.secure = true;
        table.add(MIX, role, with("sesame", |_| ()));
        let guests = if matches!(role, Role::Host) { 1 } else { 2 };
        (0..guests).for_each(|_| table.add(MIX, Role::Join(0), with("sesame", |_| ())));
        table.add(MIX, Role::Watch(0), with("sesame", |_| ()));
        table.run(ms(600), busy);
        let seat: Seat = table.peers[1].net.local_seats().iter().next().unwrap();
        table.peers[1].net.send_command(seat, b"attack at dawn").unwrap();
        table.run(ms(600), busy);
        for peer in &table.peers {
            assert_eq!(peer.net.confirmed_state().unwrap().commands, 1);
            assert!(peer.tamper.lock().unwrap().sent.concat().windows(14).all(|bytes| bytes != b"attack at dawn"));
        }
    }
}

#[test]
fn sixteen_with_a_password_form_a_mesh_over_a_lossy_link() {
    let mut table =
        Table::of(16, link(100, 0.05), |it| (it.password, it.frame_limit) = (Some("sesame".into()), Some(Frame(60))));
    let wait = table.run_until(busy, |table| table.peers.iter().all(|peer| peer.net.confirmed_frame() > Frame(10)));
    assert!(wait < ms(3000), "{wait:?}");
    assert_eq!(table.finish(busy), offline(16, 60, busy));
}

#[test]
fn a_config_shows_no_secret() {
    let (id, key) = ("1122334455667788", "ab".repeat(32));
    let mut config = with("sesame", |it| it.token = format!("tickback-seat 1 {id} {key}").parse().ok());
    let shown = |config: &Config| format!("{config:?}{config:#?}{config:x?}");
    for secret in ["sesame", id, "abab", "ab, ab"] {
        assert!(!shown(&config).contains(secret), "{}", shown(&config));
    }
    assert!(shown(&config).contains("seats: 2") && shown(&config).contains("password: Some("));
    // Every key of the peer follows from its entropy.
    let [one, other] = [1, 2].map(|seed| {
        lab::repeatable(&mut config, seed);
        shown(&config)
    });
    assert_eq!(one, other);
}
