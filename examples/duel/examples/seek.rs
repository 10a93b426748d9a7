//! Times seeks in a replay: `cargo run --release -p duel --no-default-features --example seek -- FILE`.

use std::error::Error;
use std::time::{Duration, Instant};

use duel::Duel;
use tickback::Frame;
use tickback::replay::{Player, Replay};

fn main() -> Result<(), Box<dyn Error>> {
    let (path, started) = (std::env::args_os().nth(1).ok_or("name a replay")?, Instant::now());
    let replay = Replay::open(path)?;
    println!("opened {replay:?}, {} bytes, in {:.1?}", replay.as_bytes().len(), started.elapsed());
    let mut player = Player::new(Duel, &replay)?;
    // The last frame of every second includes the last before each keyframe, which has the furthest to run.
    // Going backwards, no seek can go on from the one before.
    let frames: Vec<_> = (replay.start().0..replay.end().0).rev().filter(|frame| frame % 60 == 59).collect();
    let mut times = vec![Duration::MAX; frames.len()];
    for _ in 0..3 {
        for (&frame, best) in frames.iter().zip(&mut times) {
            let started = Instant::now();
            player.seek(Frame(frame))?;
            *best = started.elapsed().min(*best);
        }
    }
    let (worst, frame) = times.iter().zip(&frames).max().ok_or("the replay is shorter than a second")?;
    println!("the slowest of {} seeks, each the best of three, took {worst:.1?} (frame {frame})", frames.len());
    Ok(())
}
