//! GGPO's sync test. The engine's own runs to its end in one call, and here the game's loop runs it.

use std::fs;
use std::io::{self, Write};
use std::rc::Rc;

use super::abi::{Code, Event, Handle, Outcome};
use super::client::{Client, Saved};
use super::players;
use super::session::{Backend, Newcomer};

const FOLDER: &str = "synclogs";

pub(super) struct SyncTest {
    client: Rc<Client>,
    /// The frames from one check to the next. With 0 there is none.
    distance: usize,
    running: bool,
    failed: bool,
    frame: u64,
    inputs: Vec<u8>,
    /// The state that the next check starts from.
    verified: Option<Saved>,
    /// Each frame since then: its inputs, and the state after it, with a copy in case the game reuses that buffer.
    played: Vec<(Vec<u8>, Saved, Vec<u8>)>,
}

fn path(kind: &str, frame: u64, run: &str) -> String {
    format!("{FOLDER}/{kind}-{frame:04}-{run}.log")
}

impl SyncTest {
    pub fn new(client: Rc<Client>, distance: usize) -> SyncTest {
        // Without it there are no logs, and the test still runs.
        let _ = fs::create_dir(FOLDER);
        let (inputs, (running, failed, frame, verified, played)) =
            (vec![0; client.players * client.input_size], Default::default());
        SyncTest { client, distance, running, failed, frame, inputs, verified, played }
    }

    fn require_running(&self) -> Outcome {
        match (self.failed, self.running) {
            (true, _) => Err(Code::GeneralFailure),
            (_, false) => Err(Code::NotSynchronized),
            _ => Ok(()),
        }
    }

    /// GGPO breaks into the debugger here, so no game looks at the code that is returned.
    fn fail(&mut self, cause: &str) -> Code {
        self.failed = true;
        let _ = writeln!(io::stderr(), "the sync test has failed: {cause}");
        Code::GeneralFailure.because(cause)
    }

    fn save(&mut self, frame: u64) -> Outcome<Saved> {
        self.client.save(frame).ok_or_else(|| self.fail("`save_game_state` gave no buffer"))
    }

    fn show(&self, inputs: &[u8], frame: u64, run: &str) {
        self.client.show(inputs.chunks(self.client.input_size).enumerate());
        self.client.log.open(&path("log", frame, run), false);
    }

    /// Runs the frames since the last check again. Only the logs of one that differs are kept.
    fn check(&mut self) -> Outcome {
        self.verified.iter().for_each(|saved| self.client.load(saved));
        for (inputs, first, mut copy) in std::mem::take(&mut self.played) {
            let (after, ran) = (first.frame, first.frame - 1);
            self.show(&inputs, ran, "replay");
            self.client.run_again();
            self.client.log.close();
            let second = self.save(after)?;
            if first.checksum != second.checksum && !self.client.closed.get() {
                self.client.describe(&path("state", after, "original"), &mut copy);
                self.client.describe(&path("state", after, "replay"), &mut second.to_vec());
                let (first, second) = (first.checksum, second.checksum);
                let cause = format!("the checksum for frame {after} was {first}, and {second} when it was run again");
                return Err(self.fail(&format!("{cause}; see {FOLDER}")));
            }
            ["original", "replay"].into_iter().for_each(|run| _ = fs::remove_file(path("log", ran, run)));
            self.verified = Some(second);
        }
        Ok(())
    }
}

impl Backend for SyncTest {
    /// Here GGPO's handles count from 0.
    fn add_player(&mut self, newcomer: Newcomer) -> Outcome<Handle> {
        let (Newcomer::Local(number) | Newcomer::Remote(number, _)) = newcomer else {
            return Err(Code::PlayerOutOfRange.because("a sync test has no spectators"));
        };
        players::index_of(number, self.client.players).map(|index| index as Handle)
    }

    fn idle(&mut self) -> Outcome<bool> {
        if !std::mem::replace(&mut self.running, true) {
            self.client.raise(Event::RUNNING);
        }
        self.require_running().map(|()| false)
    }

    /// Any player may be given any number of inputs, whose bits add up.
    fn add_local_input(&mut self, handle: Handle, input: &[u8]) -> Outcome {
        self.require_running()?;
        let place = self.inputs.iter_mut().skip(self.client.player(handle, 0)? * input.len());
        place.zip(input).for_each(|(sum, byte)| *sum |= byte);
        Ok(())
    }

    fn synchronize(&mut self) -> Outcome {
        self.require_running()?;
        if self.verified.is_none() {
            self.verified = Some(self.save(self.frame)?);
        }
        self.show(&self.inputs, self.frame, "original");
        Ok(())
    }

    fn advance(&mut self) -> Outcome {
        self.require_running()?;
        self.verified.as_ref().ok_or_else(|| Code::InvalidRequest.because("call `ggpo_synchronize_input` first"))?;
        self.client.log.close();
        self.frame += 1;
        let (mut shown, saved) = (vec![0; self.inputs.len()], self.save(self.frame)?);
        self.client.read_row(&mut shown);
        self.inputs.fill(0);
        if self.distance > 0 {
            let copy = saved.to_vec();
            self.played.push((shown, saved, copy));
        }
        if self.played.len() == self.distance.max(1) { self.check() } else { Ok(()) }
    }

    fn finish(&mut self) -> Outcome {
        self.client.log.close();
        let unchecked = self.frame - self.played.len() as u64..=self.frame;
        unchecked.filter(|_| !self.failed).for_each(|frame| _ = fs::remove_file(path("log", frame, "original")));
        // This fails unless it is empty.
        let _ = fs::remove_dir(FOLDER);
        Ok(())
    }
}
