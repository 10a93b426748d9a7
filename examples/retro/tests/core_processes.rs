//! The `retro` program, run as a user runs it, over loopback.

#[path = "../../launcher/testing/process.rs"]
mod process;
mod roms;
mod venue;

use std::fs;

use process::{BAD_LINK, agree};
use roms::{BSNES, GAMBATTE, NESTOPIA, System};
use venue::Venue;

fn survives_a_crash(system: System) {
    let venue = Venue::new(system);
    process::survives_a_crash(|arguments| venue.start(arguments), "--run-ahead 1");
}

#[test]
fn nestopia_survives_a_crash() {
    survives_a_crash(NESTOPIA);
}

#[test]
fn gambatte_survives_a_crash() {
    survives_a_crash(GAMBATTE);
}

#[test]
fn bsnes_survives_a_crash() {
    survives_a_crash(BSNES);
}

#[test]
fn a_guest_joins_a_game_in_progress() {
    let venue = Venue::new(NESTOPIA);
    // With no last frame the host is still playing whenever the guest arrives, and an error would end either.
    let (mut host, address) = venue.host("--start-alone --on-desync end --record match.replay");
    host.expect("the match is on");
    let mut guest = venue.start(&format!("join {address} {BAD_LINK}"));
    let seated: u64 = host.expect("player 2 joined at frame ").parse().unwrap();
    guest.expect("the match is on");
    assert!(seated > 0);
}

#[test]
fn everyone_starts_from_the_hosts_state_file() {
    let venue = Venue::new(GAMBATTE);
    let game = retro::Retro::new(GAMBATTE.cartridge(&venue.path(""), None));
    let mut machine = tickback::Game::start(&game, &tickback::Setup::new(2));
    (0..50).for_each(|pad| machine.run([pad, 0], false));
    machine.with_saved(|state| game.cartridge().write_state(&venue.path("state"), state)).unwrap().unwrap();
    fs::write(venue.path("script"), "1 0\n10 80\n100 0\n".repeat(20)).unwrap();
    let offline = venue.run("offline --inputs script --frames 60 --state state").finished();
    assert_ne!(offline["checksum"], venue.run("offline --inputs script --frames 60").finished()["checksum"]);
    let (host, address) = venue.host("--inputs script --frames 60 --state state");
    let guest = venue.start(&format!("join {address} --inputs script {BAD_LINK}"));
    agree(&[offline, host.wait().finished(), guest.wait().finished()]);
}

#[test]
fn another_core_or_rom_is_refused() {
    let venue = Venue::new(NESTOPIA);
    let mut rom = (NESTOPIA.rom)();
    rom[0x2000] ^= 1;
    fs::write(venue.path("other.nes"), rom).unwrap();
    GAMBATTE.write_rom(&venue.path(""));
    let label = |name| retro::Cartridge::open(&NESTOPIA.core(), &venue.path(name), None).unwrap().label().to_owned();
    let (ours, other) = (label("lamps.nes"), label("other.nes"));
    assert_ne!(ours, other);

    let (_host, address) = venue.host("");
    venue.run(&format!("join {address} --rom other.nes")).fails(&["refused", &ours, &other]);
    let handheld = format!("--core {} --rom lamps.gb", GAMBATTE.core().display());
    venue.run(&format!("join {address} {handheld}")).fails(&["refused", "Nestopia", "ambatte"]);
    venue.run(&format!("join {address} --settle always")).fails(&["refused", "settle never", "settle always"]);
    venue.run("offline --frames 5 --record short.replay").finished();
    venue.run("replay short.replay --rom other.nes").fails(&["it is a replay of", &ours, &other]);
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let venue = Venue::new(NESTOPIA);
    let fails = |options: &str, causes: &[&str]| venue.run(&format!("offline --frames 1 {options}")).fails(causes);
    fs::write(venue.path("junk.nes"), [0x55; 5000]).unwrap();
    fs::write(venue.path("empty.nes"), []).unwrap();
    fails("--core missing.so", &["the core \"missing.so\"", "No such file"]);
    fails("--core .", &["the core", "not a regular file"]);
    fails("--core junk.nes", &["the core \"junk.nes\"", "invalid ELF header"]);
    fails(&format!("--core /usr/lib/{}-linux-gnu/libm.so.6", std::env::consts::ARCH), &["no libretro core"]);
    fails("--rom missing.nes", &["the ROM \"missing.nes\"", "No such file"]);
    fails("--rom empty.nes", &["the ROM", "it is empty"]);
    fails("--rom junk.nes", &["the ROM \"junk.nes\"", "cannot load it"]);
    fails(&format!("--core {}", BSNES.core().display()), &["the ROM", "takes only files that end in sfc"]);
    fails("--state missing", &["the state \"missing\"", "No such file"]);
    fails("--state junk.nes", &["the state", "not a state"]);

    let (ours, theirs) = (NESTOPIA.cartridge(&venue.path(""), None), GAMBATTE.cartridge(&venue.path(""), None));
    theirs.write_state(&venue.path("foreign"), theirs.first_state()).unwrap();
    fails("--state foreign", &["it is for", theirs.label()]);
    ours.write_state(&venue.path("nonsense"), &[7; 5000]).unwrap();
    fails("--state nonsense", &["the state \"nonsense\"", "refuses it"]);
}
