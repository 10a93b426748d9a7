//! The app of `docs/bevy.md`, with no window: two players throw darts for two seconds.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bytemuck::{Pod, Zeroable};
use tickback::kit::{Handle, Pool};
use tickback::math::{Vec2, fx};
use tickback::{Config, EffectStatus, Frame, Game, Match, Seat, Setup, Tick};
use tickback_bevy::{LocalInputs, MatchEffect, Mirror, Net, TickbackPlugin, TickbackSystems};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Dart {
    position: Vec2,
    velocity: Vec2,
}

struct Darts;

impl Game for Darts {
    type State = Pool<Dart, 64>;
    type Input = u8;
    type Effect = Seat;

    fn id(&self) -> &str {
        "darts"
    }

    fn start(&self, _: &Setup) -> Self::State {
        Pool::new()
    }

    fn step(&self, darts: &mut Self::State, tick: &mut Tick<'_, Self>) {
        darts.retain(|_, dart| {
            dart.velocity.y -= fx!(0.25);
            dart.position += dart.velocity;
            dart.position.y > fx!(0)
        });
        for (seat, &button) in tick.players() {
            let dart = Dart { position: Vec2::ZERO, velocity: Vec2::int(1 + i32::from(seat.0), 6) };
            if button > 0 && tick.frame().0.is_multiple_of(30) && darts.insert(dart).is_ok() {
                tick.emit(seat);
            }
        }
    }
}

fn main() -> Result<AppExit, tickback::Error> {
    let mut config = Config::default();
    config.frame_limit = Some(Frame(120));
    let runner = bevy_app::ScheduleRunnerPlugin::run_loop(Duration::from_millis(4));
    let mut app = App::new();
    app.add_plugins((bevy_time::TimePlugin, runner));

    app.add_plugins(TickbackPlugin::<Darts>::default().mirror::<ShownDart>())
        .add_systems(RunFixedMainLoop, read_pad.in_set(TickbackSystems::Input))
        .add_systems(Update, (play_sounds, dress_darts, quit.run_if(resource_exists::<Net<Darts>>)))
        .insert_resource(Net(Match::offline(Darts, config)?));
    Ok(app.run())
}

fn read_pad(mut inputs: ResMut<LocalInputs<Darts>>) {
    inputs.set(1);
}

fn play_sounds(mut effects: MessageReader<MatchEffect<Darts>>) {
    for MatchEffect(throw) in effects.read().filter(|it| it.0.status == EffectStatus::Predicted) {
        println!("whoosh from seat {}", throw.value);
    }
}

fn quit(net: Res<Net<Darts>>, mut exit: MessageWriter<AppExit>) {
    if net.is_over() {
        exit.write(AppExit::Success);
    }
}

#[derive(Component, PartialEq)]
struct ShownDart(Dart);

impl Mirror for ShownDart {
    type Game = Darts;
    type Key = Handle;

    fn extract(_: &Darts, darts: &Pool<Dart, 64>) -> impl Iterator<Item = (Handle, Self)> {
        darts.iter().map(|(handle, dart)| (handle, ShownDart(*dart)))
    }

    fn motion(&self) -> Option<[[f32; 3]; 2]> {
        let Dart { position, velocity } = self.0;
        Some([position - velocity, position].map(|at| [at.x.to_f32(), at.y.to_f32(), 0.0]))
    }
}

fn dress_darts(mut commands: Commands, new: Query<Entity, Added<ShownDart>>) {
    for entity in &new {
        commands.entity(entity).insert(Name::new("a sprite goes here"));
    }
}

#[test]
fn it_finishes() {
    assert_eq!(main().unwrap(), AppExit::Success);
}
