//! A session of peers.

use std::ffi::c_int;
use std::fmt::Display;
use std::rc::Rc;
use std::time::Duration;

use tickback::input::Input;
use tickback::{End, Event, Frame, Seat, Seats, Snapshots, Time, limits};

use super::abi::{self, Code, Handle, MAX_PREDICTION, Outcome};
use super::client::Client;
use super::gate::Gate;
use super::keys::Keys;
use super::meeting::Meeting;
use super::options::{self, Options, RETRY};
use super::players::{FIRST_PLAYER, Player, Players};
use super::remote::Patience;
use super::session::{Backend, Newcomer, Order};
use super::stats;
use super::world::{self, Net};

/// The silence that lies behind the engine's [`Event::Interrupted`].
const INTERRUPTION: Duration = Duration::from_millis(500);
const NEVER: Duration = Duration::from_secs(365 * 86_400);
/// A game can only wait, and only for whole frames. With a smaller lead than this the peers would take turns at that.
const WORTH_WAITING: f32 = 0.75;
/// The end of a frame receives, unless the game's own `ggpo_idle` did so this soon before the frame began.
const FRESH: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The match has yet to be made, or to start.
    Meeting,
    /// It has started, and is held at its first frame for the spectators here.
    Gathering,
    /// It is held for those of the other peers.
    Loaded,
    Running,
    /// The match is over for this peer. As in GGPO, the game can play on without the others.
    Alone,
    Failed,
}

pub(super) struct Peer {
    client: Rc<Client>,
    gate: Gate,
    options: Options,
    players: Players,
    patience: Patience,
    meeting: Meeting,
    net: Option<Net>,
    stage: Stage,
    /// Each seat's player.
    seating: Vec<usize>,
    /// The frames that the game has run in its own loop.
    frame: u64,
    /// The local players that have their input for the next.
    added: u8,
    /// Whether all have, so that the game is running it.
    open: bool,
    /// When the game last idled, if it has since its last frame.
    idled: Option<Time>,
    started: Time,
}

impl Peer {
    pub fn new(client: Rc<Client>, gate: Gate) -> Peer {
        let (options, meeting, net, seating, frame, added, open, idled, started) = Default::default();
        let patience = Patience { timeout: Duration::from_secs(5), notify_start: Duration::from_millis(750) };
        let (players, stage) = (Players::new(client.players), Stage::Meeting);
        Peer {
            client,
            gate,
            options,
            players,
            patience,
            meeting,
            net,
            stage,
            seating,
            frame,
            added,
            open,
            idled,
            started,
        }
    }

    #[inline]
    fn poll(&mut self, now: Time) {
        if self.net.is_none() && self.stage == Stage::Meeting {
            match self.meeting.poll(&self.client, &self.options, &mut self.players, &self.gate) {
                Ok(net) => self.net = net,
                Err(failure) => self.fail(failure.1),
            }
            self.pass_settings_on();
        }
        let Some(net) = &mut self.net else { return };
        net.poll(now);
        world::free_old(net);
        self.read_events(now);
        match self.stage {
            Stage::Meeting | Stage::Gathering | Stage::Loaded => self.mind_start(now),
            Stage::Running => self.mind_remotes(now),
            Stage::Alone | Stage::Failed => {}
        }
    }

    fn pass_settings_on(&mut self) {
        let Some(net) = &mut self.net else { return };
        net.set_timeout(if self.patience.timeout.is_zero() { NEVER } else { self.patience.timeout });
        // What a player has beyond this waits in its schedule.
        let least = self.players.locals().map(|(_, schedule)| schedule.delay as u32).min().unwrap_or(0);
        net.set_delay(least.min(limits::DELAY)).expect("the delay is within the limit");
    }

