//! The inputs of a match, frame by frame: all that passes from a session to a timeline.

use super::command::{Command, Kind};
use super::history::DEPTH;
use crate::{Frame, Seat, Seats, limits};

/// The consecutive frames for which a seat's real input is held.
#[derive(Clone, Copy, Default)]
struct Known {
    from: Frame,
    end: Frame,
}

/// Inputs as bytes. Where a real input is missing the log holds the timeline's guess, so it sees a wrong one itself.
pub(crate) struct InputLog {
    seats: usize,
    size: usize,
    /// Rings of a power of two frames, from `first` on.
    inputs: Vec<u8>,
    present: Vec<Seats>,
    first: Frame,
    confirmed: Frame,
    known: [Known; limits::SEATS],
    /// Who is present on the last confirmed frame, and who comes or goes after it.
    seated: Seats,
    moves: Vec<(Frame, Seats, bool)>,
    /// In order of frame, seat, kind and sending.
    commands: Vec<Command>,
    changed: Option<(Frame, Seat)>,
}

impl InputLog {
    /// An empty log that starts at `first`.
    pub fn new(seats: usize, size: usize, first: Frame, seated: Seats) -> InputLog {
        const FRAMES: usize = 512;
        InputLog {
            seats,
            size,
            inputs: vec![0; FRAMES * seats * size],
            present: vec![Seats::NONE; FRAMES],
            first,
            confirmed: first,
            known: [Known { from: first, end: first }; limits::SEATS],
            seated,
            moves: Vec::new(),
            commands: Vec::new(),
            changed: None,
        }
    }

    pub fn seats(&self) -> usize {
        self.seats
    }

    pub fn input_size(&self) -> usize {
        self.size
    }

    /// The oldest frame held.
    pub fn first(&self) -> Frame {
        self.first
    }

    /// The number of frames that will never change.
    pub fn confirmed(&self) -> Frame {
        self.confirmed
    }

    fn slot(&self, frame: Frame) -> usize {
        frame.0 as usize & (self.present.len() - 1)
    }

    #[inline]
    fn reserve(&mut self, frame: Frame) {
        if frame.since(self.first) >= self.present.len() as u64 {
            self.grow(frame);
        }
    }

    /// Repeating a ring keeps every frame in its slot.
    #[cold]
    fn grow(&mut self, frame: Frame) {
        while frame.since(self.first) >= self.present.len() as u64 {
            self.inputs.extend_from_within(..);
            self.present.extend_from_within(..);
        }
    }

    #[inline]
    pub fn input(&self, frame: Frame, seat: Seat) -> &[u8] {
        &self.inputs[(self.slot(frame) * self.seats + seat.index()) * self.size..][..self.size]
    }

    /// The place for a guess at an input that is not known.
    #[inline]
    pub fn input_mut(&mut self, frame: Frame, seat: Seat) -> &mut [u8] {
        self.reserve(frame);
        let at = (self.slot(frame) * self.seats + seat.index()) * self.size;
        &mut self.inputs[at..][..self.size]
    }

    /// The first frame whose input from `seat` is not known.
    pub fn known_end(&self, seat: Seat) -> Frame {
        self.known[seat.index()].end
    }

    /// The real input of `seat` that is `age` frames older than its newest.
    #[inline]
    pub fn recent(&self, seat: Seat, age: usize) -> Option<&[u8]> {
        let known = self.known[seat.index()];
        let frame = Frame(known.end.0.checked_sub(age as u64 + 1)?);
        (frame >= known.from.max(self.first)).then(|| self.input(frame, seat))
    }

    /// Records a real input. A seat's inputs come in order.
    #[inline]
    pub fn set(&mut self, frame: Frame, seat: Seat, input: &[u8]) {
        let held = self.input_mut(frame, seat);
        // Inputs are a few bytes, for which one pass beats a call to compare and a call to copy.
        let differs = held
            .iter_mut()
            .zip(input)
            .fold(false, |differs, (old, &new)| differs | (std::mem::replace(old, new) != new));
        if differs {
            self.touch(frame, seat);
        }
        let known = &mut self.known[seat.index()];
        if known.end != frame {
            known.from = frame;
        }
        known.end = frame + 1;
    }

