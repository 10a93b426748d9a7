use std::time::Duration;

use super::steering::Delay;
use super::terms::{Budget, Judge};
use super::uplink::{Strikes, Uplink};
use super::writer::OwnStream;
use super::{Client, Referee};
use crate::codec::Reader;
use crate::input::Command;
use crate::protocol::message::{Member, Message, Start};
use crate::protocol::packet::Form;
use crate::protocol::record::Ruling;
use crate::session::feed::Cursor;
use crate::session::fixtures::{TIMEOUT, dial, frames, local, member, net, rules, wait};
use crate::session::outbox::{Notice, Outbox};
use crate::session::role::{Change, Role};
use crate::state::Checksum;
use crate::{End, Frame, PeerId, Reason, Seat, Seats, Time};

/// Permits all but a 9.
struct NoNines;

impl Judge for NoNines {
    fn input(&self, _: Seat, bytes: &[u8]) -> bool {
        bytes != [9]
    }

    fn command(&self, seat: Seat, bytes: &[u8]) -> bool {
        self.input(seat, bytes)
    }

    /// The lowest bit is played once.
    fn repeat_bytes(&self, bytes: &mut [u8]) {
        bytes[0] &= !1;
    }
}

fn command(bytes: Vec<u8>) -> Command {
    Command::message(Frame(0), Seat(0), bytes)
}

/// Referee 0, with clients 1 and 2.
fn start() -> Box<Start> {
    let founders = vec![Member { seats: Seats::NONE, ..member(0) }, member(1), member(2)];
    Box::new(Start { rules: rules(), checksum: Checksum(0), founders, banned: Vec::new() })
}

#[test]
fn a_rejected_input_is_neutral_and_a_late_one_repeats_for_a_while() {
    let (mut own, mut predicted, mut block) = (OwnStream::new(Seats::first(1), Frame(0), 1), frames(1), Vec::new());
    own.outbox.extend([command(vec![9]), command(vec![1])]);
    [4, 9, 5].into_iter().for_each(|input| own.write(&mut predicted, &[0], &mut |_, _, out| out[0] = input));
    own.stream.write_block(Frame(0), Frame(3), usize::MAX, &mut block);

    let (mut uplink, mut frames) = (Uplink::new(&member(0), &[0], Cursor::new(Frame(0)), Time::ZERO), frames(1));
    assert_eq!(uplink.read(&frames, Form::Block, &mut Reader(&block), &mut Vec::new()), Ok(false));
    let played = Frame(0).until(Frame(14)).map(|frame| {
        let mut ruling = Ruling::default();
        uplink.play(&mut frames, &[0], &NoNines, &mut ruling);
        frames.log.confirm(frame + 1);
        (frames.log.input(frame, Seat(0))[0], [ruling.commands, ruling.inputs, ruling.late].map(Seats::len))
    });
    let in_time = [(4, [1, 0, 0]), (0, [0, 1, 0]), (5, [0, 0, 0])];
    assert_eq!(played.collect::<Vec<_>>(), [&in_time[..], &[(4, [0, 0, 1]); 9], &[(0, [0, 0, 1]); 2]].concat());
    assert_eq!(frames.log.commands(Frame(0)), [command(vec![1])]);
}

#[test]
fn five_strikes_count_only_a_second_apart_and_within_a_minute() {
    let out_after = |gap_ms: u64| {
        let mut strikes = Strikes::default();
        (0..5).for_each(|count| _ = strikes.add(Duration::from_millis(count * gap_ms).into()));
        strikes.are_full()
    };
    assert_eq!([900, 1000, 14_000, 15_000].map(out_after), [false, true, true, false]);
}

#[test]
fn commands_are_paid_for_by_frames_of_play() {
    let (mut budget, long) = (Budget::default(), command(vec![0; 252]));
    let mut paid = |frame| (0..99).filter(|_| budget.spend(Frame(frame), &long, 60)).count();
    assert_eq!([paid(0), paid(0), paid(30), paid(9000)], [16, 0, 8, 16]);
}

#[test]
fn the_delay_rises_at_once_and_falls_slowly() {
    let mut delay = Delay::new(0);
    let mut judge = |lead| {
        (0..32).for_each(|_| delay.count(lead, 8, true));
        delay.frames
    };
    assert_eq!([12, 8, 8, 8].map(&mut judge), [5, 5, 5, 1]);
}

#[test]
fn a_referee_drops_silent_clients_at_the_timeout_and_ends_when_none_comes_back() {
    let (local, mut net, mut out) = (local(0), net(0), Outbox::default());
    let mut referee = Referee::found(&local, &mut net, start());
    referee.frames_mut().into_iter().for_each(|frames| frames.loading.cleared = Frame(1));
    assert!(referee.kick(&mut net, &mut out, PeerId(2)) && !referee.kick(&mut net, &mut out, PeerId(2)));
    let mut after = |span| {
        wait(&mut net, span);
        referee.upkeep(&local, &mut net, &mut out);
        referee.close_frames(&mut net, &mut out, &NoNines);
        referee.frames_mut().into_iter().for_each(|frames| frames.applied = frames.log.confirmed());
        referee.frames_mut().into_iter().for_each(|frames| frames.pacer.grant_one());
        (referee.peers(&net).len() - 1, out.end.clone())
    };
    assert_eq!([TIMEOUT, TIMEOUT / 5, TIMEOUT].map(&mut after), [(1, None), (0, None), (0, None)]);
    assert_eq!(after(TIMEOUT), (0, Some(End::TimedOut)));
}

#[test]
fn a_client_looks_for_a_silent_referee_anew_at_the_timeout() {
    let (local, mut net, mut out) = (local(1), net(1), Outbox::default());
    assert!(Client::found(&local, &net, &start()).is_none());
    let link = dial(&mut net, 0);
    let mut client = Client::found(&local, &net, &start()).unwrap();
    client.handle_message(&mut net, &mut out, link, Message::Loading(Frame(1), Seats::NONE)).unwrap();
    let mut after = |span| {
        wait(&mut net, span);
        matches!(client.upkeep(&local, &mut net, &mut out), Some(Change::RefereeLost([0, ..])))
    };
    assert_eq!([TIMEOUT, TIMEOUT / 5].map(&mut after), [false, true]);
    assert!(matches!(
        out.notices.make_contiguous(),
        [Notice::Interrupted(..), Notice::Dropped(PeerId(0), _, Reason::TimedOut)]
    ));
}