    #[inline]
    fn read_events(&mut self, now: Time) {
        while let Some(event) = self.net.as_mut().and_then(Net::next_event) {
            let seating = &self.seating;
            let has = |seats: Seats, player| seats.iter().any(|seat| seating.get(seat.index()) == Some(&player));
            let mut note_silence = |seats, since| {
                self.players.remotes().filter(|it| has(seats, it.0)).for_each(|(_, remote)| remote.silent_since = since)
            };
            match event {
                Event::Started => self.take_seats(),
                Event::Interrupted(_, seats) => note_silence(seats, Some(now.since(INTERRUPTION.into()).into())),
                Event::Resumed(_, seats) => note_silence(seats, None),
                Event::Dropped(_, seats, _) => self.players.disconnect(&self.client, &self.gate, |it| has(seats, it)),
                Event::Refused(refusal) if self.stage == Stage::Meeting => _ = Code::Ok.because(refusal),
                event => self.options.handle(&self.client, event).into_iter().for_each(|end| self.end(end)),
            }
        }
    }

    /// Checks that the match which has started is the one that the game described.
    #[cold]
    fn take_seats(&mut self) {
        let Some(net) = self.net.as_mut().filter(|_| self.stage == Stage::Meeting) else { return };
        self.seating = net.state().map_or(Vec::new(), |world| world.seating.clone());
        let own = net.local_seats().iter().map(|seat| self.seating.get(seat.index()).copied());
        if net.frame() != Frame(0) || !own.eq(self.players.locals().map(|(index, _)| Some(index))) {
            return self.fail("the peers disagree on who has which player number, or have started without this one");
        }
        net.feed_early();
        self.players.disconnect(&self.client, &self.gate, |player| !self.seating.contains(&player));
        self.stage = Stage::Gathering;
    }

    #[cold]
    fn mind_start(&mut self, now: Time) {
        let (Some(net), client) = (&mut self.net, &self.client) else { return };
        let met = Vec::from_iter(net.peers().into_iter().flat_map(|peer| peer.loadouts));
        self.players
            .remotes()
            .filter(|it| met.contains(&vec![it.0 as u8]))
            .for_each(|(_, remote)| remote.connect(client));
        let mut gathered = true;
        for spectator in &mut self.players.spectators {
            match spectator.address.is_some_and(|address| net.feeds(&address)) {
                true => spectator.synchronize(client),
                false => gathered = false,
            }
        }
        if self.stage == Stage::Gathering && gathered {
            net.set_loaded();
            self.stage = Stage::Loaded;
        } else if self.stage == Stage::Loaded && net.loading().is_empty() {
            self.players.remotes().for_each(|(_, remote)| remote.synchronize(client));
            self.options.start_recording(net);
            client.raise(abi::Event::RUNNING);
            (self.stage, self.started) = (Stage::Running, now);
        }
    }

    #[inline]
    fn mind_remotes(&mut self, now: Time) {
        let (Some(net), client) = (&self.net, &self.client) else { return };
        self.players.remotes().for_each(|(_, remote)| remote.mind_silence(client, now, self.patience));
        for spectator in self.players.spectators.iter_mut().filter(|it| !it.is_gone()) {
            let Some(address) = spectator.address else { continue };
            spectator.silent_since = self.gate.heard(address);
            spectator.mind_silence(client, now, self.patience);
            if !net.feeds(&address) {
                spectator.disconnect(client);
                self.gate.shut_out(address);
            }
        }
    }

    #[cold]
    fn end(&mut self, end: End) {
        match self.stage {
            Stage::Alone | Stage::Failed => {}
            Stage::Running if !matches!(end, End::State(_) | End::Refused(_)) => self.stop(Stage::Alone, end),
            Stage::Running => self.fail(end),
            _ if options::may_pass(&end) && self.options.room.is_none() => self.meet_again(),
            _ => self.fail(end),
        }
    }

    fn meet_again(&mut self) {
        (self.net, self.stage, self.meeting.not_before) = (None, Stage::Meeting, self.gate.now() + RETRY);
        self.seating.clear();
    }

    fn fail(&mut self, cause: impl Display) {
        self.stop(Stage::Failed, cause);
    }