    /// Puts a referee's word in the place of an input that this peer set itself. Those after it stay known.
    pub fn correct(&mut self, frame: Frame, seat: Seat, input: &[u8]) {
        if self.input(frame, seat) != input {
            self.input_mut(frame, seat).copy_from_slice(input);
            self.touch(frame, seat);
        }
    }

    fn touch(&mut self, frame: Frame, seat: Seat) {
        if self.changed.is_none_or(|(earliest, _)| frame < earliest) {
            self.changed = Some((frame, seat));
        }
    }

    /// The earliest frame that changed since the last call, and the seat that changed it.
    pub fn take_changed(&mut self) -> Option<(Frame, Seat)> {
        self.changed.take()
    }

    /// Adds a command. Several members may make the same mark, and it is kept once.
    pub fn add_command(&mut self, command: Command) {
        let place = |it: &Command| (it.frame, it.seat, it.kind);
        let at = self.commands.partition_point(|it| place(it) <= place(&command));
        if command.kind.is_sent() || self.commands[..at].last() != Some(&command) {
            self.touch(command.frame, command.seat);
            self.commands.insert(at, command);
        }
    }

    /// Makes a mark for each of `seats` on a frame that is not confirmed.
    pub fn mark(&mut self, frame: Frame, seats: Seats, kind: Kind) {
        seats.iter().for_each(|seat| self.add_command(Command::mark(frame, seat, kind)));
    }

    /// Takes back the commands that this peer predicted for `frame`.
    pub fn retract_commands(&mut self, frame: Frame) {
        if let Some(seat) = self.commands(frame).first().map(|command| command.seat) {
            self.touch(frame, seat);
            self.commands.retain(|command| command.frame != frame);
        }
    }

    #[inline]
    pub fn commands(&self, frame: Frame) -> &[Command] {
        let from = self.commands.partition_point(|it| it.frame < frame);
        &self.commands[from..][..self.commands[from..].partition_point(|it| it.frame == frame)]
    }

    /// Fills or empties `seats` from `frame` on, which is not confirmed.
    pub fn seat(&mut self, frame: Frame, seats: Seats, present: bool) {
        self.moves.insert(self.moves.partition_point(|it| it.0 <= frame), (frame, seats, present));
        seats.iter().for_each(|seat| self.touch(frame, seat));
    }

    /// Makes `seats` the present ones from `frame` on, which is not confirmed.
    pub fn set_present(&mut self, frame: Frame, seats: Seats) {
        let before = self.present(frame);
        if before != seats {
            self.seat(frame, before - seats, false);
            self.seat(frame, seats - before, true);
        }
    }

    #[inline]
    pub fn present(&self, frame: Frame) -> Seats {
        if frame < self.confirmed {
            return self.present[self.slot(frame)];
        }
        let moves = self.moves.iter().take_while(|it| it.0 <= frame);
        moves.fold(self.seated, |now, &(_, seats, present)| if present { now | seats } else { now - seats })
    }

    /// Confirms every frame before `end`.
    #[inline]
    pub fn confirm(&mut self, end: Frame) {
        for frame in self.confirmed.until(end) {
            self.reserve(frame);
            if !self.moves.is_empty() {
                self.seated = self.present(frame);
                self.moves.retain(|it| it.0 > frame);
            }
            let slot = self.slot(frame);
            self.present[slot] = self.seated;
            self.confirmed = frame + 1;
        }
    }

    /// Forgets what is older than `frame`, but for the history that a predictor sees.
    pub fn trim(&mut self, frame: Frame) {
        self.first = self.first.max(frame.min(self.confirmed) - DEPTH as u64);
        if self.commands.first().is_some_and(|command| command.frame < self.first) {
            self.commands.drain(..self.commands.partition_point(|it| it.frame < self.first));
        }
    }
}
