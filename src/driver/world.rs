//! For a game that keeps hold of its world: it lends the world to each update, or runs the newest frame itself.

use super::update::Drive;
use super::{Advice, Match};
use crate::transport::Transport;
use crate::{Frame, Game, Seat, Tick, Time};

/// Whose the state is. A lent one changes places with a stand-in for the length of each loan.
pub(super) struct Lending<S> {
    pub is_on: bool,
    in_loan: bool,
    /// The world or its stand-in, until a match has started in it.
    pub unstarted: Option<S>,
}

impl<S> Lending<S> {
    pub fn new(is_on: bool) -> Lending<S> {
        Lending { is_on, in_loan: false, unstarted: None }
    }

    #[inline]
    pub fn is_away(&self) -> bool {
        self.is_on && !self.in_loan
    }
}

/// Gives the world back even if the game panics.
struct Loan<'a, G: Game<State: Default>, T: Transport>(&'a mut Match<G, T>, &'a mut G::State);

impl<G: Game<State: Default>, T: Transport> Loan<'_, G, T> {
    fn change_hands(&mut self) {
        let Match { running, first, lending, .. } = &mut *self.0;
        let held = match (running, first) {
            (Some(running), _) => running.timeline.state_mut(),
            (_, Some(first)) => &mut first.state,
            _ => lending.unstarted.get_or_insert_default(),
        };
        std::mem::swap(held, self.1);
        lending.in_loan = !lending.in_loan;
    }
}

impl<G: Game<State: Default>, T: Transport> Drop for Loan<'_, G, T> {
    fn drop(&mut self) {
        self.change_hands();
    }
}

impl<G: Game, T: Transport> Match<G, T> {
    /// Lends `world` to a match that has [`Config::lend`](super::Config::lend), for the length of `work`. Update the
    /// match only there, and always lend the same world. The match starts it with [`Game::restart`].
    ///
    /// Between loans the match has no [`state`](Match::state), and the game may change whatever `save` leaves out. The
    /// world is moved in and out, not copied, and an empty default one stands in for it.
    ///
    /// ```
    /// use tickback::{Config, Game, Match, Setup, Tick};
    /// # struct Counter;
    /// # impl Game for Counter {
    /// #     type State = u32;
    /// #     type Input = u8;
    /// #     type Effect = ();
    /// #     fn id(&self) -> &str { "counter" }
    /// #     fn start(&self, _: &Setup) -> u32 { 0 }
    /// #     fn step(&self, sum: &mut u32, tick: &mut Tick<'_, Self>) { *sum += u32::from(tick.inputs()[0]) }
    /// # }
    ///
    /// let mut config = Config::default();
    /// config.lend = true;
    /// let (mut net, mut world) = (Match::offline(Counter, config)?, 0);
    /// while net.frame().0 < 10 {
    ///     net.lend(&mut world, |net| net.update(net.next_update(), 3));
    /// }
    /// assert_eq!(world, 30);
    /// # Ok::<(), tickback::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// Without `Config::lend`, or within another loan. So does an update of such a match outside a loan.
    pub fn lend<R>(&mut self, world: &mut G::State, work: impl FnOnce(&mut Self) -> R) -> R
    where
        G::State: Default,
    {
        assert!(self.lending.is_away(), "`lend` needs `Config::lend`, and takes one world at a time");
        let mut loan = Loan(self, world);
        loan.change_hands();
        work(loan.0)
    }

    /// Like [`tick`](Match::tick), but leaves the new frame for the caller to run, as GGPO does. [`Game::step`] then
    /// runs only the frames that are caught up or rolled back, and must do the same as the caller.
    ///
    /// ```
    /// # use tickback::{Config, Game, Match, Setup, Tick};
    /// # struct Counter;
    /// # impl Game for Counter {
    /// #     type State = u32;
    /// #     type Input = u8;
    /// #     type Effect = ();
    /// #     fn id(&self) -> &str { "counter" }
    /// #     fn start(&self, _: &Setup) -> u32 { 0 }
    /// #     fn step(&self, sum: &mut u32, tick: &mut Tick<'_, Self>) { *sum += u32::from(tick.inputs()[0]) }
    /// # }
    /// let mut net = Match::offline(Counter, Config::default())?;
    /// while net.frame().0 < 10 {
    ///     net.begin_frame(net.next_update(), |_, _| 3);
    ///     if let Some((sum, tick)) = net.open_frame() {
    ///         *sum += u32::from(tick.inputs()[0]);
    ///     }
    ///     net.end_frame();
    /// }
    /// assert_eq!(net.state(), Some(&30));
    /// # Ok::<(), tickback::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// Any update panics while a frame is open.
    pub fn begin_frame(&mut self, now: Time, mut input: impl FnMut(Seat, Frame) -> G::Input) -> Advice {
        self.advise(now, Drive::OneTick { open: true }, &mut input)
    }

    /// The state and the tick of the frame that [`begin_frame`](Match::begin_frame) has left to run. There is none if
    /// the match is stalled, waiting or over.
    pub fn open_frame(&mut self) -> Option<(&mut G::State, Tick<'_, G>)> {
        let running = self.running.as_mut().filter(|_| !self.lending.is_away())?;
        running.timeline.open_frame(&self.session.frames()?.log)
    }

    /// Says that the open frame has been run. It does nothing if there is none.
    pub fn end_frame(&mut self) {
        if self.has_open_frame() {
            assert!(!self.lending.is_away(), "{OUTSIDE_LOAN}");
            self.simulate(false);
        }
    }

    #[inline]
    pub(super) fn has_open_frame(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.timeline.is_open())
    }

    /// Whether the engine may use the state now.
    #[inline]
    pub(super) fn has_world(&self) -> bool {
        !self.lending.is_away() && !self.has_open_frame()
    }

    #[inline]
    pub(super) fn require_world(&self) {
        assert!(!self.lending.is_away(), "{OUTSIDE_LOAN}");
        assert!(!self.has_open_frame(), "call `end_frame` before the next update");
    }
}

const OUTSIDE_LOAN: &str = "a match with `Config::lend` runs only within `lend`";
