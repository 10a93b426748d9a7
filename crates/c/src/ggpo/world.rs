//! A GGPO game as the engine sees it. The game's buffers stay here, and the engine's snapshot is only a ticket for one.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tickback::state::{Checksum, InvalidState, SaveFailed, Snapshot, State};
use tickback::{Frame, Game, Match, Setup, Tick};

use super::client::{Client, Saved};
use super::gate::Gate;
use super::keys::Keys;

pub(super) type Net = Match<Ggpo, Gate>;

/// Until saves and steps have been measured, a first save that is quicker than this is made on every frame.
const CHEAP: Duration = Duration::from_micros(50);

/// A frame, and the game's checksum there if those are compared.
type Ticket = [u8; 12];

pub(super) struct Ggpo {
    pub client: Rc<Client>,
    /// It holds what the peers must agree on, so that a refusal names it. GGPO lets them differ in the game's name.
    pub id: String,
    pub compares: bool,
    pub rolls_back: bool,
}

pub(super) struct World {
    client: Rc<Client>,
    compares: bool,
    rolls_back: bool,
    /// Each seat's player. It is empty if the setup makes no sense.
    pub seating: Vec<usize>,
    frame: u64,
    /// At most one for each frame. A later save of a frame is either the same state, or a correction.
    /// Each has the stamp of the one snapshot that needs it, or 0 if there may be more.
    saved: RefCell<Vec<(Saved, u64)>>,
    stamps: u64,
}

/// What the first saves have shown.
pub(super) struct Habits {
    pub cheap: bool,
    /// Whether the game picks a buffer by the frame, and so overwrites one that it has not been given back.
    pub reuses_buffers: bool,
}

/// A seat's loadout is its player's index.
pub(super) fn seating(setup: &Setup, players: usize) -> Vec<usize> {
    let seating =
        Vec::from_iter(setup.loadouts.iter().map(|it| if let [player] = it[..] { player.into() } else { players }));
    let sound = seating.iter().enumerate().all(|(seat, player)| *player < players && !seating[..seat].contains(player));
    if sound { seating } else { Vec::new() }
}

impl World {
    /// Shows the game a frame's inputs.
    #[inline]
    pub fn show(&self, tick: &Tick<'_, Ggpo>) {
        debug_assert_eq!(tick.frame().0, self.frame, "a session ends before it runs from another peer's state");
        let inputs = tick.players().filter_map(|(seat, pad)| Some((*self.seating.get(seat.index())?, &pad.0[..])));
        self.client.show(inputs);
    }

    /// Counts a frame that the game has run in its own loop.
    pub fn count_frame(&mut self) {
        self.frame += 1;
    }

    /// Saves frame 0, which a game need not have set up before its first input. It does so twice, to see its habits.
    pub fn save_first(&self) -> Option<Habits> {
        let time = || {
            let start = Instant::now();
            self.client.save(0).map(|saved| (saved, start.elapsed()))
        };
        let ((mut first, cold), (second, warm)) = (time()?, time()?);
        let reuses_buffers = first.buffer == second.buffer;
        if reuses_buffers {
            first.buffer = std::ptr::null_mut();
        }
        self.saved.borrow_mut().push((second, 0));
        Some(Habits { cheap: cold.min(warm) < CHEAP, reuses_buffers })
    }

    /// Hands back the buffers from before `frame`.
    #[inline]
    pub fn free_before(&self, frame: Frame) {
        self.saved.borrow_mut().retain(|(saved, _)| saved.frame >= frame.0);
    }

