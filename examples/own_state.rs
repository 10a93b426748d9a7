//! A game that keeps its own state, as one in C or in an ECS does: checked, measured, trained with and verified.

use tickback::check::{Trial, budget, random_inputs, sync_test};
use tickback::replay::{Player, Recorder, Replay};
use tickback::state::{Checksum, InvalidState, State};
use tickback::{Game, Setup, Tick, Training};

/// Stands in for an engine that cannot be cloned.
struct Engine {
    heights: Vec<u8>,
}

/// These three are all that it takes, online and for a rejoin too. Reports give offsets into the saved bytes.
impl State for Engine {
    fn save(&self, out: &mut Vec<u8>) {
        out.extend(&self.heights);
    }

    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        if bytes.len() != self.heights.len() {
            return Err(InvalidState::new("the map has another size"));
        }
        self.heights.copy_from_slice(bytes);
        Ok(())
    }

    fn checksum(&mut self) -> Checksum {
        Checksum::of(&self.heights)
    }
}

struct Dunes;

impl Game for Dunes {
    type State = Engine;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "dunes"
    }

    fn start(&self, _: &Setup) -> Engine {
        Engine { heights: vec![0; 256] }
    }

    fn step(&self, engine: &mut Engine, tick: &mut Tick<'_, Self>) {
        for &place in tick.inputs() {
            let height = &mut engine.heights[usize::from(place)];
            *height = height.saturating_add(1);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{} frames survive every rollback", sync_test(Dunes, &Trial::default(), random_inputs(1))?);
    println!("{}", budget(Dunes, &Trial::default(), random_inputs(1))?);

    let path = std::env::temp_dir().join(format!("dunes-{}.replay", std::process::id()));
    let mut training = Training::new(Dunes, &Setup::new(2))?;
    training.record(Recorder::create(&path)?)?;
    let slot = training.save();
    for attempt in 0..3 {
        training.load(&slot)?;
        (0..100).for_each(|_| training.step(random_inputs(attempt)));
    }
    training.stop_recording()?;

    let mut player = Player::new(Dunes, &Replay::open(&path)?)?;
    println!("the last attempt reproduces up to frame {}, with checksum {}", player.verify()?, player.checksum());
    Ok(std::fs::remove_file(path)?)
}
