//! The lab: generated scenarios, the seeds that once failed, the scenario file, and the engine's targets.

use std::path::{Path, PathBuf};

use tickback::lab::{Mix, Outcome, Report, Scenario};

#[track_caller]
fn play(scenario: &Scenario) -> Outcome {
    let outcome = scenario.play().unwrap();
    assert!(outcome.ok, "{}\n{scenario}", outcome.violation.unwrap());
    outcome
}

/// Plays a scenario file with each of the first few seeds.
fn outcomes(seeds: u64, text: &str) -> impl Iterator<Item = Outcome> {
    (0..seeds).map(move |seed| play(&format!("seed = {seed}\n{text}").parse().unwrap()))
}

fn frames_a_second(report: &Report) -> f64 {
    (report.frames - 1) as f64 * 1000.0 / report.play_ms
}

fn data(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("TICKBACK_DATA").expect("TICKBACK_DATA names the recorded data")).join(path)
}

#[test]
fn generated_scenarios_with_network_faults_pass() {
    (0..150).for_each(|seed| drop(play(&Scenario::generate(seed, Mix::Network))));
}

#[test]
fn generated_scenarios_with_roster_faults_pass() {
    (0..150).for_each(|seed| drop(play(&Scenario::generate(seed, Mix::Roster))));
}

#[test]
fn generated_scenarios_under_a_referee_pass() {
    (0..150).for_each(|seed| drop(play(&Scenario::generate(seed, Mix::Referee))));
}

#[test]
fn every_scenario_that_once_failed_passes() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios")).unwrap();
    let played: Vec<_> = files.map(|file| play(&Scenario::load(file.unwrap().path()).unwrap())).collect();
    assert!(played.len() > 20);
}

#[test]
fn a_printed_scenario_gives_the_same_run_as_its_seed() {
    for scenario in (1000..1008).flat_map(|seed| [Mix::Roster, Mix::Referee].map(|mix| Scenario::generate(seed, mix))) {
        assert_eq!(play(&scenario), play(&scenario.to_string().replace('\n', "\r\n").parse().unwrap()));
    }
}

