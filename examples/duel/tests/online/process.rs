//! A process whose log can be waited on.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(120);

/// It is killed when dropped.
pub struct Process {
    pub child: Child,
    lines: Receiver<String>,
    log: String,
}

/// Tries until there is a result.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Some(result) => return result,
            None => assert!(Instant::now() < deadline, "in vain: {what}"),
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Process {
    pub fn start(command: &mut Command) -> Process {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stderr, (sender, lines)) = (BufReader::new(child.stderr.take().unwrap()), channel());
        std::thread::spawn(move || stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Process { child, lines, log: String::new() }
    }

    /// Reads standard error up to `words`, and returns the rest of that line.
    #[track_caller]
    pub fn expect(&mut self, words: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Ok(line) = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            self.log += &format!("{line}\n");
            if let Some((_, rest)) = line.split_once(words) {
                return rest.into();
            }
        }
        panic!("no {words:?}");
    }

    /// Its exit status, its output and its log.
    pub fn wait(mut self) -> (i32, String, String) {
        let status = eventually("the process ends", || self.child.try_wait().unwrap());
        self.log.extend(self.lines.iter().map(|line| line + "\n"));
        let output = std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        (status.code().unwrap(), output, std::mem::take(&mut self.log))
    }

    /// Kills it, and returns its log.
    pub fn stop(mut self) -> String {
        self.child.kill().unwrap();
        self.log.extend(self.lines.iter().map(|line| line + "\n"));
        std::mem::take(&mut self.log)
    }

    /// The report and the log of a match that it has played to the end.
    #[track_caller]
    pub fn finished(self) -> (Value, String) {
        let (status, output, log) = self.wait();
        assert_eq!(status, 0, "{output}{log}");
        println!("{output}");
        (serde_json::from_str(&output).unwrap(), log)
    }

    #[track_caller]
    pub fn fails(self, expected: i32, cause: &str) {
        let (status, _, log) = self.wait();
        assert!(status == expected && log.contains(cause) && !log.contains("panicked"), "{status}: {log}");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            self.log.extend(self.lines.try_iter().map(|line| line + "\n"));
            eprintln!("{}", self.log);
        }
    }
}