    fn stop(&mut self, stage: Stage, cause: impl Display) {
        Code::GeneralFailure.because(cause);
        self.net.iter_mut().for_each(Net::leave);
        self.players.remotes().for_each(|(_, remote)| remote.disconnect(&self.client));
        self.players.spectators.iter_mut().for_each(|spectator| spectator.disconnect(&self.client));
        self.stage = stage;
    }

    fn disconnect(&mut self, player: usize) -> Outcome {
        match (&self.players.all[player], &mut self.net) {
            (Player::Missing, _) => return Err(Code::InvalidPlayerHandle.because("that player has not been added")),
            (Player::Remote(remote), _) if remote.is_gone() => return Err(Code::PlayerDisconnected),
            (Player::Local(_), Some(net)) if self.stage == Stage::Running => net.leave(),
            (Player::Local(_), _) if self.stage == Stage::Alone => {}
            (Player::Local(_), _) => self.fail(End::Left),
            (Player::Remote(_), Some(net)) if self.stage != Stage::Meeting => {
                let has = |seats: Seats| seats.iter().any(|seat| self.seating.get(seat.index()) == Some(&player));
                net.peers().iter().filter(|peer| has(peer.seats)).for_each(|peer| net.disconnect(peer.id));
                self.players.disconnect(&self.client, &self.gate, |it| it == player);
            }
            (Player::Remote(_), _) if self.options.room.is_some() && self.meeting.begun => {
                return Err(Code::NotSynchronized.because("a room starts only when it is full"));
            }
            (Player::Remote(_), _) => {
                self.players.disconnect(&self.client, &self.gate, |it| it == player);
                self.meet_again();
            }
        }
        if !self.open && self.net.is_some() {
            self.poll(self.gate.now());
        }
        Ok(())
    }

    /// Fails unless the game can run another frame.
    #[inline]
    fn require_room(&self) -> Outcome {
        let is_full = |net: &Net| net.frame() >= net.confirmed_frame() + MAX_PREDICTION.into();
        match self.stage {
            Stage::Running if !self.open && self.net.as_ref().is_none_or(is_full) => Err(Code::PredictionThreshold),
            Stage::Running | Stage::Alone => Ok(()),
            Stage::Failed => Err(Code::GeneralFailure),
            _ => Err(Code::NotSynchronized),
        }
    }

    #[inline]
    fn open_frame(&mut self) -> Outcome {
        let Some(net) = self.net.as_mut().filter(|_| self.stage == Stage::Running) else {
            let inputs = self.players.locals().filter_map(|(index, it)| Some((index, &it.get(self.frame)?.0[..])));
            self.client.show(inputs);
            return Ok(());
        };
        if self.frame == 0 && net.game().rolls_back {
            let Some(habits) = net.state().and_then(|world| world.save_first()) else {
                self.fail("`save_game_state` gave no buffer");
                return Err(Code::GeneralFailure);
            };
            let always = self.options.saves_every_frame || habits.reuses_buffers;
            net.restart_snapshots(if always { Snapshots::Ring } else { Snapshots::Auto }, habits.cheap);
        }
        let input = |seat: Seat, frame: Frame| match &self.players.all[self.seating[seat.index()]] {
            Player::Local(schedule) => schedule.get(frame.0).copied().unwrap_or_else(Keys::blank),
            _ => Keys::blank(),
        };
        let ticks = world::begin_frame(net, &self.gate, input).ok_or(Code::PredictionThreshold)?;
        if ticks == 0 && net.peers().iter().any(|peer| peer.advantage >= WORTH_WAITING) {
            self.client.raise(abi::Event::timesync(1));
        }
        Ok(())
    }
}

impl Backend for Peer {
    fn add_player(&mut self, newcomer: Newcomer) -> Outcome<Handle> {
        if matches!(newcomer, Newcomer::Spectator(_)) && !matches!(self.stage, Stage::Meeting | Stage::Gathering) {
            return Err(Code::InvalidRequest.because("a spectator must be added before the session runs"));
        }
        self.players.add(newcomer, self.options.room.is_none().then_some(&self.gate))
    }

