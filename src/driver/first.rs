//! The state at frame 0: making it, and comparing it with the host's.

use std::sync::Arc;

use super::running::Running;
use super::{DesyncReport, Event, Match};
use crate::link::LinkId;
use crate::protocol::Rules;
use crate::protocol::delta::{Baseline, Delta, Holdings};
use crate::protocol::message::{Built, Purpose, Transfer};
use crate::state::{self, Checksum, InvalidState, State};
use crate::timeline::Fault;
use crate::transport::Transport;
use crate::{End, Frame, Game, PeerId, Setup, codec, limits};

/// The state at frame 0, and what it was made from.
pub(super) struct First<S> {
    setup: Setup,
    pub state: S,
    saved: Vec<u8>,
    /// What [`Game::start`] gave. Offline no state is ever sent, so there it is empty.
    pub baseline: Arc<Baseline>,
}

impl<S: State> First<S> {
    /// Takes another state in place of the game's own, unless the game refuses it.
    fn adopt(&mut self, game: &impl Game<State = S>, bytes: &[u8]) -> Result<Result<(), InvalidState>, Fault> {
        let taken = self.state.load(bytes).and_then(|()| game.validate(&self.state));
        match taken {
            Ok(()) => self.saved = state::saved(&mut self.state)?,
            Err(_) => self.state.load(&self.saved)?,
        }
        Ok(taken)
    }

    /// This state and another as text, if they have names. One that cannot be duplicated becomes the other for a moment.
    fn texts(&mut self, game: &impl Game<State = S>, theirs: &[u8]) -> Result<Option<(String, String)>, Fault> {
        let Some(ours) = (theirs.len() <= state::NAMEABLE).then(|| state::text(&self.state)).flatten() else {
            return Ok(None);
        };
        let mut copy = self.state.duplicate();
        let other = copy.as_mut().unwrap_or(&mut self.state);
        let text = other.load(theirs).and_then(|()| game.validate(other)).ok().and_then(|()| state::text(other));
        if copy.is_none() {
            self.state.load(&self.saved)?;
        }
        Ok(text.map(|theirs| (ours, theirs)))
    }
}

impl<G: Game, T: Transport> Match<G, T> {
    /// The starting state of `setup`. There is none if the match has a timeline, or has ended because it cannot be made.
    pub(super) fn first_state(&mut self, setup: &Setup) -> Option<&mut First<G::State>> {
        let game = self.game.as_ref()?;
        if self.first.as_ref().is_none_or(|first| first.setup != *setup) {
            // A game that keeps its own state may have room for only one, so the old one goes first.
            let old = self.first.take().map(|first| first.state).or(self.lending.unstarted.take());
            let state = match old.filter(|_| self.lending.is_on) {
                Some(mut world) => {
                    game.restart(&mut world, setup);
                    world
                }
                None => game.start(setup),
            };
            let first =
                self.first.insert(First { setup: setup.clone(), state, saved: Vec::new(), baseline: Arc::default() });
            let made = state::saved(&mut first.state).map_err(Fault::from).and_then(|saved| {
                first.baseline =
                    Arc::new(Baseline::new(if self.preferences.online { saved.clone() } else { Vec::new() }));
                first.saved = saved;
                self.starting_state.as_ref().map_or(Ok(Ok(())), |bytes| first.adopt(game, bytes))
            });
            let refused = |error| format!("the game refuses the starting state as an {error}");
            if let Err(cause) = made.map_err(|fault| fault.to_string()).and_then(|taken| taken.map_err(refused)) {
                self.session.finish(&mut self.net, End::State(cause));
                return None;
            }
        }
        self.first.as_mut()
    }

    /// Makes the state at frame 0 for a lobby, which compares it before the match starts.
    pub(super) fn load(&mut self, setup: &Setup) {
        // What the lobby has to say goes first, so that all the games load at the same time.
        self.net.links.flush(&mut self.transport);
        if let Some(checksum) = self.first_state(setup).map(|first| first.state.checksum()) {
            self.session.built(&mut self.net, Built::of(setup, checksum));
        }
    }

    /// Sends the host's starting state to a guest that has made another.
    pub(super) fn show_first_state(&mut self, link: LinkId) {
        let Some(first) = self.first.as_ref().filter(|first| first.saved.len() <= limits::STATE) else { return };
        let (setup, to_adopt) = (Built::of(&first.setup, Checksum(0)).setup, self.starting_state.is_some());
        // A guest whose own start is at fault has another baseline too.
        let holdings = if to_adopt { first.baseline.holdings(&[]) } else { Holdings::default() };
        let body = codec::encode(&Delta::new(&first.saved, &first.baseline, holdings));
        self.net.post_transfer(link, &Transfer::State(Purpose::Start { setup, to_adopt }), &body);
    }

    /// Starts from the host's state if both sides mean that, and otherwise tells the game where the two differ.
    pub(super) fn see_first_state(&mut self, setup: u64, to_adopt: bool, body: &[u8]) {
        let unanswered = self.session.local().built.is_some_and(|built| built.setup == setup && !built.compared);
        let (Some(game), Some(first), true) = (&self.game, &mut self.first, unanswered) else { return };
        let hosts = codec::decode(body).and_then(|delta: Delta| delta.apply(&first.baseline, limits::STATE)).ok();
        let adopted = match hosts.as_ref().filter(|_| to_adopt && self.preferences.host_may_load) {
            Some(hosts) => first.adopt(game, hosts).map(|taken| taken.is_ok()),
            None => Ok(false),
        };
        match (adopted, hosts) {
            (Err(fault), _) => return self.session.finish(&mut self.net, End::State(fault.to_string())),
            (Ok(false), Some(hosts)) => {
                let texts = match first.texts(game, &hosts) {
                    Ok(texts) => texts.unzip(),
                    Err(fault) => return self.session.finish(&mut self.net, End::State(fault.to_string())),
                };
                let differences = state::explain((texts.0, &first.saved), (texts.1, &hosts));
                let report =
                    DesyncReport { frames: Frame(0)..=Frame(0), peer: Some(PeerId(0)), differences, replay: None };
                tracing::warn!(%report, "the starting states differ");
                self.events.push(Event::StartDiffers(Box::new(report)));
            }
            _ => {}
        }
        let built = Built { compared: true, ..Built::of(&first.setup, first.state.checksum()) };
        self.session.built(&mut self.net, built);
    }

    /// Makes the timeline and returns its first checksum, unless there is one. A host completes `rules` by its state.
    pub(super) fn build(&mut self, rules: &mut Rules, host: bool) -> Option<Checksum> {
        self.first_state(&rules.setup)?;
        let (First { mut state, saved, baseline, .. }, game) = self.first.take().zip(self.game.take())?;
        let checksum = state.checksum();
        if host {
            self.preferences.complete(rules, &state, saved.len());
        }
        let running = self.running.insert(Running::new(game, state, &saved, rules, self.preferences));
        (running.baseline, self.starting_state) = (baseline, None);
        Some(checksum)
    }
}
