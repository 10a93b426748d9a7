//! A match that has a state: joins the timeline to the session.

use std::sync::Arc;

use super::event::Event;
use super::rulings::Rulings;
use crate::desync::{self, Dispute, Evidence, Repairs};
use crate::input::command;
use crate::net::Net;
use crate::protocol::Rules;
use crate::protocol::delta::Baseline;
use crate::replay::Recorder;
use crate::session::Session;
use crate::state::{InvalidState, State};
use crate::timeline::{Moment, Options, Round, SMALL_STATE, Timeline};
use crate::{Frame, Game, Seats, Snapshots, Time, codec, limits};

/// Frames of the log that are kept for a repair that has not yet been asked for.
const REPAIR_MARGIN: u64 = 200;

/// Sees every confirmed frame and every replacement of the state.
pub(crate) trait Tap<G: Game>: Send + Sync {
    fn confirmed(&mut self, moment: &Moment<'_, G::State>);
    /// `state` is now the saved state at `frame`.
    fn replaced(&mut self, frame: Frame, round: &Round, state: &[u8]);
    /// The tap itself, if it writes a replay.
    fn recorder(&mut self) -> Option<&mut Recorder> {
        None
    }
}

pub(crate) struct Running<G: Game> {
    pub timeline: Timeline<G>,
    pub taps: Vec<Box<dyn Tap<G>>>,
    /// What states are sent as a difference from.
    pub(super) baseline: Arc<Baseline>,
    pub(super) evidence: Evidence,
    pub(super) dispute: Dispute,
    pub(super) rulings: Rulings,
    /// Events that are not effects, until the next flush.
    pub(super) news: Vec<Event<G::Effect>>,
    pub(super) check_every: u64,
    /// Whether states are compared with other peers'.
    online: bool,
    /// Whether this peer's own frame limit is below the match's, so that its last state is its own affair.
    pub(super) stops_early: bool,
    /// Who was present on the last confirmed frame, unless the state has been replaced since.
    pub(super) present: Option<Seats>,
    /// The empty seats that it waited for.
    pub(super) awaited: Seats,
    /// On how many confirmed frames someone has come or gone.
    pub(super) moves: u64,
    /// The round's origin and whether it had a result, as the game was last told.
    told: (Frame, bool),
    pub(super) finished_at: Option<Time>,
    /// When every member had the result. Only from then on can spectators be fed it.
    pub(super) shared_at: Option<Time>,
    pub desyncs: u64,
    pub repairs: Repairs,
}

/// This peer's own say in how a match runs.
#[derive(Clone, Copy)]
pub(super) struct Preferences {
    pub snapshots: Snapshots,
    pub frame_limit: Option<Frame>,
    pub check_every: Option<u32>,
    pub online: bool,
}

impl Preferences {
    /// Fills in the part of a host's rules that depends on the state.
    pub fn complete(&self, rules: &mut Rules, state: &impl State, size: usize) {
        let small = size <= SMALL_STATE;
        rules.hash_all = self.online && self.check_every.is_none() && (small || state.written_bytes().is_some());
        rules.check_every = self.check_every.unwrap_or(if small { rules.setup.tick_rate.div_ceil(2) } else { 60 });
    }
}

impl<G: Game> Running<G> {
    pub(super) fn new(game: G, state: G::State, size: usize, rules: &Rules, own: Preferences) -> Running<G> {
        let check_every = u64::from(rules.check_every);
        let frame_limit = [rules.frame_limit, own.frame_limit].into_iter().flatten().min();
        let options = Options {
            snapshots: own.snapshots,
            window: rules.window,
            frame_limit,
            check_every,
            hash_all: rules.hash_all,
        };
        let mut evidence = Evidence::default();
        if own.online {
            evidence = Evidence::new(rules, size);
            evidence.begin(Frame(0), |out| state.save(out));
        }
        Running {
            timeline: Timeline::new(game, state, size, Round::first(rules.setup.clone()), options),
            taps: Vec::new(),
            baseline: Arc::default(),
            evidence,
            dispute: Dispute::default(),
            rulings: Rulings::default(),
            news: Vec::with_capacity(2 * limits::SEATS),
            check_every,
            online: own.online,
            stops_early: frame_limit != rules.frame_limit,
            present: None,
            awaited: Seats::NONE,
            moves: 0,
            told: (Frame(0), false),
            finished_at: None,
            shared_at: None,
            desyncs: 0,
            repairs: Repairs::default(),
        }
    }

