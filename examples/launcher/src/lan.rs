//! Matches on the local network: being listed, the `list` command, and `--lan`.

use std::net::SocketAddr;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use tickback::lan::{Beacon, Found, PORT, Search};
use tickback::{Clock, Config, Error, Game, Time};

use crate::cli::Opening;
use crate::failure::{Failure, say};
use crate::{Demo, platform, report};

/// Three questions, so that one lost broadcast hides no match.
const SETTLE: Duration = Duration::from_millis(1200);
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

/// The beacon of a match that listens at `address`. A match that cannot be listed is played all the same.
pub(crate) fn beacon(
    opening: &Opening,
    name: Option<&str>,
    config: &Config,
    address: SocketAddr,
) -> Result<Option<Beacon>, Failure> {
    if opening.unlisted || address.ip().is_loopback() {
        return Ok(None);
    }
    match Beacon::open(&name.map_or_else(machine_name, String::from), config, address) {
        Ok(beacon) => Ok(Some(beacon)),
        Err(error @ Error::Setting { name: "name", .. }) => Err(error.into()),
        Err(error) => {
            say(format_args!("the match is not listed on the local network: {error}"));
            Ok(None)
        }
    }
}

fn machine_name() -> String {
    let name = std::env::var("COMPUTERNAME").or_else(|_| std::fs::read_to_string("/etc/hostname"));
    let name = name.as_deref().map_or("", str::trim);
    name[..name.floor_char_boundary(64)].into()
}

/// The matches of `game`, a while after some of them are `enough`, or when patience runs out.
fn look(game: &impl Game, enough: impl Fn(&[Found]) -> bool) -> Result<Vec<Found>, Failure> {
    let (mut search, clock, mut end) = (Search::open()?, Clock::start(), None);
    loop {
        let now = clock.now();
        let found: Vec<_> = search.poll(now).filter(|it| it.game == game.id()).cloned().collect();
        end = end.or(enough(&found).then_some(now + SETTLE));
        if now >= end.unwrap_or(Time::ZERO + PATIENCE) {
            return Ok(found);
        }
        sleep(POLL);
    }
}

fn line(found: &Found) -> String {
    let Found { address, free_seats, seats, name, version, .. } = found;
    let state = if found.started { "playing" } else { "waiting" };
    let password = if found.needs_password { "  password" } else { "" };
    format!("{address}  {state}  {free_seats} of {seats} seats free  version {version}{password}  {name:?}")
}

pub(crate) fn list<D: Demo>(demo: &D, json: bool) -> Result<(), Failure> {
    let found = look(&demo.game(), |_| true)?;
    if json {
        let object = |it: &Found| {
            json!({
                "address": it.address, "name": it.name, "version": it.version, "seats": it.seats,
                "free_seats": it.free_seats, "needs_password": it.needs_password, "started": it.started,
            })
        };
        return Ok(report::print(&json!({ "matches": Vec::from_iter(found.iter().map(object)) }), true)?);
    }
    if found.is_empty() {
        say("there is no match on the local network");
    }
    Ok(platform::print(&found.iter().map(|it| line(it) + "\n").collect::<String>())?)
}

/// The address of the one match that this peer can enter.
pub(crate) fn choose(game: &impl Game, config: &Config, spectator: bool) -> Result<SocketAddr, Failure> {
    let has_password = config.password.as_ref().is_some_and(|it| !it.is_empty());
    let obstacle = |it: &Found| match it {
        _ if it.version != game.version() => Some("it is of another version"),
        // A player who returns may find its seat still taken by its former self.
        _ if it.free_seats == 0 && !spectator && !(it.started && config.token.is_some()) => Some("it is full"),
        _ if it.needs_password && !has_password => Some("it needs --password"),
        _ if has_password && !it.needs_password => Some("it takes no --password"),
        _ => None,
    };
    say("looking for matches on the local network");
    let found = look(game, |found| found.iter().any(|it| obstacle(it).is_none()))?;
    for it in &found {
        say(format_args!("found {}{}", line(it), obstacle(it).map_or(String::new(), |cause| format!(", but {cause}"))));
    }
    let open: Vec<_> = found.iter().filter(|it| obstacle(it).is_none()).collect();
    Err(Failure::Other(match open[..] {
        [only] => return Ok(only.address),
        [] if found.is_empty() => {
            format!("no match was found on the local network; its host's firewall must let in UDP port {PORT}")
        }
        [] => "no match on the local network can be entered".into(),
        _ => format!("there are {} matches on the local network; give one's address in place of --lan", open.len()),
    }))
}
