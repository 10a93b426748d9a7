//! The lobby, and coturn and nginx with the very settings that `docs/hosting.md` gives.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::net::{Home, Machine, SERVER};
use crate::process::{Process, eventually};

pub const DUEL: &str = env!("CARGO_BIN_EXE_duel");
pub const SECRET: &str = "a long random secret";

/// Two homes and a server.
pub struct World {
    pub internet: Machine,
    pub homes: [Home; 2],
    pub folder: TempDir,
}

fn documented(language: &str) -> &'static str {
    let (_, rest) = include_str!("../../../../docs/hosting.md").split_once(&format!("```{language}\n")).unwrap();
    rest.split("```").next().unwrap()
}

/// A demo's `online` command.
pub fn online(demo: &str, machine: &Machine, folder: &Path, arguments: &str) -> Process {
    let mut command = machine.command(Path::new(DUEL).with_file_name(demo));
    command.args(["online", "--headless", "--json"]).args(arguments.split_whitespace());
    Process::start(command.current_dir(folder).env("SSL_CERT_FILE", "authority.pem"))
}

/// Any other command of a demo.
pub fn demo(name: &str, machine: &Machine, arguments: &str) -> Process {
    let mut command = machine.command(Path::new(DUEL).with_file_name(name));
    Process::start(command.args(arguments.split_whitespace()).args(["--headless", "--json"]))
}

pub fn lobby(machine: &Machine, arguments: &str) -> Process {
    let mut command = machine.command(Path::new(DUEL).with_file_name("tickback-lobby"));
    command.args(arguments.split_whitespace()).env("TICKBACK_TURN_SECRET", SECRET);
    let mut lobby = Process::start(&mut command);
    lobby.expect("listening on");
    lobby
}

fn listens(machine: &Machine, port: u16) {
    eventually("a server listens", || machine.attempt(&format!("ss -Hlnt sport {port} | grep .")).ok());
}

impl World {
    pub fn new() -> World {
        let internet = Machine::internet();
        World { homes: [1, 2].map(|number| internet.home(number)), internet, folder: TempDir::new().unwrap() }
    }

    /// `duel online` in one of the homes.
    pub fn duel(&self, home: usize, arguments: &str) -> Process {
        online("duel", &self.homes[home].pc, self.folder.path(), arguments)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn lobby(&self, arguments: &str) -> Process {
        lobby(&self.internet, arguments)
    }

    pub fn coturn(&self) -> Process {
        self.coturn_on(&self.internet, (SERVER, SERVER))
    }

    pub fn coturn_on(&self, machine: &Machine, (public, private): (&str, &str)) -> Process {
        let settings = documented("ini").replace("SECRET", SECRET);
        let settings = settings.replace("PUBLIC_ADDRESS", public).replace("PRIVATE_ADDRESS", private);
        std::fs::write(self.path("turn.conf"), settings).unwrap();
        let script = "exec turnserver -c turn.conf --log-file turn.log --pidfile turn.pid --db turn.db";
        let coturn = Process::start(machine.command("sh").args(["-c", script]).current_dir(&self.folder));
        listens(machine, 3478);
        coturn
    }

    /// Its certificate is from an authority that [`World::duel`] trusts.
    pub fn nginx(&self) -> Process {
        let (folder, key) = (self.folder.path().display(), "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes");
        self.internet.run(&format!(
            "cd {folder}
             openssl req -x509 {key} -subj /CN=authority -keyout authority.key -out authority.pem
             openssl req -x509 {key} -subj /CN=lobby -keyout privkey.pem -out fullchain.pem -CA authority.pem \
                 -CAkey authority.key -addext subjectAltName=IP:{SERVER} -addext basicConstraints=CA:FALSE"
        ));
        let site = documented("nginx").replace("/etc/letsencrypt/live/lobby.example.org", &folder.to_string());
        let frame = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}";
        std::fs::write(self.path("nginx.conf"), format!("{frame} http {{ access_log off; {site} }}")).unwrap();
        let nginx =
            Process::start(self.internet.command("nginx").args(["-c", "nginx.conf", "-p"]).arg(self.folder.path()));
        listens(&self.internet, 443);
        nginx
    }
}