    fn ticket(&self, stamp: u64) -> Result<Ticket, SaveFailed> {
        let mut ticket = [0; _];
        ticket[..8].copy_from_slice(&self.frame.to_le_bytes());
        if self.frame > 0 && (self.rolls_back || self.compares) {
            let all = &mut *self.saved.borrow_mut();
            let replaces = all.extract_if(.., |(saved, _)| saved.frame == self.frame).count() > 0;
            let saved =
                self.client.save(self.frame).ok_or_else(|| SaveFailed::new("`save_game_state` gave no buffer"))?;
            ticket[8..].copy_from_slice(&if self.compares { saved.checksum } else { 0 }.to_le_bytes());
            all.push((saved, if replaces { 0 } else { stamp }));
        }
        Ok(ticket)
    }
}

impl State for World {
    fn save(&self, out: &mut Vec<u8>) {
        // The engine saves with `snapshot`, which reports a failure.
        out.extend(self.ticket(0).unwrap_or_default());
    }

    fn snapshot(&mut self, into: &mut Snapshot) -> Result<(), SaveFailed> {
        // The snapshot that is written over needs its buffer no longer, and that one is likely to be in the cache.
        self.saved.get_mut().retain(|(_, stamp)| *stamp == 0 || *stamp != into.stamp);
        self.stamps += 1;
        into.stamp = self.stamps;
        self.ticket(into.stamp).map(|ticket| ticket[..].clone_into(&mut into.bytes))
    }

    /// Another peer's ticket is of use only where neither has run a frame.
    fn load(&mut self, bytes: &[u8]) -> Result<(), InvalidState> {
        let at_start = self.frame == 0 && bytes == Ticket::default();
        at_start.then_some(()).ok_or_else(|| InvalidState::new("a GGPO game's state never leaves its process"))
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), InvalidState> {
        let (frame, all) = (from.bytes.first_chunk().copied().map(u64::from_le_bytes), self.saved.get_mut());
        let saved = all.iter().map(|it| &it.0).find(|saved| Some(saved.frame) == frame);
        let saved = saved.ok_or_else(|| InvalidState::new("its buffer has been handed back"))?;
        self.client.load(saved);
        self.frame = saved.frame;
        Ok(())
    }

    fn checksum(&mut self) -> Checksum {
        Checksum::of(&self.ticket(0).unwrap_or_default())
    }

    fn hashes_saved_bytes(&self) -> bool {
        true
    }
}

impl Game for Ggpo {
    type State = World;
    type Input = Keys;
    type Effect = ();

    fn id(&self) -> &str {
        &self.id
    }

    fn input_size(&self) -> usize {
        self.client.input_size
    }

    fn start(&self, setup: &Setup) -> World {
        let Ggpo { ref client, compares, rolls_back, .. } = *self;
        let seating = seating(setup, client.players);
        World {
            client: Rc::clone(client),
            compares,
            rolls_back,
            seating,
            frame: 0,
            saved: RefCell::default(),
            stamps: 0,
        }
    }

    #[inline]
    fn step(&self, world: &mut World, tick: &mut Tick<'_, Ggpo>) {
        world.show(tick);
        self.client.run_again();
        world.count_frame();
    }
}

/// Opens the next frame with these local inputs and shows it to the game, unless it has to wait. Returns the engine's
/// count of ticks for the next step. Nothing is received, so that corrections come only where GGPO makes them.
#[inline]
pub(super) fn begin_frame(net: &mut Net, gate: &Gate, input: impl FnMut(tickback::Seat, Frame) -> Keys) -> Option<u8> {
    let advice = gate.while_deaf(|now| net.begin_frame(now, input));
    net.open_frame().map(|(world, tick)| world.show(&tick)).map(|()| advice.ticks)
}

/// Says that the game has run the open frame, if there is one.
#[inline]
pub(super) fn end_frame(net: &mut Net) {
    net.open_frame().into_iter().for_each(|(world, _)| world.count_frame());
    net.end_frame();
}

/// Hands back the buffers that the engine is done with. Each frame has a poll, after which this is due.
#[inline]
pub(super) fn free_old(net: &Net) {
    net.state().zip(net.oldest_snapshot()).into_iter().for_each(|(world, oldest)| world.free_before(oldest));
}
