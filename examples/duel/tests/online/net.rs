//! A small internet of network namespaces, with no way out. They vanish with the test's process.

use std::ffi::OsStr;
use std::process::Command;

use crate::process::Process;

/// The address of the machine that has the lobby, coturn and nginx.
pub const SERVER: &str = "198.51.100.1";
/// The public and the private address of a [`Machine::cloud`].
pub const CLOUD: (&str, &str) = ("198.51.100.2", "10.0.0.2");

const ROLE: &str = "TICKBACK_TEST_ROLE";

/// What this process is to do, if a test has [repeated](Machine::repeat) itself on a machine.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

pub fn is_inside() -> bool {
    role().is_some()
}

/// The name of the test on whose thread this is called.
pub fn test_name() -> String {
    std::thread::current().name().unwrap().into()
}

/// A network namespace.
pub struct Machine(Process);

/// A machine behind a router of its own.
pub struct Home {
    pub pc: Machine,
    pub router: Machine,
}

impl Machine {
    /// It has only loopback.
    pub fn offline() -> Machine {
        let hold = "ip link set lo up && echo ready >&2 && exec cat";
        let mut holder = Process::start(Command::new("unshare").args(["--net", "sh", "-c", hold]));
        holder.expect("ready");
        Machine(holder)
    }

    /// The server, which is also the router between all homes.
    pub fn internet() -> Machine {
        let internet = Machine::offline();
        internet.run(&format!("ip addr add {SERVER}/32 dev lo; echo 1 >/proc/sys/net/ipv4/ip_forward"));
        internet.run("nft 'table ip dead { chain in { type filter hook input priority 0; th dport 3400 drop; }; }'");
        internet
    }

    /// A switch, and machines on it at 10.0.0.1 and up. There is no router, and so no default route.
    pub fn switch<const N: usize>() -> (Machine, [Machine; N]) {
        let switch = Machine::offline();
        switch.run("ip link add name switch type bridge; ip link set switch up");
        let machines = std::array::from_fn(|at| {
            let machine = Machine::offline();
            let pid = machine.0.child.id();
            switch.run(&format!(
                "ip link add name port{at} type veth peer name lan netns {pid}; ip link set port{at} master switch up"
            ));
            machine.run(&format!("ip addr add 10.0.0.{}/24 dev lan; ip link set lan up", at + 1));
            machine
        });
        (switch, machines)
    }

    /// Runs a test of this program again, here and with a [`role`].
    pub fn repeat(&self, test: &str, role: &str) -> Process {
        // It must go ahead of any build on the same cores, and `nice` counts only within a scheduler group.
        let script = r#"if chrt --rr 1 true; then exec chrt --rr 1 "$0" "$@"; else exec "$0" "$@"; fi"#;
        let mut command = self.command("sh");
        command.args(["-c", script]).arg(std::env::current_exe().unwrap());
        Process::start(command.args(["--ignored", "--nocapture", "--exact", test]).env(ROLE, role))
    }

    /// Runs the calling test again, [inside](is_inside) this machine.
    #[track_caller]
    pub fn run_this_test(&self) {
        let (status, output, log) = self.repeat(&test_name(), "test").wait();
        assert!(status == 0 && output.contains(" 1 passed"), "{output}{log}");
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--target", &self.0.child.id().to_string()]).arg(program);
        // Nothing in here has a screen or a proxy.
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        command
    }

    /// The output of a script, if it succeeds.
    pub fn attempt(&self, script: &str) -> Result<String, String> {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.attempt(script).unwrap()
    }

    /// Becomes the gateway of `other`, whose end of the cable is `uplink`.
    pub fn serve(&self, other: &Machine, cable: &str, own: &str, theirs: &str) {
        let pid = other.0.child.id();
        self.run(&format!(
            "ip link add name {cable} type veth peer name uplink netns {pid}
             ip addr add {own}/30 dev {cable}; ip link set {cable} up"
        ));
        other
            .run(&format!("ip addr add {theirs}/30 dev uplink; ip link set uplink up; ip route add default via {own}"));
    }

    /// Its router translates addresses, and lets in only answers.
    pub fn home(&self, number: u8) -> Home {
        let (pc, router, base) = (Machine::offline(), Machine::offline(), number * 4);
        self.serve(
            &router,
            &format!("home{number}"),
            &format!("203.0.113.{}", base + 1),
            &format!("203.0.113.{}", base + 2),
        );
        router.serve(&pc, "lan", &format!("192.168.{number}.1"), &format!("192.168.{number}.2"));
        router.run(
            "echo 1 >/proc/sys/net/ipv4/ip_forward
             nft 'table ip home {
                chain out { type nat hook postrouting priority 100; oifname uplink masquerade; }
                chain in { type filter hook input priority 0; iifname uplink drop; }
                chain through { type filter hook forward priority 0; iifname uplink ct state new drop; }
             }'",
        );
        Home { pc, router }
    }

    /// A machine that knows only its private address, as in a cloud. Its provider maps the public one to that.
    pub fn cloud(&self) -> Machine {
        let (machine, (public, private)) = (Machine::offline(), CLOUD);
        self.serve(&machine, "cloud", "10.0.0.1", private);
        self.run(&format!(
            "nft 'table ip cloud {{
                chain in {{ type nat hook prerouting priority -100; ip daddr {public} dnat to {private}; }}
                chain out {{ type nat hook postrouting priority 100; ip saddr {private} snat to {public}; }}
             }}'"
        ));
        machine
    }

    /// Homes can then reach the servers, and not each other.
    pub fn block_direct_paths(&self) {
        self.run(
            r#"nft 'table ip apart {
                chain through { type filter hook forward priority 0; iifname "home*" oifname "home*" drop; }
             }'"#,
        );
    }
}