    /// Brings the timeline up to the session's clock.
    #[inline]
    pub(super) fn advance(&mut self, session: &mut Session, net: &mut Net, checks: &mut Vec<(Frame, u32)>) {
        let now = net.awake();
        // A referee's stopped clock may start again with the very frame that seats this peer.
        let new = if self.present.is_none() { session.writer().map(|writer| writer.seats) } else { None };
        let Some(frames) = session.frames_mut() else { return };
        self.timeline.cleared = frames.loading.cleared;
        self.timeline.advance(&mut frames.log, frames.pacer.frame, |moment| {
            let (count, round) = (moment.frame + 1, moment.round);
            if let Some(checksum) = moment.checksum.filter(|_| self.online) {
                let checked = count.0.is_multiple_of(self.check_every);
                self.evidence.keep(count, checksum, &moment.state, checked);
                if checked && !moment.again && !(self.stops_early && round.ending.is_some()) {
                    checks.push((count, desync::vote(checksum, round.ending)));
                }
            }
            if !moment.again {
                let present = moment.log.present(moment.frame);
                let before = self.present.replace(present).unwrap_or(present - new.unwrap_or_default());
                self.moves += u64::from(before != present);
                self.awaited = command::awaited(moment.log.commands(moment.frame), present);
                if before != present && !self.told.1 {
                    let frame = moment.frame - self.told.0.0;
                    let (left, joined) = (before - present, present - before);
                    self.news.extend((!left.is_empty()).then_some(Event::Left(left, frame)));
                    self.news.extend((!joined.is_empty()).then_some(Event::Joined(joined, frame)));
                }
                if !frames.rulings.is_empty() || !self.rulings.is_idle() {
                    let ruling = frames.rulings.pop_front_if(|it| it.0 <= moment.frame).unwrap_or_default().1;
                    let frame = Some(moment.frame - self.told.0.0).filter(|_| !self.told.1);
                    self.rulings.note(ruling, frame, round.setup.tick_rate.into(), &mut self.news);
                    round.ending.inspect(|_| self.rulings.flush(&mut self.news));
                }
                Self::tell_round(&mut self.told, round, &mut self.news);
            }
            self.taps.iter_mut().for_each(|tap| tap.confirmed(&moment));
        });
        Self::tell_round(&mut self.told, self.timeline.round(), &mut self.news);
        (frames.applied, frames.finished) = (self.timeline.confirmed(), self.told.1);
        frames.loading.origin = self.told.0;
        self.finished_at = self.finished_at.or(Some(now)).filter(|_| frames.finished);
        frames.state_size = Some(self.evidence.size);
        let needed = self.dispute.needs().unwrap_or(frames.applied - REPAIR_MARGIN - self.check_every);
        frames.log.trim(needed.max(frames.applied - limits::BACKLOG));
        checks.drain(..).for_each(|(frame, vote)| session.vote(frame, vote));
        let shared =
            self.timeline.round().ending.is_some_and(|ending| session.has_shared(net, ending.frame + 1, false));
        self.shared_at = self.shared_at.or(Some(now)).filter(|_| shared);
        if session.wants_state(net) && !(self.stops_early && self.told.1) {
            let mut state = Vec::with_capacity(self.evidence.size);
            self.timeline.save_confirmed(&mut state);
            session.provide_state(net, &codec::encode(self.timeline.round()), state, &self.baseline);
        }
        self.mind_recorders();
        if self.dispute.is_busy() {
            self.mind_dispute(session, net);
        }
        if !self.rulings.is_idle() && session.end().is_some() {
            self.rulings.flush(&mut self.news);
        }
    }

    #[inline]
    fn tell_round(told: &mut (Frame, bool), round: &Round, news: &mut Vec<Event<G::Effect>>) {
        if told.0 != round.origin {
            news.push(Event::Started);
            told.1 = false;
        }
        news.extend(round.ending.filter(|_| !told.1).map(|ending| Event::Finished(ending.winners)));
        *told = (round.origin, round.ending.is_some());
    }

    /// Takes the round and state that a feed's server sent.
    pub(super) fn load(&mut self, frame: Frame, round: &[u8], state: &[u8], first: bool) -> Result<(), InvalidState> {
        let round: Round = codec::decode(round).map_err(|_| InvalidState::new("no setup"))?;
        let origin = round.origin;
        self.replace(frame, round, state, false)?;
        (self.dispute, self.present, self.awaited) = Default::default();
        if first {
            self.news.clear();
            self.told.0 = origin;
        }
        Ok(())
    }

    pub(super) fn replace(
        &mut self,
        frame: Frame,
        round: Round,
        state: &[u8],
        mending: bool,
    ) -> Result<(), InvalidState> {
        if state.len() > limits::STATE {
            return Err(InvalidState::new("it is over the size limit"));
        }
        self.timeline.replace(frame, round, state, mending)?;
        self.rulings.flush(&mut self.news);
        self.evidence.begin(frame, |out| out.extend_from_slice(state));
        self.taps.iter_mut().for_each(|tap| tap.replaced(frame, self.timeline.round(), state));
        self.news.push(Event::StateReplaced(self.timeline.shown(frame)));
        Ok(())
    }
}