    fn idle(&mut self) -> Outcome<bool> {
        if !self.open {
            let now = self.gate.now();
            self.idled = Some(now);
            self.poll(now);
        }
        match self.stage {
            Stage::Failed => Err(Code::GeneralFailure),
            stage => Ok(matches!(stage, Stage::Running | Stage::Alone)),
        }
    }

    fn add_local_input(&mut self, handle: Handle, input: &[u8]) -> Outcome {
        let room = self.require_room();
        if let Err(Code::NotSynchronized | Code::GeneralFailure) = room {
            return room;
        }
        let player = self.client.player(handle, FIRST_PLAYER)?;
        let Player::Local(schedule) = &mut self.players.all[player] else {
            return Err(Code::InvalidPlayerHandle.because("that player is not local"));
        };
        room?;
        if self.open {
            return Err(Code::InputDropped.because("this frame has its input; call `ggpo_advance_frame` first"));
        }
        schedule.add(self.frame, input);
        self.added |= 1 << player;
        if self.players.locals().all(|(index, _)| self.added & 1 << index != 0) {
            self.open_frame()?;
            self.open = true;
        }
        Ok(())
    }

    fn synchronize(&mut self) -> Outcome {
        self.require_room()?;
        let early = || Code::InvalidRequest.because("call `ggpo_add_local_input` for every local player first");
        self.open.then_some(()).ok_or_else(early)
    }

    fn advance(&mut self) -> Outcome {
        let ran = self.synchronize();
        if std::mem::take(&mut self.open) {
            (self.frame, self.added) = (self.frame + 1, 0);
            self.net.iter_mut().for_each(world::end_frame);
        }
        if self.idled.take().is_none_or(|then| self.gate.last_reading().since(then) > FRESH) {
            self.poll(self.gate.now());
        }
        ran
    }

    fn obey(&mut self, order: Order) -> Outcome {
        match order {
            Order::Disconnect(handle) => return self.disconnect(self.client.player(handle, FIRST_PLAYER)?),
            Order::Delay(handle, frames) => match &mut self.players.all[self.client.player(handle, FIRST_PLAYER)?] {
                Player::Local(schedule) => schedule.delay = frames,
                Player::Remote(_) => {}
                Player::Missing => return Err(Code::InvalidPlayerHandle.because("that player has not been added")),
            },
            Order::Timeout(timeout) => self.patience.timeout = timeout,
            Order::NotifyStart(silence) => self.patience.notify_start = silence,
        }
        self.pass_settings_on();
        Ok(())
    }

    fn measure(&mut self) {
        if let Some(net) = self.net.as_ref().filter(|_| self.stage == Stage::Running) {
            let spectators = self.players.spectators.iter().filter(|it| !it.is_gone()).count() as c_int;
            self.client.stats.set(stats::measure(net, &self.seating, spectators, self.gate.now().since(self.started)));
        }
    }

    fn options(&mut self) -> Outcome<&mut Options> {
        self.options.unless_begun(self.meeting.begun)
    }

    fn room_code(&self) -> Outcome<&str> {
        match self.stage {
            _ if self.options.room.is_none() => Err(Code::InvalidRequest.because("call `tb_ggpo_use_room` first")),
            Stage::Failed => Err(Code::GeneralFailure),
            _ => Some(&self.meeting.code[..]).filter(|code| !code.is_empty()).ok_or(Code::NotSynchronized),
        }
    }

    fn finish(&mut self) -> Outcome {
        let Some(net) = &mut self.net else { return Ok(()) };
        if !self.open && !self.players.spectators.is_empty() {
            // The feed goes out on every other frame, so the last may be waiting.
            net.poll(self.gate.now() + RETRY / 4);
        }
        options::stop_recording(Some(net))
    }
}
