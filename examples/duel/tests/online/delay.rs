//! A delay line for a router, since not every kernel has netem. It lies below the sockets, so that WebRTC's own
//! congestion control meets the round trip too.

use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use crate::net::Machine;
use crate::player;
use crate::process::Process;

pub const ONE_WAY: Duration = Duration::from_millis(30);

/// Makes `router` delay all that it forwards from `cables`. The process of `test` must call [`run`].
pub fn start(router: &Machine, test: &str, cables: [&str; 2]) -> Process {
    let mut line = router.repeat(test, "delay");
    line.expect("ready");
    let pid = line.child.id();
    // A player that packs a state must not hold up the whole network. Not every system allows this.
    let _ = router.attempt(&format!("chrt --all-tasks --rr --pid 2 {pid}"));
    router.run(&format!(
        "cd /proc/sys/net/ipv4; echo 1 >ip_forward; for it in conf/*/rp_filter; do echo 0 >$it; done
         ip link set delay up; ip route add default dev delay table 1
         ip rule add iif {} table 1; ip rule add iif {} table 1",
        cables[0], cables[1]
    ));
    line
}

/// The most by which the line's log says that a packet of this period was late.
pub fn overslept(log: &str, period: &Range<Duration>) -> Duration {
    let time = |text: &str| Duration::from_micros(text.parse().unwrap());
    let delays = log.lines().filter_map(|line| line.strip_prefix("late by ")?.split_once(" at "));
    delays.filter(|(_, at)| period.contains(&time(at))).map(|(late, _)| time(late)).max().unwrap_or_default()
}

/// Gives each packet that is routed to the device `delay` back to the kernel, later.
pub fn run() {
    let (device, (sender, packets)) = (tunnel(), std::sync::mpsc::channel());
    let mut reader = device.try_clone().unwrap();
    std::thread::spawn(move || {
        let mut buffer = [0; 2048];
        while let Ok(length) = reader.read(&mut buffer) {
            sender.send((Instant::now() + ONE_WAY, buffer[..length].to_vec())).unwrap();
        }
    });
    eprintln!("ready");
    for (due, packet) in packets {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let late = due.elapsed();
        (&device).write_all(&packet).unwrap();
        if late > Duration::from_millis(2) {
            let line = format!("late by {} at {}", late.as_micros(), player::now().as_micros());
            eprintln!("{line}");
        }
    }
}

#[allow(unsafe_code, reason = "only an ioctl attaches a file to a TUN device")]
fn tunnel() -> File {
    let file = File::options().read(true).write(true).open("/dev/net/tun").unwrap();
    let mut request = [0; size_of::<libc::ifreq>()];
    request[..5].copy_from_slice(b"delay");
    request[libc::IFNAMSIZ..][..2].copy_from_slice(&((libc::IFF_TUN | libc::IFF_NO_PI) as u16).to_ne_bytes());
    // SAFETY: the kernel reads and writes one `ifreq`, and `request` is as long.
    let status = unsafe { libc::ioctl(file.as_raw_fd(), libc::TUNSETIFF, request.as_mut_ptr()) };
    assert_eq!(status, 0, "{}", std::io::Error::last_os_error());
    file
}
