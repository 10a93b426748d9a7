//! Turns a command into the peers of this process.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use tickback::input::Script;
use tickback::replay::Recorder;
use tickback::transport::{Conditions, Impaired, Udp};
use tickback::{Backend, Config, Frame, Match, OnDesync, Setup};

use crate::checks::Plan;
use crate::cli::{Cli, Command, Destination, DesyncPolicy, LinkOptions, Options, Session, Visit};
use crate::failure::{Failure, say};
use crate::peer::Peer;
use crate::seat_file::SeatFile;
use crate::{Demo, InputOf, Screen, Table, Wire, headless, lan, replays};

pub(crate) fn run<D: Demo, S: Screen<D>>(cli: Cli<D>) -> Result<(), Failure> {
    let Cli { command, mut demo, options, link } = cli;
    demo.prepare().map_err(|error| Failure::Other(error.to_string()))?;
    let mut config = config(&demo, &options)?;
    let conditions = conditions(&link, command.is_none())?;
    let script = options.inputs.as_deref().map(read_script::<D>).transpose()?.map(Rc::new);
    let plan = || Plan::new(&demo, endless(&demo, &config), script.as_deref(), &options);
    let recorder = match &command {
        Some(Command::Check | Command::Cost) if options.record.is_some() => {
            return Err(Failure::WrongCall("a check plays no match, so --record has no use".into()));
        }
        Some(Command::Referee(_)) if options.seat_file.is_some() => {
            return Err(Failure::WrongCall("a referee has no seat, so --seat-file has no use".into()));
        }
        Some(Command::List) => return lan::list(&demo, options.json),
        Some(Command::Check) => return plan()?.check(&demo, options.json),
        #[cfg(not(target_family = "wasm"))]
        Some(Command::Cost) => return plan()?.cost(&demo, options.json),
        #[cfg(feature = "online")]
        Some(Command::Online(online)) if online.list => return crate::online::list(&demo, online, options.json),
        #[cfg(not(feature = "online"))]
        Some(Command::Online(_)) => return Err(Failure::WrongCall("this build lacks the feature `online`".into())),
        Some(Command::Replay(playback)) => return replays::play::<D, S>(demo, playback, &options),
        Some(Command::Train { file, seek }) => {
            let setup = endless(&demo, &config);
            return replays::train::<D, S>(demo, &setup, (file.as_deref(), *seek), &options);
        }
        _ => replays::recorder(&options)?,
    };
    let peer = |net, title: String| Peer::<D, _>::new(net, title, script.clone());
    let take_seat = |config: &mut Config| {
        // A player at a keyboard sees the lobby first, and says when to start.
        config.ready = options.headless || options.bots || script.is_some();
        if options.seat_file.is_some() && config.backend == Backend::Ggrs {
            return Err(tickback::Error::Unsupported("rejoining, so --seat-file has no use").into());
        }
        let file = options.seat_file.as_deref().map(SeatFile::open).transpose()?;
        config.token = file.as_ref().and_then(SeatFile::token);
        Ok::<_, Failure>(file)
    };
    let peers = match command {
        Some(Command::Offline) => {
            let net = Match::offline(demo.game(), config)?;
            return play::<D, S, _>(vec![Peer::new(net, "offline".into(), script)], options, recorder);
        }
        None => {
            let loopback = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
            let (near, far) = (bind(loopback, conditions)?, bind(loopback, Conditions::default())?);
            let address = near.inner().local_addr();
            let host = Match::host(demo.game(), config.clone(), near)?;
            config.local_seats = config.seats - 1;
            vec![peer(host, "host".into()), peer(Match::join(demo.game(), config, far, address)?, "guest".into())]
        }
        Some(Command::Host { opening, generate_password }) => {
            if generate_password && (options.password.is_some() || options.seat_file.is_some()) {
                let cause = "--generate-password gives a new one on every run, so it goes with neither --password \
                             nor --seat-file";
                return Err(Failure::WrongCall(cause.into()));
            }
            let (seat_file, socket) = (take_seat(&mut config)?, bind(opening.listen, conditions)?);
            let mut invitation = format!("listening on {}", socket.inner().local_addr());
            if generate_password {
                invitation += &format!(" with password {}", config.password.insert(tickback::generate_password()?));
            }
            let beacon = lan::beacon(&opening, &config, socket.inner().local_addr())?;
            let net = Match::host(demo.game(), config, socket)?;
            say(&invitation);
            vec![peer(net, "host".into()).with_lobby(invitation, seat_file).with_beacon(beacon)]
        }
        Some(Command::Referee(opening)) => {
            let socket = bind(opening.listen, conditions)?;
            let address = socket.inner().local_addr();
            let beacon = lan::beacon(&opening, &config, address)?;
            let net = Match::referee(demo.game(), config, socket)?;
            say(format_args!("listening on {address}"));
            let referee = peer(net, "referee".into()).with_beacon(beacon);
            return play::<D, S, _>(vec![referee], Options { headless: true, ..options }, recorder);
        }
        Some(Command::Join(visit)) => {
            let seat_file = take_seat(&mut config)?;
            let (socket, host) = approach(visit, conditions, || lan::choose(&demo.game(), &config, false))?;
            let net = Match::join_any(demo.game(), config, socket, &host.addresses)?;
            vec![peer(net, "guest".into()).with_lobby(format!("joining {}", host.name), seat_file)]
        }
        Some(Command::Watch(visit)) => {
            let (socket, host) = approach(visit, conditions, || lan::choose(&demo.game(), &config, true))?;
            let net = Match::watch_any(demo.game(), config, socket, &host.addresses)?;
            vec![peer(net, "spectator".into()).with_lobby(format!("watching {}", host.name), None)]
        }
        #[cfg(feature = "online")]
        Some(Command::Online(online)) => {
            let seat_file = if online.watch { None } else { take_seat(&mut config)? };
            let luggage = crate::online::Luggage { demo, config, conditions, script, seat_file, options, recorder };
            return crate::online::play::<D, S>(online, luggage);
        }
        Some(_) => unreachable!("done above"),
    };
    play::<D, S, _>(peers, options, recorder)
}