#[test]
fn a_bad_scenario_names_its_cause() {
    for (text, cause) in [
        ("\nsede = 1", "line 2: unknown field `sede`"),
        ("[link]\nloss = 5", "`loss` is 5"),
        ("[link]\nrtt_ms = nan", "`rtt_ms` is NaN"),
        ("[link]\nqueue_ms = 50", "`queue_ms` needs `uplink_kbit`"),
        ("[link]\nuplink_kbit = 0", "`uplink_kbit` is 0"),
        ("fault = [{at_ms = 1, kind = 'unwatch', spectator = 0}]", "only 0 ever watch"),
        ("input_bytes = 3", "must be 2, 8 or 64"),
        ("seats = [9, 9]", "`seats (in all)` is 18"),
        ("window = 99", "bad `window`"),
        ("reject_rate = 0.1", "`reject_rate` needs `referee = true`"),
        ("fault = [{at_ms = 1, kind = 'flood', peer = 1, hz = 9}]", "`flood` needs `referee = true`"),
        ("referee = true\nfault = [{at_ms = 1, kind = 'restart', peer = 2}]", "peer 2 is the referee"),
        ("referee = true\nfault = [{at_ms = 1, kind = 'kill', peer = 3}]", "`peer` is 3"),
        ("inputs = \"nowhere.txt\"", "nowhere.txt"),
        ("[[fault]]\nat_ms = 1\nkind = \"kill\"\npeer = 2", "fault 1: `peer` is 2"),
        ("[[fault]]\nat_ms = 1\nkind = \"kill\"\npeer = 1\nfor_ms = 2", "unknown field `for_ms`"),
        ("[[fault]]\nat_ms = 1\nkind = \"melt\"", "unknown variant `melt`"),
    ] {
        let error = text.parse().and_then(|scenario: Scenario| scenario.play()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_game_that_is_not_deterministic_fails_the_lab() {
    struct Counting(std::cell::Cell<u64>);
    impl tickback::Game for Counting {
        type State = u64;
        type Input = u8;
        type Effect = ();

        fn id(&self) -> &str {
            "counting"
        }

        fn start(&self, _: &tickback::Setup) -> u64 {
            0
        }

        fn step(&self, state: &mut u64, _: &mut tickback::Tick<'_, Self>) {
            *state = self.0.replace(self.0.get() + 1);
        }
    }
    let outcome = Scenario::default().play_game(|| Counting(0.into())).unwrap();
    assert!(!outcome.ok && outcome.violation.unwrap().contains("is not the offline run's"));
}

#[test]
fn a_long_lossy_link_keeps_its_frame_rate() {
    for (hz, loss, least) in
        [(0, 0.0, 59.5), (0, 0.05, 59.0), (0, 0.2, 56.0), (60, 0.0, 58.0), (60, 0.05, 57.0), (60, 0.2, 53.5)]
    {
        for outcome in outcomes(4, &format!("display_hz = {hz}\n[link]\nrtt_ms = 250\njitter_ms = 5\nloss = {loss:?}"))
        {
            assert!(outcome.peers.iter().all(|peer| frames_a_second(peer) >= least), "{hz} Hz, {loss}: {outcome:?}");
        }
    }
    for outcome in outcomes(2, "auto_delay = true\n[link]\nrtt_ms = 300\njitter_ms = 20\nloss = 0.05") {
        assert!(outcome.peers.iter().all(|peer| frames_a_second(peer) >= 59.5), "{outcome:?}");
    }
    for seats in [vec![1; 4], vec![1; 16]] {
        let outcome = outcomes(1, &format!("frames = 900\nseats = {seats:?}\n[link]\nrtt_ms = 100")).next().unwrap();
        assert!(outcome.peers.iter().all(|peer| frames_a_second(peer) >= 59.9), "{outcome:?}");
    }
}

#[test]
fn repeats_do_not_keep_a_deep_queue_full() {
    let link = "[link]\nrtt_ms = 100\nqueue_ms = 1000";
    let cut = "[[fault]]\nkind = 'cut'\nat_ms = 3000\nfrom = 1\nto = 2";
    for (what, least, rest) in [
        ("a member's stream", 50.0, format!("seats = [4, 4]\nwindow = 16\n{link}\nuplink_kbit = 280")),
        ("a detour", 25.0, format!("seats = [1, 1, 1]\n{link}\nuplink_kbit = 400\nloss = 0.1\n{cut}")),
        ("a referee's feed", 50.0, format!("seats = [1, 1, 1]\nreferee = true\n{link}\nuplink_kbit = 400")),
        ("a client's stream", 40.0, format!("seats = [4, 4]\nreferee = true\n{link}\nuplink_kbit = 500")),
    ] {
        for outcome in outcomes(2, &format!("frames = 900\ninput_bytes = 64\nchange_rate = 0.4\n{rest}")) {
            let is_spared = |peer: &Report| frames_a_second(peer) >= least && peer.bytes_sent < 1_500_000;
            assert!(outcome.peers.iter().all(is_spared), "{what}: {:?}", outcome.peers);
        }
    }
}

#[test]
fn a_crowd_that_arrives_at_once_starts_soon() {
    for (players, kbit, most_ms) in [(16, 1000, 2000.0), (6, 5000, 350.0)] {
        let link = format!("link = {{rtt_ms = 40, jitter_ms = 15, uplink_kbit = {kbit}, queue_ms = 1000}}");
        for outcome in outcomes(3, &format!("frames = 20\ntick_rate = 30\nseats = {:?}\n{link}", vec![1; players])) {
            assert!(outcome.peers.iter().all(|peer| peer.start_ms < most_ms), "{:?}", outcome.peers);
        }
    }
}

/// Sixteen clients of a referee at 100 ms, for as many frames.
fn sixteen(frames: u64, loss: f64, rest: &str) -> String {
    let link = format!("link = {{rtt_ms = 100, jitter_ms = 5, loss = {loss:?}}}");
    format!("referee = true\nframes = {frames}\nseats = {:?}\n{link}\n{rest}", [1; 16])
}

#[test]
fn fifteen_clients_keep_their_frame_rate_whatever_the_sixteenth_does() {
    for (fault, end, disturbed) in [
        ("kind = 'freeze', for_ms = 4000", "finished", "Substituted(Seat(15)"),
        ("kind = 'freeze', for_ms = 8000", "finished", "Dropped(PeerId(16), [15], TimedOut)"),
        ("kind = 'lag', extra_ms = 250", "finished", "Substituted(Seat(15)"),
        ("kind = 'lag', extra_ms = 500", "finished", "Substituted(Seat(15)"),
        ("kind = 'flood', hz = 5000", "left", "Rejected([15], Flood)"),
        ("kind = 'flood', hz = 50000", "left", "Dropped(PeerId(16), [15], Offence(Flood))"),
    ] {
        for hz in [0, 60] {
            let text =
                sixteen(900, 0.02, &format!("display_hz = {hz}\nfault = [{{at_ms = 3000, peer = 15, {fault}}}]"));
            let Outcome { peers, referee, log, .. } = outcomes(1, &text).next().unwrap();
            let slowest = peers[..15].iter().map(frames_a_second).fold(f64::MAX, f64::min);
            let substituted: u64 = peers[..15].iter().map(|peer| peer.substituted).sum();
            println!(
                "{fault}, {hz} Hz: the slowest has {slowest:.2} frames a second, and all have {substituted} substituted"
            );
            assert!(slowest >= 59.5 && substituted <= 15, "{fault}: {peers:?}");
            assert!(peers[..15].iter().all(|peer| Some(&peer.checksum) == referee.as_ref().map(|it| &it.checksum)));
            assert!(
                peers[15].end == end && log.iter().any(|line| line.contains(&format!("referee: {disturbed}"))),
                "{fault}"
            );
        }
    }
}

#[test]
fn a_referee_substitutes_next_to_nothing_of_a_healthy_client() {
    for (loss, most) in [(0.0, 0), (0.02, 50), (0.05, 50)] {
        for hz in [0, 60] {
            let Outcome { peers, referee, .. } =
                outcomes(1, &sixteen(3600, loss, &format!("display_hz = {hz}"))).next().unwrap();
            let (referee, delays) = (referee.unwrap(), peers.iter().map(|peer| peer.delay));
            let (least_delay, most_delay) = (delays.clone().min().unwrap(), delays.max().unwrap());
            let (count, sent) = (referee.substituted, referee.bytes_sent / 60);
            println!(
                "{loss} loss, {hz} Hz: {count} of 57600 substituted, delay {least_delay} to {most_delay}, referee sends {sent} B/s"
            );
            assert!(count <= most && most_delay <= 5, "{peers:?}");
            assert_eq!(count, peers.iter().map(|peer| peer.substituted).sum::<u64>());
        }
    }
}

#[test]
fn rollbacks_are_shallow_and_even_though_one_clock_is_fast() {
    for (rtt, most) in [(60, 2.4), (150, 5.1)] {
        let link = format!("[link]\nrtt_ms = {rtt}\njitter_ms = 5\n");
        assert!(outcomes(2, &link).flat_map(|it| it.peers).all(|peer| peer.mean_depth <= most));
        for Outcome { peers, .. } in
            outcomes(2, &format!("{link}[[fault]]\nat_ms = 0\nkind = \"clock\"\npeer = 1\nrate = 1.01"))
        {
            assert!((peers[0].mean_depth - peers[1].mean_depth).abs() <= 0.5, "{peers:?}");
        }
    }
}

#[test]
fn recovery_with_a_64_kib_state_on_a_bad_link_is_quick() {
    let with = |faults: &[(u64, &str)]| {
        let faults =
            faults.iter().map(|(at_ms, rest)| format!("{{at_ms = {at_ms}, {rest}}}")).collect::<Vec<_>>().join(",");
        let text = format!(
            "frames = 800\nseats = [1, 1, 1]\nopen_seats = 1\nstate_bytes = 65536\nstate_changed = 1.0\nfault = [{faults}]\nlink = {{rtt_ms = 100, loss = 0.05}}"
        );
        outcomes(4, &text).collect::<Vec<_>>()
    };
    for (peer, at_ms) in [(2, 3100), (0, 3100), (0, 9000)] {
        let (kill, restart) = (format!("kind = 'kill', peer = {peer}"), format!("kind = 'restart', peer = {peer}"));
        assert!(
            with(&[(3000, &kill), (at_ms, &restart)])
                .iter()
                .all(|it| it.peers[peer].end == "finished" && it.peers[peer].start_ms <= 2100.0)
        );
    }
    assert!(
        with(&[(3000, "kind = 'watch'")])
            .iter()
            .all(|it| it.spectators[0].end == "finished" && it.spectators[0].start_ms <= 2000.0)
    );
    assert!(
        with(&[(3300, "kind = 'desync', peer = 1")])
            .iter()
            .all(|it| it.peers[1].repair_ms.is_some_and(|ms| ms <= 3000.0))
    );
    for (calm, joined) in with(&[]).iter().zip(with(&[(3000, "kind = 'join'")])) {
        assert_eq!(joined.peers[3].checksum, joined.peers[0].checksum);
        assert!(
            calm.peers.iter().zip(&joined.peers).all(|(calm, joined)| (joined.play_ms - calm.play_ms) * 0.06 <= 2.0)
        );
    }
}

#[test]
#[ignore = "needs the recorded data"]
fn recorded_inputs_and_traces_agree_and_stay_within_the_byte_budget() {
    for number in 1..=9 {
        let mut scenario: Scenario = "[link]\nrtt_ms = 100".parse().unwrap();
        scenario.inputs = Some(data(&format!("inputs/match{number:02}.digital.txt")));
        for peer in play(&scenario).peers {
            assert!(
                (peer.bytes_sent + 28 * peer.packets_sent) as f64 * 1000.0 / peer.play_ms <= 3700.0,
                "match {number}: {peer:?}"
            );
        }
        if number == 3 {
            // What the first release sent, from its first hello to its goodbye.
            assert!(
                play(&scenario).peers.iter().map(|it| it.bytes_sent + 28 * it.packets_sent).sum::<u64>() <= 432_206
            );
        }
        scenario.input_bytes = 8;
        scenario.inputs = Some(data(&format!("inputs/match{number:02}.analog.txt")));
        scenario.link.trace =
            Some(data(["net/5g_n78_a.txt", "net/5g_n78_b.txt", "net/5g_n8_a.txt", "net/starlink_a.txt"][number % 4]));
        let peers = play(&scenario).peers;
        assert!(
            peers
                .iter()
                .all(|peer| peer.end == "finished" && peer.checksum == peers[0].checksum && peer.mean_depth > 3.5)
        );
    }
}

#[test]
fn scenarios_for_a_small_game_keep_to_its_seats() {
    for seed in 0..12 {
        for (mix, seats) in [(Mix::Roster, 2..=2), (Mix::Referee, 3..=4)] {
            let scenario = Scenario::generate_for(seed, mix, seats.clone());
            let taken: usize = scenario.seats.iter().sum();
            assert!(seats.contains(&taken) && seats.contains(&(taken + scenario.open_seats)), "{scenario}");
            play(&scenario);
        }
    }
}

#[test]
fn settings_and_loadouts_reach_the_game() {
    struct Check;
    impl tickback::Game for Check {
        type State = u8;
        type Input = u8;
        type Effect = ();
        fn id(&self) -> &str {
            "check"
        }
        fn start(&self, setup: &tickback::Setup) -> u8 {
            assert_eq!((&setup.settings[..], setup.loadouts.concat()), (&[7][..], vec![1, 2, 3, 2, 3]));
            0
        }
        fn step(&self, _: &mut u8, _: &mut tickback::Tick<'_, Self>) {}
    }
    let scenario: Scenario =
        "frames = 30\nseats = [1, 2, 1]\nsettings = [7]\nloadouts = [[1], [2, 3]]".parse().unwrap();
    let outcome = scenario.play_game(|| Check).unwrap();
    assert_eq!((outcome.violation, outcome.peers[2].frames), (None, 30));
}
