//! Where replays are kept, and playing them.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use godot::classes::{FileAccess, Time};
use godot::global::Error;
use godot::prelude::*;
use tickback::replay::{Player, Recorder, Replay};
use tickback::{EffectStatus, Frame};

use super::Tickback;
use super::events::News;
use super::session::{Activity, Session, Status};
use crate::rules::Rules;
use crate::{Fallible, seat_list, system_path};

/// The folder that replays go to, and the start of their names.
#[derive(Clone)]
pub(super) struct Shelf(PathBuf, String);

impl Shelf {
    pub fn open(folder: &GString) -> Fallible<Shelf> {
        let path = system_path(folder);
        std::fs::create_dir_all(&path).map_err(|cause| format!("{folder}: {cause}"))?;
        let moment = Time::singleton().get_datetime_string_from_system().to_string().replace(':', "-");
        Ok(Shelf(path, format!("{moment}-{}", std::process::id())))
    }

    pub fn next(&self, kind: &str) -> PathBuf {
        static MADE: AtomicU32 = AtomicU32::new(0);
        self.0.join(format!("{}-{kind}-{:03}.replay", self.1, MADE.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn recorder(&self) -> io::Result<Recorder> {
        Recorder::create(self.next("match"))
    }
}

pub(super) struct Playback {
    pub player: Player<Rules>,
    /// The share of the next frame's time that has passed.
    due: f64,
    at_end: bool,
}

impl Playback {
    pub fn update(&mut self, elapsed: Duration, speed: f64, news: &mut News) -> Fallible {
        const FASTEST: f64 = 64.0;
        // A hitch is not made up for, or a replay that is too slow would never be drawn.
        let seconds = elapsed.min(Duration::from_millis(100)).as_secs_f64();
        self.due +=
            seconds * if speed > 0.0 { speed.min(FASTEST) } else { 0.0 } * self.player.replay().exact_tick_rate();
        while self.due >= 1.0 && !self.at_end {
            let had_result = self.player.winners().is_some();
            self.due -= 1.0;
            self.at_end = !self.player.step()?;
            if self.at_end {
                news.signal("replay_ended", &[]);
                break;
            }
            for effect in self.player.effects() {
                news.of_effect(effect, EffectStatus::Predicted, &self.player.game().world);
                news.of_effect(effect, EffectStatus::Confirmed, &self.player.game().world);
            }
            if let Some(winners) = self.player.winners().filter(|_| !had_result) {
                news.signal("finished", vslice![seat_list(winners)]);
            }
        }
        Ok(())
    }

    pub fn status(&self) -> Status {
        let phase = if self.at_end { Tickback::PHASE_FINISHED } else { Tickback::PHASE_PLAYING };
        let (frame, blend) = (self.player.frame(), self.due.min(1.0) as f32);
        Status { phase, frame, confirmed: frame, blend, ..Status::default() }
    }
}

impl Session {
    fn playback(&mut self) -> Fallible<&mut Playback> {
        if let Activity::Replay(playback) = &mut self.activity {
            Ok(playback)
        } else {
            Err("no replay is playing".into())
        }
    }
}

/// A file in an exported game's pack has no path in the system, so only Godot can read it.
fn read(path: &GString) -> Fallible<Replay> {
    Ok(match path.begins_with("res://") {
        true if FileAccess::file_exists(path) => Replay::from_bytes(FileAccess::get_file_as_bytes(path).to_vec())?,
        _ => Replay::open(system_path(path))?,
    })
}

#[godot_api(secondary)]
impl Tickback {
    /// Plays a recording from `replay_folder`, at `replay_speed`.
    #[func(gd_self)]
    fn play_replay(this: Gd<Self>, path: GString) -> Error {
        Self::core(&this).report(Self::open(&this, |session, _| {
            let player = read(&path).and_then(|replay| Ok(Player::new(session.rules.clone(), &replay)?));
            let player = player.map_err(|cause| format!("{path}: {cause}"))?;
            session.begin(Activity::Replay(Playback { player, due: 0.0, at_end: false }.into()))
        }))
    }

    /// The last frame of the replay that is playing, or 0.
    #[func]
    fn get_replay_length(&self) -> i64 {
        self.ask(|session| Some(session.playback().ok()?.player.replay().end().0 as i64))
    }

    /// Takes the replay to a frame, or to the nearest that it has.
    #[func(gd_self)]
    fn seek_replay(this: Gd<Self>, frame: i64) -> Error {
        Self::act(&this, |session| {
            let playback = session.playback()?;
            (playback.due, playback.at_end) = (0.0, false);
            Ok(playback.player.seek(Frame(frame.max(0) as u64))?)
        })
    }

    /// Runs the whole replay against its checksums, and stays at its end. A failure names the frames that differ.
    #[func(gd_self)]
    fn verify_replay(this: Gd<Self>) -> Error {
        Self::act(&this, |session| Ok(session.playback()?.player.verify().map(drop)?))
    }
}