fn play<D: Demo, S: Screen<D>, T: Wire>(
    peers: Vec<Peer<D, T>>,
    options: Options,
    recorder: Option<Recorder>,
) -> Result<(), Failure> {
    let mut table = Table::new(peers, options, recorder);
    if !table.options.headless {
        let cause;
        (table, cause) = S::show(table);
        headless::explain(&table.options, &cause);
    }
    headless::play(&mut table);
    table.conclude()
}

fn config<D: Demo>(demo: &D, options: &Options) -> Result<Config, Failure> {
    let (least, most) = D::PLAYERS.into_inner();
    let mut config = Config::default();
    config.seats = options.players.unwrap_or(least);
    if !D::PLAYERS.contains(&config.seats) {
        let allowed = if least == most { least.to_string() } else { format!("from {least} to {most}") };
        return Err(Failure::WrongCall(format!("bad `players`: it is {}, and must be {allowed}", config.seats)));
    }
    config.seed = options.seed.or(options.inputs.is_some().then_some(0));
    config.frame_limit = options.frames.map(Frame);
    config.delay = options.delay;
    config.window = options.window;
    config.password = options.password.clone();
    config.backend = match options.session {
        Session::Native => Backend::Native,
        Session::Ggrs => Backend::Ggrs,
    };
    config.on_desync = match options.on_desync {
        None => OnDesync::default(),
        Some(DesyncPolicy::Report) => OnDesync::Report,
        // Two peers have no majority, so whoever asks for repair by name must mean this.
        Some(DesyncPolicy::Repair) => OnDesync::TrustHost,
        Some(DesyncPolicy::End) => OnDesync::End,
    };
    demo.configure(&mut config);
    Ok(config)
}

/// The setup of a match that never finishes by itself.
fn endless<D: Demo>(demo: &D, config: &Config) -> Setup {
    let (mut config, mut setup) = (config.clone(), Setup::new(config.seats));
    config.frame_limit = Some(Frame(u64::MAX));
    demo.configure(&mut config);
    (setup.seed, setup.tick_rate, setup.settings) = (config.seed.unwrap_or(0), config.tick_rate, config.settings);
    setup
}

fn conditions(link: &LinkOptions, bad_by_default: bool) -> Result<Conditions, Failure> {
    let (rtt, jitter, loss) = if bad_by_default { (100, 5, 0.05) } else { (0, 0, 0.0) };
    let mut conditions = Conditions::default();
    conditions.delay = Duration::from_millis(link.rtt.unwrap_or(rtt)) / 2;
    conditions.jitter = Duration::from_millis(link.jitter.unwrap_or(jitter));
    conditions.loss = link.loss.unwrap_or(loss);
    conditions.corrupt = link.corrupt.unwrap_or(0.0);
    conditions.duplicate = link.duplicate.unwrap_or(0.0);
    conditions.validate().map_err(|error| Failure::WrongCall(error.to_string()))?;
    Ok(conditions)
}

fn bind(address: SocketAddr, conditions: Conditions) -> Result<Impaired<Udp>, Failure> {
    impair(Udp::bind(address)?, conditions)
}

fn impair(socket: Udp, conditions: Conditions) -> Result<Impaired<Udp>, Failure> {
    // Seeded by its port, so that two impaired peers do not lose the same datagrams.
    let seed = socket.local_addr().port().into();
    Impaired::new(socket, conditions, seed).map_err(|error| Failure::WrongCall(error.to_string()))
}

/// Where a guest or spectator goes, and a socket that reaches it.
fn approach(
    visit: Visit,
    conditions: Conditions,
    search: impl FnOnce() -> Result<SocketAddr, Failure>,
) -> Result<(Impaired<Udp>, Destination), Failure> {
    let host = match visit.address {
        Some(named) => named,
        None => search().map(|found| Destination { name: found.to_string(), addresses: vec![found] })?,
    };
    let socket = visit.listen.map_or_else(|| Udp::bind_for(&host.addresses), Udp::bind)?;
    Ok((impair(socket, conditions)?, host))
}

fn read_script<D: Demo>(path: &Path) -> Result<Script, Failure> {
    let script = Script::load(path).map_err(|error| Failure::in_file(path, error))?;
    script.check::<InputOf<D>>().map_err(|error| Failure::in_file(path, error))?;
    Ok(script)
}
