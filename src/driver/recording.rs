//! A match's replays: the one that the game asks for, and the one that comes with a desync report.

use super::{Error, Event, Match, Running, Tap};
use crate::input::InputLog;
use crate::replay::{Header, Recorder, Tape};
use crate::timeline::{Moment, Round};
use crate::transport::Transport;
use crate::{Frame, Game, Seats};

impl<G: Game> Tap<G> for Recorder {
    fn confirmed(&mut self, moment: &Moment<'_, G::State>) {
        self.push(moment);
    }

    fn replaced(&mut self, frame: Frame, round: &Round, state: &[u8]) {
        self.replace(frame, round, state);
    }

    fn recorder(&mut self) -> Option<&mut Recorder> {
        Some(self)
    }
}

impl<G: Game, T: Transport> Match<G, T> {
    /// Records the confirmed frames from now on, or from the start if that is still to come. If a write fails, the
    /// match goes on and [`Event::RecordingFailed`] says why.
    pub fn record(&mut self, mut recorder: Recorder) {
        match &mut self.running {
            Some(running) => {
                recorder.begin(&running.timeline);
                running.taps.push(Box::new(recorder));
            }
            None => self.taps.push(Box::new(recorder)),
        }
    }

    /// Closes every recording, waits until it is written, and returns the first failure. Dropping the match does the
    /// same, but can only log a failure.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        let (taps, timeline) = match &mut self.running {
            Some(running) => (&mut running.taps, Some(&running.timeline)),
            None => (&mut self.taps, None),
        };
        let mut failure = None;
        taps.retain_mut(|tap| {
            let Some(recorder) = tap.recorder() else { return true };
            failure = failure.take().or(recorder.finish(timeline).err());
            false
        });
        failure.map_or(Ok(()), |error| Err(error.into()))
    }
}

impl<G: Game> Running<G> {
    /// Tells the recorders what is about to be recorded.
    pub(super) fn brief_recorders(&mut self) {
        self.taps.iter_mut().filter_map(|tap| tap.recorder()).for_each(|recorder| recorder.describe(&self.timeline));
    }

    #[inline]
    pub(super) fn mind_recorders(&mut self) {
        let failures = self.taps.iter_mut().filter_map(|tap| tap.recorder()?.news());
        self.news.extend(failures.map(Event::RecordingFailed));
    }

    /// The frames up to `end`, from the oldest state of this round that is still held, with every checksum.
    pub(super) fn lead_up(&self, log: &InputLog, end: Frame) -> Option<Tape> {
        let now = self.timeline.round();
        let round_at =
            |frame| Round { ending: now.ending.filter(|it| it.frame < frame), votes: Seats::NONE, ..now.clone() };
        let (start, state) = self.evidence.state_from(log.first().max(now.origin))?;
        if *start >= end || end > self.timeline.confirmed() {
            return None;
        }
        let mut tape = Tape::new(Header::new(self.timeline.game(), now.setup.clone(), self.timeline.frame_limit()));
        tape.replace(*start, &round_at(*start), state);
        let sums = &self.evidence.sums;
        for frame in start.until(end) {
            tape.push(log, sums.binary_search_by_key(&(frame + 1), |it| it.0).ok().map(|at| sums[at].1));
        }
        if let Some((_, state)) = self.evidence.state_from(end).filter(|it| it.0 == end) {
            tape.keyframe(&round_at(end), |out| out.extend_from_slice(state));
        }
        Some(tape)
    }
}
