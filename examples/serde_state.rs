//! A state with `Vec`s and enums: checked, trained with, recorded and verified.

use serde::{Deserialize, Serialize};
use tickback::check::{Trial, random_inputs, sync_test};
use tickback::replay::{Player, Recorder, Replay};
use tickback::state::Serde;
use tickback::{Game, Setup, Tick, Training};

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Plant {
    Seed { days_left: u8 },
    Flower,
}

struct Garden;

impl Game for Garden {
    /// The wrapper is all that it takes. It works online, and for a rejoin, as plain data does.
    type State = Serde<Vec<Plant>>;
    type Input = u8;
    type Effect = ();

    fn id(&self) -> &str {
        "garden"
    }

    fn start(&self, _: &Setup) -> Self::State {
        Serde(Vec::new())
    }

    fn step(&self, plants: &mut Self::State, tick: &mut Tick<'_, Self>) {
        plants.retain(|plant| matches!(plant, Plant::Seed { .. }));
        for plant in plants.iter_mut() {
            if let Plant::Seed { days_left } = *plant {
                *plant = days_left.checked_sub(1).map_or(Plant::Flower, |days_left| Plant::Seed { days_left });
            }
        }
        plants.extend(tick.inputs().iter().filter(|&&input| input < 30).map(|&days_left| Plant::Seed { days_left }));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{} frames survive every rollback", sync_test(Garden, &Trial::default(), random_inputs(1))?);

    let path = std::env::temp_dir().join(format!("garden-{}.replay", std::process::id()));
    let mut training = Training::new(Garden, &Setup::new(2))?;
    training.record(Recorder::create(&path)?)?;
    (0..200).for_each(|_| training.step(random_inputs(2)));
    training.undo(50)?;
    (0..10).for_each(|_| training.step(|_, _| 2));
    training.stop_recording()?;

    let mut player = Player::new(Garden, &Replay::open(&path)?)?;
    println!("the replay reproduces up to frame {}: {:?}", player.verify()?, player.state());
    Ok(std::fs::remove_file(path)?)
}
