//! A match's frames, which the session fills and the timeline runs.

use std::collections::VecDeque;

use super::loading::Loading;
use super::pacing::Pacer;
use crate::input::InputLog;
use crate::protocol::Rules;
use crate::protocol::record::Ruling;
use crate::{Frame, Seat, Seats, limits};

/// Fills in the input of a local seat for a frame.
pub(crate) type Sampler<'a> = &'a mut dyn FnMut(Seat, Frame, &mut [u8]);

/// Votes that are kept: as far back as the log reaches, even with a check on every frame.
const VOTES: usize = 256;

pub(crate) struct Frames {
    pub rules: Rules,
    pub log: InputLog,
    pub pacer: Pacer,
    pub loading: Loading,
    /// A referee's rulings that concern this peer, until the timeline has confirmed their frames.
    pub rulings: VecDeque<(Frame, Ruling)>,
    /// The frames that the timeline has confirmed. A state can be sent only from there.
    pub applied: Frame,
    /// Whether the timeline has a confirmed result.
    pub finished: bool,
    /// The bytes of a recent saved state, once the timeline has said.
    pub state_size: Option<usize>,
    /// Whether spectators get a frame before every member is known to have confirmed it.
    pub feeds_early: bool,
    /// This peer's own last votes, oldest first.
    pub(super) votes: VecDeque<(Frame, u32)>,
}

impl Frames {
    pub(super) fn new(rules: Rules, input_size: usize, first: Frame, seated: Seats) -> Frames {
        Frames {
            log: InputLog::new(rules.setup.seats(), input_size, first, seated),
            pacer: Pacer::new(first, rules.trim.on(rules.setup.tick_rate)),
            loading: Loading::NEVER,
            rulings: VecDeque::new(),
            applied: first,
            finished: false,
            state_size: None,
            feeds_early: false,
            votes: VecDeque::with_capacity(VOTES),
            rules,
        }
    }

    /// The first frame that the window does not allow to be run.
    #[inline]
    pub(super) fn window_end(&self) -> Frame {
        self.log.confirmed() + self.rules.window.into()
    }

    pub(super) fn keep_vote(&mut self, frame: Frame, vote: u32) {
        if self.votes.len() == VOTES {
            self.votes.pop_front();
        }
        self.votes.push_back((frame, vote));
    }

    pub(super) fn all_seats(&self) -> Seats {
        Seats::first(self.log.seats())
    }

    /// The longest evidence: two states that may have grown apart from this one, and what goes with them.
    pub fn evidence_limit(&self) -> usize {
        (8 * self.state_size.unwrap_or(0) + (1 << 20)).min(limits::TRANSFER)
    }
}
